// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/protocol.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

int protocol_send(int socket, const void *message, size_t size, int fd)
{
	union rights rights = { .space = { 0 } };
	struct iovec part = { (void *)message, size };
	struct msghdr header = { .msg_iov = &part, .msg_iovlen = 1 };

	if (fd >= 0) {
		rights.header = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
		memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
		header.msg_control = &rights;
		header.msg_controllen = sizeof(rights);
	}
	return sendmsg(socket, &header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? -errno : 0;
}

ssize_t protocol_receive(int socket, void *message, size_t size, int *fd)
{
	union rights rights;
	struct iovec part = { message, size };
	/* CMSG_SPACE() would leave room for a second descriptor, which we would never close. */
	struct msghdr header = { .msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = CMSG_LEN(sizeof(*fd)) };
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC));

	*fd = -1;
	if (got < 0)
		return -errno;
	if (header.msg_controllen >= CMSG_LEN(sizeof(*fd)) && rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&rights.header), sizeof(*fd));
	return got;
}

void note_pack(struct note *note)
{
	for (unsigned int i = 0; i < note->report.candidate_count; i++)
		snprintf(note->reasons[i], sizeof(*note->reasons), "%s",
			 note->report.candidates[i].reason ?: "");
}

static bool unpack_report(struct note *note)
{
	struct report *report = &note->report;

	if (report->verdict >= VERDICT_COUNT || report->fault >= FAULT_COUNT ||
	    report->counter >= COUNTER_COUNT || report->frame_count > REPORT_MAX_FRAMES ||
	    report->candidate_count > REPORT_MAX_CANDIDATES)
		return false;
	END_TEXT(report->reason);
	report->page_count = 0;
	for (unsigned int i = 0; i < report->frame_count; i++) {
		END_TEXT(report->frames[i].file);
		END_TEXT(report->frames[i].build_id);
		END_TEXT(report->frames[i].function);
	}
	for (unsigned int i = 0; i < report->candidate_count; i++) {
		struct report_candidate *candidate = &report->candidates[i];

		if (candidate->strategy >= STRATEGY_COUNT || candidate->ending >= ENDING_COUNT ||
		    candidate->grade >= GRADE_COUNT)
			return false;
		END_TEXT(candidate->action);
		END_TEXT(note->reasons[i]);
		candidate->reason = note->reasons[i];
	}
	return true;
}

bool note_unpack(struct note *note, size_t size)
{
	if (size == offsetof(struct note, report))
		return note->kind == NOTE_READY || note->kind == NOTE_COUNTER;
	return size == sizeof(*note) && (note->kind == NOTE_FAULT || note->kind == NOTE_REPORT) &&
	       unpack_report(note);
}
