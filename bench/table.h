/* Prints a suite's results as a Markdown table, which plot.py reads. */
#pragma once
#include "suites.h"

PetscErrorCode PrintHeader(const Suite *suite);

/* A ratio or a number of rows that is zero is left out. */
PetscErrorCode PrintRatios(const Suite *suite, const char problem[], PetscInt rows, const char label[], const double ratios[]);

/* `note` comes last, and may be empty. */
PetscErrorCode PrintResult(const Suite *suite, const char problem[], PetscInt rows, const char label[], const Result *result,
                           const char note[]);
