// A dialler that is played by hand, against a real acceptor.
#include "daemon/link/resumption.h"

#include <future>

#include "tests/support/errors.h"
#include "tests/support/link_end.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

class Resuming : public testing::Test {
 protected:
  static constexpr std::size_t kSent = 100'000;

  void SetUp() override {
    Descriptor socket = Listen({"127.0.0.1", 0});
    acceptor_ = {"peer", Address{"127.0.0.1", PortOf(socket)}, {identities_[0].fingerprint()}};
    end_.emplace(identities_[0], PeerConfig{"peer", std::nullopt, {identities_[1].fingerprint()}},
                 LinkConfig{.peer_timeout = 60s}, std::move(socket));
    control_ = Dial(tls_, acceptor_, NewHello(), patience_).connection;
    id_ = AsText(control_->Exporter());
    key_ = SessionKey(*control_);
    end_->AwaitSession();
    first_ = Connect(LaneHello(1, 0), key_).connection;
    lane_ = end_->AwaitSession()->OpenLane(0);
    lane_->Send(AsBytes(SeededBlocks(kSent / sizeof(Block), 1)));
    lane_->Flush();
  }

  wire::Hello LaneHello(std::uint64_t number, std::uint64_t received) const {
    wire::Hello hello = NewHello();
    hello.set_session_id(id_);
    hello.set_connection_number(number);
    hello.set_received(received);
    return hello;
  }

  Greeted Connect(const wire::Hello& hello, const std::optional<Digest>& key) {
    return Dial(tls_, acceptor_, hello, patience_, key);
  }
  std::string Refusal(const wire::Hello& hello, const std::optional<Digest>& key) {
    return ErrorOf([&] { Connect(hello, key); });
  }

  static std::string ReadAll(Connection& connection, std::size_t size) {
    std::string bytes(size, '\0');
    std::size_t filled = 0;
    EXPECT_TRUE(Eventually([&] { return (filled += connection.Read(AsMutableBytes(bytes).subspan(filled))) == size; }));
    return bytes;
  }

  static void Write(Connection& connection, std::string_view text) {
    connection.Write(AsBytes(text));
    connection.Flush();
  }

  std::string Receive(std::size_t size) {
    std::string text(size, '\0');
    lane_->Receive(AsMutableBytes(text));
    return text;
  }

  std::array<Identity, 2> identities_ = TwoIdentities();
  TlsContext tls_{identities_[1]};
  Event never_;
  Patience patience_{Clock::now() + 60s, never_};
  PeerConfig acceptor_;
  std::optional<LinkEnd> end_;
  std::unique_ptr<Connection> control_;
  std::unique_ptr<Connection> first_;
  std::string id_;
  Digest key_{};
  std::shared_ptr<Lane> lane_;
};

TEST_F(Resuming, SendsAgainByteForByteWhatWasSent) {
  const std::string sent = ReadAll(*first_, kSent);
  for (std::uint64_t number = 2; const std::size_t from : {0, 1, 65'535, 65'536, 7, 99'999})
    EXPECT_TRUE(ReadAll(*Connect(LaneHello(number++, from), key_).connection, kSent - from) == sent.substr(from))
        << from;
}

TEST_F(Resuming, TakesNothingMoreFromTheOldConnection) {
  Write(*first_, "read, unread");
  EXPECT_EQ(Receive(6), "read, ");
  const Greeted second = Connect(LaneHello(2, 0), key_);
  EXPECT_EQ(second.hello.received(), 6U);
  ErrorOf([&] { Write(*first_, "forged"); });
  Write(*second.connection, "second");
  EXPECT_EQ(Receive(6), "second");
}

TEST_F(Resuming, GivesNoStreamToAThirdPartyOrAnOldConnection) {
  const Greeted third = Connect(LaneHello(3, kSent), key_);
  for (const bool is_control : {false, true}) {
    wire::Hello hello = LaneHello(9, 0);
    hello.set_resumes_control(is_control);
    EXPECT_THAT(Refusal(hello, std::nullopt), IsError("REFUSED", "not in use")) << "a stolen identity key";
    EXPECT_THAT(Refusal(hello, control_->Exporter()), IsError("REFUSED", "not in use")) << "and the session's id";
    ProveSession(key_, *third.connection, hello);
    EXPECT_THAT(Refusal(hello, std::nullopt), IsError("REFUSED", "not in use")) << "a proof that is replayed";
    hello.set_connection_number(1);
    EXPECT_THAT(Refusal(hello, key_), testing::StartsWith("LINK_LOST")) << "a connection that was held up";
  }
  for (const std::uint64_t number : {2, 3})
    EXPECT_THAT(Refusal(LaneHello(number, 0), key_), testing::StartsWith("LINK_LOST"));
  Write(*third.connection, "still");
  EXPECT_EQ(Receive(5), "still");

  lane_->Interrupt();
  EXPECT_THAT(Refusal(LaneHello(4, 0), key_), IsError("REFUSED", "not in use")) << "a lane that is closed";
}

TEST_F(Resuming, KeepsLittleForAPeerThatAcknowledgesOnALaneWithNoConnection) {
  lane_->stream().Disconnect("a test");
  auto sender = std::async(std::launch::async,
                           [&] { return ErrorOf([&] { lane_->Send(std::vector<std::uint8_t>(8 * kMiB)); }); });
  for (int round = 0; round < 20; ++round, std::this_thread::sleep_for(5ms))
    lane_->stream().Acknowledge(lane_->stream().sent());
  EXPECT_LE(lane_->stream().sent(), kSent + 2 * kSendBatch);
  lane_->Interrupt();
  EXPECT_THAT(sender.get(), testing::StartsWith("LINK_LOST"));
}

TEST_F(Resuming, EndsTheSessionOfAPeerThatAcknowledgesMessagesAndDoesNotReadThem) {
  const std::shared_ptr<Session> session = end_->AwaitSession();
  wire::Control large;
  large.mutable_refusal()->set_reason(std::string(60'000, 'x'));
  wire::Control heartbeat;
  constexpr std::uint64_t kLag = 64 * kMiB;  // The session writes what is queued a moment later.
  for (std::uint64_t sent = 0; sent < 600 * kMiB && !session->closed(); sent += 60'000) {
    session->Send(large);
    heartbeat.mutable_heartbeat()->set_received(sent - std::min(sent, kLag));
    ErrorOf([&] { Write(*control_, Frame(heartbeat)); });
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  ASSERT_TRUE(session->closed());
  EXPECT_THAT(end_->AwaitGoodbye(),
              testing::AnyOf(testing::HasSubstr("does not read"), testing::HasSubstr("never sent")));
}

TEST_F(Resuming, EndsTheSessionOfAPeerThatClaimsBytesWhichWereNeverSent) {
  Refusal(LaneHello(2, kSent + 1), key_);
  EXPECT_THAT(end_->AwaitGoodbye(), testing::HasSubstr("cannot have reached"));
}

TEST_F(Resuming, EndsTheSessionOfAPeerThatAsksForBytesWhichItAcknowledged) {
  wire::Control message;
  message.mutable_heartbeat()->add_lanes()->set_received(kSent);
  Write(*control_, Frame(message));
  ASSERT_TRUE(Eventually([&] { return lane_->stream().unacknowledged() == 0; }));
  Refusal(LaneHello(2, kSent - 1), key_);
  EXPECT_THAT(end_->AwaitGoodbye(), testing::HasSubstr("cannot have reached"));
}

}  // namespace
}  // namespace duet
