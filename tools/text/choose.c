#include "choose.h"

bool is_remark(const struct record *record)
{
	return is_comment(record->text) &&
	       !pattern_find(&name_like_comment, record->text, record->text.start, record->place);
}

static bool take_heading(struct table *table, const struct record *record)
{
	const struct slice line = record->text;

	for (size_t i = 0; table->separators[i]; i++)
		table->heading_widths[i] = count_fields(line, table->separators[i]);
	return memchr(line.start, '\0', slice_length(line)) &&
	       fail_at(record->place,
		       "%s has NUL bytes and no stamp, as UTF-16 and binary files do; the input "
		       "must be text in UTF-8 or the like",
		       QUOTED(line));
}

/* The log whose stamp comes first on the line. A line may also show one and have no stamp. */
static struct format *find_log(const struct record *record, struct slice *stamp)
{
	const struct slice line = record->text;
	struct format *found = NULL;

	for (struct format *format = log_formats; format->name; format++) {
		struct slice own = { line.end, line.end };

		if (pattern_find(&format->stamp, line, line.start, record->place))
			own = pattern_group(&format->stamp, line, 1);
		if (format->sign.source
			    ? !pattern_find(&format->sign, line, line.start, record->place)
			    : !slice_length(own))
			continue;
		/* A comment may quote a line of a log above any table. */
		if ((!found || own.start < stamp->start) &&
		    !(is_remark(record) && slice_length(own))) {
			found = format;
			*stamp = own;
		}
	}
	return found;
}

/* Whether --column names the log's stamp. In "[  1.5]" the bracket's column does. */
static bool names_stamp(const struct table *table, struct slice line, const struct format *log,
			struct slice stamp)
{
	struct slice named;

	if (!slice_length(stamp) ||
	    !table_field(table, line, log->looks_like_table ? ',' : ' ', &named))
		return false;
	if (named.end > named.start && named.end[-1] == '[')
		return skip_blanks(named.end, line.end) == stamp.start;
	return named.start < stamp.end && named.end > stamp.start;
}

/* A line of any other kind may quote a line of a log, after a stamp of its own. */
static void warn_if_quoted(const struct record *record, struct slice stamp)
{
	const struct slice before = { record->text.start, stamp.start };

	if (pattern_find(&own_stamp, before, before.start, record->place))
		warn_at(record->place,
			"%s is read as a log's stamp; if the line's own is %s, give --column N or "
			"--pattern",
			QUOTED(stamp), QUOTED(pattern_group(&own_stamp, before, 1)));
}

bool choose_format(struct format **format, struct table *table, const struct stamp_rules *rules,
		   const struct record *record)
{
	struct format *log = NULL;
	struct slice stamp = { 0 };
	struct row row;

	if (*format && *format != &table_format)
		return true;
	if (!*format && strchr(table->separators, ' '))
		log = find_log(record, &stamp);
	if (log && table->column && !names_stamp(table, record->text, log, stamp))
		log = NULL;
	if (log && (log->looks_like_table || !slice_length(stamp) || is_comment(record->text))) {
		*format = log;
		return true;
	}
	if (is_comment(record->text) || !table_try(table, record, rules, &row))
		return false;

	bool is_row = row.separator && (row.form == STAMP_VALID || row.form == STAMP_GROUPED);
	bool may_be_pid = is_row && slice_length(row.stamp.text) <= PID_DIGITS;

	if (log && (!is_row || (row.separator == ' ' &&
				(may_be_pid || row.stamp.text.start == stamp.start)))) {
		warn_if_quoted(record, stamp);
		*format = log;
		return true;
	}
	if (log && (row.separator == ' ' || (may_be_pid && !row.matches_heading && !table->column)))
		return fail_at(record->place,
			       "either %s or %s could be the stamp; give --column or --format",
			       QUOTED(row.stamp.text), QUOTED(stamp));
	if (!row.separator)
		return take_heading(table, record);
	*format = &table_format;
	return table_begin(table, record, rules, &row);
}
