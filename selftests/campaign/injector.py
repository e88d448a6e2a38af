# SPDX-License-Identifier: GPL-2.0-only
"""Finds the memory accesses that a request executes, and makes one of them fault."""
import collections
import os
import random
import signal
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from program import BUILD, Run
from subject import DEADLINE, Verdict, polls

ARM_SIGNAL = signal.SIGRTMAX - 3
KEPT_ACCESSES = 4000  # a uniform sample, for each request


class Segment(NamedTuple):
    start: int
    end: int
    offset: int
    path: str


class Access(NamedTuple):
    """One execution of an instruction, named so that it is the same in the next process."""
    path: str
    offset: int
    execution: int
    pointer: int
    index_register: int
    scale: int
    displacement: int

    def __str__(self) -> str:
        return f"{os.path.basename(self.path)}+{self.offset:#x}#{self.execution}"


def serving_pid(run: Run) -> int:
    """The user connected last, so a server that forks serves it in its youngest process."""
    return run.subject.pids()[-1]


def code_segments(pid: int) -> Iterator[Segment]:
    with open(f"/proc/{pid}/maps") as maps:
        for span, rights, offset, _, _, *path in map(str.split, maps):
            if rights == "r-xp" and path and path[0].startswith("/"):
                start, end = span.split("-")
                yield Segment(int(start, 16), int(end, 16), int(offset, 16), path[0])


def accesses_in(trace: Iterable[str], segments: list[Segment]) -> list[Access]:
    """Those between the request's arrival and the last byte of its reply."""
    executions: collections.Counter[str] = collections.Counter()
    found, arrived, answered = [], False, 0
    for pc, *operand in map(str.split, trace):
        executions[pc] += 1
        if pc == "input":
            arrived = True
        elif pc == "output":
            answered = len(found)
        elif arrived and operand:
            address = int(pc)
            found += [Access(s.path, address - s.start + s.offset, executions[pc],
                             *map(int, operand)) for s in segments if s.start <= address < s.end]
    return found[:answered]


def survey(run: Run, request: Callable[[], object]) -> list[Access]:
    """Steps an unprotected program through a request."""
    pid = serving_pid(run)
    with tempfile.TemporaryFile("w+") as trace:
        with subprocess.Popen([BUILD / "survey", str(pid)], stdout=trace) as stepper:
            try:
                if not any(os.fstat(trace.fileno()).st_size for _ in polls(DEADLINE)):
                    raise Verdict("broken", "the program cannot be traced")
                run.subject.settle()
                request()
                segments = list(code_segments(pid))
            finally:
                stepper.terminate()
                run.running.close()  # ends the stepper too, if the signal came before its wait
        trace.seek(0)
        found = accesses_in(trace, segments)
    if not found:
        raise Verdict("broken", "the request executed no access")
    return random.Random(0).sample(found, min(len(found), KEPT_ACCESSES))


def arm(run: Run, access: Access) -> None:
    pid = serving_pid(run)
    for s in code_segments(pid):
        if s.path == access.path and 0 <= access.offset - s.offset < s.end - s.start:
            (run.folder / "plan").write_bytes(struct.pack(
                "8q", s.start, s.end - s.start, s.start + access.offset - s.offset, *access[2:]))
            os.kill(pid, ARM_SIGNAL)
            run.subject.settle()
            return
    (run.folder / "plan").touch()  # in a library that only the request loads: it cannot fire


def fired(run: Run) -> bool:
    return not (run.folder / "plan").exists()
