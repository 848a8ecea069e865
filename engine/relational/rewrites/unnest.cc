#include <algorithm>

#include "engine/relational/rewrites/subqueries.h"

namespace duet::relational::rewrites {
namespace {

// The columns of `left` that the relation reads.
Expressions OuterColumnsOf(const RelationPtr& relation, const RelationPtr& left) {
  Expressions columns = TypedColumnsOf(left);
  std::erase_if(columns, [&](const Expression& column) { return !ReadsAny(column, relation->outer); });
  return columns;
}

// A relation with at least the values that `left` has in those columns. It leaves out the subqueries that were joined
// before, each of which would otherwise double the plan.
RelationPtr SourceOf(const RelationPtr& left, const ColumnSet& columns) {
  RelationPtr source = left;
  for (const Relation* step = left.get();; step = step->inputs[0].get()) {
    const bool adds = step->As<GroupJoin>() != nullptr || step->As<Map>() != nullptr || step->As<Window>() != nullptr;
    if ((!adds && step->As<Filter>() == nullptr) || !std::ranges::includes(step->inputs[0]->columns, columns))
      return source;
    if (adds) source = step->inputs[0];
  }
}

class Unnester {
 public:
  Unnester(Rewriting& rewriting, const RelationPtr& left, const RelationPtr& relation)
      : rewriting_(rewriting),
        outer_(OuterColumnsOf(relation, left)),
        outer_ids_(IdsOf(outer_)),
        source_(SourceOf(left, outer_ids_)),
        line_(relation->line) {}

  Subquery Run(const RelationPtr& relation) {
    const PerValue rows = Unnest(relation);
    return {rows.relation, Matching(outer_, rows.values)};
  }

 private:
  // A relation's rows for each distinct value of the outer columns, and the columns that have that value.
  struct PerValue {
    RelationPtr relation;
    Expressions values;
  };

  bool IsCorrelated(const RelationPtr& relation) const { return HaveAnyInCommon(relation->outer, outer_ids_); }

  PerValue Unnest(const RelationPtr& relation) {
    if (!IsCorrelated(relation)) {
      const PerValue domain = Domain();
      return {rewriting_.Make(Join{}, {domain.relation, relation}, line_), domain.values};
    }
    if (!done_.contains(relation)) done_[relation] = UnnestStep(*relation);
    return done_.at(relation);
  }

  PerValue UnnestStep(const Relation& relation) {
    if (relation.As<Rows>() != nullptr) return UnnestRows(relation);
    if (relation.As<Union>() != nullptr) return UnnestUnion(relation);
    if (relation.inputs.size() == 2) return UnnestJoin(relation);
    if (const auto* aggregate = relation.As<Aggregate>(); aggregate != nullptr && aggregate->keys.empty())
      return UnnestOneRow(relation);
    PerValue input = Unnest(relation.inputs[0]);
    Step step = Substituted(relation.step, ReadFrom(input));
    if (const auto* limit = std::get_if<Limit>(&step))
      return {LimitedInEach(rewriting_, input.relation, *limit, input.values, relation.line), input.values};
    if (auto* window = std::get_if<Window>(&step)) Append(window->partition, input.values);
    if (auto* aggregate = std::get_if<Aggregate>(&step)) {
      for (Expression& value : input.values)
        value = aggregate->keys.emplace_back(rewriting_.NewColumnLike(value), value).column;
    }
    return {rewriting_.Make(std::move(step), {input.relation}, relation.line), input.values};
  }

  // A value with no rows still has its row of aggregates, which a key would lose.
  PerValue UnnestOneRow(const Relation& relation) {
    const PerValue domain = Domain();
    const Substitution values = ReadFrom(domain);
    GroupJoin join{{}, std::get<Aggregate>(Substituted(relation.step, values)).calls};
    return {DecorrelatedJoin(rewriting_, domain.relation, rewriting_.WithOuter(relation.inputs[0], values),
                             std::move(join), relation.line),
            domain.values};
  }

