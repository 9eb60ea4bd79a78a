/* A fill-reducing ordering, by Scotch's nested dissection. */
#pragma once
#include "../device.h"
#include "../layout.h"

/* What comes first, second, ... for a symmetric graph on the host. It depends on the graph alone, not on the cores. */
int *ordering_dissect(Arena *arena, const Pattern *graph, bool find_blocks);
