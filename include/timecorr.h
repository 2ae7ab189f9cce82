/*
 * libtimecorr: the CPU's counter, the perf clock and the system clocks on one timeline.
 *
 * A call that returns int gives 0 on success, or a positive value where its description says so.
 * So test a result with < 0.
 *
 * On failure such a call gives a negative errno, and leaves its outputs untouched. A NULL that its
 * description does not allow, or an unknown enum value, is -EINVAL.
 *
 * Every call is thread-safe, preserves errno and is no cancellation point. Only those marked
 * "Signal-safe" may be called from a signal handler, or while other threads are suspended.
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

/** The version of this header. timecorr_version() gives the library's. */
#define TIMECORR_VERSION_MAJOR 1
#define TIMECORR_VERSION_MINOR 2
#define TIMECORR_VERSION_PATCH 0

/** Success, with a result that is usable but less sure. Each call says when it returns this. */
#define TIMECORR_ESTIMATED 1

/** Success, with more to come from another call. Only timecorr_timeline_drain() returns this. */
#define TIMECORR_MORE 2

/**
 * Errors are those of the system's <errno.h>. Where it lacks ENODATA or ESHUTDOWN, another value
 * stands in. So a portable program includes that header, and compares with these two macros
 * wherever a comment here names one of those errors. Since 1.2.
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
 * The built-in clocks, beside which timecorr_clock_add() makes more. All but TIMECORR_TICKS count
 * nanoseconds. On Linux a system clock's value is its clockid_t. Elsewhere it is not, and
 * names the system's nearest clock.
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
 * Does now the work that first use would do: it chooses the tick source and measures its
 * frequency, usually in under a millisecond, and without sleeping. Optional and repeatable. It
 * returns 0 or an error.
 *
 * Pass TIMECORR_INIT_PERF before taking stamps that are to meet perf time: earlier ones can only be
 * estimated. That can take 10 ms more, if no perf event is open on the machine.
 *
 * With neither source flag, TIMECORR_SOURCE=system or TIMECORR_SOURCE=counter in the environment
 * stands in for one, but causes no error where it cannot be followed. Other values are ignored, as
 * is the variable in a set-user-ID program. A counter that is forced in spite of distrust is
 * believed: timecorr_now() uses it, conversions are not flagged, and only TIMECORR_INFO_DISTRUSTED
 * tells.
 *
 * Errors: -EINVAL for an unknown flag or both source flags; -EBUSY if the other source is already
 * in use, so that after first use a source flag tells which it is; -ENODEV for
 * TIMECORR_INIT_COUNTER where the counter cannot be read; with TIMECORR_INIT_PERF, those of
 * timecorr_perf_clock(). The clocks work after any of them.
 */
TIMECORR_API int timecorr_init(unsigned flags);

/**
 * Closes the process's shared perf resources, the calling thread's instruction counter and
 * thread-time page, and any that threads which have ended left open. Nothing reopens until a call
 * needs perf again. The timeline is kept.
 */
TIMECORR_API void timecorr_release(void);

/** The library's version as "major.minor.patch", in static storage. Signal-safe. */
TIMECORR_API const char *timecorr_version(void);

/** # timecorr_ticks: read the counter and the clocks */

/**
 * The hardware counter, unchanged, at the cost of the instruction. Where the counter is unreadable
 * or the kernel distrusts it, CLOCK_MONOTONIC_RAW in ns. The source is chosen once per process.
 * Inline unless TIMECORR_NO_INLINE is defined. Signal-safe, first use included.
 *
 * After first use, the three ticks calls and the two now calls take no lock, do bounded work and
 * make no system call of their own, so they are right in a child of vfork too. The exceptions are
 * the perf clock, and a clock that the kernel cannot read without a system call.
 *
 * On Linux on x86-64 and aarch64 they change no vector or floating-point register, so a hook such
 * as __fentry__ need save only integer registers. SVE's wider state is not kept.
 */
TIMECORR_API uint64_t timecorr_ticks(void);

/**
 * As timecorr_ticks(), but read after all earlier instructions: the one to compare across threads.
 * Inline unless TIMECORR_NO_INLINE is defined. Signal-safe, first use included.
 */
TIMECORR_API uint64_t timecorr_ticks_ordered(void);

