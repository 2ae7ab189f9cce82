/*
 * Random machines with two random devices, through every fault in a random mix. No result with
 * status 0 is outside its bound. An estimate is only for one of a few known causes, which are
 * counted. Quiet bounds are tight, and arrays, cursors and single values agree.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "daemon.h"
#include "device.h"
#include "test.h"
#include "timeline/history/series.h"

#define LIVE timecorr_timeline_self()
#define INTERVALS 100
#define MOMENTS_PER_INTERVAL 4
#define MOMENTS (INTERVALS * MOMENTS_PER_INTERVAL)
#define ROUTES 8
/* A saved timeline, a whole stream, and one that lacks blocks. */
#define LOADED 3
/* One scenario in this many has no event, daemon or preemption, so each run has quiet bounds. */
#define CALM_EVERY 12
#define MOST_BLOCKS 256
/* The model's assumption: next to an interval with an event, one span has none. */
#define EVENT_SPACING 4
/* Anchors that are closer than this tell too little of the spans beside an event. */
#define LEAST_EVENTFUL_PERIOD_NS (8 * NS_PER_MS)
/* A call that is preempted, or correlates the perf clock, delays the next sample. */
#define LONGEST_CALL_NS (50 * NS_PER_MS)

/* Why an estimate can be outside its bound. */
enum cause {
	LOST_BLOCK, /* the event that explains it was in a block that is missing */
	STALE_WRAP, /* the live timeline was given a narrow value from before a wrap or a jump */
	WRONG_RATE, /* the samples have not yet shown that the stated rate is wrong */
	CAUSES
};

static struct totals {
	uint64_t conversions, estimated, quiet, breaks, outside[CAUSES];
} * totals;

static struct scenario {
	uint64_t seed, period_ns, bracket_ns;
	bool with_perf, eventful, goes_back, slewed, has_daemon;
	bool disturbed[INTERVALS + 1];
	struct moment moments[MOMENTS];
	struct timecorr_cursor live_cursors[PLACES][PLACES]; /* a device's is set up only once */

	struct sampler {
		int64_t slowest_ppb;
		uint64_t wrap_ns;       /* 0 unless its counter is narrow */
		uint64_t least_step_ns; /* that no band or bracket can hide */
		uint64_t hinted_hz, jumped_raw_ns;
		bool true_hints, jumped; /* the second: since its last sample */
		bool holds;              /* a reading that is yet to be given */
		struct reading held;
	} samplers[DEVICES_AT_ONCE];

	uint64_t position, drained_raw_ns;
	uint64_t hiding_gap_ns; /* in which a band hides an undrained step back of a device; or 0 */
	size_t blocks, sizes[MOST_BLOCKS];
	unsigned undrained_events, events[MOST_BLOCKS];
	uint8_t stream[MOST_BLOCKS][TIMECORR_DRAIN_SIZE];
	const struct timecorr_timeline *lossy;
} scenario;

static uint64_t pick(uint64_t choices)
{
	return random_next(&scenario.seed) % choices;
}

/* From 1 to 2^bits, each magnitude as likely as another. */
static uint64_t any_size(uint64_t bits)
{
	return 1 + pick(UINT64_C(1) << (1 + pick(bits)));
}

static int64_t any_signed(uint64_t bits)
{
	int64_t size = (int64_t)any_size(bits);

	return pick(2) ? size : -size;
}

static void boot(bool calm)
{
	static const uint64_t rates[][2] = {
		{ 2445400000, 100000000 }, { 3999999000, 0 }, { 1000000000, 24000000 },
		{ 62500000, 0 },           { 19200000, 0 },   { 1000000, 0 },
	};
	const uint64_t *rate = rates[pick(COUNT_OF(rates))];
	struct machine chosen = usual_machine();

	chosen.hz = rate[0];
	chosen.step_hz = rate[1];
	chosen.first_tick = chosen.hz * 5000;
	chosen.read_ns = pick(4) ? 24 : 600;
	chosen.preempt_every = calm || pick(2) ? 0 : 300;
	chosen.perf_drift_ppb = any_signed(14);
	chosen.no_coarse = pick(5) == 0;
	chosen.has_page = pick(3) == 0;
	/* There the raw clock, and so each device, moves on while the counter stands still. */
	if (!chosen.has_page && pick(3) == 0)
		chosen.current = "kvm-clock\n";
	machine_boot(chosen, random_next(&scenario.seed));
	assert_int_equal(timecorr_init((scenario.with_perf ? TIMECORR_INIT_PERF : 0) |
				       (pick(6) ? TIMECORR_INIT_COUNTER : TIMECORR_INIT_SYSTEM)),
			 0);
	if (scenario.has_daemon)
		daemon_start((struct daemon){ (enum steering)(ADJTIME + pick(STEERINGS - ADJTIME)),
					      NS_PER_S << pick(4), any_signed(15),
					      random_next(&scenario.seed) });
}

