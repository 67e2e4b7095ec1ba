#include "geometry/conduction.hpp"
#include "lbm/flow/packing.hpp"
#include "problems/common/lattice_keys.hpp"
#include "problems/problems.hpp"
#include "problems/two_phase/diagnostics.hpp"
#include "problems/two_phase/stepper.hpp"
#include "run/time_loop.hpp"
#include "study/accuracy.hpp"

namespace fieldline {
namespace {

using lbm::PhaseModel;

const TextKey velocities_key{{.name = "velocities",
                              .choices = {"D2Q9", "D3Q19"},
                              .help = "Velocity set; it follows from the dimensions."}};
const TextKey collision_key{{.name = "collision", .choices = {"bgk", "trt"}, .help = "By default TRT."}};
const TextKey forcing_key{
    {.name = "forcing",
     .fallback = "\"guo\"",
     .choices = choices_of(lbm::phase_forcing_names),
     .help = "Of Shan and Chen's interaction. It changes the densities and the surface tension."}};
const NumberKey width_key{
    {.name = "interface_width",
     .range = {3, 10},
     .help = "In cells: the order parameter is tanh(2 x / width). By default 3, or 3.5 with a free energy."}};
const NumberKey mobility_key{{.name = "mobility",
                              .unit = "m^3 s/kg",
                              .range = positive,
                              .help = "Of a free energy. By default as low as the flow allows."}};
const TableKey lattice_key{
    {.name = "lattice",
     .members = {&velocities_key, &collision_key, &FlowRun::magic_key, &forcing_key, &width_key,
                 &mobility_key, &FlowRun::mach_key, &LatticeKeys::streaming, &LatticeKeys::addressing},
     .help = "The method. Its defaults suit the case."}};
const LabelsKey fields_key{{.name = "fields",
                            .fallback = R"(["fraction", "velocity", "pressure"])",
                            .choices = {"fraction", "velocity", "pressure", "density"},
                            .help = "Arrays for VTK. The fraction is that of the second phase."}};
const TableKey output_key{
    {.name = "output", .members = {&fields_key, &TimeSpan::interval_key}, .help = "Files."}};

FlowRun read_settings(const Section& root, const Device& device) {
  const Section lattice = root[lattice_key];
  (void)lattice.optional(velocities_key);  // refuses the sets that only one fluid has
  FlowRun settings(root, TimeSpan::Ending::steady, lattice, root[output_key], device);
  settings.fields = root[output_key][fields_key];
  settings.read_collision(lattice, collision_key);
  return settings;
}

/// With a shorter step each time.
constexpr int most_restarts = 5;

class TwoPhaseJob final : public SteppedJob {
 public:
  TwoPhaseJob(const Section& root, Device device, Warnings& warnings)
      : root_(root),
        device_(std::move(device)),
        region_(root, PhaseSetup::spacing_needs(root), warnings),
        settings_(read_settings(root, device_)),
        probes_(read_point_sets(root, PointSet::probe_key)),
        phases_(root),
        setup_(
            root, region_, settings_.velocities, settings_.options.is_steady(),
            [this](const Index3& /*size*/, double cells) { require_memory_fit(cells, 0); }, warnings, true) {
    const lbm::Domain& domain = *setup_.model.domain;
    cells_ = count_open(domain.fluid);
    require_memory_fit(static_cast<double>(cells_), 0);
    phases_.complete(region_, setup_, warnings);
    check_probes(root, region_, setup_.model, probes_, warnings);
    make_plan();
    footprint_ = require_memory_fit(static_cast<double>(cells_),
                                    static_cast<double>(plan_.carrier.domain->crossings.size()));
    diagnose_plan(root, phases_, settings_, plan_, warnings);
    settings_.require_fit(plan_.flow);
  }

  [[nodiscard]] Plan plan() const override {
    Result described;
    describe(described);
    Json details{{"grid", region_.grid.size}};
    if (plan_.flow.steps > 0) details["steps"] = plan_.flow.steps;
    details["method"] = described.method;
    return {cells_,
            cells_ * settings_.velocities.count() *
                (is(PhaseModel::liquid_vapour) || is(PhaseModel::phase_field) ? 1 : 2),
            footprint_.bytes, details};
  }

