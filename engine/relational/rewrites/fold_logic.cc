#include <algorithm>

#include "engine/relational/rewrites/nulls.h"
#include "engine/relational/rewrites/passes.h"

namespace duet::relational::rewrites {
namespace {

bool IsNullConstant(const Expression& value) { return IsConstant(value) && value->is_null; }
bool IsTrue(const Expression& test) { return IsConstant(test) && !test->is_null && test->number != 0; }
bool IsNeverTrue(const Expression& test) { return IsConstant(test) && !IsTrue(test); }

// PostgreSQL orders all values of a type, NaN among them, so each comparison has an opposite.
Expression Opposite(const Expression& test) {
  switch (test->function) {
    case Function::kConstant:
      return test->is_null ? test : BooleanOf(!IsTrue(test));
    case Function::kNot:
      return test[0];
    case Function::kEqual:
      return Test(Function::kNotEqual, test->operands, test->line);
    case Function::kNotEqual:
      return Test(Function::kEqual, test->operands, test->line);
    case Function::kLess:
      return Test(Function::kLessOrEqual, {test[1], test[0]}, test->line);
    case Function::kLessOrEqual:
      return Test(Function::kLess, {test[1], test[0]}, test->line);
    default:
      return Test(Function::kNot, {test}, test->line);
  }
}

Expression FoldedComparison(const Expression& test) {
  if (std::ranges::any_of(test->operands, IsNullConstant)) return NullOf(kBooleanType);
  const auto is_number = [&](const Expression& side) {
    return IsConstant(side) && side->type.is_exact_number() && side->type.scale == test[0]->type.scale;
  };
  if (!std::ranges::all_of(test->operands, is_number)) return test;
  const int order = cmp(test[0]->number, test[1]->number);
  const Function function = test->function;
  if (order == 0) return BooleanOf(function == Function::kEqual || function == Function::kLessOrEqual);
  return BooleanOf(function == Function::kNotEqual || (function != Function::kEqual && order < 0));
}

// An operand may have another type than the call, which then has to stay to convert it.
Expression InPlaceOf(const Expression& call, const Expression& operand) {
  return operand->type == call->type ? operand : call;
}

Expression FoldedCase(const Expression& choice) {
  Expressions kept;
  std::size_t i = 0;
  for (; i + 1 < choice->operands.size() && !IsTrue(choice[i]); i += 2) {
    if (!IsNeverTrue(choice[i])) Append(kept, {choice[i], choice[i + 1]});
  }
  kept.push_back(choice[std::min(i + 1, choice->operands.size() - 1)]);
  if (kept.size() == 1) return InPlaceOf(choice, kept[0]);
  return kept.size() == choice->operands.size() ? choice : WithOperands(choice, std::move(kept));
}

// (a AND b) OR (a AND c) is a AND (b OR c), which may show a join its equality.
Expression AnyOfFactored(const Expressions& arms) {
  if (arms.size() < 2) return AnyOf(arms);
  std::map<Expression, std::size_t> arms_with;
  for (const Expression& arm : arms) {
    const Expressions conjuncts = ConjunctsOf(arm);
    for (const Expression& conjunct : std::set(conjuncts.begin(), conjuncts.end())) ++arms_with[conjunct];
  }
  const auto is_common = [&](const Expression& conjunct) { return arms_with.at(conjunct) == arms.size(); };
  Expressions common = ConjunctsOf(arms[0]);
  std::erase_if(common, std::not_fn(is_common));
  if (common.empty()) return AnyOf(arms);
  Expressions rests;
  for (const Expression& arm : arms) {
    Expressions rest = ConjunctsOf(arm);
    std::erase_if(rest, is_common);
    if (rest.empty()) return AllOf(common);
    rests.push_back(AllOf(rest));
  }
  common.push_back(AnyOf(rests));
  return AllOf(common);
}

class LogicFolder {
 public:
  explicit LogicFolder(ColumnSet not_null) : not_null_(std::move(not_null)) {}

  // The same value, or its opposite. A NOT is carried down, so that no part is rebuilt twice.
  Expression Value(const Expression& value, bool is_negated = false) const {
    const Function function = value->function;
    if (function == Function::kNot) return Value(value[0], !is_negated);
    if (function == Function::kAnd || function == Function::kOr) return Connective(value, is_negated);
    Expressions operands;
    for (std::size_t i = 0; i < value->operands.size(); ++i) {
      const bool is_result = function == Function::kCase && (i % 2 == 1 || i + 1 == value->operands.size());
      operands.push_back(Value(value[i], is_negated && is_result));
    }
    const Expression folded = Folded(operands == value->operands ? value : WithOperands(value, std::move(operands)));
    return is_negated && function != Function::kCase ? Opposite(folded) : folded;
  }

  // A conjunct that is false does not take the others with it, or a join would lose its equalities.
  Expression Condition(const Expression& condition) const {
    Expressions conjuncts = ConjunctsOf(condition);
    for (Expression& conjunct : conjuncts) conjunct = Truth(Value(conjunct));
    return ConditionOf(conjuncts);
  }

