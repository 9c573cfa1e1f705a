"""Splitting and counting files of unusual shapes."""

from dataclasses import replace
from functools import partial

from ... import checks, commands, data
from ...case import Case, Contender
from ...commands import cleave, cleave_split, piped, xsv_count, xsv_split
from ...data import ROW_BYTES, Data
from ...lab import Lab
from ...shapes import SHAPES
from .job import Job, against

NAMES = ["columns", "all-quoted", "cr", "utf16", "jsonl"]


def after_iconv(rows: Data, reader: Contender) -> Contender:
    return replace(piped(f"iconv -f UTF-16 -t UTF-8 {rows.path}", reader), label="iconv | xsv")


def iconv_probe(rows: Data) -> Contender:
    return Contender("probe: iconv alone", f"iconv-probe UTF-16LE {rows.path}", checks.succeeds)


def split(name: str, lab: Lab, size: int) -> Case:
    rows = data.shaped(lab, name, size * ROW_BYTES)
    peers, probe = commands.csv_splitters(rows), commands.copy_probe(rows)
    if name == "jsonl":
        peers = [commands.gnu_split(rows, "rows")]
    elif name == "utf16":
        peers = [
            after_iconv(rows, xsv_split("xsv", rows, path="-")),
            commands.duckdb_split(rows, ", encoding='utf-16'"),
        ]
        probe = iconv_probe(rows)
    return against(f"`split`, {SHAPES[name].title}", rows, cleave_split(rows, "rows"), peers, probe)


def count(name: str, lab: Lab, size: int) -> Case:
    rows = data.shaped(lab, name, size * ROW_BYTES)
    check, probe = checks.prints_rows(rows), commands.read_probe(rows)
    # On some of these shapes qsv's default reader takes minutes and gigabytes.
    peers = [xsv_count("xsv", rows), xsv_count("qsv", rows, f"--no-polars {rows.path}")]
    if name == "jsonl":
        peers = [Contender("wc -l", f"wc -l {rows.path}", check)]
    elif name == "utf16":
        peers, probe = [after_iconv(rows, xsv_count("xsv", rows, "-"))], iconv_probe(rows)
    return against(f"`count`, {SHAPES[name].title}", rows, cleave(f"count {rows.path}", check), peers, probe)


JOBS: dict[str, Job] = {
    f"{job.__name__}-{name}": partial(job, name) for job in (split, count) for name in NAMES
}
