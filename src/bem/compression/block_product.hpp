#pragma once

#include <span>

#include "bem/assembly/programs.hpp"

namespace fieldline::bem {

/// Many small dense matrices on a device, whose products add to different rows of one vector.
class BlockProduct {
 public:
  struct Range {
    int start = 0, count = 0;
  };

  struct Tasks {
    std::vector<std::int64_t> tasks;  ///< TASK_SIZE numbers each
    std::vector<int> segments;

    /// A matrix that starts at `place` among the entries. Its columns are `stride` rows long, and take the
    /// entries of `operands` one after another.
    void add(std::int64_t place, int stride, Range results, std::span<const Range> operands);
  };

  /// The entries need LEAF more at their end.
  BlockProduct(Arithmetic arithmetic, const Tasks& tasks, Reals entries);

  /// y += A x, for 1 or BATCH vectors. They may share a buffer where no result is an operand.
  void add(int vectors, const Reals& x, const Reals& y) const;

  [[nodiscard]] const Reals& entries() const { return entries_; }

 private:
  Arithmetic arithmetic_;
  Buffer<std::int64_t> tasks_;
  Buffer<int> segments_;
  Reals entries_;
};

}  // namespace fieldline::bem
