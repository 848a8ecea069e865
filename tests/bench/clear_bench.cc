// `clear_bench PROGRAM eval|job ROUNDS OUTPUT INPUT...` evaluates a program in the clear on arrays of packed values, as
// `duet eval` or a party in a job would. It writes the first output as packed values, and prints the least CPU seconds
// of a round.
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iterator>
#include <limits>

#include "engine/frontend/program.h"
#include "engine/ir/interpreter.h"

int main(int count, char** words) try {
  using namespace duet;  // NOLINT(google-build-using-namespace)
  const std::vector<std::string> arguments(words + 1, words + count);
  const Program program(ProgramSource{"bench.duet", arguments.at(0)});
  Values inputs;
  for (const InputPort& port : program.signature().inputs) {
    std::ifstream file(arguments.at(4 + inputs.size()), std::ios::binary);
    const std::string packed(std::istreambuf_iterator<char>(file), {});
    Column& column = inputs.emplace_back(Column(port.type, port.format, true)).value();
    column.AppendPacked(AsBytes(packed), column.stride(), port.type.is_signed());
  }
  const Computation computation = program.Unroll(program.signature(), ShapeOf(program.signature(), inputs), inputs);
  const Timing timing = arguments.at(1) == "job" ? Timing::kSeen : Timing::kUnseen;
  Roots roots;
  for (const NodeId output : computation.outputs) roots.whole.push_back(computation.graph[output].operands[0]);
  const auto input = [&](std::uint32_t index) { return Shared(ClearRows::Borrowed(inputs.at(index).value())); };
  std::clock_t least = std::numeric_limits<std::clock_t>::max();
  for (int round = std::stoi(arguments.at(2)); round > 0; --round) {
    const std::clock_t start = std::clock();
    const SharedRows output = Interpret(computation.graph, roots, timing, input, [] {}).whole[0];
    least = std::min(least, std::clock() - start);
    if (round > 1) continue;
    const Column column = output->ToColumn(computation.signature.outputs[0].type, {}, true);
    std::ofstream(arguments.at(3), std::ios::binary) << AsText(column.bytes());
  }
  fmt::print("{}\n", static_cast<double>(least) / CLOCKS_PER_SEC);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
