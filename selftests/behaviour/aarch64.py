#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""What only arm64 has. It needs pointer authentication, BTI and 256-bit SVE, as the guest has."""
import json
import resource
import signal

import tap
from backend import Victim
from session import REPRIEVE, wait_for


class Hardware(Victim):
    def declined(self, command, *signals, **settings):
        session = self.working("aarch64", **settings)
        self.assertIsNone(session.tell(command), session.errors)
        self.assertIn(-session.finish(), signals)
        record = self.record(session.pid)
        self.assertEqual(record["verdict"], "declined")
        return record

    def test_a_branch_past_a_landing_pad_is_never_recovered(self):
        self.declined("pad", signal.SIGILL, faults="all")

    def test_nor_a_forged_return_address(self):
        self.declined("forge", signal.SIGSEGV, signal.SIGILL, faults="all")

    def test_a_trap_that_follows_no_test_for_zero_is_an_abort(self):
        self.assertEqual(self.declined("stop 1", signal.SIGTRAP)["fault"], "abort")

    def test_a_tag_alone_makes_no_null_pointer(self):
        self.assertEqual(self.declined("tagged", signal.SIGSEGV)["fault"], "wild")

    def test_a_repaired_fault_keeps_the_sve_registers(self):
        self.assertEqual(self.working("aarch64").tell("sve"), "32")

    def test_gdb_follows_the_signed_return_addresses_of_a_core(self):
        session = self.working("returns")
        resource.prlimit(session.pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)
        self.survives(session, "doubles")
        incident = self.record(session.pid)["id"]
        wait_for(lambda: json.loads(self.complete([REPRIEVE, "info", "--json", incident]).stdout)
                 .get("core"), "a core")
        trace = self.complete(
            [REPRIEVE, "debug", incident, "--", "-batch", "-nx", "-ex", "bt"]).stdout
        self.assertRegex(trace, r"(?s)#0 .*spoil.*#1 .*do_doubles.*#2 .*execute.*#3 .*main")


tap.main()
