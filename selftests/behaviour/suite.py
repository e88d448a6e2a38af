#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""What a program and its surroundings see of a crash. It is the same on both backends."""
import ctypes
import errno
import fcntl
import os
import pty
import resource
import select
import signal
import socket
import termios
import unittest

import tap
from backend import Protected, Victim
from session import PATIENCE, TRAP, X86, python, victim, wait_for


class Recoveries(Victim):
    def check(self, fault, names=("raises", "returns"), **settings):
        for name in names:
            with self.subTest(name):
                session = self.working(name, **settings)
                self.survives(session, fault)
                record = self.record(session.pid)
                self.assertEqual((record["verdict"], record["fault"]), ("recovered", fault))
                self.assertEqual(session.finish(), 0)

    def test_null(self):
        self.check("null")

    @unittest.skipUnless(X86, "division does not fault")
    def test_divide(self):
        self.check("divide")

    def test_bus(self):
        self.check("bus")

    def test_stack(self):
        self.check("stack")

    def test_assert(self):
        self.check("assert")

    def test_illegal(self):
        self.check("illegal")

    def test_throw(self):
        self.check("throw", ["throws"])

    def test_wild_and_abort_when_allowed(self):
        for fault in "wild", "abort":
            self.check(fault, ["raises"], faults="default,wild,abort")

    def test_an_uncaught_exception_is_done_with(self):
        session = self.working("throws")
        self.survives(session, "throw")
        self.assertEqual(session.tell("handling"), "0")

    def test_destructors_run(self):
        session = self.working("throws")
        self.survives(session, "null")
        self.assertEqual(session.tell("scopes"), "1")

    def test_a_callers_floating_point_values_are_kept(self):
        session = self.working("returns")
        self.survives(session, "doubles")
        self.assertIn("kept 4321\n", session.errors)

    def test_again_and_again(self):
        session = self.working("raises")
        for command in "null", "assert", "stack", "null", "assert", "stack":
            self.survives(session, command)

    def test_before_a_handler_that_only_reports(self):
        session = self.working("raises", "reporter")
        self.survives(session, "null")
        self.survives(session, "call")
        self.assertNotIn("crash report", session.errors)

    def test_before_a_handler_that_only_removes_itself_and_no_trial_dumps_core(self):
        session = self.working("raises", "barrier 0")
        resource.prlimit(session.pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)
        self.survives(session, "null")
        self.assertEqual(list(self.folder.glob("core*")), [])

    def test_in_a_child(self):
        session = self.working("raises", "fork")
        self.survives(session, "null")

    def test_other_threads_notice_nothing(self):
        session = self.working("raises", "threads 20")
        self.survives(session, "null")
        self.survives(session, "bus")
        self.assertEqual(session.tell("threads 0"), "0")

    def test_python_gets_an_exception_on_any_thread(self):
        session = self.protect(python("""
            work = list(range(1000))
            crash()
            thread = threading.Thread(target=crash)
            thread.start()
            thread.join()
            say(sum(work))
        """))
        self.expect(session, "caught")
        self.assertEqual([session.ask(), session.ask()], ["caught", "499500"], session.errors)
        self.assertEqual(session.finish(), 0)


