// SPDX-License-Identifier: GPL-2.0-only
#include "trial/evidence.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#include "context/libc.h"
#include "process/tracee.h"
#include "trial/logs.h"

enum {
	MAX_BUFFERED = 64 << 10,
	MAX_STREAMS = 32,
	MAX_REQUEST_LINE = 8 << 10,
	MAX_RECORDS = 128,
	MAX_ROOT_DISTANCE = 512,
};

void evidence_begin(struct sandbox *sandbox)
{
	struct stale *stale = &sandbox->stale;
	FILE out;

	if (!libc_stream(sandbox->context, STDOUT_FILENO, &out) ||
	    out._IO_write_ptr <= out._IO_write_base)
		return;
	stale->size = out._IO_write_ptr - out._IO_write_base;
	program_read(&sandbox->context->program, (uint64_t)out._IO_write_base, stale->start,
		     MIN(stale->size, sizeof(stale->start)));
}

/* How many of @bytes are stale. None are if the buffer was emptied, or if the write goes past it. */
static size_t count_stale(const struct stale *stale, const char *bytes, size_t size)
{
	size = MIN(stale->size, size);
	return stale->begun || !memcmp(bytes, stale->start, MIN(size, sizeof(stale->start))) ?
		       size :
		       0;
}

static bool has_message(struct sandbox *sandbox, const char *bytes, size_t size)
{
	const char *message = sandbox->context->message;

	/* Some programs capitalise an error's first letter. */
	return memmem(bytes, size, message + 1, strlen(message) - 1);
}

void text_append(struct text *text, const char *bytes, size_t size, size_t total)
{
	if (text->size < sizeof(text->bytes))
		memcpy(text->bytes + text->size, bytes,
		       MIN(size, sizeof(text->bytes) - text->size));
	text->size += total;
}

/* An unbuffered stream may be given the message a letter at a time. */
static void note_text(struct sandbox *sandbox, struct text *text, const char *bytes, size_t size,
		      size_t total)
{
	size_t from = text->size - MIN(text->size, sizeof(sandbox->context->message));

	text_append(text, bytes, size, total);
	if (has_message(sandbox, bytes, size) ||
	    (from < sizeof(text->bytes) &&
	     has_message(sandbox, text->bytes + from, MIN(text->size, sizeof(text->bytes)) - from)))
		sandbox->outcome->told = sandbox->outcome->told_user = true;
}

/* What stdout held at the fault was printed before it. */
static void show(struct sandbox *sandbox, const char *bytes, size_t size, size_t total)
{
	size_t stale = count_stale(&sandbox->stale, bytes, size);

	sandbox->stale.size -= stale;
	sandbox->stale.begun |= stale;
	note_text(sandbox, &sandbox->outcome->shown, bytes + stale, size - stale, total - stale);
}

static struct peer *peer_of(struct outcome *outcome, const struct file *file)
{
	int fd = file_alias(file);
	struct peer *peer = (struct peer *)outcome_peer(outcome, fd);

	if (peer)
		return peer;
	outcome->crowded |= outcome->peer_count == OUTCOME_MAX_PEERS;
	outcome->peer_count -= outcome->crowded;
	peer = &outcome->peers[outcome->peer_count++];
	*peer = (struct peer){ fd, file->kind == DESCRIPTOR_ACCEPTED,
			       file->kind == DESCRIPTOR_PAIR };
	return peer;
}

/* By RFC 9110, whoever sends one of these asks for no change. */
static bool is_safe_request(const char *bytes, size_t size)
{
	const char *end = memmem(bytes, size, "\r\n", 2);
	char line[MAX_REQUEST_LINE];

	snprintf(line, sizeof(line), "%.*s", end ? (int)(end - bytes) : 0, bytes);
	return !fnmatch("@(GET|HEAD) * HTTP/1.[01]", line, FNM_EXTMATCH);
}

void evidence_connected(struct sandbox *sandbox, struct file *file)
{
	peer_of(sandbox->outcome, file)->talks += !file->used;
	file->used = true;
}

static void send_to_peer(struct sandbox *sandbox, struct file *file, const char *bytes, size_t size,
			 size_t total)
{
	struct peer *peer = peer_of(sandbox->outcome, file);

	evidence_connected(sandbox, file);
	peer->fetches +=
		!file->sent && file->kind == DESCRIPTOR_PEER && is_safe_request(bytes, size);
	file->sent = true;
	peer->size += total;
	for (size_t i = 0; i < size; i++)
		peer->digest = hash_mix(peer->digest, bytes[i]);
	sandbox->outcome->told_client |=
		(peer->accepted || peer->passed) && has_message(sandbox, bytes, size);
}

