/*
 * All that the portable code needs of perf, which only Linux has. The rest of this folder, thread/
 * and probe/ are built only there, and are otherwise entered by their public calls alone.
 */
#ifndef TIMECORR_PERF_H
#define TIMECORR_PERF_H

#include "clock/clock.h"

struct perf_event_attr;
struct perf_event_header;

struct correlation {
	uint64_t offset_ns; /* the perf clock less the raw clock, modulo 2^64 */
	uint64_t error_ns;
	uint64_t raw_ns; /* the raw clock just before the measurement */
};

/*
 * Returns 1 with the kernel's conversion, if that is published and `on_counter` says that it is of
 * use. Otherwise it returns 0 with a correlation, or an error of timecorr_perf_clock(). `driver`
 * names the clocksource on which the perf clock's stability depends, or is NULL.
 */
int timecorr_perf_measure(bool on_counter, const char *driver, struct timecorr_tsc_conv *conv,
			  struct correlation *correlation);

/*
 * Copies a page's conversion. It is -EOPNOTSUPP if there is none, and -EAGAIN if it stays locked.
 */
int timecorr_page_read(const struct perf_event_mmap_page *page, struct timecorr_tsc_conv *conv);

/* These close what measuring keeps open, and the calling thread's counter and CPU clock. */
void timecorr_perf_close(void);
void timecorr_thread_release(void);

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

/* page.c: the time fields of a perf event's mapped page. */

/* Maps the page of an event that counts nothing. Undo it with timecorr_event_unmap(page, 0). */
int timecorr_page_map(struct perf_event_mmap_page **page);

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
	uint64_t known;      /* there has been a correlation, and the rest is set */
	uint64_t generation; /* rises when earlier values turn out to be of no use */
	struct correlation last;
	struct correlation base;               /* the drift is being measured from this one */
	uint64_t slept_ns, counter_generation; /* BOOT less MONO, and the generation, at `last` */
	int64_t drift;
	uint64_t drift_error;
	uint64_t surprised; /* the last correlation was not where it had been predicted */
	uint64_t interval_ns, due_raw_ns;
	uint64_t failed;               /* the last renewal failed */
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

static inline bool perf_renewal_due(const struct perf_model *model, uint64_t raw_ns)
{
	return !model->known || raw_ns >= model->due_raw_ns;
}

void timecorr_perf_model_learn(struct perf_model *model, const struct correlation *correlation);

#endif
