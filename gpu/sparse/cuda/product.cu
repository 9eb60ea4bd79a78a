/* Kernels for the matrix-vector product: a team for each ordinary row, and a warp for each segment of a long one. */
#include "gpu/backends/cuda/dots.cuh"
#include "rows.cuh"
#include "segments.cuh"
#include "gpu/sparse/kernels/product.h"

ROW_FN void multiply_rows(Shape shape, const ProductTask *t, unsigned block)
{
  Team team;
  const int row = row_of_team(t, block, &team);
  if (row >= 0) multiply_row(shape, t, row, team, NULL);
}

template <int STRIP, bool ONE_CHUNK>
static __global__ void __launch_bounds__(PRODUCT_THREADS) product_kernel(const __grid_constant__ ProductTask task)
{
  await_previous_kernel();
  admit_next_kernel();
  multiply_rows(product_shape(STRIP, ONE_CHUNK), &task, blockIdx.x);
}

template <int STRIP, bool ONE_CHUNK>
static __global__ void __launch_bounds__(DOT_THREADS)
    dots_kernel(const __grid_constant__ ProductTask task, Scalar *partial_sums, unsigned *tickets)
{
  const int log_lanes = __ffs(task.lanes) - 1, block_rows = DOT_THREADS >> log_lanes;
  const Team team = {(int)threadIdx.x & (task.lanes - 1), task.lanes};
  Scalar dots[MAX_STRIP] = {};
  await_previous_kernel();
  admit_next_kernel();
  for (unsigned first = blockIdx.x * block_rows; first < (unsigned)task.matrix.pattern.rows; first += gridDim.x * block_rows)
    multiply_row(product_shape(STRIP, ONE_CHUNK), &task, (int)(first + (threadIdx.x >> log_lanes)), team, dots);
  if (grid_sums<2>(dots, partial_sums, tickets)) store_product_dot(&task.dots, (int)threadIdx.x, dots[0]);
}

/* For matrices with long rows, and for products of magnitudes. */
template <int STRIP, bool MAGNITUDES>
static __global__ void __launch_bounds__(PRODUCT_THREADS) general_kernel(const __grid_constant__ ProductTask task, unsigned segment_blocks)
{
  const Shape shape = general_product_shape(STRIP, MAGNITUDES);
  await_previous_kernel();
  admit_next_kernel();
  if (blockIdx.x >= segment_blocks) return multiply_rows(shape, &task, blockIdx.x - segment_blocks);
  const Team warp = {(int)threadIdx.x % WARP, WARP};
  const int segment = (int)(blockIdx.x * (PRODUCT_THREADS / WARP) + threadIdx.x / WARP);
  if (segment >= task.long_rows.segments) return;
  multiply_segment(shape, &task, segment, warp);
  if (const LongRow *owner = finish_segment(&task, segment, 1)) add_segments(&task, owner, warp);
}

template <int STRIP, bool ONE_CHUNK> static void launch_product(Device *device, const ProductTask *task)
{
  const unsigned segment_blocks = blocks_for_segments(task->long_rows.segments, PRODUCT_THREADS);
  const Launch how = {.name = "the product",
                      .threads = (int64_t)segment_blocks * PRODUCT_THREADS + (int64_t)task->matrix.pattern.rows * task->lanes,
                      .block_threads = PRODUCT_THREADS,
                      .chained = true};
  if (task->magnitudes) launch(device, how, general_kernel<STRIP, true>, *task, segment_blocks);
  else if (segment_blocks) launch(device, how, general_kernel<STRIP, false>, *task, segment_blocks);
  else if (task->dots.partner) launch_with_dots<dots_kernel<STRIP, ONE_CHUNK>>(device, how.name, how.threads, task);
  else launch(device, how, product_kernel<STRIP, ONE_CHUNK>, *task);
}

/* Only scalars get a kernel for rows of one chunk: without the loop over chunks, it has few enough registers to fill a multiprocessor. */
void cuda_multiply(Device *device, const ProductTask *task)
{
#define CALL(strip) (task->one_chunk ? launch_product<strip, (strip) == 1> : launch_product<strip, false>)(device, task)
  WITH_STRIP(task->matrix.bs, CALL)
}
