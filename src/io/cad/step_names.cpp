#include "io/cad/step_names.hpp"

#include <utf8proc.h>

#include <charconv>
#include <map>
#include <set>

#include "fieldline/base/text.hpp"

namespace fieldline::cad {
namespace {

/// An instance of ISO 10303-21, without its numbers and its nesting.
struct Entity {
  std::string type;
  std::vector<std::string> texts;
  std::vector<long> references;
};

std::string utf8_of(std::string_view hexadecimal) {
  int code = 0;
  std::from_chars(hexadecimal.begin(), hexadecimal.end(), code, 16);
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data())};
}

/// Letters beyond ASCII stand as \X\E4, or as \X2\00E4\X0\ and the same with four bytes each.
std::string decoded(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (text.starts_with("\\X\\") && text.size() >= 5) {
      plain += utf8_of(text.substr(3, 2));
      text.remove_prefix(5);
    } else if (const std::size_t end = text.find("\\X0\\");
               end != text.npos && (text.starts_with("\\X2\\") || text.starts_with("\\X4\\"))) {
      for (std::size_t at = 4, digits = text[2] == '2' ? 4 : 8; at < end; at += digits)
        plain += utf8_of(text.substr(at, digits));
      text.remove_prefix(end + 4);
    } else {
      if (text[0] != '\n' && text[0] != '\r') plain += text[0];
      text.remove_prefix(text.starts_with("''") || text.starts_with("\\\\") ? 2 : 1);
    }
  }
  return valid_utf8(plain);
}

bool is_of_interest(std::string_view type) {
  return type.starts_with("PRODUCT") || type.ends_with("REPRESENTATION") || type.find("BREP") != type.npos ||
         type == "NEXT_ASSEMBLY_USAGE_OCCURRENCE" || type == "SHAPE_REPRESENTATION_RELATIONSHIP";
}

/// With their numbers, in the order of the file.
std::vector<std::pair<long, Entity>> read_entities(std::string_view text) {
  std::vector<std::pair<long, Entity>> all;
  Entity entity;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\'') {
      std::size_t end = text.find('\'', at + 1);
      while (end != text.npos && text.substr(end).starts_with("''")) end = text.find('\'', end + 2);
      if (is_of_interest(entity.type))
        entity.texts.push_back(decoded(text.substr(at + 1, std::min<std::size_t>(end - at - 1, 2000))));
      at = std::min(end, text.size());
    } else if (text.substr(at).starts_with("/*")) {
      at = std::min(text.find("*/", at), text.size());
    } else if (text[at] == '#') {
      std::from_chars(text.begin() + at + 1, text.end(), entity.references.emplace_back());
    } else if (text[at] == '=') {
      entity.type = trim(text.substr(at + 1, text.find('(', at) - at - 1));
    } else if (text[at] == ';') {
      if (is_of_interest(entity.type) && entity.references.size() > 1) {
        const long number = entity.references[0];
        entity.references.erase(entity.references.begin());
        entity.texts.resize(3);
        all.emplace_back(number, std::move(entity));
      }
      entity = {};
    }
  }
  return all;
}

class Assembly {
 public:
  explicit Assembly(std::string_view text) {
    std::set<long> used;
    std::vector<long> definitions;
    const auto all = read_entities(text);
    entities_.insert(all.begin(), all.end());
    for (const auto& [number, entity] : all) {
      const long first = entity.references.front(), last = entity.references.back();
      if (entity.type == "PRODUCT_DEFINITION" ||
          entity.type == "PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS")
        definitions.push_back(number);
      if (entity.type == "SHAPE_DEFINITION_REPRESENTATION")
        shapes_[at(first).references.front()].push_back(last);
      if (entity.type == "SHAPE_REPRESENTATION_RELATIONSHIP") {
        related_[first].push_back(last);
        related_[last].push_back(first);
      }
      if (entity.type != "NEXT_ASSEMBLY_USAGE_OCCURRENCE") continue;
      members_[first].push_back(number);
      used.insert(last);
    }
    for (const long definition : definitions)
      if (!used.contains(definition)) add(definition, {});
  }

  std::vector<StepSolid> solids;

 private:
  [[nodiscard]] const Entity& at(long number) const {
    static const Entity none{"", {"", "", ""}, {0}};
    const auto found = entities_.find(number);
    return found == entities_.end() ? none : found->second;
  }

  void add(long definition, StepSolid path) {
    // A file whose parts hold themselves must not take for ever.
    if (path.products.size() > 50 || ++visits_ > 1000000) return;
    const Entity& product = at(at(at(definition).references[0]).references[0]);
    path.products.push_back(product.texts[product.texts[1].empty() ? 0 : 1]);
    for (const long member : members_[definition]) {
      StepSolid inner = path;
      inner.instances.push_back(at(member).texts[trim(at(member).texts[1]).empty() ? 2 : 1]);
      add(at(member).references.back(), inner);
    }
    for (const long shape : shapes_[definition]) {
      add_solids(shape, path);
      for (const long other : related_[shape]) add_solids(other, path);
    }
  }

  void add_solids(long shape, const StepSolid& path) {
    for (const long item : at(shape).references)
      if (const std::string& type = at(item).type; type.ends_with("BREP") || type == "BREP_WITH_VOIDS")
        solids.emplace_back(path).name = at(item).texts[0];
  }

  std::map<long, Entity> entities_;
  std::map<long, std::vector<long>> members_, shapes_;  ///< of each product's definition
  std::map<long, std::vector<long>> related_;           ///< of each shape
  int visits_ = 0;
};

}  // namespace

std::vector<StepSolid> list_step_solids(std::string_view text) { return Assembly(text).solids; }

}  // namespace fieldline::cad
