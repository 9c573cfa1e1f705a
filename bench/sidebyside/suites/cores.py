"""What bounds a job on a machine with many cores: its ordered steps, and how many calls it overlaps."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .. import checks, commands, data
from ..case import OUT, Case, Contender, Output, Target, Verdict
from ..commands import cleave_split
from ..lab import Lab
from ..targets import beats


def busiest_ordered_share(output: Output) -> float:
    steps = json.loads(output.printed)["profile"]["steps"]
    total: float = sum(step["cpu_seconds"] for step in steps)
    return float(max(step["cpu_seconds"] for step in steps if step["ordered"])) / total


def profiled(title: str, rows: data.Data, job: Contender, most: float = 0.02) -> Case:
    ours = replace(job, command=f"{job.command} --profile --json", gauge=busiest_ordered_share, once=True)
    target = Target(
        f"busiest ordered step at most {most:.0%} of CPU time",
        lambda timing, _: Verdict(f"{timing.gauge:.1%}", timing.gauge <= most),
    )
    return Case(title, [rows.path], ours, [target])


def split(title: str, rule: str, flags: str, lab: Lab) -> Case:
    orders = data.full_orders(lab)
    return profiled(title, orders, cleave_split(orders, rule, f"--no-sync {flags}"))


def by_column(lab: Lab) -> Case:
    rows = data.keyed(lab, lab.scaled(500_000_000))
    return profiled("Split by a column", rows, commands.cleave_by_store(rows))


def resplit(lab: Lab) -> Case:
    files = data.gzipped(lab, data.even_files(lab, data.full_orders(lab), 60))
    job = cleave_split(files, "parts", "--compress gzip --no-sync", parts=720)
    return profiled("60 gzip files into 720", files, job)


def utf16(lab: Lab) -> Case:
    rows = data.shaped(lab, "utf16", lab.scaled(500_000_000))
    return profiled("Split UTF-16", rows, cleave_split(rows, "rows"))


def small_files(lab: Lab) -> Case:
    files = data.small_files(lab, lab.scaled(50_000))
    return profiled(f"Merge {files.title}", files, commands.cleave_merge(files), most=0.05)


def slow_device(title: str, flags: str, lab: Lab) -> Case:
    orders = data.orders(lab, lab.scaled(5_000_000))
    job = f"split {orders.path} --output={OUT}/parts --parts=10 --threads=64 {flags}".strip()
    ours, serial = (
        Contender(label, f"slow-device {mode} {job}", checks.holds_table(orders))
        for label, mode in (("cleave", "overlapping"), ("one call at a time", "one-at-a-time"))
    )
    limit = Contender("probe: the real device", f"cleave {job}", checks.holds_table(orders))
    return Case(f"Simulated device, 64 threads, {title}", [orders.path], ours, [beats(25, serial)], limit)


CASES: dict[str, Callable[[Lab], Case]] = {
    **{rule: partial(split, f"Split by `--{rule}`", rule, "") for rule in ("rows", "size", "parts")},
    "by": by_column,
    **{
        codec: partial(split, f"Split to {codec}", "rows", f"--compress {codec}")
        for codec in ("gzip", "zstd")
    },
    "resplit": resplit,
    "utf16": utf16,
    "checked": partial(split, "Split with every row checked", "size", "--for spark"),
    "small-files": small_files,
    "device-unsynced": partial(slow_device, "`--no-sync`", "--no-sync"),
    "device-durable": partial(slow_device, "durable", ""),
}
