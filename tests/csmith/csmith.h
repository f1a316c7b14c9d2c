/* Stands in for Csmith's own header, so that its programs need no C library and leave their checksum in a variable.
 * On the GPU the program becomes a kernel. On the host it prints the checksum, or gives up if it loops for long. */

#include <float.h>
#include <limits.h>
#include <stdint.h>

#define STATIC static
#define LOG_EXEC
#define LOG_INDEX
#define UNDEFINED(value) (value)
#define FUNC_NAME(name) (safe_##name)
float fabsf(float), ldexpf(float, int);
double fabs(double), ldexp(double, int);
#include <csmith/safe_math.h>

static uint64_t checksum;
static int program(void);

#ifdef __AMDGCN__
__attribute__((amdgpu_kernel)) void kernel(uint64_t *out) {
    program();
    *out = checksum;
}
#else
int printf(const char *, ...);
void exit(int);
static int iterations_left = 20000;

int main(void) {
    program();
    printf("%llu", (unsigned long long)checksum);
}

#define COUNTED if (--iterations_left < 0) exit(1); else
#define for(...) for (__VA_ARGS__) COUNTED
#define goto COUNTED goto
#endif

#define main program
#define transparent_crc(value, name, prints) (checksum = checksum * 1099511628211u + (uint64_t)(value))
#define printf(...) 0
#define platform_main_begin()
#define platform_main_end(...)
#define crc32_gentab()
