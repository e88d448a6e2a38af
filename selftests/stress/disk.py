#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Recovery needs no disk, and no record is ever torn. $BACKEND is as for behaviour."""
import json
import os
import resource
import subprocess
from pathlib import Path

from session import REPRIEVE, TOP, has_ended, status_of, wait_for
from ward import FULL, MODULE, Ward, in_guest, main

# The calls by which a record and its core are stored, and which of each.
STEPS = [("write", 1), ("renameat", 1), ("sendfile", 1), ("close", 1), ("renameat", 2),
         ("unlinkat", 1), ("close", 2)]


class Disk(Ward):
    def setUp(self):
        super().setUp()
        self.store = Path("/var/lib/reprieve/records") if MODULE else self.folder / "reprieve"
        self.store.mkdir(parents=True, exist_ok=True)
        self.env["XDG_STATE_HOME"] = str(self.folder)

    def begin(self, program="odd"):
        self.admit(program)
        resource.prlimit(self.session.pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)

    def crash(self, *faults):
        for fault in faults:
            self.survives(self.session, fault)
        # The tracer serves a fork only once it has stored what came before.
        self.assertEqual(self.session.tell("fork"), "0")
        self.settle()

    def whole_records(self):
        """Checks every file in the store, and returns how many crashes it tells of."""
        for path in self.store.glob("*.jsonl"):
            self.assertEqual(len([json.loads(line) for line in path.read_text().splitlines()]), 3)
        for path in self.store.glob("*.core"):
            shown = self.complete(["readelf", "-ln", path])
            self.assertEqual((shown.returncode, shown.stderr), (0, ""))
        listed = self.complete([REPRIEVE, "list", "--json"])
        self.assertEqual(listed.stderr, "")
        return sum(record["count"] for record in json.loads(listed.stdout))

    def mount(self, options):
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "store", self.store], check=True)
        self.addCleanup(subprocess.run, ["umount", "--lazy", self.store])

    def remount(self, options):
        subprocess.run(["mount", "-o", f"remount,{options}", self.store], check=True)

    @in_guest
    def test_full_at_any_point(self):
        limits = ["size=4k", "size=12k", "size=24k", "nr_inodes=2", "nr_inodes=3"]
        for limit in limits if FULL else limits[1:2]:
            self.mount(limit)
            self.begin()
            self.crash("null", "null", "assert")
            stored = self.whole_records()
            self.assertFalse(list(self.store.glob(".draft*")))
            if not MODULE:
                self.assertEqual(self.session.errors.count("(reprieve info "), stored, limit)
            self.remount("size=16m,nr_inodes=100")
            self.crash("null")
            self.assertEqual(self.whole_records(), stored + 1, limit)

    @in_guest
    def test_read_only(self):
        self.mount("size=16m")
        self.begin()
        self.crash("null")
        self.remount("ro")
        self.crash("null", "assert")
        self.assertEqual(self.whole_records(), 1)

    def writer(self):
        """The thread that stores records. The daemon starts it before any other."""
        if not MODULE:
            return self.session.tracer
        return sorted(map(int, os.listdir(f"/proc/{self.status()['daemon']['pid']}/task")))[1]

    def restart(self):
        if MODULE:
            wait_for(lambda: Path("/sys/module/reprieve/refcnt").read_text() == "0\n", "its end")
            subprocess.Popen([TOP / "build/reprieved"], stdout=subprocess.DEVNULL,
                             stderr=subprocess.DEVNULL, start_new_session=True)
            wait_for(lambda: self.status()["daemon"], "a new daemon")

    def test_killed_in_mid_write(self):
        for call, which in STEPS if FULL or not MODULE else STEPS[1:2]:
            for path in self.store.glob("*.core"):
                path.unlink()
            self.begin()
            self.settle()
            writer, before = self.writer(), self.whole_records()
            self.start(["strace", "-p", str(writer), "-P", self.store, "-P",
                        self.store / f".draft-{writer}", "-e",
                        f"inject=/^{call}:signal=KILL:when={which}"])
            wait_for(lambda: status_of(writer, "TracerPid") != "0", "strace")
            self.survives(self.session, "null")
            wait_for(lambda: has_ended(writer), f"the kill at {call} {which}")
            self.assertIn(self.whole_records() - before, (0, 1))
            self.restart()
        before = self.whole_records()
        self.begin()
        self.crash("bus")
        self.assertEqual(self.whole_records(), before + 1)
        self.assertFalse(list(self.store.glob(".draft*")))


if __name__ == "__main__":
    main()
