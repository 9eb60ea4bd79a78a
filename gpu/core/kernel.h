/* How a subject declares its kernels, and how a driver launches them.

   A kernel is declared once, beside the struct of its arguments, which is called its task. The declaration names the two
   functions host_NAME() and cuda_NAME(), and DEVICE_LAUNCH() calls the one that belongs to the device. There are three kinds:

     DECLARE_ROW_KERNEL      rows that are independent of each other     ROW_KERNEL() makes both functions
     DECLARE_ORDERED_KERNEL  rows that need the results of earlier rows  ORDERED_KERNEL() makes both functions
     DECLARE_KERNEL          a kernel that is tuned to the hardware      the subject's host/ and cuda/ define one each

   A task holds no Scalar by value: the C compiler and nvcc align a complex one differently, and would lay the task out differently.
   The macros that make the functions are described in gpu/backends/kernel.h. */
#pragma once
#include "device.h"

#define DECLARE_BOTH(name, ...)                                                                                                            \
  C_LINKAGE void host_##name(Device *device, __VA_ARGS__);                                                                                 \
  C_LINKAGE void cuda_##name(Device *device, __VA_ARGS__)
#define DECLARE_ROW_KERNEL(name, Task) DECLARE_BOTH(name, int rows, int lanes, const Task *task)
#define DECLARE_ORDERED_KERNEL(name, Task) DECLARE_BOTH(name, int rows, const Task *task)
#define DECLARE_KERNEL(name, Task) DECLARE_BOTH(name, const Task *task)

/* A device that has failed launches nothing. */
#ifdef GPUAIJ_CUDA
  #define DEVICE_LAUNCH(device, name, ...)                                                                                                 \
    ((device)->status ? (void)0 : ((device)->is_host ? host_##name : cuda_##name)(device, __VA_ARGS__))
#else
  #define DEVICE_LAUNCH(device, name, ...) ((device)->status ? (void)0 : host_##name(device, __VA_ARGS__))
#endif

/* The lanes of a warp, the values that a team can sum at once, and the dot products that one kernel can make. */
enum { WARP = 32, MOST_TEAM_SUMS = 16, MOST_DOTS = 8 };

/* Fewer threads than this leave a large GPU partly idle, so a kernel with fewer rows does well to give each row more lanes. */
enum { FULL_THREADS = 1 << 17 };

/* A kernel whose threads all end with an atomic operation on the same word has no more "rows" than this, and each takes its elements at
   that stride. A thread for each element would spend longer on that word than on the elements. */
enum { TALLY_ROWS = 1 << 15 };

/* A stable sort by keys that lie in [0, count). */
DECLARE_BOTH(sort_pairs, int count, const int *keys, const int *values, int *sorted_keys, int *sorted_values);
/* Sorts the columns of each row of a CSR pattern. */
DECLARE_BOTH(sort_rows, int rows, int entries, const int *rowptr, const int *unsorted, int *sorted);

/* The member `fold` of an ordered kernel's task. Each row folds the results of the rows that it depends on into a result of its own. */
typedef struct {
  int *results;     /* for each row; negative until known. The launch sets results[first] to results[first + rows - 1] to -1 */
  int first;        /* the place in the order at which the launch begins; the rows before it have their results already */
  const int *order; /* the rows, each after those that it depends on; NULL for natural order. With an order, `first` must be 0 */
} Fold;

/* What a row of an ordered kernel remembers between calls. It starts as zeros, and the kernel gives meaning to all but `value`. */
typedef struct {
  int list, entry, end;      /* how far the walk through the row's dependencies has come */
  int value;                 /* the row's result so far */
  uint64_t taken, postponed; /* two sets of bits, for colouring */
} Cursor;
