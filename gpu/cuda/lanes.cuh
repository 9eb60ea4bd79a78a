/* The GPU's side of what row functions ask of the hardware. */
#pragma once
#include "../layout.h"

#define ROW_FN static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define FETCH(pointer) __ldg(pointer) /* for data that no running kernel writes */

enum { ROWS_CAN_WAIT = 1 };

/* The lanes that share a row: an aligned power of two of a warp's lanes, the same throughout the warp. */
typedef struct {
  int lane, size;
} Team;

/* All lanes of a warp that have not exited must call the next four together. Loops that wait are steered by these
   votes: teams that drifted apart would take turns at each memory latency, and be several times slower. */
ROW_FN void warp_sync(void)
{
  __syncwarp();
}

ROW_FN bool warp_any(bool condition)
{
  return __any_sync(~0U, condition);
}

ROW_FN bool warp_all(bool condition)
{
  return __all_sync(~0U, condition);
}

/* Sums `count` values over the team, side by side so that their latencies overlap. Every lane gets the sums. */
ROW_FN void team_sums(Team team, int count, Scalar *values)
{
  UNROLL
  for (int offset = 1; offset < WARP; offset *= 2) {
    if (offset >= team.size) break;
    UNROLL
    for (int i = 0; i < count; i++)
      values[i] += MAKE_SCALAR(__shfl_xor_sync(~0U, REAL_PART(values[i]), offset), __shfl_xor_sync(~0U, IMAG_PART(values[i]), offset));
  }
}

/* Relaxed accesses at device scope. They order nothing else: a value that is passed this way is the whole message. */
ROW_FN double peek_real(const double *from)
{
  double value;
  asm volatile("ld.relaxed.gpu.global.f64 %0, [%1];" : "=d"(value) : "l"(from) : "memory");
  return value;
}

ROW_FN void post_real(double *to, double value)
{
  asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(to), "d"(value) : "memory");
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

ROW_FN int atomic_replace(int *to, int expected, int value)
{
  return atomicCAS(to, expected, value);
}

/* Starts to bring a word into the multiprocessor's cache. The assembler would drop a plain load whose value is unused. */
ROW_FN void prefetch_near(const int *address)
{
  asm volatile("{ .reg .b32 unused; ld.relaxed.cta.global.b32 unused, [%0]; }" ::"l"(address));
}

/* Starts to bring it into the cache that all multiprocessors share. */
ROW_FN void prefetch_far(const void *address)
{
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* A chained kernel starts while the one before it finishes, and may only read constant data until it has called this. */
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

/* The block's turn, in the order in which blocks start. Work is dealt by turn, so a block waits only for blocks that
   are already running, whatever else shares the GPU. The last turn leaves the counter at zero for the next kernel. */
ROW_FN int take_turn(unsigned *counter)
{
  __shared__ int turn;
  if (threadIdx.x == 0) turn = (int)atomicInc(counter, gridDim.x - 1);
  __syncthreads();
  return turn;
}

/* Shares a warp among the rows of a slice. Returns the calling lane's row, or -1 if it has none. */
ROW_FN int join_slice(const Slices *slices, int slice, Team *team)
{
  const int first = FETCH(slices->first + slice), rows = FETCH(slices->first + slice + 1) - first;
  const int lane = (int)threadIdx.x % WARP, log_size = FETCH(slices->log_lanes + slice);
  team->size = 1 << log_size;
  team->lane = lane & (team->size - 1);
  return lane >> log_size < rows ? first + (lane >> log_size) : -1;
}
