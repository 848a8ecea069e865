#include "engine/frontend/sql/parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/text.h"
#include "engine/crypto/hash.h"
#include "engine/frontend/duet/lexer.h"
#include "engine/frontend/sql/library.h"
#include "engine/values/text_hash.h"

namespace duet::sql {
namespace {

// What people bring from other dialects, by a word at or just before a syntax error.
constexpr auto kDialectHints = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"top", "write LIMIT n at the end of the query instead of TOP n"},
    {"[", "a name is quoted as \"name\", not in square brackets"},
    {"#", "a comment starts with --"},
    {"//", "a comment starts with --"},
    {"\\", "psql's commands are not SQL; remove the line"},
    {"minus", "write EXCEPT instead of MINUS"},
    {"qualify", "instead of QUALIFY, select the window function in a subquery, and filter outside it"},
    {"unsigned", "there are no unsigned types; use a wider one, such as bigint or numeric(20, 0)"},
    {"auto_increment", "remove AUTO_INCREMENT"},
    {"engine", "remove the table's options"},
    {"go", "a statement ends with a semicolon"},
    {"regexp", "regular expressions are not supported; use LIKE"},
    {"rlike", "regular expressions are not supported; use LIKE"},
    {"div", "write / instead of DIV; it rounds integers towards zero"},
    {"interval", "an interval is written like interval '7 days'"},
    {"double", "the type is called double precision"},
});

// PostgreSQL joins two texts that have a line end between them, so there spacing would have a meaning.
bool IsContinued(std::string_view token) {
  if (token.starts_with('$')) return false;
  const bool has_escapes = token.starts_with('e') || token.starts_with('E');
  for (std::size_t at = token.find('\'') + 1; at + 1 < token.size(); ++at) {
    if (token[at] == '\'' && token[at + 1] != '\'') return true;
    if (token[at] == '\'' || (has_escapes && token[at] == '\\')) ++at;
  }
  return false;
}

class Parser {
 public:
  explicit Parser(const SourceText& source) : source_(source), text_(source.text) {
    for (std::uint32_t at = 0; at < text_.size(); ++at) {
      if (text_[at] == '\n') line_starts_.push_back(at + 1);
    }
  }

  ParsedFile Run() && {
    RefuseHiddenCharacters(source_);
    Scan();
    CheckTokens();
    Parsed<Node> parsed = ParseWithLibrary(text_);
    if (parsed.error) Report(*parsed.error);
    ParsedFile file{.digest = DigestOfTokens()};
    for (Node& raw : parsed.parts) {
      Node& statement = file.statements.emplace_back(
          std::move(std::ranges::find(raw.fields, "stmt", &Node::Field::name)->nodes.at(0)));
      statement.place = PlaceAt(TokenFrom(raw.Number("stmt_location"))->offset);
      PlaceByParts(statement);
      PlaceByWhole(statement);
    }
    return file;
  }

 private:
  struct Word {
    Lexeme::Kind kind;
    std::uint32_t offset;
    std::string_view text;
  };

  Place PlaceAt(std::size_t offset) const {
    const auto at = static_cast<std::uint32_t>(std::min(offset, text_.size()));
    return {static_cast<std::uint32_t>(std::ranges::upper_bound(line_starts_, at) - line_starts_.begin()), at};
  }

  std::vector<Word>::const_iterator TokenFrom(std::size_t offset) const {
    return std::ranges::lower_bound(tokens_, offset, {}, &Word::offset);
  }

  // Also turns comments into spaces, since the library's parser trips on one inside a pair such as NOT IN.
  void Scan() {
    const Parsed<Lexeme> scanned = ScanWithLibrary(text_);
    if (scanned.error) Report(*scanned.error);
    for (std::size_t i = 0; i < scanned.parts.size(); ++i) {
      const auto [kind, offset] = scanned.parts[i];
      // The library's own ends of tokens are wrong for some kinds of string.
      const std::size_t end = i + 1 < scanned.parts.size() ? scanned.parts[i + 1].offset : text_.size();
      if (kind == Lexeme::Kind::kComment) {
        text_.replace(offset, end - offset, end - offset, ' ');
      } else {
        tokens_.push_back({kind, offset, Trim(std::string_view(source_.text).substr(offset, end - offset))});
      }
    }
  }

  void CheckTokens() const {
    if (tokens_.size() > kMaxTokens)
      Fail(PlaceAt(tokens_[kMaxTokens].offset), "a file has at most {} words and symbols", Grouped(kMaxTokens));
    std::size_t operators = 0;
    bool follows_string = false;
    for (const Word& token : tokens_) {
      const Place place = PlaceAt(token.offset);
      if (!IsUtf8(token.text)) Fail(place, "this is not UTF-8; save the file as UTF-8");
      if (token.kind == Lexeme::Kind::kName) CheckName(token.text, place);
      if (token.kind == Lexeme::Kind::kString && (follows_string || IsContinued(token.text)))
        Fail(place, "two texts have nothing between them; add a comma, or || to join them");
      follows_string = token.kind == Lexeme::Kind::kString;
      if (token.kind == Lexeme::Kind::kSymbol && token.text.find('`') != std::string_view::npos)
        Fail(place, "a name is quoted as \"name\", not in backticks");
      if (token.text == ";") operators = 0;
      const bool may_nest = token.kind == Lexeme::Kind::kKeyword ||
                            (token.kind == Lexeme::Kind::kSymbol && !IsAmong(token.text, ", . ) ;"));
      if (may_nest && ++operators > kMaxOperatorsInStatement) {
        Fail(place, "a statement has at most {} keywords, operators and brackets; put long lists in a table",
             Grouped(kMaxOperatorsInStatement));
      }
    }
  }

