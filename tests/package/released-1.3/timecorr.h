/*
 * libtimecorr: the CPU's counter, the perf clock and the system clocks on one timeline.
 *
 * A call that returns int gives 0 or a positive value on success, and a negative errno on failure.
 * So test its result with < 0.
 *
 * A call that fails leaves its outputs untouched. A NULL that its description does not allow, or an
 * unknown enum value, is -EINVAL.
 *
 * Every call is thread-safe, preserves errno and is no cancellation point. Only those marked
 * "Signal-safe" may be called from a signal handler, or while other threads are suspended. Those
 * marked "Inline" become plain calls if TIMECORR_NO_INLINE is defined.
 *
 * Only Linux has perf. Elsewhere a call that needs it gives -ENOSYS.
 */
#if defined(TIMECORR_COPY) && TIMECORR_COPY != 0
#error "This file has included two copies of timecorr.h, with other parts or prefixes."
#endif
#ifndef TIMECORR_H
#define TIMECORR_H
#define TIMECORR_COPY 0

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "timecorr/compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

/** # timecorr: clocks and set-up for profilers and language runtimes */

/**
 * Ticks are the CPU's counter, and a stamp is the ticks or the time of an event. An anchor is one
 * instant, read on every clock, and a timeline is a history of anchors. A conversion interpolates
 * between two anchors, and gives a bound within which the true value lies. A result that anchors do
 * not settle is estimated. First use is timecorr_init(), or whichever call comes first.
 */

/** The version of this header. timecorr_version() gives the library's. */
#define TIMECORR_VERSION_MAJOR 1
#define TIMECORR_VERSION_MINOR 3
#define TIMECORR_VERSION_PATCH 0

/** Success, with a result that is usable but less sure. Each call says when it returns this. */
#define TIMECORR_ESTIMATED 1

/** Success, with more to come from another call. Only timecorr_timeline_drain() returns this. */
#define TIMECORR_MORE 2

/**
 * A call fails with a number from the system's <errno.h>. Some systems lack ENODATA or ESHUTDOWN,
 * so a portable program includes that header and compares with these two macros. Since 1.2.
 */
#if defined(__FreeBSD__) || defined(__DragonFly__)
#define TIMECORR_ENODATA 87 /* ENOATTR; strict POSIX hides such names */
#elif defined(__OpenBSD__)
#define TIMECORR_ENODATA 83 /* ENOATTR */
#elif defined(__wasi__)
#define TIMECORR_ENODATA ENXIO
#else
#define TIMECORR_ENODATA ENODATA
#endif
#if defined(_WIN32) || defined(__wasi__)
#define TIMECORR_ESHUTDOWN ECANCELED
#elif defined(__APPLE__) || defined(__FreeBSD__)
#define TIMECORR_ESHUTDOWN 58 /* ESHUTDOWN */
#elif defined(__DragonFly__) || defined(__OpenBSD__)
#define TIMECORR_ESHUTDOWN 58 /* ESHUTDOWN */
#else
#define TIMECORR_ESHUTDOWN ESHUTDOWN
#endif

/**
 * The built-in clocks; timecorr_clock_add() makes more. All but TIMECORR_TICKS count nanoseconds.
 * On Linux a system clock's value is its clockid_t. Elsewhere the name stands for the system's
 * nearest clock.
 */
enum timecorr_clock {
	TIMECORR_REALTIME = 0,
	TIMECORR_MONOTONIC = 1,
	TIMECORR_MONOTONIC_RAW = 4,
	TIMECORR_BOOTTIME = 7,
	TIMECORR_TAI = 11,
	TIMECORR_TICKS = 64, /* what timecorr_ticks() returns */
	TIMECORR_PERF = 65   /* what stamps perf_event records that do not set use_clockid */
};

/** Flags for timecorr_init(). */
#define TIMECORR_INIT_PERF 0x1u    /* also correlate the perf clock, and return its error */
#define TIMECORR_INIT_SYSTEM 0x2u  /* take ticks from CLOCK_MONOTONIC_RAW */
#define TIMECORR_INIT_COUNTER 0x4u /* take ticks from the counter even if it is distrusted */

