# SPDX-License-Identifier: GPL-2.0-only
"""What holds alike under `reprieve run` and under the daemon. A subclass gives protect()."""
import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

from common import CONTROLS, PATIENT
from session import wait_for

HOSTILE = 'a"b\'\n\033[2J\u202e\\{x}'
SOURCE = (Path(__file__).parent / "patient.c").read_text().splitlines()
FAULT_LINE = next(n for n, line in enumerate(SOURCE, 1) if "the fault" in line)


def allow_cores(limit=resource.RLIM_INFINITY):
    return lambda: resource.setrlimit(resource.RLIMIT_CORE, (limit, limit))


class Both:
    def patient(self, *settings, program=None, **options):
        """The program has a path of its own, and so its own budget and records."""
        session = self.protect(program or self.copy("patient"), settings, **options)
        self.assertEqual(session.prompt(), "")
        return session

    def survives(self, session, line="key"):
        before = session.errors.count("command failed")
        if session.tell(line) is None:
            self.fail(self.record(session.pid))
        self.assertEqual(session.errors.count("command failed"), before + 1)

    def dies(self, session, line="key", signo=signal.SIGSEGV):
        self.assertIsNone(session.tell(line))
        self.assertEqual(session.finish(), -signo)

    def test_a_record_explains_the_recovery_and_what_became_of_the_process(self):
        session = self.patient()
        self.survives(session)
        self.survives(session)
        record = self.record(session.pid, count=2)
        self.assertEqual([record[key] for key in ("verdict", "fault", "place", "grade", "fate")],
                         ["recovered", "null", "look_up", "reported", "running"])
        self.assertRegex(self.reprieve("info", record["id"][:6]).stdout,
                         rf"\nx #0 +look_up .* at .*patient.c:{FAULT_LINE}\n")
        recovered = self.ask("status", session.pid)["recovered"]
        self.assertEqual([(r["pid"], r["recoveries"]) for r in recovered], [(session.pid, 2)])
        session.finish()
        self.record(session.pid, fate="exited with status 0")

    def test_observing_records_what_would_have_been_done(self):
        session = self.patient("mode=observe")
        self.dies(session)
        record = self.record(session.pid, verdict="observed", fate="killed by SIGSEGV")
        row, = self.ask("status", record["program"])["observed"]
        self.assertEqual([row[key] for key in ("crashes", "reported", "untried")], [1, 1, 0])

    def test_a_crash_past_a_budget_takes_its_course_and_says_why(self):
        for setting, words in (("process-budget=2", "in its life"), ("budget=2/h", "in 3600s")):
            session = self.patient(setting, program=self.copy(setting[:3]))
            self.survives(session)
            self.survives(session)
            self.dies(session)
            self.assertIn(words, self.record(session.pid, over_budget=True)["reason"])

    def test_a_handler_that_aborts_after_a_decline_makes_no_second_incident(self):
        session = self.patient("mode=observe", "faults=all")
        session.tell("reporter")
        self.dies(session, signo=signal.SIGABRT)
        self.record(session.pid, fate="killed by SIGABRT")
        self.assertEqual([r["signal"] for r in self.ask("list", "--pid", session.pid)], ["SIGSEGV"])

    def test_a_command_runs_after_each_recovery(self):
        out = self.folder / "out"
        command = self.script("tell", f"cat >{out}~; mv {out}~ {out}")
        session = self.patient(f"after-recovery={command}")
        self.survives(session)
        wait_for(out.exists, "the command")
        self.assertEqual(json.loads(out.read_text())["id"], self.record(session.pid)["id"])

    def core_of(self, session):
        self.record(session.pid)
        return Path(wait_for(lambda: self.record(session.pid)["core"], "a core"))

    def test_gdb_opens_the_core_which_leaves_out_what_it_must(self):
        session = self.patient(preexec_fn=allow_cores())
        self.survives(session, "secret")
        core = self.core_of(session)
        self.assertEqual(core.stat().st_mode & 0o777, 0o400)
        self.assertTrue(b"P" * 4096 in core.read_bytes())
        self.assertFalse(b"S" * 4096 in core.read_bytes())
        trace = self.reprieve("debug", "--pid", session.pid, "--", "-batch", "-nx", "-ex", "bt",
                              "-ex", "info sharedlibrary", *self.GDB_OPTIONS).stdout
        self.assertRegex(trace, r"(?s)SIGSEGV.*#0 .*look_up.*#1 .*look_up_secretly.* main .*libc")

    def test_the_core_follows_the_limit_of_the_process(self):
        session = self.patient(preexec_fn=allow_cores(40000), program=self.copy("small"))
        self.survives(session)
        self.assertLessEqual(self.core_of(session).stat().st_size, 40000)
        session = self.patient()
        self.survives(session)
        self.assertIn("RLIMIT_CORE", self.refusal("debug", self.record(session.pid)["id"]))

    def test_a_process_that_is_not_dumpable_leaves_no_core(self):
        if os.getuid():
            self.skipTest("only root may read such a process")
        session = self.patient(preexec_fn=allow_cores(), prefix=self.AS_NOBODY)
        session.tell("undumpable")
        self.survives(session)
        self.assertIn("not dumpable", self.refusal("debug", self.record(session.pid)["id"]))

    AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

    def copy(self, name):
        path = self.folder / name
        return path if path.exists() else shutil.copy(PATIENT, path)

    def test_a_hostile_name_stays_text(self):
        session = self.patient(program=self.copy(HOSTILE))
        self.survives(session)
        self.assertEqual(self.record(session.pid)["program"], str(self.folder / HOSTILE))
        for words in (["list"], ["info"], ["export"], ["status"], ["status", session.pid],
                      ["list", "--json"], ["status", "--json"]):
            output = self.reprieve(*words).stdout
            self.assertRegex(output, r"b'\\(x0a|u000a)")
            self.assertNotRegex(output, CONTROLS)

    def test_a_handler_makes_room_on_a_full_tmpfs_and_nothing_is_lost(self):
        unshare = ["unshare", "-m" if os.getuid() == 0 else "-rm"]
        if subprocess.run([*unshare, "true"]).returncode:
            self.skipTest("no mount namespace can be had")
        (self.folder / "disk").mkdir()
        disk = f"/proc/$pid/root{self.folder}/disk"
        handler = self.script("make-room", f"""
            pid=$(tee -a {self.folder}/asked | sed 's/.*"pid":\\([0-9]*\\).*/\\1/')
            rm -v "$(ls {disk}/old* | head -n 1)" && echo continue""")
        prefix = [*unshare, "sh", "-ec", """
            mount -t tmpfs -o size=256k disk disk
            for n in 1 2 3; do head -c 64k /dev/zero >disk/old$n; done; exec "$0" """]
        self.dies(self.patient("faults=null", prefix=prefix), "spool disk/data", signal.SIGBUS)

        session = self.patient(f"handler=bus: {handler}", "handler-deadline=60s", prefix=prefix)
        self.assertEqual(session.tell("spool disk/data"), "64", session.errors)
        self.assertEqual(Path(disk.replace("$pid", str(session.pid)), "data").read_bytes(),
                         b"".join(bytes([n + 1]) * 4096 for n in range(64)))
        asked = [json.loads(line) for line in (self.folder / "asked").read_text().splitlines()]
        self.assertEqual([(a["fault"], a["pid"]) for a in asked], [("bus", session.pid)] * 3)
        self.assertIn("answered continue", self.record(session.pid, verdict="recovered")["reason"])

    def test_a_handler_may_leave_it_to_reprieve_after_a_rethrow(self):
        flag = self.folder / "flag"
        handler = self.script("h", f"mkdir {flag} && echo rethrow || mkdir {flag}/again")
        self.survives(self.patient(f"handler=null: {handler}", "handler-deadline=60s"))
        self.assertTrue((flag / "again").exists())

    def test_a_handler_is_asked_only_about_its_own_faults(self):
        self.survives(self.patient("handler=bus, divide: /bin/false"))

    def test_the_program_crashes_when_its_handler_says_so_or_fails(self):
        for command, limit, reason in (("/bin/echo Terminate", 60, "answered terminate"),
                                       ("/bin/false", 60, "failed with status 1"),
                                       ("/bin/echo a;echo continue", 60, "answered none of"),
                                       ("/no/such/file", 60, "could not be run"),
                                       ("/bin/sleep 600", 0.2, "within its deadline"),
                                       ("/bin/echo rethrow", 0.2, "within its deadline")):
            session = self.patient(f"handler=null: {command}", f"handler-deadline={limit}s")
            self.dies(session)
            self.assertIn(reason, self.record(session.pid)["reason"])

    def test_a_handler_that_mends_nothing_runs_into_the_budget(self):
        session = self.patient("handler=null: /bin/echo continue", "handler-deadline=60s",
                               "budget=3/h")
        self.dies(session)
        self.record(session.pid, over_budget=True)
