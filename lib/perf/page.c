#include "os/linux/sys.h"
#include "perf/perf.h"

#include <errno.h>
#include <stdatomic.h>

/* The kernel holds the lock for a few stores, so only a corrupt page needs this many tries. */
#define PAGE_READ_TRIES 100000

int timecorr_page_read(const struct perf_event_mmap_page *page, struct timecorr_tsc_conv *conv)
{
	const volatile struct perf_event_mmap_page *live = page;

	for (int i = 0; i < PAGE_READ_TRIES; i++) {
		uint32_t lock = live->lock;
		struct timecorr_tsc_conv fields = { 0 };
		bool published;

		atomic_thread_fence(memory_order_acquire);
		published = live->cap_user_time_zero;
		fields.time_shift = live->time_shift;
		fields.time_mult = live->time_mult;
		fields.time_zero = live->time_zero;
		if (live->cap_user_time_short) {
			fields.cap_user_time_short = 1;
			fields.time_cycles = live->time_cycles;
			fields.time_mask = live->time_mask;
		}
		atomic_thread_fence(memory_order_acquire);
		if (lock % 2 != 0 || live->lock != lock)
			continue;
		if (!published || !timecorr_conv_valid(&fields))
			return -EOPNOTSUPP;
		*conv = fields;
		return 0;
	}
	return -EAGAIN;
}

int timecorr_page_map(bool disabled, struct perf_event_mmap_page **page)
{
	struct perf_event_attr attr = timecorr_event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.disabled = disabled;
	return timecorr_event_map(&attr, 0, page);
}

int timecorr_page_fetch(struct timecorr_tsc_conv *conv)
{
	struct perf_event_mmap_page *page;
	int result = timecorr_page_map(false, &page);

	if (result < 0)
		return result;
	result = timecorr_page_read(page, conv);
	timecorr_event_unmap(page, 0);
	return result;
}
