#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""A command that does not crash cannot tell that it is under `reprieve run`."""
import os
import pty
import random
import resource
import select
import signal
import socket
import struct
import subprocess
import time

import tap
from session import (PATIENCE, REPRIEVE, Case, has_ended, python, run, status_of, wait_for)


class Identity(Case):
    def test_keeps_the_pid_and_is_traced(self):
        session = self.start(run(python("say(os.getpid(), os.getppid()); input()")))
        self.expect(session, f"{session.pid} {os.getpid()}")
        self.assertEqual(status_of(session.tracer, "Name"), "reprieve-tracer")

    def test_gives_the_exit_status_and_says_nothing(self):
        done = self.complete(run(["sh", "-c", "exit 42"]))
        self.assertEqual((done.returncode, done.stdout, done.stderr), (42, "", ""))

    def test_dies_by_another_process_signal_unasked(self):
        for signo in signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT:
            session = self.start(run(python("say('up'); input()")))
            self.expect(session, "up")
            os.kill(session.pid, signo)
            self.assertEqual(session.process.wait(PATIENCE), -signo)
            self.assertEqual(session.errors, "")

    def test_dumps_the_same_core(self):
        def death(command):
            hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
            session = self.start(command, preexec_fn=lambda: resource.setrlimit(
                resource.RLIMIT_CORE, (hard, hard)))
            session.process.stdin.close()
            info = os.waitid(os.P_PID, session.pid, os.WEXITED | os.WNOWAIT)
            notes = b""
            for core in self.folder.glob("core*"):
                # NT_SIGINFO, whose type spells SIGI: the signal, its code and its address.
                notes = core.read_bytes().split(b"IGISCORE\0\0\0\0")[1][:24]
                core.unlink()
            return info.si_code, info.si_status, notes

        command = python("try: ctypes.string_at(8)\nexcept Exception: input()")
        self.assertEqual(death(run(command, "--mode=observe", "--cores=no")), death(command))

    def test_inherits_the_same_state(self):
        def odd_state():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD, signal.SIGUSR1})
            os.umask(0o27)
            os.close(0)

        for command in (["grep", "-E", "^(Sig[PBIC]|Shd|Umask|NoNew|Sec)", "/proc/self/status"],
                        ["ls", "/proc/self/fd"], ["env"], ["cat", "/proc/self/limits"]):
            plain, traced = (self.complete(c, preexec_fn=odd_state).stdout
                             for c in (command, run(command)))
            self.assertTrue(plain)
            self.assertEqual(traced, plain)

    def test_has_no_child_even_as_a_subreaper(self):
        script = python("""
            adopts = ctypes.c_int()
            libc.prctl(37, ctypes.byref(adopts))
            say(adopts.value, libc.waitpid(-1, None, 0x40000000 | os.WNOHANG))
        """)
        adopt = python("libc.prctl(36, 1); os.execv(sys.argv[1], sys.argv[1:])")
        self.assertEqual(self.complete(adopt + run(script)).stdout, "1 -1\n")

    def test_notifies_as_the_main_process(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            self.env["NOTIFY_SOCKET"] = str(self.folder / "notify")
            manager.bind(self.env["NOTIFY_SOCKET"])
            manager.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
            manager.settimeout(PATIENCE)
            session = self.start(run(python(
                "ctypes.CDLL('libsystemd.so.0').sd_notify(0, b'READY=1'); input()")))
            message, control, _, _ = manager.recvmsg(100, 100)
        self.assertEqual((message, struct.unpack("3i", control[0][2])[0]),
                         (b"READY=1", session.pid))

    def test_gets_a_signal_with_its_sender(self):
        session = self.start(run(python("""
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
            say("up")
            say(signal.sigwaitinfo({signal.SIGUSR1}).si_pid)
        """)))
        self.expect(session, "up")
        os.kill(session.pid, signal.SIGUSR1)
        self.expect(session, str(os.getpid()))

    def test_does_not_stop_at_system_calls(self):
        session = self.start(run(python("""
            while os.read(0, 1):
                for _ in range(1000):
                    os.getppid()
                say("done")
        """)))
        session.ask()
        before = int(status_of(session.tracer, "voluntary_ctxt_switches"))
        session.ask()
        self.assertLess(int(status_of(session.tracer, "voluntary_ctxt_switches")) - before, 100)


class Usage(Case):
    def refused(self, arguments, status, message):
        done = self.complete([REPRIEVE, *arguments])
        self.assertEqual(done.returncode, status)
        self.assertIn(message, done.stderr)

    def test_a_command_that_cannot_run(self):
        self.refused(["run", "--", "no\033such"], 127, r"cannot run no\x1bsuch")
        self.refused(["run", "--", "/etc/passwd"], 126, "Permission denied")

    def test_bad_options(self):
        self.refused(["run"], 2, "needs a command")
        self.refused(["run", "--mode"], 2, "--mode needs a value")
        self.refused(["run", "--mode=obsreve", "true"], 2, "observe")
        self.refused(["run", "-q", "--nonsense", "true"], 2, '"--nonsense"')
        self.refused(["run", "--restart=kill", "true"], 2, "unknown option")
        self.refused(["run", "--except=./missing", "true"], 2, "No such file")
        self.refused(["detach"], 2, "needs the pid")
        self.refused(["detach", "-1"], 2, "not a pid")

    def test_options_end_at_the_command(self):
        self.assertEqual(self.complete([REPRIEVE, "run", "echo", "--json"]).stdout, "--json\n")

    def test_mode_off_traces_nothing(self):
        done = self.complete(run(["grep", "TracerPid", "/proc/self/status"], "--mode=off"))
        self.assertEqual(done.stdout, "TracerPid:\t0\n")


class JobControl(Case):
    def read_until(self, terminal, text):
        seen = b""
        while text not in seen:
            self.assertTrue(select.select([terminal], [], [], PATIENCE)[0], seen)
            seen += os.read(terminal, 1)
        return seen

    def test_stop_and_continue_reach_the_parent(self):
        session = self.start(run(python("""
            threading.Thread(target=time.sleep, args=(999,), daemon=True).start()
            say("up")
            say(input())
        """)))
        self.expect(session, "up")
        os.kill(session.pid, signal.SIGSTOP)
        self.assertEqual(os.waitid(os.P_PID, session.pid, os.WSTOPPED).si_status, signal.SIGSTOP)
        session.send("late")
        self.assertFalse(select.select([session.process.stdout], [], [], 0.2)[0])
        os.kill(session.pid, signal.SIGCONT)
        self.expect(session, "late")

    def test_ctrl_z_fg_and_ctrl_c(self):
        terminal, line = pty.openpty()
        shell = subprocess.Popen(["setsid", "-c", "bash", "--norc", "--noediting", "-i"],
                                 stdin=line, stdout=line, stderr=line,
                                 env={**self.env, "PS1": "ready$ "})
        os.close(line)
        self.addCleanup(shell.wait)
        self.addCleanup(os.close, terminal)
        os.write(terminal, f"{REPRIEVE} run -- tr a-z A-Z\none\n".encode())
        self.read_until(terminal, b"ONE")
        job = os.tcgetpgrp(terminal)
        os.write(terminal, b"\x1a")
        self.read_until(terminal, b"Stopped")
        os.write(terminal, b"fg\ntwo\n")
        self.read_until(terminal, b"TWO")
        self.assertNotEqual(status_of(job, "TracerPid"), "0")
        os.write(terminal, b"\x03")
        self.read_until(terminal, b"ready$ ")
        os.write(terminal, b"echo status $?\n")
        self.read_until(terminal, b"status 130")


class Following(Case):
    TRACER = "[l.split()[1] for l in open('/proc/thread-self/status') if 'Tracer' in l][0]"

    def test_threads_children_and_exec_from_a_thread(self):
        session = self.start(run(python(f"""
            def work():
                say({self.TRACER})
                os.system("sed -n 's/TracerPid:.//p' /proc/self/status")
                os.execvp("sh", ["sh", "-c", "echo $$; read line"])
            threading.Thread(target=work).start()
        """)))
        in_thread, in_child, pid = session.line(), session.line(), session.line()
        self.assertEqual([in_thread, in_child, pid],
                         [str(session.tracer), str(session.tracer), str(session.pid)])

    def test_a_daemon_is_followed_and_its_pipes_are_not_held(self):
        done = self.complete(run(python(f"""
            if os.fork() or os.setsid() or os.fork():
                os._exit(0)
            say(os.getpid(), {self.TRACER})
            os.closerange(0, 3)
            time.sleep(999)
        """)))
        daemon, tracer = map(int, done.stdout.split())
        self.assertFalse(has_ended(tracer))
        os.kill(daemon, signal.SIGKILL)
        wait_for(lambda: has_ended(tracer), "the tracer to end with the daemon")

    def test_the_tracer_outlives_signals_for_the_unit(self):
        session = self.start(run(["sh", "-c", "echo up; read a; /bin/echo still; read a"]))
        self.expect(session, "up")
        tracer = session.tracer
        for signo in signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM, signal.SIGRTMIN:
            os.kill(tracer, signo)
        self.assertEqual(session.ask(), "still")
        self.assertEqual(session.tracer, tracer)

    def test_the_command_outlives_the_tracer(self):
        session = self.start(run(python("say('up'); input(); os.system('echo on'); crash()")))
        self.expect(session, "up")
        os.kill(session.tracer, signal.SIGKILL)
        wait_for(lambda: not session.tracer, "the tracer's death")
        self.assertEqual(session.ask(), "on")
        self.assertEqual(session.finish(), -signal.SIGSEGV)


class Interruptions(Case):
    """Each call is made through ctypes, as Python's own wrappers hide EINTR."""

    CALLS = """
        import select, socket, struct
        poll, (ours, theirs) = select.epoll(), socket.socketpair()
        poll.register(0, select.EPOLLIN)
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("qq", 0, 300000))
        space = ctypes.create_string_buffer(128)
        def epoll(ms): return libc.epoll_wait(poll.fileno(), space, 1, ms)
        def sigwait(): return libc.sigtimedwait(space, None, struct.pack("qq", 0, 300000000))
        def receive(): return libc.recv(ours.fileno(), space, 1, 0)
        def report(call, *arguments):
            say("calling")
            began = time.monotonic()
            result = call(*arguments)
            say(result, ctypes.get_errno(), time.monotonic() - began >= 0.29)
    """

    def pester(self, script, signo, times):
        session = self.start(run(python(self.CALLS + "    " + script)))
        self.expect(session, "calling")
        end = time.monotonic() + PATIENCE
        while times and not select.select([session.process.stdout], [], [], 0.02)[0]:
            self.assertLess(time.monotonic(), end, "the call never ended")
            os.kill(session.pid, signo)
            times -= 1
        return session

    def test_an_ignored_signal_does_not_end_a_wait(self):
        session = self.pester("report(epoll, -1)", signal.SIGCHLD, 20)
        self.assertEqual(session.ask(), "1 0 True")

    def test_a_timeout_still_comes_and_is_not_early(self):
        for script, result in (("report(epoll, 300)", "0 0"), ("report(sigwait)", "-1 11"),
                               ("report(receive)", "-1 11")):
            with self.subTest(script):
                self.expect(self.pester(script, signal.SIGWINCH, -1), f"{result} True")

    def test_a_handled_signal_still_interrupts(self):
        for ms in -1, 999999:
            session = self.pester(f"signal.signal(10, lambda *_: 0); report(epoll, {ms})",
                                  signal.SIGUSR1, -1)
            self.assertRegex(session.line(), "^-1 4 ")


class LongWrites(Case):
    DATA = random.Random(1).randbytes(1 << 20)

    def write_through(self, script, disturb, pipe=True):
        """Returns what the one write gave, having read its bytes a piece at a time."""
        ends = os.pipe() if pipe else [end.detach() for end in socket.socketpair()]
        (self.folder / "data").write_bytes(self.DATA)
        session = self.start(run(python(f"""
            data = open("data", "rb").read()
            def write():
                say(libc.{'write' if pipe else 'send'}({ends[1]}, data, len(data), 0))
                os.close({ends[1]})
            {script}
        """)), pass_fds=ends[1:])
        os.close(ends[1])
        with open(ends[0], "rb", 0) as reader:
            received = reader.read(1)
            for turn in range(20):
                disturb(session, turn)
                received += reader.read(20000)
            received += reader.read()
        count = int(next(line for line in iter(session.line, "") if line.isdigit()))
        self.assertEqual(received, self.DATA[:count])
        return count

    def signal(self, signo):
        def send(session, turn):
            os.kill(session.pid, signo if turn == 10 else signal.SIGWINCH)
            time.sleep(0.002)
        return send

    def test_ignored_signals_do_not_cut_it_short(self):
        for pipe in True, False:
            self.assertEqual(self.write_through("write()", self.signal(signal.SIGCHLD), pipe),
                             len(self.DATA))

    def test_a_handled_signal_still_does(self):
        self.assertLess(self.write_through("signal.signal(10, lambda *_: 0); write()",
                                           self.signal(signal.SIGUSR1)), len(self.DATA))

    def test_one_that_fails_midway_ends_with_its_count(self):
        done = self.complete(run(python("""
            import resource, subprocess
            reader = subprocess.Popen(["head", "-c1"], stdin=subprocess.PIPE, stdout=2)
            say(0 < os.write(reader.stdin.fileno(), b"x" * (1 << 20)) < 1 << 20)
            resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
            say(os.write(os.open("file", os.O_WRONLY | os.O_CREAT), b"x" * 20))
        """)))
        self.assertEqual(done.stdout, "True\n10\n")

    def test_being_held_does_not(self):
        def crash(session, turn):
            if turn in (0, 5):
                self.assertEqual(session.ask(), "caught", session.errors)

        script = "threading.Thread(target=write).start(); os.read(0, 1); crash(); crash()"
        self.assertEqual(self.write_through(script, crash), len(self.DATA))

    def test_the_count_is_true_after_a_detach(self):
        def detach(session, turn):
            os.kill(session.pid, signal.SIGWINCH)
            if turn == 10:
                subprocess.run([REPRIEVE, "detach", str(session.pid)], check=True)

        self.assertGreater(self.write_through("write()", detach), 0)


if __name__ == "__main__":
    tap.main()
