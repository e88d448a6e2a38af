# SPDX-License-Identifier: GPL-2.0-only
"""One injection, from its id to its outcome."""
import random
from dataclasses import dataclass

from injector import Access, arm, fired
from judge import judge
from program import Program, Run
from reference import Reference, Request
from subject import GRACE, MOMENT, Reply, Verdict

MAX_DRAWS = 20


@dataclass
class Outcome:
    id: str  # PROGRAM:SEED:NUMBER
    program: str
    aside: bool
    writes: bool
    request: str
    access: str
    draws: int  # the earlier ones were not executed in their runs, and injected nothing
    verdict: str
    why: str
    log: str  # the standard error of the program and of its wrapper


def observe(run: Run, reference: Reference, request: Request) -> Verdict | None:
    """None if the request was answered with no fault, which would then fall in the judge's own."""
    try:
        reply = run.user.ask(request.text, [request.answer],
                             GRACE if run.program.serves else MOMENT)
        if reply.text == request.answer:
            run.subject.settle()
            if not fired(run):
                return None
            # A fault that came after the answer may have brought a report, which is no next reply.
            late = run.user.hear(patience=0)
            reply = Reply(f"{reply.text}\n{late.text}".strip(), late.closed)
        return judge(run, reference, request, reply)
    except Verdict as verdict:
        return verdict


def attempt(program: Program, reference: Reference, request: Request, access: Access,
            wrap: list[str]) -> tuple[Verdict | None, str]:
    """The verdict, or None if the program did not come to the access this time; and the log."""
    with Run(program) as run:
        try:
            run.start(wrap, reference.setup)
            arm(run, access)
        except Verdict as early:
            return Verdict("broken", early.why), run.subject.errors()
        verdict = observe(run, reference, request)
        return verdict if fired(run) else None, run.subject.errors()


def inject(program: Program, reference: Reference, seed: int, number: int,
           wrap: list[str]) -> Outcome:
    """Requests take turns. The access is drawn evenly from those that the request executes."""
    name = f"{program.name}:{seed}:{number}"
    request = reference.requests[number % len(reference.requests)]
    accesses = random.Random(name).choices(request.accesses, k=MAX_DRAWS)
    for draws, access in enumerate(accesses, 1):
        verdict, log = attempt(program, reference, request, access, wrap)
        if verdict:
            break
    else:
        verdict = Verdict("broken", f"none of {MAX_DRAWS} accesses was reached")

    # Harm is what is worse than no protection. Redis's crash report can deadlock in its allocator.
    if verdict.word == "harmed" and wrap:
        bare, _ = attempt(program, reference, request, access, [])
        if bare and bare.args == verdict.args:
            verdict = Verdict("crashed", f"as without protection, {verdict.why}")
    return Outcome(name, program.name, program.aside, request.writes, request.text, str(access),
                   draws, verdict.word, verdict.why[:300], log)
