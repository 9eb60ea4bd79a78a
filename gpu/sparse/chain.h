/* The product of two or three mirrors, any of which may be transposed. It is formed from the right: P^T A P is P^T (A P).

   The product has the scalar entries that the host matrices imply, and no others. So it is formed by blocks only if every block of every
   operand is full. Such blocks lie in AIJ's order (layout.h) whatever their size, so a prolongator with blocks of 3 by 6 can multiply a
   matrix with blocks of 3, and no value has to move. */
#pragma once
#include "mirror.h"
#include "spgemm.h"

enum { MOST_OPERANDS = 3 };

/* Mirrors of AIJ matrices, from left to right. */
typedef struct {
  int count;
  const Mirror *mirrors[MOST_OPERANDS];
  bool transposed[MOST_OPERANDS];
} Operands;

/* A chain holds patterns and no values. It may share the mirrors' arrays, so it serves until a mirror gets another pattern. */
typedef struct {
  Arena arena;
  int bs;
  Pattern patterns[MOST_OPERANDS];   /* of the mirrors, in blocks of size bs */
  Pattern transposes[MOST_OPERANDS]; /* of the operands that are transposed */
  Spgemm steps[MOST_OPERANDS - 1];   /* step i multiplies operand i by the product of all that follow it */
} Chain;

/* `bs` is the block size to try. It divides the sizes of all the operands. */
void chain_plan(Chain *chain, Device *device, const Operands *operands, int bs);
void chain_free(Chain *chain);

/* The product's pattern, in blocks of size chain->bs. */
static inline const Pattern *chain_pattern(const Chain *chain)
{
  return &chain->steps[0].pattern;
}

/* Fills the values that mirror_open_values() has given for `result`, whose pattern must contain the product's. */
void chain_multiply(const Chain *chain, const Operands *operands, const Mirror *result, Scalar *values);
