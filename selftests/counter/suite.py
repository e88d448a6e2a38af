#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""`ranking=paper` with a hardware counter. Run it through selftests/counter/guest."""
import json
import subprocess

import tap
from backend import Protected
from session import REPRIEVE, TOP, status_of, wait_for

PROGRAMS = TOP / "build/selftests/counter"
# Two rungs of ladder.c, by the frames that a return into each discards.
FAULTS_LATE, SPINS = 3, 4


class Counter(Protected):
    def crash(self, taken_after_us=None, **settings):
        settings = {"mode": "observe", "ranking": "paper", "strategies": "return", **settings}
        ladder = self.protect([PROGRAMS / "ladder"], {"deadline": "30s", **settings})
        if taken_after_us is None:
            ladder.send()
            ladder.finish()
        else:
            wait_for(lambda: status_of(ladder.pid, "Name") == "ladder"
                     and status_of(ladder.pid, "State")[0] == "S", "the ladder's first read")
            with subprocess.Popen([PROGRAMS / "rival", "pins", str(taken_after_us)],
                                  stdout=ladder.process.stdin) as rival:
                ladder.finish()
                rival.kill()
        shown = self.complete([REPRIEVE, "info", "--json", self.record(ladder.pid)["id"]])
        record = json.loads(shown.stdout)
        self.assertTrue(record["candidates"], record["reason"])
        return record

    def rival(self, manner):
        rival = self.start([PROGRAMS / "rival", manner, "0"])
        self.expect(rival, "ready")
        return rival

    def stepped(self, **settings):
        rival = self.rival("pins")
        record = self.crash(**settings)
        rival.process.kill()
        rival.finish()
        self.assertEqual(record["counter"], "steps")
        return record

    @staticmethod
    def results(record):
        """In the order of the ranking."""
        return [(candidate["discarded"], candidate["ending"], candidate["steps"],
                 candidate["reason"]) for candidate in record["candidates"]]

    def rungs(self, record):
        return {discarded: (ending, steps) for discarded, ending, steps, _ in self.results(record)}

    def test_perf_agrees_with_single_steps_on_each_candidate_and_on_the_ranking(self):
        for timeout in (10, 1000, 5000):
            with self.subTest(timeout=timeout):
                record = self.crash(timeout=timeout)
                self.assertEqual(record["counter"], "perf")
                self.assertEqual(self.results(record), self.results(self.stepped(timeout=timeout)))
        self.assertEqual([self.rungs(record)[rung][0] for rung in range(1, 6)],
                         ["faults", "faults", "faults", "timeout", "waits"])

    def test_what_follows_the_limit_does_not_count_however_late_the_overflow(self):
        ending, steps = self.rungs(self.crash(timeout=5000))[FAULTS_LATE]
        self.assertEqual(ending, "faults")
        for timeout, ending, chosen in ((steps // 2, "timeout", FAULTS_LATE),
                                        (steps, "timeout", FAULTS_LATE),
                                        (steps + 1, "faults", SPINS)):
            with self.subTest(timeout=timeout):
                record = self.crash(timeout=timeout)
                self.assertEqual(self.rungs(record)[FAULTS_LATE], (ending, min(steps, timeout)))
                self.assertEqual(record["candidates"][0]["discarded"], chosen)

    def test_the_overflow_ends_a_trial(self):
        """The clock counts instructions. Single steps or the budget would each take over 1 s."""
        record = self.crash(timeout=1000000)
        self.assertEqual(self.rungs(record)[SPINS], ("timeout", 1000000))
        self.assertLess(record["pause_us"], 500000)

    def test_events_that_take_turns_leave_the_count_whole(self):
        alone = self.crash(timeout=20000000)
        self.rival("takes-turns")
        shared = self.crash(timeout=20000000)
        self.assertEqual((shared["counter"], self.results(shared)), ("perf", self.results(alone)))

    def test_a_counter_that_is_taken_at_any_moment_changes_no_result(self):
        alone, kinds = self.crash(), set()
        for tenths in range(1, 16, 2):
            record = self.crash(taken_after_us=alone["pause_us"] * tenths // 10)
            self.assertEqual(self.results(record), self.results(alone), tenths)
            kinds.add(record["counter"])
        self.assertEqual(kinds, {"steps", "perf"})

    def test_the_default_ranking_counts_nothing(self):
        self.assertEqual(self.crash(ranking="evidence")["counter"], "none")

    def test_info_and_doctor_name_the_kind_of_count(self):
        for crash, text in ((self.crash, "by perf"), (self.stepped, "by single steps")):
            self.assertIn(text, self.complete([REPRIEVE, "info", crash()["id"]]).stdout)
        self.assertIn("counted by perf", self.complete([REPRIEVE, "doctor"]).stdout)


if __name__ == "__main__":
    tap.main()
