/* The calls that convert between clocks. */
#include <stdlib.h>

#include "timeline/live/live.h"

static int run_job(struct job *job)
{
	const struct route *route = &job->route;
	struct hold hold;
	int result = timecorr_route_check(route), saved;

	if (result < 0 || job->count == 0)
		return result;
	if (route->from == route->to) {
		memmove(job->results, job->values, job->count * sizeof(*job->values));
		return 0;
	}
	saved = save_errno();
	timecorr_job_prepare(job);
	/* After a reset, the highest value of an added clock need not be its latest. */
	result = timecorr_route_open(route, is_added(route->from) ? UINT64_MAX : job->high, &hold);
	if (result >= 0) {
		bool tabulated = timecorr_job_tabulate(job);

		if (!tabulated)
			timecorr_job_run(job);
		unlock_if_live(route->timeline, &hold);
		if (tabulated)
			timecorr_job_run(job);
	}
	free(job->table);
	restore_errno(saved);
	return result;
}

static bool overlap_partly(const uint64_t *values, const uint64_t *results, size_t count)
{
	uint64_t apart = distance_u64((uintptr_t)values, (uintptr_t)results);

	return apart != 0 && apart / sizeof(*values) < count;
}

int timecorr_convert_array(const struct timecorr_timeline *timeline, enum timecorr_clock from,
			   const uint64_t *values, size_t count, enum timecorr_clock to,
			   uint64_t *results, uint64_t *error_ns)
{
	struct job job = {
		.route = { timeline, place_of(from), place_of(to), 0 },
		.values = values,
		.count = count,
	};
	int result;

	if (!timeline || job.route.from < 0 || job.route.to < 0 ||
	    (count > 0 && (!values || !results)) || overlap_partly(values, results, count))
		return -EINVAL;
	job.results = results;
	result = run_job(&job);
	if (result < 0)
		return result;
	if (error_ns)
		*error_ns = job.error_ns;
	return job.estimated ? TIMECORR_ESTIMATED : 0;
}

static inline int apply_line(const struct line *line, uint64_t value, uint64_t *result,
			     uint64_t *error_ns)
{
	*result = line_at(line, value).high;
	if (error_ns)
		*error_ns = line->error_ns;
	return line->estimated ? TIMECORR_ESTIMATED : 0;
}

/* This is out of line, so that a hit in a loaded timeline's cache needs no frame. */
NOINLINE static int convert_one(const struct timecorr_timeline *timeline, int from, uint64_t value,
				int to, uint64_t *result, uint64_t *error_ns)
{
	struct line line;
	int status = timecorr_route_line(&(struct route){ timeline, from, to, 0 }, value, &line);

	return status < 0 ? status : apply_line(&line, value, result, error_ns);
}

int timecorr_convert(const struct timecorr_timeline *timeline, enum timecorr_clock from,
		     uint64_t value, enum timecorr_clock to, uint64_t *result, uint64_t *error_ns)
{
	int from_column = column_of(from), to_column = column_of(to);
	struct line line;

	if (!timeline || !result)
		return -EINVAL;
	if (unlikely(from_column < 0 || to_column < 0))
		return place_of(from) < 0 || place_of(to) < 0
			       ? -EINVAL
			       : convert_one(timeline, place_of(from), value, place_of(to), result,
					     error_ns);
	if (!is_live(timeline) &&
	    cache_get(timeline, timeline->cache.tag, from_column, to_column, value, &line))
		return apply_line(&line, value, result, error_ns);
	return convert_one(timeline, from_column, value, to_column, result, error_ns);
}
