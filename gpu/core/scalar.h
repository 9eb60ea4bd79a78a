/* The scalar type, real or complex, in a form that both the C and the CUDA compiler accept. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* PURE_FN marks a small function that host code and kernels may both call. */
#ifdef __CUDACC__
  #define PURE_FN static __host__ __device__ __forceinline__
#elif defined(__OPTIMIZE_SIZE__) || !defined(__OPTIMIZE__)
  /* Forced inlining copies each kernel for each block size, which is most of a build's time. */
  #define PURE_FN static inline
#else
  #define PURE_FN static inline __attribute__((always_inline))
#endif

/* For a function that C and CUDA files share. */
#ifdef __cplusplus
  #define C_LINKAGE extern "C"
#else
  #define C_LINKAGE extern
#endif

#if !defined(GPUAIJ_COMPLEX)
typedef double Scalar;
  #define MAKE_SCALAR(re, im) (re)
  #define REAL_PART(v) (v)
  #define IMAG_PART(v) 0.0
#elif defined(__cplusplus)
  #define LIBCUDACXX_ENABLE_SIMPLIFIED_COMPLEX_OPERATIONS
  #include <cuda/std/complex>
typedef cuda::std::complex<double> Scalar;
  #define MAKE_SCALAR(re, im) Scalar(re, im)
  #define REAL_PART(v) (v).real()
  #define IMAG_PART(v) (v).imag()
#else
typedef double _Complex Scalar;
  #define MAKE_SCALAR(re, im) __builtin_complex((double)(re), (double)(im))
  #define REAL_PART(v) __builtin_creal(v)
  #define IMAG_PART(v) __builtin_cimag(v)
#endif

enum { SCALAR_PARTS = sizeof(Scalar) / sizeof(double) };

PURE_FN Scalar conjugate(Scalar v)
{
  return MAKE_SCALAR(REAL_PART(v), -IMAG_PART(v));
}

PURE_FN double magnitude(Scalar v)
{
  return SCALAR_PARTS == 1 ? fabs(REAL_PART(v)) : hypot(REAL_PART(v), IMAG_PART(v));
}

PURE_FN uint64_t bits_of(double v)
{
  uint64_t bits;
  memcpy(&bits, &v, sizeof bits);
  return bits;
}

PURE_FN double from_bits(uint64_t bits)
{
  double v;
  memcpy(&v, &bits, sizeof v);
  return v;
}

/* The double whose upper half is `word`, and whose lower half is zero. */
PURE_FN double from_high_word(uint32_t word)
{
  return from_bits((uint64_t)word << 32);
}

PURE_FN int smaller(int a, int b)
{
  return a < b ? a : b;
}

PURE_FN int larger(int a, int b)
{
  return a > b ? a : b;
}

/* The least power of two that is at least n. */
PURE_FN int power_of_two_above(int n)
{
  int power = 1;
  while (power < n) power *= 2;
  return power;
}

/* The greatest common divisor. */
static inline int common_divisor(int a, int b)
{
  while (b) {
    const int rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* For qsort(). */
static inline int compare_ints(const void *a, const void *b)
{
  return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}
