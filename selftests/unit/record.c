// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "base/text.h"
#include "record/field.h"
#include "record/metrics.h"
#include "record/store.h"

static char folder[32];

static int make_folder(void **state)
{
	snprintf(folder, sizeof(folder), "/tmp/reprieve-store-XXXXXX");
	return !mkdtemp(folder);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int remove_folder(void **state)
{
	return nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static json_object *make(uid_t uid, pid_t pid, uint64_t site)
{
	static struct subject subject = { .dumpable = true };
	static struct report report = { .verdict = VERDICT_RESUME, .frame_count = 8 };

	subject.uid = uid;
	subject.pid = pid;
	report.site = site;
	snprintf(subject.program, sizeof(subject.program), "/bin/%" PRIu64, site);
	return record_make(&(struct occasion){ &subject, "module", .signo = SIGSEGV }, &report);
}

static int add(uid_t uid, pid_t pid, uint64_t site)
{
	json_object *record = make(uid, pid, site);
	int err = store_add(folder, 0700, record, -1);

	json_object_put(record);
	return err;
}

static json_object *scan(void)
{
	json_object *summaries = json_object_new_array();

	assert_int_equal(store_scan(folder, "", summaries), 0);
	return summaries;
}

/* The C library is the judge of what is UTF-8, and of what is a control. */
static void any_bytes_become_one_line_of_text(void **state)
{
	static const char alphabet[] =
		"a\\\"\n\033\x7f\x80\x9b\xa8\xae\xc0\xc2\xe2\xed\xa0\xf0\xf4\xff";
	unsigned int seed = 1;

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	for (int round = 0; round < 20000; round++) {
		char raw[13] = "", safe[40];
		wchar_t wide[sizeof(safe)];
		size_t length;

		for (size_t i = 0; i < sizeof(raw) - 1; i++)
			raw[i] = alphabet[rand_r(&seed) % (sizeof(alphabet) - 1)];
		text_escape(safe, 8 + rand_r(&seed) % (sizeof(safe) - 8), raw);
		length = mbstowcs(wide, safe, ARRAY_SIZE(wide));
		assert_in_range(length, 1, sizeof(safe));
		for (size_t i = 0; i < length; i++)
			assert_false(iswcntrl(wide[i]));
		assert_string_equal(TEXT(safe), safe);
	}
	assert_string_equal(TEXT("caf\xc3\xa9 \xe2\x80\xa8"), "caf\xc3\xa9 \\xe2\\x80\\xa8");
}

static void repeats_are_counted_together(void **state)
{
	json_object *summaries, *record;

	for (int i = 0; i < 100; i++)
		assert_int_equal(add(0, 1000 + i / 2, 1), 0);
	summaries = scan();
	assert_int_equal(array_length(summaries), 1);
	record = store_load(json_object_array_get_idx(summaries, 0));
	assert_int_equal(field_number(record, "count"), 100);
	assert_int_equal(array_length(field_get(record, "stack")), 8);
	assert_int_equal(array_length(field_get(record, "processes")), STORE_MAX_PROCESSES);
	for_each_item(process, field_get(record, "processes"))
		assert_int_equal(field_number(process, "count"), 2);
	json_object_put(record);
	json_object_put(summaries);
}

static void a_full_store_drops_the_records_of_whoever_has_most(void **state)
{
	json_object *summaries;
	int quiet = 0;

	assert_int_equal(add(1001, 1, 0), 0);
	for (int site = 1; site < STORE_MAX_RECORDS + 20; site++)
		assert_int_equal(add(1002, 1, site), 0);
	summaries = scan();
	assert_int_equal(array_length(summaries), STORE_MAX_RECORDS);
	for_each_item(summary, summaries)
		quiet += field_number(summary, "uid") == 1001;
	assert_int_equal(quiet, 1);
	json_object_put(summaries);
}

static void a_killed_writer_tears_no_record(void **state)
{
	unsigned int seed = 1;

	assert_int_equal(add(0, 1, 0), 0);
	for (int round = 0; round < 50; round++) {
		json_object *summaries;
		pid_t writer = fork();

		if (!writer)
			for (int i = 0;; i++)
				add(0, i, i % 4);
		assert_true(writer > 0);
		usleep(rand_r(&seed) % 5000);
		kill(writer, SIGKILL);
		waitpid(writer, NULL, 0);
		summaries = scan();
		for_each_item(summary, summaries) {
			json_object *record = store_load(summary);

			assert_int_equal(array_length(field_get(record, "stack")), 8);
			json_object_put(record);
		}
		json_object_put(summaries);
	}
}

static void metrics_are_bounded_and_lose_no_count(void **state)
{
	static struct metrics metrics;
	uint64_t total = 0;

	for (int site = 0; site < 1000; site++) {
		json_object *record = make(0, 1, site);

		metrics_count(&metrics, record);
		json_object_put(record);
	}
	assert_int_equal(metrics.series_count, METRICS_MAX_SERIES + 1);
	for (unsigned int i = 0; i < metrics.series_count; i++)
		total += metrics.series[i].count;
	assert_int_equal(total, 1000);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_become_one_line_of_text),
		IN_FOLDER(repeats_are_counted_together),
		IN_FOLDER(a_full_store_drops_the_records_of_whoever_has_most),
		IN_FOLDER(a_killed_writer_tears_no_record),
		cmocka_unit_test(metrics_are_bounded_and_lose_no_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
