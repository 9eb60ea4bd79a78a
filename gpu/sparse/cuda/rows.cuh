/* How the thread blocks of a product share the matrix's rows. */
#pragma once
#include "gpu/backends/cuda/lanes.cuh"
#include "gpu/sparse/tasks.h"

enum { PRODUCT_THREADS = 128 };

/* A row cannot load its entries until it has loaded its rowptr and its runs or windows. So each thread block prefetches those for the
   thread block that starts about a GPU's worth of threads later. */
enum { PREFETCH_THREADS = 1 << 18 };

ROW_FN void prefetch_rows(const Pattern *p, unsigned block, int log_lanes)
{
  const int count = PRODUCT_THREADS >> log_lanes;
  const Span rows = {block * count + (PREFETCH_THREADS >> log_lanes), count, p->rows};
  prefetch_span(p->rowptr, sizeof(int), rows);
  if (p->back) prefetch_span(p->back, 1, rows);
  else if (p->windows) prefetch_span(p->windows, sizeof(int) * GROUP_WINDOWS / GROUP_ROWS, rows);
}

/* Gives this thread's team, and returns the team's row, or -1 past the last. */
ROW_FN int row_of_team(const ProductTask *t, unsigned block, Team *team)
{
  const int log_lanes = __ffs(t->lanes) - 1;
  const unsigned row = block * (PRODUCT_THREADS >> log_lanes) + (threadIdx.x >> log_lanes);
  if (threadIdx.x < WARP) prefetch_rows(&t->matrix.pattern, block, log_lanes);
  *team = Team{(int)threadIdx.x & (t->lanes - 1), t->lanes};
  return row < (unsigned)t->matrix.pattern.rows ? (int)row : -1;
}
