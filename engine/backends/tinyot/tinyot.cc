#include "engine/backends/tinyot/tinyot.h"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/backends/bound/masked_inputs.h"
#include "engine/backends/yao/block_machine.h"
#include "engine/correlations/commitments.h"

namespace duet {
namespace {

// Every batch pays the circuit's rounds again, so batches are much larger than a core's cache.
constexpr std::uint64_t kWireBytesPerBatch = 128 * kMiB;
// A wider level takes several flights.
constexpr std::uint64_t kAndsPerFlight = 1 << 18;

constexpr Batching kTinyOtBatching = {.most_rows =
                                          [](const WiredCircuit& part) {
                                            return std::max<std::uint64_t>(
                                                kWireBytesPerBatch / (part.circuit->slots * sizeof(ShortBit)), 1);
                                          },
                                      .powers_of_two = false};

std::uint64_t MostAndsInFlight(const Plan& plan) {
  return std::min(kAndsPerFlight, WidestLevel(plan, kTinyOtBatching));
}

// The shares of outputs, which wait here until every opening has been checked.
class OutputShares {
 public:
  OutputShares(const Plan& plan, const Context& context, StreamIds& streams)
      : context_(context),
        openings_(context.supply.task_keys(), streams, kJobsLabels),
        to_peer_(OutputBits(plan, Other(context.party))),
        own_(OutputBits(plan, context.party)) {
    keys_.reserve(own_.size());
  }

  void Add(Audience audience, const ShortBit& wire) {
    if (Includes(audience, Other(context_.party))) {
      to_peer_.Put(wire.share());
      openings_.Sent(wire.mac);
    }
    if (Includes(audience, context_.party)) {
      own_.Put(wire.share());
      keys_.push_back(wire.key);
    }
  }

  // Returns the bits of this side's outputs.
  Bits Open() {
    if (to_peer_.size() > 0) context_.observer.Releasing();
    Bits outputs(own_.size());
    context_.peer.Exchange(to_peer_.bytes(), outputs.bytes());
    for (std::size_t i = 0; i < keys_.size(); ++i) openings_.Received(keys_[i], outputs[i]);
    openings_.Check(context_.peer, "it forged an output");
    outputs ^= own_;
    return outputs;
  }

 private:
  const Context& context_;
  ShortOpenings openings_;
  Bits to_peer_;
  Bits own_;
  SecretVector<std::uint64_t> keys_;
};

class ShortBitMachine final : public BlockMachine {
 public:
  ShortBitMachine(const Plan& plan, const Values& inputs, const Context& context, StreamIds& streams,
                  const Secret<ShortBit>& one)
      : BlockMachine(plan, std::array{Block{}, std::bit_cast<Block>(*one)},
                     [this] { context_.observer.Progress(ands_done_); }),
        context_(context),
        one_(one),
        inputs_(plan, kTinyOtBatching, inputs, context),
        openings_(context.supply.task_keys(), streams, kJobsLabels),
        triples_(MostAndsInFlight(plan)) {}

  std::span<ShortBit> BitsOf(Slot slot) { return {reinterpret_cast<ShortBit*>(Wires(slot).data()), rows()}; }
  void CheckOpenings() { openings_.Check(context_.peer, "it altered a share that it opened"); }

  void Xor(std::span<const SlotGate> gates) override {
    ForEachRow(gates, 0, gates.size() * rows(),
               [](std::size_t /*n*/, const ShortBit& x, const ShortBit& y, ShortBit& out) { out = x ^ y; });
    CountWork(gates.size());
  }

  void And(std::span<const SlotGate> gates) override {
    for (std::uint64_t first = 0, all = gates.size() * rows(); first < all; first += kAndsPerFlight)
      AndInOneFlight(gates, first, std::min(kAndsPerFlight, all - first));
  }

 private:
  // Calls `visit(n, left, right, out)` for `count` of the gates' rows, gate by gate from `first` on. An output may take
  // the slot of an earlier operand, and of no later one.
  void ForEachRow(std::span<const SlotGate> gates, std::uint64_t first, std::uint64_t count, const auto& visit) {
    const std::uint64_t height = rows();
    ShortBit* const wires = BitsOf(0).data();
    std::uint64_t row = first % height;
    for (std::uint64_t n = 0, gate = first / height; n < count; row = 0, ++gate) {
      const ShortBit* left = wires + gates[gate].left * height + row;
      const ShortBit* right = wires + gates[gate].right * height + row;
      ShortBit* out = wires + gates[gate].out * height + row;
      for (const std::uint64_t end = std::min(count, n + height - row); n < end; ++n)
        visit(n, *left++, *right++, *out++);
    }
  }

