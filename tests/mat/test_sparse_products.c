/* Products of sparse matrices have the entries that plain AIJ gives them. On one rank they run on the device, and on several on the host.
 */
#include "uncounted.h"

static const MatProductType all_types[] = {MATPRODUCT_AB, MATPRODUCT_AtB, MATPRODUCT_ABt, MATPRODUCT_PtAP, MATPRODUCT_RARt, MATPRODUCT_ABC};

/* Up to three operands and their product, as plain AIJ and as gpuaij. */
typedef struct {
  MatProductType type;
  Mat plain[4], ours[4];
} Pair;
enum { RESULT = 3 };

static PetscErrorCode Form(MatProductType type, Mat m[], MatReuse reuse)
{
  if (type == MATPRODUCT_AB) return MatMatMult(m[0], m[1], reuse, PETSC_DEFAULT, &m[RESULT]);
  if (type == MATPRODUCT_AtB) return MatTransposeMatMult(m[0], m[1], reuse, PETSC_DEFAULT, &m[RESULT]);
  if (type == MATPRODUCT_ABt) return MatMatTransposeMult(m[0], m[1], reuse, PETSC_DEFAULT, &m[RESULT]);
  if (type == MATPRODUCT_PtAP) return MatPtAP(m[0], m[1], reuse, PETSC_DEFAULT, &m[RESULT]);
  if (type == MATPRODUCT_RARt) return MatRARt(m[0], m[1], reuse, PETSC_DEFAULT, &m[RESULT]);
  return MatMatMatMult(m[0], m[1], m[2], reuse, PETSC_DEFAULT, &m[RESULT]);
}

