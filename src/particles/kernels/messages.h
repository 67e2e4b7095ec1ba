// The particles that ranks send each other, and that checkpoints hold.

FL_KERNEL void find_zones(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(ParticleArrays, fluid),
                          FL_GLOBAL unsigned char* zones) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(ParticleArrays, fluid);
  const int64 i = FL_GLOBAL_ID(0);
  if (i < fluid.count) zones[i] = zone_of(&cells, fluid.keys[i]);
}

FL_INLINE int selected_at(const Selection* selection, int n) {
  return selection->indices ? selection->indices[selection->first + n] : selection->first + n;
}

FL_INLINE int passes(const Layers* layers, const ZoneTest* test, int layer) {
  const int zone = layers->zones[test->rank * layers->count + layer];
  return zone >= test->first_zone && zone <= test->last_zone;
}

/// Marks with a 1 those within the cells that pass both tests. There is one more mark, which is 0.
FL_KERNEL void mark_chosen(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(Selection, among),
                           FL_GLOBAL const unsigned* keys, FL_PARAMETER(ZoneTest, one),
                           FL_PARAMETER(ZoneTest, other), FL_GLOBAL int* marks) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(Selection, among);
  FL_UNPACK(ZoneTest, one);
  FL_UNPACK(ZoneTest, other);
  const int64 n = FL_GLOBAL_ID(0);
  if (n > among.count) return;
  const unsigned key = n < among.count ? keys[selected_at(&among, n)] : cell_count(&cells);
  const int layer = layer_of(&cells, key);
  marks[n] =
      key < cell_count(&cells) && passes(&cells.layers, &one, layer) && passes(&cells.layers, &other, layer);
}

/// `before` counts the marks before each.
FL_KERNEL void list_marked(FL_PARAMETER(Selection, among), FL_GLOBAL const int* before,
                           FL_GLOBAL int* indices) {
  FL_UNPACK(Selection, among);
  const int64 n = FL_GLOBAL_ID(0);
  if (n < among.count && before[n + 1] > before[n]) indices[before[n]] = selected_at(&among, n);
}

FL_INLINE void move_vec4(int packs, FL_GLOBAL scalar* record, FL_GLOBAL scalar* array, int stride, int i) {
  if (packs)
    write_vec4(record, 1, load_vec4(array, stride, i));
  else
    store_vec4(array, stride, i, read_vec4(record));
}

FL_INLINE void move_number(int packs, FL_GLOBAL scalar* in_record, FL_GLOBAL scalar* in_array) {
  *(packs ? in_record : in_array) = *(packs ? in_array : in_record);
}

/// Packs them, or unpacks them.
FL_KERNEL void move_records(int packs, FL_PARAMETER(Packing, packing), FL_PARAMETER(ParticleArrays, fluid),
                            FL_PARAMETER(Stresses, stresses)) {
  FL_UNPACK(Packing, packing);
  FL_UNPACK(ParticleArrays, fluid);
  FL_UNPACK(Stresses, stresses);
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= packing.chosen.count) return;
  const int i = selected_at(&packing.chosen, n), has_stresses = packing.size == stress_record_size;
  FL_GLOBAL scalar* const record = packing.records + n * packing.size;
  move_vec4(packs, record + record_place, fluid.places, fluid.stride, i);
  move_vec4(packs, record + record_motion, has_stresses ? stresses.in_wall : fluid.motions, fluid.stride, i);
  move_vec4(packs, record + record_acceleration, fluid.accelerations, fluid.stride, i);
  if (has_stresses) {
    move_vec4(packs, record + record_size, stresses.x, fluid.stride, i);
    move_vec4(packs, record + record_size + 4, stresses.y, fluid.stride, i);
    move_vec4(packs, record + record_size + 8, stresses.z, fluid.stride, i);
    move_number(packs, record + record_size + 12, stresses.pressures + i);
    move_number(packs, record + record_size + 13, stresses.overlaps + i);
    if (!packs) stresses.volumes[i] = record[record_acceleration + 3];
  }
  if (packs) {
    packing.tags[2 * n] = fluid.keys[i];
    packing.tags[2 * n + 1] = fluid.ids[i];
  } else {
    fluid.keys[i] = packing.tags[2 * n];
    fluid.ids[i] = packing.tags[2 * n + 1];
  }
}
