#include "engine/backends/yao/half_gates.h"

#include <array>

#include "engine/backends/yao/scheme.h"
#include "engine/crypto/portable_aes.h"
#include "engine/runtime/backend.h"

namespace duet {
namespace {

template <std::size_t kCount>
std::array<Block, kCount> HashLabels(PortableAes& aes, Block key, std::uint64_t tweak,
                                     std::array<Block, kCount> labels) {
  for (Block& label : labels) label = {.low = label.high, .high = label.high ^ label.low};
  std::array<Block, kCount> hashes;
  aes.Encrypt(key ^ Block{tweak, 0}, labels.data(), hashes.data(), kCount);
  for (std::size_t i = 0; i < kCount; ++i) hashes[i] ^= labels[i];
  return hashes;
}

void XorPortably(const GateRun& run) {
  ForEachGate(run, [](std::size_t /*n*/, Block a, Block b) { return a ^ b; });
}

void GarblePortably(const GateRun& run, const TableRun& tables, const Block& offset) {
  PortableAes aes;
  ForEachGate(run, [&](std::size_t n, Block a, Block b) {
    const auto [a0, a1] = HashLabels<2>(aes, tables.key, 2 * (tables.first + n), {a, a ^ offset});
    const auto [b0, b1] = HashLabels<2>(aes, tables.key, 2 * (tables.first + n) + 1, {b, b ^ offset});
    const Block garbler_half = a0 ^ a1 ^ Times(BitOf(b, 0), offset);
    tables.tables[2 * n] = garbler_half;
    tables.tables[2 * n + 1] = b0 ^ b1 ^ a;
    return a0 ^ Times(BitOf(a, 0), garbler_half) ^ b0 ^ Times(BitOf(b, 0), b0 ^ b1);
  });
}

void EvaluatePortably(const GateRun& run, const TableRun& tables) {
  PortableAes aes;
  ForEachGate(run, [&](std::size_t n, Block a, Block b) {
    const auto [a_hash] = HashLabels<1>(aes, tables.key, 2 * (tables.first + n), {a});
    const auto [b_hash] = HashLabels<1>(aes, tables.key, 2 * (tables.first + n) + 1, {b});
    return a_hash ^ Times(BitOf(a, 0), tables.tables[2 * n]) ^ b_hash ^
           Times(BitOf(b, 0), tables.tables[2 * n + 1] ^ a);
  });
}

constexpr HalfGatesKernel kPortableHalfGates = {XorPortably, GarblePortably, EvaluatePortably};

}  // namespace

const HalfGatesKernel& HalfGates([[maybe_unused]] AesIsa isa) {
#if defined(__aarch64__)
  if (isa == AesIsa::kNeon) return neon::kHalfGatesKernel;
#elif defined(__x86_64__)
  if (isa == AesIsa::kVaes512) return vaes512::kHalfGatesKernel;
  if (isa == AesIsa::kVaes256) return vaes256::kHalfGatesKernel;
  if (isa == AesIsa::kAesNi) return aesni::kHalfGatesKernel;
#endif
  return kPortableHalfGates;
}

constexpr Scheme kHalfGates = {.name = kDefaultGarbling,
                               .free_xor = true,
                               .table_blocks = 2,
                               .garble = [](GateKind /*kind*/, const GateRun& run, const TableRun& tables,
                                            const Block& offset) { HalfGates(Aes().isa).garble(run, tables, offset); },
                               .evaluate = [](GateKind /*kind*/, const GateRun& run,
                                              const TableRun& tables) { HalfGates(Aes().isa).evaluate(run, tables); }};

}  // namespace duet
