/* Regular expressions, by PCRE2. A pattern is compiled at first use and never freed. */
#ifndef PATTERN_H
#define PATTERN_H

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "place.h"

struct pattern {
	const char *source;
	char hint; /* optional: a byte after a digit in every match, which is quicker to find */
	pcre2_code *code;
	pcre2_match_data *match;
	const PCRE2_SIZE *offsets; /* of the last match and its groups */
	bool is_machine_code;
};

/* Returns the number of groups. A pattern that is not valid is a usage error. */
unsigned pattern_compile(struct pattern *pattern);

/*
 * Searches `text` from `from` on, where ^ still means the start of `text`. A pattern without a
 * source matches nothing. A search that PCRE2 gives up on is a failure at `place`.
 */
bool pattern_find(struct pattern *pattern, struct slice text, const char *from, struct place place);

/* For a pattern that is too simple for its search to fail, so that no message will need a line. */
static inline bool pattern_matches(struct pattern *pattern, struct slice text)
{
	return pattern_find(pattern, text, text.start, (struct place){ .name = "the input" });
}

/* A group of the last match in `text`, which is empty if it took no part. Group 0 is the match. */
static inline struct slice pattern_group(const struct pattern *pattern, struct slice text,
					 size_t group)
{
	const PCRE2_SIZE *offsets = pattern->offsets + 2 * group;

	if (offsets[0] >= slice_length(text))
		return (struct slice){ text.end, text.end };
	return (struct slice){ text.start + offsets[0], text.start + offsets[1] };
}

#endif
