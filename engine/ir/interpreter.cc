#include "engine/ir/interpreter.h"

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <utility>

#include "engine/base/text.h"
#include "engine/ir/cells.h"
#include "engine/ir/clear_tables.h"
#include "engine/ir/gates.h"
#include "engine/ir/row_program.h"
#include "engine/ir/subgraph.h"

namespace duet {
namespace {

// A reduction takes its rows this many at a time, which is a whole subtree.
constexpr std::uint32_t kLevelsAtOnce = 16;
constexpr std::uint64_t kRowsReducedAtOnce = std::uint64_t{1} << kLevelsAtOnce;

// Which nodes are held whole, and until when.
struct Lifetimes {
  Lifetimes(const Graph& graph, const Roots& roots) : home(graph.size(), kDead), last_use(graph.size()) {
    // The streamed roots are computed with a node past the last.
    for (const NodeId root : roots.streamed) home[root] = last_use[root] = graph.size();
    for (const NodeId root : roots.whole) {
      home[root] = root;
      last_use[root] = graph.size();
    }
    for (NodeId id = graph.size(); id-- > 0;) {
      if (home[id] == kDead) continue;
      const GraphNode& user = graph[id];
      const bool fuses = IsRowByRow(user.op) || IsReduction(user.op);
      ForEachRead(user, [&](NodeId read) {
        const GraphNode& node = graph[read];
        const bool may_fuse = fuses && IsRowByRow(node.op) && node.is_array == (user.is_array || IsReduction(user.op));
        home[read] = may_fuse && (home[read] == kDead || home[read] == home[id]) ? home[id] : read;
        // A view is read when its readers run.
        last_use[read] = std::max(last_use[read], user.op == Op::kView ? last_use[id] : home[id]);
      });
    }
  }

  bool IsHeld(NodeId id) const { return home[id] == id; }

  static constexpr NodeId kDead = ~NodeId{0};
  std::vector<NodeId> home;  // The held node with which each is computed.
  std::vector<NodeId> last_use;
};

// A copy of a whole value is that value.
bool IsAlias(const Graph& graph, const Lifetimes& lifetimes, const GraphNode& node) {
  return node.op == Op::kCopy && lifetimes.IsHeld(node.operands[0]) && graph[node.operands[0]].op != Op::kView;
}

RowRun Contiguous(std::uint64_t first, std::uint64_t count) { return {.first = first, .step = 1, .count = count}; }

class Interpreter {
 public:
  Interpreter(const Graph& graph, Roots roots, Timing timing, std::function<void()> tick,
              std::shared_ptr<NodeCircuits> circuits)
      : graph_(graph),
        roots_(std::move(roots)),
        lifetimes_(graph, roots_),
        timing_(timing),
        tick_(std::move(tick)),
        circuits_(std::move(circuits)),
        values_(graph.size()) {}

  // After Run.
  std::vector<SharedRows> Window(std::uint64_t first, std::uint64_t count) {
    return Fused(graph_.size(), roots_.streamed, first, count);
  }

  // Returns the whole roots.
  std::vector<SharedRows> Run(const std::function<SharedRows(std::uint32_t)>& input) {
    std::multimap<NodeId, NodeId> by_last_use;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!lifetimes_.IsHeld(id)) continue;
      values_[id] = graph_[id].op == Op::kInput ? std::vector{input(graph_[id].input())} : Compute(id);
      by_last_use.emplace(lifetimes_.last_use[id], id);
      while (!by_last_use.empty() && by_last_use.begin()->first <= id)
        values_[by_last_use.extract(by_last_use.begin()).mapped()].clear();
    }
    std::vector<SharedRows> results;
    results.reserve(roots_.whole.size());
    for (const NodeId root : roots_.whole) results.push_back(Whole(root));
    return results;
  }

