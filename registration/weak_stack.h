/* Goes before every source file of the plugin.

   Only a PETSc with debugging has this variable. Without a weak reference, a library built for one would fail in the loader when given
   another, before it could say why. */
#pragma once
#include <petscconf.h>

#if defined(PETSC_USE_DEBUG) && !defined(PETSC_HAVE_THREADSAFETY)
  #pragma weak petscstack
#endif
