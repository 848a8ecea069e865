#include "engine/backends/yao/block_machine.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/runtime/footprint.h"

namespace duet {
namespace {

constexpr std::uint64_t kLabelBytesPerBatch = 256 * kKiB;
constexpr std::uint64_t kGatesPerReport = 1 << 18;

}  // namespace

std::uint64_t MostGarbledRows(const WiredCircuit& part) {
  return std::clamp<std::uint64_t>(kLabelBytesPerBatch / (part.circuit->slots * sizeof(Block)), 1, 1 << kMaxRowBits);
}

std::uint64_t MemoryOfWires(const Plan& plan, const Batching& batching, std::uint64_t blocks) {
  const Footprint bits = FootprintOf(plan, batching);
  return bits.joint * blocks * sizeof(Block) + bits.clear / 8;
}

BlockMachine::BlockMachine(const Plan& plan, std::span<const Block> constants, std::function<void()> report)
    : kernel_(HalfGates(Aes().isa)),
      constants_(constants.begin(), constants.end()),
      width_bits_(std::countr_zero(constants.size() / 2)),
      report_(std::move(report)),
      registers_(plan.registers.size()) {}

void BlockMachine::Allocate(RegisterId id, std::uint32_t bits, std::uint64_t rows) {
  registers_[id] = {SecretArray<Block>((bits * rows) << width_bits_), bits, rows};
}

void BlockMachine::Begin(const WiredCircuit& part, std::uint64_t rows) {
  circuit_ = part.circuit;
  rows_ = rows;
  row_bits_ = std::countr_zero(rows);
  if (const std::size_t size = (circuit_->slots * rows) << width_bits_; slots_.size() < size) {
    slots_ = SecretArray<Block>(0);
    slots_ = SecretArray<Block>(size);
  }
  for (const Wire wire : {kZeroWire, kOneWire}) {
    for (std::size_t i = 0; Block & block : Wires(wire))
      block = constants_[(wire << width_bits_) + (i++ & width_bits_)];
  }
}

void BlockMachine::Input(Owner owner, Slot slot, std::uint64_t row, std::uint64_t count) {
  NextInputs(owner, Wires(slot).subspan(row << width_bits_, count << width_bits_));
}

void BlockMachine::Read(RegisterId id, std::uint32_t bit, const RowRun& run, Slot slot, std::uint64_t row) {
  const Held& held = registers_[id];
  const auto width = std::ptrdiff_t{1} << width_bits_;
  Block* const to = &Wires(slot)[row * width];
  if (bit >= held.bits) {
    std::copy_n(Wires(kZeroWire).data(), run.count * width, to);
    return;
  }
  const Block* const line = &held.wires[bit * held.rows * width];
  if (run.step == 1) {
    ForEachStretch(run, [&](std::uint64_t done, std::uint64_t first, std::uint64_t count) {
      std::copy_n(line + first * width, count * width, to + done * width);
    });
    return;
  }
  const Block* const from = line + run.first * width;
  for (std::ptrdiff_t part = 0; part < width; ++part) {
    for (std::ptrdiff_t i = 0; std::cmp_less(i, run.count); ++i)
      to[i * width + part] = from[i * run.step * width + part];
  }
}

void BlockMachine::Run() {
  RunGates(*circuit_, *this);
  CountWork(circuit_->slots);  // For the inputs and outputs, so that a circuit without gates can be stopped too.
}

void BlockMachine::Write(Slot slot, RegisterId id, std::uint32_t bit, const RowRun& run) {
  Held& held = registers_[id];
  const Block* const from = Wires(slot).data();
  ForEachStretch(run, [&](std::uint64_t done, std::uint64_t first, std::uint64_t count) {
    std::copy_n(from + (done << width_bits_), count << width_bits_,
                &held.wires[(bit * held.rows + first) << width_bits_]);
  });
}

void BlockMachine::Share(Slot slot, std::uint64_t* words) {
  const Block* const wires = Wires(slot).data();
  std::fill_n(words, WordsFor(rows_), 0);
  for (std::size_t row = 0; row < rows_; ++row) words[row / 64] |= BitOf(wires[row << width_bits_], 0) << (row % 64);
}

void BlockMachine::Xor(std::span<const SlotGate> gates) {
  kernel_.xor_gates({slots_.data(), row_bits_ + width_bits_, gates.data(), gates.size()});
  CountWork(gates.size());
}

void BlockMachine::CountWork(std::size_t gates) {
  unreported_ += gates * rows_;
  if (unreported_ < kGatesPerReport) return;
  unreported_ = 0;
  report_();
}

}  // namespace duet
