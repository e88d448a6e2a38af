/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What passes between the command and the tracer.
 *
 * The command gives the tracer a profile's layouts as options, --GROUP.KEY=FORMULA. The tracer
 * writes TEST.trace for each test that the engine opens: records, each followed by @length bytes.
 * Functions, frames and objects are numbered from 1 in the order of their records; 0 means none.
 */
#ifndef LOCALIZE_RECORD_H
#define LOCALIZE_RECORD_H

#include <stdint.h>

#define TRACE_VERSION 1
#define TRACE_SUFFIX ".trace"
#define TRACE_MAX_OBJECTS 100000
#define TRACE_MAX_SLOTS 4096

enum group {
	GROUP_NODE,
	GROUP_INSTRUCTION,
	GROUP_RELEASE,
	GROUP_REUSE,
	GROUP_COUNT
};
#define GROUP_NAMES                                       \
	{                                                 \
		"node", "instruction", "release", "reuse" \
	}

enum key {
	KEY_ADDRESS,
	KEY_SIZE,
	KEY_ID,
	KEY_OPCODE,
	KEY_NAME,
	KEY_TYPE,
	KEY_RANGE,
	KEY_COUNT,
	KEY_SLOTS,
	KEYS,
};
#define KEY_NAMES                                                                            \
	{                                                                                    \
		"address", "size", "id", "opcode", "name", "type", "range", "count", "slots" \
	}

enum record_kind {
	RECORD_BEGIN, /* value: TRACE_VERSION */
	RECORD_FUNCTION, /* bytes: its symbol */
	RECORD_FRAME, /* frame: the caller's; index: the function */
	RECORD_VISIT, /* the first run of the block at address @value, while working on @object */
	RECORD_NEW, /* index: the group; value: the engine's id; object: the node being worked on */
	RECORD_OPCODE, /* bytes: its name, if the engine has one in memory */
	RECORD_TYPE, /* bytes: two doubles, if it is a range */
	RECORD_SLOT, /* index: which; value: a node's input by its number, or an operand */
	RECORD_TRIM, /* index: how many slots remain */
	RECORD_END, /* value: whether the engine made more than TRACE_MAX_OBJECTS */
};

struct record {
	uint16_t kind;
	uint16_t length;
	uint32_t frame;
	uint32_t object;
	uint32_t index;
	uint64_t value;
};

#endif
