#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Which way out is chosen, and when none is. $BACKEND is ptrace (the default) or module."""
import itertools
import json
import os
import pty
import select
import signal
import termios

import tap
from behaviour.backend import Protected
from session import PATIENCE, REPRIEVE, TOP, wait_for

SUBJECTS = TOP / "build/selftests/recovery"
NULL = "reprieve: null pointer access"
DEEP, UNSET = "-1", "999"


class Recorded(Protected):
    def candidates(self):
        incident = self.record(self.session.pid)["id"]
        shown = self.complete([REPRIEVE, "info", "--json", incident]).stdout
        return json.loads(shown)["candidates"]


class Sessions(Recorded):
    def begin(self, *words, program="session", settings=None):
        self.session = self.protect([SUBJECTS / program, *words], settings)
        self.assertEqual(self.session.prompt(), "")
        self.assertEqual(self.session.tell("2"), "value 14" if "counts" not in words else "value 2")

    def survives(self, mistake, shown="", complaint=""):
        self.assertEqual(self.session.tell(mistake), shown, self.session.errors)
        self.assertIn(complaint, self.session.errors)
        self.assertEqual(self.session.tell("3"), "value 21")

    def dies(self, mistake, of=signal.SIGSEGV):
        self.assertIsNone(self.session.tell(mistake), self.session.errors)
        self.assertEqual(self.session.finish(), -of)

    def choice(self):
        return self.candidates()[0]


class Strategies(Sessions):
    def test_a_raiser_reports_our_message(self):
        self.begin("raises")
        self.survives("0", complaint=f"error: {NULL}")
        self.assertEqual((self.choice()["strategy"], self.choice()["grade"]), ("sbet", "reported"))

    def test_a_reporters_result_is_returned(self):
        self.begin("forwards")
        self.survives("0", shown=f"Error: {NULL}")

    def test_a_live_jmp_buf_is_entered(self):
        self.begin("jumps", settings={"strategies": "ftet"})
        self.survives("0", complaint="interrupted")

    def test_a_throw_of_the_programs_own_type_releases_its_lock(self):
        self.begin(program="own_type")
        self.survives("0", shown=f"problem: {NULL}")
        self.survives(UNSET, shown="problem: reprieve: uncaught C++ exception")

    def test_a_throw_that_is_made_of_the_programs_own_strings(self):
        self.begin(program="own_string")
        self.survives("0", shown=f"problem: {NULL}")

    def test_a_command_with_no_error_path_is_dropped(self):
        self.begin("drops")
        self.survives("0")
        self.assertEqual(self.choice()["grade"], "dropped")
        wait_for(lambda: "null pointer access" in self.session.errors, "word of the failure")

    def test_the_rest_of_a_dropped_line_does_not_run(self):
        self.begin("words", program="tool")
        self.survives("0 !")

    def test_a_call_through_a_null_pointer(self):
        self.begin("raises")
        self.survives(UNSET, complaint=f"error: {NULL}")

    def test_frames_without_cfi(self):
        self.begin("raises", program="session-no-cfi")
        self.survives("0", complaint=f"error: {NULL}")

    def test_a_frame_of_generated_code(self):
        self.begin("generated")
        self.survives("0", complaint=f"error: {NULL}")

    def test_a_static_program(self):
        self.begin("raises", program="session-static")
        self.survives("0", complaint=f"error: {NULL}")

    def test_a_trusted_handler_that_gives_up(self):
        self.begin("repairs")
        self.survives("0", complaint=f"error: {NULL}")


