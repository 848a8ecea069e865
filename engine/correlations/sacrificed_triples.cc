#include "engine/correlations/sacrificed_triples.h"

#include <array>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "engine/base/errors.h"
#include "engine/correlations/commitments.h"

namespace duet {
namespace {

// The OTs come in pieces. Three in a row are the x, the y and the z of one group of raw triples.
constexpr std::size_t kTriplesPerGroup = kTilesPerPiece * kBlockBits;
constexpr std::array kTripleParts = {&ShortTriple::a, &ShortTriple::b, &ShortTriple::c};
// A triple is fetched into the cache this many triples ahead of its use.
constexpr std::size_t kTriplesFetchedAhead = 32;

std::uint64_t GroupsOf(const SacrificeSizes& sizes) { return DivideRoundingUp(sizes.raw(), kTriplesPerGroup); }
std::uint64_t BitsToSacrifice(const SacrificeSizes& sizes) {
  return 2 * sizes.checked() * (sizes.per_sacrifice - 1) + 3 * sizes.opened();
}
std::uint64_t BitsToCombine(const SacrificeSizes& sizes) { return sizes.checked() - sizes.triples; }

// A triple's shares of x and y, and the public bit that corrects its z. These bytes stay in the cache, and the MACs
// do not, so a permutation is walked over them first.
enum NoteBit : std::uint8_t { kShareOfX, kShareOfY, kCorrection };
std::uint64_t BitOfNote(std::uint8_t note, NoteBit bit) { return (note >> bit) & 1U; }

SecretArray<std::uint8_t> InOrder(const SecretArray<std::uint8_t>& notes, std::span<const std::uint32_t> order) {
  SecretArray<std::uint8_t> ordered(order.size());
  std::ranges::transform(order, ordered.begin(), [from = notes.data()](std::uint32_t index) { return from[index]; });
  return ordered;
}

// One half of the raw triples' MACs and keys, read in some order with their corrections.
class TripleReader {
 public:
  TripleReader(const SecretArray<ShortTriple>& raw, const ShortBit& one, std::span<const std::uint32_t> order,
               const SecretArray<std::uint8_t>& ordered_notes)
      : raw_(raw.data()), one_(one), order_(order), notes_(ordered_notes.data()) {}

  [[gnu::always_inline]] ShortTriple Next() {
    const ShortTriple& soon = raw_[order_[std::min(next_ + kTriplesFetchedAhead, order_.size() - 1)]];
    __builtin_prefetch(&soon.a);
    __builtin_prefetch(&soon.c);
    ShortTriple triple = raw_[order_[next_]];
    triple.c ^= Times(BitOfNote(notes_[next_++], kCorrection), one_);
    return triple;
  }

 private:
  const ShortTriple* const raw_;
  const ShortBit one_;
  const std::span<const std::uint32_t> order_;
  const std::uint8_t* const notes_;
  std::size_t next_ = 0;
};

class SacrificeMaker {
 public:
  // Runs every step up to the last permutation.
  SacrificeMaker(const OtTask& task, TripleForm form, std::size_t count)
      : task_(task),
        key_(task.task_keys),
        sizes_(SacrificeSizes::For(count)),
        low_(GroupsOf(sizes_) * kTriplesPerGroup),
        high_(form == TripleForm::kWhole ? low_.size() : 0),
        notes_(low_.size()),
        commitments_(task.peer, task.task_keys, task.streams.Next(kGeneratorsLabels)) {
    if (task.options.ot != OtSource::kFerret) throw InternalError("triples by sacrifice take Ferret's OTs");
    Multiply();
    ChallengeToss challenge(commitments_);
    Reorder(Shuffled(sizes_.raw(), challenge.Toss()));
    Sacrifice();
    challenge.Answered();
    Reorder(Shuffled(sizes_.checked(), commitments_.TossCoins()));
  }

  // Returns the low halves, and the high ones if it has kept those.
  std::array<SecretArray<ShortTriple>, 2> Combine() {
    Bits gaps(BitsToCombine(sizes_));
    for (std::size_t first = 0; first < order_.size(); first += sizes_.per_combination) {
      for (std::size_t i = first + 1; i < first + sizes_.per_combination; ++i)
        gaps.Put(BitOfNote(notes_[first] ^ notes_[i], kShareOfY));
    }
    const Bits theirs = Exchanged(gaps);
    gaps ^= theirs;
    ShortOpenings openings(task_.task_keys, task_.streams, kGeneratorsLabels);
    std::array halves = {CombineHalf(low_, LowHalf(key_.Constant(1)), gaps,
                                     [&](const ShortBit& gap, std::size_t at) { openings.Opened(gap, theirs[at]); }),
                         CombineHalf(high_, HighHalf(key_.Constant(1)), gaps, [](const ShortBit&, std::size_t) {})};
    openings.Check(task_.peer, "it altered a share that it opened");
    return halves;
  }

