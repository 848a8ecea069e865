#include "engine/relational/scalar_checks.h"

#include <algorithm>

#include "engine/ir/rounding.h"

namespace duet::relational {

Bounds RangeOf(SqlType type) {
  // PostgreSQL's days run from 4714 BC to AD 5874897. Its timestamps end 30 years later than 64 bits do here.
  constexpr std::int64_t kFirstDay = -2'440'588;
  constexpr std::int64_t kLastDay = 2'145'042'905;
  constexpr std::int64_t kFirstMicrosecond = kFirstDay * 86'400'000'000;
  switch (type.kind) {
    case SqlType::Kind::kSmallint:
      return Bounds::Of(Signed(16));
    case SqlType::Kind::kInteger:
      return Bounds::Of(Signed(32));
    case SqlType::Kind::kBigint:
    case SqlType::Kind::kInterval:
      return Bounds::Of(Signed(64));
    case SqlType::Kind::kNumeric:
      if (type.precision == 0) return Bounds::Of(Signed(kMaxNumericBits));
      return {1 - PowerOfTen(type.precision), PowerOfTen(type.precision) - 1};
    case SqlType::Kind::kDate:
      return {kFirstDay, kLastDay};
    case SqlType::Kind::kTimestamp:
    case SqlType::Kind::kTimestampTz:
      return {kFirstMicrosecond, Bounds::Of(Signed(64)).high};
    default:
      throw InternalError("{} has no range", type.name());
  }
}

void Checks::Raise(Mark mark, NodeId flag) {
  if (may_raise_) marks_.Add(builder_.graph(), mark, flag);
}

void Checks::RaiseIfZero(NodeId divisor) {
  Raise(Mark::kDivisionByZero, builder_.Compare(Op::kEqual, divisor, builder_.ZeroLike(divisor)));
}

// Builder::Within would not do. Other expressions may read the same node, in rows where this one's mark is dropped.
NodeId Checks::Fitted(NodeId value, SqlType type) {
  const Bounds range = RangeOf(type);
  const Bounds known = builder_.BoundsOf(value);
  if (known.IsWithin(range)) return value;
  if (Bounds::Of(range.type()).IsWithin(range)) {
    Raise(Mark::kOverflow, builder_.graph().Overflows(value, range.type()));
  } else {
    Raise(Mark::kOverflow, builder_.Or(builder_.Compare(Op::kLess, value, builder_.Integer(range.low)),
                                       builder_.Compare(Op::kLess, builder_.Integer(range.high), value)));
  }
  const Bounds fitting{std::clamp(known.low, range.low, range.high), std::clamp(known.high, range.low, range.high)};
  return builder_.Cast(value, fitting.type());
}

}  // namespace duet::relational