/**
 * Does the work of first use now: it chooses the source of ticks and measures their frequency,
 * usually in under a millisecond and without sleeping. The call is optional, and may be repeated.
 *
 * Pass TIMECORR_INIT_PERF before taking stamps that you will convert to or from perf time, because
 * earlier stamps can only be estimated. That takes 10 ms more if no perf event is open on the
 * machine.
 *
 * If neither source flag is passed, TIMECORR_SOURCE=system or TIMECORR_SOURCE=counter in the
 * environment stands in for one. The variable is ignored where it cannot be followed, and in a
 * set-user-ID program. A counter that is forced in spite of the kernel's distrust is believed:
 * timecorr_now() uses it, results are not estimated, and only TIMECORR_INFO_DISTRUSTED tells.
 *
 * It returns 0. The clocks work after an error too.
 *
 * Errors: -EINVAL for an unknown flag or both source flags; -EBUSY if first use has already chosen
 * the other source; -ENODEV for TIMECORR_INIT_COUNTER where the counter cannot be read; with
 * TIMECORR_INIT_PERF, those of timecorr_perf_clock().
 */
TIMECORR_API int timecorr_init(unsigned flags);

/**
 * Closes the perf clock's resources, the calling thread's instruction counter and thread-time page,
 * and any that ended threads have left open. Nothing reopens until a call needs perf again. The
 * timeline is kept.
 */
TIMECORR_API void timecorr_release(void);

/**
 * Tells which library the program runs with. Signal-safe.
 *
 * It returns "major.minor.patch", in static storage.
 */
TIMECORR_API const char *timecorr_version(void);

/** # timecorr_ticks: read the counter and the clocks */

/**
 * All of these calls are signal-safe, first use included.
 *
 * After first use, the three ticks calls and the two now calls take no lock, do bounded work and
 * make no system call, so a child of vfork may use them too. The exceptions are the perf clock, and
 * a clock that the kernel cannot read without a system call.
 *
 * On Linux on x86-64 and aarch64 those five calls change no vector or floating-point register, so a
 * hook such as __fentry__ need save only integer registers. SVE's wider state is not kept.
 */

/**
 * Reads the CPU's counter, at the cost of the instruction. It takes no anchor. Inline. Signal-safe.
 *
 * It returns the counter unchanged. If first use found the counter unreadable or distrusted by the
 * kernel, it returns CLOCK_MONOTONIC_RAW in ns.
 */
TIMECORR_API uint64_t timecorr_ticks(void);

/**
 * As timecorr_ticks(), but it reads after all earlier instructions. Use it for stamps that are
 * compared across threads. Inline. Signal-safe.
 */
TIMECORR_API uint64_t timecorr_ticks_ordered(void);

/**
 * As timecorr_ticks(), but it also takes an anchor, which ties ticks to the other clocks, when the
 * last is about 100 ms old. So the program need not call timecorr_sync(). Inline. Signal-safe.
 * Since 1.1.
 *
 * It returns ticks. A stamp that took an anchor converts with status 0 and that anchor's bound,
 * however long the pauses around it are. That holds while the timeline keeps the anchor, unless the
 * counter stopped or went back beside it.
 */
TIMECORR_API uint64_t timecorr_ticks_anchored(void);

/**
 * Gives the frequency that was found at first use. Signal-safe.
 *
 * It returns ticks per second, which never changes.
 */
TIMECORR_API uint64_t timecorr_frequency(void);

/**
 * Converts a duration. To place a span on a clock, convert both of its ends instead: a time daemon
 * changes a clock's rate, so a converted start plus this duration can miss the end. Signal-safe.
 *
 * It returns exactly floor(ticks * 10^9 / timecorr_frequency()), or UINT64_MAX if that is larger.
 */
TIMECORR_API uint64_t timecorr_ticks_to_ns(uint64_t ticks);

/**
 * Gives a threshold to compare durations in ticks with. Signal-safe. Since 1.1.
 *
 * It returns the least count of ticks for which timecorr_ticks_to_ns() gives at least `ns`, or
 * UINT64_MAX if there is none.
 */
TIMECORR_API uint64_t timecorr_ns_to_ticks(uint64_t ns);

/**
 * Reads a clock by way of the counter, and takes anchors as timecorr_ticks_anchored() does. It
 * follows a step, a suspend or a change of rate within 10 ms. It reads the kernel's clock instead
 * while calls are rare, and where the counter is unreadable or distrusted. Inline. Signal-safe.
 *
 * TIMECORR_PERF opens perf events, at first and whenever that clock is due for renewal.
 * TIMECORR_TICKS gives timecorr_ticks_anchored(). On Linux any other clockid_t goes to the kernel.
 *
 * It returns the clock's value, or 0 for a clock that is unknown or refused. In one thread the
 * value never decreases unless the kernel's clock went back.
 */
