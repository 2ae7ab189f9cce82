/* What a stopped profile says. */
#ifndef REPORT_H
#define REPORT_H

#include "profile.h"

/* A row for each function, on standard output. */
void report_table(const struct profile *profile);

/* Chrome's JSON format, with the spans on one track and the samples on another. */
void report_trace(const struct profile *profile, const char *title, const char *path);

#endif
