/* Counts by read() on machines that no guest offers. */
#include <errno.h>
#include <inttypes.h>
#include <timecorr.h>

#include "machines.h"
#include "os/linux/file.h"
#include "perf/perf.h"
#include "test.h"
#include "thread/thread.h"

#define SLICE UINT64_C(1000000)
#define UNTOUCHED 12345

struct row {
	const char *name;
	void (*body)(const struct row *row);
	struct machine machine;
	int error;
	unsigned descriptors;
};

static uint64_t count, missed_ns;

static void run_on(unsigned core, uint64_t instructions)
{
	machine.cpu = core;
	machine.core = core % COUNT_OF(machine.core_types);
	machine_run(instructions);
}

static int read_count(void)
{
	int result;

	errno = EDOM;
	result = timecorr_instructions(&count, &missed_ns);
	CHECK(errno == EDOM, "errno became %d", errno);
	return result;
}

static void expect_exact(void)
{
	assert_int_equal(read_count(), 0);
	assert_int_equal(count, truth.counted);
	assert_int_equal(missed_ns, 0);
}

/* The system calls made while no event ran are missed too, and the machine leaves them out. */
static void expect_missed(unsigned calls)
{
	assert_int_equal(read_count(), TIMECORR_ESTIMATED);
	assert_int_equal(count, truth.counted);
	CHECK(missed_ns + calls * MACHINE_CALL_NS >= truth.missed_ns &&
		      missed_ns <= truth.missed_ns + calls * MACHINE_CALL_NS,
	      "%" PRIu64 " ns reported, %" PRIu64 " missed", missed_ns, truth.missed_ns);
}

static void sums_core_types(const struct row *row)
{
	expect_exact();
	assert_int_equal(truth.descriptors, row->descriptors);
	for (unsigned round = 0; round < 1000; round++) {
		run_on(0, 998 * SLICE);
		expect_exact();
		run_on(1 + round % (row->descriptors - 1), 2 * SLICE);
		expect_exact();
	}
	CHECK(count > 1000 * 1000 * SLICE, "only %" PRIu64, count);
}

static void counts_on_the_one_core_type(const struct row *row)
{
	(void)row;
	expect_exact();
	machine_run(SLICE);
	expect_exact();
	CHECK(count > SLICE && truth.descriptors == 1, "%u descriptors", truth.descriptors);
}

static void reports_time_on_uncounted_cores(const struct row *row)
{
	expect_exact();
	assert_int_equal(truth.descriptors, row->descriptors);
	run_on(1, 2 * SLICE);
	run_on(0, 998 * SLICE);
	expect_missed(10);
}

/* Shorter than the time between opening one event and the next. */
static void notices_a_short_miss(const struct row *row)
{
	(void)row;
	expect_exact();
	machine.taken = true;
	machine_run(15 * MACHINE_CALL_NS);
	machine.taken = false;
	expect_missed(10);
}

static void reports_multiplexing(const struct row *row)
{
	uint64_t before;

	(void)row;
	expect_exact();
	for (unsigned slice = 0; slice < 300; slice++) {
		machine.taken = slice % 3 != 2;
		machine_run(SLICE);
	}
	expect_missed(10);
	before = missed_ns;
	for (unsigned round = 0; round < 100; round++) {
		machine_run(SLICE);
		expect_missed(10);
		assert_int_equal(missed_ns, before);
	}
}

static void reports_an_event_that_never_ran(const struct row *row)
{
	(void)row;
	assert_int_equal(read_count(), TIMECORR_ESTIMATED);
	machine_run(SLICE);
	expect_missed(60);
	assert_int_equal(count, 0);
}

static void reopens_after_an_empty_read(const struct row *row)
{
	uint64_t before;

	(void)row;
	expect_exact();
	machine_run(SLICE);
	expect_exact();
	before = count;
	machine_run(SLICE);
	machine.empty_reads = 2;
	assert_int_equal(read_count(), TIMECORR_ESTIMATED);
	assert_in_range(count, before, before + 100);
	assert_in_range(missed_ns, SLICE, SLICE + 60 * MACHINE_CALL_NS);
	before = count;
	machine_run(SLICE);
	assert_int_equal(read_count(), TIMECORR_ESTIMATED);
	assert_int_equal(count - before, SLICE);
}

