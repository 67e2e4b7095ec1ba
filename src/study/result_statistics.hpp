#pragma once

#include <map>

#include "fieldline/case/result.hpp"

namespace fieldline {

class Members;

/// The mean and the spread of each number of results that have one shape. A number that some of them lack has
/// neither.
class ResultStatistics {
 public:
  void add(const Result& sample);
  [[nodiscard]] int count() const { return count_; }

  /// Gives a result of that shape the trees `mean`, `spread` and `standard_error`, a table of them whose rows
  /// begin with `first_cells`, bands on its curves, and pictures and arrays of the spread.
  void report(Result& nominal, std::vector<std::string> first_titles,
              const std::vector<Table::Cell>& first_cells) const;

  struct Moments {
    int count = 0;
    std::vector<double> means, squares;  ///< the second of the distances from the first

    void add(std::span<const double> values);
    [[nodiscard]] std::vector<double> spreads() const;
  };

  friend void serialize(Members& members, ResultStatistics& statistics);

 private:
  /// Not numbers where a sample had none, or another count of them.
  [[nodiscard]] Moments moments_of(const std::string& key, std::size_t size) const;

  int count_ = 0;
  std::map<std::string, Moments> moments_;
};

void serialize(Members& members, ResultStatistics::Moments& moments);

/// The reals of a tree of results that a shape changes, by their dotted paths.
[[nodiscard]] std::vector<std::pair<std::string, double>> varying_numbers(const Json& results);

}  // namespace fieldline
