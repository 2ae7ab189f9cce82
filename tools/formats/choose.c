/*
 * Unless the user names the format, the first line that shows one chooses it for the rest: a choice
 * made afresh on each line would some day convert a wrong number.
 */
#include <stdio.h>
#include <strings.h>

#include "formats.h"
#include "stamp/date.h"
#include "table.h"

const struct format *format_by_name(const char *name)
{
	for (struct log *log = logs; log->format.name; log++)
		if (strcasecmp(name, log->format.name) == 0)
			return &log->format;
	if (strcasecmp(name, chrome_format.name) == 0)
		return &chrome_format;
	return strcasecmp(name, table_format.name) == 0 ? &table_format : NULL;
}

/* The log whose stamp comes first on the line. A line may also show one and have no stamp. */
static struct log *find_log(const struct finder *finder, const struct record *record,
			    struct slice *stamp)
{
	const struct slice line = record->text;
	struct log *found = NULL;

	for (struct log *log = logs; log->format.name; log++) {
		struct slice own = { line.end, line.end };

		if (pattern_find(&log->stamp, line, line.start, record->place))
			own = pattern_group(&log->stamp, line, 1);
		if (log->sign.source ? !pattern_find(&log->sign, line, line.start, record->place)
				     : !slice_length(own))
			continue;
		/* In kern.log, --from chooses between the line's date and the kernel's stamp. */
		if (slice_length(date_at((struct slice){ own.start, line.end })) &&
		    finder->rules.clock != TIMECORR_REALTIME)
			continue;
		/* A comment may quote a line of a log above any table. */
		if ((!found || own.start < stamp->start) &&
		    !(is_remark(line) && slice_length(own))) {
			found = log;
			*stamp = own;
		}
	}
	return found;
}

/* Whether --column names the log's stamp. In "[  1.5]" the bracket's column does. */
static bool names_stamp(unsigned column, struct slice line, const struct log *log,
			struct slice stamp)
{
	struct slice named;

	if (!slice_length(stamp) ||
	    !table_field(line, column, log->looks_like_table ? ',' : ' ', &named))
		return false;
	if (named.end > named.start && named.end[-1] == '[')
		return skip_blanks(named.end, line.end) == stamp.start;
	return named.start < stamp.end && named.end > stamp.start;
}

static bool search_unknown(struct finder *finder, const struct record *record)
{
	const struct slice line = record->text;
	const unsigned column = finder->table.column;
	struct slice stamp = { line.end, line.end };
	struct log *log =
		strchr(finder->table.separators, ' ') ? find_log(finder, record, &stamp) : NULL;

	if (has_failed())
		return false;
	if (!log || (column && !names_stamp(column, line, log, stamp)))
		return table_format.search(finder, record);

	/* A line of any other kind may quote a line of a log, after a stamp of its own. */
	if (!column && slice_length(stamp) && !log->looks_like_table) {
		const struct slice own =
			finder_find_suspect(finder, (struct slice){ line.start, stamp.start });

		if (table_has_own_stamp(finder, line, stamp.start))
			return table_format.search(finder, record);
		if (slice_length(own))
			return fail_at(
				record->place,
				"either %s or %s could be the stamp; give --column N, --format "
				"%s or --pattern",
				QUOTED(own), QUOTED(stamp), log->format.name);
	}
	finder_set_format(finder, &log->format);
	if (!column && is_wall_clock(finder->rules.clock))
		snprintf(finder->unconfirmed, sizeof(finder->unconfirmed), "--format %s",
			 log->format.name);
	return log->format.search(finder, record);
}

const struct format unknown_format = { .search = search_unknown, .advice = TABLE_ADVICE };
