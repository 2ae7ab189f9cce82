/* A clock's spec: its name, and the limits that it and the samples set. */
#include <string.h>

#include "timeline/history/series.h"

/* This is the widest band that the kernel can steer a clock in. */
#define MOST_BAND_PPB (2 * (uint64_t)MOST_SLEW_PPB)
/* A clock that states no band may be one that a daemon steers by 500 ppm either way. */
#define UNKNOWN_BAND_PPB 1000000
/* Every power of two up to 2^20 divides this, and every power of ten up to 10^9. */
#define ROUND_STEPS (NS_PER_S << 11)

/* The C library's functions for letters follow the locale, and these must not. */
static int lower_case(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool timecorr_spec_is_named(const struct timecorr_clock_spec *spec, const char *name)
{
	size_t i = 0;

	while (name[i] && lower_case(name[i]) == lower_case(spec->name[i]))
		i++;
	return !name[i] && !spec->name[i];
}

/* A 0 says nothing. Of two steps or bands the larger is the safe one, and samples correct `hz`. */
bool timecorr_spec_join(struct timecorr_clock_spec *held, const struct timecorr_clock_spec *other)
{
	struct timecorr_clock_spec before = *held;

	held->hz = max_u64(held->hz, other->hz);
	held->step = max_u64(held->step, other->step);
	held->band_ppb = max_u64(held->band_ppb, other->band_ppb);
	if (held->bits == 0 || (other->bits != 0 && other->bits < held->bits))
		held->bits = other->bits;
	return memcmp(held, &before, sizeof(before)) != 0;
}

struct timecorr_clock_spec timecorr_column_spec(int column, uint64_t tick_hz)
{
	static const char names[COLUMNS][sizeof("monotonic_raw")] = {
		[TICKS] = "ticks",   [RAW] = "monotonic_raw", [MONO] = "monotonic", [PERF] = "perf",
		[BOOT] = "boottime", [REAL] = "realtime",     [TAI] = "tai",
	};
	struct timecorr_clock_spec spec = { .hz = column == TICKS ? tick_hz : NS_PER_S, .step = 1 };

	memcpy(spec.name, names[column], sizeof(names[column]));
	return spec;
}

static int column_named(const char *name)
{
	for (int column = 0; column < COLUMNS; column++) {
		struct timecorr_clock_spec spec = timecorr_column_spec(column, 0);

		if (timecorr_spec_is_named(&spec, name))
			return column;
	}
	return -1;
}

int timecorr_place_named(const struct timecorr_timeline *timeline, const char *name)
{
	for (size_t i = 0; i < timeline->added_count; i++)
		if (timecorr_spec_is_named(&timeline->added[i]->spec, name))
			return COLUMNS + (int)i;
	return column_named(name);
}

int timecorr_spec_copy(struct timecorr_clock_spec *copy, const struct timecorr_clock_spec *spec)
{
	static const char allowed[] = "abcdefghijklmnopqrstuvwxyz0123456789_.-";
	size_t length = 0;

	*copy = (struct timecorr_clock_spec){
		.hz = spec->hz, .step = spec->step, .band_ppb = spec->band_ppb, .bits = spec->bits
	};
	for (; length < sizeof(spec->name) - 1; length++) {
		if (!memchr(allowed, lower_case(spec->name[length]), sizeof(allowed) - 1))
			break;
		copy->name[length] = spec->name[length];
	}
	if (length == 0 || spec->name[length] || spec->band_ppb > MOST_BAND_PPB ||
	    spec->bits > 64 || memcmp(spec->reserved, copy->reserved, sizeof(copy->reserved)) != 0)
		return -EINVAL;
	return column_named(copy->name) < 0 ? 0 : -EEXIST;
}

static uint64_t rate_of_ppb(uint64_t ppb)
{
	return timecorr_muldiv(ppb, UNIT_RATE, NS_PER_S) + 1;
}

/*
 * A spec's band is against an unsteered clock, which has a band of its own against a counter. Ticks
 * that are a steered clock follow another machine's oscillator, and may drift either way.
 */
static uint64_t ticks_band_ppb(const struct timecorr_timeline *timeline)
{
	if (timeline->info.tick_source == TIMECORR_SOURCE_SYSTEM)
		return last_anchor(timeline)->flags & ANCHOR_RAW_STEERED ? 2 * MOST_DRIFT_PPB : 0;
	return anchor_at(timeline, 0)->flags & last_anchor(timeline)->flags & ANCHOR_DRIVES_CLOCKS
		       ? DRIVEN_BAND_PPB
		       : UNSTEERED_BAND_PPB;
}

/*
 * A clock's step divides every difference between its values. A single difference could be one
 * whole step. Most steps are powers of two or of ten, so those factors of it serve for estimates.
 */
static uint64_t step_of(const struct series *series)
{
	const struct learnt *learnt = &series->learnt;

	if (series->spec.step != 0)
		return series->spec.step;
	/* A jump can pass for scatter, but the divisor then still shows the whole step. */
	if (learnt->scatters)
		return max_u64(learnt->most_step, learnt->from_one_gap ? 0 : learnt->divisor);
	return learnt->from_one_gap ? common_divisor(learnt->divisor, ROUND_STEPS)
				    : max_u64(learnt->divisor, 1);
}

/* Samples give a rate in whole Hz, so a slow clock's has half a Hz of doubt more. */
static uint64_t rate_doubt(const struct timecorr_timeline *timeline, const struct series *series)
{
	uint64_t slew_ppb = last_anchor(timeline)->flags & ANCHOR_RAW_STEERED ? BSD_SLEW_PPB : 0;

	return rate_of_ppb(NOMINAL_RATE_PPB + slew_ppb +
			   min_u64(timeline->info.frequency_error_ppb, NOMINAL_RATE_PPB) +
			   (series->learnt.hz ? NS_PER_S / 2 / series->learnt.hz : 0));
}

struct limits timecorr_limits_of(const struct timecorr_timeline *timeline,
				 const struct series *series)
{
	const struct timecorr_info *info = &timeline->info;
	const struct timecorr_clock_spec *spec = &series->spec;
	uint64_t doubt = rate_doubt(timeline, series);
	uint64_t band = rate_of_ppb((spec->band_ppb ? spec->band_ppb : UNKNOWN_BAND_PPB) +
				    ticks_band_ppb(timeline));
	struct limits limits = {
		.timeline = timeline,
		/* With no rate nothing is sure, and any will do as a unit. */
		.hz = series_hz(series) ? series_hz(series) : NS_PER_S,
		.tick_hz = info->frequency_hz,
		/* The band may be meant as a part of the true rate, and not of the nominal one. */
		.band = band + timecorr_muldiv(band, doubt, UNIT_RATE),
		.stated = { UNIT_RATE - doubt, UNIT_RATE + doubt },
	};
	uint64_t step_ns = timecorr_muldiv(step_of(series), NS_PER_S, limits.hz);

	limits.slowest = limits.stated.at_least - limits.band;
	limits.fastest = limits.stated.at_most + limits.band;
	/* A clock strays by band * gap / 4 at most, which takes longest at the slowest rate. */
	limits.bend = timecorr_scale_of(limits.band, 4 * limits.slowest).fraction;
	step_ns = timecorr_muldiv(add_capped(step_ns, 1), UNIT_RATE, limits.slowest);
	limits.steps_ns = SUM(step_ns, 1, info->resolution_ns);
	limits.steps_ticks = add_capped(column_distance(timeline, TICKS, limits.steps_ns), 1);
	return limits;
}
