#include "engine/correlations/cope.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/crypto/aes.h"

namespace duet {
namespace {

constexpr std::size_t kValuesPerPiece = 32;

std::size_t WithHider(std::size_t count) { return count > 0 ? count + 1 : 0; }

// The generator G of cope.h under 128 seeds, for one stream.
class Expander {
 public:
  Expander(const SecretArray<Block>& seeds, const StreamId::Parameters& stream) : keys_(stream.KeysFrom(seeds)) {}

  MutableElements Runs(std::size_t first, std::size_t count) {
    Aes().expand(keys_.data(), {first, 0}, runs_.data(), count);
    return std::span(runs_).first(count * kBlockBits);
  }

 private:
  SecretArray<Block> keys_;
  SecretArray<Block> runs_{kValuesPerPiece * kBlockBits};
};

FieldVoles MultiplyByKeys(MacChecker& checker, StreamIds& streams, Elements values, std::size_t peers_count) {
  const Field& field = checker.field();
  const EpochKeys& keys = checker.task_keys().keys.macs(field.id());
  auto [for_peers, for_own] = streams.NextBothWays(checker.task_keys().leads);
  const StreamId::Parameters stream = for_own.Consume();
  Expander zero(keys.receiver.zero_seeds, stream);
  Expander one(keys.receiver.one_seeds, stream);
  Expander chosen(keys.sender.seeds, for_peers.Consume());
  FieldVoles voles{SecretElements(values.size()), SecretElements(peers_count)};
  SecretArray<Block> incoming(kValuesPerPiece * kBlockBits);
  std::size_t sent = 0;
  MutableElements awaited = std::span(voles.keys).first(0);
  checker.peer().Stream(
      [&] {
        const std::size_t count = std::min(kValuesPerPiece, values.size() - sent);
        if (count == 0) return Bytes();
        const Elements pads = zero.Runs(sent, count);
        const MutableElements message = one.Runs(sent, count);
        field.Correct(pads, message, values.subspan(sent, count));
        field.AddPowers(std::span(voles.macs).subspan(sent, count), pads, Single(kEveryPlace));
        sent += count;
        return AsBytes(message);
      },
      [&] {
        const std::size_t first = awaited.data() - voles.keys.data();
        if (!awaited.empty()) {
          checker.RequireCanonical(std::span(incoming).first(awaited.size() * kBlockBits));
          field.AddPowers(awaited, incoming, Single(*keys.sender.delta));
          field.AddPowers(awaited, chosen.Runs(first, awaited.size()), Single(kEveryPlace));
        }
        const MutableElements rest = std::span(voles.keys).subspan(first + awaited.size());
        awaited = rest.first(std::min(kValuesPerPiece, rest.size()));
        return AsMutableBytes(std::span(incoming).first(awaited.size() * kBlockBits));
      });
  // The peer's sums are the owner's plus the products.
  for (SecretElements* sums : {&voles.macs, &voles.keys}) {
    const SecretElements positive = std::exchange(*sums, SecretElements(sums->size()));
    field.Subtract(*sums, positive);
  }
  return voles;
}

}  // namespace

FieldVoles MakeVolesByCope(MacChecker& checker, StreamIds& streams, Elements values, std::size_t peers_count) {
  const Field& field = checker.field();
  SecretElements hidden(values.begin(), values.end());
  hidden.resize(WithHider(values.size()), Random<Block>());
  FieldVoles voles = MultiplyByKeys(checker, streams, hidden, WithHider(peers_count));

  const SecretElements weights = checker.Toss(std::max(voles.macs.size(), voles.keys.size()));
  const auto weigh = [&](Elements elements) { return field.Dot(elements, std::span(weights).first(elements.size())); };
  std::array<Block, 2> sums = {weigh(hidden)};
  checker.peer().Exchange(AsBytes(std::span(sums).first(hidden.empty() ? 0 : 1)),
                          AsMutableBytes(std::span(sums).last(voles.keys.empty() ? 0 : 1)));
  checker.RequireCanonical(sums);
  SecretElements gaps = {field.Negative(weigh(voles.macs)), weigh(voles.keys)};
  field.MultiplyAdd(std::span(gaps).last(1), Single(sums[1]), Single(checker.key_share()));
  if (!checker.task_keys().leads) std::swap(gaps[0], gaps[1]);
  checker.CheckZero(gaps, "it authenticated its values inconsistently, or under another key");
  voles.macs.resize(values.size());
  voles.keys.resize(peers_count);
  return voles;
}

std::uint64_t CopeTraffic(std::uint64_t count) {
  return (WithHider(count) * kBlockBits + (count > 0 ? 1 : 0)) * sizeof(Block) + MacChecker::kTossBytes +
         MacChecker::ComparisonBytes(2);
}

}  // namespace duet
