#pragma once

// The memory variables of materials and sheets. They lie behind the fields in the same arrays, so every
// integrator advances them.

#include "device/striped.hpp"
#include "dg/batches.hpp"
#include "dg/work_list.hpp"
#include "ranks/archive.hpp"

namespace fieldline::dg {

/// What both kinds are built from.
struct MemoryPlan {
  const Device& device;
  const Model& model;
  const Scheme& scheme;
  const Batches& batches;
  double time_step;  ///< the shortest
};

struct PoleMemory {
  /// It begins at the index `start`.
  PoleMemory(const MemoryPlan& plan, std::int64_t start);
  void serialize(Archive& archive, const MemoryPlan& plan, const Reals& fields) const;

  WorkList list;  ///< of batches
  Host::Poles poles{};
  std::int64_t end;
};

struct SheetMemory {
  SheetMemory(const MemoryPlan& plan, std::int64_t start);
  void serialize(Archive& archive, const MemoryPlan& plan, const Reals& fields) const;

  WorkList list;  ///< of places among the sheets of the batches
  Host::Sheets sheets{};
  std::int64_t end;
};

/// Saves or restores the records of the places that have a thing.
void serialize_memory(Archive& archive, const std::string& name, const Striped& lines,
                      std::span<const int> ids_by_place);

}  // namespace fieldline::dg
