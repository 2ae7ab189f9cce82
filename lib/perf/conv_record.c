/* PERF_RECORD_TIME_CONV, which the perf tool writes and the kernel's headers do not describe. */
#include <errno.h>
#include <string.h>

#include "perf/perf.h"

#define RECORD_TIME_CONV 79

struct record {
	uint32_t type;
	uint16_t misc, size;
	uint64_t time_shift, time_mult, time_zero;
	/* perf 5.10 added the remaining fields. */
	uint64_t time_cycles, time_mask;
	uint8_t cap_user_time_zero, cap_user_time_short, padding[6];
};

#define SHORT_SIZE offsetof(struct record, time_cycles)
/* Some 32-bit writers left out part of the padding. */
#define LEAST_LONG_SIZE offsetof(struct record, padding)

_Static_assert(SHORT_SIZE == 32 && sizeof(struct record) == 56, "the sizes that perf knows");

int timecorr_tsc_conv_encode(const struct timecorr_tsc_conv *conv, void *record, size_t *size)
{
	struct record whole = { .type = RECORD_TIME_CONV, .cap_user_time_zero = 1 };

	if (!conv || !record || !size || !timecorr_conv_valid(conv))
		return -EINVAL;
	if (*size >= sizeof(whole))
		whole.size = sizeof(whole);
	else if (*size >= SHORT_SIZE && !conv->cap_user_time_short)
		whole.size = SHORT_SIZE;
	else
		return -ENOSPC;
	whole.time_shift = conv->time_shift;
	whole.time_mult = conv->time_mult;
	whole.time_zero = conv->time_zero;
	whole.time_cycles = conv->time_cycles;
	whole.time_mask = conv->time_mask;
	whole.cap_user_time_short = conv->cap_user_time_short != 0;
	memcpy(record, &whole, whole.size);
	*size = whole.size;
	return 0;
}

int timecorr_tsc_conv_decode(struct timecorr_tsc_conv *conv, const void *record, size_t size)
{
	struct record whole = { .cap_user_time_zero = 1 };
	struct timecorr_tsc_conv fields;

	if (!conv || !record)
		return -EINVAL;
	if (size < SHORT_SIZE)
		return -EBADMSG;
	memcpy(&whole, record, SHORT_SIZE);
	if (whole.type != RECORD_TIME_CONV || whole.size > size)
		return -EBADMSG;
	if (whole.size >= LEAST_LONG_SIZE)
		memcpy(&whole, record, LEAST_LONG_SIZE);
	else if (whole.size != SHORT_SIZE)
		return -EBADMSG;
	if (!whole.cap_user_time_zero)
		return -EOPNOTSUPP;
	fields = (struct timecorr_tsc_conv){
		.time_shift = whole.time_shift,
		.time_mult = whole.time_mult,
		.time_zero = whole.time_zero,
		.time_cycles = whole.time_cycles,
		.time_mask = whole.time_mask,
		.cap_user_time_short = whole.cap_user_time_short != 0,
	};
	if (!timecorr_conv_valid(&fields))
		return -EBADMSG;
	*conv = fields;
	return 0;
}
