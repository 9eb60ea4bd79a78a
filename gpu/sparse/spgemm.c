/* Plans and launches products of two sparse matrices. */
#include "spgemm.h"
#include <limits.h>

/* A row's columns are collected by the first of three tiers that has room: a hash table that suits the average row, the largest hash
   table that shared memory holds, and a bit for each column of the matrix. */
enum { TIERS = 3, LEAST_ROOM = 8, MOST_FIRST_ROOM = 256, SECOND_ROOM = 1024, ROOM_PER_LANE = 8, MOST_MARK_BYTES = 64 << 20 };

static double mean_length(const Pattern *pattern)
{
  return (double)pattern->entries / larger(pattern->rows, 1);
}

static int lanes_to_fill(int lanes, int rows)
{
  while (lanes < WARP && (int64_t)rows * lanes < FULL_THREADS) lanes *= 2;
  return lanes;
}

static void collect_columns(Device *device, const ColumnSetTask *task)
{
  if (task->bits) DEVICE_LAUNCH(device, mark_columns, task->teams, WARP, task);
  else if (task->count) DEVICE_LAUNCH(device, hash_columns, task);
}

/* The first pass. Each tier hands the rows for which it has no room to the next. */
static void count_columns(Arena *scratch, ColumnSetTask tiers[TIERS])
{
  Device *device = scratch->device;
  for (int tier = 0; tier < TIERS - 1 && tiers[tier].count; tier++) {
    ColumnSetTask *task = &tiers[tier];
    task->overflow = ARENA_NEW(scratch, int, (size_t)task->count + 1);
    device_fill(device, task->overflow, 0, sizeof(int));
    collect_columns(device, task);
    tiers[tier + 1].count = device_read_int(device, task->overflow);
    if (tiers[tier + 1].count) tiers[tier + 1].rows = task->overflow + 1;
  }
  ColumnSetTask *last = &tiers[TIERS - 1];
  if (!last->count) return;
  const size_t words = mark_words(last->right.cols);
  last->teams = smaller(last->count, (int)(MOST_MARK_BYTES / sizeof(uint32_t) / words) + 1);
  last->bits = ARENA_NEW(scratch, uint32_t, words * last->teams);
  collect_columns(device, last);
}

static RowTally tally_rows(Arena *scratch, const int *lengths, int rows)
{
  RowTally tally;
  const RowTallyTask task = {lengths, rows, ARENA_NEW(scratch, RowTally, 1)};
  device_fill(scratch->device, task.tally, 0, sizeof tally);
  DEVICE_LAUNCH(scratch->device, tally_rows, smaller(rows, TALLY_ROWS), 1, &task);
  device_download(scratch->device, &tally, task.tally, sizeof tally);
  return tally;
}

Spgemm spgemm_symbolic(Arena *arena, const Pattern *left, const Pattern *right, SpgemmLimits limits)
{
  Device *device = arena->device;
  Arena scratch = {.device = device};
  Spgemm plan = {{.rows = left->rows, .cols = right->cols}, .longest_left = limits.left_row ? limits.left_row : INT_MAX};
  Pattern *product = &plan.pattern;
  product->rowptr = arena_zero_ints(arena, (size_t)product->rows + 1);

  const int room = power_of_two_above((int)fmin(fmax(mean_length(left) * mean_length(right), LEAST_ROOM), MOST_FIRST_ROOM));
  const ColumnSetTask common = {*left, *right, *product, plan.longest_left, .lanes = WARP, .room = SECOND_ROOM};
  ColumnSetTask tiers[TIERS] = {common, common, common};
  tiers[0].count = left->rows;
  tiers[0].lanes = lanes_to_fill(room / ROOM_PER_LANE, left->rows);
  tiers[0].room = tiers[0].lanes * ROOM_PER_LANE;
  count_columns(&scratch, tiers);

  const RowTally tally = tally_rows(&scratch, product->rowptr, product->rows);
  if (limits.entries > 0 && (double)tally.entries > limits.entries) {
    pattern_free(arena, product);
  } else if (tally.entries > INT_MAX) {
    device_fail(device, DEVICE_TOO_LARGE, "a product of %llu entries is more than one rank can index", tally.entries);
  } else {
    plan.longest = tally.longest;
    product->entries = (int)tally.entries;
    device_scan(device, product->rowptr, product->rows);
    product->colidx = ARENA_NEW(arena, int, product->entries);
    for (int tier = 0; tier < TIERS; tier++) {
      tiers[tier].product = *product;
      collect_columns(device, &tiers[tier]);
    }
  }
  arena_release(&scratch);
  return plan;
}

void spgemm_numeric_panels(Device *device, const Spgemm *plan, const Panels *left, const Panels *right, Scalar *values)
{
  if (plan->pattern.entries == 0) return;
  AccumulateTask task = {*left, *right, {plan->pattern, left->height, right->width, values}, plan->longest_left};
  const double block_bytes = (double)sizeof(Scalar) * left->height * right->width + sizeof(int);
  /* Room for the longest row would cost the others their occupancy, if that row is far above the average. */
  const double room = fmin(plan->longest, 3 * mean_length(&plan->pattern) + LEAST_ROOM);
  task.lanes = lanes_to_fill(power_of_two_above((int)fmin(0.75 * mean_length(&right->pattern) * right->width, WARP)), left->pattern.rows);
  /* A thread block that takes half of the limit leaves room for eight more on a large GPU's multiprocessor. */
  while (task.lanes < WARP && 2 * room * block_bytes * SPGEMM_THREADS / task.lanes > SPGEMM_SHARED_BYTES) task.lanes *= 2;
  task.room = (int)fmin(room, SPGEMM_SHARED_BYTES / block_bytes);
  DEVICE_LAUNCH(device, accumulate_rows, &task);
}

void spgemm_numeric(Device *device, const Spgemm *plan, const Matrix *left, const Matrix *right, Scalar *values)
{
  const Panels left_panels = panels_of(left), right_panels = panels_of(right);
  spgemm_numeric_panels(device, plan, &left_panels, &right_panels, values);
}
