// Faces that carry a current: metal walls, lumped circuits and ports.
//
// The waves that reach a sheet would raise the tangential field u on it if it carried no current. Its filter
// turns u into the field that it has. To its elements it is an electric wall with that field behind it.

FL_INLINE void add_arriving_wave(const Elements* elements, FL_GLOBAL const scalar* fields, int face,
                                 FL_GLOBAL const scalar* metric, FL_GLOBAL const scalar* weights,
                                 real* open) {
  const int pitch = 2 * elements->lanes;
  real along[2][2], turned[2];
  FL_UNROLL
  for (int k = 0; k < 4; ++k)
    along[k / 2][k % 2] = fields[edge_axis(face, k % 2) * pitch + k / 2] - (face == 0 ? fields[k / 2] : 0);
  turn_in_face(metric, along[1], turned);
  FL_UNROLL
  for (int edge = 0; edge < 2; ++edge) open[edge] += weights[0] * along[0][edge] + weights[1] * turned[edge];
}

/// Of the two states of each section for each edge, from `at` on. Sets the filter's output.
FL_INLINE void advance_filter(const Stage* stage, FL_GLOBAL const scalar* entries, int sections,
                              FL_GLOBAL const scalar* fields, int64 at, const real* input, real* output) {
  output[0] = entries[sheet_direct] * input[0];
  output[1] = entries[sheet_direct] * input[1];
  for (int section = 0; section < sections; ++section, at += 4) {
    FL_GLOBAL const scalar* const own = entries + sheet_entries + section_entries * section;
    const real drives[2] = {own[section_first], own[section_zeroth]}, dampings[2] = {own[section_damping], 0},
               couplings[2] = {own[section_frequency], -own[section_frequency]};
    real held[4], next[4], residual[4];
    FL_UNROLL
    for (int k = 0; k < 4; ++k) held[k] = fields[at + k];
    FL_UNROLL
    for (int k = 0; k < 4; ++k)
      update_number(stage, held[k], stage->carry != 0 ? stage->residual[at + k] : 0,
                    stage->span * state_change(drives[k % 2], dampings[k % 2], couplings[k % 2], input[k / 2],
                                               held[k], held[k ^ 1]),
                    next + k, residual + k);
    FL_UNROLL
    for (int k = 0; k < 4; ++k) {
      stage->next[at + k] = next[k];
      if (stage->stores_residual) stage->residual[at + k] = residual[k];
    }
    output[0] += held[0];
    output[1] += held[2];
  }
}

/// A group takes a sheet, and its items share the coefficients. `fields` are those of the stage. A profile
/// has the two components that a wave adds to u, and then those that an impressed current takes off the
/// filter's input.
FL_KERNEL void update_sheets(FL_PARAMETER(Stage, stage), FL_PARAMETER(Elements, elements),
                             FL_PARAMETER(Work, work), FL_PARAMETER(Sheets, sheets),
                             FL_PARAMETER(SourceArrays, sources), int first_signal,
                             FL_GLOBAL scalar* fields) {
  FL_UNPACK(Stage, stage);
  FL_UNPACK(Elements, elements);
  FL_UNPACK(Work, work);
  FL_UNPACK(Sheets, sheets);
  FL_UNPACK(SourceArrays, sources);
  const int sheet = work.items[FL_GROUP_ID(0)], nodes = (elements.order + 1) * (elements.order + 2) / 2,
            pitch = 2 * elements.lanes;
  const int front = sheets.sides[2 * sheet], back = sheets.sides[2 * sheet + 1];
  FL_GLOBAL const scalar* const entries =
      sheets.entries + sheet * (sheet_entries + section_entries * sheets.sections);
  FL_GLOBAL const scalar* const metric = entries + sheet_metric;
  FL_GLOBAL scalar *const in_front = fields + index_in_fields(elements.lanes, elements.nodes, front / 4, 0),
                          *const behind = fields + index_in_fields(elements.lanes, elements.nodes,
                                                                   back < 0 ? 0 : back / 4, 0),
                          *const ghosts = fields + index_in_fields(elements.lanes, elements.nodes,
                                                                   sheets.first_slot + sheet, 0);
  if (stage.power > 0) set_level(&stage, elements.levels[front / 4 / elements.lanes]);
  for (int node = FL_LOCAL_ID(0); node < nodes; node += FL_GROUP_SIZE(0)) {
    real open[2] = {0, 0}, impressed[2] = {0, 0}, e[2], turned[2];
    add_arriving_wave(&elements, in_front + 3 * pitch * sheets.face_nodes[front % 4 * nodes + node],
                      front % 4, metric, entries, open);
    if (back >= 0)
      add_arriving_wave(&elements, behind + 3 * pitch * sheets.face_nodes[back % 4 * nodes + node], back % 4,
                        metric, entries + 2, open);
    if (first_signal >= 0)
      for (int64 term = sources.term_starts[sheet]; term < sources.term_starts[sheet + 1]; ++term) {
        const real signal = sources.signals[first_signal + sources.term_signals[term]];
        FL_UNROLL
        for (int edge = 0; edge < 2; ++edge) {
          open[edge] += signal * sources.profiles[(term * nodes + node) * 4 + edge];
          impressed[edge] += signal * sources.profiles[(term * nodes + node) * 4 + 2 + edge];
        }
      }
    const real input[2] = {open[0] - impressed[0], open[1] - impressed[1]};
    advance_filter(&stage, entries, sheets.sections, fields,
                   sheets.memory + 4 * sheets.sections * ((int64)sheet * nodes + node), input, e);
    const real current[2] = {entries[sheet_admittance] * (open[0] - e[0]),
                             entries[sheet_admittance] * (open[1] - e[1])};
    turn_in_face(metric, current, turned);
    FL_GLOBAL scalar* const ghost = ghosts + 3 * pitch * sheets.face_nodes[nodes + node];
    FL_UNROLL
    for (int edge = 0; edge < 2; ++edge) {
      ghost[edge_axis(1, edge) * pitch] = e[edge];
      ghost[edge_axis(1, edge) * pitch + 1] = -turned[edge];
    }
  }
}
