// Where a running job gets its correlations.
#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <variant>

#include "engine/correlations/kinds.h"

namespace duet {

// A job's own memory is enough for other lanes to make this many of a demand's blocks ahead of it.
inline constexpr std::uint64_t kBlocksAhead = 3;
// The follower's job may be a little behind the leader's when an order arrives.
inline constexpr std::uint64_t kBlocksOfFollowersLag = 2;

// All that a job will take of one kind. The two sides list their demands in the same order.
struct Demand {
  Kind kind;
  std::uint64_t items;
  GeneratorOptions options;  // How to make the items that the pools lack.

  std::uint64_t units() const { return Describe(kind).Units(items); }
  // Whether the items take VOLEs that LPN makes.
  bool is_extended() const;
  std::uint64_t tiles() const;
  // The options, with the source of OTs and the generators that suit this many items.
  GeneratorOptions ResolvedOptions() const;
  OtChecks checks() const { return Describe(kind).domain == KeyDomain::kSemiHonest ? options.checks : OtChecks::kOn; }
  bool uses_ferret() const { return ResolvedOptions().ot == OtSource::kFerret && tiles() > 0; }

  std::uint64_t block_items() const;
  std::uint64_t blocks() const { return DivideRoundingUp(items, block_items()); }
  std::size_t ItemsInBlock(std::uint64_t block) const { return std::min(block_items(), items - block * block_items()); }

  // The bytes that the side which holds `of` sends to make all the items from a new GeneratorState; and those of them
  // that neither go to Ferret nor start an extension.
  std::uint64_t BytesSent(Kind of) const;
  std::uint64_t BytesSentBesideFerret(Kind of) const;

  // Whether other lanes should make some of the blocks ahead of the job. Both sides get the same answer.
  bool IsWorthMakingAhead() const;
  // How many the job's own memory lets them make ahead: fewer than kBlocksAhead if each takes much.
  std::uint64_t blocks_ahead() const;
  // How many are worth making ahead on this many lanes, and the memory for each that is past blocks_ahead.
  std::uint64_t MostBlocksAhead(std::uint64_t lanes) const;
  std::uint64_t MemoryOfBlock() const;
  // Whether making the items is bound by the cores and their caches, so that more lanes than a few gain nothing.
  bool IsBoundByCores() const;
  // The most that the blocks and their generators hold: in a job, and in a refill of this many items.
  std::uint64_t MemoryInJob() const;
  std::uint64_t MemoryInRefill() const;
  // The most that the generators hold, beside the blocks themselves, while up to this many lanes make blocks at once.
  std::uint64_t MemoryToMake(std::uint64_t lanes) const;

 private:
  // The rounds of its extensions, in the direction in which the side that holds `of` has that role.
  std::uint64_t VoleRounds(Kind of, VoleRole role) const {
    return VoleExtension::Rounds(items * Describe(of).voles.Of(role));
  }
  std::uint64_t SumOverBlocks(std::uint64_t (*figure)(std::uint64_t, GeneratorOptions), GeneratorOptions made_by,
                              std::uint64_t full) const {
    return items / full * figure(full, made_by) + (items % full > 0 ? figure(items % full, made_by) : 0);
  }
};

// Whether a task that makes these demands gains from the GeneratorState of an earlier task.
bool UsesGeneratorState(std::span<const Demand> demands);
// Whether the state is already tuned to these demands. Any state that can continue would serve them, at more cost.
bool Suits(const GeneratorState& state, std::span<const Demand> demands);

// The bytes that this side sends and receives to make all of one job's demands, from a new GeneratorState.
std::array<std::uint64_t, 2> TrafficToMake(std::span<const Demand> demands);
// The flights that making the demands adds to the job. Only a first block counts, since free lanes make the others.
std::uint64_t FlightsToMake(std::span<const Demand> demands);

class Supply {
 public:
  virtual ~Supply() = default;

  // The next block of the job's demand, of a size that the supply chooses; no item is handed out twice. It may talk on
  // the job's channel, so the peer takes the counterpart kind at the same point of the protocol.
  virtual Correlations Take(Kind kind) = 0;
  // The keys that the correlations are made under.
  virtual const TaskKeys& task_keys() const = 0;

  // Hands out `wanted` items, a run of one block at a time: `use(block, its first item, items so far, count)`. What is
  // left of a block waits for the next call, since a job's demand has no spare items.
  template <typename Items>
  void Use(Kind kind, std::uint64_t wanted, const auto& use) {
    std::uint64_t done = 0;
    HandOut(
        kind, wanted, [](const Correlations& block) -> std::size_t { return std::get<Items>(block).size(); },
        [&](const ItemRun& run) {
          in_use_[kind] = run.place;
          use(std::get<Items>(*run.block), run.first, std::exchange(done, done + run.count), run.count);
        });
  }

  // By Use in the whole job, before the run that it is now handing out. The peer has the same count of the counterpart
  // kind.
  std::uint64_t HandedOut(Kind kind) const { return in_use_[kind]; }

  // What Use is made of.
  struct ItemRun {
    std::shared_ptr<const Correlations> block;
    std::size_t first = 0;  // In the block.
    std::uint64_t count = 0;
    std::uint64_t place = 0;  // Of the first, among all the job's items of the kind.
  };
  using SizeOfBlock = std::size_t (*)(const Correlations&);
  using UseRun = absl::FunctionRef<void(const ItemRun&)>;
  virtual void HandOut(Kind kind, std::uint64_t wanted, SizeOfBlock size_of, UseRun use);

 private:
  ByKind<ItemRun> next_;
  ByKind<std::uint64_t> in_use_;
};

}  // namespace duet
