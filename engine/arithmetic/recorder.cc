#include "engine/arithmetic/recorder.h"

#include "engine/arithmetic/schedule.h"
#include "engine/crypto/ring_word.h"

namespace duet {

namespace {

// Adds a * b to the constant of `sum`.
void AddProduct(Instruction& sum, Block a, Block b) {
  if (sum.domain.is_field()) return FieldOf(sum.field()).MultiplyAdd({&sum.constant, 1}, Single(a), Single(b));
  const auto word = LowWordOf<__uint128_t>;
  sum.constant = BlockOfWord(word(sum.constant) + word(a) * word(b));
}

}  // namespace

Block ElementOf(const mpz_class& number, Type domain) {
  const mpz_class bits =
      domain == kGf128 ? mpz_class(abs(number)) : Wrapped(number, domain.is_ring() ? Unsigned(kWidestRing) : kFp);
  return {mpz_getlimbn(bits.get_mpz_t(), 0), mpz_getlimbn(bits.get_mpz_t(), 1)};
}

Spot Recorder::Add(Instruction instruction) {
  steps_ += 1 + instruction.terms.size() + instruction.pieces.size();
  if (steps_ > kMaxTapeSteps) {
    throw TooLarge(
        "the job takes more than the limit of {} steps in the field; work on whole arrays rather than in loops",
        kMaxTapeSteps);
  }
  constexpr std::uint64_t kStepsAhead = 1 << 12;
  if (on_growth_ && steps_ > announced_steps_) on_growth_(announced_steps_ = steps_ + kStepsAhead);
  tape_.instructions.push_back(std::move(instruction));
  return static_cast<Spot>(tape_.instructions.size() - 1);
}

Spot Recorder::Derive(Instruction instruction) {
  instruction.is_public = true;
  for (const Term& term : instruction.terms) {
    const Instruction& operand = (*this)[term.spot];
    instruction.is_public = instruction.is_public && operand.is_public;
    if (operand.rows != 1) instruction.rows = operand.rows;
  }
  return Add(std::move(instruction));
}

Spot Recorder::Combine(Type domain, const std::vector<Term>& terms, Block constant) {
  Instruction linear{.code = Opcode::kLinear, .domain = domain, .constant = constant};
  for (const Term& term : terms) {
    if (const Instruction& operand = (*this)[term.spot]; operand.is_constant()) {
      AddProduct(linear, operand.constant, term.factor);
    } else if (term.factor != Block{}) {
      linear.terms.push_back(term);
    }
  }
  if (linear.terms.size() == 1 && linear.terms[0].factor == kFieldOne && linear.constant == Block{})
    return linear.terms[0].spot;
  return Derive(std::move(linear));
}

Spot Recorder::Constant(const mpz_class& number, Type domain) { return Combine(domain, {}, ElementOf(number, domain)); }

Spot Recorder::Linear(const Multiples& multiples, const mpz_class& constant) {
  const Type domain = (*this)[multiples.at(0).first].domain;
  std::vector<Term> terms;
  terms.reserve(multiples.size());
  for (const auto& [spot, factor] : multiples) terms.push_back({spot, ElementOf(factor, domain)});
  return Combine(domain, terms, ElementOf(constant, domain));
}

Spot Recorder::Product(Type domain, Spot a, Spot b) {
  if ((*this)[a].is_constant() || ((*this)[a].is_public && !(*this)[b].is_constant())) std::swap(a, b);
  const Instruction& factor = (*this)[b];
  if (factor.is_constant()) return Combine(domain, {{a, factor.constant}});
  return Derive({.code = factor.is_public ? Opcode::kScale : Opcode::kMultiply, .domain = domain, .terms = {{a}, {b}}});
}

Spot Recorder::Gather(std::vector<ViewPiece> pieces) {
  const Spot first = pieces.at(0).node;
  const Instruction& model = (*this)[first];
  const auto is_alike = [&](const ViewPiece& piece) {
    const Instruction& other = (*this)[piece.node];
    return piece.node == first || (model.is_constant() && other.is_constant() && other.constant == model.constant);
  };
  if (model.rows == 1 && std::ranges::all_of(pieces, is_alike)) return first;
  Instruction gather{.code = Opcode::kGather, .domain = model.domain, .is_public = true, .rows = 0};
  for (ViewPiece& piece : pieces) {
    if ((*this)[piece.node].rows == 1) piece = {piece.node, 0, piece.count, 0};
    piece.start = std::exchange(gather.rows, gather.rows + piece.count);
    gather.is_public = gather.is_public && (*this)[piece.node].is_public;
  }
  gather.pieces = std::move(pieces);
  return Add(std::move(gather));
}

Spot Recorder::Sum(Spot array, std::uint64_t rows, std::uint64_t group) {
  const Type domain = (*this)[array].domain;
  const bool is_public = (*this)[array].is_public;
  if ((*this)[array].rows != rows) {
    array = Add({.code = Opcode::kGather,
                 .domain = domain,
                 .is_public = is_public,
                 .rows = rows,
                 .pieces = {{array, 0, rows, 0}}});
  }
  return Add({.code = Opcode::kSum,
              .domain = domain,
              .is_public = is_public,
              .rows = DivideRoundingUp(rows, group),
              .terms = {{array}},
              .detail = static_cast<std::uint32_t>(group)});
}

Spot Recorder::BitOf(Spot number, std::uint32_t bit) {
  if ((*this)[number].is_constant()) return Constant(duet::BitOf((*this)[number].constant, bit));
  return Derive({.code = Opcode::kBitOf, .domain = (*this)[number].domain, .terms = {{number}}, .detail = bit});
}

Spot Recorder::Random(std::uint32_t bits, std::uint64_t rows) {
  return Add({.code = Opcode::kRandom, .rows = rows, .detail = bits});
}

Spot Recorder::Open(Spot value) {
  return Add({.code = Opcode::kOpen,
              .domain = (*this)[value].domain,
              .is_public = true,
              .rows = (*this)[value].rows,
              .terms = {{value}}});
}

void Recorder::Output(Spot value, Audience audience) {
  TapeOutput& output = tape_.outputs.emplace_back(TapeOutput{value});
  if ((*this)[value].is_public) return;
  if (audience != Audience::kBoth) {
    output.mask = Add({.code = Opcode::kMask,
                       .domain = (*this)[value].domain,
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
    const Spot excess = Linear({{Times(spot, spot), 1}, {spot, -1}});
    Derive({.code = Opcode::kZero, .domain = (*this)[spot].domain, .terms = {{excess}}});
  }
  Schedule(tape_);
  return std::move(tape_);
}

}  // namespace duet
