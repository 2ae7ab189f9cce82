/* --pattern: every match on a line is a stamp. */
#include "formats.h"

/* Fails if the number goes on around `stamp`, with more digits, a fraction or an exponent. */
static bool check_whole(const struct record *record, struct slice match, struct slice stamp)
{
	const struct slice line = record->text;
	const char *first = stamp.start, *next = stamp.end;

	/* A pattern that matches what precedes a point has taken that point for a separator. */
	if (first - line.start > 1 && first[-1] == '.' && first - match.start <= 1)
		first -= is_digit(first[-2]);
	while (first > line.start && is_digit(first[-1]))
		first--;
	/* In a name such as trace-77.1767060158441, a number too long for decimals is whole. */
	first -= first < stamp.start && first > line.start && first[-1] == '-';
	if (first < stamp.start && stamp.start[-1] == '.' && slice_length(stamp) > MOST_DECIMALS &&
	    first > line.start && !strchr(" \t:=,;([{\"", first[-1]))
		first = stamp.start;
	if (line.end - next > 2 && (*next == 'e' || *next == 'E') && next[1] == '+')
		next += 2;
	else if (line.end - next > 1 && (*next == '.' || *next == 'e' || *next == 'E'))
		next++;
	return (first == stamp.start && (next == line.end || !is_digit(*next))) ||
	       fail_at(record->place, "--pattern takes only %s of the number in %s", QUOTED(stamp),
		       QUOTED(((struct slice){ first, line.end })));
}

/* How far a line has been read as JSON. */
struct json {
	const char *at;
	char last; /* the last byte that is not blank */
	bool in_string, has_structure;
};

/* Whether a stamp is a value of JSON outside any string, where only a number may stand. */
static bool is_bare_value(struct json *json, struct slice line, struct slice stamp)
{
	const char *after = skip_blanks(stamp.end, line.end);

	for (; json->at < stamp.start; json->at++) {
		if (*json->at == '\\' && json->in_string)
			json->at++;
		else if (*json->at == '"')
			json->in_string = !json->in_string;
		else if (*json->at == ':' && !json->in_string)
			json->has_structure |= json->last == '"';
		if (!is_blank(*json->at))
			json->last = *json->at;
	}
	return !json->in_string && json->has_structure && strchr(":,[", json->last) &&
	       (after == line.end || strchr(",}]", *after));
}

static bool search_matches(struct finder *finder, const struct record *record)
{
	static struct pattern array = { .source = "^\\s*+\\[[^],]*+,.*\\],?\\s*+$" };
	struct pattern *pattern = &finder->pattern;
	const struct slice line = record->text;
	const char *from = line.start, *taken = line.start;
	bool writes_text =
		!finder->prefixes && (finder->style.notation == AS_ISO || finder->style.with_error);
	struct json json = { line.start,
			     .has_structure = writes_text && pattern_matches(&array, line) };

	while (from < line.end && pattern_find(pattern, line, from, record->place)) {
		struct slice match = pattern_group(pattern, line, 0);
		struct slice stamp = pattern_group(pattern, line, 1);

		from = match.end > from ? match.end : from + 1;
		if (stamp.start == stamp.end || stamp.start < taken)
			continue;
		finder->style.in_quotes = writes_text && is_bare_value(&json, line, stamp);
		if (!check_whole(record, match, stamp) ||
		    !finder_take(finder, stamp, record->place))
			return false;
		taken = stamp.end;
	}
	return taken > line.start ? !has_failed() : finder_pass(finder, record);
}

const struct format pattern_format = { .search = search_matches, .advice = "check --pattern" };
