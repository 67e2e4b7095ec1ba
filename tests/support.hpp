#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <string>

#include "device/backend.hpp"
#include "device/cuda/nvrtc.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/files.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline {

/// Runs one body on each back end. CUDA is skipped where it is missing; the other two must be there.
class EveryDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      device_ = Device::open(GetParam());
    } catch (const InputError& error) {
      if (GetParam() != "cuda") throw;
      GTEST_SKIP() << "CUDA is skipped: " << error.what();
    }
  }
  [[nodiscard]] const Device& device() const { return device_.value(); }

 private:
  std::optional<Device> device_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name
#define FIELDLINE_DEVICE_SUITE(Suite)                                         \
  class Suite : public EveryDevice {};                                        \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "opencl", "cuda"), \
                           [](const auto& test) { return test.param; })
// NOLINTEND(bugprone-macro-parentheses)

/// The statement throws `Type` with a message that holds `words`.
#define EXPECT_ERROR(statement, Type, words) \
  EXPECT_THAT([&] { (void)(statement); }, testing::ThrowsMessage<Type>(testing::HasSubstr(words)))

/// The machine code of a program for a compute capability such as 90, which `cuobjdump` can show. It needs
/// NVRTC but no GPU. Throws InputError without NVRTC, and DeviceError on a build error.
inline std::string compile_for_cuda(const Program& program, const Specialization& specialization,
                                    int capability) {
  constexpr int any_driver = 99000;
  return detail::CudaCompiler(capability, any_driver).compile(detail::full_source(program, specialization));
}

/// $FIELDLINE_TEST_DATA lets the tests run on another machine than the one that built them.
inline std::filesystem::path data_file(const std::string& name) {
  const char* const folder = std::getenv("FIELDLINE_TEST_DATA");
  return std::filesystem::path(folder != nullptr ? folder : FIELDLINE_TEST_DATA) / name;
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "fieldline-XXXXXX";
    path = mkdtemp(pattern.data());
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  [[nodiscard]] std::filesystem::path file(const std::string& name, std::string_view content) const {
    write_file(path / name, content);
    return path / name;
  }

  std::filesystem::path path;
};

}  // namespace fieldline
