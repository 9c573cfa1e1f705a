"""Runs the contenders of a case in turn, and times them."""

import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from .case import OUT, Case, Contender, Output, Timing, Timings
from .lab import chill, touch_free_memory, warm
from .tally import visible_files

# Under this, more runs are made, and the first is dropped: measuring its memory adds a millisecond.
BRIEF_SECONDS = 0.03
BRIEF_REPEATS_FACTOR = 5
# One run is enough over this, and for a peer that takes a while and is many times slower than cleave.
LONG_SECONDS = 6
OUTRUN_SECONDS, OUTRUN_TIMES = 0.5, 12


def clear_output(folder: Path) -> None:
    shutil.rmtree(folder / OUT, ignore_errors=True)
    (folder / OUT).mkdir()
    os.sync()


def execute(command: list[str], folder: Path, limit_seconds: float, timing: Timing) -> tuple[float, str]:
    """Returns the seconds taken and what was printed. A failure goes into `timing`."""
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as errors:
        program = shutil.which(command[0])
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            executable=program,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=errors,
            start_new_session=True,
        )
        # Popen.wait polls when given a timeout, which would blur a time of a millisecond.
        exit_event = os.pidfd_open(process.pid)
        try:
            timing.stopped = not select.select([exit_event], [], [], limit_seconds)[0]
            seconds = time.perf_counter() - started
        finally:
            os.close(exit_event)
            os.killpg(process.pid, signal.SIGKILL)
            status = process.wait()
        printed.seek(0)
        errors.seek(0)
        if status != 0 and not timing.stopped:
            message = errors.read().decode(errors="replace").strip().partition("\n")[0]
            timing.failure = re.sub(r"^time: ", "", message)[:120] or f"exit status {status}"
        return seconds, printed.read().decode(errors="replace")


def run_once(
    case: Case, contender: Contender, folder: Path, limit_seconds: float, timing: Timing, prefix: list[str]
) -> Output:
    clear_output(folder)
    if case.reset:
        case.reset()
    for path in case.inputs:
        (chill if case.cold else warm)(folder / path)
    touch_free_memory(folder / case.inputs[0] if case.inputs else None)
    command = ["sh", "-c", contender.command] if contender.shell else shlex.split(contender.command)
    seconds, printed = execute([*prefix, *command], folder, limit_seconds, timing)
    # Only the first run's files are looked at.
    output = Output(visible_files(folder / OUT) if prefix else [], printed)
    timing.runs_seconds.append(
        contender.own_seconds(output) if contender.own_seconds and timing.is_right else seconds
    )
    return output


@dataclass
class Stopwatch:
    repeats: int
    limit_seconds: float
    # A slow peer that several cases share is run for the first of them only.
    slow_peers: dict[tuple[Path, str, bool, str], Timing] = field(default_factory=dict)

    def first_run(self, case: Case, contender: Contender, folder: Path) -> Timing:
        """This run also measures memory and has its output checked."""
        timing = Timing()
        with tempfile.NamedTemporaryFile("r") as memory:
            prefix = ["time", "--quiet", "--format=%M", f"--output={memory.name}"]
            output = run_once(case, contender, folder, self.limit_seconds, timing, prefix)
            timing.peak_bytes = int(memory.read() or 0) * 1024
        if timing.is_right:
            timing.output_bytes = sum(file.stat().st_size for file in output.files)
            try:
                timing.gauge = contender.gauge(output) if contender.gauge else 0
                timing.wrong = contender.check(output)
            except (subprocess.CalledProcessError, ValueError, KeyError):
                timing.wrong = "unreadable output"
        return timing

    def runs_wanted(self, contender: Contender, timing: Timing, ours: Timing) -> int:
        outrun = timing.seconds > max(OUTRUN_SECONDS, OUTRUN_TIMES * ours.seconds)
        if contender.once or timing.failure or timing.seconds > LONG_SECONDS or outrun:
            return 1
        return 1 + self.repeats * BRIEF_REPEATS_FACTOR if timing.seconds < BRIEF_SECONDS else self.repeats

    def time_case(self, case: Case, folder: Path) -> Timings:
        timings = {case.cleave.label: (ours := self.first_run(case, case.cleave, folder))}
        if ours.failure:
            return timings
        wanted = {case.cleave.label: self.runs_wanted(case.cleave, ours, ours)}
        for peer in case.contenders[1:]:
            # The environment says which server a peer talks to, and so how far away that is.
            key = (folder, peer.command, case.cold, repr(sorted(os.environ.items())))
            timing = timings[peer.label] = self.slow_peers.get(key) or self.first_run(case, peer, folder)
            wanted[peer.label] = 1 if key in self.slow_peers else self.runs_wanted(peer, timing, ours)
            if wanted[peer.label] == 1 and timing.seconds > OUTRUN_SECONDS:
                self.slow_peers[key] = timing
        for done in range(1, max(wanted.values())):
            for each in case.contenders:
                if done < wanted[each.label] and not timings[each.label].failure:
                    run_once(case, each, folder, self.limit_seconds, timings[each.label], [])
        for label, timing in timings.items():
            if wanted[label] > self.repeats and len(timing.runs_seconds) > 1:
                del timing.runs_seconds[0]
        return timings
