#include "case/time_series.hpp"

#include <fmt/core.h>

#include "base/packer.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {

int TimeSeries::add(Entry entry) {
  for (int n = 0; entry.has_history && n < entry.size(); ++n) kept_.push_back(size_ + n);
  return std::exchange(size_, size_ + entries_.emplace_back(std::move(entry)).size());
}

void TimeSeries::record(double time, std::vector<double> sample, bool is_averaged) {
  for (int n = 0; n < count_of(integral_); ++n) {
    integral_[n] += (time - times_.back()) * (last_[n] + sample[n]) / 2;
    least_[n] = std::min(least_[n], sample[n]);
    most_[n] = std::max(most_[n], sample[n]);
  }
  if (is_averaged && (integral_.empty() || time == averaged_from_)) {
    integral_.resize(size_);
    least_ = most_ = sample;
    averaged_from_ = time;
  }
  if (times_.empty() || time > times_.back()) times_.push_back(time);
  history_.resize((times_.size() - 1) * kept_.size());
  for (const int index : kept_) history_.push_back(sample[index]);
  last_ = std::move(sample);
}

Json TimeSeries::tree_of(std::span<const double> sample) const {
  Json tree = Json::object();
  std::map<std::vector<std::string>, std::ptrdiff_t> places;  // of each node among its siblings
  auto next = sample.begin();
  for (const Entry& entry : entries_) {
    Json* node = &tree;
    for (auto name = entry.path.begin(); name != entry.path.end(); ++name) {
      const auto [place, is_new] = places.try_emplace({entry.path.begin(), name + 1}, std::ssize(*node));
      node = is_new ? &add_member(*node, *name)
                    : &(node->get_ref<Json::object_t&>().begin() + place->second)->second;
    }
    for (int point = 0; point < std::max(entry.points, 1); ++point) {
      Json& item = entry.points > 0 ? (*node)[point] : *node;
      for (int n = 0; n < std::max(entry.components, 1); ++n, ++next)
        (entry.components > 0 ? item[n] : item) = std::isnan(*next) ? Json() : Json(*next);
    }
  }
  return tree;
}

Json TimeSeries::results() const {
  Json all = tree_of(last_);
  if (integral_.empty()) return all;
  std::vector<double> mean = last_;
  for (int n = 0; n < size_ && times_.back() > averaged_from_; ++n)
    mean[n] = integral_[n] / (times_.back() - averaged_from_);
  all["mean"] = tree_of(mean);
  all["min"] = tree_of(least_);
  all["max"] = tree_of(most_);
  return all;
}

Table TimeSeries::history(std::string name, int most_rows) const {
  Table table{std::move(name), {"time_s"}};
  for (const Entry& entry : entries_)
    for (int n = 0; entry.has_history && n < entry.size(); ++n) {
      std::string& title = table.columns.emplace_back(join(entry.path, "."));
      if (entry.points > 0) title += fmt::format(".{}", n / std::max(entry.components, 1));
      if (entry.components > 0) title += fmt::format(".{}", "xyz"[n % entry.components]);
    }
  const int count = count_of(times_), stride = std::max(1, pieces(count, most_rows));
  for (int row = (count - 1) % stride; row >= 0 && row < count; row += stride) {
    std::vector<Table::Cell>& cells = table.rows.emplace_back(1, times_[row]);
    for (std::size_t n = 0; n < kept_.size(); ++n) cells.emplace_back(history_[row * kept_.size() + n]);
  }
  return table;
}

Curve TimeSeries::curve_of(std::size_t column, std::string label) const {
  Curve curve{std::move(label), times_};
  for (std::size_t row = 0; row < times_.size(); ++row)
    curve.y.push_back(history_[row * kept_.size() + column]);
  return curve;
}

void TimeSeries::plot_entry(Result& result, const Entry& entry, std::size_t column,
                            const std::string& occasion) const {
  const std::vector<std::string>& path = entry.path;  // kind, name, kind, name, ..., quantity
  std::vector<std::string> names;
  for (std::size_t n = 1; n + 1 < path.size(); n += 2) names.push_back(path[n]);
  const auto add = [&](const std::string& subject, Curve curve) {
    result.plot({"time_s", path.back(), listed({subject, occasion})}).curves.push_back(std::move(curve));
  };
  if (entry.size() == 1) return add(path.size() > 1 ? path[0] : "", curve_of(column, join(names)));
  const int width = std::max(entry.components, 1);
  std::vector<Curve> curves;
  std::vector<double> sizes(entry.size());
  for (int n = 0; n < entry.size(); ++n) {
    const std::string axis = entry.components > 0 ? fmt::format("along {}", "xyz"[n % width]) : "";
    curves.push_back(
        curve_of(column + n, listed({entry.points > 1 ? fmt::format("point {}", n / width) : "", axis})));
    for (const double value : curves[n].y) sizes[n] = std::max(sizes[n], std::abs(value));
  }
  // A force's components get a plot each, as its weight may dwarf all else, unless they are mere rounding.
  for (int n = 0; n < entry.size(); ++n)
    if (entry.points > 0) {
      add(join(names), std::move(curves[n]));
    } else if (sizes[n] > 1e-4 * std::ranges::max(sizes)) {
      const std::string axis = std::exchange(curves[n].label, "");
      add(listed({join(names), axis}), std::move(curves[n]));
    }
}

void TimeSeries::plot(Result& result, const std::vector<std::string>& quantities,
                      const std::string& occasion) const {
  for (const std::string& quantity : quantities)
    for (std::size_t column = 0; const Entry& entry : entries_) {
      if (!entry.has_history) continue;
      if (entry.path.back() == quantity) plot_entry(result, entry, column, occasion);
      column += entry.size();
    }
}

TimeSeries::Signal TimeSeries::signal(int index, double from, double until) const {
  const auto value = [&, column = position_in(kept_, index)](std::size_t row) {
    return history_[row * kept_.size() + column];
  };
  const std::size_t first = std::ranges::lower_bound(times_, from) - times_.begin(),
                    end = std::ranges::upper_bound(times_, until) - times_.begin(), count = end - first;
  if (end < first + 2) return {};
  Signal even{{}, (times_[end - 1] - times_[first]) / static_cast<double>(count - 1)};
  for (std::size_t n = 0, row = first; n < count; ++n) {
    const double time = times_[first] + static_cast<double>(n) * even.interval;
    while (row + 2 < end && times_[row + 1] < time) ++row;
    even.values.push_back(
        std::lerp(value(row), value(row + 1), (time - times_[row]) / (times_[row + 1] - times_[row])));
  }
  return even;
}

void pack(Packer& packer, TimeSeries& series) {
  packer(series.times_, series.history_, series.last_, series.integral_, series.least_, series.most_,
         series.averaged_from_);
}

void SampledSeries::add_source(std::function<void(double*)> read, bool is_costly) {
  sources_.push_back({size(), is_costly, std::move(read)});
}

void SampledSeries::sample(double time, bool is_averaged, bool is_last) {
  std::vector<double> values(size());
  for (const Source& source : sources_)
    if (!source.is_costly || is_averaged || is_last) source.read(&values[source.first]);
  record(time, std::move(values), is_averaged);
}

}  // namespace fieldline