class HiddenErrors(Sessions):
    def raises(self, style, mistake="0", message=NULL):
        self.begin(style, program="errors", settings={"strategies": "sbet"})
        self.survives(mistake, complaint=f"error: {message}")

    def test_a_raiser_that_only_other_code_calls(self):
        self.raises("prints")

    def test_a_raiser_that_seems_to_return(self):
        self.raises("hooks")

    def test_a_raiser_that_takes_an_object_made_of_the_text(self):
        self.raises("wraps", message=f"wrapped {NULL}")

    def test_a_failure_that_is_reported_by_errno(self):
        self.begin("perrors", program="errors", settings={"strategies": "return"})
        self.survives("0", shown="cannot look it up: Bad address")

    def test_a_failure_whose_report_must_first_be_loaded(self):
        self.begin("loads", program="errors", settings={"strategies": "return", "deadline": "10s"})
        self.survives("0", complaint="error: there is no such key")

    def test_a_command_whose_success_would_start_a_program(self):
        self.begin("spawns", program="errors", settings={"strategies": "return"})
        self.survives("0", complaint="error: no such key")

    def test_an_overflow_under_frames_that_repeat_too(self):
        self.raises("nests", DEEP, "reprieve: stack overflow")

    def test_an_overflow_under_a_prompt_that_runs_in_the_very_same_frames(self):
        self.raises("interprets", DEEP, "reprieve: stack overflow")

    def test_a_raiser_that_takes_a_number_and_can_return(self):
        self.begin(program="numbers", settings={"strategies": "sbet"})
        self.survives("0", complaint="E7")

    def test_no_handler_that_answers_with_a_default(self):
        self.begin("defaults", program="errors", settings={"strategies": "sbet"})
        self.dies("0")

    def test_no_report_whose_line_goes_on_with_a_result(self):
        self.begin("mutters", program="errors")
        self.assertNotIn("value", self.session.tell("0") or "")

    def test_nor_one_that_is_only_printed_ahead_of_another_result(self):
        self.begin("describes", program="errors", settings={"strategies": "sbet,return"})
        self.assertNotIn("counted", self.session.tell("0") or "")

    def test_a_jump_through_a_null_entry_of_a_table(self):
        self.raises("switches")

    def test_a_null_call_under_a_handler_that_only_reports(self):
        self.raises("reports")

    def test_a_raiser_that_unwinds_for_longer_than_a_trial_lasts(self):
        self.raises("unwinds", DEEP, "reprieve: stack overflow")

    def test_no_error_after_which_the_command_goes_on(self):
        self.begin("shrugs", program="errors", settings={"strategies": "sbet"})
        self.dies("0")

    def test_nor_one_after_which_the_rest_of_the_line_runs_in_frames_like_the_old(self):
        self.begin("reparses", program="errors", settings={"strategies": "sbet"})
        self.dies("0")

    def test_no_error_that_would_swallow_the_next_command(self):
        for style in "resynchronises", "always-resynchronises":
            with self.subTest(style):
                self.begin(style, program="errors", settings={"strategies": "sbet"})
                self.dies("0")


class Manners(Sessions):
    def raises(self, style, shown="", message=NULL):
        self.begin(style, program="manners", settings={"strategies": "sbet"})
        self.survives("0", shown, complaint=message)

    def test_a_message_that_comes_a_letter_at_a_time(self):
        self.raises("spells")
        self.assertIn("our message", self.choice()["reason"])

    def test_an_error_path_that_asks_what_is_mapped(self):
        self.raises("checks")

    def test_a_remark_on_the_error_is_no_result(self):
        self.raises("remarks", "(in the last line of input)")

    def test_nor_is_a_heading(self):
        self.raises("heads", "heading")

    def test_a_debugger_that_opens_on_top_of_the_stack(self):
        self.raises("debugs", "debugger")

    def test_a_division_in_software_but_no_signal_that_is_passed_on(self):
        self.raises("divides", message="reprieve: arithmetic fault")
        self.dies(UNSET, of=signal.SIGFPE)

    def test_a_report_that_sets_a_flag_and_so_stops_the_command(self):
        self.begin("flags", program="talker", settings={"strategies": "sbet"})
        self.survives("0", complaint=f"error: {NULL}")

    def test_what_was_waiting_to_be_flushed_is_no_result(self):
        self.begin("echoes", program="talker")
        self.survives("0", f"you typed zero\n{NULL}")

    def test_a_wait_for_the_thread_that_reads_is_a_wait_for_input(self):
        for way in "polls", "locks":
            with self.subTest(way):
                self.begin(way, program="delegate")
                self.survives("0")

    def test_a_question_is_no_report(self):
        self.begin("asks", program="talker", settings={"strategies": "sbet"})
        self.dies("0")

    def test_nor_is_one_whose_answer_another_thread_reads(self):
        self.begin("asks", program="delegate", settings={"strategies": "sbet"})
        self.dies("0")
        self.assertIn("asks a question", json.dumps(self.candidates()))

    def test_nor_is_a_message_with_a_result_on_its_line(self):
        self.begin("runs-on", program="talker")
        self.assertNotIn("accessnothing", self.session.tell("0") or "")

    def test_nor_is_one_in_the_place_of_an_empty_result(self):
        self.begin("embeds", program="talker")
        self.assertNotIn("value", self.session.tell("0") or "")

    def test_nor_is_one_in_a_field_of_a_row(self):
        self.begin("splices", program="talker")
        self.assertNotIn("[0,", self.session.tell("0") or "")

    def test_what_a_way_to_die_would_save_is_no_write_of_the_command(self):
        self.begin("panics", program="talker")
        self.survives("0")
        self.assertFalse((self.folder / "rescue").exists())

    def test_no_return_from_an_overflow_that_stops_the_next_command(self):
        self.begin("nests", program="talker", settings={"strategies": "return"})
        self.dies(DEEP)
        self.assertIn("misread", json.dumps(self.candidates()))


