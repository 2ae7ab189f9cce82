/*
 * Chrome's trace format. yajl says where each value is, and the writer copies all other bytes. The
 * reader keeps only the input from an event's first time on, until the event has said enough.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "formats.h"
#include "text/writer.h"

/* yajl keeps a string whole, and scans it from its start for each piece of input. */
#define TOKEN_LIMIT (8 << 20)
/* PyTorch counts from a multiple of this since 1970, which it may state only after the events. */
#define BASE_STEP_NS (7889238 * (uint64_t)NS_PER_S)

enum key {
	TS,
	DUR,
	PH,
	EVENTS,
	SAMPLES,
	SYSTEM,
	BASE,
	OTHER
};

/* A piece of the input by offsets, since the reader moves what it keeps. Unset while `end` is 0. */
struct range {
	uint64_t start, end;
};

struct event {
	struct range ts, dur; /* those that are not yet written */
	bool has_ts, stays;
	char phase;
	struct stamp start;
	uint64_t result;
};

struct trace {
	struct finder *finder;
	struct reader *reader;
	yajl_handle parser;
	/* The offsets of `reader->next`, of the piece being parsed, and past the last token. */
	uint64_t kept, parsed, reached;
	uint64_t counted;          /* the offset up to which `reader->place` has counted lines */
	size_t depth, event_depth; /* the second is 0 outside an array of events */
	enum key key;
	struct event event;
	uint64_t base_ns;
	bool has_base;
};

static struct slice text_of(const struct trace *trace, struct range range)
{
	const char *start = trace->reader->next + (range.start - trace->kept);

	return (struct slice){ start, start + (range.end - range.start) };
}

static struct place place_at(struct trace *trace, uint64_t offset)
{
	if (offset > trace->counted) {
		const struct slice text = text_of(trace, (struct range){ trace->counted, offset });

		for (const char *at = text.start; (at = find_byte(at, text.end, '\n')) < text.end;
		     at++)
			trace->reader->place.line++;
		trace->counted = offset;
	}
	return trace->reader->place;
}

/* A writer of floats gives 1e-05. */
static struct slice without_exponent(struct slice text, enum unit unit, char out[QUOTED_SIZE])
{
	const char *at = text.start;
	char *end;

	while (at < text.end && (is_digit(*at) || *at == '.'))
		at++;
	if (at == text.start || at == text.end || slice_length(text) >= QUOTED_SIZE)
		return text;
	snprintf(out, QUOTED_SIZE, "%.*s", (int)slice_length(text), text.start);

	long double value = strtold(out, &end);

	return !*end && snprintf(out, QUOTED_SIZE, "%.*Lf", (int)unit, value) < QUOTED_SIZE
		       ? slice_of(out)
		       : text;
}

static unsigned decimals_of(const struct trace *trace)
{
	const struct style *style = &trace->finder->style;
	size_t own = trace->event.start.decimals;

	return style->notation == AS_SAME && own < UNIT_US ? (unsigned)own : UNIT_US - style->unit;
}

static bool write_time(const struct trace *trace, struct range old, uint64_t ns)
{
	unsigned decimals = decimals_of(trace);
	char text[2 * FORMAT_SIZE], *end = format_integer(text, ns / 1000);

	if (decimals)
		end = format_field(end, '.', ns % 1000 / powers_of_ten[UNIT_US - decimals],
				   decimals);
	return writer_replace(text_of(trace, old), (struct slice){ text, end });
}

static bool convert_start(struct trace *trace, struct place place)
{
	struct finder *finder = trace->finder;
	struct event *event = &trace->event;
	struct stamp *start = &event->start;
	uint64_t usual_base_ns = finder->rules.first / BASE_STEP_NS * BASE_STEP_NS;
	struct result result;
	char number[QUOTED_SIZE];

	if (!finder_read(
		    finder,
		    without_exponent(text_of(trace, event->ts), finder->rules.fractional, number),
		    place, start))
		return false;
	if (start->is_date || (!event->phase && !finder->has_format && trace->event_depth == 2))
		return fail_at(place, "this is no event of Chrome's trace format; give --pattern");
	start->text = text_of(trace, event->ts);
	if ((event->stays = event->phase == 'M' && !start->value))
		return true;
	if (!trace->has_base && !finder->has_stamp && is_wall_clock(finder->rules.clock) &&
	    is_recorded(&finder->rules, start->value + usual_base_ns))
		trace->base_ns = usual_base_ns;
	start->value += trace->base_ns;
	if (!finder_convert(finder, start, place, &result))
		return false;
	event->result = result.value - result.value % powers_of_ten[UNIT_US - decimals_of(trace)];
	return true;
}

