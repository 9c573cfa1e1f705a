"""The machine that the cases run on: its programs, its data folder and its page cache."""

import mmap
import os
import platform
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cleave"
CORES = len(os.sched_getaffinity(0))
MEMORY_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
CONDA_PEERS = ["qsv=14.0.0", "xsv=0.13.0", "duckdb-cli=1.5.1", "miller=6.21.0"]
MADV_POPULATE_WRITE = 23
VERSIONED = ["split", "qsv", "xsv", "duckdb", "mlr", "pigz", "zstd", "fio"]


@dataclass
class Lab:
    folder: Path
    scale: float
    # Whatever a case sets up (a mount, a server) is entered here, and undone when the case is over.
    cleanup: ExitStack = field(default_factory=ExitStack)

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.scale))


def run(*command: str | Path, given: str = "") -> str:
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def run_as_root(*command: str | Path) -> str:
    return run(*command) if os.geteuid() == 0 else run("sudo", *command)


def set_up_programs(build: Path, rebuild: bool) -> None:
    """Installs the peers, builds our programs, and puts them all on the PATH."""
    subprocess.run([ROOT / "tools/install-packages", "build", "bench"], check=True)
    if rebuild:
        programs = ["tools/cleave", "tools/cleave-split"]
        programs += [
            f"bench/native/{name}" for name in ("tally", "probe", "iconv-probe", "through-c", "slow-device")
        ]
        command = [str(ROOT / "tools/build"), str(build), "-Dbenchmarks=true", *programs]
        subprocess.run(command, check=True, stdout=sys.stderr)
    peers = CACHE / "peers"
    if not (peers / "bin/qsv").exists():
        if shutil.which("micromamba"):
            print("Installing", *CONDA_PEERS, file=sys.stderr)
            channel = ["--override-channels", "--channel", "conda-forge"]
            run("micromamba", "create", "--yes", "--prefix", peers, *channel, *CONDA_PEERS)
        else:
            print("No micromamba: these peers run only if on the PATH:", *CONDA_PEERS, file=sys.stderr)
    folders = [build / "tools", build / "bench/native", os.environ["PATH"], "/usr/sbin", peers / "bin"]
    os.environ.update(PATH=os.pathsep.join(map(str, folders)), LC_ALL="C", SHELL="/bin/sh")


def warm(path: Path) -> None:
    run("probe", "32", path)


def touch_free_memory(largest_input: Path | None) -> None:
    """A hypervisor takes back free pages within seconds, and the next command would pay for that."""
    size_bytes = 2**28
    if largest_input:
        files = list(largest_input.iterdir()) if largest_input.is_dir() else [largest_input]
        sizes = [file.stat().st_size for file in files[:: len(files) // 3000 + 1]]
        size_bytes = min(MEMORY_BYTES // 4, sum(sizes) * len(files) // len(sizes) * 3 // 2 + 2**25)
    with mmap.mmap(-1, size_bytes, flags=mmap.MAP_PRIVATE) as memory, suppress(OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory.madvise(MADV_POPULATE_WRITE)


def chill(path: Path) -> None:
    if path.is_dir():
        # Names and inodes must go too, and only root can drop those. The programs are then loaded again.
        run_as_root("sh", "-c", "echo 3 > /proc/sys/vm/drop_caches")
        run("sh", "-c", "time --version; cleave --version; cat --version; probe 1 /bin/sh; true")
    else:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def describe_machine(folder: Path) -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    file_system = run("df", "--output=fstype", folder).split()[-1]
    kernel = platform.release().partition("-")[0]
    versions = [
        f"{program} {version[0]}"
        for program in VERSIONED
        if shutil.which(program) and (version := re.search(r"\d+(\.\d+)+", run(program, "--version")))
    ]
    return (
        f"{cpu[1] if cpu else platform.machine()}, {CORES} cores, {MEMORY_BYTES / 2**30:.0f} GiB of memory, "
        f"{file_system}, Linux {kernel}. Peers: {', '.join(versions)}."
    )
