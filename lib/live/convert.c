/* The calls that take anchors and convert between clocks. */
#include <errno.h>
#include <string.h>

#include "live/added.h"
#include "source/source.h"
#include "timeline/array.h"

/* Returns how the perf column stands: 0, TIMECORR_ESTIMATED or an error. */
static int take_anchor(bool perf_named, struct timecorr_anchor *anchor)
{
	struct timecorr_perf_model model;
	struct timecorr_hold hold;
	int result;

	timecorr_live_open(&hold);
	timecorr_live_anchor(anchor);
	timecorr_unlock(&hold);
	if (!perf_named && !timecorr_perf_in_use())
		return 0;
	result = timecorr_perf_renew_if_due(anchor->value[RAW], &model);
	/* A correlation comes with an anchor of its own, at which the perf clock is known best. */
	if (model.last.raw_ns > anchor->value[RAW]) {
		*anchor = *last_anchor(timecorr_live_open(&hold));
		timecorr_unlock(&hold);
	}
	anchor->value[PERF] = timecorr_perf_model_at(&model, anchor).ns;
	return result;
}

int timecorr_sync(const enum timecorr_clock *clocks, uint64_t *values, size_t count)
{
	struct timecorr_anchor anchor;
	bool perf_named = false;
	int result;

	if (count > 0 && (!clocks || !values))
		return -EINVAL;
	for (size_t i = 0; i < count; i++) {
		if (column_of(clocks[i]) < 0)
			return -EINVAL;
		perf_named |= clocks[i] == TIMECORR_PERF;
	}
	result = take_anchor(perf_named, &anchor);
	if (!perf_named)
		result = 0;
	for (size_t i = 0; i < count; i++)
		if (timecorr_source()->refused & 1u << column_of(clocks[i]) ||
		    anchor.error[column_of(clocks[i])] == REFUSED)
			return -ENODATA;
	for (size_t i = 0; result >= 0 && i < count; i++)
		values[i] = anchor.value[column_of(clocks[i])];
	return result;
}

static int run_live(struct timecorr_job *job)
{
	struct timecorr_hold hold;
	/* After a reset, the highest value of an added clock need not be its latest. */
	uint64_t latest = is_added(job->route.from) ? UINT64_MAX : job->high;
	int result = has_added_clock(&job->route)
			     ? timecorr_added_live_update(&job->route, latest, &hold)
			     : timecorr_live_update(&job->route, latest, &hold);
	bool tabulated;

	if (result < 0)
		return result;
	tabulated = timecorr_job_tabulate(job);
	if (!tabulated)
		timecorr_job_run(job);
	timecorr_unlock(&hold);
	if (tabulated)
		timecorr_job_run(job);
	return 0;
}

static int run_job(struct timecorr_job *job)
{
	const struct timecorr_route *route = &job->route;
	int result = check_any_route(route);

	if (result < 0 || job->count == 0)
		return result;
	if (route->from == route->to) {
		memmove(job->results, job->values, job->count * sizeof(*job->values));
		return 0;
	}
	timecorr_job_prepare(job);
	if (is_live(route->timeline)) {
		result = run_live(job);
	} else {
		timecorr_job_tabulate(job);
		timecorr_job_run(job);
	}
	timecorr_job_finish(job);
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
	struct timecorr_job job = {
		.route = { timeline, place_of(from), place_of(to), 0 },
		.values = values,
		.count = count,
	};
	int result;

	if (!timeline || job.route.from < 0 || job.route.to < 0 ||
	    (count > 0 && (!values || !results)) || overlap_partly(values, results, count))
		return -EINVAL;
	job.results = results;
	job.find = has_added_clock(&job.route) ? timecorr_added_line_find : NULL;
	result = run_job(&job);
	if (result < 0)
		return result;
	if (error_ns)
		*error_ns = job.error_ns;
	return job.estimated ? TIMECORR_ESTIMATED : 0;
}

static inline int apply_line(const struct timecorr_line *line, uint64_t value, uint64_t *result,
			     uint64_t *error_ns)
{
	*result = line_at(line, value).high;
	if (error_ns)
		*error_ns = line->error_ns;
	return line->estimated ? TIMECORR_ESTIMATED : 0;
}

/* This is out of line, so that a hit in a loaded timeline's cache needs no frame. */
__attribute__((noinline)) static int convert_one(const struct timecorr_timeline *timeline, int from,
						 uint64_t value, int to, uint64_t *result,
						 uint64_t *error_ns)
{
	struct timecorr_line line;
	int status =
		any_route_line(&(struct timecorr_route){ timeline, from, to, 0 }, value, &line);

	return status < 0 ? status : apply_line(&line, value, result, error_ns);
}

int timecorr_convert(const struct timecorr_timeline *timeline, enum timecorr_clock from,
		     uint64_t value, enum timecorr_clock to, uint64_t *result, uint64_t *error_ns)
{
	int from_column = column_of(from), to_column = column_of(to);
	struct timecorr_line line;

	if (!timeline || !result)
		return -EINVAL;
	if (__builtin_expect(from_column < 0 || to_column < 0, 0))
		return place_of(from) < 0 || place_of(to) < 0
			       ? -EINVAL
			       : convert_one(timeline, place_of(from), value, place_of(to), result,
					     error_ns);
	if (!is_live(timeline) &&
	    cache_get(&timeline->cache, timeline->cache.tag, from_column, to_column, value, &line))
		return apply_line(&line, value, result, error_ns);
	return convert_one(timeline, from_column, value, to_column, result, error_ns);
}
