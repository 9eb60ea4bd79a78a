/* The device's copy of one host matrix. */
#include "mirror.h"

/* Blocks save most of the column indices, which are a sixth of the bytes, so padding pays only while it adds less than a sixth. */
static const double least_block_fill = 0.85;

void mirror_free(Mirror *mirror)
{
  arena_release(&mirror->arena);
  *mirror = (Mirror){0};
}

/* For AIJ with a block size: makes mirror->matrix of blocks, if they are full enough. Full blocks already lie in panels on the host, so
   their values are copied as they are, and the scalar pattern is not needed. */
static void choose_blocks(Mirror *mirror)
{
  Arena *arena = &mirror->arena;
  Pattern *scalars = &mirror->stored.pattern;
  const int bs = mirror->declared_bs;
  Pattern blocks = pattern_rebuild(arena, scalars, (Rebuild){.merge = bs});
  const double fill = scalars->entries / ((double)blocks.entries * bs * bs);
  if (fill >= least_block_fill) {
    mirror->matrix = matrix_new(arena, blocks, bs, STORE_DOUBLE);
    mirror->matrix.padded = fill < 1;
    if (!mirror->matrix.padded) pattern_free(arena, scalars);
  } else {
    pattern_free(arena, &blocks);
  }
}

/* Completes a mirror that has only its arena, in which the host's pattern lies. */
static void arrange(Mirror *mirror, Pattern pattern, int unit, int bs, Reading reading)
{
  Arena *arena = &mirror->arena;
  mirror->checksum = ARENA_NEW(arena, unsigned long long, 1);
  mirror->reading = reading;
  mirror->declared_bs = bs;
  Matrix *stored = &mirror->stored;
  *stored = (Matrix){.pattern = pattern, .bs = unit, .column_major = unit > 1};
  mirror->host_scalars = matrix_scalars(stored);

  if (reading != READ_WHOLE) {
    const Rebuild whole = {.keep = KEEP_UPPER_AND_DIAGONAL, .emit = EMIT_BOTH};
    mirror->matrix = matrix_new(arena, pattern_rebuild(arena, &stored->pattern, whole), unit, STORE_DOUBLE);
  } else if (bs > unit && stored->pattern.entries > 0) {
    choose_blocks(mirror);
  }
  if (mirror->matrix.bs) return;
  mirror->matrix = matrix_new(arena, stored->pattern, unit, STORE_DOUBLE);
  if (!stored->column_major) stored->pattern = (Pattern){0};
}

void mirror_set_pattern(Mirror *mirror, Device *device, const HostPattern *host)
{
  mirror_free(mirror);
  mirror->arena.device = device;
  arrange(mirror, pattern_upload(&mirror->arena, host->rows, host->cols, host->rowptr, host->colidx), host->unit, host->bs, host->reading);
}

/* Enough teams to fill a large GPU once. More would be slower, since each lane ends with an atomic addition to the same word. */
enum { MOST_CHECKSUM_TEAMS = 8192, LEAST_CHECKSUM_WORDS = 8 * WARP };

static void take_checksum(Mirror *mirror, const Scalar *values)
{
  Device *device = mirror->arena.device;
  const size_t words = mirror->host_scalars * SCALAR_PARTS;
  const size_t row_words = LEAST_CHECKSUM_WORDS * (words / LEAST_CHECKSUM_WORDS / MOST_CHECKSUM_TEAMS + 1);
  const ChecksumTask task = {(const double *)values, words, row_words, mirror->checksum};
  device_fill(device, mirror->checksum, 0, sizeof *mirror->checksum);
  DEVICE_LAUNCH(device, add_checksum, (int)((words + row_words - 1) / row_words), WARP, &task);
}

uint64_t mirror_checksum(const Mirror *mirror)
{
  uint64_t sum = 0;
  device_download(mirror->arena.device, &sum, mirror->checksum, sizeof sum);
  return sum;
}

void mirror_set_dense(Mirror *mirror, Device *device, const Dense *dense)
{
  mirror_free(mirror);
  mirror->arena.device = device;
  mirror->matrix = matrix_from_dense(&mirror->arena, dense);
  mirror->stored.bs = mirror->declared_bs = 1;
  mirror->host_scalars = matrix_scalars(&mirror->matrix);
  mirror->checksum = ARENA_NEW(&mirror->arena, unsigned long long, 1);
  take_checksum(mirror, mirror->matrix.values);
}

Scalar *mirror_open_values(const Mirror *mirror, Arena *scratch, bool keep)
{
  if (!mirror->stored.pattern.rowptr) return mirror->matrix.values;
  Matrix in_host_order = mirror->stored;
  in_host_order.values = ARENA_NEW(scratch, Scalar, mirror->host_scalars);
  if (keep) matrix_gather(scratch->device, &in_host_order, &mirror->matrix, (Lookup){0});
  return in_host_order.values;
}

void mirror_close_values(Mirror *mirror, Scalar *values)
{
  Matrix in_host_order = mirror->stored;
  in_host_order.values = values;
  take_checksum(mirror, values);
  if (in_host_order.pattern.rowptr)
    matrix_gather(mirror->arena.device, &mirror->matrix, &in_host_order, (Lookup){.reading = mirror->reading});
  mirror->transposed.current = false;
}

void mirror_set_values(Mirror *mirror, const Scalar *host_values)
{
  Device *device = mirror->arena.device;
  Arena scratch = {.device = device};
  Scalar *values = mirror_open_values(mirror, &scratch, false);
  device_upload(device, values, host_values, mirror_host_bytes(mirror));
  mirror_close_values(mirror, values);
  arena_release(&scratch);
}

void mirror_set_zeros(Mirror *mirror, Device *device, const Pattern *from, Rebuild how, int bs)
{
  Arena scratch = {.device = device};
  mirror_free(mirror);
  mirror->arena.device = device;
  arrange(mirror, pattern_rebuild(&mirror->arena, from, how), 1, bs, READ_WHOLE);
  Scalar *values = mirror_open_values(mirror, &scratch, false);
  device_fill(device, values, 0, mirror_host_bytes(mirror));
  mirror_close_values(mirror, values);
  arena_release(&scratch);
}

const Product *mirror_product(Mirror *mirror, bool transposed)
{
  Device *device = mirror->arena.device;
  LazyProduct *lazy = transposed ? &mirror->transposed : &mirror->forward;
  if (!lazy->planned) {
    const struct Allocation *before = mirror->arena.newest;
    const Matrix matrix = transposed ? matrix_new_transpose(&mirror->arena, &mirror->matrix) : mirror->matrix;
    lazy->product = product_plan(&mirror->arena, &matrix);
    lazy->planned = arena_keep(&mirror->arena, before);
  }
  if (transposed && !lazy->current) {
    matrix_gather(device, &lazy->product.matrix, &mirror->matrix, (Lookup){.transposed = true});
    lazy->current = !device->status;
  }
  return &lazy->product;
}

Pattern mirror_pattern(const Mirror *mirror, Arena *arena, int bs)
{
  return mirror->matrix.padded && bs == 1 ? mirror->stored.pattern : matrix_pattern(arena, &mirror->matrix, bs);
}

bool mirror_has_full_blocks(const Mirror *mirror)
{
  return mirror->matrix.bs > 1 && !mirror->matrix.padded;
}
