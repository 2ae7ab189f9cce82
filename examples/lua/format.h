/*
 * A trace file, in the recording machine's byte order: the header, the events, the method table,
 * and the saved timeline.
 *
 * The method table has a line for each method, numbered from 0: module, name, signature and source
 * file, with tabs between. Each field is escaped as the inside of a JSON string.
 */
#ifndef FORMAT_H
#define FORMAT_H

#include <stdint.h>

#define TRACE_MAGIC UINT32_C(0x4c756154)

struct header {
	uint32_t magic; /* written last, so an unfinished trace lacks it */
	uint32_t clock; /* of the stamps: an enum timecorr_clock */
	uint64_t event_count;
	uint64_t table_bytes;
};

enum event_kind {
	EVENT_CALL,
	EVENT_TAIL_CALL, /* replaces its caller, which gets no return */
	EVENT_RETURN,    /* also ends the calls above it that an error has unwound */
	EVENT_SWITCH     /* what follows happens in coroutine `id`, numbered from 0 */
};

struct event {
	uint64_t stamp;
	uint32_t kind;
	uint32_t id; /* a method, except in a switch */
};

#endif
