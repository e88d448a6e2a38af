# SPDX-License-Identifier: GPL-2.0-only
"""A program under test, and conversations with it.

Nothing here knows where a reply ends, and nothing sleeps for a fixed time: a reply is what has
arrived when every thread of the program is asleep again.
"""
import contextlib
import os
import pty
import re
import select
import signal
import socket
import subprocess
import termios
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

SLOW = float(os.environ.get("SLOW") or 1)
DEADLINE = 10 * SLOW  # for a program that keeps running
GRACE = 0.5 * SLOW  # for one that sleeps, and owes an answer
MOMENT = 0.03 * SLOW  # for one that sleeps, and may owe nothing
MAX_REPLY = 1 << 20
VERDICTS = ("survived", "crashed", "harmed", "broken")


class Verdict(Exception):
    """Ends a judgement early. The word is one of VERDICTS."""

    def __init__(self, word: str, why: str) -> None:
        super().__init__(f"{word}: {why}")
        self.word, self.why = word, why


def polls(seconds: float) -> Iterator[None]:
    """Yields until the time is up, often at first."""
    began = time.monotonic()
    while (spent := time.monotonic() - began) < seconds:
        yield
        time.sleep(min(0.0003 + spent / 10, 0.02))


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def threads(pid: int) -> Iterator[tuple[int, str, list[str]]]:
    """The pid, state and context switches of each thread of a process and its descendants."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for tid in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{tid}/status", errors="replace") as file:
                status = file.read()
            yield pid, status.partition("\nState:\t")[2][0], re.findall(r"switches:.*", status)
            with open(f"/proc/{pid}/task/{tid}/children") as file:
                children = file.read().split()
            for child in children:
                yield from threads(int(child))


def name_of(pid: int) -> str:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes().partition(b"\0")[0])
    return ""


def filled_pipe(text: str) -> int:
    """The reading end of a pipe that holds the text, which must fit in its buffer."""
    reader, writer = os.pipe()
    with open(writer, "w") as file:
        file.write(text)
    return reader


class Subject:
    """A command that runs in a folder, on a terminal, with its standard error in a file there."""

    def __init__(self, wrap: list[str], command: list[str], folder: Path,
                 environment: dict[str, str] = {}, stop: int = signal.SIGKILL,
                 piped: bool = False, script: str | None = None) -> None:
        """With `piped`, the input is a pipe. With a `script`, it is a pipe that holds the whole
        script and has no writer left, and the output is the file `stdout`."""
        self.stop, self.log = stop, folder / "stderr"
        self.terminal, self.far_end = pty.openpty()
        modes = termios.tcgetattr(self.far_end)
        modes[1] &= ~termios.OPOST
        modes[3] &= ~termios.ECHO
        termios.tcsetattr(self.far_end, termios.TCSANOW, modes)
        termios.tcsetwinsize(self.far_end, (50, 200))
        with self.log.open("ab") as log, contextlib.ExitStack() as files:
            source, sink = subprocess.PIPE if piped else self.far_end, self.far_end
            if script is not None:
                source = filled_pipe(script)
                files.callback(os.close, source)
                sink = files.enter_context((folder / "stdout").open("wb")).fileno()
            self.process = subprocess.Popen(
                wrap + command, cwd=folder, stdin=source, stdout=sink, stderr=log,
                start_new_session=True,
                env={"PATH": "/usr/sbin:/usr/bin:/usr/games", "HOME": str(folder), "TERM": "dumb",
                     "LC_ALL": "C.UTF-8", **environment})
        # A wrapper that waits for its tracer must not pass for a program that waits for input.
        for _ in polls(DEADLINE):
            if not wrap or self.ended() or {name_of(pid) for pid in self.pids()} - {"", *wrap}:
                break

    def __enter__(self) -> "Subject":
        return self

    def __exit__(self, *error: object) -> None:
        if self.status is None:
            family = self.pids()
            self.process.send_signal(self.stop)
            if self.stop == signal.SIGKILL or not any(self.ended() for _ in polls(GRACE * 4)):
                for pid in family:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            self.process.wait()
        # A master may have replaced a worker since we looked, or have died before its workers.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        if self.process.stdin:
            self.process.stdin.close()
        os.close(self.terminal)
        os.close(self.far_end)

    @property
    def status(self) -> int | None:
        return self.process.poll()

    def ended(self) -> bool:
        return self.status is not None

    def pids(self) -> list[int]:
        return list(dict.fromkeys(pid for pid, _, _ in threads(self.process.pid)))

    def errors(self) -> str:
        return self.log.read_text(errors="replace")

    def asleep(self) -> bool:
        """Two equal looks, since one thread may wake another behind the first. A task that a
        tracer or the module holds is in neither of the states."""
        first = list(threads(self.process.pid))
        if not first or first[0][1] != "S":
            return self.ended()
        return (all(state in "SZ" for _, state, _ in first)
                and first == list(threads(self.process.pid)))

    def settle(self) -> None:
        if not any(self.asleep() for _ in polls(DEADLINE)):
            raise Verdict("broken", "never came to rest")


@dataclass
class Reply:
    text: str
    closed: bool


class Channel:
    """A way to talk to a subject. `tidy` takes from a reply what differs between good runs."""

    def __init__(self, subject: Subject, fd: int, tidy: Callable[[str], str]) -> None:
        self.subject, self.fd, self.tidy = subject, fd, tidy
        self.closed = False

    def send(self, text: str) -> None:
        raise NotImplementedError

    def decode(self, data: bytes) -> str:
        return data.decode(errors="replace").replace("\r", "")

    def has_more(self) -> bool:
        return not self.closed and bool(select.select([self.fd], [], [], 0)[0])

    def drain(self) -> bytes:
        data = b""
        while len(data) < MAX_REPLY and self.has_more():
            try:
                more = os.read(self.fd, 65536)
            except ConnectionError:
                more = b""
            self.closed = not more
            data += more
        return data

    def hear(self, expected: Collection[str] = (), patience: float = MOMENT,
             deadline: float = DEADLINE) -> Reply:
        """Waits until the subject sleeps: for `patience` more, if the reply is not expected."""
        data, rested = b"", None
        for _ in polls(deadline):
            asleep, ended = self.subject.asleep(), self.subject.ended()
            more = self.drain()
            data = (data + more)[:MAX_REPLY]
            if not asleep:
                continue
            # A timer's tick does not restart the wait, or a server with one would never be late.
            if more or rested is None:
                rested = time.monotonic()
            reply = Reply(self.tidy(self.decode(data)).strip(), self.closed or ended)
            if reply.closed or reply.text in expected or time.monotonic() - rested >= patience:
                # It may have woken, said more and gone back to sleep since the first look.
                if (ended or self.subject.asleep()) and not self.has_more():
                    return reply
        raise Verdict("harmed", "hung")

    def ask(self, text: str, expected: Collection[str] = (), patience: float = MOMENT) -> Reply:
        with contextlib.suppress(ConnectionError):
            self.send(text)
        return self.hear(expected, patience)


class Terminal(Channel):
    def __init__(self, subject: Subject, tidy: Callable[[str], str] = str) -> None:
        super().__init__(subject, subject.terminal, tidy)

    def send(self, text: str) -> None:
        if pipe := self.subject.process.stdin:
            os.write(pipe.fileno(), text.encode() + b"\n")
            return
        os.write(self.fd, text.encode() + b"\n")
        # A terminal delivers in the background. Polling its far end waits for that.
        select.select([self.subject.far_end], [], [], 0)

    def finish(self, patience: float = GRACE) -> Reply:
        """Ends the input, and returns the last words."""
        if pipe := self.subject.process.stdin:
            pipe.close()
        else:
            os.write(self.fd, b"\4")
        return self.hear(patience=patience)


class Connection(Channel):
    """A client of a text protocol, on a Unix socket or a loopback port. It never reconnects."""

    def __init__(self, subject: Subject, address: str, tidy: Callable[[str], str] = str) -> None:
        self.socket = socket.socket(socket.AF_INET if address.isdigit() else socket.AF_UNIX)
        super().__init__(subject, self.socket.fileno(), tidy)
        self.socket.settimeout(DEADLINE)
        self.socket.connect(("127.0.0.1", int(address)) if address.isdigit() else address)

    def __del__(self) -> None:
        self.socket.close()

    def send(self, text: str) -> None:
        self.socket.sendall((text + "\n").replace("\n", "\r\n").encode())


class Http(Connection):
    """A request is `METHOD PATH [BODY]`. A reply loses its headers, but for the length."""

    def send(self, text: str) -> None:
        method, path, body = (text + " ").split(" ", 2)
        length = f"Content-Length: {len(body)}\r\n" if body else ""
        self.socket.sendall(f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n{length}\r\n{body}"
                            .encode())

    def decode(self, data: bytes) -> str:
        head, gap, body = super().decode(data).partition("\n\n")
        return re.sub(r"(?i)\n(?!content-length)[\w-]+:.*", "", head) + gap + body


class Postgres(Connection):
    """A reply is a line for each row, completion and error. It is whole if it ends in `ready`."""

    def __init__(self, subject: Subject, address: str, tidy: Callable[[str], str] = str) -> None:
        super().__init__(subject, address, tidy)
        self.put(b"", b"\0\3\0\0user\0postgres\0\0")
        if self.hear(["ready"], GRACE).text != "ready":
            raise ConnectionRefusedError

    def put(self, kind: bytes, body: bytes) -> None:
        self.socket.sendall(kind + (len(body) + 4).to_bytes(4) + body)

    def send(self, text: str) -> None:
        self.put(b"Q", text.encode() + b"\0")

    def decode(self, data: bytes) -> str:
        lines = []
        while len(data) > 4 and 4 < (end := 1 + int.from_bytes(data[1:5])) <= len(data):
            kind, body, data = data[:1], data[5:end], data[end:]
            words = re.sub(rb"[\0-\x1f]+", b" ", body).decode(errors="replace").strip()
            lines += {b"D": [words], b"C": [words], b"E": ["ERROR " + words],
                      b"Z": ["ready"]}.get(kind, [])
        return "\n".join(lines + ["garbled"] * bool(data))


PROTOCOLS = {"text": Connection, "http": Http, "postgres": Postgres}


def connect(subject: Subject, protocol: str, address: str,
            tidy: Callable[[str], str] = str) -> Connection:
    """Connects to a server as soon as it listens."""
    for _ in polls(DEADLINE):
        with contextlib.suppress(OSError):
            return PROTOCOLS[protocol](subject, address, tidy)
        if subject.ended():
            break
    raise Verdict("broken", f"the server did not start: {subject.errors()[-300:]!r}")
