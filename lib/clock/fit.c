/* A straight line through points of which a few may be wild. */
#include "clock/clock.h"

/* Fewer points say too little about their own scatter. */
#define FEWEST_POINTS 6
/* A point further from the line than this many median distances is wild. */
#define WILD_FACTOR 5
/* Sums of products fit 64 bits while times and distances from the line stay below these. */
#define MOST_TIME (INT64_C(1) << 24)
#define MOST_DISTANCE (INT64_C(1) << 28)

static int64_t size_of_number(int64_t value)
{
	return (int64_t)magnitude_of((uint64_t)value);
}

/* value * numerator / denominator, rounded towards 0, and capped so that sums cannot overflow. */
static int64_t scale_signed(int64_t value, uint64_t numerator, uint64_t denominator)
{
	int64_t size = (int64_t)min_u64(
		timecorr_muldiv(magnitude_of((uint64_t)value), numerator, denominator),
		INT64_MAX / 4);

	return value < 0 ? -size : size;
}

static int64_t median(int64_t *values, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		int64_t value = values[i];
		size_t at = i;

		for (; at > 0 && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
	return values[count / 2];
}

static uint64_t square_root(uint64_t value)
{
	uint64_t root = 0;

	for (uint64_t bit = UINT64_C(1) << 31; bit != 0; bit /= 2)
		root += (root + bit) * (root + bit) <= value ? bit : 0;
	return root;
}

/*
 * Draws a line by medians, which wild points and a jump cannot move, and drops the points that are
 * far from it. The ticks of the others become their distances from that line.
 */
static size_t drop_wild(struct point *points, size_t count, int64_t *hz)
{
	int64_t scratch[FIT_MOST_POINTS] = { 0 }, intercept, limit;
	size_t stride = count / 4, kept = 0;

	for (size_t i = stride; i < count; i++)
		scratch[i - stride] =
			scale_signed(points[i].ticks - points[i - stride].ticks, NS_PER_S,
				     (uint64_t)(points[i].ns - points[i - stride].ns));
	*hz = median(scratch, count - stride);
	for (size_t i = 0; i < count; i++)
		scratch[i] = points[i].ticks -= scale_signed(*hz, (uint64_t)points[i].ns, NS_PER_S);
	intercept = median(scratch, count);
	for (size_t i = 0; i < count; i++)
		scratch[i] = size_of_number(points[i].ticks -= intercept);
	limit = median(scratch, count);
	if (limit >= MOST_DISTANCE / (WILD_FACTOR + 1))
		return 0;
	for (size_t i = 0; i < count; i++)
		if (size_of_number(points[i].ticks) <= WILD_FACTOR * limit + POINT_PARTS)
			points[kept++] = points[i];
	return kept;
}

/* Least squares on those distances correct that line's slope. */
bool timecorr_fit_line(struct point *points, size_t count, struct fit *fit)
{
	int64_t hz = 0, unit, xx = 0, xy = 0, scatter = 0;
	struct point sum = { 0, 0 };

	if (count >= FEWEST_POINTS)
		count = drop_wild(points, count, &hz);
	if (count < FEWEST_POINTS)
		return false;
	unit = (points[count - 1].ns - points[0].ns) / MOST_TIME + 1;
	for (size_t i = 0; i < count; i++) {
		sum.ns += points[i].ns;
		sum.ticks += points[i].ticks;
	}
	for (size_t i = 0; i < count; i++) {
		points[i].ns = (points[i].ns - sum.ns / (int64_t)count) / unit;
		points[i].ticks -= sum.ticks / (int64_t)count;
		xx += points[i].ns * points[i].ns;
		xy += points[i].ns * points[i].ticks;
	}
	for (size_t i = 0; i < count; i++) {
		int64_t residual = points[i].ticks -
				   scale_signed(points[i].ns < 0 ? -xy : xy,
						magnitude_of((uint64_t)points[i].ns), (uint64_t)xx);

		scatter += residual * residual;
	}
	hz += scale_signed(xy, NS_PER_S, (uint64_t)xx) / unit;
	fit->hz = (uint64_t)hz;
	/* Rounding alone puts a point up to one part off the line. */
	fit->error_hz = timecorr_muldiv(square_root((uint64_t)scatter / (count - 2)) + 1,
					4 * NS_PER_S, square_root((uint64_t)xx) * (uint64_t)unit);
	return hz > 0;
}
