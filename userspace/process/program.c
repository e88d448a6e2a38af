// SPDX-License-Identifier: GPL-2.0-only
#include "process/program.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/terms.h"
#include "binary/symbols.h"

enum {
	POOL_SIZE = 120 << 10, /* under malloc's threshold for mmap */
	UNREADABLE = 1,
	MAX_SCANNED = 32 << 20,
	MAX_VDSO = 16 << 10,
};

struct pool {
	struct pool *next;
	size_t used, size;
	unsigned char bytes[] __attribute__((aligned(16)));
};

static const struct {
	const char *prefix;
	enum module_role role;
} roles[] = {
	{ "libc.so", MODULE_LIBC },
	{ "libc.musl", MODULE_LIBC },
	{ "libm.so", MODULE_LIBC },
	{ "ld-linux", MODULE_LIBC },
	{ "libstdc++.so", MODULE_CXX },
	{ "libgcc_s.so", MODULE_CXX },
	{ "libc++", MODULE_CXX },
	{ "libjemalloc", MODULE_ALLOCATOR },
	{ "libtcmalloc", MODULE_ALLOCATOR },
	{ "libmimalloc", MODULE_ALLOCATOR },
	{ "libasan", MODULE_SANITIZER },
	{ "libubsan", MODULE_SANITIZER },
	{ "libtsan", MODULE_SANITIZER },
	{ "libclang_rt", MODULE_SANITIZER },
};

int program_init(struct program *program, struct incident *incident)
{
	int count;

	*program = (struct program){ .incident = incident };
	count = incident->ops->mappings(incident, &program->mappings);
	if (count < 0)
		return count;
	program->mapping_count = count;
	program->modules = xcalloc(count + 1, sizeof(*program->modules));
	for (int i = 0; i < count; i++) {
		const struct mapping *mapping = &program->mappings[i];

		if (mapping->prot & PROT_EXEC && mapping->flags & MAPPING_FILE)
			program->modules[program->module_count++].code = mapping;
	}
	return 0;
}

void program_deinit(struct program *program)
{
	for (struct pool *pool = program->pool, *next; pool; pool = next) {
		next = pool->next;
		free(pool);
	}
	table_deinit(&program->pages);
	table_deinit(&program->instructions);
	table_deinit(&program->targets);
	free(program->modules);
	free(program->mappings);
	binary_cache_trim();
}

void program_seal(struct program *program)
{
	for (unsigned int i = 0; i < program->module_count; i++)
		program->modules[i].opened = true;
}

void *program_alloc(struct program *program, size_t size)
{
	struct pool *pool = program->pool;

	size = roundup(size, 16);
	if (!pool || pool->size - pool->used < size) {
		pool = xmalloc(sizeof(*pool) + MAX(size, POOL_SIZE));
		*pool = (struct pool){ program->pool, 0, MAX(size, POOL_SIZE) };
		program->pool = pool;
	}
	pool->used += size;
	return memset(pool->bytes + pool->used - size, 0, size);
}

