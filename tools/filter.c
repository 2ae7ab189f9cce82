#include "filter.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "names.h"
#include "text/format.h"
#include "text/layout.h"
#include "text/reader.h"

/* Stamps converted by one call. A batch also ends where the input pauses. */
#define BATCH_LIMIT 4096
#define RESULT_SIZE (FORMAT_SIZE + sizeof("+-") + FORMAT_SIZE)

struct filter {
	const struct filter_options *options;
	const char *name;
	struct reader reader;
	struct layout layout;

	/* The batch. Its stamps lie in the reader's buffer, after `unwritten`. */
	const char *unwritten;
	size_t count;
	struct span stamps[BATCH_LIMIT];
	uint64_t lines[BATCH_LIMIT];
	uint64_t values[BATCH_LIMIT];
	uint64_t results[BATCH_LIMIT];
	uint64_t errors_ns[BATCH_LIMIT];

	bool told_of_estimates, told_of_zeros;
	uint64_t told_error_ns, widest_error_ns;

	char output[READER_SIZE + BATCH_LIMIT * RESULT_SIZE];
};

static void tell_of_estimates(struct filter *filter, size_t i)
{
	const char *cause = "the stamp lies outside the timeline, or at a gap or break in it; "
			    "compare it with 'timecorr show', and check --from and --column";

	if (!filter->options->timeline_name)
		cause = "without --timeline the clocks are known only from now on, and only as "
			"lines arrive; 'timecorr record' saves a timeline";
	complain("warning: %s, line %" PRIu64 ": the result is an estimate, within %" PRIu64
		 " ns, and later ones may be too: %s",
		 filter->name, filter->lines[i], filter->errors_ns[i], cause);
	filter->told_of_estimates = true;
	filter->told_error_ns = filter->errors_ns[i];
}

static void note_error(struct filter *filter, uint64_t error_ns)
{
	if (error_ns > filter->widest_error_ns)
		filter->widest_error_ns = error_ns;
}

static bool convert_one(struct filter *filter, size_t i)
{
	const struct filter_options *options = filter->options;
	int status = timecorr_convert(options->timeline, options->from, filter->values[i],
				      options->to, &filter->results[i], &filter->errors_ns[i]);
	bool unbounded = status >= 0 && filter->errors_ns[i] == UINT64_MAX;

	if (status < 0 || (unbounded && filter->results[i] == UINT64_MAX)) {
		complain("%s, line %" PRIu64 ": cannot convert %s: %s", filter->name,
			 filter->lines[i], QUOTED(filter->stamps[i]),
			 status < 0 ? strerror(-status)
				    : "the result exceeds 64 bits; check --from");
		return false;
	}
	/* Not an error, since the first lines of any kernel log precede most clocks. */
	if (unbounded && filter->results[i] == 0) {
		if (!filter->told_of_zeros)
			complain("warning: %s, line %" PRIu64
				 ": %s lies before the %s clock began, "
				 "and such stamps become 0; check --from",
				 filter->name, filter->lines[i], QUOTED(filter->stamps[i]),
				 clock_name(options->to));
		filter->told_of_zeros = true;
		return true;
	}
	if (status == TIMECORR_ESTIMATED && !filter->told_of_estimates)
		tell_of_estimates(filter, i);
	note_error(filter, filter->errors_ns[i]);
	return true;
}

/* Returns how many stamps were converted, which is all unless it complained. */
static size_t convert_batch(struct filter *filter)
{
	const struct filter_options *options = filter->options;
	size_t done = 0;

	if (!options->with_error) {
		uint64_t error_ns = 0;
		int status = timecorr_convert_array(options->timeline, options->from,
						    filter->values, filter->count, options->to,
						    filter->results, &error_ns);

		if (error_ns != UINT64_MAX &&
		    (status == 0 || (status == TIMECORR_ESTIMATED && filter->told_of_estimates))) {
			note_error(filter, error_ns);
			return filter->count;
		}
	}
	/* Only single conversions tell each stamp's bound, and which line to name. */
	while (done < filter->count && convert_one(filter, done))
		done++;
	return done;
}

static char *append(char *out, const char *start, const char *end)
{
	return mempcpy(out, start, (size_t)(end - start));
}

/* Converts the batch and writes the input up to `end`, which is the start of a record. */
static bool flush(struct filter *filter, const char *end)
{
	size_t done = convert_batch(filter);
	bool complete = done == filter->count;
	const char *in = filter->unwritten;
	char *out = filter->output;

	for (size_t i = 0; i < done; i++) {
		out = append(out, in, filter->stamps[i].start);
		in = filter->stamps[i].end;
		out = filter->options->iso ? format_iso(out, filter->results[i])
					   : format_integer(out, filter->results[i]);
		if (filter->options->with_error)
			out = format_integer(stpcpy(out, "+-"), filter->errors_ns[i]);
	}
	if (!complete)
		for (end = filter->stamps[done].start; end > in && !is_line_end(end[-1]);)
			end--;
	out = append(out, in, end);
	filter->unwritten = end;
	filter->count = 0;

	if (write_all(STDOUT_FILENO, filter->output, (size_t)(out - filter->output)))
		return complete;
	complain("cannot write to standard output: %s", strerror(errno));
	return false;
}

/* Writes what precedes a bad record, and then says what is wrong with it. */
static bool stop_at(struct filter *filter, const struct record *record, const char *fault)
{
	if (flush(filter, record->text.start))
		complain("%s, line %" PRIu64 ": %s", filter->name, record->line, fault);
	return false;
}

/* Converts and writes every whole record that has been read. */
static bool drain(struct filter *filter)
{
	filter->unwritten = filter->reader.next;
	for (;;) {
		struct record record;
		struct stamp stamp;
		enum outcome outcome =
			reader_next(&filter->reader, layout_quoting(&filter->layout), &record);

		if (outcome == NOTHING)
			return flush(filter, filter->reader.next);
		if (outcome == FAULT)
			return stop_at(filter, &record, filter->reader.fault);

		outcome = layout_find(&filter->layout, &record, &stamp);
		if (outcome == FAULT)
			return stop_at(filter, &record, filter->layout.fault);
		if (outcome == NOTHING)
			continue;

		filter->stamps[filter->count] = stamp.text;
		filter->values[filter->count] = stamp.value;
		filter->lines[filter->count] = record.line;
		if (++filter->count == BATCH_LIMIT && !flush(filter, filter->reader.next))
			return false;
	}
}

bool filter_run(const struct filter_options *options, int fd, const char *name)
{
	static struct filter filter;

	filter.options = options;
	filter.name = name;
	reader_init(&filter.reader, fd);
	layout_init(&filter.layout, options->column, options->separator,
		    options->from != TIMECORR_TICKS);

	while (!filter.reader.at_end) {
		if (!reader_fill(&filter.reader)) {
			complain("%s: %s", name, strerror(errno));
			return false;
		}
		if (!drain(&filter))
			return false;
	}
	if (!layout_finish(&filter.layout)) {
		complain("%s: %s", name, filter.layout.fault);
		return false;
	}
	if (filter.told_of_estimates && filter.widest_error_ns / 2 > filter.told_error_ns)
		complain("warning: %s: the widest error bound is %" PRIu64 " ns", name,
			 filter.widest_error_ns);
	return true;
}
