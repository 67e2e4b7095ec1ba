#include "fieldline/shape_model/covariance.hpp"

#include <numeric>

#include "fieldline/base/error.hpp"

namespace fieldline::shape_model {

std::vector<double> Term::vertex_variances() const {
  std::vector<double> traces(deviations.size(), fields.empty() ? 3 : 0);
  for (const std::vector<Vec3>& field : fields)
    for (std::size_t n = 0; n < field.size(); ++n) traces[n] += dot(field[n], field[n]);
  for (std::size_t n = 0; n < traces.size(); ++n) traces[n] *= deviations[n] * deviations[n];
  return traces;
}

double Term::total_variance() const {
  const std::vector<double> traces = vertex_variances();
  return std::accumulate(traces.begin(), traces.end(), 0.0);
}

Term scaling_term(std::span<const Vec3> points, Vec3 center, double relative_deviation) {
  std::vector<Vec3> outward(points.size());
  std::ranges::transform(points, outward.begin(), [&](Vec3 point) { return point - center; });
  return {std::vector(points.size(), relative_deviation), {}, {std::move(outward)}};
}

Term empirical_term(std::vector<std::vector<Vec3>> examples, std::vector<Vec3>& mean) {
  if (examples.size() < 2) throw InputError("a covariance needs two examples or more");
  const auto count = static_cast<double>(examples.size());
  mean.assign(examples[0].size(), {});
  for (const std::vector<Vec3>& example : examples)
    std::ranges::transform(mean, example, mean.begin(), std::plus());
  for (Vec3& sum : mean) sum = sum / count;
  for (std::vector<Vec3>& example : examples)
    std::ranges::transform(example, mean, example.begin(), std::minus());
  return {std::vector(mean.size(), 1 / std::sqrt(count - 1)), {}, std::move(examples)};
}

Term operator*(Term left, const Term& right) {
  std::ranges::transform(left.deviations, right.deviations, left.deviations.begin(), std::multiplies());
  left.correlations.insert(left.correlations.end(), right.correlations.begin(), right.correlations.end());
  if (right.fields.empty()) return left;
  std::vector<std::vector<Vec3>> products;
  if (left.fields.empty()) products = right.fields;
  for (const std::vector<Vec3>& first : left.fields)
    for (const std::vector<Vec3>& second : right.fields)
      std::ranges::transform(first, second, products.emplace_back(first.size()).begin(), [](Vec3 a, Vec3 b) {
        return Vec3{a.x * b.x, a.y * b.y, a.z * b.z};
      });
  left.fields = std::move(products);
  return left;
}

}  // namespace fieldline::shape_model
