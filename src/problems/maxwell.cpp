#include "problems/maxwell_setup.hpp"
#include "problems/problems.hpp"

namespace fieldline {
namespace {

class MaxwellJob final : public Job {
 public:
  MaxwellJob(const Section& root, const Device& device, Warnings& warnings)
      : setup_(root, device, warnings) {}

  [[nodiscard]] Plan plan() const override {
    const long long elements = setup_.model().mesh().element_count();
    return {elements,
            elements * 6 * tetrahedron_basis_size(setup_.scheme.order),
            setup_.memory_bytes,
            {{setup_.schedule.has_given_end ? "steps" : "least_steps", setup_.schedule.steps},
             {"method", method()}}};
  }

  void run(Result& result, const Progress& progress) override {
    result.precision = setup_.scheme.precision;
    result.method = method();
    for (const double frequency : setup_.bands.sweep)
      result.results["sweep"].push_back({{"frequency_hz", frequency}});
    const std::vector<MaxwellExcitation>& excitations = setup_.sources.excitations;
    const double count = count_of(excitations);
    for (int index = 0; index < count; ++index) {
      const auto place_in = [&](Json& tree) -> Json& {
        return count == 1 ? tree : tree["excitations"][excitations[index].name];
      };
      Json numbers = run_excitation(setup_, excitations[index], result,
                                    progress.part(index / count, (index + 1) / count));
      for (std::size_t k = 0; k < setup_.bands.sweep.size(); ++k)
        place_in(result.results["sweep"][k]).update(numbers["sweep"][k]);
      numbers.erase("sweep");
      place_in(result.results).update(numbers);
    }
  }

 private:
  [[nodiscard]] Json method() const {
    const dg::Scheme& scheme = setup_.scheme;
    return {{"order", scheme.order},
            {"flux", dg::flux_names[static_cast<int>(scheme.flux)]},
            {"integrator", dg::integrator_names[static_cast<int>(scheme.integrator)]},
            {"time_step_s", setup_.schedule.time_step},
            {"stable_step_s", setup_.schedule.stable.seconds},
            {"step_limited_by", setup_.model().mesh().describe(setup_.schedule.stable.element)},
            {"curved_elements", setup_.curved},
            {"layer_elements", setup_.in_layer}};
  }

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
