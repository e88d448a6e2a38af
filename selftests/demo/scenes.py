# SPDX-License-Identifier: GPL-2.0-only
"""Two real crashes of Debian's own programs, each as a transcript of what its user sees."""
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path

HERE = Path(__file__).resolve().parent
PATIENCE = 300


@dataclass
class Transcript:
    lines: list[str] = field(default_factory=list)
    survived: bool = False


@dataclass
class Scene:
    title: str
    play: Callable[[list[str]], Transcript]  # takes the words to put before the command


def python_session(prefix: list[str]) -> Transcript:
    typed = ["import ctypes", "work = [n * n for n in range(1000)]", "sum(work)",
             "ctypes.string_at(0)", "sum(work)"]
    session = subprocess.run([*prefix, "/usr/bin/python3", "-qiu"], text=True, timeout=PATIENCE,
                             input="\n".join(typed) + "\n",
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    answers = session.stdout.split(">>> ")[1:]
    transcript = Transcript()
    for line, answer in zip(typed, answers):
        transcript.lines += [f">>> {line}", *answer.splitlines()]
    if session.returncode < 0:
        transcript.lines.append(f"{signal.strsignal(-session.returncode)}")
    else:
        transcript.survived = answers[2] == answers[4] and "Error" in answers[3]
    return transcript


def connect() -> HTTPConnection:
    client = HTTPConnection("127.0.0.1", 8080, timeout=PATIENCE)
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            client.connect()
            return client
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def get(transcript: Transcript, who: str, client: HTTPConnection, path: str,
        headers: dict[str, str] | None = None) -> str:
    try:
        client.request("GET", path, headers=headers or {})
        response = client.getresponse()
        body = response.read().decode()
        answer = f"{response.status} {body if response.status == 200 else response.reason}"
    except (HTTPException, ConnectionError):
        answer = "the connection is lost"
    transcript.lines += [f"{who}: GET {path}",
                         *(f"     {name}: {value}" for name, value in (headers or {}).items()),
                         f"  -> {answer}"]
    return answer


def nginx_request(prefix: list[str]) -> Transcript:
    transcript = Transcript()
    command = ["/usr/sbin/nginx", "-p", HERE, "-c", HERE / "nginx.conf", "-e", "/dev/null"]
    with subprocess.Popen([*prefix, *command]) as server:
        try:
            ada, bob = connect(), connect()
            before = get(transcript, "bob", bob, "/whoami")
            get(transcript, "ada", ada, "/page?name=ada", {"If-Match": '"v1"'})
            after = get(transcript, "bob", bob, "/whoami")
            later = get(transcript, "eve", connect(), "/page?name=eve")
        finally:
            server.terminate()
    transcript.survived = before == after and later == "200 hello eve"
    return transcript


SCENES = [
    Scene("python3: a session with unsaved work reads the string at address 0", python_session),
    Scene("nginx: one request's If-Match header crashes the worker that all share", nginx_request),
]
