#include "engine/correlations/commitments.h"

#include <algorithm>
#include <array>

#include "engine/base/scope_exit.h"

namespace duet {
namespace {

constexpr std::size_t kSaltBlocks = sizeof(Digest) / sizeof(Block);
constexpr std::array<std::uint8_t, 1> kYourTurn = {0x5c};

}  // namespace

Digest Commitments::Commitment(bool of_leader, Bytes opening) const {
  Hasher hasher("duet commitment");
  hasher.Add(AsBytes(std::span(&label_, 1))).Add(of_leader ? 1 : 0).Add(commitments_);
  return hasher.Add(opening).Finish();
}

SecretElements Commitments::CommitAndOpen(Channel& peer, Elements values, const std::function<void()>& opening) {
  SecretElements ours(values.size() + kSaltBlocks);
  FillRandom(AsMutableBytes(ours));
  std::ranges::copy(values, ours.begin());
  Digest promised;
  peer.Exchange(Commitment(task_keys_.leads, AsBytes(ours)), promised);
  opening();
  SecretElements theirs(ours.size());
  peer.Exchange(AsBytes(ours), AsMutableBytes(theirs));
  task_keys_.guard.Judge(Commitment(!task_keys_.leads, AsBytes(theirs)) == promised,
                         "it opened what it had not committed to");
  ++commitments_;
  theirs.resize(values.size());
  return theirs;
}

Prg Commitments::TossCoins(const std::function<void()>& opening) {
  const auto ours = Random<Block>();
  return Prg(ours ^ CommitAndOpen(peer_, Single(ours), opening)[0]);
}

void Commitments::Compare(Elements values, const std::function<bool(SecretElements theirs)>& agree,
                          std::string_view otherwise) {
  Channel& peer = peer_.Urgent();
  Guard& guard = task_keys_.guard;
  std::array<std::uint8_t, 1> turn{};
  if (!task_keys_.leads) peer.Send(kYourTurn);
  peer.Receive(turn);
  guard.Judge(turn == kYourTurn, "it began a check wrongly");
  guard.Enter(Guard::Turn::kAlone);
  const ScopeExit leave([&] { guard.Leave(); });
  if (task_keys_.leads) peer.Send(kYourTurn);
  guard.Judge(agree(CommitAndOpen(peer, values, [&] { guard.Opening(); })), otherwise);
  guard.Passed();
}

ChallengeToss::ChallengeToss(Commitments& commitments) : commitments_(commitments) {
  guard_.Enter(Guard::Turn::kBesideOthers);
  commitments_.peer().Urgent().BeginCheck();
}

ChallengeToss::~ChallengeToss() {
  guard_.Leave();
  commitments_.peer().Urgent().EndCheck();
}

}  // namespace duet
