# SPDX-License-Identifier: GPL-2.0-only
"""One injection, from its id to its outcome."""
import random
from dataclasses import dataclass

from injector import Access, arm, fired
from judge import judge
from program import Program, Run
from reference import Reference, Request
from subject import GRACE, MOMENT, Verdict

MAX_DRAWS = 12


@dataclass
class Outcome:
    id: str  # PROGRAM:SEED:NUMBER
    program: str
    aside: bool
    writes: bool
    request: str
    access: str
    verdict: str
    why: str
    log: str  # the standard error of the program and of its wrapper


def attempt(run: Run, reference: Reference, request: Request, access: Access,
            wrap: list[str]) -> Verdict | None:
    """None if the program did not come to the access this time, so that nothing was injected."""
    try:
        run.start(wrap, reference.setup)
        arm(run, access)
    except Verdict as verdict:
        return Verdict("broken", verdict.why)
    try:
        reply = run.user.ask(request.text, [request.answer],
                             GRACE if run.program.serves else MOMENT)
        return judge(run, reference, request, reply) if fired(run) else None
    except Verdict as verdict:
        return verdict if fired(run) else None


def inject(program: Program, reference: Reference, seed: int, number: int,
           wrap: list[str]) -> Outcome:
    """Requests take turns. The access is drawn evenly from those that the request executes."""
    name = f"{program.name}:{seed}:{number}"
    request = reference.requests[number % len(reference.requests)]
    for access in random.Random(name).choices(request.accesses, k=MAX_DRAWS):
        with Run(program) as run:
            verdict = attempt(run, reference, request, access, wrap)
            log = run.subject.errors()
        if verdict:
            break
    verdict = verdict or Verdict("broken", f"none of {MAX_DRAWS} accesses was reached")
    return Outcome(name, program.name, program.aside, request.writes, request.text, str(access),
                   verdict.word, verdict.why[:300], log)
