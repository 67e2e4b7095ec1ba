// The meanings of the numbers in the buffers that the host and the SPH kernels share.

/// Where a cell lies for a rank. It owns the first two zones.
enum {
  zone_interior,
  zone_boundary,  ///< other ranks may need its particles by the end of a step
  zone_near,      ///< within reach of its own
  zone_far,       ///< within reach of points in those
  zone_beyond
};

/// A particle that goes to another rank or a checkpoint has a Vec4 for its place, its motion and its
/// acceleration. One whose stress goes has the first, the last and those of Stresses.
enum {
  record_place = 0,
  record_motion = 4,
  record_acceleration = 8,
  record_size = 12,
  stress_record_size = 26
};

/// A row for each rigid body, and then for each layer of a paddle.
enum {
  body_rotation = 0,  ///< by rows
  body_center = 9,
  body_velocity = 12,
  body_spin = 15,
  body_acceleration = 18,
  body_spin_rate = 21,
  body_tag = 24,
  body_is_reacting,  ///< its wall particles take the pressure, and not its panels
  body_is_free,
  body_gap_head,  ///< of the fluid at the rim of its gaps: the pressure, carried to its centre
  body_gap_wetness,
  body_size
};

/// A row for each face of the domain that has fluid beyond it.
enum {
  side_axis,
  side_inward,  ///< 1 or -1
  side_plane,
  side_length,  ///< of a wave zone; 0 for an opening
  side_speed,   ///< of an opening, along the axis
  side_up_axis,
  side_up_sign,
  side_rate,   ///< of a wave zone: the root of gravity over the depth
  side_waves,  ///< where the table of their velocities begins, or 0
  side_bed,
  side_columns,  ///< of that table: from the paddle to the face
  side_rows,
  side_per_row,
  side_size
};

/// A panel is a Vec4 for each of these. The first has its body as `w`, and the second a 1 if that moves.
enum { panel_center = 0, panel_area = 4, panel_to_sensor = 8, panel_normal = 12, panel_size = 16 };
/// What a panel or a wall particle bears, over the mass of a cell of fluid.
enum { load_force = 0, load_torque = 3, load_rim = 6, load_rim_head, load_size };

/// What `survey_fluid` and `sample_points` write for each item.
enum {
  survey_low = 0,
  survey_high = 3,
  survey_places = 6,
  survey_velocities = 9,
  survey_squared_speeds = 12,
  survey_top_squared_speed,
  survey_compressions,
  survey_volume,
  survey_size
};
enum { sample_fluid, sample_wall, sample_velocity, sample_excess = sample_velocity + 3, sample_size };

/// Cells in a row that share a flag for "a wall is within reach", as a power of two.
enum { flag_shift = 3 };
/// The entries in the table of a plane wall's friction.
enum { wall_profile_size = 33 };
/// An entry of a list of neighbours has so many bits for its row, and the others for its particle. Those of
/// so many particles lie side by side.
enum { entry_row_bits = 7, most_listed_reach = 3, most_listed_quads = 255, list_width = 32 };
