/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which handler has which error. */
#ifndef LIB_BINDING_H
#define LIB_BINDING_H

#include <reprieve.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

struct binding {
	const void *object;
	size_t size; /* of the range at @object; 0 if the binding is to a name */
	char name[REPRIEVE_NAME_SIZE];
	reprieve_handler *handler; /* these two change under the write lock */
	void *args;
	atomic_uint refs; /* the table's, and one for each raise in progress */
	sem_t *freed; /* posted with the last reference, if an unbind waits for that */
};

/* A reference to a binding, and the handler that it had when the reference was taken. */
struct claim {
	struct binding *binding;
	reprieve_handler *handler;
	void *args;
};

/*
 * The lock also guards the signal actions in fault.c. A fault's signal handler may take it for
 * reading: readers nest, and a writer blocks every signal.
 */
void bindings_read_lock(void);
void bindings_read_unlock(void);
void bindings_write_lock(void);
void bindings_write_unlock(void);

/* Checks the arguments, and makes a binding that is in no table. */
int binding_new(struct binding **binding, const void *object, size_t size, const char *name,
		reprieve_handler *handler, void *args);

/* Under the write lock. Adding fails with -EEXIST or -ENOMEM; removing, with NULL. */
int binding_add_range(struct binding *binding);
struct binding *binding_remove_range(const void *start);

/* Under either lock. */
bool bindings_have_ranges(void);

/* These fail if nothing is bound there. */
bool binding_claim_name(struct claim *claim, const struct reprieve_error *error);
bool binding_claim_address(struct claim *claim, const void *address);

/* Drops a reference. This may free, so a claim is dropped on the pool and not by the raiser. */
void binding_put(struct binding *binding);

/* Drops the table's reference to a removed binding, and waits as reprieve_unbind() promises. */
void binding_retire(struct binding *binding);

#endif
