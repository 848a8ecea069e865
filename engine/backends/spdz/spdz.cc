#include "engine/backends/spdz/spdz.h"

#include <algorithm>

#include "engine/arithmetic/translation.h"
#include "engine/backends/spdz/player.h"
#include "engine/ir/interpreter.h"
#include "engine/operators/arithmetic.h"

namespace duet {
namespace {

// A round's messages and triples, a check's weights, and the making of a block of correlations.
constexpr std::uint64_t kSpdzScratchBytes = 48 * kMiB;

class Pricer final : public Performer {
 public:
  Pricer(const Plan& plan, Party party)
      : plan_(plan), all_(TapeOf(plan)->instructions), party_(party), held_(all_.size()) {}

  Cost Run() {
    const auto unchecked = Perform(*TapeOf(plan_), *this);
    for (const FieldId field : kFieldIds) {
      if (unchecked.at(static_cast<std::size_t>(field)) > 0) Check(field);
      for (const Kind kind :
           {TriplesOf(field), MasksOf(field, party_ == Party::k0), MasksOf(field, party_ == Party::k1)})
        AddDemand(kind);
    }
    AddDemand(Kind::kFpBits);
    cost_.memory += kSpdzScratchBytes + plan_.computation->OutputBytes();
    if (const std::optional<Computation>& clear = TapeOf(plan_)->clear)
      cost_.memory += InterpreterMemory(clear->graph, {.whole = clear->outputs}) + clear->OutputBytes();
    return cost_;
  }

 private:
  void Local(Spot spot) override {
    const Instruction& instruction = all_[spot];
    Hold(spot);
    // One more vector, for its public terms, or as the claims wait for their check.
    cost_.memory = std::max(cost_.memory, bytes_ + 2 * instruction.rows * sizeof(Block));
    if (instruction.code == Opcode::kZero) Forget(spot);
    if (instruction.code == Opcode::kRandom) Use(Kind::kFpBits, instruction.rows * instruction.detail);
    if (instruction.code == Opcode::kMask)
      Use(MasksOf(instruction.field(), instruction.detail == IndexOf(party_)), instruction.rows);
  }

  void Round(std::span<const Slice> slices) override {
    ++cost_.flights;
    for (const auto& [spot, first, count] : slices) {
      const Instruction& instruction = all_[spot];
      if (first == 0) Hold(spot);
      const auto [out, in] = ElementsPerRow(plan_, instruction, party_);
      cost_.sent += out * count * sizeof(Block);
      cost_.received += in * count * sizeof(Block);
      if (instruction.code == Opcode::kInput) Use(MasksOf(instruction.field(), out > 0), count);
      if (instruction.code == Opcode::kMultiply) Use(TriplesOf(instruction.field()), count);
    }
  }

  void Check(FieldId /*field*/) override {
    cost_.sent += MacChecker::kCheckBytes;
    cost_.received += MacChecker::kCheckBytes;
    cost_.flights += MacChecker::kCheckFlights;
  }

  void Forget(Spot spot) override { bytes_ -= std::exchange(held_[spot], 0); }

  void Hold(Spot spot) {
    held_[spot] = all_[spot].rows * (all_[spot].is_public ? 1 : 2) * sizeof(Block);
    bytes_ += held_[spot];
    cost_.memory = std::max(cost_.memory, bytes_);
  }

  void Use(Kind kind, std::uint64_t count) {
    items_[kind] += count;
    cost_.work += count;
  }

  void AddDemand(Kind kind) { cost_.Use(kind, items_[kind]); }

  const Plan& plan_;
  const std::vector<Instruction>& all_;
  const Party party_;
  Cost cost_{.domain = KeyDomain::kSpdz};
  ByKind<std::uint64_t> items_;
  std::vector<std::uint64_t> held_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::string Spdz::WhyUnsupported(const Computation& computation) const { return WhyNoTape(computation); }

std::span<const PlanTarget> Spdz::targets() const {
  static constexpr std::array kTargets = {PlanTarget{PlanTarget::Kind::kFields}};
  return kTargets;
}

Cost Spdz::Price(const Plan& plan, Party party) const {
  return TapeOf(plan) != nullptr ? Pricer(plan, party).Run() : Cost();
}

Values Spdz::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  return Player(plan, inputs, context).Run();
}

}  // namespace duet
