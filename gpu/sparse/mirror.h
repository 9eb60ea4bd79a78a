/* The device's copy of one host matrix: a new pattern is analysed, and new values cost one copy. */
#pragma once
#include "matrix.h"

/* A host matrix's pattern, as AIJ, BAIJ or SBAIJ holds it. */
typedef struct {
  int rows, cols; /* counted in stored entries, each a square of side `unit` in column-major order */
  int unit;
  int bs; /* the block size that the user declared; a multiple of unit */
  const int *rowptr, *colidx;
  Reading reading;
} HostPattern;

typedef struct {
  Product product;
  bool planned, current; /* the second: whether a transpose has the matrix's present values */
} LazyProduct;

typedef struct {
  Arena arena;
  Matrix matrix;
  Matrix stored; /* the host's own arrangement, without values; its pattern is empty if `matrix` is laid out alike */
  Reading reading;
  int declared_bs;
  size_t host_scalars;
  unsigned long long *checksum; /* on the device: of the values in the host's order */
  LazyProduct forward, transposed;
} Mirror;

void mirror_set_pattern(Mirror *mirror, Device *device, const HostPattern *host);
void mirror_set_values(Mirror *mirror, const Scalar *host_values);
void mirror_free(Mirror *mirror);

/* Returns device memory for new values in the host's order, which mirror_close_values() then makes the mirror's. If `keep`, the memory
   starts with the present values; only a mirror of AIJ can do that. */
Scalar *mirror_open_values(const Mirror *mirror, Arena *scratch, bool keep);
void mirror_close_values(Mirror *mirror, Scalar *values);

static inline size_t mirror_host_bytes(const Mirror *mirror)
{
  return sizeof(Scalar) * mirror->host_scalars;
}

/* The checksum that the host's array has while it holds the mirror's values. This waits for the device. */
uint64_t mirror_checksum(const Mirror *mirror);

/* Makes mirror->matrix from a dense array. The caller then copies it to a host AIJ matrix without blocks. */
void mirror_set_dense(Mirror *mirror, Device *device, const Dense *dense);

/* Makes a mirror of zeros, whose scalar pattern is `from` rebuilt. The caller then copies it to a host AIJ matrix with the block size bs.
 */
void mirror_set_zeros(Mirror *mirror, Device *device, const Pattern *from, Rebuild how, int bs);

/* Planned on first use, so that a mirror that only feeds a factorization pays nothing for it. */
const Product *mirror_product(Mirror *mirror, bool transposed);

/* The entries that the user stored, as blocks of size bs: 1 or the declared size. May share the mirror's arrays. */
Pattern mirror_pattern(const Mirror *mirror, Arena *arena, int bs);

/* Whether the mirror holds blocks of which the user stored every entry. */
bool mirror_has_full_blocks(const Mirror *mirror);
