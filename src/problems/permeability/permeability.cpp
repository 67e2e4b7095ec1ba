#include "fieldline/lbm/permeability.hpp"

#include <future>

#include "fieldline/base/host.hpp"
#include "geometry/conduction.hpp"
#include "problems/common/lattice_keys.hpp"
#include "problems/common/lattice_sections.hpp"
#include "problems/permeability/relative_permeability.hpp"
#include "problems/problems.hpp"
#include "run/result_packing.hpp"
#include "run/time_loop.hpp"
#include "study/accuracy.hpp"

namespace fieldline {
namespace {

constexpr double millidarcy = 9.869233e-16;
/// Of the fields that are written: water, under a gradient of a bar per metre.
constexpr double shown_viscosity = 1e-3, shown_gradient = 1e5;

const LabelsKey axes_key{{.name = "axes",
                          .choices = {"x", "y", "z"},
                          .help = "Directions of flow, one run each. By default all."}};
const LabelsKey periodic_key{
    {.name = "periodic",
     .fallback = "[]",
     .choices = {"x", "y", "z"},
     .help =
         "Axes along which the sample repeats. The faces of the others have a pressure where the flow runs "
         "along them, and are otherwise sealed."}};
const BooleanKey flow_key{{.name = "flow",
                           .fallback = "true",
                           .help = "Without it there is no permeability, and the rest comes far sooner."}};
const BooleanKey pore_space_key{{.name = "pore_space",
                                 .fallback = "true",
                                 .help = "Also the formation factor, the sizes of the pores, their surface "
                                         "and the capillary pressure of drainage."}};
const NumberKey tolerance_key{{.name = "tolerance",

                               .range = {1e-12, 0.1},
                               .help = "Relative error that the iteration may leave in the permeability. By "
                                       "default 1e-3, or less for a tight `accuracy`."}};
const IntegerKey most_steps_key{{.name = "max_steps",
                                 .fallback = "1000000",
                                 .range = {1},
                                 .help = "For each axis. The run fails beyond them."}};
const TableKey solver_key{
    {.name = "solver", .members = {&tolerance_key, &most_steps_key}, .help = "The iteration."}};
const NumberKey relaxation_key{
    {.name = "relaxation_time",
     .range = {0.501, 20},
     .help = "In steps. It changes their number, not the result. By default it suits the pores."}};
const TableKey lattice_key{{.name = "lattice",
                            .members = {&LatticeKeys::velocities, &LatticeKeys::streaming,
                                        &LatticeKeys::addressing, &relaxation_key},
                            .help = "The method. Its defaults suit the case."}};
const LabelsKey fields_key{
    {.name = "fields",
     .fallback = "[]",
     .choices = {"velocity", "pressure"},
     .help = "Arrays for VTK, for a viscosity of 1 mPa s and a gradient of 1e5 Pa/m."}};
const TableKey output_key{{.name = "output", .members = {&fields_key}, .help = "Files."}};

std::string name_of(int axis) { return {"xyz"[axis]}; }

/// The flow along one axis. It has no time but its steps.
class PermeationStepper final : public Stepper {
 public:
  /// Its report sets `column`, of the tensor.
  PermeationStepper(const Device& device, const Scan& scan, int axis, const lbm::PermeationOptions& options,
                    const std::vector<std::string>& fields, Vec3& column)
      : flow(device, keep_percolating(scan.pores, axis), axis, options,
             scan.grey ? scan.grey->depths : std::span<const float>()),
        axis_(axis),
        last_step_(std::min<std::int64_t>(options.most_steps, most_steps)),
        fields_(fields),
        column_(column) {
    schedule.stride = flow.interval();
  }

  [[nodiscard]] Moment now() const override { return {flow.solver().steps(), 1.0 * flow.solver().steps()}; }
  [[nodiscard]] double time_step() const override { return 1; }
  void advance(Moment until, const std::function<void()>& pause) override {
    pause();
    flow.advance(static_cast<int>(until.step - now().step));
  }
  [[nodiscard]] Moment end() override {
    return flow.is_settled() || (now().step >= last_step_ && now().step % schedule.stride == 0) ? now()
                                                                                                : Moment();
  }
  void show_progress(const Progress& progress, Moment /*end*/) const override {
    progress.report(flow.progress());
  }
  void serialize(Archive& archive) override { flow.serialize(archive); }
  [[nodiscard]] std::vector<NamedField> fields() override {
    return lattice_fields(flow.solver().domain(), rows());
  }

