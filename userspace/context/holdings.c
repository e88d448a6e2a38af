// SPDX-License-Identifier: GPL-2.0-only
/*
 * A scan of the whole heap would make the pause grow with it. So locks are looked for where the
 * frames could have got them from: in their modules' globals, in the objects that they point to, and
 * at the start of the heap.
 */
#include "context/holdings.h"

#include <elf.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "code/sites.h"

#include "context/libc.h"

enum {
	MAX_FRAMES = 32,
	MAX_FRAME_BYTES = 512,
	OBJECT_BYTES = 1024,
	STATE_BYTES = 512,
	MAX_OBJECT_PAGES = 96,
	/* How much of its globals is scanned: in each of the innermost modules, and in any other. */
	NEAR_MODULES = 2,
	NEAR_GLOBALS = 2 << 20,
	FAR_GLOBALS = 128 << 10,
	EARLY_HEAP = 1 << 20,
	MAX_ANCHORS = HOLDINGS_MAX / 2,
	MAX_STREAMS = 32,
	/* With fewer turns, too many numbers would match by chance. */
	MIN_TURNS = 512,
	DEPTH_SLACK = 8,
	MAX_CODE_FRAMES = 4,
	SITE_BUDGET = 2000,
	RUNTIME_BUDGET = 1500, /* the locks are in its outer functions, which are short */
	MAX_WRAPPER = 96, /* bytes of a function that only locks or unlocks */
	CHUNK = 32 << 10,
	MUTEX_KINDS = 0x3f3, /* the types, robust, both protocols, shared, and elision */
	RWLOCK_WRITE_LOCKED = 3,
	RWLOCK_READER_SHIFT = 3,
	/* The guard of a C++ static: its first byte says that it is made, its second that it is being. */
	GUARD_STATE = 0xffff,
	GUARD_PENDING = 0x100,
};

static const char *const guards[] = { "__cxa_guard_release", NULL };

struct finder {
	struct context *context;
	struct program *program;
	struct table seen; /* pages of objects, and modules */
	struct table scanned; /* functions */
	bool in_wrapper;
	unsigned int budget, code_frames, object_pages, anchors, modules;
	unsigned int global_kinds; /* BIT(enum holding_kind): what else is looked for in globals */
	const struct mapping *stack;
	uint64_t stack_low, stack_high;
};

static void add(struct finder *finder, struct holding holding)
{
	struct holdings *holdings = &finder->context->holdings;

	for (unsigned int i = 0; i < holdings->count; i++)
		if (holdings->all[i].word == holding.word)
			return;
	if (holdings->count < HOLDINGS_MAX &&
	    program_read(finder->program, holding.word, &holding.value, sizeof(holding.value)))
		holdings->all[holdings->count++] = holding;
}

/* @word holds the thread's id. Is it the owner field of a lock? */
static void check_owner(struct finder *finder, uint64_t word)
{
	uint64_t as_mutex = word - offsetof(pthread_mutex_t, __data.__owner);
	uint64_t as_rwlock = word - offsetof(pthread_rwlock_t, __data.__cur_writer);
	struct __pthread_rwlock_arch_t rwlock;
	struct __pthread_mutex_s mutex;

	if (program_read(finder->program, as_mutex, &mutex, sizeof(mutex)) && mutex.__nusers &&
	    mutex.__nusers < 1 << 16 && !(mutex.__kind & ~MUTEX_KINDS) &&
	    (mutex.__lock == 1 || mutex.__lock == 2 ||
	     (mutex.__lock & ~(3U << 30)) == (unsigned int)mutex.__owner) &&
	    mutex.__count < 1 << 16 && (!mutex.__count || mutex.__kind))
		add(finder, (struct holding){ HOLDING_OWNED, word, .lock = as_mutex,
					      .release = "pthread_mutex_unlock" });
	else if (program_read(finder->program, as_rwlock, &rwlock, sizeof(rwlock)) &&
		 (rwlock.__readers & RWLOCK_WRITE_LOCKED) == RWLOCK_WRITE_LOCKED &&
		 rwlock.__readers < 1 << 20 && (rwlock.__wrphase_futex & ~2) == 1 &&
		 (rwlock.__writers_futex & ~2) == 1)
		add(finder, (struct holding){ HOLDING_OWNED, word, .lock = as_rwlock,
					      .release = "pthread_rwlock_unlock" });
}

/*
 * Earlier calls leave pointers behind. One into the runtime's own frames, as of an abort, is such.
 * So is one into the middle of a recursion: each later turn would have replaced it.
 */
static bool is_stale(const struct context *context, unsigned int frame)
{
	return frame < context->first ||
	       (frame >= STACK_MAX_FRAMES / 2 && frame + MAX_FRAMES / 2 < context->recursion);
}

static void check_anchor(struct finder *finder, uint64_t word, uint64_t target)
{
	const struct stack *stack = &finder->context->stack;
	unsigned int frame = 0;

	while (frame + 1 < stack->count && frame_sp(&stack->frames[frame + 1]) <= target)
		frame++;
	if (!is_stale(finder->context, frame) && finder->anchors++ < MAX_ANCHORS)
		add(finder, (struct holding){ HOLDING_ANCHOR, word, .frame = frame });
}

