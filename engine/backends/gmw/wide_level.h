// One level's wide ANDs on XOR shares, with an OT in each direction for each row. See gmw.h for the messages.
#pragma once

#include <cstdint>
#include <span>

#include "engine/backends/gmw/wide_choice.h"
#include "engine/runtime/context.h"
#include "engine/values/bit_matrix.h"

namespace duet {

class WideLevel {
 public:
  explicit WideLevel(const Context& context) : context_(context) {}

  // The most that a WideLevel holds, once it has run all the levels that this was fitted to.
  class Memory {
   public:
    void Fit(std::span<const WideAnd> wides, std::uint64_t rows);
    std::uint64_t bytes() const;

   private:
    std::uint64_t string_words_ = 0;
    std::uint64_t chunk_words_ = 0;
  };

  // Takes the OTs, reads the operands, and returns this side's message. `gates` are those of `wides`.
  Bytes Mask(const BitMatrix& slots, std::span<const WideAnd> wides, std::span<const SlotGate> gates,
             std::uint64_t rows);
  // Where the peer's goes.
  MutableBytes incoming() { return theirs_.bytes(); }
  // It reads the operands again, so only the gates that come earlier in the level may have been written.
  void Unmask(BitMatrix& slots);

 private:
  // Lines of bits, one after another with no gaps.
  class PackedLines {
   public:
    // Forgets what it held, and keeps its memory if that is enough.
    void Reset(std::uint64_t bits);
    void Rewind() { at_ = 0; }
    void Put(const std::uint64_t* line, std::uint64_t bits);
    void Get(std::uint64_t* line, std::uint64_t bits);
    MutableBytes bytes() { return AsMutableBytes(words_).first(DivideRoundingUp(bits_, 8)); }

   private:
    SecretArray<std::uint64_t> words_{0};
    std::uint64_t bits_ = 0;
    std::uint64_t at_ = 0;
  };

  // Some rows of one wide AND, whose pads stay in the cache.
  struct Chunk {
    std::span<const SlotGate> gates;
    std::size_t first_word;  // In a slot's line.
    std::uint64_t rows;
    bool sends;
    bool receives;
  };

  void ForEachChunk(const auto& visit) const;
  void TakeAsSender(const Chunk& chunk);
  void TakeAsReceiver(const Chunk& chunk);
  void MaskChunk(const BitMatrix& slots, const Chunk& chunk);
  void UnmaskChunk(BitMatrix& slots, const Chunk& chunk);

  const Context& context_;
  std::span<const WideAnd> wides_;
  std::span<const SlotGate> gates_;
  std::uint64_t rows_ = 0;
  PackedLines ours_;
  PackedLines theirs_;
  PackedLines kept_;  // For each chunk, this side's choices, and then its shares of the pads that the choices pick.
  BitMatrix pads_;    // A chunk's, row after row.
  BitMatrix sliced_;  // Some of those, as a line for each gate.
  BitMatrix lines_;
};

}  // namespace duet
