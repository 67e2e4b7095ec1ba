#pragma once

#include <list>

#include "device/cuda/context.hpp"
#include "device/launch_sequence.hpp"

namespace fieldline::detail {

/// Runs sequences of launches. One that comes a second time becomes a CUDA graph, which shortens the gaps
/// between its kernels, and lets those overlap that share no buffer.
class GraphCache {
 public:
  explicit GraphCache(const CudaContext& context);
  ~GraphCache();

  void run(const LaunchSequence& sequence, void* stream);

 private:
  class Graph;
  struct Entry;

  const CudaContext& context_;
  std::list<Entry> entries_;  ///< the last used comes first
};

/// Queues one kernel.
void launch_on(const CudaContext& context, void* stream, void* function, const Grid& grid,
               const void** arguments);

}  // namespace fieldline::detail
