#include "place.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "cli.h"

#define MESSAGE_SIZE 1024

static struct place failed_place;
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
