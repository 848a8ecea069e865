#include "engine/crypto/aes_simd.h"

#include "engine/crypto/aes.h"

namespace duet::DUET_ISA {
namespace {

template <bool kFeedForward>
void UnderOneKey(const Block& key, const Block& offset, const Block* in, Block* out, std::size_t count) {
  const KeySchedule schedule(Broadcast(key));
  const Vector shift = Broadcast(offset);
  const auto finish = [](Vector input, Vector output) { return kFeedForward ? input ^ output : output; };
  std::size_t done = 0;
  for (; done + kInFlight * kLanes <= count; done += kInFlight * kLanes) {
    std::array<Vector, kInFlight> inputs;
    for (std::size_t i = 0; i < kInFlight; ++i) inputs[i] = Load(in + done + i * kLanes) ^ shift;
    const auto outputs = schedule.Encrypt(inputs);
    for (std::size_t i = 0; i < kInFlight; ++i) Store(out + done + i * kLanes, finish(inputs[i], outputs[i]));
  }
  for (; done < count; done += kLanes) {
    // Lanes past the end repeat the last block.
    const auto index = [&](std::size_t lane) { return done + lane < count ? done + lane : count - 1; };
    const Vector input = Gather([&](std::size_t lane) { return in + index(lane); }) ^ shift;
    Scatter([&](std::size_t lane) { return out + index(lane); }, finish(input, schedule.Encrypt<1>({input})[0]));
  }
}

void Encrypt(const Block& key, const Block* in, Block* out, std::size_t count) {
  UnderOneKey<false>(key, Block{}, in, out, count);
}

using Batch = std::array<Vector, kInFlight>;

// Hashes one batch of inputs after another.
template <bool kTweaked>
class BatchHash {
 public:
  BatchHash(const Block& key, const Block& offset, const Block& tweak)
      : schedule_(Broadcast(key)), shift_(Broadcast(offset)), first_index_(Broadcast(tweak) + kLaneNumbers) {}

  // Of the inputs from `row` on.
  [[gnu::always_inline]] Batch operator()(const Block* in, std::size_t row) const {
    Batch inputs;
    for (std::size_t i = 0; i < kInFlight; ++i) inputs[i] = Load(in + row + i * kLanes) ^ shift_;
    Batch states = schedule_.Encrypt(inputs);
    if (kTweaked) {
      inputs = states;
      Vector index = first_index_ + Broadcast({row, 0});
      for (std::size_t i = 0; i < kInFlight; ++i, index += Broadcast({kLanes, 0})) states[i] ^= index;
      states = schedule_.Encrypt(states);
    }
    for (std::size_t i = 0; i < kInFlight; ++i) states[i] ^= inputs[i];
    return states;
  }

 private:
  const KeySchedule schedule_;
  const Vector shift_;
  const Vector first_index_;
};

template <bool kTweaked>
void KeepBits(const Block& key, const Block& offset, const Block& tweak, const Block* in, Block* out,
              std::size_t tiles) {
  alignas(Vector) static constexpr auto kDiagonal = [] {
    std::array<Block, kBlockBits> diagonal{};
    for (std::size_t i = 0; i < kBlockBits; ++i) diagonal[i] = OnlyBit(i);
    return diagonal;
  }();
  const BatchHash<kTweaked> hash(key, offset, tweak);
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    Vector bits{};
    for (std::size_t row = 0; row < kBlockBits; row += kInFlight * kLanes) {
      const Batch hashes = hash(in, tile * kBlockBits + row);
      for (std::size_t i = 0; i < kInFlight; ++i) bits ^= hashes[i] & Load(&kDiagonal[row + i * kLanes]);
    }
    out[tile] = XorOfLanes(bits);
  }
}

void HashToBits(const Block& key, const Block& offset, const Block* in, Block* out, std::size_t tiles) {
  KeepBits<false>(key, offset, {}, in, out, tiles);
}

void TweakedHash(const Block& key, const Block& offset, const Block& tweak, const Block* in, Block* out,
                 std::size_t tiles) {
  const BatchHash<true> hash(key, offset, tweak);
  for (std::size_t row = 0; row < tiles * kBlockBits; row += kInFlight * kLanes) {
    const Batch hashes = hash(in, row);
    for (std::size_t i = 0; i < kInFlight; ++i) Store(out + row + i * kLanes, hashes[i]);
  }
}

// A group of keys encrypts each counter together, which writes whole cache lines.
void Expand(const Block* keys, const Block& first, Block* out, std::size_t counters) {
  KeyGroup group;
  for (std::size_t k = 0; k < kBlockBits; k += kInFlight * kLanes) {
    group.Schedule([&](std::size_t i) { return Load(keys + k + i * kLanes); });
    Vector counter = Broadcast(first);
    for (std::size_t c = 0; c < counters; ++c, counter += Broadcast({1, 0})) {
      const auto states = group.Encrypt(counter);
      for (std::size_t i = 0; i < kInFlight; ++i) Store(out + kBlockBits * c + k + i * kLanes, states[i]);
    }
  }
}

// Lanes past the end repeat the last key.
void TwiceUnderEach(const Block* keys, const Block* in, Block* out, std::size_t count) {
  constexpr std::size_t kKeys = 4;
  for (std::size_t done = 0; done < count; done += kKeys * kLanes) {
    const auto at = [&](auto* array, std::size_t step, std::size_t v) {
      return [=](std::size_t lane) {
        return array + step * (done + v * kLanes + lane < count ? done + v * kLanes + lane : count - 1);
      };
    };
    std::array<Vector, kKeys> own;
    std::array<Vector, 2 * kKeys> states;
    for (std::size_t v = 0; v < kKeys; ++v) {
      own[v] = Gather(at(keys, 1, v));
      states[2 * v] = Gather(at(in, 1, v));
      states[2 * v + 1] = states[2 * v] ^ Broadcast({1, 0});
    }
    EncryptUnderManyKeys<kKeys, 2>(own, states);
    for (std::size_t i = 0; i < states.size(); ++i) Scatter(at(out + i % 2, 2, i / 2), states[i]);
  }
}

}  // namespace

#if defined(__aarch64__)
const AesKernel kAes = {AesIsa::kNeon, "neon",         Encrypt, UnderOneKey<true>, HashToBits,
                        TweakedHash,   KeepBits<true>, Expand,  TwiceUnderEach};
#elif defined(__AVX512F__)
const AesKernel kAes = {AesIsa::kVaes512, "vaes-512",     Encrypt, UnderOneKey<true>, HashToBits,
                        TweakedHash,      KeepBits<true>, Expand,  TwiceUnderEach};
#elif defined(__AVX2__)
const AesKernel kAes = {AesIsa::kVaes256, "vaes-256",     Encrypt, UnderOneKey<true>, HashToBits,
                        TweakedHash,      KeepBits<true>, Expand,  TwiceUnderEach};
#else
const AesKernel kAes = {AesIsa::kAesNi, "aes-ni",       Encrypt, UnderOneKey<true>, HashToBits,
                        TweakedHash,    KeepBits<true>, Expand,  TwiceUnderEach};
#endif

}  // namespace duet::DUET_ISA
