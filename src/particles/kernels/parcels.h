// The particles that ranks send each other, and that checkpoints hold. Each has `size` numbers, and its key
// and id as tags.

/// Also notes the layers with fluid in reach. `marks` has a 1 for those outside the core. Those of other
/// ranks must not limit the step.
FL_KERNEL void mark_zones(int count, FL_GLOBAL int* layout, FL_GLOBAL const unsigned* keys,
                          FL_GLOBAL unsigned char* zones, FL_GLOBAL int* marks, FL_GLOBAL float* paces) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  int zone = zone_core;
  if (keys[i] < (unsigned)cell_count(layout)) {
    const int layer = layer_of(layout, keys[i]), layers = layout[layout_slab_cells];
    FL_GLOBAL int* const wetness = layout + layout_zones + layers;
    zone = layout[layout_zones + layer];
    if (wetness[layer] != layer_wet) {
      for (int other = layer - layout[layout_slab_reach]; other <= layer + layout[layout_slab_reach]; ++other)
        if (wetness[wrapped(other, layers)] == layer_dry)
          wetness[wrapped(other, layers)] = layer_beside_fluid;
      wetness[layer] = layer_wet;
    }
  }
  zones[i] = zone;
  marks[i] = zone != zone_core;
  paces[i] = 0;
}

/// Their indices and layers, in pairs. `before` counts the marks before each.
FL_KERNEL void list_marked(int count, FL_GLOBAL const int* layout, FL_GLOBAL const unsigned char* zones,
                           FL_GLOBAL const int* before, FL_GLOBAL const unsigned* keys,
                           FL_GLOBAL int* listed) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count || zones[i] == zone_core) return;
  listed[2 * (int64)before[i]] = (int)i;
  listed[2 * (int64)before[i] + 1] = layer_of(layout, keys[i]);
}

FL_INLINE void put_quad(FL_GLOBAL scalar* numbers, Quad quad) {
  numbers[0] = quad.x, numbers[1] = quad.y, numbers[2] = quad.z, numbers[3] = quad.w;
}

FL_INLINE Quad get_quad(FL_GLOBAL const scalar* numbers) {
  return quad_of(numbers[0], numbers[1], numbers[2], numbers[3]);
}

#define PARCEL_PARAMETERS                                                                   \
  int count, FL_GLOBAL const int *chosen, int size, int stride, FL_GLOBAL scalar *places,   \
      FL_GLOBAL scalar *motions, FL_GLOBAL scalar *accelerations, FL_GLOBAL unsigned *keys, \
      FL_GLOBAL int *ids, FL_GLOBAL scalar *parcels, FL_GLOBAL int *tags

FL_KERNEL void pack_particles(PARCEL_PARAMETERS) {
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= count) return;
  const int i = chosen[n];
  put_quad(parcels + n * size + parcel_place, load_quad(places, stride, i));
  put_quad(parcels + n * size + parcel_motion, load_quad(motions, stride, i));
  if (size > parcel_acceleration)
    put_quad(parcels + n * size + parcel_acceleration, load_quad(accelerations, stride, i));
  tags[2 * n] = keys[i], tags[2 * n + 1] = ids[i];
}

FL_KERNEL void unpack_particles(PARCEL_PARAMETERS) {
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= count) return;
  const int i = chosen[n];
  store_quad(places, stride, i, get_quad(parcels + n * size + parcel_place));
  store_quad(motions, stride, i, get_quad(parcels + n * size + parcel_motion));
  if (size > parcel_acceleration)
    store_quad(accelerations, stride, i, get_quad(parcels + n * size + parcel_acceleration));
  keys[i] = tags[2 * n], ids[i] = tags[2 * n + 1];
}

/// Those of other ranks go beyond the cells, at rest.
FL_KERNEL void drop_particles(int count, FL_GLOBAL const int* layout, FL_GLOBAL const unsigned char* zones,
                              FL_GLOBAL scalar* motions, FL_GLOBAL unsigned* keys) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count || zones[i] <= zone_rim) return;
  store_quad(motions, layout[layout_fluid_stride], i, quad_of(0, 0, 0, 0));
  keys[i] = cell_count(layout);
}
