#include "dg/media.hpp"

#include <map>

namespace fieldline::dg {
namespace {

/// Of conductivity times the step over permittivity. The integrating factor is stable beyond it, but would no
/// longer let the field settle at current over conductivity. So the permittivity is raised to hold it, which
/// adds a displacement current of omega times the step, over this number, to the conduction current.
constexpr double most_decay_per_step = 1;

/// Whether the first is a conductor, and the better one.
bool conducts_better(const Material& own, const Material& other, double frequency) {
  return own.conductivity >
         std::max(other.conductivity, 0.2 * pi * frequency * vacuum_permittivity * own.permittivity);
}

/// The impedance that the flux takes for a material at a face to another. Any positive one is consistent.
/// With its resistance, the better conductor takes the right power even where the mesh does not resolve its
/// skin. The sum of the two stays above its own impedance, so that the step does not shrink.
double face_impedance(const Material& own, const Material& other, double frequency, double time_step) {
  const double plain = stepped(own, time_step).impedance();
  if (!conducts_better(own, other, frequency)) return plain;
  return std::max(own.impedance_at(frequency).real(), plain - stepped(other, time_step).impedance());
}

/// A material, and for each face another material or, from -1 down, a wall. Last, a bit for each face
/// that the PML touches.
using Surroundings = std::array<int, 6>;

struct Face {
  double inside, outside;  ///< impedances
  bool damps_e, damps_h;
};

Face face_of(const Model& model, const Material& own, int beyond, Media::Damping damping, double time_step) {
  const bool is_upwind = damping == Media::Damping::everywhere,
             is_stable = damping != Media::Damping::where_true;
  if (beyond >= 0) {
    const Material& other = model.materials[beyond];
    const double frequency = model.band.center();
    // Only the upwind flux takes power at a conductor's surface.
    const bool damps =
        is_upwind || conducts_better(own, other, frequency) || conducts_better(other, own, frequency);
    return {face_impedance(own, other, frequency, time_step),
            face_impedance(other, own, frequency, time_step), damps, damps};
  }
  const Wall& wall = model.walls[-1 - beyond];
  const double inside = stepped(own, time_step).impedance();
  if (wall.type == Wall::Type::electric) return {inside, 0, is_upwind, false};
  if (wall.type == Wall::Type::magnetic) return {inside, Bounds::infinity, false, is_upwind};
  const double outside = wall.type == Wall::Type::absorbing ? inside : wall.impedance;
  return {inside, outside, is_stable || !wall.conducts(), true};
}

std::array<double, Media::row_size> medium_of(const Model& model, const Surroundings& around,
                                              Media::Damping damping, double time_step, bool has_local_steps,
                                              double edge_factor) {
  std::array<double, Media::row_size> row{};
  const auto set = [&](int column, double electric, double magnetic) {
    row[2 * column] = electric;
    row[2 * column + 1] = magnetic;
  };
  const Material& own = model.materials[around[0]];
  if (own.is_inert) return row;
  const double permittivity = stepped(own, time_step).permittivity;
  set(Shared::medium_gain, edge_factor / permittivity, -edge_factor / own.permeability);
  if (!has_local_steps) set(Shared::medium_decay, own.conductivity * vacuum_impedance / permittivity, 0);
  set(Shared::medium_relaxation, std::log(permittivity / own.permittivity), 0);
  set(Shared::medium_energy, own.permittivity / edge_factor, own.permeability / edge_factor);
  for (int face = 0; face < 4; ++face) {
    const bool must_damp = (around[5] >> face & 1) != 0;  // else the PML is unstable
    const auto [inside, outside, damps_e, damps_h] =
        face_of(model, own, around[face + 1], must_damp ? Media::Damping::everywhere : damping, time_step);
    // The edges of faces 0 and 2 turn about the outward normal by the right-hand rule.
    const double fraction = inside / (inside + outside), turn = face % 2 == 0 ? 1 : -1;
    set(Shared::medium_central + face, turn * (1 - fraction), turn * fraction);
    set(Shared::medium_penalty + face, damps_e ? vacuum_impedance / (inside + outside) : 0,
        damps_h ? (fraction - 1) * inside / vacuum_impedance : 0);
  }
  return row;
}

}  // namespace

Material stepped(Material material, double time_step) {
  material.permittivity = std::max(
      material.permittivity, material.conductivity * time_step / (vacuum_permittivity * most_decay_per_step));
  return material;
}

Media::Media(const Model& model, Damping damping, double time_step, bool has_local_steps)
    : kinds(model.material_of.size()), table(row_size) {
  std::map<std::pair<Surroundings, double>, int> known;
  for (int element = 0; element < count_of(kinds); ++element) {
    Surroundings around{model.material_of[element]};
    for (int face = 0; face < 4; ++face) {
      const std::optional<int> beyond = model.neighbour(4 * element + face);
      around[face + 1] = beyond ? model.material_of[*beyond] : -1 - model.wall_of[4 * element + face];
      if (model.is_in_pml(element) || model.is_in_pml(beyond.value_or(element))) around[5] |= 1 << face;
    }
    const auto [entry, is_new] = known.try_emplace({around, model.edge_factor(element)}, count_of(known) + 1);
    kinds[element] = entry->second;
    if (!is_new) continue;
    const auto row =
        medium_of(model, around, damping, time_step, has_local_steps, model.edge_factor(element));
    table.insert(table.end(), row.begin(), row.end());
    has_stiff_conductor = has_stiff_conductor || at(element, Shared::medium_relaxation, 0) > 0;
  }
}

}  // namespace fieldline::dg
