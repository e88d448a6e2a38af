#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Odd processes are recovered properly, or declined with a reason. $BACKEND is as for behaviour."""
import ctypes
import os
import platform
import random
import shutil
import signal
from pathlib import Path

from session import TOP, has_ended, wait_for
from stalled import StalledFiles
from ward import MISHAP, MODULE, WARDS, Ward, at_full_size, in_guest, main, only_if, rounds

PTRACE_CONT, PTRACE_SEIZE = 7, 0x4206
on_x86 = only_if(platform.machine() == "x86_64")


class Odd(Ward):
    def admit(self, program, prefix=(), **settings):
        """Only a raise will do, since the error path is what touches the odd memory."""
        super().admit(program, prefix, **{"strategies": "sbet", **settings})

    def tearDown(self):
        self.settle()

    def recovered(self, *scene):
        self.admit("odd")
        self.child(*scene)
        self.survives(self.session, "null")

    def by_backend(self, pid, module=None, run=None):
        """A backend declines the child for the reason given, if any. Who is left is recovered."""
        if reason := module if MODULE else run:
            self.declined(pid, reason)
        self.survives(self.session, "null")

    def held(self, **settings):
        """Leaves a child frozen at its crash, until let_go(). Returns its pid."""
        script = self.folder / "hold"
        script.write_text(f"#!/bin/sh\ncd {self.folder}; touch asked\n"
                          "until [ -e go ]; do sleep 0.05; done\n")
        script.chmod(0o755)
        self.admit("odd", handler=f"null: {script}", **{"handler-deadline": "60s"})
        pid = self.child()
        self.session.send("null")
        wait_for((self.folder / "asked").exists, "the crash")
        return pid

    def let_go(self):
        (self.folder / "go").touch()


class Races(Odd):
    def race(self, command, signo):
        """The child ends as its other thread has it, or of its crash."""
        chance = random.Random(1)
        self.admit("odd")
        for _ in rounds(2, 60):
            self.child()
            answer = self.session.tell(f"{command} {chance.choice((0, 0, 20, 100, 1000, 5000))}")
            self.assertIn(answer or self.session.prompt(), (str(signo), "11"), self.session.errors)
        self.survives(self.session, "null")

    def test_exec(self):
        self.race("exec_race", signal.SIGUSR1.value)

    def test_exit(self):
        self.race("exit_race", 0)

    def test_two_threads_fault_together(self):
        """Each takes its own error path, or the process dies: a trial may meet the other crash."""
        for delay in rounds(2, 30):
            self.admit("odd", strategies="all")
            pid = self.child()
            answer = self.session.tell(f"fault_race {delay * 200}")
            wait_for(lambda: has_ended(pid) or "other thread" in self.session.errors, "the other")
            if has_ended(pid):
                self.assertEqual(answer or self.session.prompt(), "11")
                wait_for(lambda: "declined" in {r["verdict"] for r in self.records(pid)}, "why")
            self.assertEqual(self.session.tell("total"), "42")
            self.assertLessEqual(self.session.errors.count("victim: "), 1)

    def test_vfork(self):
        self.admit("odd")
        self.assertEqual(self.session.tell("vfork"), "11")
        wait_for(lambda: any("vfork" in r["reason"] for r in self.records()), "the reason")
        self.survives(self.session, "null")

    def test_a_debugger_attaches_during_the_freeze(self):
        pid = self.held()
        refused = ctypes.CDLL(None).ptrace(PTRACE_SEIZE, pid, 0, 0)
        self.let_go()
        self.assertEqual(bool(refused), not MODULE)
        if MODULE:
            self.assertEqual(os.WSTOPSIG(os.waitpid(pid, 0)[1]), signal.SIGSEGV)
            ctypes.CDLL(None).ptrace(PTRACE_CONT, pid, 0, signal.SIGSEGV)
            self.assertEqual(os.WTERMSIG(os.waitpid(pid, 0)[1]), signal.SIGSEGV)
            self.assertEqual(self.record(pid)["verdict"], "declined")
        self.assertEqual(self.session.prompt(), "11" if MODULE else "")


class Confined(Odd):
    def cgroup(self, pid):
        """Moves a process to a group of its own, and returns that."""
        top = Path("/sys/fs/cgroup")
        (top / "cgroup.subtree_control").write_text("+pids +memory")
        group = top / f"odd-{pid}"
        group.mkdir()
        (group / "cgroup.procs").write_text(str(pid))
        return group

    def test_pid_and_user_namespaces(self):
        if self.complete(["unshare", "-Urpf", "true"]).returncode:
            self.skipTest("this kernel refuses namespaces")
        self.admit("odd", prefix=["unshare", "-Urpf", "--kill-child"])
        self.survives(self.session, "null")
        self.assertEqual(self.session.tell("fork"), "0")
        self.survives(self.session, "assert")

    def test_seccomp(self):
        self.admit("odd")
        self.by_backend(self.child("seccomp"), run="seccomp filter of its own")

    @in_guest
    def test_pids_max(self):
        self.admit("odd")
        pid = self.child()
        (self.cgroup(pid) / "pids.max").write_text("1")
        self.by_backend(pid, run="pids.max")

    @in_guest
    def test_memory_max(self):
        self.admit("odd")
        pid = self.child()
        group = self.cgroup(pid)
        self.assertEqual(self.session.tell("huge 0"), "1")
        (group / "memory.max").write_text(str(int((group / "memory.current").read_text()) + 65536))
        self.by_backend(pid, run="too little memory")

    @in_guest
    def test_the_freezer(self):
        pid = self.held()
        group = self.cgroup(pid)
        (group / "cgroup.freeze").write_text("1")
        self.let_go()
        if MODULE:
            self.settle()
        wait_for(lambda: "frozen 1" in (group / "cgroup.events").read_text(), "the freeze")
        (group / "cgroup.freeze").write_text("0")
        self.assertEqual(self.session.prompt(), "", self.session.errors)
        self.assertEqual(self.session.tell("total"), "42")


