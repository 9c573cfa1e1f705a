#!/usr/bin/env python3
"""Usage: sweep_totals.py REPORT...

Sums, for each command, what the sweeps recorded in these files of --gtest_output=json.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

COUNTS = ["faults", "kills", "power_cuts"]


def main(*reports):
    totals = defaultdict(Counter)
    for report in reports:
        for suite in json.loads(Path(report).read_text())["testsuites"]:
            for test in suite["testsuite"]:
                totals[suite["name"].partition("/")[0]] += {name: int(test.get(name, 0)) for name in COUNTS}
    totals["all"] = sum(totals.values(), Counter())
    print(f"{'':12}", *(f"{name:>10}" for name in COUNTS))
    for command, counts in totals.items():
        if counts:
            print(f"{command:12}", *(f"{counts[name]:10}" for name in COUNTS))


if __name__ == "__main__":
    main(*sys.argv[1:])
