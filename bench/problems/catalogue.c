/* The problems' names, and their right-hand side. */
#include "generators.h"

static const Problem problems[] = {
    {"diffusion7", GridProblem, 160, .points = 7},
    {"diffusion27", GridProblem, 100, .points = 27},
    {"irregular", GridProblem, 128, .points = 15, .drop = 0.3, .scramble = 4096},
    {"convection5", GridProblem, 1500, .points = 7, .layers = 1, .wind = 0.02},
    {"block27", GridProblem, 64, .bs = 3, .points = 27},
    {"block7", GridProblem, 100, .bs = 3, .points = 7, .wind = 0.1},
    {"strata", StrataProblem, 128},
    {"beam", BeamProblem, 64, .bs = 3, .poisson_ratio = 0.3},
    {"rubber", BeamProblem, 64, .bs = 3, .poisson_ratio = 0.49},
    {"jumps", ElementProblem, 101, .degree = 1, .jump = 1e4},
    {"reservoir", GridProblem, 316, .points = 7, .layers = 10, .anisotropy = 99, .contrast = 6},
    {"hubs", GridProblem, 100, .points = 7, .hubs = 4},
    {"cubic", ElementProblem, 22, .degree = 3},
    {"quartic", ElementProblem, 14, .degree = 4},
    {"mesh", MeshProblem, 2},
    {"mesh_rcm", MeshProblem, 2, .rcm = PETSC_TRUE},
};

PetscErrorCode ProblemParse(const char text[], Problem *problem)
{
  const size_t length = strcspn(text, ":@");
  char *rest = (char *)text + length;
  size_t i = 0;

  PetscFunctionBeginUser;
  while (i < PETSC_STATIC_ARRAY_LENGTH(problems) && (strncmp(text, problems[i].name, length) != 0 || problems[i].name[length])) i++;
  PetscCheck(i < PETSC_STATIC_ARRAY_LENGTH(problems), PETSC_COMM_WORLD, PETSC_ERR_ARG_UNKNOWN_TYPE, "Unknown problem: %s", text);
  *problem = problems[i];
  problem->bs = PetscMax(problem->bs, 1);
  if (*rest == ':' && *++rest != ':') problem->edge = (int)strtol(rest, &rest, 10);
  if (*rest == ':') problem->bs = (int)strtol(rest + 1, &rest, 10);
  if (*rest == '@') problem->rows = strtod(rest + 1, &rest);
  PetscCheck(!*rest && problem->rows >= 0 && problem->rows < INT_MAX, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "%s is not NAME[:EDGE[:BLOCK SIZE]][@ROWS]", text);
  PetscFunctionReturn(0);
}

PetscErrorCode CheckSize(const Problem *problem, int edge, double entries)
{
  PetscFunctionBeginUser;
  PetscCheck(edge >= 0 && entries > 0 && entries < INT_MAX, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "%s cannot be made with edge %d",
             problem->name, edge);
  PetscFunctionReturn(0);
}

PetscErrorCode ProblemMatrix(const Problem *problem, Mat *A)
{
  const int least = problem->make == BeamProblem ? 3 : 1, most = problem->make == GridProblem && !problem->hubs ? MOST_BS : least;

  PetscFunctionBeginUser;
  PetscCheck(problem->bs >= least && problem->bs <= most, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "%s cannot be made with block size %d", problem->name, problem->bs);
  PetscCall(problem->make(problem, A));
  PetscFunctionReturn(0);
}

double Draw(uint64_t seed, uint64_t a, uint64_t b)
{
  for (int round = 0; round < 3; round++) {
    seed = (seed + (round ? b : a) + 1) * 0x94D049BB133111EBULL;
    seed ^= seed >> 30;
  }
  return ldexp((double)(seed >> 11) + 0.5, -53);
}

double DrawAt(uint64_t seed, uint64_t x, uint64_t y, uint64_t z)
{
  uint64_t hash = (x + 4096 * y) * 0x9E3779B97F4A7C15ULL + z * 0xC2B2AE3D27D4EB4FULL + seed * 0x165667B19E3779F9ULL;

  for (int shift = 31; shift >= 29; shift -= 2) hash = (hash ^ hash >> shift) * 0xD6E8FEB86659FD93ULL;
  return ldexp((double)((hash ^ hash >> 32) >> 11), -53);
}

PetscErrorCode ProblemRightHandSide(Mat A, int seed, Vec *b)
{
  PetscScalar *values;
  PetscInt first, end;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, NULL, b));
  PetscCall(VecGetOwnershipRange(*b, &first, &end));
  PetscCall(VecGetArrayWrite(*b, &values));
  for (PetscInt row = first; row < end; row++) values[row - first] = Draw(seed, row, UINT32_MAX);
  PetscCall(VecRestoreArrayWrite(*b, &values));
  PetscFunctionReturn(0);
}