 private:
  Bits Exchanged(const Bits& ours) const {
    Bits theirs(ours.size());
    task_.peer.Exchange(ours.bytes(), theirs.bytes());
    return theirs;
  }

  // Keeps one direction's rows. Returns the place of their first tile among the x, if they are of x.
  std::optional<std::size_t> Keep(const OtRows& piece, std::uint64_t ShortBit::* part) {
    const std::size_t number = piece.first / kTilesPerPiece;
    const std::size_t first = number / kTripleParts.size() * kTriplesPerGroup;
    const auto factor = kTripleParts.at(number % kTripleParts.size());
    for (ShortTriple* to = &low_[first]; const Block& row : piece.rows) to++->*factor.*part = row.low;
    if (high_.size() > 0) {
      for (ShortTriple* to = &high_[first]; const Block& row : piece.rows) to++->*factor.*part = row.high;
    }
    return factor == kTripleParts[0] ? std::optional(first / kBlockBits) : std::nullopt;
  }

  void Multiply() {
    const std::size_t tiles = low_.size() / kBlockBits;
    SecretArray<Block> choices(kTripleParts.size() * tiles);
    SecretArray<Block> pads(tiles);
    SecretArray<Block> chosen(tiles);
    Bits masked(low_.size());
    MakeOts(
        task_, task_.task_keys.keys.authenticated(), choices.size(), choices,
        [&](const OtRows& piece) {
          if (const std::optional<std::size_t> tile = Keep(piece, &ShortBit::key)) {
            piece.hash.Bits(piece.first, {}, piece.rows, &pads[*tile]);
            piece.hash.Bits(piece.first, piece.delta, piece.rows, &masked.blocks()[*tile]);
          }
        },
        [&](const OtRows& piece) {
          if (const std::optional<std::size_t> tile = Keep(piece, &ShortBit::mac))
            piece.hash.Bits(piece.first, {}, piece.rows, &chosen[*tile]);
        });
    const auto shares = [&](std::size_t tile) {
      const Block* const x = &choices[tile + tile / kTilesPerPiece * (kTripleParts.size() - 1) * kTilesPerPiece];
      return std::array{x[0], x[kTilesPerPiece], x[2 * kTilesPerPiece]};
    };
    for (std::size_t tile = 0; tile < tiles; ++tile) masked.blocks()[tile] ^= pads[tile] ^ shares(tile)[1];
    const Bits peers_y = Exchanged(masked);
    Bits corrections(low_.size());
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      const auto [x, y, z] = shares(tile);
      corrections.blocks()[tile] = (x & (y ^ peers_y.blocks()[tile])) ^ pads[tile] ^ chosen[tile] ^ z;
    }
    corrections ^= Exchanged(corrections);
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      const auto [x, y, z] = shares(tile);
      WriteNotes({x, y, corrections.blocks()[tile]}, &notes_[tile * kBlockBits]);
    }
  }

  // Bit b of note i is bit i of bits[b].
  static void WriteNotes(const std::array<Block, 3>& bits, std::uint8_t* notes) {
    for (std::size_t byte = 0; byte < sizeof(Block); ++byte) {
      std::uint64_t eight = 0;
      for (std::size_t bit = 0; bit < bits.size(); ++bit) {
        const std::uint64_t places =
            (AsBytes(bits)[bit * sizeof(Block) + byte] * 0x0101010101010101) & 0x8040201008040201;
        eight |= (((places + 0x7f7f7f7f7f7f7f7f) >> 7) & 0x0101010101010101) << bit;
      }
      std::memcpy(notes + 8 * byte, &eight, sizeof(eight));
    }
  }

  // Puts the notes and the numbers of the triples that are left in a new order.
  void Reorder(std::vector<std::uint32_t> order) {
    notes_ = InOrder(notes_, order);
    if (!order_.empty()) {
      for (std::uint32_t& index : order) index = order_[index];
    }
    order_ = std::move(order);
  }

