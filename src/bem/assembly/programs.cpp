#include "bem/assembly/programs.hpp"

#include <fmt/format.h>

#include "device/cpu/instruction_set.hpp"
#include "embedded.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline::bem {
namespace {

template <class real>
struct SetupKernels : WorkItem {
  using scalar = real;
  // Each needs those before it.
  // clang-format off
#include "bem/kernels/parameters.h"
#include "bem/kernels/points.h"
#include "bem/kernels/near_search.h"
#include "bem/kernels/records.h"
  // clang-format on
};

NativeKernel find_setup_kernel(std::string_view name, const Specialization& specialization) {
  return with_precision(specialization.precision, [&]<class Real>(Real) {
    return kernel_named<&SetupKernels<float>::find_near, &SetupKernels<Real>::make_records>(name);
  });
}

std::vector<EmbeddedFile> files(std::initializer_list<const char*> names) {
  std::vector<EmbeddedFile> found{kernel_file("bem/kernels/layout.h"),
                                  kernel_file("bem/kernels/parameters.h")};
  for (const char* name : names) found.push_back(kernel_file(fmt::format("bem/{}.h", name)));
  return found;
}

}  // namespace

Program far_program() {
  return {files({"physics/green", "physics/integrand", "physics/far_pair", "kernels/search", "kernels/far"}),
          find_simd_kernel<FarKernels>};
}

Program near_program() {
  return {files({"physics/green", "physics/integrand", "kernels/search", "kernels/points", "kernels/cells",
                 "kernels/pair", "kernels/sauter_schwab", "kernels/closed_form", "kernels/by_edges",
                 "kernels/near"}),
          find_simd_kernel<NearKernels>};
}

Program setup_program() {
  return {files({"kernels/points", "kernels/near_search", "kernels/records"}), find_setup_kernel};
}

Program field_program() {
  return {files({"physics/green", "kernels/points", "kernels/cells", "kernels/potential",
                 "kernels/green_samples"}),
          find_simd_kernel<FieldKernels>};
}

Program dense_program() {
  return {files({"kernels/entries", "kernels/dense"}), find_simd_kernel<DenseKernels>};
}

Program leaf_program() {
  return {files({"kernels/compressed_layout", "physics/green", "physics/integrand", "physics/far_pair",
                 "kernels/search", "kernels/leaf_blocks"}),
          find_simd_kernel<LeafKernels>};
}

Program compressed_program() {
  return {files({"kernels/compressed_layout", "physics/green", "physics/equivalent_sources", "kernels/search",
                 "kernels/points", "kernels/values", "kernels/skeleton", "kernels/couple",
                 "kernels/block_product", "kernels/leaf_entries"}),
          find_simd_kernel<CompressedKernels>};
}

Specialization specialize_green(const Equation& equation, bool is_complex, Precision precision) {
  if (!std::isfinite(std::abs(equation.wavenumber()))) throw InputError("the wavenumber is not finite");
  Specialization specialization{precision};
  specialization.define("IS_COMPLEX", is_complex ? 1 : 0)
      .define("HAS_DECAY", equation.wavenumber().imag() != 0 ? 1 : 0);
  return specialization;
}

Specialization specialize_far(Specialization specialization, std::span<const double> rule, bool has_curls) {
  const int points = count_of(rule) / 4;
  const bool is_small = points == FAR_POINT_STEP;
  specialization.define("FAR_POINTS", points)
      .define("HAS_CURLS", has_curls ? 1 : 0)
      .define("RESIDENT_GROUPS", is_small ? 3 : 2);
  specialization.definitions["FAR_RULE"] = fmt::format("FL_CONSTANT({})", fmt::join(rule, "), FL_CONSTANT("));
  specialization.definitions["FL_UNROLL_TEST_POINTS"] = is_small ? "FL_UNROLL" : "_Pragma(\"unroll 1\")";
  specialization.definitions["FL_UNROLL_TRIAL_POINTS"] = "FL_UNROLL";
  return specialization;
}

}  // namespace fieldline::bem
