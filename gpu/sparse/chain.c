/* The product of two or three mirrors. */
#include "chain.h"

void chain_free(Chain *chain)
{
  arena_release(&chain->arena);
  *chain = (Chain){0};
}

/* Finds the mirrors' patterns in blocks of size bs. Returns false, and keeps nothing, if some block is not full. */
static bool use_blocks(Chain *chain, const Operands *operands, int bs)
{
  for (int i = 0; i < operands->count; i++) {
    const Mirror *mirror = operands->mirrors[i];
    const bool repeated = i > 0 && mirror == operands->mirrors[0];
    chain->patterns[i] = repeated ? chain->patterns[0] : mirror_pattern(mirror, &chain->arena, bs);
    if ((size_t)chain->patterns[i].entries * bs * bs != mirror->host_scalars) {
      arena_release(&chain->arena);
      return false;
    }
  }
  chain->bs = bs;
  return true;
}

static const Pattern *operand_pattern(const Chain *chain, const Operands *operands, int i)
{
  return operands->transposed[i] ? &chain->transposes[i] : &chain->patterns[i];
}

void chain_plan(Chain *chain, Device *device, const Operands *operands, int bs)
{
  chain_free(chain);
  Arena *arena = &chain->arena;
  arena->device = device;
  if (!use_blocks(chain, operands, bs) && !use_blocks(chain, operands, 1)) return; /* scalars are full, unless the device has failed */
  for (int i = 0; i < operands->count; i++) {
    if (!operands->transposed[i]) continue;
    pattern_require_sorted(device, &operands->mirrors[i]->matrix.pattern);
    chain->transposes[i] = pattern_rebuild(arena, &chain->patterns[i], (Rebuild){.emit = EMIT_TRANSPOSED});
  }
  const Pattern *right = operand_pattern(chain, operands, operands->count - 1);
  for (int i = operands->count - 2; i >= 0; i--) {
    chain->steps[i] = spgemm_symbolic(arena, operand_pattern(chain, operands, i), right, (SpgemmLimits){0});
    right = &chain->steps[i].pattern;
  }
}

/* A transpose costs little beside the product, so its values are gathered anew each time, and take no memory in between. */
static Matrix operand_matrix(const Chain *chain, const Operands *operands, int i, Arena *scratch)
{
  const Mirror *mirror = operands->mirrors[i];
  if (!operands->transposed[i])
    return (Matrix){.pattern = chain->patterns[i], .bs = chain->bs, .values = mirror_open_values(mirror, scratch, true)};
  const Matrix transpose = matrix_new(scratch, chain->transposes[i], chain->bs, STORE_DOUBLE);
  matrix_gather(scratch->device, &transpose, &mirror->matrix, (Lookup){.transposed = true});
  return transpose;
}

void chain_multiply(const Chain *chain, const Operands *operands, const Mirror *result, Scalar *values)
{
  Device *device = chain->arena.device;
  Arena scratch = {.device = device};
  const Matrix in_place = {.pattern = *chain_pattern(chain), .bs = chain->bs, .values = values};
  const bool fits = matrix_scalars(&in_place) == result->host_scalars;
  Matrix product = operand_matrix(chain, operands, operands->count - 1, &scratch);
  for (int i = operands->count - 2; i >= 0; i--) {
    const Matrix left = operand_matrix(chain, operands, i, &scratch), right = product;
    product = i == 0 && fits ? in_place : matrix_new(&scratch, chain->steps[i].pattern, chain->bs, STORE_DOUBLE);
    spgemm_numeric(device, &chain->steps[i], &left, &right, product.values);
  }
  if (!fits) {
    const Matrix wider = {.pattern = mirror_pattern(result, &scratch, 1), .bs = 1, .values = values};
    matrix_gather(device, &wider, &product, (Lookup){.zeros = true});
  }
  arena_release(&scratch);
}
