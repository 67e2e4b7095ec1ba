#include "bem/programs.hpp"

#include "device/cpu/instruction_set.hpp"
#include "embedded.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline::bem {
namespace {

template <class real>
struct RecordKernels : WorkItem {
  using scalar = real;
#include "bem/kernels/points.h"
#include "bem/kernels/records.h"
};

NativeKernel find_record_kernel(std::string_view /*name*/, const Specialization& specialization) {
  return with_precision(specialization.precision, []<class Real>(Real) { return native_kernel<&RecordKernels<Real>::make_records>(); });
}

std::vector<EmbeddedFile> files(std::initializer_list<const char*> names) {
  std::vector<EmbeddedFile> found{kernel_file("bem/kernels/layout.h")};
  for (const char* name : names) found.push_back(kernel_file(fmt::format("bem/{}.h", name)));
  return found;
}

}  // namespace

Program far_program() {
  return {files({"physics/green", "physics/integrand", "physics/far_pair", "kernels/search", "kernels/far"}), find_simd_kernel<FarKernels>};
}

Program near_program() {
  return {files({"physics/green", "physics/integrand", "kernels/search", "kernels/points", "kernels/cells", "kernels/near"}), find_simd_kernel<NearKernels>};
}

Program records_program() { return {files({"kernels/points", "kernels/records"}), find_record_kernel}; }

Program field_program() {
  return {files({"physics/green", "kernels/points", "kernels/cells", "kernels/potential", "kernels/green_samples"}), find_simd_kernel<FieldKernels>};
}

Program dense_program() { return {files({"kernels/entries", "kernels/dense"}), find_simd_kernel<DenseKernels>}; }

Specialization specialize_green(const Equation& equation, bool is_complex, Precision precision) {
  if (!std::isfinite(std::abs(equation.wavenumber()))) throw InputError("the wavenumber is not finite");
  Specialization specialization{precision};
  specialization.define("IS_COMPLEX", is_complex ? 1 : 0).define("HAS_DECAY", equation.wavenumber().imag() != 0 ? 1 : 0);
  return specialization;
}

}  // namespace fieldline::bem
