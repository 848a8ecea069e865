#include "engine/correlations/field_macs.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/correlations/voles.h"

namespace duet {
namespace {

VoleExtensions& ExtensionsOf(const MacChecker& checker) {
  return checker.task_keys().generators->voles(checker.field().id());
}

bool IsByExtension(const MacChecker& checker, GeneratorOptions options, std::size_t count, std::size_t peers_count) {
  const VoleExtensions& extensions = ExtensionsOf(checker);
  const bool has_started = (count == 0 || extensions.receiver) && (peers_count == 0 || extensions.sender);
  return options.ot == OtSource::kFerret && (options.extends_voles || has_started);
}

void StartExtensions(MacChecker& checker, StreamIds& streams, bool receives, bool sends) {
  SecretElements factors(receives ? VoleExtension::kBase : 0);
  FillPseudorandom(AsMutableBytes(factors));
  const FieldVoles base = MakeVolesByCope(checker, streams, factors, sends ? VoleExtension::kBase : 0);
  const Block matrix_key = checker.Toss(1)[0];
  const VoleArithmetic& arithmetic = ArithmeticOf(checker.field().id());
  VoleExtensions& extensions = ExtensionsOf(checker);
  if (receives) extensions.receiver.emplace(arithmetic, matrix_key, base.macs, factors);
  if (!sends) return;
  const VoleSender::Deltas deltas{.of_voles = checker.key_share(),
                                  .of_ots = *checker.task_keys().keys.checked_ots().sender.delta};
  extensions.sender.emplace(arithmetic, matrix_key, deltas, base.keys);
}

// Writes this side's `factors`.
FieldVoles TakeVoles(MacChecker& checker, StreamIds& streams, GeneratorOptions options, MutableElements factors,
                     std::size_t peers_count) {
  auto& [sender, receiver] = ExtensionsOf(checker);
  const std::array starts = {!factors.empty() && !receiver, peers_count > 0 && !sender};
  if (starts[0] || starts[1]) StartExtensions(checker, streams, starts[0], starts[1]);
  const OtTask task{.peer = checker.peer(), .task_keys = checker.task_keys(), .streams = streams, .options = options};
  const EpochKeys& keys = task.task_keys.keys.checked_ots();
  FieldVoles voles{SecretElements(factors.size()), SecretElements(peers_count)};
  for (const bool sends : {task.task_keys.leads, !task.task_keys.leads}) {
    if (sends && peers_count > 0) sender.value().Take(ExtensionTaskOf(task, keys, VoleRole::kSender), voles.keys);
    if (!sends && !factors.empty())
      receiver.value().Take(ExtensionTaskOf(task, keys, VoleRole::kReceiver), voles.macs, factors);
  }
  return voles;
}

// The owner's share of a MAC is the VOLE's MAC plus its own product, and the other's is minus the key.
InputMacs SharesOfMacs(const MacChecker& checker, Elements values, FieldVoles voles) {
  InputMacs macs{std::move(voles.macs), SecretElements(voles.keys.size())};
  checker.field().MultiplyAdd(macs.own, values, Single(checker.key_share()));
  checker.field().Subtract(macs.peers, voles.keys);
  return macs;
}

}  // namespace

InputMacs Authenticate(MacChecker& checker, StreamIds& streams, GeneratorOptions options, Elements values,
                       std::size_t peers_count) {
  if (!IsByExtension(checker, options, values.size(), peers_count))
    return SharesOfMacs(checker, values, MakeVolesByCope(checker, streams, values, peers_count));
  const Field& field = checker.field();
  SecretElements gaps(values.size());
  FieldVoles voles = TakeVoles(checker, streams, options, gaps, peers_count);
  field.Subtract(gaps, values);
  SecretElements peers_gaps(peers_count);
  checker.peer().Exchange(AsBytes(gaps), AsMutableBytes(peers_gaps));
  checker.RequireCanonical(peers_gaps);
  field.MultiplyAdd(voles.keys, peers_gaps, Single(checker.key_share()));
  return SharesOfMacs(checker, values, std::move(voles));
}

InputMacs AuthenticateRandom(MacChecker& checker, StreamIds& streams, GeneratorOptions options, MutableElements values,
                             std::size_t peers_count) {
  if (IsByExtension(checker, options, values.size(), peers_count))
    return SharesOfMacs(checker, values, TakeVoles(checker, streams, options, values, peers_count));
  FillPseudorandom(AsMutableBytes(values));
  return Authenticate(checker, streams, options, values, peers_count);
}

}  // namespace duet
