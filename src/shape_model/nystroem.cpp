// From a covariance K to its modes. Terms with correlations become B B^T by the Nystroem method, with
//
//   B = K(vertices, points) W U L^(-1/2),  where  W K(points, points) W = U L U^T
//
// and W has the roots of the clusters' sizes. The fields of other terms are columns of B as they are. The
// eigenvectors of B^T B then make the columns orthogonal over all vertices.

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/shape_model/kmeans.hpp"
#include "fieldline/shape_model/model.hpp"
#include "shape_model/correlation_rows.hpp"
#include "shape_model/coverage.hpp"
#include "shape_model/random.hpp"

namespace fieldline::shape_model {
namespace {

constexpr int tile_vertices = 64;

bool is_smooth(const Term& term) { return !term.correlations.empty(); }

/// 1 where the smooth terms treat the three coordinates alike and apart, so that one stands for all.
int components_of(const Process& process) {
  return std::ranges::any_of(process.terms,
                             [](const Term& term) { return is_smooth(term) && !term.fields.empty(); })
             ? 3
             : 1;
}

int plain_field_count(const Process& process) {
  int count = 0;
  for (const Term& term : process.terms) count += is_smooth(term) ? 0 : count_of(term.fields);
  return count;
}

std::vector<int> moving_vertices(const Process& process) {
  return indices_where(count_of(process.mean), [&](int vertex) {
    return std::ranges::any_of(
        process.terms, [&](const Term& term) { return is_smooth(term) && term.deviations[vertex] != 0; });
  });
}

/// The spare ones make up for the error of the points' eigenvectors.
int columns_for(int modes, int components) { return pieces(modes * components, 2) + 4 * components; }

struct Landmarks {
  std::vector<int> vertices;
  std::vector<double> sizes;
};

/// Of each cluster, the vertex nearest to its centre.
Landmarks choose_landmarks(const Device& device, std::span<const Vec3> positions, std::vector<int> moving,
                           int count) {
  if (count >= count_of(moving)) return {moving, std::vector<double>(moving.size(), 1)};
  // A regular mesh is full of ties, which each device would break by its own rounding.
  const double jitter = 1e-6 * bounding_box(positions).diagonal();
  Random random(0);
  const std::vector<Vec3> points = transformed(moving, [&](int vertex) {
    return positions[vertex] + jitter * Vec3{random.uniform(), random.uniform(), random.uniform()};
  });
  const std::span<const double> rows = coordinates_of(points);
  const Precision precision = device.info().has_double ? Precision::float64 : Precision::float32;
  const std::vector<int> labels = kmeans(device, rows, 3, choose_centers(rows, 3, count, 0),
                                         {.max_iterations = 30, .precision = precision})
                                      .labels;
  const Lists clusters = invert(labels, count);
  Landmarks landmarks;
  for (int cluster = 0; cluster < count; ++cluster) {
    const std::span<const int> members = clusters[cluster];
    if (members.empty()) continue;
    Vec3 center;
    for (const int n : members) center = center + points[n] / count_of(members);
    landmarks.vertices.push_back(
        moving[std::ranges::min(members, {}, [&](int n) { return distance(points[n], center); })]);
    landmarks.sizes.push_back(count_of(members));
  }
  return landmarks;
}

/// The smooth terms between the landmarks and any vertices.
class SmoothCovariance {
 public:
  SmoothCovariance(const Process& process, std::span<const Vec3> positions, std::span<const int> landmarks)
      : components_(components_of(process)), positions_(positions) {
    const std::vector<Vec3> fixed = transformed(landmarks, [&](int vertex) { return positions[vertex]; });
    for (const Term& term : process.terms) {
      if (!is_smooth(term)) continue;
      Part& part = parts_.emplace_back(Part{term, fields_at(term, landmarks)});
      part.deviations = transformed(landmarks, [&](int vertex) { return term.deviations[vertex]; });
      for (const Correlation& correlation : term.correlations)
        part.correlations.emplace_back(correlation, fixed);
    }
  }

