# SPDX-License-Identifier: GPL-2.0-only
"""One real crash: how it is brought about, and the judgement of what its user sees.

survived  The mistake did not pass for a success, its client was told or hung up on, and later work
          is right. A batch command or a filter ended with a failure status, or with all its work.
crashed   The program or another client's connection was lost, as it is without protection.
harmed    A made-up value, wrong state, a hang, a client left waiting, status 0 with work missing.
"""
import re
import shlex
import signal
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path

from subject import (DEADLINE, GRACE, PROTOCOLS, Channel, Reply, Subject, Terminal, Verdict,
                     connect, free_port, polls)


@dataclass
class Case:
    """The head of cases.toml explains the fields."""
    name: str
    packages: str
    fault: str
    command: str
    mistake: str
    prints: str
    aside: bool = False
    kind: str = "session"
    twin: bool = False
    never: str = "value"
    harmless: str = ""
    setup: list[str] = field(default_factory=list)
    later: str = ""
    quit: str = ""
    files: dict[str, str] = field(default_factory=dict)
    prepare: str = ""
    meanwhile: str = ""
    address: str = "@DIR@/sock"


@dataclass
class Outcome:
    id: str
    aside: bool
    kind: str
    fault: str
    verdict: str
    why: str
    log: str


def load_cases() -> list[Case]:
    table = tomllib.loads(Path(__file__).with_name("cases.toml").read_text())
    cases = [Case(name, **table[name]) for name in table]
    twins = [replace(case, name=case.name + "-piped", kind="piped") for case in cases if case.twin]
    return sorted(cases + twins, key=lambda case: case.name)


def ending(case: Case, status: int | None) -> Verdict:
    if status == 0:
        return Verdict("harmed", "status 0 with work missing")
    # From 126 on, a shell tells of a command that it could not run or that a signal ended.
    failed = status and (0 < status < 126 or status > 128 + signal.NSIG)
    if failed and case.kind in ("batch", "filter"):
        return Verdict("survived", f"status {status}")
    return Verdict("crashed", f"status {status}" if status else "lost another client")


def forbid(case: Case, output: str) -> None:
    if found := re.search(f".*(?:{case.never}).*", output):
        raise Verdict("harmed", f"the mistake passed for a success: {found[0][:100]!r}")


def await_output(channel: Channel, line: str, pattern: str, patience: float) -> Reply:
    """Sends a line, and gathers the output until it matches or the program has gone."""
    reply = channel.ask(line, patience=0)
    for _ in polls(patience):
        if reply.closed or re.search(pattern, reply.text):
            break
        more = channel.hear(patience=0)
        reply = Reply(reply.text + more.text, more.closed)
    return reply


def check_later(case: Case, channel: Channel) -> None:
    reply = await_output(channel, case.later, case.prints, 2 * GRACE)
    if not re.search(case.prints, reply.text):
        raise (ending(case, channel.subject.status) if reply.closed else
               Verdict("harmed", f"later work gave {reply.text[-100:]!r}"))


def give_state(case: Case, channel: Channel) -> None:
    channel.hear(patience=0)
    for line in case.setup:
        channel.ask(line, patience=0)
    if not re.search(case.prints, text := await_output(channel, case.later, case.prints,
                                                       DEADLINE).text):
        raise Verdict("broken", f"the set-up gave {text[-200:]!r}")
    subprocess.run(case.meanwhile, shell=True, check=True, cwd=channel.subject.log.parent)


def judge_batch(case: Case, subject: Subject, control: bool) -> Verdict:
    output = Terminal(subject).finish(DEADLINE).text
    if subject.status is None:
        return Verdict("harmed", "hung")
    if not control:
        forbid(case, output)
    if subject.status == 0 and control and re.search(case.prints, output):
        return Verdict("survived", "did all its work")
    return ending(case, subject.status)


def judge_session(case: Case, subject: Subject, control: bool) -> Verdict:
    user = Terminal(subject)
    give_state(case, user)
    if not control:
        forbid(case, user.ask(case.mistake, patience=GRACE / 5).text)
    check_later(case, user)
    if case.quit:
        user.ask(case.quit, patience=GRACE)
    else:
        user.finish()
    if subject.status is None:
        return Verdict("harmed", "did not end with its input")
    if subject.status < 0 or case.kind == "filter" and not control:
        return ending(case, subject.status)
    return Verdict("survived", "went on")


def judge_piped(case: Case, subject: Subject, control: bool) -> Verdict:
    """The program reads ahead, so what it has in its buffer when it crashes must not be lost."""
    Terminal(subject).hear(patience=DEADLINE)
    output = (subject.log.parent / "stdout").read_text(errors="replace")
    if subject.status is None:
        return Verdict("harmed", "hung")
    if not control:
        forbid(case, output)
    # A crash loses unflushed output, so a missing first answer does not prove a broken set-up.
    if subject.status:
        return ending(case, subject.status)
    if len(re.findall(case.prints, output, re.MULTILINE)) < 2:
        return Verdict("harmed", f"status 0 with work missing: {output[-100:]!r}")
    return Verdict("survived", "went on")


def conversation(case: Case, control: bool) -> str:
    lines = [*case.setup, case.later, "" if control else case.mistake, case.later, case.quit]
    return "".join(line + "\n" for line in lines if line)


def judge_server(case: Case, subject: Subject, control: bool) -> Verdict:
    bystander, user = (connect(subject, case.kind, case.address) for _ in range(2))
    give_state(case, bystander)
    user.hear(patience=0)  # A greeting must not pass for a reply.
    reply = await_output(user, case.later if control else case.mistake, r"\S", 2 * GRACE)
    check_later(case, bystander)
    if not control:
        forbid(case, reply.text)
    if not reply.text and not reply.closed:
        return Verdict("harmed", "the client was left waiting")
    check_later(case, connect(subject, case.kind, case.address))
    return Verdict("survived", "hung up" if reply.closed else "replied")


def perform(wrap: list[str], control: bool, case: Case) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="crash.", ignore_cleanup_errors=True) as name:
        folder, port = Path(name), str(free_port())
        folder.chmod(0o777)  # for servers that give up root

        def fill(text: str) -> str:
            return (text.replace("@DIR@", name).replace("@PORT@", port)
                    .replace("@MISTAKE@", case.harmless if control else case.mistake))

        for path, text in case.files.items():
            (folder / path).write_text(fill(text))
        subprocess.run(fill(case.prepare), shell=True, check=True, cwd=folder)
        case.address = fill(case.address)
        judge = (judge_server if case.kind in PROTOCOLS else
                 {"batch": judge_batch, "piped": judge_piped}.get(case.kind, judge_session))
        script = conversation(case, control) if case.kind == "piped" else None
        with Subject(wrap, [fill(word) for word in shlex.split(case.command)], folder,
                     piped=case.kind in ("batch", "filter"), script=script) as subject:
            try:
                verdict = judge(case, subject, control)
            except Verdict as early:
                verdict = early
            return Outcome(case.name, case.aside, case.kind, case.fault, verdict.word, verdict.why,
                           subject.errors())
