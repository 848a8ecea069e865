// A graph cut into stages, each one pass over some rows, before any circuit is made. Row-by-row work fuses with its
// users and with the reductions that it feeds, so that a value is kept between stages only if a later one needs it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/compiler/fragment.h"

namespace duet {

// Of all the different circuits of one job, by estimate.
inline constexpr std::uint64_t kMaxPlanGates = 1 << 26;
// Of the values that are kept between stages at one time.
inline constexpr std::uint64_t kMaxKeptBits = std::uint64_t{1} << 34;

using RegisterId = std::uint32_t;

// Where a value waits between stages.
struct Register {
  std::uint32_t bits;
  std::uint64_t rows;
  bool joint;             // Otherwise each side holds it in the clear, or holds zeros if it is the other's.
  bool is_level = false;  // A level of a tree, which holds only two batches of its rows at a time.
  bool is_total = false;  // It adds up the additive shares that are written to it, which needs no tree.
};

struct Source {
  enum class Kind : std::uint8_t { kInput, kConstant, kIota, kRegister, kClearPart };

  Kind kind;
  std::uint32_t index;  // Of the input, the constant's node or the register.
  Owner owner;          // Joint only for a joint register.
};

// Row `start + r` of a load is row `first + step * r` of the source.
struct Piece {
  Source source;
  std::uint64_t start;
  std::uint64_t count;
  std::uint64_t first;
  int step;
};

// A batch of rows has a place along each of these. In a network, the first two are a pair's lower and higher rows.
enum Axis : std::uint8_t { kRowAxis, kSecondAxis, kBatchAxis, kPairAxis, kAxes };

struct Leaf {
  std::vector<Piece> pieces;
  Axis axis = kRowAxis;
};

struct Sink {
  bool is_output;
  std::uint32_t index;  // Of the output or the register.
  std::uint32_t bits;
  Axis axis = kRowAxis;
};

struct StepOutline {
  Fragment fragment;
  std::vector<Leaf> leaves;
  std::vector<Sink> sinks;  // By the fragment's outputs.
};

// Work that is no circuit: the owner sorts keys in the clear, or draws a random order, and finds a permuter's swaps.
struct Routing {
  Owner owner;
  std::optional<RegisterId> keys;
  RegisterId swaps;
};

struct StageOutline {
  std::uint64_t rows;
  std::uint64_t columns = 0;  // If there are any, the step runs on each cell of a table, by anti-diagonals.
  StepOutline step;
  // For the stage's reductions: at each level, the step for two rows and the one for a row that is left over.
  std::vector<std::array<StepOutline, 2>> tree;
  std::vector<Layer> layers;       // If there are any, the step runs on each of their pairs.
  std::optional<Routing> routing;  // In place of a step.
};

struct Outline {
  std::shared_ptr<const Computation> source;
  std::shared_ptr<const Computation> computation;  // The same, with its operations on tables expanded.
  std::vector<Register> registers;
  std::vector<StageOutline> stages;
  std::uint64_t estimated_gates = 0;  // Of its different fragments.
};

// Throws BadInput if the job would pass a limit.
Outline MakeOutline(Computation computation);

}  // namespace duet
