// SPDX-License-Identifier: GPL-2.0-only
#include "localize/mutate.h"

#include <string.h>

#include "localize/syntax.h"

#define QUOTED_MOST 48
#define SIBLINGS 3
/* An edit of cold code waits for this many edits of each hot place. */
#define COLD_DELAY 3

/* Words that can stand in one another's place. A word belongs to the first family that has it. */
static const char *const families[] = {
	"+ - * / %",
	"| & ^ << >> >>>",
	"< <= > >= == != === !==",
	"&& ||",
	"= += -= *= |= &= ^= <<= >>=",
	"++ --",
	"true false",
	"NaN Infinity undefined null 0 1.5",
	"abs ceil floor round trunc sign fround clz32 sqrt",
	"expm1 exp log log1p log2 log10 sin cos tan sinh tanh asin atan asinh atanh cbrt",
	"max min pow imul atan2 hypot",
	"isNaN isFinite isInteger isSafeInteger",
	"parseInt parseFloat Number Boolean String",
	"asIntN asUintN",
	"indexOf lastIndexOf includes",
	"startsWith endsWith",
	"charAt charCodeAt codePointAt at",
	"fromCharCode fromCodePoint",
	"slice substring substr concat",
	"push unshift pop shift",
	"map filter forEach some every find findIndex reduce reduceRight",
	"keys values entries",
	"create freeze seal preventExtensions getPrototypeOf",
	"call apply bind",
	"has get delete",
	"length byteLength byteOffset",
	"Int8Array Uint8Array Int16Array Uint16Array Int32Array Uint32Array Float64Array",
	"Float32Array Uint8ClampedArray Float64Array Int32Array",
	"BigInt64Array BigUint64Array",
	"getInt8 getUint8 getInt16 getUint16 getInt32 getUint32 getFloat32 getFloat64",
	"setInt8 setUint8 setInt16 setUint16 setInt32 setUint32 setFloat32 setFloat64",
	"MAX_SAFE_INTEGER MIN_SAFE_INTEGER MAX_VALUE MIN_VALUE EPSILON",
};

struct walk {
	const char *source;
	GRand *random;
	GPtrArray *edits;
	const char *print;
	bool throws;
};

/* A node of the tree, in its surroundings. */
struct place {
	json_object *node;
	const char *type;
	const char *role; /* the parent's name for it */
	const struct place *parent;
	bool hot;
};

static json_object *child(json_object *node, const char *key)
{
	return json_object_object_get(node, key);
}

static const char *field(json_object *node, const char *key)
{
	return json_object_get_string(child(node, key)) ?: "";
}

static unsigned int offset(json_object *node, const char *key)
{
	return json_object_get_int(child(node, key));
}

static bool among(const char *word, const char *words)
{
	size_t length = strlen(word);

	for (const char *at = words; length && (at = strstr(at, word)); at++)
		if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

static char *text_of(const struct walk *walk, json_object *node)
{
	return g_strndup(walk->source + offset(node, "start"),
			 offset(node, "end") - offset(node, "start"));
}

/* Its text, such that it binds as one operand. */
static char *operand_of(const struct walk *walk, json_object *node)
{
	g_autofree char *text = text_of(walk, node);

	if (among(field(node, "type"),
		  "Identifier Literal ParenthesizedExpression CallExpression MemberExpression"))
		return g_steal_pointer(&text);
	return g_strconcat("(", text, ")", NULL);
}

static void edit_free(void *edit)
{
	g_free(((struct edit *)edit)->text);
	g_free(edit);
}

static void G_GNUC_PRINTF(3, 4)
	propose(struct walk *walk, const struct place *place, const char *format, ...)
{
	struct edit edit = { offset(place->node, "start"), offset(place->node, "end"), NULL,
			     place->hot };
	va_list arguments;

	va_start(arguments, format);
	edit.text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_ptr_array_add(walk->edits, g_memdup2(&edit, sizeof(edit)));
}

static void shuffle(void **items, unsigned int count, GRand *random)
{
	for (; count > 1; count--) {
		unsigned int other = g_rand_int_range(random, 0, count);
		void *item = items[other];

		items[other] = items[count - 1];
		items[count - 1] = item;
	}
}

/* Proposes @before and @after around each of a few of @words other than @word. */
static void propose_words(struct walk *walk, const struct place *place, const char *before,
			  const char *words, const char *word, const char *after)
{
	g_auto(GStrv) choices = g_strsplit(words, " ", -1);
	unsigned int made = 0;

	shuffle((void **)choices, g_strv_length(choices), walk->random);
	for (char **choice = choices; *choice && made < SIBLINGS; choice++) {
		if (!strcmp(*choice, word))
			continue;
		propose(walk, place, "%s%s%s", before, *choice, after);
		made++;
	}
}

static void propose_siblings(struct walk *walk, const struct place *place, const char *before,
			     const char *word, const char *after)
{
	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		if (among(word, families[i])) {
			propose_words(walk, place, before, families[i], word, after);
			return;
		}
	}
}

