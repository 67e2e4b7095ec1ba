#include "particles/frame.hpp"

#include "device/cpu/instruction_set.hpp"
#include "embedded.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline {
struct SphKernels;
}

namespace fieldline::sph {
namespace {

struct Smoothings {
  using real = double;
  using scalar = double;
  static real unit_clamp(real x) { return std::max(x, 0.0); }
#include "particles/physics/smoothing.h"
};

/// The kernels' norms make constants and gradients exact on the lattice, where the integrals would miss by up
/// to 3 %.
void fill_norms(const Basin& basin, bool is_cubic, std::vector<double>& numbers) {
  const Index3 reach{basin.layers(0) + 1, basin.layers(1) + 1,
                     basin.dimensions == 3 ? basin.layers(2) + 1 : 0};
  double weights = 0, moments = 0;
  for_each_site(reach + reach + Index3{1, 1, 1}, [&](const Index3& site) {
    const double q = distance(basin.position_of(site), basin.position_of(reach)) / basin.support;
    weights += Smoothings::smoothing_weight(is_cubic, q);
    moments += q > 0 ? Smoothings::smoothing_slope(is_cubic, q, 1 / q) * q * q : 0;
  });
  numbers[number_weight_norm] = 1 / weights;
  numbers[number_slope_norm] = basin.dimensions / moments;
}

std::vector<double> numbers_of(const Frame& frame) {
  const Basin& basin = *frame.model.basin;
  const Scheme& scheme = frame.scheme;
  std::vector<double> numbers(number_size);
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_bounded = axis < basin.dimensions && !basin.grid.is_periodic[axis];
    const double spacing = numbers[number_spacing + axis] = basin.spacing[axis] / frame.length;
    const double low = numbers[number_box_low + axis] =
        is_bounded ? frame.scaled(basin.box.lower)[axis] : -1e30;
    const double high = numbers[number_box_high + axis] =
        is_bounded ? frame.scaled(basin.box.upper)[axis] : 1e30;
    numbers[number_keep_low + axis] = low - (basin.is_open(2 * axis) ? 0 : spacing);
    numbers[number_keep_high + axis] = high + (basin.is_open(2 * axis + 1) ? 0 : spacing);
    numbers[number_cell + axis] = frame.grid.edges[axis];
    numbers[number_per_cell + axis] = 1 / frame.grid.edges[axis];
  }
  const bool is_cubic = scheme.smoothing == Smoothing::cubic;
  fill_norms(basin, is_cubic, numbers);
  constexpr double smoothing_length = 0.5;
  const double friction = 2 * (basin.dimensions + 2) / (frame.length * scheme.sound_speed);
  const double spacing = std::pow(basin.volume(), 1.0 / basin.dimensions) / frame.length;
  numbers[number_diffusion] = 2 * scheme.density_diffusion * smoothing_length;
  numbers[number_friction] = friction * (frame.model.viscosity + artificial_viscosity(frame.model, scheme));
  numbers[number_wall_friction] = friction * frame.model.viscosity;
  // Below a smoothing ratio of 2 the full shift would overshoot.
  numbers[number_shifting] = 2 * std::min(1.0, std::pow(4 * spacing, -2));
  numbers[number_per_nearest_weight] = 1 / Smoothings::smoothing_weight(is_cubic, spacing);
  numbers[number_per_contact_squared] = std::pow(1.2 * spacing, -2);
  // It swings no faster than sound does between two particles.
  numbers[number_contact_stiffness] = 0.4 * std::pow(spacing / smoothing_length, 2);
  // At a Courant number of 1 the step is at most half of sqrt(h / a).
  numbers[number_pace_of_acceleration] = 2 * std::sqrt(smoothing_length);
  return numbers;
}

int checked_count(const Model& model) {
  constexpr std::int64_t most = 500000000;  // four numbers of each are indexed by an int
  const std::int64_t fluid = model.basin->count(Basin::fluid);
  if (fluid == 0) throw InputError("the basin has no fluid");
  if (const auto count = std::max<std::int64_t>(fluid, model.walls->size()); count > most)
    throw InputError("{} particles are past the limit of {}; raise the spacing", count, most);
  return static_cast<int>(fluid);
}

}  // namespace

