/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the frames may keep the descriptor of the client that they are serving. */
#ifndef CONTEXT_SUSPECTS_H
#define CONTEXT_SUSPECTS_H

#include "context/context.h"

enum {
	SUSPECTS_MAX = 12
};

/* An int that equals the number of an accepted socket. Most such are chance, so a trial must tell. */
struct suspect {
	uint64_t address;
	int fd;
	bool registered; /* its object is what epoll gives the program for that socket: no doubt is left */
};

/* Looks at the objects of the frames within @loop, from the outside in. Returns how many it found. */
unsigned int suspects_find(struct context *context, unsigned int loop,
			   struct suspect suspects[SUSPECTS_MAX]);

/* An accepted socket whose number those frames have in a register, if they have not @fd's; or -1. */
int suspects_rival(struct context *context, unsigned int loop, int fd);

#endif
