/* SPDX-License-Identifier: GPL-2.0-only */
/* The forms of the result. Each shows the first @top suspects of each kind. */
#ifndef LOCALIZE_REPORT_H
#define LOCALIZE_REPORT_H

#include "localize/compare.h"
#include "localize/engine.h"

void report_text(const struct ranking *ranking, unsigned int top);
void report_json(const struct engine *engine, const struct variants *variants,
		 const struct ranking *ranking, unsigned int top);
/* One whole model, as JSON. */
void report_model(const struct model *model);

/* Dies if the page could not be made, before the work that it would show. */
void report_html_check(const char *path);
void report_html(const struct ranking *ranking, unsigned int top, const char *path);

#endif
