// Runs a graph in the clear, on machine words. `duet eval` is this, and so is a party's work on its own inputs. Every
// protocol must give the same bits.
//
// Row-by-row nodes are fused with each other and with the reductions that read them, and go through the cache a chunk
// at a time. Other values are held whole until their last reader.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/ir/computation.h"
#include "engine/ir/lifetimes.h"
#include "engine/ir/word_kernels.h"
#include "engine/values/clear_rows.h"

namespace duet {

// Of the values that a job holds between its operators at one time, and likewise of those that the interpreter holds.
inline constexpr std::uint64_t kMaxKeptBytes = 2 * kGiB;

struct Interpreted {
  std::vector<SharedRows> whole;
  // Computes some rows of each streamed root. The graph must outlive it.
  std::function<std::vector<SharedRows>(std::uint64_t first, std::uint64_t count)> window;
};

// `input` gives an input's value, by its index. `tick` is called now and then, and may throw. The graph has no kRoute
// and no additive shares.
Interpreted Interpret(const Graph& graph, const Roots& roots, Timing timing,
                      const std::function<SharedRows(std::uint32_t index)>& input, std::function<void()> tick);

// The nodes whose values stay in memory for as long as `window` does.
std::vector<NodeId> HeldForWindows(const Graph& graph, const Roots& roots);

// Every output, whoever is to learn it. `inputs` has all that those depend on.
Values Evaluate(const Computation& computation, const Values& inputs, const std::function<void()>& tick = [] {});

// The most bytes that Interpret holds at once, without its inputs. Throws BadInput past the limit.
std::uint64_t InterpreterMemory(const Graph& graph, const Roots& roots);
// Throws BadInput if that many bytes are past kMaxKeptBytes.
void CheckKeptBytes(std::uint64_t bytes);
// About how long Interpret takes, in the steps that Graph::Charge counts.
std::uint64_t InterpreterSteps(const Graph& graph);

}  // namespace duet
