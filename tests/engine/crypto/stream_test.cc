#include "engine/crypto/stream.h"

#include <set>

#include "engine/correlations/kinds.h"
#include "tests/support/errors.h"
#include "tests/support/two_parties.h"

namespace duet {
namespace {

TEST(StreamId, DependsOnTheTaskTheDirectionAndTheCounter) {
  std::set<std::uint64_t> seen;
  for (const TaskId& task : {NewTask(), NewTask()}) {
    for (const std::uint64_t direction : {0, 1}) {
      StreamIds streams(task);
      for (int i = 0; i < 2; ++i) {
        const auto [nonce, hash_key] = streams.Next(direction).Consume();
        seen.insert({nonce.low, hash_key.low});
      }
    }
  }
  EXPECT_EQ(seen.size(), 16U);
}

TEST(StreamId, CanBeUsedOnce) {
  static_assert(!std::is_copy_constructible_v<StreamId> && !std::is_copy_constructible_v<Correlations>);
  StreamId stream = StreamIds(NewTask()).Next(0);
  StreamId moved = std::move(stream);
  moved.Consume();
  EXPECT_THAT(ErrorOf([&] { moved.Consume(); }), IsError("INTERNAL", "twice"));
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the test.
  EXPECT_THAT(ErrorOf([&] { stream.Consume(); }), IsError("INTERNAL", "twice"));
}

TEST(Hasher, SeparatesDomainsKeysAndFields) {
  const Digest plain = Hasher("a").Add("bc").Add("d").Finish();
  EXPECT_NE(plain, Hasher("a").Add("b").Add("cd").Finish());
  EXPECT_NE(plain, Hasher("ab").Add("c").Add("d").Finish());
  EXPECT_NE(plain, Hasher("a", Digest{1}).Add("bc").Add("d").Finish());
}

}  // namespace
}  // namespace duet
