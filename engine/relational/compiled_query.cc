#include "engine/relational/compiled_query.h"

#include <algorithm>
#include <set>

#include "engine/ir/interpreter.h"
#include "engine/relational/lowering.h"
#include "engine/relational/normalise.h"
#include "engine/relational/opened_views.h"
#include "engine/relational/planning.h"
#include "engine/relational/ports.h"
#include "engine/relational/table_keys.h"
#include "engine/relational/text_inputs.h"
#include "engine/relational/text_outputs.h"
#include "engine/relational/texts.h"

namespace duet::relational {
namespace {

// A table of one row would need no sorting, and so hide what a protocol must be able to do.
constexpr std::uint64_t kRowsOfASketch = 2;
constexpr std::uint64_t kBytesPerPlanStep = 2 * kKiB;

Query WithTextPorts(Query query, bool is_verified, Signature& signature) {
  query = WithoutTexts(std::move(query), is_verified);
  AddTextInputs(query, signature);
  for (const std::size_t input : InputsReadAsTexts(query)) signature.inputs.at(input).rules.value().keeps_texts = true;
  return query;
}

// Of a computation in the clear. No other output is worked out.
Mark MarkOfView(Computation&& computation, std::size_t view, const Values& inputs) {
  const std::vector<OutputPort> ports = std::exchange(computation.signature.outputs, {});
  const std::vector<NodeId> nodes = std::exchange(computation.outputs, {});
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const std::optional<std::size_t> of = ports[i].mark_of;
    if (!of || ports[*of].part_of_view.value().view != view) continue;
    computation.signature.outputs.push_back(ports[i]);
    computation.outputs.push_back(nodes[i]);
  }
  if (computation.outputs.empty()) return Mark::kNone;
  const std::optional<MarkOnOutput> marked = FirstMarked(computation.signature, Evaluate(computation, inputs));
  return marked ? marked->mark : Mark::kNone;
}

}  // namespace

CompiledQuery::CompiledQuery(Query bound) : normal_(Normalised(std::move(bound))), signature_(DeclarePorts(normal_)) {
  Query trusting = WithTextPorts(normal_, false, signature_);
  try {
    levels_[1] = WithSketch(WithTextPorts(normal_, true, signature_), true);
  } catch (const QueryError& error) {
    why_not_verified_ = error;
  } catch (const BadInput& error) {
    why_not_verified_ = QueryError(0, "{}", error.what());
  }
  levels_[0] = WithSketch(std::move(trusting), false);
}

CompiledQuery::Level CompiledQuery::WithSketch(Query query, bool is_verified) const {
  Shape shape = ShapeOf(signature_, Values(signature_.inputs.size()));
  std::ranges::fill(shape.lengths, kRowsOfASketch);
  shape.is_verified = is_verified;
  Computation sketch = Lower(query, shape, nullptr);
  return {std::move(query), std::move(sketch)};
}

const CompiledQuery::Level& CompiledQuery::At(bool is_verified) const {
  if (is_verified && why_not_verified_)
    throw QueryError(why_not_verified_->line(), "{}. As it is, the query runs only with --security semi-honest",
                     why_not_verified_->what());
  return levels_.at(is_verified ? 1 : 0).value();
}

std::uint64_t CompiledQuery::memory() const {
  std::uint64_t bytes = 0;
  for (const View& view : normal_.views) bytes += kBytesPerPlanStep * view.relation->size;
  for (const std::optional<Level>& level : levels_) {
    if (!level) continue;
    bytes += level->sketch.graph.nodes().size_bytes();
    for (const View& view : level->query.views) bytes += kBytesPerPlanStep * view.relation->size;
  }
  return bytes;
}

Values CompiledQuery::Prepare(InputCollector&& collected, bool is_verified,
                              const std::function<void(std::uint64_t)>& reserve) const {
  const Query& query = At(is_verified).query;
  const std::optional<Party> party = collected.party();
  const KeptTexts texts = collected.TakeKeptTexts();
  Values inputs = std::move(collected).Finish();
  CheckKeys(signature_, inputs, reserve);
  DeriveInputs(query, signature_, party, texts, inputs, reserve);
  return inputs;
}

Computation CompiledQuery::Lower(const Query& query, const Shape& shape,
                                 const std::function<bool(std::uint32_t)>& raises) const {
  Signature without_outputs = signature_;
  without_outputs.outputs.clear();
  Computation computation = LowerQuery(query, without_outputs, shape, raises);
  FinishTexts(query, computation);
  return computation;
}

QueryOutline CompiledQuery::Outline(const Shape& shape) const {
  return OutlineOf(normal_, Planned(At(shape.is_verified).query, shape), shape);
}

Views CompiledQuery::ViewsOf(const Computation& computation, const Values& outputs, const Values& inputs,
                             std::optional<Party> party) const {
  const Query& query = At(computation.shape.is_verified).query;
  Views views;
  for (std::size_t view = 0; view < query.views.size(); ++view) {
    if (!party || Includes(query.views[view].audience, *party))
      views.push_back(OpenedView(query, view, computation.signature, outputs, inputs));
  }
  return views;
}

// Keeping a line beside every mark would slow every run. So only after a failure is the first line that raises the mark
// found, by bisection.
ViewFailure CompiledQuery::FindFailure(const Computation& computation, MarkOnOutput marked,
                                       const Values& inputs) const {
  const Query& query = At(computation.shape.is_verified).query;
  const std::size_t view = computation.signature.outputs.at(marked.output).part_of_view.value().view;
  // A mark that needs no line comes from the view as a whole.
  std::set<std::uint32_t> asked = {0};
  Lower(query, computation.shape, [&](std::uint32_t line) {
    asked.insert(line);
    return true;
  });
  const std::vector lines(asked.begin(), asked.end());
  const std::uint32_t first = *std::partition_point(lines.begin(), lines.end() - 1, [&](std::uint32_t last) {
    const auto raises = [last](std::uint32_t line) { return line <= last; };
    return MarkOfView(Lower(query, computation.shape, raises), view, inputs) != marked.mark;
  });
  return {.marked = {.output = view, .mark = marked.mark}, .line = first > 0 ? first : query.views[view].line};
}

}  // namespace duet::relational
