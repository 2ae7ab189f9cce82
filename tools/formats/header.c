/* The header of `perf script --header`, which names the clock. */
#include <stdio.h>
#include <stdlib.h>

#include "formats.h"
#include "text/writer.h"

/* Looks a clock up by its name, or by Linux's id, which is also the library's. */
static bool read_clock(struct finder *finder, struct slice text, struct place place)
{
	const struct clock *from = &finder->converter.from;
	static bool has_warned;
	char name[QUOTED_SIZE];
	struct clock stated;

	snprintf(name, sizeof(name), "%.*s", (int)slice_length(text), text.start);

	bool is_known = find_clock(
		finder->converter.timeline,
		is_digit(*name) ? clock_name((enum timecorr_clock)strtol(name, NULL, 10)) : name,
		&stated);

	if (is_known && finder->has_clock && stated.id == from->id)
		return true;
	if (!finder->has_from)
		return is_known ? finder_set_clock(finder, stated)
				: fail_at(place,
					  "the text is on clock %s, which the timeline does not "
					  "hold",
					  name);
	/* An added clock may be any clock of the machine that wrote the header. */
	if (!has_warned && from->id < TIMECORR_ADDED_FIRST)
		warn_at(place, "the stamps are read on the %s clock, but the header means %s %s",
			from->name, is_known ? "--from" : "clock", is_known ? stated.name : name);
	has_warned = true;
	return true;
}

/* Linux's own clocks go by their id, as perf writes them, and the others by name. */
static bool restate_clock(const struct finder *finder, struct slice old, const char *before,
			  bool with_name)
{
	const struct clock *to = &finder->converter.to;
	char text[2 * QUOTED_SIZE];

	if (to->id >= TIMECORR_TICKS)
		snprintf(text, sizeof(text), "%s%s", before, to->name);
	else if (with_name)
		snprintf(text, sizeof(text), "%s (%d)", to->name, to->id);
	else
		snprintf(text, sizeof(text), "%s%d", before, to->id);
	return finder->prefixes || to->id == finder->converter.from.id ||
	       writer_replace(old, slice_of(text));
}

static bool search_event(struct finder *finder, const struct record *record)
{
	static struct pattern id = { .source = ", clockid = ([\\w.-]+)" };
	static struct pattern uses_id = { .source = ", use_clockid = 1" };
	const struct slice line = record->text, end = { line.end, line.end };

	if (pattern_matches(&id, line)) {
		const struct slice old = pattern_group(&id, line, 1);

		return read_clock(finder, old, record->place) &&
		       restate_clock(finder, old, "", false);
	}

	/* perf leaves out a member that is 0, as the id of the realtime clock is. */
	bool is_realtime = pattern_matches(&uses_id, line);

	return read_clock(finder, slice_of(is_realtime ? "realtime" : "perf"), record->place) &&
	       restate_clock(finder, end,
			     is_realtime ? ", clockid = " : ", use_clockid = 1, clockid = ", false);
}

bool perf_search_remark(struct finder *finder, const struct record *record)
{
	static struct pattern event = { .source = "^# event : " };
	static struct pattern clock = { .source = "^# clockid: (([\\w.-]+)(?: \\(\\d+\\))?)" };
	static struct pattern sample = { .source = "^# time of \\w+ sample : (\\d[^\\s+]*)$" };
	/* Of the other lines only the reference time has stamps, and it names their clocks. */
	static struct pattern other = { .source = "^# [a-z_ ]+:" };
	const struct slice line = record->text;

	if (pattern_matches(&event, line))
		return search_event(finder, record);
	if (pattern_matches(&clock, line))
		return read_clock(finder, pattern_group(&clock, line, 2), record->place) &&
		       restate_clock(finder, pattern_group(&clock, line, 1), "", true);
	if (finder->has_clock && !finder->prefixes && pattern_matches(&sample, line))
		return finder_take(finder, pattern_group(&sample, line, 1), record->place);
	return pattern_matches(&other, line) || finder_pass(finder, record);
}
