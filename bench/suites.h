/* What the benchmark compares. */
#pragma once
#include "measure.h"

enum { MOST_CONFIGURATIONS = 10 };

/* The ratios compare the fastest of our configurations with the fastest peer. The rest are only listed. */
typedef struct {
  const char *name, *title;
  const char *problems; /* separated by commas */
  unsigned phases;
  Configuration ours[MOST_CONFIGURATIONS], peers[MOST_CONFIGURATIONS], others[MOST_CONFIGURATIONS];
} Suite;

extern const Suite suites[];
