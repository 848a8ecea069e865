// PostgreSQL's parse tree, and the errors that point into it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/printable.h"
#include "engine/frontend/duet/syntax.h"

namespace duet::sql {

// A mistake in the file. BindSql adds the file's name and shows the line.
class PlacedError : public BadInput {
 public:
  PlacedError(Place place, std::string_view message) : BadInput("{}", message), place_(place) {}

  Place place() const { return place_; }

 private:
  Place place_;
};

template <typename... Args>
[[noreturn]] void Fail(Place place, fmt::format_string<Args...> format, Args&&... args) {
  throw PlacedError(place, fmt::format(format, std::forward<Args>(args)...));
}

// A name or a literal of the file's, for a message.
inline std::string Quoted(std::string_view text) { return "'" + Printable(text) + "'"; }

// Types, fields and the values of enums have their names in libpg_query's pg_query.proto.
struct Node {
  struct Field {
    std::string_view name;
    std::vector<Node> nodes;
    std::string text;  // A string, or the name of an enum's value.
    std::int64_t number = 0;
  };

  std::string_view type;      // It is empty where a list has a gap.
  Place place;                // Its line is 0 until the parser has given every node one.
  std::vector<Field> fields;  // Those that are not zero, false or empty.

  bool Is(std::string_view name) const { return type == name; }
  bool Has(std::string_view field) const;
  // These give nothing, or 0, for a field that is absent.
  const Node* Find(std::string_view field) const;
  std::span<const Node> List(std::string_view field) const;
  std::string_view Text(std::string_view field) const;
  std::int64_t Number(std::string_view field) const;
  // Of a list of String nodes. The * of `t.*` gives an empty name.
  std::vector<std::string_view> Names(std::string_view field) const;
  // Of a field that the grammar always fills.
  const Node& operator[](std::string_view field) const;
};

// The name of a function, an operator or a type, which may be written with the schema pg_catalog.
std::string_view BuiltInName(const Node& node, std::string_view field);

// The value of a key in a table of pairs, or nothing.
template <typename Pairs>
const auto* ValueIn(const Pairs& pairs, std::string_view key) {
  for (const auto& pair : pairs) {
    if (pair.first == key) return &pair.second;
  }
  return static_cast<decltype(&pairs.begin()->second)>(nullptr);
}

// The known name that was likely meant, and the end of a message that says so, which is empty if none is near.
std::optional<std::string_view> NearestName(std::string_view name, const std::vector<std::string_view>& known);
std::string DidYouMeanName(std::string_view name, const std::vector<std::string_view>& known);

// Whether the word is one of those in a list with spaces between them.
bool IsAmong(std::string_view word, std::string_view words);

}  // namespace duet::sql