static void store(struct outcome *outcome, struct file *file, size_t size)
{
	if (file->dispensable)
		return;
	outcome->stored += size;
	if (file->origin && file->origin->draft)
		file->drafted += size;
}

static bool is_shown(struct sandbox *sandbox, int fd, const struct file *file)
{
	if (fd == STDOUT_FILENO || fd == STDERR_FILENO)
		return fd == STDOUT_FILENO;
	if (file->kind == DESCRIPTOR_TERMINAL && !descriptors_serve(&sandbox->context->descriptors))
		return true;
	return file->kind != DESCRIPTOR_NULL &&
	       file_same(file, files_standard(&sandbox->files, STDOUT_FILENO)) &&
	       !file_same(file, files_standard(&sandbox->files, STDERR_FILENO));
}

void evidence_written(struct sandbox *sandbox, int fd, struct file *file, const char *bytes,
		      size_t size, size_t total)
{
	int moved = fd - descriptors_standard(&sandbox->context->descriptors, 0);
	struct outcome *outcome = sandbox->outcome;

	if (moved == STDOUT_FILENO || moved == STDERR_FILENO)
		fd = moved;
	if (is_shown(sandbox, fd, file)) {
		show(sandbox, bytes, size, total);
		return;
	}
	if (fd == STDERR_FILENO) {
		note_text(sandbox, &outcome->errors, bytes, size, total);
		return;
	}
	outcome->told |= has_message(sandbox, bytes, size);
	if (file->kind == DESCRIPTOR_NULL || logs_take(sandbox, file, bytes, size))
		outcome->logged += total;
	else if (file->kind == DESCRIPTOR_FILE)
		store(outcome, file, total);
	else
		send_to_peer(sandbox, file, bytes, size, total);
}

void evidence_closed(struct sandbox *sandbox, struct file *file)
{
	if (file->kind == DESCRIPTOR_ACCEPTED)
		peer_of(sandbox->outcome, file)->closed = true;
	sandbox->outcome->exported += file->drafted;
	file->drafted = 0;
}

static size_t read_pending(struct sandbox *sandbox, const FILE *stream, char *bytes)
{
	size_t size = MIN(stream->_IO_write_ptr - stream->_IO_write_base, MAX_BUFFERED);

	return stream->_IO_write_ptr > stream->_IO_write_base &&
			       instance_read(&sandbox->instance, (uint64_t)stream->_IO_write_base,
					     bytes, size) ?
		       size :
		       0;
}

static size_t read_buffered(struct sandbox *sandbox, char *bytes)
{
	FILE out;
	uint64_t address = libc_stream(sandbox->context, STDOUT_FILENO, &out);

	return address && instance_read(&sandbox->instance, address, &out, sizeof(out)) ?
		       read_pending(sandbox, &out, bytes) :
		       0;
}

void evidence_flush(struct sandbox *sandbox)
{
	uint64_t address = program_libc_symbol(&sandbox->context->program, "_IO_list_all");
	char bytes[MAX_BUFFERED];
	FILE stream;

	if (!instance_read(&sandbox->instance, address, &address, sizeof(address)))
		return;
	for (int i = 0;
	     i < MAX_STREAMS && instance_read(&sandbox->instance, address, &stream, sizeof(stream));
	     i++) {
		struct file *file = stream._fileno > STDERR_FILENO ?
					    files_get(&sandbox->files, stream._fileno) :
					    NULL;
		size_t size = file ? read_pending(sandbox, &stream, bytes) : 0;

		if (size)
			evidence_written(sandbox, stream._fileno, file, bytes, size, size);
		address = (uint64_t)stream._chain;
	}
}

bool evidence_told(struct sandbox *sandbox)
{
	char bytes[MAX_BUFFERED];
	size_t size = read_buffered(sandbox, bytes),
	       stale = count_stale(&sandbox->stale, bytes, size);

	return sandbox->outcome->told || has_message(sandbox, bytes + stale, size - stale);
}

