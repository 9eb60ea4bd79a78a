/* What row functions ask of the hardware, as the host provides it: one lane, and rows that run in order and so never wait.
   cuda/lanes.cuh describes each function. */
#pragma once
#include "gpu/core/kernel.h"

#define ROW_FN PURE_FN
#define UNROLL _Pragma("GCC unroll 8")
#define FETCH(pointer) (*(pointer))

enum { ROWS_CAN_WAIT = 0 };

typedef struct {
  int lane, size;
} Team;

static const Team alone = {0, 1};

ROW_FN void warp_sync(void)
{
}

ROW_FN bool warp_any(bool condition)
{
  return condition;
}

ROW_FN int results_per_lane(int strip)
{
  return strip;
}

ROW_FN void team_sums(Team team, int strip, const Scalar *values)
{
  (void)team, (void)strip, (void)values;
}

ROW_FN int team_max(Team team, int value)
{
  (void)team;
  return value;
}

ROW_FN int count_bits(uint32_t bits)
{
  return __builtin_popcount(bits);
}

ROW_FN int lowest_bit(uint64_t bits)
{
  return __builtin_ctzll(bits);
}

ROW_FN uint32_t high_word(double value)
{
  return (uint32_t)(bits_of(value) >> 32);
}

ROW_FN Scalar *settled(Scalar *address)
{
  return address;
}

ROW_FN double peek_if_pending(const double *from, double value)
{
  return high_word(value) == UINT32_MAX ? *from : value;
}

ROW_FN void post_real(bool at_once, double *to, double value)
{
  (void)at_once;
  *to = value;
}

ROW_FN int peek_int(const int *from)
{
  return *from;
}

ROW_FN void post_int(int *to, int value)
{
  *to = value;
}

ROW_FN int atomic_add(int *to, int value)
{
  const int old = *to;
  *to += value;
  return old;
}

ROW_FN unsigned long long atomic_add_long(unsigned long long *to, unsigned long long value)
{
  *to += value;
  return *to - value;
}

ROW_FN void atomic_max(int *to, int value)
{
  if (value > *to) *to = value;
}

ROW_FN void atomic_min(unsigned long long *to, unsigned long long value)
{
  if (value < *to) *to = value;
}

ROW_FN void atomic_or(uint32_t *to, uint32_t bits)
{
  *to |= bits;
}

ROW_FN int atomic_exchange(int *to, int value)
{
  const int old = *to;
  *to = value;
  return old;
}

ROW_FN int atomic_replace(int *to, int expected, int value)
{
  const int old = *to;
  if (old == expected) *to = value;
  return old;
}

ROW_FN void prefetch(const void *address)
{
  (void)address;
}

ROW_FN void await_previous_kernel(void)
{
}

ROW_FN void admit_next_kernel(void)
{
}

ROW_FN int renamed(const int *names, int index)
{
  return names ? FETCH(names + index) : index;
}
