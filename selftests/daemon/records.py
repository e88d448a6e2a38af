#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Budgets, handlers, records and the commands that read them, under `reprieve run`."""
import json

import tap
from both import Both
from common import PATIENT, Rooted
from session import run


class Run(Both, Rooted):
    GDB_OPTIONS = []

    def protect(self, program, settings, prefix=(), **options):
        return self.start(run([*prefix, program], *(f"--{s}" for s in settings)), **options)

    def crash(self, name):
        session = self.patient(program=self.copy(name))
        self.survives(session)
        session.finish()
        return session.pid

    def test_list_filters(self):
        one, two = self.crash("one"), self.crash("two")
        for words, pids in (([], [one, two]), (["-n1"], [two]), (["--pid", one], [one]),
                            (["--program=two"], [two]), (["--program=./one"], [one]),
                            (["--since", "1h ago"], [one, two]), (["--since=2999-01-01"], []),
                            (["--until=yesterday"], []), (["-u", "no-such.service"], [])):
            self.assertEqual([r["pid"] for r in self.ask("list", *words)], pids, words)
        self.assertIn("no record", self.refusal("info", "../x"))
        self.assertIn("give more of it", self.refusal("info", ""))

    def test_records_are_private_and_under_the_state_folder(self):
        self.env["XDG_STATE_HOME"] = str(self.folder / "state")
        self.crash("one")
        store = self.folder / "state/reprieve"
        self.assertEqual([p.stat().st_mode & 0o777 for p in (store, *store.glob("*.jsonl"))],
                         [0o700, 0o600])

    def test_recovery_needs_no_store(self):
        self.env["HOME"] = "/proc/no-such-folder"
        self.survives(self.patient())

    def test_a_damaged_record_is_left_out_and_named(self):
        self.crash("one")
        (self.folder / ".local/state/reprieve/0000000000.0.jsonl").write_text('{"version":1,"i')
        result = self.reprieve("list", "--json")
        self.assertEqual(len(json.loads(result.stdout)), 1)
        self.assertIn("damaged", result.stderr)

    def test_export_names_the_packages_of_the_builds_that_crashed(self):
        self.crash("one")
        self.share("/bin/true")
        (self.folder / "true").rename(self.folder / "one")
        files = {f["path"].rsplit("/", 1)[1]: f for f in self.ask("export")["files"]}
        version = self.complete(["dpkg-query", "-Wf${Version}", files["libc.so.6"]["package"]])
        self.assertEqual(files["libc.so.6"]["package_version"], version.stdout)
        self.assertFalse(files["one"]["installed"])
        self.assertNotIn("patient.c", self.reprieve("info").stdout)

    def test_a_fault_in_generated_code_points_to_localize(self):
        session = self.patient("mode=observe")
        self.dies(session, "generated")
        self.assertIn("reprieve localize", self.reprieve("info").stdout)

    def test_the_emergency_stop_holds_here_too(self):
        session = self.patient(program=PATIENT)
        self.write("run/reprieve/off", "")
        self.dies(session)
        self.assertIn("switched off", self.record(session.pid)["reason"])


tap.main()
