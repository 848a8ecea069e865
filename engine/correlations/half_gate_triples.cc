#include "engine/correlations/half_gate_triples.h"

#include <algorithm>
#include <utility>

#include "engine/correlations/commitments.h"

namespace duet {
namespace {

constexpr std::size_t kHalfGatesPerPiece = 2048;
// A triple is fetched into the cache this many triples ahead of its use.
constexpr std::size_t kFetchAhead = 24;

struct Buckets {
  // More buckets are made if those take fewer leaky triples.
  explicit Buckets(std::uint64_t wanted)
      : count(std::ranges::min({std::max(wanted, kLeastBuckets), std::max(wanted, kLeastBucketsOfFour),
                                std::max(wanted, kLeastBucketsOfThree)},
                               {}, [](std::uint64_t buckets) { return buckets * BucketSize(buckets); })),
        size(BucketSize(count)) {}

  std::uint64_t leaky() const { return count * size; }
  std::uint64_t links() const { return leaky() - count; }
  // The tiles of OTs for the leaky triples' bits, and then for the masks.
  std::uint64_t tiles() const { return DivideRoundingUp(3 * leaky() + count, kBlockBits); }

  std::uint64_t count;
  std::uint64_t size;
};

class TripleMaker {
 public:
  TripleMaker(const OtTask& task, std::size_t count)
      : peer_(task.peer),
        task_keys_(task.task_keys),
        streams_(task.streams),
        key_(task_keys_),
        buckets_(count),
        ots_(MakeAuthenticatedBits(task, buckets_.tiles(), buckets_.tiles())),
        macs_(ots_.received.rows.data()),
        keys_(ots_.sent.rows.data()),
        commitments_(peer_, task_keys_, streams_.Next(kGeneratorsLabels)) {}

  AndTriples Run() {
    SecretArray<Block> sums = Multiply();
    const Bits corrections = Correct(sums);
    Compare(std::move(sums), corrections, commitments_.TossCoins());
    return Combine(Shuffled(buckets_.leaky(), commitments_.TossCoins()), corrections);
  }

 private:
  enum Factor : std::uint8_t { kX, kY, kZ };

  SharedBit At(std::uint64_t index) const { return {macs_[index], keys_[index]}; }
  SharedBit Of(std::uint64_t triple, Factor factor) const { return At(3 * triple + factor); }
  // This side's share of the bit times D.
  Block TimesD(const SharedBit& bit) const {
    return bit.mac ^ bit.key ^ Times(bit.share(), WithLowestBit(key_.delta(), 0));
  }

  // Exchanges the half gates, and returns this side's share S of (x y ^ z) D for each leaky triple.
  SecretArray<Block> Multiply() {
    auto [sending, receiving] = streams_.NextBothWays(task_keys_.leads);
    const std::array hashes = {OtHash(sending.Consume()), OtHash(receiving.Consume())};
    SecretArray<Block> sums(buckets_.leaky());
    std::ranges::fill(sums, Block{});
    SecretVector<Block> buffer(4 * kHalfGatesPerPiece);
    const auto piece = [&](std::size_t index, std::size_t first) {
      return std::span(buffer).subspan(index * kHalfGatesPerPiece, std::min(kHalfGatesPerPiece, sums.size() - first));
    };
    std::size_t sent = 0;
    std::size_t received = 0;
    std::span<Block> incoming;
    peer_.Stream(
        [&] {
          const std::span<Block> gates = piece(0, sent);
          const std::span<Block> of_keys = piece(1, sent);
          const std::span<Block> of_macs = piece(2, sent);
          for (std::size_t i = 0; i < gates.size(); ++i) {
            const SharedBit x = Of(sent + i, kX);
            of_keys[i] = x.key;
            of_macs[i] = x.mac;
          }
          const auto hash = [&](const OtHash& of, const Block& offset, Elements in, MutableElements out) {
            of.Messages(sent / kBlockBits, offset, {in.data(), DivideRoundingUp(in.size(), kBlockBits) * kBlockBits},
                        out.data());
          };
          hash(hashes[0], key_.delta(), of_keys, gates);
          hash(hashes[0], {}, of_keys, of_keys);
          hash(hashes[1], {}, of_macs, of_macs);
          for (std::size_t i = 0; i < gates.size(); ++i, ++sent) {
            const Block y = TimesD(Of(sent, kY));
            y_shares_.Put(Of(sent, kY).share());
            gates[i] ^= of_keys[i] ^ y;
            sums[sent] ^= of_keys[i] ^ of_macs[i] ^ Times(Of(sent, kX).share(), y) ^ TimesD(Of(sent, kZ));
          }
          return AsBytes(gates);
        },
        [&] {
          for (const Block& gate : incoming) {
            sums[received] ^= Times(ChoiceAt(ots_.choices, 3 * received + kX), gate);
            ++received;
          }
          incoming = piece(3, received);
          return AsMutableBytes(incoming);
        });
    return sums;
  }

