"""Each command on local files, against the fastest right answer."""

import shlex
from dataclasses import replace
from functools import partial

from ... import checks, commands, data
from ...case import OUT, Case, Contender, Target, Verdict
from ...commands import (
    PARTS,
    cleave,
    cleave_split,
    copy_probe,
    piped,
    read_probe,
    share,
    xsv_cat,
    xsv_count,
    xsv_split,
)
from ...data import ROW_BYTES, Data
from ...lab import CORES, Lab
from .. import dropin
from .job import TIMES, Job, against


def many_files(lab: Lab, size: int, uneven: bool = False) -> Data:
    return (data.uneven_files if uneven else data.even_files)(
        lab, data.orders(lab, size), max(4, size // 1000)
    )


def split_by(rule: str, lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    return against(
        f"`split --{rule}`", rows, cleave_split(rows, rule), commands.csv_splitters(rows), copy_probe(rows)
    )


def split_by_column(lab: Lab, size: int) -> Case:
    rows = data.keyed(lab, size * ROW_BYTES)
    return against(
        "`split --by`",
        rows,
        commands.cleave_by_store(rows),
        commands.partitioners(rows),
        copy_probe(rows, 100),
    )


def split_each_row(lab: Lab, size: int) -> Case:
    parts = max(10, size // 250)
    rows = data.orders(lab, parts)
    peers = [xsv_split(program, rows, parts) for program in ("qsv", "xsv")]
    ours = cleave_split(rows, "rows", parts=parts)
    return against("`split`, one row a part", rows, ours, peers, copy_probe(rows, parts))


def split_for_warehouse(lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    ours = cleave(f"split {rows.path} -o {OUT}/parts --for snowflake --no-sync", checks.holds_table(rows))
    peer = commands.then(xsv_split("xsv", rows, parts=1), f"pigz -1 {OUT}/*")
    return against("`split --for snowflake`", rows, ours, [peer], copy_probe(rows))


def split_gzip(lab: Lab, size: int) -> Case:
    files = data.gzipped(lab, data.even_files(lab, data.orders(lab, size), 1))
    peer = replace(piped(f"pigz -dc {files.glob}", xsv_split("xsv", files, path="-")), label="pigz -dc | xsv")
    return against("`split` of one gzip file", files, cleave_split(files, "rows"), [peer], read_probe(files))


def split_into_filter(lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    filter_ = shlex.quote('cat > "$FILE"')
    arguments = f"split {rows.path} -o {OUT} --rows {share(size)} --filter {filter_}"

    def each_of(files: str) -> str:
        return f'for f in {files}; do FILE={OUT}/${{f##*/}} sh -c {filter_} < "$f"; done'

    check = checks.holds_table(rows)
    peer = f"xsv split -s {share(size)} {OUT}/.parts {rows.path} && {each_of(f'{OUT}/.parts/*')}"
    parts = data.even_files(lab, rows, PARTS)
    probe = Contender("probe: the filters alone", each_of(parts.glob), check, shell=True)
    case = against(
        "`split --filter`", rows, cleave(arguments, check), [Contender("xsv", peer, check, True)], probe
    )
    return replace(case, inputs=[rows.path, parts.path])


def split_by_plan(lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    steps = f"--plan {OUT}/.plan --tasks 1 && cleave task {OUT}/.plan 0 && cleave commit {OUT}/.plan"
    ours = replace(cleave_split(rows, "size", f"--no-sync {steps}"), shell=True)
    return against(
        "`split --plan`, `task`, `commit`", rows, ours, commands.csv_splitters(rows), copy_probe(rows)
    )


def watch(lab: Lab, size: int) -> Case:
    files = data.even_files(lab, data.orders(lab, size), 1)
    arguments = f"watch {files.path} -o {OUT}/parts --rows {share(size)} --once --settle 0"
    # The record of finished work must be durable, so the peer syncs too.
    peer = commands.then(xsv_split("xsv", files, path=files.glob), "sync")
    probe = commands.then(copy_probe(data.orders(lab, size)), "sync")
    case = against("`watch --once`", files, cleave(arguments, checks.holds_table(files)), [peer], probe)
    return replace(case, inputs=[files.path, data.orders(lab, size).path])


def gather(command: str, uneven: bool, lab: Lab, size: int) -> Case:
    files = many_files(lab, size, uneven)
    target = "all.csv" if command == "merge" else "parts"
    ours = cleave(f"{command} {files.path} -o {OUT}/{target} --no-sync", checks.holds_table(files))
    peers = [xsv_cat("qsv", files), xsv_cat("xsv", files), commands.duckdb_copy(files, "all.csv")]
    title = f"`{command}`{' of very uneven files' if uneven else ''}"
    return against(title, files, ours, peers, copy_probe(files, CORES))


def counters(rows: Data) -> list[Contender]:
    query = f"SELECT count(*) FROM {commands.duckdb_table(rows)}"
    return [xsv_count("qsv", rows), xsv_count("xsv", rows), commands.duckdb(query, checks.prints_rows(rows))]


def count(lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    ours = cleave(f"count {rows.path}", checks.prints_rows(rows))
    return against("`count`", rows, ours, counters(rows), read_probe(rows))


def inspect(lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    ours = cleave(f"inspect {rows.path} --json", checks.reports_rows(rows))
    return against("`inspect`", rows, ours, counters(rows), read_probe(rows))


def verify(lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    parts = many_files(lab, size)
    ours = cleave(f"verify {rows.path} --against {parts.path}", checks.succeeds)
    peer = Contender("xsv cat | cmp", f"xsv cat rows {parts.glob} | cmp - {rows.path}", checks.succeeds, True)
    return replace(against("`verify`", rows, ours, [peer], read_probe(rows)), inputs=[rows.path, parts.path])


def generate(lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    ours = Contender("cleave", f"cleave gen --rows {size} > {OUT}/rows.csv", checks.holds_table(rows), True)
    rate = Target("none", lambda timing, _: Verdict(f"{data.show_bytes(rows.size_bytes / timing.seconds)}/s"))
    return Case("`gen`", [rows.path], ours, [rate], copy_probe(rows, 1))


def drop_in(lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    return replace(dropin.mode_case("l", "`cleave-split -l`", rows, TIMES), probe=copy_probe(rows))


JOBS: dict[str, Job] = {
    **{f"split-{rule}": partial(split_by, rule) for rule in ("rows", "size", "parts")},
    "split-by": split_by_column,
    "split-each-row": split_each_row,
    "split-for": split_for_warehouse,
    "split-gzip": split_gzip,
    "split-filter": split_into_filter,
    "split-plan": split_by_plan,
    "watch": watch,
    "merge": partial(gather, "merge", False),
    "merge-uneven": partial(gather, "merge", True),
    "compact": partial(gather, "compact", False),
    "count": count,
    "inspect": inspect,
    "verify": verify,
    "gen": generate,
    "dropin": drop_in,
}