static void pass_time(uint64_t ns)
{
	scenario.has_daemon ? daemon_run(ns) : machine_run(ns);
}

/* Each hint is true, or 0, and the rate may also be from 0.2 % to 41 times off. */
static struct timecorr_clock_spec hints_for(struct timecorr_clock_spec spec)
{
	static const uint64_t permille[] = { 0, 0, 24, 500, 980, 998, 1002, 1020, 41000 };
	uint64_t stated = permille[pick(COUNT_OF(permille))];

	/* A wide band lets a narrow counter's samples square with a higher rate and more wraps. */
	if (spec.bits && spec.band_ppb >= 1000000 && stated > 2000)
		stated = 0;
	spec.hz = spec.hz * stated / 1000;
	spec.step = pick(2) ? spec.step : 0;
	spec.band_ppb = pick(2) || spec.band_ppb > 1000000 ? spec.band_ppb : 0;
	return spec;
}

static uint64_t longest_gap_ns(void)
{
	return 4 * scenario.period_ns + LONGEST_CALL_NS;
}

static void add_device(size_t i)
{
	static const uint64_t rates[] = { 32768,      1000000,    19200000,
					  1000000000, 2994374000, 5000000000 };
	static const uint64_t bands[] = { 1, 100, 2000, 2000, 50000, 1000000, 100000000 };
	struct sampler *sampler = &scenario.samplers[i];
	struct timecorr_clock_spec spec = { .name = { 'd', (char)('0' + i) },
					    .hz = rates[pick(COUNT_OF(rates))],
					    .step = 1,
					    .band_ppb = bands[pick(COUNT_OF(bands))] };
	struct timecorr_clock_spec hints;
	uint64_t gap_ns = longest_gap_ns(), errors_ns;

	if (pick(3) == 0)
		spec.step += timecorr_muldiv(any_size(22), spec.hz, NS_PER_S);
	errors_ns = scenario.bracket_ns + NS_PER_US + spec.step * NS_PER_S / spec.hz;
	sampler->true_hints = pick(2);
	sampler->least_step_ns =
		timecorr_muldiv(gap_ns, spec.band_ppb + 5000000, NS_PER_S / 2) + 8 * errors_ns;
	/* With a true rate the samples may be many wraps apart. */
	if (pick(3) == 0) {
		uint64_t wrap_ns = (4 * sampler->least_step_ns + (sampler->true_hints ? 0 : gap_ns))
				   << pick(10);

		spec.bits = (uint64_t)(64 - __builtin_clzll(
						    timecorr_muldiv(wrap_ns, spec.hz, NS_PER_S)));
		sampler->wrap_ns = timecorr_muldiv(UINT64_C(1) << spec.bits, NS_PER_S, spec.hz);
	}
	hints = sampler->true_hints ? spec : hints_for(spec);
	sampler->hinted_hz = hints.hz;
	device_add_hinted(i, spec, hints, pick(2) ? 0 : random_next(&scenario.seed) >> 2);
	sampler->slowest_ppb = (int64_t)pick(2000001) - 1000000;
	device_slew(&devices[i], sampler->slowest_ppb);
}

/* Most of the time a device is at one edge of its band or the other. */
static void wander(size_t i)
{
	uint64_t band = devices[i].spec.band_ppb;

	device_slew(&devices[i], scenario.samplers[i].slowest_ppb +
					 (int64_t)(pick(4) ? band * pick(2) : pick(band + 1)));
}

