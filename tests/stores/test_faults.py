"""What passes is retried; what does not leaves the store as it was, or says what it left."""

import signal
import threading
import time

from harness import (
    TIMEOUT_SECONDS,
    StoreTest,
    completes,
    is_completion,
    is_download,
    is_listing,
    is_segment,
    parts_of,
    table,
)
from proxy import Reply, refuse, reset

PARTS = parts_of(4, 2)
DENIED = refuse(403, "AccessDenied")


class FaultTest(StoreTest):
    def setUp(self):
        super().setUp()
        self.put("in/in.csv", table(0, 8))
        self.proxy = self.use_proxy()
        self.split = ["split", self.url("in/"), "-o", self.url("out"), "--rows", 2, "--name", "in_{n}.csv"]

    def assert_untouched(self):
        self.assert_files("out", {})
        self.assert_no_open_uploads("out/", PARTS)

    def stall_and_tell(self, matches):
        """The event is set once such a request is waiting."""
        reached = threading.Event()
        self.proxy.inject(matches, lambda request: reached.set() or self.proxy.stall(request))
        return reached


class Passing(FaultTest):
    def test_every_request_outlasts_every_passing_fault(self):
        faults = {
            "throttled": refuse(503, "SlowDown"),
            "too many": lambda _: Reply(429),
            "server error": refuse(500, "InternalError"),
            "reset": reset,
            "lost reply": self.proxy.lose_reply,
            "short body": self.proxy.cut_short,
        }
        for name, fault in faults.items():
            with self.subTest(name):
                seen = set()

                def is_new(request, seen=seen):
                    key = (request.method, request.target, request.headers.get("range"))
                    return key not in seen and not seen.add(key)

                self.proxy.heal()
                self.proxy.inject(is_new, fault)
                self.cleave(*self.split, "--manifest", self.url("manifest.json"))
                self.assert_files("out/", PARTS)
                self.assert_no_open_uploads("out/", PARTS)
                for key in ["manifest.json", *(f"out/{part}" for part in PARTS)]:
                    self.server.remove(f"{self.bucket}/{key}")

    def test_a_stall_is_given_up_and_tried_again(self):
        for kind in (is_download, is_segment):
            self.proxy.inject(kind, self.proxy.stall, times=1)
        self.cleave(*self.split, CLEAVE_STORE_STALL_SECONDS="1")
        self.assert_files("out/", PARTS)

    def test_a_corrupted_upload_is_caught_by_its_checksum(self):
        self.proxy.inject(is_segment, self.proxy.corrupt)
        self.assertIn("cannot write", self.failure(*self.split, CLEAVE_STORE_ATTEMPTS="2"))
        self.assertIn(
            "cannot write",
            self.failure(
                *self.split, CLEAVE_STORE_ATTEMPTS="2", AWS_REQUEST_CHECKSUM_CALCULATION="when_required"
            ),
        )
        self.assert_untouched()

    def test_retries_have_a_bound(self):
        self.proxy.inject(
            lambda each: is_listing(each) and "prefix=in" in each.target, refuse(503, "SlowDown")
        )
        complaint = self.failure(*self.split, CLEAVE_STORE_ATTEMPTS="3")
        self.assertIn(f"{self.url('in/')}: cannot list: 503 SlowDown: Injected (tried 3 times)", complaint)