class Declines(Victim):
    def test_what_is_never_recovered(self):
        for command, signo in (("free", signal.SIGABRT), ("smash", signal.SIGABRT),
                               ("jump", signal.SIGSEGV)):
            with self.subTest(command):
                session = self.working("raises", faults="default,wild,abort")
                self.dies(session, command, signo)
                self.assertEqual(self.record(session.pid)["verdict"], "declined")

    def test_what_must_be_allowed_first(self):
        self.dies(self.working("raises"), "wild", signal.SIGSEGV)
        self.dies(self.working("raises"), "abort", signal.SIGABRT)

    def test_observing_gives_the_same_death(self):
        for command, signo in (("null", signal.SIGSEGV), ("bus", signal.SIGBUS),
                               ("stack", signal.SIGSEGV), ("assert", signal.SIGABRT),
                               ("illegal", TRAP), *[("divide", signal.SIGFPE)] * X86):
            with self.subTest(command):
                session = self.working("raises", mode="observe")
                self.dies(session, command, signo)
                self.assertEqual(self.record(session.pid)["verdict"], "observed")
                self.assertNotIn("victim: ", session.errors)

    def test_the_handler_reports_once_and_there_is_one_incident(self):
        session = self.working("raises", "reporter", mode="observe")
        self.dies(session, "null", signal.SIGSEGV)
        self.assertEqual(session.errors.count("crash report"), 1)
        self.assertEqual(self.record(session.pid)["fault"], "null")
        self.assertEqual(len(self.records(session.pid)), 1)

    def test_a_signal_from_another_process(self):
        session = self.working("raises", faults="default,wild,abort")
        os.kill(session.pid, signal.SIGABRT)
        self.assertIsNone(session.prompt())
        self.assertEqual(session.finish(), -signal.SIGABRT)

    def test_a_signal_from_another_thread(self):
        for send in "os.kill(os.getpid(), 6)", "signal.pthread_kill(main, 6)":
            session = self.protect(python(f"""
                main = threading.get_ident()
                threading.Thread(target=lambda: {send}).start()
                while True:
                    try: input()
                    except Exception: pass
            """), {"faults": "default,wild,abort"})
            self.assertEqual(session.process.wait(PATIENCE), -signal.SIGABRT, session.errors)

    def test_an_abort_that_has_had_to_try_again(self):
        session = self.protect(["sh", "-c", 'trap "" ABRT; exec "$0"', *victim("raises")])
        session.prompt()
        self.dies(session, "assert", signal.SIGABRT)
        self.assertIn("past its first signal", self.record(session.pid)["reason"])

    def test_a_vfork_child(self):
        self.assertEqual(self.working("raises").tell("vfork"), str(signal.SIGSEGV.value))

    def test_python_os_abort(self):
        session = self.protect(python("try: os.abort()\nexcept Exception: input()"),
                               {"faults": "default,wild,abort"})
        self.assertEqual(session.finish(), -signal.SIGABRT)


class FaultsOnPurpose(Victim):
    def test_a_write_barrier_gets_each_fault_once(self):
        session = self.working("raises")
        self.assertEqual(session.tell("barrier 200"), "200")
        self.assertEqual(session.tell("fork"), "0")
        self.assertEqual(session.tell("barrier 200"), "400")
        self.assertEqual((session.errors, self.records(session.pid)), ("", []))

    def test_past_the_budget_they_are_still_no_crashes(self):
        session = self.working("raises", **{"process-budget": 1})
        self.survives(session, "null")
        self.assertEqual(session.tell("barrier 3"), "3")
        self.dies(session, "bus", signal.SIGBUS)
        wait_for(lambda: len(self.records(session.pid)) > 1, "the second record")
        self.assertEqual([r["fault"] for r in self.records(session.pid)], ["null", "bus"])

    def test_a_real_crash_is_still_recovered(self):
        session = self.working("raises", "barrier 3")
        self.survives(session, "null")
        self.assertEqual(session.tell("barrier 2"), "5", "its handler is back")
        self.survives(session, "stack")

    def test_a_handler_that_the_program_took_away_stays_away(self):
        session = self.working("raises", "probe 1")
        self.survives(session, "null")
        self.assertEqual(session.tell("probe 0"), "0")


class Invisibility(Victim):
    def test_a_wait_that_a_handler_has_ended_is_not_begun_again(self):
        self.assertEqual(self.working("returns").tell("wait"), str(errno.EINTR))

    def test_no_child_signal_offset_or_lock_changes(self):
        session = self.protect(python("""
            import fcntl
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
            posix, bsd = (os.open(name, os.O_RDWR | os.O_CREAT) for name in ("posix", "bsd"))
            os.pwrite(posix, b"0123456789", 0)
            fcntl.lockf(posix, fcntl.LOCK_EX)
            fcntl.flock(bsd, fcntl.LOCK_EX)
            before = os.listdir("/proc/self/fd"), open("/proc/self/oom_score_adj").read()
            try:
                ctypes.string_at(0)
            except Exception:
                say(os.read(posix, 3).decode())
            input()
            after = os.listdir("/proc/self/fd"), open("/proc/self/oom_score_adj").read()
            say(signal.sigpending(), libc.waitpid(-1, None, 0x40000000 | os.WNOHANG),
                before == after, signal.pthread_sigmask(signal.SIG_BLOCK, []) == {signal.SIGCHLD})
        """))
        self.expect(session, "012")
        for name, lock in ("posix", fcntl.lockf), ("bsd", fcntl.flock):
            with open(self.folder / name, "r+") as file, self.assertRaises(BlockingIOError):
                lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        self.assertEqual(session.ask(), "set() -1 True True")


