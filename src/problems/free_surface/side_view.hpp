#pragma once

#include "fieldline/particles/solver.hpp"
#include "run/observer.hpp"

namespace fieldline {

/// Records the surface and the solids for the report's animation: in the upright plane along the domain,
/// through its middle or through the first free body.
class SideView final : public Observer {
 public:
  SideView(const sph::Solver& solver, sph::Upward up, double duration);

  void sample() override;
  void serialize(Archive& archive) override;
  void report(Result& result, const TimeSeries& series) override;

 private:
  [[nodiscard]] Outlines outline_liquid() const;
  [[nodiscard]] Outlines outline_solids(bool that_move) const;

  const sph::Solver& solver_;
  sph::Upward up_;
  int along_, across_;  ///< axes
  Vec3 middle_;
  std::array<int, 2> size_{};  ///< of the grid of samples
  std::function<std::vector<sph::Sample>()> sampler_;
  double interval_;
  Animation animation_{};
};

}  // namespace fieldline
