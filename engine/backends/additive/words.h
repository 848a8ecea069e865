// A batch's additive shares, one word for each row, and the gates on them that need no messages.
#pragma once

#include <cstdint>

#include "engine/compiler/ring_circuit.h"
#include "engine/values/bit_matrix.h"
#include "engine/values/signature.h"

namespace duet {

class RingWords {
 public:
  explicit RingWords(Party party) : party_(party) {}

  // Keeps its memory if that is enough. The contents are then anything.
  void Shape(std::size_t slots, std::uint64_t rows);
  std::uint64_t rows() const { return rows_; }
  std::uint64_t* operator[](Slot slot) { return &words_[slot * rows_]; }

  void RunLocal(const RingGate& gate, std::span<const RingTerm> terms, BitMatrix& bits);
  // This side's share of a public number.
  void Fill(Slot slot, std::uint64_t number) { std::fill_n((*this)[slot], rows_, party_ == Party::k0 ? number : 0); }

 private:
  void Pack(std::span<const RingTerm> terms, const BitMatrix& bits, std::uint64_t* words);
  void Unpack(const std::uint64_t* words, std::span<const RingTerm> terms, BitMatrix& bits);

  const Party party_;
  std::uint64_t rows_ = 0;
  SecretVector<std::uint64_t> words_;
  SecretArray<Block> tiles_{2 * kBlockBits};
};

}  // namespace duet
