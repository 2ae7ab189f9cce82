#include "table.h"

#include <inttypes.h>

#define DAY_LENGTH (sizeof("2026-01-31") - 1)

const char *separator_name(char separator)
{
	static const char *const names[] = { "tab", "semicolon", "comma", "space" };
	static const char separators[] = SEPARATORS;

	return names[strchr(separators, separator) - separators];
}

/* A long number may stand in brackets, as any field may in quotes. */
static bool is_enclosed(struct slice field)
{
	char first = *field.start, last = field.end[-1];

	if ((first == '(' && last == ')') || (first == '[' && last == ']'))
		return slice_length(field) - 2 > PID_DIGITS &&
		       slice_length(field) - 2 == strspn(field.start + 1, "0123456789.");
	return first == last && (first == '"' || first == '\'');
}

bool next_field(struct slice *rest, char separator, struct slice *field)
{
	const char *at = rest->start, *end = rest->end;

	while (at && at < end && (*at == ' ' || (*at == '\t' && separator != '\t')))
		at++;
	if (!at || (at == end && separator == ' '))
		return false;
	field->start = at;
	if (at < end && *at == '"' && find_closing_quote(at, end) < end)
		at = find_closing_quote(at, end);
	field->end = find_byte(at, end, separator);
	if (separator == ' ')
		field->end = find_byte(at, field->end, '\t');
	rest->start = field->end == end ? NULL : field->end + 1;

	*field = trim(*field);
	if (slice_length(*field) < 2)
		return true;
	if (is_enclosed(*field))
		*field = trim((struct slice){ field->start + 1, field->end - 1 });
	else
		field->end -= field->end[-1] == ':';
	return true;
}

unsigned count_fields(struct slice line, char separator)
{
	struct slice field;
	unsigned count = 0;

	while (next_field(&line, separator, &field))
		count++;
	return count;
}

bool table_field(const struct table *table, struct slice line, char separator, struct slice *field)
{
	struct slice time;

	for (unsigned left = table->column ? table->column : 1; left; left--)
		if (!next_field(&line, separator, field))
			return false;
	/* A date may have a space between its day and its time. */
	if (separator == ' ' && slice_length(*field) == DAY_LENGTH && field->start[4] == '-' &&
	    next_field(&line, separator, &time))
		field->end = time.end;
	return true;
}

bool table_is_count(const struct table *table, char separator, struct slice line,
		    const struct stamp *stamp)
{
	return separator == ' ' && table->column > 1 && !stamp->decimals &&
	       stamp->text.end < trim(line).end && slice_length(stamp->text) <= PID_DIGITS &&
	       stamp->value < table->earliest;
}

bool table_try(const struct table *table, const struct record *record,
	       const struct stamp_rules *rules, struct row *row)
{
	struct row first = { 0 }, found = { 0 }, rival = { 0 };

	for (const char *separator = table->separators; *separator; separator++) {
		unsigned width = count_fields(record->text, *separator);
		struct slice field;

		/* A single column is read with the last separator only. */
		if ((width == 1 && separator[1]) ||
		    !table_field(table, record->text, *separator, &field))
			continue;
		row->separator = *separator;
		row->form = stamp_parse(field, rules, &row->stamp).form;
		if (row->form == STAMP_VALID &&
		    table_is_count(table, *separator, record->text, &row->stamp))
			continue;
		row->matches_heading =
			width == table->heading_widths[separator - table->separators];

		bool is_number = row->form == STAMP_VALID || row->form == STAMP_GROUPED;

		if (row->matches_heading &&
		    (is_number || (row->form != STAMP_WORD && *separator != ' ')))
			return true;
		if (!first.separator)
			first = *row;
		if (is_number && !found.separator)
			found = *row;
		else if (is_number && !rival.separator &&
			 (found.stamp.text.start != field.start ||
			  found.stamp.text.end != field.end))
			rival = *row;
	}
	if (rival.separator)
		return fail_at(record->place,
			       "the stamp is %s with --separator %s, but %s with --separator %s; "
			       "choose one",
			       QUOTED(found.stamp.text), separator_name(found.separator),
			       QUOTED(rival.stamp.text), separator_name(rival.separator));
	*row = found.separator ? found : first;
	/* A damaged first stamp must not pass for a heading, nor a word of a title for a stamp. */
	if (row->form == STAMP_WORD ||
	    (row->form == STAMP_MALFORMED && row->separator == ' ' && table->column > 1))
		row->separator = 0;
	return true;
}

bool table_begin(struct table *table, const struct record *record, const struct stamp_rules *rules,
		 const struct row *row)
{
	const struct stamp *stamp = &row->stamp;
	struct slice rest = record->text, field;
	struct stamp other;

	table->separators[0] = row->separator;
	table->separators[1] = '\0';
	if (row->form != STAMP_VALID)
		return true;

	/* The first column is only a default, so it must not look like a row number. */
	for (unsigned i = 1; !table->column && next_field(&rest, row->separator, &field); i++)
		if (stamp_parse(field, rules, &other).form == STAMP_VALID && !other.is_date &&
		    other.value > stamp->value && slice_length(field) > slice_length(stamp->text))
			return fail_at(record->place,
				       "the stamp is %s with --column 1, but %s with --column %u; "
				       "choose one",
				       QUOTED(stamp->text), QUOTED(field), i);
	return true;
}

bool table_check_quotes(const struct table *table, const struct record *record,
			const struct stamp_rules *rules, struct slice stamp)
{
	struct place place = record->place;
	struct slice line = { record->text.start, NULL }, field;

	for (bool starts_as_row = false; line.end != record->text.end; place.line++) {
		line.end = find_line_end(line.start, record->text.end);

		bool is_row = table_field(table, line, table->separators[0], &field) &&
			      slice_length(field) <= slice_length(stamp) + 1 &&
			      slice_length(stamp) <= slice_length(field) + 1 &&
			      is_stamp(field, rules);

		starts_as_row |= is_row && line.start == record->text.start;
		if (is_row && starts_as_row && line.end == record->text.end)
			return fail_at(record->place,
				       "a quote opens here and closes on line %" PRIu64
				       ", a row too; "
				       "remove it if it is a stray one, or give --pattern",
				       place.line);
		if (is_row && field.start != stamp.start)
			warn_of_lookalike(place, field, "it stands inside a quoted field");
		if (line.end < record->text.end)
			line.start = line.end + (memcmp(line.end, "\r\n", 2) == 0 ? 2 : 1);
	}
	return true;
}
