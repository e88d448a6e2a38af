// SPDX-License-Identifier: GPL-2.0-only
/* Reads are served from files, or wait. Writes become evidence, and go nowhere. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "context/libc.h"
#include "process/tracee.h"
#include "trial/evidence.h"

enum {
	MAX_VECTORS = 64,
	CHUNK = 64 << 10,
	MAX_READ = 32 << 20, /* in one call, during which no budget is looked at */
};

/* Every call of the family, in one form. */
struct transfer {
	int fd;
	struct file *file;
	struct iovec vectors[MAX_VECTORS];
	size_t count;
	off_t offset; /* negative for the descriptor's own */
	int flags; /* MSG_* */
};

static bool is_for_sockets(long number)
{
	return number == SYS_recvfrom || number == SYS_sendto || number == SYS_recvmsg ||
	       number == SYS_sendmsg;
}

static long gather(struct sandbox *sandbox, const struct system_call *call, struct transfer *to)
{
	const uint64_t *args = call->args;
	struct msghdr header = { .msg_iov = (struct iovec *)args[1], .msg_iovlen = args[2] };
	bool single = false;

	*to = (struct transfer){ args[0], files_get(&sandbox->files, args[0]), .offset = -1 };
	switch (call->number) {
	case SYS_pread64:
	case SYS_pwrite64:
		to->offset = args[3]; /* fall through */
	case SYS_read:
	case SYS_write:
		single = true;
		break;
	case SYS_recvfrom:
	case SYS_sendto:
		single = true, to->flags = args[3];
		break;
	case SYS_preadv:
	case SYS_pwritev:
		to->offset = args[3];
		break;
	case SYS_recvmsg:
	case SYS_sendmsg:
		to->flags = args[2];
		if (!instance_read(&sandbox->instance, args[1], &header, sizeof(header)))
			return -EFAULT;
	}
	to->vectors[0] = (struct iovec){ (void *)args[1], args[2] };
	to->count = single ? 1 : MIN(header.msg_iovlen, MAX_VECTORS);
	if (!single && !instance_read(&sandbox->instance, (uint64_t)header.msg_iov, to->vectors,
				      to->count * sizeof(*to->vectors)))
		return -EFAULT;
	if (!to->file)
		return -EBADF;
	return is_for_sockets(call->number) && !descriptor_is_socket(to->file->kind) ? -ENOTSOCK :
										       0;
}

static long read_file(struct sandbox *sandbox, struct transfer *transfer)
{
	off_t *offset = transfer->offset < 0 ? &transfer->file->offset : &transfer->offset;
	char bytes[CHUNK];
	long total = 0;

	for (size_t i = 0; i < transfer->count; i++) {
		for (struct iovec to = transfer->vectors[i]; to.iov_len;) {
			ssize_t got = file_pread(&sandbox->files, transfer->file, bytes,
						 MIN(to.iov_len, CHUNK), *offset);

			if (got <= 0)
				return total ?: got;
			if (total >= MAX_READ)
				return sandbox_end(sandbox, ENDING_TIMEOUT, 0);
			if (sandbox_put(sandbox, (uint64_t)to.iov_base, bytes, got))
				return total ?: -EFAULT;
			to = (struct iovec){ (char *)to.iov_base + got, to.iov_len - got };
			*offset += got;
			total += got;
		}
	}
	return total;
}

static long read_channel(struct sandbox *sandbox, struct transfer *transfer)
{
	struct channel *channel = &transfer->file->input;
	size_t size = MIN(channel->size, transfer->vectors->iov_len);

	if (sandbox_put(sandbox, (uint64_t)transfer->vectors->iov_base, channel->bytes, size))
		return -EFAULT;
	if (transfer->flags & MSG_PEEK)
		return size;
	channel->size -= size;
	memmove(channel->bytes, channel->bytes + size, channel->size);
	return size;
}

/* A stream's lock is a futex and then a count. */
static bool is_in_fread(struct sandbox *sandbox, const struct iovec *buffer)
{
	int lock[2];
	FILE in;

	return libc_stream(sandbox->context, STDIN_FILENO, &in) && in._IO_buf_base &&
	       buffer->iov_base != in._IO_buf_base && buffer->iov_len >= ARCH_PAGE &&
	       instance_read(&sandbox->instance, (uint64_t)in._lock, lock, sizeof(lock)) && lock[1];
}

/* fread() returns only once it has all that it was asked for, so blanks follow our line. */
static long read_padded(struct sandbox *sandbox, struct transfer *transfer)
{
	size_t size = MIN(transfer->vectors->iov_len, CHUNK);
	char blanks[CHUNK];

	memset(blanks, ' ', size);
	if (sandbox_put(sandbox, (uint64_t)transfer->vectors->iov_base, blanks, size))
		return -EFAULT;
	read_channel(sandbox, transfer);
	return size;
}

/* A large read into a buffer that is not stdio's shows where the program reads ahead. */
static void note_input_buffer(struct sandbox *sandbox, const struct file *file,
			      const struct iovec *buffer)
{
	FILE in;

	if (buffer->iov_len < 2 || (libc_stream(sandbox->context, STDIN_FILENO, &in) &&
				    buffer->iov_base == in._IO_buf_base))
		return;
	if (file->kind == DESCRIPTOR_TERMINAL) {
		sandbox->outcome->line_buffer = (uint64_t)buffer->iov_base;
		return;
	}
	sandbox->outcome->input_buffer = (uint64_t)buffer->iov_base;
	sandbox->outcome->input_size = buffer->iov_len;
}

