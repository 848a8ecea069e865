#include "engine/ot/ferret.h"

#include <algorithm>
#include <utility>

#include "engine/base/errors.h"
#include "engine/crypto/field.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

constexpr std::string_view kFerretCheck = "duet ferret check";

// The columns before the trees that are kept for the next round.
std::size_t OutputsOf(FerretSize size, FerretSize next) {
  const LpnParameters set = ParametersOf(size);
  return (set.trees - DivideRoundingUp(ParametersOf(next).base(), set.places())) << set.depth;
}

// The weighted sum of the trees, whose groups `grow` puts in `leaves`, and of the 128 `masks` as one element.
Block WeighLeaves(const LeafWeights& weights, Elements leaves, Elements masks, const auto& grow) {
  const Field& field = FieldOf(FieldId::kBinary);
  const std::size_t size = weights.of_places.size();
  SecretElements sums(weights.of_trees.size());
  for (std::size_t tree = 0; tree < sums.size(); ++tree) {
    if (tree * size % kLeavesPerGroup == 0) grow(tree * size);
    sums[tree] = field.Dot(leaves.subspan(tree * size % kLeavesPerGroup, size), weights.of_places);
  }
  Block sum = field.Dot(sums, weights.of_trees);
  field.AddPowers({&sum, 1}, masks, Single(kEveryPlace));
  return sum;
}

}  // namespace

std::uint64_t Ferret::Traffic(FerretSize size, std::uint64_t ots, bool is_checked) {
  const auto of_round = [&](const LpnParameters& set) {
    return set.levels() * sizeof(Block) + (is_checked ? 2 * sizeof(Block) + sizeof(Digest) : 0);
  };
  const std::uint64_t later = ots - std::min<std::uint64_t>(ots, OutputsOf(FerretSize::kSmall, size));
  return of_round(ParametersOf(FerretSize::kSmall)) +
         DivideRoundingUp(later, OutputsOf(size, size)) * of_round(ParametersOf(size));
}

void Ferret::Start(const Task& task, const Block& delta, const Block& matrix_key, const Rows& base) {
  delta_.emplace(WithLowestBit(delta, 1));
  matrix_key_ = matrix_key;
  BeginRound(task, base);
}

void Ferret::Take(const Task& task, std::span<Block> sent, std::span<Block> received) {
  if (!is_ready_) throw InternalError("OTs were asked of a Ferret whose round did not begin well");
  if (task.guard != nullptr) task.guard->RequireKeys();
  for (std::size_t done = 0, all = std::max(sent.size(), received.size()); done < all;) {
    if (column_ <= OutputsOf(size_, task.size)) next_size_ = task.size;
    const std::size_t count = std::min(all - done, OutputsOf(size_, next_size_) - column_);
    if (count == 0) BeginRound(task, std::bind_front(&Ferret::Encode, this));
    Encode(PartOfRows(sent, done, count), PartOfRows(received, done, count));
    done += count;
  }
}

void Ferret::BeginRound(const Task& task, const Rows& base) {
  is_ready_ = false;
  const LpnParameters set = ParametersOf(next_size_);
  const std::size_t words = set.levels();
  SecretArray<RowPair> rows(set.rows);
  SecretArray<Block> sent(DivideRoundingUp(words, kBlockBits) * kBlockBits + kBlockBits);
  SecretArray<Block> received(sent.size());
  for (std::size_t first = 0; first < rows.size(); first += kLeavesPerGroup) {
    base(std::span(sent).first(kLeavesPerGroup), std::span(received).first(kLeavesPerGroup));
    for (std::size_t i = 0; i < kLeavesPerGroup; ++i) rows[first + i] = {sent[i], received[i]};
  }
  base(sent, received);
  rows_ = std::move(rows);
  ++round_;
  size_ = next_size_;
  column_ = 0;

  auto [sending, receiving] = task.streams.NextBothWays(task.leads);
  sent_ = NoiseTrees(set, sending.Consume().hash_key, delta(), std::span(sent).first(words));
  std::vector<Block> message(words);
  task.peer.Exchange(AsBytes(std::span(sent).first(words)), AsMutableBytes(message));
  received_ = NoiseTrees(set, receiving.Consume().hash_key, message, std::span(received).first(words));
  if (task.guard != nullptr) Check(task, std::span(sent).last(kBlockBits), std::span(received).last(kBlockBits));
  is_ready_ = true;
}

// A receiver that lies about its sum gets the hash of a value that is off by a multiple of delta.
void Ferret::Check(const Task& task, Elements sent, Elements received) {
  const Field& field = FieldOf(FieldId::kBinary);
  const LpnParameters set = ParametersOf(size_);
  std::array<Block, 2> ours = {Random<Block>()};
  const LeafWeights weights(ours[0], set);
  SecretElements noisy;  // The weight of each tree's noisy place.
  noisy.reserve(set.trees);
  const Secret received_sum(WeighLeaves(weights, received_.leaves(), received, [&](std::size_t column) {
    received_.Grow(column);
    for (std::size_t first = 0; first < kLeavesPerGroup; first += weights.of_places.size())
      noisy.push_back(weights.OfNoisyPlace(&received_.leaves()[first]));
  }));
  OtKernels().lowest_bits(received.data(), &ours[1], 1);
  ours[1] ^= field.Dot(noisy, weights.of_trees);
  std::array<Block, 2> theirs{};
  task.peer.Exchange(AsBytes(ours), AsMutableBytes(theirs));

  const Secret sent_sum(
      WeighLeaves({theirs[0], set}, sent_.leaves(), sent, [&](std::size_t column) { sent_.Grow(column); }) ^
      field.Dot(Single(theirs[1]), Single(delta())));
  auto [sending, receiving] = task.streams.NextBothWays(task.leads);
  Digest claimed;
  task.peer.Exchange(HashOfCheck(kFerretCheck, std::move(sending), Single(*sent_sum)), claimed);
  task.guard->Judge(AreEqual(claimed, HashOfCheck(kFerretCheck, std::move(receiving), Single(*received_sum))),
                    "its trees for silent OT are inconsistent");
}

// One fetch of a row serves both directions. So one that is passed over only has its trees left ungrown, and the kernel
// writes its columns over their own leaves.
void Ferret::Encode(std::span<Block> sent, std::span<Block> received) {
  for (std::size_t done = 0, all = std::max(sent.size(), received.size()); done < all;) {
    const std::size_t at = column_ % kLeavesPerGroup;
    const std::size_t count = std::min(all - done, kLeavesPerGroup - at);
    Block* const sent_noise = &(sent.empty() ? sent_.leaves() : sent_.Use(column_))[at];
    Block* const received_noise = &(received.empty() ? received_.leaves() : received_.Use(column_))[at];
    OtKernels().encode({matrix_key_, round_, column_, count, rows_.data(), rows_.size()}, sent_noise, received_noise,
                       sent.empty() ? sent_noise : &sent[done], received.empty() ? received_noise : &received[done]);
    column_ += count;
    done += count;
  }
}

}  // namespace duet
