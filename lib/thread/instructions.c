/*
 * The library's own instructions are counted with the caller's, so equal work gives equal counts
 * only if every call adds the same number. All calls therefore read and return through the same
 * code. One that must first refresh the snapshot, as after a context switch, has that taken off the
 * count.
 */
#include <errno.h>

#include "thread/thread.h"

/* An interrupt or a handler can only lengthen a call, so the shortest of this many is taken. */
#define MEASUREMENTS 4

static int deliver(struct total total, uint64_t *count, uint64_t *missed_ns)
{
	*count = total.count;
	if (missed_ns)
		*missed_ns = total.missed_ns;
	return total.missed_ns != 0 ? TIMECORR_ESTIMATED : 0;
}

/* No destructor is left to close what a call opens this late in the thread's exit. */
static int read_and_suspend(struct thread_counter *counter, struct total *total)
{
	struct signals signals;
	int result;

	timecorr_signals_block(&signals);
	result = timecorr_thread_counter_read(counter, total);
	timecorr_thread_counter_suspend(counter);
	timecorr_signals_restore(&signals);
	return result;
}

/* The record is looked up again, because that fails once the library has been finalised. */
NOINLINE static int read_slowly(uint64_t *count, uint64_t *missed_ns)
{
	struct thread *thread;
	struct total total;
	int result = timecorr_thread_get(&thread);

	if (result >= 0 && thread->exit_ns != 0)
		result = read_and_suspend(&thread->counter, &total);
	else if (result >= 0)
		result = timecorr_thread_counter_read(&thread->counter, &total);
	return result < 0 ? result : deliver(total, count, missed_ns);
}

/* NOLINTBEGIN(misc-no-recursion): `started`, `tries` and `is_measured` bound it. */
static int find_and_read_counter(uint64_t *count, uint64_t *missed_ns);
static int read_quickly(uint64_t *count, uint64_t *missed_ns, struct thread_counter *counter,
			int tries);

/* Returns the instructions from one read to the next, or UINT64_MAX if some may be missing. */
NOINLINE static uint64_t call_length(struct thread_counter *counter, uint32_t with_refresh)
{
	struct total first = { 0 }, second = { 0 };
	int result = read_quickly(&first.count, &first.missed_ns, counter, 0);

	counter->snapshot.lock |= with_refresh; /* an odd lock never matches */
	result |= read_quickly(&second.count, &second.missed_ns, counter, 0);
	if (result < 0 || first.missed_ns != second.missed_ns)
		return UINT64_MAX;
	return second.count - first.count;
}

/* What a refresh adds depends on the compiler, so it is measured. */
NOINLINE static void measure_refresh(struct thread_counter *counter)
{
	uint64_t lengths[2] = { UINT64_MAX, UINT64_MAX };

	counter->is_measured = true;
	for (uint32_t i = 0; i < 2 * MEASUREMENTS; i++)
		lengths[i % 2] = min_u64(lengths[i % 2], call_length(counter, i % 2));
	counter->is_measured = max_u64(lengths[0], lengths[1]) != UINT64_MAX;
	if (!counter->is_measured)
		return;
	counter->refreshes = 0;
	atomic_signal_fence(memory_order_seq_cst);
	counter->refresh_instructions = (unsigned)subtract_capped(lengths[1], lengths[0]);
}

/* This ends in tail calls, because in a loop the first try would get a return of its own. */
NOINLINE static int refresh_and_read(uint64_t *count, uint64_t *missed_ns,
				     struct thread_counter *counter, int tries)
{
	if (!counter->started)
		return find_and_read_counter(count, missed_ns);
	if (tries == PAGE_TRIES || !timecorr_thread_counter_refresh(counter))
		return read_slowly(count, missed_ns);
	if (!counter->is_measured)
		measure_refresh(counter);
	return read_quickly(count, missed_ns, counter, tries + 1);
}

NOINLINE static int read_quickly(uint64_t *count, uint64_t *missed_ns,
				 struct thread_counter *counter, int tries)
{
	struct total total;

	if (counter->page && snapshot_read(&counter->snapshot, counter->page, &total))
		return deliver(total, count, missed_ns);
	return refresh_and_read(count, missed_ns, counter, tries);
}

/* This is out of line, because its local variable would rule out a tail call. */
NOINLINE static int start_counting(void)
{
	return read_slowly(&(uint64_t){ 0 }, NULL);
}

/* A thread's first call opens the counter, and then reads it as every later call does. */
NOINLINE static int find_and_read_counter(uint64_t *count, uint64_t *missed_ns)
{
	struct thread *thread = timecorr_thread_find();

	if (!thread || !thread->counter.started) {
		int result = start_counting();

		if (result < 0)
			return result;
		thread = timecorr_thread_find();
	}
	return thread ? read_quickly(count, missed_ns, &thread->counter, 0)
		      : read_slowly(count, missed_ns);
}
/* NOLINTEND(misc-no-recursion) */

/* An uncached thread gets a counter that never starts, which leads it to the slow path. */
int timecorr_instructions(uint64_t *count, uint64_t *missed_ns)
{
	static struct thread_counter never_started;
	struct thread *thread;

	if (!count)
		return -EINVAL;
	thread = cached_thread();
	return read_quickly(count, missed_ns, thread ? &thread->counter : &never_started, 0);
}
