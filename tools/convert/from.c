#include "from.h"

#include <stdio.h>
#include <stdlib.h>

#include "timeline/names.h"

/* No program runs this soon after a boot. */
#define EARLIEST_UPTIME_NS 100000000

static struct pattern stated_clock = {
	.source = "^# (?|clockid: (\\w+)"              /* perf's header names the clock, */
		  "|event : .*, clockid = (\\d+)"      /* or in older versions gives only its id. */
		  "|event : name = (?!.*use_clockid))" /* Otherwise it is the perf clock. */
};

bool from_read_header(struct from *from, const struct record *record, struct clock *clock)
{
	char name[QUOTED_SIZE] = "perf";
	enum timecorr_clock stated;

	/* An added clock may be any clock of the machine that wrote the header. */
	if (clock->id >= TIMECORR_ADDED_FIRST ||
	    !pattern_find(&stated_clock, record->text, record->text.start, record->place))
		return !has_failed();

	const struct slice text = pattern_group(&stated_clock, record->text, 1);

	if (slice_length(text))
		snprintf(name, sizeof(name), "%.*s", (int)slice_length(text), text.start);

	/* The library's clocks have Linux's ids. */
	bool is_known = clock_by_name(
		is_digit(*name) ? clock_name((enum timecorr_clock)strtol(name, NULL, 10)) : name,
		&stated);

	if (!from->is_given && !is_known)
		return fail_at(record->place, "the text is on clock %s, which no timeline holds",
			       name);
	if (!from->is_given)
		*clock = built_in_clock(stated);
	if (from->is_contradicted || (is_known && stated == clock->id))
		return true;
	/* Text that has been converted once still has its old header, so this is no error. */
	warn_at(record->place, "the stamps are read on the %s clock, but the header means %s %s",
		clock->name, is_known ? "--from" : "clock", is_known ? clock_name(stated) : name);
	from->is_contradicted = true;
	return true;
}

static bool is_wall_clock(enum timecorr_clock clock)
{
	return clock == TIMECORR_REALTIME || clock == TIMECORR_TAI;
}

uint64_t from_earliest(const struct converter *converter)
{
	uint64_t near = converter->first_value / UNIT_NEARNESS;

	return is_wall_clock(converter->from.like) || near < EARLIEST_UPTIME_NS
		       ? near
		       : EARLIEST_UPTIME_NS;
}

static bool is_possible(const struct converter *converter, uint64_t value, bool may_be_of_boot)
{
	if (value < from_earliest(converter))
		return may_be_of_boot && !is_wall_clock(converter->from.like);
	return value < LATEST_UPTIME_NS || value / UNIT_NEARNESS < converter->first_value ||
	       is_wall_clock(converter->from.like) || converter->from.like == TIMECORR_TICKS;
}

bool from_check_guess(const struct from *from, const struct finder *finder,
		      const struct converter *converter, const struct stamp *stamp,
		      struct place place)
{
	const struct format *format = finder->format;
	const char *clock = converter->from.name;

	if (format->may_be_relative && stamp->value < EARLIEST_UPTIME_NS)
		return fail_at(place, "%s counts from the line before, and is on no clock; %s",
			       QUOTED(stamp->text), format->advice);
	/* The kernel logs its own boot, and a number with a fraction is no id. */
	if (finder->has_stamp || !finder->is_guess || from->takes_any_number ||
	    is_possible(converter, stamp->value, format->clock || stamp->decimals))
		return true;
	converter_tell_of_unit(converter, stamp, place);
	if (format->clock)
		return fail_at(
			place,
			"%s cannot be a time on the %s clock; check --from, or if it is right give "
			"--format %s",
			QUOTED(stamp->text), clock, format->name);
	return fail_at(place,
		       "%s cannot be a time on the %s clock, and dates are read only as RFC 3339; "
		       "check --from and --unit, or name the stamps' column with --column N",
		       QUOTED(stamp->text), clock);
}
