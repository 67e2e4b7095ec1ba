#include "problems/maxwell/sizing.hpp"

#include "fieldline/dg/resolution.hpp"

namespace fieldline {
namespace {

/// Of the amplitude in a radian. Below order 3, the first would take very many elements.
constexpr double aimed_damping = 1e-4, aimed_damping_of_low_orders = 5e-4;
/// What needs elements that are more times smaller than this gets a warning in their place.
constexpr double most_refinement = 8;

/// From a dipole to where its field is wanted, in the size of its own element.
constexpr double elements_to_listener = 4;

}  // namespace

double MaxwellSizing::size_in(std::span<const std::string> labels) const {
  if (frequency == 0) return Bounds::infinity;
  dg::Material material;
  for (const auto& [own, groups] : materials)
    if (groups.empty() ||
        std::ranges::any_of(groups, [&](const std::string& group) { return has_name(labels, group); }))
      material = own;
  const double damping = order >= 3 ? aimed_damping : aimed_damping_of_low_orders;
  const double without_loss = dg::size_for_damping(order, 2 * pi * frequency / material.speed(), damping);
  const Complex wavenumber = material.wavenumber(frequency);
  const double size = std::min(dg::size_for_damping(order, std::abs(wavenumber), damping),
                               0.7 * most_skin_depths * order / wavenumber.imag());
  return size * most_refinement < without_loss ? without_loss : size;
}

void MaxwellSizing::apply(VolumeNeeds& needs) const {
  needs.size = std::bind_front(&MaxwellSizing::size_in, this);
  needs.pml_elements = order == 1 ? 3 : 2;
  const double usual = size_in({});
  if (needs.is_open) needs.held = probes;
  if (needs.is_open) needs.held.insert(needs.held.end(), maps.begin(), maps.end());
  for (const Vec3& dipole : dipoles) {
    if (needs.is_open) needs.held.push_back(dipole);
    if (!has_near_fields || frequency == 0) continue;
    // A far field is taken from the border of the PML.
    for (int k = 0; k < 6 && needs.is_open; ++k)
      if (const double way = k % 2 == 0 ? -0.75 : 0.75;
          !needs.ground || way * needs.ground->normal[k / 2] >= 0)
        needs.held.emplace_back(dipole)[k / 2] += way * usual;
    double size = has_far_fields ? usual / elements_to_listener : usual;
    for (const Vec3& probe : probes)
      if (const double own = distance(probe, dipole) / elements_to_listener;
          own * most_refinement * most_refinement > usual)
        size = std::min(size, own);
    if (size < usual) needs.spots.emplace_back(dipole, size);
  }
}

}  // namespace fieldline
