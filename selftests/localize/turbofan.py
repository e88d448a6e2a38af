#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The shipped V8 profiles and the driver, on the system's Node.js."""
import subprocess
import tempfile
import unittest
from pathlib import Path

import tap
from harness import HERE, TOP, localize, model_and_dump, names, parsed, unmatched_phases

NODE = ["node", "--allow-natives-syntax"]


class Model(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.model, cls.dump = model_and_dump(HERE / "real/stale-maps.js", NODE)

    def test_the_graph_passes_through_every_phase_of_the_dump(self):
        phases, unmatched = unmatched_phases(self.model, self.dump)
        self.assertGreater(len(phases), 10)
        self.assertEqual(unmatched, [])

    def test_a_model_that_lacks_its_replacements_does_not(self):
        history = [change for change in self.model["history"] if change["kind"] != "replace"]
        self.assertTrue(unmatched_phases({**self.model, "history": history}, self.dump)[1])

    def test_the_instructions_are_those_of_the_dump(self):
        sequence = next(phase for phase in self.dump["phases"] if phase["type"] == "sequence")
        blocks = sequence["blocks"]
        dumped = [entry["opcode"].split()[0] for block in blocks for entry in block["instructions"]]
        made = [change["after"].split()[0] for change in self.model["history"]
                if change["kind"] == "create" and "(" in change["after"]]
        self.assertCountEqual(made, dumped)

    def test_reused_memory_is_not_taken_for_nodes(self):
        nodes = {node["object"] for node in self.model["nodes"]}
        self.assertEqual([change for change in self.model["history"] if change["object"] in nodes
                          and not change["function"] or change["after"] == "unnamed"], [])


class Driver(unittest.TestCase):
    def drive(self, sources, *options):
        with tempfile.TemporaryDirectory() as folder:
            tests = [Path(folder, f"{number}.js") for number in range(len(sources))]
            for test, source in zip(tests, sources):
                test.write_text(source)
            subprocess.run(["sh", "-c", '"$@" >out 3>reports', "sh", *NODE,
                            TOP / "build/localize/node-driver.js", *options, *tests],
                           cwd=folder, check=True)
            return Path(folder, "out").read_text(), Path(folder, "reports").read_text()

    def test_it_reports_each_status_and_where_each_output_ends(self):
        self.assertEqual(self.drive([
            "leak = 1; setTimeout(() => console.log('late'), 1)", "throw 1",
            "console.log(typeof leak); process.exit(3); console.log('not here')"]),
            ("late\nundefined\n", "0 5\n1 5\n3 15\n"))

    def test_realms_share_no_prototypes(self):
        sources = ["Array.prototype.x = 1", "console.log([].x)"]
        self.assertEqual(self.drive(sources)[0], "1\n")
        self.assertEqual(self.drive(sources, "--realms")[0], "undefined\n")


class Whole(unittest.TestCase):
    """This V8 has no known bug, so the test's answer is wrong whenever it is optimised."""

    def test_a_test_that_checks_itself_is_loosened_and_compared(self):
        with tempfile.TemporaryDirectory() as folder:
            test = Path(folder, "test.js")
            test.write_text("""const assert = require('assert');
                function probe(x) { return Math.clz32(x) + (%IsBeingInterpreted() ? 0 : 1); }
                %PrepareFunctionForOptimization(probe);
                assert.strictEqual(probe(1), 31);
                %OptimizeFunctionOnNextCall(probe);
                assert.strictEqual(probe(1), 31);""")
            found = parsed(localize("--json", "--count=36", "--jobs=1", "--budget=600", "--keep",
                                    Path(folder, "kept"), test, "--", *NODE))
            self.assertIn("console.log(probe(1), 31)", Path(folder, "kept/0001.js").read_text())
        self.assertEqual(found["with_jit"], "prints nothing and exits with 1")
        self.assertIn("JSIntrinsicLowering::Reduce", " ".join(names(found["functions"])))


if __name__ == "__main__":
    tap.main()
