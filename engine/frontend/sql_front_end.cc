#include <algorithm>

#include "engine/base/text.h"
#include "engine/frontend/front_end.h"
#include "engine/frontend/sql/binder.h"
#include "engine/ir/interpreter.h"
#include "engine/relational/compiled_query.h"

namespace duet {
namespace {

// Of the first character on that line which is no space.
Place StartOfLine(const std::string& text, std::uint32_t line) {
  Place place{.line = 1};
  for (std::size_t end = 0; place.line < line && (end = text.find('\n', place.offset)) != std::string::npos;)
    place = {place.line + 1, static_cast<std::uint32_t>(end + 1)};
  place.offset = std::min(text.find_first_not_of(" \t", place.offset), text.size());
  return place;
}

// Runs `work`, and gives its errors the file, and the line if they have one.
template <typename Work>
decltype(auto) InQueryFile(const SourceText& source, const Work& work) {
  try {
    return work();
  } catch (const relational::QueryError& error) {
    if (error.line() > 0) source.Fail(StartOfLine(source.text, error.line()), error.what());
    throw BadInput("{}: {}", Printable(source.file, 200), error.what());
  } catch (const TypeError& error) {
    throw BadInput("{}: {}", Printable(source.file, 200), error.what());
  }
}

class SqlProgram final : public FrontEnd {
 public:
  SqlProgram(SourceText source, BoundSql bound)
      : source_(std::move(source)),
        digest_(std::move(bound.digest)),
        query_(InQueryFile(source_, [&] { return relational::CompiledQuery(std::move(bound.query)); })) {}

  const std::string& digest() const override { return digest_; }
  const Signature& signature() const override { return query_.signature(); }
  const relational::CompiledQuery* query() const override { return &query_; }

  const Computation& sketch(bool is_verified) const override {
    return InQueryFile(source_, [&]() -> const Computation& { return query_.sketch(is_verified); });
  }

  std::uint64_t memory() const override {
    constexpr std::uint64_t kBytesPerByteOfText = 256;
    return kBytesPerByteOfText * source_.text.size() + query_.memory();
  }

  Values Prepare(InputCollector&& collected, bool is_verified, const TableSearch& search) const override {
    return InQueryFile(source_, [&] { return query_.Prepare(std::move(collected), is_verified, search.reserve); });
  }

  Computation Unroll(const Signature& /*signature*/, const Shape& shape, const Values& /*inputs*/,
                     Requirements /*requirements*/) const override {
    return WithinOutputLimit(InQueryFile(source_, [&] { return query_.Lower(shape); }));
  }

  // No view follows a table's rows.
  RowFlow TraceRows() const override {
    RowFlow flow{.outputs = std::vector<LengthSet>(signature().outputs.size())};
    flow.relations.push_back({.line = 1, .description = "is in a query, which may relate any rows"});
    for (std::size_t i = 0; i < std::min(signature().lengths.size(), kMaxPorts); ++i) flow.relations[0].lengths.set(i);
    return flow;
  }

  ClearResult Evaluate(const Signature& signature, const Shape& shape, const Values& inputs) const override {
    const Computation computation = Unroll(signature, shape, inputs, Requirements::kChecked);
    const Values outputs = duet::Evaluate(computation, inputs);
    if (const std::optional<MarkOnOutput> marked = FirstMarked(computation.signature, outputs)) {
      const relational::ViewFailure failure = query_.FindFailure(computation, *marked, inputs);
      throw MarkedOutput(query_.signature(), failure.marked,
                         fmt::format("{}:{}", Printable(source_.file, 200), failure.line));
    }
    return {.views = query_.ViewsOf(computation, outputs, inputs, std::nullopt)};
  }

  Views ViewsOf(const Computation& computation, const Values& outputs, const Values& inputs,
                std::optional<Party> party) const override {
    return query_.ViewsOf(computation, outputs, inputs, party);
  }

 private:
  const SourceText source_;
  const std::string digest_;
  const relational::CompiledQuery query_;
};

}  // namespace

std::shared_ptr<const FrontEnd> SqlFrontEnd(SourceText source) {
  BoundSql bound = BindSql(source);
  source.text = DecodeText(std::move(source.text));
  return std::make_shared<const SqlProgram>(std::move(source), std::move(bound));
}

}  // namespace duet
