"""A commit on a store happens once or not at all, whoever is killed and whoever else is alive."""

import itertools
import json
import threading

from harness import HEADER, TIMEOUT_SECONDS, StoreTest, completes, is_download, rows, table
from proxy import refuse

JOURNAL = ".cleave-staged-commit-"


def is_commit_point(request):
    return request.method == "DELETE" and JOURNAL in request.target and ".undo-" not in request.target


def is_saving_leftovers(request):
    return request.method == "PUT" and "leftovers" in request.target


def is_reading_journal(request):
    return is_download(request) and JOURNAL in request.target


class CommitTest(StoreTest):
    def setUp(self):
        super().setUp()
        self.proxy = self.use_proxy()

    def append(self, begin, end, *flags):
        source = self.write(f"{begin}.csv", table(begin, end))
        return ["split", source, "-o", self.url("out"), "--rows", 2, "--name", "p{n}.csv", "--append", *flags]

    def new_bucket(self, trial):
        self.bucket = f"{self.bucket.partition('-at-')[0]}-at-{trial}"
        self.server.make_bucket(self.bucket)

    def assert_rows(self, expected, *others):
        files = self.files("out/")
        self.assertEqual([name for name in files if not name.endswith(".csv")], list(others))
        parts = [body for name, body in sorted(files.items()) if name.endswith(".csv")]
        self.assertEqual(b"".join(part.removeprefix(HEADER) for part in parts), expected)

    def hold(self, matches):
        """Holds the first such request back. Returns events: it has arrived, and it may go on."""
        arrived, released = threading.Event(), threading.Event()
        self.addCleanup(released.set)

        def respond(request):
            arrived.set()
            released.wait(TIMEOUT_SECONDS)
            return self.proxy.forward(request)

        self.proxy.inject(matches, respond, times=1)
        return arrived, released

    def start_held(self, matches, arguments, **variables):
        arrived, released = self.hold(matches)
        process = self.start(*arguments, **variables)
        self.assertTrue(arrived.wait(TIMEOUT_SECONDS))
        return process, released

    def kill_before(self, matches, arguments):
        arrived = threading.Event()
        self.proxy.inject(matches, lambda request: arrived.set() or self.proxy.stall(request), times=1)
        process = self.start(*arguments)
        self.assertTrue(arrived.wait(TIMEOUT_SECONDS))
        process.kill()
        process.wait()


class Killed(CommitTest):
    def test_an_append_gives_each_row_once_wherever_it_is_killed(self):
        self.kill_an_append_at_each_write("out/_list", "_list")

    def test_so_does_one_with_a_manifest_outside_its_folder(self):
        self.kill_an_append_at_each_write("list")

    def kill_an_append_at_each_write(self, manifest_key, *others):
        for step in itertools.count():
            self.new_bucket(step)
            manifest = ["--manifest", self.url(manifest_key)]
            self.cleave(*self.append(0, 2, *manifest))
            self.proxy.requests.clear()
            self.assertTrue(self.kill_after_write(self.proxy, step, self.append(2, 8, *manifest)))
            has_committed = any(map(is_commit_point, self.proxy.requests))
            if not has_committed:
                self.cleave(*self.append(2, 8, *manifest))
            self.assert_rows(rows(0, 8), *others)
            self.assertEqual(self.report("verify", *manifest)["rows"], 8)
            if has_committed:
                # Nothing follows the commit point, so only a job that had done everything is not run again.
                self.assertFalse(self.kill_after_write(self.proxy, step + 1, self.append(8, 14, *manifest)))
                return

    def test_a_job_that_is_killed_while_it_settles_leaves_that_to_the_next(self):
        for step in range(9):
            self.new_bucket(step)
            manifest = ["--manifest", self.url("out/_list")]
            self.cleave(*self.append(0, 2, *manifest))
            self.kill_before(is_commit_point, self.append(2, 8, *manifest))
            self.assertTrue(self.kill_after_write(self.proxy, step, self.append(20, 26, *manifest)))
            self.cleave(*self.append(2, 4, *manifest))
            self.assert_rows(rows(0, 4), "_list")
            self.assertEqual(self.report("verify", *manifest)["rows"], 4)

    def test_a_journal_of_version_1_is_finished_or_taken_back(self):
        for published in (1, 2):
            self.new_bucket(published)
            for number in range(2):
                self.put(f"in/{number}.csv", table(number, number + 1))
            compact = ["compact", self.url("in"), "-o", self.url("out"), "--delete-source", "--settle", 0]
            self.kill_before(is_saving_leftovers, [*compact, "--rows", 1])
            journal = json.loads(self.files("out/")[".cleave-compact-journal"]) | {"version": 1}
            del journal["checksums"]
            self.put("out/.cleave-compact-journal", json.dumps(journal).encode())
            if published == 1:
                self.server.remove(f"{self.bucket}/out/part_00001.csv")
            self.assertEqual(self.report(*compact)["rows"], 2 if published == 1 else 0)
            self.assert_rows(rows(0, 2))
            self.assert_files("in/", {})


class Plain(CommitTest):
    def test_a_split_that_is_killed_while_publishing_runs_again_without_overwrite(self):
        split = [word for word in self.append(0, 6) if word != "--append"]
        self.kill_before(completes("p00002"), split)
        self.cleave(*split)
        self.assert_rows(rows(0, 6))


class Alive(CommitTest):
    def test_a_job_that_is_taken_for_dead_fails_and_leaves_no_row(self):
        moments = [completes("p00000"), completes("p00001"), completes("p00002"), is_commit_point]
        for trial, moment in enumerate(moments):
            self.new_bucket(trial)
            slow, released = self.start_held(moment, self.append(10, 16))
            self.cleave(*self.append(0, 4))
            released.set()
            self.finish(slow, 1)
            self.assert_rows(rows(0, 4))

    def test_a_job_waits_for_one_that_is_publishing(self):
        first, released = self.start_held(completes("p00002"), self.append(0, 6))
        second, polling = self.start_held(
            is_reading_journal, self.append(6, 10), CLEAVE_STORE_GRACE_SECONDS="100"
        )
        polling.set()
        released.set()
        self.finish(first, 0)
        self.finish(second, 0)
        self.assert_rows(rows(0, 10))

    def test_a_claim_that_comes_after_the_commit_point_takes_nothing(self):
        first, released = self.start_held(is_commit_point, self.append(0, 6))
        second, claiming = self.start_held(lambda request: ".undo-" in request.target, self.append(6, 10))
        released.set()
        self.finish(first, 0)
        claiming.set()
        self.finish(second, 0)
        self.assert_rows(rows(0, 10))

    def test_a_claim_that_comes_before_the_commit_point_fails_the_owner(self):
        first, released = self.start_held(is_commit_point, self.append(10, 16))
        second, removing = self.start_held(
            lambda request: request.method == "DELETE" and "p00002" in request.target, self.append(0, 4)
        )
        released.set()
        self.assertIn("in doubt", self.finish(first, 1)[1])
        removing.set()
        self.finish(second, 0)
        self.assert_rows(rows(0, 4))

    def test_a_job_needs_no_right_to_remove(self):
        self.proxy.inject(lambda request: request.method == "DELETE", refuse(403, "AccessDenied"))
        self.cleave(*self.append(0, 4))
        self.cleave(*self.append(4, 8))
        self.assertEqual(b"".join(self.files("out/").values()).replace(HEADER, b""), rows(0, 8))
