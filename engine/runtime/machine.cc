#include "engine/runtime/machine.h"

#include "engine/values/bit_string.h"
#include "engine/ir/leak_bound.h"

namespace duet {

Batches::OnStage KeepRegisters(const Plan& plan, Machine& machine, bool joint) {
  return [&plan, &machine, joint](const Stage* ended, const Stage& next, std::uint64_t batch_rows) {
    for (const RegisterId id : ended != nullptr ? ended->releases : std::vector<RegisterId>()) {
      if (plan.registers[id].joint == joint) machine.Release(id);
    }
    for (const RegisterId id : next.makes) {
      const Register& made = plan.registers[id];
      if (made.joint == joint) machine.Allocate(id, made.bits, RowsHeld(made, batch_rows));
    }
  };
}

void BeginJointPart(const Batch& batch, Machine& machine) {
  const WiredCircuit& part = batch.step->joint;
  machine.Begin(part, batch.rows);
  Slot first = kFirstInputWire;
  for (const Load& load : part.loads) {
    ForEachPiece(load, batch, [&](const Source& source, std::uint64_t row, RowRun run) {
      for (Slot slot = first; const std::uint32_t bit : load.bits) {
        if (source.owner == Owner::kJoint) {
          machine.Read(source.index, bit, run, slot++, row);
        } else {
          machine.Input(source.owner, slot++, row, run.count);
        }
      }
    });
    first += static_cast<Slot>(load.bits.size());
  }
}

void StoreResults(const WiredCircuit& part, const Batch& batch, Machine& machine, const OnOutput& on_output) {
  std::span<const Slot> slots = part.circuit->outputs;
  for (const Sink& sink : part.sinks) {
    if (sink.is_output) on_output(sink, batch, slots.first(sink.bits));
    const RowRun run = batch.Along(sink.axis);
    for (std::uint32_t bit = 0; bit < sink.bits && !sink.is_output; ++bit)
      machine.Write(slots[bit], sink.index, bit, run);
    slots = slots.subspan(sink.bits);
  }
}

void Execute(const Plan& plan, const Batching& batching, Machine& machine, const OnOutput& on_output) {
  Batches batches(plan, batching, KeepRegisters(plan, machine, true));
  while (const std::optional<Batch> batch = batches.Next()) {
    if (batch->step->joint.circuit == nullptr) continue;
    BeginJointPart(*batch, machine);
    machine.Run();
    StoreResults(batch->step->joint, *batch, machine, on_output);
  }
}

Values Execute(const Plan& plan, const Batching& batching, Machine& machine) {
  Values shares = plan.computation->BlankOutputs();
  BitMatrix scratch;
  Execute(plan, batching, machine, [&](const Sink& sink, const Batch& batch, std::span<const Slot> slots) {
    scratch.Shape(sink.bits, batch.rows);
    for (std::uint32_t bit = 0; bit < sink.bits; ++bit) machine.Share(slots[bit], scratch[bit]);
    scratch.Unslice(shares.at(sink.index).value(), batch.place.at(sink.axis), batch.rows);
  });
  return shares;
}

std::uint64_t OutputBits(const Plan& plan, Party party) {
  return LeakBoundBits(*plan.computation, party);
}

Values OutputsFrom(const Bits& bits, const Plan& plan, const Batching& batching, Party party) {
  Values outputs = plan.computation->BlankOutputs();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!Includes(plan.signature().outputs[i].audience, party)) outputs[i].reset();
  }
  BitMatrix scratch;
  Batches batches(plan, batching, [](const Stage* /*ended*/, const Stage& /*next*/, std::uint64_t /*rows*/) {});
  for (std::uint64_t taken = 0; taken < bits.size();) {
    const Batch batch = batches.Next().value();
    for (const Sink& sink : batch.step->joint.sinks) {
      if (!sink.is_output || !outputs.at(sink.index) || sink.bits == 0) continue;
      scratch.Shape(sink.bits, batch.rows);
      for (std::uint32_t bit = 0; bit < sink.bits; ++bit, taken += batch.rows)
        AppendBits(bits.words(), taken, scratch[bit], 0, batch.rows);
      scratch.Unslice(*outputs[sink.index], batch.place.at(sink.axis), batch.rows);
    }
  }
  return outputs;
}

}  // namespace duet
