// Runs a plan's operators in order, with a back end's machine for their circuits.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "engine/crypto/bits.h"
#include "engine/runtime/batches.h"
#include "engine/runtime/local_input_stream.h"
#include "engine/runtime/machine.h"

namespace duet {

// Runs every operator, and returns the outputs that this side learns.
Values RunOperators(const Plan& plan, const Batching& batching, Machine& machine, LocalInputStream& local_inputs,
                    const Context& context);
// Adds what the operators that send their own messages cost.
void PriceMessages(const Plan& plan, Party party, Cost& cost);

// Is told of the slots that hold a batch's rows of a kShares register, from its lowest bit.
using OnShares = std::function<void(const Sink& sink, const Batch& batch, std::span<const Slot> slots)>;
// Is told of an operator that sends messages, by its place in the plan, when its turn comes.
using OnMessages = std::function<void(std::size_t index)>;
// The OnMessages of a back end that replays a plan, which takes no such operator.
[[noreturn]] void RefuseMessages(std::size_t index);

// Runs the joint circuit of every batch.
void RunCircuits(const Plan& plan, const Batching& batching, Machine& machine, const OnShares& on_shares,
                 const OnMessages& on_messages = RefuseMessages);

// The steps of RunCircuits, for a machine that pauses within a batch. JointBatches makes and releases the registers.
Sequence<Batch> JointBatches(const Plan& plan, Batching batching, Machine& machine);
void LoadBatch(const Batch& batch, Machine& machine);
void StoreBatch(const Plan& plan, const Batch& batch, Machine& machine, const OnShares& on_shares);

// Writes this side's shares to `shares`, by register, and makes each column when it is first written.
OnShares KeepShares(const Plan& plan, Machine& machine, Values& shares);

// The bits of the outputs that a party learns, in the order in which RunCircuits comes to them, and the values that
// they make.
std::uint64_t OutputBits(const Plan& plan, Party party);
Values OutputsFrom(const Bits& bits, const Plan& plan, const Batching& batching, Party party);

}  // namespace duet
