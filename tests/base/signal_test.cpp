// Rules on the tetrahedron, and harmonic inversion.

#include <random>

#include "base/bernstein_matrices.hpp"
#include "base/quadrature.hpp"
#include "fieldline/base/harmonic_inversion.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

/// Every Bernstein polynomial of a degree has the same integral.
void expect_exact(const SimplexRule& rule, int degree) {
  for (const double integral : times(basis_values(degree, rule.points).transpose(), rule.weights))
    ASSERT_NEAR(6 * integral * tetrahedron_basis_size(degree), 1, 1e-11) << "degree " << degree;
  EXPECT_GT(*std::ranges::min_element(rule.weights), 0);
}

TEST(SimplexRules, AreExactToTheirDegree) {
  for (int count = 1; count <= 8; ++count) expect_exact(tetrahedron_rule(count), 2 * count - 1);
  for (int degree = 2; degree <= 12; degree += 2) expect_exact(symmetric_tetrahedron_rule(degree), degree);
}

TEST(SimplexRules, LobattoNodesInterpolateWell) {
  const Matrix lagrange = interpolation(6, lobatto_nodes(6), lattice_points(15));
  for (int row = 0; row < lagrange.rows(); ++row) {
    double lebesgue = 0;
    for (int node = 0; node < lagrange.cols(); ++node) lebesgue += std::abs(lagrange(row, node));
    ASSERT_LT(lebesgue, 7.2);  // evenly spaced nodes have 13.7
  }
}

std::vector<std::vector<double>> ringing(const std::vector<Resonance>& terms, int samples, double noise) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> draw(-1, 1);
  std::vector<std::vector<double>> signals(3, std::vector<double>(samples, 0.7));
  for (std::vector<double>& signal : signals) {
    for (const Resonance& term : terms) {
      const double phase = pi * draw(random);
      for (int n = 0; n < samples; ++n)
        signal[n] +=
            term.amplitude * std::exp(-term.decay_rate * n) * std::cos(2 * pi * term.frequency * n + phase);
    }
    for (double& value : signal) value += noise * draw(random);
  }
  return signals;
}

TEST(HarmonicInversion, FindsCloseAndWeakTermsAndNoOthers) {
  const std::vector<Resonance> terms{
      {0.05, 1e-4, 1}, {0.0502, 0, 0.5}, {0.06, 2e-4, 0.01}, {0.075, 0, 3}, {0.3, 0, 3}};
  for (const int samples : {1200, 20000}) {
    const Inversion found = invert_harmonics(ringing(terms, samples, 1e-7), 1, {0.04, 0.07});
    ASSERT_EQ(found.resonances.size(), 3) << samples;
    EXPECT_THAT(found.doubtful, testing::IsEmpty());
    for (int k = 0; k < 3; ++k) {
      EXPECT_NEAR(found.resonances[k].frequency, terms[k].frequency, 1e-7);
      EXPECT_NEAR(found.resonances[k].decay_rate, terms[k].decay_rate, 1e-6);
    }
  }
}

TEST(HarmonicInversion, JoinsAPairWithinASliverOfItsWidth) {
  const Inversion found =
      invert_harmonics(ringing({{0.05, 0.01, 1}, {0.05003, 0.01, 0.7}}, 1200, 0), 1, {0.04, 0.07});
  ASSERT_EQ(found.resonances.size(), 1);
  EXPECT_NEAR(found.resonances[0].frequency, 0.05001, 3e-5);
}

TEST(HarmonicInversion, FindsNothingInNoiseAndJoinsADegeneratePair) {
  EXPECT_THAT(invert_harmonics(ringing({}, 2000, 0.01), 1, {0.04, 0.07}).resonances, testing::IsEmpty());
  EXPECT_EQ(
      invert_harmonics(ringing({{0.05, 0, 1}, {0.050002, 0, 1}}, 1000, 0), 1, {0.04, 0.07}).resonances.size(),
      1);
  EXPECT_ERROR(invert_harmonics(ringing({}, 20, 0), 1, {0.04, 0.07}), InputError, "this band needs");
}

}  // namespace
}  // namespace fieldline
