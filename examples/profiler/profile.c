/* The integration: stamp with ticks, anchor now and then, convert afterwards. */
#include "profile.h"

#include <stdio.h>
#include <string.h>

#include "sampler.h"
#include "util.h"

/* Closer anchors give tighter bounds. */
#define ANCHORS_PER_SECOND 10

static struct profile profile;
static size_t current = NO_SPAN;
static uint64_t anchor_due;

static void explain(char *why, enum timecorr_feature feature, int error)
{
	bool present;

	if (timecorr_probe(feature, &present, why, TIMECORR_WHY_SIZE) < 0 || present)
		snprintf(why, TIMECORR_WHY_SIZE, "perf failed: %s.", strerror(-error));
}

static void anchor(void)
{
	check(timecorr_sync(NULL, NULL, 0), "cannot take an anchor");
	if (profile.sampled)
		sampler_drain(&profile);
	anchor_due = timecorr_ticks() + timecorr_frequency() / ANCHORS_PER_SECOND;
}

static uint64_t instructions(void)
{
	uint64_t count = 0;

	if (profile.counted)
		check(timecorr_instructions(&count, &profile.uncounted_ns), "cannot count");
	return count;
}

void profile_start(void)
{
	uint64_t count;
	/* Before the first stamp and the first sample, so that neither is extrapolated. */
	int result = timecorr_init(TIMECORR_INIT_PERF);

	if (result < 0)
		explain(profile.why_not_sampled, TIMECORR_FEATURE_PERF_CLOCK, result);
	else
		profile.sampled = sampler_start(profile.why_not_sampled, TIMECORR_WHY_SIZE);

	result = timecorr_instructions(&count, NULL);
	profile.counted = result >= 0;
	if (!profile.counted)
		explain(profile.why_not_counted, TIMECORR_FEATURE_INSTRUCTIONS, result);
	anchor();
}

void profile_enter(const struct function *function)
{
	struct span *span;

	profile.spans = make_room(profile.spans, profile.span_count, sizeof(*span));
	span = &profile.spans[profile.span_count];
	*span = (struct span){ function, current, .instructions = instructions() };
	current = profile.span_count++;
	span->begin = timecorr_ticks();
}

void profile_leave(void)
{
	struct span *span = &profile.spans[current];

	span->end = timecorr_ticks();
	span->instructions = instructions() - span->instructions;
	current = span->parent;
	if (span->end >= anchor_due)
		anchor();
}

static void to_monotonic(enum timecorr_clock from, uint64_t *time, uint64_t *largest_error_ns)
{
	uint64_t error_ns;

	check(timecorr_convert(timecorr_timeline_self(), from, *time, TIMECORR_MONOTONIC, time,
			       &error_ns),
	      "cannot convert a stamp");
	if (error_ns > *largest_error_ns)
		*largest_error_ns = error_ns;
}

const struct profile *profile_stop(void)
{
	const enum timecorr_clock perf = TIMECORR_PERF;
	uint64_t perf_ns;

	if (profile.sampled)
		sampler_stop(&profile);
	/* A last anchor on every clock in use, so that all stamps lie between two. */
	check(timecorr_sync(&perf, &perf_ns, profile.sampled ? 1 : 0), "cannot take an anchor");
	for (size_t i = 0; i < profile.sample_count; i++)
		to_monotonic(TIMECORR_PERF, &profile.samples[i].time, &profile.sample_error_ns);
	for (size_t i = 0; i < profile.span_count; i++) {
		to_monotonic(TIMECORR_TICKS, &profile.spans[i].begin, &profile.span_error_ns);
		to_monotonic(TIMECORR_TICKS, &profile.spans[i].end, &profile.span_error_ns);
	}
	return &profile;
}
