#include "engine/correlations/mascot.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/correlations/field_macs.h"
#include "engine/correlations/ots.h"

namespace duet {
namespace {

constexpr std::size_t kProductsPerPiece = 16;
// The values that are authenticated for each triple, in this order.
enum Factor : std::uint8_t { kA, kB, kC, kSpareA, kSpareC, kFactors };
static_assert(kFactors == kValuesPerTriple);

SecretElements RandomElements(std::size_t count) {
  SecretElements elements(count);
  Prg(Random<Block>()).Fill(elements);
  return elements;
}

// Shares of the products of the two sides' sums of a, which are the OTs' choices, and of b.
SecretElements MultiplyByOts(MacChecker& checker, const CheckedOts& ots, Elements b) {
  const Field& field = checker.field();
  const Elements a = ots.choices;
  SecretElements products(a.size());
  SecretElements pads(a.size());
  field.MultiplyAdd(products, a, b);
  const auto buffer = [] { return SecretArray<Block>(kProductsPerPiece * kBlockBits); };
  std::array buffers = {buffer(), buffer(), buffer()};
  const auto piece = [&](std::size_t index, std::size_t first) {
    return std::span(buffers.at(index)).first(std::min(kProductsPerPiece, a.size() - first) * kBlockBits);
  };
  std::size_t sent = 0;
  std::size_t received = 0;
  MutableElements incoming;
  checker.peer().Stream(
      [&] {
        const MutableElements zero = piece(0, sent);
        const MutableElements one = piece(1, sent);
        const std::size_t count = zero.size() / kBlockBits;
        if (count == 0) return Bytes();
        ots.Sent(sent, zero, one);
        field.Correct(zero, one, b.subspan(sent, count));
        field.AddPowers(std::span(pads).subspan(sent, count), zero, Single(kEveryPlace));
        sent += count;
        return AsBytes(one);
      },
      [&] {
        if (const std::size_t count = incoming.size() / kBlockBits; count > 0) {
          const MutableElements sums = std::span(products).subspan(received, count);
          checker.RequireCanonical(incoming);
          field.AddPowers(sums, incoming, a.subspan(received, count));
          ots.Received(received, incoming);
          field.AddPowers(sums, incoming, Single(kEveryPlace));
          received += count;
        }
        incoming = piece(2, received);
        return AsMutableBytes(incoming);
      });
  field.Subtract(products, pads);
  return products;
}

// This side's shares of every Factor, one Factor after another.
SecretElements MultiplyAndCombine(MacChecker& checker, StreamIds& streams, GeneratorOptions options,
                                  std::size_t count) {
  const auto line = [count](auto& elements, std::size_t index) {
    return std::span(elements).subspan(index * count, count);
  };
  const std::uint32_t tau = options.tau;
  const CheckedOts ots = MakeCheckedOts({checker.peer(), checker.task_keys(), streams, options},
                                        checker.task_keys().keys.checked_ots(), tau * count, tau * count);
  const SecretArray<Block>& a = ots.choices;
  SecretElements b = RandomElements(tau * count);
  for (std::size_t h = 1; h < tau; ++h) std::ranges::copy(line(b, 0), line(b, h).begin());
  const SecretElements c = MultiplyByOts(checker, ots, b);

  const SecretElements weights = checker.Toss(2 * a.size());
  SecretElements factors(kFactors * count);
  std::ranges::copy(line(b, 0), line(factors, kB).begin());
  for (std::size_t h = 0; h < tau; ++h) {
    for (const bool spare : {false, true}) {
      const Elements weight = line(weights, spare ? tau + h : h);
      checker.field().MultiplyAdd(line(factors, spare ? kSpareA : kA), line(a, h), weight);
      checker.field().MultiplyAdd(line(factors, spare ? kSpareC : kC), line(c, h), weight);
    }
  }
  return factors;
}

std::array<Shares, 3> MakeTriples(MacChecker& checker, StreamIds& streams, GeneratorOptions options,
                                  std::size_t count) {
  const Field& field = checker.field();
  const SecretElements values = MultiplyAndCombine(checker, streams, options, count);
  InputMacs macs = Authenticate(checker, streams, options, values, values.size());
  field.Add(macs.own, macs.peers);
  std::array<Shares, kFactors> all;
  for (std::size_t first = 0; Shares & factor : all) {
    factor.values.assign(&values[first], &values[first] + count);
    factor.macs.assign(&macs.own[first], &macs.own[first] + count);
    first += count;
  }

  // With -s in place of s: r = a' + s a, and c' + s c - r b = 0.
  const SecretElements s = checker.Toss(count);
  all[kSpareA].MultiplyAdd(field, all[kA], s);
  SecretElements minus_r(count);
  field.Subtract(minus_r, checker.Open(all[kSpareA]));
  all[kSpareC].MultiplyAdd(field, all[kC], s);
  all[kSpareC].MultiplyAdd(field, all[kB], minus_r);
  checker.Note(Single({}), all[kSpareC].macs);
  return checker.Release(Unchecked(std::array{std::move(all[kA]), std::move(all[kB]), std::move(all[kC])}),
                         "a triple failed its sacrifice");
}

CheckedItems ItemByItem(std::initializer_list<Elements> lines) {
  const std::size_t count = lines.begin()->size();
  CheckedItems items{count, SecretArray<Block>(lines.size() * count)};
  for (std::size_t index = 0; const Elements line : lines) {
    for (std::size_t item = 0; item < count; ++item) items.elements[item * lines.size() + index] = line[item];
    ++index;
  }
  return items;
}

// Raises each square to the power (p - 3) / 4, which gives the inverse of a root. The squares are public.
SecretElements InverseRoots(const Field& field, Elements squares) {
  constexpr __uint128_t kExponent = (0 - __uint128_t{kPrimeOffset + 3}) / 4;
  SecretElements power(squares.size(), kFieldOne);
  const auto times = [&](Elements factor) {
    SecretElements product(power.size());
    field.MultiplyAdd(product, power, factor);
    power = std::move(product);
  };
  for (std::size_t bit = kBlockBits; bit-- > 0;) {
    times(power);
    if (((kExponent >> bit) & 1) != 0) times(squares);
  }
  return power;
}

}  // namespace

CheckedItems MakeFieldTriples(MacChecker& checker, StreamIds& streams, GeneratorOptions options, std::size_t count) {
  const auto [a, b, c] = MakeTriples(checker, streams, options, count);
  return ItemByItem({a.values, a.macs, b.values, b.macs, c.values, c.macs});
}

CheckedItems MakeRandomBits(MacChecker& checker, StreamIds& streams, GeneratorOptions options, std::size_t count) {
  constexpr Block kHalf = {0 - kPrimeOffset / 2, ~std::uint64_t{0} >> 1};
  const Field& field = checker.field();
  auto [a, b, square] = MakeTriples(checker, streams, options, count);
  Shares gap = a;
  gap.MultiplyAdd(field, b, Single(field.Negative(kFieldOne)));
  square.MultiplyAdd(field, a, checker.Open(gap));
  const SecretElements squares = checker.Release(Unchecked(checker.Open(square)), "it altered a value that it opened");

  Shares sign(count);
  sign.MultiplyAdd(field, a, InverseRoots(field, squares));
  if (checker.task_keys().leads) field.Add(sign.values, Single(kFieldOne));
  field.Add(sign.macs, Single(checker.key_share()));
  Shares bits(count);
  bits.MultiplyAdd(field, sign, Single(kHalf));
  return ItemByItem({bits.values, bits.macs});
}

CheckedItems MakeInputMasks(MacChecker& checker, StreamIds& streams, GeneratorOptions options, bool owns,
                            std::size_t count) {
  SecretElements masks(owns ? count : 0);
  const InputMacs macs = AuthenticateRandom(checker, streams, options, masks, owns ? 0 : count);
  return owns ? ItemByItem({masks, macs.own}) : ItemByItem({macs.peers});
}

std::uint64_t FieldTripleTraffic(GeneratorOptions options, std::uint64_t count) {
  const std::uint64_t tiles = options.tau * count;
  return CheckedOtTraffic(options.ot, tiles, tiles) + (tiles * kBlockBits + count) * sizeof(Block) +
         (options.extends_voles ? kFactors * count * sizeof(Block) : CopeTraffic(kFactors * count)) +
         2 * MacChecker::kTossBytes + MacChecker::kCheckBytes;
}

std::uint64_t RandomBitTraffic(GeneratorOptions options, std::uint64_t count) {
  return FieldTripleTraffic(options, count) + 2 * count * sizeof(Block) + MacChecker::kCheckBytes;
}

}  // namespace duet
