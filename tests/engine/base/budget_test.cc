#include "engine/base/budget.h"

#include "engine/base/cache.h"
#include "tests/support/errors.h"

namespace duet {
namespace {

TEST(Budget, LeavesRoomForSmallerWorkUnlessTheTakerIsAlone) {
  Budget budget(800);
  Reservation first(budget);
  ASSERT_TRUE(first.GrowLeavingRoom(400));
  EXPECT_FALSE(Reservation(budget).GrowLeavingRoom(301));
  Reservation second(budget);
  ASSERT_TRUE(second.GrowLeavingRoom(300));
  EXPECT_TRUE(Reservation(budget).GrowLeavingRoom(50));
  EXPECT_THROW(first.Require(100, "it"), NoRoomYet);
  second.ShrinkTo(0);
  first.Require(400, "it");
  EXPECT_THAT(ErrorOf([&] { first.Require(1, "it"); }), IsError("RESOURCE_EXHAUSTED", "it needs 801"));
}

TEST(Budget, ShrinksACacheAndCountsWhatThatCannotDrop) {
  Budget budget(1000);
  Cache<int> cache(1000);
  const Budget::CacheEntry entry(budget, [&](std::uint64_t most) { return cache.TrimTo(most); });
  const auto in_use = std::make_shared<const int>(1);
  cache.Insert("in use", in_use, 300);
  for (const char* name : {"old", "new"}) cache.Insert(name, std::make_shared<const int>(2), 300);

  Reservation first(budget);
  ASSERT_TRUE(first.Grow(400));
  EXPECT_FALSE(cache.Find("old"));
  EXPECT_TRUE(cache.Find("new"));
  EXPECT_FALSE(Reservation(budget).Grow(301));
  EXPECT_TRUE(Reservation(budget).Grow(300));
  EXPECT_TRUE(cache.Find("in use"));
  first.ShrinkTo(0);
  EXPECT_THROW(first.Require(701, "planning"), NoRoomYet);
  EXPECT_TRUE(first.GrowLeavingRoom(1000));
}

}  // namespace
}  // namespace duet
