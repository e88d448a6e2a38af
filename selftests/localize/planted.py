#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Bugs planted in the small JIT are found, and its models are what it did."""
import tempfile
import unittest
from pathlib import Path

import tap
from harness import TOY_PROFILE, localize, names, parsed, toy_arguments


def report(bug, *options, **keywords):
    return parsed(localize(*toy_arguments(bug, "--json", *options, **keywords)))


def model(expression):
    with tempfile.NamedTemporaryFile("w", suffix=".js") as test:
        test.write(f"function f(a, b) {{ return {expression}; }}\nconsole.log(f(1, 2));\n")
        test.flush()
        return parsed(localize(*toy_arguments("none", "--model", test=test.name)))


def history(model, entry):
    return [(change["function"], change["kind"], change.get("slot"), change["after"])
            for change in model["history"] if change["object"] == entry["object"]]


class Ranking(unittest.TestCase):
    def test_a_wrong_rewrite_names_its_rule_and_both_nodes(self):
        found = report("rewrite")
        self.assertEqual(found["functions"][0]["name"], "opt_reduce_less")
        self.assertLessEqual({"Less", "Sub"}, set(names(found["nodes"][:3])))
        stacks = [evidence["stack"] for node in found["nodes"][:3] for evidence in node["evidence"]]
        self.assertIn(["graph_set_input", "opt_reduce_less"], [stack[:2] for stack in stacks])
        self.assertNotIn("graph_set_input", names(found["functions"]))

    def test_a_wrong_type_names_the_function_that_only_computed_it(self):
        self.assertIn("opt_type_shr", names(report("type")["functions"][:3]))

    def test_a_wrong_instruction_names_it_and_its_selector(self):
        found = report("select")
        self.assertEqual(found["functions"][0]["name"], "back_select_and")
        self.assertEqual(found["instructions"][0]["name"], "movsx")

    def test_a_crash_in_generated_code_names_the_selector(self):
        found = report("crash")
        self.assertIn("dies of SIGFPE", found["with_jit"])
        self.assertEqual(found["functions"][0]["name"], "back_select_div")
        self.assertEqual(found["instructions"][0]["name"], "idiv")

    def test_an_engine_without_a_driver_gets_a_process_for_each_variant(self):
        with tempfile.TemporaryDirectory() as folder:
            profile = Path(folder, "alone.profile")
            profile.write_text(f"[engine]\nbase = {TOY_PROFILE}\ndrivers =\n")
            found = report("select", "--count=30", profile=profile)
        self.assertEqual(found["functions"][0]["name"], "back_select_and")

    def test_the_seed_decides_the_result_and_the_number_of_jobs_does_not(self):
        first = report("rewrite", "--count=60", "--seed=7")
        self.assertEqual(first, report("rewrite", "--count=60", "--seed=7", "--jobs=1"))
        self.assertNotEqual(first, report("rewrite", "--count=60", "--seed=8"))


class Model(unittest.TestCase):
    def test_a_node_has_each_change_with_the_function_that_decided(self):
        made = model("a * 8")
        parameter, eight, product, *_, three = made["nodes"]
        self.assertEqual(history(made, product), [
            ("parse_binary", "create", None, "Mul"),
            ("parse_binary", "add", 0, parameter["object"]),
            ("parse_binary", "add", 1, eight["object"]),
            ("opt_run", "type", None, "Range(-2147483648, 2147483647)"),
            ("opt_reduce_mul", "replace", 1, three["object"]),
            ("opt_reduce_mul", "opcode", None, "Shl")])
        self.assertEqual(three["origin"], product["object"])

    def test_removed_nodes_stay_and_are_flagged(self):
        removed = [node["name"] for node in model("(a | 0) + b")["nodes"] if node["removed"]]
        self.assertEqual(removed, ["Or"])

    def test_every_operand_has_its_history(self):
        made = model("a < b ? 5 : a + b")
        [choice] = [entry for entry in made["instructions"] if entry["name"] == "cmov"]
        self.assertEqual([step for step in history(made, choice) if step[2] == 3], [
            ("back_select", "add", 3, "virtual:1"), ("back_allocate", "replace", 3, "slot:1")])


if __name__ == "__main__":
    tap.main()