class Memory(Odd):
    def test_io_uring(self):
        self.recovered("io_uring")
        self.assertEqual(self.session.tell("area"), "1")

    def test_userfaultfd(self):
        for hears_of_forks in 0, 1:
            self.admit("odd")
            pid = self.child(f"userfaultfd {hears_of_forks}")
            self.by_backend(pid, module="no trial showed", run="userfaultfd")

    def test_transparent_huge_pages(self):
        self.recovered("huge 0")
        self.assertEqual(self.session.tell("area"), "2")

    @in_guest
    def test_huge_pages_from_the_pool(self):
        Path("/proc/sys/vm/nr_hugepages").write_text("8")
        self.recovered("huge 1")
        self.assertEqual(self.session.tell("area"), "2")
        self.admit("odd")
        self.by_backend(self.child("huge 2"), run="no trial showed")

    @on_x86
    @in_guest
    def test_a_device(self):
        (self.folder / "mapped").symlink_to("/dev/mem")
        self.admit("odd")
        self.by_backend(self.child(f"map {0xf0000}"), module="no trial showed")

    def stall(self):
        files = StalledFiles(self.folder / "stalled")
        self.addCleanup(files.close)
        (self.folder / "mapped").symlink_to("stalled/file")
        self.admit("odd", deadline="3s")

    @in_guest
    def test_data_on_a_stalled_file_system(self):
        self.stall()
        self.declined(self.child("map 0"), "deadline|no trial showed")
        self.settle()
        self.recovered()

    @at_full_size
    @in_guest
    def test_code_on_a_stalled_file_system(self):
        """The engine itself waits for it. A worker is given up on, and a tracer gives up."""
        self.stall()
        pid = self.child()
        self.assertEqual(self.session.tell("map_code"), "11")
        self.assertEqual(self.session.tell("total"), "42")
        if MODULE:
            self.assertIn("deadline", self.record(pid)["reason"])
            self.settle()
            self.recovered()


class Programs(Odd):
    def test_a_deleted_or_upgraded_binary(self):
        for upgraded in False, True:
            self.admit(program := self.share(WARDS / "odd"))
            os.unlink(program)
            if upgraded:
                shutil.copy(WARDS / "hostile", program)
            self.survives(self.session, "null")
            self.assertEqual(self.info(self.session.pid)["place"], "do_null")
            Path(program).unlink(missing_ok=True)

    def each_fault(self, program, stop=signal.SIGABRT):
        self.admit(program)
        for fault in "null", "bus", "stack":
            self.survives(self.session, fault)
        self.assertNotRegex(self.ends(self.child(), "free", stop)["reason"], MISHAP)

    def test_static(self):
        self.each_fault("static")

    @at_full_size
    def test_musl(self):
        self.each_fault("musl", signal.SIGSEGV)

    @at_full_size
    def test_static_musl(self):
        self.each_fault("musl-static", signal.SIGSEGV)

    @at_full_size
    def test_go_keeps_its_panics(self):
        session = self.protect([WARDS / "lookup-go"])
        self.assertEqual(session.ask(), "caught true", session.errors)
        session.send()
        self.assertEqual(session.finish(), 2)
        self.assertIn("nil pointer dereference", session.errors)
        self.assertEqual(self.records(session.pid), [])

    @at_full_size
    def test_rust(self):
        session = self.protect([WARDS / "lookup-rust"])
        self.assertEqual([session.prompt(), session.tell("0"), session.tell("x")],
                         ["", "", "no number"], session.errors)
        self.assertIsNone(session.tell("panic"))
        self.assertEqual(session.finish(), 101)

    @on_x86
    def test_32_bit(self):
        try:
            session = self.protect([TOP / "build/selftests/tracer/narrow"])
        except OSError:
            self.skipTest("this kernel runs none")
        self.assertEqual(session.finish(), -signal.SIGSEGV)
        self.assertIn("32-bit", self.record(session.pid)["reason"])

    def test_what_a_shadow_stack_detects(self):
        self.admit("odd", faults="all")
        self.declined(self.child(), "processor detected", "refused_return")


if __name__ == "__main__":
    main()
