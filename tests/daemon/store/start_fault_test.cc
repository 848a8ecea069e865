// A fault at every write and sync of opening and closing the state folder.
#include <gtest/gtest.h>

#include "daemon/store/store.h"
#include "tests/support/machines.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

class StartFaults : public testing::TestWithParam<Fault> {
 protected:
  // For each step in turn: starts and stops on `image` with the fault there, and hands `check` the next start's store.
  void AtEveryStep(const DiskImage& image, const std::function<void(Store&)>& check) {
    std::uint64_t step = 0;
    for (;; ++step) {
      SCOPED_TRACE(step);
      WriteImage(image, state_);
      Machines machines({state_, unused_.path()}, 0, {GetParam(), 0, step});
      try {
        const Store store(state_);
      } catch (const Error&) {
        if (GetParam() != Fault::kFullDisk) throw;
      }
      if (!machines.struck()) break;
      machines.FreeTheDisks();
      if (machines.IsDead(0)) machines.Revive(0, std::nullopt);
      Store store(state_);
      check(store);
    }
    EXPECT_GE(step, 20U);
  }

  static std::int64_t NumberIn(Store& store, const std::string& sql) {
    return store.lookups()([&](Database& database) { return database.Number(sql); });
  }

  TemporaryFolder folder_;
  TemporaryFolder unused_;
  const Path state_ = folder_.path() / "state";
};

INSTANTIATE_TEST_SUITE_P(Every, StartFaults, testing::Values(Fault::kKill, Fault::kPowerLoss, Fault::kFullDisk));

TEST_P(StartFaults, AFirstStartCanBeMadeAgain) {
  AtEveryStep({}, [](Store& store) { EXPECT_EQ(NumberIn(store, "SELECT count(*) FROM storage_key"), 1); });
}

TEST_P(StartFaults, TheFolderIsNeverTakenForACopy) {
  {
    const Machines machines({folder_.path(), unused_.path()}, 0, {GetParam(), 1, 0});
    Store(state_).writer().Apply(
        [](Database& database) { database.Run("INSERT INTO epochs VALUES (x'01', 'bob', '', '', 0, 0, 0)"); });
  }
  AtEveryStep(ReadImage(state_),
              [](Store& store) { EXPECT_EQ(NumberIn(store, "SELECT count(*) FROM epochs WHERE NOT copied"), 1); });
}

}  // namespace
}  // namespace duet
