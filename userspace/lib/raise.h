/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From an error to its handler's decision. */
#ifndef LIB_RAISE_H
#define LIB_RAISE_H

#include "lib/binding.h"

/* Consumes @claim. Returns REPRIEVE_CONTINUE or REPRIEVE_TERMINATE, with errno as @error has it. */
enum reprieve_action raise_to_handler(const struct claim *claim, struct reprieve_error *error);

#endif
