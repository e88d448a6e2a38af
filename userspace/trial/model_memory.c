// SPDX-License-Identifier: GPL-2.0-only
/* These calls are really made, in forms that can reach nothing but the instance's own memory. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "trial/sandbox.h"

enum {
	MAX_MAPPED = 512 << 20,
	MAX_FILE_MAP = 32 << 20,
	CHUNK = 64 << 10,
};

static long map_anonymous(struct sandbox *sandbox, uint64_t address, uint64_t size, int prot,
			  int flags)
{
	int placement = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_NORESERVE | arch.map_low);
	struct system_call map = {
		SYS_mmap, { address, size, prot, placement | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0 }
	};

	return instance_call(&sandbox->instance, &map);
}

/* The instance has no use of descriptors, so a file's mapping is a copy. */
static long map_file(struct sandbox *sandbox, const struct system_call *call)
{
	const uint64_t *args = call->args;
	struct file *file = files_get(&sandbox->files, args[4]);
	struct system_call protect = { SYS_mprotect, { 0, args[1], args[2] } };
	char bytes[CHUNK];
	ssize_t got = 1;
	long address;

	if (!file)
		return -EBADF;
	if (args[1] > MAX_FILE_MAP)
		return model_refuse(sandbox, call);
	address = map_anonymous(sandbox, args[0], args[1], PROT_READ | PROT_WRITE, args[3]);
	if (address < 0)
		return address;
	for (uint64_t done = 0; done < args[1] && got > 0; done += got) {
		got = file_pread(&sandbox->files, file, bytes, MIN(CHUNK, args[1] - done),
				 args[5] + done);
		sandbox_put(sandbox, address + done, bytes, MAX(got, 0));
	}
	protect.args[0] = address;
	return instance_call(&sandbox->instance, &protect) ?: address;
}

static long model_mmap(struct sandbox *sandbox, const struct system_call *call)
{
	const uint64_t *args = call->args;
	long address;

	if (!(args[3] & MAP_ANONYMOUS))
		return map_file(sandbox, call);
	address = map_anonymous(sandbox, args[0], args[1], args[2], args[3]);
	if (address >= 0 && args[2] & PROT_WRITE)
		sandbox->mapped += args[1];
	return sandbox->mapped > MAX_MAPPED ? sandbox_end(sandbox, ENDING_TIMEOUT, 0) : address;
}

static long model_mprotect(struct sandbox *sandbox, const struct system_call *call)
{
	if (call->args[2] & PROT_WRITE &&
	    instance_shares(&sandbox->instance, call->args[0], call->args[1]))
		return model_refuse(sandbox, call);
	return model_really(sandbox, call);
}

/* The task's own areas may be views that cannot grow. realloc() then copies. */
static long model_mremap(struct sandbox *sandbox, const struct system_call *call)
{
	if (call->args[2] > call->args[1] || !call->args[1] || call->args[3] & ~MREMAP_MAYMOVE)
		return -ENOMEM;
	return model_really(sandbox, call);
}

/* On a view of the task's memory, MADV_DONTNEED would bring its bytes back, and not zeroes. */
static long model_madvise(struct sandbox *sandbox, const struct system_call *call)
{
	const struct mapping *mapping = program_mapping(&sandbox->context->program, call->args[0]);
	long address;

	if (call->args[2] != MADV_DONTNEED || !call->args[1] ||
	    (mapping && mapping->flags & (MAPPING_FILE | MAPPING_SHARED)))
		return 0;
	address = map_anonymous(sandbox, call->args[0], call->args[1], PROT_READ | PROT_WRITE,
				MAP_FIXED | MAP_NORESERVE);
	return MIN(address, 0);
}

/* Programs use it to learn whether an address is mapped. What is, counts as resident. */
static long model_mincore(struct sandbox *sandbox, const struct system_call *call)
{
	uint64_t pages = howmany(call->args[1], ARCH_PAGE);
	char resident[ARCH_PAGE];

	if (pages > sizeof(resident))
		return model_refuse(sandbox, call);
	for (uint64_t i = 0, at = call->args[0]; i < pages; i++, at += ARCH_PAGE) {
		if (!program_mapping(&sandbox->context->program, at) &&
		    !instance_read(&sandbox->instance, at, resident + i, 1))
			return -ENOMEM;
		resident[i] = 1;
	}
	return sandbox_put(sandbox, call->args[2], resident, pages);
}

static long model_msync(struct sandbox *sandbox, const struct system_call *call)
{
	sandbox->outcome->stored++;
	return 0;
}

const struct model memory_models[] = {
	{ SYS_brk, model_really },
	{ SYS_munmap, model_really },
	{ SYS_mmap, model_mmap },
	{ SYS_mprotect, model_mprotect },
	{ SYS_mremap, model_mremap },
	{ SYS_madvise, model_madvise },
	{ SYS_msync, model_msync },
	{ SYS_mincore, model_mincore },
	{ SYS_mbind, model_succeed },
	{ SYS_mlock, model_succeed },
	{ SYS_munlock, model_succeed },
	{ SYS_shmdt, model_succeed },
	{ 0 },
};
