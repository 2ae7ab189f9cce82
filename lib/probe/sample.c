/* Which registers the kernel sees this thread run on. A translator's are not the program's. */
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "math/wide.h"
#include "os/clock.h"
#include "os/sys.h"
#include "perf/event.h"
#include "probe/probe.h"

#define PERIOD_NS (500 * NS_PER_US)
/* Several ticks of a kernel without high-resolution timers. */
#define PATIENCE_NS (100 * NS_PER_MS)
#define SPINS_PER_LOOK 20000

struct sample {
	struct perf_event_header header;
	uint64_t abi;
};

/* -ENODATA while there is no sample. */
static int first_sample_abi(const struct perf_event_mmap_page *ring)
{
	size_t size = timecorr_sys_page_size();
	uint64_t head = *(const volatile __u64 *)&ring->data_head;
	struct sample sample;

	atomic_thread_fence(memory_order_acquire);
	for (size_t at = 0; at + sizeof(sample) <= min_u64(head, size); at += sample.header.size) {
		memcpy(&sample, (const char *)ring + size + at, sizeof(sample));
		if (sample.header.type == PERF_RECORD_SAMPLE &&
		    sample.abi != PERF_SAMPLE_REGS_ABI_NONE)
			return (int)sample.abi;
		if (sample.header.size == 0)
			break;
	}
	return -ENODATA;
}

int timecorr_sample_abi(void)
{
	struct perf_event_attr attr =
		timecorr_event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	struct perf_event_mmap_page *ring;
	uint64_t start_ns, spent_ns;
	int result;

	attr.sample_period = PERIOD_NS;
	attr.sample_type = PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = 1;
	result = timecorr_event_map(&attr, 1, &ring);
	if (result < 0)
		return result;
	start_ns = timecorr_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	do {
		for (volatile int i = 0; i < SPINS_PER_LOOK; i++)
			continue;
		result = first_sample_abi(ring);
		spent_ns = timecorr_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	} while (result == -ENODATA && start_ns != 0 && spent_ns < PATIENCE_NS);
	timecorr_event_unmap(ring, 1);
	return result;
}
