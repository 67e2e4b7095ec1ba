#pragma once

#include "fieldline/particles/solver.hpp"
#include "problems/free_surface/setup.hpp"
#include "run/observer.hpp"

namespace fieldline {

/// Warns of a free body that leaves the domain or is jerked by a tether, and of an inlet that the water falls
/// away from.
class TankDiagnostics final : public Observer {
 public:
  TankDiagnostics(const sph::Solver& solver, const std::vector<LoadedBody>& loaded, double sound_speed);

  /// Under `method`, by body: how much higher its added mass could make the peak of a snap.
  static constexpr const char* snap_doubt = "snap_doubt";

  void sample() override;
  void serialize(Archive& archive) override;
  void report(Result& result, const TimeSeries& series) override;

 private:
  struct Inlet {
    int face;
    double least_height;
    std::function<std::vector<sph::WaterColumn>()> gauge;
  };

  struct FreeBody {
    std::string name;
    double radius, displaced_mass;
  };

  [[nodiscard]] bool is_snapped(int n) const;

  const sph::Solver& solver_;
  double sound_speed_;
  std::vector<FreeBody> free_;
  std::vector<Inlet> inlets_;
  std::vector<std::optional<double>> left_at_, snapped_at_, fell_at_;  ///< times
};

}  // namespace fieldline
