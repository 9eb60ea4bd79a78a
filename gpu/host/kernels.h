/* The host executor's primitives that have files of their own. */
#pragma once
#include "lanes.h"
#include "../executor.h"

static const Team alone = {0, 1};

/* A sweep reaches the caller's vector in no order, so a row asks for the entry of one a little further on. */
ROW_FN void prefetch_user_entry(const SweepTask *t, int row)
{
  const unsigned later = (unsigned)row + (t->backward ? -16 : 16);
  if (t->home && later < (unsigned)t->triangle.pattern.rows)
    __builtin_prefetch((t->backward ? t->x : t->b) + (size_t)t->home[later] * t->triangle.bs);
}

void host_multiply(Device *device, const ProductTask *task);
void host_multiply_columns(Device *device, const ColumnsTask *task);
void host_sweep(Device *device, const SweepTask *task);
void host_sweep_wide(Device *device, const SweepTask *task);
void host_sweep_pencils(Device *device, const SweepTask *task);
void host_vector_pass(Device *device, const VectorTask *task);
