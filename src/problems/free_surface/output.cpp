#include "problems/free_surface/output.hpp"

#include "base/units/units.hpp"
#include "problems/common/probe_output.hpp"
#include "ranks/archive.hpp"

namespace fieldline {
namespace {

constexpr int most_points_with_history = 64;
constexpr double most_rungs = 2e7;
constexpr int most_gathered_particles = 2000000;

/// Brings points into the box along periodic axes, and along `spare`.
Vec3 within_box(const sph::Basin& basin, Vec3 point, int spare) {
  for (int axis = 0; axis < 3; ++axis) {
    const double low = basin.box.lower[axis], period = basin.box.upper[axis] - low;
    if (axis == spare || axis >= basin.dimensions) point[axis] = low;
    if (basin.grid.is_periodic[axis]) point[axis] -= period * std::floor((point[axis] - low) / period);
  }
  return point;
}

bool is_outside(const sph::Basin& basin, Vec3 point) {
  return distance_squared(basin.box, {point, point}) > 1e-6 * dot(basin.spacing, basin.spacing);
}

bool has_no_value(const sph::Basin& basin, Vec3 point) {
  bool is_deep = basin.is_buried(point);  // the stairs of a sloping wall may hide a point on it
  for (int face = 0; face < 2 * basin.dimensions; ++face) {
    Vec3 beside = point;
    beside[face / 2] += (face % 2 == 0 ? -0.5 : 0.5) * basin.spacing[face / 2];
    is_deep = is_deep && basin.is_buried(beside);
  }
  return is_deep || is_outside(basin, point);
}

/// For a picture: about one in `stride`.
sph::Particles gather_on_first(const sph::Solver& solver, int stride) {
  sph::Particles own = solver.particles(), all;
  if (solver.ranks().is_alone()) return own;
  std::vector<double> numbers;
  for (std::size_t n = 0; n < own.ids.size(); ++n)
    if (std::fmod(own.ids[n] * std::numbers::phi, 1) * stride < 1) {
      const Vec3 at = own.positions[n], velocity = own.velocities[n];
      numbers.insert(numbers.end(), {at.x, at.y, at.z, velocity.x, velocity.y, velocity.z, own.pressures[n]});
    }
  for (const std::string& bytes : solver.ranks().gather_on_first(to_bytes(std::exchange(numbers, {}))))
    append_bytes(numbers, bytes);
  for (const double* next = numbers.data(); next < numbers.data() + numbers.size(); next += 7) {
    all.positions.push_back({next[0], next[1], next[2]});
    all.velocities.push_back({next[3], next[4], next[5]});
    all.pressures.push_back(next[6]);
  }
  return all;
}

}  // namespace

Instruments::Instruments(const Section& root, const FlowRegion& region, const sph::Basin& basin, Vec3 gravity,
                         Warnings& warnings)
    : probes(read_point_sets(root, PointSet::probe_key)) {
  for (std::size_t n = 0; n < probes.size(); ++n) {
    const std::vector<Vec3>& points = probes[n].points;
    if (std::ranges::all_of(points,
                            [&](Vec3 point) { return is_outside(basin, within_box(basin, point, -1)); }))
      region.refuse_outside(root[PointSet::probe_key][n], points[0]);
    const auto is_missed = [&](Vec3 point) { return has_no_value(basin, within_box(basin, point, -1)); };
    if (const auto missed = std::ranges::find_if(points, is_missed); missed != points.end())
      warnings.push_back(
          missed_points_warning(probes[n].name, std::ranges::count_if(points, is_missed), *missed));
  }
  if (root[PointSet::gauge_key].empty()) return;
  const auto upward = find_upward(basin, gravity);
  if (!upward) root.fail(&PointSet::gauge_key, "a height needs gravity along an axis that is not periodic");
  up = *upward;
  if (const double tilt = std::acos(std::abs(gravity[up.axis]) / norm(gravity)) * 180 / pi; tilt > 30)
    warnings.push_back(fmt::format("Gauges measure along {}, which is {:.0f} degrees from the mean gravity.",
                                   "xyz"[up.axis], tilt));
  gauges = read_point_sets(root.without_axis(up.axis), PointSet::gauge_key);
  for (std::size_t n = 0; n < gauges.size(); ++n) {
    if (1.0 * count_of(gauges[n].points) * basin.grid.size[up.axis] > most_rungs)
      root[PointSet::gauge_key][n].fail(nullptr, "{} points are past the limit of {:.0f} at this spacing",
                                        gauges[n].points.size(), most_rungs / basin.grid.size[up.axis]);
    for (const Vec3& point : gauges[n].points)
      if (is_outside(basin, within_box(basin, point, up.axis)))
        region.refuse_outside(root[PointSet::gauge_key][n], point);
  }
}

SurfaceRecorder::SurfaceRecorder(const sph::Solver& solver, const sph::Model& model,
                                 const Instruments& instruments, const std::vector<LoadedBody>& loaded,
                                 double depth)
    : solver_(solver),
      model_(model),
      instruments_(instruments),
      loaded_(loaded),
      depth_(depth),
      dimensions_(model.basin->dimensions) {
  add_fluid();
  add_loads();
  for (const PointSet& probe : instruments.probes) add_probe(probe);
  for (const PointSet& gauge : instruments.gauges) add_gauge(gauge);
}

void SurfaceRecorder::add_fluid() {
  const int first = series_.size();
  for (const char* name : {"min_m", "max_m", "center_m", "mean_velocity_m_per_s"})
    series_.add({{"fluid", name}, dimensions_});
  for (const char* name : {"highest_speed_m_per_s", "kinetic_energy_j", "volume_m3"})
    series_.add({{"fluid", name}});
  sources_.push_back(
      {first, false, [this](double* out) {
         const sph::Survey all = solver_.survey();
         for (const Vec3& vector : {all.extent.lower, all.extent.upper, all.center, all.mean_velocity})
           out = put(out, vector, dimensions_);
         put(out,
             {all.highest_speed, depth_ * all.kinetic_energy,
              depth_ * solver_.count() * model_.basin->volume()},
             3);
         peak_mach_ = std::max(peak_mach_, all.mach);
         peak_compression_ = std::max(peak_compression_, all.compression);
       }});
}

void SurfaceRecorder::add_loads() {
  const int first = series_.size();
  for (const LoadedBody& body : loaded_) {
    series_.add({{body.kind, body.name, "force_n"}, dimensions_});
    series_.add({{body.kind, body.name, "torque_n_m"}, dimensions_ == 2 ? 0 : 3});
  }
  if (loaded_.empty()) return;
  sources_.push_back({first, false, [this, meter = solver_.load_meter()](double* out) {
                        const std::vector<sph::Load> loads = meter();
                        for (const LoadedBody& body : loaded_) {
                          const auto& [force, torque] = loads[body.body];
                          out = put(out, depth_ * force, dimensions_);
                          out = dimensions_ == 2 ? put(out, {depth_ * torque.z}, 1) : put(out, torque, 3);
                        }
                      }});
}

void SurfaceRecorder::add_probe(const PointSet& probe) {
  const sph::Basin& basin = *model_.basin;
  std::vector<Vec3> points;
  std::vector<int> missed;
  for (const Vec3& given : probe.points) {
    points.push_back(within_box(basin, given, -1));
    if (!has_no_value(basin, points.back())) continue;
    missed.push_back(count_of(points) - 1);
    points.back() = basin.box.lower;
  }
  samplers_.emplace_back([missed, sample = solver_.sampler(points)] {
    std::vector<sph::Sample> samples = sample();
    for (const int n : missed) samples[n] = {NAN, NAN, {NAN, NAN, NAN}};
    return samples;
  });
  const bool has_history = count_of(points) <= most_points_with_history;
  sources_.push_back(
      {add_probe_entries(series_, probe, dimensions_, has_history), !has_history,
       [this, sample = samplers_.back()](double* out) { put_samples(out, sample(), dimensions_); }});
}

void SurfaceRecorder::add_gauge(const PointSet& gauge) {
  std::vector<Vec3> points = gauge.points;
  for (Vec3& point : points) point = within_box(*model_.basin, point, instruments_.up.axis);
  const int first = series_.size(), count = count_of(points);
  const bool has_history = count <= most_points_with_history;
  for (const char* name : {"height_m", "depth_m"})
    series_.add({{"gauges", gauge.name, name}, 0, count, has_history});
  gauges_.push_back(make_gauge(solver_, instruments_.up, points));
  sources_.push_back({first, !has_history, [count, read = gauges_.back()](double* out) {
                        for (const auto& [height, depth] : read()) out[count] = depth, *out++ = height;
                      }});
}

void SurfaceRecorder::sample(bool is_averaged, bool is_last) {
  std::vector<double> values(series_.size());
  for (const Source& source : sources_)
    if (!source.is_costly || is_averaged || is_last) source.read(&values[source.first]);
  series_.record(solver_.time(), std::move(values), is_averaged);
  if (solver_.lost() > 0 && !first_loss_) first_loss_ = solver_.time();
}

void SurfaceRecorder::serialize(Archive& archive) {
  archive.keep("series", series_, peak_mach_, peak_compression_, first_loss_);
}

SurfaceMesh SurfaceRecorder::place_solids() const {
  SurfaceMesh solids;
  for (const LoadedBody& body : loaded_) {
    SurfaceMesh surface{body.surface.vertices, body.surface.triangles};
    if (const auto& motion = model_.basin->bodies[body.body].motion) {
      const Placement placement = motion(solver_.time());
      for (Vec3& vertex : surface.vertices) vertex = placement.apply(vertex);
    }
    append(solids, surface);
  }
  return solids;
}

void SurfaceRecorder::show_particles(Result& result) const {
  const sph::Basin& basin = *model_.basin;
  const int stride =
      solver_.ranks().is_alone() ? 1 : std::max(1, pieces(solver_.count(), most_gathered_particles));
  sph::Particles particles = gather_on_first(solver_, stride);
  const auto stage =
      std::make_shared<Stage>(Stage{.mesh = {std::move(particles.positions), {}},
                                    .particle_radius = (dimensions_ == 2 ? 0.8 : 0.7) * basin.spacing.x *
                                                       std::pow(stride, 1.0 / dimensions_),
                                    .solids = place_solids(),
                                    .frame = basin.box});
  if (dimensions_ == 2) stage->normal_axis = 2;
  if (const auto upward = find_upward(basin, model_.gravity(0))) {
    stage->up = {};
    stage->up[upward->axis] = upward->sign;
  }
  std::vector<double> speeds(particles.velocities.size());
  std::ranges::transform(particles.velocities, speeds.begin(), [](Vec3 velocity) { return norm(velocity); });
  const std::string caption = "at " + format_quantity(solver_.time(), "s");
  result.scenes.push_back({"speed_m_per_s", caption, stage, std::move(speeds)});
  result.scenes.push_back({"pressure_pa", caption, stage, std::move(particles.pressures)});
}

void SurfaceRecorder::write_fields(Result& result, const std::vector<std::string>& fields,
                                   bool is_series) const {
  if (fields.empty()) return;
  const auto step = is_series ? std::optional(solver_.time()) : std::nullopt;
  sph::Particles particles = sorted_by_id(solver_.particles());
  std::vector<FieldArray> arrays{{"velocity_m_per_s", {}, 3},
                                 {"pressure_pa", std::move(particles.pressures)},
                                 {"id", {particles.ids.begin(), particles.ids.end()}}};
  for (const Vec3& velocity : particles.velocities)
    arrays[0].values.insert(arrays[0].values.end(), {velocity.x, velocity.y, velocity.z});
  result.add_field({"particles",
                    step,
                    {std::move(particles.positions), {}, chosen_arrays(std::move(arrays), fields)},
                    true});

  const SurfaceMesh solids = place_solids();
  const bool moves = !model_.basin->movers.empty();
  if (!solids.triangles.empty() && (moves || !is_series || solver_.steps() == 0))
    result.add_field({"obstacles", moves ? step : std::nullopt, {solids.vertices, solids.triangles}});
}

void SurfaceRecorder::review(Result& result) const {
  result.method["peak_mach"] = peak_mach_;
  result.method["peak_compression"] = peak_compression_;
  if (peak_compression_ > 0.02 || peak_mach_ > 0.2)
    result.warn(fmt::format(
        "The fluid was too soft: its mean density changed by up to {:.2g} %, and its mean speed reached "
        "{:.2g} of the speed of sound. Raise particles.sound_speed, and see that no moving wall traps it.",
        100 * peak_compression_, peak_mach_));
  if (first_loss_)
    result.warn(
        fmt::format("{}, {:.3g} % of the fluid, left the domain or got caught in a wall, from {:.3g} s on. "
                    "What is lost does not fall back.",
                    counted(solver_.lost(), "particle"),
                    100.0 * solver_.lost() / (solver_.lost() + solver_.count()), *first_loss_));
}

void SurfaceRecorder::report(Result& result, const std::vector<std::string>& fields) const {
  result.results = {
      {"time_s", solver_.time()},
      {"particles", {{"fluid", solver_.count()}, {"wall", model_.walls->size()}, {"lost", solver_.lost()}}}};
  result.results.update(series_.results());
  result.tables.push_back(series_.history("history", most_history_rows));
  result.answers = {"height_m", "force_n", "pressure_pa", "highest_speed_m_per_s"};
  series_.plot(result, {"height_m", "force_n", "pressure_pa", "kinetic_energy_j"});
  show_particles(result);
  for (std::size_t n = 0; n < samplers_.size(); ++n)
    report_probe(result, instruments_.probes[n], samplers_[n](), fields);
  for (std::size_t n = 0; n < gauges_.size(); ++n) {
    const PointSet& gauge = instruments_.gauges[n];
    Table& table = result.table("gauges", {"gauge", "x_m", "y_m", "z_m", "height_m", "depth_m"});
    std::vector<double> heights;
    for (const auto& [height, depth] : gauges_[n]()) {
      const Vec3 point = gauge.points[heights.size()];
      table.rows.push_back({gauge.name, point.x, point.y, point.z, heights.emplace_back(height), depth});
    }
    show_point_set(result, gauge, "height_m", std::move(heights));
  }
  review(result);
}

}  // namespace fieldline
