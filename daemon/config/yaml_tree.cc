#include "daemon/config/yaml_tree.h"

#include <fmt/format.h>
#include <yaml.h>

#include <algorithm>
#include <array>
#include <map>
#include <new>
#include <utility>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::size_t kMaxYamlDepth = 32;
constexpr std::uint64_t kMaxCopiedBytes = 64 * kMiB;

std::string TextAt(const yaml_char_t* text) { return text == nullptr ? "" : reinterpret_cast<const char*>(text); }

std::uint64_t MemoryOf(const YamlNode& node) {
  std::uint64_t bytes = sizeof(node) + node.text.size();
  for (const YamlNode& item : node.items) bytes += MemoryOf(item);
  for (const auto& [key, value] : node.entries) bytes += MemoryOf(key) + MemoryOf(value);
  return bytes;
}

// YAML allows tabs on a line that holds at most a comment, and libyaml does not.
std::string WithoutTabsBeforeComments(const std::string& text) {
  std::vector<std::string_view> lines = Split(text, '\n');
  for (std::string_view& line : lines) {
    if (line.find('\t') < line.find_first_not_of(" \t") && (Trim(line).empty() || Trim(line).starts_with('#')))
      line = Trim(line);
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

// Web pages and word processors put these in place of spaces, and YAML takes them for letters.
constexpr auto kNoBreakSpaces = std::to_array<std::string_view>({"\u00a0", "\u2007", "\u202f"});

bool HasNoBreakSpace(std::string_view text) {
  return std::ranges::any_of(kNoBreakSpaces, [&](auto space) { return text.find(space) != std::string_view::npos; });
}

// Within a value it may be meant, as in a file's name. Elsewhere it stands for a space that YAML needs.
bool HasMisplacedNoBreakSpace(std::string_view plain) {
  return std::ranges::any_of(kNoBreakSpaces, [&](std::string_view space) {
    const auto has = [&](const std::string& part) { return plain.find(part) != std::string_view::npos; };
    const std::string text(space);
    return plain.starts_with(space) || plain.ends_with(space) || plain.starts_with("-" + text) || has(":" + text) ||
           has(text + "#") || has(" " + text);
  });
}

std::string BlameNoBreakSpace(std::size_t line) {
  return fmt::format("line {} has a non-breaking space, which looks like a space and is none; type a space there",
                     line);
}

class YamlReader {
 public:
  explicit YamlReader(const std::string& text) : text_(WithoutTabsBeforeComments(text)), lines_(Split(text_, '\n')) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text_.c_str()), text_.size());
  }
  YamlReader(const YamlReader&) = delete;
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  YamlNode ReadFile() {
    YamlNode root;
    while (Advance() != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      Advance();
      YamlNode document = ReadNode(0, 0);
      if (document.shape == YamlNode::Shape::kNull) continue;
      if (root.shape != YamlNode::Shape::kNull)
        throw BadInput("line {}: the file must be one YAML document", document.line);
      root = std::move(document);
    }
    return root;
  }

 private:
  yaml_event_type_t Advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) throw Failure();
    return event_.type;
  }

  BadInput Failure() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR) {
      return Invalid(LineAt(parser_.problem_offset),
                     fmt::format("{}; the file must be text in UTF-8", parser_.problem));
    }
    const std::size_t line = parser_.problem_mark.line + 1;
    const std::size_t start = parser_.context_mark.line + 1;
    const std::string_view context = parser_.context == nullptr ? "" : parser_.context;
    if (context == "while scanning a quoted scalar" || (context.ends_with("quoted scalar") && start != line))
      return UnclosedQuote(start);
    const std::string problem = fmt::format("{}{}", parser_.problem, InvisibleCause(line));
    // In these, the parser notices only further on that a colon or a bracket is missing.
    if (context == "while scanning a simple key") return Invalid(start, problem);
    if (context.starts_with("while parsing a flow") && start != line)
      return Invalid(start, fmt::format("{} by line {}", problem, std::min(line, lines_.size())));
    return Invalid(std::min(line, lines_.size()), problem);
  }

  std::string InvisibleCause(std::size_t line) const {
    if (line <= lines_.size() && lines_[line - 1].find('\t') < lines_[line - 1].find_first_not_of(" \t"))
      return "; YAML is indented with spaces, not tabs";
    const auto suspect = std::ranges::find_if(
        lines_, [](std::string_view each) { return HasNoBreakSpace(each.substr(0, each.find('#'))); });
    return suspect == lines_.end() ? "" : "; " + BlameNoBreakSpace(suspect - lines_.begin() + 1);
  }

  std::size_t LineAt(std::size_t offset) const {
    return 1 + std::ranges::count(std::string_view(text_).substr(0, offset), '\n');
  }

  static BadInput Invalid(std::size_t line, std::string_view problem) {
    return BadInput("line {}: this is not valid YAML: {}", line, problem);
  }
  static BadInput UnclosedQuote(std::size_t line) { return Invalid(line, "a quote on this line is not closed"); }

  // The node that the present event starts. Any further lines of a quoted value need `indent` spaces.
  YamlNode ReadNode(std::size_t depth, std::size_t indent) {
    YamlNode node{
        .line = event_.start_mark.line + 1, .last_line = event_.end_mark.line + 1, .column = event_.start_mark.column};
    if (depth > kMaxYamlDepth)
      throw BadInput("line {}: this is nested deeper than the limit of {}", node.line, kMaxYamlDepth);
    if (event_.type == YAML_ALIAS_EVENT) return ReadAlias(node);
    std::string anchor;
    if (event_.type == YAML_SCALAR_EVENT) {
      anchor = AnchorOf(event_.data.scalar);
      ReadScalar(node, indent);
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      anchor = AnchorOf(event_.data.sequence_start);
      ReadList(node, depth, indent);
    } else {
      anchor = AnchorOf(event_.data.mapping_start);
      ReadMapping(node, depth, indent);
    }
    if (!anchor.empty()) anchors_[anchor] = Copy(node);
    return node;
  }

  // A tag such as !env or !include asks for something that is not done, so its value would be misread.
  std::string AnchorOf(const auto& properties) const {
    if (const std::string tag = TextAt(properties.tag); !tag.empty() && !tag.starts_with("tag:yaml.org,2002:"))
      throw BadInput("line {}: the tag '{}' has no meaning here", event_.start_mark.line + 1, Printable(tag));
    return TextAt(properties.anchor);
  }

  YamlNode ReadAlias(const YamlNode& place) {
    const std::string name = TextAt(event_.data.alias.anchor);
    if (!anchors_.contains(name)) throw Invalid(place.line, fmt::format("no anchor &{} comes before", Printable(name)));
    YamlNode node = Copy(anchors_.at(name));
    node.is_block = false;
    node.line = node.last_line = place.line;
    node.column = place.column;
    return node;
  }

  YamlNode Copy(const YamlNode& node) {
    copied_bytes_ += MemoryOf(node);
    if (copied_bytes_ > kMaxCopiedBytes) {
      throw BadInput("line {}: the aliases stand for more than the limit of {}", event_.start_mark.line + 1,
                     FormatSize(kMaxCopiedBytes));
    }
    return node;
  }

  void ReadScalar(YamlNode& node, std::size_t indent) {
    const auto& scalar = event_.data.scalar;
    node.text.assign(reinterpret_cast<const char*>(scalar.value), scalar.length);
    if (node.text.find('\0') != std::string::npos) throw BadInput("line {}: a value holds a zero byte", node.line);
    if (scalar.style == YAML_PLAIN_SCALAR_STYLE && HasMisplacedNoBreakSpace(node.text)) {
      std::size_t line = node.line;
      while (line < std::min(node.last_line, lines_.size()) && !HasNoBreakSpace(lines_[line - 1])) ++line;
      throw BadInput("{}", BlameNoBreakSpace(line));
    }
    const bool is_null = scalar.plain_implicit != 0 && (node.text.empty() || node.text == "~" || node.text == "null" ||
                                                        node.text == "Null" || node.text == "NULL");
    node.shape = is_null ? YamlNode::Shape::kNull : YamlNode::Shape::kScalar;
    if (scalar.style == YAML_SINGLE_QUOTED_SCALAR_STYLE || scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE) {
      // libyaml leaves this rule of YAML out, so a later quote would close a stray one around the keys between them.
      for (std::size_t i = node.line; i < std::min(node.last_line, lines_.size()); ++i) {
        if (lines_[i].find_first_not_of(' ') < indent) throw UnclosedQuote(node.line);
      }
    } else if (event_.end_mark.column == 0 && node.last_line > node.line) {
      --node.last_line;  // A value after | or > ends with its line break.
    }
  }

  void ReadList(YamlNode& node, std::size_t depth, std::size_t indent) {
    node.shape = YamlNode::Shape::kList;
    node.is_block = event_.data.sequence_start.style == YAML_BLOCK_SEQUENCE_STYLE;
    while (Advance() != YAML_SEQUENCE_END_EVENT) node.items.push_back(ReadNode(depth + 1, indent));
    node.last_line = node.is_block ? node.items.back().last_line : event_.end_mark.line + 1;
  }

  void ReadMapping(YamlNode& node, std::size_t depth, std::size_t indent) {
    node.shape = YamlNode::Shape::kMapping;
    node.is_block = event_.data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE;
    while (Advance() != YAML_MAPPING_END_EVENT) {
      YamlNode key = ReadNode(depth + 1, indent);
      if (key.shape > YamlNode::Shape::kScalar) throw BadInput("line {}: a key must be a single word", key.line);
      Advance();
      YamlNode value = ReadNode(depth + 1, node.is_block ? key.column + 1 : indent);
      node.entries.push_back({std::move(key), std::move(value)});
    }
    node.last_line = node.is_block ? node.entries.back().value.last_line : event_.end_mark.line + 1;
  }

  const std::string text_;
  const std::vector<std::string_view> lines_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, YamlNode> anchors_;
  std::uint64_t copied_bytes_ = 0;
};

}  // namespace

const YamlEntry* YamlNode::Find(std::string_view key) const {
  const auto found = std::ranges::find_if(entries, [&](const YamlEntry& entry) { return entry.key.text == key; });
  return found == entries.end() ? nullptr : &*found;
}

YamlNode ParseYaml(const std::string& text) { return YamlReader(text).ReadFile(); }

}  // namespace duet
