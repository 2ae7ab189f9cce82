#include "date.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/pattern.h"
#include "digits.h"

#define OFFSET "([-+])([01]\\d|2[0-3])"
#define IMPOSSIBLE "is not a time that the realtime clock can show"

enum group {
	YEAR = 1,
	MONTH,
	DAY,
	HOUR,
	MINUTE,
	SECOND,
	FRACTION,
	SIGN,
	HOURS,
	MINUTES,
	NAME
};

static struct pattern form = {
	.source = "^(\\d{4})-(\\d\\d)-(\\d\\d)[Tt "
		  "](\\d\\d):(\\d\\d):(\\d\\d)(?:[.,](\\d++))?+(?!:?\\d)"
		  "(?! ?[AaPp][Mm]\\b)" /* Such an hour would be misread by 12. */
		  /* After a space an offset has its minutes, or "-12" in a message would be one. */
		  "(?:(?: (?=[-+]\\d\\d:?\\d\\d\\b)| ?(?:UTC|GMT))?" OFFSET "(?::?([0-5]\\d))?"
		  "|(z|Z| [A-Z]{3,5}\\b| [-+]\\d\\d\\b))?"
};
static bool has_zone;

/* The C library takes a name that it does not know for UTC, without an error. */
static bool is_zone_file(const char *zone)
{
	const char *folder = getenv("TZDIR");
	char path[PATH_MAX], magic[4] = "";

	snprintf(path, sizeof(path), "%s/%s",
		 *zone == '/' ? ""
		 : folder     ? folder
			      : "/usr/share/zoneinfo",
		 zone);

	FILE *file = fopen(path, "rb");
	bool is_zone = file && fread(magic, sizeof(magic), 1, file) == 1 &&
		       memcmp(magic, "TZif", sizeof(magic)) == 0;

	if (file)
		fclose(file);
	return is_zone;
}

bool date_set_zone(const char *zone)
{
	/* A rule must have its summer time, since POSIX reads "UTC+1" as an hour behind. */
	static struct pattern spelt_out = { .source =
						    "^(?:" OFFSET "(?::[0-5]\\d)?|UTC|[A-Z]{3,}"
						    "[-+\\d:]+[A-Z]{3,}[-+\\d:]*(?:,[^,]+){2})$" };
	char rule[sizeof("UTC+00:00")];

	if (!pattern_matches(&spelt_out, slice_of(zone)) && !is_zone_file(zone))
		return false;
	if (*zone == '+' || *zone == '-') {
		snprintf(rule, sizeof(rule), "UTC%c%s", *zone == '+' ? '-' : '+', zone + 1);
		zone = rule;
	}
	has_zone = setenv("TZ", zone, 1) == 0;
	tzset();
	return has_zone;
}

static bool is_name(struct slice word, const char *name)
{
	return slice_equals(trim(word), name);
}

static bool names_utc(struct slice word)
{
	return slice_length(word) == 1 || is_name(word, "UTC") || is_name(word, "GMT");
}

struct slice date_at(struct slice text)
{
	if (slice_length(text) < sizeof("2026-01-31T") || text.start[4] != '-' ||
	    !pattern_matches(&form, text))
		return (struct slice){ text.start, text.start };

	struct slice date = pattern_group(&form, text, 0), name = pattern_group(&form, text, NAME);

	/* Any other word, such as INFO, starts the message. */
	if (slice_length(name) && !names_utc(name) &&
	    !(has_zone && (is_name(name, tzname[0]) || is_name(name, tzname[1]))))
		date.end = name.start;
	return date;
}

static uint32_t number_in(struct slice text, enum group group)
{
	struct slice digits = pattern_group(&form, text, group);
	uint32_t value = 0;

	while (digits.start < digits.end)
		value = value * 10 + (uint32_t)(*digits.start++ - '0');
	return value;
}

static struct tm local_time(int64_t seconds)
{
	struct tm local = { .tm_zone = "" };

	localtime_r(&(time_t){ (time_t)seconds }, &local);
	return local;
}

/*
 * mktime() would pick one reading of a repeated hour, and make up one of a skipped hour. So this
 * tries the zone's offsets of a day before and a day after, and keeps those that are in force.
 */
static const char *read_in_zone(int64_t shown_s, struct slice name, struct date *date)
{
	bool is_found = false;

	for (int side = -S_PER_DAY; side <= S_PER_DAY; side += 2 * S_PER_DAY) {
		int64_t seconds = shown_s - local_time(shown_s + side).tm_gmtoff;
		const struct tm local = local_time(seconds);

		if (seconds < 0 || seconds + local.tm_gmtoff != shown_s ||
		    (slice_length(name) && !is_name(name, local.tm_zone)))
			continue;
		date->later_s = (uint64_t)seconds;
		if (!is_found)
			date->earlier_s = date->later_s;
		is_found = true;
	}
	return is_found ? NULL : "is a time that this zone never had; check --zone";
}

const char *date_read(struct slice text, struct date *date)
{
	const struct slice sign = pattern_group(&form, text, SIGN);
	struct slice name = pattern_group(&form, text, NAME);
	uint32_t year = number_in(text, YEAR), month = number_in(text, MONTH);
	uint32_t day = number_in(text, DAY), hour = number_in(text, HOUR);
	uint32_t minute = number_in(text, MINUTE), second = number_in(text, SECOND);
	int64_t offset_s = number_in(text, HOURS) * 3600 + number_in(text, MINUTES) * 60;

	if (year < 1970 || month < 1 || month > 12 || day < 1 || hour > 23 || minute > 59 ||
	    second > 59)
		return IMPOSSIBLE;
	day += days_since_1970(year, month) - 1;

	int64_t seconds = (int64_t)day * S_PER_DAY + hour * 3600 + minute * 60 + second +
			  (slice_length(sign) && *sign.start == '-' ? offset_s : -offset_s);

	if (day >= days_since_1970(year + month / 12, month % 12 + 1) || seconds < 0)
		return IMPOSSIBLE;
	date->fraction = pattern_group(&form, text, FRACTION);
	date->earlier_s = date->later_s = (uint64_t)seconds;
	if (slice_length(sign) || (slice_length(name) && names_utc(name)))
		return NULL;
	return has_zone ? read_in_zone(seconds, name, date)
			: "has no time zone; name it with --zone, like --zone Europe/Berlin";
}