 private:
  // A value for each of the node's results. A view has none.
  std::vector<SharedRows> Compute(NodeId id) {
    const GraphNode& node = graph_[id];
    switch (ClassOf(node.op)) {
      case OpClass::kLeaf:
        return {Shared(node.op == Op::kIota ? ClearRows::Numbers(node.rows) : RowsOfConstant(node))};
      case OpClass::kView:
        return {};
      case OpClass::kResult:
        return {values_[node.operands[0]].at(node.Get<ResultAttribute>().index)};
      case OpClass::kRowByRow:
        return IsAlias(graph_, lifetimes_, node) ? values_[node.operands[0]] : Fused(id, {&id, 1}, 0, node.rows);
      case OpClass::kReduction:
        return Reduce(id);
      case OpClass::kWavefront:
        return {Wavefront(node)};
      case OpClass::kScan:
      case OpClass::kNetwork:
        return Network(node);
      case OpClass::kTable:
        return OnTables(node);
      case OpClass::kRoute:
        break;
    }
    throw InternalError("{} has no value in the clear", InfoOf(node.op).name);
  }

  // Rows of a held node or a view. A single value serves every row.
  const std::uint8_t* Read(NodeId id, std::uint64_t first, std::uint64_t count, std::uint8_t* scratch) const {
    const GraphNode& node = graph_[id];
    const std::span<const ViewPiece> pieces = node.pieces();
    if (!node.is_array) {
      const ClearRows& rows = *values_[pieces.empty() ? id : pieces[0].node][0];
      return rows.Read({.first = pieces.empty() ? 0 : pieces[0].first, .step = 0, .count = count}, scratch);
    }
    if (node.op != Op::kView) return values_[id][0]->Read(Contiguous(first, count), scratch);
    auto piece = std::ranges::upper_bound(pieces, first, {}, &ViewPiece::start) - 1;
    for (std::uint64_t done = 0; done < count; ++piece) {
      const std::uint64_t skipped = first + done - piece->start;
      const RowRun run{.first = piece->first + piece->step * skipped,
                       .step = piece->step,
                       .count = std::min(count - done, piece->count - skipped)};
      const ClearRows& rows = *values_[piece->node][0];
      if (run.count == count) return rows.Read(run, scratch);
      rows.CopyTo(run, scratch + done * rows.lane_bytes());
      done += run.count;
    }
    return scratch;
  }

  SharedRows Whole(NodeId id) {
    return graph_[id].op == Op::kView ? Fused(Lifetimes::kDead, {&id, 1}, 0, graph_[id].rows)[0] : values_[id][0];
  }

  // Some rows of `roots`, through the nodes that are computed with `home`.
  std::vector<SharedRows> Fused(NodeId home, std::span<const NodeId> roots, std::uint64_t first, std::uint64_t count) {
    const Subgraph part = Cut(graph_, roots, [&](NodeId id) { return lifetimes_.home[id] != home; });
    RowProgram program(part.graph, part.roots, count, timing_, *circuits_);
    std::vector<SharedRows> results;
    for (const NodeId root : roots) results.push_back(Shared(ClearRows::Zeros(graph_[root].type.width, count)));
    for (std::uint64_t done = 0; done < count; done += program.chunk_rows()) {
      const std::uint64_t rows = std::min(program.chunk_rows(), count - done);
      program.Run(
          rows,
          [&](std::uint32_t input, std::uint8_t* scratch) {
            return Read(part.leaves[input], first + done, rows, scratch);
          },
          results[0]->LanesAt(done));
      for (std::size_t i = 0; i < roots.size(); ++i)
        results[i]->Write(Contiguous(done, rows), program.LanesOf(part.roots[i]));
      if (done / program.chunk_rows() % 16 == 0) tick_();
    }
    return results;
  }

