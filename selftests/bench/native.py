# SPDX-License-Identifier: GPL-2.0-only
"""The rows that are measured on this machine, under `reprieve run`."""
import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import table
import workloads
from session import REPRIEVE, TOP, victim
from workloads import Command, fresh, interleaved, python_times, timed

RUN = [REPRIEVE, "run", "--"]
CORPUS = TOP.parent / "shared/crashes"
DEADLINE = 1.0
FULL_STORE = 500


def in_forks(megabytes: int, rounds: int) -> tuple[float, float, float]:
    """The first recovery, the later ones, and a fork. Tracing slows a fork, so that is untraced."""
    first, again, forks = [], [], []
    for _ in range(rounds):
        times = python_times(RUN, megabytes, "fault", 4)
        first.append(times[0])
        again += times[1:]
        forks += python_times([], megabytes, "fork", 4)
    return median(first), median(again), median(forks)


def small() -> None:
    first, again, fork = in_forks(0, 15)
    table.multiple("`run`: first recovery in a small Python", first, fork, "a fork", 15)
    table.multiple("`run`: the same crash again", again, fork, "a fork", 4)


def heap() -> None:
    first, _, fork = in_forks(1024, 3)
    table.multiple("`run`: first recovery with 1 GiB of heap", first, fork, "a fork", 4)


def first_record(case: Path, options: Command) -> dict | None:
    """Of the case's first recovery. The program is then killed, which spares the rest."""
    with tempfile.TemporaryDirectory() as folder:
        wrap, note, records = (Path(folder, name) for name in ("wrap", "note", "records"))
        command = shlex.join([REPRIEVE, "run", "--quiet", f"--after-recovery={note}", *options])
        wrap.write_text(f'#!/bin/sh\nexec {command} -- "$@"\n')
        note.write_text(f"#!/bin/sh\nkill -KILL $(tee -a {records} | "
                        "grep -o '\"pid\":[0-9]*' | head -n 1 | cut -d: -f2)\n")
        records.touch()
        # Some cases run their server as another user.
        for path, mode in (Path(folder), 0o755), (wrap, 0o755), (note, 0o755), (records, 0o666):
            path.chmod(mode)
        subprocess.run(["timeout", "15", case], env={**os.environ, "WRAP": str(wrap)},
                       stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL)
        return next(map(json.loads, records.read_text().splitlines()), None)


def corpus() -> None:
    cases = [case for case in sorted(CORPUS.glob("cases/*/case"))
             if "\n# expect: survive" in case.read_text()]
    ours, papers = {}, []
    for case in cases:
        if record := first_record(case, []):
            ours[case.parent.name] = record["pause_us"] / 1e6
            record = first_record(case, ["--ranking=paper", "--deadline=10s"])
            if record and record["counter"] == "steps":
                papers.append(record["pause_us"] / 1e6)
    if not papers:
        why = "no trial was counted by single steps" if cases else "there is no corpus"
        table.row("`run`: the corpus", f"skipped: {why}", "", "", "", met=None)
        return
    table.multiple(f"`run`: first recovery, median of {len(ours)} corpus crashes",
                   median(ours.values()), median(papers),
                   f"`ranking=paper` on {len(papers)} of them", 1 / 50)
    worst = max(ours, key=ours.__getitem__)
    table.multiple(f"`run`: the worst of those, {worst}", ours[worst], DEADLINE, "the deadline",
                   1 / 4)


def redis() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workloads.redis_fill(folder)
        stall, restart = interleaved(5, lambda: workloads.redis_times(RUN, folder)[1],
                                     lambda: workloads.redis_restart(folder))
    table.multiple("`run`: longest stall of Redis with a million keys", stall, restart,
                   "a restart", 1 / 20)


def scaling() -> None:
    table.scaling("`run`", RUN, 7)


def healthy() -> None:
    for what, rounds, most, measure in (
        ("Redis's benchmark", 21, 0.01, lambda prefix: workloads.redis_benchmark(prefix, 30000)),
        ("a fork-heavy build", 15, 0.10, lambda prefix: workloads.build(prefix, 40)),
    ):
        table.overhead(f"`run`: {what}",
                       *interleaved(rounds, lambda: measure(RUN), lambda: measure([])), most)


def costs() -> None:
    """What tracing adds to each event. These have no target."""
    def loop(prefix: Command, command: str) -> float:
        return workloads.victim_time(prefix, "barrier 1", command)

    for what, measure in (
        ("starting `true`", lambda prefix: timed(lambda: subprocess.run([*prefix, "true"]))),
        ("1,000 times `true` from a shell", lambda prefix: timed(lambda: subprocess.run(
            [*prefix, "sh", "-c", "for i in $(seq 1000); do /bin/true; done"]))),
        ("starting 1,000 threads", lambda prefix: loop(prefix, "threads 1000")),
        ("1,000 faults on purpose", lambda prefix: loop(prefix, "barrier 1000")),
    ):
        table.overhead(f"`run`: {what}",
                       *interleaved(7, lambda: measure(RUN), lambda: measure([])), None)


def store() -> None:
    with fresh() as place:
        def reprieve(*arguments: str, text: str = "") -> str:
            return subprocess.run([REPRIEVE, *arguments], input=text, text=True,
                                  capture_output=True, **place).stdout

        program = Path(place["cwd"], "program")
        program.write_bytes(Path(victim("raises")[0]).read_bytes())
        program.chmod(0o755)
        for number in range(FULL_STORE):
            program = program.rename(program.with_name(f"program-{number}"))
            reprieve("run", str(program), text="null\n")
        records = json.loads(reprieve("list", "--json"))
        for arguments in ["list"], ["info", records[0]["id"]]:
            took, bare = interleaved(15, lambda: timed(lambda: reprieve(*arguments)),
                                     lambda: timed(lambda: reprieve("--version")))
            table.row(f"`reprieve {arguments[0]}` with {len(records)} records", table.span(took),
                      f"{table.span(bare)}, `--version`", f"{took / bare:.3g}", "50 ms",
                      met=took <= 0.05)


ROWS = {row.__name__: row for row in (small, heap, corpus, redis, scaling, healthy, costs, store)}
