#pragma once

#include <string>

namespace fieldline::detail {

/// "13.0". Throws InputError where NVRTC is not installed.
[[nodiscard]] std::string nvrtc_version();

/// The options that every compilation gets.
[[nodiscard]] std::string nvrtc_options();

/// Machine code, or PTX for a device newer than NVRTC. `capability` is 90 for 9.0.
/// Throws DeviceError with the compiler's messages.
[[nodiscard]] std::string compile_with_nvrtc(const std::string& source, int capability);

}  // namespace fieldline::detail