  // The levels of a reduction's tree from `level` up. At level 0, `partial` is the operands' rows.
  std::vector<SharedRows> Climb(const GraphNode& node, const std::vector<SharedRows>& partial, std::uint32_t level) {
    Graph tree;
    Partial inputs;
    const std::uint64_t rows = partial[0]->rows();
    for (std::uint32_t i = 0; i < partial.size(); ++i) {
      const Type type = i < node.operands.size() ? graph_[node.operands[i]].type : node.type;
      inputs.push_back(tree.Input(i, type, Owner::kPublic, rows, type.width));
    }
    const Partial top =
        ReduceByLevels(tree, node.op, level == 0 ? StartPartial(tree, node.op, inputs) : inputs, rows, level);
    return Interpreter(tree, {.whole = top}, timing_, tick_, circuits_).Run([&](std::uint32_t index) {
      return partial[index];
    });
  }

  std::vector<SharedRows> Reduce(NodeId id) {
    const GraphNode& node = graph_[id];
    const std::uint64_t rows = graph_[node.operands[0]].rows;
    const std::uint64_t subtrees = DivideRoundingUp(rows, kRowsReducedAtOnce);
    std::vector<SharedRows> tops;
    LaneBuffer lane;
    for (std::uint64_t subtree = 0; subtree < subtrees; ++subtree) {
      const std::uint64_t first = subtree * kRowsReducedAtOnce;
      const auto top = Climb(node, Fused(id, node.operands, first, std::min(kRowsReducedAtOnce, rows - first)), 0);
      for (std::size_t i = 0; i < top.size(); ++i) {
        if (subtree == 0) tops.push_back(Shared(ClearRows::Zeros(top[i]->width(), subtrees)));
        tops[i]->Write(Contiguous(subtree, 1), top[i]->Read(Contiguous(0, 1), lane.Reserve(top[i]->lane_bytes())));
      }
    }
    if (subtrees > 1) tops = Climb(node, tops, kLevelsAtOnce);
    return node.results.empty() ? std::vector{tops.back()} : tops;
  }

  // Where a cell's input is read, or its output written, for some pairs or cells.
  struct Place {
    ClearRows* rows;
    RowRun run;
  };

