/* Correlation against scripted kernels. A kernel is a row. */
#include "perf/perf.h"

#include <errno.h>
#include <inttypes.h>

#include "machine.h"
#include "math/wide.h"
#include "test.h"

#define STAMP_NS 100
/* Half of an mprotect, and a little more: the bound from reads around the system call. */
#define LOOSE_NS (2 * MACHINE_CALL_NS + 500)
#define OFFSETS "/proc/self/timens_offsets"

struct kernel {
	const char *name;
	uint64_t most_error_ns;
	int result;
	int64_t namespace_ns; /* by which our raw clock is ahead of the records' */
	struct machine machine;
};

/* clang-format off */
static const struct kernel kernels[] = {
	{ "today's", .most_error_ns = STAMP_NS + 1 },
	{ "before use_clockid", LOOSE_NS, .machine = { .clockid_error = EINVAL } },
	{ "a time namespace", STAMP_NS + 1, .namespace_ns = -4999999750 },
	{ "a time namespace without /proc", LOOSE_NS, .namespace_ns = 7000000000,
	  .machine = { .file_error = ENOENT } },
	{ "a time namespace unshared for children", LOOSE_NS, .namespace_ns = 7000000000,
	  .machine = { .files = { OFFSETS "=monotonic 3 0\nboottime 0 0" } } },
	{ "a perf clock of 1 MHz", 2500, .machine = { .perf_step_ns = 1000 } },
	{ "a perf clock of 32 kHz", 70000, .machine = { .perf_step_ns = 30518 } },
	{ "a perf clock of jiffies", 11000000, .machine = { .perf_step_ns = 10000000 } },
	{ "a lost record", STAMP_NS + 1, .machine = { .lost_records = 1 } },
	{ "no records at all", .result = -ENODATA, .machine = { .lost_records = 1000 } },
	{ "no descriptors", .result = -EMFILE, .machine = { .clockid_error = EMFILE } },
};
/* clang-format on */

static void check_kernel(const struct kernel *row, uint64_t *seed)
{
	struct correlation found;

	machine_boot(row->machine, random_next(seed));
	machine.stamp_ns = STAMP_NS;
	machine.jiffy_ns = 10 * NS_PER_MS;
	machine_enter_namespace(row->namespace_ns);
	machine_run(random_between(seed, 10 * NS_PER_S, 20 * NS_PER_S));
	CHECK(timecorr_correlate(&found) == row->result && truth.pages == 0, "%s", row->name);
	if (row->result < 0)
		return;
	CHECK(found.error_ns <= row->most_error_ns, "%s: %" PRIu64, row->name, found.error_ns);
	for (int i = 0; i < 200; i++) {
		uint64_t off = distance_u64(machine_clock(TIMECORR_MONOTONIC_RAW) + found.offset_ns,
					    machine_clock(TIMECORR_PERF));

		CHECK(off <= found.error_ns, "%s: %" PRIu64 " ns off, with a bound of %" PRIu64,
		      row->name, off, found.error_ns);
		machine_run(7 + machine.perf_step_ns / 190);
	}
}

TEST(every_scripted_kernel_gives_a_true_and_tight_offset)
{
	uint64_t seed = test_seed();

	for (size_t i = 0; i < COUNT_OF(kernels); i++)
		for (int run = 0; run < 50; run++)
			check_kernel(&kernels[i], &seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_scripted_kernel_gives_a_true_and_tight_offset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
