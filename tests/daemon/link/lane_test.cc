#include "daemon/link/lane.h"

#include <future>

#include "tests/support/connections.h"
#include "tests/support/errors.h"

namespace duet {
namespace {

class Lanes : public testing::Test {
 protected:
  void Open(Milliseconds stall_timeout) {
    auto [dialler, acceptor] = ConnectedPair(tls_);
    near_ = std::make_unique<Lane>(std::move(dialler), stall_timeout);
    far_ = std::make_unique<Lane>(std::move(acceptor), stall_timeout);
  }

  TlsContext tls_{Identity::Generate()};
  std::unique_ptr<Lane> near_;
  std::unique_ptr<Lane> far_;
};

TEST_F(Lanes, ExchangeMoreThanTheSocketsHold) {
  Open(30s);
  const auto exchange = [](Lane& lane, std::uint64_t side) {
    constexpr std::size_t kBlocks = 2'000'000;
    std::vector<Block> in(kBlocks);
    lane.Exchange(AsBytes(SeededBlocks(kBlocks, side)), AsMutableBytes(in));
    return AsText(AsBytes(in)) == AsText(AsBytes(SeededBlocks(kBlocks, 1 - side)));
  };
  auto far = std::async(std::launch::async, exchange, std::ref(*far_), 1);
  EXPECT_TRUE(exchange(*near_, 0));
  EXPECT_TRUE(far.get());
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
  const std::vector<std::uint8_t> megabyte(kMiB);
  EXPECT_THAT(ErrorOf([&] {
                for (int i = 0; i < 1000; ++i) near_->Send(megabyte);
              }),
              IsError("LINK_LOST", "no progress"));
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

TEST_F(Lanes, ShareAnExporterThatNoOtherConnectionHas) {
  Open(30s);
  const Digest first = near_->exporter();
  EXPECT_EQ(far_->exporter(), first);
  Open(30s);
  EXPECT_NE(near_->exporter(), first);
}

}  // namespace
}  // namespace duet
