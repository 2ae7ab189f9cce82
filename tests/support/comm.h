/* The kernel's own perf stamps: renaming the thread writes a COMM record on the perf clock. */
#ifndef COMM_H
#define COMM_H

#include <linux/perf_event.h>
#include <stdint.h>

/* Maps an event on the calling thread, or skips the case if perf is refused. */
struct perf_event_mmap_page *comm_open(void);

void comm_write(void);

/* The stamp of the oldest record that has not been taken. */
uint64_t comm_take(struct perf_event_mmap_page *page);

#endif