static int against_mapping(const void *key, const void *element)
{
	const struct mapping *mapping = element;
	uint64_t address = *(const uint64_t *)key;

	return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *program_mapping(const struct program *program, uint64_t address)
{
	return bsearch(&address, program->mappings, program->mapping_count,
		       sizeof(*program->mappings), against_mapping);
}

bool program_is_code(const struct program *program, uint64_t address)
{
	const struct mapping *mapping = program_mapping(program, address);

	return mapping && mapping->prot & PROT_EXEC;
}

bool program_is_data(const struct program *program, uint64_t address)
{
	const struct mapping *mapping = program_mapping(program, address);

	return mapping && mapping->prot & PROT_WRITE && !(mapping->flags & MAPPING_SHARED);
}

void program_scan_data(struct program *program,
		       bool (*visit)(void *data, uint64_t at, const char *bytes, size_t size),
		       void *data)
{
	struct incident *in = program->incident;
	char bytes[PROGRAM_CHUNK + PROGRAM_OVERLAP];
	uint64_t left = MAX_SCANNED;

	for (unsigned int i = 0; i < program->mapping_count && left; i++) {
		const struct mapping *mapping = &program->mappings[i];
		uint64_t size = MIN(MIN(mapping->end - mapping->start, MAX_SCANNED / 2), left);

		if (!program_is_data(program, mapping->start))
			continue;
		for (uint64_t at = mapping->start; at < mapping->start + size;
		     at += PROGRAM_CHUNK) {
			ssize_t got =
				in->ops->read(in, at, bytes, MIN(mapping->end - at, sizeof(bytes)));

			if (got > 0 && !visit(data, at, bytes, got))
				return;
		}
		left -= size;
	}
}

/* It holds no lock, handler or constant of the code, and its file system may have stalled. */
static bool is_viewed_file(const struct mapping *mapping)
{
	return mapping->flags & MAPPING_SHARED && mapping->prot == PROT_READ;
}

static const unsigned char *page_at(struct program *program, uint64_t address)
{
	uint64_t page = table_get(&program->pages, address);
	struct incident *in = program->incident;

	if (!page) {
		const struct mapping *mapping = program_mapping(program, address);

		if (!mapping || !(mapping->prot & PROT_READ) || is_viewed_file(mapping))
			return NULL;
		page = (uint64_t)program_alloc(program, ARCH_PAGE);
		if (in->ops->read(in, address, (void *)page, ARCH_PAGE) != ARCH_PAGE)
			page = UNREADABLE;
		*table_slot(&program->pages, address) = page;
	}
	return page == UNREADABLE ? NULL : (const unsigned char *)page;
}

bool program_read(struct program *program, uint64_t address, void *buffer, size_t size)
{
	/* A deep stack is unwound by a million of these, most on the page of the one before. */
	if (size == sizeof(uint64_t) && program->last_page &&
	    address - program->last_address <= ARCH_PAGE - size) {
		memcpy(buffer, program->last_page + (address - program->last_address),
		       sizeof(uint64_t));
		return true;
	}
	for (unsigned char *to = buffer; size;) {
		const unsigned char *page = page_at(program, page_of(address));
		size_t offset = address % ARCH_PAGE, part = MIN(size, ARCH_PAGE - offset);

		if (!page)
			return false;
		program->last_page = page;
		program->last_address = page_of(address);
		to = mempcpy(to, page + offset, part);
		address += part;
		size -= part;
	}
	return true;
}

uint64_t program_word(struct program *program, uint64_t address)
{
	uint64_t word;

	return program_read(program, address, &word, sizeof(word)) ? word : 0;
}

static bool find_bias(struct module *module)
{
	const struct mapping *code = module->code;

	for (unsigned int i = 0; i < module->binary->segment_count; i++) {
		const struct segment *segment = &module->binary->segments[i];

		if (segment->flags & PF_X && code->offset >= mapped_page_of(segment->offset) &&
		    code->offset < segment->offset + segment->file_size) {
			module->bias =
				code->start - (segment->address + code->offset - segment->offset);
			return true;
		}
	}
	return false;
}

static struct module *module_open(struct program *program, struct module *module)
{
	struct incident *in = program->incident;
	int fd;

	if (module->opened)
		return module->binary ? module : NULL;
	module->opened = true;
	fd = in->ops->open_code(in, module->code);
	if (fd < 0)
		return NULL;
	module->binary = binary_open(fd);
	close(fd);
	if (!module->binary || !find_bias(module)) {
		module->binary = NULL;
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (!strncmp(module->binary->soname, roles[i].prefix, strlen(roles[i].prefix)))
			module->role = roles[i].role;
	/* Debian's musl has no soname. A static program has this symbol too, and no dynamic ones. */
	if (!*module->binary->soname && module != program->modules && module->binary->dynsym.data &&
	    module_symbol(module, "__libc_start_main"))
		module->role = MODULE_LIBC;
	if (!program->libc && module->role == MODULE_LIBC && module_symbol(module, "abort"))
		program->libc = module;
	return module;
}

static int against_module(const void *key, const void *element)
{
	return against_mapping(key, ((const struct module *)element)->code);
}

struct module *program_module(struct program *program, uint64_t address)
{
	struct module *module = bsearch(&address, program->modules, program->module_count,
					sizeof(*module), against_module);

	return module ? module_open(program, module) : NULL;
}

enum module_role program_role(struct program *program, uint64_t address)
{
	const struct module *module = program_module(program, address);

	return module ? module->role : MODULE_PROGRAM;
}

bool program_function(struct program *program, uint64_t address, struct function *function)
{
	struct module *module = program_module(program, address);

	if (!module || !function_find(module->binary, address - module->bias, function))
		return false;
	function->start += module->bias;
	function->end += module->bias;
	return true;
}

uint64_t module_symbol(const struct module *module, const char *name)
{
	uint64_t address = module ? symbol_find(module->binary, name) : 0;

	return address ? address + module->bias : 0;
}

/* The executable is mapped lowest, so its copy of a library's object is the one that is found. */
uint64_t program_symbol(struct program *program, const char *name)
{
	uint64_t address = 0;

	for (unsigned int i = 0; i < program->module_count && !address; i++)
		address = module_symbol(module_open(program, &program->modules[i]), name);
	return address;
}

/* A static program is its own C library. */
static struct module *libc_of(struct program *program)
{
	for (unsigned int i = program->module_count; i-- && !program->libc;)
		module_open(program, &program->modules[i]);
	if (program->libc || !program->module_count)
		return program->libc;
	return module_open(program, &program->modules[0]);
}

uint64_t program_libc_symbol(struct program *program, const char *name)
{
	return module_symbol(libc_of(program), name);
}

bool program_is_named(struct program *program, uint64_t function, const char *const *names)
{
	const struct module *module = program_module(program, function);

	for (; module && *names; names++)
		if (module_symbol(module, *names) == function)
			return true;
	return false;
}

static struct gadget vdso_gadget(struct program *program, enum gadget_kind kind)
{
	unsigned char code[MAX_VDSO];

	for (unsigned int i = program->mapping_count; i--;) {
		const struct mapping *mapping = &program->mappings[i];
		size_t size = MIN(mapping->end - mapping->start, sizeof(code));

		if (mapping->flags & MAPPING_VDSO && mapping->prot & PROT_EXEC &&
		    program_read(program, mapping->start, code, size))
			return arch.find_gadget(kind, code, size, mapping->start);
	}
	return (struct gadget){ 0 };
}

struct gadget program_gadget(struct program *program, enum gadget_kind kind)
{
	struct gadget *gadget = &program->gadgets[kind];
	struct module *libc;

	if (gadget->address)
		return *gadget;
	libc = libc_of(program);
	if (libc)
		*gadget = binary_gadget(libc->binary, kind);
	if (libc && gadget->address)
		gadget->address += libc->bias;
	else
		*gadget = vdso_gadget(program, kind);
	return *gadget;
}
