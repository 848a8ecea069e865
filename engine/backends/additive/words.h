// A batch's additive shares, one word for each row, and the gates on them that need no messages.
#pragma once

#include <cstdint>
#include <span>

#include "engine/backends/additive/ring_register.h"
#include "engine/runtime/circuit_use.h"
#include "engine/values/bit_matrix.h"
#include "engine/values/signature.h"

namespace duet {

// A Word has 64 bits or 128.
template <typename Word>
class RingWords {
 public:
  // `registers` has a place for each of the plan's, which is empty for one that holds no ring shares.
  RingWords(Party party, std::span<RingRegister> registers) : party_(party), registers_(registers) {}

  // Keeps its memory if that is enough. The contents are then anything.
  void Begin(const Batch& batch, std::size_t slots);
  std::uint64_t rows() const { return batch_.rows; }
  Word* operator[](Slot slot) { return &words_[slot * rows()]; }

  void RunLocal(const RingGate& gate, std::span<const RingTerm> terms, BitMatrix& bits);
  // This side's share of a public number.
  void Fill(Slot slot, Word number) { std::fill_n((*this)[slot], rows(), party_ == Party::k0 ? number : 0); }

 private:
  void Pack(std::span<const RingTerm> terms, const BitMatrix& bits, Word* words);
  void Unpack(const Word* words, std::span<const RingTerm> terms, BitMatrix& bits);
  void LoadRows(const RingGate& gate, Word* words);
  void StoreRows(const RingGate& gate, const Word* words);

  const Party party_;
  const std::span<RingRegister> registers_;
  Batch batch_{};
  SecretVector<Word> words_;
  SecretArray<Block> tiles_{2 * kBlockBits};
};

}  // namespace duet
