/* Row functions that give a matrix new values where it lies. */
#pragma once
#include "access.h"

/* Runs over the matrix's values. The sources are added in a fixed order, so the sum has the same bits on every run. */
ROW_FN void sum_sources_row(const SumTask *t, int place, Team team)
{
  (void)team;
  Scalar sum = MAKE_SCALAR(0.0, 0.0);
  for (int k = renamed(t->lists.start, place), end = renamed(t->lists.start, place + 1); k < end; k++) {
    const int source = renamed(t->lists.source, k);
    sum += source < t->own_count ? t->own[source] : t->received[source - t->own_count];
  }
  t->to[place] = t->add ? t->to[place] + sum : sum;
}

ROW_FN Scalar edited(const Edit *edit, int row, int col, Scalar value)
{
  if (edit->kind == EDIT_ZERO) return MAKE_SCALAR(0.0, 0.0);
  if (edit->kind == EDIT_SCALE) return value * scalar_of(edit->amount);
  if (edit->kind == EDIT_SHIFT) return row == col ? value + scalar_of(edit->amount) : value;
  if (edit->left) value *= edit->left[row];
  return edit->right ? value * edit->right[col] : value;
}

/* Padding stays padding, and no entry becomes it. */
ROW_FN void edit_values_row(const EditTask *t, int row, Team team)
{
  const Pattern *p = &t->matrix.pattern;
  const int bs = t->matrix.bs, begin = p->start[row], width = (p->start[row + 1] - begin) * bs;
  Scalar *panel = (Scalar *)t->matrix.values + (size_t)begin * bs * bs;
  for (int q = team.lane; q < width; q += team.size) {
    const int col = p->col[begin + q / bs] * bs + q % bs;
    for (int r = 0; r < bs; r++) {
      Scalar *place = panel + (size_t)r * width + q;
      if (t->matrix.padded && is_padding(*place)) continue;
      const Scalar value = edited(&t->edit, row * bs + r, col, *place);
      *place = t->matrix.padded && is_padding(value) ? MAKE_SCALAR(0.0, IMAG_PART(value)) : value;
    }
  }
}
