#include "engine/frontend/duet/evaluator.h"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/base/text.h"
#include "engine/frontend/duet/pass.h"
#include "engine/frontend/duet/walker.h"
#include "engine/ir/interpreter.h"
#include "engine/ir/subgraph.h"
#include "engine/marks/origin.h"

namespace duet::language {
namespace {

// What it costs, in the steps that Graph::Charge counts, to start computing a public value.
constexpr std::uint64_t kStepsToStartComputing = 500;

class Evaluator final : public Pass {
 public:
  Evaluator(const SourceText& source, Computation& computation, const ErrorReporter& errors, const Values& inputs,
            Requirements requirements)
      : source_(source),
        signature_(computation.signature),
        graph_(computation.graph),
        errors_(errors),
        inputs_(inputs),
        requirements_(requirements) {}

  std::size_t most_errors() const override { return 1; }

  Value Varying(Value value) const override { return value; }

  bool CountsAsPublic(const Value& /*value*/, Owner owner) const override { return owner == Owner::kPublic; }

  mpz_class NumberOf(NodeId node, Place place, std::string_view what) override {
    if (graph_[node].op == Op::kConstant) return graph_[node].number();
    // A loop reads many rows of one array, which is computed once unless one of its rows is marked.
    const ViewPiece piece = graph_.Pieces(node, 0, 1)[0];
    if (const CheckedValues& all = Compute(piece.node, place, what); !all.failure)
      return NumberAt(all.outputs[0].value(), piece.first);
    const CheckedValues& own = Compute(node, place, what);
    if (!own.failure) return NumberAt(own.outputs[0].value(), 0);
    errors_.Fail(place,
                 fmt::format("{}, by way of line {}, {}", what, own.failure->line, AdviceFor(own.failure->mark)));
  }

  std::optional<mpz_class> PublicInputAt(std::uint32_t input, std::uint64_t row) const override {
    const std::optional<Column>& column = inputs_.at(input);
    return column ? std::optional(NumberAt(*column, row)) : std::nullopt;
  }

  Branches BranchesFor(bool condition) const override { return {.body = condition, .otherwise = !condition}; }

  mpz_class LoopEnd(const mpz_class& /*first*/, const mpz_class& end) const override { return end; }

  void Require(const Statement& requirement, const std::function<bool()>& holds) const override {
    if (requirements_ == Requirements::kIgnored) return;
    try {
      if (holds()) return;
    } catch (const Undecided&) {
      return;
    }
    errors_.Fail(requirement.place, "the program refuses this job: " + Printable(requirement.text, 300),
                 Code::kRefused);
  }

  std::uint64_t RowsFor(const mpz_class& length) const override { return length.get_ui(); }

  std::uint64_t RowAt(const mpz_class& index, std::uint64_t rows, Place place) const override {
    if (index < 0 || index >= rows)
      errors_.Fail(place, fmt::format("index {} is out of range: the array has {} rows", Shortened(index), rows));
    return index.get_ui();
  }

  RowRange RowsBetween(const mpz_class& first, const mpz_class& end, std::uint64_t rows, Place place) const override {
    if (first < 0 || first > end || end > rows) {
      errors_.Fail(place, fmt::format("the slice {}:{} is out of range: it needs 0 <= start <= end <= {}",
                                      Shortened(first), Shortened(end), rows));
    }
    return {.first = first.get_ui(), .count = end.get_ui() - first.get_ui()};
  }

  NodeId Joined(Type type, const std::vector<ViewPiece>& pieces) override { return graph_.Array(type, pieces); }

  NodeId IndexOfExtreme(Op op, NodeId array) override { return graph_.Reduce(op, array); }

 private:
  // Runs the interpreter on the part of the graph that a public node comes from.
  const CheckedValues& Compute(NodeId node, Place place, std::string_view what) {
    if (const auto found = computed_.find(node); found != computed_.end()) return found->second;
    graph_.Charge(kStepsToStartComputing + graph_.nodes().size() / 64);
    Computation part;
    part.graph = Cut(graph_, {&node, 1}, [](NodeId /*id*/) { return false; }).graph;
    for (const GraphNode& from : part.graph.nodes()) {
      if (from.op != Op::kInput || inputs_.at(from.input())) continue;
      throw Undecided("{}", source_.Describe(place, fmt::format("{} depends on {}, which is not given", what,
                                                                signature_.NameOf(signature_.inputs[from.input()]))));
    }
    part.AddOutput(part.graph.size() - 1);
    const auto charge = [&](const Graph& graph) { graph_.Charge(8 * graph.nodes().size() + InterpreterSteps(graph)); };
    return computed_.emplace(node, EvaluateChecked(part, inputs_, charge)).first->second;
  }

  const SourceText& source_;
  const Signature& signature_;
  Graph& graph_;
  const ErrorReporter& errors_;
  const Values& inputs_;
  const Requirements requirements_;
  std::map<NodeId, CheckedValues> computed_;
};

}  // namespace

Computation UnrollProgram(const Syntax& syntax, const Signature& signature, const Shape& shape, const Values& inputs,
                          Requirements requirements) {
  Computation computation{.signature = signature, .shape = shape, .allows_extra_keys = syntax.allows_extra_keys};
  ErrorReporter errors(syntax.source);
  Evaluator evaluator(syntax.source, computation, errors, inputs, requirements);
  Walker(syntax, computation, errors, evaluator).Run();
  return computation;
}

}  // namespace duet::language
