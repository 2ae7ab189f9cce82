/*
 * Android's system properties. Only its C library has these calls, so they are weak, and the same
 * code is built everywhere.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "probe/probe.h"

/* __system_property_get() writes at most this much. */
#define PROPERTY_SIZE 92

typedef void property_reader(void *context, const char *name, const char *value, uint32_t serial);

#define BIONIC(name) LINKER_NAME("__system_property_" name) WEAK
const void *property_find(const char *name) BIONIC("find");
int property_get(const char *name, char *value) BIONIC("get");
void property_read(const void *property, property_reader *reader, void *context)
	BIONIC("read_callback");

bool timecorr_on_android(void)
{
	return property_find && property_find("ro.build.fingerprint");
}

static void copy_property(void *copy, const char *name, const char *value, uint32_t serial)
{
	(void)name, (void)serial;
	(void)snprintf(copy, PROPERTY_SIZE, "%s", value);
}

/* A fingerprint starts with "brand/product/". */
static bool fingerprint_is_emulators(const char *name)
{
	static const char *const products[] = { "/sdk_gphone", "/sdk_gpc", "/cf_", "/aosp_cf_" };
	const void *property = property_find(name);
	char value[PROPERTY_SIZE] = "";

	/* Android 8 added long values, such as Cuttlefish's, and the call that reads them. */
	if (property && property_read)
		property_read(property, copy_property, value);
	else if (property)
		property_get(name, value);
	for (size_t i = 0; i < sizeof(products) / sizeof(*products); i++)
		if (strncmp(value + strcspn(value, "/"), products[i], strlen(products[i])) == 0)
			return true;
	return false;
}

bool timecorr_on_android_emulator(void)
{
	return timecorr_on_android() && (fingerprint_is_emulators("ro.build.fingerprint") ||
					 fingerprint_is_emulators("ro.system.build.fingerprint"));
}
