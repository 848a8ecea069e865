#include "engine/frontend/program.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/crypto/hash.h"
#include "engine/frontend/bristol/call_on_rows.h"
#include "engine/frontend/duet/checker.h"
#include "engine/frontend/duet/row_flow.h"
#include "engine/ir/interpreter.h"
#include "engine/marks/checks.h"
#include "engine/marks/origin.h"

namespace duet {
namespace {

using std::string_view_literals::operator""sv;

// A stored program is this line, and then the file's name, its text, and each import's name and text, each after its
// size and a line end.
constexpr std::string_view kSourceHeader = "\0duet program 1\n"sv;

void CheckInputSizes(const Signature& signature, const Shape& shape) {
  for (const std::optional<std::uint64_t>& length : shape.lengths) {
    if (length > kMaxRows) throw BadInput("{} rows are more than the limit of {}", *length, kMaxRows);
  }
  std::array<std::uint64_t, 3> bytes{};
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const InputPort& port = signature.inputs[i];
    if (port.part == InputPort::Part::kMark && !shape.marked.contains(port.declared)) continue;
    std::uint64_t& total = bytes.at(static_cast<std::size_t>(OwnerOf(port.owner)));
    total += StrideOf(port.type.width) * (shape.is_array[i] ? shape.lengths[port.length].value() : 1);
    if (total > kMaxValueBytes)
      throw BadInput("one party's inputs would be larger than the limit of {}; split the job",
                     FormatSize(kMaxValueBytes));
  }
}

}  // namespace

std::string ProgramSource::Encode() const {
  std::string stored(kSourceHeader);
  const auto add = [&](const std::string& field) { (stored += fmt::format("{}\n", field.size())) += field; };
  add(file);
  add(text);
  for (const auto& [name, circuit] : imports) {
    add(name);
    add(circuit);
  }
  return stored;
}

std::string ProgramSource::digest() const { return ToHex(Hasher("duet source").Add(Encode()).Finish()); }

std::optional<ProgramSource> ProgramSource::Decode(std::string_view stored) {
  if (!stored.starts_with('\0')) return std::nullopt;
  if (!stored.starts_with(kSourceHeader)) throw SystemError("a stored program is of a newer format");
  stored.remove_prefix(kSourceHeader.size());
  const auto take = [&] {
    const std::size_t end = stored.find('\n');
    const auto size = end == std::string_view::npos ? std::nullopt : ParseUnsigned(stored.substr(0, end));
    if (!size || *size > stored.size() - end - 1)
      throw SystemError("a stored program is damaged; delete it and store it again");
    return std::string(std::exchange(stored, stored.substr(end + 1 + *size)).substr(end + 1, *size));
  };
  ProgramSource source{take(), take()};
  while (!stored.empty()) {
    std::string name = take();
    source.imports[std::move(name)] = take();
  }
  return source;
}

Program::Program(Circuit circuit) : digest_(DigestOf(circuit)) {
  bristol_ = std::make_shared<const NamedCircuit>(NamedCircuit{digest_, std::move(circuit)});
  const Signature usual = BristolSignature(bristol_->circuit.widths, {}, {});
  sketch_ = CallOnRows(bristol_, usual, {std::vector<bool>(usual.inputs.size())});
}

Program::Program(SourceText source, const ImportReader& read_import)
    : syntax_(Parse({std::move(source.file), DecodeText(std::move(source.text))}, read_import)),
      digest_(syntax_->digest),
      sketch_(language::CheckProgram(*syntax_)) {}

Program::Program(const ProgramSource& source)
    : Program({source.file.empty() ? "program" : source.file, source.text}, [&](const std::string& name) {
        const auto found = source.imports.find(name);
        if (found == source.imports.end()) throw BadInput("it was not sent with the program");
        return found->second;
      }) {}

