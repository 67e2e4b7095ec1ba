#include "problems/maxwell/errors.hpp"
#include "problems/maxwell/findings.hpp"
#include "problems/maxwell/scattering.hpp"
#include "problems/problems.hpp"
#include "run/result_packing.hpp"
#include "run/time_loop.hpp"

namespace fieldline {

static void serialize(Members& members, MeshGroup& group) {
  members("name", group.name)("number", group.number)("members", group.members);
}

static void serialize(Members& members, VolumeMesh& mesh) {
  members("vertices", mesh.vertices)("tetrahedra", mesh.tetrahedra)("curve_of", mesh.curve_of)("curves",
                                                                                               mesh.curves);
  members("tags", mesh.tags)("volumes", mesh.volumes)("surfaces", mesh.surfaces);
}

namespace {

class MaxwellJob final : public SteppedJob {
 public:
  MaxwellJob(const Section& root, const Device& device, Warnings& warnings)
      : root_(root), is_stepped_(root.is_stepped()) {
    Warnings found;
    setup_ = std::make_unique<MaxwellSetup>(root, device, found);
    // All levels have the mesh of the case's own order.
    const int order = std::exchange(setup_->scheme.order, MaxwellSchedule::given_order(root));
    const auto frequency = setup_->space.is_adapted ? frequency_to_refine_for(*setup_) : std::nullopt;
    setup_->scheme.order = order;
    if (frequency) setup_ = std::make_unique<MaxwellSetup>(root, device, found = {}, MeshChoice{*frequency});
    warnings.append(found);
    setup_->space.show(root);
  }

  [[nodiscard]] Plan plan() const override {
    const long long elements = setup_->model().mesh().element_count();
    return {elements,
            elements * 6 * tetrahedron_basis_size(setup_->scheme.order),
            setup_->memory_bytes,
            {{setup_->schedule.span.has_end() ? "steps" : "least_steps", setup_->schedule.steps},
             {"method", setup_->method()}}};
  }

  [[nodiscard]] std::vector<std::string> free_keys() const override {
    return {"time.end", "time.steps", "time.tolerance", "mesh.curve_facets"};
  }

  void serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& warnings) override {
    if (archive.is_reading &&
        (is_stepped_ || checkpoints.has_new_end() || checkpoints.has_changed("time.tolerance"))) {
      int index = 0;
      bool is_reported = false;
      archive.members("excitations")("index", index);
      archive.members("excitation")("is_reported", is_reported);
      if (index > 0 || is_reported)
        checkpoints.refuse(fmt::format("{}it no longer holds the fields of the first run of its case",
                                       is_stepped_ ? "" : "the end has changed, and "));
    }
    serialize_mesh(archive, warnings);
    setup_->schedule.serialize(archive, checkpoints);
  }

  void describe(Result& result) const override {
    result.precision = setup_->scheme.precision;
    result.method = setup_->method();
    result.substeps = setup_->substeps();
    result.answers = {
        "frequency_hz",      "q",       "q_is_lower_bound", "rcs_m2", "directivity_dbi", "radiated_power_w",
        "scattered_power_w", "error_l2"};
    if (!setup_->ports.entries.empty() && !setup_->bands.resonances)
      result.answers = {"frequency_hz",      "return_loss_db",       "s",
                        "impedance_ohm",     "line_impedance_ohm",   "gain_dbi",
                        "realized_gain_dbi", "radiation_efficiency", "rcs_m2",
                        "received_power_w"};
    if (!setup_->bands.resonances && setup_->bands.sweep.empty())
      result.answers.insert(result.answers.end(), {"energy_j", "e_v_m"});
    if (setup_->far_fields.patterns.empty() && !setup_->bands.sweep.empty())
      result.answers.emplace_back("e_v_m");
  }

  [[nodiscard]] std::optional<Resolution> resolution() const override {
    return setup_->schedule.span.steps ? std::nullopt : std::optional(resolution_of(*setup_, root_));
  }
  void add_own_errors(Result& result) const override {
    add_maxwell_errors(result, *setup_, findings_.tail_error);
  }
  void derive_errors(Result& result) const override { derive_maxwell_errors(result); }

  [[nodiscard]] std::unique_ptr<Stepper> start() override {
    if (setup_->sources.excitations.size() > 1)
      throw InputError(
          "the case has several excitations, but only one can be stepped; keep the sources of one, or one "
          "port");
    return start_maxwell(*setup_, setup_->sources.excitations.front(), findings_);
  }

