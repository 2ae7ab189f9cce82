/* Reads records in a settled layout. */
#include "layout.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "log.h"

/* A whole number this many times below a neighbour with a fraction is unlikely to count ns. */
#define UNIT_GAP 10000

void layout_init(struct layout *layout, unsigned column, char separator, bool takes_seconds)
{
	*layout = (struct layout){ .column = column,
				   .separators = { separator },
				   .takes_seconds = takes_seconds };
	if (!separator)
		memcpy(layout->separators, SEPARATORS, sizeof(SEPARATORS));
}

const char *layout_quoting(const struct layout *layout)
{
	if (layout->kind > LAYOUT_TABLE || layout->separators[0] == ' ')
		return NULL;
	return layout->separators[1] ? "\t;," : layout->separators;
}

enum outcome layout_fail(struct layout *layout, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(layout->fault, sizeof(layout->fault), format, arguments);
	va_end(arguments);
	return FAULT;
}

static enum outcome find_in_table(struct layout *layout, struct span row, struct span *text)
{
	if (table_field(row, layout->separators[0], layout_column(layout), text))
		return text->start < text->end ? FOUND : NOTHING;
	return layout_fail(layout,
			   "%s has no column %u, with %ss between columns as on line %" PRIu64
			   "; check --column and --separator",
			   QUOTED(row), layout_column(layout),
			   separator_name(layout->separators[0]), layout->settled_on_line);
}

/* Call chains, source lines and the rest of a long message are indented. */
static enum outcome lacks_stamp(struct layout *layout, struct span line)
{
	if (is_blank(*line.start))
		return NOTHING;
	return layout_fail(layout,
			   "%s has no stamp like that of line %" PRIu64
			   "; remove the line, or start it with '# ' to let it pass",
			   QUOTED(line), layout->settled_on_line);
}

static enum outcome find_in_samples(struct layout *layout, struct span line, struct span *text)
{
	struct span rival, named;

	if (*line.start == '\t' || !log_find_sample(line, line.start, text))
		return lacks_stamp(layout, line);
	if (!log_may_be_name(line, *text) || !log_find_sample(line, text->end + 1, &rival))
		return FOUND;
	if (layout->column && table_field(line, ' ', layout->column, &named) &&
	    (named.start == text->start || named.start == rival.start)) {
		*text = named;
		return FOUND;
	}
	return layout_fail(layout,
			   "either %s or %s could be the stamp; name it with --column, or leave "
			   "out the command's name with 'perf script -F -comm'",
			   QUOTED(*text), QUOTED(rival));
}

/* Spreadsheets write 12.0 seconds as 12, which alone would mean 12 ns. */
static enum outcome check_unit(struct layout *layout, const struct stamp *stamp, uint64_t line)
{
	if (stamp->has_fraction && !layout->takes_seconds)
		return layout_fail(layout, "%s has a fraction, and ticks are whole; check --from",
				   QUOTED(stamp->text));
	if (stamp->value == 0)
		return FOUND;
	if (stamp->has_fraction != layout->last_had_fraction && layout->last_line) {
		uint64_t whole = stamp->has_fraction ? layout->last_value : stamp->value;
		uint64_t seconds_ns = stamp->has_fraction ? stamp->value : layout->last_value;

		if (whole < seconds_ns / UNIT_GAP)
			return layout_fail(layout,
					   "'%" PRIu64 "' on line %" PRIu64 " counts ns, yet line "
					   "%" PRIu64 " has seconds; if it means seconds, write "
					   "'%" PRIu64 ".0'",
					   whole, stamp->has_fraction ? layout->last_line : line,
					   stamp->has_fraction ? line : layout->last_line, whole);
	}
	layout->last_value = stamp->value;
	layout->last_line = line;
	layout->last_had_fraction = stamp->has_fraction;
	return FOUND;
}

enum outcome layout_find(struct layout *layout, const struct record *record, struct stamp *stamp)
{
	struct span line = record->text, text;
	enum outcome outcome;

	if (skip_blanks(line.start, line.end) == line.end || is_comment(line))
		return NOTHING;
	if (layout->kind == LAYOUT_UNSETTLED) {
		outcome = layout_settle(layout, record);
		if (outcome != FOUND)
			return outcome;
		layout->settled_on_line = record->line;
	}

	if (layout->kind == LAYOUT_TABLE)
		outcome = find_in_table(layout, line, &text);
	else if (layout->kind == LAYOUT_SAMPLES)
		outcome = find_in_samples(layout, line, &text);
	else
		outcome = log_find_bracketed(line, &text) ? FOUND : lacks_stamp(layout, line);
	if (outcome != FOUND)
		return outcome;

	enum stamp_form form = stamp_parse(text, stamp);

	if (form == STAMP_VALID)
		return check_unit(layout, stamp, record->line);
	if (layout->kind != LAYOUT_TABLE || record->line == layout->settled_on_line)
		return layout_fail(layout, "%s %s", QUOTED(text), stamp_explain(form));
	return layout_fail(layout, "%s %s (line %" PRIu64 " set the --separator to %s)",
			   QUOTED(text), stamp_explain(form), layout->settled_on_line,
			   separator_name(layout->separators[0]));
}
