#pragma once

// Results that change in time: their last value, their statistics and their history.

#include "fieldline/case/result.hpp"

namespace fieldline {

class Packer;

class TimeSeries {
 public:
  /// A quantity's place in the results, and its shape: a list over `points` of lists of `components`. A count
  /// of 0 leaves that list out.
  struct Entry {
    std::vector<std::string> path;
    int components = 0, points = 0;
    bool has_history = true;

    [[nodiscard]] int size() const { return std::max(components, 1) * std::max(points, 1); }
  };

  /// Returns where its numbers begin in a sample. Add all entries before the first sample.
  int add(Entry entry);
  [[nodiscard]] int size() const { return size_; }

  /// Times must not fall, and a sample at the time of the last replaces it. Once `is_averaged` has held, it
  /// must hold for all later samples.
  void record(double time, std::vector<double> sample, bool is_averaged);

  /// The last sample and, where any were averaged, the trees `mean`, `min` and `max`. NaN becomes null.
  [[nodiscard]] Json results() const;
  /// Evenly thinned to at most so many rows, of which the last is the last sample.
  [[nodiscard]] Table history(std::string name, int most_rows) const;
  /// Adds the histories of these quantities to the result's plots, in this order. Scalars of one kind share a
  /// plot. `occasion` joins the subjects.
  void plot(Result& result, const std::vector<std::string>& quantities,
            const std::string& occasion = {}) const;

  struct Signal {
    std::vector<double> values;
    double interval = 0;
  };
  /// One number with a history, from a time on, interpolated to even intervals.
  [[nodiscard]] Signal signal(int index, double from, double until = Bounds::infinity) const;

  /// Its samples, but not its entries.
  friend void pack(Packer& packer, TimeSeries& series);

 private:
  [[nodiscard]] Json tree_of(std::span<const double> sample) const;
  [[nodiscard]] Curve curve_of(std::size_t column, std::string label) const;
  void plot_entry(Result& result, const Entry& entry, std::size_t column, const std::string& occasion) const;

  std::vector<Entry> entries_;
  int size_ = 0;
  std::vector<int> kept_;  ///< the indices with a history
  std::vector<double> times_, history_, last_;
  std::vector<double> integral_, least_, most_;
  double averaged_from_ = 0;
};

/// A series that fetches its samples.
class SampledSeries : public TimeSeries {
 public:
  /// `read` writes the numbers of the entries that are added next.
  void add_source(std::function<void(double*)> read, bool is_costly = false);
  /// Costly sources are read only where `is_averaged` or `is_last`.
  void sample(double time, bool is_averaged, bool is_last);

 private:
  struct Source {
    int first = 0;
    bool is_costly = false;
    std::function<void(double*)> read;
  };

  std::vector<Source> sources_;
};

}  // namespace fieldline
