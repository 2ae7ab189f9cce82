#include "device.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define BUFFER_BYTES (4 << 20)
#define MOST_DEVICES 16
#define MOST_FAMILIES 16
#define MOST_DOMAINS 16

/* One extension under two names, with the same types. A driver may have either. */
static const struct extension {
	const char *name, *list_domains, *read_timestamps;
} extensions[] = {
	{ "VK_KHR_calibrated_timestamps", "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR",
	  "vkGetCalibratedTimestampsKHR" },
	{ "VK_EXT_calibrated_timestamps", "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT",
	  "vkGetCalibratedTimestampsEXT" },
};

static VkInstance instance;
static VkDevice device;
static VkQueue queue;
static VkBuffer buffer;
static VkDeviceMemory memory;
static VkQueryPool queries;
static VkCommandPool pool;
static VkCommandBuffer commands;
static PFN_vkGetCalibratedTimestampsEXT read_timestamps;

#define MUST(function, ...) must(function(__VA_ARGS__), #function)

static void must(VkResult result, const char *function)
{
	if (result < 0)
		errx(1, "%s failed with VkResult %d", function, result);
}

static bool lists_extension(VkPhysicalDevice physical, const char *name)
{
	VkExtensionProperties *listed;
	uint32_t count = 0;
	bool found = false;

	MUST(vkEnumerateDeviceExtensionProperties, physical, NULL, &count, NULL);
	listed = calloc(count + 1, sizeof(*listed));
	if (!listed)
		err(1, "calloc");
	MUST(vkEnumerateDeviceExtensionProperties, physical, NULL, &count, listed);
	for (uint32_t i = 0; i < count; i++)
		found |= strcmp(listed[i].extensionName, name) == 0;
	free(listed);
	return found;
}

/* Vulkan forbids reading a time domain that the device has not listed. */
static bool lists_device_domain(VkPhysicalDevice physical, const struct extension *extension)
{
	PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list_domains =
		(PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT)vkGetInstanceProcAddr(
			instance, extension->list_domains);
	VkTimeDomainEXT domains[MOST_DOMAINS];
	uint32_t count = MOST_DOMAINS;

	if (!list_domains || list_domains(physical, &count, domains) < 0)
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (domains[i] == VK_TIME_DOMAIN_DEVICE_EXT)
			return true;
	return false;
}

/* The extension by which the CPU can read the device's counter, or NULL. */
static const struct extension *find_extension(VkPhysicalDevice physical)
{
	for (size_t i = 0; i < sizeof(extensions) / sizeof(*extensions); i++)
		if (lists_extension(physical, extensions[i].name) &&
		    lists_device_domain(physical, &extensions[i]))
			return &extensions[i];
	return NULL;
}

/* It fails unless one of the device's queues has timestamps. */
static bool try_device(VkPhysicalDevice physical, const char *extension, uint32_t *family,
		       struct device_counter *counter)
{
	VkQueueFamilyProperties families[MOST_FAMILIES];
	VkPhysicalDeviceProperties properties;
	uint32_t count = MOST_FAMILIES;

	vkGetPhysicalDeviceProperties(physical, &properties);
	vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
	for (*family = 0; *family < count; ++*family) {
		VkDeviceQueueCreateInfo one_queue = { VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
						      .queueFamilyIndex = *family, .queueCount = 1,
						      .pQueuePriorities = &(float){ 1 } };
		VkDeviceCreateInfo info = { VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
					    .queueCreateInfoCount = 1,
					    .pQueueCreateInfos = &one_queue,
					    .enabledExtensionCount = 1,
					    .ppEnabledExtensionNames = &extension };

		*counter = (struct device_counter){ properties.limits.timestampPeriod,
						    families[*family].timestampValidBits,
						    properties.deviceType ==
							    VK_PHYSICAL_DEVICE_TYPE_CPU };
		if (counter->bits > 0 && families[*family].queueFlags & VK_QUEUE_COMPUTE_BIT)
			return vkCreateDevice(physical, &info, NULL, &device) == VK_SUCCESS;
	}
	return false;
}

