// SPDX-License-Identifier: GPL-2.0-only
#include "tracer.h"

#include <pub_tool_libcfile.h>

UWord current_test;

static HChar path[VKI_PATH_MAX + sizeof(TRACE_SUFFIX)];
static UChar buffer[1 << 20];
static SizeT used;

/* The file is not kept open, because the engine shares our descriptors and may close any. */
static void flush(Int flags)
{
	Int fd = VG_(fd_open)(path, VKI_O_WRONLY | VKI_O_CREAT | flags, 0600);

	if (fd < 0 || VG_(write)(fd, buffer, used) != (Int)used) {
		VG_(fmsg)("cannot write %s\n", path);
		VG_(exit)(1);
	}
	VG_(close)(fd);
	used = 0;
}

void output_record(struct record record, const void *bytes)
{
	if (used + sizeof(record) + record.length > sizeof(buffer))
		flush(VKI_O_APPEND);
	VG_(memcpy)(buffer + used, &record, sizeof(record));
	VG_(memcpy)(buffer + used + sizeof(record), bytes, record.length);
	used += sizeof(record) + record.length;
}

void output_begin(const HChar *test)
{
	VG_(snprintf)(path, sizeof(path), "%s" TRACE_SUFFIX, test);
	current_test++;
	output_record((struct record){ RECORD_BEGIN, .value = TRACE_VERSION }, NULL);
	flush(VKI_O_TRUNC);
}

void output_end(Bool overflowed)
{
	output_record((struct record){ RECORD_END, .value = overflowed }, NULL);
	flush(VKI_O_APPEND);
}
