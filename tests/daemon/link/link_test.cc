#include "daemon/link/link.h"

#include "daemon/link/session_keys.h"
#include "tests/support/errors.h"
#include "tests/support/link_end.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

class Linking : public TwoNodes {
 protected:
  bool DownBecause(std::size_t side, const std::string& part) {
    return Eventually([&] { return StatusOf(side).down_reason.text.find(part) != std::string::npos; });
  }

  // Dials side 1 as side 0 would.
  std::string DialWith(const wire::Hello& hello) {
    const Event never;
    return ErrorOf([&] { Dial(TlsContext(identities_[0]), PeerOf(0), hello, {Clock::now() + 30s, never}); });
  }
};

TEST_F(Linking, EitherSideMayBeTheOnlyOneToDial) {
  PeerOf(0).address.reset();
  PeerOf(1).address = configs_[0].link.listen;
  configs_[1].link.listen.reset();
  Start();
  EXPECT_TRUE(StatusOf(0).link->leads);
  EXPECT_FALSE(StatusOf(1).link->leads);
  ExpectRight(SubmitBoth("job"));
}

TEST_F(Linking, BothMayDialAtOnce) {
  PeerOf(1).address = configs_[0].link.listen;
  for (int round = 0; round < 10; ++round) {
    std::thread other([&] { Start(1); });
    Start(0);
    other.join();
    AwaitUp();
    ExpectRight(SubmitBoth(std::to_string(round)));
    Stop(0);
    Stop(1);
  }
}

TEST_F(Linking, HasAsManyLanesAsTheSmallerConfigurationAllows) {
  configs_[0].link.lanes = 7;
  configs_[1].link.lanes = 3;
  Start();
  EXPECT_EQ(StatusOf(0).link->lanes, 3U);
  EXPECT_EQ(StatusOf(1).link->lanes, 3U);
}

TEST_F(Linking, ReconnectsAndRunsWhatWaited) {
  Start();
  for (const std::size_t side : {0, 1}) {
    const std::string id = std::to_string(side);
    Stop(side);
    ASSERT_TRUE(Eventually([&] { return !IsUp(1 - side); }));
    const auto waiting = Submit(1 - side, Half(1 - side, id));
    Start(side);
    ExpectRight({waiting, Submit(side, Half(side, id))});
  }
}

TEST_F(Linking, TheDiallerRefusesAKeyThatIsNotPinned) {
  PeerOf(0).fingerprints = {Identity::Generate().fingerprint()};
  Start(1);
  Start(0);
  EXPECT_TRUE(DownBecause(0, fmt::format("presented {}, and the configuration pins {}", identities_[1].fingerprint(),
                                         PeerOf(0).fingerprints[0])));
  EXPECT_FALSE(IsUp(1));
}

TEST_F(Linking, TheListenerRefusesAKeyUntilItIsPinnedAndDropsItWhenItIsNot) {
  const Config right = configs_[1];
  PeerOf(1).fingerprints = {Identity::Generate().fingerprint()};
  Start(1);
  Start(0);
  EXPECT_TRUE(DownBecause(0, identities_[0].fingerprint() + " is not pinned"));
  NodeOf(1).Reload(right);
  AwaitUp();
  NodeOf(1).Reload(configs_[1]);
  EXPECT_TRUE(DownBecause(1, "no longer pinned"));
}

TEST_F(Linking, PeersWhoseVersionsDifferSaySo) {
  Start(1);
  wire::Hello hello = NewHello();
  hello.set_link_version(kLinkVersion + 1);
  EXPECT_THAT(DialWith(hello), IsError("REFUSED", "wrong version"));
  EXPECT_TRUE(DownBecause(1, fmt::format("the peer speaks link version {}", kLinkVersion + 1)));
  EXPECT_EQ(LinkDownReasonName(StatusOf(1).down_reason.cause), "wrong-version");
}

TEST_F(Linking, ALaneMustPresentTheConnectionsIdAndASecondControlIsRefused) {
  Start();
  wire::Hello hello = NewHello();
  EXPECT_THAT(DialWith(hello), IsError("REFUSED", "still up"));
  hello.set_session_id(std::string(32, 'x'));
  EXPECT_THAT(DialWith(hello), IsError("REFUSED", "not in use"));
  ExpectRight(SubmitBoth("job"));
}

