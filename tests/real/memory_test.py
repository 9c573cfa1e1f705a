"""Jobs on twice as much data as they may have memory. No sanitizer can start under such a cap."""

import resource
import unittest

from rig import HEADER, CommandCase, body, limited

CAP_BYTES = 256 * 2**20
CAPPED = {"preexec_fn": limited(resource.RLIMIT_DATA, CAP_BYTES)}


class Memory(CommandCase):
    def test_large_jobs_run_in_256_mib(self):
        some = body(100_000, keys=500)
        repeats = 2 * CAP_BYTES // len(some)
        with (self.folder / "t.csv").open("wb") as file:
            file.writelines([HEADER] + [some] * repeats)
        for line in [
            "split t.csv -o out --parts 10",
            "split t.csv -o out --size 5MB --compress zstd",
            "merge out -o all.csv.gz",
            "split all.csv.gz -o out --rows 1M --name t_{n}.csv",
            "split t.csv -o by --by key",
        ]:
            report = self.report(line + " --overwrite --no-sync --threads 4", **CAPPED)
            self.assertEqual(sum(part["rows"] for part in report["parts"]), 100_000 * repeats)
        self.cleave("verify t.csv --against out --threads 4", **CAPPED)

    def test_too_little_to_start_is_an_error(self):
        self.put("t.csv", HEADER + body(100))
        self.cleave("count t.csv", 1, "out of memory", preexec_fn=limited(resource.RLIMIT_DATA, 2**24))

    def test_a_record_that_needs_more_is_an_error_that_leaves_nothing(self):
        with self.put("t.csv", HEADER + body(100)).open("ab") as file:
            file.truncate(2 * CAP_BYTES)
        self.cleave("split t.csv -o out --rows 9 --max-record 1GB --threads 2", 1, "out of memory", **CAPPED)
        self.assertEqual(self.names(), ["t.csv"])


if __name__ == "__main__":
    unittest.main()
