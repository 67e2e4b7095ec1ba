#include <nlohmann/json.hpp>

#include "fieldline/base/text.hpp"

namespace fieldline {

std::string valid_utf8(std::string_view bytes) {
  using nlohmann::json;
  return json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace fieldline