static long await(struct sandbox *sandbox, int fd, struct file *file, bool patient)
{
	struct wait wait = { WAIT_EVENT, .timeout_ms = -1 };

	if ((!patient || file->flags & O_NONBLOCK) && !strand_only_polls(sandbox))
		return -EAGAIN;
	if (file_is_input(&sandbox->files, fd, file))
		wait.kind = WAIT_INPUT;
	else if (file_is_internal(&sandbox->files, file))
		wait.kind = WAIT_SIBLING;
	wait.input = file;
	wait.client = file->kind == DESCRIPTOR_ACCEPTED ? file_alias(file) + 1 : 0;
	return strand_block(sandbox, wait);
}

static long model_read(struct sandbox *sandbox, const struct system_call *call)
{
	struct transfer transfer;
	long err = gather(sandbox, call, &transfer);
	struct file *file = transfer.file;
	bool input;

	if (err)
		return err;
	input = file_is_input(&sandbox->files, transfer.fd, file);
	if (input && transfer.offset < 0)
		note_input_buffer(sandbox, file, transfer.vectors);
	if (file->input.size && input && is_in_fread(sandbox, transfer.vectors))
		return read_padded(sandbox, &transfer);
	if (file->input.size)
		return read_channel(sandbox, &transfer);
	if (file->kind == DESCRIPTOR_FILE && (!input || transfer.offset >= 0))
		return read_file(sandbox, &transfer);
	if (file->kind == DESCRIPTOR_FOLDER)
		return -EISDIR;
	if (file->random)
		return sandbox_put_random(sandbox, (uint64_t)transfer.vectors->iov_base,
					  transfer.vectors->iov_len);
	if (file->kind == DESCRIPTOR_NULL || file->shut)
		return 0;
	return await(sandbox, transfer.fd, file, !(transfer.flags & MSG_DONTWAIT));
}

static long model_accept(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = files_get(&sandbox->files, call->args[0]);

	return file ? await(sandbox, call->args[0], file, true) : -EBADF;
}

/* A program that has left SIGPIPE alone would die of a write to a client that we hung up on. */
static long break_pipe(struct sandbox *sandbox, int flags)
{
	struct instance *instance = &sandbox->instance;
	struct signal_action action = { 0 };
	uint64_t blocked = 0;

	tracee_get_mask(instance->pid, &blocked);
	if (flags & MSG_NOSIGNAL || blocked & 1UL << (SIGPIPE - 1))
		return -EPIPE;
	instance_action(instance, SIGPIPE, NULL, &action);
	return action.handler ? -EPIPE : sandbox_end(sandbox, ENDING_FAULTS, SIGPIPE);
}

/* A program may read back what it has written, as it does with a scratch file. */
static void keep(struct sandbox *sandbox, struct transfer *transfer, const char *bytes, size_t size)
{
	struct file *file = transfer->file;
	int own;

	if (file->kind != DESCRIPTOR_FILE || (file->flags & O_ACCMODE) != O_RDWR)
		return;
	own = file_own(&sandbox->files, file);
	if (file->flags & O_APPEND)
		file->offset = contents_size(&file->contents, own);
	contents_write(&file->contents, own, bytes, size,
		       transfer->offset < 0 ? file->offset : transfer->offset);
}

static long model_write(struct sandbox *sandbox, const struct system_call *call)
{
	struct transfer transfer;
	long err = gather(sandbox, call, &transfer);
	size_t total = 0, seen = 0;
	struct file *reader;
	char bytes[CHUNK];

	if (err)
		return err;
	if (transfer.file->shut)
		return break_pipe(sandbox, transfer.flags);
	for (size_t i = 0; i < transfer.count; i++) {
		size_t size = MIN(transfer.vectors[i].iov_len, CHUNK - seen);

		if (!instance_read(&sandbox->instance, (uint64_t)transfer.vectors[i].iov_base,
				   bytes + seen, size))
			return -EFAULT;
		seen += size;
		total += transfer.vectors[i].iov_len;
	}
	reader = transfer.fd > STDERR_FILENO ? file_reader(&sandbox->files, transfer.file) : NULL;
	if (reader)
		file_receive(&sandbox->files, reader, bytes, seen);
	else
		evidence_written(sandbox, transfer.fd, transfer.file, bytes, seen, total);
	keep(sandbox, &transfer, bytes, seen);
	if (transfer.offset < 0)
		transfer.file->offset += total;
	return total;
}

static long model_sendfile(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *to = files_get(&sandbox->files, call->args[0]);
	struct file *from = files_get(&sandbox->files, call->args[1]);
	struct stat status;
	off_t offset, size;

	if (!to || !from || fstat(file_own(&sandbox->files, from), &status))
		return -EBADF;
	if (to->shut)
		return break_pipe(sandbox, 0);
	offset = from->offset;
	if (call->args[2])
		instance_read(&sandbox->instance, call->args[2], &offset, sizeof(offset));
	size = MIN((uint64_t)MAX(status.st_size - offset, 0), call->args[3]);
	offset += size;
	evidence_written(sandbox, call->args[0], to, "", 0, size);
	if (call->args[2])
		return sandbox_put(sandbox, call->args[2], &offset, sizeof(offset)) ?: size;
	from->offset = offset;
	return size;
}

const struct model transfer_models[] = {
	{ SYS_read, model_read },	  { SYS_pread64, model_read },
	{ SYS_readv, model_read },	  { SYS_preadv, model_read },
	{ SYS_recvfrom, model_read },	  { SYS_recvmsg, model_read },
	{ SYS_accept, model_accept },	  { SYS_accept4, model_accept },
	{ SYS_write, model_write },	  { SYS_pwrite64, model_write },
	{ SYS_writev, model_write },	  { SYS_pwritev, model_write },
	{ SYS_sendto, model_write },	  { SYS_sendmsg, model_write },
	{ SYS_sendfile, model_sendfile }, { 0 },
};
