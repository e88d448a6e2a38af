// SPDX-License-Identifier: GPL-2.0-only
#include "process/tracee.h"

#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static ssize_t checked(ssize_t result)
{
	return result < 0 ? -errno : result;
}

ssize_t tracee_get_regset(pid_t tid, unsigned int set, void *buffer, size_t size)
{
	struct iovec vector = { buffer, size };

	return ptrace(PTRACE_GETREGSET, tid, (long)set, &vector) ? -errno : (ssize_t)vector.iov_len;
}

int tracee_set_regset(pid_t tid, unsigned int set, const void *buffer, size_t size)
{
	struct iovec vector = { (void *)buffer, size };

	return checked(ptrace(PTRACE_SETREGSET, tid, (long)set, &vector));
}

int tracee_get_regs(pid_t tid, struct regs *regs)
{
	for (const struct regset *set = arch.regsets;
	     set < arch.regsets + ARCH_REGSETS && set->size; set++) {
		ssize_t size =
			tracee_get_regset(tid, set->type, (char *)regs + set->offset, set->size);

		/* A 32-bit task has a shorter set. */
		if (size != (ssize_t)set->size)
			return size < 0 ? size : -ENOEXEC;
	}
	return 0;
}

int tracee_set_regs(pid_t tid, const struct regs *regs)
{
	int error = 0;

	for (const struct regset *set = arch.regsets;
	     set < arch.regsets + ARCH_REGSETS && set->size && !error; set++)
		error = tracee_set_regset(tid, set->type, (const char *)regs + set->offset,
					  set->size);
	return error;
}

void tracee_get_vectors(pid_t tid, struct vectors *vectors)
{
	const unsigned int sets[] = { arch.extended_regset, NT_PRFPREG };

	vectors->size = -1;
	for (size_t i = 0; i < sizeof(sets) / sizeof(*sets) && vectors->size < 0; i++) {
		vectors->set = sets[i];
		vectors->size =
			tracee_get_regset(tid, sets[i], vectors->bytes, sizeof(vectors->bytes));
	}
}

void tracee_set_vectors(pid_t tid, const struct vectors *vectors)
{
	if (vectors->size > 0)
		tracee_set_regset(tid, vectors->set, vectors->bytes, vectors->size);
}

int tracee_get_mask(pid_t tid, uint64_t *blocked)
{
	return checked(ptrace(PTRACE_GETSIGMASK, tid, sizeof(*blocked), blocked));
}

int tracee_set_mask(pid_t tid, uint64_t blocked)
{
	return checked(ptrace(PTRACE_SETSIGMASK, tid, sizeof(blocked), &blocked));
}

ssize_t tracee_read(pid_t tid, uint64_t address, void *buffer, size_t size)
{
	struct iovec ours = { buffer, size }, theirs = { (void *)address, size };

	return checked(process_vm_readv(tid, &ours, 1, &theirs, 1, 0));
}

ssize_t tracee_write(pid_t tid, uint64_t address, const void *buffer, size_t size)
{
	struct iovec ours = { (void *)buffer, size }, theirs = { (void *)address, size };

	return checked(process_vm_writev(tid, &ours, 1, &theirs, 1, 0));
}

struct system_call tracee_loan_call(const struct patch_loan *loan)
{
	return (struct system_call){ SYS_mmap,
				     { loan->address, loan->size, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0 } };
}

int tracee_write_patch(pid_t tid, const struct patch *patch)
{
	const unsigned char *bytes = patch->bytes;

	for (unsigned int i = 0; i < patch->write_count; i++) {
		const struct patch_write *write = &patch->writes[i];

		/* Since Linux 6.4 ptrace's own accesses grow a stack, and process_vm's do not. */
		ptrace(PTRACE_PEEKDATA, tid, write->address, 0);
		if (tracee_write(tid, write->address, bytes, write->size) != (ssize_t)write->size)
			return -EFAULT;
		bytes += write->size;
	}
	return 0;
}
