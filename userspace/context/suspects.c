// SPDX-License-Identifier: GPL-2.0-only
#include "context/suspects.h"

#include <unistd.h>

enum {
	MAX_FRAMES = 6,
	OBJECT_INTS = 32,
};

struct finder {
	struct context *context;
	struct suspect *suspects;
	unsigned int count;
	int limit;
	struct table seen;
};

static void scan_object(struct finder *finder, uint64_t object)
{
	struct context *context = finder->context;
	int words[OBJECT_INTS];

	if (object % sizeof(object) || !program_is_data(&context->program, object) ||
	    !program_read(&context->program, object, words, sizeof(words)))
		return;
	for (int i = 0; i < OBJECT_INTS && finder->count < SUSPECTS_MAX; i++) {
		uint64_t address = object + i * sizeof(*words);
		const struct descriptor *descriptor;

		if (words[i] <= STDERR_FILENO || words[i] >= finder->limit)
			continue;
		descriptor = descriptors_get(&context->descriptors, words[i]);
		if (descriptor && descriptor->kind == DESCRIPTOR_ACCEPTED &&
		    !(*table_slot(&finder->seen, address))++)
			finder->suspects[finder->count++] = (struct suspect){ address, words[i] };
	}
}

unsigned int suspects_find(struct context *context, unsigned int loop,
			   struct suspect suspects[SUSPECTS_MAX])
{
	struct finder finder = { context, suspects, 0, descriptors_limit(&context->descriptors) };
	const struct frame *outer = context_frame(context, loop);

	for (unsigned int i = loop; i-- && loop - i <= MAX_FRAMES;) {
		const struct frame *frame = context_frame(context, i);

		/* A register that still holds the loop's value is none of this request's. */
		for (int j = 0; j < ARCH_REGISTERS; j++)
			if ((frame->interrupted || arch.callee_saved & 1UL << j) && j != arch.sp &&
			    frame->regs[j] != outer->regs[j])
				scan_object(&finder, frame->regs[j]);
	}
	table_deinit(&finder.seen);
	return finder.count;
}
