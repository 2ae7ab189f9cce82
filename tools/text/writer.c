#include "writer.h"

#include <errno.h>
#include <unistd.h>

#include "common/cli.h"
#include "reader.h"

static char buffer[RECORD_LIMIT + 4 * READ_SIZE];
static char *record_start = buffer, *buffer_end = buffer;
static const char *uncopied; /* the input before this is in the buffer, or has been written */

static bool flush(void)
{
	size_t size = (size_t)(buffer_end - buffer);

	record_start = buffer_end = buffer;
	return write_all(STDOUT_FILENO, buffer, size) ||
	       fail_at((struct place){ .name = "cannot write to standard output" }, "%s",
		       strerror(errno));
}

/* Copies the input up to `end`, and leaves room for `more` bytes after it. */
static bool copy_up_to(const char *end, size_t more)
{
	size_t size = (size_t)(end - uncopied);

	if (size + more > (size_t)(buffer + sizeof(buffer) - buffer_end) && !flush())
		return false;
	memcpy(buffer_end, uncopied, size);
	buffer_end += size;
	uncopied = end;
	return true;
}

void writer_resume(const char *input)
{
	uncopied = input;
}

bool writer_start_record(const char *input)
{
	bool copied = copy_up_to(input, 0);

	record_start = buffer_end;
	return copied;
}

void writer_drop_record(void)
{
	buffer_end = record_start;
	flush();
}

char *writer_open(struct slice old, size_t size, const char **record)
{
	if (!copy_up_to(old.start, size))
		return NULL;
	uncopied = old.end;
	*record = record_start;
	return buffer_end;
}

void writer_close(char *end)
{
	buffer_end = end;
}

bool writer_replace(struct slice old, struct slice new)
{
	char *out = writer_open(old, slice_length(new), &(const char *){ NULL });

	if (out)
		writer_close(mempcpy(out, new.start, slice_length(new)));
	return out;
}

bool writer_flush(const char *input)
{
	return copy_up_to(input, 0) && flush();
}