/* A device pauses, restarts or steps, by enough for the samples to show. */
static void disturb_device(size_t i)
{
	struct device *device = &devices[i];
	struct sampler *sampler = &scenario.samplers[i];
	uint64_t value = device_value(device), kind = pick(4);
	uint64_t ns = kind == 1 ? timecorr_muldiv(value, NS_PER_S, device->spec.hz)
				: sampler->least_step_ns + any_size(kind == 0 ? 28 : 42);
	uint64_t step = timecorr_muldiv(ns, device->spec.hz, NS_PER_S);
	uint64_t seen_ns = sampler->wrap_ns ? min_u64(ns % sampler->wrap_ns,
						      sampler->wrap_ns - ns % sampler->wrap_ns)
					    : ns;

	if (seen_ns < sampler->least_step_ns || (kind == 0 && sampler->wrap_ns && ns != seen_ns))
		return;
	sampler->jumped = true;
	sampler->jumped_raw_ns = machine_clock(TIMECORR_MONOTONIC_RAW) + (kind == 0 ? ns : 0);
	if (kind == 1 || kind == 2)
		scenario.hiding_gap_ns =
			timecorr_muldiv(longest_gap_ns(), seen_ns, sampler->least_step_ns);
	if (kind == 0) {
		device_slew(device, -(int64_t)NS_PER_S);
		pass_time(ns);
		wander(i);
	} else {
		device_set(device, kind == 1                    ? 0
				   : kind == 2 && value >= step ? value - step
								: value + step);
	}
}

/* Each device stands still in the sleep, counts through it, or starts again. */
static void suspend(enum sleeping_counter counter)
{
	uint64_t ns = NS_PER_S + pick(pick(2) ? 3 * NS_PER_S : 1800 * NS_PER_S);

	machine_suspend(ns, counter);
	machine_run(NS_PER_US); /* No machine wakes within one step of its clocks. */
	for (size_t i = 0; i < DEVICES_AT_ONCE; i++) {
		uint64_t slept = timecorr_muldiv(ns, devices[i].spec.hz, NS_PER_S);

		scenario.samplers[i].jumped_raw_ns = machine_clock(TIMECORR_MONOTONIC_RAW);
		if (pick(3))
			device_set(&devices[i], pick(2) ? device_value(&devices[i]) + slept : 0);
	}
}

static void disturb(void)
{
	int64_t jump_ns = (int64_t)(NS_PER_S + pick(1800 * NS_PER_S));
	uint64_t kind = pick(scenario.goes_back ? 16 : 13);

	scenario.undrained_events++;
	/* Between built-in clocks a cursor keeps its last 8 ms, even if those values come again. */
	for (int from = 0; kind >= 13 && from < COLUMNS; from++)
		for (int to = 0; to < COLUMNS; to++)
			scenario.live_cursors[from][to].timeline = 0;
	switch (scenario.slewed ? kind : max_u64(kind, 2)) {
	case 0:
		machine_slew(any_signed(20));
		break;
	case 1: /* up to the sum of the kernel's limits */
		machine_slew((int64_t)pick(452000000) - 226000000);
		break;
	case 2:
		if (scenario.slewed)
			machine_slew(0);
		break;
	case 3:
		machine_set_time((int64_t)any_size(41));
		break;
	case 4:
		suspend(pick(2) ? COUNTER_RUNS_ON : COUNTER_AND_PERF_RUN_ON);
		break;
	case 5:
		suspend(COUNTER_STOPS);
		break;
	case 6:
		machine_jump_counter(jump_ns, machine.hz);
		break;
	case 13:
		pick(2) ? machine_leap_second() : machine_set_time(any_signed(36));
		break;
	case 14:
		suspend(COUNTER_RESETS);
		break;
	case 15:
		machine_jump_counter(-jump_ns / 6, machine.hz);
		break;
	default:
		disturb_device((size_t)pick(DEVICES_AT_ONCE));
	}
}

/* Brackets are lopsided, one in eight is slow, and one in eight is given an interval late. */
static void sample(size_t i, int interval)
{
	struct sampler *sampler = &scenario.samplers[i];
	bool calm = !scenario.disturbed[interval] && !scenario.disturbed[interval + 1];
	uint64_t width = calm && pick(8) == 0 && !sampler->wrap_ns
				 ? any_size(29) % (scenario.period_ns / 2)
				 : pick(scenario.bracket_ns);
	uint64_t before = pick(3) ? width * pick(2) : pick(width + 1);
	struct reading reading = device_read(&devices[i], before, width - before);
	bool late = !sampler->holds && !scenario.disturbed[interval] && interval > 0 &&
		    interval < INTERVALS - 2 && pick(8) == 0;
	int status = late ? 0 : device_give(&devices[i], reading);
	bool settled = interval < 2 ||
		       (!scenario.disturbed[interval - 1] && !scenario.disturbed[interval - 2]);

	if (sampler->holds)
		status |= device_give(&devices[i], sampler->held);
	CHECK(!sampler->true_hints ||
		      (sampler->jumped ? status == TIMECORR_ESTIMATED
				       : status == 0 || scenario.disturbed[interval] || !settled),
	      "device %zu: the sample returns %d", i, status);
	totals->breaks += (uint64_t)status;
	sampler->jumped = false;
	sampler->holds = late;
	sampler->held = reading;
}

