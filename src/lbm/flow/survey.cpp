#include "lbm/flow/survey.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "lbm/boundaries/patch.hpp"

namespace fieldline::lbm {
namespace {

/// That of a sine which rises and falls as much. A single jump counts as half a period.
double frequency_of(const std::function<double(double)>& signal, double duration) {
  constexpr int samples = 4096;
  double last = signal(0), low = last, high = last, variation = 0;
  for (int n = 1; n < samples; ++n) {
    const double value = signal(duration * (n + scattered(n)) / samples);
    variation += std::abs(value - std::exchange(last, value));
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return high - low > 1e-9 * std::abs(high) ? variation / (2 * (high - low) * duration) : 0;
}

class ScaleEstimator {
 public:
  ScaleEstimator(const FlowModel& model, double duration, FlowScales& scales)
      : model_(model),
        duration_(duration),
        scales_(scales),
        patches_(Patch::all_of(model)),
        centers_(some_centers(model.domain->fluid, 20000)) {
    measure_walls();
    for (const Patch& patch : patches_) {
      if (patch.varies_in_time()) follow_in_time(patch);
      if (patch.condition == Condition::wall) require_sliding(patch);
      if (gives_pressure(patch.condition))
        add_pressures(patch);
      else
        add_velocities(patch);
    }
    balance_inflows();
    add_pressure_difference();
    add_initial_state();
    add_acceleration();
  }

 private:
  [[nodiscard]] std::vector<double> times(bool varies, int count) const {
    std::vector<double> all{0};
    for (int n = 1; varies && std::isfinite(duration_) && n < count; ++n)
      all.push_back(duration_ * scattered(n));
    return all;
  }

  void measure_walls() {
    const Domain& domain = *model_.domain;
    const VoxelGrid& grid = domain.grid();
    const bool is_solid = domain.velocities.dimensions() == 3;
    double walls = static_cast<double>(count_walls(
        domain.fluid, {!grid.is_periodic[0], !grid.is_periodic[1], is_solid && !grid.is_periodic[2]}));
    const auto cells = static_cast<double>(count_open(domain.fluid));
    double unlisted = walls;
    double slant = 0, slivers = 0;  // by which the true walls and the true volume differ from the staircase's
    for (const Crossing& crossing : domain.crossings) {
      const Index3 step = domain.velocities[crossing.direction];
      if (!domain.velocities.is_axial(crossing.direction)) continue;
      const bool is_counted = !domain.fluid.is_open(grid.cell_at(crossing.cell) + step);
      walls += (domain.patches[crossing.patch] == Condition::wall ? 1 : 0) - (is_counted ? 1 : 0);
      unlisted -= is_counted ? 1 : 0;
      if (domain.patches[crossing.patch] == Condition::wall)
        slant += dot(vector_of(step), crossing.unit_normal()) - 1;
      slivers += domain.sliver_depth(crossing);
    }
    scales_.has_unnamed_walls = unlisted > 0 || patches_[DomainBuilder::resting_wall].count() > 0;
    scales_.extent = std::ranges::max(grid.size) * grid.spacing;
    scales_.width = 2 * cells * grid.spacing / walls;
    scales_.hydraulic_diameter = 4 * (cells + slivers) * grid.spacing / (walls + slant);
  }

  void follow_in_time(const Patch& patch) {
    scales_.varies_in_time = true;
    if (!std::isfinite(duration_)) return;
    for (const int link : patch.some_links(16)) {
      const double frequency = frequency_of([&](double time) { return patch.value(link, time); }, duration_);
      scales_.frequency = std::max(scales_.frequency, frequency);
      if (patch.condition != Condition::wall)
        scales_.acoustic_frequency = std::max(scales_.acoustic_frequency, frequency);
    }
  }

  void require_sliding(const Patch& patch) const {
    double across = 0, all = 0;
    for (const double time : times(patch.varies_in_time(), 8))
      for (const int link : patch.some_links(2000)) {
        const Vec3 velocity = patch.velocity(link, time);
        across += std::pow(dot(velocity, patch.crossing(link).unit_normal()), 2);
        all += dot(velocity, velocity);
      }
    // The facets of a turning mesh lean against its velocity; this allows 8 degrees in the mean square.
    if (across > 0.02 * all)
      throw InputError(
          "{}: the velocity points through the wall, but walls stay in place. Give one along the surface, as "
          "of a "
          "belt or a wheel, or let the fluid enter through a boundary of the type \"velocity\"",
          patch.given().name);
  }

  void add_pressures(const Patch& patch) {
    for (const double time : times(patch.varies_in_time(), 256))
      for (const int link : patch.some_links(256)) add_pressure(patch.value(link, time));
  }

  void add_pressure(double pressure) {
    scales_.least_pressure = std::min(scales_.least_pressure, pressure);
    scales_.most_pressure = std::max(scales_.most_pressure, pressure);
  }

  void add_velocities(const Patch& patch) {
    double at_start = 0, most = 0;
    for (const double time : times(patch.varies_in_time(), 256))
      for (const int link : patch.some_links(patch.varies_in_time() ? 256 : 4096)) {
        most = std::max(most, norm(patch.velocity(link, time)));
        if (time == 0) at_start = most;
      }
    scales_.speed = std::max(scales_.speed, most);
    if (patch.condition == Condition::velocity && at_start > 0.01 * most) scales_.has_sudden_inflow = true;
  }

  /// The links carry a given flow rate through a staircase, at another speed than the true inlet has.
  static Vec3 mean_inflow(const Patch& patch, int link, double time) {
    const BoundaryValue& given = patch.given();
    if (!given.flow_rate) return patch.velocity(link, time);
    return -given.flow_rate->at({}, time) / given.area.value_or(patch.total_area) *
           patch.crossing(link).unit_normal();
  }

  /// The mean speed and the direction of the fluid that enters through the inlets, or else that leaves there.
  [[nodiscard]] Vec3 find_stream(double time) const {
    for (const double side : {-1, 1}) {
      double speeds = 0, area = 0;
      Vec3 direction;
      for (const Patch& patch : patches_)
        for (int link = 0; patch.condition == Condition::velocity && link < patch.count(); ++link) {
          const Vec3 velocity = patch.area(link) > 0 ? mean_inflow(patch, link, time) : Vec3();
          if (side * dot(velocity, patch.crossing(link).unit_normal()) <= 1e-6 * norm(velocity)) continue;
          area += patch.area(link);
          speeds += patch.area(link) * norm(velocity);
          direction = direction + patch.area(link) * velocity;
        }
      if (norm(direction) > 0) return speeds / area * normalized(direction);
    }
    return {};
  }

  /// Also finds the stream, at the time of the greatest flow.
  void balance_inflows() {
    const bool has_outlet =
        std::ranges::any_of(patches_, [](const Patch& p) { return gives_pressure(p.condition); });
    double most = 0, worst = 0, peak_time = 0;
    std::string name;
    std::vector<double> flows(patches_.size());  // of the shapes
    for (const double time : times(scales_.acoustic_frequency > 0, 34)) {
      double net = 0, gross = 0;
      for (const Patch& patch : patches_) {
        if (patch.condition != Condition::velocity) continue;
        if (time == 0 || patch.shape_varies()) flows[patch.index] = patch.inflow(patch.shape(time));
        const double flow = patch.strength(time) * flows[patch.index];
        net += flow;
        gross += std::abs(flow);
        name = patch.given().name;
      }
      worst = std::abs(net) > std::abs(worst) ? net : worst;
      if (gross > most) {
        most = gross;
        peak_time = time;
      }
    }
    scales_.stream = find_stream(peak_time);
    scales_.has_inlet_or_outlet = has_outlet || !name.empty();
    const double spacing = model_.domain->grid().spacing;
    if (!has_outlet &&
        std::abs(worst) > std::max(1e-3 * most, 1e-6 * scales_.speed * model_.cell_volume() / spacing))
      throw InputError(
          "{}: the given velocities add {:.4g} m^3/s to a fluid that cannot be compressed. Add a boundary of "
          "the type "
          "\"outflow\" or \"pressure\"",
          name, worst);
  }

  /// Of a flow that this acceleration drives against the walls, laminar or turbulent.
  [[nodiscard]] double terminal_speed(double acceleration) const {
    const double width = std::min(scales_.width, 2 * scales_.extent);
    // Between the peaks of a slit (1/8) and a pipe (1/4), and some 20 friction velocities.
    const double against_walls =
        std::min(acceleration * width * width / (5 * model_.viscosity), 15 * std::sqrt(acceleration * width));
    const double free =
        acceleration * (scales_.frequency > 0 ? std::min(duration_, 0.5 / scales_.frequency) : duration_);
    return std::isfinite(scales_.width) ? std::min(free, against_walls) : free;
  }

  void add_speed(double speed, Vec3 direction) {
    scales_.speed = std::max(scales_.speed, speed);
    if (scales_.stream == Vec3() && norm(direction) > 0) scales_.stream = speed * normalized(direction);
  }

  void add_pressure_difference() {
    const double head = (scales_.most_pressure - scales_.least_pressure) / model_.density;
    if (!(head > 0)) return;
    Vec3 direction;
    for (const Patch& a : patches_)
      for (const Patch& b : patches_)
        if (gives_pressure(a.condition) && gives_pressure(b.condition))
          direction = direction + (a.value(0, 0) - b.value(0, 0)) * (b.bounds.center() - a.bounds.center());
    add_speed(std::min(std::sqrt(2 * head), terminal_speed(head / scales_.extent)), direction);
  }

  void add_initial_state() {
    Vec3 mean;
    double most = 0, low = Bounds::infinity, high = -low;
    const Vec3 gradient = model_.hydrostatic_gradient();
    for (const Vec3& center : centers_) {
      const Vec3 velocity = model_.initial_velocity ? model_.initial_velocity->at(center, 0) : Vec3();
      most = std::max(most, norm(velocity));
      mean = mean + velocity / count_of(centers_);
      if (!model_.initial_pressure) continue;
      const double pressure = model_.initial_pressure->at(center, 0) - dot(gradient, center);
      low = std::min(low, pressure);
      high = std::max(high, pressure);
    }
    scales_.speed = std::max(scales_.speed, most);
    if (norm(mean) > 0.1 * most) add_speed(norm(mean), mean);
    if (high < low) return;
    add_pressure(low);
    add_pressure(high);
  }

  void add_acceleration() {
    const VectorQuantity acceleration = model_.acceleration();
    scales_.varies_in_time = scales_.varies_in_time || acceleration.varies_in_time();
    const std::span places(centers_.data(),
                           std::min<std::size_t>(centers_.size(), acceleration.varies_in_space() ? 512 : 1));
    for (int n = 0; acceleration.varies_in_time() && std::isfinite(duration_) && n < 12; ++n) {
      const auto signal = [&](double time) {
        return acceleration.parts[n % 3].at(places[n / 3 % places.size()], time);
      };
      scales_.frequency = std::max(scales_.frequency, frequency_of(signal, duration_));
    }
    Vec3 strongest;
    for (const double time : times(acceleration.varies_in_time(), 256))
      for (const Vec3& place : places)
        if (const Vec3 here = acceleration.at(place, time); norm(here) > norm(strongest)) strongest = here;
    if (strongest == Vec3()) return;
    scales_.acceleration = norm(strongest);
    double speed = terminal_speed(scales_.acceleration);
    // A force that varies in space also works against shear within the fluid.
    if (acceleration.varies_in_space())
      speed = std::min({speed, std::sqrt(2 * norm(strongest) * scales_.extent),
                        norm(strongest) * std::pow(scales_.extent / (2 * pi), 2) / model_.viscosity});
    if (!std::isfinite(speed))
      throw InputError(
          "no wall holds the fluid against the force, so it never becomes steady; give the end in seconds");
    add_speed(speed, strongest);
  }

  const FlowModel& model_;
  double duration_;
  FlowScales& scales_;
  std::vector<Patch> patches_;
  std::vector<Vec3> centers_;
};

}  // namespace

std::vector<Vec3> some_centers(const Voxels& fluid, int most) {
  std::vector<Vec3> centers;
  const std::int64_t cells = fluid.grid.cell_count();
  const auto end = fluid.open.end();
  for (int n = 0; n < std::min<std::int64_t>(most, cells); ++n) {
    const auto start =
        cells <= most ? n : static_cast<std::int64_t>(scattered(n) * static_cast<double>(cells));
    if (fluid.open[start] != 0) centers.push_back(fluid.grid.center_of(fluid.grid.cell_at(start)));
  }
  const auto first = std::find(fluid.open.begin(), end, 1);
  if (first == end) throw InputError("the domain has no fluid cell");
  centers.push_back(fluid.grid.center_of(fluid.grid.cell_at(first - fluid.open.begin())));
  return centers;
}

FlowScales::FlowScales(const FlowModel& model, double duration) {
  const ScaleEstimator estimator(model, duration, *this);
}

}  // namespace fieldline::lbm
