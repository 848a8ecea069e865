#include <algorithm>
#include <utility>

#include "engine/backends/bound/bound_backend.h"
#include "engine/backends/cut_and_choose/roles.h"
#include "engine/correlations/commitments.h"
#include "engine/ot/transfer.h"

namespace duet {
namespace {

class CopyEvaluator {
 public:
  CopyEvaluator(const Common& common, const Bits& input)
      : common_(common),
        layout_(common.layout),
        context_(common.context),
        peer_(context_.peer),
        guard_(context_.supply.task_keys().guard),
        choices_(common.encoding.Encode(input)),
        messages_(choices_.blocks().size() * kBlockBits),
        copies_(layout_.odds.copies) {}

  Bits Run() {
    ReceiveEncodedBits();
    Commitments commitments(peer_, context_.supply.task_keys(), StreamIds(context_.task).Next(kJobsLabels));
    for (Claims& claims : copies_) {
      peer_.Receive(claims.seed);
      peer_.Receive(claims.colours);
    }
    const InputHash input_hash(layout_, commitments.TossCoins());
    for (Claims& claims : copies_) {
      for (std::uint64_t pulses = layout_.pulses(); pulses > 0; --pulses)
        peer_.Receive(AsMutableBytes(std::array<std::uint8_t, 1>{}));
      peer_.Receive(AsMutableBytes(std::span(&claims.promise, 1)));
      context_.observer.Progress(++made_ * layout_.and_gates());
    }
    const std::vector<std::uint32_t> evaluated = ChallengeAndCheck(commitments, input_hash);
    const std::vector<Bits> colours = ReceiveColours(evaluated, input_hash);
    SecretBytes votes(layout_.result_bits());
    for (std::size_t i = 0; i < evaluated.size(); ++i) {
      const Bits results = Evaluate(evaluated[i], colours[i]);
      for (std::size_t bit = 0; bit < votes.size(); ++bit) votes[bit] += results[bit];
    }
    return Conclude(votes);
  }

 private:
  struct Claims {
    Digest seed;
    Digest colours;
    Promise promise;
  };

  void ReceiveEncodedBits() {
    std::ranges::fill(messages_, Block{});
    for (std::uint64_t done = 0; done < choices_.size();) {
      ReceiverOts ots = std::get<Checked<ReceiverOts>>(context_.supply.Take(Kind::kCheckedOtReceive)).items;
      const std::size_t count = ots.messages.size();
      SecretArray<Block> wanted(DivideRoundingUp(count, kBlockBits));
      std::ranges::copy(choices_.blocks().subspan(done / kBlockBits, wanted.size()), wanted.begin());
      std::ranges::copy(Rechoose(peer_, std::move(ots), Choices(std::move(wanted), count)).messages, &messages_[done]);
      done += count;
    }
  }

  // Returns the copies to evaluate. A garbler that could break off unnoticed would do so whenever it was about to be
  // caught.
  std::vector<std::uint32_t> ChallengeAndCheck(Commitments& commitments, const InputHash& input_hash) {
    guard_.Challenging();
    bool challenged = false;
    try {
      const Challenge challenge(layout_.odds, commitments.TossCoins([&] { challenged = true; }));
      std::vector<Seed> seeds(challenge.opened.size());
      peer_.Receive(AsMutableBytes(seeds));
      for (std::size_t i = 0; i < seeds.size(); ++i) CheckOpened(challenge.opened[i], seeds[i], input_hash);
      return challenge.evaluated;
    } catch (const Error& error) {
      if (!challenged || error.code() == Code::kCheating) throw;
      if (layout_.odds.security == Security::kCovert && !context_.observer.StoppedHere()) {
        guard_.BrokenOff();
        throw Error(Code::kBrokenOff, "{}", error.what());
      }
      guard_.Unanswered();
      throw;
    }
  }

  struct Transfer {
    SecretArray<Block> corrections;
    SecretArray<Block> labels;
  };

  // The labels are for the encoded bits' values, or with the offset for 0.
  Transfer ReceiveCorrections(const Copy& copy, const Block& offset) {
    Transfer transfer{SecretArray<Block>(choices_.size()), copy.HashOts(messages_)};
    peer_.Receive(AsMutableBytes(transfer.corrections));
    for (std::size_t i = 0; i < choices_.size(); ++i)
      transfer.labels[i] ^= Times(choices_[i], transfer.corrections[i] ^ offset);
    return transfer;
  }

  Copy NextCopy(std::uint32_t index) { return {common_, copies_[index].seed, made_++ * layout_.and_gates()}; }

