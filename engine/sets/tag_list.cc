#include "engine/sets/tag_list.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <optional>

#include "engine/base/bit_stream.h"
#include "engine/base/errors.h"
#include "engine/crypto/bits.h"

namespace duet {
namespace {

using Tag = __uint128_t;

// A multiple of 8, so that the low parts' messages have no gaps between them.
constexpr std::uint64_t kTagsPerMessage = 1 << 14;
// A bucket expects at most 2 to the power of this many tags, and is sorted within a core's second cache.
constexpr std::uint32_t kBucketSizeBits = 14;

Tag LowBitsOfTag(Tag tag, std::uint32_t bits) { return tag & (~Tag{0} >> (kBlockBits - bits)); }

std::uint32_t BucketBitsOf(const TagListCode& code) {
  return std::max(code.high_bits() + 1, kBucketSizeBits + 1) - kBucketSizeBits;
}

// Room for over five deviations above the mean, and for a whole block from the last tag on. A fuller bucket grows.
std::uint64_t BytesOfBucket(const TagListCode& code) {
  const std::uint64_t mean = code.tags() >> BucketBitsOf(code);
  return (mean + mean / 32 + 256) * StrideOf(code.bits() - BucketBitsOf(code)) + sizeof(Tag);
}

// Sends the low parts as they come.
class LowPartWriter {
 public:
  LowPartWriter(Channel& peer, const TagListCode& code) : peer_(peer), code_(code) {}

  void Put(Tag tag) {
    if (!writer_) {
      message_.Reset(std::min(kTagsPerMessage, code_.tags() - done_) * code_.low_bits());
      writer_.emplace(message_);
    }
    writer_->Put(tag, std::min(64U, code_.low_bits()));
    if (code_.low_bits() > 64) writer_->Put(tag >> 64, code_.low_bits() - 64);
    ++done_;
    if (done_ % kTagsPerMessage != 0 && done_ < code_.tags()) return;
    writer_.reset();
    peer_.Send(message_.bytes());
  }

