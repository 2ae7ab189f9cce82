/*
 * The kernel hands one mmap record to a thread's events back to back, and each stamps it on its
 * own clock. With events on the raw clock, the perf clock and the raw clock again, every record
 * brackets a perf stamp between two raw ones, far more tightly than reads around the system call.
 */
#include "perf/correlate.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "math/wide.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/sys.h"
#include "os/text.h"
#include "perf/event.h"

/* More tries narrow the bracket no further, and past half a page the kernel raises a wake-up. */
#define TRIES 16
/* A signal handler's own mappings, or a thread that disables its events, can spoil a round. */
#define ROUNDS 3

enum {
	RAW_ONE,
	PERF,
	RAW_OTHER,
	RINGS
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address;
	/* More fields and a name follow. The stamp is the last 8 bytes. */
};

/* Offsets that every try allows, relative to `origin` so that they compare as signed. */
struct range {
	uint64_t origin;
	int64_t low, high;
};

struct round {
	struct perf_event_mmap_page *rings[RINGS];
	void *scratch;            /* the page that the records are about */
	uint64_t user[TRIES + 1]; /* the raw clock, read between the tries */
	uint64_t stamps[RINGS][TRIES];
};

static int open_ring(struct round *round, int ring)
{
	struct perf_event_attr attr = timecorr_event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.mmap_data = 1;
	attr.mmap = 1; /* under READ_IMPLIES_EXEC a readable page is code */
	attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TIME;
	if (ring != PERF) {
		attr.use_clockid = 1;
		attr.clockid = CLOCK_MONOTONIC_RAW;
	}
	return timecorr_event_map(&attr, 1, &round->rings[ring]);
}

/* Before Linux 4.1 no event can choose its clock, and the perf ring has to do alone. */
static int open_rings(struct round *round)
{
	for (int ring = 0; ring < RINGS; ring++) {
		int result = open_ring(round, ring);

		if (result < 0 && (ring == PERF || (result != -EINVAL && result != -E2BIG)))
			return result;
	}
	return 0;
}

/* mprotect writes the same record as mmap at half the cost, and cannot lose the page. */
static int make_records(struct round *round)
{
	for (int i = 0; i < TRIES; i++) {
		int protection = i % 2 ? PROT_READ : PROT_NONE;
		long result;

		/* Uneven pauses, so that the pace of the tries does not pass for a clock's step. */
		for (volatile int pause = 0; pause < i; pause++)
			continue;
		round->user[i] = timecorr_clock_ns(CLOCK_MONOTONIC_RAW);
		result = timecorr_sys_call(SYS_mprotect, (long)round->scratch, 1, protection, 0, 0);
		if (result < 0)
			return (int)result;
	}
	round->user[TRIES] = timecorr_clock_ns(CLOCK_MONOTONIC_RAW);
	return 0;
}

/* True if the ring holds exactly one record for each try. */
static bool read_stamps(struct round *round, int ring)
{
	size_t size = timecorr_sys_page_size();
	const char *data = (const char *)round->rings[ring] + size;
	uint64_t head = *(const volatile __u64 *)&round->rings[ring]->data_head;
	struct mmap_record record;
	size_t found = 0;

	atomic_thread_fence(memory_order_acquire);
	if (head > size)
		return false;
	for (size_t at = 0; at + sizeof(record) <= head; at += record.header.size) {
		memcpy(&record, data + at, sizeof(record));
		if (record.header.size < sizeof(record) || at + record.header.size > head)
			return false;
		if (record.header.type != PERF_RECORD_MMAP ||
		    record.address != (uintptr_t)round->scratch)
			continue;
		if (found == TRIES)
			return false;
		memcpy(&round->stamps[ring][found++],
		       data + at + record.header.size - sizeof(uint64_t), sizeof(uint64_t));
	}
	return found == TRIES;
}

/* Where stamps[i] - x lies for all i, if x is between one[i] and other[i]. */
static struct range intersect(const uint64_t *stamps, const uint64_t *one, const uint64_t *other)
{
	struct range range = { stamps[0] - one[0], INT64_MIN, INT64_MAX };

