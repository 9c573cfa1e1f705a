"""The outcome of each case, kept in a file so that a partial run replaces only its own."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ..case import Case, Timing, Timings, Verdict
from ..lab import CACHE, ROOT


@dataclass(frozen=True)
class Entry:
    label: str
    command: str
    seconds: float
    runs: int
    peak_bytes: int
    remark: str


@dataclass(frozen=True)
class Result:
    title: str
    machine: str
    entries: list[Entry] = field(default_factory=list)  # cleave's comes first
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by goal

    @property
    def worst_ratio(self) -> float:
        """0 where cleave failed; infinite where there was nothing to compare it with."""
        ratios = [verdict.ratio for verdict in self.verdicts.values() if verdict.ratio is not None]
        return min(ratios, default=float("inf"))


Results = dict[str, Result]  # by "suite/case"


def remark_on(timing: Timing) -> str:
    if timing.failure:
        return f"failed: {timing.failure}"
    if timing.wrong:
        return f"wrong: {timing.wrong}"
    return "stopped at the time limit" if timing.stopped else ""


def failed(title: str, machine: str, why: str, entries: list[Entry]) -> Result:
    return Result(title, machine, entries, {"a right answer": Verdict(why, met=False, ratio=0)})


def beside_probe(verdict: Verdict, ours: Timing, probe: Timing | None) -> Verdict:
    """A speed target is also met within 10% of the limit. A probe that is well outrun shows no limit."""
    if verdict.met is not False or not verdict.ratio or not probe or not probe.is_right:
        return verdict
    over_probe = ours.seconds / probe.seconds
    return replace(verdict, met=0.9 <= over_probe <= 1.1, over_probe=over_probe)


def without_own_folders(command: str) -> str:
    return command.replace(f"{ROOT}/", "").replace(f"{CACHE}/", "")


def judged(case: Case, timings: Timings, machine: str) -> Result:
    entries = [
        Entry(
            each.label,
            without_own_folders(each.command),
            round(t.seconds, 5),
            len(t.runs_seconds),
            t.peak_bytes,
            remark_on(t),
        )
        for each in case.contenders
        if (t := timings.get(each.label))
    ]
    ours = timings[case.cleave.label]
    if not ours.is_right:
        return failed(case.title, machine, remark_on(ours), entries)
    probe = timings[case.probe.label] if case.probe else None
    verdicts = {
        target.goal: beside_probe(target.judge(ours, timings), ours, probe) for target in case.targets
    }
    return Result(case.title, machine, entries, verdicts)


def load(path: Path) -> Results:
    stored = json.loads(path.read_text()) if path.exists() else {}
    return {
        name: Result(
            result["title"],
            result["machine"],
            [Entry(**entry) for entry in result["entries"]],
            {goal: Verdict(**verdict) for goal, verdict in result["verdicts"].items()},
        )
        for name, result in stored.items()
    }


def save(path: Path, results: Results) -> None:
    """One case a line, so that a diff shows which were run."""
    lines = (
        f"{json.dumps(name)}: {json.dumps(asdict(each), ensure_ascii=False)}"
        for name, each in results.items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
