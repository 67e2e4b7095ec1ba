// Cells, and the walk over a particle's neighbours. Cells are short along x, and those of a row follow each
// other in memory, so the candidates in a row are one run that is cut to the sphere around the particle.
//
// A particle's place is its offset in its cell and that cell's index along x; its key is the cell's number.

#define SPH_TABLES FL_GLOBAL const int *layout, FL_GLOBAL const scalar *numbers
#define IS_PERIODIC(axis) (SPH_PERIODIC >> (axis)&1)

typedef struct {
  scalar offset[3];
  int cell[3];
} Spot;

FL_INLINE int cell_count(FL_GLOBAL const int* layout) { return layout[0] * layout[1] * layout[2]; }

FL_INLINE int layer_of(FL_GLOBAL const int* layout, unsigned key) {
  const unsigned stride = layout[layout_slab_stride];
  return (stride == 1 ? key : key / stride) % (unsigned)layout[layout_slab_cells];
}

/// What lies beyond the cells counts as the core.
FL_INLINE int zone_of(FL_GLOBAL const int* layout, unsigned key) {
  return SPH_SPLIT && key < (unsigned)cell_count(layout) ? layout[layout_zones + layer_of(layout, key)]
                                                         : zone_core;
}

FL_INLINE Spot spot_of(FL_GLOBAL const int* layout, Quad place, unsigned key) {
  const unsigned row = key / layout[0];
  const Spot spot = {{place.x, place.y, place.z},
                     {(int)place.w, (int)(row % layout[1]), (int)(row / layout[1])}};
  return spot;
}

FL_INLINE scalar coordinate_of(FL_GLOBAL const scalar* numbers, Spot spot, int axis) {
  return spot.cell[axis] * numbers[number_cell + axis] + spot.offset[axis];
}

FL_INLINE int wrapped(int cell, int cells) {
  return cell >= 0 && cell < cells ? cell : (cell % cells + cells) % cells;
}

/// Whether a wall in this cell lies in a zone up to `last_zone`, and may have fluid within reach. Otherwise
/// one rank would have all the work of a dry beach.
FL_INLINE int is_at_work(FL_GLOBAL const int* layout, unsigned key, int last_zone) {
  if (key >= (unsigned)cell_count(layout)) return 0;
  if (!SPH_SPLIT) return 1;
  FL_GLOBAL const int* const entry = layout + layout_zones + layer_of(layout, key);
  return entry[layout[layout_slab_cells]] != layer_dry && *entry <= last_zone;
}

FL_INLINE int clamped(int cell, int cells) {
  const int above = cell < 0 ? 0 : cell;
  return above < cells ? above : cells;
}

/// Stores a spot whose offset may have left its cell. Beyond the bounds at `numbers + bounds`, its key is the
/// number of cells, which sorts it to the end.
FL_INLINE void settle(SPH_TABLES, Spot spot, int bounds, int is_kept, FL_GLOBAL scalar* places, int stride,
                      FL_GLOBAL unsigned* keys, int i) {
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (axis == 2 && SPH_PLANAR) continue;
    const scalar at = coordinate_of(numbers, spot, axis);
    is_kept = is_kept && at >= numbers[bounds + axis] && at <= numbers[bounds + 3 + axis];
    const scalar moved = is_kept ? floor(spot.offset[axis] * numbers[number_per_cell + axis]) : 0;
    spot.offset[axis] = is_kept ? spot.offset[axis] - moved * numbers[number_cell + axis] : 0;
    spot.cell[axis] = wrapped(spot.cell[axis] + (int)moved, layout[axis]);
  }
  store_quad(places, stride, i,
             quad_of(spot.offset[0], spot.offset[1], spot.offset[2], (scalar)spot.cell[0]));
  keys[i] =
      is_kept ? (spot.cell[2] * layout[1] + spot.cell[1]) * layout[0] + spot.cell[0] : cell_count(layout);
}

/// Cells or particles from `at` up to `end`, and the walking particle's place as seen from their row.
typedef struct {
  int at, end;
  scalar cell, y, z;
} Run;

/// The period along x in which the point `by` from the particle lies.
FL_INLINE int image_at(SPH_TABLES, Spot own, scalar by) {
  if (!IS_PERIODIC(0)) return 0;
  return (int)floor((own.cell[0] + (own.offset[0] + by) * numbers[number_per_cell]) / layout[0]);
}

