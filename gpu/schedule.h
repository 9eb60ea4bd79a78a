/* Levels and slices: the order in which rows are factored and swept.

   A row's level is above those of its earlier neighbours in A + A^T. Sorting the rows by level therefore keeps every
   entry on its side of the diagonal, and one order serves L, U and their transposes.

     level     0 | 1 1 | 2 2 2 2 2 2 2 2 2 2 | 3 3 3 ...
     slices   [ ] [   ] [       ] [       ] [ ] [     ]       long rows make narrow slices, with more lanes a row */
#pragma once
#include "pattern.h"

typedef struct {
  int rows, count;
  int *first; /* on the host: the first row of each level */
} Levels;

typedef struct {
  Slices slices;
  int *level_slice; /* on the host: the first slice of each level, and then the number of slices */
} Schedule;

/* The level of each row of a square pattern. */
int *schedule_row_levels(Arena *arena, const Pattern *pattern);

/* Returns the rows of a square pattern sorted by level, allocated from `scratch`. */
int *schedule_find_levels(Arena *arena, Arena *scratch, const Pattern *pattern, Levels *levels);

Schedule schedule_cut(Arena *arena, const Levels *levels, LaneRule rule);