/// A GPU gains by thin rows, which hug the sphere, and a processor by long runs, which fill its lanes.
CellGrid::CellGrid(const Basin& basin, const DeviceInfo& device, double particles) {
  const double across = device.is_gpu ? 0.5 : 1;
  for (int doublings = 0;; ++doublings) {
    const double along = std::ldexp(across * basin.spacing.x / basin.support, doublings);
    double total = 1;
    for (int axis = 0; axis < basin.dimensions; ++axis) {
      const double wanted = axis == 0 ? along : across;
      const double margin = basin.grid.is_periodic[axis] ? 0 : basin.layers(axis) * basin.spacing[axis];
      const double extent = (basin.box.upper[axis] - basin.box.lower[axis] + 2 * margin) / basin.support;
      origin[axis] = basin.box.lower[axis] - margin;
      cells[axis] =
          static_cast<int>(std::max(1.0, std::floor(extent / wanted + 1e-9) + (margin > 0 ? 1 : 0)));
      edges[axis] = margin > 0 ? wanted : extent / cells[axis];
      if (axis > 0) reach = std::max(reach, static_cast<int>(std::ceil(1 / edges[axis] - 1e-6)));
      total *= cells[axis];
    }
    if (total < 2e9 && (total <= 4 * particles || along >= 2)) return;
  }
}

Program Frame::program() {
  Program all{{}, find_simd_kernel<SphKernels>};
  for (const char* name :
       {"kernels/tables", "kernels/quads", "physics/smoothing", "kernels/cells", "kernels/fluid",
        "kernels/walls", "kernels/meters", "kernels/loads", "kernels/parcels"})
    all.files.push_back(kernel_file(fmt::format("particles/{}.h", name)));
  return all;
}

Frame::Frame(Device its_device, Model its_model, const Scheme& its_scheme)
    : device(std::move(its_device)),
      model(std::move(its_model)),
      scheme(its_scheme),
      fluid_count(checked_count(model)),
      grid(*model.basin, device.info(), fluid_count),
      slabs(model, grid, device.ranks()),
      start_run(device.info().is_gpu ? 8 : 256),
      length(model.basin->support),
      duration(length / scheme.sound_speed),
      pressure(model.density * scheme.sound_speed * scheme.sound_speed),
      specialization{scheme.precision} {
  const Vec3 spacing = model.basin->spacing;
  if (!(length > std::max(spacing.x, spacing.y) &&
        length <= 7.3 * std::min({spacing.x, spacing.y, spacing.z})))
    throw InputError("the support of {} m must be between 1 and 7.3 spacings", length);
  if (!(scheme.sound_speed > 0)) throw InputError("the scheme needs a speed of sound");
  const auto [x, y, z] = model.basin->grid.is_periodic;
  std::vector<int> table{grid.cells[0], grid.cells[1], grid.cells[2], stride_for(0), stride_for(0)};
  for (const auto& [name, value] : {std::pair<const char*, int>{"SPH_PLANAR", model.basin->dimensions == 2},
                                    {"SPH_PERIODIC", x + 2 * y + 4 * z},
                                    {"SPH_REACH", grid.reach},
                                    {"SPH_CUBIC", scheme.smoothing == Smoothing::cubic},
                                    {"SPH_SHIFTING", scheme.shifts}}) {
    table.push_back(value);
    specialization.define(name, value);
  }
  specialization.define("SPH_SPLIT", is_split());
  table.insert(table.end(),
               {is_split() ? static_cast<int>(slabs.stride) : 0, static_cast<int>(slabs.layers), slabs.near});
  table.resize(layout_zones + 2 * slabs.layers);
  layout = device.upload(table);
  cut_at(slabs.cuts);
  numbers = Reals(device, scheme.precision, numbers_of(*this));
}

void Frame::cut_at(std::vector<int> cuts) {
  if (!is_split()) return;
  slabs.cut_at(std::move(cuts));
  std::vector<int> zones(slabs.layers);
  for (int layer = 0; layer < count_of(zones); ++layer) zones[layer] = slabs.zone_of(layer);
  layout.write(zones, layout_zones);
  spans = device.upload(slabs.spans(start_run));
}

Vec3 Frame::gravity_at(double time) const {
  Vec3 gravity = duration / scheme.sound_speed * model.gravity(std::min(time, model.horizon));
  if (model.basin->dimensions == 2) gravity.z = 0;
  return gravity;
}

void Frame::place(Vec3 position, Placed& placed) const {
  Vec3 offset;
  Index3 cell{};
  for (int axis = 0; axis < model.basin->dimensions; ++axis) {
    const double at = scaled(position)[axis], index = std::floor(at / grid.edges[axis]),
                 cells = grid.cells[axis];
    offset[axis] = at - index * grid.edges[axis];
    cell[axis] = static_cast<int>(index - cells * std::floor(index / cells));
  }
  placed.places.insert(placed.places.end(), {offset.x, offset.y, offset.z, 1.0 * cell[0]});
  placed.keys.push_back((cell[2] * grid.cells[1] + cell[1]) * grid.cells[0] + cell[0]);
}

}  // namespace fieldline::sph
