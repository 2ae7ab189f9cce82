#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Descriptors are handed out from 0, and no test holds this many. */
#define MOST_DESCRIPTORS 256

static char *read_whole(const char *path)
{
	static char text[1 << 18];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t length = 0;
	ssize_t got;

	CHECK(fd >= 0, "%s: %s", path, strerror(errno));
	while ((got = read(fd, text + length, sizeof(text) - 1 - length)) > 0)
		length += (size_t)got;
	CHECK(got == 0 && length < sizeof(text) - 1, "%s was not read to its end", path);
	close(fd);
	text[length] = '\0';
	return text;
}

struct census take_census(void)
{
	struct census census = { 0 };
	char *rest, *line = strtok_r(read_whole("/proc/self/maps"), "\n", &rest);

	for (; line; line = strtok_r(NULL, "\n", &rest)) {
		char *dash;
		uint64_t start = strtoull(line, &dash, 16), end = strtoull(dash + 1, NULL, 16);

		if (strstr(line, "[heap]") || strstr(line, "[stack]"))
			continue;
		census.shared_mappings += strchr(line, ' ')[4] == 's';
		census.perf_mappings += strstr(line, "[perf_event]") != NULL;
		census.mapped_bytes += (int64_t)(end - start);
	}
	for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
		census.descriptors += fcntl(fd, F_GETFD) >= 0;
	return census;
}

long process_status(const char *name)
{
	const char *line = strstr(read_whole("/proc/self/status"), name);

	CHECK(line, "no %s", name);
	return strtol(line + strlen(name), NULL, 10);
}

void check_nothing_leaked(const struct census *before)
{
	struct census after = take_census();

	assert_int_equal(after.descriptors, before->descriptors);
	assert_int_equal(after.shared_mappings, before->shared_mappings);
#ifndef SANITIZED /* their allocators map as they please */
	assert_int_equal(after.mapped_bytes, before->mapped_bytes);
#endif
}
