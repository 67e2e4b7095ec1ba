#include <cmath>

#include "base/quadrature.hpp"
#include "fieldline/base/expression.hpp"
#include "fieldline/base/progress.hpp"
#include "fieldline/base/text.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

TEST(Quadrature, GaussRulesAreExactToTheirDegree) {
  for (const int points : {1, 2, 5, 8, 60}) {
    double sum = 0;
    for (const auto& [x, weight] : gauss_rule(points)) sum += weight * std::pow(x, 2 * points - 1);
    EXPECT_NEAR(sum * 2 * points, 1, 1e-12) << points;
  }
}

TEST(Quadrature, TriangleRulesAreExactToTheirDegree) {
  for (int degree = 1; degree <= 10; ++degree)
    for (int a = 0; a <= degree; ++a) {
      double sum = 0;
      for (const auto& [at, weight] : triangle_rule(degree))
        sum += weight * std::pow(at[0], a) * std::pow(at[1], degree - a);
      EXPECT_NEAR(sum, 2 * std::tgamma(a + 1) * std::tgamma(degree - a + 1) / std::tgamma(degree + 3), 1e-14);
    }
}

TEST(Expression, UsesItsVariablesAndPi) {
  EXPECT_DOUBLE_EQ(Expression("x + 2*y^2 - z*t + sin(pi/2)*f + (x == 1)", "xyztf")({{1, 2, 3}, 4, 5}), 3);
  EXPECT_DOUBLE_EQ(Expression("-x^2", "x")({{3, 0, 0}}), -9);
}

TEST(Expression, RefusesWhatWouldBeMisread) {
  EXPECT_ERROR(Expression("t", "xf"), InputError, "It may use x, f and pi");
  EXPECT_ERROR(Expression("0,5", "x"), InputError, "decimals with a point");
  EXPECT_ERROR(Expression("x = 1 ? 2 : 3", "x"), InputError, "'=='");
}

TEST(Progress, PartsNestAndKeepTheirStage) {
  std::pair<double, std::string> seen;
  const Progress whole([&](double fraction, std::string_view stage) {
    seen = {fraction, std::string(stage)};
  });
  whole.part(0.5, 1, "solving").part(0, 0.5).report(0.5);
  EXPECT_EQ(seen, std::pair(0.625, std::string("solving")));
}

TEST(Progress, ShowsTheTimeRemaining) {
  EXPECT_EQ(format_progress(0.25, 30, "assembling"), "[#####---------------]  25%  1:30 left  assembling");
}

TEST(Text, SuggestsOnlyACloseWord) {
  const std::vector<std::string> keys{"density", "sound_speed", "size"};
  for (const char* word : {"soundspeed", "speed", "speed_sound", "Sound_Sepde"})
    EXPECT_EQ(suggestion(word, keys), "; did you mean 'sound_speed'?") << word;
  for (const char* word : {"temperature", "viscosity", "x", ""})
    EXPECT_EQ(suggestion(word, keys), ".") << word;
}

TEST(Files, AFailedWriteLeavesNothing) {
  const TemporaryFolder folder;
  std::filesystem::create_directories(folder.path / "taken/inside");
  EXPECT_ERROR(write_file(folder.path / "taken", "text"), RunError, "cannot write");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path), {}), 1);
}

}  // namespace
}  // namespace fieldline
