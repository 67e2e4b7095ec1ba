// Potentials, their gradients and far fields. A work item sums one chunk of the sources at one point, and the
// host adds the chunks. On the CPU the lanes run over sources. Needs HAS_GRADIENT.

enum { OUTPUTS = HAS_GRADIENT ? 4 : 1 };

/// Adds the field at d = x - y of a single and a double layer source with the normal n; `normal_distance` is
/// n . d.
FL_INLINE void add_source(Value sums[OUTPUTS], const real d[3], const real n[3], real normal_distance,
                          Value single, Value dual, Wave wave) {
  const Green green = green_at(length_squared(d[0], d[1], d[2]), wave);
  const Value dual_slope = product(dual, green_slope(green));
  add_product(&sums[0], single, green.value);
  add_scaled(&sums[0], -normal_distance, dual_slope);
  if (!HAS_GRADIENT) return;
  Value radial = product(single, green_slope(green));
  add_product(&radial, scaled(-normal_distance, dual), green_curvature(green, wave));
  FL_UNROLL
  for (int axis = 0; axis + 1 < OUTPUTS; ++axis) {
    add_scaled(&sums[axis + 1], d[axis], radial);
    add_scaled(&sums[axis + 1], -n[axis], dual_slope);
  }
}

/// One of the four strengths of a panel at the nodes of a face.
FL_INLINE real strength_at(FL_GLOBAL const scalar* panel, int which, const Face* face, Nodes nodes) {
  const Point corners = make_point(panel[PANEL_STRENGTHS + which], panel[PANEL_STRENGTHS + 4 + which],
                                   panel[PANEL_STRENGTHS + 8 + which]);
  return face->fraction * nodes.weight *
         (point_dot(corners, face->weights[0]) + nodes.s * point_dot(corners, face->weights[1]) +
          nodes.st * point_dot(corners, face->weights[2]));
}

/// `target` has three coordinates and their three remainders.
FL_FUNCTION void add_near_panel(Value sums[OUTPUTS], FL_GLOBAL const scalar* target,
                                FL_GLOBAL const scalar* panel, FL_GLOBAL const scalar* settings,
                                SquareRules rules) {
  Point corners[3];
  load_corners(corners, panel, panel);
  const Point x = exact_difference(target, 3, panel, 9), normal = load_point(panel + PANEL_NORMAL);
  const scalar size = larger(point_length(corners[1]), point_length(corners[2]));
  const scalar smallest = size * (sizeof(scalar) == 8 ? FL_CONSTANT(1e-9) : FL_CONSTANT(1e-5));
  const scalar normal_distance = fabs(point_dot(x, normal)) < smallest ? 0 : point_dot(x, normal);
  const Wave wave = load_wave(settings);
  // Close to the panel, the gradient of a double layer is a small difference of large parts.
  const Criteria criteria = {settings[SETTING_CELL_TOLERANCE],
                             HAS_GRADIENT ? size : smallest * FL_CONSTANT(1e-3),
                             smallest,
                             wave_magnitude(wave),
                             wave.decay,
                             1,
                             0,
                             0,
                             size};
  const Point at_target[3] = {x, x, x};
  const Face point = face_part(at_target, 1, 0);
  const real n[3] = {normal.x, normal.y, normal.z};
  for (int part = 0; part < 2; ++part) {
    const Face face = face_part(corners, 7, part);
    if (face.fraction <= 0) continue;
    const Point from = point_difference(x, face.apex);
    Walk walk;
    start_walk(&walk);
    do {
      int orders[4];
      if (!enter_leaf(&walk, &point, &face, &criteria, orders)) continue;  // the speck that the point lies on
      const SquareRule rule = square_rule(rules, tensor_rule(orders[2], orders[3]));
      for (int q = 0; q < rule.count; q += FL_LANES) {
        const Nodes nodes = nodes_in(rule, q, &walk.cell, 2, 2);
        const real d[3] = {from.x - nodes.s * face.along.x - nodes.st * face.across.x,
                           from.y - nodes.s * face.along.y - nodes.st * face.across.y,
                           from.z - nodes.s * face.along.z - nodes.st * face.across.z};
        add_source(sums, d, n, normal_distance,
                   make_value(strength_at(panel, 0, &face, nodes), strength_at(panel, 1, &face, nodes)),
                   make_value(strength_at(panel, 2, &face, nodes), strength_at(panel, 3, &face, nodes)),
                   wave);
      }
    } while (leave_cell(&walk));
  }
}

/// The sources from `first` on, one in each lane.
typedef struct {
  real position[3], normal[3];
  Value single, dual;
} Sources;

FL_INLINE real source_field(LayerSources sources, int first, int field) {
  return FL_LOAD_LANES(sources.fields + (int64)field * sources.count + first);
}

FL_INLINE Sources load_sources(LayerSources sources, int first) {
  Sources loaded;
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    loaded.position[axis] = source_field(sources, first, SOURCE_POSITION + axis);
    loaded.normal[axis] = source_field(sources, first, SOURCE_NORMAL + axis);
  }
  loaded.single = make_value(source_field(sources, first, SOURCE_STRENGTHS),
                             source_field(sources, first, SOURCE_STRENGTHS + 1));
  loaded.dual = make_value(source_field(sources, first, SOURCE_STRENGTHS + 2),
                           source_field(sources, first, SOURCE_STRENGTHS + 3));
  return loaded;
}

