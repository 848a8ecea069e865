#include "engine/backends/authenticated/labels.h"

#include <algorithm>

#include "engine/correlations/commitments.h"

namespace duet {
namespace {

constexpr std::size_t kAndsPerPiece = 512;
static_assert(kAndsPerSegment % kAndsPerPiece == 0);

// The constant 1 has no mask, and the evaluator's label for it is just its colour.
SecretVector<Block> ConstantLabels(const BitKey& key, bool garbles) {
  return {{}, garbles ? WithLowestBit(key.delta(), 0) : OnlyBit(0)};
}

// The shared bit that must equal the masked output ^ the masked inputs' product.
SharedBit ErrorOf(const MaskedAnd& gate, std::uint64_t left, std::uint64_t right) {
  return gate.rest ^ Times(left, gate.right) ^ Times(right, gate.left);
}

}  // namespace

Labels::Labels(const Plan& plan, const Context& context, const BitKey& key, Masks& masks, StreamIds& streams)
    : BlockMachine(plan, ConstantLabels(key, context.party == GarblerOf(plan)),
                   [this] { context_.observer.Progress(ands_done_); }),
      plan_(plan),
      context_(context),
      key_(key),
      masks_(masks),
      garbles_(context.party == GarblerOf(plan)),
      kernel_(HalfGates(Aes().isa)),
      keys_(context, garbles_),
      input_labels_(keys_.label_seed),
      operands_(streams.Next(kJobsLabels)),
      errors_(streams.Next(kJobsLabels)),
      garblers_outputs_(streams.Next(kJobsLabels), garbles_ ? &key.delta() : nullptr,
                        OutputBits(plan, GarblerOf(plan))),
      piece_(2 * kAndsPerPiece + kAndsPerPiece / kBlockBits),
      tables_(2 * kAndsPerPiece + kTableSlack),
      gathered_(3 * kAndsPerPiece) {
  for (Slot i = 0; i < kAndsPerPiece; ++i)
    wiring_.push_back({2 * i, 2 * i + 1, static_cast<Slot>(2 * kAndsPerPiece + i)});
}

// Its MAC sum of the errors would show a wire's value to an evaluator that had lied about a masked one, or about a
// share.
Bits Labels::Garble() {
  Channel& peer = context_.peer;
  Guard& guard = context_.supply.task_keys().guard;
  RunPlan();
  masks_.openings().Check(peer, guard);
  operands_.Expect(peer, guard, "it claimed a masked value whose label it does not have");
  masks_.openings().Prove(peer);
  errors_.Send(peer);
  if (OutputBits(plan_, Other(context_.party)) > 0) context_.observer.Releasing();
  masks_.SendOutputMasks();
  Bits outputs = garblers_outputs_.Receive(peer, guard);
  outputs ^= masks_.ReceiveOutputMasks();
  return outputs;
}

// The openings come first: after a wrong one, whether the errors are zero would depend on a wire's value.
Bits Labels::Evaluate() {
  Channel& peer = context_.peer;
  Guard& guard = context_.supply.task_keys().guard;
  Bits outputs = RunPlan();
  masks_.openings().Prove(peer);
  operands_.Send(peer);
  masks_.openings().Check(peer, guard);
  errors_.Expect(peer, guard, "it garbled a gate wrongly");
  outputs ^= masks_.ReceiveOutputMasks();
  if (OutputBits(plan_, Other(context_.party)) > 0) context_.observer.Releasing();
  garblers_outputs_.Send(peer);
  masks_.SendOutputMasks();
  return outputs;
}

Bits Labels::RunPlan() {
  const Party garbler = GarblerOf(plan_);
  Bits masked(garbles_ ? 0 : OutputBits(plan_, context_.party));
  EndSegment();
  RunCircuits(plan_, kGarbledBatching, *this,
              [&](const Sink& sink, const Batch& /*batch*/, std::span<const Slot> slots) {
                const Audience audience = plan_.signature().outputs[sink.to].audience;
                for (const Slot slot : slots) {
                  for (const Block& label : Wires(slot)) {
                    if (Includes(audience, garbler)) garblers_outputs_.Add(label);
                    if (Includes(audience, Other(garbler)) && !garbles_) masked.Put(BitOf(label, 0));
                  }
                }
              });
  return masked;
}

// The evaluator's labels only have to look random to it, so both sides expand them from the garbler's seed.
void Labels::NextInputs(Owner owner, std::span<Block> wires) {
  input_labels_.Fill(wires);
  for (Block& label : wires) {
    const std::uint64_t bit = masks_.inputs().NextMasked(owner);
    label = garbles_ ? key_.MacFor(WithLowestBit(label, bit), bit) : WithLowestBit(label, bit);
  }
}

MutableBytes Labels::PieceBytes() {
  return AsMutableBytes(piece_).first(2 * piece_size_ * sizeof(Block) + Bits::BytesFor(piece_size_));
}

// A run may end within a gate's rows, since no row reads another.
void Labels::And(std::span<const SlotGate> gates) {
  const GateRun run = RunOf(gates);
  const auto label = [&](Slot SlotGate::* operand, std::size_t n) -> Block& {
    return run
        .labels[(std::size_t{gates[n >> run.row_bits].*operand} << run.row_bits) + (n & ((1U << run.row_bits) - 1))];
  };
  for (std::size_t first = 0, end = gates.size() << run.row_bits; first < end;) {
    if (piece_used_ == piece_size_) {
      piece_size_ = std::min(kAndsPerPiece, segment_.size() - segment_used_);
      piece_used_ = 0;
      std::fill_n(&piece_[2 * piece_size_], kAndsPerPiece / kBlockBits, Block{});
      if (!garbles_) context_.peer.Receive(PieceBytes());
    }
    const std::span<MaskedAnd> now = segment_.subspan(segment_used_, std::min(end - first, piece_size_ - piece_used_));
    for (std::size_t i = 0; i < now.size(); ++i) {
      gathered_[2 * i] = label(&SlotGate::left, first + i);
      gathered_[2 * i + 1] = label(&SlotGate::right, first + i);
    }
    garbles_ ? GarbleGathered(now) : EvaluateGathered(now);
    for (std::size_t i = 0; i < now.size(); ++i) label(&SlotGate::out, first++) = gathered_[2 * kAndsPerPiece + i];
    piece_used_ += now.size();
    segment_used_ += now.size();
    ands_done_ += now.size();
    if (garbles_ && piece_used_ == piece_size_) context_.peer.Send(PieceBytes());
    if (segment_used_ == segment_.size()) EndSegment();
  }
  CountWork(gates.size());
}

void Labels::GarbleGathered(std::span<MaskedAnd> gates) {
  kernel_.garble(Gathered(gates.size()), {keys_.hash_key, ands_done_, tables_.data()}, key_.delta());
  const auto times_delta = [&](const SharedBit& bit) { return key_.MacFor(bit.key, bit.share()); };
  const MutableBytes bits = PieceBytes().subspan(2 * piece_size_ * sizeof(Block));
  for (std::size_t i = 0, at = piece_used_; i < gates.size(); ++i, ++at) {
    piece_[2 * at] = tables_[2 * i] ^ times_delta(gates[i].right);
    piece_[2 * at + 1] = tables_[2 * i + 1] ^ times_delta(gates[i].left);
    Block& result = gathered_[2 * kAndsPerPiece + i];
    result ^= times_delta(gates[i].rest);
    bits[at / 8] |= BitOf(result, 0) << (at % 8);
    result = WithLowestBit(result, 0);
    gates[i].kept = {gathered_[2 * i], gathered_[2 * i + 1]};
  }
}

void Labels::EvaluateGathered(std::span<const MaskedAnd> gates) {
  for (std::size_t i = 0, at = piece_used_; i < gates.size(); ++i, ++at) {
    tables_[2 * i] = piece_[2 * at] ^ gates[i].right.mac;
    tables_[2 * i + 1] = piece_[2 * at + 1] ^ gates[i].left.mac;
  }
  kernel_.evaluate(Gathered(gates.size()), {keys_.hash_key, ands_done_, tables_.data()});
  const Bytes bits = PieceBytes().subspan(2 * piece_size_ * sizeof(Block));
  for (std::size_t i = 0, at = piece_used_; i < gates.size(); ++i, ++at) {
    Block& result = gathered_[2 * kAndsPerPiece + i];
    result ^= gates[i].rest.mac ^ Block { (bits[at / 8] >> (at % 8)) & 1U, 0 };
    const std::uint64_t left = BitOf(gathered_[2 * i], 0);
    const std::uint64_t right = BitOf(gathered_[2 * i + 1], 0);
    masked_operands_.Put(left);
    masked_operands_.Put(right);
    operands_.Add(gathered_[2 * i]);
    operands_.Add(gathered_[2 * i + 1]);
    const SharedBit error = ErrorOf(gates[i], left, right);
    errors_.Add(key_.MacFor(error.key, error.share() ^ (left & right) ^ BitOf(result, 0)));
  }
}

void Labels::EndSegment() {
  if (garbles_) {
    context_.peer.Receive(masked_operands_.bytes());
    for (std::size_t at = 0; const MaskedAnd& gate : segment_) {
      errors_.Add(ErrorOf(gate, masked_operands_[at], masked_operands_[at + 1]).mac);
      for (const Block& label : gate.kept) operands_.Add(key_.MacFor(label, masked_operands_[at++]));
    }
  } else {
    context_.peer.Send(masked_operands_.bytes());
    context_.peer.Flush();
  }
  segment_ = masks_.NextSegment();
  segment_used_ = 0;
  masked_operands_ = Bits(2 * segment_.size());
}

}  // namespace duet
