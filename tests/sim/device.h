/* An added clock on the fake machine, and checks of conversions against its true values. */
#ifndef DEVICE_H
#define DEVICE_H

#include "simulation.h"

#define DEVICES_AT_ONCE 2

struct device {
	struct timecorr_clock_spec spec; /* the truth */
	enum timecorr_clock clock;
	uint64_t first_value;
	/* Its own time, in 1024ths of a ns, when the raw clock showed `since_ns`. */
	uint64_t own_time, since_ns;
	int64_t ppb;
};

extern struct device devices[DEVICES_AT_ONCE];

/* Adds a device, which starts at `first_value` and at its nominal rate. */
struct device *device_add(size_t index, struct timecorr_clock_spec spec, uint64_t first_value);

/* The same, but the library is told only `hints`. */
struct device *device_add_hinted(size_t index, struct timecorr_clock_spec spec,
				 struct timecorr_clock_spec hints, uint64_t first_value);

/* The truth, at no cost in time. */
uint64_t device_value(const struct device *device);

void device_slew(struct device *device, int64_t ppb);
void device_set(struct device *device, uint64_t value);

/* A sample that has been read, with this much time before the value and after, and not given. */
struct reading {
	uint64_t before, value, after;
};

struct reading device_read(const struct device *device, uint64_t before_ns, uint64_t after_ns);
int device_give(const struct device *device, struct reading reading);

/* Samples it, with this much time before the value is read and after. Returns the call's result. */
int device_sample(const struct device *device, uint64_t before_ns, uint64_t after_ns);

/* Every clock at one instant, by its place: the columns, and then the devices. */
#define PLACES (COLUMNS + DEVICES_AT_ONCE)
struct moment {
	uint64_t value[PLACES];
};

struct moment moment_now(void);
enum timecorr_clock clock_in_place(int place);

struct outcome {
	uint64_t result, error_ns, off_ns;
	int status;
};

/* Sets `off_ns`. A device's counts are taken at the rate that the timeline describes. */
void measure_outcome(const struct timecorr_timeline *timeline, const struct moment *moment, int to,
		     struct outcome *outcome);

/* Fails unless the truth is within the bound. */
void check_outcome(const struct timecorr_timeline *timeline, const struct moment *moment, int from,
		   int to, struct outcome *outcome);

/* Checks timecorr_convert() that way. */
struct outcome check_moment(const struct timecorr_timeline *timeline, const struct moment *moment,
			    int from, int to);

#endif
