#include "engine/compiler/circuit_cache.h"

#include <algorithm>
#include <utility>

#include "engine/base/scope_exit.h"
#include "engine/compiler/circuit_verifier.h"

namespace duet {
namespace {

// A smaller fragment is compiled about as fast as it is read.
constexpr std::uint64_t kLeastGatesStored = 2000;
// Compiling takes many times a circuit's size in memory.
constexpr std::size_t kMostMadeAtOnce = 2;

// The one description of the encoding. `pass` reads or fills the bytes of each field in turn.
void Walk(SplitCircuit& split, const auto& pass) {
  const auto number = [&](auto& value) { pass(AsMutableBytes(std::span(&value, 1))); };
  const auto count = [&](auto& vector) {
    std::uint64_t size = vector.size();
    number(size);
    vector.resize(size);
  };
  const auto all = [&](auto& vector) {
    count(vector);
    pass(AsMutableBytes(vector));
  };
  for (auto& [circuit, inputs, ring] : split.parts) {
    all(circuit.gates);
    all(circuit.levels);
    all(circuit.outputs);
    for (std::uint32_t* field : {&circuit.slots, &circuit.and_gates, &circuit.widest, &circuit.depth}) number(*field);
    all(ring.gates);
    all(ring.terms);
    all(ring.levels);
    number(ring.slots);
    number(ring.words);
    number(ring.is_wide);
    count(inputs);
    for (Wiring& wiring : inputs) {
      number(wiring.from_part);
      number(wiring.index);
      number(wiring.owner);
      all(wiring.bits);
    }
  }
}

}  // namespace

SharedCircuit CircuitCache::Get(const Fragment& fragment, Family family) {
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

  const auto split = std::make_shared<SplitCircuit>();
  auto encoded = is_large && store_ != nullptr ? store_->Read(key) : std::nullopt;
  if (encoded) {
    Bytes rest = *encoded;
    Walk(*split, [&](MutableBytes field) {
      if (field.size() > rest.size()) throw InternalError("a stored circuit is cut short");
      std::copy_n(std::exchange(rest, rest.subspan(field.size())).begin(), field.size(), field.begin());
    });
  } else {
    *split = CompileFragment(fragment, family);
    encoded.emplace();
    Walk(*split, [&](Bytes field) { encoded->insert(encoded->end(), field.begin(), field.end()); });
    if (is_large && store_ != nullptr) store_->Write(key, *encoded);
  }
  Verify(*split);
  split->digest = Hasher("duet circuit").Add(*encoded).Finish();
  const Lock lock(mutex_);
  circuits_.Insert(key, split, sizeof(SplitCircuit) + encoded->size());
  return split;
}

}  // namespace duet
