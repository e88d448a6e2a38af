#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""`reprieve run` in containers, under limits and filters, and where it must let go."""
import os
import signal
import subprocess
from pathlib import Path

import tap
from session import (NOBODY, REPRIEVE, Case, has_ended, needs_root, python, run, status_of, victim,
                     wait_for)

TRACED = ["grep", "-c", "TracerPid:.[1-9]", "/proc/self/status"]
FILTER = """
    def forbid(name, action):
        seccomp = ctypes.CDLL("libseccomp.so.2")
        seccomp.seccomp_init.restype = ctypes.c_void_p
        rules = ctypes.c_void_p(seccomp.seccomp_init(0x7fff0000))
        seccomp.seccomp_rule_add(rules, action, seccomp.seccomp_syscall_resolve_name(name), 0)
        assert seccomp.seccomp_load(rules) == 0
    EPERM, KILL = 0x50001, 0x80000000
"""


def forbidding(call):
    """A prefix that refuses one system call, as a container's profile does."""
    return python(FILTER + f"    forbid(b'{call}', EPERM); os.execv(sys.argv[1], sys.argv[1:])")


class Recovering(Case):
    def recovers(self, session):
        self.assertEqual(session.prompt(), "", session.errors)
        session.tell("add 42")
        self.assertEqual(session.tell("null"), "", session.errors)
        self.assertEqual(session.tell("total"), "42")
        wait_for(lambda: "reprieve: recovered" in session.errors, "the notice")

    def declines(self, session, reason):
        self.assertEqual(session.finish(), -signal.SIGSEGV, session.errors)
        self.assertRegex(session.errors, f"not recovered: .*{reason}")


@needs_root
class Container(Recovering):
    def contained(self, command):
        """As pid 1, as nobody, with no home, and with every mount read-only."""
        script = ('findmnt -rno TARGET | grep -v ^/proc | while read -r mount; do '
                  'mount -o remount,bind,ro "$mount" 2>/dev/null; done; '
                  'exec setpriv --reuid=65534 --regid=65534 --clear-groups env -u HOME "$@"')
        return self.start(["unshare", "--pid", "--kill-child", "--mount-proc", "setsid", "sh", "-c",
                           script, "sh", *run(command, reprieve=self.share(REPRIEVE))])

    def test_recovers_as_pid_1(self):
        session = self.contained([self.share(victim("raises")[0])])
        self.recovers(session)
        self.assertEqual(session.finish(), 0)
        self.assertEqual(len(session.errors.splitlines()), 3, session.errors)

    def test_passes_signals_on_and_gives_the_status(self):
        session = self.contained(["sh", "-c", "trap 'exit 7' TERM; touch /tmp/$$ || echo up; "
                                  "while sleep 0.05; do :; done"])
        self.expect(session, "up")
        init = Path(f"/proc/{session.pid}/task/{session.pid}/children").read_text()
        os.kill(int(init), signal.SIGTERM)
        self.assertEqual(session.finish(), 7)

    def test_reaps_orphans_and_reports_a_crash(self):
        session = self.contained(python("""
            orphan = os.popen("true & echo $!").read().strip()
            while os.path.exists(f"/proc/{orphan}"):
                time.sleep(0.01)
            os.abort()
        """))
        self.assertEqual(session.finish(), 128 + signal.SIGABRT)
        self.assertIn("not recovered", session.errors)

    def test_recovers_in_a_nested_namespace(self):
        self.recovers(self.start(run(["unshare", "--pid", "--fork", *victim("raises")])))

    def test_a_nested_init_still_dies(self):
        session = self.start(run(["unshare", "--pid", "--fork", *victim("raises")]))
        self.assertIsNone(session.prompt() or session.tell("wild"))
        self.assertEqual(session.finish(), -signal.SIGSEGV)

    def test_leaves_a_new_namespace_its_first_child(self):
        self.declines(self.start(run(python("libc.unshare(0x20000000); crash()"))), "namespace")

    def test_says_when_proc_is_foreign(self):
        done = self.complete(["unshare", "--pid", "--fork", *run(["echo", "ran"])])
        self.assertEqual(done.stdout, "ran\n")
        self.assertRegex(done.stderr, "unprotected: /proc is not mounted")


class Limits(Recovering):
    def test_recovers_with_no_home(self):
        del self.env["HOME"]
        self.env["XDG_STATE_HOME"] = "/proc/none"
        self.recovers(self.start(run(victim("raises"))))

    def test_recovers_where_pidfd_getfd_is_refused(self):
        self.recovers(self.start(forbidding("pidfd_getfd") + run(victim("raises"))))

    def test_declines_under_a_filter_of_its_own(self):
        self.declines(self.start(run(python(FILTER + "    forbid(b'clone', KILL); crash()"))),
                      "seccomp filter")

    def test_declines_at_the_limit_on_processes(self):
        self.declines(self.start(run(python("""
            import resource
            resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
            if not os.getuid():
                os.setuid(65534)
            crash()
        """))), "limit on processes")

    @needs_root
    def test_declines_when_the_memory_is_closed(self):
        command = run(python("libc.prctl(4, 0); crash()"), reprieve=self.share(REPRIEVE))
        self.declines(self.start(command, **NOBODY), "undumpable")

    def test_says_what_to_do_where_ptrace_is_forbidden(self):
        done = self.complete(forbidding("ptrace") + run(TRACED, "--quiet"))
        self.assertEqual(done.stdout, "0\n")
        self.assertRegex(done.stderr, "runs unprotected: a seccomp filter forbids ptrace; allow")

    def test_says_when_it_is_traced_already(self):
        done = self.complete(run(run(TRACED)))
        self.assertEqual(done.stdout, "1\n")
        self.assertIn("traces it already", done.stderr)