TIMECORR_API uint64_t timecorr_now(enum timecorr_clock clock);

/**
 * As timecorr_now(), but a thread that has seen another thread's result never gets a smaller one,
 * unless the kernel's clock went back. This replaces clock_gettime() across threads. With
 * TIMECORR_TICKS it gives an ordered stamp, and takes anchors. Inline. Signal-safe. Since 1.1.
 */
TIMECORR_API uint64_t timecorr_now_ordered(enum timecorr_clock clock);

/* part: perf */
/** # timecorr_perf_clock: read and convert the clock of perf samples */

/**
 * Reads the perf clock, which stamps perf records and the kernel's log. It uses the kernel's
 * conversion where that is published. Elsewhere it correlates: it has the kernel stamp a few
 * records on two clocks. It renews the conversion when due, which is often at first and then about
 * once a second.
 *
 * It returns 0, or TIMECORR_ESTIMATED if a renewal failed and `*ns` is extrapolated. It fails only
 * before its first success, and each call tries again.
 *
 * Errors: those of perf_event_open(2) and mmap(2), such as -EACCES, -EPERM, -ENOSYS and -EMFILE,
 * which timecorr_probe() explains; -ENODATA if the kernel wrote no records; -EAGAIN if the machine
 * slept through every try.
 */
TIMECORR_API int timecorr_perf_clock(uint64_t *ns);

/* part: perf or timeline */
/** A conversion between ticks and perf time, with the fields of perf_event_mmap_page. */
struct timecorr_tsc_conv {
	uint64_t time_shift;
	uint64_t time_mult;
	uint64_t time_zero;
	uint64_t time_cycles;
	uint64_t time_mask;
	uint64_t cap_user_time_short;
	uint64_t error_ns; /* 0 for the kernel's own fields */
	uint64_t reserved; /* 0, also in a struct that the caller fills */
};

struct perf_event_mmap_page;

/* part: perf */
/**
 * Reads the conversion in a perf page that the caller has mapped, under the page's lock protocol.
 * With a NULL `page` it opens perf events of its own, and the fields convert what timecorr_ticks()
 * returns.
 *
 * It returns 0 for the kernel's own fields. With a NULL `page`, 0 also means that ticks are the
 * counter, and only then may a jitdump carry ticks. Otherwise it returns TIMECORR_ESTIMATED, with
 * derived fields that are good to `error_ns` for 10 ms either side of the call.
 *
 * Errors: -EOPNOTSUPP if the page holds no conversion; -EAGAIN if the page stays locked; with a
 * NULL `page`, those of timecorr_perf_clock().
 */
TIMECORR_API int timecorr_tsc_conv_read(struct timecorr_tsc_conv *conv,
					const struct perf_event_mmap_page *page);

/**
 * These convert by the kernel's formula, to the bit. The one difference is that a short counter's
 * distance from `time_cycles` is signed, so slightly older ticks convert to a slightly earlier
 * time. Signal-safe.
 *
 * They return the converted value, rounded down, or 0 for a NULL or invalid `conv`.
 */
TIMECORR_API uint64_t timecorr_tsc_to_perf(const struct timecorr_tsc_conv *conv, uint64_t ticks);
TIMECORR_API uint64_t timecorr_perf_to_tsc(const struct timecorr_tsc_conv *conv, uint64_t ns);

/**
 * Writes a PERF_RECORD_TIME_CONV in this machine's byte order: the long form of 56 bytes if it
 * fits, or else the short form of 32 if that loses nothing. Neither form holds `error_ns`. `*size`
 * is the room, and becomes the bytes written. Signal-safe.
 *
 * Errors: -ENOSPC if the room is too small; -EINVAL unless `time_mult` is 1 to 2^32 - 1,
 * `time_shift` is at most 32 and a short counter's `time_mask` is one less than a power of two.
 */
TIMECORR_API int timecorr_tsc_conv_encode(const struct timecorr_tsc_conv *conv, void *record,
					  size_t *size);

/**
 * Reads a PERF_RECORD_TIME_CONV of either form from the start of `size` bytes, which need not be
 * aligned. Signal-safe.
 *
 * Errors: -EBADMSG for another kind of record, a record that is cut short, or invalid fields;
 * -EOPNOTSUPP for a record that holds no conversion.
 */
TIMECORR_API int timecorr_tsc_conv_decode(struct timecorr_tsc_conv *conv, const void *record,
					  size_t size);

/* part: thread */
/** # timecorr_thread_time: measure a thread's time and instructions */

