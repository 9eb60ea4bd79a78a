/* What row functions ask of the hardware, as the GPU provides it. A row function (ROW_FN) is code in a subject's kernels/, which the
   host compiles too, with host/lanes.h. */
#pragma once
#include "gpu/core/kernel.h"

#define ROW_FN static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define FETCH(pointer) __ldg(pointer) /* for data that no running kernel writes */

enum { ROWS_CAN_WAIT = 1 };

/* STREAM is FETCH under a policy for the L2 cache. Cache lines that are read `once` are evicted before the others. */
#if __CUDA_ARCH__ >= 800
  #define STREAM(pointer, policy) fetch_under(pointer, policy)

ROW_FN uint64_t cache_policy(bool once)
{
  uint64_t policy;
  if (once) asm volatile("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  else asm volatile("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
  return policy;
}

  #define DEFINE_FETCH(Type, suffix, constraint)                                                                                           \
    ROW_FN Type fetch_under(const Type *from, uint64_t policy)                                                                             \
    {                                                                                                                                      \
      Type value;                                                                                                                          \
      asm volatile("ld.global.nc.L2::cache_hint." suffix " %0, [%1], %2;" : constraint(value) : "l"(from), "l"(policy));                   \
      return value;                                                                                                                        \
    }
DEFINE_FETCH(double, "f64", "=d")
DEFINE_FETCH(uint32_t, "u32", "=r")
DEFINE_FETCH(int, "s32", "=r")
DEFINE_FETCH(uint16_t, "u16", "=h")
#endif

/* The lanes that share a row: an aligned power of two of a warp's lanes, the same throughout the warp. The kernels of the direct
   solver describe a whole thread block by this struct, but make no team sums over it. */
typedef struct {
  int lane, size;
} Team;

/* All lanes of a warp that have not exited must call warp_sync(), warp_any(), team_sums() and team_max() together. Loops that wait
   are steered by warp_any(): teams that drifted apart would sit out their memory latencies one after another, and be several times
   slower. */
ROW_FN void warp_sync(void)
{
  __syncwarp();
}

ROW_FN bool warp_any(bool condition)
{
  return __any_sync(~0U, condition);
}

ROW_FN Scalar exchange(Scalar value, int offset)
{
  return MAKE_SCALAR(__shfl_xor_sync(~0U, REAL_PART(value), offset), __shfl_xor_sync(~0U, IMAG_PART(value), offset));
}

/* A team has at least as many lanes as a strip has rows, so a lane holds one of the strip's results. */
ROW_FN int results_per_lane(int strip)
{
  return 1;
}

/* Sums each of `strip` values over the team, and leaves the sum of value r in lane r, as its values[0]. In each step of the first loop,
   two lanes swap half of their values and add, so each has half as many left. That takes about `strip` shuffles in all, where summing
   each value alone would take `strip` in every step. If `strip` is 1, every lane gets the sum. */
ROW_FN void team_sums(Team team, int strip, Scalar *values)
{
  UNROLL
  for (int step = 1; step <= 4; step++) {
    const int half = MOST_TEAM_SUMS >> step;
    if (half >= strip) continue;
    const bool upper = team.lane & half;
    UNROLL
    for (int i = 0; i < MOST_TEAM_SUMS / 2; i++) {
      if (i >= half) continue;
      const Scalar low = values[i], high = i + half < strip ? values[i + half] : MAKE_SCALAR(0.0, 0.0);
      values[i] = (upper ? high : low) + exchange(upper ? low : high, half);
    }
  }
  UNROLL
  for (int offset = 1; offset < WARP; offset *= 2) {
    if (offset < strip) continue;
    if (offset >= team.size) break;
    values[0] += exchange(values[0], offset);
  }
}

ROW_FN int team_max(Team team, int value)
{
  for (int offset = 1; offset < team.size; offset *= 2) value = larger(value, __shfl_xor_sync(~0U, value, offset));
  return value;
}

ROW_FN int count_bits(uint32_t bits)
{
  return __popc(bits);
}

ROW_FN int lowest_bit(uint64_t bits)
{
  return __ffsll((long long)bits) - 1;
}

ROW_FN uint32_t high_word(double value)
{
  return __double2hiint(value);
}

/* Makes the compiler compute an address at this point, ahead of a wait, and not after the wait, where it would add to the latency. */
ROW_FN Scalar *settled(Scalar *address)
{
  asm volatile("" : "+l"(address));
  return address;
}

/* The peeks and posts are relaxed accesses at device scope. They order no other access, so a posted value must be the whole message. */
ROW_FN double peek_if_pending(const double *from, double value)
{
  /* One predicated load. The compiler would branch around it, and polling loops are as fast as they are short. */
  asm volatile("{ .reg .pred pending; .reg .b32 low, high; mov.b64 {low, high}, %0; setp.eq.u32 pending, high, 0xFFFFFFFF;"
               "  @pending ld.relaxed.gpu.global.f64 %0, [%1]; }"
               : "+d"(value)
               : "l"(from)
               : "memory");
  return value;
}

/* A polling lane sees an atomic exchange sooner than a store, above all if the line is in the L2 cache already. But an exchange takes
   more of the cache's time, so it is only for values that other rows need `at_once`. */
ROW_FN void post_real(bool at_once, double *to, double value)
{
  if (at_once) asm volatile("{ .reg .b64 old; atom.relaxed.gpu.global.exch.b64 old, [%0], %1; }" ::"l"(to), "d"(value) : "memory");
  else asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(to), "d"(value) : "memory");
}