class Leftovers(Sessions):
    def test_what_cannot_be_given_back(self):
        for style in "once", "flocks", "locks-range", "exports-by-stream":
            with self.subTest(style):
                self.begin(style, program="leftovers")
                self.dies("0")

    def test_files_that_memory_does_not_depend_on(self):
        for style in "exports", "scribbles":
            with self.subTest(style):
                self.begin(style, program="leftovers")
                self.survives("0", complaint=f"error: {NULL}")

    def test_no_return_past_a_live_jmp_buf(self):
        self.begin("chains", program="leftovers", settings={"strategies": "return"})
        self.dies("0")
        self.assertIn("jmp_buf", json.dumps(self.candidates()))

    def test_a_frame_is_taken_out_of_its_ring(self):
        self.begin("enlists", program="leftovers", settings={"strategies": "return"})
        self.survives("0")

    def test_signals_are_unblocked(self):
        self.begin("blocks", program="leftovers", settings={"strategies": "return"})
        self.survives("0")

    def test_half_a_line_is_dropped_on_a_pipe_too(self):
        self.begin("half-prints", "by-lines", program="leftovers")
        self.survives("0", complaint=f"error: {NULL}")

    def test_no_frame_that_many_pointers_lead_to(self):
        self.begin("points-thrice", program="leftovers", settings={"strategies": "return"})
        self.dies("0")
        self.assertIn("a frame that is gone", json.dumps(self.candidates()))

    def test_no_descriptor_left_open_for_each_turn_of_a_recursion(self):
        self.begin("includes", program="leftovers", settings={"strategies": "return"})
        self.dies(DEEP)
        self.assertIn("descriptor", json.dumps(self.candidates()))

    def test_those_that_only_read_a_file_are_closed(self):
        self.begin("loads", program="leftovers", settings={"strategies": "return"})
        for _ in range(3):
            self.survives(DEEP)
        self.assertLess(len(os.listdir(f"/proc/{self.session.pid}/fd")), 30)
        self.assertEqual(self.session.finish(), 0)

    def test_its_innermost_turn_may_fail_as_if_no_descriptor_were_left(self):
        self.begin("sources", program="leftovers", settings={"strategies": "return"})
        self.survives(DEEP)

    def test_a_static_that_was_being_made_is_made_again(self):
        self.begin(program="statics")
        self.survives("0")


class Library(Sessions):
    def test_a_regular_expression_that_overflows_gives_its_lock_back(self):
        self.begin("matches", program="library")
        self.survives(DEEP)

    def test_a_lock_of_the_librarys_own_is_released(self):
        self.begin("dates", program="library")
        self.survives("0")

    def test_sscanf_has_no_lock_to_release(self):
        self.begin("scans", program="library")
        self.survives("0")

    def test_printf_leaves_no_handler_for_the_threads_exit_to_call(self):
        self.begin("prints", program="library")
        self.survives("0")
        self.assertEqual(self.session.finish(), 0)

    def test_a_thread_that_does_all_its_work_within_pthread_once(self):
        self.begin("prints", "once", program="library")
        self.survives("0")


class Recursions(Sessions):
    def test_an_error_that_each_turn_passes_on_for_longer_than_a_trial_lasts(self):
        self.begin("evaluates", program="recursions", settings={"strategies": "sbet"})
        self.survives(DEEP, complaint="error: reprieve: stack overflow")
        self.assertEqual(self.choice()["ending"], "timeout")

    def test_a_stale_pointer_into_its_middle_stands_in_no_way(self):
        self.begin("remembers", program="recursions")
        self.survives(DEEP)

    def test_the_first_turn_may_be_the_one_that_waits(self):
        self.begin("sources", program="recursions")
        self.survives(DEEP)

    def test_a_count_that_the_prompt_resets_is_still_state(self):
        self.begin("resets", program="recursions")
        self.dies(DEEP)
        self.assertIn("keeps state for each turn", json.dumps(self.candidates()))

    def test_a_jump_whose_clean_up_only_other_code_shows(self):
        self.begin("nests", program="recursions")
        self.survives(DEEP)

    def test_a_slow_raiser_is_given_the_code_of_the_one_that_it_ends_in(self):
        self.begin("codes", program="recursions")
        self.survives(DEEP)

    def test_also_if_it_is_busy_for_a_while_before_it_counts_down(self):
        self.begin("codes", "450", program="recursions", settings={"deadline": "10s"})
        self.survives(DEEP)

    def test_once_a_failure_is_seen_to_unwind_slowly_no_other_turn_is_tried(self):
        self.begin("dawdles", program="recursions")
        self.survives(DEEP)
        self.assertEqual([each["ending"] for each in self.candidates()].count("timeout"), 1)


