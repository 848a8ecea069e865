// What a value is, and how it is written outside.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace duet {

inline constexpr std::uint32_t kMaxIntegerBits = 65'536;
inline constexpr std::uint32_t kMaxDecimalPlaces = 100;
// The greatest N in text(N).
inline constexpr std::uint32_t kMaxCharacters = 2'000;
inline constexpr std::uint32_t kBitsPerCharacter = 21;
// A timestamp counts microseconds, which makes it seconds with this many places.
inline constexpr std::uint32_t kTimestampPlaces = 6;

// Results are stored with these numbers, so they never change.
enum class TypeKind : std::uint8_t {
  kBits = 0,  // A Bristol value: unsigned, and a negative number is read as its two's complement.
  kBool = 1,
  kUnsigned = 2,
  kSigned = 3,
  kRing = 4,  // Within a plan: the bits are this side's additive share of the value.
  kPrimeField = 5,
  kBinaryField = 6,
  kFloat = 7,
  kText = 8,  // Its hash; see text_hash.h.
  kCaselessText = 9,
  kSpelling = 10,  // The characters of a text; see spelling.h.
};

struct Type {
  TypeKind kind = TypeKind::kBool;
  std::uint32_t width = 1;

  bool is_bool() const { return kind == TypeKind::kBool; }
  bool is_ring() const { return kind == TypeKind::kRing; }
  bool is_field() const { return kind == TypeKind::kPrimeField || kind == TypeKind::kBinaryField; }
  bool is_signed() const { return kind == TypeKind::kSigned; }
  bool is_float() const { return kind == TypeKind::kFloat; }
  bool is_text() const { return kind == TypeKind::kText || kind == TypeKind::kCaselessText; }
  bool is_spelling() const { return kind == TypeKind::kSpelling; }
  bool is_integer() const { return kind == TypeKind::kUnsigned || kind == TypeKind::kSigned; }
  // Whether it is bool or an integer, whose bits can be added up and taken apart.
  bool is_integral() const { return !is_field() && !is_float() && !is_text(); }
  // "bool", "u8", "i64", "f32", "text", "text(40)" for a spelling, "fp", or "bits128" for a Bristol value.
  std::string name() const;
  // "0 to 255", "-2^199 to 2^199 - 1".
  std::string range() const;
  bool operator==(const Type&) const = default;
};

inline constexpr Type kBool{};
inline constexpr Type kFp{TypeKind::kPrimeField, 128};
inline constexpr Type kGf128{TypeKind::kBinaryField, 128};
inline constexpr Type kF32{TypeKind::kFloat, 32};
inline constexpr Type kF64{TypeKind::kFloat, 64};
inline constexpr Type kText{TypeKind::kText, 128};
inline constexpr Type kCaselessText{TypeKind::kCaselessText, 128};
constexpr Type Unsigned(std::uint32_t width) { return {TypeKind::kUnsigned, width}; }
constexpr Type Signed(std::uint32_t width) { return {TypeKind::kSigned, width}; }
constexpr Type Spelling(std::uint32_t characters) { return {TypeKind::kSpelling, characters * kBitsPerCharacter}; }
// Of the number of a mark (marks.h). Two shares of a mark add up to it in this type.
inline constexpr Type kMarkType = Unsigned(2);

// The narrowest that holds every value of both.
Type TypeForBoth(Type a, Type b);

// The inverse of `name`, for any width that 32 bits hold.
std::optional<Type> ParseType(std::string_view name);

struct Format {
  enum class Notation : std::uint8_t {
    kPlain = 0,
    kHex = 1,
    kDecimal = 2,
    kDate = 3,
    kCaseless = 4,
    kTimestamp = 5,
    kTimestampWithZone = 6,
    // Only a query has these. An interval counts microseconds.
    kUuid = 7,
    kInterval = 8
  };

  Notation notation = Notation::kPlain;
  std::uint32_t places = 0;

  bool is_timestamp() const { return notation == Notation::kTimestamp || notation == Notation::kTimestampWithZone; }
  // Empty, "hex", "decimal(2)", "date", "timestamp", "timestamptz", "caseless", "uuid" or "interval".
  std::string name() const;
  bool operator==(const Format&) const = default;
};

inline constexpr Format kHex{Format::Notation::kHex};
inline constexpr Format kDate{Format::Notation::kDate};
inline constexpr Format kUuid{Format::Notation::kUuid};
inline constexpr Format kInterval{Format::Notation::kInterval};
inline constexpr Format kCaseless{Format::Notation::kCaseless};
// Since 1970-01-01 00:00:00: on a clock that names no zone, and in UTC.
inline constexpr Format kTimestamp{Format::Notation::kTimestamp, kTimestampPlaces};
inline constexpr Format kTimestampWithZone{Format::Notation::kTimestampWithZone, kTimestampPlaces};

std::optional<Format> ParseFormat(std::string_view name);
// In words, why a value of the type cannot have the format. Empty if it can.
std::string WhyFormatIsUnfit(Format format, Type type);

}  // namespace duet
