#include "engine/values/text_checks.h"

#include <algorithm>

#include "engine/base/ascii.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/text_hash.h"

namespace duet {
namespace {

// Removes them from the start, and returns how many there were.
std::size_t SkipDigits(std::string_view& text) {
  const auto count =
      static_cast<std::size_t>(std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; }) - text.begin());
  text.remove_prefix(count);
  return count;
}

// Like 1001.0, 1001,0 or 1001.00.
bool IsWholeFloat(std::string_view text) {
  return SkipDigits(text) > 0 && (text == ".0" || text == ",0" || text == ".00" || text == ",00");
}

// As a spreadsheet shows a long number: 1.23E+15.
bool IsInExponentForm(std::string_view text) {
  if (SkipDigits(text) != 1) return false;
  if (text.starts_with('.') || text.starts_with(',')) {
    text.remove_prefix(1);
    SkipDigits(text);
  }
  if (!text.starts_with("E+") && !text.starts_with("e+")) return false;
  text.remove_prefix(2);
  return SkipDigits(text) == 2 && text.empty();
}

// Whether an ignorable character is part of the spelling of what comes before it.
bool IsPartOfSpelling(std::int32_t point, std::int32_t before) {
  const auto within = [](std::int32_t each, std::int32_t first, std::int32_t last) {
    return each >= first && each <= last;
  };
  const bool chooses_shape =
      within(point, 0xfe00, 0xfe0f) || within(point, 0xe0100, 0xe01ef) || within(point, 0x180b, 0x180f);
  if (chooses_shape) return true;
  // The scripts that have joiners start with Arabic, and emoji come after them.
  if (point == 0x200c || point == 0x200d) return before >= 0x600;
  // Thai, Lao, Tibetan, Burmese and Khmer divide their words with it.
  if (point == 0x200b) return within(before, 0xe00, 0x109f) || within(before, 0x1780, 0x17ff);
  // The flag of a region is a black flag and then tags.
  return within(point, 0xe0020, 0xe007f) && (before == 0x1f3f4 || within(before, 0xe0020, 0xe007e));
}

bool HasInvisibleCharacter(std::string_view text, bool caseless) {
  if (ascii::IsPrintable(text)) return false;
  for (std::int32_t before = 0, point = 0; (point = TakeCharacter(text)) >= 0; before = point) {
    // Line breaks can be seen, and so can the wide space of Chinese and Japanese.
    if (point == ' ' || point == '\n' || point == '\r' || point == 0x2028 || point == 0x2029 || point == 0x3000)
      continue;
    if (point < ' ' || (point >= 0x7f && point < 0xa0)) return true;
    if (!caseless && (IsWhiteSpace(point) || (IsIgnorable(point) && !IsPartOfSpelling(point, before)))) return true;
  }
  return false;
}

std::string_view WhyTextIsDoubtful(std::string_view text, bool caseless) {
  if (IsWholeFloat(text))
    return "looks like an id that was saved as a float, so it differs from the same id without .0";
  if (IsInExponentForm(text)) return "looks like a long id that a spreadsheet has rounded, so its last digits are lost";
  if (HasInvisibleCharacter(text, caseless) && !IsPadding(text))
    return "has an invisible character, so it differs from text that looks the same";
  return "";
}

}  // namespace

bool IsPadding(std::string_view text) {
  if (!text.starts_with('\0')) return false;
  const std::size_t space = text.find(' ');
  if (space == std::string_view::npos || text.find('\0', 1) != std::string_view::npos) return false;
  text.remove_prefix(space + 1);
  return SkipDigits(text) > 0 && text.empty();
}

void CheckTextIsMeant(std::string_view text, bool caseless, std::string_view input) {
  const std::string_view why = WhyTextIsDoubtful(TrimWhiteSpace(text), caseless);
  if (why.empty()) return;
  throw BadInput("{}; correct it, or if it is meant, add --as-written {} (in the API, as_written)", why,
                 Printable(input));
}

}  // namespace duet
