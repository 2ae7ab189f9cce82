/*
 * After a step back, one value names several instants. So the search visits, oldest first, every
 * run of anchors between breaks and both sides of every break. It keeps the last line that holds
 * the value, with a bound that reaches the results of the others.
 */
#include "timeline/lookup/lookup.h"

/* No line of a break reaches further than this many ticks, or ns, for each ns of its interval. */
#define MOST_TICKS_PER_NS 256
#define MOST_NS_PER_NS 2
/*
 * A program that stamps takes an anchor this soon after the last. So in a long pause, a value this
 * close to the start is from before the pause, and most likely from before a break in it.
 */
#define SOON_AFTER_NS (100 * NS_PER_MS)
#define LONG_PAUSE_NS NS_PER_S

struct search {
	const struct route *route;
	uint64_t value;
	uint32_t generation; /* as a line's; if it is not 0, lines of another do not count */
	struct range alike;  /* every value in this range would have met the same lines */
	bool found;
	struct line line;
	size_t only_interval; /* that of the line, if it is the only one so far; otherwise 0 */
	enum side side;
	size_t skipped; /* the last break that jumped over the value */
};

bool timecorr_narrow(struct range *alike, uint64_t value, uint64_t first, uint64_t last)
{
	if (first > last)
		return false;
	if (value < first) {
		alike->last = min_u64(alike->last, first - 1);
		return false;
	}
	if (value > last) {
		alike->first = max_u64(alike->first, last + 1);
		return false;
	}
	alike->first = max_u64(alike->first, first);
	alike->last = min_u64(alike->last, last);
	return true;
}

/* Two straight lines are furthest apart at an end, and each result is rounded. */
uint64_t timecorr_lines_apart(const struct line *a, const struct line *b, struct range values)
{
	uint64_t first = distance_u64(line_at(a, values.first).high, line_at(b, values.first).high);
	uint64_t last = distance_u64(line_at(a, values.last).high, line_at(b, values.last).high);

	return add_capped(max_u64(first, last), 2);
}

static bool narrow_to(struct search *search, uint64_t first, uint64_t last)
{
	return timecorr_narrow(&search->alike, search->value, first, last);
}

static void try_line(struct search *search, struct line line)
{
	if ((search->generation && line.generation && line.generation != search->generation) ||
	    !narrow_to(search, line.first, line.last))
		return;
	if (search->found) {
		uint64_t apart =
			column_ns(search->route->timeline, search->route->to,
				  timecorr_lines_apart(&line, &search->line, search->alike));

		line.error_ns = max_u64(line.error_ns, add_capped(apart, search->line.error_ns));
		line.estimated = true;
		line.ahead = false;
		line.generation = line.generation == search->line.generation ? line.generation : 0;
	}
	search->only_interval = 0;
	search->line = line;
	search->found = true;
}

/* Tries a line that runs through this anchor. */
static void try_through(struct search *search, size_t anchor, struct line line)
{
	line.generation = entry_at(search->route->timeline, anchor)->counter_generation + 1;
	line.ordinal = (uint32_t)anchor;
	try_line(search, line);
}

static void try_within(struct search *search, size_t interval, enum side side)
{
	bool first = !search->found;

	try_through(search, interval - (side == EARLIER),
		    timecorr_line_within(search->route, interval, side, search->value));
	if (first && search->found) {
		search->only_interval = interval;
		search->side = side;
	}
}

/* For values of which it is known only that their results lie between two others. */
static void take_range(struct search *search, uint64_t latest, uint64_t other, uint64_t margin_ns)
{
	const struct route *route = search->route;
	uint64_t width_ns = column_ns(route->timeline, route->to, distance_u64(latest, other));

	try_line(search, (struct line){ .last = UINT64_MAX,
					.start.high = latest,
					.error_ns = add_capped(width_ns, margin_ns),
					.estimated = true });
}

static void try_run(struct search *search, size_t low, size_t high)
{
	const struct timecorr_timeline *timeline = search->route->timeline;
	int from = search->route->from;
	size_t interval;

	if (low == high ||
	    !narrow_to(search, add_capped(anchor_at(timeline, low)->value[from], low > 0),
		       anchor_at(timeline, high)->value[from]))
		return;
	interval = timecorr_timeline_search(timeline, low + 1, high - 1, from, search->value);
	try_within(search, interval, EARLIER);
}

