#include "daemon/link/lane.h"

#include <future>

#include "tests/support/connections.h"
#include "tests/support/errors.h"
#include "tests/support/link_end.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

// The near end dials.
class Lanes : public testing::Test {
 protected:
  void Open(Milliseconds stall_timeout) {
    Descriptor socket = Listen({"127.0.0.1", 0});
    const Address address{"127.0.0.1", PortOf(socket)};
    const LinkConfig config{.stall_timeout = stall_timeout};
    ends_[1].emplace(identities_[1], PeerConfig{"peer", std::nullopt, {identities_[0].fingerprint()}}, config,
                     std::move(socket));
    ends_[0].emplace(identities_[0], PeerConfig{"peer", address, {identities_[1].fingerprint()}}, config);
    Reopen();
  }

  void Reopen() {
    near_ = ends_[0]->AwaitSession()->OpenLane(0);
    far_ = ends_[1]->AwaitSession()->OpenLane(0);
  }

  static bool ExchangesRightly(Lane& lane, std::uint64_t side) {
    constexpr std::size_t kBlocks = 2'000'000;
    std::vector<Block> in(kBlocks);
    lane.Exchange(AsBytes(SeededBlocks(kBlocks, side)), AsMutableBytes(in));
    return AsText(AsBytes(in)) == AsText(AsBytes(SeededBlocks(kBlocks, 1 - side)));
  }

  std::array<Identity, 2> identities_ = TwoIdentities();
  std::array<std::optional<LinkEnd>, 2> ends_;
  std::shared_ptr<Lane> near_;
  std::shared_ptr<Lane> far_;
};

TEST_F(Lanes, ExchangeMoreThanTheSocketsHold) {
  Open(30s);
  auto far = std::async(std::launch::async, ExchangesRightly, std::ref(*far_), 1);
  EXPECT_TRUE(ExchangesRightly(*near_, 0));
  EXPECT_TRUE(far.get());
}

TEST_F(Lanes, EndACheckBeforeTheyAreInterrupted) {
  Open(30s);
  near_->BeginCheck();
  near_->InterruptAfterCheck();
  near_->SendEnd();
  far_->ReceiveEnd();
  near_->EndCheck();
  EXPECT_TRUE(near_->interrupted());
  far_->InterruptAfterCheck();
  EXPECT_TRUE(far_->interrupted());
}

TEST_F(Lanes, WaitOnlySoLongForACheckThatThePeerHoldsUp) {
  Open(30s);
  near_->BeginCheck();
  auto waiting = std::async(std::launch::async, [&] { return ErrorOf([&] { near_->ReceiveEnd(); }); });
  near_->InterruptAfterCheck();
  EXPECT_EQ(waiting.wait_for(kPatienceWithCheck / 2), std::future_status::timeout);
  EXPECT_THAT(waiting.get(), testing::StartsWith("LINK_LOST"));
}

TEST_F(Lanes, LoseAndRepeatNoByteWhenEitherEndIsCutAgainAndAgain) {
  Open(30s);
  auto near = std::async(std::launch::async, ExchangesRightly, std::ref(*near_), 0);
  auto far = std::async(std::launch::async, ExchangesRightly, std::ref(*far_), 1);
  Dice dice(1);
  for (std::uint64_t cut_at = 0; near.wait_for(0s) != std::future_status::ready; std::this_thread::yield()) {
    if (near_->stream().received() <= cut_at) continue;
    (Roll(dice, 2) == 0 ? near_ : far_)->stream().Disconnect("a test");
    cut_at = near_->stream().received() + Roll(dice, 6 * kMiB);
  }
  EXPECT_TRUE(near.get());
  EXPECT_TRUE(far.get());
  EXPECT_GT(near_->stream().connection_number(), 2U);
}

TEST_F(Lanes, SendAgainWhatWasLostThoughTheSendersThreadIsAway) {
  Open(30s);
  for (const auto& [sender, receiver] : {std::pair(near_, far_), std::pair(far_, near_)}) {
    sender->SendEnd();
    receiver->stream().Disconnect("a test");
    receiver->ReceiveEnd();
  }
  EXPECT_EQ(near_->stream().connection_number(), 3U);
}

