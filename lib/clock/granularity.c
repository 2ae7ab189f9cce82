/* Finding the step in which a counter moves. */
#include "clock/clock.h"

static void sort(uint32_t *values, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		uint32_t value = values[i];
		size_t at = i;

		for (; at > 0 && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
}

/*
 * Differences gather in clusters, one for each multiple of the step, and two values wide if the
 * step is no whole number. Three values in a row prove a step of 1.
 */
uint32_t timecorr_granularity(uint32_t *differences, size_t count)
{
	uint32_t start = 0, step = UINT32_MAX, uneven = 0;

	sort(differences, count);
	for (size_t i = 0; i < count; i++) {
		uint32_t previous = i > 0 ? differences[i - 1] : 0;

		if (differences[i] - previous > 1) {
			if (differences[i] - start < step)
				step = differences[i] - start;
			start = differences[i];
		} else if (differences[i] - start > 1 || differences[i] == 1) {
			return 1;
		} else if (differences[i] != start) {
			uneven = 1;
		}
	}
	return step == UINT32_MAX ? 0 : step + uneven;
}