/* One read for many scattered words. What cannot be read is left as it is. */
static void read_words(struct sandbox *sandbox, const struct iovec *theirs, size_t count,
		       void *words)
{
	struct iovec ours = { words, count * sizeof(uint64_t) };

	process_vm_readv(sandbox->instance.pid, &ours, 1, theirs, count, 0);
}

static const struct regs *faulter_regs(const struct sandbox *sandbox)
{
	const struct strands *strands = &sandbox->strands;

	return strands_in_faulter(strands) ? &sandbox->instance.regs : &strands->all->thread.regs;
}

/* Every abort() ends at one instruction, so the call into the runtime must be the same too. */
bool evidence_same_place(struct sandbox *sandbox)
{
	struct context *context = sandbox->context;
	const struct frame *caller = context_frame(context, context->first);
	const struct regs *regs = &sandbox->instance.regs;
	uint64_t word = arch.link == NO_REGISTER ? 0 : arch.get(regs, arch.link);

	if (!context_faulted_at(context, regs_pc(regs)))
		return false;
	if (!context->first || context->fault == FAULT_STACK)
		return true;
	if (caller->pc_slot)
		instance_read(&sandbox->instance,
			      caller->pc_slot - regs_sp(&context->thread.regs) + regs_sp(regs),
			      &word, sizeof(word));
	return arch.strip(word) == frame_pc(caller);
}

/* A raiser may jump to a handler that another thread has set, and that thread is still there. */
static bool took_another_stack(struct sandbox *sandbox)
{
	struct context *context = sandbox->context;
	const struct mapping *now =
		program_mapping(&context->program, regs_sp(faulter_regs(sandbox)));
	uint64_t own = frame_sp(context_frame(context, context->stack.count - 1));

	if (!now || now == program_mapping(&context->program, own))
		return false;
	for (int i = context_siblings(context); i--;)
		if (now == program_mapping(&context->program, regs_sp(&context->siblings[i].regs)))
			return true;
	return false;
}

/* The frame whose frame pointer is @fp, if its record there still returns to its caller; or -1. */
static int frame_of_record(const struct stack *stack, uint64_t fp, uint64_t return_address)
{
	for (unsigned int i = 0; i + 1 < stack->count; i++)
		if (stack->frames[i].regs[arch.fp] == fp && frame_has_record(&stack->frames[i]))
			return frame_pc(&stack->frames[i + 1]) == return_address ? (int)i : -1;
	return -1;
}

/* Whether @frame, whose record is the nearest to a callee that returns to @pc, has gone on. */
static bool has_gone_on(struct context *context, const struct frame *frame, uint64_t pc)
{
	struct function function;

	if (pc == frame_pc(frame))
		return false;
	/* A callee that has no record may be there still, and have made the call. */
	return frame_has_record(frame - 1) ||
	       (program_function(&context->program, frame_site(frame), &function) &&
		pc > function.start && pc <= function.end);
}

/*
 * A return address that a call pushes is overwritten by the next call. One that the callee saves
 * may lie anywhere in its frame, and outlast it. So the chain of frame pointers is followed to a
 * frame that we know. If that is at another call now, it is the innermost that is left.
 */
static unsigned int rest_by_records(struct sandbox *sandbox)
{
	struct context *context = sandbox->context;
	const struct regs *regs = faulter_regs(sandbox);
	uint64_t fp = arch.get(regs, arch.fp), pc = arch.strip(arch.get(regs, arch.link));
	uint64_t record[2];

	for (int i = 0; i < MAX_RECORDS; i++, fp = record[0], pc = arch.strip(record[1])) {
		int index;

		if (!instance_read(&sandbox->instance, fp, record, sizeof(record)))
			break;
		index = frame_of_record(&context->stack, fp, arch.strip(record[1]));
		if (index > 0 && has_gone_on(context, context_frame(context, index), pc))
			return index;
		if (index >= 0)
			break;
	}
	return 0;
}

static bool has_returned_to(const struct frame *frame, uint64_t word, uint64_t sp, uint64_t top)
{
	if (!frame->pc_slot)
		return sp > frame_sp(frame) && sp <= top;
	return arch.strip(word) != frame_pc(frame) || (sp > frame->pc_slot && sp <= top);
}

/*
 * A frame is still there if its return address is, and all those outside it. Nothing is unwound,
 * since the instance may have come to rest under generated code, or on a coroutine's stack.
 */