static void try_break(struct search *search, size_t interval)
{
	const struct anchor *a = anchor_at(search->route->timeline, interval - 1);
	const struct anchor *b = anchor_at(search->route->timeline, interval);
	int from = search->route->from;
	uint64_t reach = timecorr_muldiv(add_capped(advance(a, b, RAW), NS_PER_MS),
					 from == TICKS ? MOST_TICKS_PER_NS : MOST_NS_PER_NS, 1);
	uint64_t soon = column_distance(search->route->timeline, from, SOON_AFTER_NS);
	struct line before = search->line;
	bool earlier_wins = advance(a, b, RAW) > LONG_PAUSE_NS &&
			    narrow_to(search, a->value[from], add_capped(a->value[from], soon));

	if (!earlier_wins && narrow_to(search, a->value[from], add_capped(a->value[from], reach)))
		try_within(search, interval, EARLIER);
	if (narrow_to(search, subtract_capped(b->value[from], reach), b->value[from]))
		try_within(search, interval, LATER);
	if (earlier_wins)
		try_within(search, interval, EARLIER);
	/* The anchor's own value is on the line of the interval before, which then wins too. */
	if (earlier_wins && interval > 1 && search->found && !search->only_interval &&
	    narrow_to(search, a->value[from], a->value[from]))
		try_line(search, before);
	if (a->value[from] <= search->value && search->value <= b->value[from])
		search->skipped = interval;
}

static void try_history(struct search *search)
{
	const struct route *route = search->route;
	const struct timecorr_timeline *timeline = route->timeline;
	size_t low = 0;

	for (size_t i = 0; i < timeline->break_count; i++) {
		size_t interval = timeline->breaks[i];

		if (!breaks_route(route, anchor_at(timeline, interval)))
			continue;
		try_run(search, low, interval - 1);
		try_break(search, interval);
		low = interval;
	}
	try_run(search, low, timeline->count - 1);
}

/* A value that a step or a suspend skipped belongs to the time of that break. */
static void take_skipped(struct search *search)
{
	const struct route *route = search->route;
	const struct anchor *a = anchor_at(route->timeline, search->skipped - 1);
	const struct anchor *b = anchor_at(route->timeline, search->skipped);
	/* The bound is taken at the anchor, since all the skipped values must get the same one. */
	uint64_t margin_ns = SUM(
		timecorr_line_within(route, search->skipped, LATER, b->value[route->from]).error_ns,
		advance(a, b, RAW), advance(a, b, RAW));

	take_range(search, b->value[route->to], a->value[route->to], margin_ns);
}

/* Tries the time beyond one end, for values up to `reach` from it. */
static void try_beyond(struct search *search, enum side side, uint64_t reach)
{
	const struct route *route = search->route;
	const struct timecorr_timeline *timeline = route->timeline;
	size_t anchor = side == LATER ? timeline->count - 1 : 0;
	uint64_t edge = anchor_at(timeline, anchor)->value[route->from];

	if (side == LATER
		    ? edge < UINT64_MAX && narrow_to(search, edge + 1, add_capped(edge, reach))
		    : edge > 0 && narrow_to(search, subtract_capped(edge, reach), edge - 1))
		try_through(search, anchor, timecorr_line_beyond(route, side, search->value));
}

static void try_all(struct search *search)
{
	const struct route *route = search->route;
	const struct timecorr_timeline *timeline = route->timeline;
	uint64_t near = route->from == TICKS ? NEAR_END_S * timeline->info.frequency_hz
					     : NEAR_END_S * NS_PER_S;

	if (timeline->has_forgotten && narrow_to(search, timeline->forgotten_low[route->from],
						 timeline->forgotten_high[route->from]))
		take_range(search, timeline->forgotten_high[route->to],
			   timeline->forgotten_low[route->to], 0);
	try_beyond(search, EARLIER, near);
	try_history(search);
	try_beyond(search, LATER, near);
	if (!search->found && search->skipped && !search->generation)
		take_skipped(search);
	if (!search->found) {
		try_beyond(search, EARLIER, UINT64_MAX);
		try_beyond(search, LATER, UINT64_MAX);
	}
}

struct line timecorr_line_find_whole(const struct route *route, uint32_t generation, uint64_t value,
				     struct taper *taper)
{
	struct search search = {
		.route = route, .value = value, .generation = generation, .alike.last = UINT64_MAX
	};

	try_all(&search);
	if (!search.found && generation) {
		search.generation = 0;
		try_all(&search);
		search.line.estimated = true;
		search.only_interval = 0;
	}
	if (!search.found) /* The value is that of the only anchor. */
		try_line(&search, timecorr_line_beyond(route, LATER, value));
	line_clip(&search.line, search.alike.first, search.alike.last);
	if (search.only_interval)
		search.line.tapers = timecorr_taper_find(route, search.only_interval, search.side,
							 &search.line, taper);
	return search.line;
}

struct line timecorr_line_find(const struct route *route, uint32_t generation, uint64_t value)
{
	struct taper taper = { 0 };
	struct line line = timecorr_line_find_whole(route, generation, value, &taper);

	if (line.tapers)
		timecorr_taper_apply(&taper, value, &line);
	return line;
}
