#include "clock/clock.h"

/* Fewer points say too little about their own scatter. */
#define FEWEST_POINTS 6
/* A point further from the line than this many median distances is wild. */
#define WILD_FACTOR 5

static double magnitude(double value)
{
	return value < 0 ? -value : value;
}

static double median(double *values, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		double value = values[i];
		size_t at = i;

		for (; at > 0 && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
	return values[count / 2];
}

/* Newton's method, since the library links no libm. */
static double square_root(double value)
{
	double root = value > 1 ? value : 1;

	for (int i = 0; i < 200 && root * root > value * 1.001; i++)
		root = (root + value / root) / 2;
	return root;
}

/* Judges by a line made of medians, which wild points and a jump cannot move. */
static size_t drop_wild(struct point *points, size_t count)
{
	double scratch[FIT_MOST_POINTS] = { 0 };
	size_t stride = count / 4, kept = 0;
	double slope, intercept, limit;

	for (size_t i = stride; i < count; i++)
		scratch[i - stride] =
			(points[i].y - points[i - stride].y) / (points[i].x - points[i - stride].x);
	slope = median(scratch, count - stride);
	for (size_t i = 0; i < count; i++)
		scratch[i] = points[i].y - slope * points[i].x;
	intercept = median(scratch, count);
	for (size_t i = 0; i < count; i++)
		scratch[i] = magnitude(scratch[i] - intercept);
	limit = WILD_FACTOR * median(scratch, count) + 1;
	for (size_t i = 0; i < count; i++)
		if (magnitude(points[i].y - slope * points[i].x - intercept) <= limit)
			points[kept++] = points[i];
	return kept;
}

bool timecorr_fit_line(struct point *points, size_t count, struct fit *fit)
{
	struct point mean = { 0, 0 };
	double xx = 0, xy = 0, scatter = 0;

	if (count >= FEWEST_POINTS)
		count = drop_wild(points, count);
	if (count < FEWEST_POINTS)
		return false;
	for (size_t i = 0; i < count; i++) {
		mean.x += points[i].x / (double)count;
		mean.y += points[i].y / (double)count;
	}
	for (size_t i = 0; i < count; i++) {
		xx += (points[i].x - mean.x) * (points[i].x - mean.x);
		xy += (points[i].x - mean.x) * (points[i].y - mean.y);
	}
	fit->slope = xy / xx;
	for (size_t i = 0; i < count; i++) {
		double residual = points[i].y - mean.y - fit->slope * (points[i].x - mean.x);

		scatter += residual * residual;
	}
	fit->error = 4 * square_root(scatter / (double)(count - 2) / xx);
	return true;
}
