#include "engine/ir/row_program.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "engine/ir/gates.h"
#include "engine/ir/printer.h"

namespace duet {
namespace {

// A few arrays of this many bytes fit the first cache.
constexpr std::uint64_t kChunkBytes = 4 * kKiB;
// Each step's lanes start at a multiple of this.
constexpr std::size_t kVectorBytes = 64;

const CompiledCircuit& CircuitOf(const Graph& graph, const GraphNode& node, NodeCircuits& circuits) {
  GraphNode alone = node;
  std::ranges::fill(alone.operands, 0);
  std::string key = NodeText(alone);
  std::vector<std::uint32_t> widths;
  for (const NodeId id : node.operands) {
    widths.push_back(graph[id].type.width);
    key += graph[id].op == Op::kConstant ? NodeText(graph[id])
                                         : fmt::format(" {} {}", graph[id].type.name(), graph[id].bits);
  }
  if (node.op == Op::kCallResult) key += fmt::format(" {}", FirstBitOf(graph.nodes(), node));
  const auto [found, is_new] = circuits.by_key.try_emplace(key);
  if (!is_new) return found->second;
  CheckGatesOfJob(circuits.estimated_gates += EstimateGates(graph.nodes(), node));
  Builder builder(widths);
  std::vector<Word> operands;
  for (const NodeId id : node.operands) {
    Word word = graph[id].op == Op::kConstant ? Lower(builder, {}, graph[id], {}) : builder.Input(operands.size());
    std::fill(word.begin() + graph[id].bits, word.end(), kZeroWire);
    operands.push_back(std::move(word));
  }
  builder.Output(Lower(builder, graph.nodes(), node, operands));
  return found->second = Compile(std::move(builder).Finish());
}

// The number has no more bits than the width.
ClearRows RowOfNumber(const mpz_class& number, std::uint32_t width) {
  ClearRows rows = ClearRows::Zeros(width, 1);
  std::vector<std::uint8_t> lane(rows.lane_bytes());
  mpz_export(lane.data(), nullptr, -1, 1, 0, 0, number.get_mpz_t());
  rows.Write({.first = 0, .step = 1, .count = 1}, lane.data());
  return rows;
}

}  // namespace

ClearRows RowsOfConstant(const GraphNode& constant) {
  return RowOfNumber(BitsOfValue(constant.number(), constant.type.width), constant.type.width);
}

RowProgram::RowProgram(const Graph& graph, std::span<const NodeId> roots, std::uint64_t most_rows, Timing timing,
                       NodeCircuits& circuits)
    : graph_(graph), program_(WordStepsOf(graph, roots, timing)), lanes_(program_.steps.size()) {
  const auto steps = static_cast<StepId>(program_.steps.size());
  std::vector<StepId> last_use(steps);  // Zero for a step that nothing needs.
  std::vector<std::size_t> root_of(steps, roots.size());
  for (std::size_t root = 0; root < roots.size(); ++root) {
    last_use[program_.roots[root]] = steps;
    root_of[program_.roots[root]] = root;
  }
  std::vector<Instruction> instructions;
  for (StepId id = steps; id-- > 0;) {
    if (last_use[id] == 0) continue;
    const WordStep& step = program_.steps[id];
    for (const StepId operand : step.operands) last_use[operand] = std::max(last_use[operand], id);
    instructions.push_back({.step = id, .root = root_of[id]});
    if (step.kind == WordStep::Kind::kGates)
      instructions.back().circuit = &CircuitOf(graph, graph[step.node], circuits);
  }
  std::ranges::reverse(instructions);
  GiveRoom(instructions, last_use, most_rows);
  for (const Instruction& instruction : instructions)
    (program_.steps[instruction.step].is_uniform ? uniform_ : varying_).push_back(instruction);
}

// A uniform step's lanes are filled once, so they are its alone. The others' are reused after their last reader.
void RowProgram::GiveRoom(std::span<Instruction> instructions, std::span<const StepId> last_use,
                          std::uint64_t most_rows) {
  std::vector<std::size_t> lane_bytes;  // By room.
  std::vector<std::size_t> room_of(program_.steps.size());
  std::set<std::pair<std::size_t, std::size_t>> free_by_size;
  for (const Instruction& instruction : instructions) {
    const WordStep& step = program_.steps[instruction.step];
    const std::size_t bytes = LaneBytes(step.width);
    const auto free = free_by_size.lower_bound({bytes, 0});
    const bool reuses = !step.is_uniform && free != free_by_size.end() && free->first == bytes;
    room_of[instruction.step] = reuses ? free_by_size.extract(free).value().second : lane_bytes.size();
    if (!reuses) lane_bytes.push_back(bytes);
    for (const StepId operand : step.operands) {
      if (last_use[operand] == instruction.step && !program_.steps[operand].is_uniform)
        free_by_size.emplace(lane_bytes[room_of[operand]], room_of[operand]);
    }
  }
  const std::size_t widest = std::min(std::ranges::max(lane_bytes), sizeof(std::uint64_t));
  const std::size_t row_bytes = std::reduce(lane_bytes.begin(), lane_bytes.end());
  chunk_rows_ = std::max<std::uint64_t>(std::min({most_rows, kChunkBytes / widest, kMostLaneBytes / row_bytes}), 1);
  std::vector<std::size_t> starts = {0};
  for (const std::size_t bytes : lane_bytes)
    starts.push_back(starts.back() + DivideRoundingUp(bytes * chunk_rows_, kVectorBytes) * kVectorBytes);
  std::size_t room = starts.back() + kVectorBytes;
  void* start = buffer_.Reserve(room);
  auto* const all = static_cast<std::uint8_t*>(std::align(kVectorBytes, starts.back(), start, room));
  for (Instruction& instruction : instructions) instruction.room = all + starts[room_of[instruction.step]];
}

void RowProgram::Run(std::uint64_t rows, const Read& read, std::span<std::uint8_t* const> places) {
  if (rows > uniform_rows_) {
    for (const Instruction& instruction : uniform_) RunStep(instruction, rows, read, instruction.room);
    uniform_rows_ = rows;
  }
  for (const Instruction& instruction : varying_) {
    const bool has_place = instruction.root < places.size() && places[instruction.root] != nullptr;
    RunStep(instruction, rows, read, has_place ? places[instruction.root] : instruction.room);
  }
}

void RowProgram::RunStep(const Instruction& instruction, std::uint64_t rows, const Read& read, std::uint8_t* out) {
  WordStep& step = program_.steps[instruction.step];
  lanes_[instruction.step] = out;
  switch (step.kind) {
    case WordStep::Kind::kInput:
      lanes_[instruction.step] = read(graph_[step.node].input(), out);
      return;
    case WordStep::Kind::kConstant:
      return RowOfNumber(step.number, step.width).CopyTo({.first = 0, .step = 0, .count = rows}, out);
    case WordStep::Kind::kGates:
      return RunAsGates(step, *instruction.circuit, rows, out);
    case WordStep::Kind::kKernels:
      break;
  }
  for (std::size_t first = 0; first < step.calls.size(); ++first) {
    WordCall& call = step.calls[first];
    for (std::size_t i = 0; i < call.in.size(); ++i)
      call.in[i] = lanes_[step.operands[std::min(first + i, step.operands.size() - 1)]];
    call.out = out;
    call.kernel(call, rows);
  }
}

void RowProgram::RunAsGates(const WordStep& step, const CompiledCircuit& circuit, std::uint64_t rows,
                            std::uint8_t* out) {
  slots_.ShapeForGates(circuit.slots, rows);
  Slot slot = kFirstInputWire;
  for (const StepId operand : step.operands) {
    const std::uint32_t width = program_.steps[operand].width;
    lines_.Slice({lanes_[operand], rows * LaneBytes(width)}, LaneBytes(width), width);
    for (std::uint32_t bit = 0; bit < width; ++bit) std::copy_n(lines_[bit], lines_.stride(), slots_[slot++]);
  }
  RunGates(circuit, slots_);
  lines_.Shape(step.width, rows);
  for (std::size_t bit = 0; const Slot output : circuit.outputs)
    std::copy_n(slots_[output], slots_.stride(), lines_[bit++]);
  const MutableBytes lanes(out, rows * LaneBytes(step.width));
  std::ranges::fill(lanes, 0);
  lines_.Unslice(lanes, LaneBytes(step.width), step.width);
}

}  // namespace duet
