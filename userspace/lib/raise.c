// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/raise.h"

#include <errno.h>

#include "lib/error.h"
#include "lib/pool.h"
#include "lib/terminate.h"
#include "lib/try.h"

struct raise {
	struct job job;
	const struct claim *claim;
	struct reprieve_error *error;
	enum reprieve_action action;
};

static enum reprieve_action ask_handler(const struct claim *claim,
					const struct reprieve_error *error)
{
	const struct reprieve_strategy *strategy = claim->handler(error, claim->args);
	enum reprieve_action action;

	if (!strategy || !strategy->decide)
		error_abort(error, "its handler returned no strategy");
	action = strategy->decide(strategy, error);
	if (action < REPRIEVE_CONTINUE || action > REPRIEVE_RETHROW)
		error_abort(error, "its strategy decided on no known action");
	if (!pool_owns_this_thread())
		error_abort(error,
			    "its handler returned in a child of fork(), which has no raiser");
	return action;
}

static void raise_run(struct job *job)
{
	struct raise *raise = (struct raise *)job;

	do {
		raise->error->attempt++;
		raise->action = ask_handler(raise->claim, raise->error);
	} while (raise->action == REPRIEVE_RETHROW);
	binding_put(raise->claim->binding);
}

enum reprieve_action raise_to_handler(const struct claim *claim, struct reprieve_error *error)
{
	struct raise raise = { { .run = raise_run, .error = error }, claim, error };

	try_seal();
	pool_run(&raise.job);
	try_unseal();
	errno = error->errnum;
	return raise.action;
}

void reprieve_raise(const void *object, const char *name)
{
	struct reprieve_error error = { .object = object, .errnum = errno };
	struct claim claim;

	if (!text_copy(error.name, sizeof(error.name), name))
		error_abort(&error, "the name is too long to have a handler");
	if (!binding_claim_name(&claim, &error))
		error_abort(&error, "no handler is bound; call reprieve_bind() first");
	if (raise_to_handler(&claim, &error) == REPRIEVE_TERMINATE)
		terminate(&error);
}
