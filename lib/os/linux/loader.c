/* Whether the object that holds the library came with the program, or by dlopen(). */
#include "os/unload.h"

#include <link.h>
#include <sys/auxv.h>

extern const ElfW(Dyn) own_dynamic[] LINKER_NAME("_DYNAMIC") WEAK HIDDEN;

static int stop_at_this_object(struct dl_phdr_info *object, size_t size, void *seen_loader)
{
	(void)size;
	*(bool *)seen_loader |= object->dlpi_addr != 0 && object->dlpi_addr == getauxval(AT_BASE);
	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++)
		if (part->p_type == PT_LOAD &&
		    (uintptr_t)own_dynamic - object->dlpi_addr - part->p_vaddr < part->p_memsz)
			return 1;
	return 0;
}

/* Preloaded libraries, and those that the program names, are listed before the dynamic linker. */
bool timecorr_can_be_unloaded(void)
{
	bool seen_loader = false;

	dl_iterate_phdr(stop_at_this_object, &seen_loader);
	for (const ElfW(Dyn) *entry = own_dynamic; seen_loader && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_FLAGS_1 && entry->d_un.d_val & DF_1_NODELETE)
			return false;
	return seen_loader;
}
