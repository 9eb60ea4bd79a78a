/* Prints a suite's results as a Markdown table. */
#include "table.h"

/* A row is printed whole, so that no message on the standard error lands inside it. */
static char row[3 * PETSC_MAX_PATH_LEN];

#define APPEND(...) (void)snprintf(row + strlen(row), sizeof row - strlen(row), __VA_ARGS__)

static PetscErrorCode EndRow(void)
{
  PetscFunctionBeginUser;
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s\n", row));
  row[0] = 0;
  PetscFunctionReturn(0);
}

static const char *const phase_names[PHASES] = {"MatMult", "transposed", "new values", "first set-up", "set-up",         "refactor",
                                                "apply",   "apply to 8", "iteration",  "solve",        "set-up + solve", "refactor + solve",
                                                "colour"};

PetscErrorCode PrintHeader(const Suite *suite)
{
  PetscFunctionBeginUser;
  APPEND("\n### %s (ms)\n\n| problem | rows | |", suite->title);
  for (int phase = 0; phase < PHASES; phase++)
    if (suite->phases & PHASE(phase)) APPEND(" %s |", phase_names[phase]);
  APPEND(" |\n|---|---|---|---|");
  for (int phase = 0; phase < PHASES; phase++)
    if (suite->phases & PHASE(phase)) APPEND("---|");
  PetscCall(EndRow());
  PetscFunctionReturn(0);
}

static void AppendCells(const Suite *suite, const char problem[], PetscInt rows, const char label[], const double values[],
                        const char unit[], PetscBool stopped)
{
  APPEND("| %s | %.0" PetscInt_FMT " | %s |", problem, rows, label);
  for (int phase = 0; phase < PHASES; phase++) {
    const double value = values[phase];
    const int decimals = value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : value >= 0.1 ? 3 : 4;

    if (!(suite->phases & PHASE(phase))) continue;
    if (value == 0) APPEND(" |");
    else if (isfinite(value)) APPEND(" %s%.*f%s |", stopped && phase >= SOLVE ? "> " : "", decimals, value, unit);
    else APPEND(" failed |");
  }
}

PetscErrorCode PrintRatios(const Suite *suite, const char problem[], PetscInt rows, const char label[], const double ratios[])
{
  PetscFunctionBeginUser;
  AppendCells(suite, problem, rows, label, ratios, "x", PETSC_FALSE);
  APPEND(" |");
  PetscCall(EndRow());
  PetscFunctionReturn(0);
}

PetscErrorCode PrintResult(const Suite *suite, const char problem[], PetscInt rows, const char label[], const Result *result,
                           const char note[])
{
  PetscFunctionBeginUser;
  AppendCells(suite, problem, rows, label, result->ms, "", result->stopped);
  if (result->iterations) APPEND(" %d iterations to %.1e.", (int)result->iterations, (double)result->residual);
  if (result->colors) APPEND(" %d colours.", (int)result->colors);
  if (result->memory_ratio > 0) APPEND(" Memory %.2f CSR.", result->memory_ratio);
  if (result->hierarchy_ratio > 0) APPEND(" Hierarchy %.2f times the matrix.", result->hierarchy_ratio);
  APPEND("%s%s |", *note ? " " : "", note);
  PetscCall(EndRow());
  PetscFunctionReturn(0);
}
