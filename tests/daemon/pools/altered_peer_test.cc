// A peer that has altered its daemon, against a real one with default settings, under each default protocol.
#include <sodium.h>

#include <cstring>

#include "tests/support/cheating.h"
#include "tests/support/scripted_leader.h"

namespace duet {
namespace {

constexpr std::uint64_t kVictimsSecret = 0x9e3779b97f4a7c15;

// Passes bytes through, and keeps those that arrive.
class Wiretap final : public Channel {
 public:
  Wiretap(Channel& inner, std::vector<std::uint8_t>& heard) : inner_(inner), heard_(heard) {}

  void Flush() override { inner_.Flush(); }
  void WriteOrRead(Bytes& out, MutableBytes& in) override {
    const MutableBytes room = in;
    inner_.WriteOrRead(out, in);
    heard_.insert(heard_.end(), room.begin(), room.end() - static_cast<std::ptrdiff_t>(in.size()));
  }

 private:
  void Write(Bytes bytes) override { inner_.Send(bytes); }

  Channel& inner_;
  std::vector<std::uint8_t>& heard_;
};

// The base OTs' receiver, keeping the logarithms of both its points. In Protocol 5.1 that gives it both seeds of each.
ReceiverKeys KeepBothLogarithms(Channel& peer, const TaskId& task) {
  using Point = std::array<std::uint8_t, crypto_core_ristretto255_BYTES>;
  std::vector<std::array<Point, 2>> logarithms(kBaseOts);
  std::vector<std::array<Point, 2>> pairs(kBaseOts);
  for (std::size_t i = 0; i < 2 * kBaseOts; ++i) {
    crypto_core_ristretto255_scalar_random(logarithms[i / 2][i % 2].data());
    EXPECT_EQ(crypto_scalarmult_ristretto255_base(pairs[i / 2][i % 2].data(), logarithms[i / 2][i % 2].data()), 0);
  }
  Point u;
  peer.Exchange(AsBytes(pairs), u);
  ReceiverKeys both{SecretArray<Block>(kBaseOts), SecretArray<Block>(kBaseOts)};
  for (std::size_t i = 0; i < kBaseOts; ++i) {
    for (const std::uint64_t branch : {0, 1}) {
      Point shared;
      EXPECT_EQ(crypto_scalarmult_ristretto255(shared.data(), logarithms[i][branch].data(), u.data()), 0);
      Hasher hasher("duet base OT seed");
      hasher.Add(task.digest).Add(i).Add(branch).Add(u).Add(AsBytes(pairs[i])).Add(shared);
      (branch == 0 ? both.zero_seeds : both.one_seeds)[i] = hasher.FinishAsBlocks()[0];
    }
  }
  return both;
}

// The follower is the victim, and learns the only output. So the altered side's own outputs hold no bits.
class AlteredPeer : public ScriptedLeader, public testing::WithParamInterface<std::string> {
 protected:
  // The victim's bits enter as OT choices under yao, and meet a triple's factor that is made of choices otherwise.
  // Under yao, the side with more input bits garbles.
  std::array<Submission, 2> Halves() const {
    const std::map<std::string, std::string> formulas = {
        {"yao", victim_garbles_ ? "(a.x & 255) + b.y" : "(a.x & b.y) + a.z"},
        {"gmw", "(a.x ^ b.y) & (a.z ^ b.y)"},
        {"additive", "a.x * b.y + b.y * a.z"}};
    const SharedProgram program = ProgramOf(fmt::format(
        "input a.x: u64; input a.z: u64; input b.y: u64; output r = wrap({}) to b", formulas.at(GetParam())));
    std::array halves = {HalfOf("job", program, Party::k0, {{"x", "3"}, {"z", "5"}}),
                         HalfOf("job", program, Party::k1, {{"y", std::to_string(kVictimsSecret)}})};
    for (Submission& half : halves) half.method = ResolveMethod("", GetParam(), "");
    return halves;
  }