  // The places stay as they are, so each chunk takes the rows of theirs that come after those done.
  void RunCell(RowProgram& program, const Cell& cell, std::uint64_t count, std::span<const Place> inputs,
               std::span<const Place> outputs) const {
    for (std::uint64_t done = 0; done < count; done += program.chunk_rows()) {
      const std::uint64_t rows = std::min(program.chunk_rows(), count - done);
      const auto chunk = [&](const Place& place) {
        const RowRun& run = place.run;
        return RowRun{
            .first = run.first + run.stride.Offset(done), .step = 1, .count = rows, .stride = run.stride.After(done)};
      };
      program.Run(rows, [&](std::uint32_t input, std::uint8_t* scratch) {
        return inputs[input].rows->Read(chunk(inputs[input]), scratch);
      });
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (cell.graph[cell.outputs[i]].op != Op::kInput)
          outputs[i].rows->Write(chunk(outputs[i]), program.LanesOf(cell.outputs[i]));
      }
    }
    tick_();
  }

  SharedRows Wavefront(const GraphNode& node) {
    std::vector<SharedRows> arrays;
    arrays.reserve(node.operands.size());
    for (const NodeId operand : node.operands) arrays.push_back(Shared(Whole(operand)->Writable()));
    const std::uint64_t rows = arrays[0]->rows();
    const Cell cell = WavefrontCell(graph_, node);
    RowProgram program(cell.graph, cell.outputs, rows, timing_, *circuits_);
    for (std::uint64_t index = 0; index + 1 < rows + node.rows; ++index) {
      const Diagonal diagonal = DiagonalOf(rows, node.rows, index);
      std::array<Place, 4> places{};
      for (std::size_t i = 0; i < places.size(); ++i)
        places.at(i) = {arrays[i].get(),
                        Contiguous(i % 2 == 0 ? diagonal.first_row : diagonal.first_column, diagonal.cells)};
      RunCell(program, cell, diagonal.cells, places, std::span(places).last(2));
    }
    return arrays.back();
  }

  std::vector<SharedRows> Network(const GraphNode& node) {
    const auto& attribute = node.Get<NetworkAttribute>();
    const std::size_t columns = attribute.columns.size();
    std::vector<SharedRows> arrays;
    for (const NodeId operand : std::span(node.operands).first(columns))
      arrays.push_back(Shared(Whole(operand)->Writable()));
    SharedRows swaps = node.op == Op::kSwitchRows ? Whole(node.operands.back()) : nullptr;
    if (node.op == Op::kCompareRows) swaps = Shared(ClearRows::PackedZeros(attribute.network.Pairs()));
    const Cell cell = NetworkCell(graph_, node);
    RowProgram program(cell.graph, cell.outputs, node.rows, timing_, *circuits_);
    for (const Layer& layer : attribute.network.Layers()) {
      std::vector<Place> places;
      for (std::size_t i = 0; i < 2 * columns; ++i) {
        const std::uint64_t first = layer.first + (i < columns ? 0 : layer.distance);
        places.push_back(
            {arrays[i % columns].get(), {.first = first, .step = 1, .count = layer.pairs, .stride = layer.stride}});
      }
      places.push_back({swaps.get(), Contiguous(layer.before, layer.pairs)});
      RunCell(program, cell, layer.pairs, places, std::span(places).first(cell.outputs.size()));
    }
    if (node.op == Op::kCompareRows) arrays.push_back(swaps);
    return arrays;
  }

  std::vector<SharedRows> OnTables(const GraphNode& node) {
    std::vector<SharedRows> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(Whole(operand));
    if (node.op == Op::kLookup) return LookUpRows(operands, node.Get<LookupAttribute>().keys);
    if (node.op == Op::kSort) return SortRows(graph_[node.operands[0]].type, operands);
    if (node.op == Op::kShuffle) return ShuffleRows(operands);
    throw InternalError("{} has no value in the clear", InfoOf(node.op).name);
  }

  const Graph& graph_;
  const Roots roots_;
  const Lifetimes lifetimes_;
  const Timing timing_;
  const std::function<void()> tick_;
  const std::shared_ptr<NodeCircuits> circuits_;
  std::vector<std::vector<SharedRows>> values_;
};

std::uint64_t BytesHeldFor(const Graph& graph, const Lifetimes& lifetimes, const GraphNode& node) {
  const OpClass op_class = ClassOf(node.op);
  if (op_class == OpClass::kLeaf || op_class == OpClass::kView || IsAlias(graph, lifetimes, node)) return 0;
  if (node.op == Op::kResult && node.rows != graph[node.operands[0]].rows) return node.rows / 8;  // Packed swaps.
  return StrideOf(node.type.width) * node.rows;
}

// An operation on whole arrays has its operands as arrays of their own, and a table's keys in order beside those.
std::uint64_t BytesOfWorkingCopies(const Graph& graph, const GraphNode& node) {
  if (!IsOnTables(node.op) && !IsNetwork(node.op) && node.op != Op::kWavefront) return 0;
  std::uint64_t bytes = 0;
  for (const NodeId id : node.operands) {
    const bool is_swaps = node.op == Op::kSwitchRows && id == node.operands.back();
    if (!is_swaps) bytes += StrideOf(graph[id].type.width) * graph[id].rows;
  }
  return IsOnTables(node.op) ? 2 * bytes : bytes;
}

}  // namespace

std::vector<NodeId> HeldForWindows(const Graph& graph, const Roots& roots) {
  const Lifetimes lifetimes(graph, roots);
  std::vector<NodeId> held;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (lifetimes.IsHeld(id) && lifetimes.last_use[id] == graph.size()) held.push_back(id);
  }
  return held;
}

Interpreted Interpret(const Graph& graph, const Roots& roots, Timing timing,
                      const std::function<SharedRows(std::uint32_t index)>& input, std::function<void()> tick) {
  const auto interpreter =
      std::make_shared<Interpreter>(graph, roots, timing, std::move(tick), std::make_shared<NodeCircuits>());
  return {interpreter->Run(input),
          [interpreter](std::uint64_t first, std::uint64_t count) { return interpreter->Window(first, count); }};
}