unsigned int evidence_rest(struct sandbox *sandbox)
{
	const struct stack *stack = &sandbox->context->stack;
	uint64_t sp = regs_sp(faulter_regs(sandbox));
	uint64_t words[STACK_MAX_FRAMES] = { 0 }, top = frame_sp(&stack->frames[stack->count - 1]);
	struct iovec slots[STACK_MAX_FRAMES];
	unsigned int rest = stack->count - 1;

	for (unsigned int i = 0; i < stack->count; i++)
		slots[i] =
			(struct iovec){ (void *)stack->frames[rest - i].pc_slot, sizeof(*words) };
	read_words(sandbox, slots, rest, words);
	for (uint64_t *word = words; rest && !has_returned_to(&stack->frames[rest], *word, sp, top);
	     word++)
		rest--;
	if (arch.link != NO_REGISTER) {
		unsigned int least = rest_by_records(sandbox);

		rest = MAX(rest, least);
	}
	return rest;
}

static bool is_kept(const struct holding *holding, uint32_t value)
{
	return holding->kind == HOLDING_DEPTH ? value > holding->value / 2 && value <= INT32_MAX :
						value == holding->value;
}

/* An empty list may point to its own head, or to a root that lies beside it. */
static bool is_empty(const struct holding *holding, uint64_t value)
{
	return !value || value + MAX_ROOT_DISTANCE - holding->word <= 2 * MAX_ROOT_DISTANCE;
}

static void read_holdings(struct sandbox *sandbox)
{
	const struct context *context = sandbox->context;
	const struct holdings *holdings = &context->holdings;
	struct outcome *outcome = sandbox->outcome;
	uint64_t low = frame_sp(context_frame(context, 0)), words[HOLDINGS_MAX] = { 0 };
	uint64_t gone = frame_sp(context_frame(context, outcome->rest)) - low;
	uint64_t all = frame_sp(context_frame(context, context->stack.count - 1)) - low;
	struct iovec watched[HOLDINGS_MAX];

	if (!holdings->count)
		return;
	for (unsigned int i = 0; i < holdings->count; i++)
		watched[i] = (struct iovec){ (void *)holdings->all[i].word, sizeof(*words) };
	read_words(sandbox, watched, holdings->count, words);
	for (unsigned int i = 0; i < holdings->count; i++) {
		const struct holding *holding = &holdings->all[i];

		if (holding->kind == HOLDING_ANCHOR ? words[i] - low < gone :
						      is_kept(holding, words[i]))
			outcome->held |= 1UL << i;
		else if (holding->kind == HOLDING_TALLY ?
				 !(uint32_t)words[i] :
				 is_empty(holding, words[i]) || words[i] - low < all)
			outcome->lifted |= 1UL << i;
		outcome->words[i] = words[i];
		outcome->unwinding |=
			holding->kind == HOLDING_DEPTH && (uint32_t)words[i] < holding->value;
	}
}

static bool shows_on_terminal(struct sandbox *sandbox)
{
	const struct file *out = files_standard(&sandbox->files, STDOUT_FILENO);

	return out && out->kind == DESCRIPTOR_TERMINAL;
}

void evidence_finish(struct sandbox *sandbox)
{
	struct outcome *outcome = sandbox->outcome;
	char bytes[MAX_BUFFERED];
	size_t size = read_buffered(sandbox, bytes);

	show(sandbox, bytes, size, size);
	outcome->unflushed = size && has_message(sandbox, bytes, size) &&
			     (bytes[size - 1] != '\n' || shows_on_terminal(sandbox));
	sandbox->stale = (struct stale){ size };
	memcpy(sandbox->stale.start, bytes, MIN(size, sizeof(sandbox->stale.start)));
	outcome->loads = sandbox->loads;
	outcome->rest = evidence_rest(sandbox);
	outcome->sp = regs_sp(faulter_regs(sandbox));
	if (took_another_stack(sandbox)) {
		outcome->ending = ENDING_FAULTS;
		outcome->status = SIGSEGV;
		outcome->same_fault = false;
	}
	read_holdings(sandbox);
	tracee_get_mask(sandbox->instance.pid, &outcome->blocked);
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		const struct file *file = files_get(&sandbox->files, fd);

		if (!file || file->kind == DESCRIPTOR_NULL)
			file = files_standard(&sandbox->files, fd);
		outcome->streams = hash_mix(
			outcome->streams, file && file->origin ? file->origin->stat.st_ino : !file);
	}
}