  /// A row for each component of each landmark, and a column for each of each vertex.
  [[nodiscard]] Columns with(std::span<const int> vertices) const {
    const int d = components_, count = count_of(parts_[0].deviations);
    Columns sum(d * count, d * count_of(vertices));
    std::vector<double> scalars(count);
    for (const Part& part : parts_) {
      const bool has_fields = !part.term.fields.empty();
      const Columns matrices(sum.rows, has_fields ? sum.columns : 0);
      if (has_fields) multiply(part.fields, fields_at(part.term, vertices), matrices, Transposed::right);
      for (int n = 0; n < count_of(vertices); ++n) {
        for (int m = 0; m < count; ++m) scalars[m] = part.deviations[m] * part.term.deviations[vertices[n]];
        for (const CorrelationRows& correlation : part.correlations)
          correlation.apply(positions_[vertices[n]], scalars);
        for (int axis = 0; axis < d; ++axis) {
          const std::span<double> column = sum.column(d * n + axis);
          if (!has_fields)
            for (int m = 0; m < count; ++m) column[d * m + axis] += scalars[m];
          else
            for (int row = 0; const double entry : matrices.column(d * n + axis)) {
              column[row] += scalars[row / 3] * entry;
              ++row;
            }
        }
      }
    }
    return sum;
  }

 private:
  struct Part {
    const Term& term;
    Columns fields;
    std::vector<double> deviations = {};
    std::vector<CorrelationRows> correlations = {};
  };

  static Columns fields_at(const Term& term, std::span<const int> vertices) {
    Columns values(3 * count_of(vertices), count_of(term.fields));
    for (int field = 0; field < values.columns; ++field)
      for (int row = 0; row < values.rows; ++row)
        values.column(field)[row] = term.fields[field][vertices[row / 3]][row % 3];
    return values;
  }

