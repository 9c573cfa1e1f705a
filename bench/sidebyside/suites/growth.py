"""Jobs whose cost must follow their output, however large a flag or a table's width becomes."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .. import checks, data
from ..case import Case
from ..commands import cleave, cleave_merge
from ..lab import Lab
from ..targets import beats, memory_at_most


def new_columns(lab: Lab) -> Case:
    count = lab.scaled(10_000, least=10)

    def make(path: Path) -> None:
        data.write_files(path, (f"id,c{number}\n{number},1\n".encode() for number in range(count)))
        header = ",".join(["id", *(f"c{number}" for number in range(count))])
        rows = (f"{number},{',' * number}1{',' * (count - 1 - number)}\n" for number in range(count))
        data.write_text(path.with_name(data.EXPECTED), [header + "\n", *rows])

    files = data.cached(lab, f"new-columns-{count}/files", make)
    return Case(
        f"Count {files.title}, each with a new column",
        [files.path],
        cleave(f"count {files.path} --union", checks.prints_rows(files)),
        [memory_at_most(64)],
        beside=[replace(cleave_merge(files, "--union"), label="cleave merge")],
    )


def skip_last(lab: Lab) -> Case:
    count = lab.scaled(40_000, least=40)
    skipped = count // 4

    def make(path: Path) -> None:
        for file, rows in (path, count), (path.with_name(data.EXPECTED), count - skipped):
            data.write_text(file, ["id,note\n", *(f"{row},{'x' * 10_000}\n" for row in range(rows))])

    long_rows = data.cached(lab, f"long-rows-{count}/rows.csv", make)
    whole = replace(cleave_merge(long_rows), label="cleave, skipping none", check=checks.succeeds)
    return Case(
        f"Merge {long_rows.title} of 10 KB rows, leaving out the last {skipped:,}",
        [long_rows.path],
        cleave_merge(long_rows, f"--skip-last {skipped}"),
        [beats(0.2, whole)],
    )


CASES: dict[str, Callable[[Lab], Case]] = {"new-columns": new_columns, "skip-last": skip_last}