/**
 * As timecorr_ticks(), and takes an anchor, which ties ticks to the other clocks, when the last is
 * about 100 ms old. So the program need not call timecorr_sync(). The stamp is then that anchor's
 * own ticks, and converts with the anchor's bound and status 0 however long the pauses around it
 * are: while a timeline holds that anchor, and unless the counter has stopped or gone back beside
 * it. Inline unless TIMECORR_NO_INLINE is defined. Signal-safe, first use included. Since 1.1.
 */
TIMECORR_API uint64_t timecorr_ticks_anchored(void);

/** Ticks per second, fixed at first use. Signal-safe, first use included. */
TIMECORR_API uint64_t timecorr_frequency(void);

/**
 * A duration in ns: exactly floor(ticks * 10^9 / timecorr_frequency()), or UINT64_MAX if that is
 * larger. Signal-safe, first use included.
 *
 * To place a span on a clock, convert both of its ends and subtract. A steered clock runs at
 * another rate than this, so a converted start plus this length can end after the span around it.
 */
TIMECORR_API uint64_t timecorr_ticks_to_ns(uint64_t ticks);

/**
 * The least count of ticks for which timecorr_ticks_to_ns() gives at least `ns`, or UINT64_MAX if
 * there is none: a threshold to compare durations with. Signal-safe, first use included. Since 1.1.
 */
TIMECORR_API uint64_t timecorr_ns_to_ticks(uint64_t ns);

/**
 * A clock's value, computed from the counter. It follows a step, a suspend or a change of rate
 * within 10 ms. In one thread it never decreases unless the kernel's clock did: it slows or holds
 * instead. It reads the kernel's clock while calls are rare, where ticks fall back, and once the
 * counter has lost the kernel's trust. It takes anchors as timecorr_ticks_anchored() does.
 *
 * Naming TIMECORR_PERF asks for perf: the call correlates that clock at first, and again when that
 * is due. TIMECORR_TICKS is timecorr_ticks_anchored(). On Linux any other clockid_t goes to the
 * kernel. A clock that is unknown or refused is 0.
 * Inline unless TIMECORR_NO_INLINE is defined. Signal-safe, first use included.
 */
TIMECORR_API uint64_t timecorr_now(enum timecorr_clock clock);

/**
 * As timecorr_now(), but a thread that has seen another's result never gets a smaller one, unless
 * the kernel's clock went back. This is the replacement for clock_gettime() across threads. With
 * TIMECORR_TICKS it is an ordered stamp that takes anchors.
 * Inline unless TIMECORR_NO_INLINE is defined. Signal-safe, first use included. Since 1.1.
 */
TIMECORR_API uint64_t timecorr_now_ordered(enum timecorr_clock clock);

/* part: perf */
/** # timecorr_perf_clock: read and convert the clock of perf samples */

/**
 * The perf clock, from the kernel's conversion where that is published and otherwise by
 * correlating mmap records. It renews either when due: often at first, then about once a second.
 *
 * It returns TIMECORR_ESTIMATED if a renewal has failed, and it had to extrapolate.
 *
 * Errors, until one correlation has succeeded: those of perf_event_open(2) and mmap(2), such as
 * -EACCES, -EPERM, -ENOSYS and -EMFILE, which timecorr_probe() explains; -ENODATA if the kernel
 * wrote no records; -EAGAIN if the machine slept through every try. The next call tries again.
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
 *
 * With a NULL `page` it opens perf events of its own, and the fields convert what timecorr_ticks()
 * returns. It then returns 0 for the kernel's own fields and the hardware counter, the only case in
 * which a jitdump may carry ticks. It returns TIMECORR_ESTIMATED for fields derived from a
 * correlation, which are good to `error_ns` for 10 ms either side of the call.
 *
 * Errors: -EOPNOTSUPP if the page holds no conversion; -EAGAIN if it stays locked; with a NULL
 * `page`, those of timecorr_perf_clock().
 */
TIMECORR_API int timecorr_tsc_conv_read(struct timecorr_tsc_conv *conv,
					const struct perf_event_mmap_page *page);

/**
 * The kernel's formula to the bit, except that a short counter's distance from `time_cycles` is
 * signed, so a stored tick a little older than that converts to a little earlier. Both round down,
 * and return 0 for a NULL or invalid `conv`. Signal-safe.
 */
