#include "stamp.h"

#include "common/cli.h"
#include "common/pattern.h"
#include "date.h"
#include "digits.h"

#define NO_STAMP                                                                                   \
	"is not a stamp, which is a whole number, seconds with a fraction or a date like "         \
	"2026-01-31T12:00:00Z"

const uint32_t powers_of_ten[] = { 1,      10,      100,      1000,      10000,
				   100000, 1000000, 10000000, 100000000, 1000000000 };

const char *const unit_names[] = {
	[UNIT_NS] = "ns", [UNIT_100NS] = "100ns", [UNIT_US] = "us", [UNIT_MS] = "ms", [UNIT_S] = "s"
};

static const struct stamp_verdict too_large = { STAMP_UNFIT, "exceeds 64 bits; check --unit" };

/* Gives the value of `whole` units and the digits of `fraction`. */
static struct stamp_verdict add_fraction(struct stamp *stamp, uint64_t whole, struct slice fraction)
{
	const char *at = fraction.start;
	uint32_t ns = 0;

	for (unsigned i = 0; i < stamp->unit; i++)
		ns = ns * 10 + (at < fraction.end ? (uint32_t)(*at++ - '0') : 0);
	/*
	 * A printed float has noise past the nanosecond, which is rounded. But so many digits after
	 * a comma are another column, and a fraction of ns is a wrong --unit.
	 */
	if (at < fraction.end && fraction.start[-1] == '.' && stamp->unit != UNIT_NS) {
		ns += *at >= '5';
		at = fraction.end;
	}
	while (at < fraction.end)
		if (*at++ != '0')
			return (struct stamp_verdict){ STAMP_UNFIT,
						       "is finer than a nanosecond; round it" };
	if (__builtin_mul_overflow(whole, powers_of_ten[stamp->unit], &whole) ||
	    __builtin_add_overflow(whole, ns, &whole))
		return too_large;
	stamp->value = whole;
	return (struct stamp_verdict){ STAMP_VALID, NULL };
}

struct stamp_verdict stamp_read_date(struct slice text, const struct stamp_rules *rules,
				     struct stamp *stamp)
{
	struct date date = { 0 };
	const char *why = rules->clock == TIMECORR_REALTIME
				  ? date_read(text, &date)
				  : "is a date, which needs --from realtime";

	*stamp = (struct stamp){ .text = text, .unit = UNIT_S, .is_date = true };

	struct stamp later = *stamp;
	const struct stamp_verdict verdict = add_fraction(stamp, date.earlier_s, date.fraction);

	if (why)
		return (struct stamp_verdict){ STAMP_UNFIT, why };
	if (date.later_s == date.earlier_s || verdict.form != STAMP_VALID)
		return verdict;
	add_fraction(&later, date.later_s, date.fraction);
	if (is_recorded(rules, stamp->value) == is_recorded(rules, later.value))
		return (struct stamp_verdict){
			STAMP_UNFIT, "happened twice in this zone, and the timeline does not tell "
				     "which is meant; give the offset, like --zone +01:00"
		};
	if (is_recorded(rules, later.value))
		*stamp = later;
	return verdict;
}

/* Reads text that is no plain number. */
static struct stamp_verdict read_other(const struct stamp_rules *rules, struct stamp *stamp)
{
	static struct {
		struct pattern pattern;
		struct stamp_verdict verdict;
	} faults[] = {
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

	if (slice_length(text) && date_at(text).end == text.end)
		return stamp_read_date(text, rules, stamp);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		if (pattern_matches(&faults[i].pattern, text))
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
	/* No number of up to 19 digits overflows. */
	for (const char *safe = slice_length(text) > 19 ? at + 19 : text.end;
	     at < safe && is_digit(*at);)
		whole = whole * 10 + (unsigned)(*at++ - '0');
	for (; at < text.end && is_digit(*at); at++)
		overflows |= __builtin_mul_overflow(whole, 10, &whole) ||
			     __builtin_add_overflow(whole, *at - '0', &whole);
	if (at > text.start && text.end - at > 1 && (*at == '.' || *at == ',')) {
		stamp->unit = rules->fractional;
		fraction.start = at + 1;
		at = skip_digits(fraction.start, text.end);
	}
	if (at == text.start || at < text.end)
		return read_other(rules, stamp);
	stamp->decimals = slice_length(fraction);
	if (rules->clock == TIMECORR_TICKS && stamp->decimals)
		return (struct stamp_verdict){
			STAMP_UNFIT, "has a fraction, and ticks are whole; check --from"
		};
	return overflows ? too_large : add_fraction(stamp, whole, fraction);
}
