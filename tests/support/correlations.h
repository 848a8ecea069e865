// Whether the two sides' blocks belong together.
#pragma once

#include <bit>

#include "engine/correlations/kinds.h"
#include "tests/support/two_parties.h"

namespace duet {

inline std::uint64_t BitAt(const SecretArray<std::uint64_t>& words, std::size_t index) {
  return (words[index / 64] >> (index % 64)) & 1;
}

inline double ShareOfOnes(Bytes bytes) {
  double ones = 0;
  for (const std::uint8_t byte : bytes) ones += std::popcount(byte);
  return ones / static_cast<double>(8 * bytes.size());
}

// By the chi-squared test on the 256 values, which uniform bytes fail about once in 10^12 tries.
inline bool LooksUniform(Bytes bytes) {
  std::array<double, 256> counts{};
  for (const std::uint8_t byte : bytes) ++counts.at(byte);
  const double expected = static_cast<double>(bytes.size()) / 256;
  double squares = 0;
  for (const double count : counts) squares += (count - expected) * (count - expected) / expected;
  return expected >= 8 && squares < 460;
}

template <typename Word>
bool AreTriples(const RingTriples<Word>& ours, const RingTriples<Word>& theirs) {
  bool all = ours.c.size() == theirs.c.size();
  for (std::size_t i = 0; all && i < ours.c.size(); ++i) {
    const auto value = [&](auto part) { return __uint128_t{(ours.*part)[i]} + (theirs.*part)[i]; };
    all = static_cast<Word>(value(&RingTriples<Word>::a) * value(&RingTriples<Word>::b) -
                            value(&RingTriples<Word>::c)) == 0;
  }
  return all;
}
bool AreTriples(const auto& /*ours*/, const auto& /*theirs*/) { return false; }

// Under the keys of KeysIn. `ours` is of that kind.
inline bool AreAuthenticated(Kind kind, const CheckedItems& ours, const CheckedItems& theirs) {
  const Field& field = FieldOf(kind >= Kind::kGf128Triples ? FieldId::kBinary : FieldId::kPrime);
  const auto plus = [&](Block a, Block b) { return field.Sum(std::array{a, b}); };
  const auto times = [&](Block a, Block b) { return field.Dot(Single(a), Single(b)); };
  const auto key_of = [&](std::size_t side) { return *KeysIn(KeyDomain::kSpdz, side).macs(field.id()).sender.delta; };
  const auto element = [](const CheckedItems& items, std::size_t item, std::size_t index) {
    const std::size_t size = items.elements.size() / items.count;
    return size > 1 ? items.elements[item * size + index] : Times(index, items.elements[item]);
  };
  const std::size_t size = std::max(ours.elements.size(), theirs.elements.size()) / ours.count;
  bool all = ours.count == theirs.count;
  for (std::size_t item = 0; all && item < ours.count; ++item) {
    const auto whole = [&](std::size_t index) {
      return plus(element(ours, item, index), element(theirs, item, index));
    };
    for (std::size_t i = 0; i < size; i += 2) all = all && times(whole(i), plus(key_of(0), key_of(1))) == whole(i + 1);
    if (size == 6) all = all && times(whole(0), whole(2)) == whole(4);
    if (kind == Kind::kFpBits) all = all && times(whole(0), whole(0)) == whole(0);
  }
  return all;
}

inline bool AreOts(const SenderOts& sender, const ReceiverOts& receiver) {
  if (sender.zero.size() != receiver.messages.size()) return false;
  for (std::size_t i = 0; i < sender.zero.size(); ++i) {
    const bool one = receiver.choices[i] == 1;
    if (receiver.messages[i] != (one ? sender.one : sender.zero)[i] || sender.zero[i] == sender.one[i]) return false;
  }
  return true;
}

inline bool AreVoles(const SenderVoles& sender, const ReceiverVoles& receiver) {
  if (sender.size() != receiver.size() || receiver.factors.size() != receiver.size()) return false;
  std::vector<Block> macs(sender.keys.begin(), sender.keys.end());
  AddScaled(macs, receiver.factors, *sender.delta);
  return std::ranges::equal(macs, receiver.macs);
}

inline bool Correlated(const Correlations& ours, const Correlations& theirs) {
  if (const auto* sender = std::get_if<SenderVoles>(&ours)) return AreVoles(*sender, std::get<ReceiverVoles>(theirs));
  if (const auto* sender = std::get_if<SenderVoles>(&theirs)) return AreVoles(*sender, std::get<ReceiverVoles>(ours));
  if (ours.index() > static_cast<std::size_t>(Kind::kBitTriples))
    return std::visit([](const auto& a, const auto& b) { return AreTriples(a, b); }, ours, theirs);
  if (std::holds_alternative<ReceiverOts>(ours))
    return std::holds_alternative<SenderOts>(theirs) && Correlated(theirs, ours);
  if (const auto* sender = std::get_if<SenderOts>(&ours)) return AreOts(*sender, std::get<ReceiverOts>(theirs));
  const auto& left = std::get<BitTriples>(ours);
  const auto& right = std::get<BitTriples>(theirs);
  if (left.count != right.count) return false;
  for (std::size_t i = 0; i < left.count; ++i) {
    const auto value = [&](auto part) { return BitAt(left.*part, i) ^ BitAt(right.*part, i); };
    if (value(&BitTriples::c) != (value(&BitTriples::a) & value(&BitTriples::b))) return false;
  }
  return true;
}

// Under the keys of KeysIn. The first is side 0's.
inline bool IsShared(const SharedBit& ours, const SharedBit& theirs) {
  const auto holds = [](std::size_t side, const Block& key, const Block& mac) {
    return BitOf(key, 0) == 0 &&
           mac ==
               (key ^ Times(BitOf(mac, 0),
                            WithLowestBit(*KeysIn(KeyDomain::kAuthenticated, side).authenticated().sender.delta, 1)));
  };
  return holds(0, ours.key, theirs.mac) && holds(1, theirs.key, ours.mac);
}

inline bool AreAndTriples(const AndTriples& ours, const AndTriples& theirs) {
  return std::ranges::equal(ours.items, theirs.items, [](const AndTriple& x, const AndTriple& y) {
    return IsShared(x.a, y.a) && IsShared(x.b, y.b) && IsShared(x.c, y.c) && IsShared(x.mask, y.mask) &&
           (x.c ^ y.c).share() == ((x.a ^ y.a).share() & (x.b ^ y.b).share());
  });
}

inline bool AreShortTriples(const ShortTriples& ours, const ShortTriples& theirs) {
  const auto holds = [](std::size_t side, std::uint64_t key, std::uint64_t mac) {
    const std::uint64_t delta = KeysIn(KeyDomain::kAuthenticated, side).authenticated().sender.delta->low | 1;
    return key % 2 == 0 && mac == (key ^ (mac % 2 * delta));
  };
  const auto is_shared = [&](const ShortBit& x, const ShortBit& y) {
    return holds(0, x.key, y.mac) && holds(1, y.key, x.mac);
  };
  return std::ranges::equal(ours.items, theirs.items, [&](const ShortTriple& x, const ShortTriple& y) {
    return is_shared(x.a, y.a) && is_shared(x.b, y.b) && is_shared(x.c, y.c) &&
           (x.c ^ y.c).share() == ((x.a ^ y.a).share() & (x.b ^ y.b).share());
  });
}

inline bool AreMasks(bool ours_are_own, const BitMasks& ours, const BitMasks& theirs) {
  return std::ranges::equal(ours.items, theirs.items, [&](const Block& x, const Block& y) {
    return ours_are_own ? IsShared({x, {}}, {{}, y}) : IsShared({{}, x}, {y, {}});
  });
}

inline bool Correlated(Kind kind, const Correlations& ours, const Correlations& theirs) {
  if (Describe(kind).domain == KeyDomain::kSemiHonest) return Correlated(ours, theirs);
  if (kind == Kind::kAuthenticatedTriples)
    return AreAndTriples(std::get<AndTriples>(ours), std::get<AndTriples>(theirs));
  if (kind == Kind::kTinyOtTriples)
    return AreShortTriples(std::get<ShortTriples>(ours), std::get<ShortTriples>(theirs));
  if (Describe(kind).domain == KeyDomain::kAuthenticated)
    return AreMasks(kind == Kind::kAuthenticatedOwnMasks, std::get<BitMasks>(ours), std::get<BitMasks>(theirs));
  if (kind == Kind::kCheckedOtReceive || kind == Kind::kCheckedVoleReceive)
    return Correlated(Describe(kind).counterpart, theirs, ours);
  if (kind == Kind::kCheckedVoleSend)
    return AreVoles(std::get<Checked<SenderVoles>>(ours).items, std::get<Checked<ReceiverVoles>>(theirs).items);
  if (kind == Kind::kCheckedOtSend)
    return AreOts(std::get<Checked<SenderOts>>(ours).items, std::get<Checked<ReceiverOts>>(theirs).items);
  return AreAuthenticated(kind, std::get<CheckedItems>(ours), std::get<CheckedItems>(theirs));
}

}  // namespace duet
