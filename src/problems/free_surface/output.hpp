#pragma once

// What a free-surface run records while it goes, and reports at its end.

#include "case/point_sets.hpp"
#include "case/time_series.hpp"
#include "fieldline/particles/solver.hpp"
#include "problems/free_surface/setup.hpp"

namespace fieldline {

struct Instruments {
  /// Refuses points outside the domain. `gravity` is the mean over the run.
  Instruments(const Section& root, const FlowRegion& region, const sph::Basin& basin, Vec3 gravity,
              Warnings& warnings);

  std::vector<PointSet> probes, gauges;
  sph::Upward up{};
};

class SurfaceRecorder {
 public:
  /// `depth` is that of a planar case, or 1.
  SurfaceRecorder(const sph::Solver& solver, const sph::Model& model, const Instruments& instruments,
                  const std::vector<LoadedBody>& loaded, double depth);

  void sample(bool is_averaged, bool is_last);
  void serialize(Archive& archive);
  void write_fields(Result& result, const std::vector<std::string>& fields, bool is_series) const;
  void report(Result& result, const std::vector<std::string>& fields) const;
  /// The warnings of that.
  void review(Result& result) const;

 private:
  /// Fills the numbers from `first` on. A costly one has no history, and is read only where it counts.
  struct Source {
    int first;
    bool is_costly;
    std::function<void(double*)> read;
  };

  void add_fluid();
  void add_loads();
  void add_probe(const PointSet& probe);
  void add_gauge(const PointSet& gauge);
  [[nodiscard]] SurfaceMesh place_solids() const;
  void show_particles(Result& result) const;

  const sph::Solver& solver_;
  const sph::Model& model_;
  const Instruments& instruments_;
  const std::vector<LoadedBody>& loaded_;
  double depth_;
  int dimensions_;
  TimeSeries series_;
  std::vector<Source> sources_;
  std::vector<std::function<std::vector<sph::Sample>()>> samplers_;
  std::vector<std::function<std::vector<sph::WaterColumn>()>> gauges_;
  double peak_mach_ = 0, peak_compression_ = 0;
  std::optional<double> first_loss_;
};

}  // namespace fieldline
