#include "perf/perf.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "os/linux/sys.h"

struct perf_event_attr timecorr_event_attr(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		/* Apple's PMU insists on this, and on x86 a guest may own the PMU. */
		.exclude_guest = 1,
	};
}

static size_t mapping_size(size_t data_pages)
{
	return (1 + data_pages) * timecorr_sys_page_size();
}

int timecorr_event_map(struct perf_event_attr *attr, size_t data_pages,
		       struct perf_event_mmap_page **page)
{
	int fd = timecorr_sys_perf_open(attr, ANY_CPU);
	void *mapping = NULL;
	int result;

	if (fd < 0)
		return fd;
	result = timecorr_sys_map(&mapping, mapping_size(data_pages), PROT_READ, MAP_SHARED, fd);
	timecorr_sys_close(fd);
	if (result == 0)
		*page = mapping;
	return result;
}

void timecorr_event_unmap(struct perf_event_mmap_page *page, size_t data_pages)
{
	timecorr_sys_unmap(page, mapping_size(data_pages));
}

const struct perf_event_header *timecorr_event_next(const struct perf_event_mmap_page *ring,
						    size_t *offset)
{
	size_t page_size = timecorr_sys_page_size();
	uint64_t head = *(const volatile uint64_t *)&ring->data_head;
	const struct perf_event_header *record =
		(const void *)((const char *)ring + page_size + *offset);

	atomic_thread_fence(memory_order_acquire);
	if (head > page_size || *offset + sizeof(*record) > head ||
	    record->size < sizeof(*record) || *offset + record->size > head)
		return NULL;
	*offset += record->size;
	return record;
}

/* part: thread */

int timecorr_event_try(int cpu)
{
	struct perf_event_attr attr = timecorr_event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	int fd = timecorr_sys_perf_open(&attr, cpu);

	if (fd < 0)
		return fd;
	timecorr_sys_close(fd);
	return 0;
}
