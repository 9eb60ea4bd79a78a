#pragma once
#include <stdlib.h>
static inline double TUNE(const char *name, double value)
{
  const char *s = getenv(name);
  return s ? atof(s) : value;
}
