// What right answers cannot show of the garbling schemes.
#include <gmock/gmock.h>
#include <sodium.h>

#include <set>

#include "engine/backends/yao/half_gates.h"
#include "engine/backends/yao/input_labels.h"
#include "engine/crypto/field.h"
#include "tests/support/circuits.h"
#include "tests/support/correlations.h"

namespace duet {
namespace {

constexpr std::size_t kGatesInRun = 64;

// Every gate reads the first two wires, or the first twice, and has a wire of its own.
struct GarbledRun {
  GarbledRun(const Scheme& scheme, GateKind kind, Slot right, Block key, std::uint64_t first)
      : tables(3 * kGatesInRun + kTableSlack), colours(kGatesInRun) {
    for (Block& block : wires) block.low |= 1;
    std::vector<SlotGate> gates(kGatesInRun);
    for (Slot i = 0; i < kGatesInRun; ++i) gates[i] = {0, right, 2 + i};
    scheme.garble(kind, {wires.data(), 0, gates.data(), gates.size()}, {key, first, tables.data(), colours.data()},
                  offset);
    tables.resize(scheme.table_blocks * kGatesInRun);
  }

  Block offset = WithLowestBit(SeededBlocks(1, 1)[0], 1);
  std::vector<Block> wires = SeededBlocks(2 * (2 + kGatesInRun), 2);
  std::vector<Block> tables;
  std::vector<std::uint8_t> colours;
};

// A hash that cancelled would leave zero or a difference of labels in a table, and one that missed the key, the gate or
// the row would repeat.
TEST(Schemes, AGateThatReadsOneWireTwiceLeaksNothingAndNoPadRepeats) {
  for (const auto& [scheme, kind] : {std::pair(&kHalfGates, GateKind::kAnd), std::pair(&kGrr3, GateKind::kAnd),
                                     std::pair(&kPrfSs, GateKind::kAnd), std::pair(&kPrfSs, GateKind::kXor)}) {
    std::set<std::uint64_t> seen;
    std::size_t count = 0;
    for (const auto& [key, first] : {std::pair(0, 0), std::pair(1, 0), std::pair(0, 64), std::pair(0, 1 << 30)}) {
      const GarbledRun run(*scheme, kind, 0, SeededBlocks(1, 10 + key)[0], first);
      const Block difference = scheme->free_xor ? run.offset : run.wires[1];
      if (seen.empty()) count += (seen = {0, difference.high}).size();
      for (const Block& block : run.tables) seen.insert({block.high, (block ^ difference).high});
      count += 2 * run.tables.size();
    }
    EXPECT_EQ(seen.size(), count) << scheme->name;
  }
}

TEST(Schemes, Grr3PadsARowWithOneSha256OfBothLabelsTheKeyTheGateAndTheRow) {
  const Block key = SeededBlocks(1, 3)[0];
  const GarbledRun run(kGrr3, GateKind::kAnd, 1, key, 1000);
  // Both labels for 0 have colour 1, so that is row 3.
  const std::array message = {key, run.wires[0], run.wires[1], Block{4 * 1005 + 3, 0}};
  std::array<Block, 2> pad{};
  crypto_hash_sha256(AsMutableBytes(pad).data(), AsBytes(message).data(), 55);
  EXPECT_TRUE((run.tables[3 * 5 + 2] ^ pad[0]) == run.wires[2 + 5]);
}

// On the line through (1, K0) and (4, K3), the value y at 5 has (1 + 4) y = (5 + 4) K0 + (5 + 1) K3.
TEST(Schemes, PrfSsTakesOneAesForEachLabelOfTheKeyTheGateTheRowAndTheInput) {
  const Block key = SeededBlocks(1, 3)[0];
  const GarbledRun run(kPrfSs, GateKind::kXor, 1, key, 1000);
  const auto point = [&](std::uint64_t row) {
    Block sum{};
    for (const std::uint64_t input : {0, 1}) {
      Block block = key ^ Block { 4 * row + 2 * input, 1005 };
      AesKernels()[0].encrypt(run.wires[2 * input] ^ Times(row == 0 ? 1 : 0, run.wires[2 * input + 1]), &block, &block,
                              1);
      sum ^= block;
    }
    return sum;
  };
  EXPECT_TRUE(FieldOf(FieldId::kBinary)
                  .Dot(std::array{point(0), point(3), run.tables[2 * 5]},
                       std::array{Block{1, 0}, Block{4, 0}, Block{5, 0}}) == Block{});
}

TEST(Schemes, UnderPrfSsNoTwoWiresShareADifferenceAndColoursSayNothing) {
  std::set<std::uint64_t> seen;
  std::vector<std::uint8_t> colours;
  std::vector<std::uint8_t> bytes;
  for (std::uint64_t first = 0; first < 64 * kGatesInRun; first += kGatesInRun) {
    const GarbledRun run(kPrfSs, GateKind::kAnd, 1, {}, first);
    for (std::size_t gate = 0; gate < kGatesInRun; ++gate) {
      seen.insert(run.wires[2 * (2 + gate) + 1].high);
      colours.push_back(BitOf(run.wires[2 * (2 + gate)], 0));
    }
    bytes.insert(bytes.end(), run.colours.begin(), run.colours.end());
  }
  const Block offset = OnlyBit(0);
  for (const Block& difference : Differences(kPrfSs, offset).For(100)) seen.insert(difference.high);
  EXPECT_EQ(seen.size(), colours.size() + 100);
  EXPECT_NEAR(8 * ShareOfOnes(colours), 0.5, 0.05);
  EXPECT_NEAR(8 * ShareOfOnes(bytes), 1.5, 0.1);
}

}  // namespace
}  // namespace duet
