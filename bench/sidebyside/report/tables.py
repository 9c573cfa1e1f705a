"""Results as text: Markdown for the docs, and plain lines for the terminal."""

import re
from collections.abc import Iterable, Sequence

from ..case import Verdict
from ..targets import MIB, show_seconds
from .results import Entry, Result, Results


def outcome(verdict: Verdict) -> str:
    if verdict.over_probe is None:
        return {True: "met", False: "**missed**", None: ""}[verdict.met]
    return f"{'at the limit' if verdict.met else '**missed**'} (probe ×{verdict.over_probe:.2f})"


def prose(text: str) -> str:
    """Error messages end up in cells, and must not be read as markup."""
    return re.sub(r"[\\`*_<\[]", r"\\\g<0>", text)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def time_of(entry: Entry) -> str:
    return "" if entry.remark.startswith("failed") else show_seconds(entry.seconds)


def verdict_rows(result: Result) -> Iterable[list[str]]:
    lead = [result.title, time_of(result.entries[0]) if result.entries else ""]
    for goal, verdict in result.verdicts.items():
        yield [*lead, goal, prose(verdict.measured), outcome(verdict)]
        lead = ["", ""]


def target_table(results: Results) -> str:
    verdicts = (row for result in results.values() for row in verdict_rows(result))
    return table(["Case", "cleave", "Target", "Measured", "Result"], verdicts)


def grid_cell(result: Result) -> str:
    verdict = next(iter(result.verdicts.values()))
    if not verdict.ratio:
        return prose(verdict.measured)
    shortfall = "" if verdict.over_probe is None and verdict.met else f", {outcome(verdict)}"
    return f"{time_of(result.entries[0])}: {verdict.ratio:.2f}× {verdict.peer}{shortfall}"


def grid(results: Results) -> str:
    """For cases named JOB-SIZE: a row for each job, worst ratio first, and a column for each size."""
    jobs: dict[str, Results] = {}
    for name, result in results.items():
        job, _, size = name.rpartition("-")
        jobs.setdefault(job, {})[size] = result
    sizes = list(dict.fromkeys(size for row in jobs.values() for size in row))
    rows = sorted(jobs.values(), key=lambda row: min(result.worst_ratio for result in row.values()))
    return table(
        ["Job", *map(str.capitalize, sizes)],
        (
            [next(iter(row.values())).title, *(grid_cell(row[size]) if size in row else "" for size in sizes)]
            for row in rows
        ),
    )


def machines(results: Results) -> str:
    return "".join(f"{machine}\n" for machine in dict.fromkeys(result.machine for result in results.values()))


def between_markers(page: str, suite: str, section: str) -> str:
    """The page with this suite's section replaced. A suite without markers gets them at the end."""
    begin, end = f"<!-- begin {suite} -->\n", f"<!-- end {suite} -->\n"
    if begin not in page:
        page += f"\n## {suite.capitalize()}\n\n{begin}{end}"
    return page[: page.index(begin)] + begin + section + page[page.index(end) :]


def for_terminal(name: str, result: Result) -> str:
    lines = [f"{name}: {result.title}"]
    for entry in result.entries:
        memory = f"{entry.peak_bytes / MIB:,.0f} MiB"
        lines.append(f"    {entry.label:<31}{time_of(entry):>10}{memory:>12}  ×{entry.runs:<3}{entry.remark}")
    for goal, verdict in result.verdicts.items():
        lines.append(f"  {goal}: {verdict.measured} {outcome(verdict).replace('*', '')}")
    return "\n".join(line.rstrip() for line in lines)


def summary(results: Results) -> str:
    """The targets that were missed, worst ratio first, and the counts."""
    verdicts = [(name, *pair) for name, result in results.items() for pair in result.verdicts.items()]
    missed = [(name, goal, verdict) for name, goal, verdict in verdicts if verdict.met is False]
    missed.sort(key=lambda row: row[2].ratio or 0)
    met = [verdict for _, _, verdict in verdicts if verdict.met]
    at_limit = sum(verdict.over_probe is not None for verdict in met)
    lines = [
        f"{name:<32}{goal}: {verdict.measured} {outcome(verdict).replace('*', '')}"
        for name, goal, verdict in missed
    ]
    return "\n".join([*lines, f"{len(met) - at_limit} met, {at_limit} at the limit, {len(missed)} missed"])
