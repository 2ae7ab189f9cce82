#ifndef LOAD_H
#define LOAD_H

#include <timecorr.h>

/* Merges all the blocks of these files into one timeline, or complains and returns NULL. */
struct timecorr_timeline *load_timelines(char *const *paths, size_t count);

#endif
