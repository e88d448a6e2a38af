// SPDX-License-Identifier: GPL-2.0-only
#include "trial/sandbox.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>

static const struct model *const families[] = {
	memory_models,	 process_models, descriptor_models, path_models,
	transfer_models, poll_models,	 thread_models,	    clock_models,
};

static model_fn *model_of(long number)
{
	static model_fn *models[SYS_LIMIT];
	static bool indexed;

	for (size_t i = 0; !indexed && i < ARRAY_SIZE(families); i++)
		for (const struct model *model = families[i]; model->answer; model++)
			models[model->number] = model->answer;
	indexed = true;
	return number >= 0 && number < SYS_LIMIT && models[number] ? models[number] : model_refuse;
}

long sandbox_answer(struct sandbox *sandbox, const struct system_call *call)
{
	return model_of(call->number)(sandbox, call);
}

long sandbox_end(struct sandbox *sandbox, enum ending ending, int status)
{
	if (sandbox->outcome->ending == ENDING_UNTRIED) {
		sandbox->outcome->ending = ending;
		sandbox->outcome->status = status;
	}
	return 0;
}

long model_succeed(struct sandbox *sandbox, const struct system_call *call)
{
	return 0;
}

long model_really(struct sandbox *sandbox, const struct system_call *call)
{
	return instance_call(&sandbox->instance, call);
}

/* An error that the sandbox made up could pass for the program's own, so the trial ends. */
long model_refuse(struct sandbox *sandbox, const struct system_call *call)
{
	/* Another thread has only been started to see what it makes of the failure. */
	if (!strands_in_faulter(&sandbox->strands))
		return strand_block(sandbox, (struct wait){ WAIT_FOREVER, .timeout_ms = -1 });
	return sandbox_end(sandbox, ENDING_UNMODELLED, call->number);
}

long sandbox_put(struct sandbox *sandbox, uint64_t address, const void *bytes, size_t size)
{
	return instance_write(&sandbox->instance, address, bytes, size) ? 0 : -EFAULT;
}

long sandbox_put_optional(struct sandbox *sandbox, uint64_t address, const void *bytes, size_t size)
{
	return address ? sandbox_put(sandbox, address, bytes, size) : 0;
}

/* Every trial gets the same bytes, so that their outputs can be compared. */
long sandbox_put_random(struct sandbox *sandbox, uint64_t address, size_t size)
{
	uint64_t words[32];

	size = MIN(size, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = hash_mix(sandbox->outcome->calls, i + 1);
	return sandbox_put(sandbox, address, words, size) ?: (long)size;
}

long sandbox_timeout(struct sandbox *sandbox, uint64_t address, long fraction_per_ms)
{
	uint64_t time[2];

	if (!address || !instance_read(&sandbox->instance, address, time, sizeof(time)))
		return -1;
	/* Microseconds may carry over into the seconds, and nanoseconds may not. */
	if ((int64_t)(time[0] | time[1]) < 0 || (fraction_per_ms > 1000 && time[1] >= 1000000000))
		return TIMEOUT_INVALID;
	if (time[0] > INT_MAX || time[1] > INT_MAX)
		return -1;
	return time[0] * 1000 + (time[1] + fraction_per_ms - 1) / fraction_per_ms;
}
