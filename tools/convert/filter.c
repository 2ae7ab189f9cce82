#include "filter.h"

#include "formats/formats.h"
#include "stamp/date.h"
#include "text/writer.h"

/* Converts and writes every whole record that has been read. */
static bool filter_records(struct finder *finder, struct reader *reader)
{
	struct record record;

	writer_resume(reader->next);
	while (reader_next(reader, finder->quoting, &record)) {
		if (!writer_start_record(record.text.start))
			return false;
		if (!finder_search(finder, &record)) {
			writer_drop_record();
			return false;
		}
	}
	return writer_flush(reader->next) && !has_failed();
}

static bool filter_lines(struct finder *finder, struct reader *reader)
{
	while (filter_records(finder, reader)) {
		if (reader->at_end)
			return true;
		if (!reader_fill(reader))
			break;
	}
	return false;
}

bool filter_file(struct finder *finder, int fd, const char *name)
{
	static struct reader reader;
	bool may_be_json = finder->format == &unknown_format && !finder->table.column &&
			   finder->table.separators[1];

	reader.fd = fd;
	reader.place = (struct place){ name, 1 };
	reader.next = reader.end = reader.buffer;

	bool is_chrome =
		((may_be_json || finder->format == &chrome_format) && chrome_is_ahead(&reader)) ||
		finder->format == &chrome_format;

	return !has_failed() && (is_chrome ? chrome_convert : filter_lines)(finder, &reader) &&
	       finder_finish(finder, name);
}

/* A comma ends a stamp, unless it starts the fraction of a date, as `date -Ins` writes it. */
static struct slice next_value(const char *at, const char *end)
{
	const char *comma = find_byte(at, end, ',');
	const struct slice date = date_at((struct slice){ at, end });

	if (comma < date.end && !slice_length(date_at((struct slice){ comma + 1, end })))
		comma = find_byte(date.end, end, ',');
	return (struct slice){ at, comma };
}

bool filter_value(struct finder *finder, const char *value)
{
	const struct place place = { .name = "--value" };
	const struct slice all = slice_of(value), end = { all.end, all.end };

	if (slice_length(all) > RECORD_LIMIT)
		return fail_at(place, "the argument is longer than 1 MiB");
	writer_resume(value);
	finder->lacks_prefix = true;
	for (const char *at = value; at <= all.end;) {
		const struct slice text = next_value(at, all.end);

		at = text.end + 1;
		/* `perf report --time` takes a range with either end left out. */
		if (text.start == text.end && value[strspn(value, ",")])
			continue;
		if (!finder_take(finder, text, place))
			return false;
	}
	return finder_write_prefixes(finder, all) && writer_replace(end, slice_of("\n")) &&
	       writer_flush(all.end);
}
