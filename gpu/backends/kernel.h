/* What the code in a subject's kernels/ builds on. That code is compiled twice, by the C compiler and by nvcc, and this header
   gives it the back end of whichever is running. A source file there defines kernels with two macros.

     ROW_KERNEL(name, Task, row) { ... }
         The body is the work of one row. It sees the task as `t`, the row's number under the name that is given, and its lanes as
         `team`. On the GPU the launch says how many lanes a team has, and on the host a team has one. A "row" is any unit of work.

     ORDERED_KERNEL(name, Task)
         Follows two functions. name_next(t, row, cursor) gives the next row whose result this row needs, or -1 at the end.
         name_take(t, row, cursor, result) receives that result. The row's own result is then cursor->value. */
#pragma once
#ifdef __CUDACC__
  #include "gpu/backends/cuda/loops.cuh"
#else
  #include "gpu/backends/host/loops.h"
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is the name of a parameter */
#define ROW_KERNEL(name, Task, row)                                                                                                        \
  ROW_FN void name##_row(const Task *t, int row, Team team);                                                                               \
  LOOP_OVER_ROWS(name, Task)                                                                                                               \
  ROW_FN void name##_row(const Task *t, int row, __attribute__((unused)) Team team)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The host and older GPUs have no cache policies; see cuda/lanes.cuh. */
#ifndef STREAM
  #define STREAM(pointer, policy) ((void)(policy), FETCH(pointer))

ROW_FN uint64_t cache_policy(bool once)
{
  return once;
}
#endif

/* FETCH for a scalar, which may be complex. */
ROW_FN Scalar fetch_scalar(const Scalar *from)
{
  return MAKE_SCALAR(FETCH((const double *)from), FETCH((const double *)from + 1));
}

/* The first place in [begin, end) of a sorted list whose value is at least `wanted`. */
ROW_FN int lower_bound(const int *list, int begin, int end, int wanted)
{
  while (begin < end) {
    const int middle = begin + (end - begin) / 2;
    if (list[middle] < wanted) begin = middle + 1;
    else end = middle;
  }
  return begin;
}

/* The place of `wanted` in such a list, or -1. The number of steps does not depend on the data, so the lanes of a team stay together. */
ROW_FN int find(const int *list, int begin, int end, int wanted)
{
  if (begin >= end) return -1;
  for (int count = end - begin; count > 1;) {
    const int step = count >> 1;
    if (list[begin + step] <= wanted) begin += step;
    count -= step;
  }
  return list[begin] == wanted ? begin : -1;
}

/* Which of `count` consecutive ranges holds the place, if range k begins at first[k]. With a rowptr, this finds an entry's row. */
ROW_FN int range_of(const int *first, int count, int place)
{
  return lower_bound(first, 0, count, place + 1) - 1;
}

ROW_FN double team_sum(Team team, double value)
{
  Scalar sum = MAKE_SCALAR(value, 0.0);
  team_sums(team, 1, &sum);
  return REAL_PART(sum);
}