/* The same pattern and block sizes. The tolerance is relative to the largest entry of each row. */
static PetscErrorCode ExpectSameEntries(Mat got, Mat wanted, double tolerance)
{
  PetscInt first, end, sizes[2][4];

  for (int i = 0; i < 2; i++) {
    PetscCall(MatGetSize(i ? wanted : got, &sizes[i][0], &sizes[i][1]));
    PetscCall(MatGetBlockSizes(i ? wanted : got, &sizes[i][2], &sizes[i][3]));
  }
  for (int k = 0; k < 4; k++) EXPECT(sizes[0][k] == sizes[1][k], "size %d is %d and not %d", k, (int)sizes[0][k], (int)sizes[1][k]);
  PetscCall(MatGetOwnershipRange(wanted, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    const PetscScalar *values[2];
    const PetscInt *cols[2];
    PetscReal largest = 0;
    PetscInt length[2];

    for (int i = 0; i < 2; i++) PetscCall(MatGetRow(i ? wanted : got, row, &length[i], &cols[i], &values[i]));
    EXPECT(length[0] == length[1], "row %d has %d entries and not %d", (int)row, (int)length[0], (int)length[1]);
    for (PetscInt k = 0; k < length[1]; k++) largest = PetscMax(largest, PetscAbsScalar(values[1][k]));
    for (PetscInt k = 0; k < length[1]; k++)
      EXPECT(cols[0][k] == cols[1][k] && PetscAbsScalar(values[0][k] - values[1][k]) <= tolerance * largest, "entry %d of row %d differs",
             (int)k, (int)row);
    for (int i = 0; i < 2; i++) PetscCall(MatRestoreRow(i ? wanted : got, row, &length[i], &cols[i], &values[i]));
  }
  return 0;
}

/* Looks at the host's entries, and then at the mirror's, which must need no copy. */
static PetscErrorCode ExpectResult(const Pair *p)
{
  const int copies = Events("GpuaijPattern") + Events("GpuaijValues");

  PetscCall(ExpectSameEntries(p->ours[RESULT], p->plain[RESULT], 1e-12));
  if (ranks > 1) return 0;
  PetscCall(ExpectSameProducts(p->ours[RESULT], p->plain[RESULT]));
  EXPECT(Events("GpuaijPattern") + Events("GpuaijValues") == copies, "the product was copied to the device");
  return 0;
}

/* Plain AIJ always starts afresh. */
static PetscErrorCode FormBoth(Pair *p, MatReuse reuse)
{
  const int before = Events("GpuaijMatMatNum");

  PetscCall(MatDestroy(&p->plain[RESULT]));
  PetscCall(Form(p->type, p->plain, MAT_INITIAL_MATRIX));
  PetscCall(Form(p->type, p->ours, reuse));
  EXPECT(Events("GpuaijMatMatNum") == before + (ranks == 1), "the device formed %d products", Events("GpuaijMatMatNum") - before);
  return 0;
}

static PetscErrorCode FormAndCompare(Pair *p, MatReuse reuse)
{
  PetscCall(FormBoth(p, reuse));
  return ExpectResult(p);
}

static PetscErrorCode SetOperand(Pair *p, int i, Shape shape, MatType type)
{
  PetscCall(MatDestroy(&p->plain[i]));
  PetscCall(MatDestroy(&p->ours[i]));
  PetscCall(RandomMatrix(shape, &p->plain[i]));
  return Twin(p->plain[i], type, &p->ours[i]);
}

/* Operands that fit the type: A has the sizes of `shape`, and B has `outer` as its free size. Bit i of `plain` leaves operand i plain. */
static PetscErrorCode NewPair(MatProductType type, Shape shape, int outer, int plain, Pair *p)
{
  const PetscBool right_transposed = (PetscBool)(type == MATPRODUCT_ABt || type == MATPRODUCT_RARt);
  Shape shapes[] = {shape, shape, shape};

  *p = (Pair){type};
  if (!shape.cols || type == MATPRODUCT_PtAP || type == MATPRODUCT_RARt) shapes[0].cols = shape.rows;
  const int inner = type == MATPRODUCT_AtB ? shape.rows : shapes[0].cols;
  shapes[1].rows = right_transposed ? outer : inner;
  shapes[1].cols = right_transposed ? inner : outer;
  shapes[2].rows = outer;
  for (int i = 0; i < (type == MATPRODUCT_ABC ? 3 : 2); i++) {
    shapes[i].seed += i;
    PetscCall(SetOperand(p, i, shapes[i], plain >> i & 1 ? MATAIJ : "gpuaij"));
  }
  return 0;
}

static PetscErrorCode PairDestroy(Pair *p)
{
  for (int i = 0; i <= RESULT; i++) {
    PetscCall(MatDestroy(&p->plain[i]));
    PetscCall(MatDestroy(&p->ours[i]));
  }
  return 0;
}

static PetscErrorCode ScaleOperand(Pair *p, int i, PetscScalar factor)
{
  PetscCall(MatScale(p->plain[i], factor));
  return MatScale(p->ours[i], factor);
}

/* Forms the product, and forms it again with new values, which must need no new analysis. */
static PetscErrorCode CompareAndDestroy(Pair *p)
{
  PetscCall(FormAndCompare(p, MAT_INITIAL_MATRIX));
  const int analyses = Events("GpuaijMatMatSym") + Events("GpuaijPattern");
  for (int i = 0; i < 2; i++) PetscCall(ScaleOperand(p, i, 1.7 - i));
  PetscCall(FormAndCompare(p, MAT_REUSE_MATRIX));
  EXPECT(Events("GpuaijMatMatSym") + Events("GpuaijPattern") == analyses, "new values were analysed");
  return PairDestroy(p);
}

/* Not every release has A B^T in parallel. */
static PetscErrorCode CompareAllTypes(Shape shape, int outer, int plain)
{
  for (int i = 0; i < COUNT(all_types); i++) {
    Pair p;

    if (ranks > 1 && all_types[i] == MATPRODUCT_ABt) continue;
    PetscCall(NewPair(all_types[i], shape, outer, plain, &p));
    PetscCall(CompareAndDestroy(&p));
  }
  return 0;
}

static PetscErrorCode square_and_rectangular_matrices_agree(void)
{
  PetscCall(CompareAllTypes((Shape){.rows = 300, .per_row = 2}, 300, 0));
  PetscCall(CompareAllTypes((Shape){.rows = 400, .cols = 90, .per_row = 2}, 37, 0));
  PetscCall(CompareAllTypes((Shape){.rows = 31, .cols = 500}, 210, 0));
  return 0;
}

static PetscErrorCode an_operand_may_be_plain(void)
{
  PetscCall(CompareAllTypes((Shape){.rows = 100, .per_row = 2}, 40, 1));
  PetscCall(CompareAllTypes((Shape){.rows = 100, .per_row = 2}, 40, 2));
  return 0;
}

static PetscErrorCode empty_rows_and_matrices_agree(void)
{
  PetscCall(CompareAllTypes((Shape){.rows = 200, .per_row = 1, .empty_every = 2}, 60, 0));
  PetscCall(CompareAllTypes((Shape){.rows = 50, .empty_every = 1}, 20, 0));
  PetscCall(CompareAllTypes((Shape){.rows = 20, .bs = 2, .empty_every = 1}, 10, 0));
  PetscCall(CompareAllTypes((Shape){.rows = 1}, 1, 0));
  if (ranks == 1) PetscCall(CompareAllTypes((Shape){.rows = 0}, 0, 0));
  return 0;
}

/* The mirrors hold full blocks, padded blocks and scalars in turn. */
static PetscErrorCode blocks_of_several_sizes_agree(void)
{
  const int sizes[] = {2, 3, 4, 6, 9, 17};
  const double holes[] = {0, 0.08, 0.7};

  for (int i = 0; i < COUNT(sizes); i++)
    for (int k = 0; k < COUNT(holes); k++)
      PetscCall(CompareAllTypes((Shape){.rows = 6 + 80 / sizes[i], .bs = sizes[i], .per_row = 1, .holes = holes[k], .seed = i}, 7, 0));
  return 0;
}

static PetscErrorCode CopyWithBlockSizes(Mat A, PetscInt row_bs, PetscInt col_bs, Mat *B)
{
  const PetscInt *rowptr, *colidx;
  PetscScalar *values;
  PetscInt rows, cols;
  PetscMemType memory;

  PetscCall(MatGetSize(A, &rows, &cols));
  PetscCall(MatSeqAIJGetCSRAndMemType(A, &rowptr, &colidx, &values, &memory));
  PetscCall(MatCreate(PETSC_COMM_WORLD, B));
  PetscCall(MatSetSizes(*B, rows, cols, rows, cols));
  PetscCall(MatSetBlockSizes(*B, row_bs, col_bs));
  PetscCall(MatSetType(*B, MATSEQAIJ));
  return MatSeqAIJSetPreallocationCSR(*B, rowptr, colidx, values);
}

/* B's entries come in blocks of `stored`, and it declares blocks of row_bs by col_bs. The first case is that of elasticity. */
static PetscErrorCode operands_may_differ_in_block_size(void)
{
  const struct {
    int bs, stored, row_bs, col_bs;
  } cases[] = {{3, 3, 3, 6}, {6, 3, 3, 3}, {4, 6, 6, 6}, {3, 1, 1, 1}, {3, 1, 3, 2}};
  enum { ROWS = 144, COLS = 72 };

  SKIP_UNLESS(ranks == 1, "the operands' rows would be divided differently");
  for (int i = 0; i < 2 * COUNT(cases); i++) {
    const int bs = cases[i / 2].bs, stored = cases[i / 2].stored;
    Pair p = {i % 2 ? MATPRODUCT_PtAP : MATPRODUCT_AB};
    Mat entries;

    PetscCall(SetOperand(&p, 0, (Shape){.rows = ROWS / bs, .bs = bs, .per_row = 2}, "gpuaij"));
    PetscCall(RandomMatrix((Shape){.rows = ROWS / stored, .cols = COLS / stored, .bs = stored, .per_row = 1}, &entries));
    PetscCall(CopyWithBlockSizes(entries, cases[i / 2].row_bs, cases[i / 2].col_bs, &p.plain[1]));
    PetscCall(MatDestroy(&entries));
    PetscCall(Twin(p.plain[1], "gpuaij", &p.ours[1]));
    PetscCall(CompareAndDestroy(&p));
  }
  return 0;
}

/* In A B, a long row of A reaches most of B's columns, and B's own long rows make more such rows. */
static PetscErrorCode rows_of_every_length_agree(void)
{
  SKIP_UNLESS(ranks == 1, "PETSc's parallel product is slow for such rows");
  for (int length = 10; length <= 100000; length *= 10) {
    const PetscInt *cols;
    PetscInt longest;
    Pair p = {MATPRODUCT_AB};

    PetscCall(SetOperand(&p, 0, (Shape){.rows = 3 * length / 2, .per_row = 1, .band = 5, .long_rows = 1}, "gpuaij"));
    PetscCall(SetOperand(&p, 1, (Shape){.rows = 3 * length / 2, .per_row = 2, .band = 5, .seed = 1}, "gpuaij"));
    PetscCall(Form(p.type, p.plain, MAT_INITIAL_MATRIX));
    PetscCall(MatGetRow(p.plain[RESULT], 0, &longest, &cols, NULL));
    EXPECT(longest >= length, "the long row has only %d entries", (int)longest);
    PetscCall(MatRestoreRow(p.plain[RESULT], 0, &longest, &cols, NULL));
    PetscCall(CompareAndDestroy(&p));
  }
  return 0;
}

static PetscErrorCode dense_rows_and_columns_agree(void)
{
  PetscCall(CompareAllTypes((Shape){.rows = 500, .per_row = 1, .long_rows = 2}, 300, 0));
  PetscCall(CompareAllTypes((Shape){.rows = 90, .per_row = 1, .long_rows = 1, .bs = 3}, 90, 0));
  return 0;
}

static PetscErrorCode a_product_has_the_same_bits_each_time(void)
{
  Mat first;
  Pair p;

  SKIP_UNLESS(ranks == 1, "PETSc's parallel sums depend on the order of messages");
  for (int bs = 1; bs <= 3; bs += 2) {
    PetscCall(NewPair(MATPRODUCT_PtAP, (Shape){.rows = 900 / bs, .bs = bs, .long_rows = 1}, 50, 0, &p));
    PetscCall(Form(p.type, p.ours, MAT_INITIAL_MATRIX));
    first = p.ours[RESULT];
    for (int again = 0; again < 3; again++) {
      PetscCall(Form(p.type, p.ours, again ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX));
      PetscCall(ExpectSameEntries(p.ours[RESULT], first, 0));
    }
    PetscCall(MatDestroy(&first));
    PetscCall(PairDestroy(&p));
  }
  return 0;
}

static PetscErrorCode an_uncounted_change_of_one_value_is_seen(void)
{
  Pair p;

  SKIP_UNLESS(ranks == 1, "only the device keeps copies");
  PetscCall(NewPair(MATPRODUCT_PtAP, (Shape){.rows = 2000, .per_row = 2, .band = 9}, 500, 0, &p));
  PetscCall(FormAndCompare(&p, MAT_INITIAL_MATRIX));
  for (int i = 0; i < 2; i++) {
    for (int k = 0; k < 2; k++) {
      Mat *m = k ? p.ours : p.plain;

      PetscCall(WriteUncounted(m[i], 0, TOUCH_ONE, i));
      PetscCall(Form(p.type, m, MAT_REUSE_MATRIX));
    }
    PetscCall(ExpectResult(&p));
  }
  return PairDestroy(&p);
}

static PetscErrorCode ExpectNonzeroState(Mat A, PetscObjectState *state, PetscBool changed)
{
  const PetscObjectState before = *state;

  PetscCall(MatGetNonzeroState(A, state));
  EXPECT((*state != before) == changed, "the nonzero state went from %d to %d", (int)before, (int)*state);
  return 0;
}

/* Another matrix with the same pattern leaves the result's pattern alone, and one with another pattern gives it a new one. */
static PetscErrorCode reuse_takes_other_operands(void)
{
  SKIP_UNLESS(ranks == 1, "plain AIJ needs the same patterns");
  for (int i = 0; i < 2 * COUNT(all_types); i++) {
    Shape shape = {.rows = 60, .per_row = 1, .bs = 1 + i % 2};
    PetscObjectState state;
    Pair p;

    PetscCall(NewPair(all_types[i / 2], shape, 60, 0, &p));
    PetscCall(FormAndCompare(&p, MAT_INITIAL_MATRIX));
    PetscCall(MatGetNonzeroState(p.ours[RESULT], &state));
    PetscCall(SetOperand(&p, 0, shape, "gpuaij"));
    PetscCall(ScaleOperand(&p, 0, 3));
    PetscCall(FormAndCompare(&p, MAT_REUSE_MATRIX));
    PetscCall(ExpectNonzeroState(p.ours[RESULT], &state, PETSC_FALSE));
    for (shape.seed = 7; shape.seed < 9; shape.seed++) {
      PetscCall(SetOperand(&p, 1, shape, shape.seed == 7 ? "gpuaij" : MATAIJ));
      PetscCall(FormAndCompare(&p, MAT_REUSE_MATRIX));
      PetscCall(ExpectNonzeroState(p.ours[RESULT], &state, PETSC_TRUE));
    }
    PetscCall(PairDestroy(&p));
  }
  return 0;
}

static PetscErrorCode AddEntry(Mat A, PetscInt row, PetscInt col, PetscScalar value)
{
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE));
  PetscCall(MatSetValue(A, row, col, value, ADD_VALUES));
  return Assemble(A);
}

