"""Jobs under a sandbox, few descriptors, a cap on file size, and another user's permissions."""

import ctypes
import errno
import os
import resource
import shutil
import struct
import unittest

from rig import CLEAVE, CommandCase, body, files_in, limited, rows_in, rows_of, table

NOBODY = 65534


def forbid_io_uring():
    """A preexec_fn that does to its three calls what Docker's default profile does."""
    load_number, jump_if_at_least, jump_if_above, give = 0x20, 0x35, 0x25, 0x06
    io_uring_setup, io_uring_register = 425, 427
    steps = [
        (load_number, 0, 0, 0),
        (jump_if_at_least, 0, 2, io_uring_setup),
        (jump_if_above, 1, 0, io_uring_register),
        (give, 0, 0, 0x0005_0000 | errno.EPERM),
        (give, 0, 0, 0x7FFF_0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl = ctypes.CDLL(None).prctl
    set_no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    if prctl(set_no_new_privileges, 1, 0, 0, 0) != 0 or prctl(set_seccomp, filter_mode, program, 0, 0) != 0:
        raise OSError("cannot install a seccomp filter")


class Limits(CommandCase):
    def put_many(self, files, rows):
        for number in range(files):
            self.put(f"in/{number // 100}/{number}.csv", table(rows, number * rows))
        return table(files * rows)

    def test_falls_back_where_io_uring_is_forbidden(self):
        expected = self.put_many(300, 10) + body(100_000, 3000)
        self.put("large.csv", table(100_000, 3000))
        report = self.report("merge in large.csv -o all.csv", preexec_fn=forbid_io_uring)
        self.assertEqual(report["io"], "posix")
        self.assert_same((self.folder / "all.csv").read_bytes(), expected)
        self.cleave("count in --io uring", 1, "--io", preexec_fn=forbid_io_uring)

    def with_few_descriptors(self, line):
        self.cleave(line + " --threads 64", preexec_fn=limited(resource.RLIMIT_NOFILE, 256))

    def test_reads_many_files_with_256_descriptors(self):
        expected = self.put_many(3000, 20)
        for backend in ["auto", "posix"]:
            self.with_few_descriptors(f"merge in -o {backend}.csv --io {backend}")
            self.assert_same((self.folder / f"{backend}.csv").read_bytes(), expected)
        self.with_few_descriptors("compact in -o out --delete-source --settle 0")
        self.assert_same(sorted(rows_in(self.folder / "out")), sorted(rows_of(expected)))

    def test_reads_many_large_files_with_256_descriptors(self):
        large = self.put("in/0.csv", table(50_000))
        for number in range(1, 300):
            os.link(large, large.with_stem(str(number)))
        few = limited(resource.RLIMIT_NOFILE, 256)
        self.assertEqual(self.cleave("count in --threads 64", preexec_fn=few)[0], b"15000000\n")

    def test_writes_many_parts_with_256_descriptors(self):
        text = table(90_000, keys=3000)
        self.put("t.csv", text)
        self.with_few_descriptors("split t.csv -o rows --rows 50")
        self.assert_same(rows_in(self.folder / "rows"), rows_of(text))
        for codec in ["none", "gzip"]:
            self.with_few_descriptors(f"split t.csv -o {codec} --by key --compress {codec}")
            self.assertEqual(len(os.listdir(self.folder / codec)), 3000)
            self.assert_same(
                rows_in(self.folder / codec), sorted(rows_of(text), key=lambda row: row[1] + "/")
            )

    def test_a_cap_on_file_size_is_an_error_only_for_a_part_above_it(self):
        self.put("t.csv", table(100_000))
        cap = limited(resource.RLIMIT_FSIZE, 1_000_000)
        self.cleave("merge t.csv -o all.csv", 1, "File too large", preexec_fn=cap)
        self.assertEqual(self.names(), ["t.csv"])
        self.cleave("split t.csv -o out --size 1MB", preexec_fn=cap)
        self.assert_same(rows_in(self.folder / "out"), rows_of(table(100_000)))

    def test_what_a_user_may_not_read_or_write_is_an_error(self):
        user = {}
        if os.geteuid() == 0:
            # The build folder may be closed to others.
            command = shutil.copy(CLEAVE, self.folder)
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "executable": command}
        self.put_many(200, 1)
        self.put("out/keep.csv", table(1))
        for path in [self.folder, *self.folder.rglob("*")]:
            path.chmod(0o777)
        before = files_in(self.folder)
        for name, mode in [("in/1/150.csv", 0), ("in/1", 0), ("out", 0o555)]:
            (self.folder / name).chmod(mode)
            for line in ["split in -o out --rows 9", "compact in -o out"]:
                with self.subTest(name=name, line=line):
                    self.assertIn(name, self.cleave(line, 1, "Permission denied", **user)[1])
            (self.folder / name).chmod(0o777)
            self.assert_same(files_in(self.folder), before)
        (self.folder / "in/1/150.csv").chmod(0)
        self.cleave("compact in -o out --delete-source --settle 0", 3, "in/1/150.csv: cannot open", **user)
        self.assertEqual([path.name for path in self.folder.glob("in/*/*")], ["150.csv"])


if __name__ == "__main__":
    unittest.main()
