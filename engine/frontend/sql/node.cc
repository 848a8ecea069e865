#include "engine/frontend/sql/node.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/frontend/duet/lexer.h"

namespace duet::sql {
namespace {

const Node::Field& FieldOf(const Node& node, std::string_view name) {
  static const Node::Field kAbsent;
  const auto found = std::ranges::find(node.fields, name, &Node::Field::name);
  return found == node.fields.end() ? kAbsent : *found;
}

}  // namespace

bool Node::Has(std::string_view field) const { return !FieldOf(*this, field).name.empty(); }
const Node* Node::Find(std::string_view field) const { return List(field).empty() ? nullptr : List(field).data(); }
std::span<const Node> Node::List(std::string_view field) const { return FieldOf(*this, field).nodes; }
std::string_view Node::Text(std::string_view field) const { return FieldOf(*this, field).text; }
std::int64_t Node::Number(std::string_view field) const { return FieldOf(*this, field).number; }

std::vector<std::string_view> Node::Names(std::string_view field) const {
  std::vector<std::string_view> names;
  for (const Node& each : List(field)) names.push_back(each.Text("sval"));
  return names;
}

const Node& Node::operator[](std::string_view field) const {
  const Node* found = Find(field);
  if (found == nullptr) throw InternalError("a {} has no {}", type, field);
  return *found;
}

std::string_view BuiltInName(const Node& node, std::string_view field) {
  const std::vector<std::string_view> names = node.Names(field);
  if (names.size() > 2 || (names.size() == 2 && names[0] != "pg_catalog"))
    Fail(node.place, "only PostgreSQL's own functions, operators and types can be used; remove {}", Quoted(names[0]));
  return names.at(names.size() - 1);
}

std::optional<std::string_view> NearestName(std::string_view name, const std::vector<std::string_view>& known) {
  for (const std::string_view each : known) {
    if (Lowercase(each) == Lowercase(name)) return each;
  }
  return NearestWord(name, known);
}

std::string DidYouMeanName(std::string_view name, const std::vector<std::string_view>& known) {
  const std::optional<std::string_view> nearest = NearestName(name, known);
  if (!nearest || nearest->empty()) return "";
  return fmt::format("; did you mean {}?",
                     Quoted(Lowercase(*nearest) == *nearest ? std::string(*nearest) : QuotedName(*nearest)));
}

bool IsAmong(std::string_view word, std::string_view words) {
  for (std::size_t end = 0; end != std::string_view::npos; words.remove_prefix(end + 1)) {
    end = words.find(' ');
    if (words.substr(0, end) == word) return true;
  }
  return false;
}

}  // namespace duet::sql
