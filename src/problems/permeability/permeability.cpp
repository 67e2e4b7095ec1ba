#include "fieldline/lbm/permeability.hpp"

#include "case/image_keys.hpp"
#include "case/result_packing.hpp"
#include "problems/common/lattice_keys.hpp"
#include "problems/common/lattice_sections.hpp"
#include "problems/problems.hpp"
#include "problems/resumable_job.hpp"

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
const NumberKey tolerance_key{{.name = "tolerance",
                               .fallback = "1e-3",
                               .range = {1e-12, 0.1},
                               .help = "Relative error that the iteration may leave in the permeability."}};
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

class PermeabilityJob final : public ResumableJob {
 public:
  PermeabilityJob(const Section& root, Device device, Warnings& warnings)
      : device_(std::move(device)),
        pores_(read_pores(root, warnings)),
        fields_(root[output_key][fields_key]) {
    const Section lattice = root[lattice_key], solver = root[solver_key];
    options_ = {read_velocities(lattice), read_scheme(root, lattice, device_), solver[tolerance_key],
                solver[most_steps_key], lattice.optional(relaxation_key)};
    pores_.grid.is_periodic = read_periodic(root, periodic_key);
    read_flow_axes(root);
    double narrowest = Bounds::infinity;
    for (const int axis : axes_) {
      const Voxels connected = keep_percolating(pores_, axis);
      connected_[axis] = count_open(connected);
      if (connected_[axis] == 0)
        warnings.push_back(fmt::format(
            "No pores connect {} along {}, so that permeability is zero.",
            pores_.grid.is_periodic[axis] ? "from period to period" : "the two faces", "xyz"[axis]));
      else
        narrowest = std::min(narrowest, root.within(nullptr, [&] {
          return lbm::find_pore_width(connected, axis, options_.velocities.dimensions());
        }));
    }
    if (narrowest < 3)
      warnings.emplace_back(
          fmt::format(
              "The pores are only about {:.2g} voxels wide, so the permeability may be off by 20 % or "
              "more. A finer scan would resolve them.",
              narrowest),
          Severity::grave);
    if (count_open(pores_) == pores_.grid.cell_count())
      warnings.emplace_back("Every voxel is a pore. Check image.pore and the crop.", Severity::grave);
    require_memory(device_, footprint(), 2.0 * static_cast<double>(pores_.grid.cell_count()),
                   "Give image.crop");
  }

  [[nodiscard]] Plan plan() const override {
    const std::int64_t cells = std::ranges::max(connected_);
    return {cells,
            cells * options_.velocities.count(),
            footprint().bytes,
            {{"voxels", pores_.grid.size}, {"porosity", share_of(count_open(pores_))}}};
  }

