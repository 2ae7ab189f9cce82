/*
 * What the library uses of <linux/perf_event.h>, which a musl system may not have installed. The
 * kernel's ABI is fixed, and tests/vendoring/hosts.py compares the two.
 */
#ifndef TIMECORR_OS_PERF_EVENT_H
#define TIMECORR_OS_PERF_EVENT_H

#include <stdint.h>
#include <sys/ioctl.h>

/* A host may have forced the kernel's own header in. */
#ifndef _LINUX_PERF_EVENT_H

enum {
	PERF_TYPE_HARDWARE = 0,
	PERF_TYPE_SOFTWARE = 1,
	PERF_COUNT_HW_CPU_CYCLES = 0,
	PERF_COUNT_HW_INSTRUCTIONS = 1,
	PERF_COUNT_SW_CPU_CLOCK = 0,
	PERF_COUNT_SW_DUMMY = 9,
	PERF_SAMPLE_TIME = 1 << 2,
	PERF_SAMPLE_REGS_USER = 1 << 12,
	PERF_SAMPLE_REGS_ABI_NONE = 0,
	PERF_SAMPLE_REGS_ABI_32 = 1,
	PERF_FORMAT_TOTAL_TIME_ENABLED = 1 << 0,
	PERF_FORMAT_TOTAL_TIME_RUNNING = 1 << 1,
	PERF_RECORD_MMAP = 1,
	PERF_RECORD_SAMPLE = 9,
	PERF_FLAG_FD_CLOEXEC = 1 << 3
};

#define PERF_EVENT_IOC_ID _IOR('$', 7, uint64_t *)

struct perf_event_attr {
	uint32_t type, size;
	uint64_t config, sample_period, sample_type, read_format;
	unsigned disabled : 1, : 4, exclude_kernel : 1, exclude_hv : 1, : 1, mmap : 1, : 8;
	unsigned mmap_data : 1, sample_id_all : 1, : 1, exclude_guest : 1, : 4,
		use_clockid : 1, : 6;
	uint32_t unused_at_44[3];
	uint64_t config1, unused_at_64[2], sample_regs_user;
	uint32_t unused_at_88;
	int32_t clockid;
	uint64_t unused_at_96[4];
};

struct perf_event_mmap_page {
	uint32_t version, compat_version, lock, index;
	int64_t offset;
	uint64_t time_enabled, time_running;
	unsigned : 2, cap_user_rdpmc : 1, cap_user_time : 1, cap_user_time_zero : 1;
	unsigned cap_user_time_short : 1, : 26, : 32;
	uint16_t pmc_width, time_shift;
	uint32_t time_mult;
	uint64_t time_offset, time_zero, unused_at_72, time_cycles, time_mask, unused_at_96[116];
	uint64_t data_head;
};

struct perf_event_header {
	uint32_t type;
	uint16_t misc, size;
};

#endif
#endif
