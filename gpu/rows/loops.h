/* Every row function of ROW_LOOPS and ORDERED_LOOPS. */
#pragma once
#include "color.h"
#include "dense.h"
#include "factor_swamped.h"
#include "front_checks.h"
#include "front_entries.h"
#include "front_symmetry.h"
#include "gather.h"
#include "pattern.h"
#include "pencils.h"
#include "values.h"
#include "weights.h"
