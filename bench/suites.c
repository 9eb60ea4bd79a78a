/* What the benchmark compares. */
#include "suites.h"

#define SCALAR_PROBLEMS "diffusion7,diffusion27,irregular,convection5"
#define ALL_PROBLEMS SCALAR_PROBLEMS ",block27,block7"
#define WIDE_PROBLEMS "mesh,mesh_rcm,cubic,hubs,reservoir"
#define MULTIGRID_PROBLEMS ALL_PROBLEMS ",strata,beam"
#define MODEST_PROBLEMS "mesh:1,cubic@1e5,reservoir@1e5,jumps@1e5,beam@1e5,rubber@1e5"
#define TWO_STEPS " -mg_levels_ksp_max_it 2"
#define MULTICOLOR " -pc_factor_mat_ordering_type multicolor"
#define LEVELCOLOR " -pc_factor_mat_ordering_type levelcolor"
#define SINGLE " -pc_gpuilu_precision single"

#define FACTOR_PHASES (PHASE(SET_UP) | PHASE(REFACTOR) | PHASE(APPLY))
#define SOLVER_PHASES (FACTOR_PHASES | PHASE(MULT) | PHASE(NEW_VALUES) | PHASE(SOLVE))
#define TIME_TO_SOLUTION (PHASE(SET_UP) | PHASE(SOLVE) | PHASE(TOTAL))

#define OURS(name, pc, more, ...)                                                                                                          \
  {                                                                                                                                        \
    .label = (name), .mat_type = "gpuaij", .options = "-pc_type gpu" pc more, __VA_ARGS__                                                  \
  }
#define CUSPARSE(name, pc, ...)                                                                                                            \
  {                                                                                                                                        \
    .label = (name), .mat_type = "aijcusparse", .options = "-pc_type " pc, __VA_ARGS__                                                     \
  }
#define CHECKED(pc) .reference = "-pc_type " pc
#define RESIDENT .resident = PETSC_TRUE
#define HOST_VECTORS .host_vectors = PETSC_TRUE
#define NATURAL_ORDER .ours = {OURS("gpuilu", "ilu", "", CHECKED("ilu"))}, .peers = {CUSPARSE("aijcusparse", "ilu", CHECKED("ilu"))}

