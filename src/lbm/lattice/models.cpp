#include "lbm/lattice/models.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/device/native.hpp"
#include "lbm/lattice/programs.hpp"

namespace fieldline::lbm {
namespace {

/// Only for the types of the parameters.
template <class scalar, int Q = 9>
struct Physics {
  using real = scalar;
  // clang-format off
#include "lbm/physics/model.h"
#include "lbm/physics/fluid.h"
#include "lbm/collisions/table.h"
#include "lbm/physics/collision.h"
#include "lbm/boundaries/table.h"
  // clang-format on
};
using Types = Physics<double>;

static_assert(Types::COLLISION_cumulant == static_cast<int>(Collision::cumulant),
              "add a collision at the end");

template <class Parameters, std::same_as<ModelRow::Constant>... Members>
ModelRow make_row(std::string name, Condition condition, Members... members) {
  static_assert(std::is_same_v<Parameters, Types::NoParameters> ||
                    sizeof(Parameters) == sizeof...(Members) * sizeof(double),
                "the row must list each member of its struct, and those must be of the type `scalar`");
  static_assert(sizeof(Parameters) <= sizeof(Types::Model::parameters),
                "lengthen `parameters` in physics/model.h");
  std::ranges::replace(name, '_', '-');
  return {name, {members...}, condition};
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): they are types and lists
#define PLACE_OF(member) (offsetof(Parameters, member) / sizeof(double))
#define CONSTANT(member, fallback, low, high, help) \
  , ModelRow::Constant { #member, PLACE_OF(member), fallback, low, high, help }
#define DERIVED(member, expression)                                                          \
  , ModelRow::Constant {                                                                     \
    .name = #member, .place = PLACE_OF(member), .derive = [](const Relaxation& relaxation) { \
      return static_cast<void>(relaxation), static_cast<double>(expression);                 \
    }                                                                                        \
  }
#define RULE_ROW(name, condition, Type, ...)                              \
  [] {                                                                    \
    using Parameters = Types::Type;                                       \
    return make_row<Parameters>(#name, Condition::condition __VA_ARGS__); \
  }(),
#define COLLISION_ROW(name, Type, constants) RULE_ROW(name, wall, Type, constants)
// NOLINTEND(bugprone-macro-parentheses)

const std::vector<ModelRow>& collision_table() {
  static const std::vector<ModelRow> rows{COLLISIONS(COLLISION_ROW)};
  return rows;
}

const std::vector<ModelRow>& boundary_table() {
  static const std::vector<ModelRow> rows{BOUNDARY_RULES(RULE_ROW)};
  return rows;
}

Constants ModelRow::with_defaults(const Constants& given) const {
  for (const auto& [key, value] : given) {
    const auto own = std::ranges::find(constants, key, &Constant::name);
    if (own == constants.end() || own->derive != nullptr)
      throw InputError("{} has no constant '{}'; remove it", name, key);
    if (!(value >= own->low && value <= own->high))
      throw InputError("the {} of {} must be from {:g} to {:g}", key, name, own->low, own->high);
  }
  Constants all = given;
  for (const Constant& constant : constants)
    if (constant.derive == nullptr) all.emplace(constant.name, constant.fallback);
  return all;
}

std::vector<double> ModelRow::parameters(const Constants& given, const Relaxation& relaxation) const {
  const Constants all = with_defaults(given);
  std::vector<double> numbers(constants.size());
  for (const Constant& constant : constants)
    numbers[constant.place] =
        constant.derive != nullptr ? constant.derive(relaxation) : all.at(std::string(constant.name));
  return numbers;
}

Collision collision_named(std::string_view name) {
  const auto row = std::ranges::find(collision_table(), name, &ModelRow::name);
  if (row == collision_table().end()) throw InputError("there is no collision '{}'", name);
  return static_cast<Collision>(row - collision_table().begin());
}

void require_suited(Collision collision, const VelocitySet& velocities) {
  if (collision == Collision::cumulant && velocities.count() != 9 && velocities.count() != 19)
    throw InputError("the cumulant collision needs D2Q9 or D3Q19, not {}", velocities.name());
}

int rule_of(const Domain& domain, int patch) {
  const auto chosen = domain.rules.find(patch);
  const std::string name = chosen == domain.rules.end() ? "" : chosen->second.name;
  // A pressure and an outflow have the same links, and a case may turn one into the other.
  const auto family = [](Condition condition) {
    return condition == Condition::outflow ? Condition::pressure : condition;
  };
  const auto row = std::ranges::find_if(boundary_table(), [&](const ModelRow& rule) {
    return family(rule.condition) == family(domain.patches.at(patch)) && (name.empty() || rule.name == name);
  });
  if (row == boundary_table().end())
    throw InputError("the condition of patch {} has no rule '{}'", patch, name);
  return static_cast<int>(row - boundary_table().begin());
}

}  // namespace fieldline::lbm