std::uint64_t Program::memory() const {
  constexpr std::uint64_t kBytesPerByteOfText = 64;
  std::uint64_t bytes = syntax_ ? kBytesPerByteOfText * syntax_->source.text.size() : 0;
  for (const auto& named : syntax_ ? syntax_->imports : std::vector{bristol_}) {
    bytes += AsBytes(named->circuit.gates).size() + AsBytes(named->circuit.outputs).size();
  }
  return bytes + sizeof(InputPort) * (signature().inputs.size() + signature().outputs.size()) +
         sketch_.graph.nodes().size_bytes();
}

Computation Program::Source(const Signature& signature, const Shape& shape, const Values& inputs,
                            Requirements requirements) const {
  CheckInputSizes(signature, shape);
  Computation computation = syntax_ ? language::UnrollProgram(*syntax_, signature, shape, inputs, requirements)
                                    : CallOnRows(bristol_, signature, shape);
  if (computation.OutputBytes() > kMaxValueBytes) {
    throw BadInput("the outputs would take {}, more than the limit of {}; split the job",
                   FormatSize(computation.OutputBytes()), FormatSize(kMaxValueBytes));
  }
  return computation;
}

Computation Program::Unroll(const Signature& signature, const Shape& shape, const Values& inputs,
                            Requirements requirements) const {
  Computation source = Source(signature, shape, inputs, requirements);
  return syntax_ ? WithChecks(source) : std::move(source);
}

bool Program::CheckOwnTables(const Signature& signature, Shape shape, const Values& inputs, std::optional<Party> party,
                             const TableSearch& search) const {
  if (!HasOwnTables(sketch_.graph, party)) return true;
  // Arrays of the two sides that must have one length then do, and an index is most likely in range.
  std::uint64_t guess = 1;
  for (const std::optional<std::uint64_t>& length : shape.lengths) guess = std::max(guess, length.value_or(1));
  for (std::optional<std::uint64_t>& length : shape.lengths) length = length.value_or(guess);
  std::optional<Computation> source;
  try {
    source = language::UnrollProgram(syntax_.value(), signature, shape, inputs, Requirements::kIgnored);
  } catch (const BadInput&) {
    return false;
  }
  RefuseRepeatedKeys(*source, inputs, party, search);
  return true;
}

void Program::RefuseRepeatedKeys(const Computation& source, const Values& inputs, std::optional<Party> party,
                                 const TableSearch& search) const {
  const std::optional<RepeatedKey> repeat = FindRepeatedKey(source, inputs, party, search);
  if (!repeat) return;
  std::vector<std::string> names;
  for (const std::uint32_t input : repeat->key_inputs)
    names.push_back(source.signature.NameOf(source.signature.inputs[input]));
  throw BadInput(
      "{}: rows {} and {} of this lookup's table (indexes {} and {}) have the same key{}{} and different values; "
      "remove one, use a "
      "key of several columns, or write lookup_first to take the first row. A file's header is not counted as a row",
      Where(repeat->line), repeat->first_row + 1, repeat->second_row + 1, repeat->first_row, repeat->second_row,
      names.empty() ? "" : " in ", fmt::join(names, " and "));
}

Values Program::Evaluate(const Signature& signature, const Values& inputs) const {
  const Computation source = Source(signature, ShapeOf(signature, inputs), inputs, Requirements::kChecked);
  if (!syntax_) return duet::Evaluate(source, inputs);
  RefuseRepeatedKeys(source, inputs, std::nullopt, {});
  CheckedValues values = EvaluateChecked(source, inputs);
  if (const std::optional<MarkOrigin>& failure = values.failure)
    throw MarkedOutput(failure->mark, signature.outputs[failure->output].name, Where(failure->line));
  return std::move(values.outputs);
}

RowFlow Program::TraceRows() const {
  if (syntax_) return duet::TraceRows(*syntax_);
  return {.outputs = std::vector(signature().outputs.size(), LengthSet().set(0))};
}

std::string Program::Where(std::uint32_t line) const {
  return fmt::format("{}:{}", Printable(syntax_.value().source.file, 200), line);
}

}  // namespace duet
