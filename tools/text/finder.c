#include "finder.h"

#include <inttypes.h>

#include "stamp/date.h"
#include "stamp/unit.h"
#include "writer.h"

/* A log of the boot starts below this, where the recording says nothing of the unit. */
#define EARLY_NS 100000000
/* Early in a boot stamps differ by any factor, so far neighbours also differ by this much. */
#define FAR_NS UINT64_C(10000000000)

bool finder_set_clock(struct finder *finder, struct clock clock)
{
	finder->converter.from = clock;
	finder->rules.clock = clock.like;
	finder->has_clock = true;
	finder->last.value = 0;
	if (!converter_start(&finder->converter))
		return false;
	converter_find_recording(&finder->converter, &finder->rules);
	return true;
}

void finder_set_format(struct finder *finder, const struct format *format)
{
	finder->format = format;
	finder->quoting = NULL;
	finder->passed_rows = 0;
	finder->knows_unit[0] = finder->has_unit;
	finder->knows_unit[1] = finder->has_unit || format->is_log;
	if (!finder->has_unit && finder->converter.from.like != TIMECORR_TICKS)
		finder->rules.whole = format->unit;
	if (format->is_log)
		finder->rules.fractional = UNIT_S;
}

static bool are_near(uint64_t value, uint64_t other)
{
	return value / NEAR <= other && other / NEAR <= value;
}

static uint64_t difference(uint64_t value, uint64_t other)
{
	return value > other ? value - other : other - value;
}

bool finder_is_far(struct finder *finder, uint64_t value)
{
	uint64_t last = finder->last.value;

	if (!value || !last || difference(value, last) <= FAR_NS || are_near(value, last))
		return false;
	converter_find_recording(&finder->converter, &finder->rules);
	return !is_recorded(&finder->rules, value) || !is_recorded(&finder->rules, last);
}

bool finder_suspects(const struct finder *finder, struct slice text)
{
	const struct stamp_rules *rules = &finder->rules;
	const struct stamp *last = &finder->last;
	bool is_as_long = last->value && slice_length(text) == slice_length(last->text);
	struct stamp stamp;

	if (text.start == text.end || !is_digit(*text.start))
		return false;

	bool is_valid = stamp_parse(text, rules, &stamp).form == STAMP_VALID;

	if (is_recorded(rules, stamp.value) && stamp.value)
		return true;
	/* A date that lacks its zone may be of any hour of its day. */
	if (stamp.is_date)
		return rules->clock == TIMECORR_REALTIME && (!is_valid || is_as_long) &&
		       (!last->value ||
			difference(stamp.value, last->value) / NS_PER_S < S_PER_DAY);
	/* Outside the recording, the last stamp shows what one looks like. */
	if (last->value)
		return is_valid && is_as_long && stamp.decimals == last->decimals &&
		       are_near(stamp.value, last->value);
	if (finder->format->is_log || finder->knows_unit[stamp.decimals > 0])
		return false;

	const struct unit_fit fit = nearest_unit(text, rules);

	/* Any process id could pass for whole seconds since the boot. */
	return fit.distance <= 1 && (fit.unit != UNIT_S || is_wall_clock(rules->clock));
}

bool finder_is_near(const struct finder *finder, struct slice text)
{
	struct stamp stamp;

	return stamp_parse(text, &finder->rules, &stamp).form == STAMP_VALID &&
	       (stamp.is_date || distance_from_recording(&finder->rules, stamp.value) <= NEAR);
}

/* Until a stamp has shown what one looks like, any number near the recording may be one. */
static bool is_in_doubt(const struct finder *finder, struct slice number)
{
	return finder_suspects(finder, number) ||
	       (!finder->last.value && slice_length(number) && finder_is_near(finder, number));
}

/* The number with a fraction at `at`, or an empty slice. A version like 6.12.3 holds none. */
static struct slice fraction_at(struct slice text, const char *at)
{
	const char *mark = skip_digits(at, text.end), *end = mark;

