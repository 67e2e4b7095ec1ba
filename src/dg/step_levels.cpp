#include "dg/step_levels.hpp"

#include <queue>

#include "dg/batches.hpp"

namespace fieldline::dg {
namespace {

constexpr int highest_level = 10, offsets = 8;
/// Of a neighbour's rate, at least. Above a half, it keeps the levels of neighbours within 1.
constexpr double least_fraction = 0.55;
/// Of the work. A level that saves less is left out.
constexpr double least_saving = 0.03;

/// An element's fast modes lie on its faces, and would grow under a longer step of its neighbours. So those
/// get its rate.
void spread_rates(const Model& model, std::vector<double>& rates) {
  const std::vector<double> own = rates;
  for (int side = 0; side < count_of(model.wall_of); ++side)
    rates[side / 4] = std::max(rates[side / 4], own[model.neighbour(side).value_or(side / 4)]);
  std::priority_queue<std::pair<double, int>> waiting;
  for (int element = 0; element < count_of(rates); ++element) waiting.emplace(rates[element], element);
  while (!waiting.empty()) {
    const auto [rate, element] = waiting.top();
    waiting.pop();
    for (int side = 4 * element; side < 4 * element + 4 && rate == rates[element]; ++side) {
      const std::optional<int> back = model.back_of_sheet(side);
      const int other = back ? *back / 4 : model.neighbour(side).value_or(element);
      if (const double least = back ? rate : least_fraction * rate; least > rates[other])
        waiting.emplace(rates[other] = least, other);
    }
  }
}

}  // namespace

StepLevels choose_levels(const Model& model, std::vector<double> rates, double least_rate) {
  spread_rates(model, rates);
  const double fastest = std::ranges::max(rates);
  // The work of the elements by their octaves below the fastest, in fine bins.
  std::vector<double> works((highest_level + 1) * offsets);
  const std::vector<int> bins = transformed(rates, [&](double rate) {
    return static_cast<int>(std::min(offsets * std::log2(fastest / rate) + 1e-3, count_of(works) - 1.0));
  });
  for (int element = 0; element < count_of(bins); ++element) works[bins[element]] += work_of(model, element);
  const double all = std::accumulate(works.begin(), works.end(), 0.0);
  // The lowest level may step a little shorter than it must, so that many elements just reach a higher one.
  double least = all;
  int best_offset = 0, best_top = 0;
  for (int top = 1; top <= highest_level; ++top) {
    const double to_beat = (1 - least_saving) * least;
    for (int offset = 0; offset < offsets; ++offset) {
      const double shortening = std::exp2(1.0 * offset / offsets);
      double work = 0;
      for (int bin = 0; bin < count_of(works); ++bin)
        work += std::ldexp(shortening * works[bin], -std::min((bin + offset) / offsets, top));
      if (work < std::min(least, to_beat) && std::ldexp(shortening * fastest, -top) >= least_rate)
        std::tie(least, best_offset, best_top) = std::tuple(work, offset, top);
    }
  }
  return {transformed(bins, [&](int bin) { return std::min((bin + best_offset) / offsets, best_top); }),
          all / least};
}

}  // namespace fieldline::dg
