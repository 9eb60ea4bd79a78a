/* A factor that is swept by pencils is still PETSc's, whatever the pencils' shapes. */
#include "columns.h"
#include "compare.h"

static const char in_pencils[] = "in pencil order";

typedef struct {
  int size[3], bs;
  PetscBool corners;   /* 27 points, not 7 */
  PetscBool dirichlet; /* the rows on the boundary are those of the identity */
  PetscBool periodic;  /* along the last axis */
} Box;

static PetscErrorCode NewSquare(int blocks, int bs, int per_row, Mat *A)
{
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, blocks * bs, blocks * bs));
  PetscCall(MatSetBlockSize(*A, bs));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocation(*A, per_row * bs, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, per_row * bs, NULL, per_row * bs, NULL));
  return 0;
}

/* A random block, if this rank owns it. Those on the diagonal dominate a row of `count`. */
static PetscErrorCode Couple(Mat A, int bs, int row, int col, int count)
{
  PetscInt first, end;

  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (int e = 0; row * bs >= first && row * bs < end && e < bs * bs; e++) {
    const int i = row * bs + e / bs, j = col * bs + e % bs;

    PetscCall(MatSetValue(A, i, j, i == j ? count * bs : -Uniform(1, i, j), INSERT_VALUES));
  }
  return 0;
}

static PetscErrorCode BoxMatrix(Box box, Mat *A)
{
  const int *n = box.size, nodes = n[0] * n[1] * n[2], bs = PetscMax(box.bs, 1), points = box.corners ? 27 : 7;

  PetscCall(NewSquare(nodes, bs, points, A));
  for (int node = 0; node < nodes; node++)
    for (int s = 0; s < 27; s++) {
      const int at[] = {node % n[0], node / n[0] % n[1], node / n[0] / n[1]}, step[] = {s % 3 - 1, s / 3 % 3 - 1, s / 9 - 1};
      int other = 0, distance = 0, inside = 1, boundary = 0;

      for (int d = 2; d >= 0; d--) {
        const int to = d == 2 && box.periodic ? (at[d] + step[d] + n[d]) % n[d] : at[d] + step[d];

        other = other * n[d] + to;
        distance += abs(step[d]);
        inside &= to >= 0 && to < n[d];
        boundary |= at[d] == 0 || at[d] == n[d] - 1;
      }
      if (inside && distance <= (box.dirichlet && boundary ? 0 : box.corners ? 3 : 1)) PetscCall(Couple(*A, bs, node, other, points));
    }
  return Assemble(*A);
}

static PetscErrorCode CompareBox(Box box, Comparison c)
{
  Mat A;

  c.pc = "ilu";
  c.view = c.view ? c.view : in_pencils;
  PetscCall(BoxMatrix(box, &A));
  PetscCall(CompareOn(A, c));
  return MatDestroy(&A);
}

static PetscErrorCode grids_agree(void)
{
  const Box boxes[] = {{{150, 200, 1}},
                       {{40, 36, 30}},
                       {{30, 24, 20}, .corners = PETSC_TRUE},
                       {{90, 60, 6}},
                       {{5, 60, 90}},
                       {{48, 36, 30}, .dirichlet = PETSC_TRUE},
                       {{48, 36, 30}, .periodic = PETSC_TRUE}};

  for (int i = 0; i < COUNT(boxes); i++) PetscCall(CompareBox(boxes[i], (Comparison){0}));
  return 0;
}

static PetscErrorCode blocks_agree_in_both_precisions(void)
{
  for (int bs = 1; bs <= 5; bs++) {
    const Box box = {{40, 10, 12}, bs, .corners = (PetscBool)(bs == 3)};

    PetscCall(CompareBox(box, (Comparison){0}));
    PetscCall(CompareBox(box, (Comparison){.our_options = "-pc_gpuilu_precision single", .tolerance = 1e-5}));
  }
  return 0;
}

static PetscErrorCode fill_and_orderings_agree(void)
{
  PetscCall(CompareBox((Box){{40, 16, 16}}, (Comparison){.options = "-pc_factor_levels 1"}));
  PetscCall(CompareBox((Box){{100, 100, 1}}, (Comparison){.options = "-pc_factor_mat_ordering_type rcm -pc_factor_levels 1"}));
  return 0;
}

/* A chain, in which each row takes the `band` links before it and one that has left the ring. The rows of the fan hang on the
   same links, and make one level of many slices. */
static PetscErrorCode long_rows_and_wide_stages_agree(void)
{
  enum { ROWS = 4000, FAN_FIRST = 1000, FAN_ROWS = 700, FAR = 2100 };

  for (int band = 2; band <= 200; band *= 10) {
    Mat A;

    PetscCall(NewSquare(ROWS, 1, 2 * band + FAN_ROWS + 3, &A));
    for (int row = 0; row < ROWS; row++) {
      PetscCall(Couple(A, 1, row, row, 2 * band + FAN_ROWS));
      for (int col = row - 1, links = 0; col >= 0; col--) {
        if ((col >= FAN_FIRST && col < FAN_FIRST + FAN_ROWS) || (links++ >= band && col != row - FAR)) continue;
        PetscCall(Couple(A, 1, row, col, 0));
        PetscCall(Couple(A, 1, col, row, 0));
      }
    }
    PetscCall(Assemble(A));
    PetscCall(CompareOn(A, (Comparison){.pc = "ilu", .view = ranks == 1 ? in_pencils : NULL}));
    PetscCall(MatDestroy(&A));
  }
  return 0;
}

static PetscErrorCode several_columns_agree(void)
{
  for (int bs = 1; bs <= 3; bs += 2) {
    Twins t = {0};

    PetscCall(BoxMatrix((Box){{40, 20, 16}, bs}, &t.A));
    PetscCall(Twin(t.A, "gpuaij", &t.G));
    PetscCall(NewKSP(t.G, &t.ksp, "-ksp_type preonly -pc_type gpuilu"));
    PetscCall(ExpectColumns(t.ksp, t.A, 1e-12));
    PetscCall(ExpectInView(t.ksp, in_pencils));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode few_levels_stay_in_level_order(void)
{
  return CompareBox((Box){{40, 20, 16}}, (Comparison){.options = "-pc_factor_mat_ordering_type multicolor", .view = "in level order"});
}

MAIN(CASE(grids_agree), CASE(blocks_agree_in_both_precisions), CASE(fill_and_orderings_agree), CASE(long_rows_and_wide_stages_agree),
     CASE(several_columns_agree), CASE(few_levels_stay_in_level_order))
