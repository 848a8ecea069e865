#include "engine/backends/gmw/wide_level.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "engine/ot/pads.h"
#include "engine/values/bit_string.h"

namespace duet {
namespace {

// The lines of `pads_`: m0 ^ m1 of the OTs sent; their m0 ^ the messages received; and the pads that were made last.
enum PadLine : std::uint8_t { kBothPads, kChosenPads, kNewPads, kPadLines };
// The lines of `lines_`.
enum ScratchLine : std::uint8_t { kChoices, kFactor, kOwnShare, kFromPeer, kScratchLines };

std::uint64_t RowsPerChunk(std::uint32_t width) {
  constexpr std::uint64_t kWordsPerChunk = 1 << 12;
  return std::bit_floor(std::max(kWordsPerChunk / WordsFor(width), std::uint64_t{kBlockBits}));
}

void XorInto(std::uint64_t* to, const std::uint64_t* from, std::size_t words) {
  std::transform(to, to + words, from, to, std::bit_xor());
}

}  // namespace

void WideLevel::PackedLines::Reset(std::uint64_t bits) {
  if (words_.size() < WordsFor(bits)) {
    words_ = SecretArray<std::uint64_t>(0);
    words_ = SecretArray<std::uint64_t>(WordsFor(bits));
  }
  if (bits > 0) words_[WordsFor(bits) - 1] = 0;
  bits_ = bits;
  at_ = 0;
}

void WideLevel::PackedLines::Put(const std::uint64_t* line, std::uint64_t bits) {
  AppendBits(line, 0, words_.data(), std::exchange(at_, at_ + bits), bits);
}

void WideLevel::PackedLines::Get(std::uint64_t* line, std::uint64_t bits) {
  AppendBits(words_.data(), std::exchange(at_, at_ + bits), line, 0, bits);
}

void WideLevel::Memory::Fit(std::span<const WideAnd> wides, std::uint64_t rows) {
  string_words_ = std::max(string_words_, WordsFor((WideCost(wides).gates + wides.size()) * rows));
  for (const WideAnd& wide : wides) {
    const std::uint64_t line_words = WordsFor(std::min(rows, RowsPerChunk(wide.width)));
    chunk_words_ = std::max(chunk_words_, 64 * WordsFor(wide.width) * line_words);
  }
}

// The three strings; a chunk's pads, `sliced_` and `lines_`; and what stretching and transposing the pads takes.
std::uint64_t WideLevel::Memory::bytes() const {
  constexpr std::uint64_t kScratchBytes = 1 << 15;
  return string_words_ == 0 ? 0 : 8 * (3 * string_words_ + (kPadLines + 2) * chunk_words_) + kScratchBytes;
}

void WideLevel::ForEachChunk(const auto& visit) const {
  const std::size_t side = IndexOf(context_.party);
  for (std::span<const SlotGate> rest = gates_; const WideAnd& wide : wides_) {
    const std::uint64_t most = RowsPerChunk(wide.width);
    for (std::uint64_t first = 0; first < rows_; first += most) {
      visit(Chunk{.gates = rest.first(wide.width),
                  .first_word = first / 64,
                  .rows = std::min(most, rows_ - first),
                  .sends = wide.sends.at(side),
                  .receives = wide.sends.at(1 - side)});
    }
    rest = rest.subspan(wide.width);
  }
}

void WideLevel::TakeAsSender(const Chunk& chunk) {
  const std::size_t words = WordsFor(chunk.gates.size());
  context_.supply.Use<SenderOts>(Kind::kOtSend, chunk.rows,
                                 [&](const SenderOts& ots, std::size_t item, std::uint64_t done, std::uint64_t count) {
                                   const PadPlace place{context_.task, context_.supply.HandedOut(Kind::kOtSend)};
                                   PadsFrom({&ots.zero[item], count}, place, words, pads_[kNewPads] + done * words);
                                   PadsFrom({&ots.one[item], count}, place, words, pads_[kBothPads] + done * words);
                                 });
  for (const PadLine line : {kBothPads, kChosenPads}) XorInto(pads_[line], pads_[kNewPads], pads_.stride());
}

void WideLevel::TakeAsReceiver(const Chunk& chunk) {
  const std::size_t words = WordsFor(chunk.gates.size());
  context_.supply.Use<ReceiverOts>(
      Kind::kOtReceive, chunk.rows,
      [&](const ReceiverOts& ots, std::size_t item, std::uint64_t done, std::uint64_t count) {
        PadsFrom({&ots.messages[item], count}, {context_.task, context_.supply.HandedOut(Kind::kOtReceive)}, words,
                 pads_[kNewPads] + done * words);
        AppendBits(reinterpret_cast<const std::uint64_t*>(ots.choices.blocks().data()), item, lines_[kChoices], done,
                   count);
      });
  XorInto(pads_[kChosenPads], pads_[kNewPads], pads_.stride());
}

void WideLevel::MaskChunk(const BitMatrix& slots, const Chunk& chunk) {
  const auto width = static_cast<std::uint32_t>(chunk.gates.size());
  lines_.Shape(kScratchLines, chunk.rows);
  pads_.Shape(kPadLines, 64 * WordsFor(width) * chunk.rows);
  std::fill_n(pads_[kChosenPads], pads_.stride(), 0);
  // Taking OTs may talk to the peer, so both sides start with those that party 0 sends.
  for (const Party sender : {Party::k0, Party::k1}) {
    if (sender == context_.party && chunk.sends) TakeAsSender(chunk);
    if (sender != context_.party && chunk.receives) TakeAsReceiver(chunk);
  }
  const auto slice = [&](PadLine line) {
    sliced_.Slice(AsBytes(std::span(pads_[line], pads_.stride())), 8 * WordsFor(width), width);
  };
  const auto send_under = [&](std::uint64_t* pad, Slot slot) {
    XorInto(pad, slots[slot] + chunk.first_word, lines_.stride());
    ours_.Put(pad, chunk.rows);
  };
  if (chunk.receives) {
    kept_.Put(lines_[kChoices], chunk.rows);
    send_under(lines_[kChoices], chunk.gates[0].left);
  }
  if (chunk.sends) {
    slice(kBothPads);
    for (std::uint32_t i = 0; i < width; ++i) send_under(sliced_[i], chunk.gates[i].right);
  }
  slice(kChosenPads);
  for (std::uint32_t i = 0; i < width; ++i) kept_.Put(sliced_[i], chunk.rows);
}

// A direction that has no OT counts as one whose choice and messages are all zeros.
void WideLevel::UnmaskChunk(BitMatrix& slots, const Chunk& chunk) {
  lines_.Shape(kScratchLines, chunk.rows);
  const std::size_t words = lines_.stride();
  std::fill_n(lines_[0], kScratchLines * words, 0);
  std::uint64_t* const choices = lines_[kChoices];
  std::uint64_t* const factor = lines_[kFactor];
  std::uint64_t* const own = lines_[kOwnShare];
  std::uint64_t* const from_peer = lines_[kFromPeer];
  if (chunk.receives) kept_.Get(choices, chunk.rows);
  if (chunk.sends) theirs_.Get(factor, chunk.rows);
  XorInto(factor, slots[chunk.gates[0].left] + chunk.first_word, words);
  for (const SlotGate& gate : chunk.gates) {
    kept_.Get(own, chunk.rows);
    if (chunk.receives) theirs_.Get(from_peer, chunk.rows);
    const std::uint64_t* const x = slots[gate.right] + chunk.first_word;
    std::uint64_t* const out = slots[gate.out] + chunk.first_word;
    for (std::size_t i = 0; i < words; ++i) out[i] = own[i] ^ (factor[i] & x[i]) ^ (choices[i] & from_peer[i]);
  }
}

Bytes WideLevel::Mask(const BitMatrix& slots, std::span<const WideAnd> wides, std::span<const SlotGate> gates,
                      std::uint64_t rows) {
  wides_ = wides;
  gates_ = gates;
  rows_ = rows;
  const WideCost each(wides);
  const std::size_t side = IndexOf(context_.party);
  ours_.Reset(each.bits.at(side) * rows);
  theirs_.Reset(each.bits.at(1 - side) * rows);
  kept_.Reset((each.gates + each.ots.at(1 - side)) * rows);
  ForEachChunk([&](const Chunk& chunk) {
    context_.observer.CheckStop();
    MaskChunk(slots, chunk);
  });
  return ours_.bytes();
}

void WideLevel::Unmask(BitMatrix& slots) {
  kept_.Rewind();
  ForEachChunk([&](const Chunk& chunk) { UnmaskChunk(slots, chunk); });
}

}  // namespace duet
