/* Random devices on random machines, through random events: every bound is true. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "device.h"
#include "test.h"

#define GAPS 80
#define MOMENTS_PER_GAP 4
#define MOMENTS (GAPS * MOMENTS_PER_GAP)
#define ROUTES 6
/* The anchors' own bounds assume that an event has quiet spans beside it. */
#define EVENT_SPACING 6

struct scenario {
	uint64_t seed;
	uint64_t period_ns, bracket_ns;
	bool with_perf, eventful;
	int64_t slowest_ppb[DEVICES_AT_ONCE];
	bool was_set[DEVICES_AT_ONCE], slept[DEVICES_AT_ONCE];
	struct moment moments[MOMENTS];

	uint64_t position;
	size_t streamed;
	uint8_t stream[1 << 19];
};

static struct totals {
	uint64_t conversions, estimated, breaks;
} * totals;

static uint64_t pick(struct scenario *scenario, uint64_t choices)
{
	return random_next(&scenario->seed) % choices;
}

/* From 1 to 2^bits, each magnitude as likely as another. */
static uint64_t any_size(struct scenario *scenario, uint64_t bits)
{
	return 1 + pick(scenario, UINT64_C(1) << (1 + pick(scenario, bits)));
}

static void boot(struct scenario *scenario)
{
	static const uint64_t rates[][2] = {
		{ 2445400000, 100000000 }, { 3999999000, 0 }, { 1000000000, 24000000 },
		{ 19200000, 0 },           { 1000000, 0 },
	};
	const uint64_t *rate = rates[pick(scenario, COUNT_OF(rates))];
	struct machine chosen = usual_machine();

	chosen.hz = rate[0];
	chosen.step_hz = rate[1];
	chosen.first_tick = chosen.hz * 5000;
	chosen.preempt_every = pick(scenario, 2) ? 0 : 300;
	/* There the raw clock, and so each device, moves on while the counter stands still. */
	if (pick(scenario, 2)) {
		chosen.current = "kvm-clock\n";
		chosen.available = "kvm-clock tsc\n";
	}
	machine_boot(chosen, random_next(&scenario->seed));
	scenario->with_perf = pick(scenario, 3) == 0;
	assert_int_equal(
		timecorr_init((scenario->with_perf ? TIMECORR_INIT_PERF : 0) |
			      (pick(scenario, 8) ? TIMECORR_INIT_COUNTER : TIMECORR_INIT_SYSTEM)),
		0);
}

/* Most of the time a device is at one edge of its band or the other. */
static void wander(struct scenario *scenario, size_t i)
{
	uint64_t band = devices[i].spec.band_ppb;

	device_slew(&devices[i], scenario->slowest_ppb[i] +
					 (int64_t)(pick(scenario, 4) ? band * pick(scenario, 2)
								     : pick(scenario, band + 1)));
}

static void add_device(struct scenario *scenario, size_t i)
{
	static const uint64_t rates[] = { 32768,      1000000,    19200000,
					  1000000000, 2994374000, 5000000000 };
	static const uint64_t bands[] = { 0, 100, 2000, 2000, 50000, 1000000, 100000000 };
	struct timecorr_clock_spec spec = { .name = { 'd', (char)('0' + i) },
					    .hz = rates[pick(scenario, COUNT_OF(rates))],
					    .band_ppb = bands[pick(scenario, COUNT_OF(bands))] };

	if (pick(scenario, 3) == 0)
		spec.step = timecorr_muldiv(any_size(scenario, 22), spec.hz, NS_PER_S);
	device_add(i, spec, pick(scenario, 2) ? 0 : random_next(&scenario->seed) >> 2);
	scenario->slowest_ppb[i] = (int64_t)pick(scenario, 2000001) - 1000000;
	device_slew(&devices[i], scenario->slowest_ppb[i]);
}

