#include "table.h"

#include <inttypes.h>

#include "formats.h"
#include "stamp/date.h"
#include "stamp/unit.h"

/* No process id, CPU number or bucket of a histogram in brackets is longer. */
#define PID_DIGITS 7

/* A line as the first row of a table. */
struct row {
	char separator; /* 0 if it is none */
	unsigned column;
	struct slice field;
	enum stamp_form form;
};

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

/* Takes the next field off `rest`, whose start is NULL after the last one. */
static bool next_field(struct slice *rest, char separator, struct slice *field)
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

static unsigned count_fields(struct slice line, char separator)
{
	struct slice field;
	unsigned count = 0;

	while (next_field(&line, separator, &field))
		count++;
	return count;
}

/* Between spaces a date takes up several columns, and may stand in brackets. */
static struct slice with_date(struct slice field, struct slice line, char separator)
{
	if (field.start == field.end || (separator != ' ' && *field.start != '['))
		return field;

	const struct slice date = date_at((struct slice){
		field.start + (*field.start == '['), separator == ' ' ? line.end : field.end });

	return slice_length(date) && (date.end == line.end || strchr(" \t,:|]", *date.end)) ? date
											    : field;
}

bool table_field(struct slice line, unsigned column, char separator, struct slice *field)
{
	struct slice rest = line;

	do
		if (!next_field(&rest, separator, field))
			return false;
	while (--column);
	*field = with_date(*field, line, separator);
	return true;
}

/* The first column but `except` whose field passes the test, or else 0. */
static unsigned find_column(const struct finder *finder, struct slice line, char separator,
			    unsigned except, bool (*test)(const struct finder *, struct slice))
{
	struct slice rest = line, field;

	for (unsigned column = 1; next_field(&rest, separator, &field); column++)
		if (column != except && test(finder, with_date(field, line, separator)))
			return column;
	return 0;
}

static bool matches_heading(const struct table *table, struct slice line, const char *separator)
{
	return count_fields(line, *separator) ==
	       table->heading_widths[separator - table->separators];
}

bool table_has_own_stamp(const struct finder *finder, struct slice line, const char *end)
{
	struct slice field;

	for (const char *separator = finder->table.separators; *separator && *separator != ' ';
	     separator++) {
		unsigned column = find_column(finder, line, *separator, 0, finder_suspects);

		if (count_fields(line, *separator) > 1 &&
		    table_field(line, column ? column : 1, *separator, &field) &&
		    ((column && field.end < end) ||
		     (finder_is_near(finder, field) &&
		      matches_heading(&finder->table, line, separator))))
			return true;
	}
	return false;
}

/* A log's banner may have a comma, so no heading settles "12:00:00,404 Gone". */
static bool cuts_date(struct slice line, struct slice field)
{
	const char *end = date_at((struct slice){ field.start, line.end }).end;

	return end > field.end && end < line.end && *end != ',';
}

/* Finds the separator under which a line has a stamp, or else a damaged one. Two are a failure. */
static bool try_separators(const struct finder *finder, const struct record *record,
			   struct row *row)
{
	const struct table *table = &finder->table;
	const struct slice line = record->text;
	struct row first = { 0 }, found = { 0 }, rival = { 0 };
	struct stamp stamp;

