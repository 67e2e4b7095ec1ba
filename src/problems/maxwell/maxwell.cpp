#include "case/result_packing.hpp"
#include "problems/live_simulation.hpp"
#include "problems/maxwell/setup.hpp"
#include "problems/problems.hpp"
#include "problems/resumable_job.hpp"

namespace fieldline {
namespace {

class MaxwellJob final : public ResumableJob {
 public:
  MaxwellJob(const Section& root, const Device& device, Warnings& warnings)
      : setup_(root, device, warnings) {}

  [[nodiscard]] Plan plan() const override {
    const long long elements = setup_.model().mesh().element_count();
    return {elements,
            elements * 6 * tetrahedron_basis_size(setup_.scheme.order),
            setup_.memory_bytes,
            {{setup_.schedule.has_given_end ? "steps" : "least_steps", setup_.schedule.steps},
             {"method", setup_.method()}}};
  }

  [[nodiscard]] std::vector<std::string> free_keys() const override {
    return {"time.end", "time.steps", "time.tolerance"};
  }

  void serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& /*warnings*/) override {
    if (archive.is_reading && (checkpoints.has_new_end() || checkpoints.has_changed("time.tolerance"))) {
      int index = 0;
      bool is_reported = false;
      archive.keep("excitations", index);
      archive.keep("excitation", is_reported);
      if (index > 0 || is_reported)
        checkpoints.refuse(
            "the end has changed, and it no longer holds the fields of the first run of its case");
    }
    setup_.schedule.serialize(archive, checkpoints);
  }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    setup_.describe(result);
    result.answers = {
        "frequency_hz",      "q",       "q_is_lower_bound", "rcs_m2", "directivity_dbi", "radiated_power_w",
        "scattered_power_w", "error_l2"};
    if (!setup_.bands.resonances && setup_.bands.sweep.empty())
      result.answers.insert(result.answers.end(), {"energy_j", "e_v_m"});
    if (setup_.far_fields.patterns.empty() && !setup_.bands.sweep.empty())
      result.answers.emplace_back("e_v_m");
    for (const double frequency : setup_.bands.sweep)
      result.results["sweep"].push_back({{"frequency_hz", frequency}});
    const std::vector<MaxwellExcitation>& excitations = setup_.sources.excitations;
    const double count = count_of(excitations);
    int index = 0;
    const auto kept = checkpoints.keep([&, findings = findings_in(result)](Archive& archive) {
      archive.keep("excitations", index);
      findings(archive);
    });
    for (; index < count; ++index) {
      const auto place_in = [&](Json& tree) -> Json& {
        return count == 1 ? tree : tree["excitations"][excitations[index].name];
      };
      Json numbers = run_excitation(setup_, excitations[index], result,
                                    progress.part(index / count, (index + 1) / count), checkpoints);
      for (std::size_t k = 0; k < setup_.bands.sweep.size(); ++k)
        place_in(result.results["sweep"][k]).update(numbers["sweep"][k]);
      numbers.erase("sweep");
      place_in(result.results).update(numbers);
    }
  }

  [[nodiscard]] std::unique_ptr<LiveRun> start() override { return start_maxwell(setup_); }

 private:
  MaxwellSetup setup_;
};

std::unique_ptr<Job> prepare(const Section& root, const Device& device, Warnings& warnings) {
  return std::make_unique<MaxwellJob>(root, device, warnings);
}

}  // namespace

Problem maxwell_problem() {
  return {"maxwell",
          "Electromagnetic waves in time: resonances, probe signals, far fields and radar cross-sections.",
          MaxwellSetup::keys(), prepare};
}

}  // namespace fieldline
