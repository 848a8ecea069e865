#include "engine/ot/one_of_n.h"

#include <gtest/gtest.h>
#include <sodium.h>

#include <bit>
#include <set>

#include "engine/correlations/wide_ring_triples.h"
#include "tests/support/two_parties.h"

namespace duet {
namespace {

WideKeys WideKeysOf(std::size_t side, Channel& peer, StreamIds& streams) {
  RecordingGuard guard;
  return MakeWideKeys({peer, {UncheckedKeys(side), side == 0, guard}, streams});
}

TEST(OneOfN, TheCodesHaveDistance128AtThePlotkinBound) {
  for (const auto& [bits, length] : std::vector<std::pair<unsigned, std::size_t>>{{2, 192}, {3, 224}, {4, 240}}) {
    EXPECT_EQ(CodeLength(bits), length);
    for (unsigned a = 0; a < 1U << bits; ++a) {
      EXPECT_EQ(Codeword(bits, a)[1].high >> (length - 192), 0U);
      for (unsigned b = 0; b < a; ++b) {
        int distance = 0;
        for (const std::size_t half : {0, 1}) {
          const Block differs = Codeword(bits, a).at(half) ^ Codeword(bits, b).at(half);
          distance += std::popcount(differs.low) + std::popcount(differs.high);
        }
        EXPECT_EQ(distance, 128);
      }
    }
  }
}

TEST(OneOfN, TheHashIsSha256OfTheKeyTheIndexAndTheWholeRow) {
  const auto words = Random<std::array<std::uint64_t, 7>>();
  std::array<std::uint8_t, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(digest.data(), AsBytes(words).data(), 54);
  std::uint64_t expected = 0;
  for (const std::uint8_t byte : std::span(digest).first(8)) expected = expected << 8 | byte;
  EXPECT_EQ(RowHasher({words[0], words[1]})(words[2], {Block{words[3], words[4]}, Block{words[5], words[6]}}),
            expected);
}

TEST(OneOfN, TheReceiverGetsTheMessageThatItChoseAndAllOthersDiffer) {
  constexpr std::size_t kCount = 2049;
  for (const unsigned bits : {2, 3, 4}) {
    std::vector<Choices> choices;
    while (choices.size() < bits) choices.push_back(Choices::Random(kCount));
    std::array<std::vector<std::uint64_t>, 2> messages;
    Taps taps;
    const TaskId task = NewTask();
    KeysOfSide(0);
    RunBoth(taps, [&](std::size_t side, Channel& peer) {
      StreamIds streams(task);
      const WideKeys keys = WideKeysOf(side, peer, streams);
      if (side == 1) {
        OneOfNReceiver receiver(keys, streams.Next(0), choices);
        for (Bytes piece = receiver.NextPiece(); !piece.empty(); piece = receiver.NextPiece()) {
          peer.Send(piece);
          receiver.Prepare();
          for (std::size_t i = 0; i < receiver.size(); ++i) messages[1].push_back(receiver.Messages()(i));
        }
        return;
      }
      OneOfNSender sender(keys, streams.Next(0), bits, kCount);
      for (MutableBytes piece = sender.NextPiece(); !piece.empty(); piece = sender.NextPiece()) {
        peer.Receive(piece);
        sender.Prepare();
        for (std::size_t i = 0; i < sender.size() << bits; ++i)
          messages[0].push_back(sender.Messages()(i >> bits, i % (1U << bits)));
      }
    });
    EXPECT_EQ(taps[1].sent.size(), 256 * 16 + 17 * CodeLength(bits) * 16);
    EXPECT_EQ(std::set(messages[0].begin(), messages[0].end()).size(), messages[0].size());
    for (std::size_t i = 0; i < kCount; ++i) {
      std::size_t chosen = 0;
      for (unsigned bit = 0; bit < bits; ++bit) chosen |= choices[bit][i] << bit;
      ASSERT_EQ(messages[1][i], messages[0][(i << bits) + chosen]) << bits << " " << i;
    }
  }
}

// With one choice throughout, a matrix that lacked either mask, or reused a piece's, would repeat itself.
TEST(OneOfN, TheMatrixHidesTheChoices) {
  constexpr std::size_t kCount = 4096;
  Taps taps;
  std::set<std::uint64_t> seen;
  KeysOfSide(0);
  RunBoth(taps, [&](std::size_t side, Channel& peer) {
    StreamIds streams({});
    const WideKeys keys = WideKeysOf(side, peer, streams);
    std::vector<Choices> zeros;
    while (zeros.size() < 4) zeros.emplace_back(std::vector<std::uint8_t>(kCount));
    for (int stream = 0; stream < 2 && side == 0; ++stream) {
      OneOfNReceiver receiver(keys, streams.Next(0), zeros);
      for (Bytes piece = receiver.NextPiece(); !piece.empty(); piece = receiver.NextPiece()) {
        std::vector<std::uint64_t> words(piece.size() / 8);
        std::ranges::copy(piece, AsMutableBytes(words).begin());
        seen.insert(words.begin(), words.end());
      }
    }
  });
  EXPECT_EQ(seen.size(), 2 * kCount * 240 / 64);
}

}  // namespace
}  // namespace duet
