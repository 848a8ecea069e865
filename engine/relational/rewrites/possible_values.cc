#include "engine/relational/rewrites/possible_values.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/relational/rewrites/nulls.h"

namespace duet::relational::rewrites {
namespace {

using Values = std::optional<Expressions>;

mpz_class PowerOfTen(std::uint32_t exponent) {
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), 10, exponent);
  return power;
}

bool Fits(const mpz_class& number, const SqlType& type) {
  switch (type.kind) {
    case SqlType::Kind::kSmallint:
      return number.fits_sshort_p();
    case SqlType::Kind::kInteger:
      return number.fits_sint_p();
    case SqlType::Kind::kBigint:
      return number.fits_slong_p();
    default:
      return type.precision == 0 || abs(number) < PowerOfTen(type.precision);
  }
}

// The constant in the one form that its value has in the type. It is absent if there may be none, or several.
Expression InType(const Expression& constant, const SqlType& type) {
  if (constant->is_null) return NullOf(type);
  if (type.is_exact_number() && constant->type.is_exact_number()) {
    const mpz_class scaled = constant->number * PowerOfTen(type.scale);
    const mpz_class unit = PowerOfTen(constant->type.scale);
    return scaled % unit == 0 && Fits(scaled / unit, type) ? NumberOf(scaled / unit, type) : Expression();
  }
  if (type.kind != constant->type.kind || type.is_float()) return {};
  if (type.is_text()) {
    const std::string& text = constant->text;
    const bool is_too_long = type.characters > 0 && text.size() > type.characters;
    if (Trim(text) != text || is_too_long || (constant->type.is_padded && !type.is_padded)) return {};
  }
  ExpressionNode node = *constant;
  node.type = type;
  return Expression(std::move(node));
}

class ValueFinder {
 public:
  ValueFinder(Rewriting& rewriting, std::size_t most)
      : rewriting_(rewriting), not_null_(rewriting.query()), most_(most) {}

  Values Of(const Expression& value, const RelationPtr& relation) {
    rewriting_.Count({value});
    if (IsConstant(value)) return United({Expressions{value}}, value->type);
    Values values = Fewer(OfResults(value, relation), OfRows(value, relation));
    if (value->type == kBooleanType)
      values = Fewer(values, Expressions{BooleanOf(false), BooleanOf(true), NullOf(kBooleanType)});
    if (values && IsNeverNull(value, not_null_.Of(relation))) std::erase(*values, NullOf(value->type));
    return values;
  }

 private:
  static Values Fewer(const Values& some, const Values& others) {
    return !some || (others && others->size() < some->size()) ? others : some;
  }

  Values United(const std::vector<Values>& lists, const SqlType& type) const {
    Expressions all;
    for (const Values& list : lists) {
      if (!list) return std::nullopt;
      for (const Expression& constant : *list) {
        const Expression value = InType(constant, type);
        if (value && std::ranges::find(all, value) == all.end()) all.push_back(value);
        if (!value || all.size() > most_) return std::nullopt;
      }
    }
    return all;
  }

  // For an expression that gives one of its operands.
  Values OfResults(const Expression& value, const RelationPtr& relation) {
    const bool is_case = value->function == Function::kCase;
    if (!is_case && value->function != Function::kCoalesce) return std::nullopt;
    std::vector<Values> lists;
    for (std::size_t i = 0; i < value->operands.size(); ++i) {
      const bool is_result = !is_case || i % 2 == 1 || i + 1 == value->operands.size();
      if (is_result && !lists.emplace_back(Of(value[i], relation))) return std::nullopt;
    }
    return United(lists, value->type);
  }

  // By the conditions that the rows have passed, and the steps that made them.
  Values OfRows(const Expression& value, const RelationPtr& relation) {
    rewriting_.Count({value});
    const auto* join = relation->As<Join>();
    Values values;
    if (relation->As<Filter>() != nullptr || (join != nullptr && join->kind == Join::Kind::kInner)) {
      const Expression condition = join != nullptr ? join->condition : relation->As<Filter>()->condition;
      if (condition) {
        rewriting_.Count({condition});
        values = AllowedBy(condition, value);
      }
    }
    for (std::size_t i = 0; i < relation->inputs.size(); ++i) {
      const RelationPtr& input = relation->inputs[i];
      if (value->columns.empty() || !ReadsOnly(value, input->columns)) continue;
      if (!PadsInput(*relation, i)) return Fewer(values, OfRows(value, input));
      if (!IsNullWith(value, input->columns)) return std::nullopt;
      return United({OfRows(value, input), Expressions{NullOf(value->type)}}, value->type);
    }
    return IsColumn(value) ? Fewer(values, OfColumnMade(value, *relation)) : values;
  }

  Values OfColumnMade(const Expression& column, const Relation& relation) {
    std::vector<Values> lists;
    if (const auto* all = relation.As<Union>()) {
      const std::size_t place = std::ranges::find(all->columns, column) - all->columns.begin();
      for (std::size_t i = 0; i < relation.inputs.size(); ++i) {
        if (!lists.emplace_back(Of(all->values[i].at(place), relation.inputs[i]))) return std::nullopt;
      }
      return United(lists, column->type);
    }
    Substitution made;
    if (const auto* map = relation.As<Map>()) made = SubstitutionOf(map->definitions);
    if (const auto* aggregate = relation.As<Aggregate>()) made = SubstitutionOf(aggregate->keys);
    if (!made.contains(column->column)) return std::nullopt;
    return United({Of(made.at(column->column), relation.inputs[0])}, column->type);
  }

  Values AllowedBy(const Expression& condition, const Expression& value) const {
    Values values;
    std::vector<Values> lists;
    switch (condition->function) {
      case Function::kAnd:
        for (const Expression& operand : condition->operands) values = Fewer(values, AllowedBy(operand, value));
        return values;
      case Function::kOr:
        for (const Expression& operand : condition->operands) lists.push_back(AllowedBy(operand, value));
        return United(lists, value->type);
      case Function::kIsNull:
        return condition[0] == value ? Values(Expressions{NullOf(value->type)}) : std::nullopt;
      case Function::kEqual:
        for (const std::size_t side : {0, 1}) {
          if (condition[side] == value && IsConstant(condition[1 - side]))
            return United({Expressions{condition[1 - side]}}, value->type);
        }
        return std::nullopt;
      default:
        return std::nullopt;
    }
  }

  Rewriting& rewriting_;
  NotNullColumns not_null_;
  const std::size_t most_;
};

}  // namespace

std::optional<Expressions> PossibleValues(Rewriting& rewriting, const Expression& expression,
                                          const RelationPtr& relation, std::size_t most) {
  const Values values = ValueFinder(rewriting, most).Of(expression, relation);
  return values && values->size() <= most ? values : std::nullopt;
}

}  // namespace duet::relational::rewrites
