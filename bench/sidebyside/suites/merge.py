"""Many files into one or into equal parts, rewriting columns, and the commands that only read."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .. import checks, commands, data
from ..case import Case, Contender, Output, Target, Timing, Timings, Verdict
from ..commands import cat, cleave, cleave_merge, duckdb_copy, xsv_cat
from ..lab import CORES, Lab
from ..targets import beats, beats_fastest, memory_at_most

COLUMNS = list(range(11))
MOST_SYSTEM_CALLS = 1500


def small_files(lab: Lab) -> data.Data:
    return data.small_files(lab, lab.scaled(50_000))


def small_cold(lab: Lab) -> Case:
    files = small_files(lab)
    title = f"Merge {files.title}, cold cache"
    probe = commands.read_probe(files, threads=64)
    return Case(title, [files.path], cleave_merge(files), [beats(3, cat(files))], probe, cold=True)


def small_warm(lab: Lab) -> Case:
    files = small_files(lab)
    peers = [duckdb_copy(files, "all.csv"), commands.miller_cat(files), xsv_cat("qsv", files)]
    targets = [beats(2, cat(files)), beats_fastest(20, peers)]
    return Case(
        f"Merge {files.title}", [files.path], cleave_merge(files), targets, commands.copy_probe(files, CORES)
    )


def traced(contender: Contender) -> Contender:
    def calls(output: Output) -> float:
        return int(output.printed.splitlines()[-1].split()[0])

    command = (
        f"strace --follow-forks --summary-only --summary-columns=calls -o /dev/stdout {contender.command}"
    )
    return replace(contender, command=command, gauge=calls, once=True)


def system_calls(lab: Lab) -> Case:
    files = small_files(lab)
    theirs = traced(replace(cat(files), command=f"sh -c '{cat(files).command}'"))

    def judge(ours: Timing, timings: Timings) -> Verdict:
        measured = f"{ours.gauge:,.0f} (cat: {timings[theirs.label].gauge:,.0f})"
        return Verdict(measured, ours.gauge <= MOST_SYSTEM_CALLS)

    target = Target(f"{MOST_SYSTEM_CALLS:,} system calls", judge, [theirs])
    return Case("The same, under strace", [files.path], traced(cleave_merge(files)), [target])


def million(lab: Lab) -> Case:
    many, few = data.small_files(lab, lab.scaled(1_000_000)), small_files(lab)
    fewer = replace(cleave_merge(few), label=f"cleave, {few.files:,} files")

    def judge(ours: Timing, timings: Timings) -> Verdict:
        each, each_of_few = ours.seconds / many.files, timings[fewer.label].seconds / few.files
        measured = f"{each / each_of_few:.2f}× ({each * 1e6:.1f} µs against {each_of_few * 1e6:.1f} µs)"
        return Verdict(measured, each <= 1.5 * each_of_few)

    per_file = Target(f"time per file within 1.5× of that at {few.files:,}", judge, [fewer])
    return Case(
        f"Merge {many.title}",
        [many.path, few.path],
        cleave_merge(many),
        [per_file, memory_at_most(256)],
        beside=[
            commands.copy_probe(many, CORES),
            replace(commands.copy_probe(few, CORES), label=f"probe, {few.files:,} files"),
        ],
    )


def large_files(parts: int, lab: Lab) -> Case:
    files = data.even_files(lab, data.full_orders(lab), 60)
    ours = cleave_merge(files) if parts == 1 else commands.cleave_split(files, "parts", parts=parts)
    return Case(f"{files.title} into {parts}", [files.path], ours, [beats(1, cat(files))])


def mixed_columns(union: bool, lab: Lab) -> Case:
    layouts = [COLUMNS, COLUMNS[:3] + COLUMNS[5:], COLUMNS[:-1]] if union else [COLUMNS, COLUMNS[::-1]]
    files = data.mixed_files(lab, "union" if union else "reordered", lab.scaled(100, least=3), layouts)
    peers = [duckdb_copy(files, "all.csv", reading=", union_by_name=true"), xsv_cat("qsv", files, "rowskey")]
    return Case(
        f"Merge {files.title}, "
        + ("two in three lacking columns" if union else "half with columns reversed"),
        [files.path],
        cleave_merge(files, "--union" if union else ""),
        [beats_fastest(3, peers)],
    )


def by_column(lab: Lab) -> Case:
    rows = data.keyed(lab, lab.scaled(500_000_000))
    title = f"Split {rows.title} by a column with 100 values"
    return Case(
        title, [rows.path], commands.cleave_by_store(rows), [beats_fastest(3, commands.partitioners(rows))]
    )


def verify(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    parts = data.even_files(lab, orders, 60)
    return Case(
        f"Verify {orders.title} against 60 parts",
        [orders.path, parts.path],
        cleave(f"verify {orders.path} --against {parts.path}", checks.succeeds),
        [beats(3, commands.sha256sum(orders, parts))],
    )


def inspect(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    return Case(
        f"Inspect {orders.title}",
        [orders.path],
        cleave(f"inspect {orders.path} --json", checks.reports_rows(orders)),
        [beats_fastest(5, [commands.xsv_count("qsv", orders)])],
    )


CASES: dict[str, Callable[[Lab], Case]] = {
    "small-warm": small_warm,
    "system-calls": system_calls,
    "small-cold": small_cold,
    "million": million,
    "sixty-into-one": partial(large_files, 1),
    "sixty-into-720": partial(large_files, 720),
    "reordered": partial(mixed_columns, False),
    "union": partial(mixed_columns, True),
    "by": by_column,
    "verify": verify,
    "inspect": inspect,
}
