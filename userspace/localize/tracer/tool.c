// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Valgrind tool's options and instrumentation. It records nothing until the engine opens a
 * test, and starts a new trace at each one: translating the engine costs seconds and tracing a
 * test costs little, so one process traces many.
 */
#include "tracer.h"

#include <pub_tool_debuginfo.h>
#include <pub_tool_guest.h>
#include <pub_tool_machine.h>
#include <pub_tool_options.h>
#include <pub_tool_seqmatch.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vkiscnums.h>

#define MAX_PATTERNS 32
#define MAX_PENDING 64

struct patterns {
	const HChar *globs[MAX_PATTERNS];
	UInt count;
};

static struct patterns compiler, hooked[GROUP_COUNT];
static const HChar *tests = "";
static HChar test[VKI_PATH_MAX];

/* Hooked calls that have not returned. */
static struct pending {
	ThreadId thread;
	enum group group;
	Addr sp;
	struct formula_scope call;
} pending[MAX_PENDING];
static UWord pending_count;

static Bool matches(const struct patterns *patterns, const HChar *symbol)
{
	for (UInt i = 0; i < patterns->count; i++)
		if (VG_(string_match)(patterns->globs[i], symbol))
			return True;
	return False;
}

static void on_hook(UWord group, Addr sp, UWord arg0, UWord arg1, UWord arg2)
{
	struct pending call = { VG_(get_running_tid)(),
				group,
				sp,
				{ { [VAR_ARG0] = arg0, [VAR_ARG1] = arg1, [VAR_ARG2] = arg2 } } };

	/* Memory that is being freed can be measured only before the call. */
	if (group == GROUP_RELEASE) {
		objects_on_call(group, &call.call);
		return;
	}
	/* One allocator may call another for the same object. */
	for (UWord i = 0; i < pending_count; i++)
		if (pending[i].thread == call.thread && pending[i].group == group)
			return;
	if (pending_count < MAX_PENDING)
		pending[pending_count++] = call;
}

static void on_return(Addr sp, UWord result)
{
	for (UWord i = pending_count; i--;) {
		struct pending call = pending[i];

		if (call.thread != VG_(get_running_tid)() || sp <= call.sp)
			continue;
		pending[i] = pending[--pending_count];
		call.call.variables[VAR_RESULT] = result;
		calls_unwind(sp);
		objects_on_call(call.group, &call.call);
	}
}

static IRExpr *temporary(IRSB *out, IRExpr *expression)
{
	IRTemp name = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, expression));

	addStmtToIRSB(out, IRStmt_WrTmp(name, expression));
	return IRExpr_RdTmp(name);
}

