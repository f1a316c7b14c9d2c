// Virtual calls, recursion, maths, printf and assert. With -DHOST it is an ordinary program that prints the same.
#ifdef HOST
#include <math.h>
#include <stdio.h>
#define __device__
#define __global__
#define check(condition)
static unsigned thread;
#else
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define thread __builtin_amdgcn_workitem_id_x()
#define sinf __ocml_sin_f32
#define pow __ocml_pow_f64
#define check(condition) ((condition) ? (void)0 : fail("failed: " #condition "\n", sizeof("failed: " #condition "\n")))
extern "C" {
__device__ int printf(const char *, ...);
__device__ float __ocml_sin_f32(float);
__device__ double __ocml_pow_f64(double, double);
__device__ unsigned long __ockl_fprintf_stderr_begin();
__device__ unsigned long __ockl_fprintf_append_string_n(unsigned long, const char *, unsigned long, unsigned);
}

// As HIP's own assert does.
__device__ __attribute__((noinline)) static void fail(const char *message, unsigned long length) {
    __ockl_fprintf_append_string_n(__ockl_fprintf_stderr_begin(), message, length, 1);
    __builtin_trap();
}
#endif

struct Shape {
    __device__ virtual double area() const { return 0; }
    __device__ virtual const char *name() const { return "point"; }
};

struct Square : Shape {
    double side;
    __device__ Square(double side) : side(side) {}
    __device__ double area() const override { return pow(side, 2); }
    __device__ const char *name() const override { return "square"; }
};

struct Wedge : Shape {
    float angle;
    __device__ Wedge(float angle) : angle(angle) {}
    __device__ double area() const override { return sinf(angle) / 2; }
    __device__ const char *name() const override { return "a wedge, whose name is too long to fit into one packet to the host"; }
};

__device__ static long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

extern "C" __global__ void k(int limit) {
    int id = thread;
    Shape point;
    Square square(id + 0.5);
    Wedge wedge(id);
    const Shape *shapes[] = {&point, &square, &wedge};
    const Shape *shape = shapes[id * id % 5 % 3];
    if (id == 2) shape = &wedge;
    check(id < limit);
    printf("%2d|%-8s|%*.3f|%5ld|%#x|%c|%hhd|100%%\n", -id, shape->name(), 9, shape->area(), fibonacci(id + 4), id * 37, 'a' + id, id * 50);
}

#ifdef HOST
int main() {
    for (thread = 0; thread < 7; thread++) k(7);
}
#endif
