#include "engine/compiler/circuit_cache.h"

#include <algorithm>
#include <utility>

#include "engine/arithmetic/encoding.h"
#include "engine/base/scope_exit.h"
#include "engine/circuit/optimiser.h"
#include "engine/compiler/circuit_verifier.h"

namespace duet {
namespace {

// A smaller fragment is compiled about as fast as it is read.
constexpr std::uint64_t kLeastGatesStored = 2000;
// Compiling takes many times a circuit's size in memory.
constexpr std::size_t kMostMadeAtOnce = 2;

// The one description of a compiled circuit's encoding.
void Walk(Coder& coder, SplitCircuit& split) {
  for (auto& [circuit, inputs, tape] : split.parts) {
    coder.All(circuit.gates);
    coder.All(circuit.levels);
    coder.All(circuit.outputs);
    coder.Fields(circuit.slots, circuit.and_gates, circuit.widest, circuit.depth);
    coder.Each(tape.instructions, [&](Instruction& instruction) { Walk(coder, instruction); });
    coder.Each(inputs, [&](Wiring& wiring) {
      coder.Fields(wiring.from_part, wiring.index, wiring.owner);
      coder.All(wiring.bits);
    });
  }
}

}  // namespace

// The bytes for each estimated gate are the most that were measured, over wide products, quotients and sums.
std::uint64_t MemoryToCompile(const Fragment& fragment, Family family) {
  constexpr std::uint64_t kToBuild = 56;
  constexpr std::uint64_t kToRewriteCuts = 90;
  constexpr std::uint64_t kToMakeShallow = 110;
  const std::uint64_t gates = fragment.estimated_gates;
  const bool is_shallow = fragment.has_families && family != Family::kSize;
  return gates * (kToBuild + (is_shallow ? kToMakeShallow : 0)) + std::min(gates, kMaxGatesForCuts) * kToRewriteCuts;
}

CircuitCache::CircuitCache(CircuitStore* store, Budget* memory)
    : store_(store), memory_(memory != nullptr ? *memory : unlimited_), entry_(memory_, [this](std::uint64_t most) {
        const Lock lock(mutex_);
        return circuits_.TrimTo(most);
      }) {}

SharedCircuit CircuitCache::Get(const Fragment& fragment, Family family, const std::function<void()>& before_making) {
  if (!fragment.has_families) family = Family::kSize;
  const std::string key =
      fmt::format("{}-{}-{}", kCompilerVersion, family == Family::kSize ? "size" : "depth", fragment.key);
  const bool is_large = fragment.estimated_gates >= kLeastGatesStored;
  for (Lock lock(mutex_);; made_.wait(lock)) {
    if (SharedCircuit split = circuits_.Find(key)) return split;
    if (!is_large || (making_.size() < kMostMadeAtOnce && making_.insert(key).second)) break;
  }
  const ScopeExit end_turn([&] {
    const Lock lock(mutex_);
    making_.erase(key);
    made_.notify_all();
  });

  if (is_large && before_making) before_making();
  const auto split = std::make_shared<SplitCircuit>();
  auto encoded = is_large && store_ != nullptr ? store_->Read(key) : std::nullopt;
  if (encoded) {
    Coder reader(*encoded);
    Walk(reader, *split);
  } else {
    *split = CompileFragment(fragment, family);
    Coder writer;
    Walk(writer, *split);
    encoded = std::move(writer.written());
    if (is_large && store_ != nullptr) store_->Write(key, *encoded);
  }
  Verify(*split);
  split->digest = Hasher("duet circuit").Add(*encoded).Finish();
  split->bytes = sizeof(SplitCircuit) + encoded->size();
  const Lock lock(mutex_);
  circuits_.Insert(key, split, split->bytes);
  return split;
}

}  // namespace duet
