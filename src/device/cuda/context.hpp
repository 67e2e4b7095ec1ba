#pragma once

#include <string_view>

#include "device/cuda/driver_api.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::detail {

inline const CudaApi& cuda() {
  static const CudaApi api;
  return api;
}

inline const char* describe_cuda(int status) {
  const char* text = nullptr;
  cuda().describe(status, &text);
  return text != nullptr ? text : "unknown error";
}

inline void check_cuda(int status, std::string_view doing) {
  if (status != CudaApi::success)
    throw DeviceError("CUDA failed while {}: {} ({})", doing, describe_cuda(status), status);
}

/// The device's primary context, which other CUDA code in the process shares.
class CudaContext {
 public:
  explicit CudaContext(int device) : device_(device) {
    check_cuda(cuda().context_retain(&handle_, device), "opening a device");
  }
  CudaContext(const CudaContext&) = delete;
  CudaContext& operator=(const CudaContext&) = delete;
  ~CudaContext() { cuda().context_release(device_); }

  /// The API, with this context current on the calling thread.
  const CudaApi* operator->() const {
    cuda().context_set(handle_);
    return &cuda();
  }

 private:
  int device_;
  void* handle_ = nullptr;
};

}  // namespace fieldline::detail
