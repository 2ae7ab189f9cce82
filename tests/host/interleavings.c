/*
 * The lock-free publication, instruction by instruction. At each boundary of a call a copy of the
 * process lets something else happen. No read may be wrong, or below an earlier one, in any copy.
 */
#include "stepper.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock/clock.h"
#include "os/latch.h"
#include "os/os.h"
#include "timeline/history/history.h"

/* Beyond any segment. */
#define EXPIRY_NS (5 * MS)
/* For how long the clock runs slow in any copy, and so may stray from the anchors. */
#define LONGEST_COPY_NS (50 * MS)
/* The error of an anchor on this machine. */
#define NOISE_NS (3 * US)
/* A tenth, for the 10 ms that it may take to follow. */
#define OVERSHOOT_NS MS
/* More than a read has in its replacements of the rates and of its segments. */
#define BOUNDARIES_IN_LATCHES 100
/* Reads this far apart draw segments, and this many in a row end a spell of direct reads. */
#define DENSE_GAP_NS (20 * US)
#define DENSE_READS 32
#define ADDRESS_BITS 16

static uint64_t highest; /* of the reads that have returned */

static uint64_t checked(uint64_t floor, uint64_t began, uint64_t value)
{
	CHECK(value >= floor, "%" PRIu64 " ns back", floor - value);
	CHECK(value + NOISE_NS >= began && value <= machine_monotonic() + OVERSHOOT_NS,
	      "%" PRId64 " ns off", (int64_t)(value - began));
	highest = value > highest ? value : highest;
	return value;
}

static uint64_t read_now(void)
{
	uint64_t floor = highest, began = machine_monotonic();

	return checked(floor, began, timecorr_now(TIMECORR_MONOTONIC));
}

static void read_for(uint64_t ns, uint64_t every_ns)
{
	for (uint64_t passed = 0; passed < ns; passed += every_ns) {
		read_now();
		machine_wait(every_ns);
	}
	read_now();
}

static void check_timeline(void)
{
	uint64_t ticks = timecorr_ticks(), truth = machine_monotonic(), ns, error;

	assert_true(timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, ticks,
				     TIMECORR_MONOTONIC, &ns, &error) >= 0);
	assert_in_range(error, 0, LONGEST_COPY_NS / 5);
	assert_in_range(ns, truth - error, truth + error);
}

/* The end of every copy. The clock must also have caught up, so a held one cannot pass. */
static _Noreturn void finish(bool with_timeline)
{
	read_for(12 * MS, 2 * MS);
	CHECK(read_now() <= machine_monotonic() + NOISE_NS, "still ahead");
	if (with_timeline)
		check_timeline();
	_exit(0);
}

/* The call under test. What it returns is checked once it is no longer stepped. */
static uint64_t stepped_value;

static void call_now(void)
{
	stepped_value = timecorr_now(TIMECORR_MONOTONIC);
}

static void call_sync(void)
{
	timecorr_sync(&(enum timecorr_clock){ TIMECORR_MONOTONIC }, &stepped_value, 1);
}

static bool in_copy;
static unsigned boundaries, most_visits;

/* The loops of a calibration or of the timeline are left alone after their first turns. */
static bool is_worth_a_visit(const struct boundary *boundary)
{
	static unsigned visits[1 << ADDRESS_BITS];
	bool worth = visits[boundary->address % COUNT_OF(visits)]++ < most_visits;

	boundaries += worth;
	return worth;
}

/* Stops where the clock is working off a lead, so that a stale segment would lose the floor. */
static void read_until_held(void)
{
	int64_t lead = 0, greatest = 0;

	machine_slow_down();
	while (lead >= greatest || greatest < (int64_t)(10 * NOISE_NS)) {
		greatest = lead > greatest ? lead : greatest;
		machine_wait(20 * US);
		lead = (int64_t)read_now();
		lead -= (int64_t)machine_monotonic();
	}
}

/* Another thread or a handler, at once; and for so long that every slot and segment is reused. */
static void compete(void)
{
	if (branch(false)) {
		read_now();
		in_copy = true;
	} else if (branch(false)) {
		for (int i = 0; i < 3; i++) {
			machine_wait(EXPIRY_NS);
			read_for(2 * DENSE_READS * US, US);
		}
		read_for(2 * EXPIRY_NS, DENSE_GAP_NS);
		read_until_held();
		in_copy = true;
	}
}