static void fails_and_then_recovers(const struct row *row)
{
	count = missed_ns = UNTOUCHED;
	assert_int_equal(read_count(), -row->error);
	CHECK(count == UNTOUCHED && missed_ns == UNTOUCHED, "an output changed");
	assert_int_equal(truth.descriptors + truth.pages, 0);
	machine_boot((struct machine){ ONE_PMU }, 0);
	if (!is_shortage(-row->error)) {
		assert_int_equal(read_count(), -row->error);
		machine_run(2 * NS_PER_S);
	}
	truth.counted = 0;
	expect_exact();
}

static void is_refused_cheaply(const struct row *row)
{
	assert_int_equal(read_count(), -row->error);
	truth.system_calls = 0;
	for (int i = 0; i < 1000; i++)
		assert_int_equal(read_count(), -row->error);
	assert_int_equal(truth.system_calls, 0);
	for (int second = 0; second < 1000; second++) {
		machine_run(NS_PER_S);
		assert_int_equal(read_count(), -row->error);
	}
	assert_in_range(truth.perf_opens, 9, 11);
	machine.open_error = machine.hardware_error = 0;
	assert_int_equal(read_count(), -row->error);
}

static void asks_again_after_release(const struct row *row)
{
	is_refused_cheaply(row);
	timecorr_release();
	expect_exact();
}

static void asks_again_after_a_probe(const struct row *row)
{
	bool present = false;

	is_refused_cheaply(row);
	assert_int_equal(timecorr_probe(TIMECORR_FEATURE_INSTRUCTIONS, &present, NULL, 0), 0);
	assert_true(present);
	truth.counted = 0;
	expect_exact();
}

static void counts_by_read(const struct row *row)
{
	unsigned reads;

	(void)row;
	expect_exact();
	reads = truth.event_reads;
	machine_run(SLICE);
	expect_exact();
	CHECK(truth.event_reads > reads && truth.pages <= 1, "%u pages", truth.pages);
}

static void asks_once_for_what_is_denied(const struct row *row)
{
	char text[8];
	unsigned opens;

	(void)row;
	expect_exact();
	opens = truth.file_opens;
	timecorr_thread_release();
	truth.counted = 0;
	expect_exact();
	assert_int_equal(truth.file_opens, opens);
	for (int i = 0; i < 3; i++)
		assert_int_equal(timecorr_file_read("/proc/a", text, sizeof(text)), -EACCES);
	assert_int_equal(truth.file_opens, opens + 1);
	machine.file_error = 0;
	for (int i = 0; i < 3; i++)
		assert_int_equal(timecorr_file_read("/proc/b", text, sizeof(text)), -ENOENT);
	assert_int_equal(truth.file_opens, opens + 4);
}

