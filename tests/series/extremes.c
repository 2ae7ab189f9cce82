/*
 * Odd specs, values near 0 and 2^64, and samples from any time in any order, through the public
 * calls. Each clock is an exact function of the real ticks, so the truth is known everywhere.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "math/wide.h"
#include "test.h"
#include "twin.h"

#define SCENARIOS 100
#define CLOCKS 16
#define MOST_SAMPLES 60
#define MOST_BLOCKS 512
#define VALUES 96
#define ROUTES 8

/* The last of them stands for the ticks themselves. */
static struct exact {
	struct timecorr_clock_spec spec;
	enum timecorr_clock clock;
	uint64_t first_value; /* at `start` */
} exacts[CLOCKS + 1];

/* All samples lie in the `span` ticks from `start`. */
static uint64_t seed, start, span;

static uint64_t position;
static size_t block_count, block_sizes[MOST_BLOCKS];
static uint8_t blocks[MOST_BLOCKS][TIMECORR_DRAIN_SIZE];

static uint64_t pick(uint64_t choices)
{
	return random_next(&seed) % choices;
}

/* Below 2^bits, each magnitude as likely as another. */
static uint64_t any_size(uint64_t bits)
{
	return random_next(&seed) >> (63 - pick(bits));
}

static uint64_t counted_in(const struct exact *exact, uint64_t ticks)
{
	return timecorr_muldiv(ticks, exact->spec.hz, timecorr_frequency());
}

/* It is UINT64_MAX once the clock has left 64 bits. */
static uint64_t value_at(const struct exact *exact, uint64_t ticks)
{
	uint64_t counted = counted_in(exact, ticks - start);

	return counted == UINT64_MAX ? counted
				     : add_capped(exact->first_value,
						  counted - counted % max_u64(exact->spec.step, 1));
}

static void drain_all(void)
{
	for (int result = TIMECORR_MORE; result != 0; block_count++) {
		CHECK(block_count < MOST_BLOCKS, "the drain makes no progress");
		block_sizes[block_count] = TIMECORR_DRAIN_SIZE;
		result = timecorr_timeline_drain(&position, blocks[block_count],
						 &block_sizes[block_count]);
		CHECK(result == 0 || result == TIMECORR_MORE, "drain returns %d", result);
	}
}

static void add_exact(struct exact *exact)
{
	static const uint64_t bands[] = { 0, 1, 2000, 1000000, 500000000 };
	uint64_t room;

	exact->spec = (struct timecorr_clock_spec){ .name = { (char)('a' + (exact - exacts)) },
						    .step = pick(3) ? 0 : any_size(40),
						    .band_ppb = bands[pick(COUNT_OF(bands))] };
	do
		exact->spec.hz = max_u64(any_size(64), 1);
	while (counted_in(exact, span) > UINT64_MAX / 2);
	room = UINT64_MAX - 1 - counted_in(exact, span);
	exact->first_value = pick(3) == 0 ? pick(2) : pick(2) ? room : pick(room);
	assert_int_equal(timecorr_clock_add(&exact->spec, &exact->clock), 0);
}

static void sample_exact(const struct exact *exact)
{
	uint64_t count = pick(3) ? 1 + pick(MOST_SAMPLES) : 1 + pick(2), order = pick(3);

	for (uint64_t i = 0; i < count; i++) {
		uint64_t nth = order == 0 ? i : order == 1 ? count - 1 - i : pick(count);
		uint64_t ticks = start + span / count * nth, bits = pick(8) ? 10 : 40;
		int status = timecorr_clock_sample(
			exact->clock, subtract_capped(ticks, any_size(bits)),
			value_at(exact, ticks), add_capped(ticks, any_size(bits)));

		CHECK(status == 0, "a true sample at %" PRIu64 " Hz returns %d", exact->spec.hz,
		      status);
		if (pick(100) == 0)
			drain_all();
	}
}

/* The blocks come in any order, and many of them twice. */
static struct timecorr_timeline *load_stream(void)
{
	size_t first = (size_t)pick(block_count);
	struct timecorr_timeline *timeline =
		load((struct block){ blocks[first], block_sizes[first] });

	for (size_t i = 0; i < 2 * block_count; i++) {
		size_t next = i % 2 ? (size_t)pick(block_count) : block_count - 1 - i / 2;

		assert_int_equal(
			timecorr_timeline_append(timeline, blocks[next], block_sizes[next]), 0);
	}
	return timeline;
}