TIMECORR_API uint64_t timecorr_tsc_to_perf(const struct timecorr_tsc_conv *conv, uint64_t ticks);
TIMECORR_API uint64_t timecorr_perf_to_tsc(const struct timecorr_tsc_conv *conv, uint64_t ns);

/**
 * Writes a PERF_RECORD_TIME_CONV in this machine's byte order. `*size` is the room, then the bytes
 * written: the long form (56) if it fits, else the short one (32) if that loses nothing.
 * `error_ns` is part of neither. Signal-safe.
 *
 * Errors: -ENOSPC; -EINVAL unless `time_mult` is 1 to 2^32 - 1, `time_shift` is at most 32 and a
 * short counter's `time_mask` is one less than a power of two.
 */
TIMECORR_API int timecorr_tsc_conv_encode(const struct timecorr_tsc_conv *conv, void *record,
					  size_t *size);

/**
 * Reads a PERF_RECORD_TIME_CONV of either form from the start of `size` bytes, which need not be
 * aligned. Signal-safe.
 *
 * Errors: -EBADMSG for another record, a cut one or invalid fields; -EOPNOTSUPP for one that says
 * it holds no conversion.
 */
TIMECORR_API int timecorr_tsc_conv_decode(struct timecorr_tsc_conv *conv, const void *record,
					  size_t size);

/* part: thread */
/** # timecorr_thread_time: measure a thread's time and instructions */

/**
 * The calling thread's CLOCK_THREAD_CPUTIME_ID, computed from the counter. It makes the system call
 * only after a context switch and every 250 us. It never fails and never decreases. It can be some
 * 0.5 us behind. It can be up to 250 us ahead where the kernel leaves out time, such as a
 * hypervisor's, and then holds still. Since 1.1.
 *
 * It holds one perf page for the thread, until the thread exits or calls timecorr_release(). That
 * slows the thread's context switches, so it pays only from a few reads for each. Where perf is
 * refused, ticks fall back or threads' pages fill a quarter of RLIMIT_MEMLOCK it is the system
 * call, and perf is asked again only now and then. Under a seccomp filter, which might kill on
 * perf, it is the system call until the program has got the perf clock or this thread's count.
 * Signal-safe after a thread's first call. On other systems it is always their own call, which on
 * Windows moves in steps of up to 16 ms.
 */
TIMECORR_API uint64_t timecorr_thread_time(void);

/**
 * User-space instructions retired by the calling thread since its first call, or its first after
 * fork or timecorr_release(): never scaled, and summed over core types. Each call itself adds the
 * same number, so counts repeat as well as the CPU's do: x86 adds one for each interrupt or page
 * fault, and AMD's Zen miscounts locked instructions unless SpecLockMap is off. The counter closes
 * when the thread exits. Signal-safe after a thread's first successful call.
 *
 * `missed_ns` may be NULL. It is the time that the thread ran uncounted, so a difference of counts
 * is exact while it is unchanged. Once it is not 0 every call returns TIMECORR_ESTIMATED, so a
 * retry compares `missed_ns`, not the result.
 *
 * Errors: those of perf_event_open(2), such as -ENOENT where there is no PMU, which
 * timecorr_probe() explains; -ENODATA for a counter that opens and stays at zero; -EOPNOTSUPP for
 * one that would count the kernel too; -EIO for one that cannot be read; -ENOMEM; -ESHUTDOWN once
 * the process is exiting and the library has been finalised. A refusal is repeated with no system
 * call: the thread asks again after 1, 3, 7 ... seconds, or after its timecorr_release(). A lack of
 * descriptors or memory is tried again at once.
 */
TIMECORR_API int timecorr_instructions(uint64_t *count, uint64_t *missed_ns);

/* part: timeline */
/** # timecorr_convert: convert between clocks, with an error bound */

/** A history of anchors. An anchor is one instant, read on all clocks. */
struct timecorr_timeline;

/**
 * Takes an anchor now, with the perf clock if that is named, or in use and due. A program that
 * reads only timecorr_ticks() calls this every 100 ms. Longer gaps give wider bounds, and much
 * wider ones where a time daemon steers the clocks.
 *
 * `values` gets the `count` named clocks at that one instant. With a `count` of 0 both arrays may
 * be NULL. It returns TIMECORR_ESTIMATED if a named perf clock could not be renewed when due.
 *
 * Errors: -ENODATA for a named clock that the kernel refuses to read; for a named perf clock, those
 * of timecorr_perf_clock().
 */
