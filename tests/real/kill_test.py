"""kill -9 at 200 seeded moments. After each, the same command runs again, and every row is there once."""

import random
import shutil
import signal
import time
import unittest

from rig import CommandCase, files_in, rows_in, rows_of, table

KILLS = 25  # in each of the eight tests


class Kill(CommandCase):
    def kill_and_rerun(self, line, before, rows, whole=True):
        """`before` are the files to start from, and `rows` what must end up in out/.

        With `whole`, a reader must also find the old output or the new one right after the kill.
        """
        moments = random.Random(line)
        old = self.restore(before)
        started = time.monotonic()
        self.cleave(line)
        seconds = time.monotonic() - started
        new, names = self.visible(), self.names()
        self.assert_same(sorted(rows_in(self.folder / "out")), sorted(rows))

        kills = midway = 0
        while kills < KILLS:
            self.restore(before)
            untouched = self.names()
            process = self.start(line)
            time.sleep(seconds * moments.random())
            process.kill()
            if process.wait() != -signal.SIGKILL:
                self.finish(process)
                seconds *= 0.9
                continue
            kills += 1
            midway += self.names() not in (untouched, names)
            if self.names() == untouched:
                seconds *= 1.1
            self.assertTrue(not whole or self.visible() in (old, new), f"kill {kills} left a mixture")
            self.cleave(line)
            self.assert_same(self.visible(), new)
            self.assertEqual(self.names(), names)
        print(f"{kills} kills, {midway} of them midway: {line}")
        self.assertGreater(midway, 0, "no kill met the job at work")

    def restore(self, files):
        shutil.rmtree(self.folder)
        for name, text in files.items():
            self.put(name, text)
        return self.visible()

    def visible(self):
        return files_in(self.folder, hidden=False)

    def split(self, flags, others, whole=True):
        before = {"t.csv": table(20_000)} | others
        rows = rows_of(*(text for name, text in before.items() if not name.startswith("out/t_")))
        self.kill_and_rerun(f"split t.csv -o out --overwrite {flags}", before, rows, whole)

    def test_split_into_a_new_folder(self):
        self.split("--size 20KB", {})

    def test_split_over_older_parts(self):
        self.split("--rows 1000", older_parts())

    def test_split_among_other_files(self):
        self.split("--parts 20", older_parts() | {"out/mine.csv": table(3, -3)}, whole=False)

    def test_split_by_a_column(self):
        self.split("--by key --rows 1000 --compress gzip", {})

    def test_merge_over_an_older_file(self):
        before = small_files("in", 3, 30, rows=500)
        line = "merge in -o out/all.csv --overwrite"
        self.kill_and_rerun(line, before | {"out/all.csv": table(5)}, rows_of(*before.values()))

    def compact(self, source):
        before = small_files(source, 3, 15)
        line = f"compact {source} -o out --delete-source --settle 0"
        self.kill_and_rerun(line, before, rows_of(*before.values()), whole=False)

    def test_compact_that_removes_its_sources(self):
        self.compact("in")
        self.assertEqual(files_in(self.folder / "in"), {})

    def test_compact_in_place(self):
        self.compact("out")
        self.assertEqual(len(self.visible()), 3)

    def test_watch(self):
        before = small_files("in", 2, 15)
        self.kill_and_rerun("watch in -o out --rows 200 --once --settle 0", before, rows_of(*before.values()))


def older_parts():
    return {f"out/t_{number:05}.csv": table(2, number) for number in range(30)}


def small_files(top, folders, files, rows=100):
    return {f"{top}/day{n // files}/{n}.csv": table(rows, n * rows) for n in range(folders * files)}


if __name__ == "__main__":
    unittest.main()
