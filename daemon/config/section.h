// One YAML mapping of the configuration, which knows its keys and says on which line anything is wrong.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/config/yaml_tree.h"

namespace duet {

class Section {
 public:
  using Keys = const std::vector<std::string_view>&;
  using Reader = std::function<void(const std::string& value)>;

  // With no `known` keys, any key is allowed. A repeated one never is.
  static Section Parse(const std::string& text, Keys known);
  // An absent or empty child is an empty section.
  Section Child(const std::string& key, Keys known) const;

  std::vector<std::string> keys() const;
  void Require(const std::string& key) const;

  // These call `reader` if the key is present. Its BadInput gains the line and the key.
  void Read(const std::string& key, const Reader& reader) const;
  // For a single value, or each of a list, which may be empty.
  void ReadEach(const std::string& key, const Reader& reader) const;
  // For the key itself.
  void Check(const std::string& key, const std::function<void()>& check) const;

 private:
  Section(const YamlNode& node, std::string prefix, std::size_t line, Keys known);

  std::string prefix_;  // Such as "peers.bob.".
  std::size_t line_;
  std::map<std::string, YamlEntry> entries_;
};

}  // namespace duet
