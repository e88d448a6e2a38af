#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The settings files and the commands around them, with no daemon."""
import os
import re
import shlex
import shutil
from pathlib import Path

import tap
from common import CONTROLS, PATIENT, Rooted
from session import REPRIEVE, TOP

MAIN = "etc/reprieve/reprieve.conf"
SAMPLE = (Path(__file__).parent / "sample.conf").read_text()


class Files(Rooted):
    def meaning(self, content):
        self.write(MAIN, content)
        return [(rule["kind"], rule["name"],
                 [(s["key"], s["value"] if "/bin/" in s["value"] else s["value"].lower())
                  for s in rule["settings"]]) for rule in self.ask("check")]

    def test_a_file_means_the_same_however_it_was_saved(self):
        clean = self.meaning(SAMPLE)
        self.assertEqual(len(clean), 5)
        shouting = re.sub(r"(?m)^\[\w+|^[\w-]+ =( [^/\n]*$)?", lambda m: m[0].upper(), SAMPLE)
        for text in (SAMPLE.replace("\n", "\r\n"), SAMPLE.replace("\n", "\r"), "\ufeff" + SAMPLE,
                     SAMPLE.replace(" = ", "=").rstrip(), SAMPLE.replace("\n", " \t\n\n\t  "),
                     SAMPLE.replace("= observe", '=\xa0"observe"'),
                     SAMPLE.replace("[unit ", "[ unit\t ").replace("e]", "e ]"), shouting):
            self.assertEqual(self.meaning(text), clean, text)

    def test_a_bad_file_is_refused_with_its_name_line_and_cause(self):
        for line, cause in (("mdoe = off", 'unknown key "mdoe"; the nearest is "mode"'),
                            ("process_budget = 1", 'the nearest is "process-budget"'),
                            ("mode = recovr", "is not one of off, observe, recover"),
                            ("mode =", "is not one of"),
                            ("faults = null, wlid", '"wlid" is not one of'),
                            ("deadline = 5", "is not a time"),
                            ("deadline = 2min", "is not between 1ms and 60s"),
                            ("budget = 10", "is not a rate"),
                            ("budget = 99999999999/s", "at most"),
                            ("cores = no", "line 1 has already set cores"),
                            ("unit redis]", "neither KEY = VALUE nor"),
                            ("[unit redis", "does not end with ]"),
                            ("[unit]", "has no name"),
                            ("[service redis]", "is not one of system, cgroup, unit"),
                            ("[program redis]", "starts with /"),
                            ("after-recovery = mail root", "full path"),
                            ("handler = /bin/true", "a colon"),
                            ("handler = bus: /bin/a 'b", "is not closed")):
            path = self.write(MAIN, f"cores = yes\r\n\r\n{line}\r\n")
            self.assertRegex(self.refusal("check"), f"{path}:3: .*{re.escape(cause)}")

    def test_a_file_that_is_no_text_or_too_long_is_refused(self):
        self.write(MAIN, SAMPLE.encode("utf-16"))
        self.assertIn("UTF-16", self.refusal("check"))
        self.assertIn("at most 1 MiB", self.refusal("check", "/dev/zero"))

    def test_a_file_that_others_may_write_is_refused(self):
        self.write(MAIN, "mode = recover").chmod(0o666)
        self.assertIn("others than root may write it", self.refusal("check"))

    def test_status_names_the_rule_behind_each_setting(self):
        self.write(MAIN, "mode = off\nbudget = 1/s\n[unit db]\nmode = observe\ncores = no")
        late = self.write(MAIN + ".d/20-b.conf", "\n[unit db.service]\nmode = recover")
        self.write(MAIN + ".d/10-a.conf", "[unit db.service]\nmode = off")
        self.write(MAIN + ".d/30-c.conf.dpkg-old", "nonsense")
        status = self.ask("status", "db.service")
        self.assertEqual(status["rule"], f"[unit db.service] in {late}:2")
        self.assertEqual({s["key"]: s["value"] for s in status["settings"]},
                         {"mode": "recover", "budget": "1/s", "cores": "no"})
        self.assertEqual(self.ask("status", "web.service")["mode"], "off")


