# SPDX-License-Identifier: GPL-2.0-only
"""What the user of a program saw after a fault, against what an undisturbed run shows.

survived  The request got its right answer, an error, or a closed connection; in a session it may
          also print nothing. The state is that from before the request or that from after it, and
          the latter if it was answered. Later work is right, and the files and the replica agree.
          A filter may instead end with a failure status.
crashed   The program or another client's connection was lost, as it is without protection.
harmed    Anything else.
"""
import re

from program import Run, converse
from reference import Reference, Request, sequel_of
from subject import GRACE, Reply, Verdict

NAMES_THE_FAULT = re.compile(".*null pointer")


def fate_of(run: Run, request: Request, reply: Reply) -> str:
    """What became of the request itself."""
    program = run.program
    if reply.text == request.answer:
        return "answered"
    if errors := [found.start() for pattern in (program.error, NAMES_THE_FAULT)
                  if (found := re.search(pattern, reply.text))]:
        # What precedes the first error must be true, as far as it goes.
        if request.answer.startswith(reply.text[:min(errors)].strip()):
            return "got an error"
    elif request.answer.startswith(reply.text):
        if not program.serves and run.complained():
            return "got an error"
        if reply.closed:
            return "lost its connection"
        if program.serves:
            raise Verdict("harmed", f"the client was left waiting, with {reply.text!r}")
        if not reply.text:
            return "unanswered"
    raise Verdict("harmed", f"made up {reply.text!r} for {request.answer!r}")


def judge_end(run: Run, states: list[list[str]], fate: str) -> Verdict:
    """The program is gone, or one of its processes is."""
    status = run.subject.status
    if run.program.reload and (kept := run.reloaded(states)) not in states:
        return Verdict("harmed", f"died, and a reload shows {kept}")
    if status == 0:
        return Verdict("harmed", "ended early with status 0")
    if run.program.kind == "filter" and status and status > 0:
        return Verdict("survived", f"{fate}, and ended with status {status}")
    return Verdict("crashed", f"status {status}" if status else "lost another client")


def check_clients(run: Run, state: list[str]) -> None:
    """The user must not be given a stale reply, and a new client must be served."""
    for who, channel in ("the user", run.user), ("a new client", None):
        if channel and channel.closed:
            continue
        try:
            reply = (channel or run.open()).ask(run.program.checks[0], state[:1], GRACE)
        except Verdict as verdict:
            raise Verdict("harmed", f"{who} was not served") from verdict
        if reply.text != state[0] and not (channel and reply.closed and not reply.text):
            raise Verdict("harmed", f"{who} then got {reply.text!r} for {state[0]!r}")


def check_exit(run: Run, fate: str) -> None:
    run.user.finish()
    status = run.subject.status
    if status is None:
        raise Verdict("harmed", "did not end with its input")
    if status < 0:
        raise Verdict("crashed", f"status {status} on the way out")
    if status == 0 and run.program.kind == "filter" and fate == "unanswered":
        raise Verdict("harmed", "status 0 with a record missing")


def judge(run: Run, reference: Reference, request: Request, reply: Reply) -> Verdict:
    """Returns the verdict, or raises it."""
    program, size = run.program, len(run.program.checks)
    fate = fate_of(run, request, reply)
    right = [request.sequel] + [reference.sequel] * (fate != "answered")

    replies = converse(run.bystander, sequel_of(program), right)
    seen = [reply.text for reply in replies]
    if replies[-1].closed:
        return judge_end(run, [s[:size] for s in right] + [s[-size:] for s in right], fate)
    if seen not in right:
        line = sequel_of(program)[len(seen) - 1]
        raise Verdict("harmed", f"{fate}, then {line!r} gave {seen[-1]!r}, "
                      f"not {right[0][len(seen) - 1]!r}")

    state = seen[-size:]
    if program.serves:
        check_clients(run, state)
    else:
        check_exit(run, fate)
    if run.replica and (theirs := run.replicated(state)) != state:
        raise Verdict("harmed", f"shows {state}, and its replica {theirs}")
    if program.reload and (kept := run.reloaded([state])) != state:
        raise Verdict("harmed", f"shows {state}, and a reload {kept}")
    return Verdict("survived", fate)
