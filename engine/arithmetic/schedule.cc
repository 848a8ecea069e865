#include "engine/arithmetic/schedule.h"

#include <utility>

#include "engine/arithmetic/rounds.h"
#include "engine/ir/printer.h"

namespace duet {
namespace {

// Inputs are exchanged in round 0, squared in round 1, and claimed to be bits in this one.
constexpr std::uint32_t kRoundOfProofs = 2;

bool IsSource(const Instruction& instruction) {
  return !instruction.is_exchanged() && instruction.terms.empty() && instruction.pieces.empty();
}

bool IsOutput(const Instruction& instruction) { return instruction.code == Opcode::kOpen && instruction.detail != 0; }

// Sets the phases of the instructions that are kept, and returns those in the order in which they run.
std::vector<Spot> InRounds(std::vector<Instruction>& all, const std::vector<Spot>& kept) {
  RoundScheduler scheduler(all.size());
  std::vector<Spot> operands;
  for (const Spot spot : kept) {
    operands.clear();
    ForEachOperand(all[spot], [&](Spot operand) { operands.push_back(operand); });
    scheduler.Place(spot, all[spot].is_exchanged(), operands, all[spot].code == Opcode::kOpen ? kRoundOfProofs : 0);
  }
  // Outputs wait for all else. A source waits until it is needed, which saves memory.
  for (const Spot spot : kept) {
    if (IsOutput(all[spot]) || IsSource(all[spot])) scheduler.PutOff(spot, scheduler.all_ready());
    ForEachOperand(all[spot], [&](Spot operand) {
      if (IsSource(all[operand]))
        scheduler.PutOff(operand, std::min(scheduler.RoundOf(operand), scheduler.RoundOf(spot)));
    });
  }
  std::vector<Spot> ordered;
  ordered.reserve(kept.size());
  for (const auto& [local, exchanged] : scheduler.Rounds()) {
    ordered.insert(ordered.end(), local.begin(), local.end());
    ordered.insert(ordered.end(), exchanged.begin(), exchanged.end());
  }
  for (const Spot spot : kept) all[spot].phase = 2 * scheduler.RoundOf(spot) + (all[spot].is_exchanged() ? 1 : 0);
  return ordered;
}

class Conductor {
 public:
  Conductor(const Tape& tape, Performer& performer) : all_(tape.instructions), performer_(performer) {}

  std::array<std::uint64_t, kFieldIds.size()> Run() {
    for (Spot first = 0, end = 0; first < all_.size(); first = end) {
      ++end;
      if (all_[first].is_exchanged()) {
        while (end < all_.size() && all_[end].phase == all_[first].phase) ++end;
        Exchange(first, end);
      } else {
        Local(first);
      }
      for (Spot spot = first; spot < end; ++spot) {
        ForEachOperand(all_[spot], [&](Spot operand) {
          if (all_[operand].last_use == spot) performer_.Forget(operand);
        });
      }
    }
    return unchecked_;
  }

 private:
  std::uint64_t& UncheckedOf(Spot spot) { return unchecked_.at(static_cast<std::size_t>(all_[spot].field)); }

  void CheckFrom(std::uint64_t least) {
    for (const FieldId field : kFieldIds) {
      std::uint64_t& count = unchecked_.at(static_cast<std::size_t>(field));
      if (count < least) continue;
      performer_.Check(field);
      count = 0;
    }
  }

  // A claim waits until the openings behind it are checked. If one was altered, the claim is wrong by an amount that
  // depends on secrets, and a failed check shows that amount to a peer that has guessed a few bits of the MAC key.
  void Local(Spot spot) {
    const bool claims = all_[spot].code == Opcode::kZero;
    if (claims && std::exchange(has_exchanged_, false)) CheckFrom(1);
    performer_.Local(spot);
    if (claims) UncheckedOf(spot) += all_[spot].rows;
    CheckFrom(kMostUnchecked);
  }

