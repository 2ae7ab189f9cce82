/* Which boot and time namespace this is. Only a program that has a timeline links this file. */
#include "os/linux/file.h"
#include "os/linux/sys.h"
#include "os/uuid.h"

static bool read_link(const char *path, char name[24])
{
	return timecorr_sys_call(SYS_readlinkat, AT_FDCWD, (long)path, (long)name, 24, 0) > 0;
}

/* The offsets in procfs are those of the caller's children, so after unshare() not its own. */
static bool shares_with_children(void)
{
	char own[24] = "", theirs[24] = "";

	return read_link("/proc/self/ns/time", own) &&
	       read_link("/proc/self/ns/time_for_children", theirs) &&
	       memcmp(own, theirs, sizeof(own)) == 0;
}

void timecorr_boot_read(struct boot *boot)
{
	struct time_namespace found = { .known = true };
	char text[80];
	const char *at = text;
	bool has_proc = timecorr_file_read("/proc/sys/kernel/random/boot_id", text, 40) >= 0;
	long length;

	if (has_proc)
		parse_uuid(text, boot->id);
	length = timecorr_file_read("/proc/self/timens_offsets", text, sizeof(text));
	/* A kernel without time namespaces has procfs but not this file, and so no offsets. */
	if (length < 0 ? length != -ENOENT || !has_proc
		       : !timecorr_text_offset(&at, &found.mono_ns) ||
				 !timecorr_text_offset(&at, &found.boot_ns))
		return;
	/* Nearly every process has no offsets, and its seccomp filter is spared the links. */
	if ((found.mono_ns == 0 && found.boot_ns == 0) || shares_with_children())
		boot->time_namespace = found;
}
