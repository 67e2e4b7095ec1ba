// The parameters of the SPH kernels, in the units of physics/vec4.h.

/// The layers of cells along the axis that ranks cut.
typedef struct {
  int stride;  ///< between the keys of layers; 0 with one rank
  int count;
  int reach;  ///< of a particle, in layers
  FL_IN(int) zones;
  FL_OUT(int) wetness;
} Layers;

typedef struct {
  int count[3];
  scalar edge[3], per_edge[3];
  int is_planar;
  int periodic_axes;  ///< a bit for each
  int reach;          ///< of a particle, in rows of cells along y and z
  Layers layers;
} CellLayout;

typedef struct {
  scalar low[3], high[3];
} Limits;

typedef struct {
  SmoothingKernel smoothing;
  scalar diffusion;
  scalar friction;       ///< of the laminar and the artificial viscosity
  scalar wall_friction;  ///< of the laminar one alone
  Shifting shifting;
  Contact contact;
} Physics;

/// A place is the offset in a cell, with that cell's index along x as `w`. A key is the cell's number.
typedef struct {
  int count, stride;
  FL_OUT(scalar) places;
  FL_OUT(scalar) motions;
  FL_OUT(unsigned) keys;
  FL_OUT(int) ids;
  FL_IN(int) starts;  ///< of each cell, if they are sorted
} ParticleArrays;

/// What a loop over neighbours reads.
typedef struct {
  CellLayout cells;
  Physics physics;
  Vec4 gravity;
  ParticleArrays fluid, walls;  ///< the motion of a wall particle has its tag as `w`
  FL_OUT(scalar) ghosts;        ///< a motion for each wall particle
  FL_IN(scalar) bodies;
  FL_IN(unsigned char) near_wall;  ///< flags of the cells
} Flow;

/// Half a step of the fluid. With several ranks it takes the particles of one zone.
typedef struct {
  scalar duration;
  int zone;
  FL_IN(unsigned char) zones;
  FL_OUT(scalar) accelerations;  ///< `w` marks a particle that was pressed into a wall
  FL_OUT(scalar) new_motions;
} HalfStep;

/// The loads on the wall particles from `first_id` on.
typedef struct {
  int first_id, has_movers;
  Limits box;
  scalar spacing[3];
  FL_OUT(scalar) loads;  ///< a force and a torque for each, over a particle's mass
} LoadPass;

/// The `chosen` particles on their way to another rank or a checkpoint.
typedef struct {
  int count;
  int size;  ///< of a record, in numbers
  FL_IN(int) chosen;
  FL_OUT(scalar) records;
  FL_OUT(int) tags;  ///< the key and the id of each
} Packing;
