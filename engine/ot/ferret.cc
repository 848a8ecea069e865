#include "engine/ot/ferret.h"

#include <algorithm>
#include <utility>

#include "engine/base/errors.h"
#include "engine/crypto/field.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

// Trees are grown in groups of this many leaves, which stay in the cache.
constexpr std::size_t kLeavesPerGroup = 4096;
static_assert(std::ranges::all_of(std::array{FerretSize::kSmall, FerretSize::kMedium, FerretSize::kLarge},
                                  [](FerretSize size) {
                                    const LpnParameters set = ParametersOf(size);
                                    return kLeavesPerGroup >> set.depth > 0 &&
                                           (set.trees << set.depth) % kLeavesPerGroup == 0;
                                  }));

// The columns before the trees that are kept for the next round.
std::size_t OutputsOf(FerretSize size, FerretSize next) {
  const LpnParameters set = ParametersOf(size);
  return (set.trees - DivideRoundingUp(ParametersOf(next).base(), std::size_t{1} << set.depth)) << set.depth;
}

struct LeafWeights {
  LeafWeights(const Block& seed, const LpnParameters& set)
      : of_trees(set.trees), of_places(std::size_t{1} << set.depth) {
    Prg coins(seed);
    coins.Fill(of_trees);
    coins.Fill(of_places);
  }

  std::vector<Block> of_trees;
  std::vector<Block> of_places;
};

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

Digest HashOfCheck(StreamId stream, const Block& sum) {
  const StreamId::Parameters label = stream.Consume();
  return Hasher("duet ferret check").Add(AsBytes(std::span(&label, 1))).Add(AsBytes(Single(sum))).Finish();
}

}  // namespace

std::uint64_t Ferret::Traffic(FerretSize size, std::uint64_t ots, bool is_checked) {
  const auto of_round = [&](const LpnParameters& set) {
    return set.trees * set.depth * sizeof(Block) + (is_checked ? 2 * sizeof(Block) + sizeof(Digest) : 0);
  };
  const std::uint64_t later = ots - std::min<std::uint64_t>(ots, OutputsOf(FerretSize::kSmall, size));
  return of_round(ParametersOf(FerretSize::kSmall)) +
         DivideRoundingUp(later, OutputsOf(size, size)) * of_round(ParametersOf(size));
}

void Ferret::Start(const Task& task, const Block& delta, const Block& matrix_key, const Rows& base) {
  delta_.emplace(WithLowestBit(delta, 1));
  matrix_key_ = matrix_key;
  for (Trees* trees : {&sent_, &received_}) trees->leaves = SecretArray<Block>(kLeavesPerGroup);
  BeginRound(task, base);
}

void Ferret::Take(const Task& task, std::span<Block> sent, std::span<Block> received) {
  if (!is_ready_) throw InternalError("OTs were asked of a Ferret whose round did not begin well");
  if (task.guard != nullptr) task.guard->RequireKeys();
  for (std::size_t done = 0; done < sent.size();) {
    if (column_ <= OutputsOf(size_, task.size)) next_size_ = task.size;
    const std::size_t count = std::min(sent.size() - done, OutputsOf(size_, next_size_) - column_);
    if (count == 0) BeginRound(task, std::bind_front(&Ferret::Encode, this));
    Encode(sent.subspan(done, count), received.subspan(done, count));
    done += count;
  }
}

void Ferret::BeginRound(const Task& task, const Rows& base) {
  is_ready_ = false;
  const LpnParameters set = ParametersOf(next_size_);
  const std::size_t words = set.trees * set.depth;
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
  sent_.key = sending.Consume().hash_key;
  received_.key = receiving.Consume().hash_key;
  for (Trees* trees : {&sent_, &received_}) trees->words = SecretArray<Block>(words);
  // The roots are this side's own draw: a receiver that could make two trees share a node would learn delta.
  Prg(Random<Block>()).Fill(sent_.words);
  for (Block& word : sent_.words) word = WithLowestBit(word, 0);
  for (std::size_t column = 0; column < set.trees << set.depth; column += kLeavesPerGroup) GrowSenders(column);
  for (std::size_t i = 0; i < words; ++i) sent[i] ^= sent_.words[i];
  task.peer.Exchange(AsBytes(std::span(sent).first(words)), AsMutableBytes(received_.words));
  // The peer's lowest bits are ignored, or it could move the path.
  for (std::size_t i = 0; i < words; ++i) received_.words[i] = WithLowestBit(received_.words[i], 0) ^ received[i];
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
  const Secret received_sum(WeighLeaves(weights, received_.leaves, received, [&](std::size_t column) {
    GrowReceivers(column);
    for (std::size_t first = 0; first < kLeavesPerGroup; first += weights.of_places.size())
      noisy.push_back(OtKernels().pick(&received_.leaves[first], weights.of_places.data(), weights.of_places.size()));
  }));
  OtKernels().lowest_bits(received.data(), &ours[1], 1);
  ours[1] ^= field.Dot(noisy, weights.of_trees);
  std::array<Block, 2> theirs{};
  task.peer.Exchange(AsBytes(ours), AsMutableBytes(theirs));

  const Secret sent_sum(
      WeighLeaves({theirs[0], set}, sent_.leaves, sent, [&](std::size_t column) { GrowSenders(column); }) ^
      field.Dot(Single(theirs[1]), Single(delta())));
  auto [sending, receiving] = task.streams.NextBothWays(task.leads);
  Digest claimed;
  task.peer.Exchange(HashOfCheck(std::move(sending), *sent_sum), claimed);
  task.guard->Judge(AreEqual(claimed, HashOfCheck(std::move(receiving), *received_sum)),
                    "its trees for silent OT are inconsistent");
}

TreeRun Ferret::Trees::GroupAt(std::size_t column, std::size_t depth) {
  return {key ^ Block{column, 0}, depth, kLeavesPerGroup >> depth, &words[(column >> depth) * depth], leaves.data()};
}

void Ferret::GrowSenders(std::size_t column) {
  OtKernels().grow_trees(sent_.GroupAt(column, ParametersOf(size_).depth), WithLowestBit(delta(), 0));
}

void Ferret::GrowReceivers(std::size_t column) {
  OtKernels().grow_punctured_trees(received_.GroupAt(column, ParametersOf(size_).depth));
}

void Ferret::Encode(std::span<Block> sent, std::span<Block> received) {
  for (std::size_t done = 0; done < sent.size();) {
    const std::size_t at = column_ % kLeavesPerGroup;
    if (at == 0) {
      GrowSenders(column_);
      GrowReceivers(column_);
      // Used trees are wiped, so that a kept Ferret holds no more of past tasks' OTs than its current group.
      for (Trees* trees : {&sent_, &received_}) {
        const TreeRun grown = trees->GroupAt(column_, ParametersOf(size_).depth);
        Wipe(grown.words, grown.trees * grown.depth * sizeof(Block));
      }
    }
    const std::size_t count = std::min(sent.size() - done, kLeavesPerGroup - at);
    OtKernels().encode({matrix_key_, round_, column_, count, rows_.data(), rows_.size()}, &sent_.leaves[at],
                       &received_.leaves[at], &sent[done], &received[done]);
    column_ += count;
    done += count;
  }
}

}  // namespace duet
