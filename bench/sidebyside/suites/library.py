"""The same jobs through the shared library's C API, and through the command."""

from collections.abc import Callable

from .. import commands, data
from ..case import Case, Contender
from ..lab import Lab
from ..targets import beats


def against_command(verb: str, rows: data.Data, command: Contender) -> Case:
    return Case(f"{verb} {rows.title}", [rows.path], commands.through_c(command), [beats(0.95, command)])


def split(lab: Lab) -> Case:
    orders = data.full_orders(lab)
    return against_command("Split", orders, commands.cleave_split(orders, "rows"))


def merge(lab: Lab) -> Case:
    files = data.small_files(lab, lab.scaled(50_000))
    return against_command("Merge", files, commands.cleave_merge(files))


CASES: dict[str, Callable[[Lab], Case]] = {"split": split, "merge": merge}