static void create_buffer(void)
{
	VkBufferCreateInfo info = { VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = BUFFER_BYTES,
				    .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT };
	VkMemoryAllocateInfo allocation = { .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO };
	VkMemoryRequirements needs;

	MUST(vkCreateBuffer, device, &info, NULL, &buffer);
	vkGetBufferMemoryRequirements(device, buffer, &needs);
	allocation.allocationSize = needs.size;
	allocation.memoryTypeIndex = (uint32_t)__builtin_ctz(needs.memoryTypeBits);
	MUST(vkAllocateMemory, device, &allocation, NULL, &memory);
	MUST(vkBindBufferMemory, device, buffer, memory, 0);
}

static void record_commands(uint32_t family)
{
	VkQueryPoolCreateInfo two_stamps = { VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
					     .queryType = VK_QUERY_TYPE_TIMESTAMP,
					     .queryCount = 2 };
	VkCommandPoolCreateInfo for_family = { VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
					       .queueFamilyIndex = family };
	VkCommandBufferAllocateInfo one = { VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
					    .commandBufferCount = 1 };
	VkCommandBufferBeginInfo begin = { .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO };

	MUST(vkCreateQueryPool, device, &two_stamps, NULL, &queries);
	MUST(vkCreateCommandPool, device, &for_family, NULL, &pool);
	one.commandPool = pool;
	MUST(vkAllocateCommandBuffers, device, &one, &commands);
	MUST(vkBeginCommandBuffer, commands, &begin);
	vkCmdResetQueryPool(commands, queries, 0, 2);
	vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, queries, 0);
	vkCmdFillBuffer(commands, buffer, 0, VK_WHOLE_SIZE, 0x01020304);
	vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, 1);
	MUST(vkEndCommandBuffer, commands);
}

struct device_counter device_open(void)
{
	VkApplicationInfo application = { VK_STRUCTURE_TYPE_APPLICATION_INFO,
					  .apiVersion = VK_API_VERSION_1_1 };
	VkInstanceCreateInfo info = { VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
				      .pApplicationInfo = &application };
	VkPhysicalDevice physical[MOST_DEVICES];
	uint32_t count = MOST_DEVICES, family = 0;
	struct device_counter counter;

	if (vkCreateInstance(&info, NULL, &instance) < 0 ||
	    vkEnumeratePhysicalDevices(instance, &count, physical) < 0)
		count = 0;
	for (uint32_t i = 0; i < count; i++) {
		const struct extension *extension = find_extension(physical[i]);

		if (!extension || !try_device(physical[i], extension->name, &family, &counter))
			continue;
		read_timestamps = (PFN_vkGetCalibratedTimestampsEXT)vkGetDeviceProcAddr(
			device, extension->read_timestamps);
		vkGetDeviceQueue(device, family, 0, &queue);
		create_buffer();
		record_commands(family);
		return counter;
	}
	errx(1, "no Vulkan device has calibrated timestamps of its own counter; Mesa's lavapipe "
		"does, and needs no GPU");
}

void device_close(void)
{
	vkDestroyCommandPool(device, pool, NULL);
	vkDestroyQueryPool(device, queries, NULL);
	vkDestroyBuffer(device, buffer, NULL);
	vkFreeMemory(device, memory, NULL);
	vkDestroyDevice(device, NULL);
	vkDestroyInstance(instance, NULL);
}

uint64_t device_read_counter(void)
{
	VkCalibratedTimestampInfoEXT info = { VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
					      .timeDomain = VK_TIME_DOMAIN_DEVICE_EXT };
	uint64_t count = 0, deviation_ns;

	must(read_timestamps(device, 1, &info, &count, &deviation_ns), "vkGetCalibratedTimestamps");
	return count;
}

void device_submit(void)
{
	VkSubmitInfo info = { VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
			      .pCommandBuffers = &commands };

	MUST(vkQueueSubmit, queue, 1, &info, VK_NULL_HANDLE);
}

void device_wait(uint64_t counts[2])
{
	MUST(vkQueueWaitIdle, queue);
	MUST(vkGetQueryPoolResults, device, queries, 0, 2, 2 * sizeof(*counts), counts,
	     sizeof(*counts), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}
