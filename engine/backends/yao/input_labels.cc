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

auto Expander(std::uint64_t bits, const Block& seed) {
  return [left = bits, prg = std::make_shared<Prg>(seed)]() mutable {
    if (left == 0) throw InternalError("more labels were asked for than the plan has");
    SecretArray<Block> labels(std::min(left, kLabelsExpandedAtOnce));
    left -= labels.size();
    prg->Fill(labels);
    return labels;
  };
}

// In a whole number of pairs of words, with zeros after the last.
SecretVector<std::uint64_t> TakeBits(LocalInputStream& local_inputs, std::size_t count) {
  SecretVector<std::uint64_t> words(2 * DivideRoundingUp(count, kBlockBits));
  local_inputs.Take(words.data(), 0, count);
  return words;
}

LabelStream ByTransfer(std::uint64_t bits, std::function<SecretArray<Block>()> transfer_block) {
  LabelStream stream(std::move(transfer_block));
  if (bits > 0) stream.Refill();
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

LabelStream GarblersOwnLabels(LocalInputStream& local_inputs, const Block& seed, Differences differences) {
  return LabelStream([expand = Expander(local_inputs.total_bits(), seed), &local_inputs, differences]() mutable {
    SecretArray<Block> labels = expand();
    const SecretVector<std::uint64_t> bits = TakeBits(local_inputs, labels.size());
    const SecretArray<Block> each = differences.For(labels.size());
    for (std::size_t i = 0, step = StepOf(each); i < labels.size(); ++i)
      labels[i] ^= Times((bits[i / 64] >> (i % 64)) & 1, each[i * step]);
    return differences.Wires(std::move(labels), each);
  });
}

LabelStream GarblersLabelsAtEvaluator(std::uint64_t bits, const Block& seed) {
  return LabelStream(Expander(bits, seed));
}

LabelStream EvaluatorsLabelsAtGarbler(std::uint64_t bits, const Context& context, Differences differences) {
  return ByTransfer(bits, [&context, differences] {
    SenderOts ots = Rechoose(context.peer, context.supply.TakeSenderOts());
    const SecretArray<Block> each = differences.For(ots.zero.size());
    return differences.Wires(SendCorrelatedOts(context.peer, std::move(ots), each), each);
  });
}

LabelStream EvaluatorsOwnLabels(LocalInputStream& local_inputs, const Context& context) {
  return ByTransfer(local_inputs.total_bits(), [&] {
    ReceiverOts ots = context.supply.TakeReceiverOts();
    const std::size_t count = ots.choices.size();
    SecretArray<Block> choices(DivideRoundingUp(count, kBlockBits));
    std::ranges::copy(AsBytes(TakeBits(local_inputs, count)), AsMutableBytes(choices).begin());
    return ReceiveCorrelatedOts(context.peer,
                                Rechoose(context.peer, std::move(ots), Choices(std::move(choices), count)));
  });
}

}  // namespace duet