static void drain(void)
{
	uint64_t raw_ns = machine_clock(TIMECORR_MONOTONIC_RAW);

	/* This block holds the only trace of such a step, so it counts as two events. */
	if (scenario.hiding_gap_ns && raw_ns - scenario.drained_raw_ns > scenario.hiding_gap_ns)
		scenario.undrained_events++;
	scenario.hiding_gap_ns = 0;
	scenario.drained_raw_ns = raw_ns;
	for (int result = TIMECORR_MORE; result != 0; scenario.blocks++) {
		CHECK(scenario.blocks < MOST_BLOCKS, "the stream is full");
		scenario.events[scenario.blocks] = scenario.undrained_events;
		scenario.sizes[scenario.blocks] = TIMECORR_DRAIN_SIZE;
		result = timecorr_timeline_drain(&scenario.position,
						 scenario.stream[scenario.blocks],
						 &scenario.sizes[scenario.blocks]);
		CHECK(result >= 0, "drain returns %d", result);
	}
	scenario.undrained_events = 0;
}

/*
 * Blocks come oldest or newest first. Samples lie on both sides of a lost one, and it holds at most
 * one event: between two, a clock can show any value and leave no trace.
 */
static struct timecorr_timeline *load_stream(bool lossy)
{
	struct timecorr_timeline *timeline = NULL;
	bool backwards = pick(2);

	for (size_t n = 0; n < scenario.blocks; n++) {
		size_t i = backwards ? scenario.blocks - 1 - n : n;
		bool lost = lossy && i % 3 == 2 && i + 3 < scenario.blocks &&
			    scenario.events[i] <= 1 && pick(2);

		if (!lost)
			assert_int_equal(n ? timecorr_timeline_append(timeline, scenario.stream[i],
								      scenario.sizes[i])
					   : timecorr_timeline_load(&timeline, scenario.stream[i],
								    scenario.sizes[i]),
					 0);
	}
	return timeline;
}

/* Half of all routes have a device. */
static void any_route(int *from, int *to)
{
	do {
		*from = (int)pick(PLACES);
		*to = (int)pick(PLACES);
	} while (*from == *to || (!scenario.with_perf && (*from == PERF || *to == PERF)));
}

static bool has_wrong_rate(const struct timecorr_timeline *timeline, int place)
{
	struct timecorr_clock_spec told;

	if (place < COLUMNS || scenario.samplers[place - COLUMNS].true_hints)
		return false;
	assert_int_equal(timecorr_clock_describe(timeline, clock_in_place(place), &told), 0);
	return told.hz != 0 && told.hz == scenario.samplers[place - COLUMNS].hinted_hz;
}

static enum cause cause_of(const struct timecorr_timeline *timeline, const struct moment *moment,
			   int from, int to)
{
	const struct sampler *sampler = from >= COLUMNS ? &scenario.samplers[from - COLUMNS] : NULL;

	if (has_wrong_rate(timeline, from) || has_wrong_rate(timeline, to))
		return WRONG_RATE;
	if (timeline == LIVE && sampler && sampler->wrap_ns &&
	    moment->value[RAW] <= max_u64(sampler->jumped_raw_ns,
					  subtract_capped(machine_clock(TIMECORR_MONOTONIC_RAW),
							  sampler->wrap_ns / 2)))
		return STALE_WRAP;
	return timeline == scenario.lossy ? LOST_BLOCK : CAUSES;
}

static void judge(const struct timecorr_timeline *timeline, const struct moment *moment, int from,
		  int to, struct outcome outcome)
{
	enum cause cause = cause_of(timeline, moment, from, to);

	measure_outcome(timeline, moment, to, &outcome);
	if (outcome.status == TIMECORR_ESTIMATED && outcome.off_ns > outcome.error_ns &&
	    cause != CAUSES)
		totals->outside[cause]++;
	else
		check_outcome(timeline, moment, from, to, &outcome);
}

