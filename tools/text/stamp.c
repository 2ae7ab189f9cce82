#include "stamp.h"

#define FRACTION_DIGITS 9
#define NS_PER_S 1000000000u

static bool is_decimal_mark(char byte)
{
	return byte == '.' || byte == ',';
}

/* As 1,234,567 or 1 234 567.5. With one group only, the mark is taken for a decimal one. */
static bool is_grouped(struct span text)
{
	const char *at = skip_digits(text.start, text.end);
	unsigned groups = 0;

	if (at == text.end || at - text.start > 3)
		return false;

	const char mark = *at;

	if (!is_decimal_mark(mark) && mark != ' ' && mark != '\'')
		return false;
	for (; at < text.end && *at == mark && skip_digits(at + 1, text.end) - at == 4; at += 4)
		groups++;
	if (at < text.end && is_decimal_mark(*at) && *at != mark) {
		at = skip_digits(at + 1, text.end);
		groups++;
	}
	return groups > 1 && at == text.end;
}

/* `stop` is where the text stopped being a number. */
static enum stamp_form diagnose(struct span text, const char *stop)
{
	bool digit_follows = text.end - stop > 1 && is_digit(stop[1]);

	if (stop == text.start) {
		if (digit_follows && *stop == '-')
			return STAMP_NEGATIVE;
		return digit_follows && (*stop == '+' || *stop == '.') ? STAMP_MALFORMED
								       : STAMP_WORD;
	}
	if ((*stop == 'e' || *stop == 'E') && text.end - stop > 1 &&
	    (digit_follows || stop[1] == '+' || stop[1] == '-'))
		return STAMP_EXPONENT;
	return is_grouped(text) ? STAMP_GROUPED : STAMP_MALFORMED;
}

/* Returns the end of the digits at `at`. Any past the ninth must be zeros. */
static const char *read_fraction(const char *at, const char *end, uint32_t *ns, bool *too_fine)
{
	for (int i = 0; i < FRACTION_DIGITS; i++)
		*ns = *ns * 10 + (at < end && is_digit(*at) ? (uint32_t)(*at++ - '0') : 0);
	for (; at < end && is_digit(*at); at++)
		*too_fine |= *at != '0';
	return at;
}

enum stamp_form stamp_parse(struct span text, struct stamp *stamp)
{
	const char *at = text.start;
	bool too_large = false, too_fine = false;
	uint64_t value = 0;

	*stamp = (struct stamp){ .text = text };
	for (; at < text.end && is_digit(*at); at++) {
		unsigned digit = (unsigned)(*at - '0');

		if (value >= UINT64_MAX / 10)
			too_large |= value > UINT64_MAX / 10 || digit > UINT64_MAX % 10;
		value = value * 10 + digit;
	}
	if (at == text.start)
		return diagnose(text, at);
	if (text.end - at > 1 && is_decimal_mark(*at) && is_digit(at[1])) {
		uint32_t ns = 0;

		at = read_fraction(at + 1, text.end, &ns, &too_fine);
		too_large |= value > (UINT64_MAX - ns) / NS_PER_S;
		value = value * NS_PER_S + ns;
		stamp->has_fraction = true;
	}
	if (at < text.end)
		return diagnose(text, at);
	if (too_large)
		return STAMP_TOO_LARGE;
	stamp->value = value;
	return too_fine ? STAMP_TOO_FINE : STAMP_VALID;
}

const char *stamp_explain(enum stamp_form form)
{
	switch (form) {
	case STAMP_NEGATIVE:
		return "is negative, and no clock is";
	case STAMP_EXPONENT:
		return "has an exponent, so digits may be lost; export the column with all its "
		       "digits";
	case STAMP_GROUPED:
		return "has grouped digits; export the column without thousands separators";
	case STAMP_TOO_LARGE:
		return "exceeds 64 bits; a number with a fraction counts seconds, one without ns "
		       "or "
		       "ticks";
	case STAMP_TOO_FINE:
		return "is finer than a nanosecond; round it to nine decimals";
	default:
		return "is not a stamp, which is a whole number or seconds with a fraction; check "
		       "--column, or start the line with '# ' to let it pass";
	}
}
