#include "particles/sph/context.hpp"

#include "device/cpu/instruction_set.hpp"
#include "device/kernel_files.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline {
struct SphKernels;
}

namespace fieldline::sph {
namespace {

/// Calls `visit` with the separation of each site within reach of a point that lies `shift` beyond one along
/// x, in supports.
template <class Visit>
void for_each_separation(const Basin& basin, double shift, Visit&& visit) {
  const Index3 reach{basin.layers(0) + 1, basin.layers(1) + 1,
                     basin.dimensions == 3 ? basin.layers(2) + 1 : 0};
  for_each_site(reach + reach + Index3{1, 1, 1}, [&](const Index3& site) {
    visit((basin.position_of(reach) - basin.position_of(site)) / basin.support + Vec3{shift, 0, 0});
  });
}

double slope_at(int is_cubic, double q) { return q > 0 ? Host::smoothing_slope(is_cubic, q, 1 / q) : 0; }

/// The kernels' norms make constants and gradients exact on the lattice, where the integrals would miss by up
/// to 3 %.
Host::SmoothingKernel normalized_kernel(const Basin& basin, int is_cubic) {
  double weights = 0, moments = 0, slopes = 0;
  for_each_separation(basin, 0, [&](Vec3 r) {
    weights += Host::smoothing_weight(is_cubic, norm(r));
    moments += slope_at(is_cubic, norm(r)) * dot(r, r);
    slopes += slope_at(is_cubic, norm(r) + 1e-6);
  });
  return {is_cubic, 1 / weights, basin.dimensions / moments, 1 / slopes};
}

/// See Physics. Within a fifth of a spacing of the wall the friction grows no more.
std::vector<double> wall_profile(const Basin& basin, const Host::SmoothingKernel& kernel) {
  const double spacing = basin.spacing.x / basin.support;
  std::vector<double> profile;
  double nearness = 1;
  for (int n = 400; n >= 0; --n) {
    const double distance = std::lerp(spacing / 5, 1 - spacing / 2, n / 401.0),
                 shift = distance + spacing / 2;
    double slopes = 0, gradient = 0, share = 0;
    for_each_separation(basin, shift, [&](Vec3 r) {
      const double slope = r.x > distance ? kernel.slope_norm * slope_at(kernel.is_cubic, norm(r)) : 0;
      slopes += slope;
      gradient += slope * r.x;
      share += slope * dot(r, r) / basin.dimensions;
    });
    if (slopes > 0) nearness = distance * slopes / gradient;
    while (count_of(profile) <= 2 * share * (wall_profile_size - 1)) profile.push_back(nearness);
  }
  profile.resize(wall_profile_size, nearness);
  return profile;
}

Host::Physics physics_of(const Context& context) {
  const Scheme& scheme = context.scheme;
  const Basin& basin = *context.model.basin;
  const int is_cubic = scheme.smoothing == Smoothing::cubic ? 1 : 0;
  constexpr double smoothing_length = 0.5;
  const double viscosity = basin.support * scheme.sound_speed;
  const double spacing = std::pow(basin.volume(), 1.0 / basin.dimensions) / basin.support;
  const Vec3 spacings = basin.spacing / basin.support;
  const Host::SmoothingKernel kernel = normalized_kernel(basin, is_cubic);
  return {.smoothing = kernel,
          .diffusion = 2 * scheme.density_diffusion * smoothing_length,
          .viscosities = {context.model.viscosity / viscosity,
                          artificial_viscosity(context.model, scheme) / viscosity, 0.3 * smoothing_length},
          .shifting = {.is_on = scheme.shifts ? 1 : 0,

                       .per_nearest_slope = 1 / slope_at(is_cubic, spacing)},
          // It reaches only the first layer of a wall, and swings no faster than sound between two particles.
          .contact = {.per_range_squared = std::pow(1.2 * spacing, -2),
                      .stiffness = 0.4 * std::pow(spacing / smoothing_length, 2)},
          .spacing = {spacings.x, spacings.y, spacings.z},
          .wall_profile = context.upload(wall_profile(basin, kernel))};
}

Host::CellLayout layout_of(const Context& context) {
  const auto& [origin, count, edges, reach] = context.grid;
  const auto [x, y, z] = context.model.basin->grid.is_periodic;
  const Slabs& slabs = context.slabs;
  Host::Layers layers{};
  if (context.is_split())
    layers = {static_cast<int>(slabs.stride), static_cast<int>(slabs.layers), context.device.ranks().rank(),
              context.device.upload(slabs.zones())};
  return {.count = {count[0], count[1], count[2]},
          .edge = {edges.x, edges.y, edges.z},
          .per_edge = {1 / edges.x, 1 / edges.y, 1 / edges.z},
          .periodic_axes = x + 2 * y + 4 * z,
          .reach = reach,
          .layers = layers};
}

constexpr double unbounded = 1e30;  // a float holds it

/// A box, and so many spacings behind each face that is a wall.
Host::Limits limits_of(const Context& context, const Bounds& box, double spacings) {
  const Basin& basin = *context.model.basin;
  Host::Limits limits{{-unbounded, -unbounded, -unbounded}, {unbounded, unbounded, unbounded}};
  for (int axis = 0; axis < basin.dimensions; ++axis) {
    if (basin.grid.is_periodic[axis]) continue;
    const double margin = spacings * basin.spacing[axis] / context.length;
    limits.low[axis] = context.scaled(box.lower)[axis] - (basin.is_open(2 * axis) ? 0 : margin);
    limits.high[axis] = context.scaled(box.upper)[axis] + (basin.is_open(2 * axis + 1) ? 0 : margin);
  }
  return limits;
}

/// Without a limit at the faces that are not `is_limited`.
Host::Limits lifted(Host::Limits limits, const std::function<bool(int)>& is_limited) {
  for (int face = 0; face < 6; ++face)
    if (!is_limited(face))
      (face % 2 == 0 ? limits.low : limits.high)[face / 2] = face % 2 == 0 ? -unbounded : unbounded;
  return limits;
}

Specialization specialization_of(const Context& context) {
  return Specialization{context.scheme.precision}
      .define("SPH_PLANAR", context.model.basin->dimensions == 2 ? 1 : 0)
      .define("SPH_PERIODIC", context.cells.periodic_axes)
      .define("SPH_REACH", context.cells.reach)
      .define("SPH_SPLIT", context.is_split() ? 1 : 0)
      .define("SPH_CUBIC", context.physics.smoothing.is_cubic)
      .define("SPH_SHIFTING", context.physics.shifting.is_on);
}

/// The fluid particles of a model and a scheme that the kernels can take.
int checked_count(const Model& model, const Scheme& scheme) {
  constexpr std::int64_t most = 500000000;  // four numbers of each are indexed by an int
  const std::int64_t fluid = model.basin->count(Basin::fluid);
  if (fluid == 0) throw InputError("the basin has no fluid");
  if (const auto count = std::max<std::int64_t>(fluid, model.walls->size()); count > most)
    throw InputError("{} particles are past the limit of {}; raise the spacing", count, most);
  const Vec3 spacing = model.basin->spacing;
  // The upper limit bounds the runs that a `Walk` of kernels/cells.h holds.
  if (const double support = model.basin->support;
      !(support > std::max(spacing.x, spacing.y) &&
        support <= 7.3 * std::min({spacing.x, spacing.y, spacing.z})))
    throw InputError("the support of {} m must be between 1 and 7.3 spacings", support);
  if (!(scheme.sound_speed > 0)) throw InputError("the scheme needs a speed of sound");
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
    // An int numbers the cells, and they should not take more memory than the particles.
    if (total < 2e9 && (total <= 4 * particles || along >= 2)) return;
  }
}

Program Context::program() {
  std::vector<EmbeddedFile> files{kernel_file("device/kernels/bits.h"),
                                  kernel_file("device/kernels/quick.h")};
  std::ranges::copy(
      kernel_files_in("particles/",
                      {"physics/vec4",     "physics/tensor",     "physics/smoothing",    "physics/continuity",
                       "physics/momentum", "physics/contact",    "physics/shifting",     "physics/wall",
                       "kernels/tables",   "kernels/parameters", "kernels/storage",      "kernels/cells",
                       "kernels/lists",    "kernels/sides",      "kernels/beside_walls", "kernels/fluid",
                       "kernels/walls",    "kernels/meters",     "kernels/loads",        "kernels/messages"}),
      std::back_inserter(files));
  return {files, find_simd_kernel<SphKernels>};
}

Context::Context(Device its_device, Model its_model, const Scheme& its_scheme)
    : device(std::move(its_device)),
      model(std::move(its_model)),
      scheme(its_scheme),
      fluid_count(checked_count(model, scheme)),
      grid(*model.basin, device.info(), fluid_count),
      slabs(model, grid, device.ranks()),
      start_run(device.info().is_gpu ? 4 : 256),
      length(model.basin->support),
      duration(length / scheme.sound_speed),
      pressure(model.density * scheme.sound_speed * scheme.sound_speed),
      cells(layout_of(*this)),
      physics(physics_of(*this)),
      domain(lifted(limits_of(*this, model.basin->domain, 0),
                    [&](int face) {
                      return model.basin->beyond(face).upper[face / 2] >
                             model.basin->beyond(face).lower[face / 2];
                    })),
      box(limits_of(*this, model.basin->box, 0)),
      fluid_limits(limits_of(*this, model.basin->box, 1)),
      outlet_limits(lifted(fluid_limits,
                           [&](int face) {
                             return !model.is_free_outflow[face] &&
                                    std::ranges::count(model.openings, face, &Opening::face) == 0;
                           })),
      kernels(device, program(), specialization_of(*this)) {
  cut_at(slabs.cuts);
}

void Context::cut_at(std::vector<int> cuts) {
  if (!is_split()) return;
  slabs.cut_at(std::move(cuts));
  cells.layers.zones.write(slabs.zones());
  spans = device.upload(slabs.spans(start_run));
}

Host::Vec4 Context::gravity_at(double time) const {
  const Vec3 gravity = model.gravity(std::min(time, model.horizon)) / acceleration();
  return {gravity.x, gravity.y, model.basin->dimensions == 2 ? 0 : gravity.z, 0};
}

Place Context::place_of(Vec3 position) const {
  Vec3 offset;
  Index3 cell{};
  for (int axis = 0; axis < model.basin->dimensions; ++axis) {
    const double at = scaled(position)[axis], index = std::floor(at / grid.edges[axis]),
                 count = grid.cells[axis];
    offset[axis] = at - index * grid.edges[axis];
    cell[axis] = static_cast<int>(index - count * std::floor(index / count));
  }
  return {{offset.x, offset.y, offset.z, 1.0 * cell[0]},
          static_cast<std::uint32_t>(VoxelGrid{grid.cells}.index_of(cell))};
}

}  // namespace fieldline::sph
