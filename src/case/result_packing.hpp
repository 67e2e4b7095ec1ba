#pragma once

// The parts of a result, for checkpoints and for other ranks.

#include "base/packer.hpp"
#include "fieldline/case/result.hpp"
#include "ranks/archive.hpp"

namespace fieldline {

/// As CBOR.
void pack(Packer& packer, Json& tree);
void pack(Packer& packer, Table& table);
void pack(Packer& packer, Field& field);
void pack(Packer& packer, Curve& curve);
void pack(Packer& packer, Plot& plot);
void pack(Packer& packer, Scene& scene);

/// The state of what the finished parts of a run add to this result from now on, but for `method`.
[[nodiscard]] std::function<void(Archive&)> findings_in(Result& result);

}  // namespace fieldline
