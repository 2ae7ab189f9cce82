#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <timecorr.h>

#include "common/cli.h"

#define DRAFT_NAME ".timecorr-XXXXXX"
#define DRAFT_SIZE (PATH_MAX + sizeof(DRAFT_NAME))
/* A file this large starts again from one block, so that it stays quick to load after months. */
#define FILE_LIMIT (64 << 20)
/* A smaller stream has too few anchors for the live timeline to have thinned any. */
#define UNTHINNED_LIMIT (16 << 10)
/* How many descriptors to search for the one that a name like /dev/fd/3 stands for. */
#define DESCRIPTOR_LIMIT 1024

static bool fail(const struct output *output, int error)
{
	complain("cannot write %s: %s", output->name, strerror(error));
	return false;
}

/* Returns 0 or an errno, as the other functions that return an int do. */
static int write_timeline(int fd)
{
	void *block;
	size_t size;
	int error = -timecorr_timeline_save(timecorr_timeline_self(), &block, &size);

	if (error)
		return error;
	if (!write_all(fd, block, size))
		error = errno;
	free(block);
	return error;
}

/* Copies the stream so far, if it may hold anchors that a saved block lacks. */
static int keep_stream(const struct output *output, int fd)
{
	off_t size = output->file < 0 ? 0 : lseek(output->file, 0, SEEK_END), offset = 0;
	ssize_t sent = size >= UNTHINNED_LIMIT;

	while (sent > 0)
		sent = sendfile(fd, output->file, &offset, FILE_LIMIT);
	return sent < 0 ? errno : 0;
}

/* Saves to a new file in the output's directory, and leaves none on failure. */
static int write_draft(const struct output *output, bool is_last, char draft[DRAFT_SIZE], int *fd)
{
	const char *slash = strrchr(output->path, '/');
	int directory_length = slash ? (int)(slash + 1 - output->path) : 0;

	snprintf(draft, DRAFT_SIZE, "%.*s" DRAFT_NAME, directory_length, output->path);
	*fd = mkstemp(draft);
	if (*fd < 0)
		return errno;
	/*
	 * Only root may give a file away, though anyone may give it a group of their own. Some file
	 * systems have no owners or modes. None of that is a reason to lose the timeline.
	 */
	if (fchown(*fd, output->owner, output->group) < 0)
		(void)!fchown(*fd, (uid_t)-1, output->group);
	(void)fchmod(*fd, output->mode);

	int error = write_timeline(*fd);

	if (!error && is_last)
		error = keep_stream(output, *fd);
	if (!error && fsync(*fd) < 0)
		error = errno;
	if (error) {
		close(*fd);
		unlink(draft);
	}
	return error;
}

static mode_t mode_of_new_files(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* A descriptor that this process was given for writing to `file`, or -1. */
static int find_inherited(const struct stat *file)
{
	struct stat other;

	for (int fd = 0; fd < DESCRIPTOR_LIMIT; fd++)
		if (fstat(fd, &other) == 0 && other.st_dev == file->st_dev &&
		    other.st_ino == file->st_ino && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
			return fd;
	return -1;
}

bool output_prepare(struct output *output, const char *name)
{
	char draft[DRAFT_SIZE];
	struct stat link, file;
	int fd;

	*output = (struct output){
		.name = name, .stream = -1, .owner = (uid_t)-1, .group = (gid_t)-1, .file = -1
	};
	if (lstat(name, &link) < 0) {
		if (errno != ENOENT)
			return fail(output, errno);
		snprintf(output->path, sizeof(output->path), "%s", name);
		output->mode = mode_of_new_files();
	} else if (stat(name, &file) < 0) {
		return fail(output, errno);
	} else if (S_ISLNK(link.st_mode) && (output->stream = find_inherited(&file)) >= 0) {
		/* /dev/stdout links to the shell's file, which `>>` says not to replace. */
		return true;
	} else if (!S_ISREG(file.st_mode)) {
		output->stream = open(name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return output->stream >= 0 || fail(output, errno);
	} else {
		if (!realpath(name, output->path) || access(output->path, W_OK) < 0)
			return fail(output, errno);
		output->mode = file.st_mode & 0777;
		output->owner = file.st_uid;
		output->group = file.st_gid;
	}

	int error = write_draft(output, false, draft, &fd);

	if (error)
		return fail(output, error);
	close(fd);
	unlink(draft);
	return true;
}

static int replace(struct output *output)
{
	char draft[DRAFT_SIZE];
	int fd, error = write_draft(output, false, draft, &fd);

	if (error)
		return error;
	if (rename(draft, output->path) < 0) {
		error = errno;
		close(fd);
		unlink(draft);
		return error;
	}
	if (output->file >= 0)
		close(output->file);
	output->file = fd;
	return 0;
}

/* Adds what is new at `end`, or nothing: timecorr_timeline_load() stops at a torn block. */
static int append(struct output *output, off_t end)
{
	uint64_t position = output->position;
	int status = lseek(output->file, end, SEEK_SET) < 0 ? -errno : TIMECORR_MORE;

	while (status == TIMECORR_MORE) {
		char block[TIMECORR_DRAIN_SIZE];
		size_t size = sizeof(block);

		status = timecorr_timeline_drain(&position, block, &size);
		if (status >= 0 && !write_all(output->file, block, size))
			status = -errno;
	}
	if (status >= 0) {
		output->position = position;
		return 0;
	}
	if (ftruncate(output->file, end) < 0) {
		close(output->file);
		output->file = -1;
	}
	return -status;
}

void output_update(struct output *output)
{
	struct stat file;

	if (output->stream >= 0)
		return;

	/* A file that has been removed or emptied meanwhile is written again too. */
	bool can_append = output->file >= 0 && fstat(output->file, &file) == 0 &&
			  file.st_nlink > 0 && file.st_size > 0 && file.st_size < FILE_LIMIT;
	int error = can_append ? append(output, file.st_size) : replace(output);

	if (error && !output->has_warned)
		complain("warning: cannot keep %s up to date: %s", output->name, strerror(error));
	output->has_warned = error != 0;
}

bool output_finish(struct output *output)
{
	char draft[DRAFT_SIZE];
	int fd = -1;
	bool is_stream = output->stream >= 0;
	int error =
		is_stream ? write_timeline(output->stream) : write_draft(output, true, draft, &fd);

	if (error)
		return fail(output, error);
	if (is_stream)
		return true;
	close(fd);
	if (rename(draft, output->path) == 0)
		return true;
	complain("cannot replace %s: %s; the timeline is in %s", output->name, strerror(errno),
		 draft);
	return false;
}
