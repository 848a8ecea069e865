// What the fuzzers share. seeded_test.cc runs each for a fixed series of inputs, and guided.cc hands one to libFuzzer.
//
// In either program, throwing an InternalError or anything that is no Error is a fault, on any thread and even if it
// would have been caught.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/circuits.h"

namespace duet {

// How often each thing has happened, which shows how far the inputs get.
using Milestones = std::map<std::string, std::uint64_t>;

class Fuzzer {
 public:
  virtual ~Fuzzer() = default;

  // Inputs that get far.
  virtual const std::vector<std::string>& seeds() const = 0;
  // Makes one change that respects the input's structure.
  virtual void Mutate(std::string& input, Dice& dice) const = 0;
  // Returns whether the input is well formed. Aborts on a fault.
  virtual bool Run(const std::string& input) = 0;

  Milestones& tally() { return tally_; }

 private:
  Milestones tally_;
};

std::unique_ptr<Fuzzer> MakeBristolFuzzer();
std::unique_ptr<Fuzzer> MakeLanguageFuzzer();
std::unique_ptr<Fuzzer> MakeSqlFuzzer();
std::unique_ptr<Fuzzer> MakeLinkFuzzer();
std::unique_ptr<Fuzzer> MakeBlockFuzzer();

[[noreturn]] void Fault(std::string_view what);

inline void Require(bool holds, std::string_view property) {
  if (!holds) Fault(fmt::format("it does not hold that {}", property));
}

// Returns whether the action ends without an error. One with another code is a fault.
bool Passes(std::initializer_list<Code> allowed, const std::function<void()>& action);

const auto& OneOf(Dice& dice, const auto& choices) { return choices[Roll(dice, std::size(choices))]; }

// Usually small, and otherwise next to a power of two.
std::uint64_t EdgyNumber(Dice& dice);
void MutateBytes(std::string& bytes, Dice& dice);
// Drops, repeats or moves a line, or takes one from a seed.
void MutateLines(std::string& text, const std::vector<std::string>& seeds, Dice& dice);

// Where a run of characters is in a text.
struct Extent {
  std::size_t first = 0;
  std::size_t size = 0;
};
// The longest runs of those characters.
std::vector<Extent> RunsOf(std::string_view text, std::string_view characters);

// The files with that extension in a folder of the source tree, in order of their names.
std::vector<std::string> SeedFiles(std::string_view folder, std::string_view extension);

}  // namespace duet
