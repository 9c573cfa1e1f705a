"""Splitting and merging in S3, against MinIO on this machine: direct, and with 20 ms of added delay."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .. import checks, data
from ..case import OUT, Case, Contender
from ..commands import cleave, duckdb, duckdb_table, share
from ..lab import Lab
from ..store import OUT_URL, PEERS, serve, url_of
from ..targets import beats, memory_at_most

DELAY_SECONDS = 0.02


def with_delay(title: str, delay_seconds: float) -> str:
    return f"{title}, {delay_seconds * 1000:.0f} ms away" if delay_seconds else title


def large_object(delay_seconds: float, lab: Lab) -> Case:
    orders = data.full_orders(lab)
    store, url, rows = (
        serve(lab, orders, delay_seconds=delay_seconds),
        url_of(orders),
        share(orders.table.rows),
    )
    check = store.holds(checks.holds_table(orders, checks.rows_each(rows)))
    ours = cleave(f"split {url} -o {OUT_URL} --rows {rows}", check)
    upload = shlex.quote(f"aws s3 cp - {OUT_URL}/$FILE.csv")
    pipeline = f"aws s3 cp {url} - | split -d -l {share(orders.lines)} --filter {upload}"
    round_trip = f"s5cmd cp {url} {OUT}/copy.csv && s5cmd cp {OUT}/copy.csv {OUT_URL}/copy.csv"
    targets = [
        beats(3, Contender("aws s3 cp with split", pipeline, checks.succeeds, shell=True)),
        beats(1, Contender("s5cmd down and up", round_trip, checks.succeeds, shell=True)),
        memory_at_most(256),
    ]
    title = with_delay(f"An object of {orders.title} into ten", delay_seconds)
    pieces = data.even_files(lab, orders, 60)
    probe = None if delay_seconds else store.probe(pieces)
    return Case(title, [pieces.path], ours, targets, probe, reset=store.reset)


def small_objects(delay_seconds: float, lab: Lab) -> Case:
    """Every contender writes a local file, as `cat` has to."""
    files = data.small_files(lab, lab.scaled(10_000, least=20))
    store, url = serve(lab, files, delay_seconds=delay_seconds), url_of(files)
    ours = cleave(f"merge {url} -o {OUT}/all.csv --no-sync", checks.holds_table(files))
    fetch = f"s5cmd --log error cp '{url}/*' {OUT}/.files/ && cat {OUT}/.files/* > {OUT}/all.csv"
    settings = (
        "SET autoinstall_known_extensions=false; LOAD httpfs; SET preserve_insertion_order=false; "
        f"SET s3_endpoint='{store.host}'; SET s3_use_ssl=false; SET s3_url_style='path'; SET http_proxy='';"
    )
    copy = f"COPY (FROM {duckdb_table(replace(files, path=url))}) TO '{OUT}/all.csv'"
    duck = duckdb(f"{settings} {copy}", checks.holds_table(files, ordered=False))
    targets = [
        beats(1.5, Contender("s5cmd cp, then cat", fetch, checks.succeeds, shell=True)),
        # conda-forge cannot sign its extensions, so this is how its package is meant to be loaded.
        beats(3, replace(duck, command=duck.command.replace("duckdb", f"{PEERS}/bin/duckdb -unsigned", 1))),
        memory_at_most(256),
    ]
    title = with_delay(f"{files.title} into one".replace("files", "objects"), delay_seconds)
    return Case(title, [], ours, targets, None if delay_seconds else store.probe(), reset=store.reset)


CASES: dict[str, Callable[[Lab], Case]] = {
    "large": partial(large_object, 0),
    "large-delayed": partial(large_object, DELAY_SECONDS),
    "small": partial(small_objects, 0),
    "small-delayed": partial(small_objects, DELAY_SECONDS),
}
