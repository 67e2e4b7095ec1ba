#pragma once

// Results that change in time: their last value, their statistics and their history.

#include "case/errors.hpp"

namespace fieldline {

class Members;

/// A named value: a list over `points` of lists of `components`. A count of 0 leaves that list out.
struct Reading {
  ResultPath path;
  std::vector<double> values;
  int components = 0, points = 0;
  bool has_history = true;
};

struct Readings {
  /// Of what is added next.
  ResultPath owner = {};
  std::vector<Reading> all = {};

  Readings& add(std::string quantity, std::vector<double> values, int components, int points);
  Readings& add(std::string quantity, double value) { return add(std::move(quantity), {value}, 0, 0); }
  Readings& add(std::string quantity, Vec3 vector, int dimensions);
  /// In a plane it is a number.
  Readings& add_axial(std::string quantity, Vec3 vector, int dimensions) {
    return dimensions == 2 ? add(std::move(quantity), vector.z) : add(std::move(quantity), vector, 3);
  }
};

class TimeSeries {
 public:
  /// Of a table.
  static constexpr int most_rows = 20000;

  struct Quantity {
    /// Takes the next sample into the statistics, if they have begun.
    void accumulate(std::span<const double> before, std::span<const double> values, double span);
    void begin_average(std::span<const double> values);

    Reading last;
    std::vector<double> history = {};  ///< one sample after another
    std::vector<double> integral = {}, least = {}, most = {};
  };

  /// With the names and the shapes of these, and no sample.
  explicit TimeSeries(std::vector<Reading> readings = {});

  /// The readings are in the same order, and those without a history may be missing unless they are averaged.
  /// Times must not fall, and a sample at the time of the last replaces it. Once `is_averaged` has held, it
  /// must hold for all later samples, up to a `restart_average`.
  void record(double time, std::vector<Reading> readings, bool is_averaged);
  /// For a run that resumes after its average has begun: without saved sums, there are no statistics.
  void miss_start_of_average() {
    if (!averaged_from_) averaged_from_ = summed_from_ = -1;
  }
  /// Drops the statistics. Those of a history then cover it `from` an earlier time, where that is given, and
  /// the others begin with the next sample that is averaged.
  void restart_average(std::optional<double> from);
  [[nodiscard]] std::optional<double> averaged_from() const { return averaged_from_; }
  [[nodiscard]] bool is_empty() const { return quantities_.empty(); }
  [[nodiscard]] bool ends_at(double time) const { return !times_.empty() && times_.back() == time; }

  /// The last sample and, where any were averaged, the trees `mean`, `min` and `max`. NaN becomes null.
  [[nodiscard]] Json results() const;
  /// In the same shape: what a finite sample leaves open of the statistics. With `may_be_chaotic`, an instant
  /// is as uncertain as it swings, and has no error where that is much.
  [[nodiscard]] Json errors(bool may_be_chaotic) const;
  using Statistic = std::function<double(std::span<const double>)>;
  /// In the shape of the last sample: that of each signal from a time on, and 0 where there is no history.
  [[nodiscard]] Json statistic(double from, const Statistic& of_signal) const;
  /// Evenly thinned to at most so many rows, of which the last is the last sample.
  [[nodiscard]] Table history(std::string name, int row_limit = most_rows) const;
  /// Adds the histories to the result's plots, in the order of its answers. Scalars of one kind share a plot.
  /// `subject` joins their own.
  void plot(Result& result, const std::string& subject, const std::vector<std::string>& unplotted) const;

  struct Signal {
    std::vector<double> values;
    double interval = 0;
  };
  /// Each number of a quantity between two times, interpolated to even intervals.
  [[nodiscard]] std::vector<Signal> signals(const ResultPath& path, double from,
                                            double until = Bounds::infinity) const;

  /// A quantity that was not saved has no values up to then, and one that is no longer read is dropped.
  friend void serialize(Members& members, TimeSeries& series);

 private:
  template <class Values>
  [[nodiscard]] Json tree_of(Values values_of) const;
  [[nodiscard]] std::vector<double> by_signal(const Quantity& quantity, double from,
                                              const Statistic& of_signal) const;
  [[nodiscard]] std::optional<double> start_of(const Quantity& quantity) const {
    return quantity.last.has_history ? averaged_from_ : summed_from_;
  }
  [[nodiscard]] Curve curve_of(const Quantity& quantity, int number, std::string label) const;
  void plot_quantity(Result& result, const Quantity& quantity, const std::string& subject) const;

  std::vector<Quantity> quantities_;
  std::map<ResultPath, std::size_t> places_;
  std::vector<double> times_;
  std::optional<double> averaged_from_, summed_from_;  ///< for quantities with a history, and for the others
};

/// A checkpoint of format 1 has the samples without their names. Gives them to the quantities that it knew.
void restore_unnamed(Members& members, std::span<TimeSeries::Quantity> quantities, std::size_t samples,
                     std::optional<double>& averaged_from);

}  // namespace fieldline
