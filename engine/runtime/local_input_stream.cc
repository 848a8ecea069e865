#include "engine/runtime/local_input_stream.h"

#include <algorithm>
#include <utility>

#include "engine/values/bit_string.h"

namespace duet {

LocalInputStream::LocalInputStream(const Plan& plan, const Batching& batching, const Values& inputs,
                                   std::vector<Owner> supplied, std::function<void()> tick, const TaskId& task)
    : plan_(plan), batching_(batching), clear_(*plan.computation, inputs, std::move(supplied), task, std::move(tick)) {}

void LocalInputStream::Take(std::uint64_t* to, std::uint64_t at, std::uint64_t count) {
  while (count > 0) {
    while (taken_ == filled_) {
      if (const std::optional<Batch> batch = batches_.Next()) {
        RunClearCircuit(*batch);
        QueueBits(*batch);
        clear_.tick()();
      } else {
        BeginNextOperator();
      }
    }
    const std::uint64_t now = std::min(count, filled_ - taken_);
    AppendBits(waiting_.data(), taken_, to, at, now);
    taken_ += now;
    at += now;
    count -= now;
  }
}

// The circuits before the operator have run, so they have taken all their bits.
void LocalInputStream::CatchUpTo(std::size_t index) {
  while (begun_ < index) BeginNextOperator();
  batches_ = {};
  ReleaseLastBegun();
}

void LocalInputStream::ReleaseLastBegun() {
  if (begun_ == 0) return;
  for (const RegisterId id : plan_.operators[begun_ - 1].releases) clear_.Release(id);
}

void LocalInputStream::BeginNextOperator() {
  if (begun_ == plan_.operators.size() || (plan_.operators[begun_].op->sends_messages() && begun_ >= ended_))
    throw InternalError("input bits were asked for before they can be known");
  ReleaseLastBegun();
  const PlannedOperator& planned = plan_.operators[begun_++];
  if (clear_.Knows(planned.op->description().owner)) planned.op->RunAhead(clear_);
  batches_ = Feeds(planned) ? BatchesOf(*planned.op, batching_) : Sequence<Batch>();
}

bool LocalInputStream::Feeds(const PlannedOperator& planned) const {
  return std::ranges::any_of(std::array{Owner::kPublic, Owner::kParty0, Owner::kParty1},
                             [&](Owner owner) { return Supplies(owner) && planned.totals.FedBits(owner) > 0; });
}

void LocalInputStream::RunClearCircuit(const Batch& batch) {
  const WiredCircuit& part = batch.step->clear;
  if (part.circuit == nullptr) return;
  slots_.ShapeForGates(part.circuit->slots, batch.rows);
  Slot first = kFirstInputWire;
  for (const Load& load : part.loads) {
    ForEachPiece(load, batch, [&](const Source& source, std::uint64_t row, RowRun run) {
      const BitMatrix& from = Fetch(source, load, run);
      for (Slot slot = first; const std::uint32_t bit : load.bits) from.Read(bit, run, slots_[slot++], row);
    });
    first += static_cast<Slot>(load.bits.size());
  }
  RunGates(*part.circuit, slots_);
  // Only a circuit that runs once has a sink, which takes all its outputs as one row.
  for (const Sink& sink : part.sinks) {
    SecretBytes lane(LaneBytes(sink.bits));
    for (std::uint32_t bit = 0; bit < sink.bits; ++bit)
      lane[bit / 8] |= (*slots_[part.circuit->outputs[bit]] & 1) << (bit % 8);
    const SharedRows row = Shared(ClearRows::Zeros(sink.bits, 1));
    row->Write({.first = 0, .step = 1, .count = 1}, lane.data());
    clear_.Set(sink.to, row);
  }
}

void LocalInputStream::QueueBits(const Batch& batch) {
  taken_ = filled_ = 0;
  for (const Load& load : batch.step->joint.loads) {
    ForEachPiece(load, batch, [&](const Source& source, std::uint64_t /*row*/, RowRun run) {
      if (!Supplies(source.owner) || load.bits.empty()) return;
      waiting_.resize(std::max<std::size_t>(waiting_.size(), WordsFor(filled_ + load.bits.size() * run.count)));
      const bool is_result = source.kind == Source::Kind::kClearPart;
      const BitMatrix& from = is_result ? slots_ : Fetch(source, load, run);
      for (const std::uint32_t bit : load.bits) {
        from.Read(is_result ? batch.step->clear.circuit->outputs[bit] : bit, run, waiting_.data(), filled_);
        filled_ += run.count;
      }
    });
  }
}

const BitMatrix& LocalInputStream::Fetch(const Source& source, const Load& load, RowRun& run) {
  const ClearRows* const rows = clear_.FindRows(source, run);
  if (rows == nullptr) {
    scratch_.Shape(0, 0);
    return scratch_;
  }
  const bool repeats = run.step == 0;
  const Bytes lanes = rows->Read(repeats ? RowRun{.first = run.first, .step = 1, .count = 1} : run, lanes_);
  scratch_.Slice(lanes, rows->lane_bytes(), std::min(rows->width(), load.bits.back() + 1));
  run = {.first = 0, .step = repeats ? 0 : 1, .count = run.count};
  return scratch_;
}

}  // namespace duet
