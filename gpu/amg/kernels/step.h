/* One block row of a step of the cycle, or the end of a long row. */
#pragma once
#include "gpu/amg/step_tasks.h"
#include "gpu/sparse/kernels/product.h"

ROW_FN Shape step_shape(int strip, bool four_byte, bool deep)
{
  const Shape shape = {.strip = strip, .four_byte = four_byte, .bandwidth_bound = true, .deep = deep};
  return shape;
}

/* What a result needs beside the product's sum. It is loaded first, so that its latency overlaps the sum's. */
typedef struct {
  Scalar terms[2], scale;
} Operands;

ROW_FN Operands load_operands(const StepTask *t, int at, bool wanted)
{
  Operands operands;
  UNROLL
  for (int i = 0; i < 2; i++) operands.terms[i] = wanted && t->terms[i].vector ? t->terms[i].vector[at] : MAKE_SCALAR(0.0, 0.0);
  operands.scale = wanted && t->scale ? t->scale[at] : MAKE_SCALAR(1.0, 0.0);
  return operands;
}

ROW_FN void store_step(const StepTask *t, int at, const Operands *operands, Scalar sum)
{
  t->product.y[at] =
      operands->scale * (t->terms[0].factor * operands->terms[0] + t->terms[1].factor * operands->terms[1] + t->factor * sum);
}

/* No kernel of a cycle writes a matrix, so the first chunk is loaded while the previous kernel still runs. The copy of the matrix makes
   its storage a constant. */
ROW_FN void step_row(Shape shape, const StepTask *t, int row, Team team)
{
  Matrix m = t->product.matrix;
  m.storage = shape.four_byte ? STORE_HIGH_WORD : STORE_DOUBLE;
  const int strip = shape.strip, bs = block_size(strip, &m);
  const Row view = open_row(shape, &m, row);
  if (is_long(strip, &t->product, view)) {
    await_previous_kernel(); /* if every row is long, the next kernel must still come after the previous one */
    return;
  }
  for (int top = 0; top < bs; top += strip) {
    Chunk chunk;
    Operands operands[MAX_STRIP];
    Scalar sums[MAX_STRIP];
    load_chunk(shape, &m, view, top, 0, false, team, &chunk);
    await_previous_kernel();
    admit_next_kernel();
    UNROLL
    for (int j = 0; j < results_per_lane(strip); j++)
      operands[j] = load_operands(t, row * bs + top + team.lane + j, has_result(strip, bs, top, team, j));
    clear_sums(strip, sums);
    add_chunk(shape, &chunk, false, t->product.x, sums);
    for (int first = chunk_columns(shape, team); first + team.lane < view.width; first += chunk_columns(shape, team)) {
      load_chunk(shape, &m, view, top, first, false, team, &chunk);
      add_chunk(shape, &chunk, false, t->product.x, sums);
    }
    team_sums(team, strip, sums);
    UNROLL
    for (int j = 0; j < results_per_lane(strip); j++)
      if (has_result(strip, bs, top, team, j)) store_step(t, row * bs + top + team.lane + j, &operands[j], sums[j]);
  }
}

ROW_FN void step_long_row(const StepTask *t, const LongRow *owner, Team team)
{
  const int bs = t->product.matrix.bs;
  for (int r = 0; r < bs; r++) {
    const Operands operands = load_operands(t, owner->row * bs + r, team.lane == 0);
    const Scalar sum = sum_segments(&t->product, owner, r, team);
    if (team.lane == 0) store_step(t, owner->row * bs + r, &operands, sum);
  }
}
