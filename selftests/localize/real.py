#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""real.py [WORD]: localizes the real V8 bugs whose file's name has WORD, and prints a table.

Each Node.js release is installed from conda-forge into $NODE_RELEASES, or else build/node.
"""
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

from harness import HERE, TOP, localize, model_and_dump, names, parsed, unmatched_phases

RELEASES = Path(os.environ.get("NODE_RELEASES", TOP / "build/node")).resolve()
# These are reported like the others, but do not fail the run.
KNOWN_MISSES = {"stale-maps"}
# Releases on which only the model is checked: the edges of each profile that have no bug here.
MODEL_ONLY = ["17.9.0", "18.3.0", "20.1.0"]
NODES = {"sub-less-than": {"Int32Sub", "Int32LessThan"}}
INSTRUCTIONS = {"sign-extension": {"X64Movl"}}


def node(version, *flags):
    program = RELEASES / version / "bin/node"
    if not program.exists():
        if not shutil.which("micromamba"):
            sys.exit("install micromamba, which fetches old Node.js releases from conda-forge")
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", RELEASES / version,
                        "--override-channels", "-c", "conda-forge", f"nodejs={version}"],
                       check=True, stdout=sys.stderr)
    return [program, "--allow-natives-syntax", *flags]


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def check_model(test, engine):
    phases, unmatched = unmatched_phases(*model_and_dump(test, engine))
    return bool(phases) and not unmatched, f"{len(phases) - len(unmatched)}/{len(phases)}"


def row(name, version, rank, wall, cpu, phases, verdict):
    print(f"{name:20} {version:8} {rank:>4} {wall:>6} {cpu:>6} {phases:>7}  {verdict}", flush=True)


def check_bug(test):
    header = dict(re.findall(r"^// (Node|Fixed in): (.*)", test.read_text(), re.M))
    version, *flags = header["Node"].split()
    engine = node(version, *flags)
    wall, cpu = time.monotonic(), cpu_seconds()
    report = parsed(localize("--json", "--top=1000", test, "--", *engine))
    wall, cpu = time.monotonic() - wall, cpu_seconds() - cpu
    functions = names(report["functions"])
    rank = functions.index(header["Fixed in"]) + 1 if header["Fixed in"] in functions else None
    found = (rank in (1, 2, 3) and NODES.get(test.stem, set()) <= set(names(report["nodes"][:3]))
             and INSTRUCTIONS.get(test.stem, set()) <= set(names(report["instructions"][:3])))
    agrees, phases = check_model(test, engine)
    row(test.stem, version, rank or "-", f"{wall:.0f}", f"{cpu:.0f}", phases,
        "ok" if found else "missed; first was " + functions[0])
    return agrees and (found or test.stem in KNOWN_MISSES)


def check_release(version):
    agrees, phases = check_model(HERE / "real/add-overflow.js", node(version))
    row("model only", version, "", "", "", phases, "ok" if agrees else "differs")
    return agrees


def main(word=""):
    row("bug", "Node", "rank", "wall s", "CPU s", "phases", "")
    results = [check_bug(test) for test in sorted(HERE.glob("real/*.js")) if word in test.stem]
    results += [check_release(version) for version in MODEL_ONLY if word in "model only"]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
