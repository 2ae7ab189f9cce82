/* Draining and appending: a stream converts as the live timeline did, whatever its order. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "clock/clock.h"
#include "daemon.h"
#include "device.h"
#include "simulation.h"
#include "test.h"
#include "timeline/history/history.h"

#define LIVE timecorr_timeline_self()
#define MOST_BLOCKS 8000
#define MOST_STAMPS 8000
#define PERIOD_NS (100 * NS_PER_MS)

/* This is shared, so that a process can read what its children wrote. */
static struct trace {
	size_t blocks, stamp_count;
	size_t starts[MOST_BLOCKS + 1];
	struct instant stamps[MOST_STAMPS];
	uint8_t bytes[16 << 20];
} * trace;

static uint64_t seed;

static void start_trace(void)
{
	seed = test_seed();
	trace = mmap(NULL, sizeof(*trace), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	assert_ptr_not_equal(trace, MAP_FAILED);
}

static void begin(unsigned flags)
{
	start_trace();
	machine_boot(usual_machine(), seed);
	assert_int_equal(timecorr_init(flags), 0);
}

static size_t trace_size(void)
{
	return trace->starts[trace->blocks];
}

static void drain(uint64_t *position)
{
	for (int result = TIMECORR_MORE; result != 0;) {
		size_t size = TIMECORR_DRAIN_SIZE, start = trace_size();

		assert_true(trace->blocks < MOST_BLOCKS && start + size < sizeof(trace->bytes));
		result = timecorr_timeline_drain(position, trace->bytes + start, &size);
		assert_true(result == 0 || result == TIMECORR_MORE);
		trace->starts[++trace->blocks] = start + size;
	}
}

/* A second of ten syncs, with one stamp in it. */
static const struct instant *pass_second(void)
{
	uint64_t stamped = random_between(&seed, 0, 9);

	for (uint64_t i = 0; i < 10; i++) {
		uint64_t before_ns = random_between(&seed, 0, PERIOD_NS);

		daemon_run(before_ns);
		if (i == stamped)
			trace->stamps[trace->stamp_count++] = machine_now();
		daemon_run(PERIOD_NS - before_ns);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	}
	return &trace->stamps[trace->stamp_count - 1];
}

static struct timecorr_timeline *load_block(size_t i)
{
	struct timecorr_timeline *timeline = NULL;

	forget_cursors();
	assert_int_equal(timecorr_timeline_load(&timeline, trace->bytes + trace->starts[i],
						trace->starts[i + 1] - trace->starts[i]),
			 0);
	return timeline;
}

static int append_blocks(struct timecorr_timeline *timeline, size_t first, size_t end)
{
	forget_cursors();
	return timecorr_timeline_append(timeline, trace->bytes + trace->starts[first],
					trace->starts[end] - trace->starts[first]);
}

static struct timecorr_timeline *whole_stream(void)
{
	struct timecorr_timeline *timeline = NULL;

	forget_cursors();
	assert_int_equal(timecorr_timeline_load(&timeline, trace->bytes, trace_size()), 0);
	return timeline;
}

/* Every block at least once, and many twice, one at a time in no order. */
static struct timecorr_timeline *shuffled_stream(void)
{
	struct timecorr_timeline *timeline = load_block(trace->blocks / 2);

	for (size_t i = 0; i < 2 * trace->blocks; i++) {
		size_t block = i % 2 ? (size_t)random_next(&seed) % trace->blocks
				     : i / 2 * 8009 % trace->blocks;

		assert_int_equal(append_blocks(timeline, block, block + 1), 0);
	}
	return timeline;
}

static struct timecorr_info info_of(const struct timecorr_timeline *timeline)
{
	struct timecorr_info info;

	assert_int_equal(timecorr_timeline_info(timeline, &info, sizeof(info)), 0);
	return info;
}

static void check_stamps(const struct timecorr_timeline *timeline)
{
	uint64_t error_ns;

	for (size_t i = 0; i < trace->stamp_count; i++)
		for (int column = RAW; column < COLUMNS; column++)
			if (holds_clock(timeline, column)) {
				check_conversion(timeline, &trace->stamps[i], TICKS, column,
						 &error_ns);
				check_conversion(timeline, &trace->stamps[i], column, RAW,
						 &error_ns);
			}
}

/* Saving thins a merged timeline, and no bound may break for that. */
static void check_and_free(struct timecorr_timeline *timeline)
{
	struct timecorr_timeline *saved = NULL;
	void *block = NULL;
	size_t size = 0;

	check_stamps(timeline);
	assert_int_equal(timecorr_timeline_save(timeline, &block, &size), 0);
	assert_int_equal(timecorr_timeline_load(&saved, block, size), 0);
	check_stamps(saved);
	for (size_t i = 0; i < trace->stamp_count; i++) {
		uint64_t error_ns;

		if (check_conversion(timeline, &trace->stamps[i], MONO, REAL, &error_ns) != 0)
			assert_int_equal(
				check_conversion(saved, &trace->stamps[i], MONO, REAL, &error_ns),
				TIMECORR_ESTIMATED);
	}
	timecorr_timeline_free(saved);
	timecorr_timeline_free(timeline);
	free(block);
}

static void disturb(size_t second)
{
	if (second % 50 == 20)
		machine_set_time((int64_t)random_between(&seed, 0, 4 * NS_PER_S) - 1000000000);
	if (second % 200 == 130)
		machine_suspend(60 * NS_PER_S, second == 330 ? COUNTER_STOPS : COUNTER_RUNS_ON);
}

static void keeps_young_bounds(const void *steering)
{
	static uint64_t young_ns[STREAM_SECONDS][CURVES];
	static int young_status[STREAM_SECONDS][CURVES];
	uint64_t position = 0, error_ns, per_hour, widened = 0;

	begin(TIMECORR_INIT_PERF);
	daemon_start((struct daemon){ *(const enum steering *)steering, NS_PER_S, 0, seed });
	for (size_t second = 0; second < STREAM_SECONDS + 4; second++) {
		disturb(second);
		pass_second();
		drain(&position);
		for (int to = RAW; second >= 4 && to < CURVES; to++)
			young_status[second - 4][to] =
				check_conversion(LIVE, &trace->stamps[second - 4], TICKS, to,
						 &young_ns[second - 4][to]);
	}
	per_hour = trace_size() / (STREAM_SECONDS + 4) * 3600;
	printf("%" PRIu64 " bytes an hour\n", per_hour);
	assert_in_range(per_hour, 1, 1300000);
	for (int shuffled = 0; shuffled < 2; shuffled++) {
		struct timecorr_timeline *timeline = shuffled ? shuffled_stream() : whole_stream();

		for (size_t i = 0; i < STREAM_SECONDS; i++)
			for (int to = RAW; to < CURVES; to++) {
				assert_int_equal(check_conversion(timeline, &trace->stamps[i],
								  TICKS, to, &error_ns),
						 young_status[i][to]);
				CHECK(error_ns <= 2 * young_ns[i][to],
				      "second %zu, column %d: %" PRIu64 " from %" PRIu64, i, to,
				      error_ns, young_ns[i][to]);
				widened += error_ns > young_ns[i][to] * 4 / 3;
			}
		assert_int_equal(info_of(timeline).breaks, live_info().breaks);
		check_and_free(timeline);
	}
	assert_in_range(widened, 0, STREAM_SECONDS / 50);
}

TEST(an_old_stamp_keeps_the_bound_that_it_had_when_young)
{
	in_child(keeps_young_bounds, &(enum steering){ UNSTEERED }, 300);
	in_child(keeps_young_bounds, &(enum steering){ FREQUENCY_NOISE }, 300);
}

static void stream_for_six_minutes(const void *flags)
{
	uint64_t position = 0;

	begin(*(const unsigned *)flags);
	daemon_start((struct daemon){ FREQUENCY_NOISE, NS_PER_S, 0, seed });
	for (size_t second = 0; second < 360; second++) {
		for (int i = 0; i < 10; i++) {
			daemon_run(PERIOD_NS + random_between(&seed, 0, NS_PER_MS));
			timecorr_sync(NULL, NULL, 0);
		}
		drain(&position);
	}
	printf("%zu bytes an hour\n", 10 * trace_size());
	assert_in_range(10 * trace_size(), 1, 1000000);
}

TEST(a_stream_is_under_a_megabyte_an_hour)
{
	in_child(stream_for_six_minutes, &(unsigned){ 0 }, 300);
	in_child(stream_for_six_minutes, &(unsigned){ TIMECORR_INIT_PERF }, 300);
}

/* A viewer converts each stamp once the next block has come. Nothing else asks for perf. */
static void stamp_and_drain(const void *has_page)
{
	struct machine description = usual_machine();
	struct timecorr_timeline *timeline = NULL;
	uint64_t position = 0, error_ns;

	description.has_page = *(const bool *)has_page;
	description.perf_drift_ppb *= !description.has_page;
	start_trace();
	machine_boot(description, seed);
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	for (size_t i = 0; i < 200; i++) {
		machine_run(PERIOD_NS);
		trace->stamps[trace->stamp_count++] = machine_now();
		timecorr_ticks_anchored_slow();
		drain(&position);
		timeline = timeline ? timeline : load_block(0);
		assert_int_equal(append_blocks(timeline, trace->blocks - 1, trace->blocks), 0);
		for (size_t k = 0; k <= i; k++) {
			assert_int_equal(check_conversion(timeline, &trace->stamps[k], TICKS, PERF,
							  &error_ns),
					 0);
			assert_in_range(error_ns, 1, 10 * NS_PER_US);
		}
	}
	assert_in_range(truth.perf_opens, 18, 40);
	/* Once perf is refused, the stream says so. */
	machine.open_error = EPERM;
	pass_second();
	pass_second();
	pass_second();
	drain(&position);
	assert_int_equal(append_blocks(timeline, 0, trace->blocks), 0);
	assert_int_equal(check_conversion(timeline, &trace->stamps[202], TICKS, PERF, &error_ns),
			 TIMECORR_ESTIMATED);
	timecorr_timeline_free(timeline);
}

TEST(drains_keep_the_perf_clock_correlated)
{
	in_child(stamp_and_drain, &(bool){ false }, 300);
	in_child(stamp_and_drain, &(bool){ true }, 300);
}

CHILD_TEST(a_late_correlation_gives_old_blocks_the_perf_clock)
{
	uint64_t position = 0, error_ns;

	begin(0);
	for (size_t second = 0; second < 460; second++) {
		if (second == 450)
			assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
		disturb(second);
		pass_second();
		drain(&position);
	}
	for (int shuffled = 0; shuffled < 2; shuffled++) {
		struct timecorr_timeline *timeline = shuffled ? shuffled_stream() : whole_stream();

		assert_int_equal(
			check_conversion(timeline, &trace->stamps[440], PERF, MONO, &error_ns),
			TIMECORR_ESTIMATED);
		assert_in_range(error_ns, 1, 10 * NS_PER_MS);
		assert_int_equal(
			check_conversion(timeline, &trace->stamps[455], PERF, MONO, &error_ns), 0);
		assert_in_range(error_ns, 1, 2 * NS_PER_US);
		check_and_free(timeline);
	}
}

CHILD_TEST(a_reader_that_fell_behind_gets_what_is_left_and_another_is_not_disturbed)
{
	uint64_t slow = 0, fast = 0, error_ns;
	struct timecorr_timeline *timeline;

	begin(0);
	drain(&slow);
	for (size_t second = 0; second < 900; second++) {
		uint8_t block[TIMECORR_DRAIN_SIZE];
		size_t size = sizeof(block);

		disturb(second);
		pass_second();
		assert_int_equal(timecorr_timeline_drain(&fast, block, &size), 0);
	}
	drain(&slow);
	assert_in_range(trace_size(), 10000, 65000);
	timeline = whole_stream();
	assert_int_equal(check_conversion(timeline, &trace->stamps[5], TICKS, MONO, &error_ns), 0);
	assert_in_range(error_ns, 1, 500);
	check_and_free(timeline);
}

CHILD_TEST(anchors_that_add_nothing_are_left_out)
{
	uint64_t position = 0, error_ns;
	struct timecorr_timeline *timeline;

	begin(0);
	for (int i = 0; i < 20000; i++) {
		machine_run(NS_PER_MS / 2);
		if (i % 10 == 5)
			trace->stamps[trace->stamp_count++] = machine_now();
		machine_run(NS_PER_MS / 2);
		timecorr_sync(NULL, NULL, 0);
		if (i % 1000 == 999)
			drain(&position);
	}
	assert_in_range(trace_size() / 20 * 3600, 1, 1000000);
	timeline = whole_stream();
	assert_int_equal(check_conversion(timeline, &trace->stamps[1000], TICKS, MONO, &error_ns),
			 0);
	assert_in_range(error_ns, 1, 300);
	check_and_free(timeline);
}

CHILD_TEST(time_that_no_block_covers_is_estimated_until_one_does)
{
	struct timecorr_timeline *timeline;
	uint64_t position = 0, error_ns;

	begin(TIMECORR_INIT_PERF);
	daemon_start((struct daemon){ SLEW_AND_RESTORE, 2 * NS_PER_S, 0, seed });
	for (size_t second = 0; second < 30; second++) {
		pass_second();
		drain(&position);
	}
	for (int filled = 0; filled < 2; filled++) {
		timeline = load_block(0);
		assert_int_equal(append_blocks(timeline, 20, trace->blocks), 0);
		assert_int_equal(append_blocks(timeline, 0, filled ? 20 : 10), 0);
		for (int route = 0; route < COLUMNS * COLUMNS; route++)
			if (route / COLUMNS != route % COLUMNS)
				assert_int_equal(check_conversion(timeline, &trace->stamps[14],
								  route / COLUMNS, route % COLUMNS,
								  &error_ns),
						 !filled);
		check_and_free(timeline);
	}
}

static struct timecorr_timeline *saved_and_loaded(struct timecorr_timeline *timeline)
{
	void *block = NULL;
	size_t size = 0;

	assert_int_equal(timecorr_timeline_save(timeline, &block, &size), 0);
	timecorr_timeline_free(timeline);
	assert_int_equal(timecorr_timeline_load(&timeline, block, size), 0);
	timecorr_free(block);
	return timeline;
}

/* The status of a conversion from ticks, which must be the same on both timelines in all ways. */
static int status_on_both(struct timecorr_timeline *const timelines[2], uint64_t ticks,
			  enum timecorr_clock to)
{
	uint64_t results[2], errors_ns[2];
	int statuses[2];

	for (size_t i = 0; i < 2; i++)
		statuses[i] = timecorr_convert(timelines[i], TIMECORR_TICKS, ticks, to, &results[i],
					       &errors_ns[i]);
	assert_int_equal(statuses[0], statuses[1]);
	assert_int_equal(results[0], results[1]);
	assert_int_equal(errors_ns[0], errors_ns[1]);
	return statuses[0];
}

CHILD_TEST(a_hole_that_was_saved_fills_as_if_it_never_was)
{
	struct timecorr_timeline *timelines[2];
	uint64_t position = 0;

	begin(TIMECORR_INIT_PERF);
	daemon_start((struct daemon){ SLEW_AND_RESTORE, 2 * NS_PER_S, 0, seed });
	for (size_t second = 0; second < 30; second++) {
		pass_second();
		drain(&position);
	}
	for (size_t i = 0; i < 2; i++) {
		timelines[i] = load_block(0);
		assert_int_equal(append_blocks(timelines[i], 0, 10), 0);
		assert_int_equal(append_blocks(timelines[i], 20, trace->blocks), 0);
	}
	timelines[1] = saved_and_loaded(timelines[1]);
	for (int filled = 0; filled < 2; filled++) {
		uint64_t first = trace->stamps[0].value[TICKS],
			 last = trace->stamps[27].value[TICKS];
		int estimates = 0;

		for (uint64_t ticks = first; ticks < last; ticks += (last - first) / 1000)
			for (int to = RAW; to < COLUMNS; to++)
				estimates += status_on_both(timelines, ticks, clock_of(to));
		assert_in_range(estimates, filled ? 0 : 1000, filled ? 0 : 3000);
		for (size_t i = 0; i < 2; i++)
			assert_int_equal(append_blocks(timelines[i], 10, 20), 0);
	}
	timecorr_timeline_free(timelines[0]);
	timecorr_timeline_free(timelines[1]);
}

/* The clock is 5 ms ahead for a moment, which only one of several blocks of samples shows. */
CHILD_TEST(a_lost_block_of_samples_is_estimated_until_it_comes)
{
	struct timecorr_clock_spec spec = { .name = "peer", .hz = NS_PER_S, .band_ppb = 1000000 };
	struct timecorr_timeline *timelines[2];
	enum timecorr_clock peer;
	uint64_t position = 0;

	begin(0);
	assert_int_equal(timecorr_clock_add(&spec, &peer), 0);
	for (size_t i = 0; i < 4000; i++) {
		struct instant *now = &trace->stamps[i];

		machine_run(NS_PER_MS + random_between(&seed, 0, 100 * NS_PER_US));
		*now = machine_now();
		now->value[RAW] += i / 10 == 200 ? 5 * NS_PER_MS : 0;
		timecorr_clock_sample(peer, now->value[TICKS] - 50, now->value[RAW],
				      now->value[TICKS] + 50);
	}
	drain(&position);
	assert_in_range(trace->blocks, 4, 20);
	timelines[0] = whole_stream();
	for (size_t lost = 1; lost + 1 < trace->blocks; lost++) {
		size_t estimates = 0;

		timelines[1] = load_block(0);
		assert_int_equal(append_blocks(timelines[1], lost + 1, trace->blocks), 0);
		assert_int_equal(append_blocks(timelines[1], 0, lost), 0);
		timelines[1] = lost % 2 ? saved_and_loaded(timelines[1]) : timelines[1];
		for (size_t i = 0; i < 4000; i++) {
			const struct instant *then = &trace->stamps[i];
			uint64_t ns, error_ns;
			int status = timecorr_convert(timelines[1], TIMECORR_TICKS,
						      then->value[TICKS], peer, &ns, &error_ns);

			assert_true(status == TIMECORR_ESTIMATED ||
				    distance_u64(ns, then->value[RAW]) <= error_ns);
			estimates += status != 0;
		}
		assert_in_range(estimates, 200, 1500);
		assert_int_equal(append_blocks(timelines[1], lost, lost + 1), 0);
		for (size_t i = 0; i < 3999; i++)
			status_on_both(timelines, trace->stamps[i].value[TICKS] + 1000, peer);
		timecorr_timeline_free(timelines[1]);
	}
	timecorr_timeline_free(timelines[0]);
}

struct lost_suspend {
	enum sleeping_counter counter;
	size_t lag; /* a sample is given this many periods after it was read */
};

/* Later blocks hold samples of the lost one's time: a repeated one, or those that came late. */
static void fill_hole_with_suspend(const void *argument)
{
	const struct lost_suspend *suspend = argument;
	static struct moment moments[120];
	static struct reading readings[COUNT_OF(moments)];
	struct timecorr_timeline *whole;
	uint64_t position = 0;

	begin(0);
	device_add(0, (struct timecorr_clock_spec){ "gpu", NS_PER_S, 1, 2000, 0, { 0 } }, NS_PER_S);
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		if (i == 51)
			machine_suspend(60 * NS_PER_S, suspend->counter);
		machine_run(PERIOD_NS / 2);
		moments[i] = moment_now();
		machine_run(PERIOD_NS / 2);
		readings[i] = device_read(&devices[0], 500, 500);
		if (i >= suspend->lag)
			device_give(&devices[0], readings[i - suspend->lag]);
		timecorr_sync(NULL, NULL, 0);
		if (i % 10 == 9)
			drain(&position);
	}
	whole = whole_stream();
	for (size_t lost = 1; lost < trace->blocks; lost++) {
		struct timecorr_timeline *timeline = load_block(0);

		assert_int_equal(append_blocks(timeline, 0, lost), 0);
		assert_int_equal(append_blocks(timeline, lost + 1, trace->blocks), 0);
		for (size_t i = 0; i < COUNT_OF(moments); i++) {
			struct outcome outcome;

			outcome.status = timecorr_convert(
				timeline, devices[0].clock, moments[i].value[COLUMNS],
				TIMECORR_BOOTTIME, &outcome.result, &outcome.error_ns);
			if (outcome.status != TIMECORR_ESTIMATED)
				check_outcome(timeline, &moments[i], COLUMNS, BOOT, &outcome);
		}
		assert_int_equal(append_blocks(timeline, lost, lost + 1), 0);
		for (size_t i = 0; i < COUNT_OF(moments); i++) {
			struct outcome filled = check_moment(timeline, &moments[i], COLUMNS, BOOT);
			struct outcome right = check_moment(whole, &moments[i], COLUMNS, BOOT);

			CHECK(filled.status == right.status && filled.result == right.result,
			      "block %zu, moment %zu: status %d", lost, i, filled.status);
		}
		timecorr_timeline_free(timeline);
	}
	timecorr_timeline_free(whole);
}

