// The steps of AES-128 on a Vector, each lane under its own key, for kernels to fuse with their own work.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/base/secret.h"
#include "engine/crypto/vector.h"

namespace duet::DUET_ISA {

inline constexpr int kAesRounds = 10;

// Round `round`, from 1 to 10.
inline Vector AesRound(int round, Vector state, Vector key) {
#if defined(__aarch64__)
  const Native substituted = vaeseq_u8(Raw(state), Native{});
  return Wrap(round < kAesRounds ? vaesmcq_u8(substituted) : substituted) ^ key;
#elif defined(__VAES__)
  return Wrap(round < kAesRounds ? DUET_INTRINSIC(aesenc_epi128)(Raw(state), Raw(key))
                                 : DUET_INTRINSIC(aesenclast_epi128)(Raw(state), Raw(key)));
#else
  return Wrap(round < kAesRounds ? _mm_aesenc_si128(Raw(state), Raw(key)) : _mm_aesenclast_si128(Raw(state), Raw(key)));
#endif
}

// An encryption is a start and ten steps, each with the keys of the round before and of its own. ARM's instruction adds
// a key before the S-box, so between the steps its state lacks the last key.
#ifdef __aarch64__
inline Vector AesStart(Vector input, Vector /*key*/) { return input; }
inline Vector AesStep(int round, Vector state, Vector key_before, Vector key) {
  const Native substituted = vaeseq_u8(Raw(state), Raw(key_before));
  return round < kAesRounds ? Wrap(vaesmcq_u8(substituted)) : Wrap(substituted) ^ key;
}
#else
inline Vector AesStart(Vector input, Vector key) { return input ^ key; }
inline Vector AesStep(int round, Vector state, Vector /*key_before*/, Vector key) {
  return AesRound(round, state, key);
}
#endif

inline Vector ShuffleBytes(Vector v, Block order) {
#ifdef __aarch64__
  return Wrap(vqtbl1q_u8(Raw(v), Raw(Broadcast(order))));
#else
  return Wrap(DUET_INTRINSIC(shuffle_epi8)(Raw(v), Raw(Broadcast(order))));
#endif
}

// In the first byte of every word.
inline Vector RoundConstant(int round) {
  const std::uint64_t constant = (round <= 8 ? 1ULL << (round - 1) : 0x1bULL << (round - 9)) * 0x100000001;
  return Broadcast({constant, constant});
}

// The key of round `round` from that of the round before. AESKEYGENASSIST is slow and has no wide form, so the S-box
// comes from a last round on four copies of the rotated last word, which ShiftRows leaves as they are.
inline Vector NextRoundKey(int round, Vector key) {
  constexpr std::uint64_t kRotateLastWord = 0x0c0f0e0d0c0f0e0d;
  const Vector substituted =
      AesRound(kAesRounds, ShuffleBytes(key, {kRotateLastWord, kRotateLastWord}), RoundConstant(round));
  key ^= key << 32;
  return key ^ ShuffleBytes(key, {~0ULL, 0x0706050407060504}) ^ substituted;
}

// Vectors in flight: enough to cover the latency of a round.
inline constexpr std::size_t kInFlight = 8;

class KeySchedule {
 public:
  explicit KeySchedule(Vector key) {
    keys_[0] = key;
#pragma GCC unroll 10
    for (int round = 1; round <= kAesRounds; ++round) keys_[round] = NextRoundKey(round, keys_[round - 1]);
  }
  ~KeySchedule() { Wipe(&keys_, sizeof(keys_)); }

  template <std::size_t kCount>
  [[gnu::always_inline]] std::array<Vector, kCount> Encrypt(std::array<Vector, kCount> states) const {
    return Encrypt(states, [](int /*round*/) {});
  }

  // `meanwhile` is called after each round, for work that the units which AES leaves idle can do.
  template <std::size_t kCount>
  [[gnu::always_inline]] std::array<Vector, kCount> Encrypt(std::array<Vector, kCount> states,
                                                            const auto& meanwhile) const {
    for (Vector& state : states) state = AesStart(state, keys_[0]);
#pragma GCC unroll 10
    for (int round = 1; round <= kAesRounds; ++round) {
      for (Vector& state : states) state = AesStep(round, state, keys_[round - 1], keys_[round]);
      meanwhile(round);
    }
    return states;
  }

