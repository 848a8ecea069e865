#include "engine/backends/yao/input_labels.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "engine/crypto/field.h"
#include "engine/crypto/random.h"
#include "engine/ot/transfer.h"

namespace duet {
namespace {

constexpr std::uint64_t kLabelsExpandedAtOnce = 1024;

// Takes up to `most` from the first stretch that has any left.
std::uint64_t TakeFrom(Stretches& bits, std::uint64_t most) {
  const auto stretch = std::ranges::find_if(bits, [](std::uint64_t left) { return left > 0; });
  if (stretch == bits.end()) throw InternalError("more labels were asked for than the plan has");
  const std::uint64_t taken = std::min(*stretch, most);
  *stretch -= taken;
  return taken;
}

auto Expander(Stretches bits, const Block& seed) {
  return [left = std::move(bits), prg = std::make_shared<Prg>(seed)]() mutable {
    SecretArray<Block> labels(TakeFrom(left, kLabelsExpandedAtOnce));
    prg->Fill(labels);
    return labels;
  };
}

// Hands out the supply's blocks, cut where a stretch ends.
template <typename Ots>
auto OtsByStretch(Stretches bits, const Context& context, Kind kind) {
  return [left = std::move(bits), &context, kind, rest = std::make_shared<std::optional<Ots>>()]() mutable {
    Ots ots = *rest ? *std::exchange(*rest, std::nullopt) : std::get<Ots>(context.supply.Take(kind));
    const std::uint64_t count = TakeFrom(left, ots.size());
    if (count == ots.size()) return ots;
    *rest = ots.Part(count, ots.size() - count);
    return ots.Part(0, count);
  };
}

// In a whole number of pairs of words, with zeros after the last.
SecretVector<std::uint64_t> TakeBits(LocalInputStream& local_inputs, std::size_t count) {
  SecretVector<std::uint64_t> words(2 * DivideRoundingUp(count, kBlockBits));
  local_inputs.Take(words.data(), 0, count);
  return words;
}

LabelStream ByTransfer(bool at_once, std::function<SecretArray<Block>()> transfer_block) {
  LabelStream stream(std::move(transfer_block));
  if (at_once) stream.Refill();
  return stream;
}

}  // namespace

void LabelStream::Refill() {
  block_ = SecretArray<Block>(0);
  block_ = refill_();
  used_ = 0;
}

void LabelStream::Next(std::span<Block> labels) {
  while (!labels.empty()) {
    if (used_ == block_.size()) Refill();
    const std::size_t count = std::min(labels.size(), block_.size() - used_);
    std::copy_n(block_.data() + used_, count, labels.begin());
    used_ += count;
    labels = labels.subspan(count);
  }
}

SecretArray<Block> Differences::For(std::size_t labels) const {
  SecretArray<Block> differences(free_xor_ ? 1 : labels);
  if (free_xor_) {
    differences[0] = offset_;
    return differences;
  }
  Prg(Random<Block>()).Fill(differences);
  for (Block& difference : differences) difference.low |= 1;
  return differences;
}

SecretArray<Block> Differences::Wires(SecretArray<Block> labels, const SecretArray<Block>& differences) const {
  if (free_xor_) return labels;
  SecretArray<Block> wires(2 * labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    wires[2 * i] = labels[i];
    wires[2 * i + 1] = differences[i];
  }
  return wires;
}

LabelStream GarblersOwnLabels(Stretches bits, LocalInputStream& local_inputs, const Block& seed,
                              Differences differences) {
  return LabelStream([expand = Expander(std::move(bits), seed), &local_inputs, differences]() mutable {
    SecretArray<Block> labels = expand();
    const SecretVector<std::uint64_t> own = TakeBits(local_inputs, labels.size());
    const SecretArray<Block> each = differences.For(labels.size());
    for (std::size_t i = 0, step = StepOf(each); i < labels.size(); ++i)
      labels[i] ^= Times((own[i / 64] >> (i % 64)) & 1, each[i * step]);
    return differences.Wires(std::move(labels), each);
  });
}

LabelStream GarblersLabelsAtEvaluator(Stretches bits, const Block& seed) {
  return LabelStream(Expander(std::move(bits), seed));
}

LabelStream EvaluatorsLabelsAtGarbler(Stretches bits, const Context& context, Differences differences) {
  const bool at_once = bits[0] > 0;
  return ByTransfer(at_once, [next = OtsByStretch<SenderOts>(std::move(bits), context, Kind::kOtSend), &context,
                              differences]() mutable {
    SenderOts ots = Rechoose(context.peer, next());
    const SecretArray<Block> each = differences.For(ots.zero.size());
    return differences.Wires(SendCorrelatedOts(context.peer, std::move(ots), each), each);
  });
}

LabelStream EvaluatorsOwnLabels(Stretches bits, LocalInputStream& local_inputs, const Context& context) {
  const bool at_once = bits[0] > 0;
  return ByTransfer(at_once, [next = OtsByStretch<ReceiverOts>(std::move(bits), context, Kind::kOtReceive), &context,
                              &local_inputs]() mutable {
    ReceiverOts ots = next();
    const std::size_t count = ots.choices.size();
    SecretArray<Block> choices(DivideRoundingUp(count, kBlockBits));
    std::ranges::copy(AsBytes(TakeBits(local_inputs, count)), AsMutableBytes(choices).begin());
    return ReceiveCorrelatedOts(context.peer,
                                Rechoose(context.peer, std::move(ots), Choices(std::move(choices), count)));
  });
}

}  // namespace duet
