/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps a store within bounds, so that one user's crashes do not push out another's. */
#ifndef RECORD_PRUNE_H
#define RECORD_PRUNE_H

/*
 * Leaves at most @keep files named ID.OWNER@suffix in @folder, by removing the oldest of whichever
 * owner has the most, each with its ID.OWNER@companion if that is not NULL. It also removes drafts,
 * so the caller holds the store's lock.
 */
void prune(int folder, const char *suffix, unsigned int keep, const char *companion);

#endif
