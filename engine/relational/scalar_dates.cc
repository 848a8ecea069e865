#include "engine/relational/scalar_dates.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "engine/relational/scalar_numbers.h"

namespace duet::relational {
namespace {

constexpr std::int64_t kMicrosecondsInSecond = 1'000'000;
constexpr std::int64_t kMicrosecondsInMinute = 60 * kMicrosecondsInSecond;
constexpr std::int64_t kMicrosecondsInHour = 60 * kMicrosecondsInMinute;
// The arithmetic counts from 1 March of the year 0, so that a leap day ends its year.
constexpr std::int64_t kDaysBefore1970 = 719'468;

struct TimeUnit {
  std::string_view name;
  std::int64_t size;
};

constexpr auto kUnitsInMicroseconds = std::to_array<TimeUnit>({{"microsecond", 1},
                                                               {"millisecond", 1'000},
                                                               {"second", kMicrosecondsInSecond},
                                                               {"minute", kMicrosecondsInMinute},
                                                               {"hour", kMicrosecondsInHour},
                                                               {"day", kMicrosecondsInDay}});
// The first of each began with the year 1.
constexpr auto kUnitsInYears = std::to_array<TimeUnit>({{"year", 1}, {"century", 100}, {"millennium", 1'000}});

std::optional<std::int64_t> SizeOfUnit(std::span<const TimeUnit> units, std::string_view name) {
  const auto found = std::ranges::find(units, name, &TimeUnit::name);
  return found != units.end() ? std::optional(found->size) : std::nullopt;
}

// An integer whose arithmetic never wraps, and whose division goes down. C++ leaves the order of an operator's operands
// open, and both daemons must make their nodes in one order. So only one operand is ever computed in place.
class Whole {
 public:
  Whole(Builder& builder, NodeId node) : builder_(&builder), node_(node) {}

  NodeId node() const { return node_; }
  Whole operator+(const Whole& y) const { return With(builder_->Exact(Op::kAdd, node_, y.node_)); }
  Whole operator-(const Whole& y) const { return With(builder_->Exact(Op::kSubtract, node_, y.node_)); }
  Whole operator+(const mpz_class& y) const { return *this + With(builder_->Integer(y)); }
  Whole operator-(const mpz_class& y) const { return *this - With(builder_->Integer(y)); }
  Whole operator*(const mpz_class& y) const {
    return With(builder_->Exact(Op::kMultiply, node_, builder_->Integer(y)));
  }
  Whole operator/(const mpz_class& y) const { return With(FloorDivided(*builder_, node_, y)); }
  Whole operator%(const mpz_class& y) const { return (*this - *this / y * y).Within(0, y - 1); }

  Whole Within(const mpz_class& low, const mpz_class& high) const { return With(builder_->Within(node_, {low, high})); }
  // One where it is less, and zero elsewhere.
  Whole IsBelow(const mpz_class& y) const {
    return With(builder_->Cast(builder_->Compare(Op::kLess, node_, builder_->Integer(y)), Unsigned(1)));
  }
  Whole AtMost(const Whole& y) const {
    return With(builder_->Select(builder_->Compare(Op::kLess, node_, y.node_), node_, y.node_));
  }

 private:
  Whole With(NodeId node) const { return {*builder_, node}; }

  Builder* builder_;
  NodeId node_;
};

struct CivilDate {
  Whole year;   // The year 0 is 1 BC.
  Whole month;  // This and the next count from 0.
  Whole day;

  Whole months() const { return year * 12 + month; }
};

CivilDate CivilDateOf(const Whole& days) {
  const Whole quarter_days = (days + kDaysBefore1970) * 4 + 3;
  const Whole century = quarter_days / 146'097;
  const Whole in_century = (quarter_days - century * 146'097).Within(0, 146'096) / 4 * 4 + 3;
  const Whole year_of_century = in_century / 1'461;
  const Whole fifth_days = in_century % 1'461 / 4 * 5 + 2;
  const Whole since_january = fifth_days / 153 + 2;
  const Whole is_next_year = since_january.IsBelow(12) * -1 + 1;
  return {.year = century * 100 + year_of_century + is_next_year,
          .month = (since_january - is_next_year * 12).Within(0, 11),
          .day = fifth_days % 153 / 5};
}

// `months` counts from January of the year 0.
Whole FirstDayOfMonth(const Whole& months) {
  const Whole since_march = months - 2;
  const Whole year = since_march / 12;
  const Whole month = (since_march - year * 12).Within(0, 11);
  const Whole century = year / 100;
  const Whole leap_centuries = century / 4;
  const Whole in_year = (month * 153 + 2) / 5;
  return year * 1'461 / 4 - century + leap_centuries + in_year - kDaysBefore1970;
}

Whole DaysOf(Builder& builder, const Operand& time) {
  const Whole units(builder, time.node);
  return time.type.is_timestamp() ? units / kMicrosecondsInDay : units;
}

Whole TimeOfDay(Builder& builder, const Operand& time, const Whole& days) {
  if (!time.type.is_timestamp()) return {builder, builder.Integer(0)};
  return (Whole(builder, time.node) - days * kMicrosecondsInDay).Within(0, kMicrosecondsInDay - 1);
}

Whole DaysSinceMonday(const Whole& days) { return (days + 3) % 7; }

// There is no year, century or millennium 0.
Whole SkippingZero(const Whole& number) { return number - number.IsBelow(1); }

Whole FieldOfDay(const Whole& days, std::string_view field) {
  if (field == "dow") return (days + 4) % 7;
  if (field == "isodow") return DaysSinceMonday(days) + 1;
  if (field == "week" || field == "isoyear") {
    // A week belongs to the year of its Thursday.
    const Whole thursday = days - DaysSinceMonday(days) + 3;
    return field == "week" ? (FieldOfDay(thursday, "doy") + 6) / 7 : FieldOfDay(thursday, "year");
  }
  const CivilDate date = CivilDateOf(days);
  if (field == "day") return date.day + 1;
  if (field == "month") return date.month + 1;
  if (field == "quarter") return date.month / 3 + 1;
  if (field == "doy") return (days - FirstDayOfMonth(date.year * 12)).Within(0, 365) + 1;
  if (field == "decade") return date.year / 10;
  if (const auto years = SizeOfUnit(kUnitsInYears, field)) return SkippingZero((date.year + (*years - 1)) / *years);
  throw InternalError("a date has no field {}", field);
}

// Of a time of day or an interval, whose sign each field has.
std::optional<Operand> FieldOfClock(Builder& builder, NodeId microseconds, std::string_view field) {
  const auto part = [&](std::int64_t whole, std::int64_t unit, std::uint32_t scale) {
    const NodeId units = TruncatedQuotient(builder, microseconds, builder.Integer(unit));
    return Operand{RemainderOf(builder, units, builder.Integer(whole / unit)), NumericType(scale)};
  };
  if (field == "hour") return part(kMicrosecondsInDay, kMicrosecondsInHour, 0);
  if (field == "minute") return part(kMicrosecondsInHour, kMicrosecondsInMinute, 0);
  if (field == "second") return part(kMicrosecondsInMinute, 1, 6);
  if (field == "millisecond") return part(kMicrosecondsInMinute, 1, 3);
  if (field == "microsecond") return part(kMicrosecondsInMinute, 1, 0);
  return std::nullopt;
}

Whole FirstDayOf(const Whole& days, std::string_view field) {
  if (field == "week") return days - DaysSinceMonday(days);
  const CivilDate date = CivilDateOf(days);
  if (field == "month") return days - date.day;
  if (field == "quarter") return FirstDayOfMonth(date.months() / 3 * 3);
  if (field == "decade") return FirstDayOfMonth(date.year / 10 * 120);
  if (const auto years = SizeOfUnit(kUnitsInYears, field))
    return FirstDayOfMonth(((date.year - 1) / *years * *years + 1) * 12);
  throw InternalError("a date has no field {}", field);
}

// As a date or a timestamp.
NodeId MidnightAs(Checks& checks, const Whole& days, SqlType type) {
  return checks.Fitted((type.is_timestamp() ? days * kMicrosecondsInDay : days).node(), type);
}

}  // namespace

NodeId ConvertTime(Checks& checks, const Operand& time, SqlType type) {
  if (time.type.is_timestamp() == type.is_timestamp()) return time.node;
  const Whole days = DaysOf(checks.builder(), time);
  return type.is_timestamp() ? MidnightAs(checks, days, type) : days.node();
}

NodeId WithMonthsAdded(Checks& checks, const Operand& time, const mpz_class& months, SqlType type) {
  const Whole days = DaysOf(checks.builder(), time);
  const Whole time_of_day = TimeOfDay(checks.builder(), time, days);
  const CivilDate date = CivilDateOf(days);
  const Whole month = date.months() + months;
  const Whole last_day = FirstDayOfMonth(month + 1) - 1;
  const Whole day = (FirstDayOfMonth(month) + date.day).AtMost(last_day);
  return checks.Fitted((type.is_timestamp() ? day * kMicrosecondsInDay + time_of_day : day).node(), type);
}

Operand Extracted(Builder& builder, const Operand& time, std::string_view field) {
  if (field == "epoch") {
    if (time.type.kind != SqlType::Kind::kDate) return {time.node, NumericType(kTimestampPlaces)};
    return {(Whole(builder, time.node) * (kMicrosecondsInDay / kMicrosecondsInSecond)).node(), NumericType(0)};
  }
  if (time.type.kind == SqlType::Kind::kInterval) {
    if (const std::optional<Operand> part = FieldOfClock(builder, time.node, field)) return *part;
    if (field != "day") throw InternalError("an interval has no field {}", field);
    return {TruncatedQuotient(builder, time.node, builder.Integer(kMicrosecondsInDay)), NumericType(0)};
  }
  const Whole days = DaysOf(builder, time);
  if (const std::optional<Operand> part = FieldOfClock(builder, TimeOfDay(builder, time, days).node(), field))
    return *part;
  return {FieldOfDay(days, field).node(), NumericType(0)};
}

NodeId TruncatedTo(Checks& checks, const Operand& time, std::string_view field, SqlType type) {
  Builder& builder = checks.builder();
  const std::optional<std::int64_t> size = SizeOfUnit(kUnitsInMicroseconds, field);
  if (time.type.kind == SqlType::Kind::kInterval) {
    const NodeId unit = builder.Integer(size.value());
    return builder.Exact(Op::kMultiply, TruncatedQuotient(builder, time.node, unit), unit);
  }
  if (size && time.type.is_timestamp() && type.is_timestamp())
    return (Whole(builder, time.node) / *size * *size).node();
  const Whole days = DaysOf(builder, time);
  return MidnightAs(checks, size ? days : FirstDayOf(days, field), type);
}

}  // namespace duet::relational