/* Both ends are converted, so that a span stays inside its caller when the clocks' rates differ. */
static bool convert_duration(struct trace *trace, struct place place, uint64_t *ns)
{
	const struct event *event = &trace->event;
	const struct slice text = text_of(trace, event->dur);
	const struct stamp_rules rules = { .whole = event->start.unit,
					   .fractional = event->start.unit };
	struct result result;
	struct stamp end;
	char number[QUOTED_SIZE];

	if (stamp_parse(without_exponent(text, rules.whole, number), &rules, &end).form !=
		    STAMP_VALID ||
	    end.is_date || __builtin_add_overflow(end.value, event->start.value, &end.value))
		return fail_at(place, "%s is not a duration", QUOTED(text));
	end.text = text;
	if (!converter_run(&trace->finder->converter, &end, place, &result))
		return false;
	if (result.value < event->result)
		return fail_at(place,
			       "the %s clock was set back during the span of %s; convert to "
			       "another",
			       trace->finder->converter.to.name, QUOTED(text));
	*ns = result.value - event->result;
	return true;
}

/* Writes what can be written: "dur" needs "ts", and that needs "ph" or the end of the event. */
static bool write_event(struct trace *trace, bool has_ended)
{
	struct event *event = &trace->event;
	const struct range ts = event->ts, dur = event->dur;
	uint64_t duration_ns = 0;

	if (!event->has_ts || !(event->phase || has_ended) || !(ts.end || dur.end))
		return true;

	const struct place place = place_at(trace, ts.end ? ts.start : dur.start);

	if (ts.end && !convert_start(trace, place))
		return false;

	/* A duration of 0 stays 0, and -1 marks a span that had not ended. */
	bool has_dur = dur.end && !event->stays && !slice_equals(text_of(trace, dur), "0") &&
		       *text_of(trace, dur).start != '-';

	if (has_dur && !convert_duration(trace, place, &duration_ns))
		return false;
	event->ts = event->dur = (struct range){ 0 };
	return (!has_dur || dur.start > ts.start || write_time(trace, dur, duration_ns)) &&
	       (!ts.end || event->stays || write_time(trace, ts, event->result)) &&
	       (!has_dur || dur.start < ts.start || write_time(trace, dur, duration_ns));
}

/* The results count from the new clock's zero, so the base becomes 0. */
static bool read_base(struct trace *trace, struct range range)
{
	const struct slice text = text_of(trace, range);
	struct stamp base;

	if (stamp_parse(text, &(struct stamp_rules){ 0 }, &base).form != STAMP_VALID ||
	    (trace->finder->has_stamp && base.value != trace->base_ns))
		return fail_at(place_at(trace, range.start),
			       "the events count from %s; move baseTimeNanoseconds before them",
			       QUOTED(text));
	trace->base_ns = base.value;
	trace->has_base = true;
	return writer_replace(text, slice_of("0"));
}

/* Notes how far the parser is. Returns the key of the value there, which is then used up. */
static enum key advance(struct trace *trace)
{
	enum key key = trace->key;

	trace->reached = trace->parsed + yajl_get_bytes_consumed(trace->parser);
	trace->key = OTHER;
	return key;
}

