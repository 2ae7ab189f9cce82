#include "place.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "cli.h"

#define MESSAGE_SIZE 1024
#define LOOKALIKE_LIMIT 10

static uint64_t lookalikes;
static struct place last_lookalike, failed_place;
static char failure[MESSAGE_SIZE];

static void say(const char *kind, struct place place, const char *message)
{
	if (place.line)
		complain("%s%s, line %" PRIu64 ": %s", kind, place.name, place.line, message);
	else
		complain("%s%s: %s", kind, place.name, message);
}

void warn_at(struct place place, const char *format, ...)
{
	char message[MESSAGE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	say("warning: ", place, message);
}

void warn_of_lookalike(struct place place, struct slice text, const char *why)
{
	last_lookalike = place;
	if (++lookalikes <= LOOKALIKE_LIMIT)
		warn_at(place, "%s looks like a stamp and is left as it is: %s", QUOTED(text), why);
}

bool fail_at(struct place place, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(failure, sizeof(failure), format, arguments);
	va_end(arguments);
	failed_place = place;
	return false;
}

bool has_failed(void)
{
	return failure[0];
}

void report_at_end(void)
{
	if (lookalikes > LOOKALIKE_LIMIT)
		warn_at(last_lookalike,
			"this is the last of %" PRIu64 " lines on which what looks like a stamp is "
			"left as it is",
			lookalikes);
	if (has_failed())
		say("", failed_place, failure);
}

const char *quote(char out[QUOTED_SIZE], struct slice text)
{
	const size_t limit = QUOTED_SIZE - sizeof("\\xff...'");
	size_t used = 0;

	out[used++] = '\'';
	for (; text.start < text.end && used <= limit; text.start++) {
		unsigned char byte = (unsigned char)*text.start;

		if (byte >= ' ' && byte <= '~')
			out[used++] = (char)byte;
		else
			used += (size_t)snprintf(out + used, QUOTED_SIZE - used, "\\x%02x", byte);
	}
	snprintf(out + used, QUOTED_SIZE - used, "%s'", text.start < text.end ? "..." : "");
	return out;
}
