#include "stamp.h"

#include "common/cli.h"
#include "common/pattern.h"
#include "digits.h"

#define DAY_AND_TIME "^(\\d{4})-(\\d\\d)-(\\d\\d)[Tt ](\\d\\d):(\\d\\d):(\\d\\d)(?:[.,](\\d+))?"
#define NO_STAMP                                                                                   \
	"is not a stamp, which is a whole number, seconds with a fraction or an RFC 3339 date"

const uint32_t powers_of_ten[] = { 1,      10,      100,      1000,      10000,
				   100000, 1000000, 10000000, 100000000, 1000000000 };

/* These patterns are too simple for a search to fail, so no message will need a line. */
static const struct place anywhere = { .name = "a stamp" };

static const struct stamp_verdict too_large = {
	STAMP_UNFIT, "exceeds 64 bits; without --unit, a number with a fraction counts seconds, "
		     "and one without counts ns or ticks"
};

/* Gives the value of `whole` units and the digits of `fraction`. */
static struct stamp_verdict add_fraction(struct stamp *stamp, uint64_t whole, struct slice fraction)
{
	const char *at = fraction.start;
	uint32_t ns = 0;

	for (unsigned i = 0; i < stamp->unit; i++)
		ns = ns * 10 + (at < fraction.end ? (uint32_t)(*at++ - '0') : 0);
	if (__builtin_mul_overflow(whole, powers_of_ten[stamp->unit], &whole) ||
	    __builtin_add_overflow(whole, ns, &stamp->value))
		return too_large;
	while (at < fraction.end)
		if (*at++ != '0')
			return (struct stamp_verdict){ STAMP_UNFIT,
						       "is finer than a nanosecond; round it" };
	stamp->decimals = slice_length(fraction);
	return (struct stamp_verdict){ STAMP_VALID, NULL };
}

static uint32_t number_in(const struct pattern *date, struct slice text, size_t group)
{
	struct slice digits = pattern_group(date, text, group);
	uint32_t value = 0;

	while (digits.start < digits.end)
		value = value * 10 + (uint32_t)(*digits.start++ - '0');
	return value;
}

static struct stamp_verdict read_date(const struct pattern *date, struct stamp *stamp)
{
	const struct stamp_verdict impossible = {
		STAMP_MALFORMED, "is not a time that the realtime clock can show"
	};
	const struct slice text = stamp->text, sign = pattern_group(date, text, 8);
	uint32_t year = number_in(date, text, 1), month = number_in(date, text, 2);
	uint32_t day = number_in(date, text, 3), hour = number_in(date, text, 4);
	uint32_t minute = number_in(date, text, 5), second = number_in(date, text, 6);
	int64_t zone_s = number_in(date, text, 9) * 3600 + number_in(date, text, 10) * 60;

	if (year < 1970 || month < 1 || month > 12 || day < 1 || hour > 23 || minute > 59 ||
	    second > 59)
		return impossible;
	day += days_since_1970(year, month) - 1;

	int64_t seconds = (int64_t)day * S_PER_DAY + hour * 3600 + minute * 60 + second +
			  (slice_length(sign) && *sign.start == '-' ? zone_s : -zone_s);

	if (day >= days_since_1970(year + month / 12, month % 12 + 1) || seconds < 0)
		return impossible;
	stamp->unit = UNIT_S;
	stamp->is_date = true;
	return add_fraction(stamp, (uint64_t)seconds, pattern_group(date, text, 7));
}

/* Reads text that is no plain number. */
static struct stamp_verdict read_other(const struct stamp_rules *rules, struct stamp *stamp)
{
	static struct pattern date = { .source = DAY_AND_TIME
				       "(?:[Zz]|([-+])([01]\\d|2[0-3])(?::?([0-5]\\d))?)$" };
	static struct {
		struct pattern pattern;
		struct stamp_verdict verdict;
	} faults[] = {
		{ { .source = DAY_AND_TIME "$" },
		  { STAMP_MALFORMED,
		    "has no time zone; end it with Z, or an offset like +01:00" } },
		{ { .source = "^-\\d" }, { STAMP_UNFIT, "is negative, and no clock is" } },
		{ { .source = "^\\d+(?:[.,]\\d+)?[eE][-+\\d]" },
		  { STAMP_UNFIT, "has an exponent, so digits may be lost; export the column with "
				 "all its digits" } },
		{ { .source = "^\\d{1,3}([., '])\\d{3}(?=.)(?:\\1\\d{3})*(?:(?!\\1)[.,]\\d*)?$" },
		  { STAMP_GROUPED,
		    "has grouped digits; export the column without thousands separators" } },
		{ { .source = "^[+.]?\\d" }, { STAMP_MALFORMED, NO_STAMP } },
	};
	const struct slice text = stamp->text;

	if (pattern_find(&date, text, text.start, anywhere)) {
		if (rules->clock == TIMECORR_REALTIME)
			return read_date(&date, stamp);
		return (struct stamp_verdict){ STAMP_MALFORMED,
					       "is a date, which needs --from realtime" };
	}
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		if (pattern_find(&faults[i].pattern, text, text.start, anywhere))
			return faults[i].verdict;
	return (struct stamp_verdict){ STAMP_WORD, NO_STAMP };
}

struct stamp_verdict stamp_parse(struct slice text, const struct stamp_rules *rules,
				 struct stamp *stamp)
{
	const char *at = text.start;
	struct slice fraction = { text.end, text.end };
	bool overflows = false;
	uint64_t whole = 0;

	*stamp = (struct stamp){ .text = text, .unit = rules->whole };
	for (; at < text.end && is_digit(*at); at++) {
		unsigned digit = (unsigned)(*at - '0');

		if (whole >= UINT64_MAX / 10)
			overflows |= whole > UINT64_MAX / 10 || digit > UINT64_MAX % 10;
		whole = whole * 10 + digit;
	}
	if (at > text.start && text.end - at > 1 && (*at == '.' || *at == ',')) {
		stamp->unit = rules->fractional;
		for (fraction.start = ++at; at < text.end && is_digit(*at);)
			at++;
	}
	if (at == text.start || at < text.end)
		return read_other(rules, stamp);
	if (rules->clock == TIMECORR_TICKS && slice_length(fraction))
		return (struct stamp_verdict){
			STAMP_UNFIT, "has a fraction, and ticks are whole; check --from"
		};
	return overflows ? too_large : add_fraction(stamp, whole, fraction);
}
