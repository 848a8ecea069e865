#include "engine/values/text_hash.h"

#include <sodium.h>
#include <utf8proc.h>

#include <algorithm>
#include <span>

#include "engine/base/ascii.h"
#include "engine/base/bytes.h"
#include "engine/base/errors.h"
#include "engine/base/secret.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

struct PointRange {
  std::int32_t first;
  std::int32_t last;
};

// These two are as in Unicode 15.0, and never change.
constexpr auto kWhiteSpace = std::to_array<PointRange>({{0x9, 0xd},
                                                        {0x20, 0x20},
                                                        {0x85, 0x85},
                                                        {0xa0, 0xa0},
                                                        {0x1680, 0x1680},
                                                        {0x2000, 0x200a},
                                                        {0x2028, 0x2029},
                                                        {0x202f, 0x202f},
                                                        {0x205f, 0x205f},
                                                        {0x3000, 0x3000}});
constexpr auto kIgnorable = std::to_array<PointRange>({{0xad, 0xad},
                                                       {0x34f, 0x34f},
                                                       {0x61c, 0x61c},
                                                       {0x115f, 0x1160},
                                                       {0x17b4, 0x17b5},
                                                       {0x180b, 0x180f},
                                                       {0x200b, 0x200f},
                                                       {0x202a, 0x202e},
                                                       {0x2060, 0x206f},
                                                       {0x3164, 0x3164},
                                                       {0xfe00, 0xfe0f},
                                                       {0xfeff, 0xfeff},
                                                       {0xffa0, 0xffa0},
                                                       {0xfff0, 0xfff8},
                                                       {0x1bca0, 0x1bca3},
                                                       {0x1d173, 0x1d17a},
                                                       {0xe0000, 0xe0fff}});
// Where Unicode adds emoji and Chinese characters, which have no case and no other forms.
constexpr auto kPictographsAndIdeographs =
    std::to_array<PointRange>({{0x1f300, 0x1faff}, {0x20000, 0x2f7ff}, {0x30000, 0x3fffd}});

constexpr int kNfd = UTF8PROC_STABLE | UTF8PROC_DECOMPOSE;
constexpr int kNfc = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
constexpr int kFoldedNfkc = kNfc | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD;

// The ranges are in order.
bool IsWithin(std::span<const PointRange> ranges, std::int32_t point) {
  const auto range = std::ranges::lower_bound(ranges, point, {}, &PointRange::last);
  return range != ranges.end() && range->first <= point;
}

bool IsAsciiText(std::string_view text) {
  return std::ranges::all_of(AsBytes(text), [](std::uint8_t byte) { return byte < 0x80; });
}

utf8proc_option_t OptionsOf(int flags) {
  return static_cast<utf8proc_option_t>(flags);  // NOLINT(*EnumCast*): flags.
}

bool NeverChanges(std::int32_t point) {
  std::int32_t folded = 0;
  return utf8proc_get_property(point)->combining_class == 0 &&
         utf8proc_decompose_char(point, &folded, 1, OptionsOf(kFoldedNfkc), nullptr) == 1 && folded == point;
}

void CheckMarks(std::string_view text) {
  std::size_t marks = 0;
  for (std::int32_t point = 0; (point = TakeCharacter(text)) >= 0;) {
    const utf8proc_category_t category = utf8proc_category(point);
    const bool folds_to_mark = point == 0xff9e || point == 0xff9f;
    marks = folds_to_mark || (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) ? marks + 1 : 0;
    if (marks > kMaxMarksInARow)
      throw BadInput("has more than the limit of {} combining marks in a row", kMaxMarksInARow);
  }
}

SecretBytes WithoutIgnorables(std::string_view text) {
  SecretBytes kept;
  kept.reserve(text.size());
  while (!text.empty()) {
    const std::string_view before = text;
    const std::int32_t point = TakeCharacter(text);
    if (point < 0) throw BadInput("is not UTF-8");
    if (!IsIgnorable(point)) kept.insert(kept.end(), before.begin(), before.end() - text.size());
  }
  return kept;
}