TEST(samples_around_a_lost_suspend_find_their_side_once_it_comes)
{
	for (enum sleeping_counter counter = COUNTER_RESETS; counter <= COUNTER_RUNS_ON; counter++)
		for (size_t lag = 0; lag <= 25; lag += 25)
			in_child(fill_hole_with_suspend, &(struct lost_suspend){ counter, lag },
				 300);
}

struct process {
	uint64_t start_ns, seconds, sync_ns;
	unsigned flags;
	int64_t namespace_ns;
};

/* The machine's history depends only on the time, so processes that run one by one share it. */
static void pass_shared_time(uint64_t until_ns)
{
	static uint64_t next_step_ns = 5007 * NS_PER_S;

	for (; next_step_ns <= until_ns; next_step_ns += 11 * NS_PER_S) {
		machine_run(subtract_capped(next_step_ns, machine_clock(TIMECORR_MONOTONIC_RAW)));
		machine_set_time(2000000000);
	}
	machine_run(subtract_capped(until_ns, machine_clock(TIMECORR_MONOTONIC_RAW)));
}

static void run_process(const void *argument)
{
	const struct process *process = argument;
	uint64_t now_ns = 5000 * NS_PER_S + process->start_ns, position = 0;

	machine_boot(usual_machine(), now_ns);
	machine_slew(17000);
	pass_shared_time(now_ns);
	machine_enter_namespace(process->namespace_ns);
	now_ns += (uint64_t)process->namespace_ns;
	assert_int_equal(timecorr_init(process->flags), 0);
	for (uint64_t i = 1; i <= process->seconds * NS_PER_S / process->sync_ns; i++) {
		if (process->namespace_ns)
			machine_run(process->sync_ns);
		else
			pass_shared_time(now_ns + i * process->sync_ns - process->sync_ns / 3);
		trace->stamps[trace->stamp_count++] = machine_now();
		if (!process->namespace_ns)
			pass_shared_time(now_ns + i * process->sync_ns);
		timecorr_sync(NULL, NULL, 0);
		if (i % 10 == 0)
			drain(&position);
	}
	drain(&position);
}

