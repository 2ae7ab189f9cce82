#include "reader.h"

#include <unistd.h>

#include "table.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define UNCLOSED "a quoted field is not closed; write a quote in a field as \"\", inside quotes"

void reader_init(struct reader *reader, int fd)
{
	reader->fd = fd;
	reader->next = reader->end = reader->buffer;
	reader->line = 1;
	reader->after_cr = reader->at_end = false;
}

bool reader_fill(struct reader *reader)
{
	size_t kept = (size_t)(reader->end - reader->next);

	memmove(reader->buffer, reader->next, kept);

	ssize_t size = read(reader->fd, reader->buffer + kept, READ_SIZE);

	if (size < 0)
		return false;
	reader->next = reader->buffer;
	reader->end = reader->buffer + kept + size;
	reader->at_end = size == 0;
	return true;
}

static enum outcome fail(struct reader *reader, const char *fault)
{
	reader->fault = fault;
	return FAULT;
}

static bool starts_with(const char *at, const char *end, const char *prefix)
{
	return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

static const char *find_line_end(const char *at, const char *end)
{
	return find_byte(at, find_byte(at, end, '\n'), '\r');
}

static bool is_one_of(char byte, const char *set)
{
	return byte && strchr(set, byte);
}

static bool opens_field(const char *start, const char *quote, const char *separators)
{
	while (quote > start && quote[-1] == ' ')
		quote--;
	return quote == start || is_one_of(quote[-1], separators);
}

static bool ends_field(const char *at, const char *end, const char *separators)
{
	while (at < end && *at == ' ')
		at++;
	return at == end || is_line_end(*at) || is_one_of(*at, separators);
}

static uint64_t count_line_ends(struct span text)
{
	uint64_t count = 0;

	for (const char *at = text.start; at < text.end; at++)
		count += *at == '\r' || (*at == '\n' && (at == text.start || at[-1] != '\r'));
	return count;
}

/*
 * Extends `text` over the line ends inside quoted fields. A stray quote must not swallow the rows
 * up to the next one, so a field of several lines has to end at its closing quote.
 */
static bool join_quoted_lines(const struct reader *reader, const char *separators,
			      struct span *text)
{
	for (const char *at = text->start; (at = find_byte(at, text->end, '"')) < text->end; at++) {
		if (!opens_field(text->start, at, separators))
			continue;
		at = find_closing_quote(at, reader->end);
		if (at == reader->end) {
			text->end = at;
			return !reader->at_end;
		}
		if (at > text->end) {
			if (!ends_field(at + 1, reader->end, separators))
				return false;
			text->end = find_line_end(at, reader->end);
		}
	}
	return true;
}

enum outcome reader_next(struct reader *reader, const char *separators, struct record *record)
{
	struct span *text = &record->text;

	/* A record is given out at its CR, without waiting to see whether LF follows. */
	if (reader->after_cr && reader->next < reader->end) {
		reader->next += *reader->next == '\n';
		reader->after_cr = false;
	}
	if (reader->next == reader->end)
		return NOTHING;

	record->line = reader->line;
	text->start = reader->next;
	if (reader->line == 1) {
		if (starts_with(text->start, reader->end, "\xff\xfe") ||
		    starts_with(text->start, reader->end, "\xfe\xff"))
			return fail(reader, "the text is UTF-16; save it as UTF-8, or pass it "
					    "through 'iconv -f UTF-16 -t UTF-8'");
		if (starts_with(text->start, reader->end, UTF8_MARK))
			text->start += strlen(UTF8_MARK);
	}

	const char *line_end = text->end = find_line_end(text->start, reader->end);

	if (separators && !is_comment(*text) && !join_quoted_lines(reader, separators, text))
		return fail(reader, UNCLOSED);
	if (text->end - reader->next > RECORD_LIMIT)
		return fail(reader,
			    text->end == line_end ? "the line is longer than 1 MiB" : UNCLOSED);
	if (text->end == reader->end && !reader->at_end)
		return NOTHING;

	reader->line += 1 + (text->end == line_end ? 0 : count_line_ends(*text));
	reader->next = text->end;
	if (reader->next < reader->end)
		reader->after_cr = *reader->next++ == '\r';
	return FOUND;
}
