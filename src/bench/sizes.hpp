#pragma once

namespace fieldline {

/// Zero leaves a size to the benchmark.
struct BenchSizes {
  int triangles = 0, tetrahedra = 0, items = 0, cells = 256, repeats = 5;
};

}  // namespace fieldline