static const struct row rows[] = {
	{ "Alder Lake", sums_core_types, { ALDER_LAKE, READABLE }, .descriptors = 2 },
	{ "no E-core online", counts_on_the_one_core_type, .machine = { NO_E_CORES } },
	{ "no P-core online", counts_on_the_one_core_type, .machine = { NO_P_CORES } },
	{ "E-cores that come online later",
	  reports_time_on_uncounted_cores,
	  { NO_E_CORES },
	  .descriptors = 1 },
	{ "Arrow Lake", sums_core_types, { ARROW_LAKE("14-15", "0-15") }, .descriptors = 3 },
	{ "Arrow Lake without its low-power cores",
	  sums_core_types,
	  { ARROW_LAKE("", "0-13"), .offline_type = 11, READABLE },
	  .descriptors = 2 },
	{ "Apple's M1", sums_core_types, { APPLE_M1 }, .descriptors = 2 },
	{ "three Arm core types", sums_core_types, { THREE_ARM_CORES }, .descriptors = 3 },
	{ "three Arm core types before Linux 6.6",
	  sums_core_types,
	  { THREE_ARM_CORES, .no_extended_types = true },
	  .descriptors = 3 },
	{ "a core type without the event",
	  reports_time_on_uncounted_cores,
	  { THREE_ARM_CORES, .type_without_event = 9 },
	  .descriptors = 2 },
	{ "core types that cannot be chosen",
	  reports_time_on_uncounted_cores,
	  { ALDER_LAKE, .no_extended_types = true },
	  .descriptors = 1 },
	{ "a phone whose sysfs is denied",
	  sums_core_types,
	  { THREE_ARM_CORES, .no_extended_types = true, .cpus = 8, .file_error = EACCES },
	  .descriptors = 8 },
	{ "the most CPUs without sysfs",
	  sums_core_types,
	  { .core_types = { 4, 10 }, .cpus = 16 },
	  .descriptors = 16 },
	{ "a denied directory", asks_once_for_what_is_denied, .machine = { .file_error = EACCES } },
	{ "a filter that refuses files", asks_once_for_what_is_denied,
	  .machine = { .file_error = EPERM } },
	{ "too many CPUs without sysfs",
	  reports_time_on_uncounted_cores,
	  { .core_types = { 4, 10 }, READABLE, .cpus = 17 },
	  .descriptors = 1 },
	{ "a short miss on Alder Lake", notices_a_short_miss, .machine = { ALDER_LAKE } },
	{ "running a third of the time", reports_multiplexing, .machine = { ONE_PMU } },
	{ "the same on Alder Lake", reports_multiplexing, .machine = { ALDER_LAKE } },
	{ "never running", reports_an_event_that_never_ran,
	  .machine = { ONE_PMU, READABLE, .taken = true } },
	{ "a read of 0 bytes", reopens_after_an_empty_read, .machine = { ONE_PMU } },
	{ "only reads of 0 bytes", fails_and_then_recovers, { .empty_reads = 99 }, .error = EIO },
	{ "stays at zero", fails_and_then_recovers, { .stays_at_zero = true }, .error = ENODATA },
	{ "no PMU", fails_and_then_recovers, { .hardware_error = ENOENT }, .error = ENOENT },
	{ "no PMU takes it on Alder Lake",
	  fails_and_then_recovers,
	  { ALDER_LAKE, .hardware_error = ENOENT },
	  .error = ENOENT },
	{ "no PMU, in a loop",
	  asks_again_after_release,
	  { ONE_PMU, .hardware_error = ENOENT },
	  .error = ENOENT },
	{ "no permission, in a loop",
	  asks_again_after_a_probe,
	  { ONE_PMU, .open_error = EACCES },
	  .error = EACCES },
	{ "paranoid", fails_and_then_recovers, { .open_error = EACCES }, .error = EACCES },
	{ "seccomp", fails_and_then_recovers, { .filter_error = EPERM }, .error = EPERM },
	{ "no descriptor", fails_and_then_recovers, { .open_error = EMFILE }, .error = EMFILE },
	{ "no descriptor for sysfs",
	  fails_and_then_recovers,
	  { ALDER_LAKE, .file_error = EMFILE },
	  .error = EMFILE },
	{ "no locked memory", counts_by_read,
	  .machine = { ONE_PMU, READABLE, .map_error = EPERM } },
	{ "no user access", counts_by_read, .machine = { ONE_PMU, .index = 3, .width = 48 } },
	{ "an index of 0", counts_by_read,
	  .machine = { ONE_PMU, .user_access = true, .width = 32 } },
	{ "a width of 0", counts_by_read, .machine = { ONE_PMU, .user_access = true, .index = 3 } },
};

static void run_row(const void *argument)
{
	const struct row *row = argument;

	machine_boot(row->machine, 0);
	row->body(row);
	timecorr_thread_release();
	assert_int_equal(truth.descriptors + truth.pages, 0);
}

int main(void)
{
	return RUN_ROWS(rows, run_row);
}
