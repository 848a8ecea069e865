#include "daemon/pools/generator_cache.h"

#include <gtest/gtest.h>

#include "tests/support/correlations.h"

namespace duet {
namespace {

const GeneratorOptions kStateful{.ot = OtSource::kFerret};

// One side's state after it has made a triple.
std::shared_ptr<GeneratorState> StartedState() {
  const std::array states = {std::make_shared<GeneratorState>(), std::make_shared<GeneratorState>()};
  Taps taps;
  RunBoth(taps, [&](std::size_t side, Channel& peer) {
    StreamIds streams({});
    RecordingGuard guard;
    const TaskKeys keys{KeysIn(KeyDomain::kSemiHonest, side), side == 0, guard, states.at(side)};
    MakeBitTriples({peer, keys, streams, kStateful}, 1);
  });
  return states[0];
}

TEST(GeneratorCache, KeepsOnlyAFewThatHaveStartedAndGivesEachOnce) {
  const std::shared_ptr<GeneratorState> started = StartedState();
  GeneratorCache cache;
  cache.Keep({"new"});
  EXPECT_EQ(cache.size(), 0U);
  for (std::size_t i = 0; i <= kMostCachedGenerators; ++i) cache.Keep({std::to_string(i), started});
  EXPECT_FALSE(cache.Take("0").state->can_continue());
  EXPECT_EQ(cache.Take("1").state, started);
  EXPECT_EQ(cache.Take("1").id, "");
  cache.DropIdle(Clock::now());
  EXPECT_EQ(cache.size(), kMostCachedGenerators - 1);
}

TEST(GeneratorCache, KeepsAnIdleStateLongerIfItWasCostlyToStart) {
  const std::shared_ptr<GeneratorState> costly = StartedState();
  const std::vector<Block> base(VoleExtension::kBase);
  costly->voles(FieldId::kPrime).receiver.emplace(ArithmeticOf(FieldId::kPrime), Block{}, base, base);
  GeneratorCache cache;
  cache.Keep({"costly", costly});
  cache.Keep({"cheap", StartedState()});
  cache.DropIdle(Clock::now() + kGeneratorIdleTime);
  EXPECT_EQ(cache.Take("cheap").id, "");
  EXPECT_EQ(cache.size(), 1U);
  cache.DropIdle(Clock::now() + kCostlyGeneratorIdleTime);
  EXPECT_EQ(cache.size(), 0U);
}

TEST(GeneratorCache, DropsTheOldestToStayWithinItsMemory) {
  const std::shared_ptr<GeneratorState> started = StartedState();
  GeneratorCache cache(3 * started->memory() - 1);
  for (const char* id : {"a", "b", "c"}) cache.Keep({id, started});
  EXPECT_EQ(cache.size(), 2U);
  EXPECT_EQ(cache.Take("a").id, "");
}

TEST(GeneratorCache, GivesTheLatestStateOnlyToDemandsThatUseOne) {
  const std::shared_ptr<GeneratorState> started = StartedState();
  GeneratorCache cache;
  cache.Keep({"older", started, Clock::now() - std::chrono::seconds(1)});
  cache.Keep({"newer", started});
  const std::array stateless = {Demand{Kind::kOtSend, 1000, {.ot = OtSource::kAlsz}}};
  const std::array small = {Demand{Kind::kOtSend, 1000, kStateful}};
  const std::array larger = {Demand{Kind::kBitTriples, 1000, kStateful}};
  EXPECT_TRUE(Suits(*started, small));
  EXPECT_FALSE(Suits(*started, larger));
  EXPECT_EQ(cache.TakeBestFor(stateless).id, "");
  EXPECT_EQ(cache.TakeBestFor(small).id, "newer");
  EXPECT_EQ(cache.TakeBestFor(larger).id, "older");
}

}  // namespace
}  // namespace duet