static void interfere(const struct boundary *boundary)
{
	if (!is_worth_a_visit(boundary))
		return;
	compete();
	if (in_copy)
		return;
	/* The call never resumes. Only a debugger can do that to the holder of the lock. */
	if (branch(false))
		finish(!boundary->signals_blocked);
	/* Another thread forks. */
	if (branch(true))
		finish(true);
	/* A handler forks, and its child reads and then returns into the call. */
	if (!boundary->signals_blocked && branch(true)) {
		read_for(100 * US, 50 * US);
		in_copy = true;
	}
}

static void explore(void (*call)(void), void (*visit)(const struct boundary *boundary))
{
	uint64_t floor = call != call_sync ? highest : 0, began = machine_monotonic();
	struct walk walk;

	start_walk(&walk, visit);
	call();
	end_walk(&walk);
	if (call != call_sync)
		checked(floor, began, stepped_value);
	else
		assert_in_range(stepped_value, began, machine_monotonic());
	if (!in_copy) {
		print_message("%u boundaries\n", boundaries);
		fflush(stdout);
		assert_true(boundaries >= 5);
	}
	finish(true);
}

/* Leaves a segment of full length that has just begun, and that the clock is falling behind. */
static void settle(unsigned visits)
{
	uint64_t *base = &timecorr_unshared.view.clocks[TIMECORR_MONOTONIC].base_ticks, old;

	most_visits = visits;
	machine_start();
	assert_int_equal(timecorr_init(TIMECORR_INIT_COUNTER), 0);
	read_for(20 * MS, DENSE_GAP_NS);
	for (old = *base; *base == old; read_now())
		machine_wait(DENSE_GAP_NS);
	machine_slow_down();
}

/* Reads up to the segment's end, where its overshoot is greatest. */
static void run_out(void)
{
	const struct timecorr_view_clock *line = &timecorr_unshared.view.clocks[TIMECORR_MONOTONIC];

	machine_wait((line->base_ticks + line->span_ticks - timecorr_ticks()) / 2 - 10);
	read_now();
	machine_wait(20);
}

CHILD_TEST(an_inline_read)
{
	settle(UINT32_MAX);
	machine_wait(3 * MS);
	read_now();
	explore(call_now, interfere);
}

CHILD_TEST(a_read_that_draws_the_next_segment)
{
	settle(UINT32_MAX);
	run_out();
	explore(call_now, interfere);
}

CHILD_TEST(a_read_that_turns_to_the_kernels_clock)
{
	settle(UINT32_MAX);
	run_out();
	machine_wait(100 * US);
	explore(call_now, interfere);
}

/* Others draw a segment and work off a lead on it, while this call holds an older direct value. */
CHILD_TEST(a_direct_read)
{
	settle(UINT32_MAX);
	read_for(3 * EXPIRY_NS, EXPIRY_NS);
	explore(call_now, interfere);
}

static void call_now_until_dense(void)
{
	call_now();
	call_now();
}

CHILD_TEST(reads_that_go_back_to_segments)
{
	settle(2);
	read_for(3 * EXPIRY_NS, EXPIRY_NS);
	/* The count of direct reads starts again when an anchor is due. */
	machine_wait(100 * MS);
	for (int i = 0; i < DENSE_READS; i++)
		read_now();
	explore(call_now_until_dense, interfere);
}

/* A direct read gets ahead of the line that the stepped call is about to draw. */
static void overtake(const struct boundary *boundary)
{
	if (in_copy || !is_worth_a_visit(boundary) || !branch(false))
		return;
	in_copy = true;
	machine_speed_up();
	machine_wait(100 * US);
	highest = timecorr_now(TIMECORR_MONOTONIC);
}

/* The thread that marked the segment as closing has stopped, and left the gate open. */
CHILD_TEST(a_direct_read_while_a_third_thread_draws_the_first_segment)
{
	uint32_t *gate = &timecorr_unshared.view.direct[TIMECORR_MONOTONIC].gate;
	struct walk walk;
	unsigned open;

	settle(2);
	read_for(20 * MS, DENSE_GAP_NS);
	read_for(3 * EXPIRY_NS, EXPIRY_NS);
	open = *gate;
	timecorr_chain_close(MONO);
	*gate = open;
	start_walk(&walk, overtake);
	timecorr_chain_read(MONO, &(bool){ false });
	end_walk(&walk);
	assert_true(timecorr_now(TIMECORR_MONOTONIC) >= highest);
	if (in_copy)
		_exit(0);
	assert_true(open % 2 == 1 && boundaries >= 5);
}

CHILD_TEST(first_use)
{
	most_visits = 2;
	machine_start();
	explore(call_now, interfere);
}

CHILD_TEST(a_sync)
{
	settle(2);
	machine_wait(EXPIRY_NS);
	explore(call_sync, interfere);
}

static struct timecorr_info parents_info;

