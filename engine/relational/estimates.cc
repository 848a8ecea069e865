#include "engine/relational/estimates.h"

#include <algorithm>
#include <bit>

namespace duet::relational {
namespace {

// Each is for one row.
constexpr Price kPriceInTheClear = 5;
constexpr Price kPriceOfGates = 100;
constexpr Price kPriceOfMatchedKey = 600;
constexpr Price kPriceOfMatchedRow = 120;
constexpr Price kPriceOfIndexedKey = 10'000;
constexpr Price kPriceOfPayload = 25;
constexpr Price kPriceOfComparator = 200;
// A plan that can pass a bound, or a limit, is worse than any that cannot.
constexpr Price kPriceOfBound = Price{1} << 64;
constexpr Price kPriceOfLimit = Price{1} << 80;
constexpr std::uint64_t kMostRowsEstimated = std::uint64_t{1} << 31;

Price PriceOfRows(std::uint64_t rows, Owner owner) {
  return rows * (owner == Owner::kJoint ? kPriceOfGates : kPriceInTheClear);
}

Price PriceOfSorting(std::uint64_t rows, Owner keys) {
  const Price levels = std::bit_width(rows);
  return keys == Owner::kJoint ? kPriceOfComparator * rows * levels * levels / 4 : 2 * kPriceInTheClear * rows;
}

Owner OwnerOfAll(const Estimate& estimate) {
  Owner owner = estimate.validity;
  for (const auto& [column, each] : estimate.owners) owner = owner | each;
  return owner;
}

// The declared column whose every value has a value of its own at that place.
std::optional<std::size_t> ColumnThatItTells(const Table& table, std::size_t place) {
  const std::optional<Derivation>& derivation = table.columns[place].derivation;
  if (!derivation) return table.columns[place].type.is_float() ? std::nullopt : std::optional(place);
  const Form::Kind kind = derivation->form.kind;
  const bool is_whole = kind == Form::Kind::kHash || kind == Form::Kind::kCode || kind == Form::Kind::kSpelling;
  return is_whole && IsColumn(derivation->value) ? std::optional(derivation->value->column) : std::nullopt;
}

// As when the rows are moved in an order that the owner knows.
void ShareWith(Owner owner, Estimate& estimate) {
  estimate.validity = estimate.validity | owner;
  for (auto& [column, each] : estimate.owners) each = each | owner;
}

}  // namespace

std::vector<Expressions> KeysRead(const Table& table, const Scan& scan) {
  std::vector<Expressions> keys;
  for (const std::vector<std::size_t>& places : table.keys) {
    Expressions key;
    for (const std::size_t place : places) {
      const auto read = std::ranges::find(scan.reads, place, &Scan::Read::place);
      if (read != scan.reads.end()) key.push_back(read->column);
    }
    if (key.size() == places.size()) keys.push_back(std::move(key));
  }
  return keys;
}

bool IsTotal(const Expression& value, const ColumnSet& totals) {
  if (IsColumn(value)) return totals.contains(value->column);
  const auto is_total = [&](const Expression& operand) { return IsTotal(operand, totals); };
  if (value->function == Function::kCoalesce)
    return value->operands.size() == 2 && value[1] == NumberOf(0, value->type) && is_total(value[0]);
  if (value->function != Function::kCast && value->function != Function::kMultiply) return false;
  std::uint32_t scale = 0;
  for (const Expression& operand : value->operands) scale += operand->type.scale;
  return value->type == NumericType(scale) && std::ranges::any_of(value->operands, is_total);
}

Expressions ValuesOf(const std::vector<Definition>& definitions) {
  Expressions values;
  values.reserve(definitions.size());
  for (const Definition& definition : definitions) values.push_back(definition.value);
  return values;
}

const Estimate& Estimator::Of(const RelationPtr& relation) {
  if (const auto found = estimates_.find(relation); found != estimates_.end()) return found->second;
  Estimate estimate = Make(*relation);
  estimate.rows = std::clamp<std::uint64_t>(estimate.rows, 1, kMostRowsEstimated);
  if (estimate.rows == 1) estimate.dependencies.AddKey({}, false);
  return estimates_.emplace(relation, std::move(estimate)).first->second;
}

Owner Estimator::OwnerOf(const Expressions& values, const Estimate& input) {
  Owner owner = Owner::kPublic;
  for (const Expression& value : values) {
    if (!value) continue;
    if (IsColumn(value)) owner = owner | input.owners.at(value->column);
    if (value->function == Function::kScalar) owner = owner | Of(value->relation).owners.at(value->column);
    owner = owner | OwnerOf(value->operands, input);
  }
  return owner;
}

JoinMethod Estimator::MethodOf(const JoinKeys& keys, const RelationPtr& right) {
  if (Of(right).dependencies.IsKey(keys.right, keys.Strict(keys.right))) return JoinMethod::kLookup;
  return keys.right.empty() ? JoinMethod::kAllPairs : JoinMethod::kExpand;
}

std::uint64_t Estimator::PairsOf(std::uint64_t left_rows, std::uint64_t right_rows) const {
  return std::clamp<std::uint64_t>(query_.max_join_rows.value_or(left_rows + right_rows), 1, left_rows * right_rows);
}

// A party that knows enough of the keys sorts by all that it knows.
Expressions Estimator::DecidingKeys(const Expressions& keys, const Estimate& input) {
  for (const Owner party : {Owner::kParty0, Owner::kParty1}) {
    Expressions own = keys;
    std::erase_if(own, [&](const Expression& key) { return (OwnerOf({key}, input) | party) != party; });
    if (std::ranges::all_of(keys, [&](const Expression& key) { return input.dependencies.Determines(own, key); }))
      return own;
  }
  return keys;
}

// The numbers that stand for rows count down, and so never meet those of columns.
Estimate Estimator::Fresh(const Relation& relation, std::uint64_t rows, Owner owner) {
  Estimate estimate{.rows = rows, .dependencies = Dependencies(query_.text_of, next_identity_--, relation.columns)};
  for (const ColumnId column : relation.columns) estimate.owners[column] = owner;
  return estimate;
}

Estimate Estimator::Make(const Relation& relation) {
  for (const RelationPtr& input : relation.inputs) Of(input);
  if (const auto* scan = relation.As<Scan>()) return OfScan(relation, *scan);
  if (const auto* join = relation.As<Join>()) return OfJoin(relation, *join);
  if (const auto* aggregate = relation.As<Aggregate>()) return OfAggregate(relation, *aggregate);
  if (const auto* all = relation.As<Union>()) return OfUnion(relation, *all);
  const auto* rows = relation.As<Rows>();
  if (rows == nullptr) return OfOneInput(relation);
  const Owner owner = OwnerOf(ExpressionsOf(*rows), Fresh(relation, 0, Owner::kPublic));
  return Fresh(relation, rows->rows.size(), owner);
}

Estimate Estimator::OfScan(const Relation& relation, const Scan& scan) {
  const Table& table = query_.tables.at(scan.table);
  Estimate estimate = Fresh(relation, shape_.lengths.at(scan.table).value(), duet::OwnerOf(table.owner));
  for (const auto& [column, place] : scan.reads) {
    if (table.columns[place].is_not_null) estimate.dependencies.AddNotNull(column->column);
  }
  for (const Scan::Read& whole : scan.reads) {
    const std::optional<std::size_t> source = ColumnThatItTells(table, whole.place);
    for (const auto& [column, place] : scan.reads) {
      const std::optional<Derivation>& derivation = table.columns[place].derivation;
      if (source && derivation && derivation->form.kind != Form::Kind::kFirstCode &&
          derivation->value->columns == std::vector{static_cast<ColumnId>(*source)})
        estimate.dependencies.Add({whole.column->column}, {column->column});
    }
  }
  for (const Expressions& key : KeysRead(table, scan)) {
    std::vector<ColumnId> columns;
    for (const Expression& column : key) columns.push_back(column->column);
    estimate.dependencies.AddKey(columns, true);
  }
  return estimate;
}

Price Estimator::PriceOfLookup(const Relation& relation, const JoinKeys& keys) {
  const Estimate& left = Of(relation.inputs[0]);
  const Estimate& right = Of(relation.inputs[1]);
  const Owner asker = OwnerOf(keys.left, left);
  const Owner table = OwnerOfAll(right);
  const std::uint64_t rows = left.rows + right.rows;
  if ((asker | table) != Owner::kJoint) return kPriceInTheClear * rows;
  const Price scan = kPriceOfGates * left.rows * right.rows;
  if (asker != Owner::kJoint && table != Owner::kJoint) {
    if (table == duet::OwnerOf(shape_.indexer)) return std::min(scan, kPriceOfIndexedKey * left.rows);
    const auto* totals = relation.inputs[1]->As<Aggregate>();
    const Price payload = totals != nullptr ? kPriceOfPayload * totals->calls.size() * rows : 0;
    return std::min(scan, kPriceOfMatchedKey * left.rows + kPriceOfMatchedRow * right.rows + payload);
  }
  const Owner table_keys = OwnerOf(keys.right, right);
  if ((asker | table_keys) != Owner::kJoint) return std::min(scan, kPriceOfMatchedKey * rows);
  const Price merge = kPriceOfComparator * rows * std::bit_width(std::min(left.rows, right.rows));
  return std::min(scan, PriceOfSorting(left.rows, asker) + PriceOfSorting(right.rows, table_keys) + merge);
}

Estimate Estimator::OfJoin(const Relation& relation, const Join& join) {
  const JoinKeys keys(join.condition, relation.inputs[0]->columns, relation.inputs[1]->columns);
  Estimate both = Of(relation.inputs[0]);
  Estimate right = Of(relation.inputs[1]);
  const Owner matcher = OwnerOf(keys.left, both) | OwnerOf(keys.right, right) | right.validity;
  const JoinMethod method = MethodOf(keys, relation.inputs[1]);
  both.price += right.price;
  if (method != JoinMethod::kLookup) both.totals.clear();
  if (!right.totals.empty() && both.dependencies.IsKey(keys.left, keys.Strict(keys.left)))
    both.totals.merge(right.totals);
  if (method == JoinMethod::kAllPairs) {
    both.rows *= right.rows;
    both.price += PriceOfRows(both.rows, OwnerOfAll(both) | OwnerOfAll(right));
    if (both.rows > kMaxAllPairs) both.price += kPriceOfLimit;
  } else {
    both.price += PriceOfLookup(relation, keys);
    ShareWith(matcher, right);
  }
  if (method == JoinMethod::kExpand) {
    both.rows = PairsOf(both.rows, right.rows);
    ShareWith(matcher | both.validity, right);
    ShareWith(matcher | both.validity, both);
    both.price += kPriceOfBound + PriceOfSorting(both.rows, both.validity);
  }
  both.owners.insert(right.owners.begin(), right.owners.end());
  const Owner found = right.validity | OwnerOf(keys.rest, both);
  if (join.kind == Join::Kind::kInner) {
    both.validity = both.validity | found;
    for (const auto& [column, key] : LeftAliasesOf(keys)) both.owners[column] = OwnerOf({key}, both);
    both.dependencies.AddPairsWith(right.dependencies);
    both.dependencies.AddCondition(join.condition);
    return both;
  }
  for (const auto& [column, owner] : right.owners) both.owners[column] = owner | found;
  if (join.found) both.owners[join.found->column] = found;
  both.dependencies.AddPadded(right.dependencies, ColumnsMadeBy(join));
  return both;
}

Estimate Estimator::OfAggregate(const Relation& relation, const Aggregate& aggregate) {
  const Estimate& input = Of(relation.inputs[0]);
  const Expressions keys = ValuesOf(aggregate.keys);
  const Owner all = OwnerOf(ExpressionsOf(aggregate), input) | input.validity;
  const bool keeps_rows = !keys.empty() && input.dependencies.IsKey(keys);
  const Owner sorter = keeps_rows ? Owner::kPublic : OwnerOf(DecidingKeys(keys, input), input);
  std::map<ColumnId, Owner> owners;
  for (const auto& [column, value] : aggregate.keys) owners[column->column] = OwnerOf({value}, input) | sorter;
  Estimate groups = Fresh(relation, keys.empty() ? 1 : input.rows, all);
  for (const auto& [column, owner] : owners) groups.owners[column] = owner;
  groups.price = input.price + aggregate.calls.size() * PriceOfRows(input.rows, all);
  for (const AggregateCall& call : aggregate.calls) {
    const bool is_sum = call.kind == AggregateCall::Kind::kSum && call.column->type.is_exact_number();
    if (keeps_rows ? is_sum && IsTotal(call.argument, input.totals)
                   : is_sum || call.kind == AggregateCall::Kind::kCount)
      groups.totals.insert(call.column->column);
  }
  if (keys.empty()) return groups;
  if (!keeps_rows) groups.price += PriceOfSorting(input.rows, sorter) + 2 * PriceOfRows(input.rows, all);
  groups.validity = input.validity | sorter;
  const auto add_key = [&](const Expressions& values) {
    std::vector<ColumnId> key;
    for (const auto& [column, value] : aggregate.keys) {
      if (std::ranges::count(values, value) > 0) key.push_back(column->column);
    }
    groups.dependencies.AddKey(key, false);
  };
  // Of keys that follow from each other, either tells the groups apart.
  add_key(input.dependencies.Reduced(keys));
  add_key(input.dependencies.Reduced({keys.rbegin(), keys.rend()}));
  return groups;
}

Estimate Estimator::OfUnion(const Relation& relation, const Union& all) {
  std::map<ColumnId, Owner> owners;
  for (std::size_t arm = 0; arm < relation.inputs.size(); ++arm) {
    for (std::size_t i = 0; i < all.columns.size(); ++i) {
      Owner& owner = owners[all.columns[i]->column];
      owner = owner | OwnerOf({all.values[arm][i]}, Of(relation.inputs[arm]));
    }
  }
  Estimate estimate = Fresh(relation, 0, Owner::kPublic);
  estimate.owners = std::move(owners);
  for (const RelationPtr& input : relation.inputs) {
    estimate.rows += Of(input).rows;
    estimate.price += Of(input).price;
    estimate.validity = estimate.validity | Of(input).validity;
  }
  return estimate;
}

Estimate Estimator::OfOneInput(const Relation& relation) {
  Estimate estimate = Of(relation.inputs.at(0));
  const Owner owner = OwnerOf(ExpressionsOf(relation.step), estimate);
  const Expressions made = ColumnsMadeBy(relation.step);
  estimate.price += PriceOfRows(estimate.rows, owner);
  for (const Expression& column : made) estimate.owners[column->column] = owner;
  if (const auto* filter = relation.As<Filter>()) {
    estimate.validity = estimate.validity | owner;
    estimate.dependencies.AddCondition(filter->condition);
  } else if (const auto* map = relation.As<Map>()) {
    for (const auto& [column, value] : map->definitions) {
      estimate.owners[column->column] = OwnerOf({value}, estimate);
      estimate.dependencies.AddCondition(Test(Function::kNotDistinct, {column, value}));
      if (IsTotal(value, estimate.totals)) estimate.totals.insert(column->column);
    }
  } else if (const auto* copies = relation.As<Copies>()) {
    estimate.rows *= copies->count;
    estimate.totals.clear();
    estimate.dependencies.AddPairsWith(Fresh(relation, 0, owner).dependencies);
    return estimate;
  } else if (const auto* fold = relation.As<Fold>()) {
    estimate.rows /= fold->count;
    estimate.dependencies = Of(fold->original).dependencies;
    std::erase_if(estimate.owners, [&](const auto& each) { return !relation.columns.contains(each.first); });
  } else {
    ShareWith(owner | estimate.validity, estimate);
    const auto* limit = relation.As<Limit>();
    if (limit != nullptr) estimate.rows = std::min(estimate.rows, limit->count.value_or(estimate.rows));
    if (const auto* bound = relation.As<Bound>()) estimate.rows = std::min(estimate.rows, bound->rows);
  }
  estimate.dependencies.AddFromRow(made);
  return estimate;
}

}  // namespace duet::relational