  // Whether the labels pass depends on single encoded bits. The rest is judged only if they all do, so that it cannot
  // depend on a combination.
  void CheckOpened(std::uint32_t index, const Seed& seed, const InputHash& input_hash) {
    const Promise& promised = copies_[index].promise;
    guard_.Judge(CommitToSeed(context_.task, index, seed) == copies_[index].seed, "it opened a copy with another seed");
    const CopySecrets secrets(layout_, seed);
    Copy copy = NextCopy(index);
    auto [corrections, labels] = ReceiveCorrections(copy, *secrets.offset);
    const Promise found = copy.Rehearse(secrets, corrections, labels, input_hash);
    guard_.Judge(found.ot_labels == promised.ot_labels, "it spoiled an OT");
    guard_.Judge(found.input_hash == promised.input_hash && found.body == promised.body,
                 "an opened copy is not the circuit");
  }

  std::vector<Bits> ReceiveColours(const std::vector<std::uint32_t>& evaluated, const InputHash& input_hash) {
    std::vector<Bits> all;
    std::optional<Block> first_hash;
    for (const std::uint32_t index : evaluated) {
      Bits& colours = all.emplace_back(layout_.garblers_bits());
      Digest salt;
      peer_.Receive(colours.bytes());
      peer_.Receive(salt);
      guard_.Judge(CommitToColours(context_.task, index, colours, salt) == copies_[index].colours,
                   "it gave another input than it had committed to");
      const Block hash = input_hash(colours) ^ copies_[index].promise.input_hash;
      guard_.Judge(hash == first_hash.value_or(hash), "it gave different inputs to different copies");
      first_hash = hash;
    }
    return all;
  }

  // Its verdict rests on the garbler's bytes alone.
  Bits Evaluate(std::uint32_t index, const Bits& colours) {
    Copy copy = NextCopy(index);
    Hasher body(kBodyDomain);
    auto [corrections, encoded] = ReceiveCorrections(copy, {});
    body.Add(AsBytes(corrections));
    SecretArray<Block> garblers(colours.size());
    for (std::size_t first = 0; first < garblers.size(); first += kLabelsPerPiece) {
      std::vector<std::array<Block, 3>> piece(std::min(kLabelsPerPiece, garblers.size() - first));
      std::vector<std::array<Block, 2>> hashes(2 * piece.size());
      peer_.Receive(AsMutableBytes(piece));
      for (std::size_t i = 0; i < piece.size(); ++i) {
        const std::uint64_t colour = colours[first + i];
        garblers[first + i] = piece[i][0];
        hashes[2 * i + colour] = copy.HashLabel(first + i, piece[i][0]);
        hashes[2 * i + 1 - colour] = {piece[i][1], piece[i][2]};
      }
      body.Add(AsBytes(hashes));
    }
    Bits results = copy.Run(nullptr, garblers, encoded, [&](MutableBytes tables) {
      peer_.Receive(tables);
      body.Add(tables);
    });
    Bits zero_colours(results.size());
    peer_.Receive(zero_colours.bytes());
    guard_.Judge(body.Add(zero_colours.bytes()).Finish() == copies_[index].promise.body,
                 "it sent another copy than it had committed to");
    results ^= zero_colours;
    return results;
  }

  Bits Conclude(const SecretBytes& votes) {
    Bits outputs(layout_.evaluators_outputs);
    Bits returned(layout_.returned_bits());
    for (std::size_t bit = 0; bit < votes.size(); ++bit)
      (bit < outputs.size() ? outputs : returned).Put((std::uint64_t{layout_.odds.evaluated() / 2} - votes[bit]) >> 63);
    if (returned.size() > 0) context_.observer.Releasing();
    peer_.Send(returned.bytes());
    return outputs;
  }

  const Common& common_;
  const Layout& layout_;
  const Context& context_;
  Channel& peer_;
  Guard& guard_;
  const Bits choices_;
  SecretArray<Block> messages_;  // In whole tiles.
  std::vector<Claims> copies_;
  std::uint64_t made_ = 0;  // Copies, by either side.
};

}  // namespace

Bits EvaluateCopies(const Layout& layout, const Values& inputs, const Context& context) {
  const auto encoding = Random<Block>();
  context.peer.Send(AsBytes(Single(encoding)));
  const Common common{
      layout, context, {layout, encoding}, FedBitsOf(layout.plan, kGarbledBatching, inputs, Owner::kPublic, context)};
  return CopyEvaluator(common, FedBitsOf(layout.plan, kGarbledBatching, inputs, OwnerOf(context.party), context)).Run();
}

}  // namespace duet
