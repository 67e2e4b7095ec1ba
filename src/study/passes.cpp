#include "study/passes.hpp"

#include "run/result_packing.hpp"

namespace fieldline {
namespace {

/// On Richardson's estimate, with two values and with three.
constexpr double margin_of_two = 2.5, margin_of_three = 1.5;
/// No pass is trusted to have gained more, whatever its measure.
constexpr double most_gain = 8;
/// Of the expected order. A sequence that does not converge counts as converging so slowly.
constexpr double least_order = 0.2;

constexpr int most_plots = 2;

/// The fraction of the expected order at which the second difference is `ratio` times the first.
double observed_order(double ratio, double first_gain, double second_gain) {
  double low = least_order, high = 1;
  for (int round = 0; round < 20; ++round) {
    const double order = (low + high) / 2, first = std::pow(first_gain, order);
    (first * (std::pow(second_gain, order) - 1) / (first - 1) > ratio ? high : low) = order;
  }
  return high;
}

struct Branch {
  double measure;
  const Json* node;
};

/// Resonances pair by their frequencies, as one pass may find more of them than another.
/// A pass that has come to rest may have no means, and its last values stand for them.
const Json& counterpart(const Json& item, const Json& list, const std::string& name, std::size_t index) {
  if (name == "mean" && list.is_object() && !list.contains(name)) return list;
  if (!item.is_object() || !item.contains("frequency_hz") || !list.is_array() || list.empty())
    return child_of(list, name, index);
  const auto gap = [&](const Json& other) {
    return std::abs(other.value("frequency_hz", 0.0) - item["frequency_hz"].get<double>());
  };
  const Json& same = child_of(list, name, index);
  if (same.is_object() && gap(same) == 0) return same;
  return *std::min_element(list.begin(), list.end(),
                           [&](const Json& a, const Json& b) { return gap(a) < gap(b); });
}

Json compared(const Json& value, const Json& own, double measure, std::span<const Branch> others,
              bool is_regular) {
  if (value.is_number_float()) {
    std::vector<Observed> known;
    for (const Branch& other : others)
      if (other.node->is_number() && std::isfinite(other.node->get<double>()))
        known.push_back({other.measure, other.node->get<double>()});
    if (known.empty() || !own.is_number()) return {};
    // A difference within the other errors shows no order.
    if (std::abs(known[0].value - value.get<double>()) < own.get<double>()) known.resize(1);
    const double error =
        std::hypot(extrapolated_error({measure, value}, known, is_regular), own.get<double>());
    return error < 1e-11 * std::abs(value.get<double>()) ? 0 : error;  // an input, but for rounding
  }
  if (!value.is_structured()) return {};
  Json errors = value;
  std::vector<Branch> next(others.begin(), others.end());
  for (std::size_t index = 0; const auto& item : errors.items()) {
    const std::string& name = item.key();
    for (std::size_t n = 0; n < next.size(); ++n)
      next[n].node = &counterpart(item.value(), *others[n].node, name, index);
    item.value() = name == "time_s" || name == "elements_per_wavelength"
                       ? Json()
                       : compared(item.value(), child_of(own, name, index), measure, next, is_regular);
    ++index;
  }
  return errors;
}

/// The place of the largest number in a quantity.
ResultPath largest_entry(ResultPath path, const Json& value) {
  for (const Json* node = &value; node->is_array() && !node->empty();) {
    const auto found = std::max_element(node->begin(), node->end(), [](const Json& a, const Json& b) {
      return largest_in(a) < largest_in(b);
    });
    path.push_back(std::to_string(found - node->begin()));
    node = &*found;
  }
  return path;
}

}  // namespace

void serialize(Members& members, Pass& pass) {
  members("measure", pass.measure)("unknowns", pass.unknowns)("seconds", pass.seconds);
  members("results", pass.results);
}

double extrapolated_error(Observed answer, std::span<const Observed> others, bool is_regular) {
  const auto gain_between = [](Observed fine, Observed coarse) {
    return std::clamp(coarse.measure / fine.measure, 1.1, most_gain);
  };
  const double first = others[0].value - answer.value, size = std::abs(first);
  if (others[0].measure < answer.measure)
    return size * (1 + margin_of_two / (gain_between(others[0], answer) - 1));
  const double gain = gain_between(answer, others[0]);
  if (others.size() == 1) return margin_of_two * size / (gain - 1);
  const double second = others[1].value - others[0].value, second_gain = gain_between(others[0], others[1]);
  if (!is_regular)
    return margin_of_three * std::max(size / (gain - 1), std::abs(first + second) / (gain * second_gain - 1));
  // Values that swing show no order, and may agree by chance.
  if (first * second <= 0)
    return margin_of_three *
           std::max(size / std::sqrt(std::max(gain - 1, 1.0)), std::abs(second) / (gain * second_gain - 1));
  // Unequal strides tell the order less sharply.
  const double order =
      observed_order(second / first * std::pow(std::max(gain / second_gain, 1.0), 0.25), gain, second_gain);
  return margin_of_three * std::max(size / (std::pow(gain, order) - 1),
                                    std::abs(first + second) / (gain * second_gain - 1) / margin_of_three);
}

void Passes::add_errors(Result& result, double measure, bool checks_order, bool is_regular) const {
  std::vector<Branch> others;
  for (const Pass& pass : *this)
    if (pass.measure != measure) others.push_back({pass.measure, &pass.results});
  std::ranges::sort(others, {}, &Branch::measure);
  others.resize(std::min<std::size_t>(others.size(), checks_order ? 2 : 1));
  result.errors =
      compared(result.results, with_zeros(result.results, result.errors), measure, others, is_regular);
}

void Passes::report(Result& result) const {
  Passes sorted = *this;
  std::ranges::stable_sort(sorted, {}, &Pass::unknowns);
  for (const Pass& pass : sorted)
    result.method["passes"].push_back({{"unknowns", pass.unknowns}, {"time_s", pass.seconds}});
  int plots = 0;
  for (const std::string& answer : size() > 1 ? result.answers : std::vector<std::string>()) {
    Json::json_pointer place;
    std::string subject;
    double largest = 0;
    for_each_quantity(
        result.results, result.errors, [&](const ResultPath& path, const Json& value, const Json& error) {
          if (std::ranges::count(path, answer) == 0 || largest_in(error) == 0 || largest_in(value) <= largest)
            return;
          largest = largest_in(value);
          const ResultPath entry = largest_entry(path, value);
          place = pointer_to(entry);
          subject = join(entry, ".");
        });
    if (largest == 0 || plots++ >= most_plots) continue;
    Curve curve;
    for (const Pass& pass : sorted) {
      if (!pass.results.contains(place) || !pass.results[place].is_number()) continue;
      const double value = pass.results[place], last = result.results[place];
      curve.add(static_cast<double>(pass.unknowns), value);
      // An earlier pass is known to be off by its distance from the answer.
      curve.spread.push_back(std::abs(value - last) +
                             (result.errors.contains(place) ? largest_in(result.errors[place]) : 0));
    }
    result.plot({"unknowns", answer, subject}).curves.push_back(std::move(curve));
  }
}

}  // namespace fieldline