class Shortcuts(Sessions):
    def test_an_exception_through_every_turn(self):
        self.begin("throws", program="climbs", settings={"strategies": "ftet"})
        self.survives(DEEP, complaint="error: reprieve: stack overflow")

    def test_a_failure_that_every_turn_passes_on(self):
        self.begin("fails", program="climbs", settings={"strategies": "return"})
        self.survives(DEEP, complaint="error: it has failed")
        self.assertLess(self.choice()["discarded"], 10)

    def test_none_for_a_failure_that_would_take_too_long(self):
        self.begin("fails", "slowly", program="climbs", settings={"strategies": "return"})
        self.survives(DEEP, complaint="error: it has failed")
        self.assertGreater(self.choice()["discarded"], 1000)


class Keepers(Sessions):
    def test_a_history_of_commands_is_no_data(self):
        self.begin("saves", ".keeper_history", program="keeper")
        self.survives("0")

    def test_nor_is_a_log_of_text_that_it_has_begun_itself(self):
        self.begin("transcribes", "keeper.log", program="keeper")
        self.survives("0")

    def test_any_other_file_is(self):
        for words in [("saves", "history.db"), ("saves", "order_history.db"),
                      ("replaces", "keys"), ("transcribes", "keys"), ("journals", "keeper.log")]:
            with self.subTest(words):
                self.begin(*words, program="keeper")
                self.dies("0")

    def test_so_is_one_that_is_written_only_if_a_trials_calls_are_true_to_life(self):
        for style in "peeks", "seeks-socket", "draws", "draws-again":
            with self.subTest(style):
                self.begin(style, program="doubter")
                self.dies("0")
                self.assertIn("about to write a file", json.dumps(self.candidates()))

    def test_streams_that_have_been_moved_as_a_c_shell_moves_them(self):
        self.begin("moves", program="keeper")
        self.survives("0", complaint="error 7")

    def test_no_error_after_which_a_blank_line_brings_another_prompt(self):
        self.begin("quotes", program="keeper", settings={"strategies": "sbet"})
        self.dies("0")
        self.assertIn("unready", json.dumps(self.candidates()))


class Remnants(Sessions):
    def test_no_drop_whose_first_repeat_is_unlike_the_second(self):
        self.begin("lags", program="remnants", settings={"strategies": "return"})
        self.dies("0")
        self.assertEqual({each["reason"] for each in self.candidates()},
                         {"the program would misread its next command"})

    def test_no_result_beside_a_report(self):
        self.begin("falls-back", program="remnants")
        self.survives("0")
        self.assertIn("prints a result too", json.dumps(self.candidates()))

    def test_a_line_in_a_log_is_no_report(self):
        self.begin("logs", program="remnants")
        self.survives("0")
        self.assertEqual(self.choice()["grade"], "dropped")
        self.assertIn("only to a log", json.dumps(self.candidates()))

    def test_nor_is_one_word(self):
        self.begin("denies", program="remnants", settings={"strategies": "return"})
        self.survives("0")
        self.assertIn("one word", json.dumps(self.candidates()))

    def test_a_programs_own_allocator_is_known_by_its_name(self):
        self.begin("allocates", program="remnants")
        self.dies("0")
        self.assertIn("allocator", self.record(self.session.pid)["reason"])

    def test_no_exception_that_a_stream_would_swallow(self):
        self.begin(program="streams", settings={"strategies": "ftet"})
        self.dies("0")
        self.assertIn("a C++ stream", json.dumps(self.candidates()))

    def test_what_a_raiser_would_save_is_no_write_of_the_command(self):
        self.begin("dumps", program="remnants")
        self.survives("0")
        self.assertFalse((self.folder / "dump").exists())

    def test_no_error_after_which_every_command_hangs(self):
        self.begin("queues", program="remnants", settings={"strategies": "sbet"})
        self.dies("0")

    def test_nor_one_after_which_only_that_command_hangs(self):
        self.begin("retries", program="remnants", settings={"strategies": "sbet"})
        self.dies("0")

    def test_nor_one_whose_check_the_deadline_cuts_short(self):
        self.begin("rereads", program="remnants", settings={"strategies": "sbet", "deadline": "1s"})
        self.dies("0")

    def test_an_answer_that_was_cut_short_in_the_library_is_not_whole(self):
        self.begin("cuts", program="remnants", settings={"strategies": "return"})
        self.assertIn(NULL, self.session.tell("0"))

    def test_the_start_of_an_answer_is_no_prompt(self):
        session = self.protect([SUBJECTS / "remnants", "buffers"], {"strategies": "return"})
        self.assertEqual((session.ask("2"), session.ask("0")), ("value 14", ""))
        self.assertEqual(session.finish(), -signal.SIGSEGV)