class Targets(Rooted):
    def mode(self, target):
        return self.ask("status", target)["mode"]

    def test_each_kind_of_target_can_be_set_and_reverted(self):
        for target in ("db.service", "/", "cgroup:/a/b", PATIENT):
            for verb, mode in (("enable", "recover"), ("disable", "off"), ("revert", "observe")):
                self.assertIn("not running", self.reprieve(verb, target).stderr)
                self.assertEqual(self.mode(target), mode)
        self.reprieve("enable", "ab" * 6)
        self.assertEqual(self.mode(f"/system.slice/docker-{'ab' * 32}.scope"), "recover")

    def test_only_runtime_changes_are_lost_at_a_reboot(self):
        self.reprieve("enable", "a.service", "b.service")
        self.reprieve("disable", "--runtime", "a.service")
        self.assertEqual(self.mode("a.service"), "off")
        shutil.rmtree(self.root / "run")
        self.assertEqual([self.mode("a.service"), self.mode("b.service")], ["recover"] * 2)

    def test_a_program_is_found_through_a_link_and_named_literally(self):
        for name in ("a*", "it's #1", 'a "b" c]'):
            (self.folder / name).touch()
            self.reprieve("enable", f"./{name}")
            self.assertEqual(self.mode(self.folder / name), "recover")
        (self.folder / "ab").touch()
        self.assertEqual(self.mode("./ab"), "observe")
        (self.folder / "link").symlink_to("ab")
        self.reprieve("enable", self.folder / "link")
        self.assertEqual(self.mode("./ab"), "recover")

    def test_a_mistaken_target_changes_nothing(self):
        forged = self.folder / "x]\nmode = off\n[system\033"
        forged.touch()
        for target in ("/usr/bin/no-such-thing", "no-such-thing", "", forged):
            result = self.complete([REPRIEVE, "enable", "a.service", target])
            self.assertTrue(result.returncode)
            self.assertNotRegex(result.stderr, CONTROLS)
        self.assertEqual(self.ask("check"), [])

    def test_the_stop_needs_no_good_settings_and_outlasts_a_reboot(self):
        if os.path.exists("/sys/module/reprieve"):
            self.skipTest("it would switch this machine's own module")
        self.write(MAIN, "nonsense")
        self.assertIn("nothing was changed", self.refusal("disable", "/"))
        self.reprieve("off")
        shutil.rmtree(self.root / "run")
        self.assertTrue(self.ask("status", status=1)["off"])
        self.reprieve("on")
        self.assertFalse(self.ask("status", status=1)["off"])

    def test_the_boot_option_is_a_stop(self):
        for line, off in (("ro reprieve.off", True), ("reprieve.off=1 ro", True),
                          ("reprieve.off=0", False), ("xreprieve.off", False)):
            self.write("proc/cmdline", line + "\n")
            self.assertEqual(self.ask("status")["off"], off, line)


class Command(Rooted):
    def complete_word(self, line):
        words = shlex.join([REPRIEVE, *line.split(" ")])
        return self.complete(["bash", "-c", f"""
            . {shlex.quote(str(TOP))}/userspace/cli/completion.bash
            COMP_WORDS=({words}) COMP_CWORD={line.count(" ") + 1}
            _reprieve "${{COMP_WORDS[0]}}"; printf '%s\n' "${{COMPREPLY[@]}}" """]).stdout.split()

    def test_every_verb_has_help_completion_and_a_place_in_the_manual(self):
        manual = (TOP / "userspace/cli/reprieve.1.scd").read_text()
        verbs = self.complete_word("")
        self.assertLessEqual({"list", "info", "debug", "export", "status", "doctor"}, set(verbs))
        for verb in verbs:
            self.assertIn(f"*{verb}*", manual)
            if verb not in ("detach", "localize"):
                self.assertIn(f"reprieve {verb}", self.reprieve(verb, "--help").stdout)
                self.assertEqual(self.complete_word(f"{verb} --js"), ["--json"], verb)

    def test_every_setting_is_in_the_manual(self):
        manual = (TOP / "userspace/daemon/reprieve.conf.5.scd").read_text()
        own = {"--except", "--quiet", "--verbose", "--json", "--help"}
        for option in set(self.complete_word("run --")) - own:
            self.assertIn(f"*{option[2:]}*", manual)

    def test_mistakes_are_named(self):
        for words, hint in ((["stauts"], 'the nearest is "status"'), (["-x"], '"-x"'),
                            (["list", "--since", "soon"], "is not a time"),
                            (["--pid"], "needs a value"), (["enable"], "takes TARGET")):
            self.assertIn(hint, self.refusal(*words, status=2))

    def test_doctor_says_what_is_missing_and_what_mends_it(self):
        self.write("boot/vmlinuz-9.1", "")
        self.write("boot/vmlinuz-9.2", "")
        self.write("lib/modules/9.2/modules.dep", "updates/dkms/reprieve.ko.xz:\n")
        self.write("sys/kernel/security/lockdown", "none integrity [confidentiality]\n")
        findings = self.ask("doctor", status=1)
        self.assertLessEqual({"lockdown", "daemon"},
                             {f["check"] for f in findings if f["state"] == "missing"})
        self.assertEqual([f["detail"] for f in findings if f["check"] == "kernels"],
                         ["9.1 is installed, and has no module"])
        self.assertTrue(all(f["remedy"] for f in findings if f["state"] != "ok"))


tap.main()
