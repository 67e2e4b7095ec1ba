// What a work item is on a GPU; cpu/rows_simd.cpp has the same for the CPU.
//
// A group takes a batch. Its first axis runs along a row, and its second over DG_WORKERS that divide the
// rows. The tables are constants, which unrolled loops fold into the instructions.

#define DG_ROW (2 * DG_LANES)
#define DG_SLOT FL_LOCAL_ID(0)
#define DG_WORKER FL_LOCAL_ID(1)
#define DG_BLOCK point_padding
#define DG_MOST(count) DG_COUNT(count)
#define DG_COUNT(count) DG_COUNT_##count
#define DG_BEGIN(order) DG_TABLE const Tables* const tables = &tables_of_order
/// Local memory of so many rows, which lie DG_PITCH apart.
#define DG_SHARED(name, rows)              \
  FL_LOCAL real name##_all[(rows)*DG_ROW]; \
  FL_LOCAL_POINTER real* const name = name##_all + DG_SLOT
#define DG_PITCH DG_ROW
/// Whether to fetch the next batch, and the rows that will be written, early. Here other groups hide those
/// waits.
#define DG_LOOKS_AHEAD 0
/// Coefficients that a worker updates at a time. It divides their number.
#define DG_RUN (DG_COUNT(nodes) % 5 == 0 ? 5 : DG_COUNT(nodes) % 7 == 0 ? 7 : 1)

#if DG_UNROLLS
#define DG_UNROLL FL_UNROLL
#else
#define DG_UNROLL
#endif

#ifdef __OPENCL_VERSION__
#define DG_TABLE __constant
__constant Tables tables_of_order = DG_TABLES;
#else
#define DG_TABLE
static __device__ const Tables tables_of_order = DG_TABLES;
#endif

/// E and H of one element.
#if FL_DOUBLE
typedef double2 Pair;
#else
typedef float2 Pair;
#endif

FL_INLINE Pair load_pair(FL_GLOBAL const scalar* address) { return *(FL_GLOBAL const Pair*)address; }
FL_INLINE Pair pair_difference(Pair a, Pair b) {
  a.x -= b.x;
  a.y -= b.y;
  return a;
}
FL_INLINE real own_of(Pair pair) { return DG_SLOT % 2 == 0 ? pair.x : pair.y; }
FL_INLINE real other_of(Pair pair) { return DG_SLOT % 2 == 0 ? pair.y : pair.x; }

// These take the start of a row.
FL_INLINE real load_own(FL_GLOBAL const scalar* row) { return row[DG_SLOT]; }
FL_INLINE real load_other(FL_GLOBAL const scalar* row) { return row[DG_SLOT ^ 1]; }
FL_INLINE Pair load_both(FL_GLOBAL const scalar* row) { return load_pair(row + (DG_SLOT & ~1)); }
FL_INLINE void store_own(FL_GLOBAL scalar* row, real value) { row[DG_SLOT] = value; }
/// From DG_LANES numbers, one for each element.
FL_INLINE real load_of_element(FL_GLOBAL const scalar* numbers) { return numbers[DG_SLOT / 2]; }
FL_INLINE real load_medium(FL_GLOBAL const scalar* media, FL_GLOBAL const int* kinds, int column) {
  return media[(kinds[DG_SLOT / 2] * medium_columns + column) * 2 + DG_SLOT % 2];
}

FL_INLINE void load_block(FL_GLOBAL const scalar* address, scalar* block) {
  FL_UNROLL
  for (int k = 0; k < DG_BLOCK; k += 2) {
    const Pair pair = load_pair(address + k);
    block[k] = pair.x;
    block[k + 1] = pair.y;
  }
}

/// Asks for one of some parts of a batch, which will soon be read.
FL_INLINE void prefetch_part(FL_GLOBAL const scalar* rows, int count, int part, int parts) {
#if FL_NVIDIA
  const int line = 128 / sizeof(scalar), size = count * DG_ROW,
            length = (size / line + parts - 1) / parts * line;
  FL_UNROLL
  for (int first = 0; first < length; first += DG_ROW * line) {
    const int at = first + DG_SLOT * line;
    if (at < length && part * length + at < size)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(rows + part * length + at));
  }
#endif
}

/// The other side of a face.
typedef struct {
  FL_GLOBAL const scalar* fields;
  int face;
} Beyond;

FL_INLINE void look_beyond(DG_TABLE const Tables* tables, FL_GLOBAL const scalar* fields,
                           FL_GLOBAL const int* links, Beyond* beyond) {
  const unsigned link = links[DG_SLOT / 2], slot = link / 4;
  beyond->fields = fields + (int64)(slot / DG_LANES) * (3 * DG_COUNT(nodes) * DG_ROW) + 2 * (slot % DG_LANES);
  beyond->face = link % 4;
}

/// The components along the face's two edges, of its coefficient n.
FL_INLINE void trace_beyond(DG_TABLE const Tables* tables, const Beyond* beyond, int n, Pair* trace) {
  FL_GLOBAL const scalar* const rows =
      beyond->fields + (tables->packed_face_nodes[n] >> 8 * beyond->face & 255) * (3 * DG_ROW);
  Pair start = {0, 0};
  if (beyond->face == 0) start = load_pair(rows);
  FL_UNROLL
  for (int edge = 0; edge < 2; ++edge)
    trace[edge] = pair_difference(load_pair(rows + edge_axis(beyond->face, edge) * DG_ROW), start);
}
