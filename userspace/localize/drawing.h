/* SPDX-License-Identifier: GPL-2.0-only */
/* Draws a part of a model's graph with Graphviz. */
#ifndef LOCALIZE_DRAWING_H
#define LOCALIZE_DRAWING_H

#include "localize/model.h"

/*
 * An <svg> element with the nodes in @focus and their neighbours, over all of their history.
 * Removed nodes and edges are dashed, and the edges that @culprit changed are coloured.
 */
char *drawing_make(const struct model *model, GPtrArray *focus, const struct function *culprit);

#endif
