/*
 * The whole library as one file, for projects that vendor it. meson compiles the same files one by
 * one. tests/package/vendoring.py names any that is missing.
 */
#if defined(__cplusplus)
#error "Compile timecorr.c as C, not as C++."
#elif !defined(__GNUC__) && !defined(__clang__)
#error "Compile timecorr.c with GCC or clang."
#elif (defined(TIMECORR_H) && !defined(TIMECORR_NO_INLINE)) ||                                     \
	((defined(_FEATURES_H) || defined(__BIONIC__)) && !defined(_GNU_SOURCE))
#error "Compile timecorr.c on its own: leave it out of unity builds and precompiled headers."
#else

/* A local variable of one file may have the name of another file's static one. */
#pragma GCC diagnostic ignored "-Wshadow"

#include "config.h"

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "math/line.c"
#include "math/wide.c"

#include "os/latch.c"

#include "arch/common.c"
#include "arch/generic/vector.c"
#include "arch/registers.c"
#if defined(BACKEND_X86)
#include "arch/x86/counter.c"
#include "arch/x86/leaf.c"
#include "arch/x86/save.c"
#include "arch/x86/vector.c"
#elif defined(BACKEND_AARCH64)
#include "arch/aarch64/counter.c"
#include "arch/aarch64/save.c"
#include "arch/aarch64/vector.c"
#elif defined(BACKEND_RISCV)
#include "arch/riscv/counter.c"
#elif defined(BACKEND_ARM)
#include "arch/arm/counter.c"
#else
#include "arch/generic/counter.c"
#endif

#include "clock/bracket.c"
#include "clock/calibrate.c"
#include "clock/chain.c"
#include "clock/fit.c"
#include "clock/forecast.c"
#include "clock/fork.c"
#include "clock/granularity.c"
#include "clock/now.c"
#include "clock/queue.c"
#include "clock/rates.c"
#include "clock/segment.c"
#include "clock/source.c"
#include "clock/stamp.c"
#include "clock/thin.c"
#include "clock/ticks.c"
#include "clock/trust.c"

#include "perf/conv.c"
#include "perf/conv_record.c"
#include "perf/follow.c"
#include "perf/model.c"
#include "perf/read.c"
#include "perf/renew.c"
#include "perf/tsc_conv.c"

#include "timeline/history/breaks.c"
#include "timeline/history/interpolation.c"
#include "timeline/history/learn.c"
#include "timeline/history/series.c"
#include "timeline/history/span.c"
#include "timeline/history/spec.c"
#include "timeline/history/steering.c"
#include "timeline/history/timeline.c"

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
#include "timeline/live/open.c"
#include "timeline/live/route.c"
#include "timeline/live/saved.c"
#include "timeline/live/sync.c"
#include "timeline/live/unbroken.c"
#include "timeline/live/update.c"

#include "init.c"

/* A system's files come last, so that the macros of its headers cannot disturb the rest. */
#if defined(SYSTEM_LINUX)
#include "os/generic/unload.c"
#include "os/linux/boot.c"
#include "os/linux/clock.c"
#include "os/linux/file.c"
#include "os/linux/identity.c"
#include "os/linux/loader.c"
#include "os/linux/lock.c"
#include "os/linux/process.c"
#include "os/linux/signals.c"
#include "os/linux/sys.c"
#include "os/linux/trust.c"

#include "perf/correlate.c"
#include "perf/event.c"
#include "perf/measure.c"
#include "perf/page.c"

#include "thread/cores.c"
#include "thread/counter.c"
#include "thread/cpu_time.c"
#include "thread/events.c"
#include "thread/instructions.c"
#include "thread/owner.c"
#include "thread/pages.c"
#include "thread/threads.c"

#include "probe/android.c"
#include "probe/clocks.c"
#include "probe/counters.c"
#include "probe/emulation.c"
#include "probe/probe.c"
#include "probe/refusal.c"
#include "probe/sources.c"

#include "release.c"
#else
#include "os/generic/environment.c"
#include "os/generic/lock.c"
#include "os/generic/trust.c"

#include "perf/absent.c"
#include "probe/absent.c"
#include "thread/absent.c"
#endif

#if defined(SYSTEM_POSIX)
#include "os/generic/unload.c"
#include "os/posix/boot_id.c"
#include "os/posix/clock.c"
#include "os/posix/process.c"
#include "os/posix/thread.c"
#include "os/posix/trust.c"
#elif defined(SYSTEM_WINDOWS)
#include "os/windows/clock.c"
#include "os/windows/process.c"
#include "os/windows/unload.c"
#endif
/* NOLINTEND(bugprone-suspicious-include) */

#endif
