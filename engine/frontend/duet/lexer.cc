#include "engine/frontend/duet/lexer.h"

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/values/notations.h"

namespace duet {
namespace {

constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

// The longer ones first.
constexpr auto kSymbols =
    std::to_array<std::string_view>({"..", "<<", ">>", "<=", ">=", "==", "!=", "(", ")", "[", "]", "{", "}", ",",
                                     ":",  ".",  "=",  "+",  "-",  "*",  "/",  "%", "&", "|", "^", "~", "<", ">"});

// What people bring from other languages, and what to write instead.
constexpr auto kHints = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"&&", "write 'and' instead of '&&'"},
    {"||", "write 'or' instead of '||'"},
    {"//", "a comment starts with '#'"},
    {"/*", "a comment starts with '#'"},
    {"**", "there is no power operator; for a power of two, write 1 << k"},
    {"+=", "write x = x + y instead of '+='"},
    {"-=", "write x = x - y instead of '-='"},
    {"*=", "write x = x * y instead of '*='"},
    {"?", "there is no '?'; write select(condition, a, b)"},
    {"'", "a string is in double quotes"},
    {"\xe2\x80\x9c", "this is a typographic quote; write a plain \""},
    {"\xe2\x80\x93", "this is a dash; write a plain -"},
    {"\xe2\x88\x92", "this is a typographic minus; write a plain -"},
});

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWordCharacter(char c) { return IsDigit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

// Of a float at the start of the text, which has a point between digits, an exponent or both. Otherwise 0.
std::size_t FloatSize(std::string_view text) {
  const auto at = [&](std::size_t index) { return index < text.size() ? text[index] : '\0'; };
  const auto past_digits = [&](std::size_t index) {
    while (IsDigit(at(index)) || at(index) == '_') ++index;
    return index;
  };
  const std::size_t whole = past_digits(0);
  std::size_t end = at(whole) == '.' && IsDigit(at(whole + 1)) ? past_digits(whole + 1) : whole;
  const std::size_t exponent = end + (at(end + 1) == '+' || at(end + 1) == '-' ? 2 : 1);
  if ((at(end) | 0x20) == 'e' && IsDigit(at(exponent))) end = past_digits(exponent);
  return end > whole ? end : 0;
}

// A program is a contract, so it may hold nothing that makes an editor show it otherwise than it runs: control
// characters, Unicode's other line breaks, and its marks that reorder text.
bool Deceives(std::string_view text) {
  const auto byte = [&](std::size_t index) { return index < text.size() ? static_cast<std::uint8_t>(text[index]) : 0; };
  if (byte(0) < 0x20) return text[0] != '\n' && text[0] != '\t';
  if (byte(0) == 0xc2) return byte(1) == 0x85;
  return byte(0) == 0xe2 && ((byte(1) == 0x80 && byte(2) >= 0xa8 && byte(2) <= 0xae) ||
                             (byte(1) == 0x81 && byte(2) >= 0xa6 && byte(2) <= 0xa9));
}

class Lexer {
 public:
  explicit Lexer(const SourceText& source) : source_(source), rest_(source.text) {}

  std::vector<Token> Run() && {
    RefuseHiddenCharacters(source_);
    while (!rest_.empty()) Step();
    if (!open_.empty()) source_.Fail(open_.back(), "this bracket is never closed");
    Emit(Token::Kind::kEnd, 0);
    return std::move(tokens_);
  }

 private:
  Place Here() const { return {line_, static_cast<std::uint32_t>(source_.text.size() - rest_.size())}; }

  void Emit(Token::Kind kind, std::size_t size) {
    tokens_.push_back({kind, Here(), rest_.substr(0, size)});
    rest_.remove_prefix(size);
  }

  void Step() {
    const char c = rest_[0];
    if ((c == '\n' && open_.empty()) || c == ';') {
      Emit(Token::Kind::kBreak, 1);
    } else if (c == ' ' || c == '\t' || c == '\n' || rest_.starts_with(kNoBreakSpace)) {
      rest_.remove_prefix(rest_.starts_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
    } else if (c == '#') {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (c == '"') {
      String();
    } else if (IsWordCharacter(c)) {
      WordOrNumber();
    } else {
      Symbol();
    }
    if (c == '\n') ++line_;
  }

  void String() {
    const std::size_t end = rest_.find_first_of("\"\n", 1);
    if (end == std::string_view::npos || rest_[end] != '"')
      source_.Fail(Here(), "this string has no closing \" on its line");
    Emit(Token::Kind::kString, end + 1);
    tokens_.back().text = tokens_.back().text.substr(1, end - 1);
  }

  void WordOrNumber() {
    const std::size_t size = std::ranges::find_if_not(rest_, IsWordCharacter) - rest_.begin();
    const bool is_number = IsDigit(rest_[0]) && (tokens_.empty() || tokens_.back().text != ".");
    if (is_number) RefuseDate();
    if (const std::size_t whole = is_number ? FloatSize(rest_) : 0; whole >= size)
      return Emit(Token::Kind::kFloat, whole);
    if (!is_number && size > kMaxNameLength)
      source_.Fail(Here(), fmt::format("a name has at most {} characters", kMaxNameLength));
    Emit(is_number ? Token::Kind::kNumber : Token::Kind::kWord, size);
  }

  // It would be read as a difference or a quotient.
  void RefuseDate() const {
    const std::string_view text =
        rest_.substr(0, rest_.substr(0, sizeof("2026-03-01")).find_first_not_of("0123456789-/"));
    const std::vector<std::string_view> parts = Split(text, '/');
    const bool has_slashes = text.size() <= 10 && parts.size() == 3 && parts[2].size() == 4 && parts[0].size() <= 2;
    const std::optional<std::int64_t> days = ParseDate(text);
    if (!days && !has_slashes) return;
    source_.Fail(
        Here(),
        fmt::format("a program has no dates; use a public input with format date, or write the days since 1970{}",
                    days ? fmt::format(", which are {}", *days) : ""));
  }

  void Symbol() {
    for (const auto& [written, hint] : kHints) {
      if (rest_.starts_with(written)) source_.Fail(Here(), hint);
    }
    const auto* symbol = std::ranges::find_if(kSymbols, [&](std::string_view each) { return rest_.starts_with(each); });
    if (symbol == kSymbols.end()) {
      source_.Fail(Here(),
                   rest_[0] == '!'
                       ? "write 'not' instead of '!'"
                       : "this character has no meaning here; outside comments and strings, a program is ASCII");
    }
    if (*symbol == "(" || *symbol == "[") open_.push_back(Here());
    if ((*symbol == ")" || *symbol == "]") && !open_.empty()) open_.pop_back();
    Emit(Token::Kind::kSymbol, symbol->size());
  }

  const SourceText& source_;
  std::string_view rest_;
  std::uint32_t line_ = 1;
  std::vector<Place> open_;
  std::vector<Token> tokens_;
};

}  // namespace

std::string SourceText::Describe(Place place, std::string_view message) const {
  constexpr std::size_t kMostBefore = 80;
  const std::size_t start = place.offset == 0 ? 0 : text.rfind('\n', place.offset - 1) + 1;
  std::string line = text.substr(start, text.find('\n', start) - start);
  std::ranges::replace(line, '\t', ' ');
  const std::size_t column = place.offset - start;
  const std::size_t first = column - std::min(column, kMostBefore);
  const std::string before = (first > 0 ? "..." : "") + Printable(line.substr(first, column - first), kMostBefore);
  const std::string number = std::to_string(place.line);
  return fmt::format("{}:{}:{}: {}\n {} | {}{}\n {:{}} | {}^", Printable(file, 200), number, column + 1, message,
                     number, before, Printable(line.substr(column)), "", number.size(),
                     std::string(before.size(), ' '));
}

void RefuseHiddenCharacters(const SourceText& source) {
  const std::string_view text = source.text;
  for (Place place{1, 0}; place.offset < text.size(); place.line += text[place.offset++] == '\n' ? 1 : 0) {
    if (Deceives(text.substr(place.offset)))
      source.Fail(place, "this invisible character could hide part of the program; remove it");
  }
}

std::optional<std::string_view> NearestWord(std::string_view word, const std::vector<std::string_view>& known) {
  const auto nearest =
      std::ranges::min_element(known, {}, [&](std::string_view each) { return SpellingDistance(word, each); });
  if (nearest == known.end() || SpellingDistance(word, *nearest) > std::min<std::size_t>(word.size() / 2, 3))
    return std::nullopt;
  return *nearest;
}

std::string DidYouMean(std::string_view word, const std::vector<std::string_view>& known) {
  const std::optional<std::string_view> nearest = NearestWord(word, known);
  return nearest ? fmt::format("; did you mean '{}'?", Printable(*nearest)) : "";
}

std::vector<Token> Tokenise(const SourceText& source) { return Lexer(source).Run(); }

}  // namespace duet
