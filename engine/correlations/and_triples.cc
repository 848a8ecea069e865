#include "engine/correlations/and_triples.h"

#include <algorithm>
#include <utility>

#include "engine/correlations/half_gate_triples.h"
#include "engine/correlations/sacrificed_triples.h"

namespace duet {
namespace {

bool IsBySacrifice(GeneratorOptions options) { return AllowsFerret(options.ot) && options.link != LinkSpeed::kFast; }

}  // namespace

AndTriples MakeAndTriples(const OtTask& task, std::size_t count) {
  return IsBySacrifice(task.options) ? MakeAndTriplesBySacrifice(task, count) : MakeAndTriplesByHalfGates(task, count);
}

ShortTriples MakeShortTriples(const OtTask& task, std::size_t count) {
  if (IsBySacrifice(task.options)) return MakeShortTriplesBySacrifice(task, count);
  const AndTriples whole = MakeAndTriplesByHalfGates(task, count);
  ShortTriples triples{SecretArray<ShortTriple>(count)};
  std::ranges::transform(whole.items, triples.items.begin(), [](const AndTriple& triple) {
    return ShortTriple{.a = LowHalf(triple.a), .b = LowHalf(triple.b), .c = LowHalf(triple.c)};
  });
  return triples;
}

BitMasks MakeBitMasks(const OtTask& task, bool owns, std::size_t count) {
  const std::size_t tiles = DivideRoundingUp(count, kBlockBits);
  CheckedOts ots = MakeAuthenticatedBits(task, owns ? 0 : tiles, owns ? tiles : 0);
  BitMasks masks{std::move(owns ? ots.received.rows : ots.sent.rows)};
  masks.items.Truncate(count);
  return masks;
}

// Ferret's rows have that form already.
CheckedOts MakeAuthenticatedBits(const OtTask& task, std::size_t sent_tiles, std::size_t received_tiles) {
  CheckedOts ots = MakeCheckedOts(task, task.task_keys.keys.authenticated(), sent_tiles, received_tiles);
  if (task.options.ot != OtSource::kFerret) PutChoicesInLowestBits(ots.sent.rows, ots.received.rows, ots.choices);
  return ots;
}

TripleCost CostOfTriples(TripleForm form, GeneratorOptions options, std::uint64_t count) {
  if (IsBySacrifice(options)) return CostOfSacrificedTriples(form, count);
  TripleCost cost = CostOfHalfGateTriples(SourceForRefills(options.ot), count);
  if (form == TripleForm::kShort) cost.memory += count * sizeof(AndTriple);
  return cost;
}

}  // namespace duet
