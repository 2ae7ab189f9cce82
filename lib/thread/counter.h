/*
 * A thread's instruction counter, which carries its count on when the host closes or disables its
 * events. Only that thread and its signal handlers use it.
 */
#ifndef TIMECORR_THREAD_COUNTER_H
#define TIMECORR_THREAD_COUNTER_H

#include <stdatomic.h>

#include "arch/pmu.h"
#include "thread/events.h"
#include "thread/pages.h"

/* If the page changes during this many tries in a row, as under a debugger, read() is used. */
#define PAGE_TRIES 4

struct timecorr_total {
	uint64_t count, missed_ns;
};

/* What the page said, with the carried totals added. It holds while the page's lock is `lock`. */
struct timecorr_snapshot {
	uint32_t lock;        /* odd if it holds for none */
	uint32_t unused_bits; /* above the counter's width */
	struct timecorr_total base;
};

/* A closed counter is all zero. A gap is a time in which its events were lost or disabled. */
struct timecorr_thread_counter {
	struct timecorr_snapshot snapshot;
	timecorr_mapped_page *page; /* once mapped, it stays while a call is under way */
	uint64_t count_at_mapping;
	bool page_is_stale; /* it shows an event whose descriptor was lost */
	int page_error;     /* why the last mapping failed */

	/* The count leaves out the instructions of each refresh of the snapshot. */
	uint64_t refreshes;
	unsigned refresh_instructions;
	bool is_measured;

	struct timecorr_events events;
	struct timecorr_total carried;   /* from lost events and from gaps */
	struct timecorr_reading last[2]; /* by the thread, and by a handler that interrupted it */

	/* A gap's length is how much more the CPU clock has moved than the enabled time. */
	uint64_t baseline_cpu_ns, baseline_enabled_ns;
	bool started, in_gap;

	timecorr_mapped_page *sentinel; /* see map_sentinel() */
	uint32_t sentinel_lock;

	unsigned reads_to_retry; /* until a failed mapping is tried again; 0 if none failed */
	atomic_uint depth;       /* calls under way */
	atomic_uint repairs;
	atomic_uint repairing;
};

/* Opens the events if need be. Signal-safe. */
int timecorr_thread_counter_read(struct timecorr_thread_counter *counter,
				 struct timecorr_total *total);

/* False if the count cannot be had without a system call just now. Signal-safe. */
bool timecorr_thread_counter_read_page(struct timecorr_thread_counter *counter,
				       struct timecorr_total *total);

/* Copies the page to the snapshot. False if only a slower read can serve. Signal-safe. */
bool timecorr_thread_counter_refresh(struct timecorr_thread_counter *counter);

/*
 * Both give up the events and pages, but a read after the first carries the count on, past a gap.
 * No call may be under way, and no handler may start one.
 */
void timecorr_thread_counter_suspend(struct timecorr_thread_counter *counter);
void timecorr_thread_counter_close(struct timecorr_thread_counter *counter);

static inline uint64_t sign_extend(uint64_t raw, uint32_t unused_bits)
{
	return (uint64_t)((int64_t)(raw << unused_bits) >> unused_bits);
}

/*
 * The kernel changes the page and its lock only while this thread is not running, and a handler
 * changes `snapshot` only after that. So an unchanged lock proves that all the values belong
 * together, and compiler barriers suffice. The index comes from the page, as a stale one may fault.
 */
__attribute__((always_inline)) static inline bool
snapshot_read(const struct timecorr_snapshot *snapshot, timecorr_mapped_page *page,
	      struct timecorr_total *total)
{
	uint32_t lock = snapshot->lock;
	uint64_t raw;

	atomic_signal_fence(memory_order_seq_cst);
	if (!pmu_read(page->index, &raw))
		return false;
	*total = snapshot->base;
	total->count += sign_extend(raw, snapshot->unused_bits);
	atomic_signal_fence(memory_order_seq_cst);
	return page->lock == lock;
}

#endif