FL_INLINE void store_sums(FL_GLOBAL scalar* results, int64 slot, const Value sums[OUTPUTS]) {
  FL_UNROLL
  for (int k = 0; k < OUTPUTS; ++k) {
    results[(slot * OUTPUTS + k) * 2] = sum_lanes(sums[k].re);
    results[(slot * OUTPUTS + k) * 2 + 1] = sum_lanes(sums[k].im);
  }
}

/// The second axis of the grid runs over the chunks of the sources; or, where `near` is not null, each group
/// sums its own list of chunks.
FL_KERNEL void potential_at(FL_GLOBAL const scalar* settings, FL_PARAMETER(SquareRules, rules),
                            FL_PARAMETER(LayerSources, sources), FL_PARAMETER(IndexLists, near),
                            FL_PARAMETER(Targets, targets)) {
  FL_UNPACK(SquareRules, rules);
  FL_UNPACK(LayerSources, sources);
  FL_UNPACK(IndexLists, near);
  FL_UNPACK(Targets, targets);
  const int64 t = FL_GLOBAL_ID(0);
  if (t >= targets.count) return;
  FL_GLOBAL const scalar* const target = targets.points + 6 * t;
  const Wave wave = load_wave(settings);
  Value sums[OUTPUTS], near_sums[OUTPUTS];
  FL_UNROLL
  for (int k = 0; k < OUTPUTS; ++k) sums[k] = near_sums[k] = zero_value();
  const int begin = near.starts ? near.starts[FL_GROUP_ID(0)] : FL_GROUP_ID(1);
  const int end = near.starts ? near.starts[FL_GROUP_ID(0) + 1] : begin + 1;
  for (int listed = begin; listed < end; ++listed) {
    FL_GLOBAL const int* const chunk = sources.chunk_starts + (near.starts ? near.items[listed] : listed);
    for (int first = chunk[0]; first < chunk[1]; first += FL_LANES) {
      const Sources at = load_sources(sources, first);
      real d[3], clearance = -source_field(sources, first, SOURCE_REACH_SQUARED);
      FL_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const real from_center = target[axis] - source_field(sources, first, SOURCE_CENTER + axis);
        clearance += from_center * from_center;
        d[axis] = target[axis] - at.position[axis];
      }
      if (any_negative(clearance))
        for (int k = 0; k < FL_LANES; ++k)
          if (sources.panel_numbers[first + k] >= 0 && lane(clearance, k) < 0)
            add_near_panel(near_sums, target,
                           sources.panels + (int64)sources.panel_numbers[first + k] * PANEL_SIZE, settings,
                           rules);
      const real keep = choose_by_sign(clearance, (real)FL_CONSTANT(0), (real)FL_CONSTANT(1));
      d[0] = choose_by_sign(clearance, (real)FL_CONSTANT(1), d[0]);  // keeps what is left out finite
      add_source(sums, d, at.normal, d[0] * at.normal[0] + d[1] * at.normal[1] + d[2] * at.normal[2],
                 scaled(keep, at.single), scaled(keep, at.dual), wave);
    }
  }
  FL_UNROLL
  for (int k = 0; k < OUTPUTS; ++k) add_scaled(&sums[k], FL_CONSTANT(1), near_sums[k]);
  store_sums(targets.results, (int64)FL_GROUP_ID(1) * targets.count + t, sums);
}

/// As `potential_at`, with unit directions for targets.
FL_KERNEL void far_field_at(FL_GLOBAL const scalar* settings, FL_PARAMETER(LayerSources, sources),
                            FL_PARAMETER(Targets, targets)) {
  FL_UNPACK(LayerSources, sources);
  FL_UNPACK(Targets, targets);
  const int64 t = FL_GLOBAL_ID(0);
  if (t >= targets.count) return;
  const Point direction = load_point(targets.points + 6 * t);
  const Wave wave = load_wave(settings);
  Value sums[OUTPUTS];
  FL_UNROLL
  for (int k = 0; k < OUTPUTS; ++k) sums[k] = zero_value();
  for (int first = sources.chunk_starts[FL_GROUP_ID(1)]; first < sources.chunk_starts[FL_GROUP_ID(1) + 1];
       first += FL_LANES) {
    Sources at = load_sources(sources, first);
    const real ahead =
        direction.x * at.position[0] + direction.y * at.position[1] + direction.z * at.position[2];
    const real facing = direction.x * at.normal[0] + direction.y * at.normal[1] + direction.z * at.normal[2];
    add_product(&at.single, make_value(wave.decay * facing, -wave.wavenumber * facing),
                at.dual);  // -i k n . direction
    add_product(&sums[0], at.single, travelled(FL_CONSTANT(1), -ahead, wave));
  }
  store_sums(targets.results, (int64)FL_GROUP_ID(1) * targets.count + t, sums);
}