  int components_;
  std::span<const Vec3> positions_;
  std::vector<Part> parts_;
};

/// B, with a row for each component of each vertex.
Columns smooth_columns(const Device& device, const Process& process, std::span<const Vec3> positions,
                       const Progress& progress) {
  const int d = components_of(process), count = count_of(positions);
  const Landmarks landmarks =
      choose_landmarks(device, positions, moving_vertices(process), process.nystroem_points);
  if (landmarks.vertices.empty()) return {d * count, 0};
  progress.report(0.3);
  const SmoothCovariance covariance(process, positions, landmarks.vertices);
  const Columns vectors = covariance.with(landmarks.vertices);
  const auto weight = [&](int row) { return std::sqrt(landmarks.sizes[row / d]); };
  for (int column = 0; column < vectors.columns; ++column)
    for (int row = 0; row < vectors.rows; ++row) vectors.column(column)[row] *= weight(row) * weight(column);
  const std::vector<double> telling = telling_variances(process);
  std::vector<double> variances(landmarks.vertices.size());
  double sum = -allowed_loss(process) * d / 3;
  for (int row = 0; row < vectors.rows; ++row) {
    sum += vectors.column(row)[row];
    if (telling[landmarks.vertices[row / d]] > 0) variances[row / d] += vectors.column(row)[row];
  }
  const std::vector<double> values = decompose(vectors);
  const int modes =
      process.modes
          ? *process.modes
          : std::min(most_default_modes,
                     3 / d * count_to_cover(vectors.first_columns(count_of(values)), values, sum, variances));
  const Block kept = vectors.first_columns(std::min(count_of(values), columns_for(modes, d)));
  divide_by_roots(kept, values);
  for (int column = 0; column < kept.columns; ++column)
    for (int row = 0; row < kept.rows; ++row) kept.column(column)[row] *= weight(row);

  progress.report(0.4);
  Columns all(d * count, kept.columns);
  const std::vector<int> vertices = indices(count);
  parallel_for(pieces(count, tile_vertices), [&](int tile) {
    const int first = tile * tile_vertices, size = std::min(tile_vertices, count - first);
    multiply(covariance.with(std::span(vertices).subspan(first, size)), kept,
             all.some_rows(d * first, d * size), Transposed::left);
  });
  progress.report(0.8);
  return all;
}

/// Makes columns with a row for each coordinate of those with `components` rows for each vertex.
void spread_out(Block from, int components, Block to) {
  const int copies = 3 / components;
  for (int column = 0; column < std::min(to.columns, copies * from.columns); ++column)
    for (int row = 0; const double entry : from.column(column / copies))
      to.column(column)[copies * row++ + column % copies] = entry;
}

Columns with_plain_fields(Columns smooth, const Process& process) {
  const int components = components_of(process);
  int column = 3 / components * smooth.columns;
  if (plain_field_count(process) == 0) return smooth;
  Columns all(3 * count_of(process.mean), column + plain_field_count(process));
  spread_out(smooth, components, all);
  for (const Term& term : process.terms)
    for (std::size_t field = 0; !is_smooth(term) && field < term.fields.size(); ++field, ++column)
      for (int row = 0; row < all.rows; ++row)
        all.column(column)[row] = term.deviations[row / 3] * term.fields[field][row / 3][row % 3];
  return all;
}

/// So that a mode enlarges the shape. A small irregular pattern decides for one that leaves its size alone.
void choose_sign(std::span<double> mode, std::span<const Vec3> positions) {
  const Bounds box = bounding_box(positions);
  const Vec3 center = box.center();
  const double pattern_size = 1e-3 * box.diagonal();
  double growth = 0;
  for (std::size_t n = 0; n < mode.size(); ++n)
    growth += mode[n] * ((positions[n / 3] - center)[static_cast<int>(n % 3)] +
                         pattern_size * static_cast<double>(n * n % 101) / 101);
  if (growth < 0) std::ranges::transform(mode, mode.begin(), std::negate());
}

}  // namespace

int Process::used_points() const { return std::min(nystroem_points, count_of(moving_vertices(*this))); }

int Process::nystroem_rows() const { return components_of(*this) * used_points(); }

double Process::bytes() const {
  const int d = components_of(*this), plain = plain_field_count(*this);
  const double rows = nystroem_rows(),
               smooth = 3.0 / d * std::min<double>(rows, columns_for(modes.value_or(most_default_modes), d));
  const double columns = smooth + plain,
               kept = std::min<double>(columns, modes.value_or(most_default_modes + plain));
  return 8 * (3 * std::max(rows * rows, columns * columns) +
              3.0 * count_of(mean) * ((d == 1 && plain == 0 ? columns / 4 : columns + smooth) + 2 * kept));
}

ShapeModel build(const Device& device, const Process& process, const Progress& progress) {
  ShapeModel model{process.reference, process.mean, {}, {}};
  for (const Term& term : process.terms) model.total_variance += term.total_variance();
  if (!std::isnormal(model.total_variance))
    throw InputError("the covariance must have a finite variance above zero");
  if (process.nystroem_points < 1 || process.nystroem_rows() > most_nystroem_rows ||
      process.modes.value_or(1) < 1)
    throw InputError("a shape model needs a mode, and Nystroem points with 1 to {} rows", most_nystroem_rows);
  const std::vector<Vec3> positions = displaced({process.reference.vertices, {}}, process.mean).vertices;
  const Columns columns = with_plain_fields(smooth_columns(device, process, positions, progress), process);
  const int components = columns.rows / count_of(positions), copies = 3 / components;

  const Columns mixing(columns.columns, columns.columns);
  if (mixing.rows > 0) multiply(columns, columns, mixing, Transposed::left);
  const std::vector<double> values = decompose(mixing);
  if (values.empty()) throw RunError("the covariance is zero at all Nystroem points; raise their number");
  for (const double value : values) model.variances.insert(model.variances.end(), copies, value);
  const bool chooses = !process.modes && std::ranges::any_of(process.terms, is_smooth);
  model.variances.resize(
      std::min(model.mode_count(),
               process.modes.value_or(plain_field_count(process) + (chooses ? most_default_modes : 0))));

  const Block kept = mixing.first_columns(pieces(model.mode_count(), copies));
  divide_by_roots(kept, values);
  model.modes.resize(positions.size() * model.mode_count());
  const Block modes{&model.modes[0].x, 3 * count_of(positions), model.mode_count(), 3 * count_of(positions)};
  const Columns single(columns.rows, components == 1 ? kept.columns : 0);
  multiply(columns, kept, components == 1 ? Block(single) : modes);
  spread_out(single, 1, modes);
  if (chooses) {
    model.variances.resize(count_to_cover(
        modes, model.variances, model.total_variance - allowed_loss(process), telling_variances(process)));
    model.modes.resize(positions.size() * model.mode_count());
  }
  parallel_for(
      model.mode_count(), [&](int mode) { choose_sign(modes.column(mode), positions); }, 1);
  model.total_variance += process.lost_variance;
  progress.report(1);
  return model;
}

}  // namespace fieldline::shape_model
