// Faces that carry a current: metal walls, lumped circuits and ports.
//
// The waves that reach a sheet would raise the tangential field u on it if it carried no current. Its filter
// turns u into the field that it has. To its elements it is an electric wall with that field behind it.

FL_INLINE void add_arriving_wave(const Elements* elements, const Sheets* sheets,
                                 FL_GLOBAL const scalar* fields, int sheet, int side, int node, int nodes,
                                 FL_GLOBAL const scalar* entries, real* open) {
  const int link = sheets->sides[2 * sheet + side], face = link % 4, pitch = 2 * elements->lanes;
  if (link < 0) return;
  fields +=
      index_in_fields(elements->lanes, elements->nodes, link / 4, sheets->face_nodes[face * nodes + node]);
  real along[2][2], turned[2];
  for (int field = 0; field < 2; ++field)
    for (int edge = 0; edge < 2; ++edge)
      along[field][edge] = fields[edge_axis(face, edge) * pitch + field] - (face == 0 ? fields[field] : 0);
  turn_in_face(entries + sheet_metric, along[1], turned);
  for (int edge = 0; edge < 2; ++edge)
    open[edge] += entries[2 * side] * along[0][edge] + entries[2 * side + 1] * turned[edge];
}

/// A group takes a sheet, and an item a coefficient. `fields` are those of the stage. A profile has the two
/// components that a wave adds to u, and then those that an impressed current takes off the filter's input.
FL_KERNEL void update_sheets(FL_PARAMETER(Stage, stage), FL_PARAMETER(Elements, elements),
                             FL_PARAMETER(Work, work), FL_PARAMETER(Sheets, sheets),
                             FL_PARAMETER(SourceArrays, sources), int first_signal,
                             FL_GLOBAL scalar* fields) {
  FL_UNPACK(Stage, stage);
  FL_UNPACK(Elements, elements);
  FL_UNPACK(Work, work);
  FL_UNPACK(Sheets, sheets);
  FL_UNPACK(SourceArrays, sources);
  const int sheet = work.items[FL_GROUP_ID(0)], node = FL_LOCAL_ID(0), nodes = FL_GROUP_SIZE(0);
  FL_GLOBAL const scalar* const entries =
      sheets.entries + sheet * (sheet_entries + section_entries * sheets.sections);
  set_level(&stage, elements.levels[sheets.sides[2 * sheet] / 4 / elements.lanes]);
  real open[2] = {0, 0}, impressed[2] = {0, 0}, current[2], turned[2];
  for (int side = 0; side < 2; ++side)
    add_arriving_wave(&elements, &sheets, fields, sheet, side, node, nodes, entries, open);
  if (first_signal >= 0)
    for (int64 term = sources.term_starts[sheet]; term < sources.term_starts[sheet + 1]; ++term)
      for (int edge = 0; edge < 2; ++edge) {
        const real signal = sources.signals[first_signal + sources.term_signals[term]];
        open[edge] += signal * sources.profiles[(term * nodes + node) * 4 + edge];
        impressed[edge] += signal * sources.profiles[(term * nodes + node) * 4 + 2 + edge];
      }
  FL_GLOBAL scalar* const ghost =
      fields + index_in_fields(elements.lanes, elements.nodes, sheets.first_slot + sheet,
                               sheets.face_nodes[nodes + node]);
  for (int edge = 0; edge < 2; ++edge) {
    const real input = open[edge] - impressed[edge];
    real e = entries[sheet_direct] * input;
    for (int section = 0; section < sheets.sections; ++section) {
      FL_GLOBAL const scalar* const own = entries + sheet_entries + section_entries * section;
      const int64 at =
          sheets.memory + ((((int64)sheet * sheets.sections + section) * nodes + node) * 2 + edge) * 2;
      const real x = fields[at], y = fields[at + 1];
      const real changes[2] = {
          state_change(own[section_first], own[section_damping], own[section_frequency], input, x, y),
          state_change(own[section_zeroth], 0, -own[section_frequency], input, y, x)};
      for (int k = 0; k < 2; ++k) {
        real next, residual;
        update_number(&stage, k == 0 ? x : y, stage.carry != 0 ? stage.residual[at + k] : 0,
                      stage.span * changes[k], &next, &residual);
        stage.next[at + k] = next;
        if (stage.stores_residual) stage.residual[at + k] = residual;
      }
      e += x;
    }
    ghost[edge_axis(1, edge) * 2 * elements.lanes] = e;
    current[edge] = entries[sheet_admittance] * (open[edge] - e);
  }
  turn_in_face(entries + sheet_metric, current, turned);
  for (int edge = 0; edge < 2; ++edge) ghost[edge_axis(1, edge) * 2 * elements.lanes + 1] = -turned[edge];
}
