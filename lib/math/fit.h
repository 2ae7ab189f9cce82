/* A straight line through points of which a few may be wild. */
#ifndef TIMECORR_MATH_FIT_H
#define TIMECORR_MATH_FIT_H

#include <stdbool.h>
#include <stddef.h>

#define FIT_MOST_POINTS 24

struct timecorr_point {
	double x, y;
};

struct timecorr_fit {
	double slope;
	double error; /* about four standard errors */
};

/* Takes points in rising x, and overwrites them. False if most lie on no common line. */
bool timecorr_fit_line(struct timecorr_point *points, size_t count, struct timecorr_fit *fit);

#endif
