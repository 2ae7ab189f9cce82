#ifndef LOAD_H
#define LOAD_H

#include <timecorr.h>

/* Merges the whole blocks of these files and warns of the rest, or complains and returns NULL. */
struct timecorr_timeline *load_timelines(char *const *paths, size_t count);

#endif
