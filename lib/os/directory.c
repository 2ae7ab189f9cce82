#include "os/directory.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

#include "os/sys.h"

/* The kernel's linux_dirent64. */
struct entry {
	uint64_t inode, next;
	uint16_t size;
	uint8_t type;
	char name[];
};

int timecorr_directory_each(const char *path, int (*visit)(const char *name, void *context),
			    void *context)
{
	_Alignas(struct entry) char batch[320] = { 0 }; /* holds the longest name */
	int fd = timecorr_sys_open(path, O_DIRECTORY);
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
			const char *name = batch + at + offsetof(struct entry, name);

			memcpy(&size, batch + at + offsetof(struct entry, size), sizeof(size));
			if (name[0] != '.')
				result = visit(name, context);
		}
	}
	timecorr_sys_close(fd);
	return result;
}