/* The bands leave the corners empty, or nearly so. An entry that the program has added to the result stays, as a zero. */
static PetscErrorCode reuse_follows_new_entries(void)
{
  SKIP_UNLESS(ranks == 1, "plain AIJ needs the same patterns");
  for (int bs = 1; bs <= 3; bs += 2) {
    Pair p;

    PetscCall(NewPair(MATPRODUCT_AB, (Shape){.rows = 50, .bs = bs, .band = 2}, 50, 0, &p));
    PetscCall(FormAndCompare(&p, MAT_INITIAL_MATRIX));
    PetscCall(AddEntry(p.ours[RESULT], 0, 25 * bs, 1));
    PetscCall(FormBoth(&p, MAT_REUSE_MATRIX));
    PetscCall(AddEntry(p.plain[RESULT], 0, 25 * bs, 0));
    PetscCall(ExpectResult(&p));

    PetscCall(AddEntry(p.plain[0], 1, 15 * bs, 2));
    PetscCall(AddEntry(p.ours[0], 1, 15 * bs, 2));
    PetscCall(FormAndCompare(&p, MAT_REUSE_MATRIX));
    PetscCall(PairDestroy(&p));
  }
  return 0;
}

static PetscErrorCode Analyse(Mat m[], PetscBool force_diagonal)
{
  PetscCall(MatProductCreate(m[0], m[1], NULL, &m[RESULT]));
  PetscCall(MatProductSetType(m[RESULT], MATPRODUCT_AB));
  PetscCall(MatSetOption(m[RESULT], MAT_FORCE_DIAGONAL_ENTRIES, force_diagonal));
  PetscCall(MatProductSetFromOptions(m[RESULT]));
  return MatProductSymbolic(m[RESULT]);
}

