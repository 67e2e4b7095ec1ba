#include "problems/permeability/pore_space.hpp"

#include "geometry/conduction.hpp"

#include "geometry/voxel_walls.hpp"
#include "problems/common/lattice_sections.hpp"

namespace fieldline {
namespace {

/// In voxels, of a radius that the centres of voxels measure.
constexpr double radius_error = 0.5;

/// Of a voxel or a face whose middle lies so deep in the pores.
double open_share(double depth) { return std::clamp(0.5 + depth, 0.0, 1.0); }

/// The mean of `doubt_of_wall`, from some of the rows.
double staircase_doubt(const Voxels& pores, int axis) {
  const VoxelGrid& grid = pores.grid;
  double walls = 0, stepped = 0;
  for (int row = 0; row < grid.row_count(); ++row)
    for (Index3 cell = grid.cell_in_row(row);
         cell[0] < grid.size[0] && scattered(row) * grid.row_count() < 2000; ++cell[0])
      for (int face = 0; face < (grid.size[2] > 1 ? 6 : 4) && pores.row(row)[cell[0]] != 0; ++face)
        if (is_wall(pores, cell, face, axis)) {
          ++walls;
          stepped += ends_at_step(pores, cell, face, axis) ? 1 : 0;
        }
  return doubt_of_wall(walls > 0 ? stepped / walls : 0);
}

using Estimate = PoreSpace::Estimate;

/// A field of 1 drives the current, between electrodes on the faces or around the period. The faces of a grey
/// scan are partly open.
Estimate find_formation_factor(const Scan& scan, int axis, double tolerance) {
  const VoxelGrid& grid = scan.pores.grid;
  const float* const depths = scan.grey ? scan.grey->depths.data() : nullptr;
  Voxels cells = keep_percolating(scan.pores, axis);
  if (count_open(cells) == 0) return {NAN, NAN};
  if (depths != nullptr) {
    std::transform(depths, depths + grid.cell_count(), cells.open.begin(),
                   [](float depth) { return open_share(depth) > 0 ? 1 : 0; });
    cells = keep_percolating(cells, axis);
  }
  const ConductorAt conductor_at = [&](std::int64_t cell, int face, std::int64_t other) -> Conductor {
    const double jump = face / 2 == axis ? step_through(face)[axis] : 0;
    if (other >= 0) return {depths != nullptr ? open_share((depths[cell] + depths[other]) / 2) : 1, jump};
    if (jump == 0 || grid.wrapped(grid.cell_at(cell) + step_through(face))) return {};
    return {2 * (depths != nullptr ? open_share(depths[cell]) : 1), jump / 2};
  };
  const Conduction conduction = solve_conduction(cells, conductor_at, tolerance);
  const double factor = static_cast<double>(grid.cell_count()) / conduction.dissipation;
  // By Hadamard's formula, as for the permeability. The last cells of a grey scan are only partly open.
  const double slope = scan.grey ? 2 * static_cast<double>(count_walls(scan.pores, {})) /
                                       static_cast<double>(count_open(scan.pores))
                                 : conduction.beside_walls / conduction.dissipation;
  const double doubt = scan.grey ? scan.grey->wall_error() : staircase_doubt(cells, axis);
  return {factor, factor * std::hypot(doubt * slope, conduction.relative_error)};
}

/// That at which the openings cover half of the cells, interpolated.
double median_radius(std::span<const Opening> openings, std::int64_t cells) {
  const auto next =
      std::ranges::find_if(openings, [&](const Opening& opening) { return 2 * opening.cells >= cells; });
  if (next == openings.begin()) return next->radius;
  const Opening& last = next[-1];
  return std::lerp(
      last.radius, next->radius,
      static_cast<double>(cells - 2 * last.cells) / static_cast<double>(2 * (next->cells - last.cells)));
}

class PoreReport {
 public:
  PoreReport(Result& result, const Scan& scan, bool estimates)
      : result_(result),
        pores_(scan.pores),
        voxel_(pores_.grid.spacing),
        cells_(count_open(pores_)),
        estimates_(estimates),
        radius_error_(voxel_ * std::hypot(radius_error, scan.grey ? scan.grey->wall_error() : 0)) {}

  void add(const ResultPath& path, const Estimate& estimate) const {
    result_.results[pointer_to(path)] = std::isnan(estimate.value) ? Json() : Json(estimate.value);
    if (estimates_ && !std::isnan(estimate.value)) result_.errors[pointer_to(path)] = estimate.error;
  }

  void add_surface(double area) const {
    const double bulk = static_cast<double>(pores_.grid.cell_count()) * voxel_;
    // Smoothing rounds off what is smaller than a voxel or two.
    add({"specific_surface_per_m"},
        {area / bulk, area / bulk * (0.01 + 0.25 * area / static_cast<double>(cells_))});
  }