static void propose_part(struct walk *walk, const struct place *place, json_object *part)
{
	g_autofree char *text = NULL;

	if (!part)
		return;
	text = g_str_has_suffix(place->type, "Statement") ? text_of(walk, part) :
							    operand_of(walk, part);
	propose(walk, place, "%s", text);
}

static void mutate_binary(struct walk *walk, const struct place *place)
{
	g_autofree char *left = operand_of(walk, child(place->node, "left"));
	g_autofree char *right = operand_of(walk, child(place->node, "right"));
	g_autofree char *before = g_strconcat("(", left, " ", NULL);
	g_autofree char *after = g_strconcat(" ", right, ")", NULL);
	const char *sign = field(place->node, "operator");

	propose_siblings(walk, place, before, sign, after);
	propose(walk, place, "(%s %s %s)", right, sign, left);
	propose(walk, place, "%s%s%s", before, among(sign, families[0]) ? "^" : "+", after);
	propose(walk, place, "%s", left);
	propose(walk, place, "%s", right);
}

static void mutate_assignment(struct walk *walk, const struct place *place)
{
	g_autofree char *left = text_of(walk, child(place->node, "left"));
	g_autofree char *right = text_of(walk, child(place->node, "right"));
	g_autofree char *before = g_strconcat(left, " ", NULL);
	g_autofree char *after = g_strconcat(" ", right, NULL);

	propose_siblings(walk, place, before, field(place->node, "operator"), after);
}

static void mutate_unary(struct walk *walk, const struct place *place)
{
	g_autofree char *operand = operand_of(walk, child(place->node, "argument"));
	const char *sign = field(place->node, "operator");

	if (among(sign, "++ --"))
		propose_siblings(walk, place, operand, sign, "");
	else
		propose(walk, place, "%s%s", *sign == '~' ? "!" : "~", operand);
	propose(walk, place, "%s", operand);
}

static void mutate_literal(struct walk *walk, const struct place *place)
{
	json_object *value = child(place->node, "value");
	const char *raw = field(place->node, "raw");
	double number = json_object_get_double(value);

	if (child(place->node, "bigint")) {
		propose_words(walk, place, "", "0n 1n 2n 63n 64n 4294967296n", raw, "");
	} else if (json_object_is_type(value, json_type_string)) {
		propose_words(walk, place, "", "'' 'a' 'length' '0' 1", raw, "");
	} else if (g_ascii_isdigit(*raw) || *raw == '.') {
		propose(walk, place, "%.17g", number + 1);
		propose(walk, place, number < 1 ? "(%.17g)" : "%.17g", number - 1);
		propose_words(walk, place, "", "0 1 2 0.5 (-1) 31 255 2147483647 4294967295", raw,
			      "");
	} else {
		propose_siblings(walk, place, "", raw, "");
	}
}

static void mutate_call(struct walk *walk, const struct place *place)
{
	json_object *arguments = child(place->node, "arguments");
	size_t count = json_object_array_length(arguments);
	json_object *first = json_object_array_get_idx(arguments, 0);
	g_autofree char *left = count == 2 ? operand_of(walk, first) : NULL;

	propose_part(walk, place, first);
	if (left) {
		g_autofree char *right = operand_of(walk, json_object_array_get_idx(arguments, 1));
		g_autofree char *callee = text_of(walk, child(place->node, "callee"));

		propose(walk, place, "(%s === %s)", left, right);
		if (!strcmp(place->type, "CallExpression"))
			propose(walk, place, "%s(%s, %s)", callee, right, left);
	}
}

static void mutate_member(struct walk *walk, const struct place *place)
{
	if (strcmp(place->role, "callee"))
		propose_part(walk, place, child(place->node, "object"));
}

static void mutate_choice(struct walk *walk, const struct place *place)
{
	propose_part(walk, place, child(place->node, "consequent"));
	propose_part(walk, place, child(place->node, "alternate"));
}

