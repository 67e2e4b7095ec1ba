#include "run/time_series.hpp"

#include <fmt/core.h>

#include "base/packer.hpp"
#include "fieldline/base/lists.hpp"
#include "run/sampling_error.hpp"

namespace fieldline {

Readings& Readings::add(std::string quantity, std::vector<double> values, int components, int points) {
  all.push_back({owner, std::move(values), components, points});
  all.back().path.push_back(std::move(quantity));
  return *this;
}

Readings& Readings::add(std::string quantity, Vec3 vector, int dimensions) {
  std::vector<double> values{vector.x, vector.y, vector.z};
  values.resize(dimensions);
  return add(std::move(quantity), std::move(values), dimensions, 0);
}

TimeSeries::TimeSeries(std::vector<Reading> readings) {
  for (Reading& reading : readings) {
    places_[reading.path] = quantities_.size();
    quantities_.push_back({std::move(reading)});
  }
}

void TimeSeries::Quantity::accumulate(std::span<const double> before, std::span<const double> values,
                                      double span) {
  for (std::size_t n = 0; n < integral.size(); ++n) {
    integral[n] += span * (before[n] + values[n]) / 2;
    least[n] = std::min(least[n], values[n]);
    most[n] = std::max(most[n], values[n]);
  }
}

void TimeSeries::Quantity::begin_average(std::span<const double> values) {
  integral.assign(values.size(), 0);
  least = most = {values.begin(), values.end()};
}

void TimeSeries::record(double time, std::vector<Reading> readings, bool is_averaged) {
  if (is_empty()) return;
  const double span = times_.empty() ? 0 : time - times_.back();
  if (times_.empty() || span > 0) times_.push_back(time);
  if (is_averaged && !averaged_from_) averaged_from_ = time;
  if (is_averaged && !summed_from_) summed_from_ = time;
  std::size_t next = 0;
  for (Reading& reading : readings) {
    while (quantities_.at(next).last.path != reading.path) ++next;
    Quantity& quantity = quantities_[next];
    const std::vector<double>& values = reading.values;
    quantity.accumulate(quantity.last.values, values, span);
    if (time == start_of(quantity)) quantity.begin_average(values);
    if (quantity.last.has_history) {
      quantity.history.resize((times_.size() - 1) * values.size(), NAN);
      quantity.history.insert(quantity.history.end(), values.begin(), values.end());
    }
    quantity.last.values = std::move(reading.values);
  }
}

void TimeSeries::restart_average(std::optional<double> from) {
  const std::size_t first =
      std::ranges::lower_bound(times_, from.value_or(Bounds::infinity)) - times_.begin();
  averaged_from_ = first < times_.size() ? std::optional(times_[first]) : std::nullopt;
  summed_from_.reset();
  for (Quantity& quantity : quantities_) {
    quantity.begin_average({});
    if (!quantity.last.has_history || !averaged_from_) continue;
    const auto sample = [&, size = quantity.last.values.size()](std::size_t row) {
      return std::span(quantity.history).subspan(row * size, size);
    };
    quantity.begin_average(sample(first));
    for (std::size_t row = first + 1; row < times_.size(); ++row)
      quantity.accumulate(sample(row - 1), sample(row), times_[row] - times_[row - 1]);
  }
}

template <class Values>
Json TimeSeries::tree_of(Values values_of) const {
  Json tree = Json::object();
  std::map<ResultPath, std::ptrdiff_t> places;  // of each node among its siblings
  for (const Quantity& quantity : quantities_) {
    const Reading& shape = quantity.last;
    Json* node = &tree;
    for (auto name = shape.path.begin(); name != shape.path.end(); ++name) {
      const auto [place, is_new] = places.try_emplace({shape.path.begin(), name + 1}, std::ssize(*node));
      node = is_new ? &add_member(*node, *name)
                    : &(node->get_ref<Json::object_t&>().begin() + place->second)->second;
    }
    std::vector<double> values = values_of(quantity);
    values.resize(shape.values.size(), NAN);
    auto next = values.begin();
    for (int point = 0; point < std::max(shape.points, 1); ++point) {
      Json& item = shape.points > 0 ? (*node)[point] : *node;
      for (int n = 0; n < std::max(shape.components, 1); ++n, ++next)
        (shape.components > 0 ? item[n] : item) = std::isnan(*next) ? Json() : Json(*next);
    }
  }
  return tree;
}

Json TimeSeries::results() const {
  Json all = tree_of([](const Quantity& quantity) { return quantity.last.values; });
  if (!averaged_from_) return all;
  all["mean"] = tree_of([this](const Quantity& quantity) {
    const double span = times_.back() - start_of(quantity).value_or(times_.back());
    std::vector<double> means = quantity.integral;
    for (double& mean : means) mean /= span;
    return span > 0 ? means : quantity.last.values;
  });
  all["min"] = tree_of(std::mem_fn(&Quantity::least));
  all["max"] = tree_of(std::mem_fn(&Quantity::most));
  return all;
}

std::vector<double> TimeSeries::by_signal(const Quantity& quantity, double from,
                                          const Statistic& of_signal) const {
  if (!quantity.last.has_history) return std::vector<double>(quantity.last.values.size());
  return transformed(signals(quantity.last.path, from),
                     [&](const Signal& signal) { return of_signal(signal.values); });
}

Json TimeSeries::statistic(double from, const Statistic& of_signal) const {
  return tree_of([&](const Quantity& quantity) { return by_signal(quantity, from, of_signal); });
}

Json TimeSeries::errors(bool may_be_chaotic) const {
  bool is_chaotic = false;
  const auto of_instants = [&](const Quantity& quantity) {
    std::vector<double> swings = by_signal(quantity, times_.back() / 2, [&](std::span<const double> signal) {
      return may_be_chaotic ? swing_of(signal) : 0;
    });
    const double size = largest_in(quantity.last.values);
    for (double& swing : swings) {
      is_chaotic = is_chaotic || swing > chaotic_swing * size;
      if (swing > chaotic_swing * size || (is_chaotic && !quantity.last.has_history)) swing = NAN;
    }
    return swings;
  };
  for (const Quantity& quantity : quantities_) (void)of_instants(quantity);
  Json all = tree_of(of_instants);
  if (!averaged_from_) return all;
  all["mean"] =
      statistic(*averaged_from_, [](std::span<const double> signal) { return error_of_mean(signal); });
  return all;
}

Table TimeSeries::history(std::string name, int row_limit) const {
  Table table{std::move(name), {"time_s"}};
  const int count = count_of(times_), stride = std::max(1, pieces(count, row_limit)),
            first = (count - 1) % stride;
  for (int row = first; row >= 0 && row < count; row += stride) table.rows.push_back({times_[row]});
  for (const Quantity& quantity : quantities_) {
    const Reading& shape = quantity.last;
    for (int n = 0; shape.has_history && n < count_of(shape.values); ++n) {
      std::string& title = table.columns.emplace_back(join(shape.path, "."));
      if (shape.points > 0) title += fmt::format(".{}", n / std::max(shape.components, 1));
      if (shape.components > 0) title += fmt::format(".{}", "xyz"[n % shape.components]);
      for (std::size_t row = 0; row < table.rows.size(); ++row)
        table.rows[row].emplace_back(quantity.history[(first + row * stride) * shape.values.size() + n]);
    }
  }
  return table;
}

Curve TimeSeries::curve_of(const Quantity& quantity, int number, std::string label) const {
  Curve curve{std::move(label), times_};
  for (std::size_t row = 0; row < times_.size(); ++row)
    curve.y.push_back(quantity.history[row * quantity.last.values.size() + number]);
  return curve;
}

void TimeSeries::plot_quantity(Result& result, const Quantity& quantity, const std::string& subject) const {
  const Reading& shape = quantity.last;
  const ResultPath& path = shape.path;
  const int size = count_of(shape.values), width = std::max(shape.components, 1);
  std::vector<std::string> names;
  for (std::size_t n = 1; n + 1 < path.size(); n += 2) names.push_back(path[n]);
  const auto add = [&](const std::string& owner, Curve curve) {
    result.plot({"time_s", path.back(), listed({owner, subject})}).curves.push_back(std::move(curve));
  };
  if (size == 1) return add(path.size() > 1 ? path[0] : "", curve_of(quantity, 0, join(names)));
  std::vector<Curve> curves;
  std::vector<double> sizes(size);
  for (int n = 0; n < size; ++n) {
    const std::string axis = shape.components > 0 ? fmt::format("along {}", "xyz"[n % width]) : "";
    curves.push_back(
        curve_of(quantity, n, listed({shape.points > 1 ? fmt::format("point {}", n / width) : "", axis})));
    for (const double value : curves[n].y) sizes[n] = std::max(sizes[n], std::abs(value));
  }
  // A force's components get a plot each, as its weight may dwarf all else, unless they are mere rounding.
  for (int n = 0; n < size; ++n)
    if (shape.points > 0) {
      add(join(names), std::move(curves[n]));
    } else if (sizes[n] > 1e-4 * std::ranges::max(sizes)) {
      const std::string axis = std::exchange(curves[n].label, "");
      add(listed({join(names), axis}), std::move(curves[n]));
    }
}

void TimeSeries::plot(Result& result, const std::string& subject,
                      const std::vector<std::string>& unplotted) const {
  std::vector<const Quantity*> plotted;
  for (const Quantity& quantity : quantities_)
    if (quantity.last.has_history && std::ranges::count(unplotted, quantity.last.path.back()) == 0)
      plotted.push_back(&quantity);
  std::ranges::stable_sort(plotted, {}, [&](const Quantity* quantity) {
    return std::ranges::find(result.answers, quantity->last.path.back());
  });
  for (const Quantity* quantity : plotted) plot_quantity(result, *quantity, subject);
}

std::vector<TimeSeries::Signal> TimeSeries::signals(const ResultPath& path, double from, double until) const {
  const Quantity& quantity = quantities_[places_.at(path)];
  std::vector<Signal> all(quantity.last.values.size());
  const std::size_t first = std::ranges::lower_bound(times_, from) - times_.begin(),
                    end = std::ranges::upper_bound(times_, until) - times_.begin(), count = end - first;
  if (end < first + 2) return all;
  const double interval = (times_[end - 1] - times_[first]) / static_cast<double>(count - 1);
  for (Signal& signal : all) signal.interval = interval;
  for (std::size_t n = 0, row = first; n < count; ++n) {
    const double time = times_[first] + static_cast<double>(n) * interval;
    while (row + 2 < end && times_[row + 1] < time) ++row;
    const double* const before = &quantity.history[row * all.size()];
    for (std::size_t k = 0; k < all.size(); ++k)
      all[k].values.push_back(std::lerp(before[k], before[k + all.size()],
                                        (time - times_[row]) / (times_[row + 1] - times_[row])));
  }
  return all;
}

static void serialize(Members& members, TimeSeries::Quantity& quantity) {
  members("path", quantity.last.path)("last", quantity.last.values)("history", quantity.history);
  members("integral", quantity.integral)("least", quantity.least)("most", quantity.most);
}

void serialize(Members& members, TimeSeries& series) {
  std::vector<TimeSeries::Quantity> saved;
  members("times", series.times_)("averaged_from", series.averaged_from_);
  members("quantities", members.is_reading ? saved : series.quantities_);
  if (!members.is_reading) return (void)members("summed_from", series.summed_from_);
  restore_unnamed(members, series.quantities_, series.times_.size(), series.averaged_from_);
  series.summed_from_ = series.averaged_from_;
  members("summed_from", series.summed_from_);
  for (TimeSeries::Quantity& theirs : saved) {
    const auto place = series.places_.find(theirs.last.path);
    if (place == series.places_.end()) continue;
    TimeSeries::Quantity& own = series.quantities_[place->second];
    if (own.last.values.size() != theirs.last.values.size()) continue;
    own.last.values = std::move(theirs.last.values);
    theirs.last = std::move(own.last);
    own = std::move(theirs);
  }
}

}  // namespace fieldline
