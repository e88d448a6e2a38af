#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""What `reprieve run` says of a crash, and what may befall a task while it is frozen."""
import json
import os
import pty
import random
import select
import signal
import subprocess
import time
import tty
from pathlib import Path

import tap
from session import (PATIENCE, REPRIEVE, TOP, Case, has_ended, python, run, status_of, victim,
                     wait_for)


class Notices(Case):
    def crash(self, commands, *options, program=None):
        done = self.complete(run(program or victim("raises"), *options), input=commands)
        return [line for line in done.stderr.splitlines() if not line.startswith("victim: ")]

    def test_a_recovery_says_what_where_and_how(self):
        what, how = self.crash("null\n")
        self.assertRegex(what, r"^reprieve: raises\[\d+\]: null pointer access in do_null ")
        self.assertRegex(how, r"^reprieve: recovered: .+ save your work and restart\.$")
        info = self.complete([REPRIEVE, "info", what.rstrip(")").split()[-1]])
        self.assertIn("do_null", info.stdout)

    def test_an_exit_gets_no_advice_to_save(self):
        tool = [TOP / "build/selftests/recovery/tool", "checks", "0"]
        said = "\n".join(self.crash("", program=tool))
        self.assertRegex(said, r"recovered: .+ The program ends by its own error path\.")

    def test_a_decline_says_why(self):
        self.assertRegex(self.crash("wild\n")[1], "^reprieve: not recovered: .*wild")

    def test_observing_says_what_would_be_done(self):
        self.assertRegex(self.crash("null\n", "--mode=observe")[1], "observe; it would .+")

    def test_quiet(self):
        self.assertEqual(self.crash("null\nwild\n", "--quiet"), [])

    def test_json_is_one_line_each(self):
        lines = map(json.loads, self.crash("bus\nwild\n", "--json"))
        self.assertEqual([(line["verdict"], line["fault"], line["name"]) for line in lines],
                         [("recovered", "bus", "raises"), ("declined", "wild", "raises")])

    def test_verbose_adds_the_stack_and_the_candidates(self):
        text = "\n".join(self.crash("null\n", "--verbose"))
        self.assertRegex(text, r"(?s)#0 +raises\+0x\w+ do_null.* main\n.*reported .*waits")

    def test_a_name_stays_text(self):
        name = 'a\033[2J\n"b'
        (self.folder / name).symlink_to(victim("raises")[0])
        self.assertIn(r'a\x1b[2J\x0a"b[', self.crash("null\n", program=["./" + name])[0])
        line, = self.crash("null\n", "--json", program=["./" + name])
        self.assertEqual(json.loads(line)["name"], name)

    def test_one_crash_is_told_once(self):
        self.assertEqual(len(self.crash("reporter\nwild\n")), 2)
        self.assertEqual(len(self.crash("wild\n", program=["timeout", "99", *victim("raises")])), 2)

    def test_a_child_that_discards_its_errors_dies_in_silence(self):
        child = ["sh", "-c", '("$0" 2>/dev/null; true) 2>/dev/null', *victim("raises")]
        what, how = self.crash("null\nwild\n", program=child)
        self.assertIn("reprieve: recovered", how)

    def test_lines_start_at_the_margin_of_a_raw_terminal(self):
        terminal, line = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, line)
        tty.setraw(line)
        self.start(run(victim("raises")), stderr=line).send("wild")
        seen = b""
        while b"\n" not in seen and select.select([terminal], [], [], PATIENCE)[0]:
            seen += os.read(terminal, 1)
        self.assertTrue(seen.endswith(b"\r\n"), seen)

    def test_on_a_terminal_each_notice_comes_once_and_before_the_error(self):
        terminal, line = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, line)
        self.start(run(victim("raises")), stderr=line).send("null\n" * 4 + "null")
        seen = b""
        while seen.count(b"\n") < 15 and select.select([terminal], [], [], PATIENCE)[0]:
            seen += os.read(terminal, 1)
        self.assertEqual([text.split(b":")[0] for text in seen.splitlines()],
                         [b"reprieve", b"reprieve", b"victim"] * 5)

    def test_a_daemon_that_kept_the_stream_gets_its_notice(self):
        done = self.complete(run(python("""
            parent = os.getpid()
            if os.fork():
                os._exit(0)
            while os.getppid() == parent:
                time.sleep(0.01)
            os.abort()
        """)))
        self.assertIn("not recovered", done.stderr)

    def test_a_stream_that_is_full_or_broken_stops_nothing(self):
        for broken in False, True:
            reader, writer = os.pipe2(os.O_NONBLOCK)
            os.write(writer, bytes(1 << 20))
            os.set_blocking(writer, True)
            (os.close if broken else lambda fd: self.addCleanup(os.close, fd))(reader)
            session = self.start(run(python("crash(); crash(); os.system('echo on')")),
                                 stderr=writer)
            os.close(writer)
            self.assertEqual([session.line(), session.ask(), session.ask()],
                             ["caught", "caught", "on"])


