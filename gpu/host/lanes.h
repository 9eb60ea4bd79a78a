/* The host's side of what row functions ask of the hardware: one lane, and rows that run in order and never wait. */
#pragma once
#include "../layout.h"

#define ROW_FN PURE_FN
#define UNROLL _Pragma("GCC unroll 8")
#define FETCH(pointer) (*(pointer))

enum { ROWS_CAN_WAIT = 0 };

typedef struct {
  int lane, size;
} Team;

ROW_FN void warp_sync(void)
{
}

ROW_FN bool warp_any(bool condition)
{
  return condition;
}

ROW_FN bool warp_all(bool condition)
{
  return condition;
}

ROW_FN void team_sums(Team team, int count, const Scalar *values)
{
  (void)team, (void)count, (void)values;
}

ROW_FN double peek_real(const double *from)
{
  return *from;
}

ROW_FN void post_real(double *to, double value)
{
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

ROW_FN int atomic_replace(int *to, int expected, int value)
{
  const int old = *to;
  if (old == expected) *to = value;
  return old;
}

ROW_FN void prefetch_near(const int *address)
{
  (void)address;
}

ROW_FN void prefetch_far(const void *address)
{
  __builtin_prefetch(address);
}

ROW_FN void await_previous_kernel(void)
{
}
