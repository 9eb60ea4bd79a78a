/* How every benchmark times a call, and compares its result. */
#pragma once
#include <petscvec.h>

/* Wall-clock milliseconds, once the device and all ranks have finished their work. */
double Now(void);

/* The mean of repeated calls, after one that is not timed. */
#define TIME_REPEATED(ms, call)                                                                                                            \
  do {                                                                                                                                     \
    PetscCall(call);                                                                                                                       \
    const double start_ = Now();                                                                                                           \
    for (int repeat_ = 0; repeat_ < REPEATS; repeat_++) PetscCall(call);                                                                   \
    (ms) = (Now() - start_) / REPEATS;                                                                                                     \
  } while (0)
enum { REPEATS = 20 };

/* The best of up to TRIES calls, each after its untimed preparation. Slow calls get fewer tries. */
#define TIME_BEST(ms, prepare, call)                                                                                                       \
  for (int tries_ = 0; tries_ < TRIES && (tries_ == 0 || tries_ * (ms) < ENOUGH_MS); tries_++) {                                           \
    PetscCall(prepare);                                                                                                                    \
    const double start_ = Now();                                                                                                           \
    PetscCall(call);                                                                                                                       \
    const double time_ = Now() - start_;                                                                                                   \
    (ms) = tries_ == 0 || time_ < (ms) ? time_ : (ms);                                                                                     \
  }

enum { TRIES = 3, ENOUGH_MS = 500 };

/* Raises an error, which begins with `what`, unless x is within a relative tolerance of the reference. */
PetscErrorCode ExpectClose(const char what[], Vec x, Vec reference, double tolerance);
