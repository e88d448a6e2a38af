# SPDX-License-Identifier: GPL-2.0-only
"""A program under test, and the conversation with it. $SLOW stretches every time limit."""
import os
import resource
import select
import signal
import subprocess
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
REPRIEVE = str(TOP / "build/reprieve")
VICTIMS = TOP / "build/selftests/behaviour"
PYTHON = "/usr/bin/python3"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
SLOW = int(os.environ.get("SLOW", "1"))
PATIENCE = 30 * SLOW
# A loaded machine must not make a recovery late.
DEADLINE = "10s" if SLOW == 1 else "30s"

# On arm64 a division by zero gives 0, and a compiler's trap is a breakpoint.
X86 = os.uname().machine == "x86_64"
TRAP = signal.SIGILL if X86 else signal.SIGTRAP

PRELUDE = """\
import ctypes, os, signal, sys, threading, time
libc = ctypes.CDLL(None, use_errno=True)
def say(*words):
    print(*words, flush=True)
def crash():
    "Faults, reports the error that this becomes, and waits for a line of input."
    try:
        ctypes.string_at(0)
    except Exception:
        say("caught")
    os.read(0, 1)
"""

needs_root = unittest.skipUnless(os.getuid() == 0, "needs root")


def python(script):
    return [PYTHON, "-I", "-c", PRELUDE + textwrap.dedent(script)]


def victim(name):
    return [str(VICTIMS / name)]


def run(command, *options, reprieve=REPRIEVE):
    return [reprieve, "run", f"--deadline={DEADLINE}", *options, "--", *command]


def status_of(pid, key):
    """A field of /proc/PID/status, or None once the process has gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return None
    return next(line.split(":", 1)[1].strip() for line in lines if line.startswith(key + ":"))


def has_ended(pid):
    return (status_of(pid, "State") or "Z")[0] == "Z"


def wait_for(condition, what):
    end = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > end:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.005)
    return result


class Session:
    """Standard input and output are pipes. Standard error is a file, which never fills."""

    def __init__(self, command, **options):
        self.log = tempfile.TemporaryFile()
        options = {"stderr": self.log, "start_new_session": True, **options}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        bufsize=0, **options)
        self.pid = self.process.pid

    def send(self, line=""):
        self.process.stdin.write(line.encode() + b"\n")

    def line(self):
        """The next line of output, without the prompts before it, or "" at the end."""
        text = b""
        while not text.endswith(b"\n"):
            if not select.select([self.process.stdout], [], [], PATIENCE)[0]:
                raise AssertionError(f"no output; standard error has:\n{self.errors}")
            if not (byte := self.process.stdout.read(1)):
                break
            text += byte
        return text.decode().lstrip("> ").rstrip("\n")

    def ask(self, line=""):
        self.send(line)
        return self.line()

    def tell(self, line):
        """Sends a line to a victim, and waits for its next prompt or its end."""
        self.send(line)
        return self.prompt()

    def prompt(self):
        """The output before the next prompt, or None if the output ends first."""
        text = b""
        while not text.endswith(b"> "):
            if not select.select([self.process.stdout], [], [], PATIENCE)[0]:
                raise AssertionError(f"no prompt; standard error has:\n{self.errors}")
            if not (byte := self.process.stdout.read(1)):
                return None
            text += byte
        return text[:-2].decode().strip()

    def finish(self):
        """Ends the input, and returns the exit status, or a signal's number negated."""
        self.process.stdin.close()
        return self.process.wait(PATIENCE)

    @property
    def errors(self):
        """The writers share the file's offset, so it must not be moved."""
        fd = self.log.fileno()
        return os.pread(fd, os.fstat(fd).st_size, 0).decode(errors="backslashreplace")

    @property
    def tracer(self):
        return int(status_of(self.pid, "TracerPid"))

    def close(self):
        if self.process.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
        with self.process, self.log:
            pass


class Case(unittest.TestCase):
    """Each test has a folder that anyone may use, as its home and its working folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.folder.chmod(0o777)
        self.env = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "HOME": folder.name, "LC_ALL": "C"}
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))

    def start(self, command, **options):
        session = Session(command, **{"cwd": self.folder, "env": self.env, **options})
        self.addCleanup(session.close)
        return session

    def complete(self, command, **options):
        options = {"cwd": self.folder, "env": self.env, "input": "", **options}
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)

    def expect(self, session, line):
        self.assertEqual(session.line(), line, session.errors)

    def share(self, path, mode=0o755):
        """A copy of a program that other users can reach, wherever the tree is."""
        copy = self.folder / Path(path).name
        copy.write_bytes(Path(path).read_bytes())
        copy.chmod(mode)
        return str(copy)