CHILD_TEST(streams_of_many_processes_merge)
{
	start_trace();
	/* The first syncs rarely, and the others make its bounds tight where they overlap it. */
	in_child(run_process, &(struct process){ 0, 60, 5 * NS_PER_S, TIMECORR_INIT_PERF, 0 }, 300);
	for (uint64_t i = 0; i < 24; i++)
		in_child(run_process,
			 &(struct process){
				 i % 12 * 7 * NS_PER_S +
					 random_between(&seed, 0, i < 12 ? 100 : NS_PER_S),
				 3 + i % 7, PERIOD_NS, i % 3 ? 0 : TIMECORR_INIT_PERF, 0 },
			 300);
	machine_boot(usual_machine(), seed);
	for (int shuffled = 0; shuffled < 2; shuffled++) {
		struct timecorr_timeline *timeline = shuffled ? shuffled_stream() : whole_stream();

		for (size_t i = 12; i < trace->stamp_count; i++) {
			uint64_t error_ns;

			assert_int_equal(check_conversion(timeline, &trace->stamps[i], TICKS, MONO,
							  &error_ns),
					 0);
			assert_in_range(error_ns, 1, 600);
		}
		check_and_free(timeline);
	}
}

CHILD_TEST(another_source_or_namespace_is_refused_and_changes_nothing)
{
	static const struct process strangers[] = {
		{ NS_PER_S, 2, PERIOD_NS, TIMECORR_INIT_SYSTEM, 0 },
		{ NS_PER_S, 2, PERIOD_NS, 0, 1000000000000 },
		{ NS_PER_S, 2, PERIOD_NS, 0, -1000000000000 },
		{ NS_PER_S, 2, PERIOD_NS, 0, 500000000 },
		{ 5 * NS_PER_S, 1, PERIOD_NS, 0, -1000000000 },
		{ 4 * NS_PER_S, 1, PERIOD_NS, 0, 1000 }, /* only its header can tell */
	};

	start_trace();
	in_child(run_process, &(struct process){ 0, 3, PERIOD_NS, 0, 0 }, 300);
	for (size_t i = 0, own = trace->blocks; i < COUNT_OF(strangers); i++) {
		struct timecorr_timeline *timeline = load_block(0);
		uint64_t anchors = info_of(timeline).anchors;

		in_child(run_process, &strangers[i], 300);
		assert_int_equal(append_blocks(timeline, 0, trace->blocks), -EXDEV);
		assert_int_equal(append_blocks(timeline, own, trace->blocks), -EXDEV);
		assert_int_equal(info_of(timeline).anchors, anchors);
		assert_int_equal(append_blocks(timeline, 0, own), 0);
		anchors = info_of(timeline).anchors;
		timecorr_timeline_free(timeline);
		timeline = whole_stream();
		assert_int_equal(info_of(timeline).anchors, anchors);
		timecorr_timeline_free(timeline);
		timeline = load_block(own);
		assert_int_equal(append_blocks(timeline, 0, own), -EXDEV);
		timecorr_timeline_free(timeline);
		trace->blocks = own;
	}
}

