"""A plan under Spark, beside Spark's own way, each on a local cluster with an executor for every core."""

import shlex
from collections.abc import Callable

from .. import checks, data
from ..case import OUT, Case, Check, Contender, Output
from ..lab import CORES, ROOT, Lab, run
from ..targets import beats

PARTS = 720


def printed_seconds(output: Output) -> float:
    return float(output.printed.split()[-1])


def on_spark(label: str, engine: str, files: data.Data, check: Check) -> Contender:
    submit = [ROOT / "tests/cluster/submit", "--py-files", ROOT / "tools/spark/cleave_spark.py"]
    words = [
        "env",
        f"EXECUTORS={CORES}",
        *submit,
        ROOT / "bench/spark/resplit.py",
        engine,
        files.path,
        OUT,
        PARTS,
    ]
    # TMPDIR is for the shuffle, which a stopped run leaves behind.
    command = f'TMPDIR="$PWD/{OUT}" {shlex.join(map(str, words))}'
    return Contender(label, command, check, shell=True, own_seconds=printed_seconds)


def resplit(lab: Lab) -> Case:
    run(ROOT / "tests/cluster/install")
    files = data.gzipped(lab, data.even_files(lab, data.full_orders(lab), 60))
    ours = on_spark("cleave", "cleave", files, checks.holds_table(files, checks.part_count(PARTS)))
    # It takes headers for rows and scatters the lines, so only the number of parts is checked.
    theirs = on_spark(
        "Spark's repartition", "spark", files, lambda made: checks.part_count(PARTS)(made.files, [])
    )
    return Case(
        f"{files.title}, gzip, into 720 gzip parts under Spark", [files.path], ours, [beats(5, theirs)]
    )


CASES: dict[str, Callable[[Lab], Case]] = {"resplit": resplit}