class Muddles(Sessions):
    def declines(self, style, reason, strategy="sbet"):
        self.begin(style, program="muddles", settings={"strategies": strategy})
        self.dies("0")
        self.assertIn(reason, json.dumps(self.candidates()))

    def test_a_command_that_the_next_line_would_finish(self):
        self.declines("finishes", "unready")

    def test_a_repeat_that_only_complains(self):
        self.declines("complains", "misread")

    def test_a_next_command_that_never_stops_printing(self):
        self.declines("rambles", "misread")

    def test_a_prompt_for_the_rest_of_a_command(self):
        self.declines("quotes", "misread", "return")

    def test_a_repeat_that_fails_another_assertion(self):
        self.begin("insists", program="muddles")
        self.dies("0", signal.SIGABRT)
        self.assertIn("misread", json.dumps(self.candidates()))

    def test_a_jump_that_answers_like_a_return_which_was_found_muddled(self):
        self.declines("grows", "misread", "return,ftet")

    def test_an_error_that_every_later_line_brings_too(self):
        self.declines("sticks", "misread", "return,sbet")

    def test_a_prompt_that_was_left_unfinished(self):
        self.declines("garbles", "never filled in", "return")

    def test_a_report_that_never_ends(self):
        self.declines("never-ends", "it runs on")


class Loops(Sessions):
    def test_a_fault_in_the_loop_itself_goes_round_it(self):
        self.begin("itself", program="loops")
        self.survives("0")
        self.assertEqual(self.choice()["strategy"], "continue")

    def test_but_the_next_round_may_do_no_more_than_prompt(self):
        self.begin("minds", program="loops", settings={"strategies": "continue"})
        self.dies("0")
        self.assertIn("more than prompt", json.dumps(self.candidates()))

    def test_nothing_of_the_rest_of_that_round_is_kept(self):
        self.begin("remembers", program="loops")
        self.assertEqual((self.session.tell("0"), self.session.tell("4")), ("", "value 14"))

    def test_the_loop_may_lie_outside_a_frame_that_is_made_for_each_round(self):
        self.begin("rounds", program="loops", settings={"strategies": "continue"})
        self.survives("0")
        self.assertEqual(self.choice()["discarded"], 1)

    def test_but_no_reader_is_left_with_the_rest_of_its_line_to_come(self):
        self.begin("reads", program="loops", settings={"strategies": "continue"})
        self.dies("1!3")

    def test_a_step_that_is_left_out_may_stop_its_command_short_of_the_answer(self):
        self.begin("steps", program="loops", settings={"strategies": "return"})
        self.survives("0")
        self.assertIn("short of its answer", self.choice()["reason"])

    def test_but_not_a_command_that_has_none(self):
        self.begin("steps", "quietly", program="loops", settings={"strategies": "return"})
        self.dies("0")

    def test_a_trial_reads_back_its_scratch_file(self):
        self.begin("spools", program="loops")
        self.survives("0")

    def test_a_timeout_that_the_kernel_refuses_is_no_wait(self):
        self.begin("waits", program="loops")
        self.dies("0")

    def test_to_look_for_input_between_sleeps_is_to_wait(self):
        self.begin("naps", program="loops")
        self.survives("0", shown=NULL)


