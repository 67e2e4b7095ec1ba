#include <numeric>

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/shape_model/model.hpp"
#include "shape_model/dense.hpp"
#include "shape_model/random.hpp"

namespace fieldline::shape_model {

// White noise on the vertices has independent normal parts along any orthonormal modes.
std::vector<std::vector<double>> draw(const ShapeModel& model, int count, std::uint64_t seed) {
  std::vector<std::vector<double>> draws(count);
  parallel_for(
      count,
      [&](int sample) {
        Random random(seed, sample);
        std::vector<Vec3> noise(model.mean.size());
        for (Vec3& entry : noise) entry = {random.normal(), random.normal(), random.normal()};
        draws[sample] = model.parts_along_modes(noise);
      },
      1);
  return draws;
}

// The nearest matrix to Z with orthogonal columns is Z (Z^T Z)^(-1/2).
void balance(std::vector<std::vector<double>>& draws) {
  const int count = count_of(draws);
  if (count < 2) throw InputError("balancing needs two draws or more");
  for (int first = 0; first < count_of(draws[0]); first += count - 1) {
    const int size = std::min(count - 1, count_of(draws[0]) - first);
    const Columns given(count, size), vectors(size, size), turned(count, size);
    for (int mode = 0; mode < size; ++mode) {
      const std::span<double> column = given.column(mode);
      for (int n = 0; n < count; ++n) column[n] = draws[n][first + mode];
      const double mean = std::accumulate(column.begin(), column.end(), 0.0) / count;
      for (double& entry : column) entry -= mean;
    }
    multiply(given, given, vectors, Transposed::left);
    const std::vector<double> values = decompose(vectors);
    const Block axes = vectors.first_columns(count_of(values)), along = turned.first_columns(axes.columns);
    multiply(given, axes, along);
    divide_by_roots(along, values);
    multiply(along, axes, given, Transposed::right);
    for (int mode = 0; mode < size; ++mode)
      for (int n = 0; n < count; ++n) draws[n][first + mode] = std::sqrt(count - 1) * given.column(mode)[n];
  }
}

}  // namespace fieldline::shape_model
