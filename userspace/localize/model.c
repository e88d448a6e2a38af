// SPDX-License-Identifier: GPL-2.0-only
#include "localize/model.h"

#include <inttypes.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"

struct replay {
	struct compiler *compiler;
	struct model *model;
	GPtrArray *functions;
	unsigned int graphs;
	/* The last object made, until a record about something else ends its initial state. */
	struct object *newborn;
	const struct frame *birthplace;

	struct record record;
	const char *bytes;
	struct object *object;
	const struct frame *frame;
};

static const char *G_GNUC_PRINTF(1, 2) interned(const char *format, ...)
{
	g_autofree char *text = NULL, *valid = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	valid = g_utf8_make_valid(text, -1);
	return g_intern_string(valid);
}

void compiler_init(struct compiler *compiler, const struct profile *profile, GPtrArray *opcodes)
{
	*compiler = (struct compiler){ profile, opcodes, g_hash_table_new(NULL, NULL),
				       g_hash_table_new(NULL, NULL) };
}

/* Template arguments would make one function of the source many. */
static void drop_template_arguments(GString *name)
{
	const char *operator_name = strstr(name->str, "operator");
	size_t end = operator_name ? (size_t)(operator_name - name->str) : name->len;
	size_t kept = 0;
	int depth = 0;

	for (size_t i = 0; i < end; i++) {
		depth += name->str[i] == '<';
		if (!depth)
			name->str[kept++] = name->str[i];
		depth -= depth && name->str[i] == '>';
	}
	g_string_erase(name, kept, end - kept);
}

static const char *source_name(const struct profile *profile, const char *symbol)
{
	g_autofree char *stem = g_strndup(symbol, strcspn(symbol, "."));
	g_autofree char *demangled = cplus_demangle(stem, DMGL_GNU_V3);
	g_autoptr(GString) name = g_string_new(demangled ?: stem);

	g_string_replace(name, ANONYMOUS, "", 0);
	if (profile->namespace)
		g_string_replace(name, profile->namespace, "", 0);
	drop_template_arguments(name);
	return interned("%s", name->str);
}

static struct function *function_of(struct compiler *compiler, const char *symbol)
{
	struct function *function = g_hash_table_lookup(compiler->by_symbol, symbol);
	const char *name;

	if (function)
		return function;
	name = source_name(compiler->profile, symbol);
	function = g_hash_table_lookup(compiler->by_name, name);
	if (!function) {
		function = g_new(struct function, 1);
		*function = (struct function){ name, profile_weight(compiler->profile, name),
					       patterns_match(compiler->profile->helpers, name) };
		g_hash_table_insert(compiler->by_name, (void *)name, function);
	}
	g_hash_table_insert(compiler->by_symbol, (void *)symbol, function);
	return function;
}

static uint64_t decode(const struct formula *formula, uint64_t value)
{
	return formula_evaluate(formula, &(struct formula_scope){ { [VAR_VALUE] = value } });
}

static struct value plain(const char *text)
{
	return (struct value){ NULL, text, text };
}

static struct change *add_change(struct replay *replay, enum change_kind kind, struct value before,
				 struct value after)
{
	GArray *changes = replay->model->changes;
	struct change change = {
		.kind = kind,
		.object = replay->object,
		.opcode = replay->object->opcode,
		.before = before,
		.after = after,
		.initial = replay->object == replay->newborn && replay->frame == replay->birthplace,
		.frame = replay->frame,
	};

	g_array_append_val(changes, change);
	return &g_array_index(changes, struct change, changes->len - 1);
}

static bool replay_function(struct replay *replay)
{
	const char *symbol = interned("%.*s", replay->record.length, replay->bytes);

	g_ptr_array_add(replay->functions, function_of(replay->compiler, symbol));
	return true;
}

static bool replay_frame(struct replay *replay)
{
	struct frame frame = { .caller = replay->frame };

	if (replay->record.index - 1 >= replay->functions->len)
		return false;
	frame.function = replay->functions->pdata[replay->record.index - 1];
	g_ptr_array_add(replay->model->frames, g_memdup2(&frame, sizeof(frame)));
	return true;
}

static bool replay_visit(struct replay *replay)
{
	struct visit visit = { replay->frame, replay->record.value, replay->object,
			       replay->object ? replay->object->opcode : NULL,
			       replay->model->changes->len };

	if (visit.frame)
		g_array_append_val(replay->model->visits, visit);
	return true;
}

static bool replay_new(struct replay *replay)
{
	struct model *model = replay->model;
	enum group group = replay->record.index;
	struct object *object;

	if (group != GROUP_NODE && group != GROUP_INSTRUCTION)
		return false;
	object = g_new0(struct object, 1);
	object->group = group;
	object->index = model->objects->len;
	object->id = group == GROUP_NODE ? replay->record.value : model->counts[group];
	replay->graphs += group == GROUP_NODE && !object->id && model->counts[group];
	object->graph = replay->graphs;
	object->origin = replay->object;
	object->slots = g_array_new(FALSE, TRUE, sizeof(struct value));
	object->removal = -1;
	model->counts[group]++;
	g_ptr_array_add(model->objects, object);
	replay->newborn = object;
	replay->birthplace = replay->frame;
	return true;
}