CHILD_TEST(a_burst_of_drains_does_not_freeze_a_loose_bound)
{
	struct timecorr_timeline *timeline;
	uint64_t position = 0, error_ns;

	begin(0);
	machine_run(NS_PER_S / 2);
	trace->stamps[trace->stamp_count++] = machine_now();
	machine_run(NS_PER_S / 2);
	for (int i = 0; i < 40; i++)
		drain(&position);
	for (int i = 0; i < 4; i++) {
		pass_second();
		drain(&position);
	}
	timeline = whole_stream();
	assert_int_equal(check_conversion(timeline, &trace->stamps[0], TICKS, MONO, &error_ns), 0);
	assert_in_range(error_ns, 1, 500);
	check_and_free(timeline);
}

/*
 * A slew widens the bound of the idle minute after it has been drained. Its second copy is in a
 * full block, which ends before the larger block of the first.
 */
CHILD_TEST(a_drain_of_several_blocks_replaces_an_earlier_bound)
{
	struct timecorr_timeline *timeline;
	uint64_t position = 0, live_ns, error_ns;
	size_t size = 65536;

	begin(0);
	pass_second();
	drain(&position);
	machine_run(30 * NS_PER_S);
	trace->stamps[trace->stamp_count++] = machine_now();
	machine_run(30 * NS_PER_S);
	for (int second = 0; second < 80; second++)
		pass_second();
	assert_int_equal(timecorr_timeline_drain(&position, trace->bytes + trace_size(), &size), 0);
	trace->starts[trace->blocks + 1] = trace_size() + size;
	trace->blocks++;
	machine_slew(3000000);
	for (int second = 0; second < 60; second++)
		pass_second();
	drain(&position);
	timeline = whole_stream();
	check_conversion(LIVE, &trace->stamps[1], TICKS, MONO, &live_ns);
	check_conversion(timeline, &trace->stamps[1], TICKS, MONO, &error_ns);
	assert_in_range(error_ns, live_ns / 2, 2 * live_ns);
	check_and_free(timeline);
}

