#include "fieldline/base/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <array>

#include "fieldline/base/error.hpp"
#include "fieldline/base/numbers.hpp"

namespace fieldline {
namespace {
constexpr std::string_view all_variables = "xyztf";
}

double Arguments::named(char variable) const {
  return variable == 't' ? time : variable == 'f' ? frequency : position[variable - 'x'];
}

struct Expression::State {
  std::string text, variables;
  NamedNumbers constants;
  mu::Parser parser;
  std::array<double, all_variables.size()> values{};
};

Expression::Expression(const std::string& text, std::string_view variables, const NamedNumbers& constants)
    : state_(std::make_shared<State>()) {
  for (std::size_t i = text.find('='); i != std::string::npos; i = text.find('=', i + 2))
    if (text[i + 1] != '=' && (i == 0 || std::string_view("<>!").find(text[i - 1]) == std::string_view::npos))
      throw InputError("the expression \"{}\" assigns with '='; compare with '=='", text);
  state_->text = text;
  state_->variables = variables;
  state_->constants = constants;
  std::string names;
  for (const char variable : variables) names += fmt::format("{}, ", variable);
  for (const auto& [name, value] : constants) names += name + ", ";
  mu::Parser& parser = state_->parser;
  try {
    parser.DefineConst("pi", pi);
    for (const auto& [name, value] : constants) parser.DefineConst(name, value);
    for (const char variable : variables)
      parser.DefineVar(std::string(1, variable), &state_->values.at(all_variables.find(variable)));
    parser.SetExpr(text);
    parser.Eval();
  } catch (const mu::Parser::exception_type& error) {
    throw InputError("cannot read the expression \"{}\": {} It may use {} and pi", text, error.GetMsg(),
                     names.empty() ? "numbers" : names.substr(0, names.size() - 2));
  }
  if (parser.GetNumResults() != 1)
    throw InputError("the expression \"{}\" has a comma outside a function; write decimals with a point",
                     text);
}

Expression::Expression(const Expression& other)
    : Expression(other.state_->text, other.state_->variables, other.state_->constants) {}

bool Expression::is_reserved(const std::string& name) {
  const mu::Parser parser;
  return (name.size() == 1 && all_variables.find(name) != std::string_view::npos) || name == "pi" ||
         parser.GetFunDef().contains(name) || parser.GetConst().contains(name);
}

std::string Expression::used_variables() const {
  std::string letters;
  for (const auto& [name, address] : state_->parser.GetUsedVar()) letters += name;
  return letters;
}

double Expression::operator()(const Arguments& arguments) const {
  for (std::size_t i = 0; i < all_variables.size(); ++i)
    state_->values[i] = arguments.named(all_variables[i]);
  return state_->parser.Eval();
}

}  // namespace fieldline
