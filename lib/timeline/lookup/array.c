#include "timeline/lookup/lookup.h"

#include <stdlib.h>

#include "arch/vector.h"

/* Fewer values are looked up one by one. */
#define TABLE_LEAST_VALUES 64
/* One for each interval and each power of two beyond the ends, and room for what breaks add. */
#define MOST_LINES (2 * MOST_ANCHORS)
/* For more values a pass to find their range costs more than tabulating everything. */
#define SCAN_MOST_VALUES (1 << 18)
/* More results than caches hold go straight to memory, as a large memcpy's do. */
#define STREAM_LEAST_VALUES (1 << 20)
/* Values in a row on one line, after which more are likely enough to set up the vector path. */
#define VECTOR_AFTER 8
#define VECTOR_ALIGNMENT 32

void timecorr_job_prepare(struct job *job)
{
	uint64_t low = 0, high = UINT64_MAX;

	if (job->count <= SCAN_MOST_VALUES) {
		low = UINT64_MAX;
		high = 0;
		for (size_t i = 0; i < job->count; i++) {
			low = min_u64(low, job->values[i]);
			high = max_u64(high, job->values[i]);
		}
	}
	job->low = low;
	job->high = high;
	if (job->count >= TABLE_LEAST_VALUES) {
		job->capacity = (size_t)min_u64(job->count / 2, MOST_LINES);
		job->table = malloc(job->capacity * (sizeof(*job->table) + sizeof(*job->tapers)));
		job->tapers = job->table ? (void *)(job->table + job->capacity) : NULL;
	}
}

static struct line find_whole(const struct job *job, uint64_t value, struct taper *taper)
{
	return has_added_clock(&job->route)
		       ? timecorr_added_line_find(&job->route, value)
		       : timecorr_line_find_whole(&job->route, 0, value, taper);
}

bool timecorr_job_tabulate(struct job *job)
{
	uint64_t value = job->low;

	for (size_t i = 0; job->table && i < job->capacity; i++) {
		job->table[i] = find_whole(job, value, &job->tapers[i]);
		if (job->table[i].last >= job->high) {
			job->lines = i + 1;
			return true;
		}
		value = job->table[i].last + 1;
	}
	return false;
}

/*
 * For the sake of values in no order, the search has no branch to mispredict. It is unrolled, as
 * clang would turn a conditional move inside a loop back into a branch.
 */
static const struct line *look_up(const struct job *job, uint64_t value)
{
	const struct line *line = job->table;
	size_t left = job->lines;

	UNROLL(13)
	for (size_t most = 1; most < MOST_LINES; most *= 2) {
		if (left <= 1)
			break;
		line = line[left / 2].first <= value ? line + left / 2 : line;
		left -= left / 2;
	}
	return line;
}

/* Converts from `done` on, along a part of the line that starts a little before `near`. */
static size_t run_vector(const struct job *job, const struct line *line, uint64_t near, size_t done)
{
	uint64_t first = max_u64(line->first, subtract_capped(near, UINT32_MAX / 4));
	struct line part = *line;

	if (line->scale.whole > UINT32_MAX)
		return 0;
	line_clip(&part, first, add_capped(first, UINT32_MAX));
	return timecorr_arch_convert(
		&part, job->values + done, job->count - done, job->results + done,
		job->count >= STREAM_LEAST_VALUES && job->results != job->values);
}

/*
 * This is line_holds() for a line that is not empty. It makes one comparison, since the first of
 * two would be a coin toss for values in no order.
 */
static bool stays_on(const struct line *line, uint64_t value)
{
	return value - line->first <= line->last - line->first;
}

/* Converts from `done` on while values stay on the line, and returns where it stopped. */
static size_t run_line(const struct job *job, const struct line *line, size_t done)
{
	size_t vector_at = done + VECTOR_AFTER, patience = VECTOR_AFTER;

	do {
		uint64_t value = job->values[done];

		job->results[done++] = line_at(line, value).high;
		if (done >= vector_at && (uintptr_t)(job->results + done) % VECTOR_ALIGNMENT == 0) {
			size_t converted = run_vector(job, line, value, done);

			/* Backs off where there is no vector path, or values leap about. */
			patience = converted < VECTOR_AFTER ? 2 * patience : VECTOR_AFTER;
			done += converted;
			vector_at = done + patience;
		}
	} while (done < job->count && stays_on(line, job->values[done]));
	return done;
}

void timecorr_job_run(struct job *job)
{
	for (size_t done = 0; done < job->count;) {
		struct line found;
		const struct line *line = &found;
		struct taper taper;

		if (job->lines > 0)
			line = look_up(job, job->values[done]);
		else
			found = find_whole(job, job->values[done], &taper);
		/* A line need not be cut up once the job's bound is as wide as all of it. */
		if (line->tapers &&
		    (line->error_ns > job->error_ns || line->estimated > job->estimated)) {
			found = *line;
			timecorr_taper_apply(job->lines > 0 ? &job->tapers[line - job->table]
							    : &taper,
					     job->values[done], &found);
			line = &found;
		}
		job->error_ns = max_u64(job->error_ns, line->error_ns);
		job->estimated |= line->estimated;
		done = run_line(job, line, done);
	}
}
