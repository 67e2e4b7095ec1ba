#pragma once

#include <optional>
#include <span>
#include <string>

namespace fieldline::detail {

// Versions are as the driver gives them: 12080 for 12.8. Capabilities are 90 for 9.0.

struct CudaTarget {
  int architecture = 0;
  bool is_machine_code = true;  ///< or else PTX, which the driver compiles

  bool operator==(const CudaTarget&) const = default;
};

/// What an NVRTC that knows these architectures can make for a card under a driver.
[[nodiscard]] std::optional<CudaTarget> target_for(int capability, int driver_version, int nvrtc_version,
                                                   std::span<const int> architectures);

struct Nvrtc;

/// The newest NVRTC that is installed and fits a card and its driver.
class CudaCompiler {
 public:
  /// Throws InputError, which says what to install.
  CudaCompiler(int capability, int driver_version);

  /// All that its output depends on, but for the source.
  [[nodiscard]] std::string description() const;
  /// Throws DeviceError with the compiler's messages.
  [[nodiscard]] std::string compile(const std::string& source) const;

 private:
  const Nvrtc* api_ = nullptr;
  CudaTarget target_;
};

}  // namespace fieldline::detail