struct child {
	uint64_t start_ns, position;
	bool stepped, lacks_proc;
};

static void serve_briefly(const void *argument)
{
	struct child child = *(const struct child *)argument;

	machine_set_time(child.stepped ? 5000000000 : 0);
	machine.file_error = child.lacks_proc ? ENOENT : 0;
	machine_run(child.start_ns);
	timecorr_ticks_anchored_slow();
	machine_run(10 * NS_PER_MS);
	trace->stamps[trace->stamp_count++] = machine_now();
	machine_run(10 * NS_PER_MS);
	drain(&child.position);
}

/* After the step, a child without procfs starts its timeline again, from a single anchor. */
CHILD_TEST(short_lived_children_of_an_idle_parent_get_tight_bounds)
{
	struct child child = { 0 };
	uint64_t error_ns;

	begin(0);
	drain(&child.position);
	for (int i = 0; i < 200; i++) {
		child.start_ns += 30 * NS_PER_MS;
		child.stepped = i >= 50;
		child.lacks_proc = i >= 100;
		in_child(serve_briefly, &child, 300);
	}
	for (int shuffled = 0; shuffled < 2; shuffled++) {
		struct timecorr_timeline *timeline = shuffled ? shuffled_stream() : whole_stream();

		for (size_t i = 0; i < trace->stamp_count; i++) {
			struct instant between = trace->stamps[i];

			assert_int_equal(
				check_conversion(timeline, &between, TICKS, RAW, &error_ns), 0);
			assert_in_range(error_ns, 1, 300);
			between.value[RAW] -= 15 * NS_PER_MS;
			between.value[MONO] -= 15 * NS_PER_MS;
			assert_int_equal(check_conversion(timeline, &between, RAW, MONO, &error_ns),
					 i >= 100);
		}
		check_and_free(timeline);
	}
}