class Settings(Case):
    def answers(self, commands, *options):
        done = self.complete(run(victim("raises"), *options), input=commands)
        return done.returncode, done.stderr.count("reprieve: recovered")

    def test_a_budget_ends_the_recoveries(self):
        self.assertEqual(self.answers("null\n" * 3, "--budget=2/min"), (-signal.SIGSEGV, 2))
        self.assertEqual(self.answers("null\n" * 3, "--process-budget=1"), (-signal.SIGSEGV, 1))

    def test_faults_chooses_the_kinds(self):
        self.assertEqual(self.answers("bus\nnull\n", "--faults=bus"), (-signal.SIGSEGV, 1))

    def test_a_handler_and_the_command_after_a_recovery(self):
        self.assertEqual(self.answers("null\n", "--handler=null:echo terminate"),
                         (-signal.SIGSEGV, 0))
        self.assertEqual(self.answers("null\n", "--after-recovery=touch told"), (0, 1))
        wait_for((self.folder / "told").exists, "the command after a recovery")


class Mishaps(Case):
    def frozen(self, command="null"):
        """A victim whose incident lasts until thaw(), as a handler is waiting."""
        os.mkfifo(self.folder / "gate")
        self.addCleanup((self.folder / "gate").unlink)
        session = self.start(run(victim("raises"), "--handler=null,assert:cat gate",
                                 "--handler-deadline=60s"))
        session.prompt()
        session.tell("threads 3")
        session.send(command)
        self.gate = self.enterContext(open(self.folder / "gate", "w"))
        return session

    def thaw(self):
        self.gate.close()

    def test_the_tracer_dies_and_the_crash_goes_on(self):
        session = self.frozen("assert")
        os.kill(session.tracer, signal.SIGKILL)
        self.assertEqual(session.finish(), -signal.SIGABRT)

    def test_the_tracer_is_stuck_and_the_crash_goes_on(self):
        session = self.start(run(victim("raises"), "--deadline=900ms", "--handler-deadline=2s",
                                 "--handler=null:sh -c 'kill -STOP $PPID'"))
        session.send("null")
        self.assertEqual(session.finish(), -signal.SIGSEGV)

    def test_the_task_is_killed(self):
        session = self.frozen()
        tracer = session.tracer
        os.kill(session.pid, signal.SIGKILL)
        self.thaw()
        self.assertEqual(session.finish(), -signal.SIGKILL)
        wait_for(lambda: has_ended(tracer), "the tracer to end")

    def test_the_task_is_stopped_and_stays_so(self):
        session = self.frozen()
        os.kill(session.pid, signal.SIGSTOP)
        self.thaw()
        wait_for(lambda: "reprieve: recovered" in session.errors, "the recovery")
        self.assertFalse(select.select([session.process.stdout], [], [], 0.2)[0])
        os.kill(session.pid, signal.SIGCONT)
        self.assertEqual(session.prompt(), "")

    def test_a_signal_waits_for_the_verdict(self):
        session = self.frozen()
        os.kill(session.pid, signal.SIGTERM)
        self.thaw()
        self.assertEqual(session.process.wait(PATIENCE), -signal.SIGTERM)

    def test_detaching_waits_for_the_verdict(self):
        session = self.frozen()
        detach = subprocess.Popen([REPRIEVE, "detach", str(session.pid)])
        self.thaw()
        self.assertEqual((detach.wait(PATIENCE), session.prompt(), session.tracer), (0, "", 0))

    def members(self, group):
        pids = [path.name for path in Path("/proc").glob("[0-9]*")]
        return [pid for pid in pids if status_of(pid, "NSpgid") == str(group)
                and not has_ended(pid)]

    def test_a_kill_at_any_moment_leaves_nothing_running(self):
        chance = random.Random(1)
        for attempt in range(30):
            session = self.start(run(victim("raises"), "--budget=unlimited", "--quiet",
                                     "--process-budget=100000"))
            session.prompt()
            session.tell("threads 2")
            tracer = session.tracer
            session.send("null\nassert\n" * 1000 + "wild")
            time.sleep(chance.uniform(0, 0.03))
            os.kill(tracer if attempt % 2 else session.pid, signal.SIGKILL)
            self.assertIn(-session.finish(), (signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL))
            wait_for(lambda: has_ended(tracer) and not self.members(session.pid), "all to end")

    def test_threads_that_crash_at_once_or_spawn(self):
        session = self.start(run(python("""
            import subprocess
            def spawn():
                while True:
                    subprocess.run(["true"])
            threading.Thread(target=spawn, daemon=True).start()
            for _ in range(3):
                threading.Thread(target=os.abort).start()
            input()
        """)))
        self.assertEqual(session.process.wait(PATIENCE), -signal.SIGABRT)

    def test_the_first_thread_has_exited(self):
        session = self.start(run(python("""
            def work():
                while "zombie" not in open(f"/proc/{os.getpid()}/status").read():
                    time.sleep(0.01)
                crash()
            threading.Thread(target=work).start()
            libc.pthread_exit(None)
        """)))
        self.expect(session, "caught")


if __name__ == "__main__":
    tap.main()
