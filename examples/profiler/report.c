#include "report.h"

#include <err.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "json.h"
#include "util.h"
#include "words.h"

struct row {
	uint64_t calls, total_ns, self_ns, instructions;
	uint64_t samples, inside;
};

static const struct function *function_at(uint64_t address)
{
	for (size_t i = 0; i < FUNCTION_COUNT; i++)
		if (address >= (uintptr_t)functions[i]->start &&
		    address < (uintptr_t)functions[i]->end)
			return functions[i];
	return NULL;
}

static void add_spans(struct row *row, const struct profile *profile,
		      const struct function *function)
{
	for (size_t i = 0; i < profile->span_count; i++) {
		const struct span *span = &profile->spans[i];
		uint64_t ns = span->end - span->begin;

		if (span->function == function) {
			row->calls++;
			row->total_ns += ns;
			row->self_ns += ns;
			row->instructions += span->instructions;
		}
		if (span->parent != NO_SPAN && profile->spans[span->parent].function == function) {
			row->self_ns -= ns;
			row->instructions -= span->instructions;
		}
	}
}

/* A sample's address names a function, and its time a span. They agree only if the clocks do. */
static void add_samples(struct row *row, const struct profile *profile,
			const struct function *function)
{
	const struct span *span = profile->spans, *last = span + profile->span_count - 1;

	for (size_t i = 0; i < profile->sample_count; i++) {
		uint64_t time = profile->samples[i].time;

		if (function_at(profile->samples[i].address) != function)
			continue;
		while (span < last && (span->function != function || span->end < time))
			span++;
		row->samples++;
		row->inside +=
			span->function == function && span->begin <= time && time <= span->end;
	}
}

static void print_cell(int width, bool known, uint64_t value)
{
	if (known)
		printf("%*" PRIu64, width, value);
	else
		printf("%*s", width, "-");
}

static void print_notes(const struct profile *profile, uint64_t named, uint64_t inside)
{
	if (!profile->sampled)
		printf("No samples: %s\n", profile->why_not_sampled);
	else if (named == 0)
		printf("No sample hit these functions: the run was too short. Try a larger "
		       "file.\n");
	else
		printf("%" PRIu64 " of %" PRIu64 " samples fell inside a span of the function that "
		       "their address names.\n%" PRIu64 " more hit other code, such as the C "
		       "library or the profiler.\n",
		       inside, named, profile->sample_count - named);
	if (profile->lost_samples)
		printf("The kernel dropped %" PRIu64 " samples.\n", profile->lost_samples);

	printf("On CLOCK_MONOTONIC, spans (ticks) are within %" PRIu64 " ns",
	       profile->span_error_ns);
	if (profile->sample_count)
		printf(" and samples (perf clock) within %" PRIu64 " ns", profile->sample_error_ns);
	printf(".\n");

	if (!profile->counted && strcmp(profile->why_not_counted, profile->why_not_sampled) == 0)
		printf("No instruction counts, for the same reason as no samples.\n");
	else if (!profile->counted)
		printf("No instruction counts: %s\n", profile->why_not_counted);
	else if (profile->uncounted_ns)
		printf("Instruction counts are too low: the PMU was taken for %" PRIu64 " ns.\n",
		       profile->uncounted_ns);
}

void report_table(const struct profile *profile)
{
	uint64_t named = 0, inside = 0;

	printf("\n%-12s%9s%11s%11s%9s%9s%19s\n", "function", "calls", "total ms", "self ms",
	       "samples", "in span", "self instructions");
	for (size_t i = 0; i < FUNCTION_COUNT; i++) {
		struct row row = { 0 };

		add_spans(&row, profile, functions[i]);
		add_samples(&row, profile, functions[i]);
		printf("%-12s%9" PRIu64 "%11.3f%11.3f", functions[i]->name, row.calls,
		       (double)row.total_ns / 1e6, (double)row.self_ns / 1e6);
		print_cell(9, profile->sampled, row.samples);
		print_cell(9, profile->sampled, row.inside);
		print_cell(19, profile->counted, row.instructions);
		printf("\n");
		named += row.samples;
		inside += row.inside;
	}
	printf("\n");
	print_notes(profile, named, inside);
}

enum track {
	SPANS = 1,
	SAMPLES = 2
};

static void open_event(FILE *out, char phase, enum track track, const char *name)
{
	fprintf(out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"cat\":\"words\",\"name\":\"%s\"",
		phase, getpid(), track, name);
}

static void name_track(FILE *out, enum track track, const char *name)
{
	open_event(out, 'M', track, "thread_name");
	fprintf(out, ",\"args\":{\"name\":\"%s\"}}", name);
	open_event(out, 'M', track, "thread_sort_index");
	fprintf(out, ",\"args\":{\"sort_index\":%d}}", track);
}

void report_trace(const struct profile *profile, const char *title, const char *path)
{
	FILE *out = fopen(path, "w");

	if (!out)
		err(1, "cannot write %s", path);
	fprintf(out, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,", getpid());
	fputs("\"cat\":\"words\",\"name\":\"process_name\",\"args\":{\"name\":\"", out);
	json_text(out, title, strlen(title));
	fputs("\"}}", out);
	name_track(out, SPANS, "spans (ticks)");
	name_track(out, SAMPLES, "samples (perf clock)");
	for (size_t i = 0; i < profile->span_count; i++) {
		const struct span *span = &profile->spans[i];

		open_event(out, 'X', SPANS, span->function->name);
		json_time(out, "ts", span->begin);
		json_time(out, "dur", span->end - span->begin);
		if (profile->counted)
			fprintf(out, ",\"args\":{\"instructions\":%" PRIu64 "}",
				span->instructions);
		fputs("}", out);
	}
	for (size_t i = 0; i < profile->sample_count; i++) {
		const struct function *function = function_at(profile->samples[i].address);

		open_event(out, 'I', SAMPLES, function ? function->name : "(other code)");
		json_time(out, "ts", profile->samples[i].time);
		fputs(",\"s\":\"t\"}", out);
	}
	fputs("\n]}\n", out);
	close_output(out, path);
}