  [[nodiscard]] std::vector<std::string> free_keys() const override {
    return {"solver.max_steps", "lattice.streaming", "lattice.addressing"};
  }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    record_method(result, options_.velocities, options_.scheme, footprint().addressing, {});
    result.method["relaxation_time"] = Json::object();
    result.results = {{"permeability_m2", Json::object()},
                      {"permeability_millidarcy", Json::object()},
                      {"porosity", share_of(count_open(pores_))}};
    std::array<Vec3, 3> columns{};
    int n = 0;
    const auto kept = checkpoints.keep([&, findings = findings_in(result)](Archive& archive) {
      archive.keep("axes", n, columns, result.method["relaxation_time"]);
      findings(archive);
    });
    for (; n < count_of(axes_); ++n) {
      const int axis = axes_[n];
      result.results["connected_porosity"][name_of(axis)] = share_of(connected_[axis]);
      const Progress part =
          progress.part(1.0 * n / count_of(axes_), (n + 1.0) / count_of(axes_), "along " + name_of(axis));
      if (connected_[axis] > 0) columns[axis] = run_axis(axis, result, part, checkpoints);
    }
    report_tensor(result, columns);
    result.answers = {"permeability_m2", "permeability_millidarcy", "porosity", "connected_porosity",
                      "tortuosity"};
    if (result.scenes.empty())
      show_sections(result, pores_,
                    [&](int, int count, bool) {
                      return std::vector<double>(std::size_t{4} * count * pores_.grid.size[0]);
                    },
                    {LatticePicture::speed()}, "in the pores", {.kept_axis = axes_[0]});
  }

 private:
  static std::string name_of(int axis) { return {"xyz"[axis]}; }

  [[nodiscard]] double share_of(std::int64_t voxels) const {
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

  [[nodiscard]] lbm::Footprint footprint() const {
    const auto cells = static_cast<double>(std::ranges::max(connected_));
    const double face_links = 10 * cells / pores_.grid.size[axes_.front()];
    return lbm::estimate_footprint(device_.info(), options_.velocities, pores_.grid.size, cells, face_links,
                                   options_.scheme);
  }

  Vec3 run_axis(int axis, Result& result, const Progress& progress, Checkpoints& checkpoints) const {
    lbm::Permeation flow(device_, keep_percolating(pores_, axis), axis, options_);
    const auto kept = checkpoints.keep([&](Archive& archive) { flow.serialize(archive); });
    const auto steps = [&] { return result.steps + flow.solver().steps(); };
    flow.settle(progress, [&] {
      checkpoints.pause(steps());
      if (flow.solver().steps() >= options_.most_steps) checkpoints.finish(steps());  // for a higher limit
    });
    if (std::ranges::count(std::span(connected_).subspan(axis + 1), 0) == 2 - axis)
      checkpoints.finish(steps());
    record_halo(result, device_.ranks(), flow.solver().halo_bytes());
    result.steps += flow.solver().steps();
    result.method["relaxation_time"][name_of(axis)] = flow.relaxation().time();
    result.results["tortuosity"][name_of(axis)] = flow.tortuosity();
    const auto read = [&](int first, int count, bool) {
      return flow.read_rows(first, count, shown_gradient, shown_viscosity);
    };
    Curve& curve = result.plot({"step", "permeability_m2"}).curve(name_of(axis) + name_of(axis));
    for (const auto& [step, permeability] : flow.history()) curve.add(step, permeability);
    show_sections(result, flow.solver(), read, {LatticePicture::speed()},
                  fmt::format("of water under 1 bar/m along {}", name_of(axis)), {.kept_axis = axis});
    if (!fields_.empty())
      result.add(
          {"flow-" + name_of(axis), {}, lattice_piece(flow.solver(), fields_, result.precision, read)});
    return flow.permeability();
  }

  /// Entry ij is the flow along i for a gradient along j. Where only i was run, symmetry gives it.
  void report_tensor(Result& result, const std::array<Vec3, 3>& columns) const {
    const auto was_run = [&](int axis) { return std::ranges::count(axes_, axis) > 0; };
    const auto is_blocked = [&](int axis) { return was_run(axis) && connected_[axis] == 0; };
    Table& table = result.table("permeability", {"component", "permeability_m2", "permeability_millidarcy"});
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j) {
        if (!(was_run(i) || was_run(j)) ||
            (i != j && !(pores_.grid.is_periodic[i] && pores_.grid.is_periodic[j])))
          continue;
        const double value = is_blocked(i) || is_blocked(j) ? 0 : was_run(j) ? columns[j][i] : columns[i][j];
        const std::string name = name_of(i) + name_of(j);
        result.results["permeability_m2"][name] = value;
        result.results["permeability_millidarcy"][name] = value / millidarcy;
        table.rows.push_back({name, value, value / millidarcy});
      }
  }

  Device device_;
  Voxels pores_;
  std::vector<std::string> fields_;
  lbm::PermeationOptions options_;
  std::vector<int> axes_;
  std::array<std::int64_t, 3> connected_{};
};

std::unique_ptr<Job> prepare(const Section& root, const Device& device, Warnings& warnings) {
  return std::make_unique<PermeabilityJob>(root, device, warnings);
}

}  // namespace

Problem permeability_problem() {
  return {
      "permeability",
      "Permeability, porosity and tortuosity of a scanned porous sample.",
      {&axes_key, &periodic_key, &LatticeKeys::precision, &image_key, &solver_key, &lattice_key, &output_key},
      prepare};
}

}  // namespace fieldline
