#include "problems/permeability/relative_permeability.hpp"

#include "geometry/pore_sizes.hpp"
#include "problems/common/lattice_sections.hpp"
#include "run/time_loop.hpp"
#include "study/accuracy.hpp"

namespace fieldline {
namespace {

const SweepKey saturations_key{{.name = "saturations",
                                .range = {0, 1},
                                .help = "Of the wetting phase. Each gets a steady flow of two phases, which "
                                        "gives their relative permeabilities."}};
const NumberKey tension_key{{.name = "surface_tension",
                             .unit = "N/m",
                             .fallback = "0.072",
                             .range = positive,
                             .help = "For the capillary pressure. By default that of water in air."}};
const NumberKey angle_key{{.name = "contact_angle",
                           .unit = "degree",
                           .fallback = "30",
                           .range = {0, 90},
                           .help = "Within the wetting phase."}};
const NumberKey ratio_key{{.name = "viscosity_ratio",
                           .fallback = "1",
                           .range = {0.01, 100},
                           .help = "Of the other phase to the wetting one."}};
const NumberKey capillary_key{
    {.name = "capillary_number",

     .range = {1e-6, 0.1},
     .help = "Of Darcy's velocity, if the wetting phase were alone under the same force. By default a "
             "fiftieth of the permeability over the squared width of the pores."}};
const TableKey fluids_key{{.name = "fluids",
                           .members = {&tension_key, &angle_key, &ratio_key, &capillary_key},
                           .help = "The two of drainage and of relative permeabilities."}};

/// Of a relative permeability, and the samples after which one that comes and goes is left at its mean.
constexpr double usual_tolerance = 0.01;
constexpr int most_samples = 300;
constexpr std::array phase_labels{"wetting", "nonwetting"};

class CoflowStepper final : public Stepper {
 public:
  CoflowStepper(lbm::Coflow its_flow, int most_steps)
      : flow(std::move(its_flow)),
        last_step_(std::min(most_steps, flow.flooding_steps() + most_samples * flow.interval())) {
    schedule.stride = flow.interval();
  }

  [[nodiscard]] Moment now() const override {
    return {flow.solver().fluid().steps(), 1.0 * flow.solver().fluid().steps()};
  }
  [[nodiscard]] double time_step() const override { return 1; }
  void advance(Moment until, const std::function<void()>& pause) override {
    pause();
    flow.advance(static_cast<int>(until.step - now().step));
  }
  [[nodiscard]] Moment end() override { return flow.is_settled() ? now() : Moment{.step = last_step_}; }
  void serialize(Archive& archive) override { flow.serialize(archive); }

  lbm::Coflow flow;

