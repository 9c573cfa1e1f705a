"""The command line of bench/run."""

import argparse
import fcntl
import signal
import subprocess
import sys
import time
from fnmatch import fnmatchcase
from pathlib import Path

from .lab import CACHE, ROOT, Lab, describe_machine, set_up_programs
from .report import chart, results, tables
from .report.results import Result, Results
from .suites import AT_SEVERAL_SIZES, SUITES
from .timing import Stopwatch, clear_output

CASES = {f"{suite}/{name}": build for suite, cases in SUITES.items() for name, build in cases.items()}
# Marks a folder as ours, since every run empties the `out` folder in it.
LOCK_NAME = "cleave-bench.lock"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description="Times cleave beside its peers.")
    add = parser.add_argument
    add(
        "patterns",
        nargs="*",
        metavar="PATTERN",
        help="a suite, or a glob such as 'split/shape-*' (default: all)",
    )
    add("--skip", action="append", default=[], metavar="PATTERN", help="leave these cases out")
    add("--list", action="store_true", help="print the names of the chosen cases")
    add(
        "--data",
        type=Path,
        default=CACHE / "bench",
        metavar="DIR",
        help="for inputs and outputs (%(default)s)",
    )
    add("--make-data", action="store_true", help="make the inputs and time nothing")
    add("--scale", type=float, default=1, help="the size of the inputs; at 1, the main file has 2 GB")
    add("--repeats", type=int, default=3, metavar="N", help="runs of each command (%(default)s)")
    add("--limit", type=float, default=100, metavar="SECONDS", help="stop a command after this (%(default)s)")
    add("--docs", type=Path, metavar="DIR", help="write the tables here (default: docs/, at scale 1 only)")
    add("--no-docs", action="store_true", help="only print the results")
    add("--build", type=Path, default=ROOT / "build", metavar="DIR", help="the build folder")
    add("--no-build", action="store_true", help="time the programs in the build folder as they are")
    options = parser.parse_args()
    if min(options.scale, options.repeats, options.limit) <= 0:
        parser.error("--scale, --repeats and --limit must be over 0")
    for pattern in options.patterns + options.skip:
        if not any(matches(name, [pattern]) for name in CASES):
            parser.error(f"no case matches {pattern}; see --list")
    options.docs = (
        None if options.no_docs else options.docs or (ROOT / "docs" if options.scale == 1 else None)
    )
    return options


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}/*") for pattern in patterns)


def run_case(name: str, lab: Lab, stopwatch: Stopwatch, machine: str) -> Result:
    try:
        with lab.cleanup:
            case = CASES[name](lab)
            folder = case.folder or lab.folder
            lab.cleanup.callback(clear_output, folder)
            return results.judged(case, stopwatch.time_case(case, folder), machine)
    except (subprocess.CalledProcessError, OSError) as error:
        why = str(getattr(error, "stderr", None) or error).strip().partition("\n")[0]
        return results.failed(name, machine, f"could not be set up: {why}", [])


def record(docs: Path, name: str, result: Result) -> None:
    docs.mkdir(parents=True, exist_ok=True)
    known = results.load(docs / "benchmarks.json") | {name: result}
    known = {each: known[each] for each in CASES if each in known}
    results.save(docs / "benchmarks.json", known)

    suite = name.partition("/")[0]
    rows = {each: outcome for each, outcome in known.items() if matches(each, [suite])}
    page = docs / "benchmarks.md"
    text = page.read_text(encoding="utf-8") if page.exists() else "# Benchmarks\n"
    text = tables.between_markers(
        text, suite, (tables.grid if suite in AT_SEVERAL_SIZES else tables.target_table)(rows)
    )
    page.write_text(tables.between_markers(text, "machine", tables.machines(known)), encoding="utf-8")
    if picture := chart.draw(known):
        (docs / "benchmarks.svg").write_text(picture, encoding="utf-8")


def run_cases(names: list[str], lab: Lab, options: argparse.Namespace) -> Results:
    stopwatch = Stopwatch(options.repeats, options.limit)
    machine = describe_machine(lab.folder)
    found: Results = {}
    for name in names:
        started = time.monotonic()
        found[name] = run_case(name, lab, stopwatch, machine)
        print(f"[{time.monotonic() - started:.0f} s] {tables.for_terminal(name, found[name])}", flush=True)
        if options.docs:
            record(options.docs, name, found[name])
    return found


def main() -> int:
    options = parse_arguments()
    names = [
        name for name in CASES if matches(name, options.patterns or ["*"]) and not matches(name, options.skip)
    ]
    if options.list:
        print("\n".join(names))
        return 0
    lab = Lab(options.data.resolve(), options.scale)
    lab.folder.mkdir(parents=True, exist_ok=True)
    if any(lab.folder.iterdir()) and not (lab.folder / LOCK_NAME).exists():
        sys.exit(f"bench/run: {lab.folder} holds other files; give --data a new or empty folder")
    # Unwinding stops the command that is running, and undoes mounts.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with (lab.folder / LOCK_NAME).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(f"bench/run: another run is using {lab.folder}")
        set_up_programs(options.build.resolve(), rebuild=not options.no_build)
        if options.make_data:
            for name in names:
                with lab.cleanup:
                    CASES[name](lab)
            return 0
        found = run_cases(names, lab, options)
    print(f"\n{tables.summary(found)}")
    return int(any(result.worst_ratio == 0 for result in found.values()))