  /// Where the case leaves them open, the model and the width of its interface are those of the checkpoint.
  [[nodiscard]] std::vector<std::string> free_keys() const override {
    std::vector<std::string> keys = FlowRun::free_keys();
    if (!phases_.has_given_model()) keys.emplace_back("model");
    if (!root_[lattice_key].has(width_key)) keys.emplace_back("lattice.interface_width");
    return keys;
  }

  void serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& warnings) override {
    if (const std::string saved = checkpoints.saved_value("model");
        !phases_.has_given_model() && saved.starts_with("\"shan-chen"))
      checkpoints.refuse("it ran with model = " + saved);
    // A checkpoint that does not name its model has the one that its case gives, or a free energy.
    PhaseModel model =
        archive.is_reading && !phases_.has_given_model() ? PhaseModel::free_energy : phases_.model.model;
    archive.members("plan")("model", model)("restarts", restarts_)("longest_step",
                                                                   settings_.options.longest_step);
    if (std::exchange(phases_.model.model, model) != model) {
      if (root_.level() != 0) checkpoints.refuse("it has a free energy; add model = \"free-energy\"");
      has_adopted_model_ = true;
      make_plan();
      warnings.add(
          "The checkpoint has a free energy, which the run carries on, with no companions for its errors "
          "unless the case says model = \"free-energy\". "
          "Begun afresh, it would have a phase field, in which each phase has its own inertia and small "
          "drops last.");
    }
    const lbm::FlowPlan fresh = plan_.flow;
    archive.members("plan")("lattice", plan_);
    if (archive.is_reading) settings_.extend(plan_.flow, fresh, plan_.carrier, checkpoints, warnings);
  }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    for (;;) {
      try {
        return SteppedJob::run_with(result, progress, checkpoints);
      } catch (const lbm::StepOutgrown& outgrown) {
        ++restarts_;
        settings_.options.longest_step = outgrown.longest_step;
        make_plan();
      }
    }
  }

  /// Walls are staircases, and an interface is some cells wide.
  [[nodiscard]] std::optional<Resolution> resolution() const override {
    // Without a given tension, another spacing would be another fluid.
    if (settings_.options.steps || !phases_.model.surface_tension) return std::nullopt;
    const double capillary = *phases_.model.surface_tension / region_.box.diagonal();
    Resolution own = region_.resolution(1, {{"saturation"},
                                            {"mean_pressure_pa", capillary},
                                            {"pressure_pa", capillary},
                                            {"flow_rate_m3_per_s"},
                                            {"max_m"}});
    if (has_adopted_model_) {
      own.measure.reset();
      own.limit = "other spacings would have another model than the checkpoint";
    }
    return own;
  }
  void add_own_errors(Result& result) const override { settings_.add_errors(result, plan_.flow); }
  void derive_errors(Result& result) const override { region_.add_errors(result); }

  [[nodiscard]] std::unique_ptr<Stepper> start() override {
    if (root_.is_stepped() || restarts_ >= most_restarts) plan_.flow.may_restart = false;
    return start_two_phase(device_, phases_, settings_, plan_, setup_, probes_);
  }

 private:
  [[nodiscard]] bool is(PhaseModel model) const { return phases_.model.model == model; }

  void make_plan() { plan_ = lbm::plan_phase_flow(phases_.model, read_options(root_)); }

  [[nodiscard]] lbm::PhaseOptions read_options(const Section& root) const {
    const Section lattice = root[lattice_key];
    lbm::PhaseOptions options{settings_.options};
    if (!lbm::has_interaction(phases_.model.model)) {
      options.interface_width = lattice.optional(width_key);
      if (is(PhaseModel::free_energy)) options.mobility = lattice.optional(mobility_key);
    } else {
      options.forcing = read_choice<lbm::PhaseForcing>(lattice, forcing_key);
      if (options.flow.time_step && phases_.model.surface_tension)
        root.fail(&PhaseSetup::tension_key,
                  "with this model the time step gives the surface tension; remove this key or time.step");
      if (options.flow.mach && phases_.model.surface_tension)
        lattice.fail(&FlowRun::mach_key,
                     "with this model the surface tension gives the time step; remove this key");
    }
    return options;
  }

