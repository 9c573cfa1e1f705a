"""What a person or a script sees of the command: statuses, help, reports, terminals and pipes."""

import gzip
import json
import os
import pty
import re
import select
import shlex
import shutil
import time
import unittest
from subprocess import PIPE

from rig import CLEAVE, CommandCase, files_in, rows_in, rows_of, table

COMMANDS = ["split", "merge", "compact", "count", "inspect", "verify", "watch", "gen", "task", "commit"]


class Command(CommandCase):
    def setUp(self):
        super().setUp()
        self.put("t.csv", table(2500))

    def test_a_senseless_line_exits_2_and_a_failure_1(self):
        self.put("open.csv", b'id,t\n1,a\n2,"b\n')
        self.put("other.csv", table(2499))
        before = self.names()
        for line, status, says in [
            ("chop t.csv", 2, "chop"),
            ("split t.csv -o out", 2, "--rows"),
            ("split t.csv -o out --rows", 2, "--rows: needs a value"),
            ("split t.csv -o out --row 5", 2, "--row: there is no such flag"),
            ("split t.csv -o out --rows many", 2, "'many' is not a count"),
            ("split t.csv -o out --rows 5 --quiet=yes", 2, "--quiet: takes no value"),
            ("count t.csv --rows 5", 2, "--rows"),
            ("count t.csv -x", 2, "-x: there is no such flag"),
            ("count missing.csv", 1, "missing.csv"),
            ("merge t.csv -o other.csv", 1, "--overwrite"),
            ("merge - -o all.csv", 1, "is empty"),
            ("merge open.csv -o all.csv -q", 1, "open.csv: record 3 (line 3, byte 9): quote never closed"),
            ("verify t.csv --against other.csv", 1, "2501"),
        ]:
            with self.subTest(line=line):
                output, errors = self.cleave(line, status, says)
                self.assertEqual(output, b"")
                self.assertRegex(errors, r"\Acleave: .*\n\Z")
                self.assertEqual(self.names(), before)

    def test_a_failure_is_json_too(self):
        self.put("in/1.csv", b'id,t\n1,"a\nb"\n2,"c\n')
        self.put("in/2.csv", b'id,t\n3,"d\n')
        error = json.loads(self.cleave("count in --json", 1, "in/2.csv")[0])["error"]
        self.assertIn("never closed", error.pop("message"))
        self.assertEqual([other["path"] for other in error.pop("others")], ["in/2.csv"])
        self.assertEqual(error, {"code": "bad_data", "path": "in/1.csv", "line": 4, "retry": False})
        output = self.cleave("merge in --json", 2, "pass -o FILE")[0]
        self.assertEqual(json.loads(output)["error"]["code"], "usage")

    def test_files_that_are_set_aside_are_named_even_when_quiet_and_exit_3(self):
        self.put("in/1.csv", b"id,t\n1,a\n")
        self.put("in/2.csv", b'id,t\n2,"b\n')
        for line in ["watch in -o rounds --rows 9 --once", "compact in -o out --delete-source"]:
            output, _ = self.cleave(f"{line} --settle 0 -q --json", 3, "set aside in/2.csv")
            report = json.loads(output)
            self.assertEqual(
                (report["rows"], [bad["path"] for bad in report["set_aside"]]), (1, ["in/2.csv"])
            )

    def test_count_has_notes_only_for_an_untidy_file(self):
        self.assertEqual(self.cleave("count -", feed=b"id,t\r\n1,a\n2,b"), (b"2\n", ""))
        self.assertEqual(self.cleave("count -", 0, "--drop-empty", feed=b"id,t\n1,a\n,\n")[0], b"2\n")

    def test_a_pipe_that_ends_inside_a_row_is_cut_off(self):
        for feed in [b"id,t,n\n1,a,2\n2,b", b'id,t\n1,a\n2,"b', b'{"a":1}\n{"a":2}\n{"a"']:
            self.cleave("merge - -o all.txt", 1, "cut off", feed=feed)
            self.assertNotIn("all.txt", self.names())
        self.assertEqual(self.cleave("count - --ragged -q", feed=b"id,t,n\n1,a,2\n2,b")[0], b"2\n")

    def test_help_is_on_standard_output_only_when_asked_for(self):
        overview = self.cleave("--help")[0].decode()
        self.assertEqual(self.cleave("", 2), (b"", overview))
        for command in COMMANDS:
            self.assertIn(f"\n  {command} ", overview)
            text, errors = self.cleave(f"help {command}")
            self.assertIn(f"Usage: cleave {command} ", text.decode())
            self.assertEqual(self.cleave(f"{command} -h"), (text, errors))
        self.assertRegex(self.cleave("--version")[0], rb"\Acleave \d+\.\d+\.\d+\n\Z")

    def test_json_tells_of_the_parts_that_are_there(self):
        report = self.report("split t.csv -o out --rows 1k")
        self.assertEqual((report["rows"], report["header"], report["delimiter"]), (2500, True, ","))
        self.assertEqual(report["columns"], ["id", "key", "note"])
        parts = files_in(self.folder / "out").items()
        self.assertEqual(
            [(part["path"], part["rows"], part["bytes"]) for part in report["parts"]],
            [(f"out/{name}", len(rows_of(text)), len(text)) for name, text in parts],
        )

    def test_the_summary_says_what_was_done_and_left_out_unless_quiet(self):
        self.put("in/a.csv", b"Sales\n" + table(1500) + b"\n")
        self.put("in/b.csv", table(1000))
        self.put("in/_SUCCESS", b"")
        output, summary = self.cleave("split in -o out --rows 1k")
        self.assertEqual(output, b"")
        self.assertRegex(summary, r"\A2,500 rows from 2 files into 3 parts \([\d.]+ kB\) in [\d.]+ s\n")
        for words in ["3 columns, a header", "1 hidden name", "1 title line", "1 blank line"]:
            self.assertIn(words, summary)
        self.assertEqual(self.cleave("split in -o quiet --rows 1k --quiet"), (b"", ""))

    def test_count_and_a_dry_run_print_only_their_result(self):
        self.assertEqual(self.cleave("count t.csv"), (b"2500\n", ""))
        output, _ = self.cleave("split t.csv -o out --rows 2k --dry-run", says="Dry run")
        self.assertRegex(output, rb"\Aout/t_00000.csv\t2000\t\d+\nout/t_00001.csv\t500\t\d+\n\Z")
        self.assertEqual(self.names(), ["t.csv"])

    def test_a_result_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "wb") as full:
            for line in ["count t.csv", "merge t.csv", "--help"]:
                self.cleave(line, 1, "No space left on device", stdout=full)

    def test_a_name_after_two_dashes_is_no_flag(self):
        self.put("--json", table(3))
        self.assertEqual(self.cleave("count -- --json t.csv")[0], b"2503\n")

    def test_control_characters_in_names_stay_text(self):
        name = "a\x1b[2J\r\n\x9b\udcff.csv"
        self.put(name, b"id,\x1b[31mred\n1,2\n\n")
        word = shlex.quote(name)
        for line, status in [
            (f"split {word} -o out --rows 1 --dry-run", 0),
            (f"merge {word} {word} -o {word}.all", 0),
            (f"inspect {word} {word}", 0),
            (f"merge t.csv {word} -o all.csv", 1),
            (f"count {word}.missing", 1),
            (f"count t.csv --{word}", 2),
        ]:
            with self.subTest(line=ascii(line)):
                output, errors = self.cleave(line, status)
                shown = output.decode() + errors
                self.assertIn(r"a\x1b[2j\x0d\x0a\xc2\x9b\xff", shown.lower())
                self.assertNotRegex(shown, r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
        report = self.report(f"split {word} -o out --rows 1")
        self.assertEqual(report["parts"][0]["path"], "out/a\x1b[2J\r\n\x9b\ufffd_00000.csv")

    def on_a_terminal(self, line):
        """What the terminal gets from a job whose slow reader makes it last."""
        self.put("large.csv", table(400_000))
        terminal, device = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, device)
        process = self.start(line + " large.csv --threads 1", stderr=device)
        while process.stdout.read(2_000_000):
            time.sleep(0.12)
        self.finish(process)
        shown = b""
        while select.select([terminal], [], [], 0.2)[0]:
            shown += os.read(terminal, 65536)
        return shown.decode()

    def test_a_terminal_gets_a_bar_that_is_wiped_before_the_summary(self):
        bars, _, summary = self.on_a_terminal("merge").rpartition("\r\x1b[K")
        shares = re.findall(r"\r\[#* *\] +(\d+)% [\d,]+ rows, [\d.]+ .?B/s, \d+ s left\x1b\[K", bars)
        self.assertGreater(len(shares), 1, bars)
        self.assertEqual(shares, sorted(shares, key=int))
        self.assertRegex(summary, r"\A400,000 rows into standard output")
        self.assertEqual(self.on_a_terminal("merge --quiet"), "")

    def test_pipes_are_inputs(self):
        text = table(200_000)
        self.cleave("split - -o out --size 1MB", feed=gzip.compress(text, 1))
        self.assert_same(rows_in(self.folder / "out"), rows_of(text))
        self.cleave("split - -o refused --parts 2", 2, "--rows", feed=text)
        self.assertEqual(self.cleave("count --files-from -", feed=b"t.csv\nout\n")[0], b"202500\n")

        os.mkfifo(self.folder / "fifo")
        process = self.start("merge t.csv fifo -", stdin=PIPE)
        self.put("fifo", table(5, 2500))
        self.assert_same(self.finish(process, feed=table(5, 2505))[0], table(2510))

    def test_a_merge_that_is_redirected_into_its_own_folder_does_not_read_itself(self):
        self.put("in/a.csv", table(100_000))
        self.put("in/b.csv", table(5, 100_000))
        with (self.folder / "in/z.csv").open("wb") as output:
            self.cleave("merge in", says="own output", stdout=output)
        self.assert_same((self.folder / "in/z.csv").read_bytes(), table(100_005))

    @unittest.skipUnless(os.geteuid() == 0, "it takes root to become another user")
    def test_merge_writes_to_a_standard_output_in_a_folder_that_it_may_not_enter(self):
        self.folder.chmod(0o755)
        program = shutil.copy(CLEAVE, self.folder)
        (self.folder / "private").mkdir(0o700)
        with (self.folder / "private/all.csv").open("wb") as output:
            self.cleave("merge t.csv", stdout=output, user=65534, executable=program)
        self.assert_same((self.folder / "private/all.csv").read_bytes(), table(2500))

    def test_a_dry_run_lists_the_sources_that_would_go(self):
        self.put("in/a.csv", table(1))
        output = self.cleave("compact in -o out --delete-source --settle 0 --dry-run")[0]
        self.assertEqual(output.splitlines()[1:], [b"would remove in/a.csv"])


if __name__ == "__main__":
    unittest.main()
