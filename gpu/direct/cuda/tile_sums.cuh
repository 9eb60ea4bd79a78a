/* Products of tiles with a few vectors: the arithmetic of a Cholesky solve. */
#pragma once
#include "gpu/backends/kernel.h"
#include "tiles.cuh"

/* A team of SUM_LANES lanes shares one row of the result, and each lane sums SUM_TERMS of its terms. Whether the product is with a tile or
   with its adjoint, a warp then reads whole 32-byte sectors of the tile. */
enum { SWEEP_THREADS = 256, SUM_LANES = SWEEP_THREADS / TILE, SUM_TERMS = TILE / SUM_LANES };

/* One lane's part of the sums that kernels/sweep.h describes: its entries of the next tile, and its total for each right-hand side. */
typedef struct {
  Scalar fetched[SUM_TERMS], totals[MOST_SOLVE_COLUMNS], *rows;
  int max_columns, columns;
  bool adjoint;
} Sums;

ROW_FN Sums sums_init(int max_columns, Scalar *rows, int columns, bool adjoint)
{
  return Sums{{}, {}, rows, max_columns, columns, adjoint};
}

/* The sweeps are bound by instructions as much as by memory, so a full tile has its own path, whose offsets are constants. Past the edge
   of a smaller tile, a lane reads the last entry again. That entry then multiplies a zero, or goes into a row that is never used. */
ROW_FN void sums_fetch(Sums *sums, Tile tile)
{
  const bool adjoint = sums->adjoint;
  const unsigned result = threadIdx.x / SUM_LANES, first = threadIdx.x % SUM_LANES;
  if (tile.height == TILE && tile.width == TILE) {
    const Scalar *from = tile.values + (adjoint ? result * TILE + first : result + first * TILE);
    UNROLL
    for (int k = 0; k < SUM_TERMS; k++) sums->fetched[k] = fetch_scalar(from + k * SUM_LANES * (adjoint ? 1 : TILE));
    return;
  }
  const unsigned last_result = (adjoint ? tile.width : tile.height) - 1, last_term = (adjoint ? tile.height : tile.width) - 1;
  const Scalar *from = settled(tile.values + min(result, last_result) * (adjoint ? tile.stride : 1));
  UNROLL
  for (int k = 0; k < SUM_TERMS; k++)
    sums->fetched[k] = fetch_scalar(from + min(first + k * SUM_LANES, last_term) * (adjoint ? 1 : tile.stride));
}

ROW_FN void sums_add(Sums *sums, const Scalar *known)
{
  UNROLL
  for (int c = 0; c < MOST_SOLVE_COLUMNS; c++) {
    if (c >= sums->max_columns || c >= sums->columns) break;
    Scalar even_odd[2] = {sums->totals[c], MAKE_SCALAR(0.0, 0.0)};
    UNROLL
    for (int k = 0; k < SUM_TERMS; k++)
      even_odd[k % 2] +=
          (sums->adjoint ? conjugate(sums->fetched[k]) : sums->fetched[k]) * known[c * TILE + k * SUM_LANES + threadIdx.x % SUM_LANES];
    sums->totals[c] = even_odd[0] + even_odd[1];
  }
}

ROW_FN void sums_subtract(Sums *sums)
{
  const Team team = {(int)threadIdx.x % SUM_LANES, SUM_LANES};
  UNROLL
  for (int c = 0; c < MOST_SOLVE_COLUMNS; c++) {
    if (c >= sums->max_columns || c >= sums->columns) break;
    team_sums(team, 1, sums->totals + c);
    if (team.lane == 0) sums->rows[c * TILE + threadIdx.x / SUM_LANES] -= sums->totals[c];
  }
}
