#include <algorithm>

#include "engine/crypto/short_blake.h"
#include "engine/crypto/vector.h"

namespace duet::DUET_ISA {
namespace {

constexpr std::size_t kMessagesAtOnce = sizeof(Vector) / sizeof(std::uint64_t);
constexpr std::size_t kRounds = 12;
constexpr std::array<std::uint64_t, 8> kInitialValue = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                                        0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                                        0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
// A depth and a fan-out of one, no key, and the size of the hash.
constexpr std::uint64_t kParameters = 0x01010000 | sizeof(Block);
// The order in which each round takes the message's words, as hex digits from the left.
constexpr std::array<std::uint64_t, 10> kWordOrders = {
    0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8, 0x905724afe1bc683d,
    0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0};

using Words = std::array<Vector, 16>;

Vector RotatedRight(Vector v, int bits) { return (v >> bits) | (v << (64 - bits)); }

[[gnu::always_inline]] inline void Compress(Words& state, const Words& message) {
#pragma GCC unroll 12
  for (std::size_t round = 0; round < kRounds; ++round) {
    // The state is four rows of four. Its columns are mixed, and then its diagonals.
#pragma GCC unroll 8
    for (std::size_t step = 0; step < 8; ++step) {
      const auto in_row = [&](std::size_t row) -> Vector& { return state[4 * row + (step + step / 4 * row) % 4]; };
      const auto half = [&](std::size_t place, int first_turn, int second_turn) {
        in_row(0) = in_row(0) + message[(kWordOrders[round % 10] >> (60 - 4 * place)) & 15] + in_row(1);
        in_row(3) = RotatedRight(in_row(3) ^ in_row(0), first_turn);
        in_row(2) += in_row(3);
        in_row(1) = RotatedRight(in_row(1) ^ in_row(2), second_turn);
      };
      half(2 * step, 32, 24);
      half(2 * step + 1, 16, 63);
    }
  }
}

// Lanes past the end repeat the last message.
[[gnu::flatten]] void Hash(const ShortMessage* messages, Block* hashes, std::size_t count) {
  for (std::size_t done = 0; done < count; done += kMessagesAtOnce) {
    const auto across = [&](const auto& word_of) {
      Vector words{};
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kMessagesAtOnce; ++lane)
        words[lane] = word_of(messages[std::min(done + lane, count - 1)]);
      return words;
    };
    Words message;
    Words state;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < state.size(); ++i) {
      message[i] = across([&](const ShortMessage& each) { return each.words[i]; });
      state[i] = Vector{} + kInitialValue[i % 8];
    }
    state[0] ^= kParameters;
    state[12] ^= across([](const ShortMessage& each) { return each.size; });
    state[14] = ~state[14];  // The block is the last.
    Compress(state, message);
    const Vector low = state[0] ^ state[8] ^ (kInitialValue[0] ^ kParameters);
    const Vector high = state[1] ^ state[9] ^ kInitialValue[1];
    for (std::size_t lane = 0; lane < kMessagesAtOnce && done + lane < count; ++lane)
      hashes[done + lane] = {low[lane], high[lane]};
  }
}

}  // namespace

const BlakeKernel kBlake = {kMessagesAtOnce == 8 ? "avx512" : "avx2", Hash};

}  // namespace duet::DUET_ISA
