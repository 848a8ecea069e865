#include "engine/operators/switches.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

#include "engine/base/bit_stream.h"
#include "engine/ot/pads.h"
#include "engine/values/bit_matrix.h"
#include "engine/values/bit_string.h"

namespace duet {
namespace {

// The holder sends its corrections a piece at a time, so that the router works while it does. A round trip serves a
// chunk, whose pads each side holds.
constexpr std::uint64_t kWordsPerPiece = 1 << 15;
constexpr std::uint64_t kPiecesPerChunk = 64;

std::uint64_t SwitchesPerPiece(std::uint32_t bits) {
  return std::bit_floor(std::max<std::uint64_t>(kWordsPerPiece / WordsFor(bits), 8));
}
std::uint64_t SwitchesPerChunk(std::uint32_t bits) { return kPiecesPerChunk * SwitchesPerPiece(bits); }

// Calls `work` with the words of a row, as a constant where that is the usual one.
void WithWordsOf(std::uint32_t bits, const auto& work) {
  if (bits <= 64) return work(std::integral_constant<std::size_t, 1>());
  work(static_cast<std::size_t>(WordsFor(bits)));
}

unsigned BitsInWord(std::uint32_t bits, std::size_t word) { return std::min<std::size_t>(64, bits - 64 * word); }
std::uint64_t MaskOfBit(const std::uint64_t* bits, std::uint64_t index) {
  return -(bits[index / 64] >> index % 64 & 1);
}

}  // namespace

WordRows::WordRows(std::uint32_t bits, std::uint64_t rows) : bits_(bits), words_(WordsFor(bits) * rows, 0) {}

WordRows::WordRows(std::uint32_t bits, Bytes rows, std::size_t stride) : WordRows(bits, rows.size() / stride) {
  const std::size_t words = WordsFor(bits);
  for (std::size_t row = 0, count = rows.size() / stride; row < count; ++row)
    std::memcpy(&words_[row * words], &rows[row * stride], StrideOf(bits));
}

std::uint64_t WordRows::BytesFor(std::uint32_t bits, std::uint64_t rows) { return 8 * WordsFor(bits) * rows; }

SharedRows WordRows::First(std::uint64_t rows) const {
  constexpr std::uint64_t kRowsAtOnce = 1024;
  const SharedRows result = Shared(ClearRows::Zeros(bits_, rows));
  const std::size_t lane = result->lane_bytes();
  const std::size_t stride = StrideOf(bits_);
  const std::size_t words = WordsFor(bits_);
  SecretBytes lanes(kRowsAtOnce * lane, 0);
  for (std::uint64_t first = 0; first < rows; first += kRowsAtOnce) {
    const std::uint64_t count = std::min(kRowsAtOnce, rows - first);
    for (std::uint64_t i = 0; i < count; ++i) {
      std::memcpy(&lanes[i * lane], &words_[(first + i) * words], stride);
      lanes[i * lane + stride - 1] &= 0xff >> (8 * stride - bits_);  // The pads have set the bits above the width.
    }
    result->Write({.first = first, .step = 1, .count = count}, lanes.data());
  }
  return result;
}

void SwitchNetwork::AddSwaps(const RowNetwork& network) {
  for (Layer layer : network.Layers()) {
    layer.before = std::exchange(switches_, switches_ + layer.pairs);
    stages_.push_back({layer, true});
  }
}

void SwitchNetwork::AddCopies(std::uint64_t rows) {
  if (rows < 2) return;
  stages_.push_back({{.first = 0, .stride = {}, .pairs = rows - 1, .distance = 1, .before = switches_}, false});
  switches_ += rows - 1;
}

void SwitchNetwork::Price(std::uint32_t bits, bool routes, Cost& cost) const {
  (routes ? cost.sent : cost.received) += DivideRoundingUp(switches_, 8);
  (routes ? cost.received : cost.sent) += DivideRoundingUp(switches_ * bits, 8);
  cost.flights += 2 * DivideRoundingUp(switches_, SwitchesPerChunk(bits));
  cost.Use(routes ? Kind::kOtReceive : Kind::kOtSend, switches_);
}

std::uint64_t SwitchNetwork::ScratchBytes(std::uint32_t bits) const {
  return 3 * WordRows::BytesFor(bits, std::min(switches_, SwitchesPerChunk(bits))) + switches_ / 8;
}

void SwitchNetwork::ForEachSwitch(std::uint64_t first, std::uint64_t count, const auto& visit) const {
  auto stage = std::ranges::upper_bound(stages_, first, {}, [](const Stage& each) { return each.layer.before; }) - 1;
  for (std::uint64_t place = 0; place < count; ++stage) {
    const Layer& layer = stage->layer;
    const std::uint64_t skipped = first + place - layer.before;
    const RowRun run{.first = layer.first + layer.stride.Offset(skipped),
                     .step = 1,
                     .count = std::min(count - place, layer.pairs - skipped),
                     .stride = layer.stride.After(skipped)};
    const std::uint64_t distance = layer.distance;
    const bool swaps = stage->swaps;
    ForEachStretch(run, [&](std::uint64_t done, std::uint64_t row, std::uint64_t pairs) {
      for (std::uint64_t i = 0; i < pairs; ++i) visit(place + done + i, row + i, row + i + distance, swaps);
    });
    place += run.count;
  }
}

void SwitchNetwork::RunAsRouter(const Context& context, const std::uint64_t* settings, WordRows& rows) const {
  const std::uint32_t bits = rows.bits();
  const std::uint64_t chunk = std::min(switches_, SwitchesPerChunk(bits));
  SecretArray<std::uint64_t> pads(chunk * WordsFor(bits));
  SecretArray<std::uint64_t> flips(WordsFor(chunk));
  BitStream corrections;
  for (std::uint64_t first = 0; first < switches_; first += chunk) {
    const std::uint64_t count = std::min(chunk, switches_ - first);
    AppendBits(settings, first, flips.data(), 0, count);
    context.supply.Use<ReceiverOts>(
        Kind::kOtReceive, count, [&](const ReceiverOts& ots, std::size_t item, std::uint64_t done, std::uint64_t now) {
          context.observer.CheckStop();
          PadsFrom({&ots.messages[item], now}, {context.task, context.supply.HandedOut(Kind::kOtReceive)},
                   WordsFor(bits), &pads[done * WordsFor(bits)]);
          for (std::uint64_t i = 0; i < now; ++i) flips[(done + i) / 64] ^= ots.choices[item + i] << (done + i) % 64;
        });
    context.peer.Send(AsBytes(flips).first(DivideRoundingUp(count, 8)));
    for (std::uint64_t done = 0; done < count; done += SwitchesPerPiece(bits)) {
      const std::uint64_t now = std::min(SwitchesPerPiece(bits), count - done);
      corrections.Reset(now * bits);
      context.peer.Receive(corrections.bytes());
      WithWordsOf(bits, [&](auto words) {
        BitStream::Reader theirs(corrections);
        std::uint64_t* const shares = rows.data();
        const std::uint64_t* const pad = &pads[done * words];
        ForEachSwitch(first + done, now, [&](std::uint64_t place, std::uint64_t low, std::uint64_t high, bool swaps) {
          const std::uint64_t is_set = MaskOfBit(settings, first + done + place);
          for (std::size_t word = 0; word < words; ++word) {
            std::uint64_t& a = shares[low * words + word];
            std::uint64_t& b = shares[high * words + word];
            const std::uint64_t change =
                pad[place * words + word] ^ (is_set & (theirs.GetAndMore(BitsInWord(bits, word)) ^ a ^ b));
            if (swaps) a ^= change;
            b ^= change;
          }
        });
      });
    }
  }
}

void SwitchNetwork::RunAsHolder(const Context& context, WordRows& rows) const {
  const std::uint32_t bits = rows.bits();
  const std::uint64_t chunk = std::min(switches_, SwitchesPerChunk(bits));
  SecretArray<std::uint64_t> zero_pads(chunk * WordsFor(bits));
  SecretArray<std::uint64_t> one_pads(zero_pads.size());
  SecretVector<std::uint64_t> flips(WordsFor(chunk), 0);
  BitStream corrections;
  for (std::uint64_t first = 0; first < switches_; first += chunk) {
    const std::uint64_t count = std::min(chunk, switches_ - first);
    context.supply.Use<SenderOts>(
        Kind::kOtSend, count, [&](const SenderOts& ots, std::size_t item, std::uint64_t done, std::uint64_t now) {
          context.observer.CheckStop();
          const PadPlace place{context.task, context.supply.HandedOut(Kind::kOtSend)};
          PadsFrom({&ots.zero[item], now}, place, WordsFor(bits), &zero_pads[done * WordsFor(bits)]);
          PadsFrom({&ots.one[item], now}, place, WordsFor(bits), &one_pads[done * WordsFor(bits)]);
        });
    context.peer.Receive(AsMutableBytes(flips).first(DivideRoundingUp(count, 8)));
    for (std::uint64_t done = 0; done < count; done += SwitchesPerPiece(bits)) {
      const std::uint64_t now = std::min(SwitchesPerPiece(bits), count - done);
      corrections.Reset(now * bits);
      WithWordsOf(bits, [&](auto words) {
        BitStream::Writer ours(corrections);
        std::uint64_t* const shares = rows.data();
        const std::uint64_t* const zero = &zero_pads[done * words];
        const std::uint64_t* const one = &one_pads[done * words];
        ForEachSwitch(first + done, now, [&](std::uint64_t place, std::uint64_t low, std::uint64_t high, bool swaps) {
          const std::uint64_t is_flipped = MaskOfBit(flips.data(), done + place);
          for (std::size_t word = 0; word < words; ++word) {
            std::uint64_t& a = shares[low * words + word];
            std::uint64_t& b = shares[high * words + word];
            const std::uint64_t both = zero[place * words + word] ^ one[place * words + word];
            const std::uint64_t change = zero[place * words + word] ^ (is_flipped & both);
            ours.Put(both ^ a ^ b, BitsInWord(bits, word));
            if (swaps) a ^= change;
            b ^= change;
          }
        });
      });
      context.peer.Send(corrections.bytes());
    }
    context.peer.Flush();
  }
}

std::uint64_t AppendSettings(const RowNetwork& permuter, const std::uint64_t* swaps, std::uint64_t* settings,
                             std::uint64_t at) {
  for (const Layer& layer : permuter.Layers()) {
    AppendBits(swaps, layer.before, settings, at, layer.pairs);
    at += layer.pairs;
  }
  return at;
}

}  // namespace duet
