#pragma once

#include "fieldline/particles/solver.hpp"
#include "problems/free_surface/setup.hpp"
#include "run/observer.hpp"

namespace fieldline {

/// Warns of a free body that leaves the domain, and of an inlet that the water falls away from.
class TankDiagnostics final : public Observer {
 public:
  TankDiagnostics(const sph::Solver& solver, const std::vector<LoadedBody>& loaded);

  void sample() override;
  void serialize(Archive& archive) override;
  void report(Result& result, const TimeSeries& series) override;

 private:
  struct Inlet {
    int face;
    double least_height;
    std::function<std::vector<sph::WaterColumn>()> gauge;
  };

  const sph::Solver& solver_;
  std::vector<std::string> names_;  ///< of the free bodies
  std::vector<Inlet> inlets_;
  std::vector<std::optional<double>> left_at_, fell_at_;  ///< times
};

}  // namespace fieldline