TIMECORR_API int timecorr_sync(const enum timecorr_clock *clocks, uint64_t *values, size_t count);

/**
 * Converts an instant from one clock to another. The true value lies within `*error_ns` of
 * `*result`, unless clocks change their rates in ways that leave no trace at the anchors.
 * `error_ns` may be NULL, and counts ns even when the result counts ticks.
 *
 * It returns 0 for a value that has one answer, between anchors that are sound. Otherwise it
 * returns TIMECORR_ESTIMATED, which means one of the following.
 *
 * The value lies outside the anchored span or an added clock's samples, or in time that no appended
 * block covers. The bound then assumes no step.
 *
 * A steered clock is converted between anchors that are over 10 s apart, unless the slew limit
 * from the nearer one gives the smaller bound.
 *
 * Perf time lies before the first correlation, or after the last. On the live timeline the latter
 * counts only once a renewal is overdue.
 *
 * The ticks are of a counter that had lost the kernel's trust. The bound cannot cover skew between
 * CPUs.
 *
 * Steps, suspends or dropped history leave several answers, or none. The latest is taken, and the
 * bound covers all. But in a gap of over 1 s between anchors, a value within 100 ms of one takes
 * that anchor's side of the break. And for an added clock, two samples that enclose the value beat
 * an instant that is extrapolated into a break or past the timeline's end.
 *
 * The result lies beyond 64 bits. It saturates, with a bound of UINT64_MAX.
 *
 * On a loaded timeline order is kept, except around a step or a suspend, and results repeat. On the
 * live one they may move within their bounds. There a value past the last anchor takes a new one
 * first, so convert a stream of fresh stamps with a cursor.
 *
 * Errors: -ENODATA for a clock that the timeline lacks, as it does one that the kernel refuses to
 * read, or an added one with no sample; for the perf clock on the live timeline, those of
 * timecorr_perf_clock().
 */
TIMECORR_API int timecorr_convert(const struct timecorr_timeline *timeline,
				  enum timecorr_clock from, uint64_t value, enum timecorr_clock to,
				  uint64_t *result, uint64_t *error_ns);

/**
 * As timecorr_convert() for `count` values in any order, all or nothing; values in trace order
 * convert fastest. Order is kept within one call. `results` may be `values` itself but must not
 * overlap it otherwise (-EINVAL). `error_ns` gets the largest bound, and the call returns
 * TIMECORR_ESTIMATED if any value would. With a `count` of 0 both arrays may be NULL.
 */
TIMECORR_API int timecorr_convert_array(const struct timecorr_timeline *timeline,
					enum timecorr_clock from, const uint64_t *values,
					size_t count, enum timecorr_clock to, uint64_t *results,
					uint64_t *error_ns);

/**
 * One thread's converter for a stream of values. It owns nothing, and may be copied or dropped. Its
 * members are private to the library. One layout on 32 and 64 bits.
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
 * Sets a cursor up to convert from one clock to another, on the live timeline or a loaded one. It
 * follows new samples and appended blocks by itself. It returns 0 or an error. Since 1.1.
 *
 * Errors: those of timecorr_convert().
 */
TIMECORR_API int timecorr_cursor_init(struct timecorr_cursor *cursor,
				      const struct timecorr_timeline *timeline,
				      enum timecorr_clock from, enum timecorr_clock to);

/**
 * As timecorr_convert(), for the cost of a multiplication. While values stay on the cursor's line
 * it takes no lock and writes nothing shared. It makes no call either, unless a sample or an append
 * could outdate the line. Values may come in any order. For rising ones the results never
 * decrease, except around a step or a suspend.
 * Inline unless TIMECORR_NO_INLINE is defined. Since 1.1.
 *
 * On a loaded timeline it equals timecorr_convert(), except that a sure line from ticks, perf or a
 * monotonic clock to a built-in one outlasts an append until a value leaves it.
 *
 * On the live one it anchors and correlates only when that is due. It returns TIMECORR_ESTIMATED
 * for a value past the last anchor, which it extrapolates with a bound that holds unless a clock
 * steps. It follows a step within 10 ms. It keeps that line, so the same value stays an estimate
 * even after timecorr_sync().
 */
