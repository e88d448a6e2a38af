// SPDX-License-Identifier: GPL-2.0-only
#include "localize/syntax.h"

#include <duktape.h>
#include <string.h>

#include "localize/terminal.h"

#define MAX_DEPTH 1000

static const char parse_function[] =
	"(function (Parser) {"
	"  var parseAtom = Parser.prototype.parseExprAtom;"
	"  Parser.prototype.parseExprAtom = function (errors, init) {"
	"    if (this.type !== acorn.tokTypes.modulo) return parseAtom.call(this, errors, init);"
	"    var node = this.startNode();"
	"    this.next();"
	"    this.parseIdent(true);"
	"    this.expect(acorn.tokTypes.parenL);"
	"    this.parseExprList(acorn.tokTypes.parenR);"
	"    return this.finishNode(node, 'Native');"
	"  };"
	"  return function (source) {"
	"    return JSON.stringify(Parser.parse(source, {"
	"      ecmaVersion: 'latest', preserveParens: true, allowReturnOutsideFunction: true"
	"    }));"
	"  };"
	"})(acorn.Parser)";

/* An interpreter with the function above on top of its stack. */
static duk_context *interpreter(void)
{
	static duk_context *context;
	g_autofree char *acorn = NULL;
	GError *error = NULL;

	if (context)
		return context;
	if (!g_file_get_contents(ACORN_PATH, &acorn, NULL, &error))
		die("%s; install the package node-acorn", error->message);
	context = duk_create_heap_default();
	if (duk_peval_string(context, acorn) || duk_peval_string(context, parse_function))
		die("cannot load " ACORN_PATH ": %s", duk_safe_to_string(context, -1));
	return context;
}

/* Acorn counts UTF-16 units. With a letter for each byte of other characters, it counts bytes. */
static char *to_ascii(const char *source)
{
	char *ascii = g_strdup(source);

	for (char *at = ascii; *at; at++) {
		gunichar letter = g_utf8_get_char_validated(at, -1);

		if (*at & 0x80 && g_unichar_validate(letter) && g_unichar_isspace(letter))
			memset(at, ' ', g_unichar_to_utf8(letter, NULL));
		else if (*at & 0x80)
			*at = 'a' + (unsigned char)*at % 26;
	}
	return ascii;
}

json_object *syntax_parse(const char *source, GError **error)
{
	g_autofree char *ascii = to_ascii(source);
	duk_context *context = interpreter();
	json_object *tree = NULL;
	const char *problem;

	duk_dup_top(context);
	duk_push_string(context, ascii);
	if (duk_pcall(context, 1)) {
		problem = duk_safe_to_string(context, -1);
	} else {
		json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);

		tree = json_tokener_parse_ex(tokener, duk_get_string(context, -1), -1);
		problem = json_tokener_error_desc(json_tokener_get_error(tokener));
		json_tokener_free(tokener);
	}
	if (!tree)
		g_set_error_literal(error, G_MARKUP_ERROR, G_MARKUP_ERROR_PARSE, problem);
	duk_pop(context);
	return tree;
}
