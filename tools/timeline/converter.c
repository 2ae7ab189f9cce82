#include "converter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "common/cli.h"
#include "stamp/digits.h"

/*
 * The error of an extrapolation is that of the anchors, times the stamp's age over the time for
 * which the rates were measured. So they are measured for a part of that age, up to a limit.
 */
#define AGE_PER_MEASUREMENT 20
#define LONGEST_MEASUREMENT_NS NS_PER_S
#define MEASUREMENT_STEP_NS 50000000
/* A bound this small is not worth waiting to improve. */
#define GOOD_ERROR_NS 1000
/* A stamp of the present has a smaller bound than this, unless it is in a gap or at a break. */
#define FRESH_ERROR_NS 10000000

#define DURATION_SIZE 32
#define DURATION(ns) describe_duration((char[DURATION_SIZE]){ 0 }, ns)

static const char *describe_duration(char out[DURATION_SIZE], double ns)
{
	enum unit unit = UNIT_NS;

	for (; ns >= 999.5 && unit < UNIT_S; unit += UNIT_US)
		ns /= 1000;
	snprintf(out, DURATION_SIZE, "%.*f %s", ns < 10 && unit != UNIT_NS, ns, unit_names[unit]);
	return out;
}

static bool is_live(const struct converter *converter)
{
	return converter->timeline == timecorr_timeline_self();
}

static struct timecorr_info info_of(const struct converter *converter)
{
	struct timecorr_info info = { 0 };

	timecorr_timeline_info(converter->timeline, &info, sizeof(info));
	return info;
}

/* An instant of the raw clock on the stamps' clock. */
static uint64_t on_source_clock(const struct converter *converter, uint64_t raw_ns)
{
	uint64_t value = 0;

	timecorr_convert(converter->timeline, TIMECORR_MONOTONIC_RAW, raw_ns, converter->from.id,
			 &value, NULL);
	return value;
}

/* How long before the first anchor a stamp was taken, or 0 if it was not before. */
static uint64_t age_ns(const struct converter *converter, uint64_t value)
{
	uint64_t age = value < converter->first_value ? converter->first_value - value : 0;

	return converter->from.like == TIMECORR_TICKS ? timecorr_ticks_to_ns(age) : age;
}

static bool has_clock(const struct converter *converter, const struct clock *clock)
{
	uint64_t result;
	int status = -EPERM;

	if (!is_live(converter) || !is_dangerous(clock->id))
		status = timecorr_convert(converter->timeline, TIMECORR_MONOTONIC_RAW, 0, clock->id,
					  &result, NULL);
	if (status < 0 && is_live(converter))
		complain("cannot read the %s clock: %s", clock->name,
			 explain_clock_error(clock->id, status));
	else if (status < 0)
		complain("the timeline was saved without %sthe %s clock",
			 clock->id < TIMECORR_ADDED_FIRST ? "" : "a sample of ", clock->name);
	return status >= 0;
}

static int start_cursor(struct converter *converter)
{
	return timecorr_cursor_init(&converter->cursor, converter->timeline, converter->from.id,
				    converter->to.id);
}

bool converter_start(struct converter *converter)
{
	if (!has_clock(converter, &converter->from) || !has_clock(converter, &converter->to))
		return false;

	int status = start_cursor(converter);

	if (status < 0)
		complain("cannot convert: %s", strerror(-status));
	converter->first_value = on_source_clock(converter, info_of(converter).first_raw_ns);
	return status >= 0;
}

void converter_find_recording(const struct converter *converter, struct stamp_rules *rules)
{
	const struct timecorr_info info = info_of(converter);
	uint64_t last_ns =
		is_live(converter) ? timecorr_now(TIMECORR_MONOTONIC_RAW) : info.last_raw_ns;
	uint64_t last = on_source_clock(converter, last_ns), first = converter->first_value;
	uint64_t margin = converter->from.like == TIMECORR_TICKS ? info.frequency_hz : NS_PER_S;

	/* A clock that was set back may end below its start. */
	rules->first = first < last ? first : last;
	rules->last = (first < last ? last : first) + margin;
	rules->first -= margin < rules->first / 2 ? margin : rules->first / 2;
}

static bool lies_after_timeline(const struct converter *converter, uint64_t value, uint64_t by_ns)
{
	return value > on_source_clock(converter, info_of(converter).last_raw_ns + by_ns);
}

/* Anchors the live timeline until it is long enough to reach back to `value` from. */
static void measure_rates(struct converter *converter, uint64_t value)
{
	const enum timecorr_clock clocks[] = { TIMECORR_MONOTONIC_RAW, converter->from.id,
					       converter->to.id };
	uint64_t length_ns = age_ns(converter, value) / AGE_PER_MEASUREMENT;
	uint64_t end_ns = info_of(converter).first_raw_ns, now[COUNT_OF(clocks)];

	end_ns += length_ns < LONGEST_MEASUREMENT_NS ? length_ns : LONGEST_MEASUREMENT_NS;
	while (timecorr_sync(clocks, now, COUNT_OF(clocks)) >= 0 && now[0] < end_ns) {
		uint64_t left_ns = end_ns - now[0];
		const struct timespec pause = { .tv_nsec = left_ns < MEASUREMENT_STEP_NS
								   ? (long)left_ns
								   : MEASUREMENT_STEP_NS };

		nanosleep(&pause, NULL);
	}
}

