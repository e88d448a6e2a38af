// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/binding.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arch.h"
#include "lib/error.h"
#include "lib/pool.h"
#include "lib/try.h"
#include "lib/wait.h"

/* glibc's default lock prefers readers, so a reader never waits behind a writer that waits. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static sigset_t writer_mask;
static void *names, *ranges; /* trees of tsearch(3) */

void bindings_read_lock(void)
{
	try_seal();
	pthread_rwlock_rdlock(&lock);
}

void bindings_read_unlock(void)
{
	pthread_rwlock_unlock(&lock);
	try_unseal();
}

void bindings_write_lock(void)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	try_seal();
	pthread_rwlock_wrlock(&lock);
	writer_mask = before;
}

void bindings_write_unlock(void)
{
	sigset_t before = writer_mask;

	pthread_rwlock_unlock(&lock);
	try_unseal();
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static int compare_names(const void *left, const void *right)
{
	const struct binding *a = left, *b = right;

	if (a->object != b->object)
		return (uintptr_t)a->object < (uintptr_t)b->object ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
	const struct binding *a = left, *b = right;
	uintptr_t a_start = arch_untag(a->object), b_start = arch_untag(b->object);

	if (a_start < b_start)
		return b_start - a_start < a->size ? 0 : -1;
	return a_start - b_start < b->size ? 0 : 1;
}

static struct binding *node_binding(const void *node)
{
	return node ? *(struct binding *const *)node : NULL;
}

int binding_new(struct binding **binding, const void *object, size_t size, const char *name,
		reprieve_handler *handler, void *args)
{
	struct binding draft = {
		.object = object, .size = size, .handler = handler, .args = args, .refs = 1
	};

	if (!name || !*name || !handler)
		return -EINVAL;
	if (!text_copy(draft.name, sizeof(draft.name), name))
		return -ENAMETOOLONG;
	*binding = malloc(sizeof(draft));
	if (!*binding)
		return -ENOMEM;
	**binding = draft;
	return 0;
}

void binding_put(struct binding *binding)
{
	sem_t *freed;

	if (--binding->refs)
		return;
	freed = binding->freed;
	free(binding);
	if (freed)
		sem_post(freed);
}

void binding_retire(struct binding *binding)
{
	sem_t freed;

	/* A handler might wait for itself, or for a handler that waits for it. */
	if (pool_owns_this_thread()) {
		binding_put(binding);
		return;
	}
	sem_init(&freed, 0, 0);
	try_seal();
	binding->freed = &freed;
	binding_put(binding);
	wait_for_post(&freed);
	try_unseal();
	sem_destroy(&freed);
}

int reprieve_bind(const void *object, const char *name, reprieve_handler *handler, void *args)
{
	struct binding *binding, *bound;
	int err = binding_new(&binding, object, 0, name, handler, args);

	if (err)
		return err;
	bindings_write_lock();
	bound = node_binding(tsearch(binding, &names, compare_names));
	if (bound) {
		/* In place, so that an unbind waits for the earlier handlers too. */
		bound->handler = handler;
		bound->args = args;
	}
	bindings_write_unlock();
	if (bound != binding)
		free(binding);
	return bound ? 0 : -ENOMEM;
}

int reprieve_unbind(const void *object, const char *name)
{
	struct binding key = { .object = object }, *binding;

	if (!text_copy(key.name, sizeof(key.name), name))
		return -ENOENT;
	bindings_write_lock();
	binding = node_binding(tfind(&key, &names, compare_names));
	if (binding)
		tdelete(binding, &names, compare_names);
	bindings_write_unlock();
	if (!binding)
		return -ENOENT;
	binding_retire(binding);
	return 0;
}

int binding_add_range(struct binding *binding)
{
	struct binding *bound = node_binding(tsearch(binding, &ranges, compare_ranges));

	if (!bound)
		return -ENOMEM;
	return bound == binding ? 0 : -EEXIST;
}

struct binding *binding_remove_range(const void *start)
{
	struct binding key = { .object = start, .size = 1 };
	struct binding *binding = node_binding(tfind(&key, &ranges, compare_ranges));

	if (!binding || binding->object != start)
		return NULL;
	tdelete(binding, &ranges, compare_ranges);
	return binding;
}

bool bindings_have_ranges(void)
{
	return ranges;
}

static bool binding_claim(struct claim *claim, const struct binding *key, void *const *tree,
			  comparison_fn_t compare)
{
	struct binding *binding;

	bindings_read_lock();
	binding = node_binding(tfind(key, tree, compare));
	if (binding) {
		binding->refs++;
		*claim = (struct claim){ binding, binding->handler, binding->args };
	}
	bindings_read_unlock();
	return binding;
}

bool binding_claim_name(struct claim *claim, const struct reprieve_error *error)
{
	struct binding key = { .object = error->object };

	memcpy(key.name, error->name, sizeof(key.name));
	return binding_claim(claim, &key, &names, compare_names);
}

bool binding_claim_address(struct claim *claim, const void *address)
{
	struct binding key = { .object = address, .size = 1 };

	return binding_claim(claim, &key, &ranges, compare_ranges);
}

/* Writes only where it must, to leave the pages shared with the parent. */
static void forget_claims(const void *node, VISIT visit, int depth)
{
	struct binding *binding = node_binding(node);

	if (binding && binding->refs != 1)
		binding->refs = 1;
}

/* The raises that were in progress belong to threads that a child does not have. */
static void bindings_reset(void)
{
	twalk(names, forget_claims);
	twalk(ranges, forget_claims);
	bindings_read_unlock();
	pthread_rwlock_init(&lock, NULL); /* rid of the other readers, and of waiting writers */
}

/* Early, so that the program's own fork handlers run outside these, and may bind. */
__attribute__((constructor(101))) static void bindings_init(void)
{
	pthread_atfork(bindings_read_lock, bindings_read_unlock, bindings_reset);
}
