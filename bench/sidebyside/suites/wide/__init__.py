"""Every command through every interface, and shapes that nothing is tuned to, at three sizes."""

from collections.abc import Callable
from functools import partial

from ...case import Case
from ...lab import Lab
from . import command, interfaces, shapes
from .job import Job

TINY_ROWS, USUAL_ROWS = 1000, 250_000
SIZES = {"tiny": 0, "usual": 1, "tenfold": 10}


def at_size(job: Job, multiple: int, lab: Lab) -> Case:
    return job(lab, multiple * lab.scaled(USUAL_ROWS, least=2 * TINY_ROWS) or TINY_ROWS)


CASES: dict[str, Callable[[Lab], Case]] = {
    f"{name}-{size}": partial(at_size, job, multiple)
    for size, multiple in SIZES.items()
    for name, job in (command.JOBS | shapes.JOBS | interfaces.JOBS).items()
}
