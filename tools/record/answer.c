/* timecorr answer: the other end of `record --clock`. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/cli.h"
#include "timeline/names.h"

static int run_answer(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	enum timecorr_clock clock;
	uint64_t value;

	next_option(argc, argv, ":h", options);
	if (argc - optind != 1)
		usage_error("name one CLOCK to read");
	if (!clock_by_name(argv[optind], &clock))
		usage_error("unknown clock '%s'", argv[optind]);
	if (clock == TIMECORR_TICKS)
		usage_error("an answer counts ns, and ticks do not; monotonic_raw follows them");

	/* The first reading is slow, and tells at once if the clock is missing. */
	int status = is_dangerous(clock) ? -EPERM : timecorr_sync(&clock, &value, 1);

	for (int byte; status >= 0 && (byte = getchar()) != EOF;) {
		if (byte != '\n' || (status = timecorr_sync(&clock, &value, 1)) < 0)
			continue;
		if (printf("%" PRIu64 "\n", value) < 0 || fflush(stdout) != 0)
			break;
	}
	if (status < 0)
		complain("cannot read the %s clock: %s", clock_name(clock),
			 explain_clock_error(clock, status));
	else if (ferror(stdin))
		complain("cannot read standard input: %s", strerror(errno));
	return status < 0 || ferror(stdin) ? EXIT_FAILURE : close_stdout();
}

const struct command answer_command = {
	.name = "answer",
	.arguments = "CLOCK",
	.summary = "Print a clock's time for each line read, for 'record --clock'",
	.options = "",
	.run = run_answer,
};
