#include "engine/frontend/duet/public_numbers.h"

namespace duet::language {

bool PublicNumbers::Condition(const Value& value, Place place, std::string_view hint) {
  types_.NeedBool(value, place, "a condition");
  if (types_.RowsOf(value)) hint = "use any or all, or choose row by row with select";
  return NumberOf(value, place, "the condition", hint) != 0;
}

mpz_class PublicNumbers::Bound(const Value& value, Place place, std::string_view what) {
  types_.NeedInteger(value, place, what);
  return NumberOf(value, place, what, "use a number, a length or a public input");
}

std::uint64_t PublicNumbers::Length(const Value& value, Place place) {
  types_.NeedInteger(value, place, "a length");
  const mpz_class length = NumberOf(value, place, "a length", "use a number, another length or a public input");
  if ((length < 0 || length > kMaxRows) && !value.is_stand_in)
    errors_.Fail(place, fmt::format("a length is from 0 to {}, and this is {}", kMaxRows, Shortened(length)));
  return pass_.RowsFor(length);
}

std::uint64_t PublicNumbers::Row(const Value& index, Place place, std::uint64_t rows) {
  types_.NeedInteger(index, place, "an index");
  const mpz_class row = NumberOf(index, place, "the index",
                                 "to assign by a secret, update every row with select(iota(n) == index, new, old)");
  return pass_.RowAt(row, rows, place);
}

mpz_class PublicNumbers::NumberOf(const Value& value, Place place, std::string_view what, std::string_view hint) {
  if (value.exact) return *value.exact;
  scales_.NeedWhole(value, place, what);
  if (types_.RowsOf(value))
    errors_.Fail(place,
                 fmt::format("{} must be a single value, and this is {}; {}", what, types_.Describe(value), hint));
  const NodeId node = conversions_.Settled(value, place);
  if (!pass_.CountsAsPublic(value, graph_[node].owner))
    errors_.Fail(place, fmt::format("{} must be public, and this is secret; {}", what, hint));
  return pass_.NumberOf(node, place, what);
}

}  // namespace duet::language
