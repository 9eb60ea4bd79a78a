// A flange with bolt holes, and a pipe that is welded on at a slant. The mesh is finer where the surfaces are curved.
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 1.6, 1, 0.25};
Cylinder(2) = {0.65, 0.5, 0.1, 0.35, 0, 0.8, 0.3};
Sphere(3) = {1, 0.5, 0.9, 0.38};
BooleanUnion(4) = {Volume{1}; Delete;}{Volume{2, 3}; Delete;};
Cylinder(5) = {0.475, 0.5, -0.3, 0.875, 0, 2, 0.13};
For hole In {0 : 3}
  Cylinder(6 + hole) = {0.18 + 1.24 * (hole % 2), 0.18 + 0.64 * Floor(hole / 2), -0.1, 0, 0, 0.5, 0.07};
EndFor
BooleanDifference(10) = {Volume{4}; Delete;}{Volume{5 : 9}; Delete;};
Physical Volume(1) = {10};

// About 18,000 nodes, so that refinement gives about 10^5, 10^6 and 10^7.
Mesh.MeshSizeMax = 0.036;
Mesh.MeshSizeFromCurvature = 20;
Mesh.Binary = 1;