/* The loader refuses anchors that are out of order, twice there, or at odds with their breaks. */
static void fork_and_save(const struct boundary *boundary)
{
	struct timecorr_timeline *loaded;
	struct timecorr_info info;
	size_t size;
	void *block;

	if (!is_worth_a_visit(boundary) || !branch(true))
		return;
	assert_int_equal(timecorr_timeline_save(timecorr_timeline_self(), &block, &size), 0);
	assert_int_equal(timecorr_timeline_load(&loaded, block, size), 0);
	assert_int_equal(timecorr_timeline_info(loaded, &info, sizeof(info)), 0);
	assert_int_equal(info.first_raw_ns, parents_info.first_raw_ns);
	assert_int_equal(info.anchors, MOST_ANCHORS);
	finish(true);
}

CHILD_TEST(a_fork_while_the_timeline_is_thinned)
{
	most_visits = 2;
	machine_start();
	while (parents_info.anchors < MOST_ANCHORS) {
		call_sync();
		timecorr_timeline_info(timecorr_timeline_self(), &parents_info,
				       sizeof(parents_info));
	}
	explore(call_sync, fork_and_save);
}

static uint64_t position;

static void call_drain(void)
{
	static _Thread_local char block[TIMECORR_DRAIN_SIZE];

	timecorr_timeline_drain(&position, block, &(size_t){ sizeof(block) });
	stepped_value = machine_monotonic();
}

/* A drain finds its place by bisection, and might never end if revisions were out of order. */
static void fork_and_check_revisions(const struct boundary *boundary)
{
	const struct timecorr_timeline *live = timecorr_timeline_self();

	if (!is_worth_a_visit(boundary) || !branch(true))
		return;
	call_sync();
	for (size_t i = 1; i < live->count; i++)
		assert_true(entry_at(live, i - 1)->revision < entry_at(live, i)->revision);
	finish(true);
}

/* The change of rate widens the errors of drained intervals, so the drain revises those. */
CHILD_TEST(a_fork_while_a_drain_revises_anchors)
{
	most_visits = 2;
	machine_start();
	for (int i = 0; i < 20; i++) {
		machine_wait(MS);
		call_drain();
	}
	machine_slow_down();
	machine_wait(MS);
	explore(call_drain, fork_and_check_revisions);
}

__typeof__(malloc) __real_malloc, __wrap_malloc;

/* An added clock is given static memory, so that each access to its samples is a boundary. */
static _Thread_local bool allocates_static;

void *__wrap_malloc(size_t size)
{
	static uint64_t memory[(1 << 20) / sizeof(uint64_t)];

	return allocates_static && size <= sizeof(memory) ? memory : __real_malloc(size);
}

/* This clock shows the ticks. */
static enum timecorr_clock added;
static uint64_t sampled_value;

static void sample_over(uint64_t ns)
{
	uint64_t before = timecorr_ticks();

	machine_wait(ns);
	assert_int_equal(timecorr_clock_sample(added, before, before, timecorr_ticks()), 0);
}

static void call_sample(void)
{
	sample_over(0);
	stepped_value = machine_monotonic();
}

/* The value must still lie between two samples. It returns the bound. */
static uint64_t check_sampled_value(void)
{
	uint64_t ticks = 0, error_ns = 0;

	assert_int_equal(timecorr_convert(timecorr_timeline_self(), added, sampled_value,
					  TIMECORR_TICKS, &ticks, &error_ns),
			 0);
	assert_in_range(timecorr_ticks_to_ns(distance_u64(ticks, sampled_value)), 0, error_ns);
	return error_ns;
}

static void fork_and_convert(const struct boundary *boundary)
{
	if (!is_worth_a_visit(boundary) || !branch(true))
		return;
	check_sampled_value();
	/* The child goes on from whatever the call had left half done. */
	for (int i = 0; i < 2; i++) {
		machine_wait(MS);
		sample_over(0);
		assert_in_range(check_sampled_value(), 0, NOISE_NS);
	}
	_exit(0);
}

/* The sample follows a slow one by this long. */
static void explore_sample_after(uint64_t ns)
{
	struct timecorr_clock_spec spec = { .name = "added", .step = 1, .band_ppb = 2000 };

	settle(2);
	spec.hz = timecorr_frequency();
	allocates_static = true;
	assert_int_equal(timecorr_clock_add(&spec, &added), 0);
	allocates_static = false;
	sample_over(0);
	machine_wait(MS);
	sampled_value = timecorr_ticks();
	machine_wait(MS);
	sample_over(MS);
	machine_wait(ns);
	explore(call_sample, fork_and_convert);
}

CHILD_TEST(a_fork_while_a_quick_sample_replaces_a_slow_one)
{
	explore_sample_after(MS);
}

