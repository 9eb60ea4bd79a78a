/* What the user reads about gpuamg: its view, and why it cannot help. */
#include "amg.h"

static PetscErrorCode DescribeFailure(PC pc, AmgOutcome outcome, char message[])
{
  const char *prefix = ((PetscObject)pc)->prefix ? ((PetscObject)pc)->prefix : "";
  const size_t bytes = FAILURE_MESSAGE_BYTES;

  PetscFunctionBegin;
  if (outcome.verdict == AMG_ZERO_DIAGONAL)
    PetscCall(PetscSNPrintf(message, bytes,
                            "gpuamg: zero on the diagonal in row %" PetscInt_FMT ", which multigrid cannot smooth. For a saddle point "
                            "problem, use -%spc_type fieldsplit with gpuamg on the definite block; otherwise try -%spc_type gpuilu "
                            "-%spc_factor_nonzeros_along_diagonal, or a direct solver",
                            pc->pmat->rmap->rstart + outcome.row, prefix, prefix, prefix));
  else if (outcome.verdict == AMG_NOT_FINITE)
    PetscCall(PetscSNPrintf(message, bytes,
                            "gpuamg: non-finite values on level %d. Look for NaN or Inf in the matrix and in its near-null space; if there "
                            "is none, the diagonal is too small for multigrid: try -%spc_type gpuilu, or a direct solver",
                            outcome.level, prefix));
  else if (outcome.verdict == AMG_INDEFINITE)
    PetscCall(PetscSNPrintf(message, bytes,
                            "gpuamg: the matrix is strongly indefinite, since the diagonal of level %d has many entries of the wrong sign. "
                            "Try -%spc_type gpuilu with -%sksp_type gpugmres, -%spc_type fieldsplit for several fields, or a direct solver",
                            outcome.level, prefix, prefix, prefix));
  else if (outcome.verdict == AMG_STALLED)
    PetscCall(PetscSNPrintf(message, bytes, "gpuamg: coarsening has stalled at level %d. Try -%spc_type gpuilu", outcome.level, prefix));
  else
    PetscCall(PetscSNPrintf(message, bytes, "gpuamg: the smoother's factorization has failed on level %d. Try -%smg_levels_pc_type jacobi",
                            outcome.level, prefix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AmgShareOutcome(PC pc, AmgOutcome outcome)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PC_GPUAMG *amg = pc->data;
  PetscMPIInt rank, first;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  first = outcome.verdict == AMG_READY ? INT_MAX : rank;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm));
  amg->failed = (PetscBool)(first != INT_MAX);
  if (rank == first) PetscCall(DescribeFailure(pc, outcome, amg->message));
  if (amg->failed) PetscCallMPI(MPI_Bcast(amg->message, FAILURE_MESSAGE_BYTES, MPI_CHAR, first, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sums over the ranks. */
typedef struct {
  double rows[MOST_LEVELS], entries[MOST_LEVELS];
  double bytes, matrix_bytes, ranks_with_doubles;
} Totals;

static PetscErrorCode ViewLevels(PC pc, PetscViewer viewer)
{
  const PC_GPUAMG *amg = pc->data;
  const Hierarchy *h = &amg->gpu;
  Totals sum = {
      .bytes = (double)hierarchy_bytes(h), .matrix_bytes = (double)h->matrix_bytes, .ranks_with_doubles = h->storage == STORE_DOUBLE};
  double rows = 0, entries = 0;

  PetscFunctionBegin;
  for (int l = 0; l < h->count; l++) {
    sum.rows[l] = level_rows(&h->levels[l]);
    sum.entries[l] = (double)h->levels[l].pattern.entries * h->levels[l].bs * h->levels[l].bs;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sum, sizeof sum / sizeof(double), MPI_DOUBLE, MPI_SUM, PetscObjectComm((PetscObject)pc)));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  on device: %s\n", h->arena.device->name));
  for (int l = 0; l < MOST_LEVELS && sum.rows[l] > 0; l++) {
    const Level *level = &h->levels[l];
    char work[100] = "";

    if (l == h->count - 1 && h->inverted) PetscCall(PetscStrncpy(work, "; dense inverse", sizeof work));
    else if (l < h->count)
      PetscCall(PetscSNPrintf(work, sizeof work, "; spectral radius %.2f%s", level->radius,
                              l < h->count - 1 && !level->smoothed ? ", unsmoothed prolongator" : ""));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  level %d: %.0f rows, %.0f nonzeros%s\n", l, sum.rows[l], sum.entries[l], work));
    rows += sum.rows[l];
    entries += sum.entries[l];
  }
  PetscCall(PetscViewerASCIIPrintf(viewer, "  unknowns of a node: %d; near-null space: %d %s\n", h->levels[0].bs, h->levels[0].modes.count,
                                   h->levels[0].modes.values ? "given modes" : "constant modes"));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  grid complexity %.3f, operator complexity %.3f\n", rows / fmax(sum.rows[0], 1),
                                   entries / fmax(sum.entries[0], 1)));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  the cycle's matrices are stored in %s bytes (estimated condition number %.1e)\n",
                                   sum.ranks_with_doubles > 0 ? "eight" : "four", h->condition));
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "  device memory: %.0f bytes, %.2f times the matrix's\n", sum.bytes, sum.bytes / sum.matrix_bytes));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  set-ups: %" PetscInt_FMT " with new aggregates, %" PetscInt_FMT " with new values only\n",
                                   amg->builds, amg->refreshes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCView_GPUAMG(PC pc, PetscViewer viewer)
{
  const PC_GPUAMG *amg = pc->data;
  const AmgOptions *options = &amg->options;
  PetscMPIInt ranks;
  PetscBool ascii;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (!ascii) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)pc), &ranks));
  if (ranks > 1)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  block Jacobi over %d ranks; sizes are sums, and the rest is the first rank's\n", ranks));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  smoothed aggregation, threshold %g; %s-cycle; Chebyshev smoothing of degree %d with %s\n",
                                   options->threshold, options->visits == 1 ? "V" : "W", options->steps, AmgSmoothers[options->smoother]));
  if (amg->failed) PetscCall(PetscViewerASCIIPrintf(viewer, "  failed: %s\n", amg->message));
  else if (pc->setupcalled) PetscCall(ViewLevels(pc, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}
