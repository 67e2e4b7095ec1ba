#include "device/cuda/graphs.hpp"

#include <optional>

namespace fieldline::detail {
namespace {

/// Fewer launches gain nothing from a graph.
constexpr std::size_t shortest_graph = 8;
constexpr std::size_t most_entries = 64;

std::vector<const void*> addresses_of(std::span<const std::uint64_t> values) {
  return transformed(values, [](const std::uint64_t& value) -> const void* { return &value; });
}

}  // namespace

class GraphCache::Graph {
 public:
  Graph(const CudaContext& context, const LaunchSequence& sequence) : Graph(context) { build(sequence); }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() {
    if (executable_ != nullptr) context_->executable_destroy(executable_);
    context_->graph_destroy(graph_);
  }

  void run(const LaunchSequence& sequence, void* stream) {
    update(sequence);
    check_cuda(context_->graph_launch(executable_, stream), "launching a graph");
  }

 private:
  /// Once this has ended, a failure destroys the graph.
  explicit Graph(const CudaContext& context) : context_(context) {
    check_cuda(context_->graph_create(&graph_, 0), "making a graph");
  }

  /// It points into `addresses_`.
  CudaApi::KernelNode describe(const LaunchSequence& sequence, int launch) {
    const auto& [groups, size] = sequence.launches()[launch].grid;
    const std::span<const std::uint64_t> values = sequence.values_of(launch);
    values_[launch].assign(values.begin(), values.end());
    addresses_ = addresses_of(values);
    CudaApi::KernelNode node{.function = sequence.launches()[launch].function,
                             .arguments = addresses_.data()};
    std::ranges::copy(groups, node.groups);
    std::ranges::copy(size, node.group_size);
    return node;
  }

  void build(const LaunchSequence& sequence) {
    nodes_.resize(sequence.launches().size());
    values_.resize(nodes_.size());
    for (int launch = 0; const std::vector<int>& earlier : sequence.predecessors()) {
      const std::vector<void*> waited = transformed(earlier, [&](int other) { return nodes_[other]; });
      const CudaApi::KernelNode node = describe(sequence, launch);
      check_cuda(context_->graph_add(&nodes_[launch++], graph_, waited.data(), waited.size(), &node),
                 "making a graph");
    }
    check_cuda(context_->graph_instantiate(&executable_, graph_, nullptr, nullptr, 0), "making a graph");
  }

  /// Launches that are already queued keep their numbers.
  void update(const LaunchSequence& sequence) {
    for (int launch = 0; launch < count_of(nodes_); ++launch) {
      if (std::ranges::equal(sequence.values_of(launch), values_[launch])) continue;
      const CudaApi::KernelNode node = describe(sequence, launch);
      check_cuda(context_->executable_set(executable_, nodes_[launch], &node), "updating a graph");
    }
  }

  const CudaContext& context_;
  void *graph_ = nullptr, *executable_ = nullptr;
  std::vector<void*> nodes_;
  std::vector<std::vector<std::uint64_t>> values_;  ///< that each node has
  std::vector<const void*> addresses_;
};

struct GraphCache::Entry {
  std::vector<std::uint64_t> signature;
  std::optional<Graph> graph;
};

GraphCache::GraphCache(const CudaContext& context) : context_(context) {}
GraphCache::~GraphCache() = default;

void GraphCache::run(const LaunchSequence& sequence, void* stream) {
  if (sequence.launches().size() >= shortest_graph) {
    if (const auto seen = std::ranges::find(entries_, sequence.signature(), &Entry::signature);
        seen != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, seen);
      return (seen->graph ? *seen->graph : seen->graph.emplace(context_, sequence)).run(sequence, stream);
    }
    if (entries_.size() == most_entries) entries_.pop_back();
    entries_.emplace_front().signature = sequence.signature();
  }
  for (int n = 0; const LaunchSequence::Launch& launch : sequence.launches())
    launch_on(context_, stream, launch.function, launch.grid, addresses_of(sequence.values_of(n++)).data());
}

void launch_on(const CudaContext& context, void* stream, void* function, const Grid& grid,
               const void** arguments) {
  const auto& [groups, size] = grid;
  check_cuda(context->launch(function, groups[0], groups[1], groups[2], size[0], size[1], size[2], 0, stream,
                             arguments, nullptr),
             "launching a kernel");
}

}  // namespace fieldline::detail
