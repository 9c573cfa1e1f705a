"""One big file into ten parts, and counting its rows."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .. import checks, commands, data
from ..case import OUT, Case, Contender, Output, Target, Timing, Timings, Verdict
from ..commands import cleave_split, copy_probe, gnu_split, piped
from ..lab import Lab
from ..shapes import SHAPES
from ..targets import MIB, beats, beats_fastest, memory_at_most, show_seconds

MEMORY_MIB = 64
RULES = {"rows": "rows", "size": "size", "parts": "number of parts"}


def by_rule(rule: str, lab: Lab) -> Case:
    orders = data.full_orders(lab)
    copy = Contender("cp", f"cp {orders.path} {OUT}/copy", checks.succeeds)
    return Case(
        f"Split {orders.title} into ten parts by {RULES[rule]}",
        [orders.path],
        cleave_split(orders, rule),
        [
            beats(3, gnu_split(orders, rule)),
            beats_fastest(20, commands.csv_splitters(orders)),
            beats(1, copy),
        ],
        copy_probe(orders),
    )


def checked(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    return Case(
        "Split with every row checked (`--for spark`)",
        [orders.path],
        cleave_split(orders, "size", "--no-sync --for spark"),
        [beats(10, commands.duckdb_split(orders))],
        copy_probe(orders),
    )


def fio_seconds(output: Output) -> float:
    jobs = json.loads(output.printed[output.printed.index("{") :])["jobs"]
    return max(1, *(int(job["job_runtime"]) for job in jobs)) / 1000


def fio(label: str, orders: data.Data, other_job: str = "") -> Contender:
    """Writes as many bytes as the input has, with direct I/O. Another job runs at the same time."""
    command = (
        "fio --output-format=json --ioengine=libaio --direct=1 --bs=1M --iodepth=16 "
        f"--size={orders.size_bytes // MIB}M --name=write --rw=write --end_fsync=1 --filename={OUT}/copy"
    )
    return Contender(label, f"{command} {other_job}".strip(), checks.succeeds, own_seconds=fio_seconds)


def durable(cold: bool, lab: Lab) -> Case:
    orders = data.full_orders(lab)
    ours = cleave_split(orders, "rows", flags="")
    target = beats(3, commands.then(gnu_split(orders, "rows"), "sync"))
    if not cold:
        return Case("Durable, warm cache", [orders.path], ours, [target], fio("probe: direct write", orders))
    disk = fio("fio", orders, f"--name=read --rw=read --filename={orders.path}")
    return Case("Durable, cold cache", [orders.path], ours, [target, beats(0.85, disk)], disk, cold=True)


def count(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    lines = Contender("wc -l", f"wc -l {orders.path}", checks.prints_rows(orders))
    return Case(
        "Count the rows",
        [orders.path],
        commands.cleave(f"count {orders.path}", checks.prints_rows(orders)),
        [beats(1, lines), beats_fastest(10, [commands.xsv_count("qsv", orders)])],
        commands.read_probe(orders),
    )


def other_shape(name: str, lab: Lab) -> Case:
    rows = data.shaped(lab, name, lab.scaled(data.FULL_ROWS * data.ROW_BYTES))
    title = f"Split, {SHAPES[name].title}"
    return Case(title, [rows.path], cleave_split(rows, "rows"), [beats(2, gnu_split(rows, "rows"))])


def many_parts(lab: Lab) -> Case:
    orders, parts = data.full_orders(lab), lab.scaled(10_000, least=100)
    return Case(
        f"Split into {parts:,} parts",
        [orders.path],
        cleave_split(orders, "rows", parts=parts),
        [beats(2, gnu_split(orders, "rows", parts))],
        copy_probe(orders, parts),
    )


def from_pipe(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    producer = f"cat {orders.path}"
    return Case(
        "Split a pipe",
        [orders.path],
        piped(producer, cleave_split(orders, "rows", path="-")),
        [beats(1, piped(producer, gnu_split(orders, "rows", path="-")))],
    )


def small_file(lab: Lab) -> Case:
    orders = data.orders(lab, 1000)
    return Case(
        "Split 1,000 rows",
        [orders.path],
        cleave_split(orders, "rows"),
        [beats_fastest(1, [commands.xsv_split("qsv", orders)])],
        beside=[gnu_split(orders, "rows")],
    )


def scaling(one_thread: Contender) -> Target:
    def judge(two: Timing, timings: Timings) -> Verdict:
        one = timings[one_thread.label]
        if not one.is_right:
            return Verdict("one thread gave no right answer", met=False, ratio=0)
        # Amdahl: two threads take serial + (1 - serial) / 2 of the time of one.
        serial = min(1, max(0, 2 * two.seconds / one.seconds - 1))
        speed_up = one.seconds / two.seconds
        return Verdict(f"{speed_up:.2f}× one thread ({show_seconds(one.seconds)}); {serial:.0%} is serial")

    return Target("none", judge, [one_thread])


def two_threads(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    one, two = (cleave_split(orders, "rows", f"--no-sync --threads {threads}") for threads in (1, 2))
    targets = [scaling(replace(one, label="cleave, one thread")), memory_at_most(MEMORY_MIB)]
    return Case(f"Split {orders.title} on two threads", [orders.path], two, targets)


def tenfold_memory(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    tenfold = data.linked(lab, orders, 10)
    return Case(
        f"Split {data.show_bytes(tenfold.size_bytes)} (that file ten times over) on two threads",
        [orders.path],
        replace(cleave_split(tenfold, "rows", "--no-sync --threads 2"), once=True),
        [memory_at_most(MEMORY_MIB)],
    )


CASES: dict[str, Callable[[Lab], Case]] = {
    **{rule: partial(by_rule, rule) for rule in RULES},
    "checked": checked,
    "durable-warm": partial(durable, False),
    "durable-cold": partial(durable, True),
    "count": count,
    **{
        f"shape-{name}": partial(other_shape, name)
        for name in ("no-quotes", "short-rows", "long-cells", "stray-quotes", "crlf")
    },
    "many-parts": many_parts,
    "pipe": from_pipe,
    "small-file": small_file,
    "threads": two_threads,
    "memory-tenfold": tenfold_memory,
}
