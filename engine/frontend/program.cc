#include "engine/frontend/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/crypto/hash.h"
#include "engine/frontend/front_end.h"

namespace duet {
namespace {

using std::string_view_literals::operator""sv;

// A stored program is this line, and then the file's name, its text, and each import's name and text, each after its
// size and a line end.
constexpr std::string_view kSourceHeader = "\0duet program 1\n"sv;
// A query's has the same fields, and no imports.
constexpr std::string_view kQueryHeader = "\0duet query 1\n"sv;

void CheckInputSizes(const Signature& signature, const Shape& shape) {
  for (const std::optional<std::uint64_t>& length : shape.lengths) {
    if (length > kMaxRows) throw BadInput("{} rows are more than the limit of {}", *length, kMaxRows);
  }
  std::array<std::uint64_t, 3> bytes{};
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const InputPort& port = signature.inputs[i];
    // A job has only some of these, and they meet their limit as they are derived.
    if (port.part == InputPort::Part::kDerived || port.part == InputPort::Part::kDictionary) continue;
    if (port.part == InputPort::Part::kMark && !shape.marked.contains(port.declared)) continue;
    std::uint64_t& total = bytes.at(static_cast<std::size_t>(OwnerOf(port.owner)));
    total += StrideOf(port.type.width) * (shape.is_array[i] ? shape.lengths[port.length].value() : 1);
    if (total > kMaxValueBytes)
      throw BadInput("one party's inputs would be larger than the limit of {}; split the job",
                     FormatSize(kMaxValueBytes));
  }
}

std::shared_ptr<const FrontEnd> FrontEndOf(const ProgramSource& source) {
  SourceText text{source.file.empty() ? "program" : source.file, source.text};
  if (source.is_sql()) return SqlFrontEnd(std::move(text));
  return DuetFrontEnd(std::move(text), [&](const std::string& name) {
    const auto found = source.imports.find(name);
    if (found == source.imports.end()) throw BadInput("it was not sent with the program");
    return found->second;
  });
}

}  // namespace

bool ProgramSource::is_sql() const { return language ? language == Language::kSql : Lowercase(file).ends_with(".sql"); }

std::string ProgramSource::Encode() const {
  std::string stored(is_sql() ? kQueryHeader : kSourceHeader);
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
  const bool is_query = stored.starts_with(kQueryHeader);
  if (!is_query && !stored.starts_with(kSourceHeader)) throw SystemError("a stored program is of a newer format");
  stored.remove_prefix((is_query ? kQueryHeader : kSourceHeader).size());
  const auto take = [&] {
    const std::size_t end = stored.find('\n');
    const auto size = end == std::string_view::npos ? std::nullopt : ParseUnsigned(stored.substr(0, end));
    if (!size || *size > stored.size() - end - 1)
      throw SystemError("a stored program is damaged; delete it and store it again");
    return std::string(std::exchange(stored, stored.substr(end + 1 + *size)).substr(end + 1, *size));
  };
  ProgramSource source{.file = take(), .text = take(), .language = is_query ? Language::kSql : Language::kDuet};
  while (!stored.empty()) {
    std::string name = take();
    source.imports[std::move(name)] = take();
  }
  return source;
}

Computation WithinOutputLimit(Computation computation) {
  if (computation.OutputBytes() > kMaxValueBytes) {
    throw BadInput("the outputs would take {}, more than the limit of {}; split the job",
                   FormatSize(computation.OutputBytes()), FormatSize(kMaxValueBytes));
  }
  return computation;
}

std::uint64_t CircuitMemory(const Circuit& circuit) {
  return AsBytes(circuit.gates).size() + AsBytes(circuit.outputs).size();
}

Program::Program(Circuit circuit) : front_end_(BristolFrontEnd(std::move(circuit))) {}

Program::Program(SourceText source, const ImportReader& read_import)
    : front_end_(DuetFrontEnd(std::move(source), read_import)) {}

Program::Program(const ProgramSource& source) : front_end_(FrontEndOf(source)) {}

const std::string& Program::digest() const { return front_end_->digest(); }
const Signature& Program::signature() const { return front_end_->signature(); }
const Computation& Program::sketch(bool is_verified) const { return front_end_->sketch(is_verified); }
const Circuit* Program::circuit() const { return front_end_->circuit(); }
const relational::CompiledQuery* Program::query() const { return front_end_->query(); }

std::uint64_t Program::memory() const {
  return front_end_->memory() + sizeof(InputPort) * (signature().inputs.size() + signature().outputs.size()) +
         sketch().graph.nodes().size_bytes();
}

Values Program::Prepare(InputCollector&& collected, bool is_verified, const TableSearch& search) const {
  return front_end_->Prepare(std::move(collected), is_verified, search);
}

Computation Program::Unroll(const Signature& signature, const Shape& shape, const Values& inputs,
                            Requirements requirements) const {
  CheckInputSizes(signature, shape);
  return front_end_->Unroll(signature, shape, inputs, requirements);
}

RowFlow Program::TraceRows() const { return front_end_->TraceRows(); }

bool Program::CheckOwnTables(const Signature& signature, const Shape& shape, const Values& inputs,
                             std::optional<Party> party, const TableSearch& search) const {
  return front_end_->CheckOwnTables(signature, shape, inputs, party, search);
}

Values Program::Evaluate(const Signature& signature, const Values& inputs) const {
  const Shape shape = ShapeOf(signature, inputs);
  CheckInputSizes(signature, shape);
  return front_end_->Evaluate(signature, shape, inputs).outputs;
}

Views Program::EvaluateViews(const Values& inputs, bool is_verified) const {
  Shape shape = ShapeOf(signature(), inputs);
  shape.is_verified = is_verified;
  CheckInputSizes(signature(), shape);
  return front_end_->Evaluate(signature(), shape, inputs).views;
}

Views Program::ViewsOf(const Computation& computation, const Values& outputs, const Values& inputs,
                       std::optional<Party> party) const {
  return front_end_->ViewsOf(computation, outputs, inputs, party);
}

}  // namespace duet