static void run_after_sleep(const void *argument)
{
	const struct process *process = argument;
	uint64_t position = 0;

	machine_boot(usual_machine(), process->start_ns);
	machine_run(min_u64(process->start_ns, 10 * NS_PER_S));
	if (process->start_ns > 10 * NS_PER_S) {
		machine_suspend(60 * NS_PER_S, COUNTER_AND_PERF_RUN_ON);
		machine_run(process->start_ns - 10 * NS_PER_S);
	}
	assert_int_equal(timecorr_init(process->flags), 0);
	pass_second();
	timecorr_init(process->flags);
	drain(&position);
}

static void check_in_orders(const void *argument)
{
	const size_t(*orders)[4] = argument;

	machine_boot(usual_machine(), seed);
	assert_int_equal(trace->blocks, 4);
	for (size_t order = 0; order < 4; order++) {
		struct timecorr_timeline *timeline = load_block(orders[order][0]);

		for (size_t i = 1; i < 4; i++)
			assert_int_equal(
				append_blocks(timeline, orders[order][i], orders[order][i] + 1), 0);
		for (size_t i = 0; i < trace->stamp_count; i++) {
			uint64_t error_ns;

			if (check_conversion(timeline, &trace->stamps[i], TICKS, PERF, &error_ns) ==
			    0)
				assert_in_range(error_ns, 1, 2 * NS_PER_US);
		}
		check_and_free(timeline);
	}
}