@needs_root
class SetId(Case):
    def as_nobody(self, command, *options):
        return self.complete(run(command, *options, reprieve=self.share(REPRIEVE)), **NOBODY)

    def setUp(self):
        super().setUp()
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("the temporary folder is mounted nosuid")

    def test_runs_with_its_rights_and_a_notice(self):
        program = self.share("/usr/bin/id", 0o6755)
        for command in [program], ["sh", "-c", "./id; true"]:
            done = self.as_nobody(command)
            self.assertRegex(done.stdout, r"uid=65534.* euid=0\(root\) egid=0")
            self.assertRegex(done.stderr, r"^reprieve: id\[\d+\] is set-id, so it runs unprotected")

    def test_keeps_its_arguments_and_environment(self):
        self.share("/usr/bin/env", 0o4755)
        script = self.folder / "script"
        script.write_text(f"#!{self.folder}/env -S printf [%s]\n")
        script.chmod(0o755)
        for command in ["./env", "A=b c"], ["./script", "", "x y"]:
            done = self.as_nobody(command, "--quiet")
            self.assertEqual((done.stdout, done.stderr),
                             (self.complete(command, **NOBODY).stdout, ""))

    def test_file_capabilities_are_kept(self):
        program = self.share("/bin/grep")
        # Revision 2, effective, with CAP_NET_RAW permitted.
        os.setxattr(program, "security.capability", bytes.fromhex("0100000200200000" + "00" * 12))
        done = self.as_nobody([program, "CapEff", "/proc/self/status"])
        self.assertEqual(done.stdout, "CapEff:\t0000000000002000\n")

    def test_stays_protected_where_it_gains_nothing(self):
        done = self.complete(run([self.share("/bin/grep", 0o4755), *TRACED[1:]]))
        self.assertEqual((done.stdout, done.stderr), ("1\n", ""))

    def test_an_unreadable_one_gets_a_notice(self):
        self.assertIn("execute-only", self.as_nobody([self.share("/usr/bin/id", 0o4711)]).stderr)

    def test_works_below_a_change_of_user_that_the_tracer_cannot_follow(self):
        command = ["setpriv", "--reuid=65534", "env", self.share("/usr/bin/id", 0o4755), "-u"]
        done = self.complete(["setpriv", "--bounding-set=-sys_ptrace", *run(command)])
        self.assertEqual(done.stdout, "0\n")
        self.assertRegex(done.stderr, r"env\[\d+\] is execute-only or another user's")


class LettingGo(Case):
    def test_except_by_name_path_or_script(self):
        script = self.folder / "job"
        script.write_text("#!/bin/sh\n" + " ".join(f"'{word}'" for word in TRACED) + "\n")
        script.chmod(0o755)
        for name, traced in ("grep", 0), ("/bin/grep", 0), ("job", 0), ("./job", 0), ("gre", 1):
            done = self.complete(run(["env", "./job"], "--except=other", f"--except={name}"))
            self.assertEqual((done.stdout, done.stderr), (f"{traced}\n", ""), name)

    def test_an_excepted_debugger_can_trace(self):
        command = ["sh", "-c", "strace -qq -o /dev/null true; echo $?"]
        self.assertNotEqual(self.complete(run(command)).stdout, "0\n")
        self.assertEqual(self.complete(run(command, "--except=strace")).stdout, "0\n")

    def test_detach_lets_go_of_every_thread_unnoticed(self):
        session = self.start(run(["sh", "-c", '"$@"; echo $?; read a', "sh", *python("""
            import select
            for _ in range(20):
                threading.Thread(target=time.sleep, args=(999,), daemon=True).start()
            poll = select.epoll()
            poll.register(0, select.EPOLLIN)
            say(os.getpid())
            say(libc.epoll_wait(poll.fileno(), ctypes.create_string_buffer(16), 1, 999999))
            input()
        """)]))
        pid = session.line()
        done = self.complete([REPRIEVE, "detach", pid])
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual({status_of(tid, "TracerPid") for tid in os.listdir(f"/proc/{pid}/task")},
                         {"0"})
        self.assertEqual([session.ask(), session.line()], ["1", "0"])
        self.assertNotEqual(session.tracer, 0)

    def test_detach_keeps_a_stopped_job_stopped_and_ends_the_tracer(self):
        session = self.start(run(["cat"]))
        self.assertEqual(session.ask("up"), "up")
        tracer = session.tracer
        os.kill(session.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, session.pid, os.WSTOPPED)
        subprocess.run([REPRIEVE, "detach", str(session.pid)], check=True)
        wait_for(lambda: has_ended(tracer), "the tracer to end")
        wait_for(lambda: status_of(session.pid, "State")[0] == "T", "the job to be stopped")
        os.kill(session.pid, signal.SIGCONT)
        self.assertEqual(session.ask("on"), "on")

    def test_detach_refuses_what_is_not_ours(self):
        session = self.start(["cat"])
        done = self.complete([REPRIEVE, "detach", str(session.pid)])
        self.assertEqual(done.returncode, 1)
        self.assertIn("is not under `reprieve run`", done.stderr)
        session.finish()
        self.assertIn("no process", self.complete([REPRIEVE, "detach", str(session.pid)]).stderr)

    @needs_root
    def test_detach_refuses_another_user(self):
        session = self.start(run(["cat"]))
        session.ask("up")
        done = self.complete([self.share(REPRIEVE), "detach", str(session.pid)], **NOBODY)
        self.assertIn("another user", done.stderr)
        self.assertNotEqual(session.tracer, 0)


if __name__ == "__main__":
    tap.main()
