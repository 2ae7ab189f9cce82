#include "reader.h"

#include <errno.h>
#include <unistd.h>

#define UNCLOSED "a quoted field is not closed; write a quote in a field as \"\", inside quotes"

bool reader_fill(struct reader *reader)
{
	size_t kept = (size_t)(reader->end - reader->next);

	memmove(reader->buffer, reader->next, kept);

	ssize_t size = read(reader->fd, reader->buffer + kept, READ_SIZE);

	reader->next = reader->buffer;
	reader->end = reader->buffer + kept + (size > 0 ? size : 0);
	reader->at_end = size == 0;
	return size >= 0 ||
	       fail_at((struct place){ .name = reader->place.name }, "%s", strerror(errno));
}

const char *find_closing_quote(const char *opening, const char *end)
{
	const char *at = find_byte(opening + 1, end, '"');

	while (end - at > 1 && at[1] == '"')
		at = find_byte(at + 2, end, '"');
	return at;
}

/* Whether only spaces lie between `at` and the edge of its field, in the direction of `step`. */
static bool borders_field(const char *at, const char *last, int step, const char *separators)
{
	while (at != last && at[step] == ' ')
		at += step;
	return at == last || at[step] == '\n' || at[step] == '\r' ||
	       (at[step] && strchr(separators, at[step]));
}

/*
 * Extends `text` over the line ends inside quoted fields. A stray quote must not swallow the rows
 * up to the next one, so a field of several lines has to end at its closing quote.
 */
static bool join_quoted_lines(const struct reader *reader, const char *separators,
			      struct slice *text)
{
	for (const char *at = text->start; (at = find_byte(at, text->end, '"')) < text->end; at++) {
		if (!borders_field(at, text->start, -1, separators))
			continue;
		at = find_closing_quote(at, reader->end);
		if (at == reader->end) {
			text->end = at;
			return !reader->at_end;
		}
		if (at > text->end) {
			if (!borders_field(at, reader->end - 1, 1, separators))
				return false;
			text->end = find_line_end(at, reader->end);
		}
	}
	return true;
}

static bool starts_with(const struct reader *reader, const char *mark)
{
	return reader->place.line == 1 && (size_t)(reader->end - reader->next) >= strlen(mark) &&
	       memcmp(reader->next, mark, strlen(mark)) == 0;
}

bool reader_next(struct reader *reader, const char *separators, struct record *record)
{
	struct slice *text = &record->text;

	/* A record is given out at its CR, without waiting to see whether LF follows. */
	if (reader->after_cr && reader->next < reader->end) {
		reader->next += *reader->next == '\n';
		reader->after_cr = false;
	}
	if (reader->next == reader->end)
		return false;
	if (starts_with(reader, "\xff\xfe") || starts_with(reader, "\xfe\xff"))
		return fail_at(reader->place, "the text is UTF-16; save it as UTF-8, or pass it "
					      "through 'iconv -f UTF-16 -t UTF-8'");
	text->start = reader->next + (starts_with(reader, UTF8_MARK) ? strlen(UTF8_MARK) : 0);

	const char *line_end = text->end = find_line_end(text->start, reader->end);

	if (separators && !is_comment(*text) && !join_quoted_lines(reader, separators, text))
		return fail_at(reader->place, UNCLOSED);
	record->has_several_lines = text->end != line_end;
	if (text->end - reader->next > RECORD_LIMIT)
		return fail_at(reader->place, "%s",
			       record->has_several_lines ? UNCLOSED
							 : "the line is longer than 1 MiB");
	if (text->end == reader->end && !reader->at_end)
		return false;

	record->place = reader->place;
	reader->place.line++;
	for (const char *at = line_end; at < text->end; at++)
		reader->place.line += *at == '\r' || (*at == '\n' && at[-1] != '\r');
	reader->next = text->end;
	if (reader->next < reader->end)
		reader->after_cr = *reader->next++ == '\r';
	return true;
}
