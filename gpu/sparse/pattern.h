/* Patterns on the device: uploading them, and making one from another. */
#pragma once
#include "tasks.h"

Pattern pattern_upload(Arena *arena, int rows, int cols, const int *rowptr, const int *colidx);
Pattern pattern_upload_unsorted(Arena *arena, int rows, int cols, const int *rowptr, const int *colidx);
Pattern pattern_rebuild(Arena *arena, const Pattern *from, Rebuild how);
void pattern_free(Arena *arena, Pattern *pattern);

/* Fails the device if a row's columns do not increase. PETSc does not check that of arrays that a program lends it. */
void pattern_require_sorted(Device *device, const Pattern *pattern);

/* The pattern of a diagonal matrix. Its two arrays are one. */
Pattern pattern_diagonal(Arena *arena, int rows);

/* The pattern itself if it is symmetric, or else its union with its transpose. */
Pattern pattern_symmetrize(Arena *arena, const Pattern *pattern);

/* Whether `whole` has every entry of `part`, which has as many rows. */
bool pattern_contains(Arena *scratch, const Pattern *whole, const Pattern *part);

/* The level of each row of a symmetric pattern: 0 without earlier neighbours, and otherwise one more than the highest of theirs. */
int *pattern_levels(Arena *arena, const Pattern *graph);

/* Adds Pattern.back (layout.h), and returns true, if most of the entries lie in repeated rows. */
bool pattern_find_runs(Arena *arena, Pattern *pattern);

/* Makes the columns cheaper to read: by runs if the pattern is square and they pay, and otherwise by short columns. */
void pattern_shorten(Arena *arena, Pattern *pattern);

/* Lanes for a loop over the entries of each row. */
int pattern_lanes(const Pattern *pattern, int bs);

/* Lanes for such a loop if a row's own work, such as a sum over its team, outweighs that of an entry. */
int pattern_light_lanes(const Pattern *pattern, int bs);

/* Arrays of indices. A NULL argument is the identity. */
int *indices_invert(Arena *arena, const int *permutation, int count);
int *indices_compose(Arena *arena, const int *outer, const int *inner, int count);

/* The indices 0 to count - 1, stably sorted by keys in [0, count). The keys are sorted too. */
int *indices_sort(Arena *arena, int *keys, int count);
