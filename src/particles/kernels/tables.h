// The meanings of the numbers in the buffers that the host and the SPH kernels share.

/// Whether a layer of cells holds fluid.
enum { layer_dry, layer_beside_fluid, layer_wet };

/// Where a cell lies for a rank. It owns the first two zones.
enum {
  zone_interior,
  zone_boundary,  ///< other ranks may need its particles by the end of a step
  zone_near,      ///< within reach of its own
  zone_far,       ///< within reach of the walls in those
  zone_beyond
};

/// A particle that goes to another rank has a Vec4 for its place, its motion and, after a step, its
/// acceleration.
enum { record_place = 0, record_motion = 4, record_acceleration = 8, record_size = 12 };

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
enum { sample_fluid, sample_wall, sample_velocity, sample_excess = sample_velocity + 3, sample_size };

/// Cells in a row that share a flag for "a wall is within reach", as a power of two.
enum { flag_shift = 3 };