  void report(Result& result) override {
    const std::string name = name_of(axis_);
    if (!flow.is_settled())
      result.warn({"The flow has not settled yet, so the permeability may be far off.", Severity::grave});
    column_ = flow.permeability();
    record_halo(result, flow.solver().ranks(), flow.solver().halo_bytes());
    result.method["relaxation_time"][name] = flow.relaxation().time();
    result.results["tortuosity"][name] = flow.tortuosity();
    Curve& curve = result.plot({"step", "permeability_m2"}).curve(name + name);
    for (const auto& [step, permeability] : flow.history()) curve.add(step, permeability);
    show_sections(result, {{{flow.solver(), rows()}}}, {LatticePicture::speed()},
                  fmt::format("of water under 1 bar/m along {}", name), {.kept_axis = axis_});
    if (!fields_.empty())
      result.add({"flow-" + name, {}, lattice_piece(flow.solver(), fields_, result.precision, rows())});
  }

  lbm::Permeation flow;

 private:
  [[nodiscard]] RowReader rows() const {
    return [this](int first, int count, bool) {
      return flow.read_rows(first, count, shown_gradient, shown_viscosity);
    };
  }

  int axis_;
  std::int64_t last_step_;
  const std::vector<std::string>& fields_;
  Vec3& column_;
};

lbm::PermeationOptions read_options(const Section& root, const Device& device) {
  const Section lattice = root[lattice_key], solver = root[solver_key];
  return {read_velocities(lattice), read_scheme(root, lattice, device),
          solver.optional(tolerance_key)
              .value_or(std::min(1e-3, Accuracy(root, std::nullopt).goal.value_or(1) / 10)),
          solver[most_steps_key], lattice.optional(relaxation_key)};
}

class PermeabilityJob final : public SteppedJob {
 public:
  PermeabilityJob(const Section& root, Device device, Warnings& warnings)
      : device_(std::move(device)),
        scan_(read_scan(root, warnings)),
        fields_(root[output_key][fields_key]),
        options_(read_options(root, device_)),
        relative_(root, options_),
        porosity_(porosity_of(scan_)),
        has_flow_(root[flow_key]) {
    if (!has_flow_ && (relative_.is_wanted() || root.is_stepped()))
      root.fail(&flow_key, "relative permeabilities and stepping need the flow; remove this key");

    pores_.grid.is_periodic = read_periodic(root, periodic_key);
    read_flow_axes(root);
    double narrowest = Bounds::infinity;
    for (const int axis : axes_) {
      const Voxels connected = keep_percolating(pores_, axis);
      connected_[axis] = count_open(connected);
      if (connected_[axis] == 0)
        warnings.add("No pores connect {} along {}, so that permeability is zero.",
                     pores_.grid.is_periodic[axis] ? "from period to period" : "the two faces", "xyz"[axis]);
      else if (has_flow_)
        narrowest = std::min(narrowest, root.within(nullptr, [&] {
          return lbm::find_pore_width(connected, axis, options_.velocities.dimensions());
        }));
    }
    if (narrowest < 3)
      warnings.add(Severity::grave,
                   "The pores are only about {:.2g} voxels wide, so the permeability may be off by 20 % or "
                   "more. A finer scan would resolve them.",
                   narrowest);
    if (count_open(pores_) == pores_.grid.cell_count())
      warnings.emplace_back("Every voxel is a pore. Check image.pore and the crop.", Severity::grave);
    const auto voxels = static_cast<double>(pores_.grid.cell_count());
    if (has_flow_)
      require_memory(device_, footprint(), 2 * voxels + 2 * sizeof(lbm::Crossing) * wall_links(),
                     "Give image.crop");
    for (const int axis : axes_)
      if (const auto cells = static_cast<double>(connected_[axis]); relative_.is_wanted())
        require_memory(device_, relative_.footprint(device_.info(), pores_.grid, axis, cells),
                       60 * voxels + 2 * conduction_bytes * cells, "Give image.crop");
    if (root[pore_space_key]) fluids_ = RelativePermeability::read_fluids(root);
    if (fluids_ && pore_space_bytes(pores_) > static_cast<double>(available_host_memory())) {
      warnings.add(Severity::note,
                   "The formation factor and the sizes of the pores are left out, as they need {} of the "
                   "host's memory.",
                   format_bytes(pore_space_bytes(pores_)));
      fluids_.reset();
    }
  }

  [[nodiscard]] Plan plan() const override {
    const std::int64_t cells = std::ranges::max(connected_);
    return {cells,
            cells * options_.velocities.count(),
            has_flow_ ? footprint().bytes : 0,
            {{"voxels", pores_.grid.size}, {"porosity", porosity_}}};
  }

  [[nodiscard]] std::vector<std::string> free_keys() const override {
    return {"solver.max_steps", "lattice.streaming", "lattice.addressing", "pore_space",
            "fluids.surface_tension"};
  }

