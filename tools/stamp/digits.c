#include "digits.h"

#include <string.h>

/* Exactly `count` digits, two at a time. */
static inline char *put_digits(char *out, uint32_t value, unsigned count)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";
	unsigned left = count;

	for (; left >= 2; left -= 2, value /= 100)
		memcpy(out + left - 2, pairs + (size_t)(value % 100) * 2, 2);
	if (left)
		*out = (char)('0' + value);
	return out + count;
}

static char *put_unpadded(char *out, uint32_t value)
{
	unsigned count = 1;

	for (uint64_t limit = 10; value >= limit; limit *= 10)
		count++;
	return put_digits(out, value, count);
}

char *format_integer(char *out, uint64_t value)
{
	uint64_t high = value / NS_PER_S;
	uint32_t low = (uint32_t)(value % NS_PER_S);

	if (!high)
		return put_unpadded(out, low);
	if (high < NS_PER_S)
		out = put_unpadded(out, (uint32_t)high);
	else
		out = put_digits(put_unpadded(out, (uint32_t)(high / NS_PER_S)),
				 (uint32_t)(high % NS_PER_S), 9);
	return put_digits(out, low, 9);
}

char *format_field(char *out, char before, uint64_t value, unsigned count)
{
	*out = before;
	return put_digits(out + 1, (uint32_t)value, count);
}

char *format_seconds(char *out, uint64_t ns)
{
	return format_field(format_integer(out, ns / NS_PER_S), '.', ns % NS_PER_S, 9);
}

/* Years are counted from March, so that a leap day is the last of its year. */
uint32_t days_since_1970(uint32_t year, uint32_t month)
{
	uint32_t years = year - (month <= 2), months = (month + 9) % 12;

	return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 -
	       719468;
}

/* Not by gmtime(), which may have a 32-bit time_t and counts leap seconds in some time zones. */
static char *put_date(char *out, uint32_t day)
{
	uint32_t year = 1970 + day / 365;

	while (days_since_1970(year, 1) > day)
		year--;

	uint32_t month = 1 + (day - days_since_1970(year, 1)) / 31;

	month += month < 12 && days_since_1970(year, month + 1) <= day;
	out = format_field(put_digits(out, year, 4), '-', month, 2);
	return format_field(out, '-', day - days_since_1970(year, month) + 1, 2);
}

char *format_iso(char *out, uint64_t ns)
{
	uint64_t seconds = ns / NS_PER_S;
	uint32_t of_day = (uint32_t)(seconds % S_PER_DAY);

	out = put_date(out, (uint32_t)(seconds / S_PER_DAY));
	out = format_field(out, 'T', of_day / 3600, 2);
	out = format_field(out, ':', of_day / 60 % 60, 2);
	out = format_field(out, ':', of_day % 60, 2);
	out = format_field(out, '.', ns % NS_PER_S, 9);
	*out = 'Z';
	return out + 1;
}