/* Swaps a statement with the next, or puts a call with unknown effects between them. */
static void mutate_block(struct walk *walk, const struct place *place)
{
	json_object *body = child(place->node, "body");

	for (size_t i = 1; i < json_object_array_length(body); i++) {
		json_object *pair[] = { json_object_array_get_idx(body, i - 1),
					json_object_array_get_idx(body, i) };
		g_autofree char *first = text_of(walk, pair[0]), *second = text_of(walk, pair[1]);
		struct place between = { pair[1], .hot = place->hot };

		propose(walk, &between, "Array.of(); %s", second);
		propose(walk, &between, "%s; %s", second, first);
		((struct edit *)walk->edits->pdata[walk->edits->len - 1])->start =
			offset(pair[0], "start");
	}
}

static void mutate_name(struct walk *walk, const struct place *place)
{
	propose_siblings(walk, place, "", field(place->node, "name"), "");
}

static void mutate_array(struct walk *walk, const struct place *place)
{
	propose_words(walk, place, "", "[] [1,2] [1.5,2.5] [,1] [{},1]", "", "");
}

/* Whether any other expression could stand here. */
static bool is_value(const struct place *place)
{
	const struct place *parent = place->parent;

	if (!among(place->type, "Identifier Literal") &&
	    (!g_str_has_suffix(place->type, "Expression") || strstr(place->type, "Function") ||
	     among(place->type, "ParenthesizedExpression AssignmentExpression UpdateExpression")))
		return false;
	if (among(parent->type, "ArrayPattern RestElement") ||
	    json_object_get_boolean(child(parent->node, "shorthand")) ||
	    (among(parent->type, "Property") && among(parent->parent->type, "ObjectPattern")))
		return false;
	if (among(place->role, "property key"))
		return json_object_get_boolean(child(parent->node, "computed"));
	if (among(place->role, "left"))
		return among(parent->type, "BinaryExpression LogicalExpression");
	if (among(place->role, "object"))
		return !among(parent->role, "callee");
	return !among(place->role, "id params param callee label") &&
	       !among(parent->type, "UpdateExpression ExpressionStatement");
}

/* Changes what the compiler knows about a value, with or without changing the value. */
static void mutate_value(struct walk *walk, const struct place *place)
{
	static const char *const wrappers[][2] = {
		{ "(", " | 0)" }, { "(", " >>> 0)" }, { "(", " + 1)" },
		{ "(", " * 1)" }, { "(-", ")" },      { "(", " - 0)" },
	};
	g_autofree char *operand = operand_of(walk, place->node);
	unsigned int wrapper = g_rand_int_range(walk->random, 0, G_N_ELEMENTS(wrappers));

	/* An identity that optimisers do not see through. */
	propose(walk, place, "Array.of(%s)[0]", operand);
	propose(walk, place, "%s%s%s", wrappers[wrapper][0], operand, wrappers[wrapper][1]);
	if (strcmp(place->type, "Literal"))
		propose(walk, place, "%d", g_rand_int_range(walk->random, 0, 3));
}

static void mutate_place(struct walk *walk, const struct place *place)
{
	static const struct {
		const char *types;
		void (*mutate)(struct walk *walk, const struct place *place);
	} rules[] = {
		{ "BinaryExpression LogicalExpression", mutate_binary },
		{ "AssignmentExpression", mutate_assignment },
		{ "UnaryExpression UpdateExpression", mutate_unary },
		{ "Literal", mutate_literal },
		{ "CallExpression NewExpression", mutate_call },
		{ "MemberExpression", mutate_member },
		{ "ConditionalExpression IfStatement", mutate_choice },
		{ "Identifier", mutate_name },
		{ "ArrayExpression", mutate_array },
		{ "BlockStatement", mutate_block },
	};
	unsigned int first = walk->edits->len;

	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
		if (among(place->type, rules[i].types))
			rules[i].mutate(walk, place);
	if (place->hot && is_value(place))
		mutate_value(walk, place);
	if (g_str_has_suffix(place->type, "Statement") &&
	    !among(place->type, "BlockStatement EmptyStatement"))
		propose(walk, place, ";");
	shuffle(walk->edits->pdata + first, walk->edits->len - first, walk->random);
}

