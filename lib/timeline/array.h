/* Converting many values. */
#ifndef TIMECORR_TIMELINE_ARRAY_H
#define TIMECORR_TIMELINE_ARRAY_H

#include "timeline/route.h"

struct timecorr_job {
	struct timecorr_route route;
	/* This is set only where timecorr_line_find() does not serve, as for an added clock. */
	struct timecorr_line (*find)(const struct timecorr_route *route, uint64_t value);
	const uint64_t *values;
	uint64_t *results;
	size_t count;
	uint64_t low, high; /* no value lies outside these */

	/* Every line from `low` to `high`, where that pays. */
	struct timecorr_line *table;
	struct timecorr_taper *tapers; /* one for each line, set where that tapers */
	size_t capacity, lines;

	uint64_t error_ns;
	bool estimated;
};

/* Finds the values' range and allocates the table, or does without. It reads no anchor. */
void timecorr_job_prepare(struct timecorr_job *job);

/* Fills the table. If that succeeds, running the job no longer reads the timeline. */
bool timecorr_job_tabulate(struct timecorr_job *job);

void timecorr_job_run(struct timecorr_job *job);
void timecorr_job_finish(struct timecorr_job *job);

#endif
