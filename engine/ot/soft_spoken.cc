#include "engine/ot/soft_spoken.h"

#include <algorithm>

#include "engine/crypto/short_sha.h"

namespace duet {
namespace {

constexpr std::size_t kAllLeaves = kDigits * kLeavesPerDigit;
using LeafHash = std::array<Block, 2>;

std::size_t PlaceOfSum(std::size_t level, std::size_t digit, std::size_t side) {
  return 2 * ((level - 1) * kDigits + digit) + side;
}

// 1 if the lowest `bits` of that digit of delta are x, and otherwise 0.
std::uint64_t IsOnPath(const Block& delta, std::size_t digit, std::size_t bits, std::uint64_t x) {
  const std::uint64_t word = digit < kDigits / 2 ? delta.low : delta.high;
  return ((((word >> (digit * kDigitBits % 64)) ^ x) & ((1U << bits) - 1)) - 1) >> 63;
}

// Replaces a level of every tree by the next, where the new bit is the highest. Returns each digit's two sums.
SecretVector<Block> GrowNextLevel(SecretArray<Block>& nodes, std::size_t level) {
  const std::size_t count = kDigits << level;
  SecretArray<Block> children(2 * count);
  Aes().twice_under_each(nodes.data(), std::vector<Block>(count).data(), children.data(), count);
  SecretVector<Block> sums(2 * kDigits);
  for (std::size_t i = 0; i < 2 * count; ++i) sums[i % sums.size()] ^= nodes[i % 2 * count + i / 2] = children[i];
  return sums;
}

SecretVector<LeafHash> HashLeaves(const SecretArray<Block>& leaves, const StreamId::Parameters& stream) {
  ShortSha256 sha(stream.hash_key, sizeof(std::uint64_t) + sizeof(Block));
  SecretVector<LeafHash> hashes(kAllLeaves);
  for (std::uint64_t i = 0; i < kAllLeaves; ++i) hashes[i] = sha.Set(0, i).Set(sizeof(i), leaves[i]).Hash();
  return hashes;
}

// Adds each digit's hashes to its two blocks.
void AddHashes(const SecretVector<LeafHash>& hashes, std::span<Block> sums) {
  for (std::size_t i = 0; i < 2 * kAllLeaves; ++i) sums[i % (2 * kDigits)] ^= hashes[i / 2][i % 2];
}

LeafHash HashOfAll(const SecretVector<LeafHash>& hashes) {
  return Hasher("duet leaves").Add(AsBytes(hashes)).FinishAsBlocks();
}

}  // namespace

SecretArray<Block> GrowReceiversLeaves(const ReceiverKeys& keys, const StreamId::Parameters& stream,
                                       std::span<Block> message) {
  const std::array for_side = {stream.KeysFrom(keys.one_seeds), stream.KeysFrom(keys.zero_seeds)};
  SecretArray<Block> nodes(kAllLeaves);
  for (std::size_t i = 0; i < 2 * kDigits; ++i) nodes[i] = for_side.at(i / kDigits)[i % kDigits * kDigitBits];
  for (std::size_t level = 1; level < kDigitBits; ++level) {
    const SecretVector<Block> sums = GrowNextLevel(nodes, level);
    for (std::size_t i = 0; i < sums.size(); ++i)
      message[PlaceOfSum(level, i / 2, i % 2)] = sums[i] ^ for_side.at(i % 2)[i / 2 * kDigitBits + level];
  }
  if (message.size() == kCheckedTreeBlocks) {
    const SecretVector<LeafHash> hashes = HashLeaves(nodes, stream);
    std::ranges::fill(message.subspan(kTreeBlocks), Block{});
    AddHashes(hashes, message.subspan(kTreeBlocks));
    std::ranges::copy(HashOfAll(hashes), message.end() - 2);
  }
  return nodes;
}

// The sender grows each level's missing node too, from whatever stands in its place. It then adds to both of that
// node's children the correction that makes the child off delta's path right.
SecretArray<Block> GrowSendersLeaves(const SenderKeys& keys, const StreamId::Parameters& stream,
                                     std::span<const Block> message) {
  const SecretArray<Block> chosen = stream.KeysFrom(keys.seeds);
  SecretArray<Block> nodes(kAllLeaves);
  for (std::size_t i = 0; i < 2 * kDigits; ++i) nodes[i] = chosen[i % kDigits * kDigitBits];
  for (std::size_t level = 1; level < kDigitBits; ++level) {
    const SecretVector<Block> sums = GrowNextLevel(nodes, level);
    for (std::size_t digit = 0; digit < kDigits; ++digit) {
      const std::size_t bit = digit * kDigitBits + level;
      const auto gap = [&](std::size_t side) {
        return message[PlaceOfSum(level, digit, side)] ^ sums[2 * digit + side];
      };
      const Block fix = gap(1) ^ Times(BitOf(*keys.delta, bit), gap(0) ^ gap(1)) ^ chosen[bit];
      for (std::size_t x = 0; x < std::size_t{2} << level; ++x)
        nodes[x * kDigits + digit] ^= Times(IsOnPath(*keys.delta, digit, level, x), fix);
    }
  }
  return nodes;
}

bool LeavesAreConsistent(const SecretArray<Block>& leaves, const Block& delta, const StreamId::Parameters& stream,
                         std::span<const Block> message) {
  SecretVector<LeafHash> hashes = HashLeaves(leaves, stream);
  SecretVector<Block> gaps(message.begin() + kTreeBlocks, message.end() - 2);
  AddHashes(hashes, gaps);
  for (std::size_t i = 0; i < 2 * kAllLeaves; ++i) {
    const std::uint64_t is_missing = IsOnPath(delta, i / 2 % kDigits, kDigitBits, i / 2 / kDigits);
    hashes[i / 2][i % 2] ^= Times(is_missing, gaps[i % gaps.size()]);
  }
  const LeafHash ours = HashOfAll(hashes);
  return AreEqual(AsBytes(ours), AsBytes(message.last(2)));
}

}  // namespace duet
