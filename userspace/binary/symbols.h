/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BINARY_SYMBOLS_H
#define BINARY_SYMBOLS_H

#include "binary/binary.h"

/* The address of a function or object that the file defines, or 0. */
uint64_t symbol_find(const struct binary *binary, const char *name);
/* A name of the function that holds @address, or NULL. It scans, so it is for reports. */
const char *symbol_at(const struct binary *binary, uint64_t address, uint64_t *offset);
/* Whether the file needs a symbol of this name from another. */
bool symbol_is_needed(const struct binary *binary, const char *name);
/* The function whose address lazy binding will put in @slot, or NULL. */
const char *symbol_imported(const struct binary *binary, uint64_t slot);

#endif
