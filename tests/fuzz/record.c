/* The TIME_CONV decoder: what it accepts converts without a fault, and survives a round trip. */
#include <string.h>
#include <timecorr.h>

#include "target.h"

unsigned long accepted;

static void try_record(const void *record, size_t size)
{
	struct timecorr_tsc_conv conv, again;
	uint8_t written[56];
	size_t room = sizeof(written);

	if (timecorr_tsc_conv_decode(&conv, record, size) != 0)
		return;
	accepted++;
	timecorr_perf_to_tsc(&conv, timecorr_tsc_to_perf(&conv, conv.time_zero));
	REQUIRE(timecorr_tsc_conv_encode(&conv, written, &room) == 0);
	REQUIRE(timecorr_tsc_conv_decode(&again, written, room) == 0);
	REQUIRE(memcmp(&conv, &again, sizeof(conv)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct timecorr_tsc_conv plain = { .time_mult = 1 };
	uint8_t record[56];
	size_t room = sizeof(record);

	try_record(data, size);
	/* And behind a header that is right. */
	timecorr_tsc_conv_encode(&plain, record, &room);
	memcpy(record + 8, data, size < room - 8 ? size : room - 8);
	try_record(record, room);
	return 0;
}