static void loosen_place(struct walk *walk, const struct place *place)
{
	g_autofree char *text = NULL;

	if (among(place->role, "callee") && among(place->parent->type, "CallExpression")) {
		text = text_of(walk, place->node);
		if (g_str_has_prefix(text, "assert") && !strstr(text, "hrows"))
			propose(walk, place, "%s", walk->print);
	} else if (walk->throws && among(place->type, "ThrowStatement")) {
		propose(walk, place, "%s('thrown');", walk->print);
	}
}

typedef void visitor(struct walk *walk, const struct place *place);

static void descend(struct walk *walk, const struct place *parent, const char *role,
		    json_object *node, visitor *visit)
{
	struct place place = { node, field(node, "type"), role, parent, parent->hot };

	if (json_object_is_type(node, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(node); i++)
			descend(walk, parent, role, json_object_array_get_idx(node, i), visit);
		return;
	}
	if (!*place.type || among(field(child(node, "expression"), "type"), "Native"))
		return;
	visit(walk, &place);
	place.hot |= strstr(place.type, "Function") || strstr(place.type, "While") ||
		     g_str_has_prefix(place.type, "For");
	json_object_object_foreach(node, key, value)
		descend(walk, &place, key, value, visit);
}

static GPtrArray *collect(struct walk walk, visitor *visit, GError **error)
{
	json_object *tree = syntax_parse(walk.source, error);

	if (!tree)
		return NULL;
	walk.edits = g_ptr_array_new_with_free_func(edit_free);
	descend(&walk, &(struct place){ .type = "", .role = "" }, "", tree, visit);
	json_object_put(tree);
	return walk.edits;
}

static int by_turn(const void *a, const void *b, void *turns)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(turns, *(void **)a)) -
	       GPOINTER_TO_INT(g_hash_table_lookup(turns, *(void **)b));
}

GPtrArray *mutate_list(const char *source, GRand *random, GError **error)
{
	GPtrArray *edits = collect((struct walk){ source, random }, mutate_place, error);
	g_autoptr(GHashTable) turns = g_hash_table_new(NULL, NULL);
	const struct edit *previous = NULL;
	int turn = 0;

	if (!edits)
		return NULL;
	for (guint i = 0; i < edits->len; i++) {
		struct edit *edit = edits->pdata[i];

		if (previous && previous->start == edit->start && previous->end == edit->end)
			turn += edit->hot ? 1 : COLD_DELAY;
		else
			turn = edit->hot ? 0 : COLD_DELAY;
		g_hash_table_insert(turns, edit, GINT_TO_POINTER(turn));
		previous = edit;
	}
	/* The sort is stable, so places of one turn stay shuffled. */
	shuffle(edits->pdata, edits->len, random);
	g_ptr_array_sort_with_data(edits, by_turn, turns);
	return edits;
}

GPtrArray *mutate_list_checks(const char *source, const char *print, bool throws)
{
	return collect((struct walk){ source, .print = print, .throws = throws }, loosen_place,
		       NULL);
}

static int by_start(const void *a, const void *b)
{
	return (int)(*(struct edit **)a)->start - (int)(*(struct edit **)b)->start;
}

char *mutate_apply(const char *source, GPtrArray *edits)
{
	GString *result = g_string_new(NULL);
	unsigned int done = 0;

	g_ptr_array_sort(edits, by_start);
	for (guint i = 0; i < edits->len; i++) {
		const struct edit *edit = edits->pdata[i];

		if (edit->start < done)
			continue;
		g_string_append_len(result, source + done, edit->start - done);
		g_string_append(result, edit->text);
		done = edit->end;
	}
	g_string_append(result, source + done);
	return g_string_free(result, FALSE);
}

static void append_quoted(GString *line, const char *text, size_t length)
{
	g_autofree char *valid = g_utf8_make_valid(text, MIN(length, QUOTED_MOST));

	g_string_append_printf(line, "`%s%s`", g_strdelimit(valid, "\r\n\t", ' '),
			       length > QUOTED_MOST ? "..." : "");
}

char *mutate_describe(const char *source, const struct edit *edit)
{
	GString *text = g_string_new(NULL);
	unsigned int line = 1;

	for (unsigned int i = 0; i < edit->start; i++)
		line += source[i] == '\n';
	g_string_printf(text, "line %u: ", line);
	append_quoted(text, source + edit->start, edit->end - edit->start);
	g_string_append(text, " to ");
	append_quoted(text, edit->text, strlen(edit->text));
	return g_string_free(text, FALSE);
}
