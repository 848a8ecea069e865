#include "engine/ot/kernels.h"

#include <algorithm>
#include <vector>

#include "engine/base/bytes.h"
#include "engine/base/secret.h"
#include "engine/crypto/portable_aes.h"

namespace duet {
namespace {

void ExpandLeavesPortably(const LeafRun& run, const Block* masks) {
  PortableAes aes;
  SecretArray<Block> stream(run.tiles);
  std::fill_n(run.columns, run.tiles * kBlockBits, Block{});
  for (std::size_t leaf = 0; leaf < kDigits * kLeavesPerDigit; ++leaf) {
    const std::size_t digit = leaf % kDigits;
    for (std::size_t tile = 0; tile < run.tiles; ++tile) stream[tile] = {run.first + tile, 0};
    aes.Encrypt(run.leaves[leaf], stream.data(), stream.data(), run.tiles);
    for (std::size_t tile = 0; tile < run.tiles; ++tile) {
      run.sums[tile * kDigits + digit] ^= stream[tile];
      for (std::size_t bit = 0; bit < kDigitBits; ++bit)
        run.columns[tile * kBlockBits + digit * kDigitBits + bit] ^= Times((leaf / kDigits >> bit) & 1, stream[tile]);
    }
  }
  for (std::size_t i = 0; masks != nullptr && i < run.tiles * kBlockBits; ++i)
    run.columns[i] ^= run.sums[i / kDigitBits] & masks[i % kBlockBits];
}

template <bool kPunctured>
void GrowPortably(const TreeRun& run, const Block& offset) {
  PortableAes aes;
  SecretArray<Block> mixed(std::size_t{1} << run.depth);
  SecretArray<Block> hidden(mixed.size());
  for (std::size_t tree = 0; tree < run.trees; ++tree) {
    Block* const words = run.words + tree * run.depth;
    Block* const nodes = run.leaves + (tree << run.depth);
    nodes[0] = words[0];
    nodes[1] = words[0] ^ offset;
    for (std::size_t level = 1; level < run.depth; ++level) {
      const std::size_t n = std::size_t{1} << level;
      for (std::size_t j = 0; j < n; ++j) mixed[j] = {nodes[j].high, nodes[j].high ^ nodes[j].low};
      aes.Encrypt(run.key, mixed.data(), hidden.data(), n);
      Block sum{};
      for (std::size_t j = 0; j < n; ++j) {
        const Block left = WithLowestBit(hidden[j] ^ mixed[j], 0);
        nodes[n + j] = nodes[j] ^ left;
        sum ^= nodes[j] = left;
      }
      if (!kPunctured) words[level] = sum;
      for (std::size_t j = 0; kPunctured && j < n; ++j) {
        const Block fix = Times(BitOf(nodes[n + j], 0), sum ^ words[level]);
        nodes[j] ^= fix;
        nodes[n + j] ^= fix;
      }
    }
  }
}

void EncodePortably(const ColumnRun& run, const Block* sent_noise, const Block* received_noise, Block* sent,
                    Block* received) {
  std::vector<Block> columns(2 * run.count);
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = {2 * run.first + i, run.round};
  PortableAes().Encrypt(run.key, columns.data(), columns.data(), columns.size());
  for (std::size_t i = 0; i < run.count; ++i) {
    sent[i] = sent_noise[i];
    received[i] = received_noise[i];
    for (std::size_t entry = 0; entry < kEntriesPerColumn; ++entry) {
      const Bytes bytes = AsBytes(columns).subspan(2 * sizeof(Block) * i + 3 * entry);
      const RowPair& row = run.rows[(bytes[0] >> 5 | bytes[1] << 3 | bytes[2] << 11) & (run.row_count - 1)];
      sent[i] ^= row.sent;
      received[i] ^= row.received;
    }
  }
}

Block PickPortably(const Block* rows, const Block* weights, std::size_t count) {
  Block sum{};
  for (std::size_t i = 0; i < count; ++i) sum ^= Times(BitOf(rows[i], 0), weights[i]);
  return sum;
}

void LowestBitsPortably(const Block* rows, Block* out, std::size_t tiles) {
  std::fill_n(out, tiles, Block{});
  for (std::size_t i = 0; i < tiles * kBlockBits; ++i)
    out[i / kBlockBits] ^= Times(BitOf(rows[i], 0), OnlyBit(i % kBlockBits));
}

constexpr OtKernel kPortableOtKernel = {
    ExpandLeavesPortably, GrowPortably<false>, [](const TreeRun& run) { GrowPortably<true>(run, OnlyBit(0)); },
    EncodePortably,       PickPortably,        LowestBitsPortably};

}  // namespace

const OtKernel& OtKernelFor([[maybe_unused]] AesIsa isa) {
#if defined(__aarch64__)
  if (isa == AesIsa::kNeon) return neon::kOtKernel;
#elif defined(__x86_64__)
  if (isa == AesIsa::kVaes512) return vaes512::kOtKernel;
  if (isa == AesIsa::kVaes256) return vaes256::kOtKernel;
  if (isa == AesIsa::kAesNi) return aesni::kOtKernel;
#endif
  return kPortableOtKernel;
}

}  // namespace duet