	if (mark < text.end && (*mark == '.' || *mark == ','))
		end = skip_digits(mark + 1, text.end);

	bool is_part = (at - text.start > 1 && at[-1] == '.' && is_digit(at[-2])) ||
		       (text.end - end > 1 && end[0] == '.' && is_digit(end[1]));

	return (struct slice){ at, end - mark > 1 && !is_part ? end : at };
}

struct slice finder_find_suspect(const struct finder *finder, struct slice text)
{
	for (const char *at = text.start; finder->has_clock && at < text.end; at++) {
		if (!is_digit(*at))
			continue;

		struct slice found = date_at((struct slice){ at, text.end });

		if (finder_suspects(finder, found))
			return found;
		if (!slice_length(found) &&
		    (is_in_doubt(finder, found = fraction_at(text, at)) ||
		     is_in_doubt(finder, found = (struct slice){ at, skip_digits(at, text.end) })))
			return found;
		at = found.end - 1;
	}
	return (struct slice){ text.end, text.end };
}

bool finder_pass(struct finder *finder, const struct record *record)
{
	const struct slice suspect = finder_find_suspect(finder, record->text);

	if (slice_length(suspect))
		return fail_at(record->place,
			       "%s looks like a stamp, and would stay on the old clock; %s" OR_SKIP,
			       QUOTED(suspect), finder->format->advice);
	return !has_failed();
}

/*
 * The unit is the one that puts the first stamp within the recording. If none does, the usual one
 * stands, unless another comes nearer. `stamp` has been read in the usual one, or else is 0.
 */
static bool settle_unit(struct finder *finder, const struct stamp *stamp, struct place place)
{
	const bool has_fraction = stamp->decimals;
	enum unit *unit = has_fraction ? &finder->rules.fractional : &finder->rules.whole;
	const struct unit_fit fit = nearest_unit(stamp->text, &finder->rules);
	bool is_early = stamp->value && stamp->value < EARLY_NS && fit.distance > NEAR &&
			!*finder->unconfirmed && (!finder->last.value || finder->has_assumed_unit);

	finder->knows_unit[has_fraction] = true;
	if (finder->format->unit && stamp->value && stamp->value <= finder->rules.last)
		return true;
	if (fit.rival == fit.unit &&
	    (fit.unit == *unit || (fit.distance <= 1 && !finder->has_assumed_unit))) {
		*unit = fit.unit;
		return true;
	}
	if (is_early) {
		finder->knows_unit[has_fraction] = false;
		return finder->has_assumed_unit = true;
	}
	if (fit.rival != fit.unit)
		return fail_at(place,
			       "%s lies within the recording with --unit %s, and with --unit %s; "
			       "choose one",
			       QUOTED(stamp->text), unit_names[fit.unit], unit_names[fit.rival]);
	return fail_at(place,
		       "%s lies outside the recording with --unit %s, and nearer with --unit %s; "
		       "choose one, or check --from%s",
		       QUOTED(stamp->text), unit_names[*unit], unit_names[fit.unit],
		       *finder->unconfirmed ? " and --column" : "");
}

static bool check_first(const struct finder *finder, const struct stamp *stamp, struct place place)
{
	const struct clock *clock = &finder->converter.from;

	if (finder->format->is_kernels && is_moved_by_namespace(finder->converter.timeline, clock))
		return fail_at(place,
			       "the timeline is of a time namespace, whose %s clock is not the one "
			       "that perf and ftrace read; record outside it, or trace on the perf "
			       "clock and give --from perf",
			       clock->name);
	if (stamp->is_date || distance_from_recording(&finder->rules, stamp->value) <= NEAR)
		return true;
	if (!is_wall_clock(clock->like) && clock->like != TIMECORR_TICKS &&
	    stamp->value >= LATEST_UPTIME_NS)
		return fail_at(place, "%s cannot be a time on the %s clock; check --from",
			       QUOTED(stamp->text), clock->name);
	return !*finder->unconfirmed ||
	       fail_at(place,
		       "%s is nowhere near the recording on the %s clock; check --from, or if it "
		       "is right give %s" OR_SKIP,
		       QUOTED(stamp->text), clock->name, finder->unconfirmed);
}

