#include "fieldline/lbm/flow.hpp"

#include "lbm/boundaries/wall_load.hpp"
#include "lbm/domain/stencils.hpp"
#include "lbm/flow/boundary_updater.hpp"
#include "lbm/flow/divergence_check.hpp"
#include "lbm/flow/packing.hpp"
#include "ranks/archive.hpp"

namespace fieldline::lbm {
namespace {

FlowModel with_wall_model(FlowModel model, const FlowPlan& plan) {
  if (plan.modelled_walls.empty()) return model;
  std::map<int, double> roughnesses;
  for (const int patch : plan.modelled_walls)
    roughnesses[patch] = model.boundary_values.at(patch).roughness / model.domain->grid().spacing;
  Domain domain = *model.domain;
  domain.model_walls(roughnesses);
  model.domain = std::make_shared<const Domain>(std::move(domain));
  return model;
}

}  // namespace

struct Flow::Parts {
  Parts(const Device& device, FlowModel its_model, const FlowPlan& its_plan)
      : model(with_wall_model(std::move(its_model), its_plan)),
        plan(its_plan),
        units(model, plan),
        patches(Patch::all_of(model)),
        solver(device, model.domain, plan.scheme, plan.relaxation),
        boundaries(model, plan, patches, solver),
        divergence(solver, plan),
        gradient(model.hydrostatic_gradient()),
        is_open(std::ranges::any_of(model.domain->patches, gives_pressure)) {
    const VoxelGrid& grid = model.domain->grid();
    const bool is_given = model.initial_pressure.has_value();
    // Without any given pressure, it is zero in the middle of the domain.
    if (!is_open && !is_given) plan.reference_pressure = -dot(gradient, grid.bounds().center());
    if (is_open || is_given || model.initial_velocity || model.acceleration().at(grid.origin, 0) != Vec3() ||
        model.body_force.varies_in_space())
      solver.set_cells([this, &grid, is_given, velocity = model.initial_velocity.value_or(VectorQuantity()),
                        pressure = is_given  ? *model.initial_pressure
                                   : is_open ? guess_pressure(patches, grid.spacing)
                                             : Quantity(plan.reference_pressure)](const Index3& cell) {
        const Vec3 place = grid.center_of(cell);
        const double excess =
            pressure.at(place, 0) - (is_given ? dot(gradient, place) : 0) - plan.reference_pressure;
        return CellState{excess / units.pressure, velocity.at(place, 0) / units.speed};
      });
    totals = solver.totals();
    first_density = totals.density;
  }

  [[nodiscard]] double cells() const { return static_cast<double>(solver.fluid_cells()); }
  /// Rounding changes the mass a little, which must not show as pressure. Nor must the level that an outflow
  /// still holds when the velocity is steady.
  [[nodiscard]] double pressure_of(double density, Vec3 place) const {
    const double drift = !is_open          ? (totals.density - first_density) / cells()
                         : plan.steps == 0 ? boundaries.outlet_offset()
                                           : 0;
    return (density - drift) * units.pressure + plan.reference_pressure + dot(gradient, place);
  }

