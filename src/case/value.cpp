#include "fieldline/case/value.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {

Complex Value::operator()(const Arguments& arguments) const {
  try {
    const Complex value = function_(arguments);
    if (std::isfinite(value.real()) && std::isfinite(value.imag())) return value;
    throw InputError("the value is not finite at {}{}; correct the expression",
                     format_point(arguments.position),
                     arguments.frequency > 0 ? fmt::format(" and {:g} Hz", arguments.frequency)
                     : arguments.time > 0    ? fmt::format(" and {:g} s", arguments.time)
                                             : "");
  } catch (const InputError& error) {
    if (origin_.empty()) throw;
    throw InputError("{}: {}", origin_, error.what());
  }
}

double Value::real(const Arguments& arguments) const {
  const Complex value = (*this)(arguments);
  if (value.imag() != 0) throw InputError("{}: the value is complex, but must be real here", origin_);
  return value.real();
}

}  // namespace fieldline
