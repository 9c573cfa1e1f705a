"""What every store test starts with: a bucket, a folder, a proxy, and cleave in a sealed environment."""

import itertools
import json
import os
import signal
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from proxy import FaultProxy
from servers import sealed_environment

HEADER = b"id,note\n"
MIB = 2**20
TIMEOUT_SECONDS = 300
bucket_numbers = itertools.count()


def rows(begin, end, width=1):
    return b"".join(b'%d,"%s\n"\n' % (number, b"x" * width) for number in range(begin, end))


def table(begin, end, width=1):
    return HEADER + rows(begin, end, width)


def parts_of(count, rows_each, width=1, stem="in"):
    return {f"{stem}_{n:05}.csv": table(n * rows_each, (n + 1) * rows_each, width) for n in range(count)}


def is_download(request):
    return request.method == "GET" and "?" not in request.target


def is_listing(request):
    return "list-type=2" in request.target or "comp=list" in request.target


def is_segment(request):
    return "partNumber=" in request.target or "blockid=" in request.target


def is_completion(request):
    return (request.method == "POST" and "uploadId=" in request.target) or "comp=blocklist" in request.target


def completes(name):
    return lambda request: is_completion(request) and name in request.target


class StoreTest(unittest.TestCase):
    # Set by run.py.
    program = None
    server = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="cleave-test-")))
        self.bucket = f"bucket-{next(bucket_numbers)}"
        self.server.make_bucket(self.bucket)
        self.access = self.server.variables()
        # Whatever else is installed, the vendors' own tools are never run.
        for tool in ("az", "aws"):
            self.add_program(tool, "exit 1")

    def add_program(self, name, script):
        path = self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n".encode())
        path.chmod(0o755)
        return path

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def use_proxy(self):
        proxy = self.enterContext(FaultProxy(self.server.port))
        self.access = self.server.variables(proxy.port)
        return proxy

    def url(self, key=""):
        return f"{self.server.scheme}://{self.bucket}/{key}"

    def put(self, key, content):
        self.server.put(f"{self.bucket}/{key}", content)
        return self.url(key)

    def files(self, prefix=""):
        return self.server.files(self.bucket, prefix)

    def environment(self, variables):
        sealed = sealed_environment(self.folder)
        path = os.pathsep.join([str(self.folder / "bin"), str(self.program.parent), sealed["PATH"]])
        own = {"PATH": path, "TMPDIR": str(self.folder), "CLEAVE_STORE_GRACE_SECONDS": "0"}
        return sealed | own | self.access | variables

    def start(self, *arguments, prefix=(), **variables):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [*prefix, self.program, *map(str, arguments)]
        process = self.enterContext(
            subprocess.Popen(command, cwd=self.folder, env=self.environment(variables), **pipes)
        )
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status):
        printed, complaint = process.communicate(timeout=TIMEOUT_SECONDS)
        complaint = complaint.decode(errors="replace")
        self.assertEqual(process.returncode, status, complaint)
        self.assertNotIn(self.server.secret, complaint + printed.decode(errors="replace"))
        return printed, complaint

    def cleave(self, *arguments, **options):
        """What a run that succeeds prints."""
        return self.finish(self.start(*arguments, **options), 0)[0]

    def report(self, *arguments, **options):
        return json.loads(self.cleave(*arguments, "--json", **options))

    def failure(self, *arguments, status=1, **options):
        """The complaint of a run that fails."""
        return self.finish(self.start(*arguments, **options), status)[1]

    def assert_files(self, prefix, expected):
        found = self.files(prefix)
        self.assertEqual(sorted(found), sorted(expected))
        self.assertEqual([name for name in found if found[name] != expected[name]], [], "these differ")

    def assert_no_open_uploads(self, prefix, names):
        if self.server.scheme == "s3":  # Azure has no way to abort one
            self.assertEqual(
                [name for name in names if self.server.open_uploads(self.bucket, prefix + name)], []
            )

    def kill_after_write(self, proxy, count, arguments):
        """Kills a run once the store has carried out `count` writes and one more. False if it ended first."""
        writes, started = itertools.count(), threading.Event()

        def respond(request):
            with lock:
                number = next(writes)
                reply = proxy.forward(request) if number <= count else None
                if number == count:
                    started.wait()
                    process.kill()
                    process.wait()
            return reply

        lock = threading.Lock()
        proxy.inject(lambda request: request.method not in ("GET", "HEAD"), respond)
        process = self.start(*arguments)
        started.set()
        complaint = process.communicate(timeout=TIMEOUT_SECONDS)[1]
        proxy.heal()
        self.assertIn(process.returncode, (0, -signal.SIGKILL), complaint)
        return process.returncode != 0
