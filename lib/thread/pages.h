/* The perf pages that threads hold, which together stay within a cap. Signal-safe. */
#ifndef TIMECORR_THREAD_PAGES_H
#define TIMECORR_THREAD_PAGES_H

#include <linux/perf_event.h>
#include <stdbool.h>

typedef const volatile struct perf_event_mmap_page timecorr_mapped_page;

/* Maps an open event's page. At the cap it returns -EPERM, as the kernel does at its own limit. */
int timecorr_thread_page_map(int fd, timecorr_mapped_page **page);

/* The same for a new event that counts nothing, which then lives as long as its page. */
int timecorr_thread_page_map_dummy(bool disabled, timecorr_mapped_page **page);

/* Sets `*page` to NULL, which it may be already. */
void timecorr_thread_page_unmap(timecorr_mapped_page **page);

#endif
