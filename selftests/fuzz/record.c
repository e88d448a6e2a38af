// SPDX-License-Identifier: GPL-2.0-only
/* A stored record's file, as it is listed, loaded, repeated and told of a process's end. */
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "record/field.h"
#include "record/store.h"

static char folder[] = "/dev/shm/reprieve-fuzz-XXXXXX", file[PATH_MAX];
static struct trail trail;
static json_object *repeat;

static void clean_up(void)
{
	unlink(file);
	snprintf(file, sizeof(file), "%s/.lock", folder);
	unlink(file);
	rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const struct subject subject = { .pid = 1 };
	static const struct report report;

	if (!mkdtemp(folder) || atexit(clean_up))
		abort();
	repeat = record_make(&(struct occasion){ &subject, "module" }, &report);
	trail_add(&trail, repeat);
	snprintf(file, sizeof(file), "%s/%s.0.jsonl", folder, trail.ids[0]);
	return 0;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	json_object *summaries = json_object_new_array();
	FILE *out = fopen(file, "w");
	char message[TEXT_MAX];

	if (!out || fwrite(data, 1, size, out) != size || fclose(out))
		abort();
	store_scan(folder, "", summaries);
	for_each_item(summary, summaries) {
		json_object *record = store_load(summary);

		record_message(record, message, sizeof(message));
		for_each_item(process, field_get(record, "processes"))
			store_process_lives(process);
		json_object_put(record);
	}
	store_set_fate(folder, &trail, "ended");
	if (store_add(folder, 0700, repeat, -1) || store_scan(folder, "", summaries))
		abort();
	json_object_put(summaries);
	return 0;
}