  // Runs this side's part of the job, as the protocol has it but for what `tap_` alters. `checks` is for its own OTs.
  void Play(const wire::Order& order, OtChecks checks) {
    const auto halves = Halves();
    Choice choice = AgreedChoice(halves);
    choice.options.checks = checks;
    ASSERT_TRUE(Order(order));
    guard_.is_lenient = true;
    ProtocolRun::Side side;
    side.tap = &tap_;
    TappedChannel peer(std::make_unique<Wiretap>(*lane_, heard_), tap_);
    InlineSupply supply(peer, tap_, {*keys_, true, guard_}, LastTask(), choice.Price(Party::k0).demands);
    ErrorOf([&] {
      choice.protocol->Run(choice.plan, *halves[0].inputs, {Party::k0, LastTask(), peer, supply, side});
      EndTask();
    });
  }
  void Play(OtChecks checks) { Play(Agreed(Halves()), checks); }

  // Makes keys with a delta of zero, and keeps the other seeds too. `checks` is what its honest half follows.
  void MakeKeysWithBothLogarithms(OtChecks checks) {
    Connect();
    AskForKeys(KeyDomain::kSemiHonest);
    const TaskId set{Hasher("duet key set").Add(epoch_.digest).Add("semi-honest").Add(0).Finish()};
    const auto toward = [&](std::uint64_t leader) {
      return TaskId{Hasher("duet base OT direction").Add(set.digest).Add(leader).Finish()};
    };
    stolen_ = KeepBothLogarithms(*lane_, toward(0));
    SenderKeys sender{Secret(Block{}), SecretArray<Block>(kBaseOts)};
    std::ranges::copy(stolen_->zero_seeds, sender.seeds.begin());
    std::vector<EpochKeys> sets;
    sets.push_back(
        {std::move(sender), MakeReceiverKeys(*lane_, toward(1), OneByOne,
                                             checks == OtChecks::kOn ? BaseOt::kMalicious : BaseOt::kSemiHonest)});
    keys_.emplace(KeyDomain::kSemiHonest, checks, std::move(sets));
    EndTask();
  }

  // The victim's matrix is what it would be for no choices, ^ its choices. Whatever it later opens of its input is
  // under those, so this tries every word of the transcript against both words of the first tile's choices.
  bool RecoversTheSecret() {
    const std::array<Block, 1> no_choices{};
    ReceiverMatrix blank(*stolen_, Extension::kAlsz, StreamIds(LastTask()).Next(0), no_choices);
    std::array<std::uint64_t, 2> choices{};
    const Bytes column = blank.NextPiece().first(sizeof(choices));
    EXPECT_GE(heard_.size(), kBlockBits * sizeof(Block));
    for (std::size_t i = 0; i < column.size(); ++i) AsMutableBytes(choices)[i] = column[i] ^ heard_.at(i);
    for (std::size_t at = 0; at + sizeof(std::uint64_t) <= heard_.size(); ++at) {
      std::uint64_t word = 0;
      std::memcpy(&word, &heard_[at], sizeof(word));
      for (const std::uint64_t mask : choices) {
        if ((word ^ mask) == kVictimsSecret || word + mask == kVictimsSecret) return true;
      }
    }
    return false;
  }

  void ExpectCaught(std::string_view cause) {
    EXPECT_THAT(EndOf(job_), IsError("CHEATING", std::string(cause)));
    EXPECT_FALSE(job_->view().result || job_->view().record.peer_may_have_output);
    EXPECT_EQ(PoolsOf(1)->keyring(KeyDomain::kSemiHonest).epoch(), nullptr);
    EXPECT_FALSE(std::filesystem::exists(configs_[1].state_dir / "keys" / "peer"));
  }