static void check_truth(const struct timecorr_timeline *timeline, const struct exact *from,
			const struct exact *to)
{
	for (int i = 0; i < VALUES; i++) {
		uint64_t ticks = add_capped(start, i % 2 ? pick(span) : any_size(64));
		uint64_t value = value_at(from, ticks), expected = value_at(to, ticks);
		uint64_t result = 0, error_ns = 0, off_ns;
		int status = timecorr_convert(timeline, from->clock, value, to->clock, &result,
					      &error_ns);

		off_ns = timecorr_muldiv(distance_u64(result, expected), NS_PER_S, to->spec.hz);
		CHECK(status >= 0, "convert returns %d", status);
		CHECK(off_ns <= error_ns || max_u64(ticks, max_u64(value, expected)) == UINT64_MAX,
		      "%" PRIu64 " at %" PRIu64 " Hz to %" PRIu64 " at %" PRIu64
		      " Hz: off by %" PRIu64 ", bound %" PRIu64,
		      value, from->spec.hz, result, to->spec.hz, off_ns, error_ns);
	}
}

static int by_size(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* On a loaded timeline an array, a cursor and single values agree, and they keep their order. */
static void check_agreement(const struct timecorr_timeline *timeline, const struct exact *from,
			    enum timecorr_clock to)
{
	uint64_t values[VALUES] = { 0, UINT64_MAX }, results[VALUES], all_ns = 0, largest_ns = 0;
	struct timecorr_cursor cursor;
	int all, any = 0;

	for (size_t i = 2; i < VALUES; i++)
		values[i] = i % 4 == 0   ? any_size(64)
			    : i % 4 == 1 ? ~any_size(64)
					 : value_at(from, start + pick(span));
	qsort(values, VALUES, sizeof(*values), by_size);
	all = timecorr_convert_array(timeline, from->clock, values, VALUES, to, results, &all_ns);
	assert_int_equal(timecorr_cursor_init(&cursor, timeline, from->clock, to), 0);
	for (size_t i = 0; i < VALUES; i++) {
		uint64_t single = 0, single_ns = 0, own = 0, own_ns = 0;
		int status =
			timecorr_convert(timeline, from->clock, values[i], to, &single, &single_ns);

		CHECK(timecorr_cursor_convert(&cursor, values[i], &own, &own_ns) == status &&
			      own == single && own_ns == single_ns && results[i] == single,
		      "%" PRIu64 " at %" PRIu64 " Hz to clock %d: a cursor or an array differs",
		      values[i], from->spec.hz, to);
		CHECK(i == 0 || results[i - 1] <= single,
		      "%" PRIu64 " at %" PRIu64 " Hz to clock %d: %" PRIu64 " follows %" PRIu64,
		      values[i], from->spec.hz, to, single, results[i - (i > 0)]);
		largest_ns = max_u64(largest_ns, single_ns);
		any |= status;
	}
	CHECK(all == any && all_ns == largest_ns, "the array's bound or status differs");
}

static void run_scenario(const void *argument)
{
	struct timecorr_timeline *loaded[2];
	struct block saved;

	seed = *(const uint64_t *)argument;
	span = 1 + any_size(50);
	start = pick(2) ? timecorr_ticks() : any_size(63);
	exacts[CLOCKS] = (struct exact){ { .hz = timecorr_frequency() }, TIMECORR_TICKS, start };
	for (size_t i = 0; i < CLOCKS; i++)
		add_exact(&exacts[i]);
	for (size_t i = 0; i < CLOCKS; i++)
		sample_exact(&exacts[i]);
	drain_all();
	loaded[0] = load_stream();
	saved = save(LIVE);
	loaded[1] = load(saved);
	free(saved.bytes);
	for (size_t i = 0; i < ROUTES; i++) {
		const struct exact *from = &exacts[pick(4) ? pick(CLOCKS) : CLOCKS];
		const struct exact *to =
			&exacts[pick(4) || from == &exacts[CLOCKS] ? pick(CLOCKS) : CLOCKS];

		if (i == 0)
			check_truth(LIVE, from, to);
		check_truth(loaded[i % 2], from, to);
		check_agreement(loaded[i % 2], from, to->clock);
		check_agreement(loaded[i % 2], from, TIMECORR_MONOTONIC);
	}
	timecorr_timeline_free(loaded[0]);
	timecorr_timeline_free(loaded[1]);
}

TEST(bounds_and_order_hold_at_the_extremes)
{
	uint64_t seeds = test_seed();

	for (int i = 0; i < SCENARIOS; i++) {
		uint64_t next = random_next(&seeds);

		in_child(run_scenario, &next, 120);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		bounds_and_order_hold_at_the_extremes) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