static PetscErrorCode the_diagonal_can_be_forced(void)
{
  SKIP_UNLESS(ranks == 1, "this is PETSc's own code in parallel");
  for (int bs = 1; bs <= 2; bs++) {
    Pair p;

    PetscCall(NewPair(MATPRODUCT_AB, (Shape){.rows = 40, .bs = bs, .per_row = 1, .empty_every = 3}, 40, 0, &p));
    for (int i = 0; i < 2; i++) {
      PetscCall(Analyse(i ? p.ours : p.plain, PETSC_TRUE));
      PetscCall(MatProductNumeric((i ? p.ours : p.plain)[RESULT]));
    }
    PetscCall(ExpectResult(&p));
    PetscCall(PairDestroy(&p));
  }
  return 0;
}

/* The second product is analysed before the first has values. */
static PetscErrorCode products_can_be_chained(void)
{
  Pair p, next = {MATPRODUCT_AB};

  SKIP_UNLESS(ranks == 1, "this is PETSc's own code in parallel");
  PetscCall(NewPair(MATPRODUCT_AB, (Shape){.rows = 80, .per_row = 2}, 30, 0, &p));
  for (int i = 0; i < 2; i++) {
    Mat *first = i ? p.ours : p.plain, *second = i ? next.ours : next.plain;

    PetscCall(Analyse(first, PETSC_FALSE));
    for (int k = 0; k < 2; k++) PetscCall(PetscObjectReference((PetscObject)(second[k] = first[k ? RESULT : 0])));
    PetscCall(Analyse(second, PETSC_FALSE));
    PetscCall(MatProductNumeric(first[RESULT]));
    PetscCall(MatProductNumeric(second[RESULT]));
  }
  PetscCall(ExpectResult(&next));
  PetscCall(PairDestroy(&next));
  return PairDestroy(&p);
}

