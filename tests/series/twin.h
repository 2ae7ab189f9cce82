/* An added clock that runs with the real ticks, so that a test knows its value at any of them. */
#ifndef TWIN_H
#define TWIN_H

#include <timecorr.h>

#define LIVE timecorr_timeline_self()

enum timecorr_clock add_twin(const char *name, uint64_t band_ppb);
enum timecorr_clock add_numbered(const char *prefix, int number);

/* Gives it samples `first` to before `end`, of one every 100 ms. It showed 0 at `start`. */
void sample_twin(enum timecorr_clock clock, uint64_t start, uint64_t first, uint64_t end);

/* Checks a value between samples, and returns its bound. */
uint64_t check_twin(const struct timecorr_timeline *timeline, const char *name, uint64_t start,
		    uint64_t value);

struct block {
	uint8_t *bytes;
	size_t size;
};

/* This checks that the block is under 1 MiB. */
struct block save(const struct timecorr_timeline *timeline);
struct timecorr_timeline *load(struct block block);

#endif