// The library's own allocations would not be wiped.
SecretBytes Normalised(Bytes bytes, int flags) {
  const utf8proc_option_t options = OptionsOf(flags);
  const utf8proc_ssize_t length = utf8proc_decompose(bytes.data(), std::ssize(bytes), nullptr, 0, options);
  if (length < 0) throw BadInput("is not UTF-8");
  SecretVector<utf8proc_int32_t> points(length + 1);
  utf8proc_decompose(bytes.data(), std::ssize(bytes), points.data(), length, options);
  const Bytes encoded = AsBytes(points).first(utf8proc_reencode(points.data(), length, options));
  return {encoded.begin(), encoded.end()};
}

SecretBytes NormalForm(std::string_view text, bool caseless) {
  if (text.size() > kMaxTextBytes) throw BadInput("is longer than the limit of {} bytes", kMaxTextBytes);
  if (IsAsciiText(text)) {
    SecretBytes bytes(text.begin(), text.end());
    for (std::uint8_t& c : bytes) c |= static_cast<int>(caseless && static_cast<std::uint8_t>(c - 'A') < 26) << 5;
    return bytes;
  }
  if (!caseless) {
    CheckMarks(text);
    return Normalised(AsBytes(text), kNfc);
  }
  const SecretBytes visible = WithoutIgnorables(text);
  CheckMarks(AsText(visible));
  // Folding makes a letter of the mark U+0345, so the marks are put in order first.
  return Normalised(Normalised(visible, kNfd), kFoldedNfkc);
}

}  // namespace

std::int32_t TakeCharacter(std::string_view& text) {
  std::int32_t point = 0;
  const utf8proc_ssize_t size = utf8proc_iterate(AsBytes(text).data(), std::ssize(text), &point);
  if (size <= 0) return -1;
  text.remove_prefix(size);
  return point;
}

bool IsWhiteSpace(std::int32_t point) { return (point <= ' ' || point > '~') && IsWithin(kWhiteSpace, point); }

bool IsIgnorable(std::int32_t point) { return IsWithin(kIgnorable, point); }

std::string_view TrimWhiteSpace(std::string_view text) {
  if (text.empty() || (ascii::IsVisible(text.front()) && ascii::IsVisible(text.back()))) return text;
  for (std::string_view rest = text; IsWhiteSpace(TakeCharacter(rest));) text = rest;
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && (text[last] & 0xc0) == 0x80) --last;
    std::string_view end = text.substr(last);
    if (!IsWhiteSpace(TakeCharacter(end)) || !end.empty()) break;
    text = text.substr(0, last);
  }
  return text;
}

std::size_t CharactersInUtf8(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::size_t ColumnsOnTerminal(std::string_view text) {
  if (ascii::IsPrintable(text)) return text.size();
  std::size_t columns = 0;
  for (std::int32_t point = 0; (point = TakeCharacter(text)) >= 0;) columns += utf8proc_charwidth(point);
  return columns;
}

bool IsUtf8(std::string_view text) {
  while (TakeCharacter(text) >= 0) {
  }
  return text.empty();
}

void CheckCharactersAreKnown(std::string_view text) {
  if (IsAsciiText(text)) return;
  for (std::int32_t point = 0; (point = TakeCharacter(text)) >= 0;) {
    // An older table takes a new pictograph or ideograph as it is, so a newer one must do the same or refuse it.
    if (IsWithin(kPictographsAndIdeographs, point) ? NeverChanges(point)
                                                   : utf8proc_category(point) != UTF8PROC_CATEGORY_CN)
      continue;
    throw BadInput(
        "has a character that this machine's Unicode {} does not define, so a partner might read it differently; "
        "remove the character, or install a newer libutf8proc",
        utf8proc_unicode_version());
  }
}

SecretBytes NormalText(std::string_view text, bool caseless) {
  SecretBytes normal = NormalForm(text, caseless);
  const Bytes trimmed = AsBytes(TrimWhiteSpace(AsText(normal)));
  if (trimmed.size() == normal.size()) return normal;
  return {trimmed.begin(), trimmed.end()};
}

TextHash HashNormalText(Bytes normal) {
  TextHash hash{};
  StartSodium();
  crypto_generichash(hash.data(), hash.size(), normal.data(), normal.size(), nullptr, 0);
  return hash;
}

TextHash HashText(std::string_view text, bool caseless) { return HashNormalText(NormalText(text, caseless)); }

}  // namespace duet