/* PETSc unwraps the transpose, and asks for A^T B or A B^T. */
static PetscErrorCode an_operand_may_be_a_virtual_transpose(void)
{
  SKIP_UNLESS(ranks == 1, "this is PETSc's own code in parallel");
  for (int i = 0; i < 2; i++) {
    Pair p;

    PetscCall(NewPair(MATPRODUCT_AB, (Shape){.rows = 50, .per_row = 2}, 50, 0, &p));
    Mat inner = p.ours[i];
    PetscCall(MatCreateTranspose(inner, &p.ours[i]));
    PetscCall(MatDestroy(&inner));
    PetscCall(MatTranspose(p.plain[i], MAT_INPLACE_MATRIX, &p.plain[i]));
    PetscCall(Form(p.type, p.plain, MAT_INITIAL_MATRIX));
    PetscCall(Form(p.type, p.ours, MAT_INITIAL_MATRIX));
    PetscCall(ExpectResult(&p));
    PetscCall(PairDestroy(&p));
  }
  return 0;
}

static PetscErrorCode MultiplyByIdentity(Mat shell, Mat B, Mat C, void *data)
{
  (void)shell, (void)data;
  return MatCopy(B, C, SAME_NONZERO_PATTERN);
}

static PetscErrorCode AnalyseIdentity(Mat shell, Mat B, Mat C, void **data)
{
  const PetscInt *rowptr, *colidx;
  PetscScalar *values;
  PetscMemType memory;

  (void)shell, (void)data;
  PetscCall(MatSeqAIJGetCSRAndMemType(B, &rowptr, &colidx, &values, &memory));
  return MatSeqAIJSetPreallocationCSR(C, rowptr, colidx, values);
}