/* Converts a moment as a single value and with a cursor. On a loaded timeline the two are equal. */
static struct outcome convert(const struct timecorr_timeline *timeline,
			      struct timecorr_cursor *cursor, const struct moment *moment, int from,
			      int to)
{
	struct outcome single = { 0 }, own = { 0 };

	if (cursor->timeline == 0)
		assert_int_equal(timecorr_cursor_init(cursor, timeline, clock_in_place(from),
						      clock_in_place(to)),
				 0);
	own.status =
		timecorr_cursor_convert(cursor, moment->value[from], &own.result, &own.error_ns);
	single.status = timecorr_convert(timeline, clock_in_place(from), moment->value[from],
					 clock_in_place(to), &single.result, &single.error_ns);
	judge(timeline, moment, from, to, single);
	if (timeline == LIVE)
		judge(timeline, moment, from, to, own);
	else
		CHECK(own.result == single.result && own.error_ns == single.error_ns &&
			      own.status == single.status,
		      "place %d to %d: a cursor differs", from, to);
	totals->conversions++;
	totals->estimated += (uint64_t)single.status;
	return single;
}

static void convert_live(const struct moment *moment)
{
	int from, to;

	any_route(&from, &to);
	convert(LIVE, &scenario.live_cursors[from][to], moment, from, to);
}

static void run_interval(int interval)
{
	uint64_t event_at = pick(MOMENTS_PER_INTERVAL),
		 gap_ns = scenario.period_ns / MOMENTS_PER_INTERVAL;
	struct moment *moments = &scenario.moments[interval * MOMENTS_PER_INTERVAL];

	for (uint64_t k = 0; k < MOMENTS_PER_INTERVAL; k++) {
		uint64_t before_ns = pick(gap_ns);

		if (scenario.disturbed[interval] && k == event_at)
			disturb();
		pass_time(before_ns);
		moments[k] = moment_now();
		/* A fresh value is extrapolated, which assumes that nothing has happened. */
		if (!scenario.eventful && interval > 4)
			convert_live(&moments[k]);
		if (pick(2))
			wander((size_t)pick(DEVICES_AT_ONCE));
		pass_time(gap_ns - before_ns + pick(gap_ns / 4));
	}
	if (machine.current[0] != 't')
		machine_drift_raw((int64_t)pick(40));
	/* The first moments come before any sample, and the last after all. */
	for (size_t i = 0; interval < INTERVALS - 1 && i < DEVICES_AT_ONCE; i++)
		for (uint64_t burst = pick(6) ? 1 : 3; burst > 0; burst--)
			sample(i, interval);
	CHECK(timecorr_sync(NULL, NULL, 0) == 0, "sync");
	/* While the newest interval has no later span yet. */
	if (interval > 4)
		convert_live(&moments[pick(MOMENTS_PER_INTERVAL)]);
	if (pick(3) == 0)
		drain();
}

/* Until a wrong hint has been overruled, samples may seem to be breaks. */
static bool only_rises(const struct timecorr_timeline *timeline, int place)
{
	const struct series *series = series_at(timeline, place);

	return !series ||
	       (series->spec.bits == 0 && (scenario.samplers[place - COLUMNS].true_hints ||
					   series->samples[series->count - 1].run_start == 0));
}

/* An array has the results of single values, and without events they keep their order. */
static void check_route(const struct timecorr_timeline *timeline)
{
	uint64_t values[MOMENTS], results[MOMENTS], largest_ns = 0;
	struct timecorr_cursor cursor = { 0 };
	struct outcome all = { 0 };
	int from, to, status = 0;
	bool ordered;

	any_route(&from, &to);
	for (size_t i = 0; i < MOMENTS; i++)
		values[i] = scenario.moments[i].value[from];
	all.status = timecorr_convert_array(timeline, clock_in_place(from), values, MOMENTS,
					    clock_in_place(to), results, &all.error_ns);
	ordered = !scenario.eventful && only_rises(timeline, from) && only_rises(timeline, to);
	for (size_t i = 0; i < MOMENTS; i++) {
		const struct moment *moment = &scenario.moments[i];
		struct outcome single = convert(
			timeline, timeline == LIVE ? &scenario.live_cursors[from][to] : &cursor,
			moment, from, to);

		all.result = results[i];
		if (timeline == LIVE)
			judge(timeline, moment, from, to, all);
		else
			CHECK(all.result == single.result,
			      "place %d to %d: %" PRIu64 " is %" PRIu64 " in an array, and %" PRIu64
			      " alone",
			      from, to, values[i], all.result, single.result);
		CHECK(!ordered || i == 0 || results[i] >= results[i - 1],
		      "place %d to %d: out of order", from, to);
		largest_ns = max_u64(largest_ns, single.error_ns);
		status |= single.status;
	}
	CHECK(timeline == LIVE || (largest_ns == all.error_ns && status == all.status),
	      "the array's bound differs");
}