  bool victim_garbles_ = false;
  Tap tap_;
  std::vector<std::uint8_t> heard_;
  std::optional<ReceiverKeys> stolen_;
};

INSTANTIATE_TEST_SUITE_P(Default, AlteredPeer, testing::Values("yao", "gmw", "additive"),
                         [](const auto& test) { return test.param; });

TEST_P(AlteredPeer, ThatAltersNothingIsNotAccused) {
  ConnectWithKeys();
  Play(OtChecks::kOn);
  EXPECT_EQ(EndOf(job_), "SUCCEEDED");
}

TEST_P(AlteredPeer, WithBothLogarithmsReadsOurInputIfBothSidesTurnTheChecksOff) {
  TurnChecksOffOnBothSides();
  MakeKeysWithBothLogarithms(OtChecks::kOff);
  Play(OtChecks::kOff);
  EXPECT_EQ(EndOf(job_), "SUCCEEDED");
  EXPECT_TRUE(RecoversTheSecret());
}

TEST_P(AlteredPeer, WithBothLogarithmsLearnsNothingByDefault) {
  MakeKeysWithBothLogarithms(OtChecks::kOn);
  Play(OtChecks::kOn);
  EXPECT_EQ(EndOf(job_), "SUCCEEDED");
  EXPECT_FALSE(RecoversTheSecret());
}

// It says checked_ot: false in every message that can, and then runs the job as if that had worked.
TEST_P(AlteredPeer, CannotTurnTheChecksOffAlone) {
  configs_[1].link.stall_timeout = 2s;
  checks_ = OtChecks::kOff;
  MakeKeysWithBothLogarithms(OtChecks::kOff);
  wire::Control demand;
  demand.mutable_pool_demand()->set_allows_unchecked_ot(true);
  session()->Send(demand);
  const wire::Order order = Agreed(Halves());
  EXPECT_EQ(PoolsOf(1)->keyring(KeyDomain::kSemiHonest).epoch()->keys.checks(), OtChecks::kOn);
  EXPECT_EQ(PoolsOf(1)->targets().options.checks, OtChecks::kOn);
  Play(order, OtChecks::kOff);
  EXPECT_NE(EndOf(job_), "SUCCEEDED");
  EXPECT_FALSE(RecoversTheSecret());
}

TEST_P(AlteredPeer, WithInconsistentColumnsIsCaught) {
  victim_garbles_ = true;
  ConnectWithKeys();
  tap_.rewrite = [](std::size_t message, MutableBytes matrix) {
    for (std::size_t column = 0; message == 0 && column < kBlockBits; column += 2) matrix[column * sizeof(Block)] ^= 1;
  };
  Play(OtChecks::kOn);
  ExpectCaught("OT matrix is inconsistent");
}

TEST_P(AlteredPeer, ThatIsCaughtStopsTheOffersThatRelyOnHonestyUntilTheyAreMadeAgain) {
  victim_garbles_ = true;
  ConnectWithKeys();
  const auto offer = [&](const std::string& type, const std::string& security) {
    const std::string text =
        fmt::format("parties a, b; input a.x: {0}; input b.y: {0}; output r = a.x ^ b.y to a", type);
    const SharedProgram program = NodeOf(1).programs().Add({"p.duet", text}).program;
    NodeOf(1).PutOffer("peer", {.job = HalfOf("", program, Party::k1, {{"y", "1"}}, security), .unlimited = true},
                       ClientConfig::Local());
  };
  const auto stopped = [&] {
    return std::ranges::count_if(NodeOf(1).ListOffers("peer", ClientConfig::Local()), [](const OfferStatus& status) {
      return status.problem.find("CHEATING") != std::string::npos;
    });
  };
  offer("u8", "semi-honest");
  offer("u16", "malicious");
  tap_.rewrite = [](std::size_t message, MutableBytes matrix) {
    for (std::size_t column = 0; message == 0 && column < kBlockBits; column += 2) matrix[column * sizeof(Block)] ^= 1;
  };
  Play(OtChecks::kOn);
  ExpectCaught("OT matrix is inconsistent");
  const auto restart = [&] {
    Stop(1);
    Start(1);
  };
  EXPECT_EQ(stopped(), 1);
  restart();
  EXPECT_EQ(stopped(), 1);
  offer("u8", "semi-honest");
  restart();
  EXPECT_EQ(stopped(), 0);
}

TEST_P(AlteredPeer, WithWrongTreesForFerretIsCaught) {
  source_ = OtSource::kFerret;
  ConnectWithKeys();
  tap_.rewrite = [](std::size_t /*message*/, MutableBytes bytes) {
    constexpr LpnParameters kSet = ParametersOf(FerretSize::kSmall);
    if (bytes.size() == kSet.trees * kSet.depth * sizeof(Block)) bytes[1000] ^= 4;
  };
  Play(OtChecks::kOn);
  ExpectCaught("trees for silent OT are inconsistent");
}

}  // namespace
}  // namespace duet
