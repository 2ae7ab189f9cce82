#include "os/linux/file.h"

#include <stdatomic.h>
#include <string.h>

#include "os/linux/sys.h"

#define BLANKS " \t\n"

/* The library asks for fewer paths than this. Any more would only be asked for each time. */
#define MOST_DENIALS 32

/* An entry is a path's hash with its lowest bit set for EPERM, or 0 if it is free. */
static atomic_uint denials[MOST_DENIALS];

/* This is 32-bit FNV-1a, made even and not 0. */
static unsigned hash_path(const char *path)
{
	uint32_t hash = 2166136261;

	while (*path)
		hash = (hash ^ (unsigned char)*path++) * 16777619;
	return (hash | 2) & ~1U;
}

/* Android logs each denied try, so a path that was denied once gets the same answer from memory. */
static int open_unless_denied(const char *path, int flags)
{
	unsigned hash = hash_path(path);
	int fd;

	for (size_t i = 0; i < MOST_DENIALS; i++) {
		unsigned denial = atomic_load_explicit(&denials[i], memory_order_relaxed);

		if ((denial & ~1U) == hash)
			return denial & 1 ? -EPERM : -EACCES;
	}
	fd = (int)timecorr_sys_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC | flags,
				    0, 0);
	for (size_t i = 0; (fd == -EACCES || fd == -EPERM) && i < MOST_DENIALS; i++) {
		unsigned held = 0;

		if (atomic_compare_exchange_strong(&denials[i], &held, hash | (fd == -EPERM)) ||
		    (held & ~1U) == hash)
			break;
	}
	return fd;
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
