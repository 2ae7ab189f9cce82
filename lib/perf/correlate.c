/*
 * The kernel hands one mmap record to a thread's events back to back, and each stamps it on its
 * own clock. With events on the raw clock, the perf clock and the raw clock again, every record
 * brackets a perf stamp between two raw ones, far more tightly than reads around the system call.
 */
#include "perf/perf.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "os/linux/file.h"
#include "os/linux/sys.h"

/* More records narrow the bracket no further, and past half a page the kernel raises a wake-up. */
#define RECORDS 16
/* A round is repeated if a signal handler's mappings fill a ring, or the host disables events. */
#define ROUNDS 3

enum {
	FIRST_RAW_RING,
	PERF_RING,
	SECOND_RAW_RING,
	RINGS
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address;
	/* More fields and a name follow. The stamp is the last 8 bytes. */
};

/* The offsets between two clocks that fit every record: origin + low to origin + high. */
struct offset_range {
	uint64_t origin;
	int64_t low, high;
};

struct perf_round {
	struct perf_event_mmap_page *rings[RINGS];
	void *scratch;              /* the page that the records are about */
	uint64_t user[RECORDS + 1]; /* the raw clock, read before and after each mprotect */
	uint64_t stamps[RINGS][RECORDS];
};

static int open_ring(struct perf_round *round, int ring)
{
	struct perf_event_attr attr = timecorr_event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.mmap_data = 1;
	attr.mmap = 1; /* under READ_IMPLIES_EXEC a readable page is code */
	attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TIME;
	if (ring != PERF_RING) {
		attr.use_clockid = 1;
		attr.clockid = TIMECORR_MONOTONIC_RAW;
	}
	return timecorr_event_map(&attr, 1, &round->rings[ring]);
}

/* Before Linux 4.1 no event can choose its clock, so reads in user space are the only bracket. */
static int open_rings(struct perf_round *round)
{
	for (int ring = 0; ring < RINGS; ring++) {
		int result = open_ring(round, ring);

		if (result < 0 && (ring == PERF_RING || (result != -EINVAL && result != -E2BIG)))
			return result;
	}
	return 0;
}

/* mprotect makes the kernel write the same record as mmap does, at half the cost. */
static int make_records(struct perf_round *round)
{
	for (int i = 0; i < RECORDS; i++) {
		int protection = i % 2 ? PROT_READ : PROT_NONE;
		long result;

		/* Evenly spaced stamps would look like a coarse clock to perf_resolution(). */
		for (volatile int pause = 0; pause < i; pause++)
			continue;
		round->user[i] = timecorr_clock_ns(TIMECORR_MONOTONIC_RAW);
		result = timecorr_sys_call(SYS_mprotect, (long)round->scratch, 1, protection, 0, 0);
		if (result < 0)
			return (int)result;
	}
	round->user[RECORDS] = timecorr_clock_ns(TIMECORR_MONOTONIC_RAW);
	return 0;
}

/* Returns true if the ring holds exactly one record for each mprotect. */
static bool read_stamps(struct perf_round *round, int ring)
{
	const struct perf_event_header *header;
	size_t offset = 0, found = 0;

	while ((header = timecorr_event_next(round->rings[ring], &offset))) {
		const struct mmap_record *record = (const void *)header;

		if (header->type != PERF_RECORD_MMAP || header->size < sizeof(*record) ||
		    record->address != (uintptr_t)round->scratch)
			continue;
		if (found == RECORDS)
			return false;
		memcpy(&round->stamps[ring][found++],
		       (const char *)header + header->size - sizeof(uint64_t), sizeof(uint64_t));
	}
	return found == RECORDS;
}

/* Each stamp was taken between one[i] and other[i], which limits its clock's offset from theirs. */
static struct offset_range intersect(const uint64_t *stamps, const uint64_t *one,
				     const uint64_t *other)
{
	struct offset_range range = { stamps[0] - one[0], INT64_MIN, INT64_MAX };

	for (int i = 0; i < RECORDS; i++) {
		int64_t low = (int64_t)(stamps[i] - max_u64(one[i], other[i]) - range.origin);
		int64_t high = (int64_t)(stamps[i] - min_u64(one[i], other[i]) - range.origin);

		range.low = low > range.low ? low : range.low;
		range.high = high < range.high ? high : range.high;
	}
	return range;
}