  void AndInOneFlight(std::span<const SlotGate> gates, std::uint64_t first, std::uint64_t count) {
    ShortTriple* const triples = triples_.data();
    context_.supply.Use<ShortTriples>(Kind::kTinyOtTriples, count,
                                      [&](const ShortTriples& block, std::size_t from, std::uint64_t to,
                                          std::uint64_t now) { std::copy_n(&block.items[from], now, triples + to); });
    Bits ours(2 * count);
    ForEachRow(gates, first, count,
               [triples, words = ours.words()](std::size_t n, const ShortBit& x, const ShortBit& y, ShortBit& /*out*/) {
                 words[n / 32] |= ((x ^ triples[n].a).share() | (y ^ triples[n].b).share() << 1) << (2 * (n % 32));
               });
    Bits theirs(ours.size());
    context_.peer.Exchange(ours.bytes(), theirs.bytes());
    ForEachRow(gates, first, count, [&](std::size_t n, const ShortBit& x, const ShortBit& y, ShortBit& out) {
      const auto [a, b, c] = triples[n];
      const std::array<std::uint64_t, 2> peers = {theirs[2 * n], theirs[2 * n + 1]};
      const ShortBit d = x ^ a;
      const ShortBit e = y ^ b;
      out = c ^ Times(d.share() ^ peers[0], y) ^ Times(e.share() ^ peers[1], a);
      openings_.Opened(d, peers[0]);
      openings_.Opened(e, peers[1]);
    });
    context_.observer.Progress(ands_done_ += count);
  }

  void NextInputs(Owner owner, std::span<Block> wires) override {
    for (Block& wire : wires) {
      const ShortBit mask = LowHalf(inputs_.NextMask(owner));
      wire = std::bit_cast<Block>(mask ^ Times(inputs_.NextMasked(owner), *one_));
    }
  }

  const Context& context_;
  const Secret<ShortBit>& one_;
  MaskedInputs inputs_;
  ShortOpenings openings_;
  SecretArray<ShortTriple> triples_;  // Of one flight.
  std::uint64_t ands_done_ = 0;
};

}  // namespace

// Shallow circuits save rounds, but with many rows their extra gates cost more than those.
std::span<const PlanTarget> TinyOt::targets() const {
  static constexpr std::array kTargets = {PlanTarget{PlanTarget::Kind::kBound, Family::kSize},
                                          PlanTarget{PlanTarget::Kind::kBound, Family::kDepth}};
  return kTargets;
}

Cost TinyOt::Price(const Plan& plan, Party party) const {
  std::uint64_t each_way = 2 * ShortOpenings::kBytes;
  std::uint64_t flights = 3;
  ForEachJointBatch(plan, kTinyOtBatching, [&](const WiredCircuit& part, std::uint64_t rows, std::uint64_t times) {
    for (const Level& level : part.circuit->levels) {
      each_way += times * Bits::BytesFor(2 * rows * level.ands);
      flights += times * DivideRoundingUp(rows * level.ands, kAndsPerFlight);
    }
  });
  Cost cost{.and_gates = plan.and_gates,
            .work = plan.and_gates,
            .sent = each_way + Bits::BytesFor(OutputBits(plan, Other(party))),
            .received = each_way + Bits::BytesFor(OutputBits(plan, party)),
            .flights = flights,
            .memory = MemoryOfWires(plan, kTinyOtBatching, 1) + MostAndsInFlight(plan) * (sizeof(ShortTriple) + 1) +
                      plan.computation->OutputBytes() + (sizeof(std::uint64_t) + 1) * OutputBits(plan, party),
            .domain = KeyDomain::kAuthenticated};
  cost.Use(Kind::kTinyOtTriples, plan.and_gates);
  MaskedInputs::Price(plan, party, cost);
  return cost;
}

Values TinyOt::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  const ReuseOfLargeArrays reuse;
  const Secret one(LowHalf(BitKey(context.supply.task_keys()).Constant(1)));
  StreamIds streams(context.task);
  ShortBitMachine machine(plan, inputs, context, streams, one);
  OutputShares outputs(plan, context, streams);
  RunCircuits(plan, kTinyOtBatching, machine,
              [&](const Sink& sink, const Batch& /*batch*/, std::span<const Slot> slots) {
                for (const Slot slot : slots) {
                  for (const ShortBit& wire : machine.BitsOf(slot))
                    outputs.Add(plan.signature().outputs[sink.to].audience, wire);
                }
              });
  machine.CheckOpenings();
  const Bits bits = outputs.Open();
  context.peer.Flush();
  return CheckedOutputs(bits, plan, kTinyOtBatching, context);
}

}  // namespace duet
