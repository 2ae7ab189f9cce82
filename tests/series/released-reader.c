/* usage: reader VERSION-1 VERSION-2. Release 1.1 must load the first, and refuse the second. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <timecorr.h>

static size_t read_block(const char *path, unsigned char *block, size_t room)
{
	FILE *file = fopen(path, "rb");
	size_t size = file ? fread(block, 1, room, file) : 0;

	return file && fclose(file) == 0 ? size : 0;
}

int main(int argc, char **argv)
{
	static unsigned char block[1 << 20];
	struct timecorr_timeline *first = NULL, *second = NULL;
	int loaded, refused, appended;
	size_t size;

	if (argc != 3 || strcmp(timecorr_version(), "1.1.0") != 0)
		return 2;
	loaded = timecorr_timeline_load(&first, block, read_block(argv[1], block, sizeof(block)));
	size = read_block(argv[2], block, sizeof(block));
	refused = timecorr_timeline_load(&second, block, size);
	appended = timecorr_timeline_append(first, block, size);
	timecorr_timeline_free(first);
	timecorr_timeline_free(second);
	printf("version 1: %d; version 2: %d, and %d to append\n", loaded, refused, appended);
	return loaded != 0 || refused != -EPROTONOSUPPORT || appended != -EPROTONOSUPPORT;
}
