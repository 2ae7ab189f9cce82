/* What cmocka needs to compile for WebAssembly. It never jumps there; see support/test.h. */
typedef int jmp_buf[1];
#define setjmp(buffer) 0
#define longjmp(buffer, value) abort()
