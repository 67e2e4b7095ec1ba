// Cells, and the walk over a particle's neighbours. Cells are short along x, and those of a row follow each
// other in memory, so the candidates in a row are one run that is cut to the sphere around the particle.

// A GPU has these options as definitions; cpu/sph_simd.cpp takes them from the parameters.

FL_INLINE int is_periodic(const CellLayout* cells, int axis) { return SPH_PERIODIC >> axis & 1; }
FL_INLINE int is_split(const CellLayout* cells) { return SPH_SPLIT; }
FL_INLINE int is_cubic_spline(const Physics* physics) { return SPH_CUBIC; }
FL_INLINE int is_shifted(const Physics* physics) { return SPH_SHIFTING; }

typedef struct {
  scalar offset[3];
  int cell[3];
} Position;

/// It is also the key of what has left the cells, which sorts that to the end. What is lost has the next one.
FL_INLINE unsigned cell_count(const CellLayout* cells) {
  return cells->count[0] * cells->count[1] * cells->count[2];
}

FL_INLINE int layer_of(const CellLayout* cells, unsigned key) {
  const unsigned stride = cells->layers.stride;
  return (stride == 1 ? key : key / stride) % (unsigned)cells->layers.count;
}

/// What lies beyond the cells counts as the interior.
FL_INLINE int zone_of(const CellLayout* cells, unsigned key) {
  return is_split(cells) && key < cell_count(cells)
             ? cells->layers.zones[cells->layers.rank * cells->layers.count + layer_of(cells, key)]
             : zone_interior;
}

FL_INLINE int takes_particle(const CellLayout* cells, const Step* step, int64 i) {
  return !is_split(cells) || (step->zones[i] >= step->first_zone && step->zones[i] <= step->last_zone);
}

FL_INLINE Position position_at(const CellLayout* cells, Vec4 place, unsigned key) {
  const unsigned row = key / cells->count[0];
  const Position position = {{place.x, place.y, place.z},
                             {(int)place.w, (int)(SPH_PLANAR ? row : row % cells->count[1]),
                              SPH_PLANAR ? 0 : (int)(row / cells->count[1])}};
  return position;
}

FL_INLINE Position position_of(const CellLayout* cells, const ParticleArrays* particles, int64 i) {
  return position_at(cells, load_vec4(particles->places, particles->stride, i), particles->keys[i]);
}

FL_INLINE scalar coordinate_of(const CellLayout* cells, Position position, int axis) {
  return position.cell[axis] * cells->edge[axis] + position.offset[axis];
}

FL_INLINE int wrapped(int cell, int count) {
  return cell >= 0 && cell < count ? cell : (cell % count + count) % count;
}

FL_INLINE int clamped(int cell, int count) {
  const int above = cell < 0 ? 0 : cell;
  return above < count ? above : count;
}

FL_INLINE int is_within(const CellLayout* cells, const Limits* limits, Position position) {
  int is_inside = 1;
  FL_UNROLL
  for (int axis = 0; axis < (SPH_PLANAR ? 2 : 3); ++axis) {
    const scalar at = coordinate_of(cells, position, axis);
    is_inside = is_inside && at >= limits->low[axis] && at <= limits->high[axis];
  }
  return is_inside;
}

/// The same position, with its offset within its cell.
FL_INLINE Position settled(const CellLayout* cells, Position position) {
  FL_UNROLL
  for (int axis = 0; axis < (SPH_PLANAR ? 2 : 3); ++axis) {
    const scalar moved = floor(position.offset[axis] * cells->per_edge[axis]);
    position.offset[axis] -= moved * cells->edge[axis];
    position.cell[axis] = wrapped(position.cell[axis] + (int)moved, cells->count[axis]);
  }
  return position;
}

FL_INLINE Position position_from(Vec4 point) {
  const Position position = {{point.x, point.y, point.z}, {0, 0, 0}};
  return position;
}

FL_INLINE Position moved_by(Position position, scalar factor, Vec4 way) {
  position.offset[0] += factor * way.x;
  position.offset[1] += factor * way.y;
  position.offset[2] += factor * way.z;
  return position;
}

FL_INLINE Vec4 place_of(Position position) {
  return vec4_of(position.offset[0], position.offset[1], position.offset[2], (scalar)position.cell[0]);
}

FL_INLINE unsigned key_of(const CellLayout* cells, Position position) {
  return (position.cell[2] * cells->count[1] + position.cell[1]) * cells->count[0] + position.cell[0];
}