class Lasting(FaultTest):
    def test_a_refused_upload_names_its_object_and_aborts_the_others(self):
        self.proxy.inject(lambda request: is_segment(request) and "in_00002" in request.target, DENIED)
        self.assertIn(
            f"{self.url('out/in_00002.csv')}: cannot write: 403 AccessDenied", self.failure(*self.split)
        )
        self.assert_untouched()

    def test_a_bad_file_in_one_folder_is_named_while_another_folder_is_slow(self):
        for name in ("a/1.csv", "a/2.csv", "b/1.csv"):
            self.put(f"tree/{name}", table(0, 2))
        self.put("tree/b/2.csv", table(0, 2) + b'3,"never closed')
        self.proxy.inject(
            lambda request: is_download(request) and "a/2.csv" in request.target,
            lambda request: time.sleep(1) or self.proxy.forward(request),
        )
        complaint = self.failure("compact", self.url("tree"), "-o", self.url("out"), "--threads", 4)
        self.assertIn("tree/b/2.csv", complaint)

    def test_a_page_that_is_not_a_listing_is_not_taken_for_an_empty_one(self):
        self.proxy.inject(is_listing, lambda _: Reply(body=b"<html>Please log in</html>"))
        self.assertIn("check the endpoint", self.failure(*self.split))

    def test_a_signal_aborts_what_is_open(self):
        reached = self.stall_and_tell(lambda request: is_segment(request) and "in_00003" in request.target)
        process = self.start(*self.split)
        self.assertTrue(reached.wait(TIMEOUT_SECONDS))
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=30)
        self.assertNotEqual(process.returncode, 0)
        self.assert_untouched()

    def test_the_next_run_clears_up_after_a_kill(self):
        self.assertTrue(self.kill_after_write(self.proxy, 2, self.split))
        self.assert_files("out", {})
        self.cleave(*self.split)
        self.assert_files("out/", PARTS)
        self.assert_no_open_uploads("out/", PARTS)


class Publishing(FaultTest):
    def test_a_failure_midway_takes_new_objects_back_and_a_rerun_completes(self):
        self.proxy.inject(completes("in_00003"), DENIED)
        self.assertIn("published and taken back: 3 of 4", self.failure(*self.split))
        self.assert_untouched()
        self.proxy.heal()
        self.cleave(*self.split)
        self.assert_files("out/", PARTS)

    def test_a_replaced_object_is_never_taken_back(self):
        self.put("out/in_00000.csv", b"old")
        self.put("out/in_00009.csv", b"stale")
        self.proxy.inject(completes("in_00003"), DENIED)
        self.assertIn("published: 1 of 4 (in_00000.csv)", self.failure(*self.split, "--overwrite"))
        self.assert_files("out/", {"in_00000.csv": PARTS["in_00000.csv"], "in_00009.csv": b"stale"})
        self.proxy.heal()
        self.cleave(*self.split, "--overwrite")
        self.assert_files("out/", PARTS)

    def test_a_stale_part_that_cannot_be_removed_fails_the_job(self):
        self.put("out/in_00009.csv", b"stale")
        for status, code in ((412, "PreconditionFailed"), (409, "InvalidObjectState"), (403, "AccessDenied")):
            self.proxy.inject(lambda request: request.method == "DELETE", refuse(status, code))
            complaint = self.failure(*self.split, "--overwrite")
            self.assertRegex(complaint, f"in_00009.csv: cannot remove: {status} {code}.*old ones remain")

    def test_says_what_it_could_not_take_back(self):
        self.proxy.inject(
            lambda request: completes("in_00003")(request) or request.method == "DELETE", DENIED
        )
        self.assertIn(
            "published: 3 of 4 (in_00000.csv, in_00001.csv, in_00002.csv)", self.failure(*self.split)
        )

    def test_an_object_that_appears_meanwhile_is_left_alone(self):
        def rival_gets_there_first(request):
            self.put("out/in_00002.csv", b"theirs")
            return self.proxy.forward(request)

        self.proxy.inject(completes("in_00000"), rival_gets_there_first)
        self.assertIn("in_00002.csv: already exists", self.failure(*self.split))
        self.assert_files("out/", {"in_00002.csv": b"theirs"})
        conditions = {
            each.headers.get("if-none-match") for each in self.proxy.requests if is_completion(each)
        }
        self.assertEqual(conditions, {"*"})

    def test_a_plan_survives_doubled_tasks_and_an_interrupted_commit(self):
        plan = self.url("plan.json")
        for each in self.report(*self.split, "--plan", plan, "--tasks", 2)["rounds"]:
            numbers = range(each["first_task"], each["first_task"] + each["tasks"])
            for process in [self.start("task", plan, number) for number in [*numbers, *numbers]]:
                self.finish(process, 0)
        self.assert_files("out/", {})
        self.assertTrue(self.kill_after_write(self.proxy, 1, ["commit", plan]))
        self.proxy.inject(completes("in_00003"), DENIED)
        self.assertIn("published: 3 of 4", self.failure("commit", plan))
        self.proxy.heal()
        self.cleave("commit", plan)
        self.assert_files("out/", PARTS)
        self.assert_no_open_uploads("out/", PARTS)
