"""What the wide suite's cases have in common."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...case import Case, Contender
from ...data import Data
from ...lab import Lab
from ...targets import beats_fastest

TIMES = 2
# Makes a case from the number of sample rows that its input should match in size.
Job = Callable[[Lab, int], Case]


def against(title: str, rows: Data, ours: Contender, peers: Sequence[Contender], probe: Contender) -> Case:
    target = replace(beats_fastest(TIMES, peers), goal=f"{TIMES}× the fastest peer")
    return Case(title, [rows.path], ours, [target], probe)
