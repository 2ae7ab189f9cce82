#ifndef LOAD_H
#define LOAD_H

#include <timecorr.h>

/* Loads the timeline at the start of a file, or complains and returns NULL. */
struct timecorr_timeline *load_timeline(const char *path);

#endif
