/* Sweeps over wide levels, which are bound by bandwidth: which factors have them, and how their triangles are arranged. */
#pragma once
#include "factor.h"

bool levels_are_wide(const Factor *factor);

/* Whether rows/wide.h sweeps the factor, when there is one column. */
bool factor_sweeps_wide(const Factor *factor);

/* Whether an average row is more than one chunk for the fewest lanes that it can have. */
bool has_long_rows(const Matrix *triangle);

/* Arranges a scheduled triangle for that sweep, unless that has been done. */
void triangle_fit_wide(Factor *factor, Triangle *triangle);