class Interrupts(Sessions):
    def interrupt(self, style):
        self.begin(style, program="interrupts", settings={"strategies": "interrupt"})

    def test_a_handler_that_jumps(self):
        self.interrupt("jumps")
        self.survives("0")

    def test_a_flag_whose_words_follow_our_message(self):
        self.interrupt("flags")
        self.survives("0", shown=f"{NULL}\nyou have interrupted me")

    def test_none_that_is_not_seen_to_stop_the_command(self):
        for style in "stores", "ignores", "quits", "asks":
            with self.subTest(style):
                self.interrupt(style)
                self.dies("0")

    def test_none_that_ends_at_a_prompt_of_its_own(self):
        self.interrupt("debugs")
        self.dies("0")
        self.assertIn("no probe has shown", json.dumps(self.candidates()))

    def test_none_that_signals_another_process(self):
        self.interrupt("passes-on")
        self.dies("0")

    def test_none_that_loses_the_commands_that_were_read_ahead(self):
        for style, status, last in ("jumps", 0, "value 14"), ("purges", -signal.SIGSEGV, "value 7"):
            with self.subTest(style):
                session = self.protect([SUBJECTS / "interrupts", style],
                                       {"strategies": "interrupt"})
                session.process.stdin.write(b"1\n0\n2\n")
                self.assertEqual(session.finish(), status)
                self.assertRegex(session.process.stdout.read().decode(), f"{last}\n> $")


class Threads(Sessions):
    def test_an_overflow_inside_malloc_again_and_again(self):
        for words in ["raises"], ["raises", "in-a-thread"]:
            with self.subTest(words):
                self.begin(*words)
                for _ in range(3):
                    self.survives(DEEP, complaint="error: reprieve: stack overflow")

    def test_a_null_lock_is_recovered_but_not_one_that_may_be_half_taken(self):
        self.begin("locks", settings={"faults": "all"})
        self.survives("0", complaint=f"error: {NULL}")
        self.dies(UNSET)

    def test_the_main_thread_reports_a_workers_failure(self):
        self.begin("delegates")
        self.survives("0", complaint="error: the worker failed")


class NothingMadeUp(Sessions):
    def test_no_value(self):
        self.begin("prints", settings={"strategies": "return"})
        self.dies("0")

    def test_no_claim_of_success(self):
        self.session = self.protect([SUBJECTS / "session", "claims"])
        self.session.prompt()
        self.assertEqual((self.session.tell("0"), self.session.tell("3")), ("", "value stored"))

    def test_half_an_answer_is_followed_by_our_message(self):
        for style in "lists", "lists-once":
            with self.subTest(style):
                self.begin(style, program="talker", settings={"strategies": "return"})
                self.survives("0", shown=f"first of two\n\n{NULL}")

    def test_so_is_one_that_no_probe_takes_to_its_end(self):
        self.begin("tallies", program="talker", settings={"strategies": "return"})
        self.survives("0", shown=f"total 12\n{NULL}")

    def test_no_command_whose_repeat_shows_it_half_done(self):
        self.begin("books", program="talker", settings={"strategies": "return"})
        self.dies("0")
        self.assertIn("half done", json.dumps(self.candidates()))

    def test_no_lexer_left_in_the_middle_of_a_command(self):
        self.begin("modal", program="tool")
        self.survives("0")
        self.assertIn("misread", json.dumps(self.candidates()))

    def test_no_half_command_or_lock_that_every_witness_leaves_too(self):
        for style in "joins", "holds":
            with self.subTest(style):
                self.begin(style, program="tool")
                self.dies("0")
                self.assertIn("misread", json.dumps(self.candidates()))

    def test_no_argument_left_for_the_next_command(self):
        self.session = self.protect([SUBJECTS / "tool", "options"])
        self.session.prompt()
        self.dies("show 0")
        self.assertIn("misread", json.dumps(self.candidates()))

    def test_no_depth_left_counted(self):
        self.begin("counts", settings={"strategies": "return"})
        self.dies(DEEP)


class DeliberateStops(Sessions):
    def test_after_a_failed_fsync_whatever_the_settings(self):
        self.begin("syncs", settings={"faults": "all"})
        self.dies("0", of=signal.SIGABRT)

    def test_last_words_make_a_null_store_an_abort(self):
        self.begin("insists")
        self.dies("0")
        self.assertEqual(self.record(self.session.pid)["fault"], "abort")


class Rankings(Sessions):
    def test_the_papers_rule_makes_a_value_up(self):
        self.begin("prints", settings={"ranking": "paper", "strategies": "return"})
        self.survives("0", shown="value 0")
        self.assertEqual(self.choice()["discarded"], 1)
        self.assertEqual(self.choice()["steps"], 1000)

    def test_the_papers_timeout_is_a_setting(self):
        self.begin("prints", settings={"ranking": "paper", "strategies": "fer", "timeout": 50})
        self.survives("0", shown="value 0")
        self.assertEqual((self.choice()["ending"], self.choice()["steps"]), ("timeout", 50))

    def test_the_conservative_rule_runs_no_trial(self):
        self.begin("raises", settings={"ranking": "conservative"})
        self.survives("0", complaint=f"error: {NULL}")
        self.assertEqual(self.choice()["ending"], "untried")

    def test_a_strategy_that_is_left_out_is_not_used(self):
        self.begin("forwards", settings={"strategies": "profile,ftet"})
        self.dies("0")


