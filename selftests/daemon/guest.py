#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The daemon and its workers, in a guest. $SERIES picks the kernel."""
import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import tap
from both import HOSTILE, Both
from common import CONTROLS, IN_GUEST, PATIENT, Operator, rerun_in_guest, samples
from session import NOBODY, REPRIEVE, TOP, has_ended, status_of, victim, wait_for

RULE = Path("/etc/reprieve/reprieve.conf.d/50-test.conf")
CGROUPS = Path("/sys/fs/cgroup")


def workers():
    """Those that the daemon started, and not their instances."""
    return [pid for pid in map(int, filter(str.isdigit, os.listdir("/proc")))
            if (status_of(pid, "Uid") or "0").split()[0] == str(2000000000 + pid)
            and not has_ended(pid)]


@contextlib.contextmanager
def stopped(pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def is_frozen(session):
    return "reprieve" in Path(f"/proc/{session.pid}/stack").read_text()


class Daemon(Both, Operator):
    # To read the C library's debug file takes an emulated gdb a minute.
    GDB_OPTIONS = ["-iex", "set debug-file-directory /none"]

    def protect(self, program, settings, prefix=(), **options):
        lines = {"mode": "recover", **dict(s.split("=", 1) for s in settings)}
        RULE.write_text(f"[program {self.folder}/*]\n" + "\n".join(map("=".join, lines.items())))
        self.reprieve("reload")
        return self.start([*prefix, program], **options)

    def tearDown(self):
        RULE.unlink(missing_ok=True)

    def daemon(self):
        return self.ask("status")["daemon"]

    def settle(self):
        wait_for(lambda: self.daemon()["idle"], "the daemon to be idle")

    def cgroup(self, path):
        """Returns a prefix that runs a command there."""
        (CGROUPS / path).mkdir(parents=True)
        return ["sh", "-c", f'echo 0 >{CGROUPS / path}/cgroup.procs && exec "$@"', "sh"]

    def begin(self, command, **options):
        session = self.start(command, **options)
        session.prompt()
        return session

    def test_a_cgroup_is_enabled_with_its_descendants_and_no_others(self):
        inside, exempt, outside = map(self.cgroup, ("a/b/c", "a/off", "ab"))
        self.reprieve("enable", "/a")
        self.reprieve("disable", "/a/off")
        self.survives(self.begin([*inside, PATIENT]))
        self.dies(self.begin([*exempt, PATIENT]))
        self.dies(last := self.begin([*outside, PATIENT]))
        self.record(last.pid, verdict="observed")
        self.assertNotIn("/a/off", [r["cgroup"] for r in self.ask("list")])

    def test_a_container_is_read_through_its_own_mounts(self):
        self.reprieve("enable", "c0ffee" * 2)
        (self.folder / "app").mkdir()
        script = f"mount -t tmpfs app app && cp {PATIENT} app && exec app/patient"
        session = self.begin([*self.cgroup(f"docker-{'c0ffee' * 10}abcd.scope"),
                              "unshare", "-m", "sh", "-c", script])
        self.survives(session)
        self.assertIn("patient.c", self.record(session.pid)["stack"][0]["source"])

    def test_the_budget_spans_processes_and_status_shows_it(self):
        self.survives(self.patient("budget=2/h"))
        budget, = self.ask("status", self.folder / "patient")["budgets"]
        self.assertEqual((budget["left"], budget["limit"]), (1, 2))
        self.survives(self.patient("budget=2/h"))
        self.dies(self.patient("budget=2/h"))

    def test_a_bad_reload_keeps_the_last_good_policy(self):
        session = self.patient()
        RULE.write_text("\nmode = off\nbugdet = 1/s")
        self.assertRegex(self.refusal("reload"), f'{RULE}:3: .*"budget"')
        self.survives(session)
        wait_for(lambda: samples("reload_failed")[0][1], "the metric")

    def test_off_declines_what_is_pending_with_a_hung_daemon_and_broken_settings(self):
        frozen, later = self.patient(), self.patient()
        self.addCleanup(self.reprieve, "on")
        with stopped([self.daemon()["pid"]]):
            RULE.write_text("nonsense")
            frozen.send("key")
            wait_for(lambda: is_frozen(frozen), "the freeze")
            self.reprieve("off")
            self.assertFalse(is_frozen(frozen))
            self.assertEqual(frozen.finish(), -signal.SIGSEGV)
        self.dies(later)
        wait_for(lambda: samples("off")[0][1], "the metric")
        self.reprieve("on")
        self.survives(self.patient())

    def test_a_worker_has_nothing_and_serves_one_user(self):
        before, cgroup = self.daemon()["workers"], self.cgroup("shared")
        for user, added in (([], 1), ([], 1), (self.AS_NOBODY, 2)):
            self.survives(self.patient(prefix=[*cgroup, *user]))
            self.settle()
            wait_for(lambda: self.daemon()["workers"] == before + added == len(workers()),
                     "a worker for each user, and a spare")
        for pid in workers():
            wait_for(lambda: status_of(pid, "Seccomp") == "2", "the filter")
            self.assertEqual([status_of(pid, key) for key in ("NoNewPrivs", "CapPrm", "Groups")],
                             ["1", "0" * 16, ""])
            self.assertEqual(os.listdir(f"/proc/{pid}/root"), ["proc"])

    def test_a_stopped_worker_costs_one_crash(self):
        self.survives(self.patient())
        self.settle()
        session = self.patient("deadline=1s")
        with stopped(workers()):
            self.dies(session)
            self.assertIn("deadline passed", self.record(session.pid)["reason"])
        self.survives(self.patient())

    def test_a_killed_worker_costs_one_crash(self):
        asked, go = self.folder / "asked", self.folder / "go"
        handler = self.script("h", f"touch {asked}; until [ -e {go} ]; do sleep 0.2; done")
        session = self.patient(f"handler=null: {handler}", "handler-deadline=60s")
        session.send("key")
        wait_for(asked.exists, "the handler")
        for pid in workers():
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda: not workers(), "their deaths")
        go.touch()
        self.assertEqual(session.finish(), -signal.SIGSEGV)
        self.assertIn("worker died", self.record(session.pid)["reason"])
        self.survives(self.patient())

    def test_a_storm_that_holds_its_workers_takes_no_one_elses_protection(self):
        gate = self.folder / "gate"
        storm = self.copy("storm")
        handler = self.script("hold", f"until [ -e {gate} ]; do sleep 1; done; echo terminate")
        calm = self.patient()
        with RULE.open("a") as rule:
            rule.write(f"\n[program {storm}]\nhandler=null:{handler}\nhandler-deadline=60s\n"
                       "deadline=60s")
        self.reprieve("reload")
        crowd = self.start(["sh", "-c", f"for n in $(seq 50); do echo key | {storm} & done; wait"],
                           **NOBODY)

        def count():
            return sum(r["count"] for r in self.ask("list", "--program", storm))

        wait_for(lambda: count() >= 50 - 32, "those past the bound to die")
        self.survives(calm)
        self.assertFalse(has_ended(crowd.pid))
        gate.touch()
        crowd.finish()
        wait_for(lambda: count() == 50, "every record")
        self.settle()
        self.assertLess(int(status_of(self.daemon()["pid"], "VmRSS").split()[0]), 10 << 10)

    def test_users_read_only_their_own_records(self):
        mine, theirs = self.patient(prefix=self.AS_NOBODY), self.patient()
        self.survives(mine)
        self.survives(theirs)
        self.record(mine.pid)
        path = self.record(theirs.pid)["file"]
        command = self.share(REPRIEVE)
        seen = json.loads(self.complete([command, "list", "--json"], **NOBODY).stdout)
        self.assertEqual({r["uid"] for r in seen}, {65534})
        self.assertIn("denied", self.complete(["cat", path], **NOBODY).stderr)
        self.assertTrue(self.complete(["test", "-w", seen[0]["file"]], **NOBODY).returncode)
        self.assertIn("only root", self.complete([command, "off"], **NOBODY).stderr)

    def test_a_fault_taken_on_purpose_is_no_crash(self):
        session = self.patient("process-budget=1", program=self.share(victim("returns")[0]))
        self.assertEqual(session.tell("barrier 1000"), "1000")
        self.settle()
        self.assertEqual(self.ask("list", "--pid", session.pid), [])

    def test_a_crash_that_could_not_be_held_is_counted_as_untried(self):
        session = self.patient("mode=observe")
        os.kill(session.pid, signal.SIGSEGV)
        self.assertIn("another process", self.record(session.pid, grade=None)["reason"])

    def test_a_crash_that_a_stalled_daemon_missed_is_recorded_late(self):
        session = self.patient()
        RULE.write_text("deadline = 100ms")
        self.reprieve("reload")
        self.addCleanup(self.reprieve, "reload")
        with stopped([self.daemon()["pid"]]):
            self.dies(session)
        self.assertIn("in time", self.record(session.pid)["reason"])

    def test_a_program_in_the_mode_off_leaves_no_record(self):
        session = self.patient("mode=off")
        session.tell("reporter")
        self.dies(session, signo=signal.SIGABRT)
        self.settle()
        self.assertEqual(self.ask("list", "--pid", session.pid), [])

    def test_a_set_id_program_is_never_recovered(self):
        session = self.patient(program=self.share(PATIENT, 0o4755), **NOBODY)
        self.dies(session)
        record = self.record(session.pid, owner=0)
        self.assertIn("set-", record["reason"])
        self.assertEqual(record["stack"], [])

    def test_recovery_goes_on_when_the_disk_is_full(self):
        self.settle()
        subprocess.run("mkdir -p /var/lib/reprieve; cd /var/lib; mount -t tmpfs -o size=4k full"
                       " reprieve; echo >reprieve/filler", shell=True, check=True)
        self.addCleanup(subprocess.run, ["umount", "/var/lib/reprieve"])
        self.survives(self.patient())
        wait_for(lambda: samples("unrecorded_total")[0][1], "the metric")
        self.settle()
        self.assertEqual(os.listdir("/var/lib/reprieve/records"), [".lock"])

    def test_a_hostile_name_stays_text_in_the_log_and_the_metrics(self):
        self.survives(self.patient(program=self.copy(HOSTILE)))
        wait_for(lambda: any(str(self.folder) in labels["program"]
                             for labels, _ in samples("incidents_total")), "the metric")
        self.assertNotRegex(Path("/run/reprieved.log").read_text(), CONTROLS)

    def test_the_idle_daemon_does_not_wake(self):
        def switches():
            return [status_of(task, "voluntary_ctxt_switches") for task in tasks]

        self.assertTrue(all(f["state"] != "missing" for f in self.ask("doctor")))
        self.settle()
        tasks = [*os.listdir(f"/proc/{self.daemon()['pid']}/task"), *workers()]
        wait_for(lambda: switches() == (subprocess.run(["sleep", "2"]) and switches()), "quiet")

    def test_a_second_daemon_says_why_it_cannot_start(self):
        result = self.complete([TOP / "build/reprieved"])
        self.assertEqual(result.returncode, 69)
        self.assertIn("another", result.stderr)


if not IN_GUEST:
    rerun_in_guest()
tap.main()
