"""Compressed parts, and compressed input."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .. import checks, commands, data
from ..case import OUT, Case, Contender, Target, Timing, Timings, Verdict
from ..commands import cleave_split, split_through_pigz
from ..lab import CORES, Lab
from ..targets import beats, beats_fastest, memory_at_most

MEMORY = memory_at_most(64 + 32 * CORES)
# Roughly how many times smaller DuckDB's gzip makes the sample.
GZIP_RATIO = 4


def no_larger_than(peer: Contender) -> Target:
    def judge(ours: Timing, timings: Timings) -> Verdict:
        theirs = timings[peer.label].output_bytes
        measured = f"{ours.output_bytes / 1e6:.1f} MB against {theirs / 1e6:.1f} MB"
        return Verdict(measured, ours.output_bytes <= theirs if theirs else None)

    return Target("output no larger", judge, [peer])


def to_gzip(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    pigz = split_through_pigz(orders)
    part_bytes = commands.share(orders.size_bytes) // GZIP_RATIO
    options = f", COMPRESSION gzip, FILE_EXTENSION 'csv.gz', FILE_SIZE_BYTES {part_bytes}"
    duckdb = commands.duckdb_copy(orders, "parts", options)
    return Case(
        f"Split {orders.title} into ten gzip parts",
        [orders.path],
        cleave_split(orders, "rows", "--compress gzip --no-sync"),
        [beats(3, pigz), no_larger_than(pigz), beats_fastest(20, [duckdb]), MEMORY],
    )


def to_zstd(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    alone = Contender(
        "zstd -T0", f"zstd -q -3 -T0 {orders.path} -o {OUT}/all.zst", checks.holds_table(orders)
    )
    return Case(
        f"Split {orders.title} into ten zstd parts, level 3",
        [orders.path],
        cleave_split(orders, "rows", "--compress zstd:3 --no-sync"),
        [beats(1, alone), MEMORY],
    )


def resplit(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    files = data.gzipped(lab, data.even_files(lab, orders, 60))
    pipeline = commands.piped(f"pigz -dc {files.glob}", split_through_pigz(orders, 720, path="-"))
    return Case(
        "60 gzip files into 720 gzip parts",
        [files.path],
        cleave_split(files, "parts", "--compress gzip --no-sync", parts=720),
        [beats(3, replace(pipeline, label="pigz -dc | split --filter pigz")), MEMORY],
    )


def from_frames(title: str, pack: Callable[[Lab, data.Data], data.Data], decoder: str, lab: Lab) -> Case:
    orders = data.full_orders(lab)
    packed = pack(lab, orders)
    pipeline = commands.piped(f"{decoder} -dc {packed.path}", commands.gnu_split(orders, "rows", path="-"))
    return Case(
        f"Split {orders.title} from {title}",
        [packed.path],
        cleave_split(orders, "rows", path=packed.path),
        [beats(1.6, replace(pipeline, label=f"{decoder} -dc | split")), MEMORY],
    )


def one_part(codec: str, lab: Lab) -> Case:
    orders = data.full_orders(lab)
    ours = cleave_split(orders, "size", f"--compress {codec} --no-sync", parts=1)
    return Case(
        f"{orders.title} into one {codec} part, by size", [orders.path], replace(ours, once=True), [MEMORY]
    )


CASES: dict[str, Callable[[Lab], Case]] = {
    "gzip": to_gzip,
    "zstd": to_zstd,
    "resplit": resplit,
    "from-bgzf": partial(from_frames, "BGZF", data.bgzipped, "pigz"),
    "from-zstd-frames": partial(from_frames, "zstd of many frames", data.zstd_frames, "zstd"),
    "one-part-gzip": partial(one_part, "gzip"),
    "one-part-zstd": partial(one_part, "zstd"),
}
