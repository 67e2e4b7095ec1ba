// The particles that ranks send each other, and that checkpoints hold.

/// Also notes the layers with fluid in reach. `marks` has a 1 for particles outside the interior. Those of
/// other ranks must not limit the step.
FL_KERNEL void mark_zones(FL_PARAMETER(CellLayout, cells), FL_PARAMETER(ParticleArrays, fluid),
                          FL_GLOBAL unsigned char* zones, FL_GLOBAL int* marks, FL_GLOBAL float* cfl_speeds) {
  FL_UNPACK(CellLayout, cells);
  FL_UNPACK(ParticleArrays, fluid);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= fluid.count) return;
  int zone = zone_interior;
  if (fluid.keys[i] < cell_count(&cells)) {
    const Layers layers = cells.layers;
    const int layer = layer_of(&cells, fluid.keys[i]);
    zone = layers.zones[layer];
    if (layers.wetness[layer] != layer_wet) {
      for (int other = layer - layers.reach; other <= layer + layers.reach; ++other)
        if (layers.wetness[wrapped(other, layers.count)] == layer_dry)
          layers.wetness[wrapped(other, layers.count)] = layer_beside_fluid;
      layers.wetness[layer] = layer_wet;
    }
  }
  zones[i] = zone;
  marks[i] = zone != zone_interior;
  cfl_speeds[i] = 0;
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

FL_KERNEL void pack_particles(FL_PARAMETER(Packing, packing), FL_PARAMETER(ParticleArrays, fluid),
                              FL_GLOBAL const scalar* accelerations) {
  FL_UNPACK(Packing, packing);
  FL_UNPACK(ParticleArrays, fluid);
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= packing.count) return;
  const int i = packing.chosen[n];
  FL_GLOBAL scalar* const record = packing.records + n * packing.size;
  write_vec4(record + record_place, 1, load_vec4(fluid.places, fluid.stride, i));
  write_vec4(record + record_motion, 1, load_vec4(fluid.motions, fluid.stride, i));
  if (packing.size > record_acceleration)
    write_vec4(record + record_acceleration, 1, load_vec4(accelerations, fluid.stride, i));
  packing.tags[2 * n] = fluid.keys[i];
  packing.tags[2 * n + 1] = fluid.ids[i];
}

FL_KERNEL void unpack_particles(FL_PARAMETER(Packing, packing), FL_PARAMETER(ParticleArrays, fluid),
                                FL_GLOBAL scalar* accelerations) {
  FL_UNPACK(Packing, packing);
  FL_UNPACK(ParticleArrays, fluid);
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= packing.count) return;
  const int i = packing.chosen[n];
  FL_GLOBAL const scalar* const record = packing.records + n * packing.size;
  store_vec4(fluid.places, fluid.stride, i, read_vec4(record + record_place));
  store_vec4(fluid.motions, fluid.stride, i, read_vec4(record + record_motion));
  if (packing.size > record_acceleration)
    store_vec4(accelerations, fluid.stride, i, read_vec4(record + record_acceleration));
  fluid.keys[i] = packing.tags[2 * n];
  fluid.ids[i] = packing.tags[2 * n + 1];
}

/// Those of other ranks come to rest, and get the key `beyond`.
FL_KERNEL void drop_particles(FL_PARAMETER(ParticleArrays, fluid), FL_GLOBAL const unsigned char* zones,
                              int beyond) {
  FL_UNPACK(ParticleArrays, fluid);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= fluid.count || zones[i] <= zone_boundary) return;
  store_vec4(fluid.motions, fluid.stride, i, vec4_of(0, 0, 0, 0));
  fluid.keys[i] = beyond;
}