TEST_F(Lanes, KeepOnlySoMuchForAPeerThatReadsAndDoesNotAcknowledge) {
  const TlsContext tls(identities_[0]);
  auto [ours, theirs] = ConnectedPair(tls);
  Lane lane({}, std::make_shared<Event>());
  lane.stream().Detach(1);
  lane.stream().Attach(std::move(ours), 0);
  auto sender =
      std::async(std::launch::async, [&] { lane.Send(std::vector<std::uint8_t>(kMostUnacknowledged + kMiB)); });
  std::vector<std::uint8_t> buffer(kMiB);
  std::uint64_t read = 0;
  const auto reads = [&, &connection = *theirs](std::uint64_t bytes) {
    return Eventually([&] { return (read += connection.Read(buffer)) >= bytes; });
  };
  ASSERT_TRUE(reads(kMostUnacknowledged));
  EXPECT_EQ(sender.wait_for(100ms), std::future_status::timeout);
  EXPECT_EQ(lane.stream().sent(), kMostUnacknowledged);
  EXPECT_THAT(ErrorOf([&] { lane.stream().Acknowledge(read + 1); }), IsError("PEER_MISBEHAVED", "never sent"));
  lane.stream().Acknowledge(read);
  EXPECT_TRUE(reads(kMostUnacknowledged + kMiB));
}

TEST_F(Lanes, KeepWritesOfEverySizeInOrder) {
  Open(30s);
  const std::vector<Block> data = SeededBlocks(200'000, 1);
  auto sender = std::async(std::launch::async, [&] {
    Dice dice(1);
    for (Bytes rest = AsBytes(data); !rest.empty();) {
      const std::size_t size = std::min<std::size_t>(rest.size(), Roll(dice, 1 << Roll(dice, 20)));
      far_->Send(rest.first(size));
      rest = rest.subspan(size);
    }
    far_->Flush();
  });
  std::vector<Block> received(data.size());
  near_->Receive(AsMutableBytes(received));
  sender.get();
  EXPECT_TRUE(received == data);
}

TEST_F(Lanes, FailWhenNothingMoves) {
  Open(50ms);
  EXPECT_THAT(ErrorOf([&] { near_->ReceiveEnd(); }), IsError("LINK_LOST", "no progress for 50ms"));
  EXPECT_THAT(ErrorOf([&] { far_->ReceiveEnd(); }), IsError("LINK_LOST", "closed"));
  Reopen();
  const std::vector<std::uint8_t> megabyte(kMiB);
  EXPECT_THAT(ErrorOf([&] {
                for (int i = 0; i < 1000; ++i) near_->Send(megabyte);
              }),
              IsError("LINK_LOST", "no progress"));
}

TEST_F(Lanes, WaitForAPeerThatComputesButNotForOneThatSleeps) {
  Open(1200ms);
  Event over;
  auto far = std::async(std::launch::async, [&] {
    const Lane::InTask in_task(*far_);
    for (const Clock::time_point until = Clock::now() + 2500ms; Clock::now() < until;) continue;
    far_->SendEnd();
    over.Wait(30s);
  });
  near_->ReceiveEnd();
  EXPECT_THAT(ErrorOf([&] { near_->ReceiveEnd(); }), IsError("LINK_LOST", "no progress"));
  over.Set();
  far.get();
}

TEST_F(Lanes, AnInterruptWakesBothEnds) {
  Open(100s);
  const auto await = [](Lane& lane) { return ErrorOf([&] { lane.ReceiveEnd(); }); };
  auto near = std::async(std::launch::async, await, std::ref(*near_));
  auto far = std::async(std::launch::async, await, std::ref(*far_));
  near_->Interrupt();
  EXPECT_THAT(near.get(), testing::StartsWith("LINK_LOST"));
  EXPECT_THAT(far.get(), IsError("LINK_LOST", "closed"));
}

TEST_F(Lanes, NoticeLeftoverBytesAndOversizedMessages) {
  Open(30s);
  far_->Send(std::array<std::uint8_t, 5>{0, 0xff, 0xff, 0xff, 0x7f});
  far_->Flush();
  EXPECT_THAT(ErrorOf([&] { near_->ReceiveEnd(); }), IsError("PEER_MISBEHAVED", "more than its part"));
  wire::Order order;
  EXPECT_THAT(ErrorOf([&] { near_->ReceiveMessage(order, Lane::Waiting::kBusy); }),
              IsError("PEER_MISBEHAVED", "over the limit"));
}

TEST_F(Lanes, ShareAnIdThatNoOtherLaneHas) {
  Open(30s);
  const Digest first = near_->id();
  EXPECT_EQ(far_->id(), first);
  EXPECT_NE(ends_[0]->AwaitSession()->OpenLane(1)->id(), first);
  near_->Interrupt();
  far_->Interrupt();
  Reopen();
  EXPECT_EQ(near_->id(), far_->id());
  EXPECT_NE(near_->id(), first);
  Open(30s);
  EXPECT_NE(near_->id(), first);
}

}  // namespace
}  // namespace duet