TIMECORR_API int timecorr_cursor_convert(struct timecorr_cursor *cursor, uint64_t value,
					 uint64_t *result, uint64_t *error_ns);

/** The process's live timeline. Never NULL, and never to be freed. Signal-safe. */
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
/** Bits of timecorr_info.flags. */
#define TIMECORR_INFO_DISTRUSTED 0x1u /* ticks come from a counter that the kernel distrusts */
#define TIMECORR_INFO_NAMESPACED 0x2u /* a time namespace shifts MONOTONIC, _RAW or BOOTTIME */

/**
 * What a timeline knows of itself. One layout on 32 and 64 bits; it grows only at the end. A later
 * library, or a timeline that one saved, may hold values and bits that this header does not name:
 * take an unknown `tick_source` for no instruction.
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
 * Saves a timeline as a block to embed in a trace or write to a file: versioned, self-delimiting,
 * checksummed, the same on every architecture and under 1 MiB. The live timeline takes an anchor
 * first. The caller frees `*data` with timecorr_free().
 *
 * Errors: -ENOMEM.
 */
TIMECORR_API int timecorr_timeline_save(const struct timecorr_timeline *timeline, void **data,
					size_t *size);

/**
 * Frees what timecorr_timeline_save() gave. NULL is ignored. So does free(), except in a program
 * that has another C runtime than the library, as it may on Windows. Since 1.3.
 */
TIMECORR_API void timecorr_free(void *data);

/**
 * Loads a saved timeline or a stream: the block at the start of `size` bytes, which need not be
 * aligned, and those that directly follow it, up to the first that is damaged or cannot join them.
 * The rest is ignored; timecorr_timeline_append() finds the blocks in that. A block's length is the
 * 32-bit little-endian number at its byte 12. The caller frees `*timeline` with
 * timecorr_timeline_free().
 *
 * Errors, for the first block: -ENOMSG if it is none; -EBADMSG if it is cut short or damaged;
 * -EPROTONOSUPPORT for a later format; -EFBIG past the format's limits. For any, -ENOMEM.
 */
TIMECORR_API int timecorr_timeline_load(struct timecorr_timeline **timeline, const void *data,
					size_t size);

/**
 * Takes an anchor, and writes what the live timeline has learnt since `*position` as one block.
 * `*size` is the room, then the bytes written. Since 1.1.
 *
 * `*position` is 0 at first and otherwise opaque. Several may follow the timeline. An older one may
 * be passed again, so keep it until the block is written out. A child of fork may go on with one as
 * it was at the fork.
 *
 * If this process has asked for the perf clock, it renews that when it is due, as timecorr_sync()
 * does. It allocates nothing. Signal-safe, first use included, so a crash handler can write the end
 * of a trace.
 *
 * It returns 0 when the block holds all that was new. It returns TIMECORR_MORE when the caller
 * should write the block out and call again. TIMECORR_DRAIN_SIZE bytes always make progress.
 *
 * Errors: -ENOSPC if the room is below that, and too little for all that is new; -EAGAIN if the
 * timeline stays locked for some 50 ms, or by the thread that the handler interrupted.
 */
TIMECORR_API int timecorr_timeline_drain(uint64_t *position, void *buffer, size_t *size);
#define TIMECORR_DRAIN_SIZE 4096

/**
 * Adds every whole block in `size` bytes to a loaded timeline that no other thread is using. The
 * blocks may lie anywhere: between a trace's own chunks, after a torn block, or before zeroes.
 * Saved and drained ones may come in any order, twice, or from several processes. Time that no
 * block covers converts as estimated, until one does. Since 1.1.
 *
 * It returns 0 if the data was all blocks, or empty, and TIMECORR_ESTIMATED if it passed over
 * anything else. After an error the timeline is as it was. Its time is linear in the data. After
 * many calls with blocks out of order, the next call that reads the timeline finishes the merging.
 *
 * Added clocks join by name, whatever their hints. Another boot is told by `boot_id`. Where a block
 * has none, as on Windows, one that overlaps no other may pass for a step of the wall clock.
 *
 * Errors: those of timecorr_timeline_load() if there is no whole block; -EXDEV for a block of
 * another boot, tick source, frequency or time namespace; -EFBIG for a 33rd added clock, or over
 * 33 million anchors or 134 million samples in all; -EINVAL for the live timeline.
 */
