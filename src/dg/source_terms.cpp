// Sources as sums of stored profiles, each times a signal.

#include <map>

#include "base/parallel.hpp"
#include "dg/engine.hpp"
#include "dg/sheet_terms.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::dg {
namespace {

struct Term {
  int element, signal;
  /// First the integrals of each polynomial with what is added to the curl, and then the coefficients'
  /// change.
  std::vector<Fields> values;
};

void add_moments(Term& term, const Matrix& basis, int point, const Fields& weighted) {
  term.values.resize(basis.cols());
  for (int n = 0; n < basis.cols(); ++n) term.values[n] = term.values[n] + basis(point, n) * weighted;
}

/// What a current density adds to the curl of H.
Fields current_term(const Chart& chart, Vec3 density) {
  return {-vacuum_impedance * chart.determinant() * dots(chart.gradients(), density), {}};
}

class TermBuilder {
 public:
  explicit TermBuilder(const Engine& engine)
      : sheet_terms(engine),
        model_(*engine.model),
        mesh_(model_.mesh()),
        reference_(engine.reference),
        media_(engine.media),
        batches_(engine.batches) {
    for (int face = 0; face < 4; ++face) {
      face_rules_[face] = face_rule(reference_.order + 2, face);
      face_bases_[face] = basis_values(reference_.order, face_rules_[face].points);
    }
  }

  void add(const Dipole& dipole) {
    const std::optional<Location> at = model_.volume->locate(dipole.position);
    if (!at) throw InputError("the dipole at {} lies outside the mesh", format_point(dipole.position));
    if (!batches_.owns(at->element)) return;
    const Chart chart = mesh_.chart(at->element, at->point);
    add_moments(terms.emplace_back(Term{at->element, count_of(signals), {}}),
                basis_values(reference_.order, std::span(&at->point, 1)), 0,
                current_term(chart, dipole.moment / std::abs(chart.determinant())));
    signals.push_back(dipole.signal);
  }

  void add(const Current& current) {
    const std::size_t first = terms.size();
    for (const int element : current.elements)
      if (batches_.owns(element)) terms.push_back({element, count_of(signals), {}});
    signals.push_back(current.signal);
    parallel_for_with_copies(
        static_cast<int>(terms.size() - first), current.density, [&](const auto& density, int index) {
          Term& term = terms[first + index];
          for (int point = 0; point < count_of(reference_.weights); ++point) {
            const Chart chart = mesh_.chart(term.element, reference_.quadrature.points[point]);
            if (const Vec3 value = density(chart.position); value != Vec3())
              add_moments(term, reference_.quadrature.to_points, point,
                          reference_.weights[point] * current_term(chart, value));
          }
        });
    std::erase_if(terms, [](const Term& term) { return term.values.empty(); });
  }

  void add(const SheetCurrent& current) {
    sheet_terms.add(current, count_of(signals));
    signals.push_back(current.signal);
  }

  /// Across a side the signal is interpolated between a few delays. These lie on one grid, so that all sides
  /// share their signals.
  void add(const Sources& sources, const PlaneWave& wave) {
    std::map<int, std::vector<int>> sides_of;
    for (const int side : scattering_sides(model_, sources, wave)) sides_of[side / 4].push_back(side);
    double extents = 0;
    for (const auto& [element, sides] : sides_of) extents += mesh_.bounds(element).diagonal();
    const int count = reference_.order + 3;
    // Four ticks for each delay are fine enough to round Chebyshev's points to the grid.
    const double spacing = extents / count_of(sides_of) / sources.background.speed() / (4 * count);
    std::map<long long, int> signal_at;
    for (const auto& [element, sides] : sides_of) {
      if (!batches_.owns(element)) continue;
      std::vector<double> delays;
      const std::size_t first = terms.size();
      for (const long long tick : ticks_across(sources, wave, sides, spacing, count)) {
        delays.push_back(static_cast<double>(tick) * spacing);
        const auto [entry, is_new] = signal_at.try_emplace(tick, count_of(signals));
        if (is_new) signals.push_back(wave.signal.delayed(delays.back()));
        terms.push_back({element, entry->second, {}});
      }
      for (const int side : sides) {
        add_jumps(sources, wave, side, delays, std::span(terms).subspan(first));
        if (model_.wall(side) != nullptr && model_.wall(side)->has_current())
          sheet_terms.light(sources, wave, side, delays,
                            transformed(std::span(terms).subspan(first), &Term::signal));
      }
    }
  }

  /// From moments to changes, by the same inverse of the mass as the kernels'.
  void weigh(Term& term) const {
    const auto times_metric = [&](const Chart& chart, Fields& value) {
      const Material& material = model_.material(term.element);
      const auto lowered = [&](Vec3 v, int field) {
        std::array<double, 3> product{};
        Host::metric_times(
            metric_of(chart, field == 0 ? material.electric_anisotropy : material.magnetic_anisotropy).data(),
            std::array{v.x, v.y, v.z}.data(), product.data());
        return media_.at(term.element, Shared::medium_gain, field) * Vec3{product[0], product[1], product[2]};
      };
      value = {lowered(value.e, 0), lowered(value.h, 1)};
    };
    term.values = times(reference_.inverse_mass, term.values);
    if (!mesh_.is_curved(term.element)) {
      const Chart chart = mesh_.straight_chart(term.element);
      for (Fields& value : term.values) times_metric(chart, value);
      return;
    }
    const PointBasis& quadrature = reference_.quadrature;
    std::vector<Fields> at_points = times(quadrature.to_points, term.values);
    for (int point = 0; point < count_of(at_points); ++point)
      times_metric(mesh_.chart(term.element, quadrature.points[point]), at_points[point]);
    term.values = times(quadrature.from_points, at_points);
  }

