// SPDX-License-Identifier: GPL-2.0-only
#include "context/suspects.h"

#include <unistd.h>

enum {
	MAX_FRAMES = 6,
	OBJECT_INTS = 32,
	MAX_EPOLL_FD = 128, /* they are made before the clients come */
};

struct finder {
	struct context *context;
	struct suspect *suspects;
	unsigned int count;
	int limit;
	struct table seen;
};

/* Some keep a flag in the low bit of the pointer. */
static bool is_registered(struct context *context, uint64_t object, int fd)
{
	const struct epoll_entry *entries;
	struct descriptor *each;

	for (int cursor = 0;
	     cursor < MAX_EPOLL_FD && (each = descriptors_next(&context->descriptors, &cursor));) {
		size_t count = each->kind == DESCRIPTOR_EPOLL ?
				       descriptors_epoll(&context->descriptors, each, &entries) :
				       0;

		while (count--)
			if (entries[count].fd == fd && (entries[count].data & ~1UL) == object)
				return true;
	}
	return false;
}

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
			finder->suspects[finder->count++] =
				(struct suspect){ address, descriptor->alias,
						  is_registered(context, object, words[i]) };
	}
}

unsigned int suspects_find(struct context *context, unsigned int loop,
			   struct suspect suspects[SUSPECTS_MAX])
{
	struct finder finder = { context, suspects, 0, descriptors_limit(&context->descriptors) };

	for (unsigned int i = loop; i-- && loop - i <= MAX_FRAMES;) {
		const struct frame *frame = context_frame(context, i);

		for (int j = 0; j < ARCH_REGISTERS; j++)
			if ((frame->interrupted || arch.callee_saved & 1UL << j) && j != arch.sp)
				scan_object(&finder, frame->regs[j]);
	}
	table_deinit(&finder.seen);
	return finder.count;
}

int suspects_rival(struct context *context, unsigned int loop, int fd)
{
	uint64_t limit = descriptors_limit(&context->descriptors);
	int rival = -1;

	for (unsigned int i = loop + 1; i-- && loop - i <= MAX_FRAMES;) {
		for (int j = 0; j < ARCH_REGISTERS; j++) {
			uint64_t number = context_frame(context, i)->regs[j];
			const struct descriptor *descriptor;

			if (!(arch.callee_saved & 1UL << j) || number <= STDERR_FILENO ||
			    number >= limit)
				continue;
			descriptor = descriptors_get(&context->descriptors, number);
			if (!descriptor || descriptor->kind != DESCRIPTOR_ACCEPTED)
				continue;
			if (descriptor->alias == fd)
				return -1;
			rival = descriptor->alias;
		}
	}
	return rival;
}
