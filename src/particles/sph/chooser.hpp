#pragma once

#include "fieldline/device/scan.hpp"
#include "particles/sph/context.hpp"

namespace fieldline::sph {

/// Chooses particles by the zones of their cells, on the device.
class Chooser {
 public:
  explicit Chooser(const Context& context) : context_(context), scanner_(context.device) {}

  /// Those `among` some that pass both tests, in their order. `chosen` keeps its memory if that is enough.
  void choose(const Host::Selection& among, const Keys& keys, Host::ZoneTest one, Host::ZoneTest other,
              Host::Selection& chosen);

 private:
  const Context& context_;
  Scanner<int> scanner_;
  Ints marks_;
};

}  // namespace fieldline::sph
