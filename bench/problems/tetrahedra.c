/* Reads and refines a mesh of tetrahedra. DMPlexRefine() would need minutes, and many times the memory, for 10^7 nodes. */
#include "tetrahedra.h"
#include <petscdmplex.h>

PetscErrorCode MeshDestroy(Mesh *mesh)
{
  PetscFunctionBeginUser;
  PetscCall(PetscFree2(mesh->points, mesh->corners));
  PetscFunctionReturn(0);
}

PetscErrorCode MeshRead(const char path[], Mesh *mesh)
{
  PetscInt cells, end, dimensions;
  const PetscScalar *points;
  PetscBool found, simplices;
  Vec coordinates;
  DM dm;

  PetscFunctionBeginUser;
  PetscCall(PetscTestFile(path, 'r', &found));
  PetscCheck(found, PETSC_COMM_WORLD, PETSC_ERR_FILE_OPEN, "Cannot read the mesh %s; build the target mesh, or give -mesh PATH", path);
  PetscCall(DMPlexCreateGmshFromFile(PETSC_COMM_SELF, path, PETSC_FALSE, &dm));
  PetscCall(DMGetDimension(dm, &dimensions));
  PetscCall(DMPlexIsSimplex(dm, &simplices));
  PetscCheck(dimensions == 3 && simplices, PETSC_COMM_WORLD, PETSC_ERR_FILE_UNEXPECTED, "%s is not a mesh of tetrahedra", path);
  PetscCall(DMPlexGetDepthStratum(dm, 0, &cells, &end));
  *mesh = (Mesh){(int)(end - cells), (int)cells};
  PetscCall(PetscMalloc2(mesh->nodes, &mesh->points, mesh->cells, &mesh->corners));
  for (PetscInt cell = 0; cell < cells; cell++) {
    const PetscInt *cone;

    PetscCall(DMPlexGetCone(dm, cell, &cone));
    for (int i = 0; i < 4; i++) mesh->corners[cell][i] = (int)(cone[i] - cells);
  }
  PetscCall(DMGetCoordinatesLocal(dm, &coordinates));
  PetscCall(VecGetArrayRead(coordinates, &points));
  for (int i = 0; i < 3 * mesh->nodes; i++) mesh->points[i / 3][i % 3] = PetscRealPart(points[i]);
  PetscCall(VecRestoreArrayRead(coordinates, &points));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(0);
}

/* Each old node heads a list of the midpoints of its edges to later nodes. Zero ends a list, as it is no midpoint. */
typedef struct {
  int next, far_end;
} Link;

static int Midpoint(Mesh *fine, Link links[], int a, int b)
{
  const int low = PetscMin(a, b), high = PetscMax(a, b);
  int node = links[low].next;

  while (node && links[node].far_end != high) node = links[node].next;
  if (node) return node;
  node = fine->nodes++;
  links[node] = (Link){links[low].next, high};
  links[low].next = node;
  for (int d = 0; d < 3; d++) fine->points[node][d] = (fine->points[a][d] + fine->points[b][d]) / 2;
  return node;
}

PetscErrorCode MeshRefine(Mesh *mesh)
{
  /* Points 0 to 3 are the corners, and 4 to 9 the edges' midpoints. In this order, repeated refinement keeps three shapes. */
  static const int edges[6][2] = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}};
  static const int children[8][4] = {{0, 4, 5, 6}, {4, 1, 7, 8}, {5, 7, 2, 9}, {6, 8, 9, 3},
                                     {4, 5, 6, 8}, {4, 5, 7, 8}, {5, 6, 8, 9}, {5, 7, 8, 9}};
  const size_t most_nodes = mesh->nodes + (size_t)6 * mesh->cells;
  Mesh fine = {mesh->nodes, 8 * mesh->cells, mesh->refinements + 1};
  Link *links;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(most_nodes, &fine.points, fine.cells, &fine.corners));
  PetscCall(PetscMalloc1(most_nodes, &links));
  PetscCall(PetscArrayzero(links, mesh->nodes));
  PetscCall(PetscArraycpy(fine.points, mesh->points, mesh->nodes));
  for (int cell = 0; cell < mesh->cells; cell++) {
    int points[10];

    memcpy(points, mesh->corners[cell], sizeof mesh->corners[cell]);
    for (int e = 0; e < 6; e++) points[4 + e] = Midpoint(&fine, links, points[edges[e][0]], points[edges[e][1]]);
    for (int child = 0; child < 8; child++)
      for (int i = 0; i < 4; i++) fine.corners[8 * cell + child][i] = points[children[child][i]];
  }
  PetscCall(PetscFree(links));
  PetscCall(MeshDestroy(mesh));
  *mesh = fine;
  PetscFunctionReturn(0);
}
