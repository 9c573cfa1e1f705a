"""Usage: test_spark.py CLEAVE

Runs tools/spark/cleave_spark.py on a local cluster that loses an executor midway, and the statements of
--for spark.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
DRIVER = HERE.parents[1] / "tools/spark/cleave_spark.py"
SPARK = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cleave/spark/bin/spark-submit"
SKIPPED = 77

# Stands in for cleave. The first attempt at task 6 stages its parts, loses its receipt as if it had died
# just before storing it, and takes down the executor that it descends from.
DOOMED = """#!/bin/sh
for number; do :; done
here=$(dirname "$0")
echo "$1 $number" >>"$here/calls"
if [ "$1 $number" != "task 6" ] || ! mkdir "$here/struck" 2>/dev/null; then exec "$here/cleave" "$@"; fi
"$here/cleave" "$@" && rm "$here"/_plan.*/task-6.json
process=$PPID
until tr '\\0' '\\n' <"/proc/$process/cmdline" | grep -qx '.*\\.CoarseGrainedExecutorBackend'; do
  process=$(sed -n 's/^PPid:\\s*//p' "/proc/$process/status")
  [ "$process" -gt 1 ] || exit 1
done
kill -KILL "$process" && touch "$here/struck/executor"
"""


# Runs each statement as a user would, in a session that has its defaults, and saves what it loads.
LOADER = """import json
from pathlib import Path
from pyspark.sql import SparkSession

for path in Path().glob("*.statement"):
    names = {"spark": SparkSession.builder.getOrCreate().newSession()}
    exec(path.read_text(), names)
    path.with_suffix(".json").write_text(json.dumps(sorted(names["df"].collect())))
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class SparkTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="cleave-test-")))

    def run_command(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_statements_load_every_cell_as_it_was_written(self):
        filler = "x" * 1000
        cases = {
            "keys": (
                "id,Zip Code,day\n1,00501,2024-01-02\n2,1e3,2024-01-03\n3,,2024-01-03\n",
                ["--by", "Zip Code,day", "--drop-key"],
                [["1", "00501", "2024-01-02"], ["2", "1e3", "2024-01-03"], ["3", None, "2024-01-03"]],
            ),
            "closed": ("1|a|\n2|b|\n", ["--no-header"], [["1", "a"], ["2", "b"]]),
            "late": (
                f"1|{filler}|\n" * 300 + "2|b|late\n",
                ["--no-header"],
                [["1", filler, None]] * 300 + [["2", "b", "late"]],
            ),
        }
        for name, (text, flags, _) in cases.items():
            (self.folder / f"{name}.csv").write_text(text)
            split = ["split", f"{name}.csv", "-o", name, "--for", "spark", "--json", *flags]
            statement = json.loads(self.run_command(PROGRAM, *split))["load"]
            (self.folder / f"{name}.statement").write_text(statement)
        (self.folder / "load.py").write_text(LOADER)
        self.run_command(HERE / "submit", "load.py")
        for name, (_, _, rows) in cases.items():
            with self.subTest(name):
                self.assertEqual(json.loads((self.folder / f"{name}.json").read_text()), rows)

    def test_a_split_outlives_an_executor(self):
        folder, run = self.folder, self.run_command
        (folder / "cleave").symlink_to(PROGRAM)
        (folder / "doomed").write_text(DOOMED)
        (folder / "doomed").chmod(0o755)
        rows = b"".join(b'%d,"two\nlines"\n' % number for number in range(200_000))
        (folder / "in.csv").write_bytes(b"id,note\n" + rows)

        run(PROGRAM, "split", "in.csv", "-o", "alone", "--rows", "7000")
        planning = ["--plan", "plan", "--tasks", "4", "--cleave", folder / "doomed"]
        printed = run(HERE / "submit", DRIVER, *planning, "in.csv", "-o", "spread", "--rows", "7000")

        self.assertTrue((folder / "struck/executor").exists())
        self.assertGreater((folder / "calls").read_text().splitlines().count("task 6"), 1)
        self.assertEqual(json.loads(printed.splitlines()[-1])["rows"], 200_000)
        self.assertTrue(contents(folder / "spread") == contents(folder / "alone"))
        self.assertEqual(list(folder.glob(".*")), [])


if __name__ == "__main__":
    if not SPARK.exists():
        print("Spark is not installed; tests/cluster/install does that, with micromamba")
        sys.exit(1 if os.environ.get("CI") == "true" else SKIPPED)
    PROGRAM = Path(sys.argv.pop(1)).resolve()
    unittest.main(verbosity=2)
