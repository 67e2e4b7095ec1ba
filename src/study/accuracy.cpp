#include "study/accuracy.hpp"

#include "base/units/units.hpp"

namespace fieldline {
namespace {

/// Of a goal, what an iteration or a quadrature may take.
constexpr double tolerance_fraction = 0.1;

constexpr double small_quantity = 0.1;
constexpr std::size_t longest_list = 100;

/// That which is known for its unit: the last name, or the one before a part such as "xx".
std::string quantity_in(const ResultPath& path) {
  const auto found = std::find_if(path.rbegin(), path.rend(),
                                  [](const std::string& name) { return !QuantityName(name).unit.empty(); });
  return found != path.rend() && found - path.rbegin() < 2 ? *found : path.back();
}

/// The size of a quantity.
class Scales {
 public:
  explicit Scales(const Json& results) {
    for_each_quantity(results, {}, [&](const ResultPath& path, const Json& value, const Json& /*error*/) {
      if (path.empty()) return;
      Bounds& range = ranges_[quantity_in(path)];
      (void)errors_by(value, [&](double number) {
        if (std::isfinite(number)) range.add(Vec3{number});
        return 0.0;
      });
    });
  }

  [[nodiscard]] double of(const ResultPath& path, const Json& value, double small) const {
    const std::string name = quantity_in(path);
    const double low = ranges_.at(name).lower.x, high = ranges_.at(name).upper.x;
    if (name.ends_with("pressure_pa") && high > low) return high - low;
    return std::max(largest_in(value), high >= low ? small * std::max(-low, high) : 0);
  }

 private:
  std::map<std::string, Bounds> ranges_;
};

/// An error that is null stays so.
void add_to(Json& error, double added) {
  if (error.is_number()) error = std::hypot(error.get<double>(), added);
  for (std::size_t n = 0; error.is_array() && n < error.size(); ++n) add_to(error[n], added);
}

}  // namespace

const NumberKey Accuracy::key{
    {.name = "accuracy",
     .range = {1e-8, 0.5},
     .choices = {"estimate", "none"},
     .help = "Refines until the answers have this relative error. \"estimate\" keeps the resolution, and "
             "\"none\" "
             "also gives no errors. Each problem has its [default](accuracy.md#defaults)."}};

Accuracy::Accuracy(const Section& root, std::optional<double> usual_goal)
    : is_given(root.has(key)), goal(usual_goal) {
  if (!is_given) return;
  const std::optional<std::string> choice = root.choice(key);
  goal = choice ? std::nullopt : std::optional(root[key]);
  estimates = choice != "none";
}

double Accuracy::read_tolerance(const Section& table, const NumberKey& tolerance_key, double without_goal,
                                double least) {
  if (!table.has(tolerance_key)) return goal ? std::max(least, tolerance_fraction * *goal) : without_goal;
  const double tolerance = table[tolerance_key];
  if (goal && is_given && tolerance > *goal / 2)
    table.fail(&tolerance_key, "{:g} leaves no room for the accuracy of {:g}; remove it", tolerance, *goal);
  if (goal) goal = std::max(*goal, 2 * tolerance);
  return tolerance;
}

void Accuracy::report_miss(Result& result, const RelativeError& reached, std::string_view cause,
                           bool lacks_memory) const {
  const std::string sentence = fmt::format(
      "the accuracy of {:g} is not reached, as {}. {}", goal.value(), cause,
      !std::isfinite(reached.size) ? "The errors of the answers are not known"
      : reached.quantity.empty()
          ? fmt::format("The answers have relative errors of up to {:.2g}", reached.size)
          : fmt::format("The largest relative error is {:.2g}, that of {}", reached.size, reached.quantity));
  if (is_given || lacks_memory)
    result.missed.push_back(sentence);
  else
    result.warn('T' + sentence.substr(1) + '.');
}

std::vector<RelativeError> relative_errors(const Result& result, std::span<const Judged> judged) {
  const Scales scales(result.results);
  std::vector<RelativeError> all;
  for_each_quantity(
      result.results, result.errors, [&](const ResultPath& path, const Json& value, const Json& error) {
        if (path.empty() || value.size() > longest_list) return;
        const auto found = std::ranges::find(judged, quantity_in(path), &Judged::name);
        if (found == judged.end() || (!found->within.empty() && std::ranges::count(path, found->within) == 0))
          return;
        const bool is_averaged = child_of(result.results, "mean", 0).contains(pointer_to(path));
        if (path[0] == "min" || path[0] == "max" || is_averaged) return;
        const double scale = std::max(scales.of(path, value, small_quantity), found->least);
        if (scale > 0 && largest_in(error) > 0) all.push_back({largest_in(error) / scale, join(path, ".")});
      });
  return all;
}

RelativeError worst_error(const Result& result, std::span<const Judged> judged) {
  const std::vector<RelativeError> all = relative_errors(result, judged);
  return all.empty() ? RelativeError{} : std::ranges::max(all, {}, &RelativeError::size);
}

bool is_held_by_floors(std::span<const RelativeError> errors, std::span<const RelativeError> floors,
                       double goal) {
  return std::ranges::all_of(errors, [&](const RelativeError& error) {
    const auto floor = std::ranges::find(floors, error.quantity, &RelativeError::quantity);
    return error.size <= goal ||
           (floor != floors.end() && floor->size > 0.9 * goal && floor->size > error.size / 2);
  });
}

void add_relative_error(Result& result, double fraction,
                        const std::function<bool(const ResultPath&)>& counts) {
  const Scales scales(result.results);
  result.errors = with_zeros(result.results, result.errors);
  for_each_quantity(
      result.results, {}, [&](const ResultPath& path, const Json& value, const Json& /*error*/) {
        if (path.empty() || std::ranges::count(path, "reference") > 0 || (counts && !counts(path))) return;
        add_to(result.errors[pointer_to(path)], fraction * scales.of(path, value, 0));
      });
}

}  // namespace fieldline
