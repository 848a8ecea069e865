// Yao's protocol under any of the schemes in scheme.h, streamed in batches of rows. Semi-honest.
//
//   both                   a block of correlated OTs, whenever the evaluator's input bits need another
//   garbler -> evaluator   once, a random seed for the hash key and the labels of the garbler's inputs
//   garbler -> evaluator   the gates' tables
//   both                   after the last gate, the outputs (operators/open.h)
//
// The colour of a side's label is its XOR share of the wire. The offset is fresh for each job.
#pragma once

#include <span>
#include <string_view>

#include "engine/backends/yao/scheme.h"
#include "engine/runtime/backend.h"

namespace duet {

// The labels of the garbler's inputs and the hash key follow from a seed of the garbler's. Both sides know them.
struct JobKeys {
  static constexpr std::uint64_t kBytes = sizeof(Block);

  // Sends the seed, or receives it.
  JobKeys(const Context& context, bool garbles);

  Block hash_key{};
  Block label_seed{};
};

// The garbler's input bits cost no traffic and the evaluator's cost an OT each, so the party with more of them garbles.
Party GarblerOf(const Plan& plan);

class Yao final : public Backend {
 public:
  // A garbler that has been altered can change the circuit, and an evaluator cannot. So a party may insist on garbling.
  explicit Yao(const Scheme& scheme = kHalfGates, std::optional<Party> garbler = std::nullopt)
      : scheme_(scheme), garbler_(garbler) {}

  std::string_view name() const override { return kYaoName; }
  Security security() const override { return Security::kSemiHonest; }
  std::string_view garbling() const override { return scheme_.name; }

  std::span<const PlanTarget> targets() const override;

  Cost Price(const Plan& plan, Party party) const override;
  Values Run(const Plan& plan, const Values& inputs, const Context& context) const override;

 private:
  Party Garbler(const Plan& plan) const { return garbler_.value_or(GarblerOf(plan)); }

  const Scheme& scheme_;
  std::optional<Party> garbler_;
};

}  // namespace duet
