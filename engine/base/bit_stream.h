// Numbers of 1 to 64 bits, one after another with no gaps, lowest bit first.
#pragma once

#include <cstdint>
#include <utility>

#include "engine/base/bytes.h"
#include "engine/base/secret.h"

namespace duet {

constexpr std::uint64_t LowBits(std::uint64_t value, unsigned bits) {
  return value & (~std::uint64_t{0} >> (64 - bits));
}

// It is written or received, and then read, from its start.
class BitStream {
 public:
  // Forgets what it held, and keeps its memory if that is enough.
  void Reset(std::uint64_t bits) {
    if (words_.size() < bits / 64 + 2) words_ = SecretArray<std::uint64_t>(bits / 64 + 2);
    words_[0] = words_[bits / 64] = words_[bits / 64 + 1] = 0;
    bits_ = bits;
    at_ = 0;
  }
  void Rewind() { at_ = 0; }
  void Skip(std::uint64_t bits) { at_ += bits; }
  MutableBytes bytes() { return AsMutableBytes(words_).first(DivideRoundingUp(bits_, 8)); }
  // The next `count` words, to read or to write, for a stream that is at the start of a word.
  std::uint64_t* WholeWords(std::uint64_t count) { return &words_[std::exchange(at_, at_ + 64 * count) / 64]; }
  bool is_at_whole_word() const { return at_ % 64 == 0; }

  // These keep their place in copies, which the compiler can hold in registers if they are locals.
  class Writer {
   public:
    explicit Writer(BitStream& stream)
        : stream_(stream),
          word_(&stream.words_[stream.at_ / 64]),
          begun_(stream.is_at_whole_word() ? 0 : *word_),
          filled_(stream.at_ % 64) {}
    Writer(const Writer&) = delete;
    ~Writer() {
      *word_ = begun_;
      stream_.at_ = 64 * (word_ - stream_.words_.data()) + filled_;
    }

    void Put(std::uint64_t value, unsigned bits) {
      const std::uint64_t kept = LowBits(value, bits);
      begun_ |= kept << filled_;
      if (filled_ + bits >= 64) {
        *word_++ = begun_;
        begun_ = kept >> 1 >> (63 - filled_);
      }
      filled_ = (filled_ + bits) % 64;
    }

   private:
    BitStream& stream_;
    std::uint64_t* word_;
    std::uint64_t begun_;
    unsigned filled_;
  };

  class Reader {
   public:
    explicit Reader(BitStream& stream) : stream_(stream), words_(stream.words_.data()), at_(stream.at_) {}
    Reader(const Reader&) = delete;
    ~Reader() { stream_.at_ = at_; }

    std::uint64_t Get(unsigned bits) { return LowBits(GetAndMore(bits), bits); }
    // Whatever follows them fills the rest of the word.
    std::uint64_t GetAndMore(unsigned bits) {
      const std::uint64_t value = words_[at_ / 64] >> (at_ % 64) | words_[at_ / 64 + 1] << 1 << (63 - at_ % 64);
      at_ += bits;
      return value;
    }

   private:
    BitStream& stream_;
    const std::uint64_t* words_;
    std::uint64_t at_;
  };

 private:
  SecretArray<std::uint64_t> words_{0};
  std::uint64_t bits_ = 0;
  std::uint64_t at_ = 0;
};

}  // namespace duet