/**
 * Reads the calling thread's CLOCK_THREAD_CPUTIME_ID by way of the counter. It makes the system
 * call only after a context switch and every 250 us. Signal-safe after a thread's first call. Since
 * 1.1.
 *
 * It holds a perf page until the thread exits or calls timecorr_release(). That slows the thread's
 * context switches, so the call pays only from a few reads for each switch.
 *
 * It always makes the system call where perf is refused, where ticks are not a trusted counter, and
 * once threads' pages fill a quarter of RLIMIT_MEMLOCK. Under a seccomp filter, which might kill on
 * perf, it does so until the program has got the perf clock or this thread's instruction count.
 * Outside Linux it is the system's own call, which on Windows moves in steps of up to 16 ms.
 *
 * It returns ns, and never fails or decreases. The result can be some 0.5 us behind. Where the
 * kernel leaves time out, such as a hypervisor's, it can be up to 250 us ahead, and then holds
 * still.
 */
TIMECORR_API uint64_t timecorr_thread_time(void);

/**
 * Counts the user-space instructions that the calling thread has retired since its first call, or
 * its first after fork or timecorr_release(). The count is summed over core types and never scaled.
 * The counter closes when the thread exits. Signal-safe after a thread's first successful call.
 *
 * Each call itself adds the same number, so counts repeat as well as the CPU's do. x86 adds one for
 * each interrupt or page fault, and AMD's Zen miscounts locked instructions unless SpecLockMap is
 * off.
 *
 * `*missed_ns` gets the time that the thread ran uncounted, as when the kernel multiplexes the
 * counter or the host disables or closes it. A difference of two counts is exact if that time is
 * the same at both. `missed_ns` may be NULL.
 *
 * It returns 0, or TIMECORR_ESTIMATED ever after any time was missed. After a refusal it repeats
 * the error, and asks the kernel again only after 1, 3, 7 ... seconds or timecorr_release(). A lack
 * of descriptors or memory is tried again at once.
 *
 * Errors: those of perf_event_open(2), such as -ENOENT where there is no PMU, which
 * timecorr_probe() explains; -ENODATA for a counter that opens and stays at zero; -EOPNOTSUPP for a
 * counter that would count the kernel too; -EIO for a counter that cannot be read; -ENOMEM if
 * memory runs out; -ESHUTDOWN once the process is exiting and the library has been finalised.
 */
TIMECORR_API int timecorr_instructions(uint64_t *count, uint64_t *missed_ns);

/* part: timeline */
/** # timecorr_convert: convert between clocks, with an error bound */

/**
 * A history of anchors, each of which is one instant read on all clocks. A process has one live
 * timeline, and timecorr_timeline_load() makes loaded ones. A break is a step of a clock, a suspend
 * or a jump of the counter.
 */
struct timecorr_timeline;

/**
 * Takes an anchor now. If the perf clock is named or in use, the call also renews that clock when
 * due. A program that reads only timecorr_ticks() calls this every 100 ms. Longer gaps give wider
 * bounds, above all where a time daemon steers the clocks.
 *
 * `values` gets the `count` named clocks at that one instant. With a `count` of 0 both arrays may
 * be NULL.
 *
 * It returns 0, or TIMECORR_ESTIMATED if a named perf clock could not be renewed when due.
 *
 * Errors: -ENODATA for a named clock that the kernel refuses to read; for a named perf clock, those
 * of timecorr_perf_clock().
 */
TIMECORR_API int timecorr_sync(const enum timecorr_clock *clocks, uint64_t *values, size_t count);

/**
 * Converts an instant from one clock to another. `*error_ns` gets the bound: the true value lies
 * within that many ns of `*result`, even if the result counts ticks. The bound cannot cover changes
 * of rate that leave no trace at the anchors. `error_ns` may be NULL.
 *
 * A loaded timeline always gives the same result, and keeps values in order except around a break.
 * On the live timeline a result may move within its bound, and a value past the last anchor takes a
 * new anchor. So convert many fresh stamps with a cursor.
 *
 * It returns 0 for a value that has one answer, between sound anchors. It returns
 * TIMECORR_ESTIMATED in these cases:
 * - The value lies outside the anchors or an added clock's samples, or in time that no block
 *   covers. The bound assumes that no clock stepped.
 * - A steered clock is converted between anchors that are over 10 s apart, and far from both.
 * - Perf time lies before the first correlation or after the last. On the live timeline the latter
 *   counts only once a renewal is overdue.
 * - The kernel had come to distrust the counter. The bound cannot cover skew between CPUs.
 * - Breaks or dropped history leave several answers, or none. The latest is taken, and the bound
 *   covers all. But between anchors over 1 s apart, a value within 100 ms of an anchor takes that
 *   anchor's side of the break. For an added clock, an instant between two samples beats a later
 *   one that is extrapolated.
 * - The result lies beyond 64 bits. It saturates, with a bound of UINT64_MAX.
 *
 * Errors: -ENODATA for a clock that the timeline lacks, that the kernel refuses to read, or that
 * was added and has no sample; for the perf clock on the live timeline, those of
 * timecorr_perf_clock().
 */
