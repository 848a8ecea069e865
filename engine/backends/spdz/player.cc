#include "engine/backends/spdz/player.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/ir/interpreter.h"
#include "engine/operators/arithmetic.h"

namespace duet {
namespace {

constexpr std::string_view kFailedOpening = "it altered a value that it opened, or gave an input out of range";

void AddMultiple(const Field& field, MutableElements sum, Elements a, const Block& factor) {
  if (factor == kFieldOne) return field.Add(sum, a);
  field.MultiplyAdd(sum, a, Single(factor));
}

}  // namespace

Kind TriplesOf(FieldId field) { return field == FieldId::kPrime ? Kind::kFpTriples : Kind::kGf128Triples; }

Kind MasksOf(FieldId field, bool own) {
  const Kind ours = field == FieldId::kPrime ? Kind::kFpOwnMasks : Kind::kGf128OwnMasks;
  return own ? ours : Describe(ours).counterpart;
}

void ReadRows(const Column& column, std::uint64_t first, MutableElements numbers) {
  const std::size_t stride = column.stride();
  const Bytes rows = column.bytes().subspan(first * stride, numbers.size() * stride);
  if (stride == sizeof(Block)) {
    std::ranges::copy(rows, AsMutableBytes(numbers).begin());
    return;
  }
  std::ranges::fill(numbers, Block{});
  for (std::size_t row = 0; row < numbers.size(); ++row) std::memcpy(&numbers[row], &rows[row * stride], stride);
}

Player::Player(const Plan& plan, const Values& inputs, const Context& context)
    : plan_(plan), all_(TapeOf(plan)->instructions), inputs_(inputs), context_(context), vectors_(all_.size()) {
  StreamIds labels(context.task);
  for (const FieldId field : kFieldIds)
    checkers_.emplace_back(context.peer, context.supply.task_keys(), field, labels.Next(kJobsLabels));
}

Values Player::Run() {
  if (const std::optional<Computation>& clear = TapeOf(plan_)->clear)
    publics_ = Evaluate(*clear, inputs_, [this] { context_.observer.CheckStop(); });
  Perform(*TapeOf(plan_), *this);
  Check(FieldId::kPrime);
  return CheckerOf(FieldId::kBinary).Release(Unchecked(Outputs()), kFailedOpening);
}

void Player::Check(FieldId field) { CheckerOf(field).Check(kFailedOpening); }

Shares& Player::Make(Spot spot) {
  Shares& made = vectors_[spot];
  made.values.resize(all_[spot].rows);
  made.macs.resize(all_[spot].is_public ? 0 : all_[spot].rows);
  return made;
}

void Player::Take(Kind kind, std::initializer_list<MutableElements> lines) {
  const auto spread = [&](const CheckedItems& block, std::size_t first, std::uint64_t done, std::uint64_t count) {
    if (first == 0) context_.observer.Progress(work_);
    for (const Block* from = &block.elements[first * lines.size()]; const MutableElements line : lines) {
      for (std::size_t i = 0; i < count; ++i) line[done + i] = from[i * lines.size()];
      ++from;
    }
    work_ += count;
  };
  context_.supply.Use<CheckedItems>(kind, lines.begin()->size(), spread);
}

void Player::TakeMasks(FieldId field, bool own, MutableElements values, MutableElements macs) {
  if (own) return Take(MasksOf(field, own), {values, macs});
  Take(MasksOf(field, own), {macs});
}

void Player::AddPublic(FieldId field, MutableElements values, MutableElements macs, Elements addends) {
  if (context_.party == Party::k0) FieldOf(field).Add(values, addends);
  FieldOf(field).MultiplyAdd(macs, addends, Single(CheckerOf(field).key_share()));
}

void Player::Local(Spot spot) {
  context_.observer.CheckStop();
  const Instruction& instruction = all_[spot];
  const Field& field = FieldOf(instruction.field());
  const auto operand = [&](std::size_t index) -> const Shares& { return vectors_[instruction.terms[index].spot]; };
  if (instruction.code == Opcode::kZero) return CheckerOf(instruction.field()).Note(Single({}), operand(0).macs);
  Shares& result = Make(spot);
  switch (instruction.code) {
    case Opcode::kPublic:
      return ReadRows(publics_[instruction.detail].value(), 0, result.values);
    case Opcode::kRandom:
      return Random(instruction, result);
    case Opcode::kMask:
      return TakeMasks(instruction.field(), instruction.detail == IndexOf(context_.party), result.values, result.macs);
    case Opcode::kScale:
      return result.MultiplyAdd(field, operand(0), operand(1).values);
    case Opcode::kGather:
      return Gather(instruction, result);
    case Opcode::kBitOf:
      for (std::size_t row = 0; row < instruction.rows; ++row)
        result.values[row].low = BitOf(operand(0).values[row], instruction.detail);
      return;
    case Opcode::kSum:
      for (const auto line : {&Shares::values, &Shares::macs}) {
        Elements rest = operand(0).*line;
        for (Block& sum : result.*line) {
          const std::size_t count = std::min<std::size_t>(instruction.detail, rest.size());
          sum = field.Sum(std::exchange(rest, rest.subspan(count)).first(count));
        }
      }
      return;
    default:
      return Linear(instruction, result);
  }
}

void Player::Linear(const Instruction& instruction, Shares& result) {
  const Field& field = FieldOf(instruction.field());
  SecretElements known(1, instruction.constant);
  bool has_known = instruction.constant != Block{};
  for (const auto& [spot, factor] : instruction.terms) {
    const Shares& term = vectors_[spot];
    if (all_[spot].is_public && !instruction.is_public) {
      if (term.values.size() > known.size()) known.resize(term.values.size(), Block(known[0]));
      if (!term.values.empty()) AddMultiple(field, known, term.values, factor);
      has_known = true;
    } else {
      AddMultiple(field, result.values, term.values, factor);
      AddMultiple(field, result.macs, term.macs, factor);
    }
  }
  if (instruction.is_public) return field.Add(result.values, known);
  if (has_known) AddPublic(instruction.field(), result.values, result.macs, known);
}

void Player::Gather(const Instruction& instruction, Shares& result) {
  for (const auto& [spot, first, count, step, start] : instruction.pieces) {
    const Shares& from = vectors_[spot];
    for (std::uint64_t i = 0; i < count; ++i) result.values[start + i] = from.values[first + step * i];
    if (instruction.is_public) continue;
    const MutableElements values = std::span(result.values).subspan(start, count);
    const MutableElements macs = std::span(result.macs).subspan(start, count);
    if (all_[spot].is_public) {
      const SecretElements known(values.begin(), values.end());
      std::ranges::fill(values, Block{});
      AddPublic(instruction.field(), values, macs, known);
    } else {
      for (std::uint64_t i = 0; i < count; ++i) macs[i] = from.macs[first + step * i];
    }
  }
}

void Player::Random(const Instruction& instruction, Shares& result) {
  Shares bits(instruction.rows);
  for (std::uint32_t bit = 0; bit < instruction.detail; ++bit) {
    Take(Kind::kFpBits, {bits.values, bits.macs});
    result.MultiplyAdd(FieldOf(FieldId::kPrime), bits, Single(OnlyBit(bit)));
  }
}

Values Player::Outputs() {
  Values outputs = plan_.computation->BlankOutputs();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!Includes(plan_.signature().outputs[i].audience, context_.party)) {
      outputs[i].reset();
      continue;
    }
    const auto& [spot, mask] = TapeOf(plan_)->outputs[i];
    SecretElements& numbers = vectors_[spot].values;
    if (mask) FieldOf(all_[spot].field()).Subtract(numbers, vectors_[*mask].values);
    Column& column = outputs[i].value();
    const std::size_t stride = column.stride();
    for (std::size_t row = 0, rows = column.rows(); row < rows; ++row)
      std::memcpy(&column.bytes()[row * stride], &numbers[row * StepOf(numbers)], stride);
    column.Canonicalise();
  }
  return outputs;
}

}  // namespace duet
