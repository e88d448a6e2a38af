#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""`reprieve run` on a stock Debian kernel under systemd. It changes sysctls: see `guest`."""
import os
import signal
import subprocess
import unittest
from pathlib import Path

import tap
from session import NOBODY, REPRIEVE, TOP, X86, Case, python, run, status_of, victim, wait_for

if not Path("/run/vm/settings").exists():
    raise SystemExit("these tests change the kernel's settings: run them through selftests/vm")


def sysctl(name, value):
    Path("/proc/sys/kernel", name).write_text(str(value))


class Restricted(Case):
    def setUp(self):
        super().setUp()
        sysctl("perf_event_paranoid", 3)
        self.addCleanup(sysctl, "yama/ptrace_scope", 0)
        del self.env["HOME"]

    def as_nobody(self, command, *options):
        return self.start(run(command, *options, reprieve=self.share(REPRIEVE)), **NOBODY)

    def test_recovers_a_grandchild_under_yama_and_without_perf(self):
        sysctl("yama/ptrace_scope", 1)
        session = self.as_nobody(["sh", "-c", self.share(victim("raises")[0]) + "; echo $?"])
        session.prompt()
        self.assertEqual([session.tell(line) for line in ("add 42", "null", "stack", "total")],
                         ["42", "", "", "42"], session.errors)

    def test_says_what_to_do_under_stricter_yama(self):
        sysctl("yama/ptrace_scope", 2)
        session = self.as_nobody(["true"])
        self.assertEqual(session.finish(), 0)
        self.assertIn("ptrace_scope is above 1; set it to 1", session.errors)

    @unittest.skipUnless(X86, "the compiler makes no 32-bit program")
    def test_declines_a_32_bit_program(self):
        session = self.as_nobody([self.share(TOP / "build/selftests/tracer/narrow")])
        self.assertEqual(session.finish(), -signal.SIGSEGV)
        self.assertIn("not recovered: it is a 32-bit program", session.errors)


class Units(Case):
    def unit(self, name, command, *properties):
        subprocess.run(["systemd-run", "--quiet", f"--unit={name}",
                        *(f"--property={p}" for p in properties), *command], check=True)
        self.addCleanup(subprocess.run, ["systemctl", "stop", name], stderr=subprocess.DEVNULL)

    def show(self, name, key):
        return subprocess.check_output(["systemctl", "show", "--value", "-p", key, name],
                                       text=True).strip()

    def test_notify_and_watchdog(self):
        self.unit("watched", run(python("""
            systemd = ctypes.CDLL("libsystemd.so.0")
            assert systemd.sd_watchdog_enabled(0, None) > 0
            systemd.sd_notify(0, b"READY=1")
            systemd.sd_notify(0, b"WATCHDOG=1\\nSTATUS=%d" % os.getpid())
            signal.signal(signal.SIGUSR1, lambda *_: systemd.sd_notify(0, b"WATCHDOG=trigger"))
            time.sleep(999)
        """), "--faults=all"), "Type=notify", "WatchdogSec=600", "TimeoutStartSec=600")
        pid = wait_for(lambda: self.show("watched", "StatusText"), "the unit's ping")
        self.assertEqual(self.show("watched", "MainPID"), pid)
        self.assertNotEqual(status_of(pid, "TracerPid"), "0")
        wait_for(lambda: int(status_of(pid, "SigCgt"), 16) & 1 << signal.SIGUSR1 - 1, "a handler")
        os.kill(int(pid), signal.SIGUSR1)
        wait_for(lambda: self.show("watched", "ActiveState") == "failed", "the watchdog")
        self.assertEqual([self.show("watched", key) for key in ("Result", "ExecMainStatus")],
                         ["watchdog", str(signal.SIGABRT.value)])

    def limited(self, megabytes, *properties):
        """A victim that holds 64 MiB, in a group of that size."""
        command = run(python("heap = b'x' * (64 << 20); crash()"))
        return self.start(["systemd-run", "--quiet", "--scope", "-p", f"MemoryMax={megabytes}M",
                           "-p", "MemorySwapMax=0", *properties, *command])

    def test_recovers_within_a_memory_limit(self):
        self.expect(self.limited(120), "caught")

    def test_declines_where_a_trial_could_get_it_killed(self):
        for session in self.limited(80), self.limited(120, "choom", "-n", "1000", "--"):
            self.assertEqual(session.finish(), -signal.SIGSEGV, session.errors)
            self.assertIn("too little memory", session.errors)


if __name__ == "__main__":
    tap.main()
