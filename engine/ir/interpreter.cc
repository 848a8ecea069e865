#include "engine/ir/interpreter.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "engine/base/text.h"
#include "engine/ir/cells.h"
#include "engine/ir/clear_runs.h"
#include "engine/ir/clear_tables.h"
#include "engine/ir/gates.h"
#include "engine/ir/reducer.h"
#include "engine/ir/row_program.h"
#include "engine/ir/subgraph.h"

namespace duet {
namespace {

// A few arrays of this many rows are more than a chunk's lanes, or what a reduction holds.
constexpr std::uint64_t kMostRowsInWork = 1 << 16;

// A copy of a whole value is that value.
bool IsAlias(const Graph& graph, const Lifetimes& lifetimes, const GraphNode& node) {
  return node.op == Op::kCopy && lifetimes.IsHeld(node.operands[0]) && graph[node.operands[0]].op != Op::kView;
}

RowRun Contiguous(std::uint64_t first, std::uint64_t count) { return {.first = first, .step = 1, .count = count}; }

class Interpreter {
 public:
  Interpreter(const Graph& graph, Roots roots, Timing timing, std::function<void()> tick)
      : graph_(graph),
        roots_(std::move(roots)),
        lifetimes_(graph, roots_),
        timing_(timing),
        tick_(std::move(tick)),
        values_(graph.size()) {}

  // After Run.
  std::vector<SharedRows> Window(std::uint64_t first, std::uint64_t count) {
    return Fused(graph_.size(), roots_.streamed, {}, first, count);
  }

  // Returns the whole roots.
  std::vector<SharedRows> Run(const std::function<SharedRows(std::uint32_t)>& input) {
    std::multimap<NodeId, NodeId> by_last_use;
    for (const auto& [home, held] : lifetimes_.HeldByHome()) {
      const GraphNode& first = graph_[held[0]];
      if (IsRowByRow(first.op) || IsReduction(first.op)) {
        ComputeTogether(home, held);
      } else {
        values_[held[0]] = first.op == Op::kInput ? std::vector{input(first.input())} : Compute(first);
      }
      for (const NodeId id : held) by_last_use.emplace(lifetimes_.LastUseOf(id), id);
      while (!by_last_use.empty() && by_last_use.begin()->first <= home)
        values_[by_last_use.extract(by_last_use.begin()).mapped()].clear();
    }
    std::vector<SharedRows> results;
    results.reserve(roots_.whole.size());
    for (const NodeId root : roots_.whole) results.push_back(Whole(root));
    return results;
  }

