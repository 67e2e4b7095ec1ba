#pragma once

#include <atomic>
#include <exception>

namespace fieldline {

/// Calls `body(copy, index)` for each index below `count` on all threads, each with its own copy of `tool`.
/// The exception of the lowest index that has one is thrown at the end. Up to `few` indices stay on one
/// thread.
template <class Tool, class Body>
void parallel_for_with_copies(int count, const Tool& tool, Body&& body, int few = 16) {
  std::exception_ptr error;
  std::atomic<int> failed = count;
#pragma omp parallel if (count > few)
  {
    const Tool copy = tool;  // NOLINT(performance-unnecessary-copy-initialization): it has state of its own
#pragma omp for
    for (int index = 0; index < count; ++index) {
      try {
        if (index < failed.load(std::memory_order_relaxed)) body(copy, index);
      } catch (...) {
#pragma omp critical(fieldline_first_error)
        if (index < failed) {
          failed = index;
          error = std::current_exception();
        }
      }
    }
  }
  if (error) std::rethrow_exception(error);
}

/// The same where threads need no copies.
template <class Body>
void parallel_for(int count, Body&& body, int few = 16) {
  parallel_for_with_copies(
      count, 0, [&](int /*copy*/, int index) { body(index); }, few);
}

}  // namespace fieldline
