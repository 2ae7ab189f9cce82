#include "os/linux/file.h"

#include <stdatomic.h>
#include <string.h>

#include "math/wide.h"
#include "os/linux/sys.h"

#define BLANKS " \t\n"

/* The library asks for fewer paths than this. With more, the oldest would be asked for again. */
#define MOST_DENIALS 32

/* The hashes of the paths that were denied, in a ring. */
static atomic_uint denials[MOST_DENIALS], denial_count;

/* This is 32-bit FNV-1a, made odd so that it never matches an unused entry. */
static unsigned hash_path(const char *path)
{
	uint32_t hash = 2166136261;

	while (*path)
		hash = (hash ^ (unsigned char)*path++) * 16777619;
	return hash | 1;
}

/* Android logs each denied try, so a path that was denied once is never opened again. */
static int open_unless_denied(const char *path, int flags)
{
	unsigned hash = hash_path(path);
	long fd;

	for (size_t i = 0; i < MOST_DENIALS; i++)
		if (atomic_load(&denials[i]) == hash)
			return -EACCES;
	fd = timecorr_sys_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC | flags, 0,
			       0);
	if (fd != -EACCES && fd != -EPERM)
		return (int)fd;
	atomic_store(&denials[atomic_fetch_add(&denial_count, 1) % MOST_DENIALS], hash);
	return -EACCES;
}

long timecorr_file_read(const char *path, char *text, size_t size)
{
	int fd = open_unless_denied(path, 0);
	long length;

	if (fd < 0)
		return fd;
	do
		length = timecorr_sys_read(fd, text, size - 1);
	while (length == -EINTR);
	timecorr_sys_close(fd);
	if (length >= 0)
		text[length] = '\0';
	return length;
}

bool timecorr_text_has_word(const char *text, const char *word)
{
	while (*text) {
		size_t length = strcspn(text, BLANKS);

		if (length == strlen(word) && memcmp(text, word, length) == 0)
			return true;
		text += length;
		text += strspn(text, BLANKS);
	}
	return false;
}

/* part: perf or timeline */

bool timecorr_text_number(const char **text, int64_t *number)
{
	const char *at = *text + strspn(*text, BLANKS);
	bool negative = *at == '-';
	size_t digits = strspn(at + negative, "0123456789");
	int64_t magnitude = 0;

	if (digits == 0 || digits > 18)
		return false;
	for (at += negative; digits > 0; digits--)
		magnitude = magnitude * 10 + (*at++ - '0');
	*number = negative ? -magnitude : magnitude;
	*text = at;
	return true;
}

bool timecorr_text_offset(const char **text, uint64_t *offset_ns)
{
	int64_t seconds, ns;

	*text += strcspn(*text, " ");
	if (!timecorr_text_number(text, &seconds) || !timecorr_text_number(text, &ns))
		return false;
	*offset_ns = (uint64_t)seconds * NS_PER_S + (uint64_t)ns;
	return true;
}

/* part: thread */

/* This is the kernel's linux_dirent64, since readdir() would allocate. */
struct linux_dirent {
	uint64_t inode, next;
	uint16_t size;
	uint8_t type;
	char name[];
};

int timecorr_directory_each(const char *path, int (*visit)(const char *name, void *context),
			    void *context)
{
	_Alignas(struct linux_dirent) char batch[320] = { 0 }; /* holds the longest name */
	int fd = open_unless_denied(path, O_DIRECTORY);
	int result = 0;

	if (fd < 0)
		return fd;
	while (result == 0) {
		long length =
			timecorr_sys_call(SYS_getdents64, fd, (long)batch, sizeof(batch), 0, 0);
		uint16_t size;

		if (length <= 0) {
			result = (int)length;
			break;
		}
		for (long at = 0; at < length && result == 0; at += size) {
			const char *name = batch + at + offsetof(struct linux_dirent, name);

			memcpy(&size, batch + at + offsetof(struct linux_dirent, size),
			       sizeof(size));
			if (name[0] != '.')
				result = visit(name, context);
		}
	}
	timecorr_sys_close(fd);
	return result;
}
