# SPDX-License-Identifier: GPL-2.0-only
"""What a program does when nothing goes wrong. It is learned from unprotected runs, and kept in
the build folder, so that an injection's id names the same access from one campaign to the next."""
import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass, replace

from injector import Access, survey
from program import BUILD, Program, Run, converse
from subject import DEADLINE, GRACE, Verdict

VERSION = 1


@dataclass
class Request:
    text: str
    writes: bool
    answer: str
    sequel: list[str]  # the answers to sequel_of(), after it
    accesses: list[Access]


@dataclass
class Reference:
    setup: list[str]
    sequel: list[str]  # as if no request had come
    requests: list[Request]


def sequel_of(program: Program) -> list[str]:
    """What is asked after a request: the state, more work, and the state again."""
    return program.checks + [program.later] * bool(program.later) + program.reads + program.checks


def learn_request(program: Program, text: str, setup: list[str], untouched: list[str]) -> Request:
    with Run(program) as run:
        run.start([], setup)
        answer = run.user.ask(text).text
        sequel = [reply.text for reply in converse(run.bystander, sequel_of(program))]
    writes = text in program.writes
    if not answer or re.search(program.error, answer) or writes == (sequel == untouched):
        raise Verdict("broken", f"{text!r} gave {answer!r}, then {sequel}, against {untouched}")
    return Request(text, writes, answer, sequel, [])


def learn_accesses(program: Program, setup: list[str], request: Request) -> list[Access]:
    def perform() -> None:
        run.user.send(request.text)
        if (got := run.user.hear([request.answer], GRACE, 12 * DEADLINE).text) != request.answer:
            raise Verdict("broken", f"{request.text!r} gave {request.answer!r}, and then {got!r}")

    with Run(program) as run:
        run.start([], setup)
        return survey(run, perform)


def learn_answers(program: Program) -> Reference:
    with Run(program) as run:
        setup = run.start([])
        sequel = [reply.text for reply in converse(run.bystander, sequel_of(program))]
        if not all(sequel) or run.subject.ended():
            raise Verdict("broken", f"the checks gave {sequel}: {run.subject.errors()[-300:]!r}")
    return Reference(setup, sequel,
                     [learn_request(program, text, setup, sequel) for text in program.requests])


def stamps(paths: set[str]) -> dict[str, int]:
    return {path: os.path.exists(path) and os.stat(path).st_mtime_ns for path in paths}


def reference_for(program: Program) -> Reference:
    """Learned again whenever the program's description or one of its files has changed."""
    key = hashlib.sha256(repr((VERSION, replace(program, aside=False))).encode()).hexdigest()
    path = BUILD / f"{program.name}.{key[:12]}.json"
    if path.exists():
        kept = json.loads(path.read_text())
        files = kept.pop("files")
        if files == stamps(set(files)):
            requests = [Request(**r | {"accesses": [Access(*a) for a in r["accesses"]]})
                        for r in kept.pop("requests")]
            return Reference(requests=requests, **kept)
    reference = learn_answers(program)
    for request in reference.requests:
        request.accesses = learn_accesses(program, reference.setup, request)
    files = stamps({access.path for r in reference.requests for access in r.accesses})
    path.with_suffix(".new").write_text(json.dumps(asdict(reference) | {"files": files}))
    path.with_suffix(".new").rename(path)
    return reference