/* A process without the perf clock gets guesses, which are 60 s out on one side of the sleep. */
CHILD_TEST(guessed_perf_values_do_not_spoil_measured_ones)
{
	static const size_t orders[][4] = {
		{ 3, 1, 0, 2 }, { 0, 2, 1, 3 }, { 2, 3, 1, 0 }, { 1, 3, 2, 0 }
	};
	static const uint64_t starts_s[] = { 1, 5, 11, 15 };

	start_trace();
	for (unsigned with_perf = 1; with_perf < 16; with_perf++) {
		trace->blocks = trace->stamp_count = 0;
		for (size_t i = 0; i < 4; i++)
			in_child(run_after_sleep,
				 &(struct process){ starts_s[i] * NS_PER_S,
						    .flags = with_perf >> i & 1 ? TIMECORR_INIT_PERF
										: 0 },
				 300);
		in_child(check_in_orders, orders, 300);
	}
}

CHILD_TEST(a_cut_stream_gives_its_whole_blocks_and_damage_loses_nothing)
{
	uint64_t position = 0, ends_ns[4];

	begin(0);
	for (size_t i = 0; i < COUNT_OF(ends_ns); i++) {
		pass_second();
		drain(&position);
		ends_ns[i] = live_info().last_raw_ns;
	}
	for (size_t size = trace->starts[1], whole = 1; size < trace_size(); size++) {
		struct timecorr_timeline *timeline = NULL;

		whole += size == trace->starts[whole + 1];
		trace->bytes[size] ^= 0x10;
		timeline = whole_stream();
		assert_int_equal(info_of(timeline).last_raw_ns, ends_ns[whole - 1]);
		assert_int_equal(append_blocks(timeline, 0, 4), TIMECORR_ESTIMATED);
		assert_int_equal(info_of(timeline).last_raw_ns, ends_ns[whole < 3 ? 3 : 2]);
		assert_true(append_blocks(timeline, whole, whole + 1) < 0);
		timecorr_timeline_free(timeline);
		trace->bytes[size] ^= 0x10;
		timeline = load_block(0);
		assert_int_equal(timecorr_timeline_append(timeline, trace->bytes, size),
				 size != trace->starts[whole]);
		assert_int_equal(info_of(timeline).last_raw_ns, ends_ns[whole - 1]);
		timecorr_timeline_free(timeline);
	}
}