	for (int i = 0; i < TRIES; i++) {
		int64_t low = (int64_t)(stamps[i] - max_u64(one[i], other[i]) - range.origin);
		int64_t high = (int64_t)(stamps[i] - min_u64(one[i], other[i]) - range.origin);

		range.low = low > range.low ? low : range.low;
		range.high = high < range.high ? high : range.high;
	}
	return range;
}

static struct range against_user(const struct round *round, int ring)
{
	return intersect(round->stamps[ring], round->user, round->user + 1);
}

static bool allows(struct range range, uint64_t offset)
{
	int64_t relative = (int64_t)(offset - range.origin);

	return range.low <= relative && relative <= range.high;
}

static uint64_t stated_namespace_offset(void)
{
	char text[128];
	const char *at = text;
	int64_t seconds, ns;

	if (timecorr_file_read("/proc/self/timens_offsets", text, sizeof(text)) < 0)
		return 0;
	at += strcspn(at, " "); /* the first line is the monotonic clock's */
	if (!timecorr_text_number(&at, &seconds) || !timecorr_text_number(&at, &ns))
		return 0;
	return (uint64_t)seconds * NS_PER_S + (uint64_t)ns;
}

/*
 * Records ignore time namespaces, so their raw clock may not be ours. The file that states the
 * difference describes our children's namespace, and is believed only if the stamps agree.
 */
static bool find_namespace_offset(const struct round *round, uint64_t *offset)
{
	struct range seen = against_user(round, RAW_ONE);

	*offset = allows(seen, 0) ? 0 : stated_namespace_offset();
	return allows(seen, -*offset);
}

/* The step of a coarse perf clock: what divides its advances, the least of them, or a jiffy. */
static uint64_t perf_step(const uint64_t *stamps)
{
	uint64_t divisor = 0, smallest = timecorr_clock_jiffy_ns();
	bool stood_still = false;

	for (int i = 1; i < TRIES; i++) {
		uint64_t advance = stamps[i] - stamps[i - 1];

		stood_still |= advance == 0;
		smallest = advance ? min_u64(smallest, advance) : smallest;
		while (advance != 0) {
			uint64_t rest = divisor % advance;

			divisor = advance;
			advance = rest;
		}
	}
	return stood_still ? smallest : divisor;
}

/*
 * Coarse or drifting clocks can leave no offset that all tries allow. Then `low` passes `high`,
 * and their distance is how far the offset moved.
 */
static void conclude(const struct round *round, struct timecorr_correlation *correlation)
{
	struct range range = against_user(round, PERF);
	uint64_t namespace_offset, width;

	if (round->rings[RAW_ONE] && round->rings[RAW_OTHER] &&
	    find_namespace_offset(round, &namespace_offset)) {
		range = intersect(round->stamps[PERF], round->stamps[RAW_ONE],
				  round->stamps[RAW_OTHER]);
		range.origin -= namespace_offset;
	}
	width = (uint64_t)range.high - (uint64_t)range.low;
	correlation->offset_ns =
		range.origin + (uint64_t)range.low + (uint64_t)((int64_t)width / 2);
	correlation->error_ns =
		(range.low <= range.high ? width / 2 : -width) + perf_step(round->stamps[PERF]);
	correlation->raw_ns = round->user[0];
}

static int run_round(struct round *round, struct timecorr_correlation *correlation)
{
	int result = open_rings(round);

	if (result == 0)
		result = make_records(round);
	for (int ring = 0; ring < RINGS && result == 0; ring++)
		if (round->rings[ring] && !read_stamps(round, ring))
			result = -ENODATA;
	if (result == 0)
		conclude(round, correlation);
	for (int ring = 0; ring < RINGS; ring++)
		if (round->rings[ring])
			timecorr_event_unmap(round->rings[ring], 1);
	return result;
}

int timecorr_correlate(struct timecorr_correlation *correlation)
{
	size_t size = timecorr_sys_page_size(); /* sanitizers forget only whole pages */
	void *scratch = NULL;
	int result;

	/* Shared, so that it merges with no neighbour and its records keep its own address. */
	result = timecorr_sys_map(&scratch, size, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1);
	if (result < 0)
		return result;
	result = -ENODATA;
	for (int i = 0; i < ROUNDS && result == -ENODATA; i++) {
		struct round round = { .scratch = scratch };

		result = run_round(&round, correlation);
	}
	timecorr_sys_unmap(scratch, size);
	return result;
}
