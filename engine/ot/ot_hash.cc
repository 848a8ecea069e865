#include "engine/ot/ot_hash.h"

#include <algorithm>

#include "engine/crypto/aes.h"

namespace duet {
namespace {

struct RunUnderOneKey {
  Block key;
  Block tweak;
  std::size_t done;  // How many tiles come before this run.
  std::size_t tiles;
};

void ForEachKey(const StreamId::Parameters& stream, std::size_t first, std::size_t tiles, const auto& hash) {
  for (std::size_t tile = first, end = first + tiles; tile < end;) {
    const std::size_t group = tile / OtHash::kTilesPerKey;
    const std::size_t next = std::min(end, (group + 1) * OtHash::kTilesPerKey);
    hash(RunUnderOneKey{.key = stream.hash_key ^ Block{group, 0},
                        .tweak = {tile * kBlockBits, stream.nonce.high},
                        .done = tile - first,
                        .tiles = next - tile});
    tile = next;
  }
}

}  // namespace

void OtHash::Messages(std::size_t first, const Block& offset, std::span<const Block> rows, Block* out) const {
  ForEachKey(stream_, first, rows.size() / kBlockBits, [&](const RunUnderOneKey& run) {
    const std::size_t at = run.done * kBlockBits;
    form_ == Form::kTweaked ? Aes().tweaked_hash(run.key, offset, run.tweak, &rows[at], out + at, run.tiles)
                            : Aes().hash(run.key, offset, &rows[at], out + at, run.tiles * kBlockBits);
  });
}

void OtHash::Bits(std::size_t first, const Block& offset, std::span<const Block> rows, Block* out) const {
  ForEachKey(stream_, first, rows.size() / kBlockBits, [&](const RunUnderOneKey& run) {
    const Block* in = &rows[run.done * kBlockBits];
    form_ == Form::kTweaked ? Aes().tweaked_hash_to_bits(run.key, offset, run.tweak, in, out + run.done, run.tiles)
                            : Aes().hash_to_bits(run.key, offset, in, out + run.done, run.tiles);
  });
}

}  // namespace duet
