"""Signals, rival jobs, inputs that change, and readers that leave, each while a job is under way."""

import os
import signal
import unittest
from subprocess import PIPE

from rig import CommandCase, body, files_in, rows_in, rows_of, table, wait_until

STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
# Slow enough for a test to act long before it ends.
SLOW_SPLIT = "split t.csv -o out --rows 5000 --compress gzip:9 --threads 1"
LARGE = table(600_000)


def take_signals():
    """A test that runs in the background may have been told to ignore them."""
    for number in STOPS:
        signal.signal(number, signal.SIG_DFL)


class Interruption(CommandCase):
    def start_on_open_pipe(self, line, **options):
        """The job has taken rows, and waits for more."""
        process = self.start(line, stdin=PIPE, **options)
        process.stdin.write(LARGE)
        process.stdin.flush()
        self.wait_for_staged_part()
        return process

    def stop(self, process, number):
        process.send_signal(number)
        # Before finish, which would end the job's wait by closing or draining its pipes.
        wait_until(lambda: process.poll() is not None)
        self.finish(process, 1, f"stopped by {number.name}")

    def test_a_signal_leaves_the_older_parts_and_nothing_else(self):
        self.put("t.csv", LARGE)
        self.put("out/t_00000.csv", table(3))
        before = self.names()
        for number in STOPS:
            process = self.start(SLOW_SPLIT + " --overwrite", preexec_fn=take_signals)
            self.wait_for_staged_part()
            self.stop(process, number)
            self.assertEqual(self.names(), before)
            self.assertEqual(files_in(self.folder / "out"), {"t_00000.csv": table(3)})

    def test_a_signal_ends_the_wait_for_a_silent_pipe(self):
        for number in STOPS:
            self.stop(self.start_on_open_pipe("split - -o out --rows 100k", preexec_fn=take_signals), number)
            self.assertEqual(self.names(), [])

    def test_a_signal_ends_the_wait_for_a_reader_that_has_stalled(self):
        self.put("t.csv", LARGE)
        for number, emit in zip(STOPS, ["auto", "write", "splice"], strict=True):
            process = self.start(f"merge t.csv --emit {emit}", preexec_fn=take_signals)
            process.stdout.read(100_000)
            self.stop(process, number)

    def test_a_signal_ends_a_watch_with_success(self):
        self.put("in/a.csv", table(10))
        process = self.start("watch in -o out --rows 4 --settle 0 --json", preexec_fn=take_signals)
        self.assertIn(b'"rows":10', process.stdout.readline().replace(b" ", b""))
        process.terminate()
        self.finish(process)
        self.assertEqual(rows_in(self.folder / "out"), rows_of(table(10)))

    def test_a_job_under_nohup_outlives_a_hangup(self):
        process = self.start_on_open_pipe(
            "merge - -o all.csv", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
        )
        process.send_signal(signal.SIGHUP)
        self.finish(process)
        self.assert_same(files_in(self.folder), {"all.csv": LARGE})

    def test_a_second_job_on_one_output_is_refused(self):
        self.put("t.csv", table(3))
        for command, flags in [("split", "-o out/parts --rows 1M"), ("merge", "-o out/all.csv")]:
            first = self.start_on_open_pipe(f"{command} - {flags}")
            self.cleave(f"{command} t.csv {flags} --overwrite", 1, "another")
            self.finish(first)
            written = files_in(self.folder / "out")
            self.assert_same(list(written.values()), [LARGE])
            (self.folder / "out" / next(iter(written))).unlink()

    def test_racing_appends_add_each_row_once_or_are_refused(self):
        tables = [table(2000, number * 2000) for number in range(8)]
        for number, text in enumerate(tables):
            self.put(f"{number}.csv", text)
        jobs = [self.start(f"split {n}.csv -o out --rows 100 --name p{{n}}.csv --append") for n in range(8)]
        done = [text for text, job in zip(tables, jobs, strict=True) if job.wait() == 0]
        for job in jobs:
            self.finish(job, *((0, "") if job.returncode == 0 else (1, "another")))
        self.assertGreater(len(done), 0)
        self.assert_same(sorted(rows_in(self.folder / "out")), sorted(rows_of(*done)))

    def change_midway(self, change):
        path = self.put("t.csv", LARGE)
        process = self.start(SLOW_SPLIT)
        self.wait_for_staged_part()
        change(path)
        self.finish(process, 1, "t.csv: changed")
        self.assertEqual(self.names(), ["t.csv"])

        self.put("t.csv", LARGE)
        process = self.start("merge t.csv --threads 2")
        process.stdout.read(100_000)
        change(path)
        self.finish(process, 1, "t.csv: changed")

    def test_an_input_that_is_truncated_midway_fails_the_job(self):
        self.change_midway(lambda path: os.truncate(path, len(LARGE) // 2))

    def test_an_input_that_grows_midway_fails_the_job(self):
        def append(path):
            with path.open("ab") as file:
                file.write(body(1))

        self.change_midway(append)

    def test_a_reader_that_goes_away_ends_the_job_quietly(self):
        self.put("t.csv", LARGE)
        for line in [
            "merge t.csv",
            "merge t.csv --emit write",
            "merge t.csv --compress gzip",
            "gen --rows 1G",
        ]:
            with self.subTest(line=line):
                process = self.start(line)
                process.stdout.read(1000)
                process.stdout.close()
                self.assertEqual(self.finish(process, -signal.SIGPIPE)[1], "")


if __name__ == "__main__":
    unittest.main()
