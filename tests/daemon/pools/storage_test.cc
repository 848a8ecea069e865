#include <fstream>

#include "daemon/pools/pools.h"
#include "tests/support/errors.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

TEST(FreeUnits, AgreesWithAPlainSetOfUnits) {
  constexpr std::uint64_t kSize = 24;
  Dice dice(1);
  FreeUnits free(3, kSize);
  std::vector<bool> model(kSize + 8, false);
  std::fill(model.begin() + 3, model.begin() + kSize, true);
  std::vector<UnitRun> out;
  for (int turn = 0; turn < 5000; ++turn) {
    UnitRun run{Roll(dice, kSize + 2), Roll(dice, 5)};
    const bool returning = !out.empty() && Roll(dice, 3) == 0;
    if (returning) {
      std::swap(out[Roll(dice, out.size())], out.back());
      free.Add(run = out.back());
      out.pop_back();
    } else {
      const bool all_free =
          run.units > 0 && std::all_of(model.begin() + run.first, model.begin() + run.end(), std::identity());
      ASSERT_EQ(free.Remove(run), all_free);
      if (!all_free) continue;
      out.push_back(run);
    }
    std::fill_n(model.begin() + run.first, run.units, returning);
    ASSERT_EQ(free.count(), std::ranges::count(model, true));
    std::uint64_t used = kSize;
    while (model[used - 1]) --used;
    ASSERT_EQ(free.used(), used);
  }
  EXPECT_FALSE(FreeUnits(0, kSize).Remove({1, ~0ULL}));
}

TEST(BlockInventory, NeverCountsABlockThatThePeerDroppedEvenBeforeItHadItsName) {
  const TemporaryFolder folder;
  Store store(folder.path());
  Metrics registry;
  PeerMetrics metrics(registry, "peer");
  Pools pools(store, {.name = "peer"}, {}, metrics);
  BlockInventory& inventory = pools.inventory(KeyDomain::kSemiHonest);
  inventory.Reset(TaskId{});
  for (const std::uint8_t units : {1, 2}) {
    const SharedBlock block = inventory.Reserve({}, Kind::kBitTriples, units);
    wire::BlockDropped dropped;
    dropped.set_block(std::string(AsText(Digest{1})));
    inventory.Hear(dropped);
    inventory.Name(block, {Digest{units}});
    inventory.Count(block);
  }
  EXPECT_EQ(inventory.levels().pools[Kind::kBitTriples].units, 2U);
}

class BlockFiles : public testing::Test {
 protected:
  static constexpr std::uint64_t kUnits = 1100;  // Two steps and a short last part.

  BlockFiles() {
    std::size_t done = 0;
    file_.Write([&](std::size_t count) {
      return kind_.unpack(AsBytes(plain_).subspan(std::exchange(done, done + count) * 32, count * 32), count);
    });
  }

  BlockFile Opened(const std::string& name) const { return {store_.vault(), path_, name, kind_.kind, kUnits}; }

  TemporaryFolder folder_;
  Store store_{folder_.path()};
  const Path path_ = folder_.path() / "pools" / "peer" / "block";
  const KindInfo& kind_ = Describe(Kind::kOtSend);
  const std::vector<Block> plain_ = SeededBlocks(kUnits * 256, 1);
  BlockFile file_ = Opened("a block");
};

TEST_F(BlockFiles, GiveBackAnyRunAndHoldNothingInTheClear) {
  for (const UnitRun run : {UnitRun{0, 1}, {7, 2}, {8, 8}, {500, 600}, {1099, 1}}) {
    std::vector<Block> units(run.units * 256);
    file_.Read(run, AsMutableBytes(units));
    EXPECT_TRUE(std::ranges::equal(units, std::span(plain_).subspan(run.first * 256, units.size()))) << run.first;
  }
  const std::string bytes = ReadFile(path_, kGiB);
  EXPECT_EQ(bytes.size(), BlockFile::SizeOf(kind_.kind, kUnits));
  EXPECT_EQ(bytes.find(AsText(AsBytes(plain_).first(16))), std::string::npos);
  EXPECT_EQ(std::filesystem::status(path_).permissions(), std::filesystem::perms(kPrivateFile));
}

TEST_F(BlockFiles, NoticeAFlippedBitAnywhere) {
  const std::string bytes = ReadFile(path_, kGiB);
  for (const std::size_t at : {std::size_t{16}, std::size_t{20}, bytes.size() / 2, bytes.size() - 1}) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    std::ofstream(path_, std::ios::binary) << damaged;
    EXPECT_THAT(ErrorOf([&] { file_.Verify({0, kUnits}); }), IsError("SYSTEM", "damaged")) << at;
  }
}

// Either would hand out the same items twice.
TEST_F(BlockFiles, OpenNeitherUnderAnotherNameNorWithAPartRepeated) {
  EXPECT_THAT(ErrorOf([&] { Opened("another block").Verify({0, 1}); }), IsError("SYSTEM", "damaged"));
  std::string bytes = ReadFile(path_, kGiB);
  const std::size_t first = BlockFile::SizeOf(kind_.kind, 0);
  const std::size_t second = BlockFile::SizeOf(kind_.kind, 8);
  bytes.replace(second, second - first, bytes.substr(first, second - first));
  std::ofstream(path_, std::ios::binary) << bytes;
  file_.Verify({0, 8});
  std::vector<Block> unit(256);
  EXPECT_THAT(ErrorOf([&] { file_.Read({8, 1}, AsMutableBytes(unit)); }), IsError("SYSTEM", "damaged"));
}

TEST(BlockSizes, TheUnitsThatFitAreTheMostThatDo) {
  for (const KindInfo& kind : Kinds()) {
    for (std::uint64_t bytes = 18; bytes < 200'000; bytes += 37) {
      const std::uint64_t units = BlockFile::UnitsThatFit(kind.kind, bytes);
      ASSERT_LE(BlockFile::SizeOf(kind.kind, units), bytes);
      ASSERT_GT(BlockFile::SizeOf(kind.kind, units + 1), bytes);
    }
  }
}

}  // namespace
}  // namespace duet
