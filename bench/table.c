/* Prints a suite's results as a Markdown table. */
#include "table.h"

#define PRINT(...) PetscCall(PetscPrintf(PETSC_COMM_WORLD, __VA_ARGS__))

static const char *const phase_names[PHASES] = {"MatMult",      "transposed", "first change",   "second change", "new values",
                                                "first set-up", "set-up",     "refactor",       "apply",         "apply to 8",
                                                "iteration",    "solve",      "set-up + solve", "colour"};

PetscErrorCode PrintHeader(const Suite *suite)
{
  PetscFunctionBeginUser;
  PRINT("\n### %s (ms)\n\n| problem | rows | |", suite->title);
  for (int phase = 0; phase < PHASES; phase++)
    if (suite->phases & PHASE(phase)) PRINT(" %s |", phase_names[phase]);
  PRINT(" |\n|---|---|---|---|");
  for (int phase = 0; phase < PHASES; phase++)
    if (suite->phases & PHASE(phase)) PRINT("---|");
  PRINT("\n");
  PetscFunctionReturn(0);
}

static PetscErrorCode PrintCells(const Suite *suite, const char problem[], PetscInt rows, const char label[], const double values[],
                                 const char unit[], PetscBool stopped)
{
  PetscFunctionBeginUser;
  PRINT("| %s | %.0" PetscInt_FMT " | %s |", problem, rows, label);
  for (int phase = 0; phase < PHASES; phase++) {
    const double value = values[phase];
    const int decimals = value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : value >= 0.1 ? 3 : 4;

    if (!(suite->phases & PHASE(phase))) continue;
    if (value == 0) PRINT(" |");
    else if (isfinite(value)) PRINT(" %s%.*f%s |", stopped && phase >= SOLVE ? "> " : "", decimals, value, unit);
    else PRINT(" failed |");
  }
  PetscFunctionReturn(0);
}

PetscErrorCode PrintRatios(const Suite *suite, const char problem[], PetscInt rows, const char label[], const double ratios[])
{
  PetscFunctionBeginUser;
  PetscCall(PrintCells(suite, problem, rows, label, ratios, "x", PETSC_FALSE));
  PRINT(" |\n");
  PetscFunctionReturn(0);
}

PetscErrorCode PrintResult(const Suite *suite, const char problem[], PetscInt rows, const char label[], const Result *result,
                           const char note[])
{
  PetscFunctionBeginUser;
  PetscCall(PrintCells(suite, problem, rows, label, result->ms, "", result->stopped));
  if (result->iterations) PRINT(" %d iterations to %.1e.", (int)result->iterations, (double)result->residual);
  if (result->colors) PRINT(" %d colours.", (int)result->colors);
  if (result->memory_ratio > 0) PRINT(" Memory %.2f CSR.", result->memory_ratio);
  PRINT("%s%s |\n", *note ? " " : "", note);
  PetscFunctionReturn(0);
}
