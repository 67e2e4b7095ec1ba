// The tables that the host fills for the SPH kernels. Lengths are in units of the kernel's support, speeds in
// those of the speed of sound. The excess density rho / rho0 - 1 is also the pressure, in units of rho0 c^2.

/// Whole numbers. A GPU has those from `layout_planar` on as definitions.
enum {
  layout_cells = 0,  ///< along each axis
  layout_fluid_stride = 3,
  layout_wall_stride,
  layout_planar,
  layout_periodic,  ///< a bit for each axis
  layout_reach,     ///< in rows of cells, along y and z
  layout_cubic,
  layout_shifting,
  layout_slab_stride,  ///< between the numbers of cells along the axis that ranks cut; 0 with one rank
  layout_slab_cells,
  layout_slab_reach,  ///< of a particle, in those
  layout_zones        ///< that of each cell along this axis, and then its wetness
};

enum { layer_dry, layer_beside_fluid, layer_wet };

/// Where a cell lies for a rank. It owns the first two zones.
enum {
  zone_core,
  zone_rim,   ///< other ranks may need its particles by the end of a step
  zone_near,  ///< within reach of its own
  zone_far,   ///< within reach of the walls in those
  zone_beyond
};

/// A particle that goes to another rank has quads for its place, its motion and, after a step, its
/// acceleration.
enum { parcel_place = 0, parcel_motion = 4, parcel_acceleration = 8, parcel_size = 12 };

enum {
  number_cell = 0,  ///< its edges
  number_per_cell = 3,
  number_spacing = 6,
  number_box_low = 9,
  number_box_high = 12,
  number_keep_low = 15,  ///< fluid beyond these is lost
  number_keep_high = 18,
  number_weight_norm = 21,  ///< with a particle's volume, like the next
  number_slope_norm,
  number_diffusion,
  number_friction,  ///< of the laminar and the artificial viscosity
  number_wall_friction,
  number_shifting,
  number_per_nearest_weight,
  number_per_contact_squared,
  number_contact_stiffness,
  number_pace_of_acceleration,
  number_size
};

/// A row for each rigid body.
enum {
  body_rotation = 0,  ///< by rows
  body_center = 9,
  body_velocity = 12,
  body_spin = 15,
  body_acceleration = 18,
  body_spin_rate = 21,
  body_slips = 24,
  body_size
};

/// A wall particle's tag is its body plus `tag_faces` times a bit for each face that the fluid may wet.
enum { tag_faces = 65536 };

/// What `survey_fluid` and `sample_points` write for each item.
enum {
  survey_low = 0,
  survey_high = 3,
  survey_places = 6,
  survey_velocities = 9,
  survey_squared_speeds = 12,
  survey_top_squared_speed,
  survey_compressions,
  survey_size
};
enum { sample_fluid, sample_wall, sample_excess, sample_velocity, sample_size = 6 };

/// Cells in a row that share a flag for "a wall is within reach", as a power of two.
enum { flag_shift = 3 };
