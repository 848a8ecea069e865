// The hash that turns the rows of correlated OTs into messages (Guo, Katz, Wang, Yu 2020), where p is AES under a
// public key:
//
//   plain     p(x) ^ x                  if the receiver is semi-honest
//   tweaked   p(p(x) ^ i) ^ p(x)        against any receiver; i is the OT's index beside the stream's nonce
//
// One guess at delta is a guess at every input that shares an AES key, so the key changes after every 2^12 inputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/crypto/stream.h"

namespace duet {

class OtHash {
 public:
  enum class Form : std::uint8_t { kPlain, kTweaked };

  // A sender hashes two inputs for each OT.
  static constexpr std::size_t kTilesPerKey = (1 << 12) / (2 * kBlockBits);

  explicit OtHash(const StreamId::Parameters& stream, Form form = Form::kTweaked) : stream_(stream), form_(form) {}

  const StreamId::Parameters& stream() const { return stream_; }

  // Hashes each of `rows` ^ `offset`. The rows are whole tiles, of which the first is the stream's tile `first`. `out`
  // may be the rows.
  void Messages(std::size_t first, const Block& offset, std::span<const Block> rows, Block* out) const;
  // Gives one bit of each hash that Messages would give, and so one block for each tile.
  void Bits(std::size_t first, const Block& offset, std::span<const Block> rows, Block* out) const;

 private:
  StreamId::Parameters stream_;
  Form form_;
};

}  // namespace duet
