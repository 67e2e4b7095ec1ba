#include "base/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fieldline/base/error.hpp"
#include "fieldline/base/numbers.hpp"

namespace fieldline {
namespace {

/// A point and its images under the triangle's symmetries. Equal coordinates give fewer images.
struct TriangleOrbit {
  int degree;
  double weight, a, b;
};

// Values from D. A. Dunavant, Int. J. Numer. Methods Eng. 21 (1985) 1129.
constexpr double third = 1.0 / 3;
constexpr std::array<TriangleOrbit, 20> triangle_orbits{{
    {2, third, 1.0 / 6, 1.0 / 6},
    {4, 0.223381589678011, 0.445948490915965, 0.445948490915965},
    {4, 0.109951743655322, 0.091576213509771, 0.091576213509771},
    {5, 0.225, third, third},
    {5, 0.132394152788506, 0.470142064105115, 0.470142064105115},
    {5, 0.125939180544827, 0.101286507323456, 0.101286507323456},
    {6, 0.116786275726379, 0.249286745170910, 0.249286745170910},
    {6, 0.050844906370207, 0.063089014491502, 0.063089014491502},
    {6, 0.082851075618374, 0.053145049844817, 0.310352451033784},
    {8, 0.144315607677787, third, third},
    {8, 0.095091634267285, 0.459292588292723, 0.459292588292723},
    {8, 0.103217370534718, 0.170569307751760, 0.170569307751760},
    {8, 0.032458497623198, 0.050547228317031, 0.050547228317031},
    {8, 0.027230314174435, 0.008394777409958, 0.263112829634638},
    {10, 0.090817990382754, third, third},
    {10, 0.036725957756467, 0.485577633383657, 0.485577633383657},
    {10, 0.045321059435528, 0.109481575485037, 0.109481575485037},
    {10, 0.072757916845420, 0.141707219414880, 0.307939838764121},
    {10, 0.028327242531057, 0.025003534762686, 0.246672560639903},
    {10, 0.009421666963733, 0.009540815400299, 0.066803251012200},
}};

}  // namespace

std::vector<LinePoint> gauss_rule(int points) {
  std::vector<LinePoint> rule(points);
  for (int i = 0; i < points; ++i) {
    double x = -std::cos(pi * (i + 0.75) / (points + 0.5)), slope = 1;
    for (int newton_step = 0; newton_step < 6; ++newton_step) {
      double legendre = x, before = 1;
      for (int n = 2; n <= points; ++n)
        before = std::exchange(legendre, ((2 * n - 1) * x * legendre - (n - 1) * before) / n);
      slope = points * (x * legendre - before) / (x * x - 1);
      x -= legendre / slope;
    }
    rule[i] = {(x + 1) / 2, 1 / ((1 - x * x) * slope * slope)};
  }
  return rule;
}

std::vector<TrianglePoint> triangle_rule(int degree) {
  const auto* const first = std::find_if(triangle_orbits.begin(), triangle_orbits.end(),
                                         [&](const TriangleOrbit& orbit) { return orbit.degree >= degree; });
  if (first == triangle_orbits.end())
    throw InputError("triangle rules end at degree 10; {} was asked for", degree);
  std::vector<TrianglePoint> rule;
  for (const auto* orbit = first; orbit != triangle_orbits.end() && orbit->degree == first->degree; ++orbit) {
    std::array point{orbit->a, orbit->b, orbit->a == third ? third : 1 - orbit->a - orbit->b};
    std::sort(point.begin(), point.end());
    do {
      rule.push_back({point, orbit->weight});
    } while (std::next_permutation(point.begin(), point.end()));
  }
  return rule;
}

}  // namespace fieldline