 private:
  // A value for each of the node's results. A view has none.
  std::vector<SharedRows> Compute(const GraphNode& node) {
    switch (ClassOf(node.op)) {
      case OpClass::kLeaf:
        return {Shared(node.op == Op::kIota ? ClearRows::Numbers(node.rows) : RowsOfConstant(node))};
      case OpClass::kView:
        return {};
      case OpClass::kResult:
        return {values_[node.operands[0]].at(node.Get<ResultAttribute>().index)};
      case OpClass::kWavefront:
        return {Wavefront(node)};
      case OpClass::kScan:
        if (node.op == Op::kCumulativeSum && node.type.is_integer() && node.type.width <= kBlockBits)
          return {Shared(RunningSums(*Whole(node.operands[0])))};
        return Network(node);
      case OpClass::kNetwork:
        return Network(node);
      case OpClass::kTable:
        return OnTables(node);
      case OpClass::kRowByRow:
      case OpClass::kReduction:
      case OpClass::kAlone:
      case OpClass::kMessages:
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
    return graph_[id].op == Op::kView ? Fused(Lifetimes::kDead, {&id, 1}, {}, 0, graph_[id].rows)[0] : values_[id][0];
  }

  // The held node whose value this one has as it is, if there is one. An output is zeroed only if it is marked, which
  // may decide the work only where nobody sees how long that takes.
  std::optional<NodeId> SameValueAs(NodeId id) const {
    const GraphNode& node = graph_[id];
    if (IsAlias(graph_, lifetimes_, node)) return node.operands[0];
    if (timing_ == Timing::kSeen || !lifetimes_.IsZeroedOutput(id) || graph_[node.operands[2]].op == Op::kView)
      return std::nullopt;
    std::uint8_t is_zeroed = 0;
    return *Read(node.operands[0], 0, 1, &is_zeroed) == 0 ? std::optional(node.operands[2]) : std::nullopt;
  }

  // The row-by-row nodes and the reductions of one home, in one go over the rows.
  void ComputeTogether(NodeId home, std::span<const NodeId> held) {
    std::vector<NodeId> stored;
    std::vector<NodeId> reductions;
    std::vector<std::pair<NodeId, NodeId>> aliases;
    for (const NodeId id : held) {
      if (const std::optional<NodeId> same = SameValueAs(id)) {
        aliases.emplace_back(id, *same);
      } else {
        (IsReduction(graph_[id].op) ? reductions : stored).push_back(id);
      }
    }
    if (aliases.size() < held.size()) {
      const std::uint64_t rows = graph_[stored.empty() ? graph_[reductions[0]].operands[0] : stored[0]].rows;
      std::vector<SharedRows> results = Fused(home, stored, reductions, 0, rows);
      for (std::size_t i = 0; i < stored.size(); ++i) values_[stored[i]] = {std::move(results[i])};
    }
    for (const auto& [id, same] : aliases) values_[id] = values_[same];
  }

  // Returns some rows of `stored`, through the nodes of that home, and gives the reductions their values.
  std::vector<SharedRows> Fused(NodeId home, std::span<const NodeId> stored, std::span<const NodeId> reductions,
                                std::uint64_t first, std::uint64_t count) {
    std::vector roots(stored.begin(), stored.end());
    std::vector<std::unique_ptr<Reducer>> reducers;
    for (const NodeId id : reductions) {
      roots.insert(roots.end(), graph_[id].operands.begin(), graph_[id].operands.end());
      reducers.push_back(ReducerFor(graph_, graph_[id], timing_, circuits_));
    }
    const bool is_on_arrays = graph_[roots[0]].is_array;
    const Subgraph part = Cut(graph_, roots, [&](NodeId id) {
      return lifetimes_.HomeOf(id) != home && !(is_on_arrays && lifetimes_.IsWidenedByArrays(id));
    });
    RowProgram program(part.graph, part.roots, count, timing_, circuits_);
    std::vector<SharedRows> results;
    for (const NodeId id : stored) results.push_back(Shared(ClearRows::Zeros(graph_[id].type.width, count)));
    std::vector<std::uint8_t*> places(stored.size());
    std::vector<const std::uint8_t*> lanes(roots.size());
    RowRun chunk = Contiguous(0, 0);
    const RowProgram::Read read = [&](std::uint32_t input, std::uint8_t* scratch) {
      return Read(part.leaves[input], first + chunk.first, chunk.count, scratch);
    };
    for (std::uint64_t chunks = 0; chunk.first < count; chunk.first += chunk.count, ++chunks) {
      chunk.count = std::min(program.chunk_rows(), count - chunk.first);
      for (std::size_t i = 0; i < stored.size(); ++i) places[i] = results[i]->LanesAt(chunk.first);
      program.Run(chunk.count, read, places);
      for (std::size_t i = 0; i < roots.size(); ++i) lanes[i] = program.LanesOf(i);
      for (std::size_t i = 0; i < stored.size(); ++i) results[i]->Write(chunk, lanes[i]);
      for (std::size_t i = 0, root = stored.size(); i < reducers.size();
           root += graph_[reductions[i++]].operands.size())
        reducers[i]->Add(std::span(lanes).subspan(root, graph_[reductions[i]].operands.size()), chunk.count);
      if (chunks % 32 == 0) tick_();
    }
    for (std::size_t i = 0; i < reducers.size(); ++i) values_[reductions[i]] = reducers[i]->Finish();
    return results;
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
        if (cell.graph[cell.outputs[i]].op != Op::kInput) outputs[i].rows->Write(chunk(outputs[i]), program.LanesOf(i));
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
    RowProgram program(cell.graph, cell.outputs, rows, timing_, circuits_);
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
    SharedRows swaps = ReadsPairs(node.op) ? Whole(node.operands.back()) : nullptr;
    if (RecordsSwaps(node.op)) swaps = Shared(ClearRows::PackedZeros(attribute.network.Pairs()));
    const Cell cell = NetworkCell(graph_, node);
    RowProgram program(cell.graph, cell.outputs, node.rows, timing_, circuits_);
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
    if (RecordsSwaps(node.op)) arrays.push_back(swaps);
    return arrays;
  }

  std::vector<SharedRows> OnTables(const GraphNode& node) {
    std::vector<SharedRows> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(Whole(operand));
    if (node.op == Op::kLookup) return LookUpRows(operands, node.Get<LookupAttribute>().keys);
    if (node.op == Op::kSort) return SortRows(graph_[node.operands[0]].type, operands);
    if (node.op == Op::kShuffle) return ShuffleRows(operands);
    if (node.op == Op::kCompact) return CompactRows(operands, node.rows);
    if (node.op == Op::kRepeat) return RepeatRows(operands, node.rows, node.results[0].bits);
    const std::vector<Combiner> combiners = CombinersOf(node);
    return node.op == Op::kScanRuns ? ScanRunsOfRows(operands, combiners) : CombineRowsByKey(operands, combiners);
  }

  const Graph& graph_;
  const Roots roots_;
  const Lifetimes lifetimes_;
  const Timing timing_;
  const std::function<void()> tick_;
  NodeCircuits circuits_;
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
    const bool is_swaps = ReadsPairs(node.op) && id == node.operands.back();
    if (!is_swaps) bytes += StrideOf(graph[id].type.width) * graph[id].rows;
  }
  if (node.op == Op::kCompact || node.op == Op::kRepeat) return bytes + BytesOfMovingRows(graph, node);
  if (node.op == Op::kCombineByKey) return bytes + BytesOfCombiningByKey(node);
  return IsOnTables(node.op) && node.op != Op::kScanRuns ? 2 * bytes : bytes;
}

}  // namespace

std::vector<NodeId> HeldForWindows(const Graph& graph, const Roots& roots) {
  const Lifetimes lifetimes(graph, roots);
  std::vector<NodeId> held;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (lifetimes.IsHeld(id) && lifetimes.LastUseOf(id) == graph.size()) held.push_back(id);
  }
  return held;
}

Interpreted Interpret(const Graph& graph, const Roots& roots, Timing timing,
                      const std::function<SharedRows(std::uint32_t index)>& input, std::function<void()> tick) {
  const auto interpreter = std::make_shared<Interpreter>(graph, roots, timing, std::move(tick));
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
  for (const GraphNode& node : graph.nodes())
    chunk = std::max(chunk, 4 * LaneBytes(node.type.width) * std::min(node.rows, kMostRowsInWork));
  for (NodeId freed_up_to = 0; const auto& [home, ids] : lifetimes.HeldByHome()) {
    while (freed_up_to < home) held -= freed[freed_up_to++];
    for (const NodeId id : ids) {
      const std::uint64_t bytes = BytesHeldFor(graph, lifetimes, graph[id]);
      freed[lifetimes.LastUseOf(id)] += bytes;
      held += bytes;
      most = std::max(most, held + BytesOfWorkingCopies(graph, graph[id]));
    }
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