TIMECORR_API int timecorr_timeline_append(struct timecorr_timeline *timeline, const void *data,
					  size_t size);

/** Frees a loaded timeline, which no other thread may be using. NULL is ignored. */
TIMECORR_API void timecorr_timeline_free(struct timecorr_timeline *timeline);

/** # timecorr_clock_add: line up a clock that only the caller can read */

/**
 * A clock that only the caller can read: a GPU's, a network card's, a guest's, another machine's.
 * The name is a whole spec, and the rest may be 0. One layout on 32 and 64 bits. Since 1.2.
 *
 * An `hz` or `step` of 0 is learnt from three samples or more, which also overrule a wrong `hz`. A
 * `band_ppb` of 0 is 1000000, which allows for a time daemon. A crystal's is some 2000, and the
 * most is 500000000. Bounds hold only if a step or band that is given is large enough, and, for a
 * counter that is sampled over a wrap apart, an `hz` that is given is right.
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
 * The values of enum timecorr_clock that added clocks take. Conversions and cursors take them on
 * either side, and blocks carry their samples. To timecorr_now() and timecorr_sync() they are
 * unknown clocks. A number belongs to one timeline, and survives timecorr_timeline_append(); the
 * name is what lasts. C++ needs a cast to the enum. Since 1.2.
 */
#define TIMECORR_ADDED_FIRST 96
#define TIMECORR_ADDED_LAST 127

/**
 * Adds a clock to the live timeline for good, and allocates all that it will need: 705 KiB. A child
 * of fork inherits it. The same name again gives the same clock, with the larger `hz`, `step` and
 * `band_ppb` and the fewer `bits` of the two specs. Since 1.2.
 *
 * Errors: -EINVAL for a bad name, too wide a band, over 64 `bits` or a `reserved` that is not 0;
 * -EEXIST for a built-in clock's name; -ENOSPC for a 17th clock; -ENOMEM.
 */
TIMECORR_API int timecorr_clock_add(const struct timecorr_clock_spec *spec,
				    enum timecorr_clock *clock);

/**
 * Says that an added clock showed `value` at some instant between two reads of
 * timecorr_ticks_ordered(), and takes an anchor when one is due. Samples may be uneven, overlap,
 * repeat a value, be given late and come from several threads. Old samples are thinned, so that
 * their spacing grows with their age. Since 1.2.
 *
 * It returns TIMECORR_ESTIMATED for a sample after a break: no rate in the band squares it with
 * those before it, as after a reset, a pause or a step, or the machine has slept since them. A
 * value converts with status 0 only between two samples with no break between them.
 *
 * Give a narrow counter's values as they are, here and to conversions. Convert them while they are
 * fresh: each is taken to be of the latest wrap. Once there has been another, the result is
 * estimated, and on the live timeline its bound does not reach that other.
 *
 * Errors: -EINVAL for a clock that was not added, or `ticks_after` before `ticks_before`.
 */
TIMECORR_API int timecorr_clock_sample(enum timecorr_clock clock, uint64_t ticks_before,
				       uint64_t value, uint64_t ticks_after);

/**
 * A timeline's clock by its name, and its spec by the clock. The built-in clocks are "realtime",
 * "monotonic", "monotonic_raw", "boottime", "tai", "ticks" and "perf", with a `step` of 1 and a
 * `band_ppb` of 0. To list the added clocks, describe each from TIMECORR_ADDED_FIRST to
 * TIMECORR_ADDED_LAST, and stop at the first that fails. An added clock's `hz` is the one that its
 * samples have taught, if any, and a bound counts ns at that rate. Since 1.2.
 *
 * Errors: -ENODATA if the timeline has no such clock. The live one always has "perf", whether or
 * not that can be read.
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
 * Finds out whether a feature is present, by trying it. It never forks. The features from
 * PERF_CLOCK to USER_PMU_READ open perf events, which a seccomp filter may punish with a kill.
 *
 * `why` may be NULL. Otherwise it gets one sentence, cut to `size` bytes with its terminator: the
 * cause and, for something missing, the remedy. TIMECORR_WHY_SIZE bytes always hold all of it.
 *
 * Errors: -EINVAL, also for a `why` of size 0; any other negative errno if the answer cannot be
 * told.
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
