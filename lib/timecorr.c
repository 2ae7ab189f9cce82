/*
 * The whole library as one file. meson compiles the same files one by one, and amalgamate.py reads
 * the marks that say which parts need each. tests/package/vendoring.py names any that is missing.
 */
#if defined(__cplusplus)
#error "Compile timecorr.c as C, not as C++."
#elif (defined(TIMECORR_H) && !defined(TIMECORR_NO_INLINE)) ||                                     \
	((defined(_FEATURES_H) || defined(__BIONIC__)) && !defined(_GNU_SOURCE))
#error "Compile timecorr.c on its own: leave it out of unity builds and precompiled headers."
#else

#define TIMECORR_ONE_FILE 1
#include "config.h"

/* An unknown compiler has had its one error. */
#ifdef TIMECORR_INLINE

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "math/wide.c"
#include "os/latch.c"

#include "arch/common.c"
#include "arch/registers.c"
#if defined(TIMECORR_ARCH_X86)
#include "arch/x86/counter.c"
#include "arch/x86/leaf.c"
#include "arch/x86/save.c"
#elif defined(TIMECORR_ARCH_AARCH64)
#include "arch/aarch64/counter.c"
#include "arch/aarch64/save.c"
#elif defined(TIMECORR_ARCH_ARM)
#include "arch/arm/counter.c"
#elif defined(TIMECORR_ARCH_GENERIC)
#include "arch/generic/counter.c"
#endif

#include "clock/bracket.c"
#include "clock/calibrate.c"
#include "clock/chain.c"
#include "clock/fit.c"
#include "clock/fork.c"
#include "clock/granularity.c"
#include "clock/now.c"
#include "clock/rates.c"
#include "clock/segment.c"
#include "clock/source.c"
#include "clock/stamp.c"
#include "clock/ticks.c"
#include "clock/trust.c"

/* part: perf or timeline */
#include "clock/forecast.c"
#include "perf/conv.c"
#include "perf/follow.c"
#include "perf/model.c"
#include "perf/read.c"
#include "perf/renew.c"

/* part: perf */
#include "perf/conv_record.c"
#include "perf/tsc_conv.c"

/* part: timeline */
#include "math/line.c"
#if defined(TIMECORR_ARCH_X86)
#include "arch/x86/vector.c"
#elif defined(TIMECORR_ARCH_AARCH64)
#include "arch/aarch64/vector.c"
#endif

#include "clock/queue.c"
#include "clock/thin.c"

#include "timeline/history/breaks.c"
#include "timeline/history/interpolation.c"
#include "timeline/history/learn.c"
#include "timeline/history/series.c"
#include "timeline/history/spec.c"
#include "timeline/history/steering.c"
#include "timeline/history/timeline.c"
#include "timeline/history/undo.c"

#include "timeline/lookup/array.c"
#include "timeline/lookup/beyond.c"
#include "timeline/lookup/bound.c"
#include "timeline/lookup/cache.c"
#include "timeline/lookup/compose.c"
#include "timeline/lookup/run.c"
#include "timeline/lookup/search.c"
#include "timeline/lookup/series_search.c"
#include "timeline/lookup/taper.c"

#include "timeline/grow/compact.c"
#include "timeline/grow/extend.c"
#include "timeline/grow/forget.c"
#include "timeline/grow/perf_column.c"
#include "timeline/grow/series_thin.c"

#include "timeline/block/append.c"
#include "timeline/block/contents.c"
#include "timeline/block/cover.c"
#include "timeline/block/crc.c"
#include "timeline/block/drain.c"
#include "timeline/block/format.c"
#include "timeline/block/frame.c"
#include "timeline/block/merge.c"
#include "timeline/block/old.c"
#include "timeline/block/origin.c"
#include "timeline/block/samples.c"

#include "timeline/live/added.c"
#include "timeline/live/convert.c"
#include "timeline/live/cursor.c"
#include "timeline/live/dating.c"
#include "timeline/live/live.c"
#include "timeline/live/names.c"
#include "timeline/live/route.c"
#include "timeline/live/saved.c"
#include "timeline/live/sync.c"
#include "timeline/live/unbroken.c"

/* part: clock */
#include "init.c"

/* A system's files come last, so that the macros of its headers cannot disturb the rest. */
#if defined(TIMECORR_OS_LINUX)
#include "os/linux/clock.c"
#include "os/linux/file.c"
#include "os/linux/process.c"
#include "os/linux/sys.c"
#include "os/linux/trust.c"
#ifdef TIMECORR_ARCH_RISCV
#include "arch/riscv/counter.c"
#endif
/* part: perf or timeline */
#include "os/linux/signals.c"
/* part: thread or timeline */
#include "os/generic/unload.c"
#include "os/linux/loader.c"
#include "os/linux/lock.c"
/* part: timeline */
#include "os/linux/boot.c"
/* part: perf */
#include "perf/correlate.c"
#include "perf/event.c"
#include "perf/measure.c"
#include "perf/page.c"
/* part: thread */
#include "thread/cores.c"
#include "thread/counter.c"
#include "thread/cpu_time.c"
#include "thread/events.c"
#include "thread/instructions.c"
#include "thread/pages.c"
#include "thread/threads.c"
/* part: probe */
#include "probe/android.c"
#include "probe/clocks.c"
#include "probe/counters.c"
#include "probe/emulation.c"
#include "probe/probe.c"
#include "probe/refusal.c"
#include "probe/sources.c"
/* part: clock */
#else
#include "os/generic/common.c"
/* part: thread */
#include "thread/absent.c"
/* part: timeline */
#include "os/generic/lock.c"
/* part: probe */
#include "probe/absent.c"
/* part: clock */
#if defined(TIMECORR_OS_WINDOWS)
#include "os/generic/forkless.c"
#include "os/windows/clock.c"
#include "os/windows/process.c"
/* part: timeline */
#include "os/windows/thread.c"
#include "os/windows/unload.c"
/* part: clock */
#else
#include "os/posix/clock.c"
#include "os/posix/trust.c"
/* part: timeline */
#include "os/posix/boot_id.c"
/* part: clock */
#ifdef TIMECORR_OS_WASI
#include "os/generic/forkless.c"
#include "os/wasi/process.c"
#else
#include "os/posix/process.c"
/* part: timeline */
#include "os/generic/unload.c"
#include "os/posix/thread.c"
/* part: clock */
#endif
#endif
#endif

/* part: perf or timeline */
#if !defined(TIMECORR_OS_LINUX) || defined(TIMECORR_WITHOUT_PERF)
#include "perf/absent.c"
#endif
/* part: clock */
#include "omitted.c"
/* NOLINTEND(bugprone-suspicious-include) */
#endif

#endif
