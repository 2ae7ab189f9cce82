#include "example.h"

#include <ftw.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test.h"

int __real_main(int argc, char **argv);

static char folder[] = "/tmp/timecorr-example-XXXXXX";

struct example_run example_run(char *argument)
{
	char *argv[] = { "example", argument, NULL };
	struct example_run run = { 0 };
	FILE *output = tmpfile();
	int status = 0;

	CHECK(output, "tmpfile");
	fflush(NULL);
	run.pid = fork();
	if (run.pid == 0) {
		dup2(fileno(output), STDOUT_FILENO);
		dup2(fileno(output), STDERR_FILENO);
		exit(__real_main(argument ? 2 : 1, argv));
	}
	CHECK(run.pid > 0 && waitpid(run.pid, &status, 0) == run.pid, "fork");
	rewind(output);
	run.output[fread(run.output, 1, sizeof(run.output) - 1, output)] = '\0';
	fclose(output);
	fputs(run.output, stdout);
	CHECK(WIFEXITED(status), "the example ended with: %s", strsignal(WTERMSIG(status)));
	run.status = WEXITSTATUS(status);
	return run;
}

const char *example_line(const struct example_run *run, const char *start)
{
	const char *line = run->output;

	while (strncmp(line, start, strlen(start)) != 0) {
		line = strchr(line, '\n');
		CHECK(line, "no line starts with %s", start);
		line++;
	}
	return line + strlen(start);
}

double next_number(const char **text)
{
	char *end;
	double number;

	*text += strcspn(*text, "0123456789\n");
	CHECK(**text > '\n', "a number is missing");
	number = strtod(*text, &end);
	*text = end;
	return number;
}

int open_counter(void)
{
	struct perf_event_attr attr = { PERF_TYPE_HARDWARE, sizeof(attr),
					PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1,
					.exclude_hv = 1 };

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

void need_exact_counts(void)
{
	int counter = getenv("RUN_GUEST") ? open_counter() : -1;

	if (counter < 0)
		skip_for_want_of("pmu", "exact counts need the arm64 guest with --icount");
	close(counter);
}

int enter_folder(void **state)
{
	(void)state;
	return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	return remove(path);
}

int remove_folder(void **state)
{
	(void)state;
	return nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}
