#include "pattern.h"

#include <stdlib.h>

#include "cli.h"

/* Interpreted, a format's pattern takes over ten steps a byte, and a line may have a million. */
#define STEP_LIMIT 100000000
/* A repeated group takes some 30 bytes a round. Only the part that is used takes memory. */
#define STACK_LIMIT (256 << 20)

static pcre2_match_context *limits;

static const char *explain_pcre2(int error)
{
	static PCRE2_UCHAR message[128];

	pcre2_get_error_message(error, message, sizeof(message));
	return (const char *)message;
}

unsigned pattern_compile(struct pattern *pattern)
{
	PCRE2_SIZE offset;
	uint32_t groups = 0;
	int error;

	pattern->code = pcre2_compile((PCRE2_SPTR)pattern->source, PCRE2_ZERO_TERMINATED,
				      PCRE2_DOTALL | PCRE2_NEVER_UTF, &error, &offset, NULL);
	if (!pattern->code)
		usage_error("the pattern '%s': %s, at offset %zu", pattern->source,
			    explain_pcre2(error), offset);
	/* Where PCRE2 may not make machine code it interprets, with the same results. */
	pattern->is_machine_code = pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE) == 0;
	pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
	if (!limits && (limits = pcre2_match_context_create(NULL))) {
		pcre2_set_match_limit(limits, STEP_LIMIT);
		pcre2_jit_stack_assign(limits, NULL, pcre2_jit_stack_create(1, STACK_LIMIT, NULL));
	}
	if (!pattern->match || !limits) {
		complain("out of memory");
		exit(EXIT_FAILURE);
	}
	pattern->offsets = pcre2_get_ovector_pointer(pattern->match);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &groups);
	return groups;
}

static bool follows_digit(char byte, const char *at, const char *end)
{
	while (at < end && (at = find_byte(at + 1, end, byte)) < end)
		if (is_digit(at[-1]))
			return true;
	return false;
}

bool pattern_find(struct pattern *pattern, struct slice text, const char *from, struct place place)
{
	if (!pattern->source || (pattern->hint && !follows_digit(pattern->hint, from, text.end)))
		return false;
	if (!pattern->code)
		pattern_compile(pattern);

	int result = (pattern->is_machine_code ? pcre2_jit_match : pcre2_match)(
		pattern->code, (PCRE2_SPTR)text.start, slice_length(text),
		(size_t)(from - text.start), 0, pattern->match, limits);

	if (result < PCRE2_ERROR_NOMATCH)
		fail_at(place, "cannot search %s for stamps: %s", QUOTED(text),
			explain_pcre2(result));
	return result >= 0;
}