 private:
  int last_step_;
};

void show_settling(Result& result, const lbm::Coflow& flow, int axis, double saturation, double alone) {
  for (const int phase : {0, 1}) {
    Curve& curve = result
                       .plot({"step", "relative_permeability",
                              fmt::format("{} along {}", phase_labels[phase], "xyz"[axis])})
                       .curve(fmt::format("at {:g}", saturation));
    int step = flow.flooding_steps();
    for (const double sample : flow.samples(phase)) curve.add(step += flow.interval(), sample / alone);
  }
}

void show_phases(Result& result, const lbm::PhaseSolver& solver, int axis, double saturation) {
  const RowReader rows = [&](int first, int count, bool) {
    return transformed(solver.read_rows(first, count), [](const lbm::PhaseState& state) {
      return std::clamp((1 - state.indicator) / 2, 0.0, 1.0);
    });
  };
  show_sections(result, {{{solver.fluid(), rows}}}, {{"fraction", 0, 1, "of the wetting phase"}},
                fmt::format("at a saturation of {:g}, flowing along {}", saturation, "xyz"[axis]),
                {.kept_axis = axis});
}

}  // namespace

KeyList RelativePermeability::keys() { return {&saturations_key, &fluids_key}; }

PoreFluids RelativePermeability::read_fluids(const Section& root) {
  return {root[fluids_key][tension_key], pi / 180 * root[fluids_key][angle_key]};
}

RelativePermeability::RelativePermeability(const Section& root, const lbm::PermeationOptions& lattice)
    : lattice_(lattice) {
  if (!root.has(saturations_key)) return;
  saturations_ = root[saturations_key];
  sort_unique(saturations_);
  if (const int count = lattice.velocities.count(); count != 9 && count != 19)
    root.fail(&saturations_key, "two phases need D2Q9 or D3Q19; remove lattice.velocities");
  if (root.is_stepped()) root.fail(&saturations_key, "only one flow can be stepped; remove this key");
  const Section fluids = root[fluids_key];
  options_ = {.contact_angle = pi / 180 * fluids[angle_key],
              .viscosity_ratio = fluids[ratio_key],
              .capillary_number = fluids.optional(capillary_key),
              .tolerance = std::min(usual_tolerance, Accuracy(root, std::nullopt).goal.value_or(1))};
}

lbm::Footprint RelativePermeability::footprint(const DeviceInfo& device, const VoxelGrid& grid, int axis,
                                               double pores) const {
  const Index3 size = lbm::coflow_grid(grid, axis).size;
  return lbm::estimate_phase_footprint(device, lattice_.velocities, size,
                                       pores * size[axis] / grid.size[axis], 0, lattice_.scheme,
                                       lbm::PhaseModel::phase_field, true, false);
}

void RelativePermeability::run(const Device& device, const Voxels& pores, int axis, double permeability,
                               bool estimates, Result& result, const Progress& progress,
                               Checkpoints& checkpoints) const {
  const std::vector<float> precedence = PoreSizes(pores).precedence(axis);
  // The first run has the wetting phase alone. The others are relative to it, as it has the same walls and
  // collision.
  std::vector<double> saturations{1}, found;
  std::ranges::copy(saturations_, std::back_inserter(saturations));
  const auto kept =
      checkpoints.keep([&](Archive& archive) { archive.members("saturations")("found", found); });
  for (int n = count_of(found) / 4; n < count_of(saturations); ++n) {
    lbm::CoflowOptions options = options_;
    options.permeability = n == 0 ? permeability / std::pow(pores.grid.spacing, 2) : found[0];
    if (n == 0) options.tolerance /= 5;
    auto stepper = std::make_unique<CoflowStepper>(
        lbm::Coflow(device, pores, axis, precedence, saturations[n], lattice_, options), lattice_.most_steps);
    const lbm::Coflow& flow = stepper->flow;
    TimeLoop loop(std::move(stepper), checkpoints);
    loop.run(result, progress.part(1.0 * n / count_of(saturations), (n + 1.0) / count_of(saturations),
                                   fmt::format("saturation {:g}", saturations[n])));
    loop.report(result);
    for (const int phase : {0, 1})
      found.insert(found.end(), {flow.permeability(phase).value, flow.permeability(phase).error});
    if (!flow.is_settled())
      result.warn({fmt::format("At a saturation of {:g} the flow along {} is not steady after {} steps, so "
                               "its relative permeabilities are means.",
                               saturations[n], "xyz"[axis], flow.solver().fluid().steps()),
                   Severity::note});
    if (n > 0) show_settling(result, flow, axis, saturations[n], found[0]);
    if (n == count_of(saturations) / 2) show_phases(result, flow.solver(), axis, saturations[n]);
  }

  const std::string name{"xyz"[axis]};
  const int dimensions = lattice_.velocities.dimensions();
  // An interface may lie a tenth of a voxel off, which counts as a wall that does.
  const double of_interface = 0.6 / lbm::find_pore_width(pores, axis, dimensions);
  Table& table = result.table("relative_permeability", {"axis", "wetting_saturation", "wetting", "nonwetting",
                                                        "wetting_error", "nonwetting_error"});
  Plot& plot = result.plot({"wetting_saturation", "relative_permeability", "along " + name});
  result.results["relative_permeability"][name]["wetting_saturation"] = saturations_;
  for (std::size_t n = 1; n < saturations.size(); ++n) {
    std::vector<Table::Cell>& row = table.rows.emplace_back(6);
    row[0] = name;
    row[1] = saturations[n];
    for (const int phase : {0, 1}) {
      const std::string label = phase_labels[phase];
      // A phase that is held may still creep back after the flooding.
      const double flux = found[4 * n + 2 * phase] / found[0], value = std::max(flux, 0.0),
                   error = value - flux +
                           std::hypot(found[4 * n + 2 * phase + 1] / found[0], value * found[1] / found[0],
                                      value * of_interface);
      result.results["relative_permeability"][name][label].push_back(value);
      if (estimates) result.errors["relative_permeability"][name][label].push_back(error);
      row[2 + phase] = value;
      row[4 + phase] = error;
      plot.curve(label).add(saturations[n], value);
      plot.curve(label).spread.push_back(error);
    }
  }
}

}  // namespace fieldline
