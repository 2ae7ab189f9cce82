/* Correlation against scripted kernels. A kernel is a row. */
#include "perf/correlate.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "math/wide.h"
#include "perf/event.h"
#include "test.h"

#define PERF_AHEAD_NS 140000000
#define STAMP_NS 100
#define CALL_NS 2000

struct kernel {
	const char *name;
	uint64_t most_error_ns;
	int result;
	int clockid_error;    /* for an event that chooses its clock */
	int64_t namespace_ns; /* by which our raw clock is ahead of the records' */
	const char *offsets;  /* /proc/self/timens_offsets */
	uint64_t perf_step_ns;
	int silent_calls; /* that write no record */
};

/* clang-format off */
static const struct kernel kernels[] = {
	{ "today's", .most_error_ns = STAMP_NS + 1 },
	{ "before use_clockid", CALL_NS + 500, .clockid_error = -EINVAL },
	{ "a time namespace", STAMP_NS + 1, .namespace_ns = -4999999750,
	  .offsets = "monotonic          -5       250\nboottime            9         0\n" },
	{ "a time namespace without /proc", CALL_NS + 500, .namespace_ns = 7000000000 },
	{ "a time namespace unshared for children", CALL_NS + 500, .namespace_ns = 7000000000,
	  .offsets = "monotonic 3 0\nboottime 0 0\n" },
	{ "a perf clock of 1 MHz", 2500, .perf_step_ns = 1000 },
	{ "a perf clock of 32 kHz", 70000, .perf_step_ns = 30518 },
	{ "a perf clock of jiffies", 11000000, .perf_step_ns = 10000000 },
	{ "a lost record", STAMP_NS + 1, .silent_calls = 1 },
	{ "no records at all", .result = -ENODATA, .silent_calls = 1000 },
	{ "no descriptors", .result = -EMFILE, .clockid_error = -EMFILE },
};
/* clang-format on */

static struct kernel kernel;
static uint64_t seed, time_ns;
static struct {
	struct perf_event_mmap_page *page;
	bool raw;
} events[3];
static size_t event_count, mapped;

static uint64_t perf_ns(void)
{
	uint64_t ns = time_ns + PERF_AHEAD_NS;

	return kernel.perf_step_ns ? ns - ns % kernel.perf_step_ns : ns;
}

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

uint64_t __wrap_timecorr_clock_ns(clockid_t clock)
{
	assert_int_equal(clock, CLOCK_MONOTONIC_RAW);
	return time_ns + (uint64_t)kernel.namespace_ns;
}

uint64_t __wrap_timecorr_clock_jiffy_ns(void)
{
	return 10 * NS_PER_MS;
}

long __wrap_timecorr_file_read(const char *path, char *text, size_t size)
{
	assert_string_equal(path, "/proc/self/timens_offsets");
	return kernel.offsets ? snprintf(text, size, "%s", kernel.offsets) : -ENOENT;
}

int __wrap_timecorr_event_map(struct perf_event_attr *attr, size_t data_pages,
			      struct perf_event_mmap_page **page)
{
	if (attr->use_clockid && kernel.clockid_error)
		return kernel.clockid_error;
	*page = events[event_count].page = calloc(1 + data_pages, (size_t)getpagesize());
	events[event_count++].raw = attr->use_clockid;
	mapped++;
	return 0;
}

void __wrap_timecorr_event_unmap(struct perf_event_mmap_page *page, size_t data_pages)
{
	(void)data_pages;
	free(page);
	event_count = 0;
	mapped--;
}

/* The newest event is served first. */
long __wrap_timecorr_sys_call(long number, long address, long b, long c, long d, long e)
{
	(void)b, (void)c, (void)d, (void)e;
	assert_int_equal(number, SYS_mprotect);
	time_ns += CALL_NS;
	for (size_t i = kernel.silent_calls-- > 0 ? 0 : event_count; i-- > 0; time_ns += STAMP_NS) {
		struct perf_event_mmap_page *page = events[i].page;
		struct {
			struct perf_event_header header;
			uint64_t ids, address, length, offset, name, time;
		} record = { { PERF_RECORD_MMAP, 0, sizeof(record) },
			     .address = (unsigned long)address,
			     .time = events[i].raw ? time_ns : perf_ns() };

		memcpy((char *)page + getpagesize() + page->data_head, &record, sizeof(record));
		page->data_head += sizeof(record);
	}
	time_ns += CALL_NS + random_next(&seed) % 37;
	return 0;
}

static void check_kernel(const struct kernel *row, uint64_t start_ns)
{
	struct timecorr_correlation found;

	kernel = *row;
	time_ns = start_ns;
	CHECK(timecorr_correlate(&found) == row->result && mapped == 0, "%s", row->name);
	if (row->result < 0)
		return;
	CHECK(found.error_ns <= row->most_error_ns, "%s: %" PRIu64, row->name, found.error_ns);
	for (int i = 0; i < 200; i++, time_ns += 7 + row->perf_step_ns / 190) {
		uint64_t off = distance_u64(
			__wrap_timecorr_clock_ns(CLOCK_MONOTONIC_RAW) + found.offset_ns, perf_ns());

		CHECK(off <= found.error_ns, "%s: %" PRIu64 " ns off, with a bound of %" PRIu64,
		      row->name, off, found.error_ns);
	}
}

TEST(every_scripted_kernel_gives_a_true_and_tight_offset)
{
	seed = test_seed();
	for (size_t i = 0; i < COUNT_OF(kernels); i++)
		for (int run = 0; run < 50; run++)
			check_kernel(&kernels[i],
				     random_between(&seed, 10 * NS_PER_S, 20 * NS_PER_S));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_scripted_kernel_gives_a_true_and_tight_offset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
