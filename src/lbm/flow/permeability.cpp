// A body force stands for the mean pressure gradient, also between two faces. The lattice then holds only the
// pressure's deviation from a straight line, which is a good start and keeps the digits of single precision.

#include "fieldline/lbm/permeability.hpp"

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"
#include "geometry/voxel_walls.hpp"
#include "lbm/flow/survey.hpp"
#include "ranks/archive.hpp"

namespace fieldline::lbm {
namespace {

Relaxation relaxation_for_creeping_flow(const PermeationOptions& options, double width, int length) {
  if (options.relaxation_time) return {(*options.relaxation_time - 0.5) / 3};
  return {std::min(quickest_viscosity(width, length), 2.0)};
}

/// Gives each link from a pore to the solid the place where the depth is zero, unless the gap is only one
/// cell wide.
void place_walls(Domain& domain, std::span<const float> depths) {
  const VoxelGrid& grid = domain.grid();
  std::vector<std::vector<Crossing>> rows(grid.row_count());
  parallel_for(grid.row_count(), [&](int row) {
    std::vector<int> masks(grid.size[0]);
    domain.find_blocked_links(row, masks);
    for (Index3 cell = grid.cell_in_row(row); cell[0] < grid.size[0]; ++cell[0]) {
      const std::int64_t index = grid.index_of(cell);
      for (int direction = 1; direction < domain.velocities.count() && domain.fluid.open[index] != 0;
           ++direction) {
        if ((masks[cell[0]] >> direction & 1) != 0 ||
            (masks[cell[0]] >> VelocitySet::opposite(direction) & 1) == 0)
          continue;
        const Index3 step = domain.velocities[direction];
        const std::optional<Index3> other = grid.wrapped(cell + step);
        if (const float beyond = other ? depths[grid.index_of(*other)] : 1; beyond <= 0)
          rows[row].push_back({static_cast<int>(index), direction, DomainBuilder::resting_wall,
                               depths[index] / (depths[index] - beyond),
                               floats_of(normalized(vector_of(step)))});
      }
    }
  });
  domain.has_creeping_walls = true;
  const auto of_faces = std::ssize(domain.crossings);
  for (std::vector<Crossing>& own : rows)
    std::ranges::copy(std::exchange(own, {}), std::back_inserter(domain.crossings));
  std::inplace_merge(domain.crossings.begin(), domain.crossings.begin() + of_faces, domain.crossings.end(),
                     [](const Crossing& a, const Crossing& b) {
                       return std::pair(a.cell, a.direction) < std::pair(b.cell, b.direction);
                     });
}

std::shared_ptr<const Domain> make_domain(Voxels pores, int axis, const VelocitySet& velocities,
                                          std::span<const float> depths) {
  const bool has_faces = !pores.grid.is_periodic[axis];
  DomainBuilder builder(velocities, std::move(pores));
  for (int side = 0; has_faces && side < 2; ++side)
    builder.set_face(2 * axis + side, builder.add_patch(Condition::stokes_pressure));
  Domain domain = std::move(builder).finish();
  domain.seals_diagonals = true;
  if (!depths.empty()) place_walls(domain, depths);
  return std::make_shared<const Domain>(std::move(domain));
}

/// What is still to come of a series that ends in a decaying exponential (Aitken), judged by its second half.
double remainder_of(std::span<const double> series) {
  const std::size_t last = series.size() - 1, span = series.size() / 4;
  const double late = series[last] - series[last - span],
               early = series[last - span] - series[last - 2 * span];
  const double ratio = late / early;
  return ratio > 0 ? late * std::min(ratio, 0.8) / (1 - std::min(ratio, 0.8)) : 0;
}

}  // namespace

double find_pore_width(const Voxels& pores, int axis, int dimensions) {
  const auto walls =
      static_cast<double>(count_walls(pores, {axis != 0, axis != 1, axis != 2 && dimensions == 3}));
  if (walls == 0)
    throw InputError("no wall resists a flow along {}, so the permeability is infinite", "xyz"[axis]);
  return 2 * static_cast<double>(count_open(pores)) / walls;
}

Permeation::Permeation(const Device& device, Voxels pores, int axis, const PermeationOptions& options,
                       std::span<const float> depths)
    : axis_(axis),
      options_(options),
      width_(find_pore_width(pores, axis, options.velocities.dimensions())),
      relaxation_(relaxation_for_creeping_flow(options, width_, pores.grid.size[axis])),
      solver_(device, make_domain(std::move(pores), axis, options.velocities, depths), options.scheme,
              relaxation_),
      // The Reynolds number of the pores is then below 1e-6.
      force_(1e-6 * std::pow(relaxation_.viscosity / width_, 2) / width_) {
  Vec3 force;
  force[axis] = force_;
  solver_.set_force(force);
  solver_.set_cells([](const Index3&) { return CellState(); });
}

/// The limit must have held for the last third of the run, and lie close to the last value.
double Permeation::error() const {
  if (limits_.size() < 24 || solver_.steps() < 6 * solver_.domain().grid().size[axis_] / sound_speed)
    return 1;
  const auto [low, high] = std::ranges::minmax(std::span(limits_).last(limits_.size() / 3 + 1));
  return std::max(high - low, std::abs(limits_.back() - series_[axis_].back()) / 10) /
         std::abs(limits_.back());
}

/// Rounding leaves about so much of a sum over the lattice.
double Permeation::tolerance() const {
  return std::max(options_.tolerance, options_.scheme.storage == Storage::float64 ? 1e-13 : 2e-6);
}

int Permeation::interval() const { return 2 * std::clamp(solver_.domain().grid().size[axis_] / 8, 4, 48); }

double Permeation::progress() const {
  return std::clamp(std::log(error()) / std::log(tolerance()), 0.0, 1.0);
}

void Permeation::advance(int steps) {
  for (const int end = solver_.steps() + steps; solver_.steps() < end;) {
    solver_.advance(std::min(end - solver_.steps(), interval() - solver_.steps() % interval()));
    if (solver_.steps() % interval() != 0) return;
    const Totals totals = solver_.totals();
    if (!std::isfinite(totals.speed)) throw RunError("the flow along {} diverged", "xyz"[axis_]);
    for (int n = 0; n < 4; ++n) {
      series_[n].push_back(n < 3 ? totals.velocity[n] : totals.speed);
      sums_[n] = series_[n].back() + remainder_of(series_[n]);
    }
    history_.push_back({solver_.steps(), permeability_of(totals.velocity[axis_])});
    limits_.push_back(sums_[axis_]);
  }
}

void Permeation::require_settled() const {
  if (!is_settled())
    throw RunError(
        "the flow along {} has not settled after {} steps: the permeability is uncertain by {:.2g}, and "
        "the tolerance is {:g}. Raise solver.max_steps or solver.tolerance",
        "xyz"[axis_], solver_.steps(), error(), tolerance());
}

void Permeation::settle(const Progress& watcher) {
  for (; !is_settled() && solver_.steps() < options_.most_steps; watcher.report(progress()))
    advance(interval());
  require_settled();
}

static void serialize(Members& members, Permeation::Sample& sample) {
  members("step", sample.step)("permeability", sample.permeability);
}

void Permeation::serialize(Archive& archive) {
  solver_.serialize(archive);
  archive.members("permeation")("sums", sums_)("series", series_)("limits", limits_)("history", history_);
}

double Permeation::permeability_of(double sum) const {
  const VoxelGrid& grid = solver_.domain().grid();
  const double factor = relaxation_.viscosity / force_ * grid.spacing * grid.spacing;
  return factor / static_cast<double>(grid.cell_count()) * sum;
}

Vec3 Permeation::permeability() const {
  return {permeability_of(sums_[0]), permeability_of(sums_[1]), permeability_of(sums_[2])};
}

double Permeation::tortuosity() const { return sums_[3] / sums_[axis_]; }

// By Hadamard's formula, a wall that recedes by d raises the permeability by d times the integral of the
// squared shear rate over it, relative to the dissipation. The nearest velocities give that.
double Permeation::relative_error(std::optional<double> wall_error) const {
  const Voxels& pores = solver_.domain().fluid;
  const VoxelGrid& grid = pores.grid;
  const int dimensions = options_.velocities.dimensions();
  double shear = 0, at_steps = 0;
  const int batch = pieces(1 << 20, grid.size[0]);
  for (int first = 0; first < grid.row_count(); first += batch) {
    const std::vector<double> fields = solver_.read_rows(first, std::min(batch, grid.row_count() - first));
#pragma omp parallel for reduction(+ : shear, at_steps)
    for (std::int64_t n = 0; n < std::ssize(fields) / 4; ++n) {
      const Vec3 velocity{fields[4 * n + 1], fields[4 * n + 2], fields[4 * n + 3]};
      const Index3 cell = grid.cell_at(std::int64_t{first} * grid.size[0] + n);
      for (int face = 0; face < 2 * dimensions && velocity != Vec3(); ++face) {
        if (!is_wall(pores, cell, face, axis_)) continue;
        const Crossing* const crossing =
            wall_error ? solver_.domain().crossing_of(cell, options_.velocities.find(step_through(face)))
                       : nullptr;
        const double distance = crossing != nullptr ? std::max(0.1F, crossing->fraction) : 0.5;
        const double square =
            (dot(velocity, velocity) - velocity[face / 2] * velocity[face / 2]) / (distance * distance);
        shear += square;
        at_steps += ends_at_step(pores, cell, face, axis_) ? square : 0;
      }
    }
  }
  std::array sums{shear, at_steps};
  solver_.ranks().sum(sums);
  const double doubt = wall_error.value_or(doubt_of_wall(sums[1] / sums[0]));
  const double slope = sums[0] * relaxation_.viscosity / (force_ * sums_[axis_]);
  // The sum over few cells also overrates the flow between the walls, by 1 / 72 of the squared slope in a
  // slit.
  return std::hypot(doubt * slope + slope * slope / 50, tolerance());
}

std::vector<double> Permeation::read_rows(int first, int count, double gradient, double viscosity) const {
  const Voxels& pores = solver_.domain().fluid;
  const double spacing = pores.grid.spacing, pressure = gradient * spacing;
  const double speed = relaxation_.viscosity / force_ * pressure * spacing / viscosity;
  std::vector<double> fields = solver_.read_rows(first, count);
  for (std::int64_t n = 0; n < std::ssize(fields) / 4; ++n) {
    const std::int64_t cell = std::int64_t{first} * pores.grid.size[0] + n;
    if (pores.open[cell] == 0) continue;
    const double before_outlet = pores.grid.size[axis_] - 0.5 - pores.grid.cell_at(cell)[axis_];
    fields[4 * n] = pressure * (fields[4 * n] / (3 * force_) + before_outlet);
    for (int axis = 1; axis <= 3; ++axis) fields[4 * n + axis] *= speed;
  }
  return fields;
}

}  // namespace fieldline::lbm