static const char *opcode_name(const struct replay *replay)
{
	const struct compiler *compiler = replay->compiler;
	uint64_t number = decode(&compiler->profile->opcode_number, replay->record.value);

	if (replay->record.length)
		return interned("%.*s", replay->record.length, replay->bytes);
	if (replay->object->group == GROUP_NODE)
		return g_intern_static_string("unnamed");
	if (number < compiler->opcode_names->len && compiler->opcode_names->pdata[number])
		return interned("%s", (char *)compiler->opcode_names->pdata[number]);
	return interned("opcode-%" PRIu64, number);
}

/* An instruction's opcode word has modes and conditions in it. A node's is only a pointer. */
static struct value opcode_value(const struct replay *replay)
{
	const struct object *object = replay->object;
	struct value value = plain(object->opcode);

	if (object->group == GROUP_INSTRUCTION && object->opcode &&
	    replay->compiler->profile->opcode_number.count)
		value = plain(interned("%s (%#" PRIx64 ")", object->opcode, object->raw_opcode));
	return value;
}

static bool replay_opcode(struct replay *replay)
{
	struct object *object = replay->object;
	struct value before = opcode_value(replay);
	struct change *change;

	change = add_change(replay, object->opcode ? CHANGE_OPCODE : CHANGE_CREATE, before, before);
	object->opcode = opcode_name(replay);
	object->raw_opcode = replay->record.value;
	change->after = opcode_value(replay);
	change->opcode = change->opcode ?: object->opcode;
	return true;
}

static struct value type_value(const struct replay *replay)
{
	uint64_t bits = decode(&replay->compiler->profile->type_bits, replay->record.value);
	double range[2];

	if (replay->record.length == sizeof(range)) {
		memcpy(range, replay->bytes, sizeof(range));
		return (struct value){ NULL, interned("Range(%.17g, %.17g)", range[0], range[1]),
				       g_intern_static_string("range") };
	}
	if (bits)
		return plain(interned("Bits(%#" PRIx64 ")", bits));
	return plain(replay->record.value ? g_intern_static_string("Compound") : NULL);
}

static bool replay_type(struct replay *replay)
{
	struct value after = type_value(replay);

	add_change(replay, CHANGE_TYPE, plain(replay->object->type), after);
	replay->object->type = after.text;
	return true;
}

static struct value operand_value(const struct profile *profile, uint64_t raw)
{
	uint64_t kind = decode(&profile->operand_kind, raw);
	const char *name = kind < g_strv_length(profile->operand_kinds) ?
				   profile->operand_kinds[kind] :
				   "operand";
	uint64_t number =
		profile->operand_number.count ? decode(&profile->operand_number, raw) : raw;

	return (struct value){ NULL, interned("%s:%d", name, (int32_t)number),
			       interned("%s", name) };
}

static struct value input_value(struct object *node)
{
	return node ? (struct value){ node, node->opcode, node->opcode } : plain(NULL);
}

static void set_slot(struct replay *replay, unsigned int index, struct value after)
{
	struct value *slot = &g_array_index(replay->object->slots, struct value, index);
	struct value before = slot->node ? input_value(slot->node) : *slot;
	enum change_kind kind = !before.text ? CHANGE_ADD :
				after.text   ? CHANGE_REPLACE :
					       CHANGE_REMOVE;

	if (!before.text && !after.text)
		return;
	if (after.node) {
		after.node->uses++;
		after.node->removal = -1;
	}
	if (before.node && !--before.node->uses)
		before.node->removal = replay->model->changes->len;
	*slot = after;
	add_change(replay, kind, before, after)->slot = index;
}

static bool replay_slot(struct replay *replay)
{
	GPtrArray *objects = replay->model->objects;
	GArray *slots = replay->object->slots;
	uint64_t raw = replay->record.value;
	struct value value;

	if (replay->record.index > slots->len)
		return false;
	if (replay->object->group == GROUP_INSTRUCTION)
		value = operand_value(replay->compiler->profile, raw);
	else if (raw <= objects->len)
		value = input_value(raw ? objects->pdata[raw - 1] : NULL);
	else
		return false;
	g_array_set_size(slots, MAX(slots->len, replay->record.index + 1));
	set_slot(replay, replay->record.index, value);
	return true;
}

static bool replay_trim(struct replay *replay)
{
	GArray *slots = replay->object->slots;

	while (slots->len > replay->record.index) {
		set_slot(replay, slots->len - 1, plain(NULL));
		g_array_set_size(slots, slots->len - 1);
	}
	return true;
}