	for (const char *separator = table->separators; *separator; separator++) {
		*row = (struct row){ *separator, table->column, .form = STAMP_WORD };
		if (!row->column)
			row->column = find_column(finder, line, *separator, 0, finder_suspects);
		row->column += !row->column;
		/* A single column is read with the last separator only. */
		if ((separator[1] && count_fields(line, *separator) == 1) ||
		    !table_field(line, row->column, *separator, &row->field))
			continue;
		row->form = stamp_parse(row->field, &finder->rules, &stamp).form;

		bool is_number =
			row->form == STAMP_VALID || row->form == STAMP_GROUPED || stamp.is_date;

		if (matches_heading(table, line, separator) &&
		    !cuts_date(line, found.separator ? found.field : row->field) &&
		    (is_number || (row->form != STAMP_WORD && *separator != ' ')))
			return true;
		if (!first.separator)
			first = *row;
		if (is_number && !found.separator)
			found = *row;
		else if (is_number && !rival.separator &&
			 (found.field.start != row->field.start ||
			  found.field.end != row->field.end))
			rival = *row;
	}
	if (rival.separator)
		return fail_at(record->place,
			       "the stamp is %s with --separator %s, but %s with --separator %s; "
			       "choose one",
			       QUOTED(found.field), separator_name(found.separator),
			       QUOTED(rival.field), separator_name(rival.separator));
	*row = found.separator ? found : first;
	/* A damaged first stamp must not pass for a heading, nor a word of a title for a stamp. */
	if (row->form == STAMP_WORD ||
	    (row->form == STAMP_MALFORMED && row->separator == ' ' && row->column > 1))
		row->separator = 0;

	return true;
}

/* Unless the user named the column, no other may hold a stamp as well. */
static bool check_rival(const struct record *record, const struct row *row, unsigned rival)
{
	struct slice field;

	if (!rival || !table_field(record->text, rival, row->separator, &field))
		return true;
	return fail_at(record->place,
		       "the stamp is %s with --column %u, but %s with --column %u; choose one",
		       QUOTED(row->field), row->column, QUOTED(field), rival);
}

static unsigned find_first_rival(const struct finder *finder, struct slice line,
				 const struct row *row)
{
	struct slice first = line;

	if (!finder_is_near(finder, row->field) && !finder_suspects(finder, row->field))
		return find_column(finder, line, row->separator, row->column, finder_is_near);
	table_field(line, 1, row->separator, &first);
	if (row->column > 1 && finder_is_near(finder, first))
		return 1;
	return find_column(finder, line, row->separator, row->column, finder_suspects);
}

static bool is_recorded_field(const struct finder *finder, struct slice field)
{
	struct stamp stamp;

	return slice_length(field) && is_digit(*field.start) &&
	       stamp_parse(field, &finder->rules, &stamp).form == STAMP_VALID && stamp.value &&
	       is_recorded(&finder->rules, stamp.value);
}

/*
 * A column of ends may be empty at first. Parsing every field would halve the speed, so this looks
 * first for as many digits in a row as the recording's start has in the stamp's unit.
 */
static unsigned find_later_rival(struct finder *finder, struct slice line, const struct row *row,
				 const struct stamp *stamp)
{
	size_t *digits = &finder->table.fewest_digits;
	char text[FORMAT_SIZE];

	if (!*digits)
		*digits = stamp->is_date
				  ? strlen("1970")
				  : (size_t)(format_integer(text,
							    finder->rules.first /
								    powers_of_ten[stamp->unit]) -
					     text);
	for (size_t i = *digits - 1; i < slice_length(line); i += *digits) {
		const char *at = line.start + i;

		if (!is_digit(*at) || (at >= row->field.start && at < row->field.end))
			continue;
		while (at > line.start && is_digit(at[-1]))
			at--;
		if ((size_t)(skip_digits(at, line.end) - at) >= *digits)
			return find_column(finder, line, row->separator, row->column,
					   is_recorded_field);
	}
	return 0;
}

static bool pass_row(struct finder *finder, const struct record *record)
{
	if (!finder->passed_rows++)
		finder->first_passed = record->place;
	return finder_pass(finder, record);
}

/* One line before the rows is their heading, unless it has a word for a missing value. */
static bool pass_heading(struct finder *finder, const struct record *record)
{
	static struct pattern missing = {
		.source = "(?i)(?<![^\\s,;\"])(?:-?nan|-?inf|#?n/?a|null|none|nil|-)(?![^\\s,;\"])"
	};
	struct table *table = &finder->table;
	const struct slice line = record->text;

	if (memchr(line.start, '\0', slice_length(line)))
		return fail_at(record->place,
			       "%s has NUL bytes and no stamp, as UTF-16 and binary files do; the "
			       "input must be text in UTF-8 or the like",
			       QUOTED(line));
	for (size_t i = 0; table->separators[i]; i++)
		table->heading_widths[i] = count_fields(line, table->separators[i]);
	if (table->has_heading || pattern_matches(&missing, line))
		return pass_row(finder, record);
	table->has_heading = true;
	return finder_pass(finder, record);
}