static bool is_quiet(int interval)
{
	for (int i = interval - 3; i <= interval + 3; i++)
		if (i < 0 || i >= INTERVALS || scenario.disturbed[i])
			return false;
	return !scenario.goes_back && !scenario.slewed && !scenario.has_daemon &&
	       machine.preempt_every == 0;
}

/* A few reads, a few steps of the counter and the stated wander, and nothing more. */
static void check_tightness(const struct timecorr_timeline *timeline, const struct moment *moment)
{
	uint64_t step_ns = NS_PER_S / machine.step_hz + 1;
	uint64_t limit_ns = 16 * machine.read_ns + 10 * step_ns + scenario.period_ns / 2000000;

	for (int to = RAW; to < COLUMNS; to++) {
		struct outcome outcome;

		if (to == PERF)
			continue;
		outcome = check_moment(timeline, moment, TICKS, to);
		CHECK(outcome.status == 0 && outcome.error_ns <= limit_ns,
		      "to clock %d: status %d, %" PRIu64 " ns, over %" PRIu64, clock_of(to),
		      outcome.status, outcome.error_ns, limit_ns);
		totals->quiet++;
	}
}

static void run_scenario(const void *seed)
{
	bool calm = *(const uint64_t *)seed % CALM_EVERY == 0;
	struct timecorr_timeline *loaded[LOADED];

	scenario.seed = *(const uint64_t *)seed;
	scenario.eventful = !calm && pick(4);
	scenario.period_ns = scenario.eventful ? LEAST_EVENTFUL_PERIOD_NS << pick(10)
					       : 20 * NS_PER_US + any_size(28);
	scenario.bracket_ns = any_size(19) % (scenario.period_ns / 8) + 1;
	scenario.with_perf = pick(2);
	scenario.goes_back = scenario.eventful && pick(2);
	scenario.slewed = scenario.eventful && pick(2);
	scenario.has_daemon =
		!calm && !scenario.slewed && scenario.period_ns < 100 * NS_PER_MS && pick(2);
	for (uint64_t i = 2 * EVENT_SPACING; scenario.eventful && i < INTERVALS - 2;
	     i += EVENT_SPACING + pick(12))
		scenario.disturbed[i] = true;
	boot(calm);
	for (size_t i = 0; i < DEVICES_AT_ONCE; i++)
		add_device(i);
	for (int interval = 0; interval < INTERVALS; interval++)
		run_interval(interval);
	drain();
	loaded[0] = reloaded();
	loaded[1] = load_stream(false);
	scenario.lossy = loaded[2] = load_stream(true);
	for (size_t i = 0; i < 2 * ROUTES; i++)
		check_route(i % (LOADED + 1) < LOADED ? loaded[i % (LOADED + 1)] : LIVE);
	for (int i = 0; i < MOMENTS; i++)
		if (is_quiet(i / MOMENTS_PER_INTERVAL))
			check_tightness(loaded[0], &scenario.moments[i]);
	for (size_t i = 0; i < LOADED; i++)
		timecorr_timeline_free(loaded[i]);
}

TEST(bounds_are_true_and_tight)
{
	const char *asked = getenv("TEST_CONVERSIONS");
	uint64_t wanted = asked ? strtoull(asked, NULL, 0) : 2 * CONVERSIONS;
	uint64_t seeds = test_seed();

	totals = mmap(NULL, sizeof(*totals), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	assert_ptr_not_equal(totals, MAP_FAILED);
	for (uint64_t n = 0; totals->conversions < wanted; n++) {
		uint64_t seed = (random_next(&seeds) >> 4) * CALM_EVERY + n % CALM_EVERY;

		in_child(run_scenario, &seed, 300);
	}
	printf("%" PRIu64 " conversions, %" PRIu64 " of them estimated; %" PRIu64
	       " more were tight; %" PRIu64 " breaks\n",
	       totals->conversions, totals->estimated, totals->quiet, totals->breaks);
	printf("estimates outside their bound: %" PRIu64 " for a lost block, %" PRIu64
	       " for a stale narrow value, %" PRIu64 " for a wrong rate\n",
	       totals->outside[LOST_BLOCK], totals->outside[STALE_WRAP],
	       totals->outside[WRONG_RATE]);
	assert_true(totals->breaks > 0 && totals->estimated < totals->conversions / 3);
	assert_true(totals->quiet > totals->conversions / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(bounds_are_true_and_tight) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
