#pragma once

// The parts of a result, for checkpoints and for other ranks.

#include "base/packer.hpp"
#include "fieldline/case/result.hpp"
#include "ranks/archive.hpp"

namespace fieldline {

/// As CBOR.
void pack(Packer& packer, Json& tree);
void pack(Packer& packer, Table::Cell& cell);
void serialize(Members& members, Warning& warning);
void serialize(Members& members, Table& table);
void serialize(Members& members, Curve& curve);
void serialize(Members& members, Scene& scene);
/// Without its scenes and its grids.
void serialize(Members& members, Result& result);

[[nodiscard]] std::string content_of(const ResultFile& file);
[[nodiscard]] std::function<void(std::ostream&)> writer_of(std::string content);

/// The state of what the finished parts of a run add to this result from now on, but for `method`.
[[nodiscard]] std::function<void(Archive&)> findings_in(Result& result);

}  // namespace fieldline
