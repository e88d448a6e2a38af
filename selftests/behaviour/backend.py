# SPDX-License-Identifier: GPL-2.0-only
"""What the behaviour tests ask of a backend. $BACKEND is ptrace (the default) or module."""
import json
import os
import subprocess
from pathlib import Path

from session import REPRIEVE, Case, run, victim, wait_for

BACKEND = os.environ.get("BACKEND", "ptrace")
DEFAULTS = {"mode": "recover", "faults": "default", "budget": "unlimited"}

if BACKEND == "module" and not Path("/run/vm/settings").exists():
    raise SystemExit("these tests change the daemon's settings: run them through selftests/vm")


class Protected(Case):
    in_force = None

    def protect(self, command, settings=None, **options):
        settings = {**DEFAULTS, **(settings or {})}
        if BACKEND == "ptrace":
            command = run(command, *(f"--{key}={value}" for key, value in settings.items()))
        elif settings != Protected.in_force:
            Path("/etc/reprieve/reprieve.conf.d/50-behaviour.conf").write_text(
                "".join(f"{key} = {value}\n" for key, value in settings.items() if key != "mode"))
            verb = "enable" if settings["mode"] == "recover" else "observe"
            subprocess.run([REPRIEVE, verb, "/"], check=True)
            Protected.in_force = settings
        return self.start(command, **options)

    def records(self, pid=None):
        listed = json.loads(self.complete([REPRIEVE, "list", "--json"]).stdout)
        return [record for record in listed if pid in (None, record["pid"])]

    def record(self, pid):
        """The latest of a process. It is written after the task has gone on."""
        return wait_for(lambda: self.records(pid), f"a record of {pid}")[-1]


class Victim(Protected):
    def working(self, name, *scene, **settings):
        """A victim that has a total of 42 to lose."""
        session = self.protect(victim(name), settings)
        self.assertEqual(session.prompt(), "", session.errors)
        for line in "add 42", *scene:
            self.assertTrue(session.tell(line), session.errors)
        return session

    def survives(self, session, command):
        """The command fails by the program's own error path, and answers nothing."""
        before = session.errors.count("victim: ")
        answer = session.tell(command)
        if answer is None:
            self.fail(self.complete([REPRIEVE, "info", self.record(session.pid)["id"]]).stdout)
        self.assertEqual(answer, "", session.errors)
        self.assertEqual(session.errors.count("victim: "), before + 1, session.errors)
        self.assertEqual(session.tell("total"), "42")

    def dies(self, session, command, signo):
        self.assertIsNone(session.tell(command), session.errors)
        self.assertEqual(session.finish(), -signo, session.errors)