/* Before each block lies a torn copy of it, or a chunk of events. Zeroes follow the last. */
CHILD_TEST(blocks_are_found_among_other_data)
{
	static uint8_t file[1 << 17];
	struct timecorr_timeline *timelines[2];
	uint64_t position = 0;
	size_t size = 0;

	begin(0);
	for (size_t i = 0; i < 50; i++) {
		size_t length, other;

		pass_second();
		drain(&position);
		length = trace_size() - trace->starts[i];
		other = (size_t)random_between(&seed, 1, length - 5);
		for (size_t k = 0; k < other; k++)
			file[size++] = i % 2 ? trace->bytes[trace->starts[i] + k]
					     : (uint8_t)random_next(&seed);
		memcpy(file + size, trace->bytes + trace->starts[i], length);
		size += length;
	}
	timelines[0] = whole_stream();
	timelines[1] = load_block(0);
	assert_int_equal(timecorr_timeline_append(timelines[1], file, sizeof(file)),
			 TIMECORR_ESTIMATED);
	for (size_t i = 0; i < trace->stamp_count; i++)
		assert_int_equal(
			status_on_both(timelines, trace->stamps[i].value[TICKS], TIMECORR_REALTIME),
			0);
	assert_int_equal(timecorr_timeline_append(timelines[1], file + size, 1000), -ENOMSG);
	timecorr_timeline_free(timelines[0]);
	timecorr_timeline_free(timelines[1]);
}

CHILD_TEST(a_stream_keeps_every_step_of_a_flood)
{
	struct timecorr_timeline *timeline;
	uint64_t position = 0, error_ns;

	begin(TIMECORR_INIT_PERF);
	for (size_t second = 0; second < MOST_BREAKS + 60; second++) {
		pass_second();
		machine_set_time(100000000000);
		machine_run(NS_PER_MS);
		drain(&position);
	}
	timeline = whole_stream();
	assert_int_equal(check_conversion(LIVE, &trace->stamps[3], TICKS, REAL, &error_ns),
			 TIMECORR_ESTIMATED);
	assert_int_equal(check_conversion(timeline, &trace->stamps[3], TICKS, REAL, &error_ns), 0);
	assert_in_range(error_ns, 1, 300);
	check_and_free(timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_old_stamp_keeps_the_bound_that_it_had_when_young),
		cmocka_unit_test(a_stream_is_under_a_megabyte_an_hour),
		cmocka_unit_test(drains_keep_the_perf_clock_correlated),
		cmocka_unit_test(a_late_correlation_gives_old_blocks_the_perf_clock),
		cmocka_unit_test(
			a_reader_that_fell_behind_gets_what_is_left_and_another_is_not_disturbed),
		cmocka_unit_test(anchors_that_add_nothing_are_left_out),
		cmocka_unit_test(time_that_no_block_covers_is_estimated_until_one_does),
		cmocka_unit_test(a_hole_that_was_saved_fills_as_if_it_never_was),
		cmocka_unit_test(a_lost_block_of_samples_is_estimated_until_it_comes),
		cmocka_unit_test(samples_around_a_lost_suspend_find_their_side_once_it_comes),
		cmocka_unit_test(streams_of_many_processes_merge),
		cmocka_unit_test(another_source_or_namespace_is_refused_and_changes_nothing),
		cmocka_unit_test(a_burst_of_drains_does_not_freeze_a_loose_bound),
		cmocka_unit_test(a_drain_of_several_blocks_replaces_an_earlier_bound),
		cmocka_unit_test(short_lived_children_of_an_idle_parent_get_tight_bounds),
		cmocka_unit_test(guessed_perf_values_do_not_spoil_measured_ones),
		cmocka_unit_test(a_cut_stream_gives_its_whole_blocks_and_damage_loses_nothing),
		cmocka_unit_test(blocks_are_found_among_other_data),
		cmocka_unit_test(a_stream_keeps_every_step_of_a_flood),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