FL_INLINE Run cells_in_row(SPH_TABLES, Spot own, int j, int k, int image) {
  const int cell = own.cell[0] - image * layout[0];
  Run run = {0, 0, (scalar)cell, own.offset[1] - j * numbers[number_cell + 1],
             own.offset[2] - k * numbers[number_cell + 2]};
  const scalar gap_y = j == 0 ? 0 : j > 0 ? run.y : run.y - numbers[number_cell + 1];
  const scalar gap_z = k == 0 ? 0 : k > 0 ? run.z : run.z - numbers[number_cell + 2];
  const scalar left = 1 - gap_y * gap_y - gap_z * gap_z;
  const int y = IS_PERIODIC(1) ? wrapped(own.cell[1] + j, layout[1]) : own.cell[1] + j;
  const int z = IS_PERIODIC(2) ? wrapped(own.cell[2] + k, layout[2]) : own.cell[2] + k;
  const int is_near = (left > 0) & ((unsigned)y < (unsigned)layout[1]) & ((unsigned)z < (unsigned)layout[2]);
  const scalar reach = quick_sqrt(fabs(left));
  const int low = cell + (int)floor((own.offset[0] - reach) * numbers[number_per_cell]);
  const int high = cell + (int)floor((own.offset[0] + reach) * numbers[number_per_cell]) + 1;
  const int row = (z * layout[1] + y) * layout[0];
  run.at = (row + clamped(low, layout[0])) & -is_near;
  run.end = (row + clamped(high, layout[0])) & -is_near;
  return run;
}

FL_INLINE Run particles_in(Run run, FL_GLOBAL const int* starts) {
  run.at = starts[run.at];
  run.end = starts[run.end];
  return run;
}

#define FOR_EACH_ROW(own)                                                                                    \
  for (int first_image = image_at(layout, numbers, own, -1), last_image = image_at(layout, numbers, own, 1), \
           reach = SPH_REACH, k = SPH_PLANAR ? 0 : -reach;                                                   \
       k <= (SPH_PLANAR ? 0 : reach); ++k)                                                                   \
    for (int j = -reach; j <= reach; ++j)                                                                    \
      for (int image = first_image; image <= last_image; ++image)

// The body of FOR_EACH_NEIGHBOR sees `run`. It meets the particle itself, and others out of reach, where the
// kernels vanish.
#ifdef SPH_ON_LANES
/// All runs are found first and then walked in one loop, which leaves the processor one branch to guess.
struct Walk {
  // A period has at least 3 spacings and the support at most 7.3, which bounds the rows and the images.
  Run runs[7 * 7 * 6 + 1];
  int count, index = 0, at;

  [[gnu::always_inline]] Walk(SPH_TABLES, Spot own, const int* starts) {
    // Empty runs are dropped afterwards, so that no row waits for the one before it.
    int rows = 0, kept = 0;
    FOR_EACH_ROW(own) runs[rows++] = particles_in(cells_in_row(layout, numbers, own, j, k, image), starts);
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
#define FOR_EACH_NEIGHBOR(own, starts)                                                   \
  for (Walk walk(layout, numbers, own, starts); walk.index < walk.count; walk.advance()) \
    if (const Run run = walk.run(); true)
#else
#define FOR_EACH_NEIGHBOR(own, starts)                                                                    \
  FOR_EACH_ROW(own)                                                                                       \
  for (Run run = particles_in(cells_in_row(layout, numbers, own, j, k, image), starts); run.at < run.end; \
       ++run.at)
#endif

/// From the neighbours at the head of a run to the particle, with the squared distance as `w`.
FL_INLINE Quads separation(Spot own, Run run, scalar cell_length, FL_GLOBAL const scalar* places,
                           int stride) {
  const Quads other = load_quads(places, stride, run.at);
  const real x = (run.cell - other.w) * cell_length + (own.offset[0] - other.x), y = run.y - other.y,
             z = run.z - other.z;
  const Quads apart = {x, y, z, FL_CONSTANT(1e-12) + BEYOND(run.end - run.at) + x * x + y * y + z * z};
  return apart;
}

FL_KERNEL void gather_particles(int count, int stride, FL_GLOBAL const int* order,
                                FL_GLOBAL const scalar* places, FL_GLOBAL const scalar* motions,
                                FL_GLOBAL const int* ids, FL_GLOBAL scalar* new_places,
                                FL_GLOBAL scalar* new_motions, FL_GLOBAL int* new_ids) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  const int from = order[i];
  store_quad(new_places, stride, i, load_quad(places, stride, from));
  store_quad(new_motions, stride, i, load_quad(motions, stride, from));
  if (ids) new_ids[i] = ids[from];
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