 private:
  Expression Connective(const Expression& value, bool is_negated) const {
    const bool is_and = (value->function == Function::kAnd) != is_negated;
    Expressions operands;
    for (const Expression& operand : value->operands) {
      const Expression& folded = operands.emplace_back(Value(operand, is_negated));
      if (IsConstant(folded) && !folded->is_null && IsTrue(folded) != is_and) return folded;
    }
    return is_and ? AllOf(operands) : AnyOf(operands);
  }

  Expression Folded(const Expression& call) const {
    switch (call->function) {
      case Function::kIsNull:
        if (IsNullConstant(call[0])) return BooleanOf(true);
        return HasValue(call[0]) ? BooleanOf(false) : call;
      case Function::kEqual:
      case Function::kNotEqual:
      case Function::kLess:
      case Function::kLessOrEqual:
        return FoldedComparison(call);
      case Function::kNotDistinct:
        return HasValue(call[0]) && HasValue(call[1]) ? Test(Function::kEqual, call->operands, call->line) : call;
      case Function::kCase:
        return FoldedCase(call);
      case Function::kCoalesce:
        return HasValue(call[0]) ? InPlaceOf(call, call[0]) : call;
      case Function::kFailIf:
        return IsNeverTrue(call[0]) ? InPlaceOf(call, call[1]) : call;
      default:
        return call;
    }
  }

  // A test that is true just where this one is. It may be false where this one is NULL, or the other way round.
  Expression Truth(const Expression& test) const {
    switch (test->function) {
      case Function::kConstant:
        return BooleanOf(IsTrue(test));
      case Function::kAnd:
      case Function::kOr:
        return TruthOfConnective(test);
      case Function::kCase:
        return TruthOfCase(test);
      case Function::kCoalesce:
        return test->operands.size() == 2 && IsNeverTrue(test[1]) ? Truth(test[0]) : test;
      case Function::kNotDistinct:
        if (test[1] == BooleanOf(true)) return Truth(test[0]);
        return HasValue(test[0]) || HasValue(test[1]) ? Test(Function::kEqual, test->operands, test->line) : test;
      default:
        return test;
    }
  }

  Expression TruthOfConnective(const Expression& test) const {
    Expressions operands = test->operands;
    for (Expression& operand : operands) operand = Truth(operand);
    if (test->function == Function::kAnd)
      return std::ranges::any_of(operands, IsNeverTrue) ? BooleanOf(false) : AllOf(operands);
    std::erase_if(operands, IsNeverTrue);
    return std::ranges::any_of(operands, IsTrue) ? BooleanOf(true) : AnyOfFactored(operands);
  }

  // A CASE of constants with one way to be true, as IN and NOT IN are, is the conjunction of what leads there.
  Expression TruthOfCase(const Expression& choice) const {
    const std::size_t count = choice->operands.size();
    std::optional<std::size_t> way;
    for (std::size_t i = 0; i < count; i += 2) {
      const Expression& result = choice[std::min(i + 1, count - 1)];
      if (!IsConstant(result) || (IsTrue(result) && way)) return choice;
      if (IsTrue(result)) way = i;
    }
    if (!way) return BooleanOf(false);
    Expressions conjuncts;
    for (std::size_t i = 0; i < *way; i += 2) {
      if (!HasValue(choice[i])) return choice;
      conjuncts.push_back(Opposite(choice[i]));
    }
    if (*way + 1 < count) conjuncts.push_back(Truth(choice[*way]));
    return AllOf(conjuncts);
  }

  bool HasValue(const Expression& value) const { return IsNeverNull(value, not_null_); }

  const ColumnSet not_null_;
};

// The step's expressions of which it only matters whether they are true.
std::vector<Expression*> ConditionsOf(Step& step) {
  std::vector<Expression*> conditions;
  std::visit(
      [&](auto& each) {
        if constexpr (requires { each.condition; }) conditions.push_back(&each.condition);
        if constexpr (requires { each.calls; }) {
          for (auto& call : each.calls) conditions.push_back(&call.filter);
        }
      },
      step);
  return conditions;
}

}  // namespace

Root WithLogicFolded(Rewriting& rewriting, Root root) {
  NotNullColumns not_null(rewriting.query());
  root.relation = Rewriting::Transformed(root.relation, [&](const RelationPtr& old, Inputs inputs) {
    Step step = old->step;
    const LogicFolder folder(not_null.Of(inputs));
    const std::vector<Expression*> listed = ConditionsOf(step);
    const std::set conditions(listed.begin(), listed.end());
    ForEachExpression(step, [&](Expression& expression) {
      expression = conditions.contains(&expression) ? folder.Condition(expression) : folder.Value(expression);
    });
    if (const auto* filter = std::get_if<Filter>(&step); filter != nullptr && !filter->condition) return inputs[0];
    return rewriting.Make(std::move(step), std::move(inputs), old->line);
  });
  const LogicFolder folder(not_null.Of(root.relation));
  for (Expression& output : root.outputs) output = folder.Value(output);
  return root;
}

}  // namespace duet::relational::rewrites
