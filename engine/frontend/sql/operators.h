// PostgreSQL's operators, and how it picks one for its operands' types.
#pragma once

#include "engine/frontend/sql/term.h"

namespace duet::sql {

inline constexpr std::string_view kNotDistinctFrom = "IS NOT DISTINCT FROM";

bool IsComparison(std::string_view name);
// `name` is one of those comparisons, or kNotDistinctFrom.
Expression Compare(std::string_view name, Term left, Term right, Place place);
// Of two rows, which may have one column each.
Expression CompareRows(std::string_view name, const Terms& left, const Terms& right, Place place);
// The comparison that is true where this one is false.
std::string_view OppositeOf(std::string_view name);

// + - * / and %. An operand or the result may be an interval with months.
Term Calculate(std::string_view name, Term left, Term right, Place place);
Term Negative(const Term& term, Place place);
// Fails if the term is an interval with months.
void RefuseMonths(const Term& term);

}  // namespace duet::sql
