// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program that has been left in a muddle often shows it only with its next command. A filter
 * shows by its status whether it knows that it has failed.
 */
#include "trial/follow_up.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "context/libc.h"
#include "trial/evidence.h"
#include "trial/output.h"

#define WORD "xj" /* it means nothing */

/* Runs on after @line, or after the end of the input if that is NULL. */
static void type(struct driver *driver, const char *line, struct outcome *next)
{
	struct sandbox *sandbox = &driver->sandbox;

	*next = (struct outcome){ 0 };
	sandbox->outcome = next;
	strands_type(sandbox, line);
	driver_run_on(driver);
	evidence_finish(sandbox);
}

static bool awaits_line(const struct outcome *outcome)
{
	return outcome->ending == ENDING_WAITS && outcome->reads_input;
}

static bool meets_silence(const struct outcome *next)
{
	return awaits_line(next) && output_only_prompts(&next->shown) &&
	       output_only_prompts(&next->errors);
}

/* Some languages wait for a semicolon, and some for a full stop. Returns whether one was sent. */
static bool babble(struct driver *driver, const char *line, struct outcome *next)
{
	type(driver, line, next);
	if (!meets_silence(next))
		return false;
	type(driver, ";\n", next);
	if (meets_silence(next))
		type(driver, ".\n", next);
	return true;
}

static void type_sequel(struct driver *driver, struct outcome *outcome, struct outcome *next)
{
	enum sequel sequel = driver->trials->sequel;

	/* That a runaway recursion gets under way again is all that there is to see of it. */
	if (sequel == SEQUEL_REPEAT && driver->sandbox.context->fault == FAULT_STACK)
		driver_glance(driver);
	if (sequel == SEQUEL_WORD)
		outcome->next_waited = babble(driver, WORD "\n", next);
	else
		type(driver, sequel == SEQUEL_BLANK ? "\n" : driver->trials->command, next);
}

void merge_streams(const struct outcome *from, struct text *to)
{
	bool errors_last = output_has_prompt(&from->errors) && !output_has_prompt(&from->shown);
	const struct text *last = errors_last ? &from->errors : &from->shown;

	*to = errors_last ? from->shown : from->errors;
	text_append(to, last->bytes, MIN(last->size, sizeof(last->bytes)), last->size);
}

/*
 * What is left of the failed command spoils only the next. A parser that is recovering from an
 * error skips that one whole, and one that was cut short takes it for the rest of the old.
 */
static void send_again(struct driver *driver, struct outcome *outcome, const struct outcome *first)
{
	bool silent = meets_silence(first);
	struct outcome unused, again;
	struct text shown;

	if (!awaits_line(first))
		return;
	type_sequel(driver, &unused, &again);
	merge_streams(&again, &shown);
	outcome->next_swallowed =
		silent && !meets_silence(&again) && again.ending != ENDING_TIMEOUT;
	outcome->next_differs = awaits_line(&again) && !output_paints(&shown) &&
				!output_same(&outcome->next_shown, &shown);
}

/* Some programs answer every blank line. One that answers only the first had a command to finish. */
static bool is_belated(struct driver *driver, const struct outcome *first)
{
	struct outcome again;

	if (!awaits_line(first) || output_only_prompts(&first->shown) ||
	    output_paints(&first->shown))
		return false;
	type(driver, "\n", &again);
	return meets_silence(&again);
}

static bool prompts(const struct outcome *outcome)
{
	return outcome->terminal || output_prompts(outcome);
}

static bool reads_file(struct sandbox *sandbox)
{
	const struct file *input = files_standard(&sandbox->files, STDIN_FILENO);

	return !input || input->kind == DESCRIPTOR_FILE;
}

/*
 * With no terminal and no prompt, a conversation and a filter look alike. But a filter gives
 * a result for any line, or passes over it. What takes commands objects to nonsense: on standard
 * error, in a sentence, or by looking for a program of that name.
 */
static bool takes_commands(struct driver *driver, struct outcome *next)
{
	if (!awaits_line(next) ||
	    (output_weight(&next->shown) && !output_is_sentence(&next->shown)))
		return false;
	babble(driver, WORD ")\n", next);
	return next->ending == ENDING_UNMODELLED || output_weight(&next->errors) ||
	       output_is_sentence(&next->shown);
}

/* If it objects to a line and still ends well, its status has never vouched for each line. */
static bool forgives_nonsense(struct driver *driver)
{
	struct outcome next;

	type(driver, "\n", &next);
	if (!takes_commands(driver, &next) || !awaits_line(&next))
		return false;
	type(driver, NULL, &next);
	return next.ending == ENDING_EXITS && !next.status;
}

/* A program that waits in poll() shows where it reads to only once there is something to read. */
static void note_buffers(struct outcome *outcome, const struct outcome *next)
{
	outcome->line_buffer = outcome->line_buffer ?: next->line_buffer;
	if (outcome->input_buffer)
		return;
	outcome->input_buffer = next->input_buffer;
	outcome->input_size = next->input_size;
}

/* A line editor has echoed the line by the time that it gives the terminal back. */
static void note_answer(struct outcome *outcome, const struct outcome *next)
{
	const char *start = next->shown.bytes;
	size_t size = MIN(next->shown.size, sizeof(next->shown.bytes));
	const char *echo_end = next->sets_terminal ? memchr(start, '\n', size) : NULL;
	size_t skipped = echo_end ? echo_end + 1 - start : 0;

	text_append(&outcome->next_answer, start + skipped, size - skipped,
		    next->shown.size - skipped);
}

void follow_up(struct driver *driver, struct outcome *outcome)
{
	struct context *context = driver->sandbox.context;
	enum sequel sequel = driver->trials->sequel;
	bool from_file = reads_file(&driver->sandbox);
	bool converses = prompts(outcome) || driver->trials->converses;
	bool may_converse = converses || (!from_file && libc_flushes_output(context) &&
					  !libc_has_operands(context));
	/* On a pipe, our message is as good as a status. */
	bool is_heard = outcome->told && !from_file;
	struct outcome next = *outcome;

	if (sequel == SEQUEL_NONSENSE) {
		outcome->converses = !from_file && forgives_nonsense(driver);
		return;
	}
	if (may_converse || is_heard) {
		type_sequel(driver, outcome, &next);
		note_buffers(outcome, &next);
		outcome->next_ending = next.ending;
		outcome->next_status = next.status;
		outcome->next_same_fault = next.same_fault;
		outcome->next_complains = !output_only_prompts(&next.errors);
		outcome->next_sets_terminal = next.sets_terminal;
		merge_streams(&next, &outcome->next_shown);
		if (sequel == SEQUEL_REPEAT)
			note_answer(outcome, &next);
		if (sequel == SEQUEL_WORD || sequel == SEQUEL_REPEAT)
			send_again(driver, outcome, &next);
		outcome->next_belated =
			sequel == SEQUEL_BLANK && converses && is_belated(driver, &next);
		outcome->converses = converses || (may_converse && sequel == SEQUEL_BLANK &&
						   takes_commands(driver, &next));
	}
	if (!outcome->converses && !is_heard && awaits_line(&next)) {
		type(driver, NULL, &next);
		note_buffers(outcome, &next);
		outcome->ends_well = next.ending == ENDING_EXITS && !next.status;
		outcome->owes_nothing = may_converse && outcome->ends_well &&
					!output_weight(&next.shown) && !next.stored;
	}
}