/// Cells or particles from `at` up to `end`, and the walking particle's place as seen from their row.
typedef struct {
  int at, end;
  scalar cell, y, z;
} Run;

/// The period along x in which the point `by` from the particle lies.
FL_INLINE int image_at(const CellLayout* cells, Position own, scalar by) {
  if (!is_periodic(cells, 0)) return 0;
  return (int)floor((own.cell[0] + (own.offset[0] + by) * cells->per_edge[0]) / cells->count[0]);
}

/// An empty run in the row that lies `j` and `k` rows from the particle's own.
FL_INLINE Run row_from(const CellLayout* cells, Position own, int j, int k, int image) {
  const Run run = {0, 0, (scalar)(own.cell[0] - image * cells->count[0]), own.offset[1] - j * cells->edge[1],
                   own.offset[2] - k * cells->edge[2]};
  return run;
}

FL_INLINE Run cells_in_row(const CellLayout* cells, Position own, int j, int k, int image) {
  const int nx = cells->count[0], ny = cells->count[1], nz = cells->count[2], cell = own.cell[0] - image * nx;
  Run run = row_from(cells, own, j, k, image);
  const scalar gap_y = j == 0 ? 0 : j > 0 ? run.y : run.y - cells->edge[1];
  const scalar gap_z = k == 0 ? 0 : k > 0 ? run.z : run.z - cells->edge[2];
  const scalar left = 1 - gap_y * gap_y - gap_z * gap_z;
  const int y = is_periodic(cells, 1) ? wrapped(own.cell[1] + j, ny) : own.cell[1] + j;
  const int z = is_periodic(cells, 2) ? wrapped(own.cell[2] + k, nz) : own.cell[2] + k;
  const int is_near = (left > 0) & ((unsigned)y < (unsigned)ny) & ((unsigned)z < (unsigned)nz);
  const scalar reach = quick_sqrt(fabs(left));
  const int low = cell + (int)floor((own.offset[0] - reach) * cells->per_edge[0]);
  const int high = cell + (int)floor((own.offset[0] + reach) * cells->per_edge[0]) + 1;
  const int row = (z * ny + y) * nx;
  run.at = (row + clamped(low, nx)) & -is_near;
  run.end = (row + clamped(high, nx)) & -is_near;
  return run;
}

FL_INLINE Run particles_in(Run run, FL_GLOBAL const int* starts) {
  run.at = starts[run.at];
  run.end = starts[run.end];
  return run;
}

FL_INLINE int rows_along(const CellLayout* cells, int axis) {
  return axis == 2 && SPH_PLANAR ? 0 : SPH_REACH;
}

#define FOR_EACH_ROW(cells, own)                                                         \
  for (int first_image = image_at(cells, own, -1), last_image = image_at(cells, own, 1), \
           k = -rows_along(cells, 2);                                                    \
       k <= rows_along(cells, 2); ++k)                                                   \
    for (int j = -rows_along(cells, 1); j <= rows_along(cells, 1); ++j)                  \
      for (int image = first_image; image <= last_image; ++image)

// The body of FOR_EACH_NEIGHBOR sees `run`. It meets the particle itself, and others out of reach, where the
// kernels vanish.
#ifdef SPH_ON_LANES
/// All runs are found first and then walked in one loop, which leaves the processor one branch to guess.
struct Walk {
  // A period has at least 3 spacings and the support at most 7.3, which bounds the rows and the images.
  Run runs[7 * 7 * 6 + 1];
  int count, index = 0, at;

  [[gnu::always_inline]] Walk(const CellLayout* cells, Position own, const int* starts) {
    // Empty runs are dropped afterwards, so that no row waits for the one before it.
    int rows = 0, kept = 0;
    FOR_EACH_ROW(cells, own) runs[rows++] = particles_in(cells_in_row(cells, own, j, k, image), starts);
    for (int row = 0; row < rows; ++row) {
      const Run run = runs[row];
      runs[kept] = run;
      kept += run.at < run.end;
    }
    count = kept;
    runs[count].at = 0;
    at = runs[0].at;
  }
  [[gnu::always_inline]] void advance() {
    const int is_over = at + FL_LANES >= runs[index].end, next = runs[index + 1].at;
    at += FL_LANES + ((next - at - FL_LANES) & -is_over);
    index += is_over;
  }
  [[nodiscard]] [[gnu::always_inline]] Run run() const {
    return {at, runs[index].end, runs[index].cell, runs[index].y, runs[index].z};
  }
};
#define FOR_EACH_NEIGHBOR(cells, own, particles)                                            \
  for (Walk walk(cells, own, (particles)->starts); walk.index < walk.count; walk.advance()) \
    if (const Run run = walk.run(); true)