ROW_FN int peek_int(const int *from)
{
  int value;
  asm volatile("ld.relaxed.gpu.global.s32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
  return value;
}

ROW_FN void post_int(int *to, int value)
{
  asm volatile("st.relaxed.gpu.global.s32 [%0], %1;" ::"l"(to), "r"(value) : "memory");
}

ROW_FN int atomic_add(int *to, int value)
{
  return atomicAdd(to, value);
}

ROW_FN unsigned long long atomic_add_long(unsigned long long *to, unsigned long long value)
{
  return atomicAdd(to, value);
}

ROW_FN void atomic_max(int *to, int value)
{
  if (value > peek_int(to)) atomicMax(to, value);
}

ROW_FN void atomic_min(unsigned long long *to, unsigned long long value)
{
  atomicMin(to, value);
}

ROW_FN void atomic_or(uint32_t *to, uint32_t bits)
{
  atomicOr(to, bits);
}

ROW_FN int atomic_exchange(int *to, int value)
{
  return atomicExch(to, value);
}

ROW_FN int atomic_replace(int *to, int expected, int value)
{
  return atomicCAS(to, expected, value);
}

ROW_FN void prefetch(const void *address)
{
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* `count` elements from `first` on, in an array of `size` elements. A span may reach outside the array. */
typedef struct {
  unsigned first;
  int count, size;
} Span;

/* A warp prefetches a span, a cache line for each lane, unless the span reaches outside the array. */
ROW_FN void prefetch_span(const void *array, int element_bytes, Span span)
{
  enum { LINE = 128 };
  if (span.first >= (unsigned)span.size || span.size - (int)span.first < span.count) return;
#pragma unroll 1
  for (int at = (int)(threadIdx.x % WARP) * LINE; at < span.count * element_bytes; at += WARP * LINE)
    prefetch((const char *)array + (size_t)span.first * element_bytes + at);
}

/* A chained kernel (CUDA's programmatic dependent launch) may start once the previous kernel has called admit_next_kernel(). Until it
   has called await_previous_kernel(), it may read only data that the previous kernel does not write. */
ROW_FN void await_previous_kernel(void)
{
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

ROW_FN void admit_next_kernel(void)
{
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/* Numbers the thread blocks in the order in which they call this. A kernel that assigns its work by ticket, and not by blockIdx, waits
   only for thread blocks that are already running, whatever else shares the GPU. The last ticket resets the counter to zero. */
ROW_FN int take_ticket(unsigned *counter)
{
  __shared__ int ticket;
  if (threadIdx.x == 0) ticket = (int)atomicInc(counter, gridDim.x - 1);
  __syncthreads();
  return ticket;
}

/* names[index], where a NULL array stands for the identity. */
ROW_FN int renamed(const int *names, int index)
{
  return names ? FETCH(names + index) : index;
}