static int take_value(struct trace *trace, struct slice value, bool is_string)
{
	enum key key = advance(trace);
	const struct range range = { trace->reached - is_string - slice_length(value),
				     trace->reached - is_string };

	if (key == SYSTEM && slice_length(value))
		return fail_at(place_at(trace, trace->reached),
			       "systemTraceEvents holds ftrace's text, whose stamps would stay on "
			       "the old clock; take it out, and convert it with --format ftrace");
	if (key == PH && slice_length(value))
		trace->event.phase = *value.start;
	if (key != TS && key != DUR && key != BASE)
		return key != PH || write_event(trace, false);
	if (!slice_length(value) ||
	    memcmp(text_of(trace, range).start, value.start, slice_length(value)) != 0)
		return fail_at(place_at(trace, trace->reached), "%s is not a time", QUOTED(value));
	if (key == BASE)
		return !is_wall_clock(trace->finder->rules.clock) || read_base(trace, range);
	if (key == TS ? trace->event.has_ts : trace->event.dur.end != 0)
		return fail_at(place_at(trace, range.start), "an event has the same key twice");
	*(key == TS ? &trace->event.ts : &trace->event.dur) = range;
	trace->event.has_ts |= key == TS;
	return write_event(trace, false);
}

static int on_number(void *trace, const char *text, size_t length)
{
	return take_value(trace, (struct slice){ text, text + length }, false);
}

static int on_string(void *trace, const unsigned char *text, size_t length)
{
	return take_value(trace, (struct slice){ (const char *)text, (const char *)text + length },
			  true);
}

static int on_null(void *trace)
{
	advance(trace);
	return true;
}

static int on_boolean(void *trace, int value)
{
	(void)value;
	return on_null(trace);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
	static const char *const names[] = { "ts",
					     "dur",
					     "ph",
					     "traceEvents",
					     "samples",
					     "systemTraceEvents",
					     "baseTimeNanoseconds" };
	const struct slice name = { (const char *)text, (const char *)text + length };
	struct trace *trace = context;
	enum key key = trace->depth == 1 ? EVENTS : TS, end = trace->depth == 1 ? OTHER : EVENTS;

	advance(trace);
	for (; key < end && (trace->depth == 1 || trace->depth == trace->event_depth); key++)
		if (length && *name.start == *names[key] && slice_equals(name, names[key]))
			trace->key = key;
	return true;
}

static bool refuse_nesting(struct trace *trace)
{
	return fail_at(place_at(trace, trace->reached),
		       "an event or its time is nested, as in no Chrome trace; give --pattern");
}

static int on_object(void *context)
{
	struct trace *trace = context;

	trace->depth++;
	return advance(trace) > DUR || refuse_nesting(trace);
}

static int on_array(void *context)
{
	struct trace *trace = context;
	enum key key = advance(trace);

	if (key <= DUR || trace->depth + 1 == trace->event_depth)
		return refuse_nesting(trace);
	if (++trace->depth == 1 || key == EVENTS || key == SAMPLES)
		trace->event_depth = trace->depth + 1;
	/* A trace may have no event with a time, but other JSON must not pass for one. */
	if (key == EVENTS || (trace->depth == 1 && trace->finder->has_format))
		trace->finder->has_text = false;
	return true;
}

static int on_end(void *context)
{
	struct trace *trace = context;
	bool goes_on = trace->depth != trace->event_depth || write_event(trace, true);

	advance(trace);
	if (trace->depth == trace->event_depth)
		trace->event = (struct event){ 0 };
	if (--trace->depth + 1 < trace->event_depth)
		trace->event_depth = 0;
	return goes_on;
}

static bool check_status(struct trace *trace, yajl_status status, uint64_t offset)
{
	if (status != yajl_status_error)
		return status == yajl_status_ok;

	unsigned char *error = yajl_get_error(trace->parser, 0, NULL, 0);
	const char *why = error ? (const char *)error : "";

	fail_at(place_at(trace, offset),
		"at byte %" PRIu64 ": %.*s; a Chrome trace is one JSON value, and JSON lines need "
		"--pattern",
		offset, (int)strcspn(why, "\n"), why);
	yajl_free_error(trace->parser, error);
	return false;
}

