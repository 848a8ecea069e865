// One copy of the circuit, as either side works on it.
//
// Its seed gives the offset and the labels of the garbler's input. The label for 0 of an encoded bit is a hash of its
// OT's first message, under the copy's own keys, and a correction takes the second's hash to the label for 1.
//
// A copy's body is those corrections, a hash of each of the garbler's labels in the order of their colours, the tables,
// and the colours of the results' labels for 0. When it is evaluated, the garbler sends that, but with its label in
// place of one hash of each pair.
#pragma once

#include <functional>
#include <vector>

#include "engine/backends/cut_and_choose/encoding.h"
#include "engine/crypto/short_sha.h"

namespace duet {

// What is the same in every copy.
struct Common {
  const Layout& layout;
  const Context& context;
  Encoding encoding;
  Bits public_bits;
};

// What the garbler says of a copy before it knows whether that will be opened.
struct Promise {
  Block input_hash;  // Of the colours of its input's labels for 0.
  // Of the encoded bits' labels for 0. Without it, errors in their corrections could cancel for one value of an input
  // bit.
  Digest ot_labels;
  Digest body;
};

using Seed = std::array<Block, 2>;

Digest CommitToSeed(const TaskId& task, std::uint32_t index, const Seed& seed);
Digest CommitToColours(const TaskId& task, std::uint32_t index, const Bits& colours, const Digest& salt);

// One try at an AES key can hit any input that was hashed under it, so a key serves only this many OTs: 2^12 messages.
inline constexpr std::size_t kOtsPerCopyKey = 1 << 11;
// Of one message of each OT, in whole tiles. The keys follow from the seed.
SecretArray<Block> HashOtMessages(const Block& seed, const SecretArray<Block>& messages);

// The first block's weight is 1, so that it hides the rest.
class InputHash {
 public:
  InputHash(const Layout& layout, Prg coins);
  Block operator()(const Bits& colours) const;

 private:
  std::vector<Block> weights_;
};

struct Challenge {
  Challenge(const Odds& odds, Prg coins);

  std::vector<std::uint32_t> opened;
  std::vector<std::uint32_t> evaluated;
};

struct CopySecrets {
  CopySecrets(const Layout& layout, const Seed& seed);

  // Those of the labels for 0, ^ `bits` if it has any.
  Bits Colours(const Bits& bits = Bits()) const;

  Prg prg;
  Secret<Block> offset;
  SecretArray<Block> labels;  // For 0, of the garbler's input.
};

class Copy {
 public:
  using Pass = std::function<void(MutableBytes)>;

  // `before` is the work done in the job so far.
  Copy(const Common& common, const Digest& seed_commitment, std::uint64_t before);

  // For whole tiles of OTs.
  SecretArray<Block> HashOts(const SecretArray<Block>& messages) const;
  std::array<Block, 2> HashLabel(std::uint64_t index, const Block& label);

  // Garbles with `offset`, or evaluates without. Overwrites `encoded`. Returns the colours of the results.
  Bits Run(const Block* offset, std::span<const Block> garblers, std::span<Block> encoded,
           const Pass& pass_tables) const;

  // Garbles it, and sends only pulses. Overwrites `encoded`, which are labels for 0.
  Promise Rehearse(const CopySecrets& secrets, std::span<const Block> corrections, std::span<Block> encoded,
                   const InputHash& input_hash);

 private:
  const Common& common_;
  const std::array<Block, 2> keys_;  // For the gates, and for the inputs.
  const std::uint64_t before_;
  ShortSha256 label_hash_;
};

// The garbler's labels go in pieces of this many.
inline constexpr std::size_t kLabelsPerPiece = 1024;
inline constexpr std::string_view kBodyDomain = "duet copy";

}  // namespace duet
