#include <algorithm>
#include <limits>

#include "engine/relational/rewrites/subqueries.h"

namespace duet::relational::rewrites {
namespace {

// If the conjunct equates a value of the row with one from outside, which of its operands is the first of these.
std::optional<std::size_t> InnerSideOf(const Expression& conjunct, const ColumnSet& columns) {
  if (conjunct->function != Function::kEqual && conjunct->function != Function::kNotDistinct) return std::nullopt;
  for (const std::size_t side : {0, 1}) {
    if (ReadsOnly(conjunct[side], columns) && !ReadsAny(conjunct[1 - side], columns)) return side;
  }
  return std::nullopt;
}

// The outer columns that have, in the rows that count, the very value of an inner expression.
Substitution InnerValuesOf(const Subquery& subquery) {
  Substitution values;
  for (const Expression& conjunct : subquery.conjuncts) {
    const auto side = InnerSideOf(conjunct, subquery.relation->columns);
    if (!side || !IsColumn(conjunct[1 - *side])) continue;
    const SqlType& inner = conjunct[*side]->type;
    const SqlType& outer = conjunct[1 - *side]->type;
    if (inner.kind == outer.kind && inner.scale == outer.scale && inner.is_padded == outer.is_padded &&
        !inner.is_float())
      values.emplace(conjunct[1 - *side]->column, conjunct[*side]);
  }
  return values;
}

class CorrelationPuller {
 public:
  explicit CorrelationPuller(Rewriting& rewriting) : rewriting_(rewriting) {}

  Subquery Pull(const RelationPtr& relation) {
    if (relation->outer.empty()) return {relation, {}};
    if (!done_.contains(relation)) done_[relation] = PullThrough(relation);
    rewriting_.Count(done_.at(relation).conjuncts);
    return done_.at(relation);
  }

 private:
  Subquery PullThrough(const RelationPtr& relation) {
    const auto* join = relation->As<Join>();
    const auto* aggregate = relation->As<Aggregate>();
    // Rows that a conjunct drops below these change what comes out for the others.
    if (relation->inputs.empty() || relation->As<Union>() != nullptr || relation->As<Bound>() != nullptr ||
        PadsInput(*relation, 0) || (aggregate != nullptr && aggregate->keys.empty()))
      return {relation, {}};
    Subquery input = Pull(relation->inputs[0]);
    if (const auto* filter = relation->As<Filter>()) {
      const Expression rest = KeepInner(ConjunctsOf(filter->condition), input.relation->columns, input.conjuncts);
      return {Filtered(input.relation, rest), input.conjuncts};
    }
    if (join != nullptr || relation->As<GroupJoin>() != nullptr) return PullThroughJoin(*relation, std::move(input));
    Step step = relation->step;
    if (auto* grouped = std::get_if<Aggregate>(&step)) {
      KeepWholeGroups(input, [&](const Expression& value) { return KeyFor(value, *grouped); });
    } else if (relation->As<Map>() == nullptr) {
      Expressions partition;
      KeepWholeGroups(input, [&](const Expression& value) { return partition.emplace_back(value); });
      if (auto* window = std::get_if<Window>(&step)) {
        Append(window->partition, partition);
      } else if (!partition.empty()) {
        return {LimitedInEach(rewriting_, input.relation, std::get<Limit>(step), partition, relation->line),
                input.conjuncts};
      }
    }
    return {rewriting_.Make(std::move(step), {input.relation}, relation->line), input.conjuncts};
  }

  Subquery PullThroughJoin(const Relation& relation, Subquery left) {
    Step step = relation.step;
    auto* join = std::get_if<Join>(&step);
    Expression& condition = join != nullptr ? join->condition : std::get<GroupJoin>(step).condition;
    Subquery right = Pull(relation.inputs[1]);
    Append(right.conjuncts, ConjunctsOf(condition));
    if (join != nullptr && join->kind == Join::Kind::kInner) {
      ColumnSet columns = left.relation->columns;
      columns.insert(right.relation->columns.begin(), right.relation->columns.end());
      condition = KeepInner(std::move(right.conjuncts), columns, left.conjuncts);
    } else {
      condition = ConditionOf(Substituted(std::move(right.conjuncts), InnerValuesOf(left)));
    }
    return {rewriting_.Make(std::move(step), {left.relation, right.relation}, relation.line), left.conjuncts};
  }

  // Returns the conjuncts that read only the columns, and adds the others to `pulled`.
  static Expression KeepInner(Expressions conjuncts, const ColumnSet& columns, Expressions& pulled) {
    Append(pulled, Take(conjuncts, [&](const Expression& each) { return !ReadsOnly(each, columns); }));
    return ConditionOf(conjuncts);
  }

  // For a step on groups of rows. An equality picks whole groups once `key_for` has made its inner side a key of them.
  // A conjunct that would split a group goes back below the step.
  static void KeepWholeGroups(Subquery& input, const std::function<Expression(const Expression&)>& key_for) {
    const ColumnSet& columns = input.relation->columns;
    const Expressions splitting = Take(input.conjuncts, [&](const Expression& each) {
      return ReadsAny(each, columns) && !InnerSideOf(each, columns);
    });
    for (Expression& conjunct : input.conjuncts) {
      if (!ReadsAny(conjunct, columns)) continue;
      Expressions operands = conjunct->operands;
      Expression& inner = operands[*InnerSideOf(conjunct, columns)];
      inner = key_for(inner);
      conjunct = WithOperands(conjunct, std::move(operands));
    }
    input.relation = Filtered(input.relation, AllOf(splitting));
  }

  Expression KeyFor(const Expression& value, Aggregate& aggregate) {
    auto key = std::ranges::find(aggregate.keys, value, &Definition::value);
    if (key == aggregate.keys.end()) key = aggregate.keys.insert(key, {rewriting_.NewColumnLike(value), value});
    return key->column;
  }

  Rewriting& rewriting_;
  std::map<RelationPtr, Subquery> done_;
};

}  // namespace

Subquery WithCorrelationPulledUp(Rewriting& rewriting, const RelationPtr& relation) {
  return CorrelationPuller(rewriting).Pull(relation);
}

RelationPtr LimitedInEach(Rewriting& rewriting, RelationPtr input, const Limit& limit, Expressions partition,
                          std::uint32_t line) {
  const Expression number = rewriting.NewColumn(kBigintType, line);
  const auto bound = [](const mpz_class& rows) {
    return NumberOf(std::min(rows, mpz_class(std::numeric_limits<std::int64_t>::max())), kBigintType);
  };
  Expressions conjuncts;
  if (limit.offset > 0) conjuncts.push_back(Test(Function::kLess, {bound(limit.offset), number}, line));
  if (limit.count)
    conjuncts.push_back(Test(Function::kLessOrEqual, {number, bound(mpz_class(limit.offset) + *limit.count)}, line));
  Window window{.partition = std::move(partition),
                .order = limit.order,
                .calls = {{.kind = WindowCall::Kind::kRowNumber, .column = number}}};
  return Filtered(rewriting.Make(std::move(window), {std::move(input)}, line), AllOf(conjuncts));
}

}  // namespace duet::relational::rewrites