TIMECORR_API int timecorr_convert(const struct timecorr_timeline *timeline,
				  enum timecorr_clock from, uint64_t value, enum timecorr_clock to,
				  uint64_t *result, uint64_t *error_ns);

/**
 * As timecorr_convert() for `count` values, all or nothing. Values may come in any order, and
 * convert fastest in trace order. Order is kept within one call. `results` may be `values` itself,
 * and `*error_ns` gets the largest bound. With a `count` of 0 both arrays may be NULL.
 *
 * It returns 0, or TIMECORR_ESTIMATED if any result is estimated.
 *
 * Errors: -EINVAL if the arrays overlap in part; those of timecorr_convert().
 */
TIMECORR_API int timecorr_convert_array(const struct timecorr_timeline *timeline,
					enum timecorr_clock from, const uint64_t *values,
					size_t count, enum timecorr_clock to, uint64_t *results,
					uint64_t *error_ns);

/**
 * One thread's converter for many values. It owns nothing, and may be copied or dropped. Its
 * members are private to the library, and have one layout on 32 and 64 bits.
 */
struct timecorr_cursor {
	uint64_t first, count;          /* the values on the current line */
	uint64_t start, start_fraction; /* the result at `first` */
	uint64_t scale, scale_fraction; /* what each further value adds */
	uint64_t error_ns;
	int32_t status;
	uint32_t route;
	uint64_t timeline;
	uint64_t reserved[7];
};

/**
 * Sets a cursor up to convert from one clock to another, on the live timeline or a loaded one. The
 * cursor follows new samples and appended blocks by itself. Since 1.1.
 *
 * Errors: those of timecorr_convert(), so an added clock needs a sample first.
 */
TIMECORR_API int timecorr_cursor_init(struct timecorr_cursor *cursor,
				      const struct timecorr_timeline *timeline,
				      enum timecorr_clock from, enum timecorr_clock to);

/**
 * As timecorr_convert(), for the cost of a multiplication. The cursor holds the straight line that
 * converted its last value, and takes no lock while values stay on that line. Values may come in
 * any order. For rising values the results never decrease, except around a break. Inline. Since
 * 1.1.
 *
 * On a loaded timeline the results are those of timecorr_convert(). But after an append, a line
 * with status 0 from ticks, perf or a monotonic clock to a built-in clock serves until a value
 * leaves it.
 *
 * On the live timeline it takes an anchor or renews the perf clock only when that is due, and
 * follows a step within 10 ms.
 *
 * It returns as timecorr_convert() does, and TIMECORR_ESTIMATED for a fresh value past the last
 * anchor. That bound holds unless a clock steps. The cursor keeps the extrapolated line, so values
 * on it stay estimates even after timecorr_sync().
 *
 * Errors: those of timecorr_convert().
 */
TIMECORR_API int timecorr_cursor_convert(struct timecorr_cursor *cursor, uint64_t value,
					 uint64_t *result, uint64_t *error_ns);

/**
 * Gives the process's live timeline. Signal-safe.
 *
 * It returns a pointer that is never NULL, and needs no freeing.
 */
TIMECORR_API const struct timecorr_timeline *timecorr_timeline_self(void);

/* part: clock */
/** The architecture that the library was built for. */
enum timecorr_backend {
	TIMECORR_BACKEND_GENERIC = 0,
	TIMECORR_BACKEND_X86 = 1,
	TIMECORR_BACKEND_AARCH64 = 2,
	TIMECORR_BACKEND_RISCV = 3,
	TIMECORR_BACKEND_ARM = 4
};

/** Where ticks come from, and so which instruction a JIT may emit to read them. */
enum timecorr_tick_source {
	TIMECORR_SOURCE_SYSTEM = 0, /* CLOCK_MONOTONIC_RAW: no instruction */
	TIMECORR_SOURCE_RDTSC = 1,
	TIMECORR_SOURCE_CNTVCT = 2,
	TIMECORR_SOURCE_RDTIME = 3
};

