#include "engine/correlations/mac_checker.h"

#include <algorithm>
#include <utility>

namespace duet {
namespace {

// Pieces stay in the cache, and are not moved as more are noted.
constexpr std::size_t kGapsPerPiece = 4096;

}  // namespace

MacChecker::MacChecker(Channel& peer, const TaskKeys& task_keys, FieldId field, StreamId label)
    : Commitments(peer, task_keys, std::move(label)), field_(FieldOf(field)) {}

SecretElements MacChecker::Toss(std::size_t count) {
  SecretElements coins(count);
  TossCoins().Fill(coins);
  return coins;
}

void MacChecker::RequireCanonical(Elements elements) {
  if (!field_.AreCanonical(elements)) task_keys().guard.Judge(false, "it sent a number that is not in the field");
}

void MacChecker::Note(Elements opened, Elements macs) {
  if (macs.empty()) return;
  if (gaps_.empty() || gaps_.back().size() + macs.size() > kGapsPerPiece) gaps_.emplace_back();
  SecretElements& piece = gaps_.back();
  piece.insert(piece.end(), macs.begin(), macs.end());
  field_.MultiplyAdd(std::span(piece).last(macs.size()), opened, Single(field_.Negative(key_share())));
}

SecretElements MacChecker::Open(const Shares& shares) {
  SecretElements opened(shares.values.size());
  peer().Exchange(AsBytes(shares.values), AsMutableBytes(opened));
  RequireCanonical(opened);
  field_.Add(opened, shares.values);
  Note(opened, shares.macs);
  return opened;
}

void MacChecker::Check(std::string_view otherwise) {
  if (gaps_.empty()) return;
  Prg coins = TossCoins();
  SecretElements weights;
  SecretElements sum(1);
  for (const SecretElements& piece : gaps_) {
    weights.resize(piece.size());
    coins.Fill(weights);
    field_.Add(sum, Single(field_.Dot(piece, weights)));
  }
  CheckZero(sum, otherwise);
  gaps_.clear();
}

void MacChecker::CheckZero(Elements shares, std::string_view otherwise) {
  const auto add_up_to_zero = [&](SecretElements sums) {
    RequireCanonical(sums);
    field_.Add(sums, shares);
    return std::ranges::all_of(sums, [](Block sum) { return sum == Block{}; });
  };
  Compare(shares, add_up_to_zero, otherwise);
}

}  // namespace duet
