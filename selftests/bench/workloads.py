# SPDX-License-Identifier: GPL-2.0-only
"""What is timed, on either backend. `prefix` goes before a command, and times are in seconds."""
import resource
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter

from session import TOP, Session, python, victim

Command = list[str]
Clock = Callable[[], float]
MODULE = TOP / "build/selftests/bench/share.so"
# For a record to be written, so that the next measurement starts on a quiet tracer or daemon.
SETTLE = 0.02


class NotRecovered(Exception):
    pass


@contextmanager
def fresh() -> Iterator[dict]:
    """Options for a command that finds no earlier record, and nothing cached."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        yield {"cwd": home, "env": {"PATH": "/usr/bin:/bin", "HOME": home}}


@contextmanager
def started(command: Command, **options) -> Iterator[Session]:
    with fresh() as place, closing(Session(command, **place, **options)) as session:
        yield session


def timed(action: Callable[[], object], clock: Clock = perf_counter) -> float:
    began = clock()
    action()
    return clock() - began


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def interleaved(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """The median of each. They take turns at going first, so that drift favours none."""
    times: list[list[float]] = [[] for _ in measures]
    for turn in range(rounds):
        for offset in range(len(measures)):
            index = (turn + offset) % len(measures)
            times[index].append(measures[index]())
    return [median(each) for each in times]


def python_times(prefix: Command, megabytes: int, action: str, count: int) -> list[float]:
    """The program's own clock around each "fault" or "fork"."""
    script = python(f"""
        heap = b"x" * ({megabytes} << 20)
        def fork():
            os.waitpid(os.fork() or os._exit(0), 0)
        def fault():
            try:
                ctypes.string_at(0)
            except Exception:
                pass
        say("up")
        while os.read(0, 1):
            began = time.perf_counter()
            {action}()
            say(time.perf_counter() - began)
    """)
    with started(prefix + script) as session:
        times = []
        session.line()
        for _ in range(count):
            time.sleep(SETTLE)
            if not (line := session.ask()):
                raise NotRecovered(session.errors)
            times.append(float(line))
        return times


def victim_time(prefix: Command, scene: str, command: str, stack: int = 8 << 20) -> float:
    """A client's clock from a command to the next prompt."""
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_STACK, (stack, stack))

    with started(prefix + victim("raises"), preexec_fn=limit) as session:
        session.prompt()
        session.tell(scene)
        time.sleep(SETTLE)
        began = perf_counter()
        if session.tell(command) is None:
            raise NotRecovered(session.errors)
        return perf_counter() - began


class Redis:
    def __init__(self, folder: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        while self.socket.connect_ex(f"{folder}/socket"):
            time.sleep(0.001)

    def __call__(self, command: str) -> bytes:
        self.socket.sendall(command.encode() + b"\r\n")
        return self.socket.recv(4096)


@contextmanager
def redis(prefix: Command, folder: str) -> Iterator[Redis]:
    """A server that has loaded whatever dump is in the folder, and a client."""
    with started([*prefix, "redis-server", "--port", "0", "--unixsocket", f"{folder}/socket",
                  "--dir", folder, "--save", "", "--loglevel", "warning", "--logfile", "/dev/null",
                  "--enable-debug-command", "yes", "--loadmodule", str(MODULE)]):
        client = Redis(folder)
        with client.socket:
            while client("DBSIZE").startswith(b"-LOADING"):
                time.sleep(0.001)
            yield client


def redis_fill(folder: str) -> None:
    with redis([], folder) as client:
        client("DEBUG POPULATE 1000000")
        client("SAVE")


def redis_times(prefix: Command, folder: str) -> tuple[float, float]:
    """From the start to the first answer, and a bystander's longest PING around a crash."""
    began = perf_counter()
    with redis(prefix, folder) as bystander:
        start = perf_counter() - began
        with (user := Redis(folder)).socket:
            user("PING")
            user.socket.sendall(b"BENCH.SHARE 1 0\r\n")
            try:
                stall = max(timed(lambda: bystander("PING")) for _ in range(200))
                time.sleep(SETTLE)
                if bystander("DBSIZE") == b":1000000\r\n":
                    return start, stall
            except ConnectionError:
                pass
    raise NotRecovered("Redis died")


def redis_restart(folder: str) -> float:
    began = perf_counter()
    with redis([], folder):
        return perf_counter() - began


def redis_benchmark(prefix: Command, requests: int) -> float:
    with tempfile.TemporaryDirectory() as folder, redis(prefix, folder):
        command = ["redis-benchmark", "-s", f"{folder}/socket", "-t", "set,get", "--csv",
                   "-n", str(requests)]
        rows = subprocess.check_output(command, text=True).splitlines()[1:]
        return sum(requests / float(row.split('"')[3]) for row in rows)


def build(prefix: Command, files: int, clock: Clock = perf_counter) -> float:
    """Each file is one line of C, and takes six processes: sh, mkdir, gcc, cc1, as and mv."""
    with fresh() as place:
        for number in range(files):
            Path(place["cwd"], f"{number}.c").write_text(f"int f{number}(void) {{ return 1; }}\n")
        Path(place["cwd"], "Makefile").write_text(
            "all: $(patsubst %.c,out/%.o,$(wildcard *.c))\n"
            "out/%.o: %.c\n\tmkdir -p out && gcc -c -o $@.new $< && mv $@.new $@\n")
        return timed(lambda: subprocess.run([*prefix, "make", "-s", "-j2"], check=True, **place),
                     clock)