bool finder_read(struct finder *finder, struct slice text, struct place place, struct stamp *stamp)
{
	struct stamp_verdict verdict = stamp_parse(text, &finder->rules, stamp);

	if (!finder->knows_unit[stamp->decimals > 0] && !stamp->is_date &&
	    (stamp->value || verdict.form == STAMP_UNFIT) &&
	    nearest_unit(text, &finder->rules).distance < (double)UINT64_MAX) {
		if (!settle_unit(finder, stamp, place))
			return false;
		verdict = stamp_parse(text, &finder->rules, stamp);
	}
	return verdict.form == STAMP_VALID || fail_at(place, "%s %s", QUOTED(text), verdict.why);
}

bool finder_convert(struct finder *finder, const struct stamp *stamp, struct place place,
		    struct result *result)
{
	if (stamp->value) {
		if (!finder->last.value && !check_first(finder, stamp, place))
			return false;
		finder->last = *stamp;
		finder->last_place = place;
	}
	finder->has_stamp = true;
	return converter_run(&finder->converter, stamp, place, result);
}

bool finder_write(struct finder *finder, const struct stamp *stamp, struct place place)
{
	struct result result;
	const char *record;

	if (finder->prefixes && !finder->lacks_prefix)
		return true;
	if (!finder_convert(finder, stamp, place, &result))
		return false;
	if (finder->prefixes) {
		if (slice_length(stamp->text) >= sizeof(finder->prefix) - STYLE_GROWTH)
			return fail_at(place, "%s is too long for --prefix", QUOTED(stamp->text));

		char *end =
			style_write(&finder->style, stamp, result, finder->prefix, finder->prefix);

		*end++ = ' ';
		finder->prefix_length = (size_t)(end - finder->prefix);
		finder->lacks_prefix = false;
		return true;
	}

	char *out = writer_open(stamp->text, slice_length(stamp->text) + STYLE_GROWTH, &record);

	if (out)
		writer_close(style_write(&finder->style, stamp, result, record, out));
	return out;
}

bool finder_take(struct finder *finder, struct slice text, struct place place)
{
	struct stamp stamp;

	return finder_read(finder, text, place, &stamp) && finder_write(finder, &stamp, place);
}

bool finder_write_prefixes(const struct finder *finder, struct slice text)
{
	const struct slice prefix = { finder->prefix, finder->prefix + finder->prefix_length };

	for (const char *at = text.start; at && finder->prefix_length; at = next_line(at, text.end))
		if (!writer_replace((struct slice){ at, at }, prefix))
			return false;
	return true;
}

bool finder_search(struct finder *finder, const struct record *record)
{
	const struct slice line = record->text;

	finder->lacks_prefix = true;
	if (slice_length(line) && (!is_blank(line.end[-1]) || slice_length(trim(line))) &&
	    !(finder->skip.source &&
	      pattern_find(&finder->skip, line, line.start, record->place))) {
		/* Without a saved timeline, the recording goes on. */
		if (!finder->last.value && finder->has_clock)
			converter_find_recording(&finder->converter, &finder->rules);
		finder->has_text |= !is_comment(line);
		if (has_failed() || !finder->format->search(finder, record))
			return false;
	}
	return finder_write_prefixes(finder, line);
}

bool finder_finish(const struct finder *finder, const char *name)
{
	if (!finder->has_stamp && finder->has_text)
		return fail_at((struct place){ .name = name }, "found no stamp; %s",
			       finder->format->advice);
	if (finder->passed_rows)
		warn_at(finder->first_passed,
			"%" PRIu64 " line(s), from this on, have no stamp in column %u and pass",
			finder->passed_rows, finder->table.column);
	return true;
}
