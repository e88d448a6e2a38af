#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Programs that use libreprieve, under recovery. $BACKEND is ptrace (the default) or module."""
import platform
import signal

import session
import tap
from behaviour.backend import Protected

BUILD = session.TOP / "build"
# arm64 divides by zero without a fault.
BY_ZERO = "0" if platform.machine() == "aarch64" else "crash: reprieve: arithmetic fault"


class Library(Protected):
    def launch(self, program, *args, **settings):
        return self.protect([str(BUILD / program), *args], settings)

    def converse(self, running, *exchanges):
        for request, reply in exchanges:
            self.assertEqual(running.ask(request), reply, running.errors)
        self.assertEqual(running.finish(), 0)

    def check_request_loop(self, program):
        self.converse(self.launch(program),
                      ("divide 12 4", "3"),
                      ("length size", "crash: reprieve: null pointer access"),
                      ("length shape", "4"),
                      ("triangle -1", "crash: reprieve: stack overflow"),
                      ("triangle -1", "crash: reprieve: stack overflow"),
                      ("divide 1 0", BY_ZERO),
                      ("triangle 4", "10"))

    def test_the_request_loop_outlives_each_of_its_bugs(self):
        self.check_request_loop("examples/request-loop")

    def test_it_does_when_linked_statically_and_stripped(self):
        self.check_request_loop("selftests/lib/request-loop-stripped")

    def test_observing_recovers_nothing(self):
        running = self.launch("examples/request-loop", mode="observe")
        self.assertEqual(running.ask("length size"), "")
        self.assertEqual(running.finish(), -signal.SIGSEGV)

    def check_destructors(self, *args):
        crashes = [("null", "destroyed, crash: reprieve: null pointer access"),
                   ("throw", "destroyed, crash: reprieve: uncaught C++ exception"),
                   ("assert", "destroyed, crash: reprieve: failed assertion"),
                   ("recurse", "destroyed, crash: reprieve: stack overflow")]
        self.converse(self.launch("selftests/lib/crasher", *args),
                      *crashes * 2, ("rest", "destroyed, done"))

    def test_destructors_run_after_each_kind_of_crash(self):
        self.check_destructors()

    def test_they_do_in_a_thread(self):
        self.check_destructors("thread")

    def test_a_range_keeps_its_faults_before_and_after_a_crash(self):
        touch = ("touch", "destroyed, closed: ")
        crash = ("null", "destroyed, crash: reprieve: null pointer access")
        self.converse(self.launch("selftests/lib/crasher", "range"),
                      crash, touch, touch, crash, touch)

    def test_a_fault_that_a_handler_repairs_is_no_crash(self):
        text = "some text\n" * 300000
        running = self.launch("examples/growing-file", "file")
        running.send(text[:-1])
        self.assertEqual((running.finish(), running.errors), (0, ""))
        self.assertTrue((self.folder / "file").read_text() == text)


if __name__ == "__main__":
    tap.main()