/** Where the frequency comes from. A stated one is believed only if a measurement agrees. */
enum timecorr_frequency_origin {
	TIMECORR_ORIGIN_SYSTEM = 0, /* ticks are ns */
	TIMECORR_ORIGIN_MEASURED = 1,
	TIMECORR_ORIGIN_CPUID = 2,
	TIMECORR_ORIGIN_HYPERVISOR = 3,
	TIMECORR_ORIGIN_CNTFRQ = 4,
	TIMECORR_ORIGIN_TIMEBASE = 5
};

/* part: timeline */
/** Bits of timecorr_info.flags. The second is set since 1.3. */
#define TIMECORR_INFO_DISTRUSTED 0x1u /* ticks come from a counter that the kernel distrusts */
#define TIMECORR_INFO_NAMESPACED 0x2u /* a time namespace shifts MONOTONIC, _RAW or BOOTTIME */

/**
 * What a timeline knows of itself. The struct has one layout on 32 and 64 bits, and grows only at
 * the end. A later library, or a timeline that it saved, may hold values and bits that this header
 * does not name. Take an unknown `tick_source` to mean that no instruction reads ticks.
 */
struct timecorr_info {
	uint32_t backend;             /* enum timecorr_backend */
	uint32_t tick_source;         /* enum timecorr_tick_source */
	uint32_t frequency_origin;    /* enum timecorr_frequency_origin */
	uint32_t flags;               /* TIMECORR_INFO_ bits */
	uint64_t frequency_hz;        /* as timecorr_frequency() */
	uint64_t frequency_error_ppb; /* statistical, against CLOCK_MONOTONIC_RAW */
	uint64_t stated_hz;           /* what the machine claims, believed or not; 0 if nothing */
	uint64_t resolution_ns;       /* the step in which ticks really move, rounded up */
	uint64_t anchors;             /* how many are held */
	uint64_t breaks;              /* steps, suspends and counter jumps seen */
	uint64_t first_raw_ns;        /* the anchored span, on TIMECORR_MONOTONIC_RAW */
	uint64_t last_raw_ns;
	uint8_t boot_id[16];  /* the kernel's; all 0 if it could not be read */
	uint32_t clock_count; /* how many of `clocks` are set */
	uint8_t clocks[12];   /* the built-in clocks held, each an enum timecorr_clock */
};

/**
 * Describes a timeline. Pass sizeof(*info) as `size`: the call fills that many bytes, and zeroes
 * those that it does not know.
 *
 * Errors: -EINVAL for a `size` below that of version 1.0, which is 112.
 */
TIMECORR_API int timecorr_timeline_info(const struct timecorr_timeline *timeline,
					struct timecorr_info *info, size_t size);

/** # timecorr_timeline_save: write and read timelines */

/**
 * Saves a timeline as one block of bytes, to embed in a trace or write to a file. A block is
 * versioned, self-delimiting, checksummed, the same on every architecture and under 1 MiB. Saving
 * the live timeline takes an anchor, and renews the perf clock if that is in use. The caller frees
 * `*data` with timecorr_free().
 *
 * Errors: -ENOMEM if memory runs out.
 */
TIMECORR_API int timecorr_timeline_save(const struct timecorr_timeline *timeline, void **data,
					size_t *size);

/**
 * Frees what timecorr_timeline_save() gave, and ignores NULL. free() serves too, except in a
 * program that has another C runtime than the library, as it may on Windows. Since 1.3.
 */
TIMECORR_API void timecorr_free(void *data);

/**
 * Loads the block at the start of `size` bytes, which need not be aligned, and the blocks that
 * directly follow it. It stops without an error at other data, and at a block that is damaged or
 * cannot join. Pass the same bytes to timecorr_timeline_append() to find the rest. A block's length
 * is the 32-bit little-endian number at its byte 12. The caller frees `*timeline` with
 * timecorr_timeline_free().
 *
 * Errors: -ENOMSG if the data starts with no block; -EBADMSG if the first block is cut short or
 * damaged; -EPROTONOSUPPORT if it has a later format; -EFBIG if it is past the format's limits;
 * -ENOMEM if memory runs out.
 */
TIMECORR_API int timecorr_timeline_load(struct timecorr_timeline **timeline, const void *data,
					size_t size);

