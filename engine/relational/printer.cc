#include "engine/relational/printer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "engine/base/printable.h"
#include "engine/relational/rewrites/rewriting.h"
#include "engine/values/notations.h"
#include "engine/values/timestamps.h"

namespace duet::relational {
namespace printing {
namespace {

// By Function, from kNot.
constexpr auto kFunctionNames = std::to_array<std::string_view>({"NOT",
                                                                 "AND",
                                                                 "OR",
                                                                 "IS NULL",
                                                                 "=",
                                                                 "<>",
                                                                 "<",
                                                                 "<=",
                                                                 "IS NOT DISTINCT FROM",
                                                                 "CASE",
                                                                 "coalesce",
                                                                 "least",
                                                                 "greatest",
                                                                 "fail_if",
                                                                 "+",
                                                                 "-",
                                                                 "*",
                                                                 "/",
                                                                 "%",
                                                                 "floor_divide",
                                                                 "negate",
                                                                 "abs",
                                                                 "round",
                                                                 "trunc",
                                                                 "floor",
                                                                 "ceil",
                                                                 "cast",
                                                                 "add_months",
                                                                 "extract",
                                                                 "date_trunc",
                                                                 "like",
                                                                 "lower",
                                                                 "upper",
                                                                 "ltrim",
                                                                 "rtrim",
                                                                 "substring",
                                                                 "left",
                                                                 "right",
                                                                 "replace",
                                                                 "length",
                                                                 "position",
                                                                 "||"});
static_assert(kFunctionNames.size() ==
              static_cast<std::size_t>(Function::kConcatenate) - static_cast<std::size_t>(Function::kNot) + 1);

bool IsInfix(Function function) {
  return function == Function::kAnd || function == Function::kOr || function == Function::kConcatenate ||
         (function >= Function::kEqual && function <= Function::kNotDistinct) ||
         (function >= Function::kAdd && function <= Function::kRemainder);
}

std::string DecimalText(const mpz_class& number, std::uint32_t scale) {
  std::string digits = fmt::format("{:0>{}}", mpz_class(abs(number)).get_str(), scale + 1);
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  return fmt::format("{}{}", number < 0 ? "-" : "", digits);
}

std::string ConstantText(const ExpressionNode& constant) {
  const SqlType& type = constant.type;
  const mpz_class& number = constant.number;
  if (constant.is_null) return "NULL";
  if (type.kind == SqlType::Kind::kBoolean) return number != 0 ? "true" : "false";
  if (type.is_text()) return fmt::format("'{}'", Printable(constant.text));
  if (type.is_exact_number()) return DecimalText(number, type.scale);
  if (type.is_float()) return FormatFloat(number.get_ui(), type.kind == SqlType::Kind::kReal ? kF32 : kF64);
  std::optional<std::string> text;
  if (type.kind == SqlType::Kind::kDate) text = FormatDate(number.get_si());
  if (type.is_timestamp()) text = FormatTimestamp(number.get_si(), kTimestamp);
  if (type.kind == SqlType::Kind::kInterval) text = DecimalText(number, 6) + " seconds";
  return fmt::format("{} '{}'", type.name(), text.value_or(number.get_str(16)));
}

template <typename Parts, typename Print>
std::string ListOf(const Parts& parts, const Print& print, std::string_view between = ", ") {
  std::vector<std::string> texts;
  texts.reserve(parts.size());
  for (const auto& part : parts) texts.push_back(print(part));
  return fmt::format("{}", fmt::join(texts, between));
}

class Printer {
 public:
  explicit Printer(const Query& query) : query_(query) {}

  std::string Finish() && {
    // Printing one of these may find more.
    for (std::size_t i = 0; i < scalars_.size(); ++i) {
      text_ += fmt::format("scalars {}\n", i + 1);
      Print(RelationPtr(scalars_[i]));
    }
    return std::move(text_);
  }

  void Print(const View& view) {
    NameColumns(view.relation);
    const auto column = [&](const ViewColumn& each) { return Printable(each.name) + " := " + Text(each.value); };
    text_ += fmt::format("view {}: {}\n", Printable(view.name), ListOf(view.columns, column));
    Print(view.relation);
  }

  void Print(const RelationPtr& root) {
    NameColumns(root);
    shared_.merge(rewrites::SharedRelationsOf(root));
    Print(root, 1);
  }

 private:
  void Print(const RelationPtr& relation, std::size_t depth) {
    text_.append(2 * depth, ' ');
    if (shared_.contains(relation) && !relation->inputs.empty()) {
      const auto [label, is_new] = labels_.try_emplace(relation, labels_.size() + 1);
      text_ += fmt::format("[{}] {}", label->second, is_new ? "" : "again\n");
      if (!is_new) return;
    }
    text_ += std::visit([&](const auto& step) { return Text(step); }, relation->step) + "\n";
    for (const RelationPtr& input : relation->inputs) Print(input, depth + 1);
  }

