#include "engine/arithmetic/recorder.h"

#include "engine/arithmetic/schedule.h"

namespace duet {

Block ElementOf(const mpz_class& number, FieldId field) {
  const mpz_class bits = field == FieldId::kPrime ? Wrapped(number, kFp) : mpz_class(abs(number));
  return {mpz_getlimbn(bits.get_mpz_t(), 0), mpz_getlimbn(bits.get_mpz_t(), 1)};
}

Spot Recorder::Add(Instruction instruction) {
  steps_ += 1 + instruction.terms.size() + instruction.pieces.size();
  if (steps_ > kMaxTapeSteps) {
    throw TooLarge(
        "the job takes more than the limit of {} steps in the field; work on whole arrays rather than in loops",
        kMaxTapeSteps);
  }
  tape_.instructions.push_back(std::move(instruction));
  return static_cast<Spot>(tape_.instructions.size() - 1);
}

Spot Recorder::Derive(Instruction instruction) {
  instruction.is_public = true;
  for (const Term& term : instruction.terms) {
    const Instruction& operand = (*this)[term.spot];
    instruction.field = operand.field;
    instruction.is_public = instruction.is_public && operand.is_public;
    if (operand.rows != 1) instruction.rows = operand.rows;
  }
  return Add(std::move(instruction));
}

Spot Recorder::Combine(FieldId field, const std::vector<Term>& terms, Block constant) {
  Instruction linear{.code = Opcode::kLinear, .field = field, .constant = constant};
  for (const Term& term : terms) {
    if (const Instruction& operand = (*this)[term.spot]; operand.is_constant()) {
      FieldOf(field).MultiplyAdd({&linear.constant, 1}, Single(operand.constant), Single(term.factor));
    } else if (term.factor != Block{}) {
      linear.terms.push_back(term);
    }
  }
  if (linear.terms.size() == 1 && linear.terms[0].factor == kFieldOne && linear.constant == Block{})
    return linear.terms[0].spot;
  return Derive(std::move(linear));
}

Spot Recorder::Constant(const mpz_class& number, FieldId field) { return Combine(field, {}, ElementOf(number, field)); }

Spot Recorder::Linear(const Multiples& multiples, const mpz_class& constant) {
  const FieldId field = (*this)[multiples.at(0).first].field;
  std::vector<Term> terms;
  terms.reserve(multiples.size());
  for (const auto& [spot, factor] : multiples) terms.push_back({spot, ElementOf(factor, field)});
  return Combine(field, terms, ElementOf(constant, field));
}

Spot Recorder::Times(Spot a, Spot b) {
  if ((*this)[a].is_constant() || ((*this)[a].is_public && !(*this)[b].is_constant())) std::swap(a, b);
  const Instruction& factor = (*this)[b];
  if (factor.is_constant()) return Combine(factor.field, {{a, factor.constant}}, {});
  return Derive({.code = factor.is_public ? Opcode::kScale : Opcode::kMultiply, .terms = {{a}, {b}}});
}

Spot Recorder::Gather(std::vector<ViewPiece> pieces) {
  const Spot first = pieces.at(0).node;
  const Instruction& model = (*this)[first];
  const auto is_alike = [&](const ViewPiece& piece) {
    const Instruction& other = (*this)[piece.node];
    return piece.node == first || (model.is_constant() && other.is_constant() && other.constant == model.constant);
  };
  if (model.rows == 1 && std::ranges::all_of(pieces, is_alike)) return first;
  Instruction gather{.code = Opcode::kGather, .field = model.field, .is_public = true, .rows = 0};
  for (ViewPiece& piece : pieces) {
    if ((*this)[piece.node].rows == 1) piece = {piece.node, 0, piece.count, 0};
    piece.start = std::exchange(gather.rows, gather.rows + piece.count);
    gather.is_public = gather.is_public && (*this)[piece.node].is_public;
  }
  gather.pieces = std::move(pieces);
  return Add(std::move(gather));
}

Spot Recorder::Sum(Spot array, std::uint64_t rows, std::uint64_t group) {
  const FieldId field = (*this)[array].field;
  const bool is_public = (*this)[array].is_public;
  if ((*this)[array].rows != rows) array = Add({Opcode::kGather, field, is_public, rows, {}, {{array, 0, rows, 0}}});
  return Add({.code = Opcode::kSum,
              .field = field,
              .is_public = is_public,
              .rows = DivideRoundingUp(rows, group),
              .terms = {{array}},
              .detail = static_cast<std::uint32_t>(group)});
}

Spot Recorder::BitOf(Spot number, std::uint32_t bit) {
  if ((*this)[number].is_constant()) return Constant(duet::BitOf((*this)[number].constant, bit));
  return Derive({.code = Opcode::kBitOf, .terms = {{number}}, .detail = bit});
}

Spot Recorder::Random(std::uint32_t bits, std::uint64_t rows) {
  return Add({.code = Opcode::kRandom, .rows = rows, .detail = bits});
}

Spot Recorder::Open(Spot value) {
  return Add({Opcode::kOpen, (*this)[value].field, true, (*this)[value].rows, {{value}}});
}

void Recorder::Output(Spot value, Audience audience) {
  TapeOutput& output = tape_.outputs.emplace_back(TapeOutput{value});
  if ((*this)[value].is_public) return;
  if (audience != Audience::kBoth) {
    output.mask = Add({.code = Opcode::kMask,
                       .field = (*this)[value].field,
                       .rows = (*this)[value].rows,
                       .detail = audience == Audience::kParty0 ? 0U : 1U});
    value = Linear({{value, 1}, {*output.mask, 1}});
  }
  output.value = Open(value);
  tape_.instructions.back().detail = static_cast<std::uint32_t>(audience);
}

Tape Recorder::Finish() && {
  const std::vector<bool> needed = NeededOf(tape_);
  for (Spot spot = 0; spot < needed.size(); ++spot) {
    if (!needed[spot] || !(*this)[spot].bit) continue;
    Derive({.code = Opcode::kZero, .terms = {{Linear({{Times(spot, spot), 1}, {spot, -1}})}}});
  }
  return Schedule(std::move(tape_));
}

}  // namespace duet
