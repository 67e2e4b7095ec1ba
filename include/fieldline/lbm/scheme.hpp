#pragma once

// The choices that make a lattice Boltzmann method.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "fieldline/base/numbers.hpp"

namespace fieldline::lbm {

/// The first rows of the table of collisions; `collision_named` finds any.
enum class Collision { bgk, trt, mrt, regularized, entropic, cumulant };
enum class Forcing { guo, exact_difference };
enum class Streaming { in_place, two_lattices };
enum class Addressing { dense, indirect };
/// What a cell keeps. Ten moments move half the bytes, but need a collision that forgets the others.
enum class Form { populations, moments };
/// Of the populations. With 16 bits, arithmetic is in single precision.
enum class Storage { float16, float32, float64 };

/// As case files and summaries spell them, in the order of the enumerations.
inline constexpr std::array<std::string_view, 2> forcing_names{"guo", "exact-difference"};
inline constexpr std::array<std::string_view, 2> streaming_names{"in-place", "two-lattices"};
inline constexpr std::array<std::string_view, 2> addressing_names{"dense", "indirect"};
inline constexpr std::array<std::string_view, 2> form_names{"populations", "moments"};
inline constexpr std::array<std::string_view, 3> storage_names{"half", "single", "double"};

/// As case files spell it. Throws InputError for an unknown name.
[[nodiscard]] Collision collision_named(std::string_view name);

/// Of a collision or a boundary rule, by their keys in a case. Those that are left out have their defaults.
using Constants = std::map<std::string, double>;

constexpr Precision precision_of(Storage storage) {
  return storage == Storage::float64 ? Precision::float64 : Precision::float32;
}
constexpr int bytes_of(Storage storage) { return 2 << static_cast<int>(storage); }

/// How populations are kept. Only `storage` changes the results.
struct Scheme {
  Storage storage = Storage::float32;
  Streaming streaming = Streaming::in_place;
  std::optional<Addressing> addressing = {};  ///< by default the faster one
  Form form = Form::populations;
};

/// In cells and steps.
struct Relaxation {
  double viscosity = 1.0 / 6;
  Collision collision = Collision::trt;
  /// Of TRT: the product of its two relaxation times, each less a half. 3/16 puts a straight wall exactly
  /// half way between cells.
  double magic = 3.0 / 16;
  double smagorinsky = 0;  ///< the constant
  Forcing forcing = Forcing::guo;
  Constants constants = {};  ///< of the collision
  double qr = 0;             ///< the constant of Verstappen's eddy viscosity, which needs three dimensions

  [[nodiscard]] bool has_eddy_viscosity() const { return smagorinsky > 0 || qr > 0; }
  [[nodiscard]] double time() const { return 0.5 + 3 * viscosity; }
};

}  // namespace fieldline::lbm