  void add_distribution(std::span<const Opening> openings) const {
    add({"median_pore_radius_m"}, {voxel_ * median_radius(openings, cells_), radius_error_});
    Table& table = result_.table("pore_sizes", {"radius_m", "fraction_at_least"});
    Curve& curve = result_.plot({"radius_m", "share_in_wider_pores"}).curve("");
    for (const Opening& opening : openings) {
      table.rows.push_back({voxel_ * opening.radius, share_of(opening)});
      curve.add(voxel_ * opening.radius, share_of(opening));
    }
  }

  void add_drainage(const PoreSpace::Passage& passage, const PoreFluids& fluids) const {
    const std::string name{"xyz"[passage.axis]};
    const double critical = passage.critical_radius;
    const double laplace =
        (pores_.grid.size[2] > 1 ? 2 : 1) * fluids.surface_tension * std::cos(fluids.contact_angle) / voxel_;
    add({"critical_radius_m", name}, {voxel_ * critical, critical > 0 ? radius_error_ : 0});
    const double pressure = critical > 0 ? laplace / critical : NAN;
    add({"breakthrough_pressure_pa", name}, {pressure, pressure * radius_error_ / (voxel_ * critical)});
    if (passage.drainage.empty()) return;
    Table& table = result_.table("capillary_pressure",
                                 {"axis", "radius_m", "capillary_pressure_pa", "wetting_saturation"});
    Curve& curve = result_.plot({"wetting_saturation", "capillary_pressure_pa", "drainage"}).curve(name);
    for (const Opening& opening : passage.drainage) {
      table.rows.push_back({name, voxel_ * opening.radius, laplace / opening.radius, 1 - share_of(opening)});
      curve.add(1 - share_of(opening), laplace / opening.radius);
    }
  }

 private:
  [[nodiscard]] double share_of(const Opening& opening) const {
    return static_cast<double>(opening.cells) / static_cast<double>(cells_);
  }

  Result& result_;
  const Voxels& pores_;
  double voxel_;
  std::int64_t cells_;
  bool estimates_;
  double radius_error_;
};

/// With the walls moved into the solid by `shift`.
double grey_porosity(const GreyScan& grey, double shift) {
  double sum = 0;
  for (const float depth : grey.depths) sum += open_share(depth + shift);
  return sum / static_cast<double>(grey.depths.size());
}

}  // namespace

double porosity_of(const Scan& scan) {
  return scan.grey ? grey_porosity(*scan.grey, 0)
                   : static_cast<double>(count_open(scan.pores)) /
                         static_cast<double>(scan.pores.grid.cell_count());
}

void report_threshold(Result& result, const Scan& scan, bool estimates) {
  if (!scan.grey) return;
  const GreyScan& grey = *scan.grey;
  result.results["threshold"] = grey.threshold;
  result.method["smoothings"] = grey.smoothings;
  if (estimates) {
    result.errors["threshold"] = grey.threshold_error;
    result.errors["porosity"] =
        (grey_porosity(grey, grey.wall_error()) - grey_porosity(grey, -grey.wall_error())) / 2;
  }
  Plot& plot = result.plot({"grey_value", "share_of_voxels"});
  plot.curves = {{"histogram", grey.bins, grey.shares},
                 {"threshold", {grey.threshold, grey.threshold}, {0, std::ranges::max(grey.shares)}}};
  const Voxels all(scan.pores.grid, true);
  const RowReader rows = [&](int first, int count, bool) {
    const std::size_t width = all.grid.size[0];
    std::vector<double> columns;
    for (const float depth : std::span(grey.depths).subspan(first * width, count * width))
      columns.insert(columns.end(), {grey.threshold + grey.slope * depth, open_share(depth)});
    return columns;
  };
  show_sections(result, {{{all, rows}}}, {{"grey_value", 0}, {"fraction", 1, 1, "of pore"}}, "",
                {.kept_axis = 0});
}

double pore_space_bytes(const Voxels& pores) {
  const auto cells = static_cast<double>(pores.grid.cell_count());
  return std::max(PoreSizes::bytes * cells,
                  2 * cells + conduction_bytes * static_cast<double>(count_open(pores)));
}

PoreSpace measure_pore_space(const Scan& scan, std::span<const int> axes, double tolerance) {
  PoreSpace space;
  for (const int axis : axes) space.passages.push_back({axis, find_formation_factor(scan, axis, tolerance)});
  const PoreSizes sizes(scan.pores);
  for (PoreSpace::Passage& passage : space.passages) {
    passage.critical_radius = sizes.critical_radius(passage.axis);
    passage.drainage = sizes.drainage(passage.axis, passage.critical_radius);
  }
  space.sizes = sizes.distribution();
  space.wall_area = estimate_wall_area(scan.pores);
  return space;
}

void report_pore_space(Result& result, const Scan& scan, const PoreSpace& space, const PoreFluids& fluids,
                       bool estimates) {
  const PoreReport report(result, scan, estimates);
  for (const PoreSpace::Passage& passage : space.passages)
    report.add({"formation_factor", std::string(2, "xyz"[passage.axis])}, passage.formation_factor);
  for (const PoreSpace::Passage& passage : space.passages) report.add_drainage(passage, fluids);
  report.add_distribution(space.sizes);
  report.add_surface(space.wall_area);
}

}  // namespace fieldline
