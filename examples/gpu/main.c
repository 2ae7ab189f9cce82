/*
 * Runs frames of GPU work, and prints one trace in Chrome's JSON format with the GPU's spans beside
 * the CPU's, on CLOCK_MONOTONIC. BITS makes the GPU's counter narrower, as on many real ones.
 */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <timecorr.h>

#include "device.h"
#include "json.h"
#include "util.h"

#define USAGE "usage: gpu [FRAMES [BITS]], with 1 to 100000 frames and 32 to 64 bits"
#define PAUSE_NS 15000000
#define CRYSTAL_BAND_PPB 2000

enum track {
	CPU = 1,
	GPU
};

static unsigned number(const char *text, unsigned least, unsigned most)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (*end || value < least || value > most)
		errx(2, USAGE);
	return (unsigned)value;
}

/* The name would do alone. A rate makes the first frame sure, and a width allows for wraps. */
static enum timecorr_clock add_clock(struct device_counter counter)
{
	struct timecorr_clock_spec spec = {
		.name = "gpu0",
		.hz = (uint64_t)(1e9 / counter.period_ns + 0.5),
		/* A GPU has a crystal. A device in software has a clock that a daemon may steer. */
		.band_ppb = counter.in_software ? 0 : CRYSTAL_BAND_PPB,
		.bits = counter.bits,
	};
	enum timecorr_clock gpu = TIMECORR_TICKS;

	check(timecorr_clock_add(&spec, &gpu), "cannot add the GPU's clock");
	return gpu;
}

static void sample_clock(enum timecorr_clock gpu, uint64_t mask)
{
	uint64_t before = timecorr_ticks_ordered(), count = device_read_counter() & mask;

	if (check(timecorr_clock_sample(gpu, before, count, timecorr_ticks_ordered()),
		  "cannot sample the GPU's clock") == TIMECORR_ESTIMATED)
		warnx("the GPU's clock has jumped, so stamps around now are estimated");
}

/* The two clocks differ only in the cursor. */
static void write_span(const char *name, enum track track, struct timecorr_cursor *cursor,
		       const uint64_t stamps[2])
{
	uint64_t ns[2] = { 0 }, error_ns[2] = { 0 };
	bool estimated = false;

	for (int i = 0; i < 2; i++)
		estimated |= check(timecorr_cursor_convert(cursor, stamps[i], &ns[i], &error_ns[i]),
				   "cannot convert a stamp") == TIMECORR_ESTIMATED;
	printf(",\n{\"name\":\"%s\",\"ph\":\"X\",\"pid\":1,\"tid\":%d", name, track);
	json_time(stdout, "ts", ns[0]);
	json_time(stdout, "dur", ns[1] > ns[0] ? ns[1] - ns[0] : 0);
	printf(",\"args\":{\"stamps\":[\"%" PRIu64 "\",\"%" PRIu64 "\"],\"error_ns\":[%" PRIu64
	       ",%" PRIu64 "],\"estimated\":%s}}",
	       stamps[0], stamps[1], error_ns[0], error_ns[1], estimated ? "true" : "false");
}

/* A narrow counter's stamps must be converted before it shows them again, so each frame does. */
static void run_frames(unsigned count, enum timecorr_clock gpu, uint64_t mask)
{
	const struct timecorr_timeline *timeline = timecorr_timeline_self();
	struct timecorr_cursor of_cpu, of_gpu;

	/* With the sample that ends the first frame, these two tell the step of the clock. */
	sample_clock(gpu, mask);
	sample_clock(gpu, mask);
	check(timecorr_cursor_init(&of_cpu, timeline, TIMECORR_TICKS, TIMECORR_MONOTONIC),
	      "cannot convert ticks");
	check(timecorr_cursor_init(&of_gpu, timeline, gpu, TIMECORR_MONOTONIC),
	      "cannot convert the GPU's clock");
	for (unsigned i = 0; i < count; i++) {
		uint64_t ticks[3], counts[2];

		ticks[0] = timecorr_ticks_ordered();
		device_submit();
		ticks[1] = timecorr_ticks_ordered();
		device_wait(counts);
		ticks[2] = timecorr_ticks_ordered();
		/* With a sample and an anchor on each side, the stamps are not extrapolated. */
		sample_clock(gpu, mask);
		nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
		check(timecorr_sync(NULL, NULL, 0), "cannot take an anchor");
		write_span("submit", CPU, &of_cpu, ticks);
		write_span("wait", CPU, &of_cpu, ticks + 1);
		write_span("fill", GPU, &of_gpu,
			   (uint64_t[]){ counts[0] & mask, counts[1] & mask });
	}
}

int main(int argc, char **argv)
{
	unsigned count = argc > 1 ? number(argv[1], 1, 100000) : 60;
	unsigned bits = argc > 2 ? number(argv[2], 32, 64) : 64;
	struct device_counter counter;

	if (argc > 3)
		errx(2, USAGE);
	counter = device_open();
	counter.bits = bits < counter.bits ? bits : counter.bits;
	for (enum track track = CPU; track <= GPU; track++)
		printf("%s\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":%d,"
		       "\"args\":{\"name\":\"%s\"}}",
		       track == CPU ? "{\"traceEvents\":[" : ",", track,
		       track == CPU ? "CPU" : "GPU");
	run_frames(count, add_clock(counter), UINT64_MAX >> (64 - counter.bits));
	puts("\n]}");
	close_output(stdout, "the trace");
	device_close();
	return 0;
}