static void check_depth(struct finder *finder, uint64_t word, uint32_t value)
{
	uint32_t turns = finder->context->turns;

	if (value + DEPTH_SLACK - turns <= 2 * DEPTH_SLACK)
		add(finder, (struct holding){ HOLDING_DEPTH, word });
}

static void scan(struct finder *finder, uint64_t start, uint64_t end, unsigned int kinds)
{
	struct incident *in = finder->context->incident;
	uint64_t words[CHUNK / sizeof(uint64_t)], low = finder->stack_low;
	uint64_t span = kinds & BIT(HOLDING_ANCHOR) ? finder->stack_high - low : 0;
	uint32_t tid = in->thread.tid;

	for (uint64_t at = start & -sizeof(*words); at < end; at += CHUNK) {
		ssize_t size = in->ops->read(in, at, words, MIN(end - at, CHUNK));

		for (ssize_t i = 0; i < size / (ssize_t)sizeof(*words); i++) {
			uint64_t word = at + i * sizeof(*words);

			if ((uint32_t)words[i] == tid)
				check_owner(finder, word);
			else if (words[i] - low < span)
				check_anchor(finder, word, words[i]);
			for (int half = 0; kinds & BIT(HOLDING_DEPTH) && half < 2; half++)
				check_depth(finder, word + half * 4, words[i] >> 32 * half);
		}
	}
}

static void scan_object(struct finder *finder, uint64_t address)
{
	const struct mapping *mapping = program_mapping(finder->program, address);

	if (!mapping || !(mapping->prot & PROT_WRITE))
		return;
	for (uint64_t page = page_of(address); page < MIN(address + OBJECT_BYTES, mapping->end) &&
					       finder->object_pages < MAX_OBJECT_PAGES;
	     page += ARCH_PAGE) {
		if ((*table_slot(&finder->seen, page))++)
			continue;
		finder->object_pages++;
		scan(finder, page, page + ARCH_PAGE, 0);
	}
}

static void scan_globals(struct finder *finder, const struct module *module)
{
	uint64_t most = finder->modules++ < NEAR_MODULES ? NEAR_GLOBALS : FAR_GLOBALS;
	for (unsigned int i = 0; i < module->binary->segment_count; i++) {
		const struct segment *segment = &module->binary->segments[i];
		uint64_t start = module->bias + segment->address;

		if (segment->flags & PF_W)
			scan(finder, start, start + MIN(segment->size, most), finder->global_kinds);
	}
}

/* An object that two frames in a row keep in a register is an interpreter's state, or the like. */
static void scan_state(struct finder *finder, const struct frame *frame, uint64_t address)
{
	const struct mapping *mapping = program_mapping(finder->program, address);

	if (!program_is_data(finder->program, address) || mapping == finder->stack)
		return;
	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (arch.callee_saved & 1UL << i && frame[1].regs[i] == address &&
		    !(*table_slot(&finder->seen, address | 2))++)
			scan(finder, address, MIN(address + STATE_BYTES, mapping->end),
			     BIT(HOLDING_ANCHOR));
}

static void check_release(struct finder *finder, uint64_t function, uint64_t lock, int32_t word)
{
	const struct {
		const char *name;
		bool taken;
	} releases[] = {
		{ "pthread_rwlock_unlock", word >> RWLOCK_READER_SHIFT && !(word & 1) },
		{ "pthread_spin_unlock", word != arch.free_spin_lock },
		{ "sem_post", !word },
	};

	for (size_t i = 0; i < ARRAY_SIZE(releases); i++)
		if (releases[i].taken &&
		    function == program_libc_symbol(finder->program, releases[i].name))
			add(finder, (struct holding){ HOLDING_COUNTED, lock, .lock = lock,
						      .release = releases[i].name });
}

static void scan_releases(struct finder *finder, uint64_t address, const uint64_t *live,
			  struct value argument);

static void check_site(void *data, const struct site *site)
{
	struct finder *finder = data;
	uint64_t lock = site->args[0].number;
	struct function callee;
	int32_t word;

	if (site->target && program_role(finder->program, site->target) == MODULE_PROGRAM) {
		if (!finder->in_wrapper &&
		    program_function(finder->program, site->target, &callee) &&
		    callee.end - callee.start <= MAX_WRAPPER) {
			finder->in_wrapper = true;
			scan_releases(finder, site->target, NULL, site->args[0]);
			finder->in_wrapper = false;
		}
		return;
	}
	if (!value_is_known(site->args[0]) ||
	    !program_read(finder->program, lock, &word, sizeof(word)))
		return;
	if (site->insn->counts && word)
		add(finder, (struct holding){ HOLDING_TALLY, lock });
	else if (site->insn->exchanges && word == 1)
		add(finder, (struct holding){ HOLDING_COUNTED, lock });
	if (!site->target)
		return;
	check_release(finder, site->target, lock, word);
	if ((word & GUARD_STATE) == GUARD_PENDING &&
	    program_is_named(finder->program, site->target, guards))
		add(finder, (struct holding){ HOLDING_COUNTED, lock, .lock = lock,
					      .release = "__cxa_guard_abort" });
	scan_object(finder, lock);
}

