/* Copies text to standard output with its stamps converted. */
#ifndef FILTER_H
#define FILTER_H

#include <timecorr.h>

struct filter_options {
	const struct timecorr_timeline *timeline;
	const char *timeline_name; /* NULL for the live timeline */
	enum timecorr_clock from, to;
	unsigned column; /* 0 to find it */
	char separator;  /* likewise */
	bool iso;
	bool with_error;
};

/* At a line that it cannot convert it writes those before, complains and returns false. */
bool filter_run(const struct filter_options *options, int fd, const char *name);

#endif
