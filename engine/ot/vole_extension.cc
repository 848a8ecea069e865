#include "engine/ot/vole_extension.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/base/errors.h"

namespace duet {
namespace {

constexpr std::string_view kVoleCheck = "duet vole check";
constexpr std::size_t kPlaces = VoleExtension::kSet.places();
constexpr std::size_t kTrees = VoleExtension::kSet.trees;
// Where the base has the trees' VOLEs, and the check's.
constexpr std::size_t kFirstOfTrees = VoleExtension::kSet.rows;
constexpr std::size_t kFirstOfCheck = kFirstOfTrees + kTrees;

// The matrix is drawn for this many columns at a time: their coefficients, and then their rows, of 16 bits each.
constexpr std::size_t kColumnsPerDraw = 128;
static_assert(VoleExtension::kSet.rows == 1 << 16);

Block SumOfTree(std::span<const Block> group, std::size_t first) {
  const std::span<const Block> tree = group.subspan(first, kPlaces);
  return std::accumulate(tree.begin(), tree.end(), Block{}, std::bit_xor());
}

}  // namespace

VoleExtension::VoleExtension(const Block& matrix_key, std::size_t parts)
    : parts_(parts), matrix_(matrix_key), base_(parts * kBase), group_(parts * kLeavesPerGroup) {}

void VoleExtension::Give(const Task& task, std::size_t count,
                         const std::function<void(std::size_t, std::size_t, std::size_t)>& copy) {
  if (!is_ready_) throw InternalError("VOLEs were asked of an extension whose round did not begin well");
  if (task.guard != nullptr) task.guard->RequireKeys();
  for (std::size_t done = 0; done < count;) {
    if (column_ == kOutputs) BeginRound(task);
    const std::size_t at = column_ % kLeavesPerGroup;
    if (at == 0) EncodeGroup(column_);
    const std::size_t now = std::min(count - done, kLeavesPerGroup - at);
    copy(at, done, now);
    column_ += now;
    done += now;
  }
}

void VoleExtension::BeginRound(const Task& task) {
  is_ready_ = false;
  if (hash_) {
    SecretArray<Block> next(base_.size());
    for (std::size_t i = 0; i < kBase; ++i) {
      if (i % kLeavesPerGroup == 0) EncodeGroup(kOutputs + i);
      for (std::size_t part = 0; part < parts_; ++part) next[i * parts_ + part] = Group(part)[i % kLeavesPerGroup];
    }
    base_ = std::move(next);
  }
  column_ = 0;
  SecretArray<Block> ots(kTilesPerRound * kBlockBits);
  task.take_ots(ots);
  hash_.emplace(task.streams.Next(task.direction).Consume());
  ExchangeTrees(task, task.streams.Next(task.direction).Consume().hash_key, std::span(ots).first(kSet.levels()));
  is_ready_ = true;
}

void VoleExtension::EncodeGroup(std::size_t column) {
  constexpr std::size_t kEntries = kColumnsPerDraw * kEntriesPerColumn;
  MakeNoise(column, trees_.Use(column));
  std::array<Block, kEntries * (sizeof(std::uint64_t) + sizeof(std::uint16_t)) / sizeof(Block)> drawn;
  const SparseColumns columns{.count = kColumnsPerDraw,
                              .pairs = kEntriesPerColumn / 2,
                              .rows = reinterpret_cast<const std::uint16_t*>(&drawn[kEntries / 2]),
                              .coefficients = drawn.data()};
  for (std::size_t first = 0; first < kLeavesPerGroup; first += kColumnsPerDraw) {
    matrix_.Fill(drawn);
    for (std::size_t part = 0; part < parts_; ++part)
      Subfield().add_columns(&Group(part)[first], columns, &Base(0, part), parts_);
  }
}

void VoleExtension::HashLeaves(std::size_t column, std::span<const Block> leaves) {
  hash_.value().Messages(column / kBlockBits, {}, leaves, Group().data());
}

Secret<std::array<Block, 2>> VoleExtension::WeighNoise(const LeafWeights& weights, const NoiseTrees::Visitor& visit) {
  std::array by_half = {SecretArray<Block>(kTrees), SecretArray<Block>(kTrees)};
  for (std::size_t column = 0; column < kSet.columns(); column += kLeavesPerGroup) {
    MakeNoise(column, trees_.Grow(column));
    if (visit) visit(column, trees_.leaves());
    for (std::size_t first = 0; first < kLeavesPerGroup; first += kPlaces) {
      const std::array<Block, 2> sums = Subfield().weigh(&Group()[first], weights.of_places.data(), kPlaces);
      for (const std::size_t half : {0, 1}) by_half.at(half)[(column + first) / kPlaces] = sums.at(half);
    }
  }
  const auto sum = [&](std::size_t half) {
    return Subfield().weigh(by_half.at(half).data(), weights.of_trees.data(), kTrees).at(half) ^
           Base(kFirstOfCheck + half);
  };
  return Secret(std::array{sum(0), sum(1)});
}

VoleSender::VoleSender(const Block& matrix_key, const SenderVoles& base)
    : VoleExtension(matrix_key, 1), delta_(*base.delta) {
  std::copy_n(base.keys.begin(), kBase, &Base(0));
}

SenderVoles VoleSender::Take(const Task& task, std::size_t count) {
  SenderVoles voles{Secret(*delta_), SecretArray<Block>(count)};
  Give(task, count, [&](std::size_t first, std::size_t done, std::size_t now) {
    std::copy_n(&Group()[first], now, &voles.keys[done]);
  });
  return voles;
}

void VoleSender::ExchangeTrees(const Task& task, const Block& key, std::span<Block> ots) {
  std::vector<Block> sums;
  trees_ = NoiseTrees(kSet, key, *delta_, ots, [&](std::size_t column, std::span<const Block> leaves) {
    HashLeaves(column, leaves);
    for (std::size_t first = 0; first < kLeavesPerGroup; first += kPlaces)
      sums.push_back(SumOfTree(Group(), first) ^ Base(kFirstOfTrees + sums.size()));
  });
  task.peer.Send(AsBytes(ots));
  task.peer.Send(AsBytes(sums));
  if (task.guard != nullptr) {
    std::array<Block, 2> challenge{};
    task.peer.Receive(AsMutableBytes(challenge));
    const auto weighed = WeighNoise({challenge[0], kSet});
    const Secret expected(std::array{(*weighed)[0] ^ Scaled(challenge[1].low, *delta_),
                                     (*weighed)[1] ^ Scaled(challenge[1].high, *delta_)});
    task.peer.Send(HashOfCheck(kVoleCheck, task.streams.Next(task.direction), *expected));
  }
  task.peer.Flush();
}

VoleReceiver::VoleReceiver(const Block& matrix_key, const ReceiverVoles& base)
    : VoleExtension(matrix_key, 2), sums_(kTrees) {
  for (std::size_t i = 0; i < kBase; ++i) {
    Base(i) = base.macs[i];
    Base(i, 1) = {base.factors[i], 0};
  }
}

ReceiverVoles VoleReceiver::Take(const Task& task, std::size_t count) {
  ReceiverVoles voles = ReceiverVoles::WithRoomFor(count);
  Give(task, count, [&](std::size_t first, std::size_t done, std::size_t now) {
    std::copy_n(&Group()[first], now, &voles.macs[done]);
    std::ranges::transform(Group(1).subspan(first, now), &voles.factors[done], &Block::low);
  });
  return voles;
}

void VoleReceiver::ExchangeTrees(const Task& task, const Block& key, std::span<Block> ots) {
  std::vector<Block> message(ots.size());
  task.peer.Receive(AsMutableBytes(message));
  task.peer.Receive(AsMutableBytes(sums_));
  trees_ = NoiseTrees(kSet, key, message, ots);
  if (task.guard != nullptr) Check(task);
}

// The hash at the noisy place is of the wrong leaf, and the tree's own sum cancels it.
void VoleReceiver::MakeNoise(std::size_t column, std::span<const Block> leaves) {
  HashLeaves(column, leaves);
  const std::span<Block> macs = Group();
  const std::span<Block> factors = Group(1);
  for (std::size_t first = 0; first < kLeavesPerGroup; first += kPlaces) {
    const std::size_t tree = (column + first) / kPlaces;
    const Block change = SumOfTree(macs, first) ^ sums_[tree] ^ Base(kFirstOfTrees + tree);
    const Block noise = Base(kFirstOfTrees + tree, 1);
    for (std::size_t i = first; i < first + kPlaces; ++i) {
      const Block mask = Times(BitOf(leaves[i], 0), Block{~0ULL, ~0ULL});
      macs[i] ^= mask & change;
      factors[i] = mask & noise;
    }
  }
}

void VoleReceiver::Check(const Task& task) {
  std::array<Block, 2> challenge = {Random<Block>()};
  const LeafWeights weights(challenge[0], kSet);
  SecretArray<Block> noises(kTrees);  // Each times the two weights of its place.
  const auto sums = WeighNoise(weights, [&](std::size_t column, std::span<const Block> leaves) {
    for (std::size_t first = 0; first < kLeavesPerGroup; first += kPlaces) {
      const std::size_t tree = (column + first) / kPlaces;
      noises[tree] = Scaled(Base(kFirstOfTrees + tree, 1).low, weights.OfNoisyPlace(&leaves[first]));
    }
  });
  const Secret noise(Subfield().weigh(noises.data(), weights.of_trees.data(), kTrees));
  challenge[1] = {(*noise)[0].low ^ Base(kFirstOfCheck, 1).low, (*noise)[1].high ^ Base(kFirstOfCheck + 1, 1).low};
  task.peer.Send(AsBytes(challenge));
  Digest claimed;
  task.peer.Receive(claimed);
  task.guard->Judge(AreEqual(claimed, HashOfCheck(kVoleCheck, task.streams.Next(task.direction), *sums)),
                    "its trees for VOLE are inconsistent");
}

}  // namespace duet
