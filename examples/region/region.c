#include "region.h"

#include <errno.h>

#include <timecorr.h>

/* The kernel shares out a busy PMU in turns of a few ms, so the limit is a time, not a number. */
#define PATIENCE_NS 1000000000

/* One copy of this code, calling through a pointer, adds the same instructions to every region. */
__attribute__((noinline)) static int count_once(void (*volatile region)(void *), void *argument,
						uint64_t *count)
{
	uint64_t before, after, missed_before, missed_after;
	int result = timecorr_instructions(&before, &missed_before);

	if (result < 0)
		return result;
	region(argument);
	result = timecorr_instructions(&after, &missed_after);
	if (result < 0)
		return result;
	/* TIMECORR_ESTIMATED stays set after any miss. What matters is a miss in this run. */
	if (missed_after != missed_before)
		return -EBUSY;
	*count = after - before;
	return 0;
}

/* The least of a few whole runs: a first run may bind symbols, and a read may be retried. */
static int count_whole(void (*region)(void *), void *argument, uint64_t *least)
{
	uint64_t deadline = timecorr_now(TIMECORR_MONOTONIC) + PATIENCE_NS;

	*least = UINT64_MAX;
	for (int whole_runs = 0; whole_runs < 3;) {
		uint64_t count = UINT64_MAX;
		int result = count_once(region, argument, &count);

		if (result == 0) {
			whole_runs++;
			*least = count < *least ? count : *least;
		} else if (result != -EBUSY) {
			return result;
		} else if (timecorr_now(TIMECORR_MONOTONIC) > deadline) {
			return whole_runs > 0 ? 0 : -EBUSY;
		}
	}
	return 0;
}

static void empty(void *argument)
{
	(void)argument;
}

int region_count(void (*region)(void *), void *argument, uint64_t *count)
{
	uint64_t overhead, total;
	int result = count_whole(empty, NULL, &overhead);

	if (result == 0)
		result = count_whole(region, argument, &total);
	if (result == 0)
		*count = total > overhead ? total - overhead : 0;
	return result;
}