class Batches(Protected):
    def outcome(self, *words, lines="", program="tool"):
        session = self.protect([SUBJECTS / program, *words])
        session.process.stdin.write(lines.encode())
        return session.finish(), session.process.stdout.read().decode(), session.errors

    def test_its_own_error_path_ends_it(self):
        status, output, errors = self.outcome("checks", "1", "0", "2")
        self.assertEqual((status, output), (3, ""))
        self.assertIn("bad key 0", errors)

    def test_it_is_no_server_for_listening_on_its_way(self):
        self.env["LISTENS"] = "1"
        self.assertEqual(self.outcome("1", "0", "2", program="totals")[:2], (3, ""))

    def test_no_result_comes_out_on_its_way(self):
        status, output, errors = self.outcome("1", "0", "2", program="totals")
        self.assertEqual((status, output), (3, ""))
        self.assertIn(f"fatal: {NULL}", errors)

    def test_no_status_0_with_work_missing(self):
        self.assertEqual(self.outcome("ignores", "1", "0", "2")[:2], (-signal.SIGSEGV, "value 7\n"))

    def test_no_filter_loses_a_line(self):
        self.assertEqual(self.outcome("filter", lines="1\n0\n2\n")[:2],
                         (-signal.SIGSEGV, "value 7\n"))


class Terminals(Recorded):
    def begin(self, *command, echoes=False, settings=None):
        self.master, terminal = pty.openpty()
        self.addCleanup(os.close, self.master)
        modes = termios.tcgetattr(terminal)
        modes[3] &= ~0 if echoes else ~termios.ECHO
        termios.tcsetattr(terminal, termios.TCSANOW, modes)
        script = f'exec "$@" <>{os.ttyname(terminal)} >&0'
        self.session = self.protect(["sh", "-c", script, "sh", SUBJECTS / command[0], *command[1:]],
                                    settings, pass_fds=[terminal])
        os.close(terminal)
        self.assertNotIn("value", self.type(""))

    def type(self, keys):
        """What comes before the next prompt."""
        os.write(self.master, keys.encode())
        shown = b""
        while not shown.endswith(b"> "):
            self.assertTrue(select.select([self.master], [], [], PATIENCE)[0], self.session.errors)
            shown += os.read(self.master, 1)
        return shown[:-2].decode().strip()

    def test_half_a_line_of_output_is_never_shown(self):
        self.begin("leftovers", "half-prints")
        self.assertEqual((self.type("0\n"), self.type("3\n")), ("", "value 21"))

    def test_no_report_stays_in_the_buffer_for_the_next_answer(self):
        for style in "mumbles", "withholds":
            with self.subTest(style):
                self.begin("leftovers", style)
                self.assertEqual((self.type("0\n"), self.type("3\n")), ("", "value 21"))
                self.assertIn("with the next command's answer", json.dumps(self.candidates()))

    def test_the_next_round_of_a_loop_must_prompt_as_the_last_did(self):
        self.begin("loops", "minds", "silently", settings={"strategies": "continue"})
        os.write(self.master, b"0\n")
        self.assertEqual(self.session.finish(), -signal.SIGSEGV)
        self.assertIn("another prompt", json.dumps(self.candidates()))

    def test_the_rest_of_a_line_that_was_being_edited_does_not_run(self):
        self.begin("editor")
        self.assertEqual((self.type("1!3\n"), self.type("2\n")), ("", "value 14"))
        self.assertIn("typed ahead", self.record(self.session.pid)["action"])

    def test_readline_starts_a_new_line(self):
        self.env["TERM"] = "vt100"
        self.begin("completer", echoes=True)
        self.assertNotIn("value", self.type("1\t3\n"))
        self.assertRegex(self.type("2\n"), "value 14")
        # It writes its name by itself, so the notice may come in between.
        self.assertRegex(self.session.errors, f"(?s)readline: .*{NULL}\n")

    def test_so_it_does_once_the_old_line_has_been_accepted(self):
        self.env["TERM"] = "vt100"
        self.begin("completer", echoes=True)
        self.assertNotIn("value", self.type("1!"))
        self.assertRegex(self.type("1000\n"), "value 7000")

    def test_a_screen_editor_is_no_batch_command_to_be_ended(self):
        self.begin("editor", "quits")
        os.write(self.master, b"!")
        self.assertEqual(self.session.finish(), -signal.SIGSEGV)

    def test_a_screen_editor_keeps_what_was_typed_ahead(self):
        self.begin("editor", "screen")
        self.assertRegex(self.type("a!b."), "keys 2$")

    def test_it_is_no_server_for_listening_while_nobody_is_connected(self):
        self.begin("editor", "listens")
        self.assertRegex(self.type("a!b."), "keys 2$")

    def test_an_error_on_its_screen_may_wait_for_a_key(self):
        self.begin("editor", "pauses")
        self.assertRegex(self.type("a! b."), f"(?s){NULL}.*the text again.*keys 2$")

    def test_a_screen_that_is_painted_anew_is_an_answer(self):
        self.begin("editor", "repaints")
        self.assertIn(f"status: {NULL}", self.type("!"))

    def test_a_line_in_a_log_on_the_screen_excuses_no_made_up_value(self):
        self.begin("editor", "logs", settings={"strategies": "sbet"})
        os.write(self.master, b"!")
        self.assertEqual(self.session.finish(), -signal.SIGSEGV)

    def test_no_line_that_has_lost_its_end(self):
        self.begin("remnants", "runs-on")
        os.write(self.master, b"0\n")
        self.assertEqual(self.session.finish(), -signal.SIGSEGV)

    def test_no_line_runs_without_the_key_that_faulted(self):
        self.begin("editor", "keeps")
        os.write(self.master, b"1!3\n")
        self.assertEqual(self.session.finish(), -signal.SIGSEGV)