  // Leaves the first triple of each bucket.
  void Sacrifice() {
    const std::size_t size = sizes_.per_sacrifice;
    const std::size_t in_buckets = sizes_.checked() * size;
    Bits ours(BitsToSacrifice(sizes_));
    std::uint64_t* const words = ours.words();
    std::size_t at = 0;
    for (std::size_t first = 0; first < in_buckets; first += size) {
      for (std::size_t i = first + 1; i < first + size; ++i, at += 2)
        words[at / 64] |= std::uint64_t{(notes_[first] ^ notes_[i]) & 3U} << (at % 64);
    }
    const ShortBit one = LowHalf(key_.Constant(1));
    for (std::size_t i = in_buckets; i < order_.size(); ++i) {
      ours.Flip(at++, BitOfNote(notes_[i], kShareOfX));
      ours.Flip(at++, BitOfNote(notes_[i], kShareOfY));
      ours.Flip(at++, low_[order_[i]].c.share() ^ (BitOfNote(notes_[i], kCorrection) & one.share()));
    }
    const Bits theirs = Exchanged(ours);

    ShortOpenings openings(task_.task_keys, task_.streams, kGeneratorsLabels);
    TripleReader reader(low_, one, order_, notes_);
    at = 0;
    const auto open = [&](const ShortBit& bit) {
      const std::uint64_t peers = theirs[at++];
      openings.Opened(bit, peers);
      return bit.share() ^ peers;
    };
    for (std::size_t bucket = 0; bucket < sizes_.checked(); ++bucket) {
      const ShortTriple kept = reader.Next();
      for (std::size_t i = 1; i < size; ++i) {
        const ShortTriple spent = reader.Next();
        const std::uint64_t d = open(kept.a ^ spent.a);
        const std::uint64_t e = open(kept.b ^ spent.b);
        // If this is zero, the peer's share equals this side's.
        const ShortBit error = kept.c ^ spent.c ^ Times(d, spent.b) ^ Times(e, kept.a);
        openings.Opened(error, error.share());
      }
    }
    bool are_right = true;
    for (std::size_t i = 0; i < sizes_.opened(); ++i) {
      const ShortTriple opened = reader.Next();
      const std::uint64_t x = open(opened.a);
      const std::uint64_t y = open(opened.b);
      are_right = (x & y) == open(opened.c) && are_right;
    }
    openings.Check(task_.peer, "an AND triple failed its sacrifice");
    task_.task_keys.guard.Judge(are_right, "an AND triple that was opened is wrong");

    for (std::size_t bucket = 0; bucket < sizes_.checked(); ++bucket) {
      order_[bucket] = order_[bucket * size];
      notes_[bucket] = notes_[bucket * size];
    }
  }

  // `opened` is given each y ^ y', and its place among the gaps.
  SecretArray<ShortTriple> CombineHalf(const SecretArray<ShortTriple>& half, const ShortBit& one, const Bits& gaps,
                                       const auto& opened) const {
    SecretArray<ShortTriple> triples(half.size() > 0 ? sizes_.triples : 0);
    TripleReader reader(half, one, order_, notes_);
    for (std::size_t at = 0; ShortTriple & out : triples) {
      ShortTriple triple = reader.Next();
      for (std::size_t i = 1; i < sizes_.per_combination; ++i, ++at) {
        const ShortTriple other = reader.Next();
        opened(triple.b ^ other.b, at);
        triple.a ^= other.a;
        triple.c ^= other.c ^ Times(gaps[at], other.a);
      }
      out = triple;
    }
    return triples;
  }

  const OtTask& task_;
  const BitKey key_;
  const SacrificeSizes sizes_;
  SecretArray<ShortTriple> low_;
  SecretArray<ShortTriple> high_;
  std::vector<std::uint32_t> order_;  // The raw triples that are left, by their numbers.
  SecretArray<std::uint8_t> notes_;   // In that order.
  Commitments commitments_;
};

}  // namespace

AndTriples MakeAndTriplesBySacrifice(const OtTask& task, std::size_t count) {
  const auto [low, high] = SacrificeMaker(task, TripleForm::kWhole, count).Combine();
  const std::size_t tiles = DivideRoundingUp(count, kBlockBits);
  const CheckedOts masks = MakeAuthenticatedBits(task, tiles, tiles);
  AndTriples triples{SecretArray<AndTriple>(count)};
  for (std::size_t i = 0; i < count; ++i) {
    triples.items[i] = {.a = Joined(low[i].a, high[i].a),
                        .b = Joined(low[i].b, high[i].b),
                        .c = Joined(low[i].c, high[i].c),
                        .mask = {masks.received.rows[i], masks.sent.rows[i]}};
  }
  return triples;
}

ShortTriples MakeShortTriplesBySacrifice(const OtTask& task, std::size_t count) {
  ShortTriples triples{std::move(SacrificeMaker(task, TripleForm::kShort, count).Combine()[0])};
  triples.items.Truncate(count);
  return triples;
}

TripleCost CostOfSacrificedTriples(TripleForm form, std::uint64_t count) {
  const auto sizes = SacrificeSizes::For(count);
  const std::uint64_t raw = GroupsOf(sizes) * kTriplesPerGroup;
  const bool is_whole = form == TripleForm::kWhole;
  // A raw triple has its place in two orders, its note twice, and some bits.
  constexpr std::uint64_t kBesideMacs = 8;
  return {.tiles = kTripleParts.size() * raw / kBlockBits + (is_whole ? DivideRoundingUp(count, kBlockBits) : 0),
          .traffic = 2 * Bits::BytesFor(raw) + Bits::BytesFor(BitsToSacrifice(sizes)) +
                     Bits::BytesFor(BitsToCombine(sizes)) + 2 * (Commitments::kTossBytes + ShortOpenings::kBytes),
          .memory = raw * (sizeof(ShortTriple) + kBesideMacs) +
                    (is_whole ? (raw + 3 * count) * sizeof(ShortTriple) : 0) + kMiB};
}

}  // namespace duet
