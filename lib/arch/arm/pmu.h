/* No kernel grants a 32-bit Arm task the whole of a counter. */
#include "arch/generic/pmu.h"
