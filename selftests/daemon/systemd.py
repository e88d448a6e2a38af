#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""An operator's first week: reprieve as installed, and Debian's Redis unit with a faulty module."""
import collections
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import tap
from both import HOSTILE
from common import IN_GUEST, PATIENT, Operator, rerun_in_guest, samples
from session import TOP, wait_for

UNITS = Path("/run/systemd/system")
RULE = Path("/etc/reprieve/reprieve.conf.d/50-redis.conf")
MESSAGE_ID = "8f6b1c0e5d2a4e7fa3c94b7d1e60f258"


def output(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Redis:
    """Debian's unit, with all of its sandbox."""

    def __init__(self, unit, port):
        self.unit, self.port = unit, str(port)
        shutil.copy("/lib/systemd/system/redis-server.service", UNITS / unit)
        (UNITS / f"{unit}.d").mkdir()
        (UNITS / f"{unit}.d/test.conf").write_text(
            "[Unit]\nStartLimitIntervalSec=0\n[Service]\nTimeoutStartSec=600\nPIDFile=\n"
            f"RuntimeDirectory=\nExecStart=\nExecStart=/usr/bin/redis-server --port {port}"
            " --supervised systemd --save '' --crash-memcheck-enabled no"
            " --loadmodule /usr/lib/mean.so\n")

    def __call__(self, *words):
        return subprocess.run(["redis-cli", "-p", self.port, *words], capture_output=True,
                              text=True).stdout.strip()

    @property
    def pid(self):
        return int(output("systemctl", "show", "-P", "MainPID", self.unit))

    def fill(self):
        wait_for(lambda: self("MSET", "a", "1", "b", "2") == "OK", self.unit)

    def survives_a_crash(self):
        """Returns once it serves again, whether as the same process or a new one."""
        self.fill()
        pid = self.pid
        self("LIST.MEAN", "no-such-list")
        wait_for(lambda: self("PING") == "PONG", self.unit)
        kept = self("MGET", "a", "b") == "1\n2"
        assert kept == (self.pid == pid)
        return kept


class Week(Operator):
    """The tests run in the order of their numbers, and each goes on from the last."""

    @classmethod
    def setUpClass(cls):
        shutil.copytree(os.environ["INSTALLED"], "/", dirs_exist_ok=True)
        shutil.copy("/usr/local/lib/systemd/system/reprieved.service", UNITS)
        shutil.copy(TOP / "build/selftests/daemon/mean.so", "/usr/lib")
        cls.main, cls.other = Redis("redis-server.service", 7001), Redis("other.service", 7002)
        (UNITS / "redis.service").symlink_to("redis-server.service")
        output("systemctl", "daemon-reload")
        output("systemctl", "start", "reprieved", cls.main.unit, cls.other.unit)

    def configure(self, text):
        RULE.write_text(f"[unit redis-server]\n{text}\n")
        output("systemctl", "reload", "reprieved")

    def test_01_the_crash_is_observed_and_the_unit_restarted(self):
        pid = self.main.pid
        self.assertFalse(self.main.survives_a_crash())
        self.record(pid, verdict="observed", unit=self.main.unit, fault="divide")
        row, = self.ask("status")["observed"]
        self.assertEqual((row["service"], row["crashes"], row["recoverable"]),
                         (self.main.unit, 1, 1))

    def test_02_the_unit_is_enabled_by_its_alias(self):
        self.configure("budget = 3/h")
        self.reprieve("enable", "redis")
        status = self.ask("status", "redis-server")
        self.assertEqual(status["mode"], "recover")
        self.assertIn("[unit redis-server.service]", status["rule"])

    def test_03_the_crash_is_survived_with_the_keys_intact(self):
        self.assertTrue(self.main.survives_a_crash())

    def test_04_it_is_still_protected_after_a_restart(self):
        output("systemctl", "restart", self.main.unit)
        self.assertTrue(self.main.survives_a_crash())

    def test_05_a_second_unit_is_not_protected(self):
        self.assertFalse(self.other.survives_a_crash())

    def test_06_the_budget_runs_out(self):
        pid = self.main.pid
        self.assertEqual(self.ask("status", "redis")["budgets"][0]["left"], 1)
        self.assertTrue(self.main.survives_a_crash())
        self.assertFalse(self.main.survives_a_crash())
        self.assertIn("budget of 3", self.record(pid, verdict="declined")["reason"])

    def test_07_the_journal_the_metrics_and_the_list_agree(self):
        wait_for(lambda: self.ask("status")["daemon"]["idle"], "the records")
        output("journalctl", "--sync")
        listed, counted = collections.Counter(), collections.Counter()
        for record in self.ask("list"):
            listed[record["unit"], record["verdict"]] += record["count"]
        for labels, value in samples("incidents_total"):
            counted[labels["unit"], labels["verdict"]] += value
        entries = output("journalctl", "-o", "json", f"MESSAGE_ID={MESSAGE_ID}").splitlines()
        logged = collections.Counter((entry["REPRIEVE_UNIT"], entry["REPRIEVE_VERDICT"])
                                     for entry in map(json.loads, entries))
        self.assertEqual(len(listed), 4)
        self.assertEqual(counted, listed)
        self.assertEqual(logged, listed)
        self.assertIn("recovered", output("journalctl", "-u", self.main.unit, "-t", "reprieve"))

    def test_08_a_recovery_becomes_a_planned_restart(self):
        for how, farewells in (("kill", 0), ("graceful", 1)):
            self.configure(f"budget = unlimited\nrestart = {how}\nrestart-after = 100ms")
            self.main.fill()
            pid = self.main.pid
            self.main("LIST.MEAN", "no-such-list")
            self.record(pid, verdict="recovered", fate="ended in a planned restart")
            wait_for(lambda: self.main("PING") == "PONG", "the new process")
            output("journalctl", "--sync")
            log = output("journalctl", "-o", "cat", "-u", self.main.unit)
            self.assertEqual(sum(line.startswith(f"{pid}:") and "bye bye" in line
                                 for line in log.splitlines()), farewells)

    def test_09_a_hostile_name_stays_text_in_the_journal(self):
        session = self.start([shutil.copy(PATIENT, self.folder / HOSTILE)])
        session.send("key")
        entry = wait_for(lambda: output("journalctl", "-qo", "json", f"REPRIEVE_PID={session.pid}"),
                         "the entry")
        for field in ("MESSAGE", "REPRIEVE_PROGRAM"):
            self.assertIn("a\"b'\\x0a\\x1b[2J\\xe2\\x80\\xae", json.loads(entry)[field])

    def test_10_the_stop_outlasts_the_module(self):
        self.reprieve("off")
        output("systemctl", "stop", "reprieved")
        output("modprobe", "-r", "reprieve")
        self.assertIn("modprobe reprieve", self.reprieve("doctor", status=1).stdout)
        output("systemctl", "start", "reprieved")
        self.assertFalse(self.main.survives_a_crash())
        self.reprieve("on")

    def test_11_a_killed_daemon_is_seen_to_be_down_and_bad_settings_keep_it_so(self):
        RULE.write_text("mode = recovre")
        wait_for(lambda: samples("up")[0][1], "the metric")
        output("systemctl", "kill", "--signal=KILL", "reprieved")
        wait_for(lambda: output("systemctl", "show", "-P", "ExecMainStatus", "reprieved") == "78",
                 "the refusal")
        self.assertEqual(samples("up")[0][1], 0)


if not IN_GUEST:
    with tempfile.TemporaryDirectory() as installed:
        subprocess.run(["make", "-sC", TOP, "install-cli", "install-daemon", "PREFIX=/usr/local",
                        f"DESTDIR={installed}"], check=True, env={**os.environ, "MAKEFLAGS": ""})
        os.chmod(installed, 0o755)
        rerun_in_guest("--systemd", "--no-daemon", INSTALLED=installed)
tap.main()
