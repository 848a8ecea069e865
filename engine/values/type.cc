#include "engine/values/type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "engine/base/text.h"

namespace duet {
namespace {

constexpr auto kKindPrefixes = std::to_array<std::pair<TypeKind, std::string_view>>(
    {{TypeKind::kBits, "bits"}, {TypeKind::kUnsigned, "u"}, {TypeKind::kSigned, "i"}});

// The 2 of "decimal(2)".
std::optional<std::uint64_t> NumberInBrackets(std::string_view text, std::string_view opening) {
  if (!text.starts_with(opening) || !text.ends_with(')')) return std::nullopt;
  return ParseUnsigned(text.substr(opening.size(), text.size() - opening.size() - 1));
}

}  // namespace

std::string Type::name() const {
  for (const auto& [each, prefix] : kKindPrefixes) {
    if (each == kind) return fmt::format("{}{}", prefix, width);
  }
  if (is_spelling()) return fmt::format("text({})", width / kBitsPerCharacter);
  if (is_field()) return *this == kFp ? "fp" : "gf128";
  if (is_float()) return fmt::format("f{}", width);
  return is_text() ? "text" : "bool";
}

std::string Type::range() const {
  if (*this == kFp) return "0 to 2^128 - 174";
  if (is_float())
    return *this == kF32 ? "0, and sizes from 1.4e-45 to 3.4e38" : "0, and sizes from 4.9e-324 to 1.8e308";
  const std::uint32_t bits = width - (is_signed() ? 1 : 0);
  if (bits >= 64) return fmt::format("{} to 2^{} - 1", is_signed() ? fmt::format("-2^{}", bits) : "0", bits);
  const std::uint64_t size = std::uint64_t{1} << bits;
  return fmt::format("{} to {}", is_signed() ? fmt::format("-{}", size) : "0", size - 1);
}

Type TypeForBoth(Type a, Type b) {
  if (a.is_field() || b.is_field()) return a.is_field() ? a : b;
  if (a.is_float() != b.is_float()) return a.is_float() ? a : b;
  if (a.is_signed() == b.is_signed()) return a.is_bool() || b.width > a.width ? b : a;
  const std::uint32_t needed = std::max(a.width + (a.is_signed() ? 0 : 1), b.width + (b.is_signed() ? 0 : 1));
  return Signed(needed <= 64 ? std::bit_ceil(needed) : std::min(needed, kMaxIntegerBits));
}

std::optional<Type> ParseType(std::string_view name) {
  for (const Type type : {kBool, kFp, kGf128, kF32, kF64, kText}) {
    if (name == type.name()) return type;
  }
  if (const auto length = NumberInBrackets(name, "text("); length && *length > 0 && *length <= kMaxCharacters)
    return Spelling(static_cast<std::uint32_t>(*length));
  for (const auto& [kind, prefix] : kKindPrefixes) {
    const auto width = name.starts_with(prefix) ? ParseUnsigned(name.substr(prefix.size())) : std::nullopt;
    if (width && *width <= std::numeric_limits<std::uint32_t>::max())
      return Type{kind, static_cast<std::uint32_t>(*width)};
  }
  return std::nullopt;
}

std::string Format::name() const {
  if (notation == Notation::kDecimal) return fmt::format("decimal({})", places);
  if (*this == kDate) return "date";
  if (*this == kCaseless) return "caseless";
  if (*this == kUuid) return "uuid";
  if (*this == kInterval) return "interval";
  if (is_timestamp()) return *this == kTimestamp ? "timestamp" : "timestamptz";
  return *this == kHex ? "hex" : "";
}

std::optional<Format> ParseFormat(std::string_view name) {
  for (const Format format : {Format{}, kHex, kDate, kCaseless, kTimestamp, kTimestampWithZone, kUuid, kInterval}) {
    if (name == format.name()) return format;
  }
  const auto places = NumberInBrackets(name, "decimal(");
  if (!places || *places > kMaxDecimalPlaces) return std::nullopt;
  return Format{Format::Notation::kDecimal, static_cast<std::uint32_t>(*places)};
}

std::string WhyFormatIsUnfit(Format format, Type type) {
  if (format == Format{}) return "";
  if (type.is_text()) return format == kCaseless ? "" : "the only format of text is caseless";
  if (type.is_spelling()) return "text is output as it was given, and takes no format";
  if (format.is_timestamp()) return type == Signed(64) ? "" : "a timestamp is an i64, which counts microseconds";
  if (format == kUuid) return type == Unsigned(128) ? "" : "a uuid is a u128";
  if (format == kInterval) return type == Signed(64) ? "" : "an interval is an i64, which counts microseconds";
  if (format == kCaseless) return "caseless is a format of text, and this is " + type.name();
  if (type.is_bool() || type.is_float()) return fmt::format("{} takes no format", type.name());
  return format == kDate && type.is_field() ? "a date is an integer, like i32" : "";
}

}  // namespace duet
