/* Loads timelines as the command does, and prints the work that this asks of the library. */
#include <stdio.h>

#include "timeline/load.h"

/* The build renames these two in the command's code, so that its calls arrive here. */
#undef timecorr_timeline_load
#undef timecorr_timeline_append
int timecorr_timeline_load(struct timecorr_timeline **timeline, const void *data, size_t size);
int timecorr_timeline_append(struct timecorr_timeline *timeline, const void *data, size_t size);

static size_t bytes, appends;

int counted_load(struct timecorr_timeline **timeline, const void *data, size_t size)
{
	bytes += size;
	return timecorr_timeline_load(timeline, data, size);
}

int counted_append(struct timecorr_timeline *timeline, const void *data, size_t size)
{
	bytes += size;
	appends++;
	return timecorr_timeline_append(timeline, data, size);
}

int main(int argc, char **argv)
{
	struct timecorr_timeline *timeline = load_timelines(argv + 1, (size_t)argc - 1);
	int status = !timeline;

	printf("%zu %zu\n", bytes, appends);
	timecorr_timeline_free(timeline);
	return status;
}
