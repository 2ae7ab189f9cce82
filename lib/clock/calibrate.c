/*
 * Two brackets alone leave the rate several ppm off, because a counter may move in steps as large
 * as a bracket is wide. Thousands of them, averaged into a few points for a line, do not.
 */
#include "clock/clock.h"

/* A fit is tried again if it is unsure by a part in this, as when the counter jumps half way. */
#define LEAST_PRECISION 200
#define ATTEMPTS 3
#define LEAST_HZ 10000
#define MOST_HZ (20 * NS_PER_S)
/* Ends any loop that waits for a clock that has stopped. */
#define MOST_READS 20000
#define STEP_SAMPLES 96
#define WIDTH_SAMPLES 16

void timecorr_spin_past(uint64_t start_ns, uint64_t ns)
{
	for (uint64_t left = ns; left > 0; left--)
		if (read_clock(RAW) - start_ns >= ns)
			return;
}

uint64_t timecorr_measure_step(bool counter)
{
	uint32_t differences[STEP_SAMPLES];
	uint64_t start = read_ticks(counter), previous = start;

	for (unsigned i = 0; i < STEP_SAMPLES; i++) {
		uint64_t ticks;

		/* Uneven pauses, so that the cost of a read does not pass for the step. */
		for (volatile unsigned pause = 0; pause < i % 48; pause++)
			continue;
		ticks = read_ticks(counter);
		/* A slow clock is waited for once. */
		for (long left = 50L * MOST_READS; i == STEP_SAMPLES - 1 && ticks == start && left;
		     left--)
			ticks = read_ticks(counter);
		differences[i] = (uint32_t)min_u64(ticks - previous, UINT32_MAX / 2);
		previous = ticks;
	}
	return max_u64(timecorr_granularity(differences, STEP_SAMPLES), 1);
}

/* The ticks that a read of the raw clock takes when nothing disturbs it. */
static uint64_t narrowest_bracket(void)
{
	uint64_t before = timecorr_arch_read(), least = UINT64_MAX, second = UINT64_MAX;

	for (int i = 0; i < WIDTH_SAMPLES; i++) {
		uint64_t after;

		read_clock(RAW);
		after = timecorr_arch_read();
		second = min_u64(second, max_u64(least, after - before));
		least = min_u64(least, after - before);
		before = after;
	}
	return second; /* the least may be a wild read */
}

struct sampler {
	uint64_t origin_ns, origin_ticks;
	uint64_t widest;
};

/* Averages the narrow brackets of a short while: ticks against ns. */
static bool sample_point(const struct sampler *sampler, struct point *point)
{
	uint64_t start = read_clock(RAW), before = timecorr_arch_read();
	uint64_t sum_ns = 0, sum_ticks = 0, ns = start, count = 0;

	for (int i = 0; i < MOST_READS && ns - start < CALIBRATION_NS / FIT_MOST_POINTS; i++) {
		uint64_t after;

		ns = read_clock(RAW);
		after = timecorr_arch_read();
		if (after - before <= sampler->widest) {
			sum_ns += ns - sampler->origin_ns;
			sum_ticks += before + after - 2 * sampler->origin_ticks;
			count++;
		}
		before = after;
	}
	if (count == 0 || ns == start)
		return false;
	/* A counter that has jumped by over a day wraps here, and still makes a wild point. */
	point->ns = (int64_t)(sum_ns * POINT_PARTS / count);
	point->ticks = (int64_t)(sum_ticks * POINT_PARTS) / (int64_t)(2 * count);
	point->ticks %= INT64_MAX / 8;
	return true;
}

static bool fit_rate(uint64_t step, struct fit *fit)
{
	struct point points[FIT_MOST_POINTS];
	uint64_t narrowest = narrowest_bracket();
	struct sampler sampler = { read_clock(RAW), timecorr_arch_read(),
				   narrowest + narrowest / 4 + step };
	size_t count = 0;

	for (int i = 0; i < FIT_MOST_POINTS; i++) {
		if (sample_point(&sampler, &points[count]))
			count++;
		else /* the CPU may have slowed down */
			sampler.widest += sampler.widest / 2;
	}
	return timecorr_fit_line(points, count, fit) && fit->hz >= LEAST_HZ && fit->hz <= MOST_HZ &&
	       fit->error_hz <= fit->hz / LEAST_PRECISION;
}

bool timecorr_measure_rate(uint64_t step, uint64_t *hz, uint64_t *error_ppb)
{
	struct fit fit;

	for (int i = 0; i < ATTEMPTS; i++) {
		if (fit_rate(step, &fit)) {
			*hz = fit.hz;
			*error_ppb = (fit.error_hz + 2) * NS_PER_S / fit.hz + 1;
			return true;
		}
	}
	return false;
}
