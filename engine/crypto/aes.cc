#include "engine/crypto/aes.h"

#include <algorithm>
#include <array>
#include <vector>

#include "engine/base/secret.h"
#include "engine/crypto/portable_aes.h"

#include "engine/crypto/arm_features.h"

namespace duet {
namespace {

void EncryptPortably(const Block& key, const Block* in, Block* out, std::size_t count) {
  PortableAes().Encrypt(key, in, out, count);
}

void HashPortably(const Block& key, const Block& offset, const Block* in, Block* out, std::size_t count) {
  SecretArray<Block> shifted(count);
  for (std::size_t i = 0; i < count; ++i) shifted[i] = in[i] ^ offset;
  PortableAes().Encrypt(key, shifted.data(), out, count);
  for (std::size_t i = 0; i < count; ++i) out[i] ^= shifted[i];
}

void KeepDiagonals(const SecretArray<Block>& hashes, Block* out) {
  std::fill_n(out, hashes.size() / kBlockBits, Block{});
  for (std::size_t i = 0; i < hashes.size(); ++i) out[i / kBlockBits] ^= hashes[i] & OnlyBit(i % kBlockBits);
}

void HashToBitsPortably(const Block& key, const Block& offset, const Block* in, Block* out, std::size_t tiles) {
  SecretArray<Block> hashes(tiles * kBlockBits);
  HashPortably(key, offset, in, hashes.data(), hashes.size());
  KeepDiagonals(hashes, out);
}

void TweakedHashPortably(const Block& key, const Block& offset, const Block& tweak, const Block* in, Block* out,
                         std::size_t tiles) {
  SecretArray<Block> once(tiles * kBlockBits);
  for (std::size_t i = 0; i < once.size(); ++i) once[i] = in[i] ^ offset;
  EncryptPortably(key, once.data(), once.data(), once.size());
  for (std::size_t i = 0; i < once.size(); ++i) out[i] = once[i] ^ Block { tweak.low + i, tweak.high };
  EncryptPortably(key, out, out, once.size());
  for (std::size_t i = 0; i < once.size(); ++i) out[i] ^= once[i];
}

void TweakedHashToBitsPortably(const Block& key, const Block& offset, const Block& tweak, const Block* in, Block* out,
                               std::size_t tiles) {
  SecretArray<Block> hashes(tiles * kBlockBits);
  TweakedHashPortably(key, offset, tweak, in, hashes.data(), tiles);
  KeepDiagonals(hashes, out);
}

void ExpandPortably(const Block* keys, const Block& first, Block* out, std::size_t counters) {
  PortableAes aes;
  SecretArray<Block> stream(counters);
  for (std::size_t k = 0; k < kBlockBits; ++k) {
    for (std::size_t c = 0; c < counters; ++c) stream[c] = {first.low + c, first.high};
    aes.Encrypt(keys[k], stream.data(), stream.data(), counters);
    for (std::size_t c = 0; c < counters; ++c) out[kBlockBits * c + k] = stream[c];
  }
}

void TwiceUnderEachPortably(const Block* keys, const Block* in, Block* out, std::size_t count) {
  PortableAes aes;
  for (std::size_t k = 0; k < count; ++k)
    aes.Encrypt(keys[k], std::array{in[k], in[k] ^ OnlyBit(0)}.data(), out + 2 * k, 2);
}

std::vector<AesKernel> DetectAesKernels() {
  std::vector<AesKernel> kernels = {{AesIsa::kPortable, "portable", EncryptPortably, HashPortably, HashToBitsPortably,
                                     TweakedHashPortably, TweakedHashToBitsPortably, ExpandPortably,
                                     TwiceUnderEachPortably}};
#if defined(__aarch64__)
  if (HasArmAes()) kernels.push_back(neon::kAes);
#elif defined(__x86_64__)
  if (!__builtin_cpu_supports("aes") || !__builtin_cpu_supports("ssse3")) return kernels;
  kernels.push_back(aesni::kAes);
  if (!__builtin_cpu_supports("vaes") || !__builtin_cpu_supports("avx2")) return kernels;
  kernels.push_back(vaes256::kAes);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    kernels.push_back(vaes512::kAes);
  }
#endif
  return kernels;
}

}  // namespace

std::span<const AesKernel> AesKernels() {
  static const std::vector<AesKernel> kKernels = DetectAesKernels();
  return kKernels;
}

}  // namespace duet
