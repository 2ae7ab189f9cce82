/* Profiles the counting and sorting of a file's words. profile.c holds the calls to libtimecorr. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "report.h"
#include "util.h"
#include "words.h"

#define TRACE_PATH "trace.json"
#define LIMIT_MIB 64

/* A small file is ranked over and over, until there has been time for samples. */
#define ENOUGH_NS 250000000
#define MOST_PASSES 1000

#define WORDS_SHOWN 5
#define BYTES_SHOWN 24

static void print_ranking(const struct ranking *ranking)
{
	printf("Words: %zu, distinct: %zu", ranking->total, ranking->distinct);
	for (size_t i = 0; i < ranking->distinct && i < WORDS_SHOWN; i++) {
		const struct word *word = &ranking->words[i];
		bool cut = word->length > BYTES_SHOWN;

		printf("%s \"", i == 0 ? ", commonest:" : ",");
		json_text(stdout, word->text, cut ? BYTES_SHOWN : word->length);
		printf("%s\" %" PRIu32, cut ? "..." : "", word->count);
	}
	printf("\n");
}

int main(int argc, char **argv)
{
	const struct profile *profile;
	struct ranking ranking = { 0 };
	unsigned passes = 0;
	uint64_t start;
	size_t size;
	char *text;

	if (argc != 2)
		errx(2, "usage: profiler FILE");
	if (same_file(argv[1], TRACE_PATH))
		errx(1, "the trace would overwrite %s; run from another directory", argv[1]);
	text = read_whole(argv[1], LIMIT_MIB, &size);
	printf("Profiling a program that counts and sorts the words of %s\n", argv[1]);
	if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
		printf("It looks like UTF-16, whose words come apart here. Save it as UTF-8.\n");
	fflush(stdout);

	profile_start();
	start = timecorr_ticks();
	do {
		free(ranking.words);
		ranking = words_rank(text, size);
	} while (++passes < MOST_PASSES && ranking.total > 0 &&
		 timecorr_ticks_to_ns(timecorr_ticks() - start) < ENOUGH_NS);
	profile = profile_stop();

	print_ranking(&ranking);
	if (passes > 1)
		printf("The file is small, so the work was done %u times.\n", passes);
	report_table(profile);
	fflush(stdout);
	report_trace(profile, argv[1], TRACE_PATH);
	printf("\nWrote " TRACE_PATH ": load it in Chrome DevTools' Performance panel.\n");
	free(ranking.words);
	free(text);
	close_output(stdout, "the report");
	return 0;
}
