// Lists of neighbours, for devices that give each particle a thread. Of the candidates in a row of cells half
// are out of reach, and the threads of a warp wait for the longest row. So a step walks the rows once, with
// little to do for a candidate, and its two sums follow the list.
//
// An entry has its row in the lowest bits: three each for j and k, and one for the image along x. Four
// entries make a quad, which is one load. A list has the fluid, the fixed walls and the moving walls, and a
// byte of `ends` tells where each ends. That is 0 for a particle whose neighbours did not fit, and which so
// walks.

enum { listed_fluid, listed_fixed, listed_moving };

#ifdef SPH_ON_LANES
#define WITH_EACH_LISTED(cells, own, particles, lists, i, part, statement) \
  FOR_EACH_NEIGHBOR(cells, own, particles) statement
#else
typedef struct __attribute__((aligned(16))) {
  unsigned entries[4];
} Quad;

FL_INLINE FL_GLOBAL Quad* list_of(const Lists* lists, unsigned i) {
  return (FL_GLOBAL Quad*)lists->quads + (int64)(i / list_width) * lists->capacity * list_width +
         i % list_width;
}

FL_INLINE Run run_of(const CellLayout* cells, Position own, unsigned entry) {
  const int j = (int)(entry & 7) - most_listed_reach, k = (int)(entry >> 3 & 7) - most_listed_reach;
  const int image = is_periodic(cells, 0) ? image_at(cells, own, -1) + (int)(entry >> 6 & 1) : 0;
  Run run = row_from(cells, own, j, k, image);
  run.at = entry >> entry_row_bits;
  return run;
}

/// As FOR_EACH_NEIGHBOR, for the fluid particle `i` and a part of its list.
#define WITH_EACH_LISTED(cells, own, particles, lists, i, part, statement)       \
  do {                                                                           \
    const unsigned ends = (lists)->capacity > 0 ? (lists)->ends[i] : 0;          \
    if (ends == 0) {                                                             \
      FOR_EACH_NEIGHBOR(cells, own, particles) statement;                        \
      break;                                                                     \
    }                                                                            \
    const int first = ends << 8 >> 8 * (part)&255, end = ends >> 8 * (part)&255; \
    FL_GLOBAL const Quad* ahead = list_of(lists, i) + first * list_width;        \
    Quad next = *ahead;                                                          \
    for (int left = end - first; left > 0; --left) {                             \
      const Quad quad = next;                                                    \
      next = *(ahead += list_width);                                             \
      FL_UNROLL                                                                  \
      for (int n = 0; n < 4; ++n) {                                              \
        const Run run = run_of(cells, own, quad.entries[n]);                     \
        statement;                                                               \
      }                                                                          \
    }                                                                            \
  } while (0)

typedef struct {
  FL_GLOBAL Quad* list;
  int count, capacity;  ///< in entries
  Quad last;
} ListWriter;

FL_INLINE void append_entry(ListWriter* writer, unsigned entry) {
  FL_UNROLL
  for (int n = 0; n < 3; ++n) writer->last.entries[n] = writer->last.entries[n + 1];
  writer->last.entries[3] = entry;
  if ((++writer->count & 3) == 0 && writer->count <= writer->capacity)
    writer->list[(writer->count - 4) * (list_width / 4)] = writer->last;
}

/// 0, -1, 1, -2 and so on. The middle rows are about as full for all particles of a cell, and so are two
/// opposite ones together. In this order the threads of a warp stay near each other in memory.
FL_INLINE int outward(int n) { return n & 1 ? -(n + 1) / 2 : n / 2; }

FL_INLINE void list_part(ListWriter* writer, const CellLayout* cells, Position own,
                         const ParticleArrays* particles) {
  const int first_image = image_at(cells, own, -1), last_image = image_at(cells, own, 1);
  for (int plane = 0; plane <= 2 * rows_along(cells, 2); ++plane)
    for (int line = 0; line <= 2 * rows_along(cells, 1); ++line)
      for (int image = first_image; image <= last_image; ++image) {
        const int j = outward(line), k = outward(plane);
        const unsigned row =
            (j + most_listed_reach) | (k + most_listed_reach) << 3 | (image - first_image) << 6;
        for (Run run = particles_in(cells_in_row(cells, own, j, k, image), particles->starts);
             run.at < run.end;) {
          unsigned found = 0;
#pragma unroll 2
          for (const int end = min(run.end, run.at + 32); run.at < end; ++run.at)
            found += found + (separation(cells, own, particles, run).w < 1);
          while (found != 0) {
            const int back = highest_bit(found);
            found ^= 1U << back;
            append_entry(writer, (unsigned)(run.at - 1 - back) << entry_row_bits | row);
          }
        }
      }
  // The last row that three bits can name is out of reach.
  while ((writer->count & 3) != 0) append_entry(writer, writer->last.entries[3] | 7);
}

FL_KERNEL void FL_GROUP_LIMIT(128, 12)
    list_neighbors(FL_PARAMETER(Flow, flow), FL_PARAMETER(Step, step), FL_PARAMETER(Lists, lists)) {
  FL_UNPACK(Flow, flow);
  FL_UNPACK(Step, step);
  FL_UNPACK(Lists, lists);
  const int64 i = FL_GLOBAL_ID(0);
  const CellLayout* const cells = &flow.cells;
  if (i >= flow.fluid.count || flow.fluid.keys[i] >= cell_count(cells) || !takes_particle(cells, &step, i))
    return;
  const Position own = position_of(cells, &flow.fluid, i);
  ListWriter writer = {list_of(&lists, i), 0, 4 * lists.capacity, {{0, 0, 0, 0}}};
  list_part(&writer, cells, own, &flow.fluid);
  unsigned ends = writer.count / 4;
  if (is_near(&flow.fixed, flow.fluid.keys[i])) list_part(&writer, cells, own, &flow.fixed.particles);
  ends |= writer.count / 4 << 8;
  if (is_near(&flow.moving, flow.fluid.keys[i])) list_part(&writer, cells, own, &flow.moving.particles);
  ends |= writer.count / 4 << 16;
  const int fits = writer.count <= writer.capacity && image_at(cells, own, 1) <= image_at(cells, own, -1) + 1;
  lists.ends[i] = fits ? ends : 0;
}
#endif
