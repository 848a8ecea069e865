// Values sliced by bit: each of their bits is a line, whose bit r is that bit of row r. One operation on a word then
// serves 64 rows.
#pragma once

#include <cstdint>
#include <span>

#include "engine/base/secret.h"
#include "engine/circuit/slot_gate.h"
#include "engine/crypto/block.h"
#include "engine/values/column.h"
#include "engine/values/row_run.h"

namespace duet {

constexpr std::uint64_t WordsFor(std::uint64_t bits) { return DivideRoundingUp(bits, 64); }

class BitMatrix {
 public:
  // Keeps its memory if that is enough. The contents are then anything.
  void Shape(std::size_t lines, std::uint64_t rows);
  // As Shape, with a line for each slot of a circuit, and the constants in theirs. `one` is the constant 1, or this
  // side's share of it.
  void ShapeForGates(std::size_t slots, std::uint64_t rows, bool one = true);

  // For RunGates.
  void Xor(std::span<const SlotGate> gates);
  void And(std::span<const SlotGate> gates);

  std::size_t lines() const { return lines_; }
  std::size_t stride() const { return stride_; }
  std::uint64_t* operator[](std::size_t line) { return words_.data() + line * stride_; }
  const std::uint64_t* operator[](std::size_t line) const { return words_.data() + line * stride_; }

  // Writes a run of one line's rows to the bits of `to` from `at` on, as AppendBits does. A line past the last is
  // zeros.
  void Read(std::size_t line, const RowRun& run, std::uint64_t* to, std::uint64_t at) const;
  // Replaces a run of a line's rows, whose step is 1, and no others.
  void Write(std::size_t line, const RowRun& run, const std::uint64_t* from);

  // Becomes rows of `stride` little-endian bytes, of which it keeps `width` bits.
  void Slice(Bytes values, std::size_t stride, std::uint32_t width);
  // Undoes Slice. It leaves alone the bytes of a row that hold none of its `width` bits.
  void Unslice(MutableBytes values, std::size_t stride, std::uint32_t width);
  void Unslice(Column& column, std::uint64_t first, std::uint64_t rows) {
    Unslice(column.bytes().subspan(first * column.stride(), rows * column.stride()), column.stride(), column.width());
  }

 private:
  SecretVector<std::uint64_t> words_;
  SecretArray<Block> tiles_{0};
  std::size_t lines_ = 0;
  std::size_t stride_ = 0;
};

}  // namespace duet