  void describe(Result& result) const override {
    if (has_flow_) {
      record_method(result, options_.velocities, options_.scheme, footprint().addressing, {});
      result.method["relaxation_time"] = Json::object();
      result.results = {{"permeability_m2", Json::object()}, {"permeability_millidarcy", Json::object()}};
    }
    result.results.update({{"porosity", porosity_}, {"connected_porosity", Json::object()}});
  }

  [[nodiscard]] std::optional<Resolution> resolution() const override {
    return Resolution{{},
                      {},
                      {{has_flow_ ? "permeability_m2" : "formation_factor"}},
                      0,
                      "the voxels place the wall no closer; a finer scan would"};
  }

  /// Entries off the diagonal are relative to those on it.
  void add_own_errors(Result& result) const override {
    const Json tensor = result.results.value("permeability_m2", Json::object());
    const auto own = [&](char axis) {
      const double value = tensor.value(std::string(2, axis), double{NAN});
      return value == 0 ? 0 : errors_[axis - 'x'] * value;
    };
    for (const auto& entry : tensor.items()) {
      const double first = own(entry.key()[0]), second = own(entry.key()[1]);
      const double error = std::isnan(first)    ? second
                           : std::isnan(second) ? first
                                                : std::sqrt(first * second);
      result.errors["permeability_m2"][entry.key()] = error;
      result.errors["permeability_millidarcy"][entry.key()] = error / millidarcy;
    }
  }

  [[nodiscard]] std::unique_ptr<Stepper> start() override {
    if (axes_.size() > 1)
      throw InputError("only one axis can be stepped; give the case axes = [\"{}\"], say", name_of(axes_[0]));
    if (connected_[axes_[0]] == 0)
      throw InputError("no pores connect along {}, so there is no flow to step", name_of(axes_[0]));
    return start(axes_[0]);
  }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    describe(result);
    begin_pore_space();
    if (has_flow_) run_flows(result, progress, checkpoints);
    conclude(result);
  }

  void conclude(Result& result) override {
    begin_pore_space();
    if (fluids_ && pore_space_.valid())
      report_pore_space(result, scan_, pore_space_.get(), *fluids_, estimates);
    for (const int axis : axes_)
      result.results["connected_porosity"][name_of(axis)] = fraction_of(connected_[axis]);
    if (has_flow_) report_tensor(result);
    result.answers = {
        "permeability_m2",      "permeability_millidarcy", "porosity",          "connected_porosity",
        "tortuosity",           "formation_factor",        "critical_radius_m", "breakthrough_pressure_pa",
        "median_pore_radius_m", "specific_surface_per_m",  "threshold"};
    if (result.scenes.empty() && !scan_.grey) {
      const RowReader ones = [&](int, int count, bool) {
        return std::vector(std::size_t{1} * count * pores_.grid.size[0], 1.0);
      };
      show_sections(result, {{{pores_, ones}}}, {{"fraction", 0, 1, "of pore"}}, "", {.kept_axis = axes_[0]});
    }
    report_threshold(result, scan_, estimates);
  }

 private:
  /// The host measures it while a GPU runs the flow, if it has the memory for both, and otherwise afterwards.
  void begin_pore_space() {
    if (!fluids_ || !device_.ranks().is_first() || pore_space_.valid()) return;
    const bool is_beside =
        has_flow_ && device_.info().is_gpu &&
        pore_space_bytes(pores_) + footprint().bytes < static_cast<double>(available_host_memory());
    pore_space_ = std::async(is_beside ? std::launch::async : std::launch::deferred,
                             [this, threads = std::max(thread_count() - int{is_beside}, 1)] {
                               set_thread_count(threads);
                               return measure_pore_space(scan_, axes_, options_.tolerance);
                             });
  }

  [[nodiscard]] double fraction_of(std::int64_t voxels) const {
    return static_cast<double>(voxels) / static_cast<double>(pores_.grid.cell_count());
  }

  void read_flow_axes(const Section& root) {
    const std::array<bool, 3> is_listed =
        root.has(axes_key) ? read_axes(root, axes_key) : std::array{true, true, root.dimensions() == 3};
    for (int axis = 0; axis < 3; ++axis)
      if (is_listed[axis]) axes_.push_back(axis);
    if (axes_.empty()) root.fail(&axes_key, "the list is empty; name an axis, or remove it");
    if (axes_.back() >= root.dimensions())
      root.fail(&axes_key, "the image has one slice, so there is no z axis; remove it");
  }

  /// Those of a grey scan each have their own place.
  [[nodiscard]] double wall_links() const {
    return scan_.grey ? 3.5 * static_cast<double>(count_walls(pores_, {})) : 0;
  }

