// Each kernel that this CPU can run, on one core with its data in the cache.
#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "engine/backends/yao/half_gates.h"
#include "engine/crypto/aes.h"
#include "engine/crypto/random.h"
#include "engine/crypto/transpose.h"
#include "engine/ot/ferret.h"

namespace duet {
namespace {

constexpr std::size_t kTiles = 32;
constexpr std::size_t kItems = kTiles * kBlockBits;

// `step` does kItems items of work on two buffers.
void Register(const std::string& name, const auto& step) {
  benchmark::RegisterBenchmark(name.c_str(), [step](benchmark::State& state) {
    SecretArray<Block> a(2 * kItems + kTableSlack);
    SecretArray<Block> b(a.size());
    Prg prg(Random<Block>());
    prg.Fill(a);
    prg.Fill(b);
    while (state.KeepRunning()) step(a.data(), b.data());
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(kItems));
  });
}

void RegisterKernels() {
  const auto key = Random<Block>();
  constexpr unsigned kRowBits = 4;
  const auto rows = std::make_shared<std::vector<RowPair>>(ParametersOf(FerretSize::kMedium).rows);
  std::vector<SlotGate> gates(kItems >> kRowBits);
  for (Slot slot = 0; slot < gates.size(); ++slot) gates[slot] = {slot, slot + 1, slot};
  for (const AesKernel& aes : AesKernels()) {
    const std::string name = aes.name;
    const HalfGatesKernel& half_gates = HalfGates(aes.isa);
    Register("aes/" + name, [=](Block* a, Block* b) { aes.encrypt(key, a, b, kItems); });
    Register("aes_many_keys/" + name, [=](Block* a, Block* b) { aes.expand(a, key, b, kTiles); });
    Register("aes_hash_to_bits/" + name, [=](Block* a, Block* b) { aes.hash_to_bits(key, key, a, b, kTiles); });
    const OtKernel& ots = OtKernelFor(aes.isa);
    Register("softspoken/" + name, [=](Block* a, Block* b) { ots.expand_leaves({a, 0, kTiles, a + kItems, b}, a); });
    Register("half_trees/" + name,
             [=](Block* a, Block* b) { ots.grow_punctured_trees({key, 10, kItems >> 10, a, b}); });
    Register("lpn_columns/" + name, [=, round = std::make_shared<std::uint64_t>()](Block* a, Block* b) {
      ots.encode({key, ++*round, 0, kItems, rows->data(), rows->size()}, a, a + kItems, b, b + kItems);
    });
    Register("garble/" + name, [=](Block* a, Block* b) {
      half_gates.garble({a, kRowBits, gates.data(), gates.size()}, {key, 0, b}, key);
    });
    Register("evaluate/" + name,
             [=](Block* a, Block* b) { half_gates.evaluate({a, kRowBits, gates.data(), gates.size()}, {key, 0, b}); });
  }
  for (const TransposeKernel& kernel : TransposeKernels()) {
    Register(std::string("transpose/") + kernel.name, [=](Block* a, Block* b) { kernel.transpose(a, b, kTiles); });
  }
}

}  // namespace
}  // namespace duet

int main(int argc, char** argv) {
  duet::RegisterKernels();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
