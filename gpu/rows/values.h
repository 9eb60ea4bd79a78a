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
