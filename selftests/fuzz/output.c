// SPDX-License-Identifier: GPL-2.0-only
/* What a trial printed, against what another did. */
#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "ranking/output.h"

static void fill(struct text *text, const char *data, size_t size)
{
	text->size = size;
	memcpy(text->bytes, data, MIN(size, sizeof(text->bytes)));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	static const char message[] = "oops";
	struct text a, b;

	fill(&a, data, size / 2);
	fill(&b, data + size / 2, size - size / 2);
	assert(output_weight(&a) <= a.size);
	assert(!output_is_silent(&a, &b, NULL) || output_is_silent(&a, &b, message));
	assert(!output_prompt_follows(&a) || output_has_prompt(&a));
	output_overlaps(&a, &b, &a);
	output_labels(&a, message);
	output_embeds(&a, &b, message);
	return 0;
}