  [[nodiscard]] lbm::Footprint footprint() const {
    const auto cells = static_cast<double>(std::ranges::max(connected_));
    const double face_links = 10 * cells / pores_.grid.size[axes_.front()];
    return lbm::estimate_footprint(device_.info(), options_.velocities, pores_.grid.size, cells,
                                   face_links + wall_links(), options_.scheme);
  }

  [[nodiscard]] std::unique_ptr<PermeationStepper> start(int axis) {
    return std::make_unique<PermeationStepper>(device_, scan_, axis, options_, fields_, columns_[axis]);
  }

  void run_flows(Result& result, const Progress& progress, Checkpoints& checkpoints) {
    int n = 0, relative = 0;
    const auto kept = checkpoints.keep([&, findings = findings_in(result)](Archive& archive) {
      archive.members("axes")("index", n)("columns", columns_)("errors", errors_)(
          "relaxation_times", result.method["relaxation_time"])("relative", relative);
      findings(archive);
    });
    // The flows of two phases take far longer.
    const double share = relative_.is_wanted() ? 0.02 : 1;
    const auto part = [&](double start, double length, int index) {
      return progress.part(start + length * index / count_of(axes_),
                           start + length * (index + 1) / count_of(axes_), "along " + name_of(axes_[index]));
    };
    for (; n < count_of(axes_); ++n)
      if (const int axis = axes_[n]; connected_[axis] > 0)
        run_axis(axis, result, part(0, share, n), checkpoints);
    for (; relative < count_of(axes_) && relative_.is_wanted(); ++relative)
      if (const int axis = axes_[relative]; connected_[axis] > 0)
        relative_.run(device_, keep_percolating(pores_, axis), axis, columns_[axis][axis], estimates, result,
                      part(share, 1 - share, relative), checkpoints);
  }

  void run_axis(int axis, Result& result, const Progress& progress, Checkpoints& checkpoints) {
    std::unique_ptr<PermeationStepper> stepper = start(axis);
    const lbm::Permeation& flow = stepper->flow;
    TimeLoop loop(std::move(stepper), checkpoints);
    loop.run(result, progress);
    // A higher limit of the steps may follow.
    if (!flow.is_settled() || (!relative_.is_wanted() &&
                               std::ranges::count(std::span(connected_).subspan(axis + 1), 0) == 2 - axis))
      loop.save_end(result);
    flow.require_settled();
    if (estimates)
      errors_[axis] =
          flow.relative_error(scan_.grey ? std::optional(scan_.grey->wall_error()) : std::nullopt);
    loop.report(result);
  }

  /// Entry ij is the flow along i for a gradient along j. Where only i was run, symmetry gives it.
  void report_tensor(Result& result) const {
    const auto was_run = [&](int axis) { return std::ranges::count(axes_, axis) > 0; };
    const auto is_blocked = [&](int axis) { return was_run(axis) && connected_[axis] == 0; };
    Table& table = result.table("permeability", {"component", "permeability_m2", "permeability_millidarcy"});
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j) {
        if (!(was_run(i) || was_run(j)) ||
            (i != j && !(pores_.grid.is_periodic[i] && pores_.grid.is_periodic[j])))
          continue;
        const double value = is_blocked(i) || is_blocked(j) ? 0
                             : was_run(j)                   ? columns_[j][i]
                                                            : columns_[i][j];
        const std::string name = name_of(i) + name_of(j);
        result.results["permeability_m2"][name] = value;
        result.results["permeability_millidarcy"][name] = value / millidarcy;
        table.rows.push_back({name, value, value / millidarcy});
      }
  }

  Device device_;
  Scan scan_;
  Voxels& pores_ = scan_.pores;
  std::vector<std::string> fields_;
  lbm::PermeationOptions options_;
  RelativePermeability relative_;
  double porosity_;
  bool has_flow_;
  std::optional<PoreFluids> fluids_;  ///< where the pore space is wanted
  std::vector<int> axes_;
  std::array<std::int64_t, 3> connected_{};
  std::array<double, 3> errors_{NAN, NAN, NAN};  ///< relative, along each axis
  std::array<Vec3, 3> columns_{};                ///< of the tensor
  std::shared_future<PoreSpace> pore_space_;     ///< last, as its thread reads the others
};

}  // namespace

Problem permeability_problem() {
  return {"permeability",
          "Permeability, formation factor, pore sizes and capillary pressure of a scanned porous sample.",
          KeyList{&axes_key, &periodic_key, &flow_key, &pore_space_key, &Accuracy::key,
                  &LatticeKeys::precision, &image_key} +
              RelativePermeability::keys() + KeyList{&solver_key, &lattice_key, &output_key},
          prepare<PermeabilityJob>};
}

}  // namespace fieldline