  void Exchange(Spot first, Spot end) {
    has_exchanged_ = true;
    if (std::ranges::count(all_.subspan(first, end - first), Opcode::kOpen, &Instruction::code) > 0) CheckFrom(1);
    std::vector<Slice> slices;
    std::uint64_t room = kRoundRows;
    const auto flush = [&] {
      performer_.Round(slices);
      CheckFrom(kMostUnchecked);
      slices.clear();
      room = kRoundRows;
    };
    for (Spot spot = first; spot < end; ++spot) {
      const Opcode code = all_[spot].code;
      for (std::uint64_t row = 0; row < all_[spot].rows;) {
        const std::uint64_t count = std::min(room, all_[spot].rows - row);
        slices.push_back({spot, std::exchange(row, row + count), count});
        if (code != Opcode::kInput) UncheckedOf(spot) += code == Opcode::kMultiply ? 2 * count : count;
        room -= count;
        if (room == 0) flush();
      }
    }
    if (!slices.empty()) flush();
  }

  std::span<const Instruction> all_;
  Performer& performer_;
  std::array<std::uint64_t, kFieldIds.size()> unchecked_{};
  bool has_exchanged_ = false;  // Since the last claim.
};

}  // namespace

std::vector<bool> NeededOf(const Tape& tape) {
  std::vector<bool> needed(tape.instructions.size());
  for (const TapeOutput& output : tape.outputs) needed[output.value] = true;
  for (auto spot = static_cast<Spot>(needed.size()); spot-- > 0;) {
    if (tape.instructions[spot].code == Opcode::kZero) needed[spot] = true;
    if (needed[spot]) ForEachOperand(tape.instructions[spot], [&](Spot operand) { needed[operand] = true; });
  }
  return needed;
}

Tape Schedule(Tape tape) {
  const std::vector<bool> needed = NeededOf(tape);
  std::vector<Instruction> all = std::exchange(tape.instructions, {});
  std::vector<Spot> kept;
  std::uint64_t rows = 0;
  for (Spot spot = 0; spot < all.size(); ++spot) {
    if (!needed[spot]) continue;
    kept.push_back(spot);
    rows += all[spot].rows * (all[spot].code == Opcode::kRandom ? all[spot].detail : 1);
  }
  if (rows > kMaxTapeRows)
    throw TooLarge("the job would compute more than the limit of {} field elements; split it", kMaxTapeRows);

  std::vector<Spot> moved(all.size());
  tape.instructions.reserve(kept.size());
  for (const Spot spot : InRounds(all, kept)) {
    moved[spot] = static_cast<Spot>(tape.instructions.size());
    ForEachOperand(tape.instructions.emplace_back(std::move(all[spot])), [&](Spot& operand) {
      operand = moved[operand];
      tape.instructions[operand].last_use = moved[spot];
    });
  }
  const auto keep = [&](Spot& spot) {
    spot = moved[spot];
    tape.instructions[spot].last_use = static_cast<Spot>(kept.size());
  };
  for (TapeOutput& output : tape.outputs) {
    keep(output.value);
    if (output.mask) keep(*output.mask);
  }
  return tape;
}

Digest HashOf(const Tape& tape) {
  Hasher hasher("duet tape");
  if (tape.clear) hasher.Add(Print(*tape.clear));
  std::vector<std::uint64_t> facts;
  for (const Instruction& each : tape.instructions) {
    facts = {static_cast<std::uint64_t>(each.code),
             static_cast<std::uint64_t>(each.field),
             each.rows,
             each.constant.low,
             each.constant.high,
             each.detail,
             each.bit.value_or(0),
             each.phase};
    for (const auto& [spot, factor] : each.terms) facts.insert(facts.end(), {spot, factor.low, factor.high});
    for (const ViewPiece& piece : each.pieces)
      facts.insert(facts.end(), {piece.node, piece.first, piece.count, static_cast<std::uint64_t>(piece.step)});
    hasher.Add(AsBytes(facts));
  }
  for (const TapeOutput& output : tape.outputs) hasher.Add(output.value);
  return hasher.Finish();
}

std::array<std::uint64_t, kFieldIds.size()> Perform(const Tape& tape, Performer& performer) {
  return Conductor(tape, performer).Run();
}

}  // namespace duet