static bool replay_record(struct replay *replay)
{
	static bool (*const replays[])(struct replay * replay) = {
		[RECORD_FUNCTION] = replay_function, [RECORD_FRAME] = replay_frame,
		[RECORD_VISIT] = replay_visit,	     [RECORD_NEW] = replay_new,
		[RECORD_OPCODE] = replay_opcode,     [RECORD_TYPE] = replay_type,
		[RECORD_SLOT] = replay_slot,	     [RECORD_TRIM] = replay_trim,
	};
	const struct record *record = &replay->record;
	const struct model *model = replay->model;

	if (record->kind >= G_N_ELEMENTS(replays) || !replays[record->kind] ||
	    record->frame > model->frames->len || record->object > model->objects->len)
		return false;
	replay->frame = record->frame ? model->frames->pdata[record->frame - 1] : NULL;
	replay->object = record->object ? model->objects->pdata[record->object - 1] : NULL;
	/* An object's first record after its creation is always its opcode. */
	if (replay->newborn && !replay->newborn->opcode &&
	    (record->kind != RECORD_OPCODE || replay->object != replay->newborn))
		return false;
	if (replay->object != replay->newborn || record->kind < RECORD_OPCODE)
		replay->newborn = NULL;
	return (replay->object || record->kind < RECORD_OPCODE) && replays[record->kind](replay);
}

/* Returns what is wrong with the trace, or NULL. */
static const char *replay_all(struct replay *replay, const char *trace, size_t size)
{
	struct record *record = &replay->record;

	for (size_t at = 0; size - at >= sizeof(*record); at += record->length) {
		bool first = !at;

		memcpy(record, trace + at, sizeof(*record));
		at += sizeof(*record);
		replay->bytes = trace + at;
		if (record->length > size - at)
			break;
		if (first && (record->kind != RECORD_BEGIN || record->value != TRACE_VERSION))
			return "the trace is from another version of the tracer";
		if (record->kind == RECORD_END && record->value)
			return "the compiler made more than " G_STRINGIFY(
				TRACE_MAX_OBJECTS) " nodes and instructions; reduce the test";
		if (record->kind == RECORD_END && (!replay->newborn || replay->newborn->opcode))
			return NULL;
		if (!first && !replay_record(replay))
			return "the trace is damaged";
	}
	return "the trace is cut short";
}

static void object_free(void *object)
{
	g_array_unref(((struct object *)object)->slots);
	g_free(object);
}

struct model *model_replay(struct compiler *compiler, const void *trace, size_t size,
			   GError **error)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	struct model *model = g_new0(struct model, 1);
	const char *problem;

	model->objects = g_ptr_array_new_with_free_func(object_free);
	model->frames = g_ptr_array_new_with_free_func(g_free);
	model->changes = g_array_new(FALSE, FALSE, sizeof(struct change));
	model->visits = g_array_new(FALSE, FALSE, sizeof(struct visit));
	problem = replay_all(&(struct replay){ compiler, model, functions }, trace, size);
	if (!problem)
		return model;
	g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, problem);
	model_free(model);
	return NULL;
}

void model_free(struct model *model)
{
	g_ptr_array_unref(model->objects);
	g_ptr_array_unref(model->frames);
	g_array_unref(model->changes);
	g_array_unref(model->visits);
	g_free(model);
}

const struct frame *frame_decider(const struct frame *frame)
{
	for (const struct frame *at = frame; at; at = at->caller)
		if (!at->function->helper)
			return at;
	return frame;
}

char *object_label(const struct object *object)
{
	const char *sign = object->group == GROUP_NODE ? "#" : "@";

	if (object->graph && object->group == GROUP_NODE)
		return g_strdup_printf("#%u.%u", object->graph, object->id);
	return g_strdup_printf("%s%u", sign, object->id);
}

static char *value_describe(const struct value *value)
{
	g_autofree char *label = value->node ? object_label(value->node) : NULL;

	return g_strjoin(" ", value->text ?: "none", label, NULL);
}

char *change_describe(const struct change *change)
{
	g_autofree char *label = object_label(change->object);
	g_autofree char *object = g_strjoin(" ", change->opcode, label, NULL);
	g_autofree char *before = value_describe(&change->before);
	g_autofree char *after = value_describe(&change->after);
	const char *slot = change->object->group == GROUP_NODE ? "input" : "operand";

	switch (change->kind) {
	case CHANGE_CREATE:
		return g_strdup_printf("made %s %s", after, label);
	case CHANGE_OPCODE:
		if (change->before.text == change->after.text)
			return g_strdup_printf("changed the parameters of %s", object);
		return g_strdup_printf("turned %s %s into %s", before, label, after);
	case CHANGE_TYPE:
		return g_strdup_printf("set the type of %s to %s", object, after);
	case CHANGE_ADD:
		return g_strdup_printf("set %s %u of %s to %s", slot, change->slot, object, after);
	case CHANGE_REPLACE:
		return g_strdup_printf("changed %s %u of %s from %s to %s", slot, change->slot,
				       object, before, after);
	default:
		return g_strdup_printf("removed %s %u of %s, which was %s", slot, change->slot,
				       object, before);
	}
}
