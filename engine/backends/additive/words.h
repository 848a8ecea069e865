// A batch's additive shares, one word for each row, and the instructions on them that need no messages.
#pragma once

#include <cstdint>
#include <span>

#include "engine/backends/additive/ring_register.h"
#include "engine/crypto/ring_word.h"
#include "engine/runtime/circuit_use.h"
#include "engine/values/bit_matrix.h"
#include "engine/values/signature.h"

namespace duet {

// A Word has 64 bits or 128.
template <typename Word>
class RingWords {
 public:
  RingWords(Party party, RingRegisters& registers) : party_(party), registers_(registers) {}

  // Keeps its memory if that is enough. The contents are then anything.
  void Begin(const Batch& batch, std::span<const Instruction> tape, std::size_t slots);
  std::uint64_t rows() const { return batch_.rows; }
  Word* Result(const Instruction& instruction) { return &words_[instruction.slot * rows()]; }
  const Word* Operand(const Instruction& reader, std::size_t index) { return Result(tape_[reader.terms[index].spot]); }
  // Party 0 holds all of a constant.
  Word ShareOfConstant(const Instruction& instruction) const {
    return party_ == Party::k0 ? LowWordOf<Word>(instruction.constant) : 0;
  }

  void RunLocal(const Instruction& instruction, BitMatrix& bits);

 private:
  // A linear combination is added up in this many rows at a time, which stay in the nearest cache.
  static constexpr std::uint64_t kLinearRows = 512;

  void Linear(const Instruction& linear);
  void Pack(std::span<const WireTerm> terms, const BitMatrix& bits, Word* words);
  void Unpack(const Word* words, std::span<const WireTerm> terms, BitMatrix& bits);
  void LoadRows(const Instruction& instruction, Word* words);
  void StoreRows(const Instruction& instruction, const Word* words);

  const Party party_;
  RingRegisters& registers_;
  Batch batch_{};
  std::span<const Instruction> tape_;
  SecretVector<Word> words_;  // The slots, and then room for the sums of a linear combination.
  SecretArray<Block> tiles_{2 * kBlockBits};
};

}  // namespace duet
