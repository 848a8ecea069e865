#include "engine/backends/yao/half_gates.h"

#include <gtest/gtest.h>

#include "tests/support/circuits.h"

namespace duet {
namespace {

constexpr Block kOffset{0x1234567890abcdef, 0xfedcba0987654321};
constexpr Block kHashKey{0x0f0f0f0f0f0f0f0f, 0x1122334455667788};

// Written out from the definition: AES(key ^ i, s(x)) ^ s(x), with s(L, R) = (L ^ R, L).
Block DefinedHash(Block x, std::uint64_t tweak) {
  const Block mixed{.low = x.high, .high = x.high ^ x.low};
  Block encrypted{};
  AesKernels().front().encrypt({kHashKey.low ^ tweak, kHashKey.high}, &mixed, &encrypted, 1);
  return encrypted ^ mixed;
}

TEST(HalfGates, TheTablesUseTheDefinedHashWithTwoTweaksPerGate) {
  const Block a{2, 3};
  const Block b{4, 5};
  const SlotGate gate{0, 1, 0};
  for (const AesKernel& aes : AesKernels()) {
    std::vector<Block> labels = {a, b};
    std::vector<Block> tables(2 + kTableSlack);
    HalfGates(aes.isa).garble({labels.data(), 0, &gate, 1}, {kHashKey, 21, tables.data()}, kOffset);
    EXPECT_TRUE(tables[0] == (DefinedHash(a, 42) ^ DefinedHash(a ^ kOffset, 42))) << aes.name;
    EXPECT_TRUE(tables[1] == (DefinedHash(b, 43) ^ DefinedHash(b ^ kOffset, 43) ^ a)) << aes.name;
  }
}

TEST(HalfGates, EveryKernelAgreesWithThePortableOne) {
  for (unsigned row_bits = 0; row_bits <= kMaxRowBits; ++row_bits) {
    for (const Slot count : {0, 1, 2, 3, 5, 12, 13, 16, 17, 33}) {
      // Each gate overwrites a slot that it or the gate before it reads, as the compiler's do.
      std::vector<SlotGate> gates(count);
      for (Slot g = 0; g < count; ++g)
        gates[g] = {2 * g + 2, g % 3 == 0 ? 2 * g + 2 : 2 * g + 3, g % 2 == 0 ? 2 * g + 2 : 2 * g + 1};
      const std::size_t table_blocks = (2 * std::size_t{count}) << row_bits;
      const auto run = [&](const HalfGatesKernel& kernel) {
        std::vector<Block> labels = SeededBlocks((2 * std::size_t{count} + 4) << row_bits, count);
        std::vector<Block> tables(table_blocks + kTableSlack);
        const GateRun gate_run{labels.data(), row_bits, gates.data(), count};
        const TableRun table_run{kHashKey, 0xfffffff9, tables.data()};
        kernel.garble(gate_run, table_run, kOffset);
        kernel.xor_gates(gate_run);
        kernel.evaluate(gate_run, table_run);
        tables.resize(table_blocks);
        return std::pair(labels, tables);
      };
      const auto expected = run(HalfGates(AesIsa::kPortable));
      for (const AesKernel& aes : AesKernels().subspan(1)) {
        EXPECT_TRUE(run(HalfGates(aes.isa)) == expected) << aes.name << " " << row_bits << " " << count;
      }
    }
  }
}

}  // namespace
}  // namespace duet