static struct offset_range offsets_from_user_reads(const struct perf_round *round, int ring)
{
	return intersect(round->stamps[ring], round->user, round->user + 1);
}

static bool range_contains(struct offset_range range, uint64_t offset)
{
	int64_t relative = (int64_t)(offset - range.origin);

	return range.low <= relative && relative <= range.high;
}

/*
 * The kernel stamps records outside any time namespace, so their raw clock may differ from ours.
 * /proc gives the offset of our children's namespace, so it is used only if the stamps confirm it.
 */
static bool find_namespace_offset(const struct perf_round *round, uint64_t *offset)
{
	struct offset_range seen = offsets_from_user_reads(round, FIRST_RAW_RING);
	char text[128];

	*offset = 0;
	if (!range_contains(seen, 0) &&
	    timecorr_file_read("/proc/self/timens_offsets", text, sizeof(text)) >= 0)
		timecorr_text_offset(&(const char *){ text }, offset); /* MONOTONIC's comes first */
	return range_contains(seen, -*offset);
}

/*
 * The resolution is the greatest common divisor of the clock's advances. If the clock ever stood
 * still, it is the smallest advance, or a jiffy if that is less.
 */
static uint64_t perf_resolution(const uint64_t *stamps)
{
	uint64_t divisor = 0, smallest = timecorr_clock_jiffy_ns();
	bool stood_still = false;

	for (int i = 1; i < RECORDS; i++) {
		uint64_t advance = stamps[i] - stamps[i - 1];

		stood_still |= advance == 0;
		smallest = advance ? min_u64(smallest, advance) : smallest;
		divisor = common_divisor(advance, divisor);
	}
	return stood_still ? smallest : divisor;
}

/*
 * The estimate is the middle of the range, and its error is half the width plus the resolution.
 * With a coarse or drifting clock no one offset may fit every record. Then `low` exceeds `high` by
 * as much as the offset moved, and all of that counts as error.
 */
static void estimate_offset(const struct perf_round *round, struct correlation *correlation)
{
	struct offset_range range = offsets_from_user_reads(round, PERF_RING);
	uint64_t namespace_offset, width;

	if (round->rings[FIRST_RAW_RING] && round->rings[SECOND_RAW_RING] &&
	    find_namespace_offset(round, &namespace_offset)) {
		range = intersect(round->stamps[PERF_RING], round->stamps[FIRST_RAW_RING],
				  round->stamps[SECOND_RAW_RING]);
		range.origin -= namespace_offset;
	}
	width = (uint64_t)range.high - (uint64_t)range.low;
	correlation->offset_ns =
		range.origin + (uint64_t)range.low + (uint64_t)((int64_t)width / 2);
	correlation->error_ns = (range.low <= range.high ? width / 2 : -width) +
				perf_resolution(round->stamps[PERF_RING]);
	correlation->raw_ns = round->user[0];
}

static int run_round(struct perf_round *round, struct correlation *correlation)
{
	int result = open_rings(round);

	if (result == 0)
		result = make_records(round);
	for (int ring = 0; ring < RINGS && result == 0; ring++)
		if (round->rings[ring] && !read_stamps(round, ring))
			result = -ENODATA;
	if (result == 0)
		estimate_offset(round, correlation);
	for (int ring = 0; ring < RINGS; ring++)
		if (round->rings[ring])
			timecorr_event_unmap(round->rings[ring], 1);
	return result;
}

int timecorr_correlate(struct correlation *correlation)
{
	size_t size = timecorr_sys_page_size(); /* sanitizers forget only whole pages */
	void *scratch = NULL;
	int result;

	/* A private page could merge with a neighbour, and records would have its address. */
	result = timecorr_sys_map(&scratch, size, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1);
	if (result < 0)
		return result;
	result = -ENODATA;
	for (int i = 0; i < ROUNDS && result == -ENODATA; i++) {
		struct perf_round round = { .scratch = scratch };

		result = run_round(&round, correlation);
	}
	timecorr_sys_unmap(scratch, size);
	return result;
}
