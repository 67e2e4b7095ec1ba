// The parameters of the SPH kernels, in the units of physics/vec4.h.

/// The layers of cells along the axis that ranks cut.
typedef struct {
  int stride;  ///< between the keys of layers; 0 with one rank
  int count, rank;
  FL_IN(unsigned char) zones;  ///< of each layer, for one rank after another
} Layers;

typedef struct {
  int count[3];
  scalar edge[3], per_edge[3];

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
  Viscosities viscosities;

  Shifting shifting;
  Contact contact;
  scalar spacing[3];
  /// Of a particle beside a plane wall, by that wall's share of its neighbourhood from 0 to 1/2: its distance
  /// from the wall, over its mean one from the wall's particles.
  FL_IN(scalar) wall_profile;
} Physics;

/// A place is the offset in a cell, with that cell's index along x as `w`. A key is the cell's number. An
/// acceleration has the particle's volume as `w`, in cells of the lattice.
typedef struct {
  int count, stride;
  FL_OUT(scalar) places;
  FL_OUT(scalar) motions;
  FL_OUT(scalar) accelerations;
  FL_OUT(unsigned) keys;
  FL_OUT(int) ids;
  FL_IN(int) starts;  ///< of each cell, if they are sorted
} ParticleArrays;

typedef struct {
  ParticleArrays particles;
  FL_OUT(unsigned char) is_near;  ///< flags of the cells
} WallSet;

/// What a loop over neighbours reads.
typedef struct {
  CellLayout cells;
  Physics physics;
  Vec4 gravity;
  ParticleArrays fluid;
  WallSet fixed, moving;
  FL_IN(scalar) bodies;
  int side_count;
  FL_IN(scalar) sides;
} Flow;

/// What the first loop of a step leaves for the second, with a Vec4 for each fluid particle.
typedef struct {
  /// The rows of the tensor T, each with that component of the velocity as `w`.
  FL_OUT(scalar) x;
  FL_OUT(scalar) y;
  FL_OUT(scalar) z;
  FL_OUT(scalar) in_wall;    ///< beside a wall: the pressure gradient in it, and its friction as `w`
  FL_OUT(scalar) pressures;  ///< one number each
  FL_OUT(scalar) overlaps;   ///< likewise, with the walls
  FL_OUT(scalar) volumes;    ///< likewise, as a GPU loads them sooner than from the accelerations
} Stresses;

/// The neighbours of each fluid particle in this step; see lists.h.
typedef struct {
  int capacity;  ///< of each, in quads; 0 where there are no lists
  FL_OUT(unsigned) quads;
  FL_OUT(unsigned) ends;
} Lists;

/// With several ranks a launch takes the particles of some zones.
typedef struct {
  scalar duration;
  int first_zone, last_zone;
  FL_IN(unsigned char) zones;
  /// After the first loop: the friction of the walls, with the new density as `w`. After the second: the
  /// shifted places.
  FL_OUT(scalar) own;
} Step;

/// Some particles: those at `indices` from `first` on or, without these, a range of them.
typedef struct {
  int first, count;
  FL_IN(int) indices;
} Selection;

/// Takes a particle if the zone of its cell for a rank is in a range.
typedef struct {
  int rank, first_zone, last_zone;
} ZoneTest;

/// Particles on their way to another rank or a checkpoint.
typedef struct {
  Selection chosen;
  int size;  ///< of a record, in numbers
  FL_OUT(scalar) records;
  FL_OUT(int) tags;  ///< the key and the id of each
} Packing;
