// The type of a column or an expression of a query.
#pragma once

#include <cstdint>
#include <string>

namespace duet::relational {

struct SqlType {
  enum class Kind : std::uint8_t {
    kBoolean,
    kSmallint,
    kInteger,
    kBigint,
    kNumeric,  // An integer that counts units of 10^-scale.
    kReal,
    kDouble,
    kDate,         // Days since 1970.
    kTimestamp,    // Microseconds since 1970.
    kTimestampTz,  // The same, in UTC.
    kInterval,     // Microseconds. One with months is only ever the constant of a kAddMonths.
    kUuid,
    kText,
    // These take the place of texts before a plan is lowered.
    kHash,  // It tells only whether two texts are equal.
    kBits,  // An unsigned number in the texts' order, such as a text's place in a dictionary.
  };

  Kind kind = Kind::kBoolean;
  std::uint32_t precision = 0;   // Of a numeric. With none, it holds any number.
  std::uint32_t scale = 0;       // Of a numeric.
  std::uint32_t characters = 0;  // The most that a text has, if that is known.
  bool is_padded = false;        // Of char(n), whose spaces at the end do not count.

  bool is_integer() const { return kind >= Kind::kSmallint && kind <= Kind::kBigint; }
  bool is_exact_number() const { return is_integer() || kind == Kind::kNumeric; }
  bool is_float() const { return kind == Kind::kReal || kind == Kind::kDouble; }
  bool is_timestamp() const { return kind == Kind::kTimestamp || kind == Kind::kTimestampTz; }
  bool is_text() const { return kind == Kind::kText; }
  // As PostgreSQL's users write it, such as "numeric(12, 2)".
  std::string name() const;
  bool operator==(const SqlType&) const = default;
};

inline constexpr SqlType kBooleanType{SqlType::Kind::kBoolean};
inline constexpr SqlType kIntegerType{SqlType::Kind::kInteger};
inline constexpr SqlType kBigintType{SqlType::Kind::kBigint};
inline constexpr SqlType kTextType{SqlType::Kind::kText};
constexpr SqlType NumericType(std::uint32_t scale) { return {.kind = SqlType::Kind::kNumeric, .scale = scale}; }

}  // namespace duet::relational
