// AES-128 on batches. A kernel expands its keys as it goes, so no key schedule is stored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/crypto/block.h"

namespace duet {

// The ways to run AES. Kernels that fuse AES with other work come in the same forms.
enum class AesIsa : std::uint8_t { kPortable, kAesNi, kVaes256, kVaes512, kNeon };

struct AesKernel {
  AesIsa isa;
  const char* name;

  // out[i] = AES(key, in[i]). `out` may be `in`.
  void (*encrypt)(const Block& key, const Block* in, Block* out, std::size_t count);

  // out[i] = AES(key, x) ^ x for x = in[i] ^ offset: the correlation-robust hash of unchecked OT. `out` may be `in`.
  void (*hash)(const Block& key, const Block& offset, const Block* in, Block* out, std::size_t count);

  // One bit of each hash, for `tiles` runs of 128 inputs: bit i of out[t] is bit i of the hash of in[128 * t + i].
  void (*hash_to_bits)(const Block& key, const Block& offset, const Block* in, Block* out, std::size_t tiles);

  // The hash of checked OT, for `tiles` runs of 128 inputs: out[i] = AES(key, y ^ t) ^ y, where y = AES(key, in[i] ^
  // offset), and t is `tweak` with i added to its low half. `out` may be `in`.
  void (*tweaked_hash)(const Block& key, const Block& offset, const Block& tweak, const Block* in, Block* out,
                       std::size_t tiles);

  // One bit of each of those, as in hash_to_bits.
  void (*tweaked_hash_to_bits)(const Block& key, const Block& offset, const Block& tweak, const Block* in, Block* out,
                               std::size_t tiles);

  // Counter mode under 128 keys: out[128 * c + k] = AES(keys[k], first + c), adding to the low half of `first`.
  void (*expand)(const Block* keys, const Block& first, Block* out, std::size_t counters);

  // Two blocks under each key: out[2 * k + i] = AES(keys[k], in[k] ^ i).
  void (*twice_under_each)(const Block* keys, const Block* in, Block* out, std::size_t count);
};

// Those that this CPU can run: the portable one first, the fastest last.
std::span<const AesKernel> AesKernels();
inline const AesKernel& Aes() { return AesKernels().back(); }

namespace neon {
extern const AesKernel kAes;
}
namespace aesni {
extern const AesKernel kAes;
}
namespace vaes256 {
extern const AesKernel kAes;
}
namespace vaes512 {
extern const AesKernel kAes;
}

}  // namespace duet
