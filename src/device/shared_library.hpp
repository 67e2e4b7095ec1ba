#pragma once

#include <dlfcn.h>

#include <initializer_list>

#include "fieldline/base/error.hpp"

namespace fieldline::detail {

/// A driver opened at run time. It stays loaded: drivers keep threads and exit handlers.
class SharedLibrary {
 public:
  /// Opens the first of `names` that the system finds, or throws InputError(`if_missing`).
  SharedLibrary(std::initializer_list<const char*> names, const char* if_missing) {
    for (const char* name : names)
      if (handle_ == nullptr) handle_ = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (handle_ == nullptr) throw InputError("{}", if_missing);
  }

  /// An address that converts to any function pointer.
  struct Symbol {
    void* address;
    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  [[nodiscard]] Symbol optional(const char* name) const { return {dlsym(handle_, name)}; }
  [[nodiscard]] Symbol operator[](const char* name) const {
    const Symbol symbol = optional(name);
    if (symbol.address == nullptr) throw InputError("the driver is too old to have {}; update it", name);
    return symbol;
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace fieldline::detail
