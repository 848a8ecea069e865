#include <algorithm>
#include <utility>

#include "engine/backends/bound/bound_backend.h"
#include "engine/backends/cut_and_choose/output_mac.h"
#include "engine/backends/cut_and_choose/roles.h"
#include "engine/correlations/commitments.h"
#include "engine/ot/transfer.h"

namespace duet {
namespace {

SenderOts SendEncodedBits(const Layout& layout, const Context& context) {
  const std::size_t size = DivideRoundingUp(layout.encoded_bits(), kBlockBits) * kBlockBits;
  SenderOts all{SecretArray<Block>(size), SecretArray<Block>(size)};
  std::ranges::fill(all.zero, Block{});
  std::ranges::fill(all.one, Block{});
  for (std::uint64_t done = 0; done < layout.encoded_bits();) {
    const SenderOts ots =
        Rechoose(context.peer, std::get<Checked<SenderOts>>(context.supply.Take(Kind::kCheckedOtSend)).items);
    std::ranges::copy(ots.zero, &all.zero[done]);
    std::ranges::copy(ots.one, &all.one[done]);
    done += ots.zero.size();
  }
  return all;
}

// All of a copy that does not follow from its gates. It is made anew for each use.
struct GarblersCopy {
  GarblersCopy(const CopySource& source, std::uint32_t index, std::uint64_t before)
      : secrets(source.common->layout, *source.seed),
        copy(*source.common, CommitToSeed(source.common->context.task, index, *source.seed), before),
        encoded(copy.HashOts(source.ots->zero)),
        corrections(copy.HashOts(source.ots->one)) {
    for (std::size_t i = 0; i < encoded.size(); ++i) corrections[i] ^= encoded[i] ^ *secrets.offset;
  }

  CopySecrets secrets;
  Copy copy;
  SecretArray<Block> encoded;
  SecretArray<Block> corrections;
};

class CopyGarbler {
 public:
  explicit CopyGarbler(const std::vector<CopySource>& sources)
      : sources_(sources),
        layout_(sources[0].common->layout),
        context_(sources[0].common->context),
        peer_(context_.peer) {}

  Bits Run() {
    Commitments commitments(peer_, context_.supply.task_keys(), StreamIds(context_.task).Next(kJobsLabels));
    for (std::uint32_t index = 0; index < sources_.size(); ++index) {
      peer_.Send(CommitToSeed(context_.task, index, *sources_[index].seed));
      peer_.Send(CommitToColours(context_.task, index, ColoursOf(index), salts_.emplace_back(Random<Digest>())));
      context_.observer.CheckStop();
    }
    const InputHash input_hash(layout_, commitments.TossCoins());
    for (std::uint32_t index = 0; index < sources_.size(); ++index) {
      GarblersCopy made = Make(index);
      peer_.Send(AsBytes(std::array{made.copy.Rehearse(made.secrets, made.corrections, made.encoded, input_hash)}));
    }
    const Challenge challenge(layout_.odds, commitments.TossCoins());
    Open(challenge.opened);
    for (const std::uint32_t index : challenge.evaluated) {
      peer_.Send(ColoursOf(index).bytes());
      peer_.Send(salts_[index]);
    }
    for (const std::uint32_t index : challenge.evaluated) SendBody(index);
    return ReceiveOutputs();
  }

 private:
  GarblersCopy Make(std::uint32_t index) { return {sources_[index], index, made_++ * layout_.and_gates()}; }
  Bits ColoursOf(std::uint32_t index) const {
    return CopySecrets(layout_, *sources_[index].seed).Colours(*sources_[index].input);
  }

  // The evaluator's pulses are read meanwhile.
  void Open(const std::vector<std::uint32_t>& opened) {
    for (const std::uint32_t index : opened) peer_.Send(AsBytes(*sources_[index].seed));
    SecretArray<Block> corrections(0);
    std::array<std::uint8_t, 1> pulse{};
    auto next = opened.begin();
    std::uint64_t pulses = 0;
    peer_.Stream(
        [&] {
          if (next == opened.end()) return Bytes();
          corrections = GarblersCopy(sources_[*next], *next, 0).corrections;
          ++next;
          return AsBytes(corrections);
        },
        [&] {
          context_.observer.Progress((made_ + pulses / layout_.pulses()) * layout_.and_gates());
          return pulses++ < opened.size() * layout_.pulses() ? MutableBytes(pulse) : MutableBytes();
        });
    made_ += opened.size();
  }

  // With the tables, the evaluator could find a short output by trying colours against the body's hash.
  void SendBody(std::uint32_t index) {
    if (layout_.evaluators_outputs > 0) context_.observer.Releasing();
    GarblersCopy made = Make(index);
    const Block& offset = *made.secrets.offset;
    const Bits& input = *sources_[index].input;
    peer_.Send(AsBytes(made.corrections));
    std::vector<Block> piece;
    for (std::size_t i = 0; i < input.size(); ++i) {
      const Block label = made.secrets.labels[i] ^ Times(input[i], offset);
      const auto [low, high] = made.copy.HashLabel(i, label ^ offset);
      piece.insert(piece.end(), {label, low, high});
      if (piece.size() == 3 * kLabelsPerPiece || i + 1 == input.size()) peer_.Send(AsBytes(std::exchange(piece, {})));
    }
    const Bits colours =
        made.copy.Run(&offset, made.secrets.labels, made.encoded, [&](Bytes tables) { peer_.Send(tables); });
    peer_.Send(colours.bytes());
  }

  Bits ReceiveOutputs() {
    if (layout_.garblers_outputs == 0) return Bits();
    Bits returned(layout_.returned_bits());
    peer_.Receive(returned.bytes());
    std::optional<Bits> outputs = CheckAndUnpad(layout_, returned, *sources_[0].input);
    context_.supply.task_keys().guard.Judge(outputs.has_value(), "it forged an output");
    return std::move(outputs).value_or(Bits(layout_.garblers_outputs));
  }

  const std::vector<CopySource>& sources_;
  const Layout& layout_;
  const Context& context_;
  Channel& peer_;
  SecretVector<Digest> salts_;
  std::uint64_t made_ = 0;  // Copies, by either side.
};

}  // namespace

std::vector<CopySource> PrepareCopies(const Layout& layout, const Values& inputs, const Context& context) {
  const auto input = std::make_shared<Bits>(Bits::Random(layout.garblers_bits()));
  TakeFedBits(layout.plan, kGarbledBatching, inputs, OwnerOf(context.party), context, *input, layout.own_bits_at());
  std::array<Block, 1> encoding{};
  context.peer.Receive(AsMutableBytes(encoding));
  const auto common =
      std::make_shared<const Common>(Common{layout,
                                            context,
                                            {layout, encoding[0]},
                                            FedBitsOf(layout.plan, kGarbledBatching, inputs, Owner::kPublic, context)});
  const auto ots = std::make_shared<const SenderOts>(SendEncodedBits(layout, context));
  std::vector<CopySource> sources;
  while (sources.size() < layout.odds.copies) sources.push_back({Secret(Random<Seed>()), common, input, ots});
  return sources;
}

Bits GarbleCopies(const std::vector<CopySource>& sources) { return CopyGarbler(sources).Run(); }

}  // namespace duet
