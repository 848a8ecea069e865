#include "engine/sets/oprf.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace duet {

void OprfValues::Set(const std::uint32_t* bins, const Block* fingerprints, std::span<const Block> points) {
  for (std::size_t i = 0; i < points.size(); ++i) {
    tweaks_[i] = fingerprints[i];
    tweaks_[i].high = Times(label_words_ - 1, fingerprints[i].high) ^ bins[i];
  }
  points_ = points;
  part_.reset();
}

void OprfValues::HashPart(std::uint32_t part) {
  if (std::exchange(part_, part) != part)
    HashVolePoints(hash_.KeyFor(KeyHash::Use::kOprf, part), tweaks_, points_, hashes_.data());
}

void OprfValues::CopyFirstBlocks(Block* out) {
  HashPart(0);
  for (std::size_t i = 0; i < points_.size(); ++i) out[i] = hashes_[2 * i];
}

void OprfValues::AddWord(std::uint32_t word, std::uint64_t* sums) {
  HashPart(word / kWordsPerPart);
  const Block* const blocks = &hashes_[word % kWordsPerPart / 2];
  const auto half = word % 2 == 0 ? &Block::low : &Block::high;
  for (std::size_t i = 0; i < points_.size(); ++i) sums[i] ^= blocks[2 * i].*half;
}

SecretArray<Block> FingerprintsByBin(std::span<const Block> by_place, std::span<const std::uint32_t> places,
                                     const SetSession& session) {
  SecretArray<Block> by_bin(places.size());
  ForEachSetBatchOn(session.threads, places.size(), session.tick, [&] {
    return [&, coins = Prg(Random<Block>())](std::size_t first, std::size_t count) mutable {
      coins.Fill(std::span(by_bin).subspan(first, count));
      for (std::size_t bin = first; bin < first + count; ++bin) {
        const std::uint64_t is_taken = places[bin] < by_place.size() ? 1 : 0;
        by_bin[bin] ^= Times(is_taken, by_bin[bin] ^ by_place[Times(is_taken, places[bin])]);
      }
    };
  });
  return by_bin;
}

void QueryOprf(const SetSession& session, const KeyHash& hash, std::uint32_t label_words,
               std::span<const Block> fingerprints_by_bin,
               const std::function<void(std::size_t, std::size_t, OprfValues&)>& use) {
  SecretArray<Block> macs(std::min(kLabelsPerMessage, fingerprints_by_bin.size()));
  std::array<std::uint32_t, kSetBatch> bins{};
  OprfValues values(hash, label_words);
  for (std::size_t done = 0; done < fingerprints_by_bin.size(); done += macs.size()) {
    macs.Truncate(fingerprints_by_bin.size() - done);
    const std::span<const Block> labels = fingerprints_by_bin.subspan(done, macs.size());
    ChooseVoles(session, VoleChecks::kAsTheKeysSay, label_words, labels, macs);
    ForEachSetBatch(labels.size(), session.tick, [&](std::size_t first, std::size_t count) {
      std::iota(bins.begin(), bins.end(), done + first);
      values.Set(bins.data(), &labels[first], std::span(macs).subspan(first, count));
      use(done + first, count, values);
    });
  }
  session.peer.Flush();
}

OprfKeys::OprfKeys(const SetSession& session, const BinParameters& parameters)
    : label_words_(parameters.label_words),
      voles_(session, VoleChecks::kAsTheKeysSay, label_words_),
      keys_(parameters.bins) {
  for (std::size_t done = 0; done < keys_.size(); done += kLabelsPerMessage)
    voles_.Receive(std::span(keys_).subspan(done, std::min(kLabelsPerMessage, keys_.size() - done)));
}

void OprfKeys::PointsAt(const std::uint32_t* bins, std::span<const Block> fingerprints, std::span<Block> points) const {
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = keys_[bins[i]];
  voles_.AddProducts(points, fingerprints);
}

OprfValues& OprfEvaluator::ValuesAt(const std::uint32_t* bins, std::span<const Block> fingerprints) {
  const std::span<Block> points = std::span(points_).first(fingerprints.size());
  keys_.PointsAt(bins, fingerprints, points);
  values_.Set(bins, fingerprints.data(), points);
  return values_;
}

}  // namespace duet
