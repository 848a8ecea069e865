// The Gregorian calendar, as integer arithmetic. Every zone is UTC.
//
// Days become dates as in Neri and Schneider, Euclidean affine functions and their application to calendar algorithms,
// 2022.
#pragma once

#include <string_view>

#include "engine/relational/scalar_checks.h"

namespace duet::relational {

inline constexpr std::int64_t kMicrosecondsInDay = 86'400'000'000;

// Between dates and timestamps.
NodeId ConvertTime(Checks& checks, const Operand& time, SqlType type);
// A day that the new month lacks becomes its last.
NodeId WithMonthsAdded(Checks& checks, const Operand& time, const mpz_class& months, SqlType type);
// A numeric. An interval counts as the difference of two timestamps does, whose hours are fewer than 24.
Operand Extracted(Builder& builder, const Operand& time, std::string_view field);
NodeId TruncatedTo(Checks& checks, const Operand& time, std::string_view field, SqlType type);

}  // namespace duet::relational
