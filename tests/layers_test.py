"""The check for cycles between folders passes on the project, and can fail."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def check(*roots):
    return subprocess.run(
        [sys.executable, ROOT / ".ci/layers.py", *roots], capture_output=True, text=True, check=False
    )


class Layers(unittest.TestCase):
    def test_the_project_has_no_cycle(self):
        done = check(ROOT / "engine", ROOT / "io")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_cycle_is_named(self):
        for ring in (["a/x.h", "b/y.h", "c/z.h"], ["top.h", "a/x.h"], ["a/one/x.h", "a/two/y.h"]):
            with self.subTest(ring=ring), tempfile.TemporaryDirectory() as folder:
                for name, included in zip(ring, ring[1:] + ring[:1], strict=True):
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_text(f'#include "{included}"\n')
                done = check(folder)
                self.assertEqual(done.returncode, 1)
                self.assertIn(f"includes {ring[0]}", done.stderr)


if __name__ == "__main__":
    unittest.main(verbosity=2)
