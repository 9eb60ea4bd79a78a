/* A mesh of tetrahedra, of which every rank has all. */
#pragma once
#include <petscsys.h>

typedef struct {
  int nodes, cells;
  int refinements; /* cell c lies in cell c / 8^refinements of the file */
  double (*points)[3];
  int (*corners)[4];
} Mesh;

/* From a file of Gmsh's, with the nodes in its order. */
PetscErrorCode MeshRead(const char path[], Mesh *mesh);

/* Cuts each cell into eight. The midpoints follow the old nodes, in the order in which the cells meet them. */
PetscErrorCode MeshRefine(Mesh *mesh);

PetscErrorCode MeshDestroy(Mesh *mesh);
