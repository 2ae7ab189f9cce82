/*
 * Runs frames of GPU work, and prints one trace in Chrome's JSON format with the GPU's spans beside
 * the CPU's, on CLOCK_MONOTONIC. BITS makes the GPU's counter narrower, as on many real ones.
 */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "clock.h"
#include "json.h"
#include "util.h"

#define USAGE "usage: gpu [FRAMES [BITS]], with 1 to 100000 frames and 32 to 64 bits"
#define PAUSE_NS 15000000

enum track {
	CPU = 1,
	GPU
};

struct frame {
	uint64_t ticks[3];  /* before the submit, before the wait, and after it */
	uint64_t counts[2]; /* the GPU's, extended */
};

static unsigned number(const char *text, unsigned least, unsigned most)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (*end || value < least || value > most)
		errx(2, USAGE);
	return (unsigned)value;
}

static void run_frame(struct frame *frame, struct gpu_clock *clock)
{
	frame->ticks[0] = timecorr_ticks_ordered();
	device_submit();
	frame->ticks[1] = timecorr_ticks_ordered();
	device_wait(frame->counts);
	frame->ticks[2] = timecorr_ticks_ordered();
	/* With a sample on each side, the frame's stamps are no estimates. */
	gpu_clock_sample(clock);
	for (int i = 0; i < 2; i++)
		frame->counts[i] = gpu_clock_extend(clock, frame->counts[i]);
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

static void write_trace(const struct frame *frames, size_t count, enum timecorr_clock gpu)
{
	const struct timecorr_timeline *timeline = timecorr_timeline_self();
	struct timecorr_cursor of_cpu, of_gpu;

	check(timecorr_sync(NULL, NULL, 0), "cannot take an anchor");
	check(timecorr_cursor_init(&of_cpu, timeline, TIMECORR_TICKS, TIMECORR_MONOTONIC),
	      "cannot convert ticks");
	check(timecorr_cursor_init(&of_gpu, timeline, gpu, TIMECORR_MONOTONIC),
	      "cannot convert the GPU's clock");
	for (enum track track = CPU; track <= GPU; track++)
		printf("%s\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":%d,"
		       "\"args\":{\"name\":\"%s\"}}",
		       track == CPU ? "{\"traceEvents\":[" : ",", track,
		       track == CPU ? "CPU" : "GPU");
	for (size_t i = 0; i < count; i++) {
		write_span("submit", CPU, &of_cpu, frames[i].ticks);
		write_span("wait", CPU, &of_cpu, frames[i].ticks + 1);
		write_span("fill", GPU, &of_gpu, frames[i].counts);
	}
	puts("\n]}");
	close_output(stdout, "the trace");
}

int main(int argc, char **argv)
{
	unsigned count = argc > 1 ? number(argv[1], 1, 100000) : 60;
	unsigned bits = argc > 2 ? number(argv[2], 32, 64) : 64;
	struct device_counter counter;
	struct gpu_clock clock;
	struct frame *frames;

	if (argc > 3)
		errx(2, USAGE);
	counter = device_open();
	counter.bits = bits < counter.bits ? bits : counter.bits;
	clock = gpu_clock_add(counter);
	frames = allocate(count, sizeof(*frames));
	for (size_t i = 0; i < count; i++) {
		run_frame(&frames[i], &clock);
		nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
	}
	device_close();
	write_trace(frames, count, clock.id);
	free(frames);
	return 0;
}
