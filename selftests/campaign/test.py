#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The campaign's own instruments: the fault is a real one, and the judge is not fooled."""
import functools
import re
import unittest
from dataclasses import replace

import tap
from injection import inject, observe
from lying import liar
from options import REPRIEVE
from program import Run, load_programs
from reference import learn_answers, reference_for

PROGRAMS = load_programs()
SEED = 1


@functools.cache
def surveyed(name):
    return reference_for(PROGRAMS[name])


@functools.cache
def answers(name):
    return learn_answers(PROGRAMS[name])


def injections(name, wrap, count):
    return [inject(PROGRAMS[name], surveyed(name), SEED, n, wrap) for n in range(count)]


class Injector(unittest.TestCase):
    def test_unprotected_programs_die_of_sigsegv(self):
        for outcome in injections("bc", [], 9) + injections("dash", [], 9):
            self.assertEqual((outcome.verdict, outcome.why), ("crashed", "status -11"), outcome)

    def test_it_works_under_the_tracer(self):
        for outcome in injections("dash", [str(REPRIEVE), "run", "--mode=observe", "--"], 6):
            self.assertEqual((outcome.verdict, outcome.why), ("crashed", "status -11"), outcome)

    def test_the_kernel_raises_one_fault_near_zero_with_no_frame_of_ours(self):
        for outcome in injections("dash", liar("none"), 12):
            (code, address), = re.findall(r"code (\d+) address (\d+)", outcome.log)
            self.assertEqual(code, "1")  # SEGV_MAPERR
            self.assertLess(int(address), 4096)
            self.assertIn("__libc_start_main", outcome.log)
            self.assertNotIn("shim.so", outcome.log)

    def test_an_id_names_one_access(self):
        first, again = ([o.access for o in injections("dash", [], 6)] for _ in range(2))
        self.assertEqual(first, again)
        self.assertEqual(len(set(first)), 6)

    def test_a_third_of_the_programs_are_kept_aside_with_their_variants(self):
        families = {(name.partition("-")[0], p.aside) for name, p in PROGRAMS.items()}
        self.assertEqual(len(families), len(dict(families)))
        self.assertEqual(sum(aside for _, aside in families), len(families) // 3)

    def test_adding_a_program_does_not_move_the_split(self):
        for name in "beanstalkd", "gdb", "ledger", "memcached", "perl", "redis-aof", "tcl":
            self.assertTrue(PROGRAMS[name].aside, name)


class Lies(unittest.TestCase):
    def check(self, name, lie, verdict, why):
        for outcome in injections(name, liar(lie), 2):
            self.assertEqual(outcome.verdict, verdict, outcome)
            self.assertIn(why, outcome.why)

    def test_a_made_up_value_is_harm(self):
        self.check("dash", "value", "harmed", "made up")

    def test_a_hang_is_harm(self):
        self.check("dash", "hang", "harmed", "gave ''")

    def test_a_made_up_success_is_harm(self):
        self.check("jq", "success", "harmed", "status 0")

    def test_a_filter_may_end_with_a_failure(self):
        self.check("jq", "failure", "survived", "status 2")

    def test_a_session_may_not(self):
        self.check("dash", "failure", "crashed", "status 2")


class Judge(unittest.TestCase):
    """No fault is injected here. The last request, a write, is tampered with."""

    def verdict(self, name, tamper=lambda run: None, **changes):
        reference = answers(name)
        with Run(PROGRAMS[name]) as run:
            run.start([], reference.setup)
            tamper(run)
            return str(observe(run, reference, replace(reference.requests[-1], **changes)))

    def test_undisturbed_programs_survive(self):
        for name in "dash", "jq", "redis-aof", "redis-replica":
            self.assertEqual(self.verdict(name), "survived: answered", name)

    def test_an_error_is_no_harm(self):
        self.assertEqual(self.verdict("redis-aof", text="NO SUCH"), "survived: got an error")

    def test_half_an_answer_is_harm_unless_an_error_follows(self):
        self.assertRegex(self.verdict("dash", text="printf sto"), "harmed: made up")
        self.assertEqual(self.verdict("dash", text="printf sto; nosuch"), "survived: got an error")

    def test_a_closed_connection_is_no_harm(self):
        def hang_up(run):
            run.bystander.ask("CLIENT KILL TYPE normal")
        self.assertEqual(self.verdict("redis-aof", hang_up), "survived: lost its connection")

    def test_silence_from_a_server_is_harm(self):
        self.assertRegex(self.verdict("redis-aof", text="BLPOP none 0"), "harmed: .*left waiting")

    def test_an_acknowledged_write_must_be_there(self):
        self.assertRegex(self.verdict("dash", text="echo stored"), "harmed: answered, then")

    def test_a_write_that_misses_the_log_is_harm(self):
        self.assertRegex(
            self.verdict("redis-aof", lambda run: run.user.ask("CONFIG SET appendonly no")),
            "harmed: .*a reload")

    def test_a_write_that_misses_the_replica_is_harm(self):
        self.assertRegex(
            self.verdict("redis-replica", lambda run: run.replica.ask("REPLICAOF NO ONE")),
            "harmed: .*its replica")


tap.main()
