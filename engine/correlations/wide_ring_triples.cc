#include "engine/correlations/wide_ring_triples.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>

#include "engine/base/bit_stream.h"

namespace duet {
namespace {

// The triples on which a side plays one role.
struct TripleRun {
  std::uint64_t* a;
  std::uint64_t* b;
  std::uint64_t* c;
  std::size_t count;
};

struct DigitSetting {
  WideKeys keys;
  unsigned width;
  TripleRun sending;
  TripleRun receiving;
};

// The OTs of one group of digits in both directions, triple by triple.
class DigitOts {
 public:
  virtual ~DigitOts() = default;

  // NextOut and NextIn finish the current piece and return the next, which is empty after the last.
  virtual Bytes NextOut() = 0;
  virtual MutableBytes NextIn(BitStream& corrections) = 0;
  virtual void Correct(BitStream& corrections) = 0;
};

template <unsigned kChoiceBits>
class DigitOtsOf final : public DigitOts {
 public:
  DigitOtsOf(const DigitSetting& setting, const DigitGroup& group, std::array<StreamId, 2> streams)
      : width_(setting.width), group_(group), sending_(setting.sending), receiving_(setting.receiving) {
    const std::size_t count = sending_.count * group.shifts.size();
    while (choices_.size() < kChoiceBits) choices_.push_back(Choices::Random(count));
    sender_ = std::make_unique<OneOfNSender>(setting.keys, std::move(streams[0]), kChoiceBits, count);
    receiver_ = std::make_unique<OneOfNReceiver>(setting.keys, std::move(streams[1]), choices_);
  }

  Bytes NextOut() override {
    OneOfNReceiver& receiver = *receiver_;
    if (receiver.size() == 0) return receiver.NextPiece();
    receiver.Prepare();
    const auto message = receiver.Messages();
    ForEachTriple(receiver.size(), received_, [&](std::size_t triple, std::size_t index, Shifts shifts) {
      std::uint64_t sum = 0;
      for (const unsigned shift : shifts) sum += message(index++) << shift;
      receiving_.c[triple] += sum;
    });
    return receiver.NextPiece();
  }

  MutableBytes NextIn(BitStream& corrections) override {
    OneOfNSender& sender = *sender_;
    if (sender.size() == 0) return sender.NextPiece();
    sender.Prepare();
    ForEachTriple(sender.size(), sent_, [&](std::size_t triple, std::size_t index, Shifts shifts) {
      const auto message = sender.Messages();
      const unsigned width = width_;
      const unsigned digit_bits = group_.digit_bits;
      const std::uint64_t a = sending_.a[triple];
      const std::uint64_t b = sending_.b[triple];
      BitStream::Writer out(corrections);
      std::uint64_t sum = 0;
      for (const unsigned shift : shifts) {
        const std::uint64_t first = message(index, 0);
        for (unsigned choice = 1; choice < kChoices; ++choice) {
          const std::uint64_t product = LowBits(choice, digit_bits) * a + (choice >> digit_bits) * b;
          out.Put(first - message(index, choice) + product, width - shift);
        }
        sum += first << shift;
        ++index;
      }
      sending_.c[triple] -= sum;
    });
    return sender.NextPiece();
  }

  // The receiver reads every correction, so that no choice decides an address. The bits above the width are left to
  // hold anything.
  void Correct(BitStream& corrections) override {
    BitStream::Reader in(corrections);
    const unsigned width = width_;
    const unsigned digit_bits = group_.digit_bits;
    const Shifts shifts = group_.shifts;
    for (std::size_t triple = 0; triple < receiving_.count; ++triple) {
      std::array<std::uint64_t, kChoiceBits> planes{};
      for (unsigned bit = 0; bit < kChoiceBits; ++bit) planes[bit] = ChoicesOf(triple, choices_[bit]);
      std::uint64_t a = 0;
      std::uint64_t b = 0;
      std::uint64_t c = 0;
      for (const unsigned shift : shifts) {
        std::uint64_t chosen = 0;
        for (unsigned bit = 0; bit < kChoiceBits; ++bit)
          chosen |= (std::exchange(planes[bit], planes[bit] >> 1) & 1) << bit;
        for (unsigned choice = 1; choice < kChoices; ++choice)
          c += Times(((chosen ^ choice) - 1) >> 63, in.GetAndMore(width - shift) << shift);
        a += chosen >> digit_bits << shift;
        b += LowBits(chosen, digit_bits) << shift;
      }
      receiving_.a[triple] += a;
      receiving_.b[triple] += b;
      receiving_.c[triple] += c;
    }
  }

 private:
  static constexpr unsigned kChoices = 1U << kChoiceBits;
  using Shifts = std::span<const unsigned>;

  // Visits each triple that has OTs in a piece, with the first of those and their places. The last piece has OTs to
  // spare.
  void ForEachTriple(std::size_t size, std::size_t& done, const auto& visit) const {
    const Shifts shifts = group_.shifts;
    size = std::min(size, sending_.count * shifts.size() - done);
    for (std::size_t index = 0, triple = done / shifts.size(), digit = done % shifts.size(); index < size;
         ++triple, digit = 0) {
      const std::size_t count = std::min(shifts.size() - digit, size - index);
      visit(triple, index, shifts.subspan(digit, count));
      index += count;
    }
    done += size;
  }