  PerValue UnnestRows(const Relation& relation) {
    const PerValue domain = Domain();
    Rows rows = std::get<Rows>(Substituted(relation.step, ReadFrom(domain)));
    if (rows.rows.size() > 1) {
      const std::vector<PerValue> inputs(rows.rows.size(), domain);
      return United({std::move(rows.columns), std::move(rows.rows)}, inputs, relation.line);
    }
    Map map;
    for (std::size_t i = 0; i < rows.columns.size(); ++i) map.definitions.push_back({rows.columns[i], rows.rows[0][i]});
    return {rewriting_.Make(std::move(map), {domain.relation}, relation.line), domain.values};
  }

  PerValue UnnestUnion(const Relation& relation) {
    Union all = *relation.As<Union>();
    std::vector<PerValue> inputs;
    for (std::size_t i = 0; i < relation.inputs.size(); ++i)
      all.values[i] = Substituted(all.values[i], ReadFrom(inputs.emplace_back(Unnest(relation.inputs[i]))));
    return United(std::move(all), inputs, relation.line);
  }

  PerValue United(Union all, const std::vector<PerValue>& inputs, std::uint32_t line) {
    Expressions values = NewValues();
    Append(all.columns, values);
    Inputs relations;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      Append(all.values[i], inputs[i].values);
      relations.push_back(inputs[i].relation);
    }
    return {rewriting_.Make(std::move(all), std::move(relations), line), std::move(values)};
  }

  // For a Join or a GroupJoin. An input gets the outer values if it reads them, or if its rows come out unmatched.
  PerValue UnnestJoin(const Relation& relation) {
    const auto* old = relation.As<Join>();
    const bool is_full = PadsInput(relation, 0);
    const bool is_inner = old != nullptr && old->kind == Join::Kind::kInner;
    const bool right_has_values = is_full || IsCorrelated(relation.inputs[1]);
    const bool left_has_values = !is_inner || !right_has_values || IsCorrelated(relation.inputs[0]);
    const PerValue left = left_has_values ? Unnest(relation.inputs[0]) : PerValue{relation.inputs[0], {}};
    const PerValue right = right_has_values ? Unnest(relation.inputs[1]) : PerValue{relation.inputs[1], {}};
    const PerValue& with_values = left_has_values ? left : right;
    Step step = Substituted(relation.step, ReadFrom(with_values));
    if (left_has_values && right_has_values) {
      Expression& condition = old != nullptr ? std::get<Join>(step).condition : std::get<GroupJoin>(step).condition;
      condition = ConditionOf({AllOf(Matching(left.values, right.values)), condition});
    }
    RelationPtr joined = rewriting_.Make(std::move(step), {left.relation, right.relation}, relation.line);
    if (!is_full) return {std::move(joined), with_values.values};
    const Expressions values = NewValues();
    std::vector<Definition> either;
    either.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      either.push_back(
          {values[i], Call(Function::kCoalesce, values[i]->type, {left.values[i], right.values[i]}, line_)});
    return {Mapped(std::move(joined), std::move(either)), values};
  }

  // The distinct outer values, in new columns each time, since two of these may meet in one row.
  PerValue Domain() {
    Expressions values = NewValues();
    Aggregate distinct;
    for (std::size_t i = 0; i < values.size(); ++i) distinct.keys.push_back({values[i], outer_[i]});
    return {rewriting_.Make(std::move(distinct), {source_}, line_), std::move(values)};
  }

  Expressions NewValues() {
    Expressions values;
    for (const Expression& column : outer_) values.push_back(rewriting_.NewColumnLike(column));
    return values;
  }

  Substitution ReadFrom(const PerValue& rows) const {
    Substitution values;
    for (std::size_t i = 0; i < outer_.size(); ++i) values[outer_[i]->column] = rows.values[i];
    return values;
  }

  Expressions Matching(const Expressions& some, const Expressions& others) const {
    Expressions conjuncts;
    for (std::size_t i = 0; i < some.size(); ++i)
      conjuncts.push_back(Test(Function::kNotDistinct, {some[i], others[i]}, line_));
    return conjuncts;
  }

  Rewriting& rewriting_;
  const Expressions outer_;
  const ColumnSet outer_ids_;
  const RelationPtr source_;
  const std::uint32_t line_;
  std::map<RelationPtr, PerValue> done_;
};

}  // namespace

Subquery Unnested(Rewriting& rewriting, const RelationPtr& left, const RelationPtr& relation) {
  return Unnester(rewriting, left, relation).Run(relation);
}

}  // namespace duet::relational::rewrites
