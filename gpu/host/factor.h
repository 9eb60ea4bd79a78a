/* The host executor's incomplete factorization. */
#pragma once
#include "../executor.h"

void host_factor(Device *device, const FactorTask *task);
