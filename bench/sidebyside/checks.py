"""Checks of an output that do not rely on cleave."""

import json
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .case import Check, Output
from .data import Data
from .lab import CORES
from .tally import Tally, joined, tally_each

# What a rule promises of the parts, given their paths and tallies. Says what is broken, or returns "".
Promise = Callable[[list[Path], list[Tally]], str]


def succeeds(_: Output) -> str:
    """For a probe, or a command whose answer is its exit status."""
    return ""


def holds_table(data: Data, promise: Promise | None = None, ordered: bool = True) -> Check:
    """Every file starts with the header and ends at a record's end, and together they hold the rows."""

    def check(output: Output) -> str:
        parts = []
        for part in tally_each(output.files, data.framing):
            if part.header != data.table.header:
                return "a part lacks the header"
            if not part.is_whole:
                return "a record is cut in two"
            parts.append(part)
        table = joined(parts)
        if table.rows != data.table.rows:
            return f"{table.rows:,} rows, not {data.table.rows:,}"
        if table.unordered != data.table.unordered:
            return "cells differ"
        if ordered and table.ordered != data.table.ordered:
            return "rows out of order"
        return promise(output.files, parts) if promise else ""

    return check


def rows_each(rows: int) -> Promise:
    def promise(_: list[Path], parts: list[Tally]) -> str:
        kept = all(part.rows == rows for part in parts[:-1]) and parts[-1].rows <= rows
        return "" if kept else f"a part does not have {rows:,} rows"

    return promise


def part_count(count: int) -> Promise:
    return lambda files, _: "" if len(files) == count else f"{len(files):,} parts, not {count:,}"


def size_at_most(size_bytes: int) -> Promise:
    return lambda files, _: "a part is too big" if any(f.stat().st_size > size_bytes for f in files) else ""


def prints_rows(data: Data) -> Check:
    def check(output: Output) -> str:
        count = (output.printed.split() or ["nothing"])[0]
        return "" if count == str(data.table.rows) else f"counts {count}, not {data.table.rows}"

    return check


def reports_rows(data: Data) -> Check:
    return lambda output: "" if json.loads(output.printed)["rows"] == data.table.rows else "wrong row count"


def checksum(path: Path) -> tuple[str, int, int]:
    crc = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return path.name, path.stat().st_size, crc


def fingerprint(output: Output) -> int:
    """Of the files' names and bytes."""
    with ThreadPoolExecutor(CORES) as pool:
        return zlib.crc32(repr(list(pool.map(checksum, output.files))).encode())
