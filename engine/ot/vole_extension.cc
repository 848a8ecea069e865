#include "engine/ot/vole_extension.h"

#include <algorithm>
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

static_assert(VoleExtension::kSet.rows == VoleArithmetic::kRows);

constexpr std::string_view kNotInField = "it sent a number that is not in the field";

}  // namespace

VoleExtension::VoleExtension(const VoleArithmetic& arithmetic, const Block& matrix_key,
                             std::initializer_list<Elements> base)
    : arithmetic_(arithmetic),
      parts_(base.size()),
      matrix_(matrix_key),
      base_(parts_ * kBase),
      group_(parts_ * kLeavesPerGroup) {
  for (std::size_t part = 0; part < parts_; ++part) {
    for (std::size_t i = 0; i < kBase; ++i) Base(i, part) = std::data(base)[part][i];
  }
}

void VoleExtension::Give(const Task& task, std::initializer_list<MutableElements> parts) {
  if (!is_ready_) throw InternalError("VOLEs were asked of an extension whose round did not begin well");
  if (task.guard != nullptr) task.guard->RequireKeys();
  for (std::size_t done = 0, count = parts.begin()->size(); done < count;) {
    if (column_ == kOutputs) BeginRound(task);
    const std::size_t at = column_ % kLeavesPerGroup;
    if (at == 0) EncodeGroup(column_);
    const std::size_t now = std::min(count - done, kLeavesPerGroup - at);
    for (std::size_t part = 0; const MutableElements to : parts) std::copy_n(&Group(part++)[at], now, &to[done]);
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
  MakeNoise(column, trees_.Use(column));
  arithmetic_.AddColumns(matrix_, base_, parts_, group_);
}

void VoleExtension::HashLeaves(std::size_t column, std::span<const Block> leaves) {
  hash_.value().Messages(column / kBlockBits, {}, leaves, Group().data());
}

Secret<std::array<VoleExtension::Sums, 2>> VoleExtension::WeighNoise(const Block& seed) {
  const LeafWeights weights(seed, kSet);
  const std::size_t checks = arithmetic_.checks();
  SecretArray<Block> by_tree(parts_ * checks * kTrees);
  const auto trees_of = [&](std::size_t part, std::size_t check) {
    return std::span(by_tree).subspan((part * checks + check) * kTrees, kTrees);
  };
  for (std::size_t column = 0; column < kSet.columns(); column += kPlaces) {
    if (column % kLeavesPerGroup == 0) MakeNoise(column, trees_.Grow(column));
    for (std::size_t part = 0; part < parts_; ++part) {
      const Sums sums = arithmetic_.Weigh(Group(part).subspan(column % kLeavesPerGroup, kPlaces), weights.of_places);
      for (std::size_t check = 0; check < checks; ++check) trees_of(part, check)[column / kPlaces] = sums.at(check);
    }
  }
  std::array<Sums, 2> all{};
  for (std::size_t part = 0; part < parts_; ++part) {
    for (std::size_t check = 0; check < checks; ++check) {
      Block& sum = all.at(part).at(check);
      sum = arithmetic_.Weigh(trees_of(part, check), weights.of_trees).at(check);
      field_.Add({&sum, 1}, Single(Base(kFirstOfCheck + check, part)));
    }
  }
  return Secret(all);
}

void VoleSender::ExchangeTrees(const Task& task, const Block& key, std::span<Block> ots) {
  std::vector<Block> sums;
  trees_ = NoiseTrees(kSet, key, deltas_->of_ots, ots, [&](std::size_t column, std::span<const Block> leaves) {
    HashLeaves(column, leaves);
    for (std::size_t first = 0; first < kLeavesPerGroup; first += kPlaces)
      sums.push_back(field_.Sum(Group().subspan(first, kPlaces)));
  });
  field_.Subtract(sums, {&Base(kFirstOfTrees), kTrees});
  task.peer.Send(AsBytes(ots));
  task.peer.Send(AsBytes(sums));
  if (task.guard != nullptr) {
    CheckRequest request{};
    task.peer.Receive(AsMutableBytes(std::span(&request, 1)));
    if (!field_.AreCanonical(request.factors)) task.guard->Judge(false, kNotInField);
    SecretElements expected(2);
    for (std::size_t check = 0; check < arithmetic_.checks(); ++check)
      expected[check] = arithmetic_.Product(request.factors.at(check), deltas_->of_voles);
    field_.Add(expected, (*WeighNoise(request.seed))[0]);
    task.peer.Send(HashOfCheck(kVoleCheck, task.streams.Next(task.direction), expected));
  }
  task.peer.Flush();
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
  for (std::size_t first = 0; first < kLeavesPerGroup; first += kPlaces) {
    const std::size_t tree = (column + first) / kPlaces;
    const MutableElements macs = Group().subspan(first, kPlaces);
    const MutableElements factors = Group(1).subspan(first, kPlaces);
    const auto put_at_noisy_place = [&](Block value) {
      for (std::size_t i = 0; i < kPlaces; ++i) factors[i] = Times(BitOf(leaves[first + i], 0), value);
    };
    Block change = sums_[tree];
    field_.Add({&change, 1}, Single(Base(kFirstOfTrees + tree)));
    field_.Subtract({&change, 1}, Single(field_.Sum(macs)));
    put_at_noisy_place(change);
    field_.Add(macs, factors);
    put_at_noisy_place(Base(kFirstOfTrees + tree, 1));
  }
}

void VoleReceiver::Check(const Task& task) {
  if (!field_.AreCanonical(sums_)) task.guard->Judge(false, kNotInField);
  const auto seed = Random<Block>();
  const auto sums = WeighNoise(seed);
  task.peer.Send(AsBytes(std::array{CheckRequest{seed, (*sums)[1]}}));
  Digest claimed;
  task.peer.Receive(claimed);
  task.guard->Judge(AreEqual(claimed, HashOfCheck(kVoleCheck, task.streams.Next(task.direction), (*sums)[0])),
                    "its trees for VOLE are inconsistent");
}

}  // namespace duet