const Suite suites[] = {
    {"deep", "Products and ILU(0) in natural order", ALL_PROBLEMS, PHASE(MULT) | PHASE(NEW_VALUES) | PHASE(FIRST_SET_UP) | FACTOR_PHASES,
     NATURAL_ORDER},
    {"wide", "Products and ILU(0) on other kinds of matrix", WIDE_PROBLEMS,
     PHASE(MULT) | PHASE(MULT_TRANSPOSE) | PHASE(NEW_VALUES) | FACTOR_PHASES | PHASE(ITERATION), NATURAL_ORDER},
    {"ilu", "ILU(0) in natural order", SCALAR_PROBLEMS, SOLVER_PHASES, NATURAL_ORDER},
    {"blocks", "Block ILU(0) in natural order", "block27,block7", SOLVER_PHASES, NATURAL_ORDER},
    {"bsr", "Block sizes, beside cuSPARSE's block routines", "block7:90:2,block7:70:3,block7:60:4,block7:52:5,block7:42:7,block7:33:10",
     FACTOR_PHASES, .ours = {OURS("gpuilu", "ilu", "", CHECKED("ilu"))}, .peers = {{.label = "bsrilu02", .direct = MeasureBsrilu02}}},
    {"icc", "IC(0)", "diffusion7,diffusion27,irregular,block27", FACTOR_PHASES, .ours = {OURS("gpuicc", "icc", "", CHECKED("ilu"))},
     .peers = {CUSPARSE("aijcusparse", "icc", CHECKED("ilu"))}},
    {"fill", "ILU(1)", "diffusion7:100,diffusion27:60,irregular:80,convection5:1000,block27:36,block7:60", FACTOR_PHASES,
     .ours = {OURS("gpuilu", "ilu", " -pc_factor_levels 1", CHECKED("ilu -pc_factor_levels 1"))},
     .peers = {CUSPARSE("aijcusparse", "ilu -pc_factor_levels 1", CHECKED("ilu -pc_factor_levels 1"))}},
    {"columns", "Eight right-hand sides", ALL_PROBLEMS, PHASE(APPLY) | PHASE(APPLY_EIGHT), NATURAL_ORDER},
    {"coloring", "Colouring at distance 1", ALL_PROBLEMS, PHASE(COLORING),
     .ours = {{.label = "gpu", .mat_type = "gpuaij", .options = "-mat_coloring_type gpu"}},
     .peers = {{.label = "csrcolor", .direct = MeasureCsrcolor}},
     .others = {{.label = "greedy", .mat_type = MATAIJ, .options = "-mat_coloring_type greedy"}}},
    {"multicolor", "Multicolour ILU(0)", ALL_PROBLEMS, FACTOR_PHASES,
     .ours = {OURS("gpuilu multicolor", "ilu", MULTICOLOR, CHECKED("ilu" MULTICOLOR))},
     .peers = {CUSPARSE("aijcusparse, reordered beforehand", "ilu", CHECKED("ilu"), .precolored = PETSC_TRUE)},
     .others = {OURS("gpuilu multicolor, single", "ilu", MULTICOLOR SINGLE, CHECKED("ilu" MULTICOLOR)),
                OURS("gpuilu natural", "ilu", "", CHECKED("ilu"))}},
    /* The peers that are usually fastest come first, so that the others can be cut off. */
    {"solve", "Time to solution", ALL_PROBLEMS, TIME_TO_SOLUTION,
     .ours = {OURS("ours: natural", "ilu", "", RESIDENT), OURS("ours: multicolor, single", "ilu", MULTICOLOR SINGLE, RESIDENT),
              OURS("ours: levelcolor, single", "ilu", LEVELCOLOR SINGLE, RESIDENT)},
     .peers = {CUSPARSE("peer: jacobi", "jacobi", ), CUSPARSE("peer: ilu, reordered beforehand", "ilu", .precolored = PETSC_TRUE),
               CUSPARSE("peer: ilu", "ilu", )},
     .others = {OURS("ours: levelcolor, single, host vectors", "ilu", LEVELCOLOR SINGLE, RESIDENT, HOST_VECTORS)}},
    {"amg", "Time to solution by gpuamg", MULTIGRID_PROBLEMS,
     PHASE(FIRST_SET_UP) | FACTOR_PHASES | PHASE(SOLVE) | PHASE(TOTAL) | PHASE(REFACTOR_TOTAL),
     .ours = {OURS("gpuamg", "amg", "", RESIDENT)}},
    /* Both run under PETSc's Krylov methods, so that they stop by the same test. */
    {"gamg", "Iterations of gpuamg and of GAMG on the CPU, at equal smoothing", MODEST_PROBLEMS, PHASE(SET_UP) | PHASE(SOLVE),
     .others = {OURS("gpuamg", "amg", TWO_STEPS, ),
                {.label = "gamg",
                 .mat_type = MATAIJ,
                 .options = "-pc_type gamg -mg_levels_ksp_type chebyshev -mg_levels_pc_type jacobi" TWO_STEPS}}},
    {"multigrid", "Time to solution by multigrid", ALL_PROBLEMS, TIME_TO_SOLUTION, .others = {CUSPARSE("gamg", "gamg", )}},
    {"krylov", "An iteration of each method", WIDE_PROBLEMS, PHASE(SET_UP) | PHASE(ITERATION),
     .others = {OURS("ours: natural", "ilu", "", RESIDENT), OURS("ours: natural, gmres", "ilu", " -ksp_type gpugmres", ),
                OURS("ours: multicolor, single", "ilu", MULTICOLOR SINGLE, RESIDENT),
                OURS("ours: levelcolor, single", "ilu", LEVELCOLOR SINGLE, RESIDENT),
                OURS("ours: natural, host vectors", "ilu", "", RESIDENT, HOST_VECTORS),
                OURS("ours: natural, host vectors, PETSc's method", "ilu", "", HOST_VECTORS), CUSPARSE("peer: ilu", "ilu", ),
                CUSPARSE("peer: ilu, gmres", "ilu -ksp_type gmres -ksp_pc_side right", ),
                CUSPARSE("peer: ilu, reordered beforehand", "ilu", .precolored = PETSC_TRUE)}},
    {"parallel", "Block Jacobi with ILU(0), for several ranks", ALL_PROBLEMS,
     PHASE(MULT) | PHASE(MULT_TRANSPOSE) | PHASE(NEW_VALUES) | FACTOR_PHASES | PHASE(ITERATION),
     .ours = {OURS("gpuilu", "ilu", "", CHECKED("bjacobi"), RESIDENT)}, .peers = {CUSPARSE("aijcusparse", "bjacobi", CHECKED("bjacobi"))}},
    {"ranks", "Time to solution on the CPU", ALL_PROBLEMS, TIME_TO_SOLUTION,
     .others = {{.label = "aij, bjacobi and ilu", .mat_type = MATAIJ, .options = "-pc_type bjacobi"}}},
    {"cpu", "ILU(0) beside PETSc's own on the CPU, for a PETSc without CUDA", ALL_PROBLEMS, SOLVER_PHASES,
     .ours = {OURS("gpuilu", "ilu", "", CHECKED("bjacobi"))},
     .peers = {{.label = "aij", .mat_type = MATAIJ, .options = "-pc_type bjacobi"}}},
    {0}};