  std::vector<Signal> signals;
  std::vector<Term> terms;
  SheetTerms sheet_terms;

 private:
  /// Chebyshev's points over the delays of the sides, in multiples of the spacing.
  [[nodiscard]] std::vector<long long> ticks_across(const Sources& sources, const PlaneWave& wave,
                                                    std::span<const int> sides, double spacing,
                                                    int count) const {
    double earliest = Bounds::infinity, latest = -earliest;
    for (const int side : sides)
      for (const TetrahedronPoint& point : face_rules_[side % 4].points) {
        const double ticks = sources.delay(wave, mesh_.chart(side / 4, point).position) / spacing;
        earliest = std::min(earliest, ticks);
        latest = std::max(latest, ticks);
      }
    std::vector<long long> ticks;
    for (int k = 0; k < count; ++k) {
      const long long tick =
          std::llround(std::lerp(earliest, latest, (1 - std::cos(pi * k / (count - 1))) / 2));
      ticks.push_back(k == 0 ? tick : std::max(tick, ticks.back() + 1));
    }
    return ticks;
  }

  /// The flux of a jump in the covariant fields.
  [[nodiscard]] Fields flux_of(int side, const Fields& jump) const {
    const int element = side / 4, face = side % 4;
    std::array<Vec3, 2> edges;
    for (int k = 0; k < 6; ++k) edges[k / 3][k % 3] = Host::edge_component(face, k / 3, k % 3);
    const std::array<std::array<double, 2>, 2> along{along_edges(face, jump.e), along_edges(face, jump.h)};
    const auto of_field = [&](int field) {
      const Host::FaceWeights weights =
          Host::face_weights(metric_of(mesh_.straight_chart(element)).data(), face,
                             media_.at(element, Shared::medium_central + face, field),
                             media_.at(element, Shared::medium_penalty + face, field));
      std::array<double, 2> flux{};
      Host::face_flux(&weights, along[field].data(), along[1 - field].data(), flux.data());
      return flux[0] * edges[0] + flux[1] * edges[1];
    };
    return {of_field(0), of_field(1)};
  }

  /// The jump of the total field is that of the held one, plus the wave on whichever side lacks it.
  void add_jumps(const Sources& sources, const PlaneWave& wave, int side, std::span<const double> delays,
                 std::span<Term> of_delays) const {
    const double sign = model_.material(side / 4) == sources.background ? -1 : 1;
    const SimplexRule& rule = face_rules_[side % 4];
    for (int point = 0; point < count_of(rule.points); ++point) {
      const Chart chart = mesh_.chart(side / 4, rule.points[point]);
      const Fields flux =
          flux_of(side, sign * rule.weights[point] * to_covariant(chart, sources.amplitude(wave)));
      const double delay = sources.delay(wave, chart.position);
      for (int k = 0; k < count_of(delays); ++k)
        add_moments(of_delays[k], face_bases_[side % 4], point, lagrange_weight(delays, k, delay) * flux);
    }
  }

  const Model& model_;
  const VolumeMesh& mesh_;
  const ReferenceElement& reference_;
  const Media& media_;
  const Batches& batches_;
  std::array<SimplexRule, 4> face_rules_;
  std::array<Matrix, 4> face_bases_;
};

}  // namespace

void Engine::set_sources(const Sources& sources) {
  TermBuilder builder(*this);
  for (const Dipole& dipole : sources.dipoles) builder.add(dipole);
  for (const Current& current : sources.currents) builder.add(current);
  for (const SheetCurrent& current : sources.sheet_currents) builder.add(current);
  for (const PlaneWave& wave : sources.waves) builder.add(sources, wave);
  std::vector<Term>& all = builder.terms;
  std::ranges::stable_sort(
      all, {}, [&](const Term& term) { return std::pair(batches.levels[term.element], term.element); });
  // For each term, the change of each coefficient per metre of light travel.
  std::vector<double> profiles(all.size() * reference.size * 6);
  parallel_for(count_of(all), [&](int index) {
    builder.weigh(all[index]);
    for (int n = 0; n < reference.size; ++n)
      store_fields(all[index].values[n],
                   &profiles[(static_cast<std::size_t>(index) * reference.size + n) * 6]);
  });
  std::vector<int> slots;
  Lists terms;  // for each of those, the signals of its terms
  for (int index = 0; index < count_of(all); ++index) {
    terms.items.push_back(all[index].signal);
    if (index + 1 < count_of(all) && all[index + 1].element == all[index].element) continue;
    terms.close_list();
    slots.push_back(batches.slots[all[index].element]);
  }
  with_sources_ = WorkList(device, slots, [&](int slot) { return batches.levels[batches.elements[slot]]; });
  sources_ = {device.upload(terms.starts), device.upload(terms.items), upload(profiles), {}};
  sheet_sources_ = builder.sheet_terms.upload();
  signals_ = std::move(builder.signals);
  quiet_time_ =
      all.empty() && builder.sheet_terms.is_empty() ? 0 : std::ranges::max(signals_, {}, &Signal::end).end;
}

}  // namespace fieldline::dg