/**
 * Takes an anchor, and writes what the live timeline has learnt since `*position` as one block. It
 * renews the perf clock if that is in use and due. `*size` is the room, and becomes the bytes
 * written. TIMECORR_DRAIN_SIZE bytes always make progress. Signal-safe, first use included, so a
 * crash handler can write the end of a trace. Since 1.1.
 *
 * `*position` starts at 0, and is otherwise opaque. Several positions may follow the timeline. If a
 * block could not be written out, pass the older position again. A child of fork may go on from a
 * position as it was at the fork.
 *
 * It returns 0 when the block holds all that was new, and TIMECORR_MORE when the caller should
 * write the block out and call again.
 *
 * Errors: -ENOSPC if the room is below TIMECORR_DRAIN_SIZE, and too small for all that is new;
 * -EAGAIN if the timeline stays locked for some 50 ms, or by the thread that the handler
 * interrupted.
 */
TIMECORR_API int timecorr_timeline_drain(uint64_t *position, void *buffer, size_t *size);
#define TIMECORR_DRAIN_SIZE 4096

/**
 * Adds every whole block in `size` bytes to a loaded timeline that no other thread is using. Blocks
 * may lie among other data, and may come in any order, twice, or from several processes. Added
 * clocks join by name. Time that no block covers converts as estimated. The work is linear in the
 * data, though the next call that reads the timeline may finish it. In a child that another thread
 * forks during that call, the timeline gives -EIO. Since 1.1.
 *
 * A block of another boot is refused. Where blocks have no `boot_id`, as on Windows, such a block
 * may pass for a step of the wall clock if it overlaps no other, so pass many blocks in one call.
 *
 * It returns 0 if the data was all blocks or empty, and TIMECORR_ESTIMATED if it skipped anything.
 * After an error the timeline is unchanged.
 *
 * Errors: those of timecorr_timeline_load() if there is no whole block; -EXDEV for a block of
 * another boot, tick source, frequency or time namespace; -EFBIG for a 33rd added clock, or over 33
 * million anchors or 134 million samples in all; -EINVAL for the live timeline.
 */
TIMECORR_API int timecorr_timeline_append(struct timecorr_timeline *timeline, const void *data,
					  size_t size);

/** Frees a loaded timeline, which no other thread may be using. NULL is ignored. */
TIMECORR_API void timecorr_timeline_free(struct timecorr_timeline *timeline);

/** # timecorr_clock_add: line up a clock that only the caller can read */

/**
 * An added clock is a clock that only the caller can read, such as a GPU's or another machine's.
 * Its spec needs only a name, and has one layout on 32 and 64 bits. Since 1.2.
 *
 * An `hz` or `step` of 0 is learnt, so the clock then needs three samples before a result has
 * status 0. Samples also overrule a wrong `hz`, except for a counter that is sampled over a wrap
 * apart.
 *
 * A `band_ppb` of 0 means 1000000, which allows for a time daemon. A crystal's band is some 2000,
 * and the most is 500000000. Bounds are false if a given `step` or `band_ppb` is too small.
 */
struct timecorr_clock_spec {
	char name[32];        /* 1 to 31 letters, digits, '_', '.' or '-'; compared without case */
	uint64_t hz;          /* the nominal rate */
	uint64_t step;        /* the counts by which it moves at a time */
	uint64_t band_ppb;    /* all its rates against MONOTONIC_RAW lie in a band this wide */
	uint64_t bits;        /* the width of a counter that wraps; 0 is 64. Since 1.3. */
	uint64_t reserved[4]; /* 0 */
};

/**
 * The values of enum timecorr_clock that added clocks take; C++ needs a cast. Conversions and
 * cursors accept them on either side, but timecorr_now() and timecorr_sync() do not. A value
 * belongs to one timeline, and survives timecorr_timeline_append(). In another timeline, find the
 * clock by its name. Since 1.2.
 */
#define TIMECORR_ADDED_FIRST 96
#define TIMECORR_ADDED_LAST 127

/**
 * Adds a clock to the live timeline for good, and allocates all that the clock will need: 705 KiB.
 * Blocks carry its samples, and a child of fork inherits it. The same name again gives the same
 * clock, with the larger `hz`, `step` and `band_ppb` and the fewer `bits` of the two specs. Since
 * 1.2.
 *
 * Errors: -EINVAL for a bad name, too wide a band, over 64 `bits` or a `reserved` that is not 0;
 * -EEXIST for a built-in clock's name; -ENOSPC for a 17th clock; -ENOMEM if memory runs out.
 */
TIMECORR_API int timecorr_clock_add(const struct timecorr_clock_spec *spec,
				    enum timecorr_clock *clock);

