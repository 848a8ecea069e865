#include "engine/correlations/bit_triples.h"

namespace duet {

BitTriples MakeBitTriples(const OtTask& task, std::size_t count) {
  const std::size_t tiles = DivideRoundingUp(count, kBlockBits);
  SecretArray<Block> a(tiles);
  SecretArray<Block> u(tiles);
  SecretArray<Block> x0(tiles);
  SecretArray<Block> x1(tiles);
  const auto hash = [](const OtRows& piece, const Block& offset, SecretArray<Block>& bits) {
    piece.hash.Bits(piece.first, offset, piece.rows, &bits[piece.first]);
  };
  MakeOts(
      task, tiles, a,
      [&](const OtRows& piece) {
        hash(piece, {}, x0);
        hash(piece, piece.delta, x1);
      },
      [&](const OtRows& piece) { hash(piece, {}, u); });

  BitTriples triples(count);
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    const auto keep = [tile](Block bits, SecretArray<std::uint64_t>& words) {
      words[2 * tile] = bits.low;
      words[2 * tile + 1] = bits.high;
    };
    const Block b = x0[tile] ^ x1[tile];
    keep(a[tile], triples.a);
    keep(b, triples.b);
    keep((a[tile] & b) ^ u[tile] ^ x0[tile], triples.c);
  }
  return triples;
}

}  // namespace duet
