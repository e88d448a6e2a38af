/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads the BPF programs. This alone needs the skeleton, and so clang and bpftool, to be built. */
#ifndef BPF_LOADER_H
#define BPF_LOADER_H

#include <stddef.h>

struct programs {
	struct reprieve_bpf *skeleton;
	struct ring_buffer *ring;
	/* Descriptors: the gate, two of its maps, and one that polls readable for events. */
	int gate, watched, trusted, events;
};

/* Attaches the probes. @on_event gets each struct event. Returns a negative errno on failure. */
int programs_load(struct programs *programs, int (*on_event)(void *data, void *event, size_t size),
		  void *data);
void programs_unload(struct programs *programs);

#endif
