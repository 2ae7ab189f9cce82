/*
 * Every size, offset and value that is compiled into programs. Each cross build compiles this, so
 * the numbers hold on 32 and 64 bits alike. They never change, though timecorr_info and the view
 * grow.
 */
#include <timecorr.h>

#define SIZE(name, size) _Static_assert(sizeof(name) == (size), "the size of " #name)
#define VALUE(name, value) _Static_assert(TIMECORR_##name == (value), "the value of " #name)
#define FIELD(type, name, offset, size)                                                            \
	_Static_assert(offsetof(struct timecorr_##type, name) == (offset) &&                       \
			       sizeof(((struct timecorr_##type *)0)->name) == (size),              \
		       "the place of " #name " in timecorr_" #type)

SIZE(struct timecorr_view_clock, 32);
FIELD(view_clock, sequence, 0, 4);
FIELD(view_clock, span_ticks, 4, 4);
FIELD(view_clock, base_ticks, 8, 8);
FIELD(view_clock, ns, 16, 8);
FIELD(view_clock, mult, 24, 8);

FIELD(view, use_counter, 0, 4);
FIELD(view, reserved, 4, 60);
FIELD(view, clocks, 64, 2112);

/* Inline code uses these only where a pointer has 64 bits. */
#if defined(TIMECORR_UNFILLED) && __SIZEOF_POINTER__ == 8
FIELD(view, read, 2176, 8);
FIELD(view, direct, 2184, 288);
FIELD(view_direct, gate, 0, 4);
FIELD(view_direct, reads_left, 4, 4);
FIELD(view_direct, first_ns, 8, 8);
FIELD(view_direct, span_ns, 16, 8);
#endif

SIZE(struct timecorr_tsc_conv, 64);
FIELD(tsc_conv, time_shift, 0, 8);
FIELD(tsc_conv, time_mult, 8, 8);
FIELD(tsc_conv, time_zero, 16, 8);
FIELD(tsc_conv, time_cycles, 24, 8);
FIELD(tsc_conv, time_mask, 32, 8);
FIELD(tsc_conv, cap_user_time_short, 40, 8);
FIELD(tsc_conv, error_ns, 48, 8);
FIELD(tsc_conv, reserved, 56, 8);

SIZE(struct timecorr_info, 112);
FIELD(info, backend, 0, 4);
FIELD(info, tick_source, 4, 4);
FIELD(info, frequency_origin, 8, 4);
FIELD(info, flags, 12, 4);
FIELD(info, frequency_hz, 16, 8);
FIELD(info, frequency_error_ppb, 24, 8);
FIELD(info, stated_hz, 32, 8);
FIELD(info, resolution_ns, 40, 8);
FIELD(info, anchors, 48, 8);
FIELD(info, breaks, 56, 8);
FIELD(info, first_raw_ns, 64, 8);
FIELD(info, last_raw_ns, 72, 8);
FIELD(info, boot_id, 80, 16);
FIELD(info, clock_count, 96, 4);
FIELD(info, clocks, 100, 12);

#if TIMECORR_VERSION_MINOR >= 1
SIZE(struct timecorr_cursor, 128);
FIELD(cursor, first, 0, 8);
FIELD(cursor, count, 8, 8);
FIELD(cursor, start, 16, 8);
FIELD(cursor, start_fraction, 24, 8);
FIELD(cursor, scale, 32, 8);
FIELD(cursor, scale_fraction, 40, 8);
FIELD(cursor, error_ns, 48, 8);
FIELD(cursor, status, 56, 4);
VALUE(MORE, 2);
VALUE(DRAIN_SIZE, 4096);
#endif

#ifdef TIMECORR_ADDED_FIRST
SIZE(struct timecorr_clock_spec, 96);
FIELD(clock_spec, name, 0, 32);
FIELD(clock_spec, hz, 32, 8);
FIELD(clock_spec, step, 40, 8);
FIELD(clock_spec, band_ppb, 48, 8);
#ifndef RELEASED_HEADER
FIELD(clock_spec, bits, 56, 8);
FIELD(clock_spec, reserved, 64, 32);
#endif
VALUE(ADDED_FIRST, 96);
VALUE(ADDED_LAST, 127);
#endif

SIZE(enum timecorr_clock, 4);
VALUE(REALTIME, 0);
VALUE(MONOTONIC, 1);
VALUE(MONOTONIC_RAW, 4);
VALUE(BOOTTIME, 7);
VALUE(TAI, 11);
VALUE(TICKS, 64);
VALUE(PERF, 65);

SIZE(enum timecorr_feature, 4);
VALUE(FEATURE_COUNTER, 0);
VALUE(FEATURE_PERF_CLOCK, 1);
VALUE(FEATURE_KERNEL_TSC_CONV, 2);
VALUE(FEATURE_HW_COUNTERS, 3);
VALUE(FEATURE_INSTRUCTIONS, 4);
VALUE(FEATURE_USER_PMU_READ, 5);
VALUE(FEATURE_PMU, 6);
VALUE(FEATURE_TRACEPOINTS, 7);
VALUE(FEATURE_NATIVE_ABI, 8);
VALUE(FEATURE_EMULATOR, 9);

VALUE(BACKEND_GENERIC, 0);
VALUE(BACKEND_X86, 1);
VALUE(BACKEND_AARCH64, 2);
VALUE(BACKEND_RISCV, 3);
VALUE(BACKEND_ARM, 4);

VALUE(SOURCE_SYSTEM, 0);
VALUE(SOURCE_RDTSC, 1);
VALUE(SOURCE_CNTVCT, 2);
VALUE(SOURCE_RDTIME, 3);

VALUE(ORIGIN_SYSTEM, 0);
VALUE(ORIGIN_MEASURED, 1);
VALUE(ORIGIN_CPUID, 2);
VALUE(ORIGIN_HYPERVISOR, 3);
VALUE(ORIGIN_CNTFRQ, 4);
VALUE(ORIGIN_TIMEBASE, 5);

VALUE(ESTIMATED, 1);
VALUE(INIT_PERF, 1);
VALUE(INIT_SYSTEM, 2);
VALUE(INIT_COUNTER, 4);
VALUE(INFO_DISTRUSTED, 1);
#ifndef RELEASED_HEADER
VALUE(INFO_NAMESPACED, 2);
#endif
VALUE(WHY_SIZE, 256);
