/* Whether the PETSc that runs is the one that the library was built for. */
#pragma once
#include <stdbool.h>

/* If it is not, says so on stderr. PETSc's own error handling is no use then: even its arguments may have other sizes. */
bool CheckRunningPETSc(void);
