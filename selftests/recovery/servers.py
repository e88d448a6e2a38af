#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Which way out a server is given, and when none. $BACKEND is ptrace (the default) or module."""
import signal
import socket

import tap
from behaviour.backend import Protected
from session import PATIENCE, TOP, has_ended, wait_for

SUBJECTS = TOP / "build/selftests/recovery"


class Servers(Protected):
    def serve(self, *words, program="server"):
        (self.folder / "sock").unlink(missing_ok=True)
        self.server = self.protect([SUBJECTS / program, "sock", *words])
        self.expect(self.server, "ready")
        self.bystander, self.user = self.connect(), self.connect()

    def connect(self):
        link = socket.socket(socket.AF_UNIX)
        self.addCleanup(link.close)
        link.settimeout(PATIENCE)
        link.connect(str(self.folder / "sock"))
        self.assertEqual(self.ask(link, "get 1"), "value 7")
        return link

    def ask(self, link, request):
        link.sendall(request.encode() + b"\n")
        return link.recv(100).decode().strip()

    def start_monitor(self):
        monitor = self.enterContext(socket.socket(socket.AF_UNIX))
        monitor.bind(str(self.folder / "monitor"))
        monitor.listen()

    def hangs_up(self, request, later="get 2"):
        self.assertEqual(self.ask(self.user, request), "")
        self.assertEqual(self.ask(self.bystander, later), "value 14", self.server.errors)

    def dies(self, request):
        self.assertEqual(self.ask(self.user, request), "")
        self.assertEqual(self.server.finish(), -signal.SIGSEGV)

    def test_the_client_is_hung_up_on(self):
        for kind in "loop", "threads":
            with self.subTest(kind):
                self.serve(kind)
                self.hangs_up("get 0")

    def test_a_fault_in_the_loop_itself_goes_round_it(self):
        self.serve("flat", program="rounds")
        self.hangs_up("get 0")

    def test_the_next_round_begins_where_the_clients_are_listed(self):
        self.serve("lists", program="rounds")
        self.hangs_up("get 0")

    def test_the_set_up_ahead_of_the_loop_is_not_run_again(self):
        self.serve("hurries", program="rounds")
        self.dies("get 0")

    def test_no_drop_leaves_a_loop_that_no_return_gets_back_into(self):
        self.serve("strict", program="rounds")
        self.hangs_up("get 0")
        self.assertIn("go on to the next", self.record(self.server.pid)["action"])

    def test_not_where_an_event_is_told_only_once(self):
        self.serve("edges", program="rounds")
        self.dies("get 0")

    def test_nor_is_the_frame_discarded_that_holds_such_events(self):
        self.serve("batches", program="rounds")
        self.hangs_up("get 0")
        self.serve("batches-of-edges", program="rounds")
        self.dies("get 0")

    def test_a_socket_that_is_not_there_is_no_third_party(self):
        self.serve("loop")
        self.hangs_up("notify 0")

    def test_one_that_is_there_may_be(self):
        self.start_monitor()
        self.serve("loop")
        self.dies("notify 0")

    def test_a_server_that_would_only_be_asked_to_read_is_none(self):
        self.start_monitor()
        self.serve("loop")
        self.hangs_up("fetch 0")

    def test_one_that_is_sent_another_request_or_would_speak_first_is(self):
        self.start_monitor()
        for request in "post 0", "call 0":
            with self.subTest(request):
                self.serve("loop")
                self.dies(request)

    def test_it_never_gets_the_next_reply(self):
        self.serve("loop")
        self.hangs_up("get 0\nget 5")

    def test_a_client_that_no_trial_answers_is_found(self):
        self.serve("loop")
        self.hangs_up("touch 0")

    def test_each_kind_of_lock_is_released(self):
        for held, needed in [("mutex",) * 2, ("write", "read"), ("read", "write"), ("spin",) * 2,
                             ("semaphore",) * 2, ("stripe",) * 2]:
            with self.subTest(held):
                self.serve("threads")
                self.hangs_up(f"{held} 0", later=f"{needed} 2")

    def test_its_own_end_of_a_connection_is_no_third_party(self):
        self.serve("loop")
        self.hangs_up("wake 0")

    def test_a_server_that_sleeps_until_the_clock_says_to_poll(self):
        self.serve("ticks", program="timers")
        self.hangs_up("get 0")

    def test_no_loop_is_left_spinning(self):
        self.serve("loop")
        self.dies("hurry 0")

    def test_no_home_made_lock_is_left_held(self):
        self.serve("threads")
        self.dies("tally 0")

    def test_an_assertion_that_would_fail_again_and_again(self):
        self.serve("threads")
        self.hangs_up("insist 0")

    def test_a_request_that_no_plain_probe_takes_to_its_end(self):
        self.serve("loop")
        self.hangs_up("build 0")

    def test_a_file_of_the_pid_or_of_shared_memory_is_no_data(self):
        for name in "server.pid", "server.shm":
            with self.subTest(name):
                self.serve("loop", name)
                self.hangs_up("touch 0")

    def test_a_mapped_file_of_locks_is_no_data(self):
        for name in "data-shm", "lock.mdb":
            with self.subTest(name):
                self.serve("loop", name)
                self.hangs_up("stamp 0")

    def test_work_in_the_background_has_no_client_to_hang_up_on(self):
        self.serve("loop")
        self.assertEqual(self.ask(self.user, "queue 0"), "value queued")
        wait_for(lambda: "the chore failed" in self.server.errors or has_ended(self.server.pid),
                 "the chore")
        self.assertEqual(self.ask(self.user, "get 2"), "value 14", self.server.errors)

    def test_a_read_is_recovered_beside_a_journal(self):
        self.serve("loop", "journal")
        self.hangs_up("get 0")

    def test_a_write_is_not(self):
        self.serve("loop", "journal")
        self.dies("add 0")

    def test_nor_one_that_would_wait_in_a_streams_buffer(self):
        self.serve("loop", "journal")
        self.dies("note 0")

    def test_nor_one_that_is_stored_into_a_mapping_of_the_file(self):
        self.serve("loop", "journal")
        self.dies("stamp 0")

    def test_nor_one_that_the_probes_miss_by_taking_an_error_path(self):
        self.serve("loop", "journal")
        self.dies("commit 0")

    def test_nor_one_that_is_put_off_until_the_clock_says_so(self):
        for clock in "clock_gettime", "gettimeofday", "time", "timerfd":
            with self.subTest(clock):
                self.serve("waits", clock, program="timers")
                self.hangs_up("get 0")
                self.user = self.connect()
                self.dies("add 0")

    def test_nor_one_that_a_replica_would_miss(self):
        self.serve("loop")
        self.assertEqual(self.ask(self.bystander, "follow"), "value following")
        self.dies("add 0")

    def test_nor_one_that_it_would_be_sent_later(self):
        self.serve("waits", program="timers")
        self.assertEqual(self.ask(self.connect(), "follow"), "value following")
        self.hangs_up("get 0")
        self.user = self.connect()
        self.dies("add 0")

    def test_a_file_named_like_a_log_is_one_only_if_it_tells_the_time(self):
        for request in "add 0", "note 0":
            with self.subTest(request):
                self.serve("loop", "data.log")
                self.hangs_up("visit 0")
                self.user = self.connect()
                self.dies(request)

    def test_it_may_tell_it_in_seconds(self):
        self.env["EPOCH"] = "1"
        self.serve("loop", "access.log")
        self.hangs_up("visit 0")


tap.main()
