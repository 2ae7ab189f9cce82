/* Writes a perf.data stream that holds our TIME_CONV record in the room that argv[1] gives. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <timecorr.h>

#define RECORD_HEADER_ATTR 64

int main(int argc, char **argv)
{
	struct {
		char magic[8];
		uint64_t size;
		struct perf_event_header header;
		uint32_t type, attr_size;
		uint8_t rest_of_attr[PERF_ATTR_SIZE_VER0 - 8];
	} start = { { 'P', 'E', 'R', 'F', 'I', 'L', 'E', '2' },
		    16,
		    { RECORD_HEADER_ATTR, 0, 8 + PERF_ATTR_SIZE_VER0 },
		    PERF_TYPE_SOFTWARE,
		    PERF_ATTR_SIZE_VER0,
		    { 0 } };
	size_t size = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	struct timecorr_tsc_conv conv = { 21,     33554432, (uint64_t)INT64_C(-9809827620),
					  0x1234, 0xffff,   size >= 56,
					  0,      0 };
	char record[56];

	return timecorr_tsc_conv_encode(&conv, record, &size) != 0 ||
	       fwrite(&start, sizeof(start), 1, stdout) != 1 ||
	       fwrite(record, size, 1, stdout) != 1;
}
