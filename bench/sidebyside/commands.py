"""The command lines that several suites share: cleave's, its peers' and the probes'."""

import shlex
from dataclasses import replace

from . import checks
from .case import OUT, Check, Contender
from .data import Data
from .lab import CORES

PARTS = 10


def share(total: int, parts: int = PARTS) -> int:
    return -(-total // parts)


def size_share(data: Data, parts: int = PARTS) -> int:
    """A size cap that gives this many parts, though each may fall 2% short."""
    return share(data.size_bytes, parts) * 103 // 100 + 200


def cleave(arguments: str, check: Check, label: str = "cleave") -> Contender:
    return Contender(label, f"cleave {arguments}", check)


def cleave_split(
    data: Data, rule: str, flags: str = "--no-sync", parts: int = PARTS, path: str = ""
) -> Contender:
    """A split by `rule` (rows, size or parts) into about this many parts."""
    value, promise = {
        "rows": (share(data.table.rows, parts), checks.rows_each),
        "size": (size_share(data, parts), checks.size_at_most),
        "parts": (min(parts, data.table.rows), checks.part_count),
    }[rule]
    arguments = f"split {path or data.path} -o {OUT}/parts --{rule} {value} {flags}"
    return cleave(arguments.strip(), checks.holds_table(data, promise(value)))


def cleave_merge(data: Data, flags: str = "") -> Contender:
    return cleave(f"merge {data.path} -o {OUT}/all.csv --no-sync {flags}".strip(), checks.holds_table(data))


def through_c(command: Contender) -> Contender:
    return replace(command, label="C API", command=command.command.replace("cleave", "through-c", 1))


def piped(producer: str, consumer: Contender) -> Contender:
    return Contender(consumer.label, f"{producer} | {consumer.command}", consumer.check, shell=True)


def then(first: Contender, command: str) -> Contender:
    label = f"{first.label} && {command.split()[0]}"
    return Contender(label, f"{first.command} && {command}", first.check, shell=True)


def gnu_split(data: Data, rule: str, parts: int = PARTS, path: str = "") -> Contender:
    mode = {
        "rows": f"-l {share(data.lines or data.table.rows, parts)}",
        "size": f"-C {size_share(data, parts)}",
        "parts": f"-n l/{parts}",
    }[rule]
    return Contender("GNU split", f"split {mode} -a 5 {path or data.path} {OUT}/x", checks.holds_table(data))


def joiner(label: str, program: str, data: Data) -> Contender:
    # From inside the folder, or 50,000 names would not fit on a command line.
    folder, _, pattern = data.glob.rpartition("/")
    command = f"(cd {folder} && exec {program} {pattern}) > {OUT}/all.csv"
    return Contender(label, command, checks.holds_table(data), shell=True)


def cat(data: Data) -> Contender:
    return joiner("cat", "cat", data)


def xsv_split(program: str, data: Data, parts: int = PARTS, path: str = "") -> Contender:
    """`program` is xsv or its fork, qsv. A row count is the fastest way to split with either."""
    command = f"{program} split -s {share(data.table.rows, parts)} {OUT} {path or data.path}"
    return Contender(program, command, checks.holds_table(data))


def xsv_cat(program: str, data: Data, mode: str = "rows") -> Contender:
    return joiner(program, f"{program} cat {mode}", data)


def xsv_count(program: str, data: Data, path: str = "") -> Contender:
    return Contender(f"{program} count", f"{program} count {path or data.path}", checks.prints_rows(data))


def miller_cat(data: Data) -> Contender:
    return joiner("Miller", "mlr --csv cat", data)


def duckdb(sql: str, check: Check) -> Contender:
    return Contender("DuckDB", f'duckdb -csv -noheader -c "{sql}"', check)


def duckdb_table(data: Data, reading: str = "") -> str:
    return f"read_csv('{data.glob}', header=true, all_varchar=true, quote=chr(34), escape=chr(34){reading})"


def duckdb_copy(data: Data, target: str, writing: str = "", reading: str = "") -> Contender:
    """DuckDB may reorder the rows, since that is its fastest way."""
    copy = f"COPY (FROM {duckdb_table(data, reading)}) TO '{OUT}/{target}' (FORMAT csv{writing})"
    return duckdb(f"SET preserve_insertion_order=false; {copy}", checks.holds_table(data, ordered=False))


def duckdb_split(data: Data, reading: str = "") -> Contender:
    # Given a size that the header alone exceeds, DuckDB does not finish.
    part_bytes = max(share(data.size_bytes), 64_000)
    return duckdb_copy(data, "parts", f", FILE_SIZE_BYTES {part_bytes}", reading)


def csv_splitters(data: Data) -> list[Contender]:
    return [xsv_split("qsv", data), xsv_split("xsv", data), duckdb_split(data)]


def partitioners(data: Data) -> list[Contender]:
    return [
        duckdb_copy(data, "parts", ", PARTITION_BY (store), WRITE_PARTITION_COLUMNS true"),
        Contender("qsv", f"qsv partition store {OUT} {data.path}", checks.holds_table(data)),
    ]


def cleave_by_store(data: Data) -> Contender:
    return cleave(f"split {data.path} -o {OUT}/parts --by store --no-sync", checks.holds_table(data))


def sha256sum(*sides: Data) -> Contender:
    return Contender("sha256sum", f"sha256sum {' '.join(side.glob for side in sides)}", checks.succeeds, True)


def split_through_pigz(data: Data, parts: int = PARTS, path: str = "") -> Contender:
    filter_ = shlex.quote("pigz -1 > $FILE.gz")
    command = f"{gnu_split(data, 'rows', parts, path).command} --filter {filter_}"
    return Contender("split --filter pigz", command, checks.holds_table(data))


def read_probe(data: Data, threads: int = CORES) -> Contender:
    return Contender("probe: read only", f"probe {threads} {data.path}", checks.succeeds)


def copy_probe(data: Data, parts: int = PARTS) -> Contender:
    return Contender("probe: read and write", f"probe {CORES} {data.path} {OUT} {parts}", checks.succeeds)
