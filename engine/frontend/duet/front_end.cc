#include "engine/frontend/front_end.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/frontend/duet/checker.h"
#include "engine/marks/checks.h"
#include "engine/marks/origin.h"

namespace duet {
namespace {

class DuetProgram final : public FrontEnd {
 public:
  explicit DuetProgram(Syntax syntax) : syntax_(std::move(syntax)), sketch_(language::CheckProgram(syntax_)) {}

  const std::string& digest() const override { return syntax_.digest; }
  const Computation& sketch(bool /*is_verified*/) const override { return sketch_; }

  std::uint64_t memory() const override {
    constexpr std::uint64_t kBytesPerByteOfText = 64;
    std::uint64_t bytes = kBytesPerByteOfText * syntax_.source.text.size();
    for (const auto& named : syntax_.imports) bytes += CircuitMemory(named->circuit);
    return bytes;
  }

  Computation Unroll(const Signature& signature, const Shape& shape, const Values& inputs,
                     Requirements requirements) const override {
    return WithChecks(WithinOutputLimit(language::UnrollProgram(syntax_, signature, shape, inputs, requirements)));
  }

  RowFlow TraceRows() const override { return duet::TraceRows(syntax_); }

  bool CheckOwnTables(const Signature& signature, const Shape& known, const Values& inputs, std::optional<Party> party,
                      const TableSearch& search) const override {
    if (!HasOwnTables(sketch_.graph, party)) return true;
    // Arrays of the two sides that must have one length then do, and an index is most likely in range.
    Shape shape = known;
    std::uint64_t guess = 1;
    for (const std::optional<std::uint64_t>& length : shape.lengths) guess = std::max(guess, length.value_or(1));
    for (std::optional<std::uint64_t>& length : shape.lengths) length = length.value_or(guess);
    std::optional<Computation> source;
    try {
      source = language::UnrollProgram(syntax_, signature, shape, inputs, Requirements::kIgnored);
    } catch (const BadInput&) {
      return false;
    }
    RefuseRepeatedKeys(*source, inputs, party, search);
    return true;
  }

  ClearResult Evaluate(const Signature& signature, const Shape& shape, const Values& inputs) const override {
    const Computation source =
        WithinOutputLimit(language::UnrollProgram(syntax_, signature, shape, inputs, Requirements::kChecked));
    RefuseRepeatedKeys(source, inputs, std::nullopt, {});
    CheckedValues values = EvaluateChecked(source, inputs);
    if (const std::optional<MarkOrigin>& failure = values.failure)
      throw MarkedOutput(failure->mark, signature.outputs[failure->output].name, Where(failure->line));
    return {.outputs = std::move(values.outputs)};
  }

 private:
  void RefuseRepeatedKeys(const Computation& source, const Values& inputs, std::optional<Party> party,
                          const TableSearch& search) const {
    const std::optional<RepeatedKey> repeat = FindRepeatedKey(source, inputs, party, search);
    if (!repeat) return;
    std::vector<std::string> names;
    for (const std::uint32_t input : repeat->key_inputs)
      names.push_back(source.signature.NameOf(source.signature.inputs[input]));
    throw BadInput(
        "{}: rows {} and {} of this lookup's table (indexes {} and {}) have the same key{}{} and different values; "
        "remove one, use a key of several columns, or write lookup_first to take the first row. A file's header is "
        "not counted as a row",
        Where(repeat->line), repeat->first_row + 1, repeat->second_row + 1, repeat->first_row, repeat->second_row,
        names.empty() ? "" : " in ", fmt::join(names, " and "));
  }

  std::string Where(std::uint32_t line) const {
    return fmt::format("{}:{}", Printable(syntax_.source.file, 200), line);
  }

  const Syntax syntax_;
  const Computation sketch_;
};

}  // namespace

std::shared_ptr<const FrontEnd> DuetFrontEnd(SourceText source, const ImportReader& read_import) {
  return std::make_shared<const DuetProgram>(
      Parse({std::move(source.file), DecodeText(std::move(source.text))}, read_import));
}

}  // namespace duet
