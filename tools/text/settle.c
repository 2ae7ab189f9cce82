/* Tells the layout from the first record with a stamp, or says why it cannot be told. */
#include <inttypes.h>

#include "layout.h"
#include "log.h"

/* Titles and headers. More lines than this without a stamp mean a wrong column. */
#define HEADING_LIMIT 32
/* No process id, with which a line of perf script may start, is longer. */
#define PID_DIGITS 7

/* The stamp's column under one separator. */
struct reading {
	struct stamp stamp;
	enum stamp_form form;
	char separator;
	bool matches_heading;
};

static enum outcome fail_for_want_of_stamps(struct layout *layout)
{
	return layout_fail(layout,
			   "found no stamp in column %u, up to %s on line %" PRIu64
			   "; name the stamps' column with --column N",
			   layout_column(layout), layout->heading, layout->heading_line);
}

bool layout_finish(struct layout *layout)
{
	if (layout->kind != LAYOUT_UNSETTLED || !layout->headings)
		return true;
	fail_for_want_of_stamps(layout);
	return false;
}

static enum outcome take_heading(struct layout *layout, const struct record *record)
{
	for (size_t i = 0; layout->separators[i]; i++)
		layout->heading_widths[i] = table_width(record->text, layout->separators[i]);
	format_quoted(layout->heading, record->text);
	layout->heading_line = record->line;
	return ++layout->headings > HEADING_LIMIT ? fail_for_want_of_stamps(layout) : NOTHING;
}

/* Reads the row with each separator that it holds. Returns how many readings have the column. */
static size_t read_row(const struct layout *layout, struct span row, struct reading *readings)
{
	size_t count = 0;

	for (size_t i = 0; layout->separators[i]; i++) {
		struct reading *reading = &readings[count];
		char separator = layout->separators[i];
		unsigned width = table_width(row, separator);
		struct span field;

		/* A single column is read with the last separator only. */
		if ((width == 1 && layout->separators[i + 1]) ||
		    !table_field(row, separator, layout_column(layout), &field))
			continue;
		reading->separator = separator;
		reading->form = stamp_parse(field, &reading->stamp);
		reading->matches_heading = width == layout->heading_widths[i];
		count++;
	}
	return count;
}

static bool is_plausible(const struct layout *layout, const struct reading *reading)
{
	if (reading->form == STAMP_VALID)
		return layout->takes_seconds || !reading->stamp.has_fraction;
	return reading->form == STAMP_GROUPED;
}

static bool is_same(struct span a, struct span b)
{
	return a.start == b.start && a.end == b.end;
}

/* Picks the reading that finds a stamp. Where they find different ones, the header decides. */
static enum outcome choose(struct layout *layout, const struct reading *readings, size_t count,
			   const struct reading **chosen)
{
	const struct reading *first = NULL, *rival = NULL;

	for (const struct reading *reading = readings; reading < readings + count; reading++) {
		bool plausible = is_plausible(layout, reading);

		if (reading->matches_heading &&
		    (plausible || (reading->form != STAMP_WORD && reading->separator != ' '))) {
			*chosen = reading;
			return FOUND;
		}
		if (plausible && !first)
			first = reading;
		else if (plausible && !rival && !is_same(first->stamp.text, reading->stamp.text))
			rival = reading;
	}
	*chosen = first;
	if (!rival)
		return first ? FOUND : NOTHING;
	return layout_fail(layout,
			   "the stamp is %s with --separator %s, but %s with --separator %s; "
			   "choose one",
			   QUOTED(first->stamp.text), separator_name(first->separator),
			   QUOTED(rival->stamp.text), separator_name(rival->separator));
}

/* The first column is only a default, so it must not look like a row number beside a stamp. */
static enum outcome check_first_column(struct layout *layout, struct span row,
				       const struct reading *reading)
{
	struct fields fields = fields_of(row, reading->separator);
	const struct stamp *first = &reading->stamp;
	struct span field;

	for (unsigned column = 1; fields_next(&fields, &field); column++) {
		struct stamp other;

		if (stamp_parse(field, &other) == STAMP_VALID && other.value > first->value &&
		    span_length(field) > span_length(first->text))
			return layout_fail(layout,
					   "the stamp is %s with --column 1, but %s with --column "
					   "%u; choose one",
					   QUOTED(first->text), QUOTED(field), column);
	}
	return FOUND;
}