  void conclude(Result& result) override {
    Checkpoints none;
    if (setup_->bands.resonances)
      result.results["resonances"] =
          report_resonances(*setup_, setup_->sources.excitations.front(), findings_.fit, result, {}, none);
    if (!findings_.sweep.empty()) report_scattering(*setup_, std::span(&findings_.sweep, 1), result);
  }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    describe(result);
    for (const double frequency : setup_->bands.sweep)
      result.results["sweep"].push_back({{"frequency_hz", frequency}});
    const std::vector<MaxwellExcitation>& excitations = setup_->sources.excitations;
    const double count = count_of(excitations);
    int index = 0;
    std::vector<std::vector<SweepFields>> runs;
    reserve_port_plots(*setup_, result);
    const auto kept = checkpoints.keep([&, findings = findings_in(result)](Archive& archive) {
      archive.members("excitations")("index", index)("runs", runs)("tail_error", findings_.tail_error);
      findings(archive);
    });
    for (; index < count; ++index) {
      const auto place_in = [&](Json& tree) -> Json& { return place_of(*setup_, excitations[index], tree); };
      Json numbers = run_excitation(excitations[index], result,
                                    progress.part(index / count, (index + 1) / count), checkpoints);
      if (!findings_.sweep.empty()) runs.push_back(std::exchange(findings_.sweep, {}));
      if (!has_results(*setup_, excitations[index])) continue;
      for (std::size_t k = 0; k < setup_->bands.sweep.size() && runs.empty(); ++k) {
        numbers["sweep"][k].erase("frequency_hz");
        place_in(result.results["sweep"][k]).update(numbers["sweep"][k]);
      }
      numbers.erase("sweep");
      place_in(result.results).update(numbers);
    }
    if (!runs.empty()) report_scattering(*setup_, runs, result);
  }

 private:
  /// A mesh that was adapted may come out otherwise with another release, or another Gmsh. So may the pulse.
  void serialize_mesh(Archive& archive, Warnings& warnings) {
    const VolumeMesh& own = setup_->model().mesh();
    std::optional<VolumeMesh> mesh =
        setup_->space.is_adapted && !archive.is_reading ? std::optional(own) : std::nullopt;
    bool is_in_free_space = setup_->bands.is_in_free_space && !archive.is_reading;
    archive.members("plan")("mesh", mesh)("is_in_free_space", is_in_free_space);
    const bool is_alike = mesh ? mesh->vertices == own.vertices && mesh->tetrahedra == own.tetrahedra &&
                                     mesh->curves == own.curves
                               : !setup_->space.is_adapted;
    if (!archive.is_reading || (is_alike && is_in_free_space == setup_->bands.is_in_free_space)) return;
    if (mesh) connect(*mesh);
    Warnings repeated;
    setup_ = std::make_unique<MaxwellSetup>(root_, setup_->device, repeated,
                                            MeshChoice{0, std::move(mesh), false, is_in_free_space});
    setup_->space.show(root_);
    for (const Warning& warning : repeated)
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }

  /// Returns its results.
  Json run_excitation(const MaxwellExcitation& excitation, Result& result, const Progress& progress,
                      Checkpoints& checkpoints) {
    const double split = setup_->bands.resonances ? 0.8 : 1;
    bool is_reported = false;
    Json numbers = Json::object();
    const auto kept = checkpoints.keep([&](Archive& archive) {
      archive.members("excitation")("is_reported", is_reported)("numbers", numbers)("found", findings_.fit)(
          "sweep", findings_.sweep);
    });
    if (!is_reported) {  // the run's memory is needed for the shapes of its modes
      TimeLoop loop(start_maxwell(*setup_, excitation, findings_), checkpoints);
      loop.run(result, progress.part(0, split));
      if (&excitation == &setup_->sources.excitations.back()) loop.save_end(result);
      Json earlier = std::exchange(result.results, Json::object());
      loop.report(result);
      numbers = std::exchange(result.results, std::move(earlier));
      is_reported = true;
    }
    if (setup_->bands.resonances && has_results(*setup_, excitation))
      numbers["resonances"] = report_resonances(*setup_, excitation, findings_.fit, result,
                                                progress.part(split, 1, "mode shapes"), checkpoints);
    findings_.fit = {};
    return numbers;
  }

  Section root_;
  std::unique_ptr<MaxwellSetup> setup_;
  bool is_stepped_;
  MaxwellFindings findings_;
};

}  // namespace

Problem maxwell_problem() {
  return {"maxwell",
          "Electromagnetic waves in time: S-parameters, antennas, resonances, probe signals and radar "
          "cross-sections.",
          MaxwellSetup::keys(), prepare<MaxwellJob>};
}

}  // namespace fieldline
