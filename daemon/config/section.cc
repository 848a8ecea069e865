#include "daemon/config/section.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

const std::string& ScalarOf(const YamlNode& node) {
  if (node.shape == YamlNode::Shape::kNull) throw BadInput("has no value");
  if (node.shape != YamlNode::Shape::kScalar) throw BadInput("takes a single value");
  return node.text;
}

}  // namespace

Section Section::Parse(const std::string& text, Keys known) { return {ParseYaml(text), "", 1, known}; }

Section::Section(const YamlNode& node, std::string prefix, std::size_t line, Keys known)
    : prefix_(std::move(prefix)), line_(line) {
  if (node.shape == YamlNode::Shape::kNull) return;
  if (node.shape != YamlNode::Shape::kMapping) {
    throw BadInput("line {}: {} must hold 'key: value' lines{}{}", line,
                   prefix_.empty() ? "the file" : prefix_.substr(0, prefix_.size() - 1),
                   known.empty() ? "" : ", with the keys ", fmt::join(known, ", "));
  }
  for (const YamlEntry& pair : node.entries) {
    const std::string& key = pair.key.text;
    const std::size_t key_line = pair.key.line;
    if (!known.empty() && std::ranges::find(known, key) == known.end()) {
      const auto distance = [&](std::string_view candidate) { return SpellingDistance(key, candidate); };
      throw BadInput("line {}: unknown key '{}{}'; the nearest known key is '{}'", key_line, prefix_, Printable(key),
                     std::ranges::min(known, {}, distance));
    }
    const auto [entry, is_new] = entries_.emplace(key, pair);
    if (!is_new) {
      throw BadInput("line {}: key '{}{}' is repeated from line {}", key_line, prefix_, Printable(key),
                     entry->second.key.line);
    }
  }
}

Section Section::Child(const std::string& key, Keys known) const {
  const auto entry = entries_.find(key);
  if (entry == entries_.end()) return {YamlNode(), prefix_ + key + ".", line_, known};
  return {entry->second.value, prefix_ + key + ".", entry->second.key.line, known};
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> keys;
  keys.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) keys.push_back(key);
  return keys;
}

void Section::Require(const std::string& key) const {
  if (!entries_.contains(key)) throw BadInput("line {}: key '{}{}' is missing", line_, prefix_, key);
}

void Section::Read(const std::string& key, const Reader& reader) const {
  Check(key, [&] { reader(ScalarOf(entries_.at(key).value)); });
}

void Section::ReadEach(const std::string& key, const Reader& reader) const {
  Check(key, [&] {
    const YamlNode& value = entries_.at(key).value;
    if (value.shape != YamlNode::Shape::kList) {
      reader(ScalarOf(value));
      return;
    }
    for (const YamlNode& item : value.items) reader(ScalarOf(item));
  });
}

void Section::Check(const std::string& key, const std::function<void()>& check) const {
  const auto entry = entries_.find(key);
  if (entry == entries_.end()) return;
  try {
    check();
  } catch (const BadInput& error) {
    throw BadInput("line {}: {}{}: {}", entry->second.key.line, prefix_, Printable(key), error.what());
  }
}

}  // namespace duet
