#include "engine/correlations/shared_bits.h"

#include <algorithm>
#include <array>

namespace duet {
namespace {

constexpr std::size_t kMacsPerPiece = 4 * kBlockBits;

}  // namespace

MacAccumulator::MacAccumulator(StreamId stream, const Block* delta, std::uint64_t count)
    : hash_(stream.Consume()), delta_(delta), piece_(kMacsPerPiece) {
  std::ranges::fill(piece_, Block{});
  if (delta != nullptr) changes_.reserve(count);
}

void MacAccumulator::HashPiece() {
  const auto hash = [&](const Block& offset, Block* out) {
    hash_.Messages(hashed_ / kBlockBits, offset, {piece_.data(), DivideRoundingUp(waiting_, kBlockBits) * kBlockBits},
                   out);
  };
  SecretArray<Block> of_ones(delta_ != nullptr ? kMacsPerPiece : 0);
  if (delta_ != nullptr) hash(*delta_, of_ones.data());
  hash({}, piece_.data());
  for (std::size_t i = 0; i < waiting_; ++i) sum_ ^= piece_[i].low;
  for (std::size_t i = 0; i < waiting_ && delta_ != nullptr; ++i) changes_.push_back(piece_[i].low ^ of_ones[i].low);
  hashed_ += std::exchange(waiting_, 0);
}

void MacAccumulator::Send(Channel& peer) {
  HashPiece();
  peer.Send(AsBytes(std::array{sum_}));
}

void MacAccumulator::Expect(Channel& peer, Guard& guard, std::string_view otherwise, const Bits& shares) {
  HashPiece();
  for (std::uint64_t i = 0; i < changes_.size(); ++i) sum_ ^= Times(shares[i], changes_[i]);
  std::array<std::uint64_t, 1> theirs{};
  peer.Receive(AsMutableBytes(theirs));
  guard.Judge(theirs[0] == sum_, otherwise);
}

Openings::Openings(StreamIds& streams, std::uint64_t labels, bool leads)
    : Openings({streams.Next(labels), streams.Next(labels)}, leads) {}

}  // namespace duet
