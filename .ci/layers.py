"""Usage: layers.py ROOT...

Fails if folders below a root include each other's headers in a cycle. The files directly in a root count as
one folder. Deeper down, subfolders are compared with their siblings.
"""

import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def folders_that_differ(root: Path, source: Path, header: Path) -> tuple[Path, Path] | None:
    ours, theirs = source.parent.relative_to(root).parts, header.parent.relative_to(root).parts
    if bool(ours) != bool(theirs):
        return root.joinpath(*ours[:1]), root.joinpath(*theirs[:1])
    for depth, (our_step, their_step) in enumerate(zip(ours, theirs, strict=False), start=1):
        if our_step != their_step:
            return root.joinpath(*ours[:depth]), root.joinpath(*theirs[:depth])
    return None


def find_cycle(root: Path) -> list[str]:
    """The includes that make one cycle, or nothing."""
    uses: dict[Path, dict[Path, str]] = defaultdict(dict)
    for source in sorted(path for path in root.rglob("*") if path.suffix in {".cpp", ".h", ".hpp"}):
        for name in INCLUDE.findall(source.read_text()):
            places = ((folder / name).resolve() for folder in (source.parent, root))
            header = next((path for path in places if path.is_file() and path.is_relative_to(root)), None)
            if header and (folders := folders_that_differ(root, source, header)):
                uses[folders[0]].setdefault(folders[1], f"{source.relative_to(root.parent)} includes {name}")
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        cycle = error.args[1]
        return [uses[user][used] for used, user in zip(cycle, cycle[1:], strict=False)]
    return []


def main() -> int:
    cycles = [cycle for root in sys.argv[1:] if (cycle := find_cycle(Path(root).resolve()))]
    for cycle in cycles:
        print("these folders depend on each other:", *cycle, sep="\n  ", file=sys.stderr)
    return 1 if cycles else 0


if __name__ == "__main__":
    sys.exit(main())
