# SPDX-License-Identifier: GPL-2.0-only
"""What the campaigns of odd and hostile programs share. $FULL gives them their full size."""
import json
import os
import signal
import sys
from pathlib import Path

import tap
from behaviour.backend import BACKEND, Victim
from session import REPRIEVE, TOP, wait_for

FULL = bool(os.environ.get("FULL"))
IN_GUEST = Path("/run/vm/settings").exists()
MODULE = BACKEND == "module"
WARDS = TOP / "build/selftests/stress"
# The reasons that tell of a failure of ours, and not of a choice.
MISHAP = "worker|deadline passed$|in time"


def only_if(condition):
    """A test that belongs to another pass is left out of this one, which is no skip."""
    return lambda test: test if condition else None


def in_guest(test):
    test.in_guest = True
    return test if IN_GUEST else None


with_daemon, at_full_size = only_if(MODULE), only_if(FULL)
# It is about the engine, which the backends share, and emulation makes it slow.
once_unless_full = only_if(FULL or not IN_GUEST)


def main():
    """Without $BACKEND, a suite runs as its whole campaign."""
    if "BACKEND" in os.environ:
        tap.main()
    os.execv(TOP / "selftests/stress/userspace", ["userspace", Path(sys.argv[0]).stem])


def rounds(quick, full):
    return range(full if FULL else quick)


class Ward(Victim):
    """A victim, whose children play each scene. It stays behind, and must not be affected."""

    def __init_subclass__(cls):
        """What a quick run has tried under `reprieve run` outside the guest, it does not repeat."""
        if IN_GUEST and not MODULE and not FULL:
            for name, test in list(vars(cls).items()):
                if name.startswith("test_") and not hasattr(test, "in_guest"):
                    delattr(cls, name)

    def admit(self, program, prefix=(), **settings):
        self.session = self.protect([*prefix, WARDS / program], settings)
        self.assertEqual(self.session.prompt(), "", self.session.errors)
        self.assertEqual(self.session.tell("add 42"), "42")

    def child(self, *scene):
        """Has a new child take the commands, and sets the scene in it. Returns its pid."""
        self.assertEqual(self.session.tell("fork"), "0", self.session.errors)
        pid = self.session.pid
        pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
        for line in scene:
            if not self.session.tell(line):
                self.skipTest(f"this kernel refuses {line}")
        return pid

    def info(self, pid):
        shown = self.complete([REPRIEVE, "info", "--json", self.record(pid)["id"]]).stdout
        return json.loads(shown)

    def ends(self, pid, command="null", of=signal.SIGSEGV):
        """The child dies of its own signal, and there is a record of why. Returns that."""
        self.assertEqual(self.session.tell(command), str(of.value), self.session.errors)
        return self.info(pid)

    def declined(self, pid, reason, *how):
        record = self.ends(pid, *how)
        self.assertEqual(record["verdict"], "declined")
        self.assertRegex(record["reason"], reason)

    def status(self):
        return json.loads(self.complete([REPRIEVE, "status", "--json"]).stdout)

    def settle(self):
        if MODULE:
            wait_for(lambda: self.status()["daemon"]["idle"], "the daemon to be idle")
