/* Products of tiles with a few vectors, and substitution in a diagonal tile: the arithmetic of a Cholesky solve. */
#pragma once
#include "tiles.cuh"

/* SUM_LANES neighbouring lanes share one result. Either way round, a warp reads whole 32-byte sectors of a tile. */
enum { SWEEP_THREADS = 256, SUM_LANES = SWEEP_THREADS / TILE, SUM_TERMS = TILE / SUM_LANES };

/* A tile is fetched into registers before the wait for what it multiplies. */
typedef struct {
  Scalar fetched[SUM_TERMS], totals[MOST_SOLVE_COLUMNS], *rows;
  int most, columns;
  bool adjoint;
} Sums;

ROW_FN Sums sums_start(int most, Scalar *rows, int columns, bool adjoint)
{
  return Sums{{}, {}, rows, most, columns, adjoint};
}

ROW_FN void sums_fetch(Sums *sums, Tile tile)
{
  const int result = threadIdx.x / SUM_LANES, first = threadIdx.x % SUM_LANES;
  const int results = sums->adjoint ? tile.width : tile.height, terms = result >= results ? 0 : sums->adjoint ? tile.height : tile.width;
  const int step = sums->adjoint ? 1 : tile.stride;
  const double *from = (const double *)(tile.values + result * (sums->adjoint ? tile.stride : 1) + first * step);
  UNROLL
  for (int k = 0; k < SUM_TERMS; k++) {
    const double *parts = from + k * SUM_LANES * SCALAR_PARTS * step;
    sums->fetched[k] = first + k * SUM_LANES < terms ? MAKE_SCALAR(FETCH(parts), FETCH(parts + 1)) : MAKE_SCALAR(0.0, 0.0);
  }
}

ROW_FN void sums_add(Sums *sums, const Scalar *known)
{
  UNROLL
  for (int c = 0; c < MOST_SOLVE_COLUMNS; c++) {
    if (c >= sums->most || c >= sums->columns) break;
    Scalar halves[2] = {sums->totals[c], MAKE_SCALAR(0.0, 0.0)};
    UNROLL
    for (int k = 0; k < SUM_TERMS; k++)
      halves[k % 2] +=
          (sums->adjoint ? conjugate(sums->fetched[k]) : sums->fetched[k]) * known[c * TILE + k * SUM_LANES + threadIdx.x % SUM_LANES];
    sums->totals[c] = halves[0] + halves[1];
  }
}

ROW_FN void sums_subtract(Sums *sums)
{
  const Team team = {(int)threadIdx.x % SUM_LANES, SUM_LANES};
  UNROLL
  for (int c = 0; c < MOST_SOLVE_COLUMNS; c++) {
    if (c >= sums->most || c >= sums->columns) break;
    team_sums(team, 1, sums->totals + c);
    if (team.lane == 0) sums->rows[c * TILE + threadIdx.x / SUM_LANES] -= sums->totals[c];
  }
}

/* A warp solves for one right-hand side. Each row is scaled by its pivot first, which leaves one shuffle and one
   multiplication between an unknown and the next. */
ROW_FN void substitute(bool adjoint, const Scalar *packed, int width, Scalar *rows, int columns)
{
  enum { HELD = TILE / WARP };
  const int lane = threadIdx.x % WARP;
  if (threadIdx.x < WARP * columns) {
    Scalar *x = rows + threadIdx.x / WARP * TILE, held[HELD];
    double reciprocal[HELD];
    UNROLL
    for (int h = 0; h < HELD; h++) {
      const int r = h * WARP + lane;
      reciprocal[h] = r < width ? REAL_PART(packed[packed_place(r, r)]) : 0;
      held[h] = r < width ? x[r] * reciprocal[h] : MAKE_SCALAR(0.0, 0.0);
    }
    UNROLL
    for (int strip = 0; strip < TILE; strip += PANEL) {
      const int first = adjoint ? TILE - PANEL - strip : strip;
      if (first >= width) continue;
      UNROLL
      for (int step = 0; step < PANEL; step++) {
        const int c = first + (adjoint ? PANEL - 1 - step : step);
        const Scalar solved = MAKE_SCALAR(__shfl_sync(~0U, REAL_PART(held[c / WARP]), c), __shfl_sync(~0U, IMAG_PART(held[c / WARP]), c));
        UNROLL
        for (int h = 0; h < HELD; h++) {
          const int r = h * WARP + lane;
          if (adjoint ? h > c / WARP : h < c / WARP) continue;
          Scalar entry = MAKE_SCALAR(0.0, 0.0);
          if (adjoint ? r < c && c < width : c < r && r < width) entry = packed[adjoint ? packed_place(c, r) : packed_place(r, c)];
          held[h] -= (adjoint ? conjugate(entry) : entry) * reciprocal[h] * solved;
        }
      }
    }
    UNROLL
    for (int h = 0; h < HELD; h++) x[h * WARP + lane] = held[h];
  }
  crew_sync();
}
