/* How a crew holds tiles in its shared memory. The headers that include this follow an executor's tiles header. */
#pragma once
#include "access.h"

/* Scalars in one staged copy. */
enum { STAGE_WIDTH = 2 / SCALAR_PARTS };

ROW_FN void stage_diagonal(Scalar *packed, Tile tile, Team crew)
{
  for (int e = crew.lane * STAGE_WIDTH; e < TILE * tile.width; e += crew.size * STAGE_WIDTH) {
    const int r = e % TILE, c = e / TILE;
    if (r / PANEL >= c / PANEL && r < tile.stride) stage(packed + packed_place(r, c), tile.values + r + c * tile.stride);
  }
}

/* The rows of a child's boundary that lie in one tile row of its parent. */
typedef struct {
  int begin, count;
} Piece;

ROW_FN Piece piece_of(const Fronts *fronts, const Front *parent, int child, int i)
{
  const int *cut = fronts->cuts + parent->first_cut + (int64_t)i * parent->children + child, begin = FETCH(cut);
  const Piece piece = {begin, FETCH(cut + parent->children) - begin};
  return piece;
}
