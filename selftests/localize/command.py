#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The command as its users meet it: its messages, its page, and its installation."""
import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import tap
from harness import HERE, LOCALIZE, TOP, TOY, TOY_PROFILE, localize, parsed, toy_arguments

SELECT = (HERE / "planted/select.js").read_text()
FEW = "--count=30"


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name, text, encoding="utf-8"):
        path = self.folder / name
        path.write_bytes(text.encode(encoding))
        return path

    def refuses(self, arguments, message, status=1, **options):
        result = localize(*arguments, **options)
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertRegex(result.stderr, message)


class Refusals(Case):
    def test_no_difference(self):
        self.refuses(toy_arguments("none", test=HERE / "planted/select.js"),
                     'shows no difference: with and without the JIT it prints "208"')

    def test_no_difference_because_the_engine_rejects_the_test(self):
        self.refuses(toy_arguments("select", test=self.file("t.js", "nonsense")),
                     "exits with 1. The engine says: toy: stopped")

    def test_no_profile(self):
        self.refuses([HERE / "planted/select.js", "--", TOY], "no profile fits .*--profile")

    def test_no_symbols(self):
        subprocess.run(["strip", "-o", self.folder / "bare", TOY], check=True)
        self.refuses(toy_arguments("select", engine=self.folder / "bare"),
                     "symbol graph_new.* not stripped")

    def test_no_engine_and_no_test(self):
        self.refuses(toy_arguments("select", engine="/no/engine"), "no such program")
        self.refuses(toy_arguments("select", test="/no/test.js"), "cannot read /no/test.js")

    def test_no_valgrind(self):
        self.refuses(toy_arguments("select"), "install the package valgrind",
                     env={"PATH": str(self.folder)})

    def test_a_test_that_hangs(self):
        self.refuses(toy_arguments("select", "--timeout=0.3",
                                   test=self.file("t.js", SELECT + "while (1);")),
                     "t.js hangs without the JIT.*--timeout")

    def test_a_test_that_is_not_repeatable(self):
        test = self.file("t.js", "console.log(process.pid)")
        self.refuses([test, "--", "node"], "does not behave the same twice")

    def test_no_passing_variant(self):
        self.refuses(toy_arguments("select", "--count=0"), "no passing variant.*--variant")

    def test_files_that_are_too_large_or_in_utf16(self):
        self.refuses(toy_arguments("select", test=self.file("t.js", SELECT + " " * 70000)),
                     "larger than 65536 bytes")
        self.refuses(toy_arguments("select", test=self.file("t.js", SELECT, "utf-16")), "UTF-16")

    def test_faulty_profiles(self):
        for text, message in [("[node]\nid = u32[self + ]", r'\[node\] id: .* wrong at "\]"'),
                              ("[node]\nOpcode = 1", 'unknown entry "Opcode"'),
                              ("[node]\ncount =", r'\[node\] has no "count"'),
                              ("[weights]\n2 = *", "from 0 to 1"),
                              ("format = 2", "format 1")]:
            profile = self.file("p", f"[engine]\nbase = {TOY_PROFILE}\n{text}\n")
            self.refuses(toy_arguments("select", profile=profile), message)

    def test_misuse(self):
        for arguments in ([], ["t.js"], ["t.js", "--"], ["--wrong", "t.js", "--", "node"],
                          ["--jobs=0", "t.js", "--", "node"], ["--budget=nan", "t.js", "--", "x"]):
            self.refuses(arguments, "--help", status=2)

    def test_outputs_that_cannot_be_written(self):
        self.refuses(toy_arguments("select", "--html=/no/page.html"), "cannot write /no/page.html")
        self.refuses(toy_arguments("select", "--keep", self.file("x", "").parent), "not empty")