/* PETSc forms such a triple product as two products of two, of which the second has only sparse operands. */
static PetscErrorCode a_triple_product_may_hold_a_shell(void)
{
  SKIP_UNLESS(ranks == 1, "this is PETSc's own code in parallel");
  for (int middle = 0; middle < 2; middle++) {
    Pair p;

    PetscCall(NewPair(middle ? MATPRODUCT_ABC : MATPRODUCT_PtAP, (Shape){.rows = 50, .per_row = 2}, 50, 0, &p));
    PetscCall(MatDestroy(&p.plain[middle]));
    PetscCall(MatDestroy(&p.ours[middle]));
    PetscCall(MatCreateSeqAIJ(PETSC_COMM_WORLD, 50, 50, 1, NULL, &p.plain[middle]));
    PetscCall(Assemble(p.plain[middle]));
    PetscCall(MatShift(p.plain[middle], 1));
    PetscCall(MatCreateShell(PETSC_COMM_WORLD, 50, 50, 50, 50, NULL, &p.ours[middle]));
    PetscCall(
        MatShellSetMatProductOperation(p.ours[middle], MATPRODUCT_AB, AnalyseIdentity, MultiplyByIdentity, NULL, "seqaijgpu", "seqaijgpu"));
    PetscCall(FormAndCompare(&p, MAT_INITIAL_MATRIX));
    PetscCall(ScaleOperand(&p, middle + 1, 3));
    PetscCall(FormAndCompare(&p, MAT_REUSE_MATRIX));
    PetscCall(PairDestroy(&p));
  }
  return 0;
}

/* The option gives our type to the sequential matrices inside PETSc's parallel products too. */
static PetscErrorCode parallel_products_agree_when_all_blocks_are_ours(void)
{
  const struct {
    MatProductType type;
    const char *option, *algorithm;
  } cases[] = {{MATPRODUCT_PtAP, "-matptap_via", "nonscalable"},
               {MATPRODUCT_PtAP, "-matptap_via", "scalable"},
               {MATPRODUCT_AB, "-matmatmult_via", "seqmpi"},
               {MATPRODUCT_AtB, "-mattransposematmult_via", "nonscalable"}};

  SKIP_UNLESS(ranks > 1, "the products are sequential");
  for (int i = 0; i < COUNT(cases); i++) {
    Pair p, blocks_ours;

    PetscCall(PetscOptionsSetValue(NULL, cases[i].option, cases[i].algorithm));
    PetscCall(NewPair(cases[i].type, (Shape){.rows = 90, .per_row = 2}, 30, 0, &p));
    PetscCall(PetscOptionsSetValue(NULL, "-mat_seqaij_type", "seqaijgpu"));
    PetscCall(NewPair(cases[i].type, (Shape){.rows = 90, .per_row = 2}, 30, 0, &blocks_ours));
    PetscCall(Form(p.type, blocks_ours.plain, MAT_INITIAL_MATRIX));
    PetscCall(PetscOptionsClearValue(NULL, "-mat_seqaij_type"));
    PetscCall(ScaleOperand(&p, 0, 3));
    PetscCall(ScaleOperand(&blocks_ours, 0, 3));
    PetscCall(Form(p.type, p.plain, MAT_INITIAL_MATRIX));
    PetscCall(Form(p.type, blocks_ours.plain, MAT_REUSE_MATRIX));
    PetscCall(ExpectSameEntries(blocks_ours.plain[RESULT], p.plain[RESULT], 1e-12));
    PetscCall(PetscOptionsClearValue(NULL, cases[i].option));
    PetscCall(PairDestroy(&blocks_ours));
    PetscCall(PairDestroy(&p));
  }
  return 0;
}

/* The host is asked for by the option, by one of PETSc's algorithms, and by an operand of another subtype. */
/* The result was gpuaij, and becomes whatever PETSc makes of the new operands. */
static PetscErrorCode reuse_takes_operands_that_belong_on_the_host(void)
{
  const Shape shape = {.rows = 50};
  Pair p;

  SKIP_UNLESS(ranks == 1, "parallel products run on the host");
  PetscCall(NewPair(MATPRODUCT_AB, shape, 50, 1, &p));
  PetscCall(FormAndCompare(&p, MAT_INITIAL_MATRIX));
  PetscCall(SetOperand(&p, 1, shape, MATAIJ));
  PetscCall(MatDestroy(&p.plain[RESULT]));
  PetscCall(Form(p.type, p.plain, MAT_INITIAL_MATRIX));
  PetscCall(Form(p.type, p.ours, MAT_REUSE_MATRIX));
  PetscCall(ExpectSameEntries(p.ours[RESULT], p.plain[RESULT], 1e-12));
  return PairDestroy(&p);
}

