"""Makes the inputs, once each, and keeps beside each the tally that a right output must have."""

import bisect
import itertools
import json
import mmap
import os
import re
import shutil
import struct
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import shapes
from .lab import Lab, run
from .tally import Tally, joined, tally_each, visible_files

ROW_BYTES = 100
FULL_ROWS = 20_000_000
ORDER_START = re.compile(rb"\n(?=\d{8,},\d{7},)")
# Where the input is not the expected table as it stands, its maker writes that table under this name.
EXPECTED = "expected.csv"


@dataclass(frozen=True)
class Data:
    path: str  # a file or a folder of files, from the data folder
    size_bytes: int
    files: int
    lines: int  # as GNU split counts them; 0 for a folder
    table: Tally

    @property
    def framing(self) -> str:
        return framing_of(self.path)

    @property
    def title(self) -> str:
        if self.lines:
            return show_bytes(self.size_bytes)
        return f"{self.files:,} files of {show_bytes(self.size_bytes / self.files)}"

    @property
    def glob(self) -> str:
        return self.path if self.lines else f"{self.path}/*"


def show_bytes(size_bytes: float) -> str:
    power = min(3, (len(str(int(size_bytes))) - 1) // 3)
    return f"{float(f'{size_bytes / 1000**power:.2g}'):g} {('bytes', 'KB', 'MB', 'GB')[power]}"


def framing_of(path: str) -> str:
    return "lines" if path.endswith(".jsonl") else "csv"


def cached(lab: Lab, name: str, make: Callable[[Path], object]) -> Data:
    """`name` is `folder/entry`. `make` is given the entry's path, unless an earlier run finished it."""
    path = lab.folder / name
    facts, expected = path.with_name("facts.json"), path.with_name(EXPECTED)
    if not facts.exists():
        print(f"making {name}", file=sys.stderr)
        shutil.rmtree(path.parent, ignore_errors=True)
        path.parent.mkdir()
        make(path)
        files = visible_files(path)
        table = joined(tally_each([expected] if expected.exists() else files, framing_of(name)))
        lines = max(1, int(run("wc", "-l", path).split()[0])) if path.is_file() else 0
        expected.unlink(missing_ok=True)
        facts.write_text(json.dumps([sum(file.stat().st_size for file in files), len(files), lines, table]))
    size_bytes, file_count, lines, table = json.loads(facts.read_text())
    return Data(name, size_bytes, file_count, lines, Tally(*table))


def write_files(folder: Path, contents: Iterable[bytes]) -> None:
    folder.mkdir()
    for number, content in enumerate(contents):
        with open(f"{folder}/{number:07}.csv", "wb") as file:
            file.write(content)


def tiled(records: Sequence[str], size_bytes: int) -> Iterator[str]:
    """The records, over and over, up to the first that ends at or past this size."""
    ends = list(itertools.accumulate(map(len, records)))
    repeats, rest = divmod(size_bytes, ends[-1])
    yield from itertools.repeat("".join(records), repeats)
    yield "".join(records[: bisect.bisect_left(ends, rest) + 1])


def write_text(path: Path, pieces: Iterable[str], encoding: str = "utf-8") -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        file.writelines(pieces)


def orders(lab: Lab, rows: int) -> Data:
    return cached(
        lab, f"orders-{rows}/orders.csv", lambda path: run("cleave", "gen", "--rows", str(rows), "-o", path)
    )


def full_orders(lab: Lab) -> Data:
    return orders(lab, lab.scaled(FULL_ROWS, least=20_000))


def shaped(lab: Lab, name: str, size_bytes: int) -> Data:
    shape = shapes.SHAPES[name]

    def make(path: Path) -> None:
        header, *records = shape.records()
        pieces = [header, *tiled(records, size_bytes // (2 if shape.encoding == "utf-16" else 1))]
        write_text(path, pieces, shape.encoding)
        if shape.encoding != "utf-8":
            write_text(path.with_name(EXPECTED), pieces)

    return cached(lab, f"{name}-{size_bytes}/orders{shape.suffix}", make)


def dealt(source: Path, weights: Sequence[float]) -> Iterator[bytes]:
    """A file of orders as pieces with these relative sizes, each under the header."""
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as text:
        header = text.readline()
        begin, bytes_per_weight = len(header), len(text) / sum(weights)
        for reached in itertools.accumulate(weights):
            cut = ORDER_START.search(text, max(begin, int(reached * bytes_per_weight)))
            end = cut.end() if cut else len(text)
            yield header + text[begin:end]
            begin = end


def even_files(lab: Lab, whole: Data, count: int, passes: int = 1) -> Data:
    """`count` files of one size, which together hold the rows of `whole`, `passes` times over."""
    pieces = (
        piece for _ in range(passes) for piece in dealt(lab.folder / whole.path, [1] * (count // passes))
    )
    return cached(lab, f"even-{whole.table.rows}-{count}/files", lambda path: write_files(path, pieces))


def small_files(lab: Lab, count: int) -> Data:
    """Files of 4 KB."""
    rows = 40 * count
    passes = -(-rows // FULL_ROWS)
    return even_files(lab, orders(lab, rows // passes), count, passes)


def uneven_files(lab: Lab, whole: Data, count: int) -> Data:
    """Most of the bytes are in a few files, in no order, and most files hold a row or two."""
    pieces = dealt(lab.folder / whole.path, [(1 + number * 7919 % count) ** -2 for number in range(count)])
    return cached(lab, f"uneven-{whole.table.rows}-{count}/files", lambda path: write_files(path, pieces))


def gzipped(lab: Lab, plain: Data) -> Data:
    def make(path: Path) -> None:
        path.mkdir()
        for file in visible_files(lab.folder / plain.path):
            run("sh", "-c", 'pigz -c "$1" > "$2"', "-", file, path / f"{file.name}.gz")

    return cached(lab, f"gzip-{Path(plain.path).parent}/files", make)


def bgzf_member(text: bytes) -> bytes:
    deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    body = deflater.compress(text) + deflater.flush()
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
    return header + body + struct.pack("<II", zlib.crc32(text), len(text))


def bgzipped(lab: Lab, plain: Data) -> Data:
    """In members of the size that bgzip writes."""

    def make(path: Path) -> None:
        with (lab.folder / plain.path).open("rb") as source, path.open("wb") as packed:
            packed.writelines(map(bgzf_member, iter(lambda: source.read(0xFF00), b"")))
            packed.write(bgzf_member(b""))

    return cached(lab, f"bgzf-{Path(plain.path).parent}/orders.csv.gz", make)


def zstd_frames(lab: Lab, plain: Data) -> Data:
    """A frame for each 4 MiB of text."""

    def make(path: Path) -> None:
        run("sh", "-c", 'split -b 4M --filter "zstd -qc" "$1" > "$2"', "-", lab.folder / plain.path, path)

    return cached(lab, f"frames-{Path(plain.path).parent}/orders.csv.zst", make)


def linked(lab: Lab, single: Data, count: int) -> Data:
    """One file under several names: a large input that takes no disk space."""

    def make(path: Path) -> None:
        path.mkdir()
        for number in range(count):
            os.link(lab.folder / single.path, path / f"{number:07}.csv")

    return cached(lab, f"linked-{single.table.rows}-{count}/files", make)


def mixed_files(lab: Lab, name: str, count: int, layouts: Sequence[Sequence[int]]) -> Data:
    """Files of one tile each, which take turns at these lists of columns. The first list is the widest."""

    def make(path: Path) -> None:
        rows = shapes.sample()
        files, bodies = [], []
        for columns in layouts:
            files.append("".join(shapes.record(row[at] for at in columns) + "\n" for row in rows).encode())
            widened = ([row[at] if at in columns else "" for at in layouts[0]] for row in rows[1:])
            bodies.append("".join(shapes.record(cells) + "\n" for cells in widened))
        write_files(path, itertools.islice(itertools.cycle(files), count))
        header = shapes.record(rows[0][at] for at in layouts[0]) + "\n"
        write_text(path.with_name(EXPECTED), [header, *itertools.islice(itertools.cycle(bodies), count)])

    return cached(lab, f"{name}-{count}/files", make)


def keyed(lab: Lab, size_bytes: int) -> Data:
    """Orders with a `store` column. The expected table has them grouped by store, otherwise in order."""

    def make(path: Path) -> None:
        header, *tile = (text + "\n" for text in shapes.with_store(shapes.sample()))
        records = list(itertools.islice(itertools.cycle(tile), size_bytes // ROW_BYTES))
        write_text(path, [header, *records])
        records.sort(key=lambda text: int(text[: text.index(",")]))
        write_text(path.with_name(EXPECTED), [header, *records])

    return cached(lab, f"keyed-{size_bytes}/orders.csv", make)