class Use(Case):
    def test_variants_of_ones_own_are_enough_and_each_ones_fate_is_told(self):
        variants = {"good.js": SELECT.replace("255", "254"), "loop.js": SELECT + "while (1);",
                    "bad.js": SELECT.replace("* 3", "* 5"), "junk.js": "junk"}
        options = [f"--variant={self.file(name, text)}" for name, text in variants.items()]
        result = localize(*toy_arguments("select", "--count=0", "--timeout=2", *options))
        self.assertRegex(result.stdout, r"Functions\n +1 +1.00 +back_select_and\n.* 0/1 passing")
        for message in ("good.js is passing", "bad.js is buggy", "loop.js, which hangs",
                        "junk.js: even without the JIT it prints nothing and exits with 1"):
            self.assertIn(message, result.stderr)

    def test_made_variants_that_hang_are_stopped_and_counted(self):
        test = self.file("t.js", "function f(a) { return a & 255; }\n"
                                 "console.log(f(200));\nwhile (0);")
        result = localize(*toy_arguments("select", "--json", test=test))
        found = parsed(result)
        self.assertEqual(found["functions"][0]["name"], "back_select_and")
        self.assertGreater(found["variants"]["hung"], 0)
        self.assertIn(f"left out {found['variants']['hung']} that hung", result.stderr)

    def test_files_saved_on_windows_give_the_same_ranking(self):
        def windows(text):
            return "\ufeff" + text.replace("\n", " \r\n")
        saved = toy_arguments("select", "--json", FEW,
                              test=self.file("t.js", windows("// é→😀\n" + SELECT)),
                              profile=self.file("p", windows(TOY_PROFILE.read_text())))
        self.assertEqual(parsed(localize(*saved))["functions"],
                         parsed(localize(*toy_arguments("select", "--json", FEW)))["functions"])

    def test_the_page_stands_alone_and_users_text_stays_text(self):
        source = "// <script>alert(1)</script>\n" + (HERE / "planted/rewrite.js").read_text()
        test = self.file("<img src=x>\x1b[2J.js", source)
        result = localize(*toy_arguments("rewrite", "--html", self.folder / "page", test=test))
        page = (self.folder / "page").read_text()
        self.assertNotIn("\x1b", result.stdout + result.stderr)
        self.assertNotRegex(page, "<script|<img|<link| href=")
        self.assertIn("&lt;script&gt;", page)
        ours, theirs = re.findall("<svg.*?</svg>", page, re.S)
        self.assertRegex(ours, 'stroke="#c62828"')
        self.assertIn(">Less<", theirs)
        self.assertRegex(page, "only culprit.*opt_reduce_less<td>changed input 0 of Less")

    def test_an_interrupt_leaves_no_files(self):
        test = self.file("t.js", SELECT + "while (1);")
        scratch = self.folder / "tmp"
        scratch.mkdir()
        with subprocess.Popen([LOCALIZE, *toy_arguments("select", "--timeout=600", test=test)],
                              env={**os.environ, "TMPDIR": scratch}) as process:
            while process.poll() is None and not list(scratch.glob("*/*.js")):
                time.sleep(0.01)
            process.terminate()
        self.assertEqual((process.returncode, list(scratch.iterdir())), (-signal.SIGTERM, []))

    def test_it_runs_from_where_it_is_installed(self):
        subprocess.run(["make", "-s", "install-localize", f"DESTDIR={self.folder}", "PREFIX=/opt"],
                       cwd=TOP, check=True, env={"PATH": os.environ["PATH"]})
        program = self.folder / "opt/libexec/reprieve/reprieve-localize"
        found = parsed(localize(*toy_arguments("select", "--json", FEW), program=program, cwd="/"))
        self.assertEqual(found["functions"][0]["name"], "back_select_and")
        self.refuses([self.file("t.js", ""), "--", "node"], "no difference",
                     program=program)
        self.assertTrue((self.folder / "opt/share/man/man1/reprieve-localize.1").exists())

    def test_it_is_a_verb_of_the_command(self):
        result = localize("localize", "--help", program=TOP / "build/reprieve")
        self.assertIn("TEST.js -- ENGINE", result.stdout)


if __name__ == "__main__":
    tap.main()
