// SPDX-License-Identifier: LGPL-2.1-or-later
/* The strategies that come with the library. */
#include <errno.h>
#include <reprieve.h>
#include <stdint.h>
#include <time.h>

static enum reprieve_action decide_continue(const struct reprieve_strategy *self,
					    const struct reprieve_error *error)
{
	return REPRIEVE_CONTINUE;
}

static enum reprieve_action decide_terminate(const struct reprieve_strategy *self,
					     const struct reprieve_error *error)
{
	return REPRIEVE_TERMINATE;
}

static enum reprieve_action decide_rethrow(const struct reprieve_strategy *self,
					   const struct reprieve_error *error)
{
	return REPRIEVE_RETHROW;
}

const struct reprieve_strategy reprieve_continue = { decide_continue };
const struct reprieve_strategy reprieve_terminate = { decide_terminate };
const struct reprieve_strategy reprieve_rethrow = { decide_rethrow };

static unsigned int retry_delay_ms(const struct reprieve_retry *retry, unsigned int attempt)
{
	unsigned int doublings = attempt - 1;
	uint64_t delay = (uint64_t)retry->first_ms << (doublings < 32 ? doublings : 32);

	return delay < retry->max_ms ? delay : retry->max_ms;
}

enum reprieve_action reprieve_retry_decide(const struct reprieve_strategy *self,
					   const struct reprieve_error *error)
{
	const struct reprieve_retry *retry = (const struct reprieve_retry *)self;
	unsigned int ms = retry_delay_ms(retry, error->attempt);
	struct timespec left = { ms / 1000, ms % 1000 * 1000000L };

	if (error->attempt >= retry->attempts)
		return REPRIEVE_TERMINATE;
	while (nanosleep(&left, &left) && errno == EINTR)
		;
	return REPRIEVE_RETHROW;
}
