#include "dg/tables.hpp"

#include <fmt/format.h>

namespace fieldline::dg {
namespace {

template <class T>
std::string as_text(const T& item) {
  if constexpr (std::is_array_v<T>) {
    std::string text = "{";
    for (const auto& part : item) text += as_text(part) + ",";
    return text + "}";
  } else {
    return fmt::format(fmt::runtime(std::is_integral_v<T> ? "{}" : "(scalar){}"), item);
  }
}

}  // namespace

std::string tables_as_text(int order) {
  const Shared::Tables& t = tables_of<double>(order);
  return fmt::format("{{{},{},{},{},{},{},{},{},{},{},{}}}", t.nodes, t.lower_nodes, t.face_nodes,
                     t.raised_face_nodes, as_text(t.raised), as_text(t.raise_weights), as_text(t.face_raised),
                     as_text(t.sheet_place), as_text(t.sheet_weights), as_text(t.sheet_nodes),
                     as_text(t.packed_face_nodes));
}

}  // namespace fieldline::dg
