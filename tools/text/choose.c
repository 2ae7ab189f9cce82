#include "choose.h"

#include <inttypes.h>

/* More titles and headers than this mean a wrong column. */
#define HEADING_LIMIT 32

bool fail_for_want_of_stamps(const struct table *table, struct place place)
{
	return fail_at(place,
		       "found no stamp in column %u, up to %s on line %" PRIu64
		       "; name the stamps' "
		       "column with --column N, or give --format or --pattern",
		       table->column ? table->column : 1, QUOTED(table->heading.text),
		       table->heading.place.line);
}

static bool take_heading(struct table *table, const struct record *record)
{
	static char copy[RECORD_LIMIT];
	const struct span line = record->text;

	if (memchr(line.start, '\0', span_length(line)))
		return fail_at(record->place,
			       "%s has NUL bytes and no stamp, as UTF-16 and binary files do; the "
			       "input must be text in UTF-8 or the like",
			       QUOTED(line));
	memcpy(copy, line.start, span_length(line));
	table->heading = (struct record){ .text = { copy, copy + span_length(line) },
					  .place = record->place };
	return ++table->headings > HEADING_LIMIT && fail_for_want_of_stamps(table, record->place);
}

/* The log whose stamp comes first on the line. A line may also show one and have no stamp. */
static struct format *find_log(const struct record *record, struct span *stamp)
{
	const struct span line = record->text;
	struct format *found = NULL;

	for (struct format *format = log_formats; format->name; format++) {
		struct span own = { line.end, line.end };

		if (pattern_find(&format->stamp, line, line.start, record->place))
			own = pattern_group(&format->stamp, line, 1);
		if (!(format->stamp_is_sign && span_length(own)) &&
		    !pattern_find(&format->sign, line, line.start, record->place))
			continue;
		/* A comment may quote a line of a log above any table. */
		if ((!found || own.start < stamp->start) &&
		    !(is_comment(line) && span_length(own))) {
			found = format;
			*stamp = own;
		}
	}
	return found;
}

/* Whether --column names the log's stamp. In "[  1.5]" the bracket's column does. */
static bool names_stamp(const struct table *table, struct span line, const struct format *log,
			struct span stamp)
{
	struct span named;

	if (!span_length(stamp) ||
	    !table_field(table, line, log->looks_like_table ? ',' : ' ', &named))
		return false;
	if (named.end > named.start && named.end[-1] == '[')
		return skip_blanks(named.end, line.end) == stamp.start;
	return named.start < stamp.end && named.end > stamp.start;
}

/* A row of a table may quote a line of a log, after a stamp of its own. */
static void warn_if_row(const struct record *record, struct span stamp,
			const struct stamp_rules *rules)
{
	struct span field;
	unsigned column = table_find_stamp(record->text, stamp.start, rules, &field);

	if (column)
		warn_at(record->place,
			"the text is read as a log, with the stamp %s; if it is a table and %s is "
			"the stamp, give --column %u",
			QUOTED(stamp), QUOTED(field), column);
}

bool choose_format(struct format **format, struct table *table, const struct stamp_rules *rules,
		   const struct record *record)
{
	struct format *log = NULL;
	struct span stamp = { 0 };
	struct row row;

	if (*format && *format != &table_format)
		return true;
	if (!*format && strchr(table->separators, ' '))
		log = find_log(record, &stamp);
	if (log && table->column && !names_stamp(table, record->text, log, stamp))
		log = NULL;
	if (log && (log->looks_like_table || !span_length(stamp))) {
		*format = log;
		return true;
	}
	if (is_comment(record->text) || !table_try(table, record, rules, &row))
		return false;

	bool is_row = row.separator && (row.form == STAMP_VALID || row.form == STAMP_GROUPED);
	bool may_be_pid = is_row && span_length(row.stamp.text) <= PID_DIGITS;

	if (log && (!is_row || (row.separator == ' ' &&
				(may_be_pid || row.stamp.text.start == stamp.start)))) {
		warn_if_row(record, stamp, rules);
		*format = log;
		return true;
	}
	if (log && (row.separator == ' ' || (may_be_pid && !row.matches_heading && !table->column)))
		return fail_at(
			record->place,
			"either %s or %s could be the stamp; name it with --column or --format",
			QUOTED(row.stamp.text), QUOTED(stamp));
	if (!row.separator)
		return take_heading(table, record);
	*format = &table_format;
	return table_begin(table, record, rules, &row);
}