  FlowModel model;
  FlowPlan plan;
  Units units;
  std::vector<Patch> patches;
  Solver solver;
  BoundaryUpdater boundaries;
  DivergenceCheck divergence;
  Vec3 gradient;
  bool is_open;
  Totals totals;
  double first_density = 0;
  int next_check = 0;
};

Flow::Flow(const Device& device, FlowModel model, const FlowPlan& plan)
    : parts_(std::make_unique<Parts>(device, std::move(model), plan)) {}
Flow::Flow(Flow&&) noexcept = default;
Flow& Flow::operator=(Flow&&) noexcept = default;
Flow::~Flow() = default;

void Flow::advance(int steps, const std::function<void()>& pause) {
  Parts& p = *parts_;
  for (const int end = p.solver.steps() + steps; p.solver.steps() < end;) {
    p.boundaries.advance_to_check(p.solver, p.next_check, p.divergence.check_interval(), end, pause);
    p.totals = p.solver.totals();
    p.divergence.check(p.totals, p.boundaries.ramp(p.solver.steps()));
  }
}

void Flow::serialize(Archive& archive) {
  Parts& p = *parts_;
  p.solver.serialize(archive);
  p.boundaries.serialize(archive);
  p.divergence.serialize(archive);
  archive.members("flow")("totals", p.totals)("first_density", p.first_density)("next_check", p.next_check);
}

void Flow::set_rows(std::span<const double> fields) {
  Parts& p = *parts_;
  const VoxelGrid& grid = p.model.domain->grid();
  if (std::ssize(fields) != 4 * grid.cell_count())
    throw InputError("the grid needs {} numbers, not {}", 4 * grid.cell_count(), fields.size());
  p.solver.set_cells(
      [&](const Index3& cell) {
        const double* const given = &fields[4 * grid.index_of(cell)];
        return CellState{(given[0] - p.pressure_of(0, grid.center_of(cell))) / p.units.pressure,
                         Vec3{given[1], given[2], given[3]} / p.units.speed};
      },
      true);
  const double before = std::exchange(p.totals, p.solver.totals()).density;
  p.first_density += p.totals.density - before;  // what was added is no drift
}

const Solver& Flow::solver() const { return parts_->solver; }
double Flow::time() const { return steps() * parts_->units.time; }
Vec3 Flow::mean_velocity() const { return parts_->units.speed / parts_->cells() * parts_->totals.velocity; }
double Flow::highest_speed() const { return parts_->units.speed * parts_->totals.most_speed; }
double Flow::peak_mach() const { return parts_->divergence.most_speed / sound_speed; }
double Flow::peak_compression() const { return parts_->divergence.most_density; }
Totals Flow::compare() { return parts_->solver.compare(); }

double Flow::kinetic_energy() const {
  const Parts& p = *parts_;
  return p.model.density * p.model.cell_volume() * p.units.speed * p.units.speed * p.totals.square_speed / 2;
}

std::function<Load()> Flow::load_meter(int patch, std::optional<Vec3> center) const {
  const Parts& p = *parts_;
  const auto wall = std::make_shared<WallLoad>(p.model, p.patches, patch, center);
  std::vector<std::function<std::vector<double>()>> samplers;
  for (const auto& [owner, weights] : std::exchange(wall->weights, {}))
    samplers.push_back(p.solver.link_sampler(owner, Solver::LinkQuantity::exchange, wall->sums, weights));
  return [&p, wall, samplers] {
    Load load = wall->beside_exchange(p.pressure_of(0, {}), p.solver.steps() * p.units.time);
    for (const auto& read : samplers)
      for (int n = 0; const double exchanged : read()) {
        (n < 3 ? load.force : load.torque)[n % 3] += p.units.force * exchanged;
        ++n;
      }
    return load;
  };
}

std::function<PatchFlux()> Flow::flux_meter(int patch) const {
  const Parts& p = *parts_;
  const Patch& links = p.patches.at(patch);
  return [&p, center = links.center(), area = links.total_area, inflow = inflow_meter(p.solver, links),
          means = p.solver.sampler(mean_over(*p.model.domain, links))] {
    double density = 0;
    for (const CellState& part : means()) density += part.density;
    return PatchFlux{area, inflow() * p.units.flow_rate, p.pressure_of(density, center)};
  };
}

std::function<std::vector<FlowSample>()> Flow::sampler(std::vector<Vec3> points) const {
  const Parts& p = *parts_;
  const Stencils stencils = interpolate_at(*p.model.domain, points);
  return [&p, points = std::move(points), starts = stencils.cells.starts, read = p.solver.sampler(stencils)] {
    std::vector<FlowSample> samples;
    for (const CellState& state : read()) {
      const std::size_t n = samples.size();
      const double factor = starts[n] < starts[n + 1] ? 1 : std::numeric_limits<double>::quiet_NaN();
      samples.push_back(
          {factor * p.units.speed * state.velocity, factor * p.pressure_of(state.density, points[n])});
    }
    return samples;
  };
}

std::vector<double> Flow::read_rows(int first, int count, bool has_entropy) const {
  const Parts& p = *parts_;
  const Voxels& fluid = p.model.domain->fluid;
  std::vector<double> fields = p.solver.read_rows(first, count, has_entropy);
  const int columns = has_entropy ? 6 : 4, width = fluid.grid.size[0];
#pragma omp parallel for
  for (int row = first; row < first + count; ++row)
    for (int x = 0; x < width; ++x) {
      if (fluid.row(row)[x] == 0) continue;
      double* const cell = &fields[(std::size_t{1} * (row - first) * width + x) * columns];
      cell[0] = p.pressure_of(cell[0], fluid.grid.center_of(fluid.grid.cell_in_row(row, x)));
      for (int axis = 1; axis <= 3; ++axis) cell[axis] *= p.units.speed;
    }
  return fields;
}

}  // namespace fieldline::lbm
