/* One element of a pass over vectors: linear combinations, and its share of dot products. */
#pragma once
#include "access.h"

/* Of term k, counting through the updates. */
ROW_FN Scalar vector_coefficient(VectorShape shape, const VectorTask *t, int k)
{
  const Coefficient *c = &t->updates[k / larger(shape.terms, 1)].terms[k % larger(shape.terms, 1)].coefficient;
  Scalar value = t->slots[c->over[0]] / t->slots[c->under[0]] * (t->slots[c->over[1]] / t->slots[c->under[1]]) * c->constant;
  if (c->root) value = MAKE_SCALAR(sqrt(REAL_PART(value)), 0.0);
  return isfinite(magnitude(value)) ? value : MAKE_SCALAR(0.0, 0.0);
}

ROW_FN bool is_updated(VectorShape shape, const VectorTask *t, const Scalar *vector)
{
  return (shape.updates > 0 && vector == t->updates[0].to) || (shape.updates > 1 && vector == t->updates[1].to);
}

ROW_FN Scalar new_value(VectorShape shape, const VectorTask *t, const Scalar *vector, Scalar old, const Scalar *results)
{
  if (!is_updated(shape, t, vector)) return old;
  return shape.updates == 1 || vector == t->updates[0].to ? results[0] : results[1];
}

/* Every load comes before the first store, so the loads overlap and any vectors may be the same. */
ROW_FN void vector_element(VectorShape shape, const VectorTask *t, const Scalar *coefficients, int i, Scalar *sums)
{
  const Scalar zero = MAKE_SCALAR(0.0, 0.0);
  Scalar inputs[MOST_UPDATES * MOST_TERMS], a[MOST_DOTS], b[MOST_DOTS], results[MOST_UPDATES] = {zero, zero};
  UNROLL
  for (int k = 0; k < shape.updates * shape.terms; k++)
    inputs[k] = coefficients[k] != zero ? t->updates[k / larger(shape.terms, 1)].terms[k % larger(shape.terms, 1)].vector[i] : zero;
  UNROLL
  for (int d = 0; d < shape.dots; d++) {
    a[d] = t->dots[d].a && !is_updated(shape, t, t->dots[d].a) ? t->dots[d].a[i] : zero;
    b[d] = t->dots[d].a && !is_updated(shape, t, t->dots[d].b) ? t->dots[d].b[i] : zero;
  }
  UNROLL
  for (int u = 0; u < shape.updates; u++) {
    UNROLL
    for (int k = u * shape.terms; k < (u + 1) * shape.terms; k++) results[u] += coefficients[k] * inputs[k];
    if (t->updates[u].to) t->updates[u].to[i] = results[u];
  }
  UNROLL
  for (int d = 0; d < shape.dots; d++) {
    const Scalar right = new_value(shape, t, t->dots[d].b, b[d], results);
    sums[d] += new_value(shape, t, t->dots[d].a, a[d], results) * (t->dots[d].bilinear ? right : conjugate(right));
  }
}

ROW_FN void store_dot(const VectorTask *t, int d, Scalar sum)
{
  if (t->dots[d].a) t->slots[t->first_slot + d] = t->host_slots[t->first_slot + d] = sum;
}
