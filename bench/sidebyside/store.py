"""MinIO on this machine, for the cases that read and write S3."""

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from unittest.mock import patch

from . import checks
from .case import OUT, Check, Contender, Output
from .data import Data
from .lab import CACHE, ROOT, Lab, run
from .tally import visible_files

sys.path.append(str(ROOT / "tests/stores"))
from proxy import DelayProxy  # noqa: E402
from servers import Minio, sealed_environment  # noqa: E402

PEERS = CACHE / "store-peers"
CONDA_PEERS = ["s5cmd=2.3.0", "awscli=2.36.47", "duckdb-cli=1.5.1", "duckdb-extension-httpfs=1.5.1"]
BUCKET = "bench"
OUT_URL = f"s3://{BUCKET}/{OUT}"
OPEN_TO_THE_PROBE = {
    "Version": "2012-10-17",
    "Statement": [
        {
            "Effect": "Allow",
            "Principal": "*",
            "Action": ["s3:GetObject", "s3:PutObject"],
            "Resource": f"arn:aws:s3:::{BUCKET}/*",
        }
    ],
}


def url_of(source: Data) -> str:
    return f"s3://{BUCKET}/{source.path}"


def curl_glob(source: Data) -> str:
    return source.path if source.lines else f"{source.path}/[0000000-{source.files - 1:07}].csv"


@dataclass(frozen=True)
class Store:
    lab: Lab
    host: str
    sources: Sequence[Data]

    def reset(self) -> None:
        """Removes the last output, and warms the server's copy of the sources."""
        run("sh", "-c", f"s5cmd rm '{OUT_URL}/*' || true")
        stored = [self.lab.folder / "minio/data" / BUCKET / source.path for source in self.sources]
        run("sh", "-c", 'find "$@" -type f -exec cat {} + > /dev/null', "-", *stored)

    def holds(self, check: Check) -> Check:
        def check_objects(output: Output) -> str:
            run("s5cmd", "cp", f"{OUT_URL}/*", f"{self.lab.folder / OUT}/")
            return check(replace(output, files=visible_files(self.lab.folder / OUT)))

        return check_objects

    def probe(self, written: Data | None = None) -> Contender:
        """The sources down and these files up, all at once, with no signature, checksum or look at them."""
        root = f"http://{self.host}/{BUCKET}"
        transfers = [f"-T {curl_glob(written)} {root}/{OUT}/"] if written else []
        transfers += [f"-o /dev/null {root}/{curl_glob(source)}" for source in self.sources]
        curl = "curl --no-progress-meter --fail --fail-early --parallel --parallel-immediate --parallel-max 8"
        # A long download must not wait for the uploads that are named before it.
        command = f"{curl} {' --next --fail '.join(reversed(transfers))}"
        return Contender("probe: curl", command, checks.succeeds)


def serve(lab: Lab, *sources: Data, delay_seconds: float = 0) -> Store:
    """Starts MinIO with the sources in it, and points every client there."""
    run(ROOT / "tests/stores/install")
    if not (PEERS / "bin/s5cmd").exists():
        channel = ["--override-channels", "--channel", "conda-forge"]
        run("micromamba", "create", "--yes", "--prefix", PEERS, *channel, *CONDA_PEERS)
    folder = lab.folder / "minio"
    folder.mkdir(exist_ok=True)
    server = lab.cleanup.enter_context(Minio(folder))
    port = (
        lab.cleanup.enter_context(DelayProxy(server.port, delay_seconds)).port
        if delay_seconds
        else server.port
    )
    variables = sealed_environment(folder) | server.variables(port)
    variables["S3_ENDPOINT_URL"] = variables["AWS_ENDPOINT_URL"]
    variables["PATH"] = f"{os.environ['PATH']}{os.pathsep}{PEERS / 'bin'}"
    lab.cleanup.enter_context(patch.dict(os.environ, variables, clear=True))

    for source in sources:
        uploaded = folder / source.path.replace("/", "-")
        if not uploaded.exists():
            server.ask("PUT", BUCKET, {}, b"", {})
            run("s5cmd", "cp", lab.folder / source.glob, url_of(source) + ("" if source.lines else "/"))
            uploaded.touch()
        # Or the first contender would warm the server for the others.
        run("s5cmd", "ls", f"{url_of(source)}*")
    server.ask("PUT", BUCKET, {"policy": ""}, json.dumps(OPEN_TO_THE_PROBE).encode(), {})
    store = Store(lab, f"127.0.0.1:{port}", sources)
    lab.cleanup.callback(store.reset)
    return store
