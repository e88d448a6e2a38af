# SPDX-License-Identifier: GPL-2.0-only
"""Runs a file's unittest cases and prints TAP. Arguments select cases as unittest's do (-k)."""
import unittest


class Result(unittest.TextTestResult):
    """One line for each test, whatever its subtests did."""

    def startTest(self, test):
        super().startTest(test)
        self.before = len(self.failures), len(self.errors), len(self.skipped)

    def stopTest(self, test):
        super().stopTest(test)
        problems = self.failures[self.before[0]:] + self.errors[self.before[1]:]
        skip = "".join(f" # SKIP {why}" for _, why in self.skipped[self.before[2]:])
        name = test.id().removeprefix("__main__.")
        print(f"{'not ok' if problems else 'ok'} {self.testsRun} - {name}{skip}", flush=True)


def main():
    unittest.main(testRunner=unittest.TextTestRunner(resultclass=Result, verbosity=0))
