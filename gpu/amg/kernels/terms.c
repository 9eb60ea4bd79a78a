/* The step of a cycle that has no product. */
#include "step.h"

ROW_KERNEL(add_terms, StepTask, i)
{
  const Operands operands = load_operands(t, i, true);
  store_step(t, i, &operands, MAKE_SCALAR(0.0, 0.0));
}
