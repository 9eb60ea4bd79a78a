/* An audit finds the changes of a matrix that neither PETSc's counters nor the mirror's sample show, down to a single entry.
   Host threads read all the values while the device works with the mirror, so an audit that finds nothing costs next to no time. */
#pragma once
#include "plugin/sys/compat.h"

/* `again` says that the first call used old values, so that its results must be forgotten. */
typedef PetscErrorCode AuditedWork(void *context, PetscBool again);

/* Collective. Does the work during an audit, and once more if the mirror turns out to have been stale. The work must report no outcome
   to the user, and must raise any device error that the audit's start has left. The matrix is sequential AIJ or one for which
   MatIsOperator() holds, or NULL to do the work unaudited. Audits may be nested, also those of one matrix. */
PetscErrorCode MatAuditWork(Mat A, AuditedWork *work, void *context);
