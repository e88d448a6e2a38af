# SPDX-License-Identifier: GPL-2.0-only
"""The programs of programs.toml, and one run of one of them."""
import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from subject import (DEADLINE, GRACE, MOMENT, Channel, Reply, Subject, Terminal, Verdict, connect,
                     free_port, polls)

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build/selftests/campaign"
AS_NOBODY = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
MESSAGE = "reprieve: null pointer access"  # what a recovery gives the program to report
# Every run of a request should execute the same instructions, and none of the dynamic linker's.
STEADY = {"LD_BIND_NOW": "1", "PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0"}


@dataclass
class Program:
    """The head of programs.toml explains the fields."""
    name: str
    packages: str
    command: str
    reads: list[str]
    checks: list[str]
    kind: str = "session"
    writes: list[str] = field(default_factory=list)
    later: str = ""
    setup: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    prepare: str = ""
    address: str = "sock"
    error: str = "(?!)"
    ignore: str = "(?!)"
    reload: bool = False
    replica: str = ""
    unprivileged: bool = False
    stop: str = "SIGKILL"
    aside: bool = False

    @property
    def requests(self) -> list[str]:
        return self.reads + self.writes

    @property
    def serves(self) -> bool:
        return self.kind not in ("session", "filter")

    def tidy(self, text: str) -> str:
        return re.sub(self.ignore, "", text)

    def prefix(self) -> list[str]:
        return AS_NOBODY if self.unprivileged and os.geteuid() == 0 else []

    def template(self) -> Path:
        """A folder with what `prepare` makes, which is too slow to make for each run."""
        kept = BUILD / f"{self.name}.files"
        if not kept.exists():
            with tempfile.TemporaryDirectory() as folder:
                if self.prefix():
                    shutil.chown(folder, "nobody")
                subprocess.run([*self.prefix(), "sh", "-ec", self.prepare], cwd=folder, check=True,
                               stdout=subprocess.DEVNULL)
                shutil.copytree(folder, kept.with_suffix(".new"), dirs_exist_ok=True)
            kept.with_suffix(".new").rename(kept)
        return kept


def load_programs() -> dict[str, Program]:
    """A variant, such as `redis-aof`, inherits from its program, and so is on the same side."""
    table = tomllib.loads((HERE / "programs.toml").read_text())
    return {name: Program(name, **table.get(name.partition("-")[0], {}) | entry)
            for name, entry in sorted(table.items())}


class Run(contextlib.ExitStack):
    """A program that has been started in a new folder and given its state."""
    subject: Subject
    user: Channel  # sends the request under test
    bystander: Channel  # another client of a server; in a session, the user again
    replica: Channel | None = None
    earlier_errors: str

    def __init__(self, program: Program) -> None:
        super().__init__()
        self.program, self.port = program, str(free_port())
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(
            prefix="campaign.", ignore_cleanup_errors=True)))  # a tracer may yet write a record

    def fill(self, text: str) -> str:
        return text.replace("@PORT@", self.port).replace("@DIR@", str(self.folder))

    def lay_out(self) -> None:
        if self.program.prepare:
            shutil.copytree(self.program.template(), self.folder, dirs_exist_ok=True)
        for name, text in self.program.files.items():
            (self.folder / name).write_text(self.fill(text))
        shutil.copy(BUILD / "shim.so", self.folder)
        if self.program.prefix():
            subprocess.run(["chown", "-R", "nobody", self.folder], check=True)

    def launch(self, wrap: list[str], environment: dict[str, str]) -> None:
        self.subject = self.running.enter_context(Subject(
            self.program.prefix() + wrap, shlex.split(self.fill(self.program.command)),
            self.folder, STEADY | environment, signal.Signals[self.program.stop],
            piped=self.program.kind == "filter"))
        self.bystander = self.open()
        self.bystander.hear(patience=0)

    def open(self) -> Channel:
        if not self.program.serves:
            return Terminal(self.subject, self.program.tidy)
        return connect(self.subject, self.program.kind, self.fill(self.program.address),
                       self.program.tidy)

    def start(self, wrap: list[str], expected: list[str] | None = None) -> list[str]:
        """Returns the answers to the set-up and to a first round of reads, which warms caches."""
        self.lay_out()
        self.running = self.enter_context(contextlib.ExitStack())
        self.launch(wrap, {"LD_PRELOAD": str(self.folder / "shim.so"),
                           "CAMPAIGN_PLAN": str(self.folder / "plan")})
        if self.program.replica:
            self.start_replica()
        self.user = self.open() if self.program.serves else self.bystander
        lines = self.program.setup + self.program.reads
        answers = [reply.text for reply in converse(self.user, lines, expected and [expected])]
        if self.subject.ended() or expected and answers != expected:
            raise Verdict("broken", f"the set-up gave {answers}: {self.subject.errors()[-300:]!r}")
        self.earlier_errors = self.subject.errors()
        return answers

    def complained(self) -> bool:
        """Whether the program has written more than its prompt to standard error since the set-up.
        reprieve's notices are not the program's."""
        prompts = self.earlier_errors.rpartition("\n")[2].split()
        for line in self.subject.errors().removeprefix(self.earlier_errors).splitlines():
            words = [word for word in line.split() if word not in prompts]
            if words and (words[0] != "reprieve:" or " ".join(words).startswith(MESSAGE)):
                return True
        return False

    def start_replica(self) -> None:
        folder = self.folder / "replica"
        folder.mkdir()
        command = shlex.split(self.fill(self.program.replica))
        replica = self.enter_context(Subject([], command, folder))
        self.replica = connect(replica, self.program.kind, str(folder / "sock"), self.program.tidy)
        self.bystander.ask(self.program.later, patience=0)
        state = [reply.text for reply in converse(self.bystander, self.program.checks)]
        if self.replicated(state, DEADLINE) != state:
            raise Verdict("broken", "the replica did not catch up")

    def replicated(self, state: list[str], patience: float = 4 * GRACE) -> list[str]:
        """The replica's state, once it is `state` or has had the time to be."""
        assert self.replica
        for _ in polls(patience):
            theirs = [self.replica.ask(line, patience=0).text for line in self.program.checks]
            if theirs == state:
                break
        return theirs

    def reloaded(self, expected: list[list[str]] | None = None) -> list[str]:
        """Kills the program, and returns the state that an unprotected one finds in its files."""
        self.running.close()
        try:
            self.launch([], {})
        except Verdict:
            return ["files that do not load"]
        return [reply.text for reply in converse(self.bystander, self.program.checks, expected)]


def converse(channel: Channel, lines: list[str],
             expected: list[list[str]] | None = None) -> list[Reply]:
    """Asks each line. Given the transcripts that are right, it stops at a reply that is in none."""
    replies = []
    for n, line in enumerate(lines):
        right = [transcript[n] for transcript in expected or []]
        replies.append(channel.ask(line, right, GRACE if right else MOMENT))
        if replies[-1].closed or right and replies[-1].text not in right:
            break
    return replies