#else
#define FOR_EACH_NEIGHBOR(cells, own, particles)                                                             \
  FOR_EACH_ROW(cells, own)                                                                                   \
  for (Run run = particles_in(cells_in_row(cells, own, j, k, image), (particles)->starts); run.at < run.end; \
       ++run.at)
#endif

/// With the squared distance, which is out of reach past the run's end. It is never zero, as a particle also
/// divides by that from itself.
FL_INLINE Real4 measured(Run run, real x, real y, real z) {
  Real4 r = {x, y, z, FL_CONSTANT(1e-12) + BEYOND(run.end - run.at) + x * x + y * y};
  if (!SPH_PLANAR) r.w += z * z;
  return r;
}

/// From the neighbours at the head of a run to the particle.
FL_INLINE Real4 separation(const CellLayout* cells, Position own, const ParticleArrays* particles, Run run) {
  const Real4 other = load_real4(particles->places, particles->stride, run.at);
  return measured(run, (run.cell - other.w) * cells->edge[0] + (own.offset[0] - other.x), run.y - other.y,
                  run.z - other.z);
}

/// Half a step ago. Those out of reach stay so, as not every device would have found them.
FL_INLINE Real4 separation_before(Real4 r, scalar half_step, Real4 u) {
  accumulate(&r, -half_step, u);
  r.w = choose_by_sign(r.w - 1, FL_CONSTANT(1e-12) + dot_of_lanes(r, r), r.w);
  return r;
}

FL_INLINE real volumes_in(const ParticleArrays* particles, Run run) {
  return load_fourth(particles->accelerations, particles->stride, run.at);
}

FL_INLINE Real4 motions_in(const ParticleArrays* particles, Run run) {
  return load_real4(particles->motions, particles->stride, run.at);
}

FL_INLINE real weight_at(const Physics* physics, Real4 r) {
  return smoothing_weight(is_cubic_spline(physics), r.w * quick_inverse_sqrt(r.w));
}

FL_INLINE real slope_at(const Physics* physics, Real4 r) {
  const real per_q = quick_inverse_sqrt(r.w);
  return smoothing_slope(is_cubic_spline(physics), r.w * per_q, per_q);
}

FL_INLINE int is_near(const WallSet* walls, unsigned key) {
  return walls->particles.count > 0 && walls->is_near[key >> flag_shift];
}

FL_KERNEL void gather_particles(FL_PARAMETER(ParticleArrays, from), FL_GLOBAL const int* order,
                                FL_PARAMETER(ParticleArrays, to)) {
  FL_UNPACK(ParticleArrays, from);
  FL_UNPACK(ParticleArrays, to);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= from.count) return;
  const int source = order[i];
  store_vec4(to.places, from.stride, i, load_vec4(from.places, from.stride, source));
  store_vec4(to.motions, from.stride, i, load_vec4(from.motions, from.stride, source));
  store_vec4(to.accelerations, from.stride, i, load_vec4(from.accelerations, from.stride, source));
  to.ids[i] = from.ids[source];
}

/// The first particle of each of `cells`, from sorted keys. An item takes `run` cells or, with `spans`, one
/// of `cells` pairs of a first cell and an end.
FL_KERNEL void find_starts(int cells, int run, FL_GLOBAL const int* spans, int count,
                           FL_GLOBAL const unsigned* keys, FL_GLOBAL int* starts) {
  const int64 item = FL_GLOBAL_ID(0);
  if ((spans ? item : item * run) >= cells) return;
  const int64 first = spans ? spans[2 * item] : item * run, end = spans                 ? spans[2 * item + 1]
                                                                  : first + run < cells ? first + run
                                                                                        : cells;
  int at = 0;
  for (int length = count + 1; length > 1; length -= length / 2)
    at += keys[at + length / 2 - 1] < first ? length / 2 : 0;
  for (int64 cell = first; cell < end; ++cell) {
    while (at < count && keys[at] < cell) ++at;
    starts[cell] = at;
  }
}