TEST_F(Linking, AnIdentityKeyAndTheConnectionsIdGetNoLaneWithoutItsKey) {
  Start(1);
  const Event never;
  const Patience patience{Clock::now() + 30s, never};
  const TlsContext tls(identities_[0]);
  Greeted control = Dial(tls, PeerOf(0), NewHello(), patience);
  wire::Control chosen;
  chosen.mutable_chosen();
  control.connection->WriteFrame(chosen);
  control.connection->Flush();
  wire::Hello hello = NewHello();
  hello.set_session_id(std::string(AsText(control.connection->Exporter())));
  hello.set_connection_number(1);
  const Digest key = SessionKey(*control.connection);
  Greeted lane;
  ASSERT_TRUE(Eventually([&] {
    try {
      lane = Dial(tls, PeerOf(0), hello, patience, key);
    } catch (const Error&) {
      return false;
    }
    return true;
  }));

  hello.set_lane(1);
  EXPECT_THAT(DialWith(hello), IsError("REFUSED", "not in use"));
  EXPECT_THAT(ErrorOf([&] { Dial(tls, PeerOf(0), hello, patience, control.connection->Exporter()); }),
              IsError("REFUSED", "not in use"));
  ProveSession(key, *lane.connection, hello);
  EXPECT_THAT(DialWith(hello), IsError("REFUSED", "not in use")) << "another lane's proof";
  lane.hello = hello;
  EXPECT_FALSE(ProvesSession(key, lane)) << "the dialler's own proof, sent back";
}

TEST_F(Linking, TheDiallerMovesOnToANamesNextAddressAfterAFailedHandshake) {
  Start(1);
  const Descriptor silent = Listen({"127.0.0.1", 0});
  Descriptor socket = Listen({"127.0.0.1", 0});
  const Address stranger{"127.0.0.1", PortOf(socket)};
  const LinkEnd another(Identity::Generate(), {"peer", std::nullopt, {}}, {}, std::move(socket));
  const Event never;
  const auto dial = [&](const std::vector<Address>& addresses) {
    return DialInTurn(addresses, TlsContext(identities_[0]), PeerOf(0), NewHello(), {Clock::now() + 2s, never});
  };
  EXPECT_EQ(dial({{"127.0.0.1", PortOf(silent)}, stranger, *PeerOf(0).address}).fingerprint,
            identities_[1].fingerprint());
  EXPECT_THAT(ErrorOf([&] { dial({stranger, UnusedAddress()}); }), IsError("REFUSED", "wrong fingerprint"));
}

TEST_F(Linking, TheDiallerTakesNoLaneWithoutAProof) {
  Start(1);
  const Event never;
  EXPECT_THAT(
      ErrorOf([&] { Dial(TlsContext(identities_[0]), PeerOf(0), NewHello(), {Clock::now() + 30s, never}, Digest()); }),
      IsError("REFUSED", "not the other end"));
}

TEST_F(Linking, AStrangerMaySendOnlyAGreetingsWorth) {
  Start(1);
  wire::Hello hello = NewHello();
  hello.set_release(std::string(40'000, 'x'));
  const Event never;
  Connection connection(TlsContext(Identity::Generate()), Connect(*PeerOf(0).address, {Clock::now() + 30s, never}),
                        Connection::Role::kDialler);
  ASSERT_TRUE(Eventually([&] { return connection.Handshake(); }));
  connection.WriteFrame(hello);
  // A whole frame would have been answered with a refusal.
  std::string body;
  EXPECT_THAT(ErrorOf([&] { Eventually([&] { return connection.Flush() == 0 && connection.ReadFrame(body); }); }),
              testing::StartsWith("LINK_LOST"));
}

TEST(SessionKeys, TrustOnlyAKeyThatIsPinnedAndProvedForThisSessionByThatSide) {
  const Identity next = Identity::Generate();
  const auto trusted_after = [&](const wire::Identities& message) {
    SessionKeys keys("session", "ours", "theirs");
    keys.set_pins({next.fingerprint()});
    keys.Hear(message);
    return keys.Trusted();
  };
  const SessionKeys peer("session", "theirs", "ours");
  EXPECT_THAT(trusted_after(peer.Prove({next})), testing::ElementsAre(next.fingerprint()));
  EXPECT_THAT(trusted_after(peer.Prove({Identity::Generate()})), testing::IsEmpty());

  wire::Identities borrowed = peer.Prove({Identity::Generate()});
  borrowed.mutable_proofs(0)->set_public_key(next.public_key());
  const wire::Identities replayed = SessionKeys("another session", "theirs", "ours").Prove({next});
  const wire::Identities reflected = SessionKeys("session", "ours", "theirs").Prove({next});
  for (const wire::Identities& forged : {borrowed, replayed, reflected})
    EXPECT_THAT(ErrorOf([&] { trusted_after(forged); }), IsError("PEER_MISBEHAVED", "does not prove"));
}

}  // namespace
}  // namespace duet
