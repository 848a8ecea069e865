#include "engine/correlations/ring_triples.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "engine/crypto/random.h"
#include "engine/crypto/ring_word.h"

namespace duet {
namespace {

// The correction for place i has width - i bits. So place 0 fills a word, and places i and width - i share one: the
// first in its high bits, and the second in its low ones. The halves for the middle places follow all the words.
template <typename Word>
class RingTripleMaker {
 public:
  explicit RingTripleMaker(std::size_t count) : count_(count), triples_(count) {
    FillPseudorandom(AsMutableBytes(triples_.a));
    for (std::size_t i = 0; i < count; ++i) triples_.c[i] = 0;
    for (BitStream* stream : {&ours_, &theirs_}) stream->Reset(count * (kWidth + 1) * kHalf);
  }

  RingTriples<Word> Run(const OtTask& task) {
    SecretArray<Block> choices(RingTripleTiles(kWidth, count_));
    MakeOts(task, choices.size(), choices, std::bind_front(&RingTripleMaker::Send, this),
            std::bind_front(&RingTripleMaker::Receive, this));
    std::ranges::copy(AsBytes(choices).first(count_ * sizeof(Word)), AsMutableBytes(triples_.b).begin());
    for (BitStream::Writer out(ours_); const Word half : halves_) PutWord(out, half, kHalf);
    task.peer.Exchange(ours_.bytes(), theirs_.bytes());
    Correct();
    return std::move(triples_);
  }

 private:
  // The type in which the arithmetic is done.
  using Number = std::conditional_t<kIsDoubleWord<Word>, __uint128_t, std::uint64_t>;

  static constexpr unsigned kWidth = 8 * sizeof(Word);
  static constexpr unsigned kHalf = kWidth / 2;
  static constexpr std::size_t kHashedAtOnce = 512;

  // Calls `visit` with each triple of the piece, and the place of its first OT among those that `hash` was last given.
  void ForEachTriple(const OtRows& piece, const auto& hash, const auto& visit) const {
    for (std::size_t at = 0; at < piece.rows.size(); at += kHashedAtOnce) {
      const std::size_t now = std::min(kHashedAtOnce, piece.rows.size() - at);
      hash(piece.first + at / kBlockBits, piece.rows.subspan(at, now));
      const std::size_t first = (piece.first * kBlockBits + at) / kWidth;
      for (std::size_t i = 0; i < std::min(now / kWidth, count_ - std::min(first, count_)); ++i)
        visit(first + i, i * kWidth);
    }
  }

  static Number SumByPlace(const Block* messages) {
    Number sum = 0;
#pragma GCC unroll 64
    for (unsigned place = 0; place < kWidth; ++place) sum += LowWordOf<Number>(messages[place]) << place;
    return sum;
  }

  void Send(const OtRows& piece) {
    BitStream::Writer out(ours_);
    const auto hash = [&](std::size_t first, std::span<const Block> rows) {
      piece.hash.Messages(first, {}, rows, zero_.data());
      piece.hash.Messages(first, piece.delta, rows, one_.data());
    };
    ForEachTriple(piece, hash, [&](std::size_t triple, std::size_t at) {
      const auto correction = [zero = &zero_[at], one = &one_[at], a = triples_.a[triple]](unsigned place) {
        return LowWordOf<Number>(zero[place]) - LowWordOf<Number>(one[place]) + a;
      };
      PutWord(out, correction(0), kWidth);
#pragma GCC unroll 32
      for (unsigned place = 1; place < kHalf; ++place)
        PutWord(out,
                correction(place) << place | LowBits(static_cast<std::uint64_t>(correction(kWidth - place)), place),
                kWidth);
      halves_[triple] = correction(kHalf);
      triples_.c[triple] -= SumByPlace(&zero_[at]);
    });
  }

  void Receive(const OtRows& piece) {
    const auto hash = [&](std::size_t first, std::span<const Block> rows) {
      piece.hash.Messages(first, {}, rows, zero_.data());
    };
    ForEachTriple(piece, hash,
                  [&](std::size_t triple, std::size_t at) { triples_.c[triple] += SumByPlace(&zero_[at]); });
  }

  void Correct() {
    const Bytes words = theirs_.bytes();
    theirs_.Skip(count_ * kHalf * kWidth);
    BitStream::Reader halves(theirs_);
    for (std::size_t triple = 0; triple < count_; ++triple) {
      std::array<Word, kHalf> packed;
      std::memcpy(&packed, &words[triple * sizeof(packed)], sizeof(packed));
      const Number b = triples_.b[triple];
      const auto bit = [b](unsigned place) { return static_cast<std::uint64_t>(b >> place) & 1; };
      Number c = triples_.a[triple] * b + Times(bit(0), Number{packed[0]}) +
                 Times(bit(kHalf), Number{halves.Get(kHalf)} << kHalf);
#pragma GCC unroll 32
      for (unsigned place = 1; place < kHalf; ++place) {
        const Number word = packed[place];
        c += Times(bit(place), word >> place << place) + Times(bit(kWidth - place), word << (kWidth - place));
      }
      triples_.c[triple] += c;
    }
  }

  const std::size_t count_;
  RingTriples<Word> triples_;
  SecretArray<Word> halves_{count_};
  SecretArray<Block> zero_{kHashedAtOnce};
  SecretArray<Block> one_{kHashedAtOnce};
  BitStream ours_;
  BitStream theirs_;
};

}  // namespace

template <typename Word>
RingTriples<Word> MakeRingTriples(const OtTask& task, std::size_t count) {
  return RingTripleMaker<Word>(count).Run(task);
}

template RingTriples<std::uint8_t> MakeRingTriples(const OtTask&, std::size_t);
template RingTriples<std::uint16_t> MakeRingTriples(const OtTask&, std::size_t);
template RingTriples<std::uint32_t> MakeRingTriples(const OtTask&, std::size_t);
template RingTriples<std::uint64_t> MakeRingTriples(const OtTask&, std::size_t);
template RingTriples<__uint128_t> MakeRingTriples(const OtTask&, std::size_t);

}  // namespace duet
