/* The CPU that the library is built for, as the start of what uname() calls it. */
#if defined(__x86_64__)
#define TARGET_CPU "x86_64"
#elif defined(__i386__)
#define TARGET_CPU "x86"
#elif defined(__aarch64__)
#define TARGET_CPU "aarch64"
#elif defined(__arm__)
#define TARGET_CPU "arm"
#elif defined(__riscv) && __riscv_xlen == 64
#define TARGET_CPU "riscv64"
#elif defined(__riscv)
#define TARGET_CPU "riscv32"
#elif defined(__powerpc__)
#define TARGET_CPU "ppc"
#elif defined(__s390__)
#define TARGET_CPU "s390"
#elif defined(__loongarch__)
#define TARGET_CPU "loongarch"
#elif defined(__mips__)
#define TARGET_CPU "mips"
#else
#define TARGET_CPU ""
#endif