class Surroundings:
    """All that effects.c reaches for."""

    def __init__(self, case):
        self.folder = case.folder
        for path in self.folder.iterdir():
            if path.is_file():
                path.unlink()
        (self.folder / "file").write_text("abc")
        self.peer, theirs = socket.socketpair()
        pipe_in, feed = os.pipe()
        self.drain, pipe_out = os.pipe()
        master, terminal = pty.openpty()
        self.fds = {"FILE": os.open(self.folder / "file", os.O_RDWR), "PEER": theirs.detach(),
                    "PIPE_IN": pipe_in, "PIPE_OUT": pipe_out, "TERMINAL": terminal,
                    "MEMORY": os.memfd_create("shared")}
        for fd in *self.fds.values(), feed, self.drain, master:
            case.addCleanup(os.close, fd)
        case.addCleanup(self.peer.close)
        os.write(feed, b"x")
        os.write(self.fds["MEMORY"], b"m" * 4096)

        libc = ctypes.CDLL(None)
        libc.shmat.restype = ctypes.c_void_p
        segment = libc.shmget(0, 4096, 0o600)
        self.system_v = libc.shmat(segment, None, 0)
        libc.shmctl(segment, 0, None)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
        signal.sigtimedwait({signal.SIGUSR1}, 0)
        numbers = {**self.fds, "SYSTEM_V": segment, "BYSTANDER": os.getpid()}
        self.env = {**case.env, **{name: str(number) for name, number in numbers.items()}}

    def state(self):
        file = self.fds["FILE"]
        return {
            "files": {p.name: p.read_bytes() for p in self.folder.iterdir() if p.is_file()},
            "offset": os.lseek(file, 0, os.SEEK_CUR),
            "flags": fcntl.fcntl(file, fcntl.F_GETFL),
            "readable": select.select([self.peer, self.drain, self.fds["PIPE_IN"]], [], [], 0)[0],
            "terminal": termios.tcgetattr(self.fds["TERMINAL"]),
            "memory": os.pread(self.fds["MEMORY"], 1, 0),
            "system v": ctypes.string_at(self.system_v, 1),
            "signals": signal.sigpending(),
        }


class Sandbox(Protected):
    # In the order of effects.c. A trial is served those in capitals, and may end at the others.
    EFFECTS = """WRITE_FILE READ_FILE create truncate unlink rename SEND shut_down WRITE_PIPE
        read_pipe set_flags SET_TERMINAL STORE_SHARED store_protected store_new_mapping
        STORE_SYSTEM_V punch_hole kill fork thread""".split()

    def fail_with(self, effect, command):
        """Returns the victim, and the surroundings before and after."""
        around = Surroundings(self)
        session = self.protect(victim("effects"), {"mode": "observe"}, env=around.env,
                               pass_fds=around.fds.values())
        session.prompt()
        self.assertTrue(session.tell(f"arm {self.EFFECTS.index(effect) + 1}"), session.errors)
        before = around.state()
        session.tell(command)
        session.finish()
        return session, before, around.state()

    def test_each_effect_shows_when_it_is_real(self):
        for effect in self.EFFECTS:
            with self.subTest(effect):
                _, before, after = self.fail_with(effect, "null -1")
                self.assertNotEqual(before, after)

    def test_no_trial_changes_anything(self):
        for effect in self.EFFECTS:
            with self.subTest(effect):
                session, before, after = self.fail_with(effect, "null")
                self.assertEqual(session.process.returncode, -signal.SIGSEGV)
                self.assertEqual(before, after)
                if effect.isupper():
                    self.assertEqual(self.record(session.pid)["verdict"], "observed",
                                     session.errors)


if __name__ == "__main__":
    tap.main()