static PetscErrorCode the_result_may_be_marked_and_edited_between_phases(void)
{
  PetscBool known, definite;
  Pair p;

  SKIP_UNLESS(ranks == 1, "parallel products run on the host");
  PetscCall(NewPair(MATPRODUCT_PtAP, (Shape){.rows = 50}, 20, 0, &p));
  PetscCall(MatProductCreate(p.ours[0], p.ours[1], NULL, &p.ours[RESULT]));
  PetscCall(MatProductSetType(p.ours[RESULT], p.type));
  PetscCall(MatProductSetFromOptions(p.ours[RESULT]));
  PetscCall(MatProductSymbolic(p.ours[RESULT]));
  PetscCall(MatSetOption(p.ours[RESULT], MAT_SPD, PETSC_TRUE));
  PetscCall(MatProductNumeric(p.ours[RESULT]));
  PetscCall(MatIsSPDKnown(p.ours[RESULT], &known, &definite));
  EXPECT(known && definite, "the mark is lost");
  PetscCall(MatSetValue(p.ours[RESULT], 0, 0, 1, ADD_VALUES));
  PetscCall(FormAndCompare(&p, MAT_REUSE_MATRIX));
  return PairDestroy(&p);
}

/* A PETSc that is built for debugging refuses such arrays itself. */
static PetscErrorCode unsorted_columns_are_refused_in_a_transpose(void)
{
  PetscInt rowptr[] = {0, 2, 4}, colidx[] = {0, 1, 1, 0};
  PetscScalar values[] = {1, 2, 3, 4};
  Mat lent, G, C = NULL;

  SKIP_UNLESS(ranks == 1 && !PetscDefined(USE_DEBUG), "the matrix is sequential and not valid");
  PetscCall(MatCreateSeqAIJWithArrays(PETSC_COMM_WORLD, 2, 2, rowptr, colidx, values, &lent));
  PetscCall(Twin(lent, "gpuaij", &G));
  EXPECT_ERROR(MatTransposeMatMult(lent, G, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C), "local row 1 are not sorted");
  for (Mat *all[] = {&C, &G, &lent, NULL}, **m = all; *m; m++) PetscCall(MatDestroy(*m));
  return 0;
}

static PetscErrorCode the_host_can_form_the_product(void)
{
  const int before = Events("GpuaijMatMatNum");

  for (int way = 0; way < (ranks == 1 ? 3 : 1); way++) {
    Pair p;

    PetscCall(NewPair(MATPRODUCT_AB, (Shape){.rows = 50}, 50, 0, &p));
    if (way == 2) PetscCall(SetOperand(&p, 1, (Shape){.rows = 50}, MATSEQAIJPERM));
    PetscCall(Form(p.type, p.plain, MAT_INITIAL_MATRIX));
    if (way == 0) PetscCall(PetscOptionsSetValue(NULL, "-mat_product_algorithm_backend_cpu", NULL));
    PetscCall(MatProductCreate(p.ours[0], p.ours[1], NULL, &p.ours[RESULT]));
    PetscCall(MatProductSetType(p.ours[RESULT], p.type));
    if (way == 1) PetscCall(MatProductSetAlgorithm(p.ours[RESULT], "scalable"));
    PetscCall(MatProductSetFromOptions(p.ours[RESULT]));
    PetscCall(PetscOptionsClearValue(NULL, "-mat_product_algorithm_backend_cpu"));
    PetscCall(MatProductSymbolic(p.ours[RESULT]));
    PetscCall(MatProductNumeric(p.ours[RESULT]));
    PetscCall(ExpectSameEntries(p.ours[RESULT], p.plain[RESULT], 1e-12));
    PetscCall(PairDestroy(&p));
  }
  EXPECT(Events("GpuaijMatMatNum") == before, "the device formed a product");
  return 0;
}

static PetscErrorCode reuse_refuses_operands_that_do_not_fit(void)
{
  Mat other;
  Pair p;

  SKIP_UNLESS(ranks == 1, "plain AIJ does not check");
  PetscCall(NewPair(MATPRODUCT_AB, (Shape){.rows = 40}, 40, 0, &p));
  PetscCall(FormAndCompare(&p, MAT_INITIAL_MATRIX));
  PetscCall(RandomMatrix((Shape){.rows = 41, .cols = 40}, &other));
  PetscCall(MatConvert(other, "gpuaij", MAT_INPLACE_MATRIX, &other));
  EXPECT_ERROR(MatMatMult(p.ours[0], other, MAT_REUSE_MATRIX, PETSC_DEFAULT, &p.ours[RESULT]), "do not give a product of 40 by 40");
  EXPECT_ERROR(MatMatMult(other, p.ours[1], MAT_REUSE_MATRIX, PETSC_DEFAULT, &p.ours[RESULT]), "do not give a product of 40 by 40");
  EXPECT_ERROR(MatMatMult(p.ours[RESULT], p.ours[1], MAT_REUSE_MATRIX, PETSC_DEFAULT, &p.ours[RESULT]), "its own operand");
  PetscCall(FormAndCompare(&p, MAT_REUSE_MATRIX));
  PetscCall(MatDestroy(&other));
  return PairDestroy(&p);
}