/* Brackets are lopsided, and one in eight is slow, by up to half a second. */
static void sample(struct scenario *scenario, size_t i)
{
	bool was_set = scenario->was_set[i], slow = !was_set && pick(scenario, 8) == 0;
	uint64_t width = slow ? any_size(scenario, 29) : pick(scenario, scenario->bracket_ns);
	uint64_t before = pick(scenario, 3) ? width * pick(scenario, 2) : pick(scenario, width + 1);
	int status = device_sample(&devices[i], before, width - before);

	CHECK(scenario->slept[i] || status == (was_set ? TIMECORR_ESTIMATED : 0),
	      "device %zu: the sample returns %d", i, status);
	totals->breaks += (uint64_t)status;
	scenario->was_set[i] = scenario->slept[i] = false;
}

/* A step is at least a quarter of a minute, which no band or bracket here can hide. */
static void set_device(struct scenario *scenario, size_t i)
{
	uint64_t value = device_value(&devices[i]);
	uint64_t step = (15 + any_size(scenario, 12)) * devices[i].spec.hz;

	device_set(&devices[i], value < step || pick(scenario, 2) ? value + step
				: pick(scenario, 2)               ? value - step
								  : 0);
	scenario->was_set[i] = true;
}

static void disturb(struct scenario *scenario)
{
	size_t i = (size_t)pick(scenario, DEVICES_AT_ONCE);

	switch (pick(scenario, 5)) {
	case 0:
		machine_slew((int64_t)any_size(scenario, 26) * (pick(scenario, 2) ? 1 : -1));
		break;
	case 1:
		machine_set_time((int64_t)any_size(scenario, 40) * (pick(scenario, 2) ? 1 : -1));
		break;
	case 2:
		machine_suspend(NS_PER_S + any_size(scenario, 42),
				(enum sleeping_counter)pick(scenario, 3));
		scenario->slept[0] = scenario->slept[1] = true;
		if (pick(scenario, 2))
			set_device(scenario, i);
		break;
	default:
		set_device(scenario, i);
	}
}

/* One end of it is a device. */
static void any_route(struct scenario *scenario, int *from, int *to)
{
	int device = COLUMNS + (int)pick(scenario, DEVICES_AT_ONCE), other;
	bool onwards = pick(scenario, 2);

	do
		other = (int)pick(scenario, PLACES);
	while (other == device || (other == PERF && !scenario->with_perf));
	*from = onwards ? device : other;
	*to = onwards ? other : device;
}

static void count(const struct outcome *outcome)
{
	totals->conversions++;
	totals->estimated += (uint64_t)outcome->status;
}

static void drain(struct scenario *scenario)
{
	int result;

	do {
		size_t size = TIMECORR_DRAIN_SIZE;

		CHECK(scenario->streamed + size <= sizeof(scenario->stream), "the stream is full");
		result = timecorr_timeline_drain(&scenario->position,
						 scenario->stream + scenario->streamed, &size);
		scenario->streamed += size;
	} while (result == TIMECORR_MORE);
	assert_int_equal(result, 0);
}

/* Anchors come every 100 ms or so, however long the gap between two samples. */
static void pass_time(uint64_t ns)
{
	for (; ns > 100 * NS_PER_MS; ns -= 100 * NS_PER_MS) {
		machine_run(100 * NS_PER_MS);
		timecorr_sync(NULL, NULL, 0);
	}
	machine_run(ns);
}

static void run_gap(struct scenario *scenario, int gap)
{
	bool event = scenario->eventful && gap % EVENT_SPACING == EVENT_SPACING / 2 && gap > 8;
	uint64_t part_ns = event || pick(scenario, 40) ? scenario->period_ns : 8 * NS_PER_S;

	for (int i = 0; i < MOMENTS_PER_GAP; i++) {
		struct moment *moment = &scenario->moments[gap * MOMENTS_PER_GAP + i];
		struct outcome outcome;
		int from, to;

		pass_time(pick(scenario, part_ns / 2));
		*moment = moment_now();
		if (gap > 1 && !scenario->eventful) {
			any_route(scenario, &from, &to);
			outcome = check_moment(timecorr_timeline_self(), moment, from, to);
			count(&outcome);
		}
		if (pick(scenario, 2))
			wander(scenario, (size_t)pick(scenario, DEVICES_AT_ONCE));
		if (event && i == 1)
			disturb(scenario);
	}
	/* The first moments come before any sample, and the last after all. */
	for (size_t i = 0; gap < GAPS - 1 && i < DEVICES_AT_ONCE; i++)
		for (uint64_t burst = pick(scenario, 6) ? 1 : 4; burst > 0; burst--)
			sample(scenario, i);
	if (event || pick(scenario, 8) == 0)
		timecorr_sync(NULL, NULL, 0);
	if (pick(scenario, 8) == 0)
		drain(scenario);
}

