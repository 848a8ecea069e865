#include "engine/runtime/executor.h"

#include <algorithm>
#include <utility>

#include "engine/ir/leak_bound.h"
#include "engine/values/bit_string.h"

namespace duet {
namespace {

Column& SharesIn(const Plan& plan, RegisterId id, Values& shares) {
  std::optional<Column>& column = shares.at(id);
  return column ? *column : column.emplace(plan.registers[id].bits, true, plan.registers[id].rows);
}

// Makes and releases the registers as it goes.
Sequence<EqualBatches> EqualJointBatches(const Plan& plan, Batching batching, Machine& machine,
                                         OnMessages on_messages) {
  for (std::size_t index = 0; index < plan.operators.size(); ++index) {
    const PlannedOperator& planned = plan.operators[index];
    const std::uint64_t batch_rows = BatchRows(*planned.op, batching);
    for (const RegisterId id : planned.makes) {
      const Register& made = plan.registers[id];
      if (IsInMachine(made.representation)) machine.Allocate(id, made.bits, RowsHeld(made, batch_rows));
    }
    Sequence<EqualBatches> all = EqualBatchesOf(*planned.op, batching);
    while (const std::optional<EqualBatches> batches = all.Next()) {
      if (batches->all.step->joint.circuit != nullptr) co_yield *batches;
    }
    if (planned.op->sends_messages()) on_messages(index);
    for (const RegisterId id : planned.releases) {
      if (IsInMachine(plan.registers[id].representation)) machine.Release(id);
    }
  }
}

}  // namespace

Values RunOperators(const Plan& plan, const Batching& batching, Machine& machine, LocalInputStream& local_inputs,
                    const Context& context) {
  Values shares(plan.registers.size());
  Values outputs;
  RunCircuits(plan, batching, machine, KeepShares(plan, machine, shares), [&](std::size_t index) {
    const PlannedOperator& planned = plan.operators[index];
    for (const RegisterId id : planned.op->reads()) {
      if (IsClear(plan.registers[id].representation)) {
        local_inputs.CatchUpTo(index);
      } else {
        SharesIn(plan, id, shares);
      }
    }
    planned.op->RunMessages({context, local_inputs.clear(), shares, outputs});
    for (const RegisterId id : planned.releases) shares[id].reset();
    local_inputs.NoteEnded(index);
  });
  return outputs;
}

void PriceMessages(const Plan& plan, Party party, Cost& cost) {
  for (const PlannedOperator& planned : plan.operators) planned.op->PriceMessages(party, cost);
}

void RefuseMessages(std::size_t index) {
  throw InternalError("operator {} sends messages, so the plan cannot be replayed", index);
}

void RunCircuits(const Plan& plan, const Batching& batching, Machine& machine, const OnShares& on_shares,
                 const OnMessages& on_messages) {
  EqualJointBatches(plan, batching, machine, on_messages).ForEach([&](const EqualBatches& batches) {
    for (std::uint64_t done = 0, count = 0; done < batches.times; done += count) {
      count = machine.BeginGroup(batches.At(done), batches.times - done);
      for (std::uint64_t place = 0; place < count; ++place) {
        machine.Select(place);
        LoadBatch(batches.At(done + place), machine);
      }
      machine.Run();
      for (std::uint64_t place = 0; place < count; ++place) {
        machine.Select(place);
        StoreBatch(plan, batches.At(done + place), machine, on_shares);
      }
    }
  });
}

Sequence<Batch> JointBatches(const Plan& plan, Batching batching, Machine& machine) {
  Sequence<EqualBatches> all = EqualJointBatches(plan, batching, machine, RefuseMessages);
  while (const std::optional<EqualBatches> batches = all.Next()) {
    for (std::uint64_t place = 0; place < batches->times; ++place) co_yield batches->At(place);
  }
}

void LoadBatch(const Batch& batch, Machine& machine) {
  const WiredCircuit& part = batch.step->joint;
  machine.Begin(part, batch.rows);
  machine.Locate(batch);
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

void StoreBatch(const Plan& plan, const Batch& batch, Machine& machine, const OnShares& on_shares) {
  const WiredCircuit& part = batch.step->joint;
  std::span<const Slot> slots = part.circuit->outputs;
  for (const Sink& sink : part.sinks) {
    if (plan.registers[sink.to].representation == Representation::kShares) {
      on_shares(sink, batch, slots.first(sink.bits));
    } else {
      const RowRun run = batch.Along(sink.axis);
      for (std::uint32_t bit = 0; bit < sink.bits; ++bit) machine.Write(slots[bit], sink.to, bit, run);
    }
    slots = slots.subspan(sink.bits);
  }
}

OnShares KeepShares(const Plan& plan, Machine& machine, Values& shares) {
  return [&plan, &machine, &shares, scratch = std::make_shared<BitMatrix>()](const Sink& sink, const Batch& batch,
                                                                             std::span<const Slot> slots) {
    scratch->Shape(sink.bits, batch.rows);
    for (std::uint32_t bit = 0; bit < sink.bits; ++bit) machine.Share(slots[bit], (*scratch)[bit]);
    scratch->Unslice(SharesIn(plan, sink.to, shares), batch.place.at(sink.axis), batch.rows);
  };
}

std::uint64_t OutputBits(const Plan& plan, Party party) { return LeakBoundBits(*plan.computation, party); }

Values OutputsFrom(const Bits& bits, const Plan& plan, const Batching& batching, Party party) {
  Values outputs = plan.computation->BlankOutputs();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!Includes(plan.signature().outputs[i].audience, party)) outputs[i].reset();
  }
  const auto is_learned = [&](RegisterId id) { return id < outputs.size() && outputs[id]; };
  BitMatrix scratch;
  std::uint64_t taken = 0;
  for (const PlannedOperator& planned : plan.operators) {
    if (std::ranges::none_of(RegistersWritten(*planned.op), is_learned)) continue;
    BatchesOf(*planned.op, batching).ForEach([&](const Batch& batch) {
      for (const Sink& sink : batch.step->joint.sinks) {
        if (!is_learned(sink.to) || sink.bits == 0) continue;
        scratch.Shape(sink.bits, batch.rows);
        for (std::uint32_t bit = 0; bit < sink.bits; ++bit, taken += batch.rows)
          AppendBits(bits.words(), taken, scratch[bit], 0, batch.rows);
        scratch.Unslice(*outputs[sink.to], batch.place.at(sink.axis), batch.rows);
      }
    });
  }
  return outputs;
}

}  // namespace duet
