#include "arch/emulator.h"

bool timecorr_arch_is_qemu(void)
{
	return false;
}