static enum outcome settle_table(struct layout *layout, struct span row,
				 const struct reading *reading)
{
	if (!layout->column && reading->form == STAMP_VALID &&
	    check_first_column(layout, row, reading) == FAULT)
		return FAULT;
	layout->kind = LAYOUT_TABLE;
	layout->separators[0] = reading->separator;
	layout->separators[1] = '\0';
	return FOUND;
}

/* The padding of a short stamp makes its bracket a column of its own, and either may be named. */
static bool names_bracketed(struct span line, struct span named, struct span stamp)
{
	return named.start < stamp.end && skip_blanks(named.end, line.end) >= stamp.start;
}

/* A named column may also skip a first match that is part of a command's name. */
static bool names_sample(struct span line, struct span named, struct span *stamp)
{
	if (log_may_be_name(line, *stamp) && named.start > stamp->start)
		log_find_sample(line, named.start, stamp);
	return named.start == stamp->start;
}

/* The kind of log that the line belongs to, if the options allow it, with its stamp. */
static enum layout_kind recognise_log(const struct layout *layout, struct span line,
				      struct span *stamp)
{
	struct span bracketed, named = { 0 };

	if (!strchr(layout->separators, ' ') ||
	    (layout->column && !table_field(line, ' ', layout->column, &named)))
		return LAYOUT_UNSETTLED;

	bool has_sample = log_find_sample(line, line.start, stamp);

	if (log_find_bracketed(line, &bracketed) &&
	    (!has_sample || bracketed.start < stamp->start)) {
		*stamp = bracketed;
		if (!layout->column || names_bracketed(line, named, bracketed))
			return LAYOUT_BRACKETED;
	} else if (has_sample && (!layout->column || names_sample(line, named, stamp))) {
		return LAYOUT_SAMPLES;
	}
	return LAYOUT_UNSETTLED;
}

/* For a line that reads both as a log and as a row: FOUND for a log, NOTHING for a row. */
static enum outcome prefer_log(struct layout *layout, struct span marked, const struct reading *row)
{
	bool may_be_pid = span_length(row->stamp.text) <= PID_DIGITS;

	if (row->separator == ' ' && (may_be_pid || is_same(row->stamp.text, marked)))
		return FOUND;
	if (row->separator != ' ' && (!may_be_pid || row->matches_heading || layout->column))
		return NOTHING;
	return layout_fail(layout, "either %s or %s could be the stamp; name it with --column",
			   QUOTED(row->stamp.text), QUOTED(marked));
}

enum outcome layout_settle(struct layout *layout, const struct record *record)
{
	struct reading readings[sizeof(SEPARATORS)];
	const struct reading *chosen;
	struct span row = record->text, marked;
	size_t count = read_row(layout, row, readings);
	enum layout_kind log = recognise_log(layout, row, &marked);

	if (choose(layout, readings, count, &chosen) == FAULT)
		return FAULT;
	if (log != LAYOUT_UNSETTLED) {
		enum outcome outcome = chosen ? prefer_log(layout, marked, chosen) : FOUND;

		if (outcome == FOUND)
			layout->kind = log;
		if (outcome != NOTHING)
			return outcome;
	}
	if (chosen)
		return settle_table(layout, row, chosen);
	if (span_holds(row, '\0'))
		return layout_fail(layout,
				   "%s has NUL bytes and no stamp, as UTF-16 and binary files do; "
				   "the input must be text in UTF-8 or the like",
				   QUOTED(row));
	/* A damaged first stamp must not pass for a heading. Reading it names its fault. */
	if (count && readings[0].form != STAMP_WORD &&
	    (readings[0].separator != ' ' || readings[0].form != STAMP_MALFORMED ||
	     layout_column(layout) == 1))
		return settle_table(layout, row, &readings[0]);
	return take_heading(layout, record);
}
