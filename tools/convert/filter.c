#include "filter.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "common/cli.h"
#include "timeline/names.h"

/* The lines before the first stamp wait this long for it, since it may get the text refused. */
#define HOLD_MS 200

static struct {
	const char *uncopied; /* the input before this is in `buffer`, or has been written */
	char *line, *end;     /* the start of the current record in `buffer`, and the end of all */
	bool has_prefix;      /* the current record has got its own */
	char buffer[RECORD_LIMIT + 4 * READ_SIZE];
} pending = { .line = pending.buffer, .end = pending.buffer };

static bool flush(void)
{
	size_t size = (size_t)(pending.end - pending.buffer);

	pending.line = pending.end = pending.buffer;
	return write_all(STDOUT_FILENO, pending.buffer, size) ||
	       fail_at((struct place){ .name = "cannot write to standard output" }, "%s",
		       strerror(errno));
}

/* Copies the input up to `end`, and leaves room for `more` bytes after it. */
static bool copy_up_to(const char *end, size_t more)
{
	size_t size = (size_t)(end - pending.uncopied);

	if (size + more > (size_t)(pending.buffer + sizeof(pending.buffer) - pending.end) &&
	    !flush())
		return false;
	memcpy(pending.end, pending.uncopied, size);
	pending.end += size;
	pending.uncopied = end;
	return true;
}

static bool replace_stamp(struct filter *filter, const struct stamp *stamp, struct place place)
{
	struct result result;

	if (pending.has_prefix)
		return true;
	if (!converter_run(&filter->converter, stamp, place, &result) ||
	    !copy_up_to(filter->prefixes ? pending.uncopied : stamp->text.start,
			slice_length(stamp->text) + STYLE_GROWTH + 1))
		return false;
	pending.end = style_write(&filter->style, stamp, result, pending.line, pending.end);
	pending.has_prefix = filter->prefixes;
	if (filter->prefixes)
		*pending.end++ = ' ';
	else
		pending.uncopied = stamp->text.end;
	return true;
}

bool filter_start(struct filter *filter)
{
	struct converter *converter = &filter->converter;

	if (!converter_start(converter))
		return false;
	filter->started_from = converter->from.id;
	filter->from.takes_any_number =
		converter->from.id == converter->to.id && filter->style.notation != AS_ISO;
	filter->finder.table.earliest =
		filter->from.takes_any_number ? 0 : from_earliest(converter);
	return true;
}

static bool convert_found(void *context, const struct stamp *stamp, struct place place)
{
	struct filter *filter = context;
	const char *usual_clock = filter->finder.format->clock;

	if (!filter->finder.has_stamp) {
		filter->converter.may_misread_unit = !usual_clock;
		if (!(filter->from.is_given || filter_start(filter)) ||
		    !from_check_guess(&filter->from, &filter->finder, &filter->converter, stamp,
				      place)) {
			/* The lines that came before are dropped too. */
			pending.line = pending.buffer;
			return false;
		}
		if (usual_clock && names_local(usual_clock) &&
		    filter->converter.from.id == TIMECORR_PERF)
			warn_at(place, "unless this trace was taken on the perf clock, the results "
				       "are off by more than their bounds: " LOCAL_IS_NO_CLOCK);
	} else if ((filter->started_from != filter->converter.from.id && !filter_start(filter)) ||
		   !from_check_guess(&filter->from, &filter->finder, &filter->converter, stamp,
				     place)) {
		return false;
	}
	return replace_stamp(filter, stamp, place);
}

static bool holds_output(const struct filter *filter, const struct reader *reader)
{
	struct pollfd input = { .fd = reader->fd, .events = POLLIN };

	return !filter->finder.has_stamp && !reader->at_end && !has_failed() &&
	       poll(&input, 1, HOLD_MS) > 0;
}

/* Texts may have been joined, so a header can also come after stamps. */
static bool read_header(struct filter *filter, const struct record *record)
{
	if (!is_comment(record->text))
		return true;

	bool goes_on = from_read_header(&filter->from, record, &filter->converter.from);

	filter->finder.rules.clock = filter->converter.from.like;
	return goes_on;
}

/* Converts and writes every whole record that has been read. */
static bool filter_records(struct filter *filter, struct reader *reader)
{
	struct record record;

	pending.uncopied = reader->next;
	while (reader_next(reader, finder_quoting(&filter->finder), &record)) {
		if (!copy_up_to(record.text.start, 0))
			return false;
		pending.line = pending.end;
		pending.has_prefix = false;
		if (!read_header(filter, &record) || !finder_search(&filter->finder, &record)) {
			pending.end = pending.line;
			flush();
			return false;
		}
	}
	return copy_up_to(reader->next, 0) && (holds_output(filter, reader) || flush()) &&
	       !has_failed();
}

bool filter_file(struct filter *filter, int fd, const char *name)
{
	static struct reader reader;

	reader.fd = fd;
	reader.place = (struct place){ name, 1 };
	reader.next = reader.end = reader.buffer;
	filter->finder.take = convert_found;
	filter->finder.context = filter;
	while (!reader.at_end) {
		if (!reader_fill(&reader))
			return fail_at((struct place){ .name = name }, "%s", strerror(errno));
		if (!filter_records(filter, &reader))
			return false;
	}
	return finder_finish(&filter->finder, name);
}

/* A comma ends a stamp, unless it starts the fraction of a date, as `date -Ins` writes it. */
static struct slice next_value(const char *at, const char *end)
{
	const char *comma = find_byte(at, end, ',');

	if (comma < end && comma - at == sizeof("2026-01-31T12:00:00") - 1 && comma[-3] == ':')
		comma = find_byte(comma + 1, end, ',');
	return (struct slice){ at, comma };
}

bool filter_value(struct filter *filter, const char *value)
{
	static const char newline[] = "\n";
	const struct place place = { .name = "--value" };
	const char *end = value + strlen(value);

	if (end - value > RECORD_LIMIT)
		return fail_at(place, "the argument is longer than 1 MiB");
	filter->converter.may_misread_unit = true;
	pending.uncopied = value;
	pending.has_prefix = false;
	for (const char *at = value; at <= end;) {
		const struct slice text = next_value(at, end);
		struct stamp stamp;
		struct stamp_verdict verdict = stamp_parse(text, &filter->finder.rules, &stamp);

		at = text.end + 1;
		/* `perf report --time` takes a range with either end left out. */
		if (text.start == text.end && value[strspn(value, ",")])
			continue;
		if (verdict.form != STAMP_VALID)
			return fail_at(place, "%s %s", QUOTED(text), verdict.why);
		if (!replace_stamp(filter, &stamp, place))
			return false;
	}
	if (!copy_up_to(end, 0))
		return false;
	pending.uncopied = newline;
	return copy_up_to(newline + 1, 0) && flush();
}
