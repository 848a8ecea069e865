#include "engine/sets/halved_match.h"

#include <algorithm>

#include "engine/sets/row_words.h"
#include "engine/values/bit_matrix.h"
#include "engine/values/bit_string.h"

namespace duet {
namespace {

// The gates on every bin's tag, with a line for each bit. Gate g takes the bits g and gates + g, and an odd bit is
// left.
class TagGates {
 public:
  TagGates(const SetSession& session, const SetShape& shape)
      : session_(session),
        bins_(BinsOf(shape)),
        bits_(TagBitsOf(shape)),
        gates_(bits_ / 2),
        opened_(2 * WordsFor(bins_), 0) {
    factors_.Shape(bits_, bins_);
    results_.Shape(bits_ - gates_, bins_);
    for (std::uint32_t gate = 0; gate < gates_; ++gate) {
      session.supply.Use<BitTriples>(
          Kind::kBitTriples, bins_,
          [&](const BitTriples& block, std::size_t first, std::uint64_t bin, std::uint64_t now) {
            AppendBits(block.a.data(), first, factors_[gate], bin, now);
            AppendBits(block.b.data(), first, factors_[gates_ + gate], bin, now);
            AppendBits(block.c.data(), first, results_[gate], bin, now);
            session.tick();
          });
    }
  }

  SecretVector<std::uint64_t> TagsOfTable() {
    if (bits_ % 2 == 1) {
      FillPseudorandom(AsMutableBytes(std::span(results_[gates_], words())));
      std::copy_n(results_[gates_], words(), factors_[bits_ - 1]);
    }
    SecretVector<std::uint64_t> tags(bins_ * WordsOfRow(bits_), 0);
    factors_.Unslice(AsMutableBytes(tags), sizeof(std::uint64_t) * WordsOfRow(bits_), bits_);
    return tags;
  }

  SharedRows RunAsTable() && {
    for (std::uint32_t gate = 0; gate < gates_; ++gate) {
      for (const std::size_t half : {0, 1}) session_.peer.Receive(Opened(half));
      AddOpened(gate);
    }
    return Results();
  }

  // The querier's results are inverted, so that they equal the other side's where both bits of a pair were equal.
  SharedRows RunAsQuerier(SharedRows tags) && {
    BitMatrix lines;
    LaneBuffer lanes;
    lines.Slice(tags->Read({.first = 0, .step = 1, .count = bins_}, lanes), tags->lane_bytes(), bits_);
    tags.reset();
    for (std::uint32_t gate = 0; gate < gates_; ++gate) {
      for (const std::size_t half : {0, 1}) {
        const std::size_t line = half * gates_ + gate;
        for (std::size_t i = 0; i < words(); ++i) lines[line][i] = ~lines[line][i] ^ factors_[line][i];
        AppendBits(lines[line], 0, &opened_[half * words()], 0, bins_);
        session_.peer.Send(Opened(half));
      }
      AddOpened(gate);
      for (std::size_t i = 0; i < words(); ++i) results_[gate][i] ^= ~(opened_[i] & opened_[words() + i]);
    }
    session_.peer.Flush();
    if (bits_ % 2 == 1) std::copy_n(lines[bits_ - 1], words(), results_[gates_]);
    return Results();
  }

 private:
  std::size_t words() const { return WordsFor(bins_); }
  MutableBytes Opened(std::size_t half) {
    return AsMutableBytes(std::span(opened_).subspan(half * words())).first(DivideRoundingUp(bins_, 8));
  }

  void AddOpened(std::uint32_t gate) {
    for (std::size_t i = 0; i < words(); ++i)
      results_[gate][i] ^= (opened_[i] & factors_[gates_ + gate][i]) ^ (opened_[words() + i] & factors_[gate][i]);
    session_.tick();
  }

  SharedRows Results() {
    factors_ = {};
    const SharedRows rows = Shared(ClearRows::Zeros(bits_ - gates_, bins_));
    SecretBytes lanes(bins_ * rows->lane_bytes(), 0);
    results_.Unslice(lanes, rows->lane_bytes(), rows->width());
    rows->Write({.first = 0, .step = 1, .count = bins_}, lanes.data());
    return rows;
  }

  const SetSession& session_;
  const std::uint64_t bins_;
  const std::uint32_t bits_;
  const std::uint32_t gates_;
  BitMatrix factors_;
  BitMatrix results_;                   // They start as the triples' products.
  SecretVector<std::uint64_t> opened_;  // One gate's two operands, each under its factor.
};

}  // namespace

std::uint32_t HalvedTagBitsOf(const SetShape& shape) { return DivideRoundingUp(TagBitsOf(shape), 2); }

SetPrice PriceOfHalvedMatch(const SetShape& shape) {
  const std::uint64_t bins = BinsOf(shape);
  const std::uint64_t bits = TagBitsOf(shape);
  const std::uint64_t line = DivideRoundingUp(bins, 8);
  SetPrice price = PriceOfMatch(shape);
  price.from_querier += bits / 2 * 2 * line;
  price.flights += 1;
  price.triples = bits / 2 * bins;
  // Each side holds the triples throughout. Beside the tags, the querier slices them, and the other side chooses them.
  const std::uint64_t triples = (bits + HalvedTagBitsOf(shape)) * line;
  price.querier_memory += triples + (bits > 64 ? LaneBytes(bits) * bins : 0);
  price.table_memory += triples + sizeof(std::uint64_t) * WordsOfRow(bits) * bins;
  return price;
}

QuerierMatch HalvedMatchAsQuerier(const SetSession& session, const SetShape& shape, const ClearRows& keys) {
  TagGates gates(session, shape);
  QuerierMatch match = MatchAsQuerier(session, shape, keys);
  match.shares.tags = std::move(gates).RunAsQuerier(std::move(match.shares.tags));
  return match;
}

MatchShares HalvedMatchAsTable(const SetSession& session, const SetShape& shape, const ClearRows& keys,
                               const ClearRows* payloads) {
  TagGates gates(session, shape);
  MatchShares shares = MatchAsTable(session, shape, keys, payloads, gates.TagsOfTable());
  shares.tags = nullptr;
  shares.tags = std::move(gates).RunAsTable();
  return shares;
}

}  // namespace duet
