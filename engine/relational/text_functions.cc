#include "engine/relational/text_functions.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/base/ascii.h"
#include "engine/values/text_hash.h"

namespace duet::relational {
namespace {

constexpr char kAnyCharacter = '\xff';
constexpr std::size_t kNowhere = std::string_view::npos;

bool ContinuesCharacter(char byte) { return (byte & 0xc0) == 0x80; }

// The bytes of the first characters, or of all if there are fewer.
std::size_t BytesOfFirst(std::string_view text, std::int64_t characters) {
  std::size_t at = 0;
  for (; characters > 0 && at < text.size(); --characters) {
    for (++at; at < text.size() && ContinuesCharacter(text[at]);) ++at;
  }
  return at;
}

std::size_t BytesOfLast(std::string_view text, std::int64_t characters) {
  std::size_t at = text.size();
  for (; characters > 0 && at > 0; --characters) {
    for (--at; at > 0 && ContinuesCharacter(text[at]);) --at;
  }
  return text.size() - at;
}

std::int32_t InCase(std::int32_t point, LetterCase to) {
  // The library maps the sharp s to its capital, which Unicode does not.
  constexpr std::int32_t kSharpS = 0xdf;
  if (to == LetterCase::kLower) return utf8proc_tolower(point);
  return point == kSharpS ? point : utf8proc_toupper(point);
}

// The bytes that a part of a pattern takes from the start of the text, or kNowhere.
std::size_t MatchAtStart(std::string_view text, std::string_view part) {
  std::size_t at = 0;
  for (const char wanted : part) {
    if (at == text.size() || (wanted != kAnyCharacter && wanted != text[at])) return kNowhere;
    at += wanted == kAnyCharacter ? BytesOfFirst(text.substr(at), 1) : 1;
  }
  return at;
}

// Where the first match of the part ends, or kNowhere. A later match would leave less text for the other parts.
std::size_t EndOfFirstMatch(std::string_view text, std::string_view part) {
  const std::string_view literal = part.substr(0, part.find(kAnyCharacter));
  for (std::size_t at = 0; text.size() - at >= part.size(); at += BytesOfFirst(text.substr(at), 1)) {
    const std::size_t skipped = FindInText(text.substr(at), literal);
    if (skipped == kNowhere) break;
    at += skipped;
    if (const std::size_t taken = MatchAtStart(text.substr(at), part); taken != kNowhere) return at + taken;
  }
  return kNowhere;
}

}  // namespace

std::int64_t LengthOfText(std::string_view text) { return static_cast<std::int64_t>(CharactersInUtf8(text)); }

std::string_view LeftOfText(std::string_view text, std::int64_t count) {
  return text.substr(0, count >= 0 ? BytesOfFirst(text, count) : text.size() - BytesOfLast(text, -count));
}

std::string_view RightOfText(std::string_view text, std::int64_t count) {
  return text.substr(count >= 0 ? text.size() - BytesOfLast(text, count) : BytesOfFirst(text, -count));
}

std::string_view SubstringOfText(std::string_view text, std::int64_t start, std::optional<std::int64_t> length) {
  text.remove_prefix(BytesOfFirst(text, start - 1));
  return length ? text.substr(0, BytesOfFirst(text, *length + std::min<std::int64_t>(start - 1, 0))) : text;
}

std::string_view TrimStartOfText(std::string_view text, std::string_view characters) {
  while (!text.empty() && characters.find(LeftOfText(text, 1)) != kNowhere) text = RightOfText(text, -1);
  return text;
}

std::string_view TrimEndOfText(std::string_view text, std::string_view characters) {
  while (!text.empty() && characters.find(RightOfText(text, 1)) != kNowhere) text = LeftOfText(text, -1);
  return text;
}

std::size_t FindInText(std::string_view text, std::string_view part) {
  // The C library prepares a table for each search, which a short text does not repay.
  constexpr std::size_t kShortText = 256;
  if (text.size() <= kShortText || part.empty()) return text.find(part);
  const void* const found = memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? kNowhere : static_cast<const char*>(found) - text.data();
}

std::int64_t PositionInText(std::string_view text, std::string_view part) {
  const std::size_t at = FindInText(text, part);
  return at == kNowhere ? 0 : 1 + LengthOfText(text.substr(0, at));
}

void AppendInCase(std::string_view text, LetterCase to, SecretVector<char>& result) {
  if (ascii::IsPrintable(text)) {
    result.insert(result.end(), text.begin(), text.end());
    const char first = to == LetterCase::kLower ? 'A' : 'a';
    for (char& c : std::span(result).last(text.size()))
      c = static_cast<char>(c ^ (static_cast<std::uint8_t>(c - first) < 26 ? 0x20 : 0));
    return;
  }
  for (std::int32_t point = 0; (point = TakeCharacter(text)) >= 0;) {
    std::array<std::uint8_t, 4> encoded{};
    result.insert(result.end(), encoded.begin(),
                  encoded.begin() + utf8proc_encode_char(InCase(point, to), encoded.data()));
  }
}

bool LikePattern::Parse(std::string_view pattern, std::string_view escape, bool is_caseless) {
  is_caseless_ = is_caseless;
  parts_.clear();
  starts_.assign(1, 0);
  const auto take = [&] { return LeftOfText(std::exchange(pattern, RightOfText(pattern, -1)), 1); };
  while (!pattern.empty()) {
    std::string_view character = take();
    const bool is_escaped = character == escape;
    if (is_escaped && pattern.empty()) return false;
    if (is_escaped) character = take();
    if (!is_escaped && character == "%") {
      starts_.push_back(parts_.size());
    } else if (!is_escaped && character == "_") {
      parts_.push_back(kAnyCharacter);
    } else if (is_caseless) {
      AppendInCase(character, LetterCase::kLower, parts_);
    } else {
      parts_.insert(parts_.end(), character.begin(), character.end());
    }
  }
  starts_.push_back(parts_.size());
  return true;
}

bool LikePattern::Matches(std::string_view text) {
  if (is_caseless_) {
    lowered_.clear();
    AppendInCase(text, LetterCase::kLower, lowered_);
    text = {lowered_.data(), lowered_.size()};
  }
  const std::size_t last = starts_.size() - 2;
  std::size_t taken = MatchAtStart(text, Part(0));
  if (last == 0) return taken == text.size();
  for (std::size_t part = 1; taken != kNowhere; ++part) {
    text.remove_prefix(taken);
    if (part == last) return MatchAtStart(RightOfText(text, LengthOfText(Part(last))), Part(last)) != kNowhere;
    taken = EndOfFirstMatch(text, Part(part));
  }
  return false;
}

}  // namespace duet::relational
