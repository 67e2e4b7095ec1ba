#pragma once

#include <memory>

namespace fieldline::detail {

/// While a handle lives, OpenMP's idle threads sleep if other programs compete for the cores, and otherwise
/// spin, which is faster. OMP_WAIT_POLICY and GOMP_SPINCOUNT overrule it.
[[nodiscard]] std::shared_ptr<void> guard_against_spinning();

}  // namespace fieldline::detail