 private:
  std::array<Vector, kAesRounds + 1> keys_;
};

// A key schedule is one long chain, so those of several vectors of keys are made side by side.
class KeyGroup {
 public:
  using Vectors = std::array<Vector, kInFlight>;

  ~KeyGroup() { Wipe(&keys_, sizeof(keys_)); }

  // Takes a function from a number below kInFlight to that vector of keys.
  [[gnu::always_inline]] void Schedule(auto key) {
    for (std::size_t i = 0; i < kInFlight; ++i) keys_[0][i] = key(i);
#pragma GCC unroll 10
    for (int round = 1; round <= kAesRounds; ++round) {
      for (std::size_t i = 0; i < kInFlight; ++i) keys_[round][i] = NextRoundKey(round, keys_[round - 1][i]);
    }
  }

  [[gnu::always_inline]] Vectors Encrypt(Vector input) const {
    Vectors states;
    for (std::size_t i = 0; i < kInFlight; ++i) states[i] = AesStart(input, keys_[0][i]);
#pragma GCC unroll 10
    for (int round = 1; round <= kAesRounds; ++round) {
      for (std::size_t i = 0; i < kInFlight; ++i)
        states[i] = AesStep(round, states[i], keys_[round - 1][i], keys_[round][i]);
    }
    return states;
  }

 private:
  std::array<Vectors, kAesRounds + 1> keys_;
};

// (L, R) becomes (L ^ R, L), where L is the high half.
inline Vector Sigma(Vector v) { return SwapHalves(v) ^ (v & Broadcast({0, ~0ULL})); }
// All ones in each block whose lowest bit is set.
inline Vector LowestBitMask(Vector v) { return -(LowHalves(v) & 1); }

using FourVectors = std::array<Vector, 4>;

// Within each lane, word j of v[i] becomes word i of v[j].
[[gnu::always_inline]] inline FourVectors TransposeWords(const FourVectors& v) {
  const auto [low01, high01] = InterleaveWords(v[0], v[1]);
  const auto [low23, high23] = InterleaveWords(v[2], v[3]);
  const auto [first, second] = InterleaveHalves(low01, low23);
  const auto [third, fourth] = InterleaveHalves(high01, high23);
  return {first, second, third, fourth};
}

// Encrypts kEach vectors under each of kKeys keys that are used once: states[kEach * k + i] is under keys[k].
//
// Here the key schedule costs more than the encryption, so it runs on four vectors of keys at once, transposed so that
// each vector holds the same word of every key. One last round is then the S-box for all of them.
template <std::size_t kKeys, std::size_t kEach>
  requires(kKeys % 4 == 0)
[[gnu::always_inline]] inline void EncryptUnderManyKeys(const std::array<Vector, kKeys>& keys,
                                                        std::array<Vector, kKeys * kEach>& states) {
  constexpr Block kRotateAndUndoShiftRows = {0x080f0205040b0e01, 0x00070a0d0c030609};
  std::array<FourVectors, kKeys / 4> groups;
#pragma GCC unroll 4
  for (std::size_t k = 0; k < kKeys; k += 4)
    groups[k / 4] = TransposeWords({keys[k], keys[k + 1], keys[k + 2], keys[k + 3]});
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kKeys * kEach; ++i) states[i] ^= keys[i / kEach];
#pragma GCC unroll 10
  for (int round = 1; round <= kAesRounds; ++round) {
#pragma GCC unroll 4
    for (std::size_t group = 0; group < groups.size(); ++group) {
      FourVectors& words = groups[group];
      words[0] = AesRound(kAesRounds, ShuffleBytes(words[3], kRotateAndUndoShiftRows), words[0] ^ RoundConstant(round));
      for (std::size_t w = 1; w < 4; ++w) words[w] ^= words[w - 1];
      const FourVectors round_keys = TransposeWords(words);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 4 * kEach; ++i) {
        Vector& state = states[4 * kEach * group + i];
        state = AesRound(round, state, round_keys[i / kEach]);
#ifdef __x86_64__
        // Left alone, GCC computes every round key first and keeps them on the stack.
        asm volatile("" : "+v"(state));
#endif
      }
    }
  }
}

}  // namespace duet::DUET_ISA
