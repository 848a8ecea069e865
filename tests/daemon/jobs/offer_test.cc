#include "daemon/jobs/offer.h"

#include "tests/support/errors.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

TEST(Quota, NoPeriodWhereverItStartsHoldsMoreThanTheLimit) {
  const QuotaLimit limit{20, std::chrono::seconds(100)};
  Dice dice(7);
  Quota quota;
  std::vector<Timestamp> taken;
  Timestamp now(std::chrono::days(20'000));
  for (int attempt = 0; attempt < 5000; ++attempt) {
    now += Milliseconds(dice() % (attempt % 100 == 0 ? 150'000 : 3000));
    const auto within = [&](Milliseconds period) {
      return std::ranges::count_if(taken, [&](Timestamp time) { return time > now - period; });
    };
    if (ErrorOf([&] { quota.Use(limit, now); }).starts_with("REFUSED")) {
      ASSERT_GE(within(100'100ms), 20) << "a job was refused though there was room";
    } else {
      taken.push_back(now);
      ASSERT_LE(within(100s), 20);
    }
  }
  EXPECT_EQ(quota.total, taken.size());
  EXPECT_LE(quota.spans.size(), 20U);
}

TEST(Quota, SaysWhenThereIsRoomAndGivesNoneForAClockThatGoesBack) {
  const QuotaLimit limit{1, std::chrono::hours(1)};
  const Timestamp start(std::chrono::days(20'000));
  Quota quota;
  quota.Use(limit, start);
  EXPECT_THAT(ErrorOf([&] { quota.Use(limit, start + 1800s); }), IsError("REFUSED", "room again in 30m4s"));
  EXPECT_THAT(ErrorOf([&] { quota.Use(limit, start - std::chrono::days(2)); }), IsError("REFUSED", "used up"));
  EXPECT_EQ(quota.Use(limit, start + 3604s).total, 2U);
}

TEST(Quota, IsLockedForOnePeriodByAClockThatRanAheadAndIsNotFreedByOneThatFellBehind) {
  const QuotaLimit limit{1, std::chrono::hours(1)};
  const Timestamp right(std::chrono::days(20'000));
  const auto use = [&](Quota& quota, Timestamp now) {
    quota.FollowClock(limit, now);
    return ErrorOf([&] { quota.Use(limit, now); });
  };
  Quota ahead;
  use(ahead, right + std::chrono::days(365));
  EXPECT_THAT(use(ahead, right), IsError("REFUSED", "room again in 1h"));
  EXPECT_THAT(use(ahead, right + 3540s), IsError("REFUSED", "room again in 1m"));
  use(ahead, right + 3600s);
  EXPECT_EQ(ahead.total, 2U);

  Quota behind;
  use(behind, right);
  EXPECT_THAT(use(behind, right - std::chrono::days(365)), IsError("REFUSED", "used up"));
  EXPECT_THAT(use(behind, right + 60s), IsError("REFUSED", "used up"));
}

// Terms that no honest daemon sends.
class CompletingAnOffer : public testing::Test {
 protected:
  CompletingAnOffer() {
    offer_.job = HalfOf("", program_, Party::k0, {{"x", "1"}, {"fixed", "2"}, {"chosen", "0"}});
    const auto inputs = std::make_shared<Values>(*offer_.job.inputs);
    inputs->at(kChosen).reset();
    offer_.job.inputs = inputs;
    offer_.protocol = "yao";
  }

  std::string Outcome() const {
    std::string chosen;
    const std::string error =
        ErrorOf([&] { chosen = Complete(offer_, TermsOf(offer_.job), theirs_).first.chosen.at(kChosen).Text(0); });
    return chosen.empty() ? error : chosen;
  }

  static constexpr std::size_t kFixed = 2;
  static constexpr std::size_t kChosen = 3;
  SharedProgram program_ = ProgramOf(
      "input a.x: u4; input b.y: u4; input public.fixed: u4; input public.chosen: u4; output r = a.x + b.y + "
      "public.fixed + public.chosen to b");
  Offer offer_;
  wire::Terms theirs_ = TermsOf(HalfOf("job", program_, Party::k1, {{"y", "1"}, {"fixed", "2"}, {"chosen", "9"}}));
};

TEST_F(CompletingAnOffer, TakesTheFreeValueAndNeverAFixedOne) {
  (*theirs_.mutable_public_values())[kFixed] = "\x05";
  EXPECT_EQ(Outcome(), "9");
  EXPECT_EQ(Complete(offer_, TermsOf(offer_.job), theirs_).first.AllInputs()->at(kFixed)->Text(0), "2");
}

TEST_F(CompletingAnOffer, RefusesAFreeValueThatIsNotOfItsType) {
  for (const char* value : {"", "\x19", "\x09\x09"}) {
    (*theirs_.mutable_public_values())[kChosen] = value;
    EXPECT_THAT(Outcome(), IsError("PEER_MISBEHAVED", "is not of type u4"));
  }
}

TEST_F(CompletingAnOffer, RefusesAFreeValueThatIsNotTheOneInTheTerms) {
  (*theirs_.mutable_public_values())[kChosen] = "\x08";
  EXPECT_THAT(Outcome(), IsError("REFUSED", "another value for public.chosen"));
}

TEST_F(CompletingAnOffer, RefusesToHandOverItsOwnInputOrOutput) {
  const wire::Terms honest = theirs_;
  theirs_.mutable_owners()->at(0) = 1;
  EXPECT_THAT(Outcome(), IsError("REFUSED", "does not fit the offer"));
  theirs_ = honest;
  theirs_.mutable_audiences()->at(0) = static_cast<char>(Audience::kBoth);
  EXPECT_THAT(Outcome(), IsError("REFUSED", "does not fit the offer"));
}

TEST_F(CompletingAnOffer, GarblesThoughTheCallerClaimsToBeAnOfferToo) {
  theirs_.set_from_offer(true);
  const auto [job, terms] = Complete(offer_, TermsOf(offer_.job), theirs_);
  EXPECT_EQ(Agree(job, terms, theirs_).method.garbler, Party::k0);
}

TEST(AFreeInput, IsRefusedUnlessItsCompanionsFitItAndItsTerm) {
  const SharedProgram program =
      ProgramOf("input a.x: u4; input public.k: optional u4[n]; output r = public.k > a.x to b");
  constexpr std::size_t kPresence = 2;
  Offer offer{.job = HalfOf("", program, Party::k0, {{"x", "1"}, {"k", "[1]"}}), .protocol = "yao"};
  offer.job.inputs = std::make_shared<Values>(Values{offer.job.inputs->at(0), std::nullopt, std::nullopt});
  const auto with_presence = [&](const std::string& bytes) {
    wire::Terms theirs = TermsOf(HalfOf("job", program, Party::k1, {{"k", "[3,4]"}}));
    (*theirs.mutable_public_values())[kPresence] = bytes;
    return ErrorOf([&] { Complete(offer, TermsOf(offer.job), theirs); });
  };
  EXPECT_EQ(with_presence("\1\1"), ErrorOf([] {}));
  EXPECT_THAT(with_presence("\1"), IsError("REFUSED", "needs 2 rows of public.k"));
  EXPECT_THAT(with_presence("\1\2"), IsError("PEER_MISBEHAVED", "public.k is not of type u4"));
  EXPECT_THAT(with_presence({'\1', '\0'}), IsError("REFUSED", "another value for public.k"));
}

TEST(CallingAnOffer, FollowsItsPickOnlyWhereTheJobLeavesItOpen) {
  const SharedProgram program = ProgramOf("input a.x: u4; input b.y: u4; output r = a.x - b.y to b");
  const auto agreed = [&](const Method& asked, const Method& picked, bool from_offer) {
    Submission ours = HalfOf("job", program, Party::k1, {{"y", "1"}});
    ours.method = asked;
    wire::Terms theirs = TermsOf(HalfOf("job", program, Party::k0, {{"x", "2"}}));
    SetMethod(picked, theirs);
    theirs.set_from_offer(from_offer);
    std::string protocol;
    const std::string error = ErrorOf([&] { protocol = Agree(ours, TermsOf(ours), theirs).method.protocol; });
    return protocol.empty() ? error : protocol;
  };
  const Method gmw = ResolveMethod("", "gmw", "");
  EXPECT_EQ(agreed(ResolveMethod("", "", ""), gmw, true), "gmw");
  EXPECT_THAT(agreed(ResolveMethod("", "", ""), gmw, false), IsError("TERMS_MISMATCH", "'protocol'"));
  EXPECT_THAT(agreed(ResolveMethod("", "yao", ""), gmw, true), IsError("TERMS_MISMATCH", "'protocol'"));
  EXPECT_THAT(agreed(ResolveMethod("malicious", "", ""), gmw, true), IsError("TERMS_MISMATCH", "'security'"));
  EXPECT_THAT(agreed(ResolveMethod("", "cut-and-choose", ""), ResolveMethod("covert", "cut-and-choose", ""), true),
              IsError("TERMS_MISMATCH", "'security'"));
}

}  // namespace
}  // namespace duet