class Pipes(Protected):
    outcome = Batches.outcome

    def test_no_filter_loses_a_line_for_flushing_each(self):
        self.assertEqual(self.outcome("-each", lines="1\n0\n2\n")[:2],
                         (-signal.SIGSEGV, "value 7\n"))

    def test_what_objects_to_nonsense_takes_commands(self):
        self.assertEqual(self.outcome("-commands", lines="1\n0\n2\n")[:2],
                         (0, "value 7\nvalue 14\n"))

    def test_so_does_what_objects_and_still_ends_well(self):
        for style in "forgives", "statements", "clauses":
            with self.subTest(style):
                self.assertEqual(self.outcome(style, lines="1\n0\n2\n")[:2],
                                 (0, "value 7\nvalue 14\n"))

    def test_a_status_that_vouches_for_each_line_is_not_made_up(self):
        self.assertEqual(self.outcome("resents", lines="1\n0\n2\n")[:2],
                         (-signal.SIGSEGV, "value 7\n"))

    def test_commands_that_were_read_ahead_are_no_part_of_a_trial(self):
        for words, end in itertools.product([[], ["-polls"], ["-cuts"]], ["", "quit\n"]):
            with self.subTest([*words, end]):
                outcome = self.outcome(*words, lines=f"1\n0\n2\n{end}", program="reader")
                self.assertEqual(outcome[:2], (0, f"> value 7\n> \n{NULL}\n> value 14\n> "))

    def test_nor_are_those_that_a_flex_scanner_has(self):
        for program, words, end in itertools.product(["scanner", "scanner-reentrant"],
                                                     [[], ["-eager"]], ["", "quit\n"]):
            with self.subTest([program, words, end]):
                outcome = self.outcome(*words, lines=f"1\n0\n20\n3\n{end}", program=program)
                self.assertEqual(outcome[:2], (0, f"value 7\n\n{NULL}\nvalue 140\nvalue 21\n"))

    def test_nor_is_their_answer_taken_for_that_of_a_command_that_has_none(self):
        outcome = self.outcome("-quiet", lines="1\n0\n2\n", program="reader")
        self.assertEqual(outcome[:2], (0, "value 7\nvalue 14\n"))

    def test_no_report_is_made_that_has_the_next_of_them_skipped(self):
        outcome = self.outcome("-skips", lines="1\n0\n2\n3\n", program="reader")
        self.assertEqual(outcome[0], 0)
        self.assertRegex(outcome[1], "(?s)value 7.*value 14.*value 21")

    def test_no_result_follows_a_report_where_both_go_to_standard_error(self):
        errors = self.outcome(lines="1\n0\n2\n", program="lister")[2]
        self.assertEqual(errors.count("value 7"), 1, errors)

    def test_no_rest_of_a_line_that_was_being_edited_runs(self):
        status, output, _ = self.outcome(lines="00043\n2\n", program="completer")
        self.assertEqual(status, -signal.SIGSEGV, output)

    def test_a_command_that_has_no_answer_loses_none(self):
        self.assertEqual(self.outcome("-settings", lines="1\n0\n2\n")[:2], (0, ""))


tap.main()
