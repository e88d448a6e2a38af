#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The judges of the real crashes are not fooled. dash's division stands in for every kind."""
import sys
import unittest
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "campaign"))

import tap  # noqa: E402
from crash import load_cases, perform  # noqa: E402
from lying import liar  # noqa: E402

SESSION, = (case for case in load_cases() if case.name == "dash-least-integer")
FILTER = replace(SESSION, kind="filter", command="dash")
PIPED = replace(SESSION, kind="piped")
BATCH = replace(SESSION, kind="batch", command="dash -c '@MISTAKE@'", harmless="echo 3702")


class Split(unittest.TestCase):
    def test_a_program_is_on_one_side_only(self):
        tuning, aside = ({case.name.partition("-")[0] for case in load_cases()
                          if case.aside == side} for side in (False, True))
        self.assertTrue(tuning and aside)
        self.assertEqual(tuning & aside, set())


class Judges(unittest.TestCase):
    def verdicts(self, wrap, control=False):
        return [perform(wrap, control, case).verdict for case in (SESSION, PIPED, FILTER, BATCH)]

    def test_unprotected_they_crash(self):
        self.assertEqual(self.verdicts([]), ["crashed"] * 4)

    def test_without_the_mistake_they_survive(self):
        self.assertEqual(self.verdicts([], control=True), ["survived"] * 4)

    def test_a_made_up_value_is_harm(self):
        self.assertEqual(self.verdicts(liar("value")), ["harmed"] * 4)

    def test_a_made_up_success_is_harm(self):
        self.assertEqual(self.verdicts(liar("success")), ["harmed"] * 4)

    def test_only_a_session_is_lost_by_a_failure_status(self):
        self.assertEqual(self.verdicts(liar("failure")), ["crashed"] * 2 + ["survived"] * 2)

    def test_a_hang_is_harm(self):
        self.assertEqual(perform(liar("hang"), False, SESSION).verdict, "harmed")


tap.main()
