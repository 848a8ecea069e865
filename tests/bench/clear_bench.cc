// `clear_bench PROGRAM ROUNDS OUTPUT INPUT...` evaluates a program in the clear on arrays of packed values, writes its
// first output as packed values, and prints the least CPU seconds of a round.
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
    std::ifstream file(arguments.at(3 + inputs.size()), std::ios::binary);
    const std::string packed(std::istreambuf_iterator<char>(file), {});
    Column& column = inputs.emplace_back(Column(port.type, port.format, true)).value();
    column.AppendPacked(AsBytes(packed), column.stride(), port.type.is_signed());
  }
  const Computation computation = program.Unroll(program.signature(), ShapeOf(program.signature(), inputs), inputs);
  std::clock_t least = std::numeric_limits<std::clock_t>::max();
  for (int round = std::stoi(arguments.at(1)); round > 0; --round) {
    const std::clock_t start = std::clock();
    const Values outputs = Evaluate(computation, inputs);
    least = std::min(least, std::clock() - start);
    if (round == 1) std::ofstream(arguments.at(2), std::ios::binary) << AsText(outputs[0]->bytes());
  }
  fmt::print("{}\n", static_cast<double>(least) / CLOCKS_PER_SEC);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
