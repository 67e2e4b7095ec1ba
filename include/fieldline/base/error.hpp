#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace fieldline {

/// Base of everything Fieldline throws. A message says where, what, and how to mend it.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

/// A bad case, mesh, argument or choice of device. The command exits with status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A case that this device cannot run, and another may.
class UnsuitedDevice : public InputError {
 public:
  using InputError::InputError;
};

/// Good input whose run failed: no convergence, a full disk. The command exits with status 3.
class RunError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be written.
class WriteError : public RunError {
 public:
  using RunError::RunError;
};

/// A kernel that does not build, a launch past a limit, or a failed driver call.
class DeviceError : public RunError {
 public:
  using RunError::RunError;
};

/// Runs `work`, and puts `place` before the message of an InputError from it.
template <class Work>
decltype(auto) with_place(std::string_view place, Work&& work) {
  try {
    return work();
  } catch (const UnsuitedDevice& error) {
    throw UnsuitedDevice("{}: {}", place, error.what());
  } catch (const InputError& error) {
    throw InputError("{}: {}", place, error.what());
  }
}

}  // namespace fieldline