  // A table that is read again is discharges'2, and so on.
  void NameColumns(const RelationPtr& root) {
    for (const RelationPtr& relation : rewrites::RelationsOf(root)) {
      if (const auto* scan = relation->As<Scan>()) {
        NameColumns(*scan);
      } else {
        for (const Expression& column : ColumnsMadeBy(relation->step)) NameOf(column->column);
      }
    }
  }

  void NameColumns(const Scan& scan) {
    const auto is_named = [&](const Scan::Read& read) { return names_.contains(read.column->column); };
    if (std::ranges::all_of(scan.reads, is_named)) return;
    const Table& table = query_.tables.at(scan.table);
    const std::size_t use = ++uses_[table.name];
    const std::string prefix = Printable(table.name) + (use == 1 ? "" : fmt::format("'{}", use));
    for (const Scan::Read& read : scan.reads)
      names_.try_emplace(read.column->column, prefix + "." + Printable(table.columns.at(read.place).name));
  }

  const std::string& NameOf(ColumnId column) {
    if (!names_.contains(column)) names_[column] = fmt::format("#{}", ++numbered_);
    return names_.at(column);
  }

  std::string ScalarText(const ExpressionNode& scalar) {
    const auto [number, is_new] = scalar_numbers_.try_emplace(scalar.relation, scalars_.size() + 1);
    if (is_new) {
      scalars_.push_back(scalar.relation);
      NameColumns(scalar.relation);
    }
    return fmt::format("scalars{}({})", number->second, NameOf(scalar.column));
  }

  std::string Operand(const Expression& value) {
    const Function function = value->function;
    const bool is_open = IsInfix(function) || function == Function::kNot || function == Function::kIsNull;
    return is_open ? fmt::format("({})", Text(value)) : Text(value);
  }

  std::string CaseText(const Expression& choice) {
    std::string text = "CASE";
    for (std::size_t i = 0; i + 1 < choice->operands.size(); ++i)
      text += (i % 2 == 0 ? " WHEN " : " THEN ") + Text(choice[i]);
    return text + " ELSE " + Text(choice->operands.back()) + " END";
  }

  std::string Text(const Expression& value) {
    const Function function = value->function;
    if (function == Function::kColumn) return NameOf(value->column);
    if (function == Function::kConstant) return ConstantText(*value);
    if (function == Function::kScalar) return ScalarText(*value);
    if (function == Function::kCase) return CaseText(value);
    if (function == Function::kNot) return "NOT " + Operand(value[0]);
    if (function == Function::kIsNull) return Operand(value[0]) + " IS NULL";
    if (function == Function::kCast) return Operand(value[0]) + "::" + value->type.name();
    const std::string_view name =
        kFunctionNames.at(static_cast<std::size_t>(function) - static_cast<std::size_t>(Function::kNot));
    if (function == Function::kAnd || function == Function::kOr) {
      const auto part = [&](const Expression& each) {
        return each->function == Function::kAnd || each->function == Function::kOr ? Operand(each) : Text(each);
      };
      return ListOf(value->operands, part, fmt::format(" {} ", name));
    }
    if (IsInfix(function))
      return ListOf(value->operands, [&](const Expression& each) { return Operand(each); }, fmt::format(" {} ", name));
    std::string operands = Text(value->operands);
    if (function == Function::kExtract || function == Function::kDateTrunc) operands += ", " + value->text;
    if (value->number != 0 && function < Function::kLike && function != Function::kFailIf)
      operands += ", " + value->number.get_str();
    return fmt::format("{}{}({})", function == Function::kLike && value->number != 0 ? "i" : "", name, operands);
  }

  template <typename Part>
  std::string Text(const std::vector<Part>& parts) {
    return ListOf(parts, [&](const Part& part) { return Text(part); });
  }
  std::string Clause(std::string_view words, const Expression& value) {
    return value ? fmt::format("{}{}", words, Text(value)) : "";
  }
  template <typename Part>
  std::string Clause(std::string_view words, const std::vector<Part>& parts) {
    return parts.empty() ? "" : fmt::format("{}{}", words, Text(parts));
  }
  // Braces fix the order in which the parts are printed, and so the numbers that they get.
  static std::string Joined(std::initializer_list<std::string> parts) {
    return fmt::format("{}", fmt::join(parts, ""));
  }
  std::string Tuples(const std::vector<Expressions>& rows) {
    return ListOf(rows, [&](const Expressions& row) { return fmt::format("({})", Text(row)); });
  }