/* A stray quote would hide the rows up to the next one. */
static bool check_quotes(const struct finder *finder, const struct record *record,
			 struct slice stamp)
{
	const struct table *table = &finder->table;
	struct place place = record->place;
	struct slice field;

	for (const char *at = record->text.start, *next; at; at = next, place.line++) {
		next = next_line(at, record->text.end);

		const struct slice line = { at, find_line_end(at, next ? next : record->text.end) };

		if (table_field(line, table->column, table->separators[0], &field) &&
		    field.start != stamp.start && finder_suspects(finder, field))
			return fail_at(record->place,
				       "a quote opens here, and hides %s on line %" PRIu64
				       ", which looks like a stamp; remove the quote if it is a "
				       "stray one, or give --pattern",
				       QUOTED(field), place.line);
	}
	return true;
}

static bool search_row(struct finder *finder, const struct record *record)
{
	const struct table *table = &finder->table;
	struct slice field;
	struct stamp stamp;

	if (!table_field(record->text, table->column, table->separators[0], &field))
		return pass_row(finder, record);
	if (field.start == field.end)
		return finder_pass(finder, record);

	const struct stamp_verdict verdict = stamp_parse(field, &finder->rules, &stamp);

	if (verdict.form == STAMP_WORD)
		return pass_row(finder, record);
	if (verdict.form == STAMP_MALFORMED)
		return fail_at(record->place, "%s %s; check --column %u and --separator %s" OR_SKIP,
			       QUOTED(field), verdict.why, table->column,
			       separator_name(table->separators[0]));
	if ((verdict.form != STAMP_VALID || !finder->knows_unit[stamp.decimals > 0]) &&
	    !finder_read(finder, field, record->place, &stamp))
		return false;
	/* Any number of a title, a notice or a summary can fall into the column. */
	if (finder_is_far(finder, stamp.value))
		return fail_at(record->place,
			       "%s is nowhere near the stamp on line %" PRIu64
			       ", so one of them may "
			       "be none; if both are, find them with --pattern" OR_SKIP,
			       QUOTED(field), finder->last_place.line);

	const struct row row = { table->separators[0], table->column, field, STAMP_VALID };

	return finder_write(finder, &stamp, record->place) &&
	       (!table->found_column || !stamp.value ||
		check_rival(record, &row, find_later_rival(finder, record->text, &row, &stamp))) &&
	       (!record->has_several_lines || check_quotes(finder, record, field));
}

static bool search_table(struct finder *finder, const struct record *record)
{
	struct table *table = &finder->table;
	struct row row;

	if (is_comment(record->text))
		return finder_pass(finder, record);
	if (table->has_begun)
		return search_row(finder, record);
	if (!try_separators(finder, record, &row))
		return false;
	if (!row.separator)
		return pass_heading(finder, record);
	if (!table->column &&
	    !check_rival(record, &row, find_first_rival(finder, record->text, &row)))
		return false;
	if (!table->column && !finder->has_format && count_fields(record->text, row.separator) > 1)
		memcpy(finder->unconfirmed, "--column N", sizeof("--column N"));
	finder->format = &table_format;
	*table = (struct table){
		row.column, { row.separator }, .has_begun = true, .found_column = !table->column
	};
	finder->quoting = table_quoting(table);
	return search_row(finder, record);
}

const char *table_quoting(const struct table *table)
{
	return table->separators[0] == ' ' ? NULL
	       : table->separators[1]      ? "\t;,"
					   : table->separators;
}

const struct format table_format = { "table", search_table, .advice = TABLE_ADVICE };