  lbm::Footprint require_memory_fit(double cells,
                                    double crossings) const {  // NOLINT(modernize-use-nodiscard)
    const lbm::FlowOptions& options = settings_.options;
    const lbm::Footprint footprint = lbm::estimate_phase_footprint(
        device_.info(), settings_.velocities, region_.grid.size, cells, crossings, options.scheme,
        phases_.model.model, phases_.model.strongest_wetting() != 0, options.is_steady());
    // The cells of two domains, the fractions of the start, and the bodies of the end or the first pressure.
    require_memory(device_, footprint,
                   40.0 * static_cast<double>(region_.grid.cell_count()) +
                       (is(PhaseModel::phase_field) ? conduction_bytes * cells : 0),
                   region_.advice());
    return footprint;
  }

  void describe(Result& result) const override {
    const lbm::Mixture& mixture = plan_.mixture;
    const lbm::Coexistence& flat = mixture.coexistence;
    const double step = plan_.flow.time_step, spacing = region_.grid.spacing, density = plan_.carrier.density;
    Json& method = result.method = {{"model", lbm::phase_model_names[static_cast<int>(mixture.model)]}};
    record_method(result, settings_.velocities, plan_.flow.scheme, footprint_.addressing,
                  {0, mixture.collision, mixture.magic});
    setup_.record_rules(result);
    method["relaxation_time"] = Json::object();
    for (int n = 0; n < 2; ++n)
      method["relaxation_time"][phases_.names[n]] = lbm::Relaxation{mixture.viscosities[n]}.time();
    method.update({{"spacing_m", spacing},
                   {"time_step_s", step},
                   {"ramp_s", plan_.flow.ramp_steps * step},
                   {"surface_tension_n_per_m", plan_.surface_tension},
                   {"lattice_surface_tension", flat.surface_tension},
                   {"interface_width_m",
                    spacing * std::abs((flat.order_parameters[1] - flat.order_parameters[0]) / flat.slope)},
                   {"capillary_number", plan_.capillary_number},
                   {"mach", plan_.flow.mach}});
    if (restarts_ > 0) method["restarts"] = restarts_;
    if (is(PhaseModel::free_energy)) method["mobility_m3_s_per_kg"] = mixture.mobility * step / density;
    if (!lbm::has_interaction(mixture.model)) return;
    method["interaction"] = mixture.interaction;
    method["forcing"] = lbm::phase_forcing_names[static_cast<int>(mixture.forcing)];
    if (is(PhaseModel::shan_chen))
      method["dissolved_share"] = (1 - flat.order_parameters[1] / flat.densities[1]) / 2;
    if (!is(PhaseModel::liquid_vapour)) return;
    for (int n = 0; n < 2; ++n)
      method["coexistence_density_kg_per_m3"][phases_.names[n]] = flat.densities[n] * density;
    method["saturation_pressure_pa"] = flat.pressure * density * std::pow(spacing / step, 2);
  }

  Section root_;
  Device device_;
  FlowRegion region_;
  FlowRun settings_;
  std::vector<PointSet> probes_;
  PhaseSetup phases_;
  FlowSetup setup_;
  std::int64_t cells_ = 0;
  lbm::Footprint footprint_;
  lbm::PhasePlan plan_;
  int restarts_ = 0;
  bool has_adopted_model_ = false;  ///< that of a checkpoint
};

}  // namespace

Problem two_phase_problem() {
  return {"two-phase", "Drops and bubbles, wetting, and one fluid that displaces another.",
          KeyList{&Accuracy::key, &LatticeKeys::precision} + FlowRegion::keys() + PhaseSetup::keys() +
              KeyList{&PointSet::probe_key, &FlowRun::time_key, &lattice_key, &output_key},
          prepare<TwoPhaseJob>};
}

}  // namespace fieldline