  // Returns x y ^ z for each triple.
  Bits Correct(const SecretArray<Block>& sums) {
    Bits ours(sums.size());
    for (const Block& sum : sums) ours.Put(BitOf(sum, 0));
    Bits corrections(sums.size());
    peer_.Exchange(ours.bytes(), corrections.bytes());
    corrections ^= ours;
    return corrections;
  }

  void Compare(SecretArray<Block> sums, const Bits& corrections, Prg coins) {
    const Block share_of_d = WithLowestBit(key_.delta(), task_keys_.leads ? 1 : 0);
    std::vector<Block> weights;
    Block total{};
    for (std::size_t first = 0; first < sums.size(); first += weights.size()) {
      weights.resize(std::min(kHalfGatesPerPiece, sums.size() - first));
      coins.Fill(weights);
      const std::span<Block> piece = std::span(sums).subspan(first, weights.size());
      for (std::size_t i = 0; i < piece.size(); ++i) piece[i] ^= Times(corrections[first + i], share_of_d);
      total ^= FieldOf(FieldId::kBinary).Dot(piece, weights);
    }
    const std::array<Block, 2> hash = Hasher("duet leaky triples").Add(AsBytes(Single(total))).FinishAsBlocks();
    commitments_.Compare(
        hash, [&](const SecretElements& theirs) { return std::ranges::equal(hash, theirs); },
        "an AND triple failed its check");
  }

  AndTriples Combine(const std::vector<std::uint32_t>& order, const Bits& corrections) {
    Bits ours(buckets_.links());
    for (std::size_t first = 0; first < order.size(); first += buckets_.size) {
      for (std::size_t i = first + 1; i < first + buckets_.size; ++i)
        ours.Put(y_shares_[order[first]] ^ y_shares_[order[i]]);
    }
    Bits theirs(ours.size());
    peer_.Exchange(ours.bytes(), theirs.bytes());

    Openings openings(streams_, kGeneratorsLabels, task_keys_.leads);
    AndTriples triples{SecretArray<AndTriple>(buckets_.count)};
    std::size_t next = 0;
    const auto take = [&] {
      const std::uint64_t soon = 3 * std::uint64_t{order[std::min(next + kFetchAhead, order.size() - 1)]};
      for (const Block* row : {macs_ + soon + kX, macs_ + soon + kZ, keys_ + soon + kX, keys_ + soon + kZ})
        __builtin_prefetch(row);
      const std::uint64_t leaky = order[next++];
      return AndTriple{Of(leaky, kX), Of(leaky, kY), Of(leaky, kZ) ^ key_.Constant(corrections[leaky])};
    };
    for (std::size_t bucket = 0, link = 0; bucket < buckets_.count; ++bucket) {
      AndTriple triple = take();
      for (std::size_t i = 1; i < buckets_.size; ++i, ++link) {
        const AndTriple other = take();
        const SharedBit gap = triple.b ^ other.b;
        openings.Sent(gap.mac);
        openings.Received(key_.MacFor(gap.key, theirs[link]));
        triple.a ^= other.a;
        triple.c ^= other.c ^ Times(gap.share() ^ theirs[link], other.a);
      }
      triple.mask = At(3 * buckets_.leaky() + bucket);
      triples.items[bucket] = triple;
    }
    openings.Prove(peer_);
    openings.Check(peer_, task_keys_.guard);
    return triples;
  }

  Channel& peer_;
  const TaskKeys& task_keys_;
  StreamIds& streams_;
  const BitKey key_;
  const Buckets buckets_;
  CheckedOts ots_;
  Block* const macs_;
  Block* const keys_;
  Bits y_shares_{buckets_.leaky()};
  Commitments commitments_;
};

}  // namespace

AndTriples MakeAndTriplesByHalfGates(const OtTask& task, std::size_t count) {
  AndTriples triples = TripleMaker(task, count).Run();
  triples.items.Truncate(count);
  return triples;
}

TripleCost CostOfHalfGateTriples(OtSource source, std::uint64_t count) {
  const Buckets buckets(count);
  return {.tiles = buckets.tiles(),
          .traffic = CheckedOtTraffic(source, buckets.tiles(), buckets.tiles()) + buckets.leaky() * sizeof(Block) +
                     Bits::BytesFor(buckets.leaky()) + Commitments::ComparisonBytes(2) + 2 * Commitments::kTossBytes +
                     Bits::BytesFor(buckets.links()) + MacAccumulator::kBytes,
          .memory = (2 * buckets.tiles() * kBlockBits + buckets.leaky()) * sizeof(Block) + 2 * kMiB};
}

}  // namespace duet
