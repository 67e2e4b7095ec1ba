#include "study/passes.hpp"

#include <random>

#include "fieldline/base/lists.hpp"
#include "run/sampling_error.hpp"
#include "study/accuracy.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

/// Of a value whose error is the spacing to some power, where the second is expected.
double bar_over_error(double order) {
  const auto at = [&](double spacing) { return Observed{spacing * spacing, 5 + std::pow(spacing, order)}; };
  return extrapolated_error(at(0.1), std::array{at(0.15), at(0.225)}) / std::pow(0.1, order);
}

TEST(Extrapolation, CoversASequenceOfAnyOrderAndIsNotWide) {
  for (const double order : {0.5, 1.0, 1.5, 2.0}) EXPECT_NEAR(bar_over_error(order), 1.5, 1e-3) << order;
  EXPECT_THAT(bar_over_error(3), testing::AllOf(testing::Gt(1), testing::Lt(4)));
}

TEST(Extrapolation, GivesAWideBarToASequenceThatDoesNotConverge) {
  EXPECT_GT(extrapolated_error({1, 13}, std::array<Observed, 2>{{{2.25, 12}, {5.06, 11.5}}}), 8);
  // The last two agree by chance.
  EXPECT_GT(extrapolated_error({1, 10}, std::array<Observed, 2>{{{2.25, 10}, {5.06, 14}}}), 1);
}

TEST(Refinement, GoesOnWhileOneAnswerGainsByIt) {
  const std::vector<RelativeError> floors{{0.5, "frequency_hz"}, {0.04, "force_n"}};
  const auto is_held_at = [&](double of_force) {
    return is_held_by_floors(std::vector<RelativeError>{{0.54, "frequency_hz"}, {of_force, "force_n"}},
                             floors, 0.05);
  };
  EXPECT_TRUE(is_held_at(0.045));
  EXPECT_FALSE(is_held_at(0.2));
}

TEST(SamplingError, CoversTheMeanOfCorrelatedNoise) {
  std::mt19937 random(1);
  int covered = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<double> signal(2000);
    for (double last = 0; double& value : signal)
      value = last = 0.95 * last + std::normal_distribution()(random);
    covered += std::abs(std::reduce(signal.begin(), signal.end()) / 2000) < error_of_mean(signal) ? 1 : 0;
  }
  EXPECT_NEAR(covered / 400.0, 0.95, 0.03);
}

TEST(SamplingError, ADriftIsNoSwing) {
  const auto sampled = [](auto function) {
    return transformed(indices(300), [&](int n) { return function(n / 300.0); });
  };
  EXPECT_EQ(swing_of(sampled([](double t) { return std::exp(-3 * t); })), 0);
  EXPECT_NEAR(swing_of(sampled([](double t) { return 9 * t + std::sin(40 * t); })), 2, 0.2);
}

}  // namespace
}  // namespace fieldline
