/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_DESCRIPTOR_H
#define _REPRIEVE_DESCRIPTOR_H

struct incident;

/* Takes over the reference to @in, and returns a descriptor of it. A failure declines. */
int descriptor_create(struct incident *in);

#endif
