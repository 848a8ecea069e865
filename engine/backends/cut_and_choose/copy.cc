#include "engine/backends/cut_and_choose/copy.h"

#include <algorithm>

#include "engine/backends/cut_and_choose/output_mac.h"
#include "engine/crypto/field.h"

namespace duet {
namespace {

Block OffsetFrom(Prg& prg) {
  Block offset{};
  prg.Fill({&offset, 1});
  return WithLowestBit(offset, 1);
}

}  // namespace

// Only the garbler makes these two.
Digest CommitToSeed(const TaskId& task, std::uint32_t index, const Seed& seed) {
  return Hasher("duet garbler's seed").Add(task.digest).Add(index).Add(AsBytes(seed)).Finish();
}

Digest CommitToColours(const TaskId& task, std::uint32_t index, const Bits& colours, const Digest& salt) {
  return Hasher("duet garbler's colours").Add(task.digest).Add(index).Add(colours.bytes()).Add(salt).Finish();
}

SecretArray<Block> HashOtMessages(const Block& seed, const SecretArray<Block>& messages) {
  SecretArray<Block> hashes(messages.size());
  std::vector<Block> keys(DivideRoundingUp(messages.size(), kOtsPerCopyKey));
  Prg(seed).Fill(keys);
  for (std::size_t first = 0; first < messages.size(); first += kOtsPerCopyKey) {
    Aes().tweaked_hash(keys[first / kOtsPerCopyKey], {}, {first, 0}, &messages[first], &hashes[first],
                       std::min(kOtsPerCopyKey, messages.size() - first) / kBlockBits);
  }
  return hashes;
}

InputHash::InputHash(const Layout& layout, Prg coins) : weights_(DivideRoundingUp(layout.garblers_bits(), kBlockBits)) {
  coins.Fill(weights_);
  weights_[0] = kFieldOne;
}

Block InputHash::operator()(const Bits& colours) const {
  return FieldOf(FieldId::kBinary).Dot(colours.blocks(), weights_);
}

Challenge::Challenge(const Odds& odds, Prg coins)
    : opened(Shuffled(odds.copies, std::move(coins))), evaluated(opened.begin() + odds.opened, opened.end()) {
  opened.resize(odds.opened);
}

// The seed's second half only hides it in its commitment.
CopySecrets::CopySecrets(const Layout& layout, const Seed& seed)
    : prg(seed[0]), offset(OffsetFrom(prg)), labels(layout.garblers_bits()) {
  prg.Fill(labels);
}

Bits CopySecrets::Colours(const Bits& bits) const {
  Bits colours(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i) colours.Put(BitOf(labels[i], 0) ^ (bits.size() > 0 ? bits[i] : 0));
  return colours;
}

Copy::Copy(const Common& common, const Digest& seed_commitment, std::uint64_t before)
    : common_(common),
      keys_(Hasher("duet copy's keys").Add(common.context.task.digest).Add(seed_commitment).FinishAsBlocks()),
      before_(before),
      label_hash_(keys_[1], sizeof(std::uint64_t) + sizeof(Block)) {}

SecretArray<Block> Copy::HashOts(const SecretArray<Block>& messages) const {
  SecretArray<Block> hashes = HashOtMessages(keys_[1], messages);
  hashes.Truncate(common_.layout.encoded_bits());
  return hashes;
}

std::array<Block, 2> Copy::HashLabel(std::uint64_t index, const Block& label) {
  return label_hash_.Set(0, index).Set(sizeof(index), label).Hash();
}

Bits Copy::Run(const Block* offset, std::span<const Block> garblers, std::span<Block> encoded,
               const Pass& pass_tables) const {
  const Layout& layout = common_.layout;
  std::array inputs = {garblers.subspan(layout.own_bits_at()), common_.encoding.Decode(encoded)};
  std::uint64_t public_taken = 0;
  const auto next_inputs = [&](Owner owner, std::span<Block> wires) {
    if (owner == Owner::kPublic) {
      for (Block& wire : wires)
        wire = Times(common_.public_bits[public_taken++], offset != nullptr ? *offset : Block{});
      return;
    }
    std::span<const Block>& rest = inputs.at(owner == OwnerOf(layout.garbler) ? 0 : 1);
    std::ranges::copy(std::exchange(rest, rest.subspan(wires.size())).first(wires.size()), wires.begin());
  };
  Garbling machine(layout.plan, {layout.scheme, keys_[0], offset, next_inputs, pass_tables,
                                 [&](std::uint64_t tables) { common_.context.observer.Progress(before_ + tables); }});

  Bits colours(layout.result_bits());
  SecretVector<Block> returned;
  returned.reserve(layout.garblers_outputs);
  RunCircuits(layout.plan, kGarbledBatching, machine,
              [&](const Sink& sink, const Batch& /*batch*/, std::span<const Slot> slots) {
                const Audience audience = layout.plan.signature().outputs[sink.to].audience;
                for (const Slot slot : slots) {
                  for (const Block& label : machine.Wires(slot)) {
                    if (Includes(audience, layout.garbler)) returned.push_back(label);
                    if (Includes(audience, Other(layout.garbler))) colours.Put(BitOf(label, 0));
                  }
                }
              });
  for (const Block& label : PadAndTag(layout, machine, returned, garblers)) colours.Put(BitOf(label, 0));
  for (const Block& label : returned) colours.Put(BitOf(label, 0));
  common_.context.observer.Progress(before_ + layout.and_gates());
  return colours;
}

Promise Copy::Rehearse(const CopySecrets& secrets, std::span<const Block> corrections, std::span<Block> encoded,
                       const InputHash& input_hash) {
  Promise promise{input_hash(secrets.Colours()),
                  Hasher("duet OT labels").Add(AsBytes(keys_)).Add(AsBytes(encoded)).Finish()};
  Hasher body(kBodyDomain);
  body.Add(AsBytes(corrections));
  std::vector<std::array<Block, 2>> hashes;
  for (std::size_t i = 0; i < secrets.labels.size(); ++i) {
    const Block first = secrets.labels[i] ^ Times(BitOf(secrets.labels[i], 0), *secrets.offset);
    hashes.insert(hashes.end(), {HashLabel(i, first), HashLabel(i, first ^ *secrets.offset)});
    if (hashes.size() == 2 * kLabelsPerPiece || i + 1 == secrets.labels.size())
      body.Add(AsBytes(std::exchange(hashes, {})));
  }
  Channel& peer = common_.context.peer;
  const auto pulse = [&] {
    peer.Send(std::array<std::uint8_t, 1>{});
    peer.Flush();
  };
  std::uint64_t unsent = 0;
  const Bits colours = Run(&*secrets.offset, secrets.labels, encoded, [&](Bytes tables) {
    body.Add(tables);
    for (unsent += tables.size(); unsent >= Layout::kTableBytesPerPulse; unsent -= Layout::kTableBytesPerPulse) pulse();
  });
  pulse();
  promise.body = body.Add(colours.bytes()).Finish();
  return promise;
}

}  // namespace duet