#define WORD(value) mkIRExpr_HWord((HWord)(value))
#define REGISTER(name) \
	temporary(out, IRExpr_Get(offsetof(VexGuestAMD64State, guest_##name), Ity_I64))

static IRExpr *binary(IRSB *out, IROp operation, IRExpr *left, IRExpr *right)
{
	return temporary(out, IRExpr_Binop(operation, left, right));
}

static IRExpr *load_word(IRSB *out, const UWord *word)
{
	return temporary(out, IRExpr_Load(Iend_LE, Ity_I64, WORD(word)));
}

static void call_if(IRSB *out, IRExpr *nonzero, void *helper, IRExpr **arguments)
{
	IRDirty *call = unsafeIRDirty_0_N(0, "trace", VG_(fnptr_to_fnentry)(helper), arguments);

	call->guard = binary(out, Iop_CmpNE64, nonzero, WORD(0));
	addStmtToIRSB(out, IRStmt_Dirty(call));
}

static void instrument_store(IRSB *out, IRExpr *address, const IRExpr *data)
{
	IRExpr *page = binary(out, Iop_Shr64, address, IRExpr_Const(IRConst_U8(PAGE_SHIFT)));
	IRExpr *index = binary(out, Iop_And64, page, WORD(FILTER_SIZE - 1));
	IRExpr *entry = binary(out, Iop_Add64, index, WORD(page_filter));
	IRExpr *flag = temporary(out, IRExpr_Load(Iend_LE, Ity_I8, entry));

	call_if(out, temporary(out, IRExpr_Unop(Iop_8Uto64, flag)), objects_on_store,
		mkIRExprVec_2(address, WORD(sizeofIRType(typeOfIRExpr(out->tyenv, data)))));
}

static void call_with_arguments(IRSB *out, void *helper, IRExpr *first)
{
	call_if(out, load_word(out, &current_test), helper,
		mkIRExprVec_5(first, REGISTER(RSP), REGISTER(RDI), REGISTER(RSI), REGISTER(RDX)));
}

static void instrument_start(IRSB *out, Addr address)
{
	DiEpoch epoch = VG_(current_DiEpoch)();
	const HChar *symbol;
	/* A function's cold part has a symbol of its own, but is entered by a jump. */
	Bool entry =
		VG_(get_fnname_if_entry)(epoch, address, &symbol) && !VG_(strstr)(symbol, ".cold");

	if (!VG_(get_fnname)(epoch, address, &symbol))
		return;
	if (matches(&compiler, symbol)) {
		const DebugInfo *file = VG_(find_DebugInfo)(epoch, address);
		Addr base = file ? VG_(DebugInfo_get_text_bias)(file) : 0;
		IRExpr *block = WORD(calls_block(symbol, address, address - base));

		if (entry)
			call_with_arguments(out, calls_on_entry, block);
		else
			call_if(out, load_word(out, &current_test), calls_on_block,
				mkIRExprVec_2(block, REGISTER(RSP)));
	}
	for (UInt group = 0; entry && group < GROUP_COUNT; group++)
		if (matches(&hooked[group], symbol))
			call_with_arguments(out, on_hook, WORD(group));
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
			const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
			IRType host_word)
{
	IRSB *out = deepCopyIRSBExceptStmts(in);
	Bool started = False;

	for (Int i = 0; i < in->stmts_used; i++) {
		IRStmt *statement = in->stmts[i];

		addStmtToIRSB(out, statement);
		if (statement->tag == Ist_IMark && !started) {
			started = True;
			instrument_start(out, statement->Ist.IMark.addr);
		} else if (statement->tag == Ist_Store) {
			instrument_store(out, statement->Ist.Store.addr, statement->Ist.Store.data);
		} else if (statement->tag == Ist_StoreG) {
			instrument_store(out, statement->Ist.StoreG.details->addr,
					 statement->Ist.StoreG.details->data);
		} else if (statement->tag == Ist_CAS) {
			instrument_store(out, statement->Ist.CAS.details->addr,
					 statement->Ist.CAS.details->dataLo);
		}
	}
	if (in->jumpkind == Ijk_Ret)
		call_if(out, load_word(out, &pending_count), on_return,
			mkIRExprVec_2(REGISTER(RSP), REGISTER(RAX)));
	return out;
}

static void end_test(Int status)
{
	if (!current_test)
		return;
	objects_settle();
	output_end(objects_overflowed());
}

static void before_syscall(ThreadId thread, UInt number, UWord *arguments, UInt count)
{
	Addr path = arguments[number == __NR_openat];
	HChar name[sizeof(test)];
	SizeT length;

	if (number != __NR_open && number != __NR_openat)
		return;
	length = client_string_length(path, sizeof(name) - 1);
	VG_(memcpy)(name, client_pointer(path), length);
	name[length] = '\0';
	if (!VG_(string_match)(tests, name) || !VG_(strcmp)(name, test))
		return;
	end_test(0);
	VG_(strcpy)(test, name);
	pending_count = 0;
	calls_reset();
	objects_reset();
	output_begin(test);
}

static void after_syscall(ThreadId thread, UInt number, UWord *arguments, UInt count, SysRes result)
{
}

static Bool add_pattern(struct patterns *patterns, const HChar *glob)
{
	if (patterns->count == MAX_PATTERNS)
		return False;
	patterns->globs[patterns->count++] = glob;
	return True;
}

/* The value, if @option is --GROUP.KEY=VALUE. */
static const HChar *value_of(const HChar *option, const HChar *group, const HChar *key)
{
	HChar prefix[64];
	UInt length = VG_(snprintf)(prefix, sizeof(prefix), "--%s.%s=", group, key);

	return VG_(strncmp)(option, prefix, length) ? NULL : option + length;
}

static Bool take_option(const HChar *option)
{
	static const HChar *const groups[] = GROUP_NAMES, *const keys[] = KEY_NAMES;
	const HChar *value = value_of(option, "engine", "tests");

	if (value) {
		tests = value;
		return True;
	}
	value = value_of(option, "compiler", "functions");
	if (value)
		return add_pattern(&compiler, value);
	for (UInt group = 0; group < GROUP_COUNT; group++) {
		value = value_of(option, groups[group], "functions");
		if (value)
			return add_pattern(&hooked[group], value);
		for (UInt key = 0; key < KEYS; key++) {
			value = value_of(option, groups[group], keys[key]);
			if (value)
				return !formula_parse(&layouts[group][key], value);
		}
	}
	return False;
}

static void print_usage(void)
{
	VG_(printf)
	("    --engine.tests=GLOB  start a trace when such a file is opened\n"
	 "    --GROUP.KEY=VALUE    an entry of the engine's profile\n");
}

static void start(void)
{
	/* So that every function's entry and every branch's target starts a block. */
	VG_(clo_vex_control).guest_chase = False;
	calls_reset();
	objects_reset();
}

static void describe(void)
{
	VG_(details_name)("reprieve");
	VG_(details_version)(VERSION);
	VG_(details_description)("a tracer of JIT compilers");
	VG_(details_copyright_author)("Licensed under the GNU GPL, version 2.");
	VG_(details_bug_reports_to)("the reprieve project");
	VG_(details_avg_translation_sizeB)(300);
	VG_(basic_tool_funcs)(start, instrument, end_test);
	VG_(needs_command_line_options)(take_option, print_usage, print_usage);
	VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
}

VG_DETERMINE_INTERFACE_VERSION(describe)
