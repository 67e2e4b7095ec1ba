#include "bem/compression/block_product.hpp"

namespace fieldline::bem {

void BlockProduct::Tasks::add(std::int64_t place, int stride, Range results,
                              std::span<const Range> operands) {
  const int first = count_of(segments) / 2;
  for (const Range& operand : operands) segments.insert(segments.end(), {operand.start, operand.count});
  for (int row = 0; row < results.count; row += LEAF)
    tasks.insert(tasks.end(), {place + row, stride, std::min<int>(LEAF, results.count - row),
                               results.start + row, first, first + count_of(operands)});
}

BlockProduct::BlockProduct(Arithmetic arithmetic, const Tasks& tasks, Reals entries)
    : arithmetic_(std::move(arithmetic)),
      tasks_(arithmetic_.device.upload(tasks.tasks)),
      segments_(arithmetic_.device.upload(tasks.segments)),
      entries_(std::move(entries)) {}

void BlockProduct::add(int vectors, const Reals& x, const Reals& y) const {
  arithmetic_.kernels(vectors).launch("multiply_blocks", teams(tasks_.size() / TASK_SIZE), tasks_, segments_,
                                      entries_, x, y);
}

}  // namespace fieldline::bem
