/*
 * The perf part: the kernel's perf clock. Each measurement of it goes into a model (model.c), from
 * which the calls read, and into the clock part's queue with an anchor. Only Linux has perf events,
 * and elsewhere absent.c stands in for the files that open them. All of it is signal-safe.
 */
#ifndef TIMECORR_PERF_H
#define TIMECORR_PERF_H

#include "clock/clock.h"

/* As timecorr_now() or timecorr_now_ordered(), timecorr_init() and timecorr_release(). */
uint64_t timecorr_perf_now(bool ordered);
int timecorr_perf_start(void);
void timecorr_perf_release(void);

/* part: perf or timeline */

struct perf_event_attr;
struct perf_event_header;

struct correlation {
	uint64_t offset_ns; /* the perf clock less the raw clock, modulo 2^64 */
	uint64_t error_ns;
	uint64_t raw_ns; /* the raw clock at the time */
};

/* The one that a queued anchor brings. */
static inline struct correlation correlation_of(const struct anchor *anchor)
{
	return (struct correlation){ anchor->value[PERF] - anchor->value[RAW], anchor->error[PERF],
				     anchor->value[RAW] };
}

/* The kernel's formula rounds down. */
#define FORMULA_ERROR_NS 1

/* measure.c */

/*
 * Returns 1 with the kernel's conversion, if that is published and `on_counter` says that it is of
 * use. Otherwise it returns 0 with a correlation, or an error of timecorr_perf_clock(). `driver`
 * names the clocksource on which the perf clock's stability depends, or is NULL.
 */
int timecorr_perf_measure(bool on_counter, const char *driver, struct timecorr_tsc_conv *conv,
			  struct correlation *correlation);

/* Copies a page's conversion: -EOPNOTSUPP if there is none, and -EAGAIN if it stays locked. */
int timecorr_page_read(const struct perf_event_mmap_page *page, struct timecorr_tsc_conv *conv);

/* Closes what measuring keeps open. */
void timecorr_perf_close(void);

/* conv.c: the kernel's conversion between the counter and the perf clock. */

/* Whether the formula's products fit 64 bits, and its division has a divisor. */
bool timecorr_conv_valid(const struct timecorr_tsc_conv *conv);

/* As timecorr_tsc_to_perf(), for fields that are known to be valid. */
uint64_t timecorr_conv_apply(const struct timecorr_tsc_conv *conv, uint64_t ticks);

/* Returns the conversion that maps `ticks` to `ns`, with the positive slope per_ns / per_ticks. */
struct timecorr_tsc_conv timecorr_conv_through(uint64_t ticks, uint64_t ns, uint64_t per_ticks,
					       uint64_t per_ns);

/* event.c: opening and mapping perf events on the calling thread. */

/* The event sees user space only, which is all that an unprivileged thread may ask for. */
struct perf_event_attr timecorr_event_attr(uint32_t type, uint64_t config);

/*
 * Opens an event and maps its page and `data_pages` more, read-only. The mapping alone keeps the
 * event alive: no descriptor is left for the host to close or a child to inherit.
 */
int timecorr_event_map(struct perf_event_attr *attr, size_t data_pages,
		       struct perf_event_mmap_page **page);
void timecorr_event_unmap(struct perf_event_mmap_page *page, size_t data_pages);

/*
 * Returns the record at `*offset` in a ring of one data page, and moves the offset past it.
 * Returns NULL after the last record, or if the ring has wrapped and overwritten its first.
 */
const struct perf_event_header *timecorr_event_next(const struct perf_event_mmap_page *ring,
						    size_t *offset);

/* Opens and closes a dummy event, which needs the least permission. Returns 0 or the error. */
int timecorr_event_try(int cpu);

/* page.c: the time fields of a perf event's mapped page. */

/* Maps the page of an event that counts nothing. Undo it with timecorr_event_unmap(page, 0). */
int timecorr_page_map(bool disabled, struct perf_event_mmap_page **page);

/*
 * Reads the conversion from a newly mapped page. The kernel refreshes a page only when its thread
 * is scheduled in, so an older page can still hold the conversion from before a suspend.
 */
int timecorr_page_fetch(struct timecorr_tsc_conv *conv);

/* correlate.c: finding the perf clock where the kernel publishes no conversion. */

/*
 * Has the kernel stamp mmap records of the calling thread on both clocks. It keeps no state and
 * leaves nothing open. Errors are those of perf_event_open and mmap, or -ENODATA.
 */
int timecorr_correlate(struct correlation *correlation);

/* model.c */

/* Drifts are in parts of this. */
#define DRIFT_ONE UINT64_C(1000000000000)

/* Every member is 64 bits wide, so that a latch can hold it. */
struct perf_model {
	uint64_t known;    /* there has been a correlation, and the rest is set */
	uint64_t restarts; /* how often earlier predictions have turned out to be of no use */
	struct correlation last;
	struct correlation base; /* the drift is being measured from this one */
	int64_t drift;
	uint64_t drift_error;
	uint64_t surprised; /* the last correlation was not where it had been predicted */
	uint64_t interval_ns, due_raw_ns;
	struct timecorr_tsc_conv conv; /* the kernel's formula, while time_mult is not 0 */
};

struct perf_time {
	uint64_t ns;
	bool by_formula;
};

/* The perf clock at an anchor's ticks and raw time. Every caller gets its value from here. */
struct perf_time timecorr_perf_model_at(const struct perf_model *model,
					const struct anchor *anchor);

/* The perf clock by the raw clock alone, and the bound on that. */
uint64_t timecorr_perf_model_predict(const struct perf_model *model, uint64_t raw_ns);
uint64_t timecorr_perf_model_error(const struct perf_model *model, uint64_t raw_ns);

/* What the perf clock moves by while the raw clock moves by `raw`, in any unit. */
uint64_t timecorr_perf_model_scale(const struct perf_model *model, uint64_t raw);

/* The error of a correlation's offset at another raw time, by which it may have drifted. */
uint64_t timecorr_perf_model_age(const struct perf_model *model,
				 const struct correlation *correlation, uint64_t raw_ns);

void timecorr_perf_model_learn(struct perf_model *model, const struct correlation *correlation);

/* renew.c */

/* What this process knows of the perf clock. Every member is 64 bits wide, for a latch. */
struct perf_state {
	struct perf_model model;
	struct anchor anchor;   /* of the last renewal, whether or not it worked */
	uint64_t counter_jumps; /* that the rates had seen by then */
	int64_t error;          /* of that renewal, or 0 */
	/* The counter has not jumped since this anchor's ticks, raw time and its error. */
	uint64_t steady_ticks, steady_raw_ns, steady_error_ns;
};

void timecorr_perf_state(struct perf_state *state);

/* Whether a renewal is due at a raw time, as far as can be told without an anchor. */
bool timecorr_perf_is_due(const struct perf_state *state, uint64_t raw_ns);

/*
 * Measures the perf clock now. It returns TIMECORR_ESTIMATED if that fails but an earlier
 * correlation can be extrapolated, and the error if there is none.
 */
int timecorr_perf_renew(void);

/* The same if that is due, or the clocks have broken. It gives the state as it then stands. */
int timecorr_perf_renew_if_due(struct perf_state *state);

/* Whether this process has asked for the perf clock, and not released it since. */
bool timecorr_perf_in_use(void);

/* follow.c */

/* The perf clock along segments that never go back, or 0. It gives the segment that it read. */
uint64_t timecorr_perf_follow(struct segment *segment);

/* What timecorr_perf_now() does when the view declines. */
uint64_t timecorr_perf_now_slow(void);

/* part: clock */

#endif
