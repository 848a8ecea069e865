#include "engine/relational/split_calls.h"

#include <algorithm>

namespace duet::relational {
namespace {

constexpr std::size_t kMostSplitTerms = 16;

Expressions Together(Expressions first, const Expressions& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// In a type that cannot overflow, if there is one.
SqlType TypeOfTotal(SqlType type) { return type.is_exact_number() ? NumericType(type.scale) : type; }

// An absent factor is 1.
Expression ProductOf(const Expression& x, const Expression& y) {
  if (!x || !y) return x ? x : y;
  if (x->type.is_float()) return Call(Function::kMultiply, x->type, {x, Call(Function::kCast, x->type, {y})}, x->line);
  const SqlType type = x->type.is_exact_number() ? NumericType(x->type.scale + y->type.scale) : x->type;
  return Call(Function::kMultiply, type, {x, y}, x->line);
}

Expression OrZero(const Expression& value) {
  return Call(Function::kCoalesce, value->type, {value, NumberOf(0, value->type)}, value->line);
}

class CallSplitter {
  using Kind = AggregateCall::Kind;

 public:
  CallSplitter(const SplitRules& rules, Query& query) : rules_(rules), query_(query) {}

  bool Add(const AggregateCall& call) {
    const Expressions conditions = ConjunctsOf(call.filter);
    if (!AreOneSided(conditions)) return false;
    const auto fails_if_padded = [&](const Expression& each) { return each && IsNullWith(each, rules_.right); };
    const bool reads_right = std::ranges::any_of(ExpressionsOf(GroupJoin{.calls = {call}}),
                                                 [&](const Expression& each) { return ReadsRight(each); });
    counts_padding_ = rules_.pads && !reads_right;
    if (rules_.pads && reads_right && std::ranges::none_of(conditions, fails_if_padded) &&
        (call.kind == Kind::kFirst || !fails_if_padded(call.argument)))
      return false;
    if (call.kind == Kind::kPercentile) return false;
    const bool counts_repeats = call.kind == Kind::kCount || call.kind == Kind::kSum;
    if (counts_repeats && !call.is_distinct) return call.kind == Kind::kCount ? AddCount(call) : AddSum(call);
    const auto orders_by_right = [&](const SortKey& key) { return ReadsRight(key.value); };
    if (!ReadsRight(call.argument) && std::ranges::none_of(call.order, orders_by_right)) {
      AggregateCall& same = split_.of_left.emplace_back(call);
      same.filter = AllOf({LeftOf(conditions), ExistsWhere(RightOf(conditions))});
      return true;
    }
    if (call.kind == Kind::kFirst || !IsOfRight(call.argument)) return false;
    if (counts_repeats && !(rules_.has_one_left_row && rules_.has_one_left_row(call.argument))) return false;
    const Expression part = OfRight(call.kind, call.argument, RightOf(conditions), counts_repeats);
    const Expression whole = OfLeft(counts_repeats ? Kind::kSum : call.kind, part, LeftOf(conditions));
    Finish(call, call.kind == Kind::kCount ? OrZero(whole) : whole);
    return true;
  }

  SplitCalls Take() && { return std::move(split_); }

 private:
  // A product of a left and a right factor, which is part of a sum where its conditions hold. Each of those reads one
  // side.
  struct Term {
    Expressions conditions;
    Expression left;
    Expression right;
  };

  using Terms = std::optional<std::vector<Term>>;

  bool ReadsRight(const Expression& value) const { return ReadsAny(value, rules_.right); }
  bool IsOfRight(const Expression& value) const { return ReadsRight(value) && ReadsOnly(value, rules_.right); }
  bool IsOneSided(const Expression& value) const { return !ReadsRight(value) || IsOfRight(value); }
  bool AreOneSided(const Expressions& values) const {
    return std::ranges::all_of(values, [&](const Expression& value) { return IsOneSided(value); });
  }

  Expression OneSideOf(Expressions conditions, bool is_right) const {
    std::erase_if(conditions, [&](const Expression& each) { return ReadsRight(each) != is_right; });
    return conditions.empty() ? Expression() : AllOf(conditions);
  }
  Expression LeftOf(const Expressions& conditions) const { return OneSideOf(conditions, false); }
  Expression RightOf(const Expressions& conditions) const { return OneSideOf(conditions, true); }

  Expression ColumnFor(AggregateCalls& calls, AggregateCall call) {
    const auto same = std::ranges::find_if(calls, [&](const AggregateCall& each) {
      return each.kind == call.kind && each.argument == call.argument && each.filter == call.filter &&
             each.is_distinct == call.is_distinct;
    });
    if (same != calls.end()) return same->column;
    const SqlType type = call.kind == Kind::kCount    ? kBigintType
                         : call.kind == Kind::kExists ? kBooleanType
                         : call.kind == Kind::kSum    ? TypeOfTotal(call.argument->type)
                                                      : call.argument->type;
    call.column = query_.NewColumn(type, call.argument ? call.argument->line : 0);
    return calls.emplace_back(std::move(call)).column;
  }

  Expression OfRight(Kind kind, const Expression& argument, const Expression& filter, bool is_distinct = false) {
    return ColumnFor(split_.of_right,
                     {.kind = kind, .argument = argument, .filter = filter, .is_distinct = is_distinct});
  }
  Expression OfLeft(Kind kind, const Expression& argument, const Expression& filter) {
    return ColumnFor(split_.of_left, {.kind = kind, .argument = argument, .filter = filter});
  }

  Expression ExistsWhere(const Expression& filter) {
    return counts_padding_ ? Expression() : OfRight(Kind::kExists, {}, filter);
  }

  Expression CountWhere(const Expression& filter) {
    Expression count = OfRight(Kind::kCount, {}, filter);
    if (!counts_padding_) return count;
    return Call(Function::kCase, kBigintType, {OfRight(Kind::kExists, {}, {}), count, NumberOf(1, kBigintType)});
  }

  void Finish(const AggregateCall& call, const Expression& value) {
    const SqlType type = call.column->type;
    split_.results.push_back(
        {call.column, type.is_exact_number() ? Call(Function::kCast, type, {value}, call.column->line) : value});
  }

  bool AddCount(const AggregateCall& call) {
    Expressions conditions = ConjunctsOf(call.filter);
    if (call.argument) conditions.push_back(IsNotNull(call.argument));
    if (!AreOneSided(conditions)) return false;
    Finish(call, OrZero(OfLeft(Kind::kSum, CountWhere(RightOf(conditions)), LeftOf(conditions))));
    return true;
  }

  bool AddSum(const AggregateCall& call) {
    const Terms terms = TermsOf(call.argument, ConjunctsOf(call.filter));
    if (!terms) return false;
    Expressions sums;
    for (const auto& [conditions, left, right] : *terms) {
      const Expression filter = RightOf(conditions);
      sums.push_back(OfLeft(Kind::kSum,
                            ProductOf(left, right ? OfRight(Kind::kSum, right, filter) : CountWhere(filter)),
                            right ? LeftOf(conditions) : AllOf({LeftOf(conditions), ExistsWhere(filter)})));
    }
    const SqlType type = TypeOfTotal(call.argument->type);
    Expression total = sums.size() == 1 ? sums[0] : OrZero(sums[0]);
    Expressions present = {IsNotNull(sums[0])};
    for (const Expression& sum : std::span(sums).subspan(1)) {
      total = Call(Function::kAdd, type, {total, OrZero(sum)}, call.column->line);
      present.push_back(IsNotNull(sum));
    }
    Finish(call, sums.size() == 1 ? total : Call(Function::kCase, type, {AnyOf(present), total, NullOf(type)}));
    return true;
  }

  // In a pair that meets the conditions, the value is the sum of the terms that are not NULL, or NULL if all are.
  Terms TermsOf(const Expression& value, const Expressions& conditions) {
    if (!ReadsRight(value)) return std::vector{Term{.conditions = conditions, .left = value}};
    if (IsOfRight(value)) return std::vector{Term{.conditions = conditions, .right = value}};
    const SqlType type = value->type;
    if (!type.is_exact_number()) return std::nullopt;
    switch (value->function) {
      case Function::kCase:
        return TermsOfCase(value, conditions);
      case Function::kCast: {
        const SqlType from = value[0]->type;
        const bool is_wider = type.is_integer() ? from.is_integer() && type.kind >= from.kind : type.precision == 0;
        return from.is_exact_number() && is_wider && type.scale >= from.scale ? TermsOf(value[0], conditions)
                                                                              : std::nullopt;
      }
      case Function::kAdd:
      case Function::kSubtract:
      case Function::kMultiply:
        return TermsOfArithmetic(value, conditions);
      default:
        return std::nullopt;
    }
  }

  Terms TermsOfArithmetic(const Expression& value, Expressions conditions) {
    if (!value[0]->type.is_exact_number() || !value[1]->type.is_exact_number()) return std::nullopt;
    if (value->type.is_integer()) {
      if (!AreOneSided(value->operands)) return std::nullopt;
      // If some pair overflows, so does the one with the least or the greatest right operand.
      const std::size_t side = IsOfRight(value[0]) ? 0 : 1;
      const Expression filter = RightOf(conditions);
      for (const Kind kind : {Kind::kMin, Kind::kMax}) {
        Expressions operands = value->operands;
        operands[side] = OfRight(kind, value[side], filter);
        conditions.push_back(IsNotNull(WithOperands(value, operands)));
      }
    }
    const Terms first = TermsOf(value[0], conditions);
    const Terms second = TermsOf(value[1], conditions);
    if (!first || !second || first->size() != 1 || second->size() != 1) return std::nullopt;
    auto [x, y] = std::pair(first->front(), second->front());
    conditions = Together(x.conditions, y.conditions);
    if (value->function == Function::kMultiply)
      return std::vector{
          Term{.conditions = conditions, .left = ProductOf(x.left, y.left), .right = ProductOf(x.right, y.right)}};
    for (const Expression& factor : {x.left, x.right, y.left, y.right}) {
      if (factor) conditions.push_back(IsNotNull(factor));
    }
    x.conditions = y.conditions = conditions;
    if (value->function == Function::kSubtract) y.left = ProductOf(y.left, NumberOf(-1, kIntegerType));
    return std::vector{x, y};
  }

  // A WHEN fails at one of its conjuncts, and each of those ways is a case of its own.
  Terms TermsOfCase(const Expression& value, const Expressions& conditions) {
    std::vector<Term> terms;
    std::vector<Expressions> ways = {conditions};
    for (std::size_t i = 0; i < value->operands.size(); i += 2) {
      const bool is_last = i + 1 == value->operands.size();
      const Expressions tests = is_last ? Expressions() : ConjunctsOf(value[i]);
      if (!AreOneSided(tests)) return std::nullopt;
      for (Expressions way : std::exchange(ways, {})) {
        for (const Expression& test : tests) {
          ways.push_back(Together(
              way, {Test(Function::kNot, {Call(Function::kCoalesce, kBooleanType, {test, BooleanOf(false)})})}));
          way.push_back(test);
        }
        const Terms more = TermsOf(value[is_last ? i : i + 1], way);
        if (!more || terms.size() + ways.size() > kMostSplitTerms) return std::nullopt;
        terms.insert(terms.end(), more->begin(), more->end());
      }
    }
    return terms;
  }

  const SplitRules& rules_;
  Query& query_;
  SplitCalls split_;
  bool counts_padding_ = false;  // For the call at hand.
};

}  // namespace

std::optional<SplitCalls> Split(const AggregateCalls& calls, const SplitRules& rules, Query& query) {
  CallSplitter splitter(rules, query);
  for (const AggregateCall& call : calls) {
    if (!splitter.Add(call)) return std::nullopt;
  }
  return std::move(splitter).Take();
}

}  // namespace duet::relational
