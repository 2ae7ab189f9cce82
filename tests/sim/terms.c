/*
 * Terms of the bounds that random simulations seldom need. Each case breaks a bound if its term is
 * taken out of the library.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "daemon.h"
#include "simulation.h"
#include "test.h"
#include "timeline/lookup/lookup.h"

#define LIVE timecorr_timeline_self()
#define PERIOD_NS (100 * NS_PER_MS)

static void sync_after(uint64_t ns)
{
	daemon_run(ns);
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
}

/*
 * The clock turns from the fastest rate to the slowest at an anchor that read it too high by all of
 * its error. Both intervals are straight, and the timeline knows it, so no bend hides the term.
 */
TEST(the_wrong_interval_error_covers_a_value_that_belongs_to_the_next)
{
	const uint64_t error_ns = 100000, turn_ns = 1230 * NS_PER_MS;
	const uint64_t read_ns[] = { 0, turn_ns + error_ns, 2 * NS_PER_S };
	struct timecorr_timeline timeline = { .info = { .frequency_hz = NS_PER_S,
							.resolution_ns = 1 } };
	struct route route = { .timeline = &timeline, .from = MONO, .to = TICKS };

	assert_int_equal(timecorr_timeline_reserve(&timeline, 3), 0);
	for (uint64_t i = 0; i < 3; i++) {
		struct anchor anchor = { { i * NS_PER_S, i * NS_PER_S, read_ns[i] },
					 .error[MONO] = error_ns };

		timecorr_timeline_push(&timeline, &anchor)->settled = true;
	}
	for (uint64_t after_ns = 0; after_ns < 2 * error_ns; after_ns += 100) {
		uint64_t value = turn_ns + after_ns * 77 / 100;
		struct line line = timecorr_line_find(&route, 0, value);

		assert_in_range(distance_u64(line_at(&line, value).high, NS_PER_S + after_ns), 0,
				line.error_ns);
	}
	timecorr_timeline_release(&timeline);
}

/* What the processes of the next case leave for their parent. */
static struct stream {
	size_t size;
	struct instant stamps[200];
	uint8_t bytes[1 << 16];
} * stream;

static void save_to_stream(void)
{
	void *block = NULL;
	size_t size = 0;

	assert_int_equal(timecorr_timeline_save(LIVE, &block, &size), 0);
	assert_in_range(size, 1, sizeof(stream->bytes) - stream->size);
	memcpy(stream->bytes + stream->size, block, size);
	stream->size += size;
	free(block);
}

static void correlate_at(const void *start_ns)
{
	machine_run(*(const uint64_t *)start_ns);
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	save_to_stream();
}

static void run_without_perf(const void *unused)
{
	(void)unused;
	machine_run(NS_PER_S);
	for (size_t i = 0; i < COUNT_OF(stream->stamps); i++) {
		sync_after(i < 100 ? NS_PER_S : NS_PER_MS);
		stream->stamps[i] = machine_now();
	}
	save_to_stream();
}

/*
 * Perf time is guessed for a process that never asked for it, from one that did 100 s earlier. The
 * guess is 40 ms behind where a third process measures it, so one interval is far too flat.
 */
CHILD_TEST(the_source_error_takes_the_true_slope_where_values_were_guessed)
{
	struct machine description = usual_machine();
	struct timecorr_timeline *merged = NULL;
	uint64_t error_ns;

	stream = mmap(NULL, sizeof(*stream), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	assert_ptr_not_equal(stream, MAP_FAILED);
	description.perf_drift_ppb = 400000;
	machine_boot(description, test_seed());
	in_child(correlate_at, &(uint64_t){ 0 }, 300);
	in_child(run_without_perf, NULL, 300);
	in_child(correlate_at, &(uint64_t){ 101103 * NS_PER_MS }, 300);
	assert_int_equal(timecorr_timeline_load(&merged, stream->bytes, stream->size), 0);
	assert_int_equal(timecorr_timeline_append(merged, stream->bytes, stream->size), 0);
	for (size_t i = 0; i < COUNT_OF(stream->stamps); i++)
		check_conversion(merged, &stream->stamps[i], PERF, RAW, &error_ns);
	timecorr_timeline_free(merged);
}

/*
 * The rate moves by 100 ppm in the middle of every interval. Now and then five in a row gain the
 * same, so that no span beside the third shows anything.
 */
CHILD_TEST(the_median_change_of_gain_covers_strong_jitter)
{
	static struct instant stamps[200];
	uint64_t error_ns;

	machine_boot(usual_machine(), test_seed());
	assert_int_equal(timecorr_init(0), 0);
	for (size_t i = 0; i < COUNT_OF(stamps); i++) {
		int64_t mean_ppb = i % 20 >= 15 ? 0 : (int64_t)(i % 2) * 100000 - 50000;

		machine_slew(mean_ppb + 50000);
		machine_run(PERIOD_NS / 2);
		stamps[i] = machine_now();
		machine_slew(mean_ppb - 50000);
		sync_after(PERIOD_NS / 2);
	}
	for (size_t i = 0; i < COUNT_OF(stamps) - 10; i++)
		check_conversion(LIVE, &stamps[i], TICKS, MONO, &error_ns);
}

/*
 * With more steps than a timeline holds, old small ones become errors of the anchors around them.
 * Each comes just after an anchor and goes back, so it repeats values of the interval before.
 */
CHILD_TEST(a_step_that_is_folded_into_the_bounds_covers_the_values_that_it_repeats)
{
	static struct instant stamps[2 * MOST_BREAKS];
	const int64_t step_ns = 1000000;
	uint64_t error_ns;

	machine_boot(usual_machine(), test_seed());
	for (size_t i = 0; i < COUNT_OF(stamps); i++) {
		for (int quiet = 0; quiet < 4; quiet++)
			sync_after(PERIOD_NS);
		machine_set_time(-step_ns);
		stamps[i] = machine_now();
	}
	for (size_t i = 0; i < COUNT_OF(stamps); i++) {
		check_conversion(LIVE, &stamps[i], REAL, MONO, &error_ns);
		assert_in_range(error_ns, 1, 3 * step_ns);
	}
}

/* Such a kernel's perf clock stands still until its next timer tick, and stamps records so. */
CHILD_TEST(without_a_stable_counter_a_perf_stamp_may_be_a_timer_tick_early)
{
	struct machine description = usual_machine();
	struct instant stamped;
	uint64_t error_ns;

	description.current = description.available = "hpet\n";
	machine_boot(description, test_seed());
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	machine_run(5 * NS_PER_MS);
	stamped = machine_now();
	stamped.value[PERF] -= machine.jiffy_ns;
	machine_run(5 * NS_PER_MS);
	assert_int_equal(check_conversion(LIVE, &stamped, RAW, PERF, &error_ns), 0);
	assert_in_range(error_ns, machine.jiffy_ns, 2 * machine.jiffy_ns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_wrong_interval_error_covers_a_value_that_belongs_to_the_next),
		cmocka_unit_test(the_source_error_takes_the_true_slope_where_values_were_guessed),
		cmocka_unit_test(the_median_change_of_gain_covers_strong_jitter),
		cmocka_unit_test(
			a_step_that_is_folded_into_the_bounds_covers_the_values_that_it_repeats),
		cmocka_unit_test(without_a_stable_counter_a_perf_stamp_may_be_a_timer_tick_early),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
