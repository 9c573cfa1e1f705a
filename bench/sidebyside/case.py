"""What a suite describes: commands to time, how to check their output, and targets to judge them by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# Commands run in the data folder and write only under this folder, which starts out empty.
OUT = "out"


@dataclass(frozen=True)
class Output:
    files: list[Path]  # in natural order, less hidden ones
    printed: str


# Says what is wrong with an output, or returns "".
Check = Callable[[Output], str]


@dataclass(frozen=True)
class Contender:
    label: str
    command: str
    check: Check
    shell: bool = False
    # For a program that times itself, so that its start-up is left out.
    own_seconds: Callable[[Output], float] | None = None
    # A further figure, taken from the first run. A contender with `once` is there for that run alone.
    gauge: Callable[[Output], float] | None = None
    once: bool = False


@dataclass
class Timing:
    runs_seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    output_bytes: int = 0
    gauge: float = 0
    failure: str = ""  # why the command did not succeed
    wrong: str = ""  # what is wrong with its output
    stopped: bool = False  # at the time limit, so its time is a lower bound

    @property
    def seconds(self) -> float:
        """The median; of two middle runs, the faster."""
        return sorted(self.runs_seconds)[(len(self.runs_seconds) - 1) // 2]

    @property
    def is_right(self) -> bool:
        return not (self.failure or self.wrong or self.stopped)


@dataclass(frozen=True)
class Verdict:
    measured: str
    met: bool | None = None  # None where there is nothing to meet, or nothing to compare with
    ratio: float | None = None
    peer: str = ""
    over_probe: float | None = None  # where the ratio falls short: cleave's time over the probe's


Timings = dict[str, Timing]


@dataclass(frozen=True)
class Target:
    goal: str
    judge: Callable[[Timing, Timings], Verdict]  # given cleave's timing, and everyone's by label
    contenders: Sequence[Contender] = ()


@dataclass(frozen=True)
class Case:
    title: str
    inputs: Sequence[str]  # brought into the page cache before the runs or, if cold, dropped before each
    cleave: Contender
    targets: Sequence[Target]
    probe: Contender | None = None  # does the least that the job needs, and so shows the limit
    beside: Sequence[Contender] = ()  # timed and shown, but part of no target
    cold: bool = False
    folder: Path | None = None  # where the commands run, if not in the data folder
    reset: Callable[[], None] | None = None  # before each run

    @property
    def contenders(self) -> list[Contender]:
        named = [contender for target in self.targets for contender in target.contenders]
        return list(
            {each.label: each for each in (self.cleave, *named, *self.beside, self.probe) if each}.values()
        )
