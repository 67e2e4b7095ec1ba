// What lies beyond the faces that let fluid or waves pass.

#include "fieldline/particles/model.hpp"

namespace fieldline::sph {
namespace {

/// In depths of the water.
constexpr double zone_depths = 3;

/// The part of the box beyond a face, with room to spare in a plane.
Box room_beyond(const Basin& basin, int face) {
  const Bounds part = basin.beyond(face);
  const Vec3 across{0, 0, basin.dimensions == 2 ? basin.spacing.x : 0};
  return {part.lower - across, part.upper + across};
}

SurfaceMesh surface_of(const Box& box) { return mesh_shape(box, 2 * distance(box.min, box.max)); }

void add_wave_zone(Basin& basin, WaveFace& face) {
  const WaveTrain& waves = face.waves;
  const int axis = face.face / 2;
  const auto in_layers = [&](double length) {
    return std::ceil(length / basin.spacing[axis]) * basin.spacing[axis];
  };
  double squares = 0;
  for (const WaveTrain::Component& one : waves.components) squares += one.displacement * one.displacement;
  face.zone_length = in_layers(zone_depths * waves.sea.depth);
  face.stroke = in_layers(waves.sea.depth + 3 * std::sqrt(squares));
  basin.set_face(face.face, 0);
  basin.extend(face.face,
               static_cast<int>(std::lround((face.zone_length + face.stroke) / basin.spacing[axis])));
}

/// It fills the stroke, and reaches on as far as a particle feels it.
void add_paddle(Basin& basin, WaveFace& face) {
  const int axis = face.face / 2;
  Box box = room_beyond(basin, face.face);
  const double behind = basin.layers(axis) * basin.spacing[axis];
  box.min[axis] += face.face % 2 == 0 ? -behind : face.zone_length;
  box.max[axis] += face.face % 2 == 0 ? -face.zone_length : behind;
  face.paddle = basin.add_body({.slips = true, .is_paddle = true});
  basin.add_solid(surface_of(box), face.paddle);
}

}  // namespace

void extend_for(Basin& basin, std::span<const Opening> openings, std::span<WaveFace> wave_faces) {
  for (WaveFace& face : wave_faces) add_wave_zone(basin, face);
  for (const Opening& opening : openings) {
    basin.set_face(opening.face, std::nullopt);
    basin.extend(opening.face, basin.layers(opening.face / 2) + 1);
  }
  // A corner beside an opening is solid, or it would feed across the other face. So is the face above an
  // inlet.
  for (const Opening& opening : openings) {
    for (int face = 0; face < 2 * basin.dimensions; ++face) {
      const int axis = face / 2;
      const Box other = room_beyond(basin, face);
      if (axis == opening.face / 2 || other.min[axis] == other.max[axis]) continue;
      Box corner = room_beyond(basin, opening.face);
      corner.min[axis] = other.min[axis];
      corner.max[axis] = other.max[axis];
      basin.add_solid(surface_of(corner), 0);
    }
    const auto [axis, sign] = opening.up;
    Box lintel = room_beyond(basin, opening.face);
    (sign > 0 ? lintel.min : lintel.max)[axis] = sign * (opening.level + basin.spacing[axis]);
    if (opening.is_inlet && lintel.min[axis] < lintel.max[axis]) basin.add_solid(surface_of(lintel), 0);
  }
  for (const auto& [face, up, level, is_inlet, speed] : openings) {
    basin.drain_beyond(face);
    Box water = room_beyond(basin, face);
    (up.sign > 0 ? water.max : water.min)[up.axis] = up.sign * level;
    basin.add_fluid(surface_of(water));
  }
  for (WaveFace& face : wave_faces) add_paddle(basin, face);
  for (WaveFace& face : wave_faces) face.section = find_wetted_section(basin, face.face, face.up);
}

}  // namespace fieldline::sph
