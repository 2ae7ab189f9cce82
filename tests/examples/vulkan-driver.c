/*
 * Preloaded, this makes the real driver look like another, as DRIVER says: "khr" has the extension
 * only under its newer name, and "no-domain" does not list the device's time domain.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define REAL(name) ((PFN_##name)(uintptr_t)dlsym(RTLD_NEXT, #name))

static bool driver_is(const char *name)
{
	const char *driver = getenv("DRIVER");

	return driver && strcmp(driver, name) == 0;
}

/* Gives the real driver's name for one that the example uses. */
static const char *real_name(const char *name)
{
	static char real[VK_MAX_EXTENSION_NAME_SIZE];
	char *suffix;

	if (!driver_is("khr") || !strstr(name, "alibrate"))
		return name;
	(void)snprintf(real, sizeof(real), "%s", name);
	suffix = strstr(real, "KHR");
	if (!suffix)
		abort();
	memcpy(suffix, (char[]){ 'E', 'X', 'T' }, 3);
	return real;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
VkResult vkEnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer,
					      uint32_t *count, VkExtensionProperties *listed)
{
	VkResult result =
		REAL(vkEnumerateDeviceExtensionProperties)(physical, layer, count, listed);

	for (uint32_t i = 0; listed && i < *count && driver_is("khr"); i++)
		if (strcmp(listed[i].extensionName, "VK_EXT_calibrated_timestamps") == 0)
			memcpy(listed[i].extensionName, "VK_KHR", strlen("VK_KHR"));
	return result;
}

VkResult vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
			const VkAllocationCallbacks *allocator, VkDevice *device)
{
	const char *extension = real_name(info->ppEnabledExtensionNames[0]);
	VkDeviceCreateInfo real = *info;

	real.ppEnabledExtensionNames = &extension;
	return REAL(vkCreateDevice)(physical, &real, allocator, device);
}

static VkResult list_only_monotonic(VkPhysicalDevice physical, uint32_t *count,
				    VkTimeDomainEXT *domains)
{
	(void)physical;
	*count = 1;
	if (domains)
		domains[0] = VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
	return VK_SUCCESS;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name)
{
	if (driver_is("no-domain") && strstr(name, "TimeDomains"))
		return (PFN_vkVoidFunction)list_only_monotonic;
	return REAL(vkGetInstanceProcAddr)(instance, real_name(name));
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char *name)
{
	return REAL(vkGetDeviceProcAddr)(device, real_name(name));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