/* The error of an extrapolation over `age`, if the clocks have kept their present rates. */
static double likely_error_ns(const struct converter *converter, uint64_t age)
{
	const struct timecorr_info info = info_of(converter);
	uint64_t span_ns = info.last_raw_ns - info.first_raw_ns, result, error_ns = 0;

	timecorr_convert(converter->timeline, converter->from.id,
			 on_source_clock(converter, info.first_raw_ns + span_ns / 2),
			 converter->to.id, &result, &error_ns);
	return (double)error_ns * (1 + (double)age / (double)(span_ns + 1));
}

static void tell_of_estimates(const struct converter *converter, const struct stamp *stamp,
			      struct place place, uint64_t error_ns)
{
	bool is_later =
		lies_after_timeline(converter, stamp->value, is_live(converter) ? NS_PER_S : 0);

	if (is_later || !is_live(converter)) {
		warn_at(place,
			"the result is an estimate, within %" PRIu64
			" ns unless a clock was set or the machine slept, and later ones may be "
			"too: the stamp lies %s; compare it with 'timecorr show', and check --from "
			"and %s",
			error_ns,
			is_later || stamp->value < converter->first_value
				? "outside the timeline, and may be of another boot"
				: "at a gap or break in the timeline",
			stamp->is_date ? "--zone" : "--unit");
		return;
	}

	uint64_t age = age_ns(converter, stamp->value);
	double likely_ns = likely_error_ns(converter, age);

	if (age && likely_ns < (double)error_ns)
		warn_at(place,
			"the result is an estimate, since without --timeline the clocks are known "
			"only from %s later on: it is likely within %s, if they kept their rates, "
			"and at worst within %s, unless one was set or the machine slept; "
			"'timecorr record' saves a timeline",
			DURATION((double)age), DURATION(likely_ns), DURATION((double)error_ns));
	else
		warn_at(place,
			"the result is an estimate, since without --timeline the clocks are known "
			"only from now on: it is at worst within %s, unless a clock was set or the "
			"machine slept; 'timecorr record' saves a timeline",
			DURATION((double)error_ns));
}

/* Makes the best of the first estimate on the live timeline. Returns as a cursor does. */
static int improve(struct converter *converter, uint64_t value, struct result *result)
{
	/* A stamp that has just arrived lies a moment past the last anchor, which is no news. */
	if (value >= converter->first_value)
		return result->error_ns > FRESH_ERROR_NS ||
				       lies_after_timeline(converter, value, NS_PER_S)
			       ? TIMECORR_ESTIMATED
			       : 0;
	if (result->error_ns <= GOOD_ERROR_NS || result->error_ns == UINT64_MAX)
		return TIMECORR_ESTIMATED;
	measure_rates(converter, value);

	int status = start_cursor(converter);

	return status < 0 ? status
			  : timecorr_cursor_convert(&converter->cursor, value, &result->value,
						    &result->error_ns);
}

/*
 * The first lines of any kernel log precede the system clocks, by moments of the same boot. A wall
 * time or another machine's time may precede them by years.
 */
static bool allow_zero(struct converter *converter, const struct stamp *stamp, struct place place)
{
	bool is_of_boot =
		converter->from.id < TIMECORR_ADDED_FIRST && !is_wall_clock(converter->from.like);

	if (!place.line || (stamp->value && !is_of_boot))
		return fail_at(place, "%s lies before the %s clock began; check --from%s%s",
			       QUOTED(stamp->text), converter->to.name,
			       stamp->is_date ? " and --zone" : "",
			       place.line ? ", or let its line pass with --skip REGEX" : "");
	if (!converter->told_of_zeros)
		warn_at(place, "%s lies before the %s clock began, and such stamps become 0",
			QUOTED(stamp->text), converter->to.name);
	converter->told_of_zeros = true;
	return true;
}

bool converter_run(struct converter *converter, const struct stamp *stamp, struct place place,
		   struct result *result)
{
	int status = timecorr_cursor_convert(&converter->cursor, stamp->value, &result->value,
					     &result->error_ns);

	if (status == TIMECORR_ESTIMATED && !converter->told_of_estimates && is_live(converter))
		status = improve(converter, stamp->value, result);
	if (status < 0)
		return fail_at(place, "cannot convert %s: %s", QUOTED(stamp->text),
			       strerror(-status));
	if (result->error_ns == UINT64_MAX && result->value == UINT64_MAX)
		return fail_at(place, "cannot convert %s: the result exceeds 64 bits; check --from",
			       QUOTED(stamp->text));
	if (result->error_ns == UINT64_MAX && result->value == 0)
		return allow_zero(converter, stamp, place);
	if (status == TIMECORR_ESTIMATED && !converter->told_of_estimates) {
		tell_of_estimates(converter, stamp, place, result->error_ns);
		converter->told_of_estimates = true;
		converter->told_error_ns = result->error_ns;
	}
	if (result->error_ns > converter->widest_error_ns)
		converter->widest_error_ns = result->error_ns;
	return true;
}

void converter_finish(const struct converter *converter, const char *name)
{
	if (converter->told_of_estimates &&
	    converter->widest_error_ns / 2 > converter->told_error_ns)
		complain("warning: %s: the widest error bound is %" PRIu64 " ns", name,
			 converter->widest_error_ns);
}
