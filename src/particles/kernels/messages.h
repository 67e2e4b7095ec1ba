// The particles that ranks send each other, and that checkpoints hold.

/// `marks` has a 1 for particles outside the interior.
FL_KERNEL void mark_zones(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(ParticleArrays, fluid),
                          FL_GLOBAL unsigned char* zones, FL_GLOBAL int* marks) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(ParticleArrays, fluid);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= fluid.count) return;
  const int zone = zone_of(&cells, fluid.keys[i]);
  zones[i] = zone;
  marks[i] = zone != zone_interior;
}

/// Their indices and layers, in pairs. `before` counts the marks before each.
FL_KERNEL void list_marked(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(ParticleArrays, fluid),
                           FL_GLOBAL const unsigned char* zones, FL_GLOBAL const int* before,
                           FL_GLOBAL int* listed) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(ParticleArrays, fluid);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= fluid.count || zones[i] == zone_interior) return;
  listed[2 * (int64)before[i]] = (int)i;
  listed[2 * (int64)before[i] + 1] = layer_of(&cells, fluid.keys[i]);
}

FL_INLINE void move_vec4(int packs, FL_GLOBAL scalar* record, FL_GLOBAL scalar* array, int stride, int i) {
  if (packs)
    write_vec4(record, 1, load_vec4(array, stride, i));
  else
    store_vec4(array, stride, i, read_vec4(record));
}

/// Packs them, or unpacks them.
FL_KERNEL void move_records(int packs, FL_PARAMETER(Packing, packing), FL_PARAMETER(ParticleArrays, fluid),
                            FL_PARAMETER(Stresses, stresses)) {
  FL_UNPACK(Packing, packing);
  FL_UNPACK(ParticleArrays, fluid);
  FL_UNPACK(Stresses, stresses);
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= packing.count) return;
  const int i = packing.chosen[n], has_stresses = packing.size == stress_record_size;
  FL_GLOBAL scalar* const record = packing.records + n * packing.size;
  move_vec4(packs, record + record_place, fluid.places, fluid.stride, i);
  move_vec4(packs, record + record_motion, has_stresses ? stresses.in_wall : fluid.motions, fluid.stride, i);
  move_vec4(packs, record + record_acceleration, fluid.accelerations, fluid.stride, i);
  if (has_stresses) {
    move_vec4(packs, record + record_size, stresses.x, fluid.stride, i);
    move_vec4(packs, record + record_size + 4, stresses.y, fluid.stride, i);
    move_vec4(packs, record + record_size + 8, stresses.z, fluid.stride, i);
    if (packs)
      record[record_size + 12] = stresses.pressures[i];
    else
      stresses.pressures[i] = record[record_size + 12];
  }
  if (packs) {
    packing.tags[2 * n] = fluid.keys[i];
    packing.tags[2 * n + 1] = fluid.ids[i];
  } else {
    fluid.keys[i] = packing.tags[2 * n];
    fluid.ids[i] = packing.tags[2 * n + 1];
  }
}