  std::string Text(const SortKey& key) {
    const std::string_view nulls = key.nulls_first ? " nulls first" : " nulls last";
    return fmt::format("{}{}{}", Text(key.value), key.is_descending ? " desc" : "",
                       key.nulls_first == key.is_descending ? "" : nulls);
  }
  std::string Text(const Definition& definition) {
    return Joined({Text(definition.column), " := ", Text(definition.value)});
  }
  std::string Text(const Scan::Read& read) { return Text(read.column); }

  std::string Text(const AggregateCall& call) {
    constexpr std::array kNames = {"count", "sum", "min", "max", "exists", "first", "percentile"};
    const bool has_fraction = call.kind == AggregateCall::Kind::kPercentile;
    return Joined({Text(call.column), " := ", kNames.at(static_cast<std::size_t>(call.kind)), "(",
                   has_fraction ? call.fraction.get_str() + ", " : "", call.is_distinct ? "distinct " : "",
                   Clause("", call.argument), Clause(" order by ", call.order), ")", Clause(" where ", call.filter)});
  }

  std::string Text(const WindowCall& call) {
    constexpr std::array kNames = {"row_number", "rank", "dense_rank", "lag", "count", "sum", "min", "max"};
    constexpr std::array kEnds = {" up to the row", " up to its last peer", " over the partition"};
    return Joined(
        {Text(call.column), " := ", kNames.at(static_cast<std::size_t>(call.kind)), "(", Clause("", call.argument),
         call.kind == WindowCall::Kind::kLag ? fmt::format(", {}", call.offset) : "", Clause(", ", call.fallback), ")",
         call.kind > WindowCall::Kind::kLag ? kEnds.at(static_cast<std::size_t>(call.end)) : "",
         Clause(" where ", call.filter)});
  }

  std::string Text(const Scan& scan) {
    const Table& table = query_.tables.at(scan.table);
    const std::string schema = table.owner ? query_.parties.at(static_cast<std::size_t>(*table.owner)) : "public";
    return Joined({"Scan ", Printable(schema), ".", Printable(table.name), Clause(": ", scan.reads)});
  }
  std::string Text(const Rows& rows) { return Joined({"Rows (", Text(rows.columns), ") := ", Tuples(rows.rows)}); }
  std::string Text(const Filter& filter) { return "Filter " + Text(filter.condition); }
  std::string Text(const Map& map) { return "Map " + Text(map.definitions); }
  std::string Text(const Join& join) {
    constexpr std::array kNames = {"Join", "LeftJoin", "FullJoin"};
    return Joined({kNames.at(static_cast<std::size_t>(join.kind)), Clause(" on ", join.condition),
                   Clause(", found in ", join.found)});
  }
  std::string Text(const GroupJoin& join) {
    return Joined({"GroupJoin", Clause(" on ", join.condition), Clause(": ", join.calls)});
  }
  std::string Text(const Aggregate& aggregate) {
    return Joined({"Aggregate", Clause(" by ", aggregate.keys), Clause(": ", aggregate.calls)});
  }
  std::string Text(const Window& window) {
    return Joined(
        {"Window", Clause(" by ", window.partition), Clause(" order by ", window.order), Clause(": ", window.calls)});
  }
  std::string Text(const Union& all) { return Joined({"Union (", Text(all.columns), ") := ", Tuples(all.values)}); }
  std::string Text(const Limit& limit) {
    return Joined({limit.count ? fmt::format("Limit {}", *limit.count) : "Sort",
                   limit.offset > 0 ? fmt::format(" offset {}", limit.offset) : "", Clause(" by ", limit.order)});
  }
  static std::string Text(const Bound& bound) { return fmt::format("Bound {}", bound.rows); }
  std::string Text(const Copies& copies) {
    return fmt::format("Copies {}, numbered in {}", copies.count, Text(copies.number));
  }
  std::string Text(const Fold& fold) { return fmt::format("Fold {}{}", fold.count, Clause(": ", fold.calls)); }

  const Query& query_;
  std::string text_;
  std::map<ColumnId, std::string> names_;
  std::size_t numbered_ = 0;
  std::map<std::string, std::size_t> uses_;
  std::set<RelationPtr> shared_;
  std::map<RelationPtr, std::size_t> labels_;
  std::vector<RelationPtr> scalars_;
  std::map<RelationPtr, std::size_t> scalar_numbers_;
};

}  // namespace
}  // namespace printing

std::string ToString(const Query& query) {
  printing::Printer printer(query);
  for (const View& view : query.views) printer.Print(view);
  return std::move(printer).Finish();
}

std::string ToString(const Query& query, const RelationPtr& relation) {
  printing::Printer printer(query);
  printer.Print(relation);
  return std::move(printer).Finish();
}

}  // namespace duet::relational