/* Locks that record no owner, or that lie far off, are found by the calls that would release them. */
static void scan_releases(struct finder *finder, uint64_t address, const uint64_t *live,
			  struct value argument)
{
	struct site_scan sites = {
		finder->program, live,	     argument, &finder->scanned,
		&finder->budget, check_site, finder,   .exchanges = true,
	};

	sites_scan(&sites, address);
}

static void scan_frame(struct finder *finder, const struct frame *frame, uint64_t end)
{
	const struct module *module = program_module(finder->program, frame_site(frame));

	for (int i = 0; i < ARCH_REGISTERS; i++) {
		if (frame->interrupted || (arch.callee_saved | 1UL << arch.sp) & 1UL << i)
			scan_object(finder, frame->regs[i]);
		if (arch.callee_saved & 1UL << i)
			scan_state(finder, frame, frame->regs[i]);
	}
	for (uint64_t at = frame_sp(frame); at < MIN(end, frame_sp(frame) + MAX_FRAME_BYTES);
	     at += sizeof(at))
		scan_object(finder, program_word(finder->program, at));
	if (!module || module->role != MODULE_PROGRAM)
		return;
	if (!(*table_slot(&finder->seen, (uint64_t)module + 1))++)
		scan_globals(finder, module);
	if (finder->code_frames++ < MAX_CODE_FRAMES)
		scan_releases(finder, frame_function(finder->program, frame) ?: frame_pc(frame),
			      frame->regs, (struct value){ 0 });
}

static void check_inner_lock(void *data, const struct site *site)
{
	struct finder *finder = data;
	int32_t word;

	if (!site->target && site->insn->exchanges && value_is_known(site->args[0]) &&
	    program_read(finder->program, site->args[0].number, &word, sizeof(word)) &&
	    (word == 1 || word == 2))
		add(finder,
		    (struct holding){ HOLDING_COUNTED, site->args[0].number, .in_call = true });
}

/* A call such as syslog() takes a lock of the library's own, which has no owner and no key. */
static void scan_runtime(struct finder *finder)
{
	struct context *context = finder->context;
	unsigned int budget = RUNTIME_BUDGET;

	if (context_is_raised(context) || context->fault == FAULT_STACK)
		return;
	for (unsigned int i = context->first; i--;) {
		const struct frame *frame = context_frame(context, i);
		struct site_scan sites = {
			finder->program,  frame->regs, .scanned = &finder->scanned, &budget,
			check_inner_lock, finder,      .exchanges = true,
		};

		sites_scan(&sites, frame_site(frame));
	}
}

static void scan_streams(struct finder *finder)
{
	struct program *program = finder->program;
	uint64_t stream = program_word(program, program_libc_symbol(program, "_IO_list_all"));

	for (int i = 0; stream && i < MAX_STREAMS; i++) {
		uint64_t owner = libc_stream_lock(finder->context, stream);

		if (owner)
			add(finder, (struct holding){ HOLDING_OWNED, owner, .lock = stream,
						      .release = "funlockfile",
						      .in_call = !!finder->context->first });
		stream = program_word(program, stream + offsetof(FILE, _chain));
	}
}

/* What a program makes as it starts up is shared the most, and may be many pointers away. */
static void scan_early_heap(struct finder *finder)
{
	struct program *program = finder->program;
	uint64_t end = program_word(program, program_libc_symbol(program, "__curbrk"));
	const struct mapping *heap = program_mapping(program, end - 1);

	if (heap)
		scan(finder, heap->start, MIN(end, heap->start + EARLY_HEAP), 0);
}

void holdings_find(struct context *context)
{
	const struct stack *stack = &context->stack;
	struct finder finder = { context, &context->program, .budget = SITE_BUDGET };

	finder.stack_low = frame_sp(&stack->frames[0]);
	finder.stack_high = frame_sp(&stack->frames[stack->count - 1]);
	finder.stack = program_mapping(finder.program, finder.stack_high);
	finder.global_kinds = BIT(HOLDING_ANCHOR) | (context->turns >= MIN_TURNS) << HOLDING_DEPTH;
	scan_streams(&finder);
	scan_runtime(&finder);

	for (unsigned int i = 0, done = 0; i + 1 < stack->count && done < MAX_FRAMES; i++, done++) {
		/* A recursion's frames are alike, and those that it began from are not. */
		if (done == MAX_FRAMES / 2 && context->recursion > i)
			i = MIN(context->recursion, stack->count - 2);
		scan_frame(&finder, &stack->frames[i], frame_sp(&stack->frames[i + 1]));
	}
	scan_early_heap(&finder);
	table_deinit(&finder.seen);
	table_deinit(&finder.scanned);
}