  std::uint64_t ChoicesOf(std::size_t triple, const Choices& plane) const {
    const std::size_t first = triple * group_.shifts.size();
    const Bytes bytes = plane.packed().subspan(first / 8);
    __uint128_t bits = 0;
    std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof(bits)));
    return static_cast<std::uint64_t>(bits >> (first % 8));
  }

  const unsigned width_;
  const DigitGroup& group_;
  const TripleRun sending_;
  const TripleRun receiving_;
  std::vector<Choices> choices_;
  std::unique_ptr<OneOfNSender> sender_;
  std::unique_ptr<OneOfNReceiver> receiver_;
  std::size_t sent_ = 0;
  std::size_t received_ = 0;
};

std::unique_ptr<DigitOts> StartDigitOts(const DigitSetting& setting, const DigitGroup& group,
                                        std::array<StreamId, 2> streams) {
  switch (group.choice_bits) {
    case 1:
      return std::make_unique<DigitOtsOf<1>>(setting, group, std::move(streams));
    case 2:
      return std::make_unique<DigitOtsOf<2>>(setting, group, std::move(streams));
    case 3:
      return std::make_unique<DigitOtsOf<3>>(setting, group, std::move(streams));
    default:
      return std::make_unique<DigitOtsOf<kMaxChoiceBits>>(setting, group, std::move(streams));
  }
}

std::uint64_t TriplesEachWay(TripleStrategy strategy, std::uint64_t count) {
  return strategy == TripleStrategy::kOneOfPowerOfFour ? DivideRoundingUp(count, 2) : count;
}

}  // namespace

WideKeys MakeWideKeys(const OtTask& task) {
  SecretArray<Block> choices(WideKeys::kOts / kBlockBits);
  SecretArray<Block> chosen(WideKeys::kOts);
  SenderOts both = SenderOts::WithRoomFor(WideKeys::kOts);
  MakeOts({task.peer, task.task_keys, task.streams, {.ot = OtSource::kAlsz}}, choices.size(), choices,
          HashSentInto(both), HashReceivedInto(chosen));
  return {{Choices(std::move(choices), WideKeys::kOts), std::move(chosen)}, std::move(both)};
}

RingTriples<std::uint64_t> MakeWideRingTriples(const OtTask& task, unsigned width, TripleStrategy strategy,
                                               std::size_t count) {
  const bool leads = task.task_keys.leads;
  const bool in_halves = strategy == TripleStrategy::kOneOfPowerOfFour;
  const std::size_t each_way = TriplesEachWay(strategy, count);
  RingTriples<std::uint64_t> triples(in_halves ? 2 * each_way : count);
  for (auto* part : {&triples.a, &triples.b, &triples.c}) std::ranges::fill(*part, 0);
  const auto run = [&](bool is_second) {
    const std::size_t first = in_halves && is_second ? each_way : 0;
    return TripleRun{&triples.a[first], &triples.b[first], &triples.c[first], each_way};
  };
  DigitSetting setting{MakeWideKeys(task), width, run(!leads), run(leads)};
  FillPseudorandom(AsMutableBytes(std::span(setting.sending.a, each_way)));
  if (in_halves) FillPseudorandom(AsMutableBytes(std::span(setting.sending.b, each_way)));

  const std::vector<DigitGroup> groups = SplitIntoDigits(width, strategy);
  std::vector<std::unique_ptr<DigitOts>> ots;
  ots.reserve(groups.size());
  for (const DigitGroup& group : groups) ots.push_back(StartDigitOts(setting, group, task.streams.NextBothWays(leads)));
  BitStream ours;
  BitStream theirs;
  for (BitStream* stream : {&ours, &theirs}) stream->Reset(each_way * CorrectionBits(width, groups));
  const auto in_turn = [&](auto next) {
    return [&ots, next, at = std::size_t{0}]() mutable {
      auto piece = next(*ots[at]);
      while (piece.empty() && at + 1 < ots.size()) piece = next(*ots[++at]);
      return piece;
    };
  };
  task.peer.Stream(in_turn([](DigitOts& group) { return group.NextOut(); }),
                   in_turn([&](DigitOts& group) { return group.NextIn(ours); }));
  task.peer.Exchange(ours.bytes(), theirs.bytes());
  for (const auto& group : ots) group->Correct(theirs);

  for (auto* part : {&triples.a, &triples.b, &triples.c}) part->Truncate(count);
  for (std::size_t i = 0; i < count; ++i) triples.c[i] += triples.a[i] * triples.b[i];
  return triples;
}

std::uint64_t WideRingTripleTraffic(unsigned width, TripleStrategy strategy, std::uint64_t count) {
  const std::uint64_t each_way = TriplesEachWay(strategy, count);
  const std::vector<DigitGroup> groups = SplitIntoDigits(width, strategy);
  std::uint64_t blocks = WideKeys::kOts;
  for (const DigitGroup& group : groups)
    blocks += DivideRoundingUp(each_way * group.shifts.size(), kBlockBits) * CodeLength(group.choice_bits);
  return blocks * sizeof(Block) + DivideRoundingUp(each_way * CorrectionBits(width, groups), 8);
}

}  // namespace duet
