#include "engine/relational/term_evaluator.h"

#include <algorithm>
#include <cstring>

#include "engine/base/text.h"
#include "engine/ir/interpreter.h"
#include "engine/relational/ports.h"
#include "engine/relational/terms.h"
#include "engine/relational/text_casts.h"
#include "engine/relational/text_functions.h"

namespace duet::relational {
namespace {

constexpr std::size_t kBytesKeptTogether = 64 * kKiB;

// A count of characters. Past the range of an integer, all mean the same.
std::int64_t CountAt(const Cells& cells, std::size_t row) {
  constexpr std::int64_t kFar = std::int64_t{1} << 40;
  return std::clamp(cells.IntegerAt(row), -kFar, kFar);
}

bool IsTrueAt(const Cells& cells, std::size_t row) {
  return cells.present[row] == 1 && cells.numbers.value().bytes()[row] == 1;
}

// For a result that is not negative.
bool PutNumber(Cells& cells, std::size_t row, std::int64_t number) {
  Column& column = cells.numbers.value();
  std::memcpy(&column.bytes()[row * column.stride()], &number, column.stride());
  return true;
}

bool PutTruth(Cells& cells, std::size_t row, bool truth) {
  cells.numbers.value().bytes()[row] = truth ? 1 : 0;
  return true;
}

bool HoldsOfTexts(Function comparison, std::string_view x, std::string_view y) {
  if (comparison == Function::kLess) return x < y;
  if (comparison == Function::kLessOrEqual) return x <= y;
  return (x == y) != (comparison == Function::kNotEqual);
}

Column ColumnOfBytes(Type type, Bytes rows) {
  Column column(type, {}, true, rows.size());
  std::ranges::copy(rows, column.bytes().begin());
  return column;
}

}  // namespace

std::int64_t Cells::IntegerAt(std::size_t row) const {
  const Column& column = numbers.value();
  const std::size_t spare = 64 - column.width();
  std::uint64_t bits = 0;
  std::memcpy(&bits, &column.bytes()[row * column.stride()], column.stride());
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

const Cells& TermEvaluator::Evaluate(const Expression& term) {
  if (const auto found = known_.find(term); found != known_.end()) return found->second;
  Cells cells = Compute(term);
  cells.marks.resize(rows_);
  return known_.emplace(term, std::move(cells)).first->second;
}

Cells TermEvaluator::Compute(const Expression& term) {
  if (IsColumn(term) || term->function == Function::kLookUp) return read_(term, OperandsOf(term));
  if (IsConstant(term) && (IsText(term) || term->type.is_integer())) return Constant(term);
  if (!IsText(term)) return IsResultOfTexts(term) ? ResultOfTexts(term) : Arithmetic(term);
  if (IsChoice(term)) return Choose(term);
  return term->function == Function::kCast ? CastToTexts(term) : TextFunction(term);
}

std::vector<const Cells*> TermEvaluator::OperandsOf(const Expression& call) {
  std::vector<const Cells*> operands;
  for (const Expression& operand : call->operands) operands.push_back(&Evaluate(operand));
  return operands;
}

Cells TermEvaluator::Blank(const Expression& term) const {
  Cells cells{.present = SecretBytes(rows_, 1), .marks = SecretVector<Mark>(rows_)};
  if (IsText(term)) {
    cells.texts.resize(rows_);
  } else {
    cells.numbers.emplace(PortTypeOf(term->type), FormatOf(term->type), true, rows_);
  }
  return cells;
}

Cells TermEvaluator::Constant(const Expression& constant) const {
  Cells cells = Blank(constant);
  std::ranges::fill(cells.present, constant->is_null ? 0 : 1);
  std::ranges::fill(cells.texts, TextOfConstant(constant));
  const std::int64_t number = constant->number.get_si();
  for (std::size_t row = 0; cells.numbers && row < rows_; ++row) PutNumber(cells, row, number);
  return cells;
}

Cells TermEvaluator::Arithmetic(const Expression& term) {
  Computation computation;
  Builder builder(computation.graph);
  Expressions leaves;
  const Value value = ArithmeticOfTerm(builder, term, rows_, leaves);
  const bool has_any_size = term->type.kind == SqlType::Kind::kNumeric && term->type.precision == 0;
  const NodeId node = has_any_size ? value.node : builder.Cast(value.node, PortTypeOf(term->type));
  for (const NodeId part : {node, builder.Present(value), value.marks.Number(computation.graph)})
    computation.AddOutput(builder.Spread(part, rows_));
  computation.signature.outputs[0].format = FormatOf(term->type);
  Values inputs;
  for (const Expression& leaf : leaves) {
    const Cells& cells = Evaluate(leaf);
    inputs.push_back(cells.numbers);
    inputs.emplace_back(ColumnOfBytes(kBool, cells.present));
    inputs.emplace_back(ColumnOfBytes(kWideMarkType, AsBytes(cells.marks)));
  }
  Values outputs = duet::Evaluate(computation, inputs);
  Cells cells{.numbers = std::move(outputs[0]), .present = SecretBytes(rows_), .marks = SecretVector<Mark>(rows_)};
  std::ranges::copy(outputs[1].value().bytes(), cells.present.begin());
  std::ranges::copy(outputs[2].value().bytes(), AsMutableBytes(cells.marks).begin());
  return cells;
}

// A row has the marks only of the operands that PostgreSQL would evaluate.
Cells TermEvaluator::Choose(const Expression& choice) {
  const std::vector<const Cells*> operands = OperandsOf(choice);
  const Function function = choice->function;
  Cells cells = Blank(choice);
  const auto beats = [&](const Cells& next, const Cells& best, std::size_t row) {
    return best.present[row] == 0 || (next.texts[row] < best.texts[row]) == (function == Function::kLeast);
  };
  for (std::size_t row = 0; row < rows_; ++row) {
    Mark& mark = cells.marks[row];
    const auto reach = [&](std::size_t operand) -> const Cells& {
      mark = std::max(mark, operands[operand]->marks[row]);
      return *operands[operand];
    };
    const std::size_t last = operands.size() - 1;
    std::size_t chosen = 0;
    if (function == Function::kFailIf) {
      if (IsTrueAt(reach(chosen++), row)) mark = static_cast<Mark>(choice->number.get_ui());
    } else if (function == Function::kCase) {
      while (chosen < last && !IsTrueAt(reach(chosen), row)) chosen += 2;
      chosen = std::min(chosen + 1, last);
    } else if (function == Function::kCoalesce) {
      while (chosen < last && reach(chosen).present[row] == 0) ++chosen;
    } else {
      for (std::size_t next = 0; next <= last; ++next) {
        if (reach(next).present[row] != 0 && beats(*operands[next], *operands[chosen], row)) chosen = next;
      }
    }
    cells.present[row] = reach(chosen).present[row];
    if (mark == Mark::kNone) cells.texts[row] = operands[chosen]->texts[row];
  }
  return cells;
}

Cells TermEvaluator::Strict(const Expression& call, const Expressions& operands, const auto& compute) {
  Cells cells = Blank(call);
  for (const Expression& operand : operands) {
    const Cells& given = Evaluate(operand);
    std::ranges::transform(cells.present, given.present, cells.present.begin(), std::bit_and());
    std::ranges::transform(cells.marks, given.marks, cells.marks.begin(),
                           [](Mark a, Mark b) { return std::max(a, b); });
  }
  for (std::size_t row = 0; row < rows_; ++row) {
    if (cells.present[row] == 1 && cells.marks[row] == Mark::kNone && !compute(row, cells))
      cells.marks[row] = Mark::kUnfitText;
  }
  return cells;
}

void TermEvaluator::Build(std::string_view part) {
  if (building_.size() + part.size() > kMaxComputedTextBytes)
    throw BadInput("a text function gives a text that is longer than the limit of {}",
                   FormatSize(kMaxComputedTextBytes));
  building_.insert(building_.end(), part.begin(), part.end());
}

std::string_view TermEvaluator::Keep() {
  Build("");
  if (building_.size() > room_.size()) {
    const std::size_t bytes = std::max(building_.size(), kBytesKeptTogether);
    kept_bytes_ += bytes;
    if (kept_bytes_ > kMaxEvaluatorBytes) {
      throw BadInput("text functions give more than the limit of {} for {}", FormatSize(kMaxEvaluatorBytes),
                     Counted(rows_, "row"));
    }
    room_ = kept_.emplace_back(bytes);
  }
  std::ranges::copy(building_, room_.begin());
  const std::string_view text(room_.data(), building_.size());
  room_ = room_.subspan(text.size());
  building_.clear();
  return text;
}

Cells TermEvaluator::TextFunction(const Expression& call) {
  const std::vector<const Cells*> operands = OperandsOf(call);
  return Strict(call, call->operands, [&](std::size_t row, Cells& cells) {
    std::string_view text = operands[0]->texts[row];
    switch (call->function) {
      case Function::kLower:
      case Function::kUpper:
        AppendInCase(text, call->function == Function::kLower ? LetterCase::kLower : LetterCase::kUpper, building_);
        text = Keep();
        break;
      case Function::kTrimStart:
        text = TrimStartOfText(text, operands[1]->texts[row]);
        break;
      case Function::kTrimEnd:
        text = TrimEndOfText(text, operands[1]->texts[row]);
        break;
      case Function::kSubstring: {
        const auto length = operands.size() > 2 ? std::optional(CountAt(*operands[2], row)) : std::nullopt;
        if (length.value_or(0) < 0) return false;
        text = SubstringOfText(text, CountAt(*operands[1], row), length);
        break;
      }
      case Function::kLeft:
        text = LeftOfText(text, CountAt(*operands[1], row));
        break;
      case Function::kRight:
        text = RightOfText(text, CountAt(*operands[1], row));
        break;
      case Function::kReplace: {
        const std::string_view old = operands[1]->texts[row];
        for (std::size_t at = 0; !old.empty() && (at = FindInText(text, old)) != std::string_view::npos;) {
          Build(text.substr(0, at));
          Build(operands[2]->texts[row]);
          text.remove_prefix(at + old.size());
        }
        Build(text);
        text = Keep();
        break;
      }
      case Function::kConcatenate:
        for (const Cells* part : operands) Build(part->texts[row]);
        text = Keep();
        break;
      default:
        throw InternalError("function {} gives no text", static_cast<int>(call->function));
    }
    cells.texts[row] = text;
    return true;
  });
}

Cells TermEvaluator::CastToTexts(const Expression& cast) {
  const Cells& from = Evaluate(cast[0]);
  return Strict(cast, cast->operands, [&](std::size_t row, Cells& cells) {
    if (from.numbers) Build(CastToText(*from.numbers, row));
    std::string_view text = from.numbers ? Keep() : from.texts[row];
    if (cast->type.characters > 0) text = LeftOfText(text, cast->type.characters);
    cells.texts[row] = cast->type.is_padded ? TrimEndOfText(text, " ") : text;
    return true;
  });
}

Cells TermEvaluator::ResultOfTexts(const Expression& call) {
  const Function function = call->function;
  if (const std::optional<Membership> membership = MembershipOf(call)) {
    const auto& texts = Evaluate(membership->text).texts;
    return Strict(call, {membership->text}, [&](std::size_t row, Cells& cells) {
      return PutTruth(cells, row,
                      std::ranges::binary_search(membership->constants, texts[row]) == (function == Function::kOr));
    });
  }
  if (function == Function::kIsNull || function == Function::kNotDistinct) return TestOfNulls(call);
  if (function == Function::kLike) return Like(call);
  const auto& first = Evaluate(call[0]).texts;
  const auto& last = Evaluate(call->operands.back()).texts;
  Column cast(PortTypeOf(call->type), FormatOf(call->type), true);
  return Strict(call, call->operands, [&](std::size_t row, Cells& cells) {
    if (IsComparison(call)) return PutTruth(cells, row, HoldsOfTexts(function, first[row], last[row]));
    if (function == Function::kLength) return PutNumber(cells, row, LengthOfText(first[row]));
    if (function == Function::kPosition) return PutNumber(cells, row, PositionInText(first[row], last[row]));
    if (!AppendCastOfText(first[row], call->type, cast)) return false;
    std::ranges::copy(cast.bytes().last(cast.stride()), &cells.numbers.value().bytes()[row * cast.stride()]);
    return true;
  });
}

Cells TermEvaluator::TestOfNulls(const Expression& test) {
  const Cells& x = Evaluate(test[0]);
  const Cells& y = Evaluate(test->function == Function::kIsNull ? NullOf(kTextType) : test[1]);
  Cells cells = Blank(test);
  for (std::size_t row = 0; row < rows_; ++row) {
    PutTruth(cells, row, x.present[row] == y.present[row] && x.texts[row] == y.texts[row]);
    cells.marks[row] = std::max(x.marks[row], y.marks[row]);
  }
  return cells;
}

Cells TermEvaluator::Like(const Expression& call) {
  const auto& texts = Evaluate(call[0]).texts;
  const auto& patterns = Evaluate(call[1]).texts;
  LikePattern pattern;
  std::optional<std::string_view> parsed;
  bool is_valid = false;
  return Strict(call, call->operands, [&](std::size_t row, Cells& cells) {
    if (parsed != patterns[row]) is_valid = pattern.Parse(parsed.emplace(patterns[row]), call->text, call->number == 1);
    return is_valid && PutTruth(cells, row, pattern.Matches(texts[row]));
  });
}

}  // namespace duet::relational
