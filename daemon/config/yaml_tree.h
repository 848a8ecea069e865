// A YAML file as a tree that knows its lines. Everything that reads or edits a configuration reads it through this.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace duet {

struct YamlEntry;

struct YamlNode {
  enum class Shape : std::uint8_t { kNull, kScalar, kList, kMapping };

  Shape shape = Shape::kNull;
  std::string text;
  std::vector<YamlNode> items;
  std::vector<YamlEntry> entries;
  // A list or a mapping that is written here with an item or a key to a line, and not in brackets or as an alias.
  bool is_block = false;
  std::size_t line = 1;
  std::size_t last_line = 1;
  std::size_t column = 0;

  // Null if there is no such key.
  const YamlEntry* Find(std::string_view key) const;
};

struct YamlEntry {
  YamlNode key;
  YamlNode value;
};

// Throws BadInput, with the line, unless the text is valid YAML with at most one document. Aliases come out as copies.
YamlNode ParseYaml(const std::string& text);

}  // namespace duet