CHILD_TEST(a_fork_while_a_sample_brings_an_anchor)
{
	explore_sample_after(150 * MS);
}

static sigjmp_buf abandoned;

/* After each of the writer's stores to the view, it stops for good and the reader goes on. */
static void stop_writer(const struct boundary *boundary __attribute__((unused)))
{
	static struct timecorr_view_clock seen;
	const struct timecorr_view_clock *line = &timecorr_unshared.view.clocks[TIMECORR_MONOTONIC];

	if (memcmp(&seen, line, sizeof(seen)) == 0)
		return;
	seen = *line;
	boundaries++;
	if (branch(false))
		siglongjmp(abandoned, 1);
}

static void start_writer(const struct boundary *boundary __attribute__((unused)))
{
	boundaries++;
	if (!branch(false))
		return;
	in_copy = true;
	boundaries = 0;
	run_out();
	if (sigsetjmp(abandoned, 1) == 0) {
		struct walk walk;

		start_walk(&walk, stop_writer);
		call_now();
		end_walk(&walk);
		assert_true(boundaries >= 5);
		_exit(0);
	}
}

CHILD_TEST(a_reader_and_a_writer_both_stopped_in_the_view)
{
	settle(0);
	machine_wait(MS);
	explore(call_now, start_writer);
}

/* From the writer's claim on, each of its stores is followed by a reader and by another writer. */
static void crowd_writer(const struct boundary *boundary __attribute__((unused)))
{
	if (boundaries == 0 && timecorr_unshared.view.clocks[TIMECORR_MONOTONIC].sequence % 2 != 0)
		return;
	boundaries++;
	read_now();
	read_for(EXPIRY_NS, DENSE_GAP_NS);
}

CHILD_TEST(other_writers_between_one_writers_stores)
{
	settle(0);
	run_out();
	explore(call_now, crowd_writer);
}

__typeof__(timecorr_latch_replace) __real_timecorr_latch_replace, __wrap_timecorr_latch_replace;

static unsigned boundaries_left;

static void jump_out(const struct boundary *boundary __attribute__((unused)))
{
	if (--boundaries_left == 0)
		siglongjmp(abandoned, 1);
}

/* Only the replacement is stepped, for speed. Thread-local, to add no boundary to other cases. */
static _Thread_local bool abandoning, out_of_slots;

int __wrap_timecorr_latch_replace(struct latch *latch, atomic_ulong *words, unsigned long version,
				  const void *value, size_t size)
{
	bool stepped = abandoning;
	struct walk walk;
	int result;

	if (stepped)
		start_walk(&walk, jump_out);
	result = __real_timecorr_latch_replace(latch, words, version, value, size);
	if (stepped)
		end_walk(&walk);
	out_of_slots |= result == -EBUSY && size == sizeof(struct segment);
	return result;
}

static void abandon_after(unsigned count)
{
	boundaries_left = count;
	machine_wait(EXPIRY_NS);
	abandoning = true;
	if (sigsetjmp(abandoned, 1) == 0)
		for (int i = 0; i < 2 * DENSE_READS; i++)
			call_now();
	abandoning = false;
}

/* As handlers that longjmp do, in one process, until the writers that are gone hold every slot. */
CHILD_TEST(calls_abandoned_one_after_another)
{
	settle(0);
	for (unsigned i = 0; !out_of_slots; i++) {
		CHECK(i < 100 * LATCH_SLOTS, "the slots never ran out");
		abandon_after(1 + i % BOUNDARIES_IN_LATCHES);
		read_now();
	}
	read_for(12 * MS, 2 * MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_inline_read),
		cmocka_unit_test(a_read_that_draws_the_next_segment),
		cmocka_unit_test(a_read_that_turns_to_the_kernels_clock),
		cmocka_unit_test(a_direct_read),
		cmocka_unit_test(reads_that_go_back_to_segments),
		cmocka_unit_test(a_direct_read_while_a_third_thread_draws_the_first_segment),
		cmocka_unit_test(first_use),
		cmocka_unit_test(a_sync),
		cmocka_unit_test(a_fork_while_the_timeline_is_thinned),
		cmocka_unit_test(a_fork_while_a_drain_revises_anchors),
		cmocka_unit_test(a_fork_while_a_quick_sample_replaces_a_slow_one),
		cmocka_unit_test(a_fork_while_a_sample_brings_an_anchor),
		cmocka_unit_test(a_reader_and_a_writer_both_stopped_in_the_view),
		cmocka_unit_test(other_writers_between_one_writers_stores),
		cmocka_unit_test(calls_abandoned_one_after_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
