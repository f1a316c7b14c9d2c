// Maths, recursion and printf. With -DHOST it is an ordinary program that prints the same.
#ifdef HOST
#include <stdio.h>
#include <tgmath.h>
#define kernel
static int thread;
#else
#define thread get_global_id(0)
#endif

static unsigned divisor(unsigned a, unsigned b) { return b == 0 ? a : divisor(b, a % b); }

kernel void k(int limit) {
    int id = thread;
    float x = id * 0.75f;
    printf("%d of %d: %s %.3f %8.2e %u %ld\n", id, limit, "exp", exp(x), cos(x) + sqrt(x), divisor(360, id * 14 + 2), -(1L << 40) * id);
#ifdef HOST
    if (id == 6) printf("%.1f,%.1f,%.1f %d,%d\n", x, 2.0, -x, id, -1);
#else
    if (id == 6) printf("%.1v3hlf %v2hd\n", (float3)(x, 2, -x), (short2)(id, -1));
#endif
}

#ifdef HOST
int main(void) {
    for (thread = 0; thread < 7; thread++) k(7);
}
#endif