  static void CheckName(std::string_view name, Place place) {
    const bool is_quoted = name.starts_with('"');
    if (!is_quoted && name.ends_with('"')) Fail(place, "a name with U& is not supported; write its characters out");
    for (std::string_view rest = name; !rest.empty();) {
      const Place here{place.line, static_cast<std::uint32_t>(place.offset + name.size() - rest.size())};
      const std::int32_t point = TakeCharacter(rest);
      if (point == '\n' || point == '\t') Fail(place, "this name has a line end or a tab in it; is a \" missing?");
      if (is_quoted) continue;
      // PostgreSQL would take each of these for a letter of the name.
      if (point >= 0x2018 && point <= 0x201f)
        Fail(here, "this is a typographic quote; write a plain ' around a text, or a plain \" around a name");
      if ((point >= 0x2010 && point <= 0x2015) || point == 0x2212) Fail(here, "this is a dash; write a plain -");
      if (IsWhiteSpace(point) || IsIgnorable(point))
        Fail(here, "this is a no-break space or another invisible character; write a plain space");
    }
    const auto quotes = static_cast<std::size_t>(std::ranges::count(name, '"'));
    if (name.size() - (is_quoted ? quotes / 2 + 1 : 0) > kMaxNameBytes)
      Fail(place, "a name has at most {} bytes", kMaxNameBytes);
  }

  std::string DigestOfTokens() const {
    Hasher hasher("duet sql");
    bool is_in_statement = false;
    for (const Word& token : tokens_) {
      // Only a semicolon that lies between two statements counts.
      if (token.text == ";") {
        is_in_statement = false;
        continue;
      }
      if (!std::exchange(is_in_statement, true)) hasher.Add(";");
      const std::size_t quote = std::min(token.text.find_first_of("'\"$"), token.text.size());
      // A name may have a $ in it.
      const std::size_t caseless = token.kind == Lexeme::Kind::kName && quote > 0 ? token.text.size() : quote;
      hasher.Add(Lowercase(token.text.substr(0, caseless)) + std::string(token.text.substr(caseless)));
    }
    return ToHex(hasher.Finish());
  }

  [[noreturn]] void Report(const SyntaxError& error) const {
    // PostgreSQL counts characters, and takes the size of each from its first byte.
    std::size_t offset = 0;
    for (std::size_t i = 1; i < error.character && offset < text_.size(); ++i) {
      const int ones = std::countl_one(static_cast<std::uint8_t>(text_[offset]));
      offset += ones >= 2 && ones <= 4 ? ones : 1;
    }
    if (offset >= text_.size() && !tokens_.empty()) offset = tokens_.back().offset + tokens_.back().text.size();
    // The message quotes the rest of the file if a string is never closed.
    const std::string_view message = std::string_view(error.message).substr(0, error.message.find('\n'));
    const std::string_view hint = HintAt(offset);
    Fail(PlaceAt(offset), "{}{}{}", Printable(message, 160), hint.empty() ? "" : "; ", hint);
  }

  std::string_view HintAt(std::size_t offset) const {
    const auto at = static_cast<std::size_t>(TokenFrom(offset) - tokens_.begin());
    const auto word = [&](std::size_t back) {
      return back <= at && at - back < tokens_.size() ? Lowercase(tokens_[at - back].text) : "";
    };
    for (const std::size_t back : {0, 1}) {
      if (const auto* hint = ValueIn(kDialectHints, word(back))) return *hint;
    }
    if (word(1) == "," && IsAmong(word(0), "from ) where group order having limit ;"))
      return "remove the comma before it";
    if (IsAmong(word(0), "create grant") && !IsAmong(word(1), "; ")) return "is a semicolon missing before it?";
    if (IsAmong(word(0), "user order group table end desc default check column limit offset references to") &&
        IsAmong(word(1), "( , select"))
      return "that word is reserved, so as a name it needs double quotes";
    return "";
  }

  // A node that the library gave no place takes that of its first part, or else that of the node that it is in.
  void PlaceByParts(Node& node) const {
    const bool has_place = node.place.line != 0;
    if (has_place) node.place = PlaceAt(node.place.offset);
    for (Node::Field& field : node.fields) {
      for (Node& part : field.nodes) {
        PlaceByParts(part);
        if (!has_place && part.place.line != 0 && (node.place.line == 0 || part.place.offset < node.place.offset))
          node.place = part.place;
      }
    }
  }

  static void PlaceByWhole(Node& node) {
    for (Node::Field& field : node.fields) {
      for (Node& part : field.nodes) {
        if (part.place.line == 0) part.place = node.place;
        if (part.Is("TooDeep")) {
          Fail(part.place, "this is nested more deeply than the limit of {}; each operator in a chain is one level",
               kMaxTreeDepth);
        }
        PlaceByWhole(part);
      }
    }
  }

  const SourceText& source_;
  std::string text_;
  std::vector<std::uint32_t> line_starts_ = {0};
  std::vector<Word> tokens_;  // Without comments.
};

}  // namespace

ParsedFile ParseFile(const SourceText& source) { return Parser(source).Run(); }

}  // namespace duet::sql
