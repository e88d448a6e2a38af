/* SPDX-License-Identifier: GPL-2.0-only */
/* The frozen task's address space: its memory, its mappings, and the files of code in it. */
#ifndef PROCESS_PROGRAM_H
#define PROCESS_PROGRAM_H

#include "binary/function.h"
#include "process/incident.h"

enum {
	PROGRAM_CHUNK = 64 << 10,
	PROGRAM_OVERLAP = 32,
};

enum module_role {
	MODULE_PROGRAM,
	MODULE_LIBC, /* the C library, its loader and its mathematics */
	MODULE_CXX, /* the C++ library and the unwinder */
	MODULE_ALLOCATOR, /* a replacement for malloc() */
	MODULE_SANITIZER,
};

/* A mapping of code from a file. The file is opened when first asked for. */
struct module {
	const struct mapping *code;
	struct binary *binary; /* NULL if it cannot be read */
	uint64_t bias;
	enum module_role role;
	bool opened;
};

struct program {
	struct incident *incident;
	struct mapping *mappings;
	struct module *modules;
	unsigned int mapping_count, module_count;
	struct module *libc; /* once it has been opened */
	struct table pages; /* what has been read, by address */
	const unsigned char *last_page; /* that was read, at last_address */
	uint64_t last_address;
	struct table instructions; /* what has been decoded, by address */
	struct table targets; /* where calls lead, by the address that they name */
	struct gadget gadgets[GADGET_COUNT]; /* those that have been found */
	struct pool *pool;
};

int program_init(struct program *program, struct incident *incident);
void program_deinit(struct program *program);
/* The task has been let go: no more of its files are opened. */
void program_seal(struct program *program);
/* Zeroed memory that lasts until program_deinit(). */
void *program_alloc(struct program *program, size_t size);

const struct mapping *program_mapping(const struct program *program, uint64_t address);
bool program_is_code(const struct program *program, uint64_t address);
/* Whether @address is in private memory that the task can write. */
bool program_is_data(const struct program *program, uint64_t address);
/* Gives @visit the first 32 MiB of that, while it returns true. Chunks overlap a little. */
void program_scan_data(struct program *program,
		       bool (*visit)(void *data, uint64_t at, const char *bytes, size_t size),
		       void *data);

bool program_read(struct program *program, uint64_t address, void *buffer, size_t size);
/* 0 if it cannot be read. */
uint64_t program_word(struct program *program, uint64_t address);

/* The readable module whose code holds @address, or NULL. */
struct module *program_module(struct program *program, uint64_t address);
enum module_role program_role(struct program *program, uint64_t address);
/* The function that holds @address, at the addresses that it has in the task. */
bool program_function(struct program *program, uint64_t address, struct function *function);

/* Each gives 0 if there is no such symbol. */
uint64_t module_symbol(const struct module *module, const char *name);
uint64_t program_symbol(struct program *program, const char *name);
uint64_t program_libc_symbol(struct program *program, const char *name);
/* Whether @function is, in its own module, one of @names, which ends with NULL. */
bool program_is_named(struct program *program, uint64_t function, const char *const *names);
/* From the C library, or else the vDSO. */
struct gadget program_gadget(struct program *program, enum gadget_kind kind);

#endif
