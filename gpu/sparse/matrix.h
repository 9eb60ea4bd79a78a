/* Matrices on the device: their values (matrix.c, dense.c), and products with them (product.c). */
#pragma once
#include "pattern.h"

size_t matrix_scalars(const Matrix *matrix);
Matrix matrix_new(Arena *arena, Pattern pattern, int bs, Storage storage);

/* The matrix's pattern in blocks of size bs, padding included. One of the two block sizes divides the other. The pattern may
   share the matrix's arrays. */
Pattern matrix_pattern(Arena *arena, const Matrix *matrix, int bs);

/* Fills `to` from a matrix of any pattern, block size and storage. Entries that `from` lacks become padding. */
void matrix_gather(Device *device, const Matrix *to, const Matrix *from, Lookup lookup);

/* Fills `to`, which has four bytes a value, from doubles with the same pattern. Sets its storage to floats if every value fits one,
   and otherwise to high words. */
void matrix_narrow(Device *device, Matrix *to, const Matrix *from);

/* The transposed pattern, with room for values. */
Matrix matrix_new_transpose(Arena *arena, const Matrix *matrix);

/* A scalar matrix of the dense array's values that exceed the tolerance in magnitude, or are NaN. */
Matrix matrix_from_dense(Arena *arena, const Dense *dense);

/* Whether setting Matrix.streamed would pay. */
bool matrix_wants_streaming(const Matrix *matrix);

/* A product's plan is its task without the vectors. The plan shares the matrix's arrays, and so follows new values. */
typedef ProductTask Product;
Product product_plan(Arena *arena, const Matrix *matrix);

/* The same without pattern_shorten(). */
Product product_plan_rows(Arena *arena, const Matrix *matrix);

/* y = A x + addend. The addend may be y, or NULL. It also makes product->dots, if the caller has set them. */
void product_apply(Device *device, const Product *product, const Scalar *x, const Scalar *addend, Scalar *y);

/* Y = alpha A X + beta Y, with the rules of ColumnsTask. */
typedef struct {
  Scalar alpha, beta;
  Columns x, y;
  int columns;
} Scaled;

void product_apply_scaled(Device *device, const Product *product, const Scaled *scaled);
