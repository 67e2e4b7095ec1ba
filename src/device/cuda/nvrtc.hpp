#pragma once

#include <string>

namespace fieldline::detail {

/// "13.0". Throws InputError where NVRTC is not installed.
[[nodiscard]] std::string nvrtc_version();

/// The options that every compilation gets.
[[nodiscard]] std::string nvrtc_options();

struct CudaBinary {
  std::string image;  ///< machine code, or PTX for a device newer than NVRTC
  std::string log;
};

/// `capability` is 90 for 9.0. Throws DeviceError with the compiler's messages.
[[nodiscard]] CudaBinary compile_with_nvrtc(const std::string& source, int capability);

}  // namespace fieldline::detail
