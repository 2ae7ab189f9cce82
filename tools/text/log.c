#include "log.h"

/* The longest name that the kernel keeps for a task. */
#define NAME_LIMIT 15
/* Fewer digits before a colon are a line number or an id rather than ns or ticks. */
#define WHOLE_STAMP_DIGITS 10

static bool may_precede_bracket(struct span prefix)
{
	if (prefix.start == prefix.end || *prefix.start == '\033')
		return true;
	if (*prefix.start == '<')
		return prefix.end[-1] == '>';
	return !is_blank(*prefix.start) && span_length(prefix) > 2 &&
	       memcmp(prefix.end - 2, ": ", 2) == 0;
}

bool log_find_bracketed(struct span line, struct span *stamp)
{
	const char *bracket = find_byte(line.start, line.end, '[');

	/* That of a colour's escape sequence. */
	while (bracket < line.end && bracket > line.start && bracket[-1] == '\033')
		bracket = find_byte(bracket + 1, line.end, '[');
	if (bracket == line.end || !may_precede_bracket((struct span){ line.start, bracket }))
		return false;

	const char *start = skip_blanks(bracket + 1, line.end);
	const char *end = skip_digits(start, line.end);

	if (end == start)
		return false;
	if (end < line.end && *end == '.')
		end = skip_digits(end + 1, line.end);
	else if (end - start < WHOLE_STAMP_DIGITS)
		return false;
	*stamp = (struct span){ start, end };
	/* dmesg --show-delta continues with " <    0.000123>]". */
	return (end < line.end && *end == ']') || (line.end - end > 1 && memcmp(end, " <", 2) == 0);
}

static const char *skip_digits_back(const char *start, const char *at)
{
	while (at > start && is_digit(at[-1]))
		at--;
	return at;
}

bool log_find_sample(struct span line, const char *from, struct span *stamp)
{
	for (const char *colon = from; (colon = find_byte(colon, line.end, ':')) < line.end;
	     colon++) {
		const char *start = skip_digits_back(line.start, colon);
		ptrdiff_t digits = colon - start;

		if (colon + 1 < line.end && !is_blank(colon[1]))
			continue;
		if ((digits == 6 || digits == 9) && start - line.start > 1 && start[-1] == '.' &&
		    is_digit(start[-2]))
			start = skip_digits_back(line.start, start - 1);
		else if (digits < WHOLE_STAMP_DIGITS)
			continue;
		if (start == line.start || is_blank(start[-1])) {
			*stamp = (struct span){ start, colon };
			return true;
		}
	}
	return false;
}

bool log_may_be_name(struct span line, struct span stamp)
{
	return stamp.end - skip_blanks(line.start, line.end) < NAME_LIMIT;
}