/* Parses what is new in the reader, and writes all that no later input can change. */
static bool convert_piece(struct trace *trace)
{
	struct reader *reader = trace->reader;
	const struct event *event = &trace->event;
	uint64_t end = trace->kept + (uint64_t)(reader->end - reader->next);
	const struct slice piece = text_of(trace, (struct range){ trace->parsed, end });

	writer_resume(reader->next);

	yajl_status status =
		yajl_parse(trace->parser, (const unsigned char *)piece.start, slice_length(piece));

	if (!check_status(trace, status, trace->parsed + yajl_get_bytes_consumed(trace->parser)))
		return false;
	trace->parsed = end;

	uint64_t done =
		trace->key == TS || trace->key == DUR || trace->key == BASE ? trace->reached : end;

	if (event->ts.end)
		done = event->ts.start;
	if (event->dur.end && event->dur.start < done)
		done = event->dur.start;

	const struct place place = place_at(trace, done);

	if (end - trace->reached > TOKEN_LIMIT)
		return fail_at(place, "a string is longer than 8 MiB");
	if (end - done > RECORD_LIMIT)
		return fail_at(place, "an event has over 1 MiB between its ts, dur and ph");
	reader->next += done - trace->kept;
	trace->kept = done;
	return writer_flush(reader->next);
}

bool chrome_is_ahead(struct reader *reader)
{
	static struct pattern unclear = { .source = "^(?:\xef|\xef\xbb|(?:" UTF8_MARK
						    ")?\\s*+[[{]?\\s*+)\\z" };
	static struct pattern json = { .source = "^(?:" UTF8_MARK
						 ")?\\s*+(?:\\[\\s*+\\{|\\{\\s*+\")" };

	while (!reader->at_end && reader->end - reader->next < READ_SIZE &&
	       pattern_matches(&unclear, (struct slice){ reader->next, reader->end }))
		if (!reader_fill(reader))
			return false;
	return pattern_matches(&json, (struct slice){ reader->next, reader->end });
}

static bool convert_trace(struct trace *trace)
{
	struct reader *reader = trace->reader;

	if (reader->end - reader->next >= 3 && memcmp(reader->next, UTF8_MARK, 3) == 0)
		trace->parsed = 3;
	while (convert_piece(trace) && !reader->at_end && reader_fill(reader))
		continue;
	if (has_failed())
		return false;
	/* The format lets an array lack its closing bracket, for a writer that was killed. */
	if (!(trace->depth == 1 && trace->event_depth == 2) && (trace->depth || !trace->reached))
		return fail_at(reader->place, "the trace is cut short");
	if (trace->base_ns && !trace->has_base)
		return fail_at(reader->place, "the events do not count from 1970; check --from");
	return true;
}

bool chrome_convert(struct finder *finder, struct reader *reader)
{
	static const yajl_callbacks callbacks = { .yajl_null = on_null,
						  .yajl_boolean = on_boolean,
						  .yajl_number = on_number,
						  .yajl_string = on_string,
						  .yajl_start_map = on_object,
						  .yajl_map_key = on_key,
						  .yajl_end_map = on_end,
						  .yajl_start_array = on_array,
						  .yajl_end_array = on_end };
	const struct style *style = &finder->style;
	struct trace trace = { .finder = finder, .reader = reader, .key = OTHER };

	if (style->notation == AS_ISO || (style->unit != UNIT_NS && style->unit != UNIT_US) ||
	    style->with_error || style->clock == TIMECORR_TICKS || finder->prefixes ||
	    finder->skip.source)
		return fail_at(
			reader->place,
			"a Chrome trace counts microseconds, so it goes with no --as but us or "
			"same, and not with --error, --prefix, --skip or --to ticks; other "
			"JSON needs --pattern");
	finder_set_format(finder, &chrome_format);
	finder->rules.fractional = finder->rules.whole;
	finder->has_text = true;
	converter_find_recording(&finder->converter, &finder->rules);
	if (!(trace.parser = yajl_alloc(&callbacks, NULL, &trace)))
		return fail_at(reader->place, "out of memory");
	yajl_config(trace.parser, yajl_dont_validate_strings, 1);

	bool done = convert_trace(&trace);

	yajl_free(trace.parser);
	return done;
}

const struct format chrome_format = {
	.name = "chrome",
	.advice = "a Chrome trace has them in traceEvents, and other JSON needs --pattern",
	.unit = UNIT_US,
};
