#include "problems/flow/flow_fields.hpp"

#include "problems/common/lattice_sections.hpp"
#include "problems/flow/surface_loads.hpp"
#include "problems/flow/vortex_fields.hpp"

namespace fieldline {
namespace {

using lbm::Statistic;

/// Of the finest level. A sample costs two steps, and the flow moves by a few cells in this many.
constexpr int least_steps_between_means = 96;

}  // namespace

RowReader flow_rows(const lbm::Flow& flow, int level, Statistic statistic) {
  return [&flow, level, statistic](int first, int count, bool has_extras) {
    return flow.read_rows(first, count, has_extras, level, statistic);
  };
}

GridField flow_field(const lbm::Flow& flow, const std::vector<std::string>& wanted, Precision precision,
                     Statistic statistic) {
  std::vector<std::string> own = wanted;
  if (statistic != Statistic::instant)
    std::erase_if(own, [](const std::string& name) { return name != "velocity" && name != "pressure"; });
  const auto piece_of = [&](int level) {
    const lbm::Solver& solver = flow.levels()[level];
    GridPiece piece = lattice_piece(solver, own, precision, flow_rows(flow, level, statistic));
    add_vortex_fields(piece, solver, own, precision, flow_rows(flow, level));
    return piece;
  };
  GridField field{std::array{"flow", "flow-mean", "flow-rms"}[static_cast<int>(statistic)], {}, piece_of(0)};
  for (int level = 1; level < count_of(flow.levels()); ++level) field.finer.push_back(piece_of(level));
  return field;
}

std::vector<NamedField> coarse_fields(const lbm::Flow& flow, const lbm::Domain& whole) {
  return lattice_fields(whole, [&flow, &grid = whole.grid()](int first, int count, bool) {
    std::vector<Vec3> centers;
    for (std::int64_t n = 0; n < std::int64_t{count} * grid.size[0]; ++n)
      centers.push_back(grid.center_of(grid.cell_at(std::int64_t{first} * grid.size[0] + n)));
    std::vector<double> rows;
    for (const auto& [velocity, pressure] : flow.sampler(centers)())
      for (const double value : {pressure, velocity.x, velocity.y, velocity.z})
        rows.push_back(std::isnan(value) ? 0 : value);
    return rows;
  });
}

FlowPortrait::FlowPortrait(lbm::Flow& flow, const FlowSetup& setup, const lbm::FlowPlan& plan,
                           const std::vector<std::string>& wanted, const Schedule& schedule, bool keeps_means,
                           std::function<std::string()> caption)
    : flow_(flow),
      setup_(setup),
      plan_(plan),
      wanted_(wanted),
      schedule_(schedule),
      keeps_means_(keeps_means),
      caption_(std::move(caption)) {}

void FlowPortrait::sample() {
  const std::int64_t since = flow_.steps() - schedule_.average_from.step;
  // A short run takes every sample.
  const std::int64_t strides =
      std::clamp<std::int64_t>(schedule_.average_from.step / schedule_.stride / 100, 1,
                               pieces(least_steps_between_means, schedule_.stride << count_of(plan_.finer)));
  if (keeps_means_ && since >= 0 && flow_.steps() / schedule_.stride % strides == 0) flow_.add_to_means();
}

void FlowPortrait::show(Result& result, Statistic statistic, const std::string& caption) const {
  const std::vector<SectionLevel> levels = transformed(indices(count_of(flow_.levels())), [&](int level) {
    return SectionLevel{flow_.levels()[level], flow_rows(flow_, level, statistic)};
  });
  const std::vector<FlowObstacle>& obstacles = setup_.obstacles;
  const auto largest = std::ranges::max_element(
      obstacles, {}, [](const FlowObstacle& each) { return each.bounds.diagonal(); });
  LatticePicture speed = LatticePicture::speed();
  speed.has_streamlines = statistic == Statistic::mean || plan_.steps == 0;
  show_sections(result, levels, {speed, LatticePicture::pressure()}, caption,
                {largest != obstacles.end() ? std::optional(largest->bounds.center()) : std::nullopt});
}

void FlowPortrait::report(Result& result, const TimeSeries& /*series*/) {
  const bool has_means = flow_.solver().has_means() && flow_.steps() >= schedule_.average_from.step;
  show(result, Statistic::instant, caption_());
  if (has_means) show(result, Statistic::mean, "on average");
  if (has_means && !wanted_.empty())
    for (const Statistic statistic : {Statistic::mean, Statistic::deviation})
      result.add(flow_field(flow_, wanted_, result.precision, statistic));
  if (setup_.obstacles.empty()) return;
  const SurfaceLoads loads(flow_, setup_, plan_, has_means);
  loads.add_force_parts(result);
  loads.show(result, has_means ? "on average" : caption_());
  if (!wanted_.empty()) result.add_field({"surface", {}, loads.piece()});
}

}  // namespace fieldline
