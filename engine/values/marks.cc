#include "engine/values/marks.h"

#include <algorithm>

#include "engine/base/printable.h"
#include "engine/values/shares.h"

namespace duet {
namespace {

struct MarkInfo {
  Code code;
  std::string_view advice;
  std::string_view advice_in_sql;  // If it differs.
};

const MarkInfo& InfoOf(Mark mark) {
  static constexpr std::array<MarkInfo, kMarks.size()> kInfo = {{
      {Code::kOverflow,
       "comes from arithmetic whose result does not fit its type; give the operands a wider or a signed type before "
       "the arithmetic, like sum(x as i64) or x as i64 * y as i64, or write wrap(...) around a checksum or other "
       "arithmetic that is meant to wrap",
       "has a value that does not fit its type; cast the operands to bigint or numeric before the arithmetic, like "
       "x::bigint * y, or cast the result to a wider type"},
      {Code::kDivisionByZero,
       "comes from a division by zero; say what it is to be in that case, like select(y == 0, 0, x / y)",
       "has a division by zero; write x / nullif(y, 0) to get NULL in that case"},
      {Code::kRepeatedKey,
       "comes from a lookup in a table that has one key twice, with different values; remove the repeats, use a key "
       "of several columns, or write lookup_first to take the first row",
       "reads a table that has a repeated key, or a value outside its column's type; an unaltered daemon refuses such "
       "a table, so ask the partner before you run more jobs"},
      {Code::kRepeatedKey,
       "has a subquery that stands for one value and gave more than one row; use an aggregate such as max, or "
       "ORDER BY with LIMIT 1"},
      {Code::kBoundExceeded,
       "has more rows than duet.max_result_rows allows; raise it in the file, like SET duet.max_result_rows = 100000, "
       "or add a LIMIT"},
      {Code::kBoundExceeded,
       "has a join that matches more pairs than duet.max_join_rows allows; raise it in the file, like "
       "SET duet.max_join_rows = 1000000, or declare the PRIMARY KEY of one of its tables"},
      {Code::kOverflow,
       "has a text that is not written as the type that it is cast to, a substring of negative length, or a LIKE "
       "pattern that ends with its escape character; correct the data, or leave such rows out with WHERE or CASE"},
  }};
  return kInfo.at(static_cast<std::size_t>(mark) - 1);
}

}  // namespace

bool IsCodeOfMark(Code code) {
  return std::ranges::any_of(kMarks, [code](Mark mark) { return InfoOf(mark).code == code; });
}

std::string_view AdviceFor(Mark mark) { return InfoOf(mark).advice; }

Error MarkedOutput(Mark mark, std::string_view output, std::string_view place) {
  return {InfoOf(mark).code, "{}{}the output '{}' {}", place, place.empty() ? "" : ": ", output, InfoOf(mark).advice};
}

Error MarkedOutput(const Signature& signature, MarkOnOutput marked, std::string_view place) {
  const OutputPort& port = signature.outputs.at(marked.output);
  if (!port.part_of_view) return MarkedOutput(marked.mark, port.name, place);
  const MarkInfo& info = InfoOf(marked.mark);
  return {info.code,
          "{}{}the view '{}' {}",
          place,
          place.empty() ? "" : ": ",
          Printable(signature.views.at(port.part_of_view->view).name),
          info.advice_in_sql.empty() ? info.advice : info.advice_in_sql};
}

std::optional<MarkOnOutput> FirstMarked(const Signature& signature, const Values& outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<std::size_t> of = signature.outputs[i].mark_of;
    const std::optional<Column>& mark = outputs[i];
    // Only an altered partner gives a number past the last mark's.
    if (of && mark && !mark->share() && mark->bytes()[0] != 0)
      return MarkOnOutput{.output = *of, .mark = std::min(static_cast<Mark>(mark->bytes()[0]), kMarks.back())};
  }
  return std::nullopt;
}

Values WithoutMarks(const Signature& signature, Values outputs) {
  if (const std::optional<MarkOnOutput> failed = FirstMarked(signature, outputs))
    throw MarkedOutput(signature, *failed);
  for (; !outputs.empty() && signature.outputs[outputs.size() - 1].mark_of; outputs.pop_back()) {
    const std::optional<Column>& mark = outputs.back();
    if (!mark || !mark->share()) continue;
    Column& share = outputs[signature.outputs[outputs.size() - 1].mark_of.value()].value();
    share.set_share(WithMark(share.share().value(), mark->bytes()[0]));
  }
  return outputs;
}

}  // namespace duet
