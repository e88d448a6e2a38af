// SPDX-License-Identifier: GPL-2.0-only
/* Text that a crashed program has a hand in: its files in /proc, its names and its output. */
#include <assert.h>
#include <json-c/json.h>
#include <libiberty/libiberty.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend/ptrace/headroom.h"
#include "backend/ptrace/proc.h"
#include "base/text.h"
#include "policy/subject.h"
#include "trial/output.h"

/* The linker puts these in place of their namesakes, so that every file of the kernel's is this. */
static const char *content;
static size_t content_size;

FILE *__real_fopen(const char *path, const char *mode);

FILE *__wrap_fopen(const char *path, const char *mode)
{
	if (content && (!strncmp(path, "/proc/", 6) || !strncmp(path, "/sys/", 5)))
		return fmemopen((void *)content, content_size, "r");
	return __real_fopen(path, mode);
}

ssize_t __wrap_pread(int fd, void *buffer, size_t size, off_t offset)
{
	memcpy(buffer, content, MIN(size, content_size));
	return MIN(size, content_size);
}

ssize_t __wrap_file_read(int folder, const char *name, char *buffer, size_t size)
{
	ssize_t got = __wrap_pread(-1, buffer, size - 1, 0);

	buffer[got] = '\0';
	return got;
}

static void as_proc(const char *data, size_t size)
{
	struct mapping *mappings = NULL;
	static struct subject subject;
	struct proc_status status;
	pid_t pid = getpid();

	content = data;
	content_size = size;
	proc_status(pid, &status);
	proc_catches(pid, SIGSEGV);
	proc_mappings(pid, &mappings);
	proc_size(pid);
	headroom_of(pid);
	if (!subject_read(&subject, pid)) {
		assert(!strchr(subject.cgroup, '\n'));
		subject_is_main(&subject);
		subject_veto(&subject);
	}
	free(mappings);
	content = NULL;
}

static void as_name(const char *data, size_t size)
{
	char *name = xmemdup(data, size, size + 1), safe[64];
	json_object *string = json_object_new_string(name), *again;
	const char *json = text_serialize(string, 0);

	text_escape(safe, 8 + size % (sizeof(safe) - 8), name);
	assert(!strpbrk(safe, "\n\r\033") && !strcmp(TEXT(safe), safe));
	again = json_tokener_parse(json);
	assert(again && !strpbrk(json, "\n\r\033"));
	json_object_put(again);
	json_object_put(string);
	free(name);
}

static void fill(struct text *text, const char *data, size_t size)
{
	text->size = size;
	memcpy(text->bytes, data, MIN(size, sizeof(text->bytes)));
}

/* What one trial printed, against what another did. */
static void as_output(const char *data, size_t size)
{
	static const char message[] = "oops";
	struct text a, b;

	fill(&a, data, size / 2);
	fill(&b, data + size / 2, size - size / 2);
	assert(output_weight(&a) <= a.size);
	assert(!output_is_silent(&a, &b, NULL) || output_is_silent(&a, &b, message));
	assert(!output_prompt_follows(&a) || output_has_prompt(&a));
	assert(!output_prompt_holds(&a, message) || output_holds(&a, message));
	assert(!output_begins(&a, &a));
	output_begins(&a, &b);
	output_extends(&a, &b);
	output_same(&a, &b);
	output_paints(&a);
	output_is_prose(&a);
	output_overlaps(&a, &b, &a);
	output_labels(&a, message);
	output_embeds(&a, &b, message);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	as_proc(data, size);
	as_name(data, size);
	as_output(data, size);
	return 0;
}
