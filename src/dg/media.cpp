#include "dg/media.hpp"

#include <map>

namespace fieldline::dg {
namespace {

/// Of conductivity times the step over permittivity. The integrating factor is stable beyond it, but would no
/// longer let the field settle at current over conductivity. So the permittivity is raised to hold it, which
/// adds a displacement current of omega times the step, over this number, to the conduction current.
constexpr double most_decay_per_step = 1;

/// The impedance that the flux takes for a material at a face to another. Any positive one is consistent.
/// With its resistance, the better conductor takes the right power even where the mesh does not resolve its
/// skin. The sum of the two stays above its own impedance, so that the step does not shrink.
double face_impedance(const Material& own, const Material& other, double frequency, double time_step) {
  const double plain = stepped(own, time_step).impedance();
  if (own.conductivity <= other.conductivity) return plain;
  return std::max(own.resistance(frequency), plain - stepped(other, time_step).impedance());
}

/// A material, and for each face another material or, from -1 down, a wall. Last, a bit for each face
/// that the PML touches.
using Surroundings = std::array<int, 6>;

struct Face {
  double inside, outside;  ///< impedances
  bool is_upwind;
};

Face face_of(const Model& model, const Material& own, int beyond, bool is_upwind, double time_step) {
  if (beyond >= 0) {
    const Material& other = model.materials[beyond];
    // Only the upwind flux takes power at a conductor's surface.
    return {face_impedance(own, other, model.frequency, time_step),
            face_impedance(other, own, model.frequency, time_step),
            is_upwind || own.conductivity != other.conductivity};
  }
  const Wall& wall = model.walls[-1 - beyond];
  const double inside = stepped(own, time_step).impedance();
  if (wall.type == Wall::Type::electric) return {inside, 0, is_upwind};
  if (wall.type == Wall::Type::magnetic) return {inside, Bounds::infinity, is_upwind};
  return {inside, wall.type == Wall::Type::absorbing ? inside : wall.impedance, true};
}

std::array<double, Media::row_size> medium_of(const Model& model, const Surroundings& around, Flux flux,
                                              double time_step) {
  std::array<double, Media::row_size> row{};
  const auto set = [&](int column, double electric, double magnetic) {
    row[2 * column] = electric;
    row[2 * column + 1] = magnetic;
  };
  const Material& own = model.materials[around[0]];
  const double permittivity = stepped(own, time_step).permittivity;
  set(Shared::medium_gain, 1 / permittivity, -1 / own.permeability);
  set(Shared::medium_decay, own.conductivity * vacuum_impedance / permittivity, 0);
  set(Shared::medium_relaxation, std::log(permittivity / own.permittivity), 0);
  set(Shared::medium_energy, own.permittivity, own.permeability);
  for (int face = 0; face < 4; ++face) {
    const bool must_damp = flux == Flux::upwind || (around[5] >> face & 1) != 0;  // else the PML is unstable
    const auto [inside, outside, is_upwind] = face_of(model, own, around[face + 1], must_damp, time_step);
    // The edges of faces 0 and 2 turn about the outward normal by the right-hand rule.
    const double fraction = inside / (inside + outside), turn = face % 2 == 0 ? 1 : -1;
    set(Shared::medium_central + face, turn * (1 - fraction), turn * fraction);
    if (is_upwind)
      set(Shared::medium_penalty + face, vacuum_impedance / (inside + outside),
          (fraction - 1) * inside / vacuum_impedance);
  }
  return row;
}

}  // namespace

Material stepped(Material material, double time_step) {
  material.permittivity = std::max(
      material.permittivity, material.conductivity * time_step / (vacuum_permittivity * most_decay_per_step));
  return material;
}

Media::Media(const Model& model, Flux flux, double time_step)
    : kinds(model.material_of.size()), table(row_size) {
  std::map<Surroundings, int> known;
  for (int element = 0; element < count_of(kinds); ++element) {
    Surroundings around{model.material_of[element]};
    for (int face = 0; face < 4; ++face) {
      const std::optional<int> beyond = model.neighbour(4 * element + face);
      around[face + 1] = beyond ? model.material_of[*beyond] : -1 - model.wall_of[4 * element + face];
      if (model.is_in_pml(element) || model.is_in_pml(beyond.value_or(element))) around[5] |= 1 << face;
    }
    const auto [entry, is_new] = known.try_emplace(around, count_of(known) + 1);
    kinds[element] = entry->second;
    if (!is_new) continue;
    const auto row = medium_of(model, around, flux, time_step);
    table.insert(table.end(), row.begin(), row.end());
    has_stiff_conductor = has_stiff_conductor || at(element, Shared::medium_relaxation, 0) > 0;
  }
}

}  // namespace fieldline::dg
