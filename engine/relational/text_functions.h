// PostgreSQL's functions on texts, which are UTF-8. Places and lengths count code points.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/base/secret.h"

namespace duet::relational {

enum class LetterCase : std::uint8_t { kLower, kUpper };

std::int64_t LengthOfText(std::string_view text);
// These two take any count. A negative one leaves out that many characters at the other end.
std::string_view LeftOfText(std::string_view text, std::int64_t count);
std::string_view RightOfText(std::string_view text, std::int64_t count);
// The first character has place 1. The length is not negative.
std::string_view SubstringOfText(std::string_view text, std::int64_t start, std::optional<std::int64_t> length);
std::string_view TrimStartOfText(std::string_view text, std::string_view characters);
std::string_view TrimEndOfText(std::string_view text, std::string_view characters);
// In bytes, and in a time that is linear in the two sizes. It is npos if the text does not have that part.
std::size_t FindInText(std::string_view text, std::string_view part);
// From 1, or 0 if it is not there.
std::int64_t PositionInText(std::string_view text, std::string_view part);
// By Unicode's simple mappings, which change each character alone into one character.
void AppendInCase(std::string_view text, LetterCase to, SecretVector<char>& result);

// A match takes at most the product of the text's length and the pattern's, and their sum if the pattern has no `_`.
class LikePattern {
 public:
  // `escape` is one character or none. Returns false if the pattern ends with it.
  bool Parse(std::string_view pattern, std::string_view escape, bool is_caseless);
  bool Matches(std::string_view text);

 private:
  std::string_view Part(std::size_t index) const {
    return {parts_.data() + starts_[index], starts_[index + 1] - starts_[index]};
  }

  bool is_caseless_ = false;
  // What lies before, between and after the `%`, without escapes. A byte that UTF-8 never has stands for `_`.
  SecretVector<char> parts_;
  SecretVector<std::size_t> starts_;
  SecretVector<char> lowered_;
};

}  // namespace duet::relational