/**
 * Says that an added clock showed `value` at some instant between two reads of
 * timecorr_ticks_ordered(), and takes an anchor when one is due. Samples may be uneven, overlap,
 * repeat a value, be given late and come from several threads. A value converts with status 0 only
 * between two samples with no break between them. Since 1.2.
 *
 * Give the values of a counter that wraps as they are, here and to conversions. Convert them while
 * they are fresh, because each is taken to be of the latest wrap. Once the counter has wrapped,
 * results are estimated, and on the live timeline their bounds do not reach earlier wraps.
 *
 * It returns 0, or TIMECORR_ESTIMATED if a break precedes the sample. A break is a suspend, or a
 * reset, pause or jump that no rate in the clock's band explains.
 *
 * Errors: -EINVAL for a clock that was not added, or `ticks_after` before `ticks_before`.
 */
TIMECORR_API int timecorr_clock_sample(enum timecorr_clock clock, uint64_t ticks_before,
				       uint64_t value, uint64_t ticks_after);

/**
 * These find a timeline's clock by its name, and give a clock's spec. The built-in clocks are
 * "realtime", "monotonic", "monotonic_raw", "boottime", "tai", "ticks" and "perf", with a `step` of
 * 1 and a `band_ppb` of 0. The live timeline has "perf" even where that cannot be read. Since 1.2.
 *
 * An added clock's `hz` is the rate that its samples have taught, if any, and its bounds count ns
 * at that rate. To list the added clocks, describe each from TIMECORR_ADDED_FIRST to
 * TIMECORR_ADDED_LAST, and stop at the first that fails.
 *
 * Errors: -ENODATA if the timeline has no such clock.
 */
TIMECORR_API int timecorr_clock_find(const struct timecorr_timeline *timeline, const char *name,
				     enum timecorr_clock *clock);
TIMECORR_API int timecorr_clock_describe(const struct timecorr_timeline *timeline,
					 enum timecorr_clock clock,
					 struct timecorr_clock_spec *spec);

/* part: probe */
/** # timecorr_probe: learn what works on this machine, and why not */

/** What timecorr_probe() can be asked. */
enum timecorr_feature {
	TIMECORR_FEATURE_COUNTER = 0,         /* ticks come from the hardware counter */
	TIMECORR_FEATURE_PERF_CLOCK = 1,      /* timecorr_perf_clock() works */
	TIMECORR_FEATURE_KERNEL_TSC_CONV = 2, /* the kernel publishes its counter conversion */
	TIMECORR_FEATURE_HW_COUNTERS = 3,     /* a hardware event opens and counts */
	TIMECORR_FEATURE_INSTRUCTIONS = 4,    /* timecorr_instructions() works */
	TIMECORR_FEATURE_USER_PMU_READ = 5,   /* and does so without a system call */
	TIMECORR_FEATURE_PMU = 6,             /* sysfs lists events of some PMU */
	TIMECORR_FEATURE_TRACEPOINTS = 7,     /* tracefs offers sched_switch */
	TIMECORR_FEATURE_NATIVE_ABI = 8,      /* this program runs untranslated on its kernel */
	TIMECORR_FEATURE_EMULATOR = 9         /* the machine is emulated; a hardware VM is not */
};

/**
 * Finds out whether a feature is present, by trying it in this process. The features from
 * PERF_CLOCK to USER_PMU_READ open perf events, for which a seccomp filter may kill. A hardware
 * event may spin for up to 50 ms while it waits for a counter.
 *
 * `why` may be NULL. Otherwise it gets one sentence with the cause and, for a missing feature, the
 * remedy. The sentence is cut to `size` bytes with its terminator, and TIMECORR_WHY_SIZE bytes
 * always hold all of it.
 *
 * NATIVE_ABI counts i386 on x86-64 as native. For arm32 on arm64 it needs perf, which under a
 * seccomp filter the program must already have asked for. EMULATOR knows Android's emulators,
 * user-mode emulators and QEMU's CPUs.
 *
 * It returns 0 with the answer in `*present`, also for a missing feature.
 *
 * Errors: -EINVAL for a `why` of size 0; another negative errno if the answer cannot be told, such
 * as -ENODATA from EMULATOR on QEMU's virt board, which may run under KVM.
 */
TIMECORR_API int timecorr_probe(enum timecorr_feature feature, bool *present, char *why,
				size_t size);
#define TIMECORR_WHY_SIZE 256

/* part: clock */
#ifdef __cplusplus
}
#endif

#include "timecorr/inline.h"

#endif
