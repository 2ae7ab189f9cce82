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
#include "math/conv.c"
#include "math/conv_record.c"
#include "math/crc.c"
#include "math/fit.c"
#include "math/granularity.c"
#include "math/line.c"
#include "math/wide.c"

#include "os/fork.c"
#include "os/latch.c"

#include "arch/common.c"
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
#include "arch/generic/vector.c"
#include "arch/riscv/counter.c"
#elif defined(BACKEND_ARM)
#include "arch/arm/counter.c"
#include "arch/generic/vector.c"
#else
#include "arch/generic/counter.c"
#include "arch/generic/vector.c"
#endif

#include "timeline/append.c"
#include "timeline/array.c"
#include "timeline/beyond.c"
#include "timeline/bound.c"
#include "timeline/breaks.c"
#include "timeline/cache.c"
#include "timeline/compact.c"
#include "timeline/cover.c"
#include "timeline/drain.c"
#include "timeline/extend.c"
#include "timeline/forget.c"
#include "timeline/format.c"
#include "timeline/interpolation.c"
#include "timeline/lookup.c"
#include "timeline/merge.c"
#include "timeline/span.c"
#include "timeline/steering.c"
#include "timeline/taper.c"
#include "timeline/timeline.c"

#include "series/block.c"
#include "series/compose.c"
#include "series/lookup.c"
#include "series/series.c"
#include "series/spec.c"
#include "series/thin.c"

#include "source/calibrate.c"
#include "source/observe.c"
#include "source/source.c"

#include "live/added.c"
#include "live/chain.c"
#include "live/convert.c"
#include "live/cursor.c"
#include "live/live.c"
#include "live/now.c"
#include "live/perf_clock.c"
#include "live/perf_column.c"
#include "live/perf_model.c"
#include "live/perf_renew.c"
#include "live/queue.c"
#include "live/rates.c"
#include "live/saved.c"
#include "live/segment.c"
#include "live/stamp.c"
#include "live/ticks.c"
#include "live/tsc_conv.c"
#include "live/update.c"

#include "init.c"

/* A system's files come last, so that the macros of its headers cannot disturb the rest. */
#if defined(SYSTEM_LINUX)
#include "os/linux/clock.c"
#include "os/linux/file.c"
#include "os/linux/identity.c"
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
#else
#include "os/generic/environment.c"
#include "os/generic/lock.c"
#include "os/generic/trust.c"
#include "without_perf.c"
#endif

#if defined(SYSTEM_POSIX)
#include "os/posix/boot_id.c"
#include "os/posix/clock.c"
#include "os/posix/process.c"
#include "os/posix/thread.c"
#elif defined(SYSTEM_WINDOWS)
#include "os/windows/clock.c"
#include "os/windows/process.c"
#endif
/* NOLINTEND(bugprone-suspicious-include) */

#endif
