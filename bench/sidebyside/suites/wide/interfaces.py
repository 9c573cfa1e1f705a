"""The commands through the C API, a pipe and an object store."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ... import checks, commands, data
from ...case import OUT, Case, Contender
from ...commands import PARTS, cleave, piped, share, xsv_count, xsv_split
from ...data import Data
from ...lab import Lab
from ...store import OUT_URL, serve, url_of
from . import command
from .job import Job, against

S5CMD = "s5cmd --log error"
COUNTING: dict[str, Callable[[Data, str], Contender]] = {
    "count": lambda rows, path: cleave(f"count {path}", checks.prints_rows(rows)),
    "inspect": lambda rows, path: cleave(f"inspect {path} --json", checks.reports_rows(rows)),
}


def in_c(job: Job, lab: Lab, size: int) -> Case:
    case = job(lab, size)
    return replace(case, title=f"{case.title}, C API", cleave=commands.through_c(case.cleave))


def from_pipe(title: str, rows: Data, ours: Contender, *peers: Contender) -> Case:
    feed = partial(piped, f"cat {rows.path}")
    probe = feed(Contender("probe: the pipe alone", "cat > /dev/null", checks.succeeds))
    return against(f"{title}, pipe", rows, feed(ours), [*map(feed, peers)], probe)


def split_pipe(lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    peers = (xsv_split(program, rows, path="-") for program in ("qsv", "xsv"))
    return from_pipe("`split`", rows, commands.cleave_split(rows, "rows", path="-"), *peers)


def count_pipe(name: str, lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    return from_pipe(f"`{name}`", rows, COUNTING[name](rows, "-"), xsv_count("xsv", rows, "-"))


def verify_pipe(lab: Lab, size: int) -> Case:
    rows, parts = data.orders(lab, size), command.many_files(lab, size)
    script = f"cmp - <(xsv cat rows {parts.glob})"
    peer = Contender("xsv cat | cmp", f"bash -c '{script}'", checks.succeeds)
    case = from_pipe("`verify`", rows, cleave(f"verify - --against {parts.path}", checks.succeeds), peer)
    return replace(case, inputs=[rows.path, parts.path])


def merge_pipe(lab: Lab, size: int) -> Case:
    files = command.many_files(lab, size)

    def drained(label: str, producer: str) -> Contender:
        return Contender(label, f"{producer} | cat > {OUT}/all.csv", checks.holds_table(files), shell=True)

    peers = [drained(program, f"{program} cat rows {files.glob}") for program in ("qsv", "xsv")]
    probe = replace(drained("probe: the pipe alone", f"cat {files.glob}"), check=checks.succeeds)
    return against("`merge`, pipe", files, drained("cleave", f"cleave merge {files.path}"), peers, probe)


def split_store(name: str, lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    source = data.even_files(lab, rows, 1) if name == "watch" else rows
    store, flags = serve(lab, source), "--once --settle 0" if name == "watch" else ""
    check = store.holds(checks.holds_table(rows))
    ours = cleave(f"{name} {url_of(source)} -o {OUT_URL} --rows {share(size)} {flags}".strip(), check)
    url = url_of(replace(source, path=source.glob))
    peer = (
        f"s5cmd cat '{url}' | xsv split -s {share(size)} {OUT}/.parts - && "
        f"{S5CMD} cp '{OUT}/.parts/*' {OUT_URL}/"
    )
    pieces = data.even_files(lab, rows, PARTS)
    peers = [Contender("s5cmd and xsv", peer, check, shell=True)]
    return replace(against(f"`{name}`, S3", pieces, ours, peers, store.probe(pieces)), reset=store.reset)


def gather_store(name: str, lab: Lab, size: int) -> Case:
    rows, files = data.orders(lab, size), command.many_files(lab, size)
    store = serve(lab, files)
    check = store.holds(checks.holds_table(files))
    ours = cleave(f"{name} {url_of(files)} -o {OUT_URL}{'/all.csv' if name == 'merge' else ''}", check)
    peer = (
        f"{S5CMD} cp '{url_of(files)}/*' {OUT}/.files/ && xsv cat rows {OUT}/.files/* > {OUT}/.all && "
        f"{S5CMD} cp {OUT}/.all {OUT_URL}/all.csv"
    )
    peers = [Contender("s5cmd and xsv", peer, check, shell=True)]
    return replace(against(f"`{name}`, S3", rows, ours, peers, store.probe(rows)), reset=store.reset)


def count_store(name: str, lab: Lab, size: int) -> Case:
    rows = data.orders(lab, size)
    store = serve(lab, rows)
    peer = replace(piped(f"s5cmd cat {url_of(rows)}", xsv_count("xsv", rows, "-")), label="s5cmd and xsv")
    case = against(f"`{name}`, S3", rows, COUNTING[name](rows, url_of(rows)), [peer], store.probe())
    return replace(case, reset=store.reset)


def verify_store(lab: Lab, size: int) -> Case:
    rows, files = data.orders(lab, size), command.many_files(lab, size)
    store = serve(lab, rows, files)
    ours = cleave(f"verify {url_of(rows)} --against {url_of(files)}", checks.succeeds)
    peer = (
        f"{S5CMD} cp {url_of(rows)} {OUT}/.all && {S5CMD} cp '{url_of(files)}/*' {OUT}/.files/ && "
        f"xsv cat rows {OUT}/.files/* | cmp - {OUT}/.all"
    )
    peers = [Contender("s5cmd and xsv", peer, checks.succeeds, shell=True)]
    return replace(against("`verify`, S3", rows, ours, peers, store.probe()), reset=store.reset)


JOBS: dict[str, Job] = {
    **{
        f"c-{name}": partial(in_c, command.JOBS[name])
        for name in ("split-rows", "merge", "compact", "watch", "count", "inspect", "verify")
    },
    "pipe-split": split_pipe,
    "pipe-merge": merge_pipe,
    **{f"pipe-{name}": partial(count_pipe, name) for name in COUNTING},
    "pipe-verify": verify_pipe,
    **{f"store-{name}": partial(split_store, name) for name in ("split", "watch")},
    **{f"store-{name}": partial(gather_store, name) for name in ("merge", "compact")},
    **{f"store-{name}": partial(count_store, name) for name in COUNTING},
    "store-verify": verify_store,
}
