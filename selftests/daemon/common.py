# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of policy, records and the daemon share."""
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from session import REPRIEVE, TOP, Case, wait_for

IN_GUEST = "REPRIEVE_GUEST" in os.environ
PATIENT = str(TOP / "build/selftests/daemon/patient")
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
METRICS = Path("/var/lib/prometheus/node-exporter/reprieve.prom")


def rerun_in_guest(*options, **variables):
    """Runs this very file in a guest, and exits with its status."""
    variables = {"REPRIEVE_GUEST": 1, "SLOW": 10, "PYTHONPATH": TOP / "selftests", **variables}
    sys.exit(subprocess.call([TOP / "selftests/vm", "--kernel", os.environ.get("SERIES", "6.1"),
                              *options, "--", "env", *(f"{k}={v}" for k, v in variables.items()),
                              "/usr/bin/python3", "-B", *sys.argv]))


def samples(name):
    """The labels and value of each series of a metric. Every line must be well formed."""
    found = []
    for line in METRICS.read_text().split("\n")[:-1]:
        if line.startswith("#"):
            continue
        label = r'(\w+)="((?:[^"\\]|\\[\\"])*)"'
        match = re.fullmatch(rf"(\w+)(?:\{{((?:{label},?)+)\}})? ([\d.]+)", line)
        assert match and not CONTROLS.search(line), line
        if match[1] == f"reprieve_{name}":
            found.append((dict(re.findall(label, match[2] or "")), float(match[5])))
    return found


class Operator(Case):
    def reprieve(self, *words, status=0, **options):
        result = self.complete([REPRIEVE, *map(str, words)], **options)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def ask(self, verb, *words, **options):
        return json.loads(self.reprieve(verb, "--json", *words, **options).stdout)

    def refusal(self, *words, status=1):
        return self.reprieve(*words, status=status).stderr

    def record(self, pid, **wanted):
        """The latest record of a process, once it has these fields. It is written afterwards."""
        def find():
            found = self.ask("list", "--pid", pid)
            return found and wanted.items() <= found[-1].items() and found[-1]
        return self.ask("info", wait_for(find, f"a record of {pid} with {wanted}")["id"])

    def script(self, name, text):
        path = self.folder / name
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return str(path)


class Rooted(Operator):
    """The system's files are in the test's folder."""

    def setUp(self):
        super().setUp()
        self.root = self.folder / "root"
        self.env["REPRIEVE_ROOT"] = str(self.root)

    def write(self, path, content):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
