# SPDX-License-Identifier: GPL-2.0-only
"""The rows of the module. They run in a guest whose clock counts instructions, with no daemon."""
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import table
import workloads
from session import REPRIEVE, python, status_of, victim
from workloads import Command, python_times

IDLE = 60


def read_files_of(pid: int) -> None:
    """The clock leaps while the guest waits for the host. A touch copies a file into the guest."""
    for name in set(re.findall(r" (/.*)", Path(f"/proc/{pid}/maps").read_text())):
        if os.path.isfile(name):
            Path(name).read_bytes()
            os.utime(name)


@contextmanager
def protection() -> Iterator[int]:
    """The module and its daemon, whose pid this gives. Neither is there outside it."""
    Path("/etc/reprieve/reprieve.conf.d/50-bench.conf").write_text("budget = unlimited\n")
    subprocess.run(["modprobe", "reprieve"], check=True)
    with subprocess.Popen(["reprieved"], stderr=subprocess.DEVNULL) as daemon:
        try:
            while not Path("/run/reprieve/control").exists() and daemon.poll() is None:
                time.sleep(0.05)
            subprocess.run([REPRIEVE, "enable", "/"], check=True)
            read_files_of(daemon.pid)
            time.sleep(1)
            yield daemon.pid
        finally:
            daemon.terminate()
    Path("/run/reprieve/control").unlink(missing_ok=True)
    while subprocess.run(["rmmod", "reprieve"], stderr=subprocess.DEVNULL).returncode:
        time.sleep(0.1)


def read_files_for(command: Command) -> None:
    with workloads.started(command) as session:
        session.prompt()
        read_files_of(session.pid)


def heap() -> None:
    read_files_for(python("input('> ')"))
    with protection():
        little, much = (median(python_times([], size, "fault", 5)) for size in (1, 1024))
    table.multiple("Module: recovery with 1 GiB of heap", much, little, "with 1 MiB", 1.5)


def redis() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with workloads.redis([], folder) as client:
            read_files_of(int(client("INFO server").split(b"process_id:")[1].split()[0]))
        shutil.copy(os.environ["DUMP"], folder)
        with protection():
            restart, stall = workloads.redis_times([], folder)
    table.multiple("Module: longest stall of Redis with a million keys", stall, restart,
                   "a restart", 1 / 20)


def scaling() -> None:
    read_files_for(victim("raises"))
    with protection():
        workloads.victim_time([], "total", "null")
        table.scaling("Module", [], 3)


def healthy() -> None:
    measures: dict[str, tuple[float, Callable[[], float]]] = {
        "Redis's benchmark": (0.01, lambda: workloads.redis_benchmark([], 10000)),
        # A compiler keeps asking the host about files that are not there.
        "a fork-heavy build, in CPU time":
            (0.01, lambda: workloads.build([], 4, workloads.children_cpu)),
        "10,000 faults on purpose":
            (0.05, lambda: workloads.victim_time([], "barrier 1", "barrier 10000")),
    }

    def measure_all() -> list[float]:
        return [median(measure() for _ in range(3)) for _, measure in measures.values()]

    plain = measure_all()
    with protection():
        protected = measure_all()
    for (what, (most, _)), measured, baseline in zip(measures.items(), protected, plain):
        table.overhead(f"Module: {what}", measured, baseline, most)


def idle() -> None:
    def switches() -> int:
        return sum(int(status_of(pid, f"{kind}voluntary_ctxt_switches"))
                   for pid in pids for kind in ("", "non"))

    def megabytes(pid: str, kind: str) -> float:
        found = re.search(rf"{kind}: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
        return int(found[1]) / 1024 if found else 0

    with protection() as daemon:
        time.sleep(IDLE)
        pids = [str(daemon), *Path(f"/proc/{daemon}/task/{daemon}/children").read_text().split()]
        before = switches()
        time.sleep(IDLE)
        wakeups = switches() - before
        resident, shared = megabytes(pids[0], "Rss"), sum(megabytes(pid, "Pss") for pid in pids)
    table.row("The idle daemon and its workers: wake-ups in a minute", str(wakeups), "", "", "0",
              met=not wakeups)
    table.row("The idle daemon: resident memory",
              f"{resident:.1f} MiB; {shared:.1f} MiB of PSS with its workers", "", "",
              "10 MiB", met=max(resident, shared) <= 10)


ROWS = {f"module-{row.__name__}": row for row in (heap, redis, scaling, healthy, idle)}
