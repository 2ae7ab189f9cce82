/* Copies text to standard output with its stamps converted. */
#ifndef FILTER_H
#define FILTER_H

#include "from.h"

struct filter {
	struct finder finder;
	struct converter converter;
	struct style style;
	struct from from;
	enum timecorr_clock started_from; /* a header may since have named another */
	bool prefixes;                    /* --prefix */
};

/* Complains and returns false if the timeline lacks one of the two clocks. */
bool filter_start(struct filter *filter);

/* At a line that it cannot convert it writes those before, and returns false with a failure. */
bool filter_file(struct filter *filter, int fd, const char *name);

/* Converts one stamp, or several with commas between them, and writes them as one line. */
bool filter_value(struct filter *filter, const char *value);

#endif