Values Evaluate(const Computation& computation, const Values& inputs, const std::function<void()>& tick) {
  std::vector<NodeId> roots;
  roots.reserve(computation.outputs.size());
  for (const NodeId output : computation.outputs) roots.push_back(computation.graph[output].operands[0]);
  InterpreterMemory(computation.graph, {.whole = roots});
  const auto input = [&](std::uint32_t index) { return Shared(ClearRows::Borrowed(inputs.at(index).value())); };
  std::vector<SharedRows> results = Interpret(computation.graph, {.whole = roots}, Timing::kUnseen, input, tick).whole;
  Values outputs;
  for (std::size_t i = 0; const OutputPort& port : computation.signature.outputs) {
    const bool is_array = computation.graph[roots[i]].is_array;
    const SharedRows rows = std::move(results[i++]);
    outputs.emplace_back(rows.use_count() == 1 ? std::move(*rows).ToColumn(port.type, port.format, is_array)
                                               : rows->ToColumn(port.type, port.format, is_array));
  }
  return outputs;
}

std::uint64_t InterpreterMemory(const Graph& graph, const Roots& roots) {
  const Lifetimes lifetimes(graph, roots);
  std::vector<std::uint64_t> freed(graph.size() + 1);
  std::uint64_t held = 0;
  std::uint64_t most = 0;
  std::uint64_t chunk = 0;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const GraphNode& node = graph[id];
    // The lanes of a chunk, and a reduction's subtree.
    chunk = std::max(chunk, 4 * LaneBytes(node.type.width) * std::min(node.rows, kRowsReducedAtOnce));
    if (lifetimes.IsHeld(id)) {
      const std::uint64_t bytes = BytesHeldFor(graph, lifetimes, node);
      freed[lifetimes.last_use[id]] += bytes;
      held += bytes;
      most = std::max(most, held + BytesOfWorkingCopies(graph, node));
    }
    held -= freed[id];
  }
  for (const NodeId root : roots.whole) {
    if (graph[root].op == Op::kView) most += StrideOf(graph[root].type.width) * graph[root].rows;
  }
  CheckKeptBytes(most - std::min(most, kMaxValueBytes));  // The outputs have a limit of their own.
  return most + chunk;
}

void CheckKeptBytes(std::uint64_t bytes) {
  if (bytes <= kMaxKeptBytes) return;
  throw BadInput("the job would keep more than the limit of {} of values between its stages; split it",
                 FormatSize(kMaxKeptBytes));
}

std::uint64_t InterpreterSteps(const Graph& graph) {
  constexpr std::uint64_t kGatesCompiledPerStep = 2;
  constexpr std::uint64_t kGateRowsPerStep = 4096;
  constexpr std::uint64_t kGatesPerRowSorted = 4096;
  std::uint64_t steps = 0;
  for (const GraphNode& node : graph.nodes()) {
    if (ClassOf(node.op) == OpClass::kLeaf || node.op == Op::kView || node.op == Op::kResult) continue;
    std::uint64_t gates = EstimateGates(graph.nodes(), node);
    std::uint64_t rows = node.rows;
    if (!IsRowByRow(node.op)) {
      gates = IsOnTables(node.op) ? kGatesPerRowSorted + gates : 6 * gates;
      for (const NodeId operand : node.operands) rows = std::max(rows, graph[operand].rows);
    } else if (WordCallsFor(graph, node, Timing::kUnseen).empty()) {
      steps += gates / kGatesCompiledPerStep;
    }
    if (node.op == Op::kWavefront) rows = node.rows * graph[node.operands[0]].rows;
    steps += std::min(rows, kMaxSteps * kGateRowsPerStep) * gates / kGateRowsPerStep;
  }
  return steps;
}

}  // namespace duet