/* A mirror with the present values gives the diagonal itself, if the vector lives on the device. */
static PetscErrorCode the_diagonal_agrees(void)
{
  const Shape shapes[] = {{.rows = 3000, .empty_every = 3}, {.rows = 40, .bs = 3}, {.rows = 40, .bs = 4, .holes = 0.08}};

  for (int i = 0; i < COUNT(shapes); i++) {
    Vec got, wanted;
    Twins t = {0};

    PetscCall(RandomMatrix(shapes[i], &t.A));
    PetscCall(Twin(t.A, "gpuaij", &t.G));
    PetscCall(MatCreateVecs(t.G, NULL, &got));
    PetscCall(MatCreateVecs(t.A, NULL, &wanted));
    for (int step = 0; step < 3; step++) {
      if (step == 1) PetscCall(ExpectSameProducts(t.G, t.A));
      for (int k = 0; step == 2 && k < 2; k++) PetscCall(WriteUncounted(k ? t.G : t.A, 0, TOUCH_ALL, 0));
      PetscCall(MatGetDiagonal(t.G, got));
      PetscCall(MatGetDiagonal(t.A, wanted));
      PetscCall(ExpectIdentical(got, wanted));
    }
    PetscCall(VecDestroy(&got));
    PetscCall(VecDestroy(&wanted));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode gamg_takes_as_many_iterations_as_on_plain_aij(void)
{
  const char options[] =
      "-ksp_type gmres -ksp_max_it 99 -ksp_rtol 1e-8 -pc_type gamg -pc_gamg_reuse_interpolation -mg_levels_pc_type jacobi";

  for (int blocks = 0; blocks < 2; blocks++) {
    Twins t = {0};
    KSP reference;

    if (blocks) PetscCall(RandomMatrix((Shape){.rows = 600, .bs = 3, .band = 6, .hermitian = PETSC_TRUE}, &t.A));
    else PetscCall(GridMatrix(16, 7, &t.A));
    PetscCall(Twin(t.A, "gpuaij", &t.G));
    PetscCall(NewKSP(t.G, &t.ksp, options));
    PetscCall(NewKSP(t.A, &reference, options));
    for (int again = 0; again < 2; again++) {
      const int products = Events("GpuaijMatMatNum"), analyses = Events("GpuaijMatMatSym");
      KSPConvergedReason reasons[2];
      PetscInt iterations[2];

      for (int i = 0; i < 2; i++) {
        if (again) PetscCall(MatShift(i ? t.G : t.A, 0.5));
        PetscCall(Solve(i ? t.ksp : reference, t.A, &reasons[i], &iterations[i], NULL));
      }
      EXPECT(reasons[1] > 0 && iterations[1] == iterations[0], "%d iterations, and plain AIJ takes %d", (int)iterations[1],
             (int)iterations[0]);
      EXPECT(ranks > 1 || Events("GpuaijMatMatNum") > products, "the device formed no product");
      EXPECT(!again || Events("GpuaijMatMatSym") == analyses, "new values were analysed");
    }
    PetscCall(KSPDestroy(&reference));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

MAIN(CASE(square_and_rectangular_matrices_agree), CASE(an_operand_may_be_plain), CASE(empty_rows_and_matrices_agree),
     CASE(blocks_of_several_sizes_agree), CASE(operands_may_differ_in_block_size), CASE(rows_of_every_length_agree),
     CASE(dense_rows_and_columns_agree), CASE(a_product_has_the_same_bits_each_time), CASE(an_uncounted_change_of_one_value_is_seen),
     CASE(reuse_takes_other_operands), CASE(reuse_follows_new_entries), CASE(the_diagonal_can_be_forced), CASE(products_can_be_chained),
     CASE(an_operand_may_be_a_virtual_transpose), CASE(a_triple_product_may_hold_a_shell),
     CASE(parallel_products_agree_when_all_blocks_are_ours), CASE(the_host_can_form_the_product),
     CASE(reuse_takes_operands_that_belong_on_the_host), CASE(the_result_may_be_marked_and_edited_between_phases),
     CASE(unsorted_columns_are_refused_in_a_transpose), CASE(reuse_refuses_operands_that_do_not_fit), CASE(the_diagonal_agrees),
     CASE(gamg_takes_as_many_iterations_as_on_plain_aij))
