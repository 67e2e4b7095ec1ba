// What a collision is told.

typedef struct {
  int collision, flags;    ///< the row of collisions/table.h, and bits of layout.h
  scalar shear_rate;       ///< of the molecular viscosity: per step, between 0 and 2
  scalar smagorinsky, qr;  ///< the constants of the eddy viscosities
  scalar force[3];
  scalar parameters[8];  ///< the members of the collision's own struct
} Model;