/* On a loaded timeline an array, a cursor and single values agree, and they keep their order. */
static void check_route(struct scenario *scenario, const struct timecorr_timeline *timeline)
{
	bool live = timeline == timecorr_timeline_self();
	uint64_t values[MOMENTS], results[MOMENTS], largest = 0;
	struct outcome all = { 0 }, own = { 0 }, single;
	struct timecorr_cursor cursor;
	int from, to, status = 0;

	any_route(scenario, &from, &to);
	for (size_t i = 0; i < MOMENTS; i++)
		values[i] = scenario->moments[i].value[from];
	all.status = timecorr_convert_array(timeline, clock_in_place(from), values, MOMENTS,
					    clock_in_place(to), results, &all.error_ns);
	assert_int_equal(
		timecorr_cursor_init(&cursor, timeline, clock_in_place(from), clock_in_place(to)),
		0);
	for (size_t i = 0; i < MOMENTS; i++) {
		const struct moment *moment = &scenario->moments[i];
		uint64_t earlier = own.result;

		single = check_moment(timeline, moment, from, to);
		count(&single);
		own.status =
			timecorr_cursor_convert(&cursor, values[i], &own.result, &own.error_ns);
		check_outcome(moment, from, to, &own);
		all.result = results[i];
		check_outcome(moment, from, to, &all);
		CHECK(live || (own.result == single.result && own.error_ns == single.error_ns &&
			       own.status == single.status && all.result == single.result),
		      "place %d to %d: a cursor or an array differs", from, to);
		CHECK(scenario->eventful || i == 0 ||
			      (own.result >= earlier && results[i] >= results[i - 1]),
		      "place %d to %d: out of order", from, to);
		largest = max_u64(largest, single.error_ns);
		status |= single.status;
	}
	CHECK(live || (largest == all.error_ns && status == all.status),
	      "the array's bound differs");
}

static void run_scenario(const void *seed)
{
	static struct scenario state;
	struct scenario *scenario = &state;
	struct timecorr_timeline *saved, *streamed = NULL;

	scenario->seed = *(const uint64_t *)seed;
	boot(scenario);
	scenario->eventful = pick(scenario, 2);
	scenario->period_ns = scenario->eventful ? 20 * NS_PER_MS + any_size(scenario, 27)
						 : 2 * NS_PER_US + any_size(scenario, 28);
	scenario->bracket_ns = any_size(scenario, 19);
	for (size_t i = 0; i < DEVICES_AT_ONCE; i++)
		add_device(scenario, i);
	for (int gap = 0; gap < GAPS; gap++)
		run_gap(scenario, gap);
	drain(scenario);
	saved = reloaded();
	assert_int_equal(timecorr_timeline_load(&streamed, scenario->stream, scenario->streamed),
			 0);
	assert_int_equal(timecorr_timeline_append(streamed, scenario->stream, scenario->streamed),
			 0);
	for (int i = 0; i < ROUTES; i++) {
		check_route(scenario, timecorr_timeline_self());
		check_route(scenario, saved);
		check_route(scenario, streamed);
	}
	timecorr_timeline_free(saved);
	timecorr_timeline_free(streamed);
}

TEST(no_bound_is_broken)
{
	uint64_t seeds = test_seed();

	totals = mmap(NULL, sizeof(*totals), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	assert_true(totals != MAP_FAILED);
	while (totals->conversions < CONVERSIONS) {
		uint64_t seed = random_next(&seeds);

		in_child(run_scenario, &seed, 120);
	}
	printf("%" PRIu64 " conversions, %" PRIu64 " of them estimated; %" PRIu64 " breaks\n",
	       totals->conversions, totals->estimated, totals->breaks);
	assert_true(totals->breaks > 0 && totals->estimated < totals->conversions / 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(no_bound_is_broken) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
