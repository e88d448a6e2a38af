// SPDX-License-Identifier: GPL-2.0-only
#include "loader.h"

#include <errno.h>

#include "bpf/reprieve.skel.h"

static int attach(struct programs *programs, ring_buffer_sample_fn on_event, void *data)
{
	struct reprieve_bpf *skeleton = programs->skeleton;
	int err;

	bpf_program__set_autoattach(skeleton->progs.gate, false);
	err = reprieve_bpf__attach(skeleton);
	if (err)
		return err;
	programs->ring = ring_buffer__new(bpf_map__fd(skeleton->maps.events), on_event, data, NULL);
	if (!programs->ring)
		return -errno;
	programs->gate = bpf_program__fd(skeleton->progs.gate);
	programs->watched = bpf_map__fd(skeleton->maps.watched);
	programs->trusted = bpf_map__fd(skeleton->maps.trusted);
	programs->events = ring_buffer__epoll_fd(programs->ring);
	return 0;
}

int programs_load(struct programs *programs, ring_buffer_sample_fn on_event, void *data)
{
	int err;

	*programs = (struct programs){ .skeleton = reprieve_bpf__open_and_load() };
	if (!programs->skeleton)
		return -errno;
	err = attach(programs, on_event, data);
	if (err)
		programs_unload(programs);
	return err;
}

void programs_unload(struct programs *programs)
{
	ring_buffer__free(programs->ring);
	reprieve_bpf__destroy(programs->skeleton);
	*programs = (struct programs){};
}
