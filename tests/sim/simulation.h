/* What the simulations add to the fake machine: its clocks by column, and checks against them. */
#ifndef SIMULATION_H
#define SIMULATION_H

#include "clock/clock.h"
#include "machine.h"

/* Every clock at one instant. */
struct instant {
	uint64_t value[COLUMNS];
};

/* The truth, at no cost in time. */
struct instant machine_now(void);

/* Fails unless the truth is within the bound. */
void check_bound(const struct instant *instant, int from, int to, uint64_t result,
		 uint64_t error_ns);

/* Checks timecorr_convert() and a cursor that way. Returns the first's status and bound. */
int check_conversion(const struct timecorr_timeline *timeline, const struct instant *instant,
		     int from, int to, uint64_t *error_ns);

/* Call this when a loaded timeline changes, or another may take its address. */
void forget_cursors(void);

int by_value(const void *a, const void *b);

/* It sorts the values. */
uint64_t median_of(uint64_t *values, size_t count);

/* The live timeline, saved and loaded. */
struct timecorr_timeline *reloaded(void);

/* Drains all that is new into a timeline, which is loaded first if it is NULL. */
void drain_into(struct timecorr_timeline **loaded, uint64_t *position);
struct timecorr_info live_info(void);

#endif
