#include "os/file.h"

#include <errno.h>

#include "os/sys.h"

long timecorr_file_read(const char *path, char *text, size_t size)
{
	int fd = timecorr_sys_open(path, 0);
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