 private:
  Channel& peer_;
  const TagListCode code_;
  std::uint64_t done_ = 0;
  BitStream message_;
  std::optional<BitStream::Writer> writer_;
};

// Calls `use(tags)` for each message of the list.
void ReceiveTags(Channel& peer, const TagListCode& code, const auto& use) {
  Bits highs(code.length_of_highs());
  peer.Receive(highs.bytes());
  const std::span<const std::uint64_t> words(highs.words(), 2 * highs.blocks().size());
  std::uint64_t ones = 0;
  for (const std::uint64_t word : words) ones += std::popcount(word);
  if (ones != code.tags() || (highs.size() % 64 != 0 && words[highs.size() / 64] >> (highs.size() % 64) != 0))
    throw PeerMisbehaved("the peer sent a list of tags that is not of the agreed length");

  std::vector<Tag> tags;
  BitStream message;
  std::size_t word = 0;
  std::uint64_t unread = words[0];
  for (std::uint64_t done = 0; done < code.tags();) {
    tags.resize(std::min(kTagsPerMessage, code.tags() - done));
    message.Reset(tags.size() * code.low_bits());
    peer.Receive(message.bytes());
    BitStream::Reader reader(message);
    for (Tag& tag : tags) {
      while (unread == 0) unread = words[++word];
      tag = Tag{64 * word + std::countr_zero(unread) - done++} << code.low_bits();
      unread &= unread - 1;
      tag |= reader.Get(std::min(64U, code.low_bits()));
      if (code.low_bits() > 64) tag |= Tag{reader.Get(code.low_bits() - 64)} << 64;
    }
    use(tags);
  }
}

}  // namespace

TagListCode::TagListCode(std::uint64_t tags, std::uint32_t bits)
    : tags_(tags), bits_(bits), high_bits_(std::max<std::uint32_t>(2, std::bit_width(tags)) - 1) {}

std::uint64_t TagListCode::bytes() const {
  return Bits::BytesFor(length_of_highs()) + Bits::BytesFor(tags_ * low_bits());
}

Tag TagListCode::TagIn(const Block& hash) const { return LowBitsOfTag(Tag{hash.high} << 64 | hash.low, bits_); }

TagListWriter::TagListWriter(const TagListCode& code)
    : code_(code), rest_bits_(code.bits() - BucketBitsOf(code)), buckets_(std::size_t{1} << BucketBitsOf(code)) {
  for (Bucket& bucket : buckets_) bucket.bytes = SecretArray<std::uint8_t>(BytesOfBucket(code));
}

std::uint64_t TagListWriter::Memory(const TagListCode& code) {
  return (BytesOfBucket(code) << BucketBitsOf(code)) + Bits::BytesFor(code.length_of_highs());
}

Tag TagListWriter::Get(const Bucket& bucket, std::size_t index) const {
  Tag rest = 0;
  std::memcpy(&rest, &bucket.bytes[index * StrideOf(rest_bits_)], sizeof(rest));
  return LowBitsOfTag(rest, rest_bits_);
}

void TagListWriter::Append(Bucket& bucket, Tag rest) const {
  const std::size_t at = bucket.tags++ * StrideOf(rest_bits_);
  if (at + sizeof(rest) > bucket.bytes.size()) [[unlikely]] {
    SecretArray<std::uint8_t> larger(2 * bucket.bytes.size());
    std::copy_n(bucket.bytes.data(), at, larger.data());
    bucket.bytes = std::move(larger);
  }
  std::memcpy(&bucket.bytes[at], &rest, sizeof(rest));
}

void TagListWriter::Add(std::span<const Block> hashes) {
  for (const Block& hash : hashes) {
    const Tag tag = code_.TagIn(hash);
    Bucket& bucket = buckets_[tag >> rest_bits_];
    Append(bucket, tag);
    __builtin_prefetch(bucket.bytes.data() + std::min(bucket.bytes.size(), bucket.tags * StrideOf(rest_bits_) + 64));
  }
}

// Counting by the leading bits leaves few tags out of order, unless a peer has steered them.
void TagListWriter::Sort(Bucket& bucket) {
  constexpr std::uint32_t kFew = 32;
  const std::uint32_t leading = std::min<std::uint32_t>(rest_bits_, std::bit_width(bucket.tags) + 1);
  const std::uint32_t shift = rest_bits_ - leading;
  counts_.assign((std::size_t{1} << leading) + 1, 0);
  for (std::size_t i = 0; i < bucket.tags; ++i) ++counts_[(Get(bucket, i) >> shift) + 1];
  const bool is_even = std::ranges::max(counts_) <= kFew;
  std::partial_sum(counts_.begin(), counts_.end(), counts_.begin());
  sorted_.resize(bucket.tags);
  for (std::size_t i = 0; i < bucket.tags; ++i) {
    const Tag rest = Get(bucket, i);
    sorted_[counts_[rest >> shift]++] = rest;
  }
  if (!is_even) std::ranges::sort(sorted_);
  SortByInsertion(sorted_, 0, sorted_.size());
  bucket.tags = 0;
  for (const Tag rest : sorted_) Append(bucket, rest);
}

void TagListWriter::Send(Channel& peer, const std::function<void()>& tick) && {
  Bits highs(code_.length_of_highs());
  std::uint64_t done = 0;
  for (std::uint64_t number = 0; number < buckets_.size(); ++number) {
    Sort(buckets_[number]);
    const std::uint64_t least = number << (rest_bits_ - code_.low_bits());
    for (const Tag rest : sorted_) highs.Flip(done++ + least + (rest >> code_.low_bits()), 1);
    tick();
  }
  peer.Send(highs.bytes());
  LowPartWriter lows(peer, code_);
  for (const Bucket& bucket : buckets_) {
    for (std::size_t i = 0; i < bucket.tags; ++i) lows.Put(Get(bucket, i));
    tick();
  }
  peer.Flush();
}

TagListReader::TagListReader(const TagListCode& code, const GroupedKeys& groups, std::size_t rows)
    : code_(code), groups_(groups), records_(rows) {}

std::uint64_t TagListReader::Memory(const TagListCode& code, std::uint64_t rows) {
  return (sizeof(SortRecord) + 2) * rows + Bits::BytesFor(code.length_of_highs());
}

// By label, so that the sort starts from a random order even if the peer has steered the tags.
void TagListReader::Set(std::span<const std::uint32_t> places, const Block* hashes) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto tag = std::bit_cast<Block>(code_.TagIn(hashes[i]));
    const RowLabel label = groups_.LabelAt(places[i]);
    records_[label] = {.low = tag.low, .high = tag.high, .tie = label, .label = label};
  }
}

// A merge, each step of which passes one tag of either side. If the list is out of order, its tags that are less than
// an earlier one match nothing, whichever tags this side has.
SharedRows TagListReader::Receive(Channel& peer, const std::function<void()>& tick) && {
  const std::size_t rows = records_.size();
  SortRecords(records_, 0, rows, tick);
  SecretArray<std::uint8_t> found(rows + 1);
  std::size_t ours = 0;
  const auto step = [&](Tag theirs, std::uint64_t is_real) {
    const Tag own = records_[std::min(ours, rows - 1)].value();
    found[ours] = (own == theirs ? 1 : 0) & is_real;
    const std::uint64_t passes_ours = Times(own <= theirs ? 1 : 0, ours < rows ? 1 : 0);
    ours += passes_ours;
    return 1 - passes_ours;
  };
  std::uint64_t steps_left = rows + code_.tags();
  ReceiveTags(peer, code_, [&](std::span<const Tag> tags) {
    for (std::size_t theirs = 0; theirs < tags.size(); --steps_left) theirs += step(tags[theirs], 1);
    tick();
  });
  for (; steps_left > 0; --steps_left) step(~Tag{0}, 0);

  SecretArray<std::uint8_t> by_label(rows);
  ForEachSetRow(rows, tick, [&](std::size_t i) { by_label[records_[i].label] = found[i]; });
  records_ = SecretArray<SortRecord>(0);
  SharedRows flags = Shared(ClearRows::Zeros(1, rows));
  groups_.CopyToRows(groups_.ByPlace(by_label), *flags, 0);
  return flags;
}

}  // namespace duet
