#include "engine/correlations/ots.h"

#include <algorithm>
#include <utility>

#include "engine/base/errors.h"
#include "engine/correlations/commitments.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

bool IsChecked(const OtTask& task) { return task.task_keys.keys.checks() == OtChecks::kOn; }

Extension ExtensionOf(OtSource source, Extension soft_spoken) {
  if (source == OtSource::kAuto) throw InternalError("no source of OTs was chosen");
  return source == OtSource::kAlsz ? Extension::kAlsz : soft_spoken;
}

void ExtendUnchecked(const OtTask& task, const EpochKeys& keys, std::size_t sent_tiles, std::span<Block> choices,
                     const OtVisitor& sent, const OtVisitor& received) {
  const Extension extension = ExtensionOf(task.options.ot, Extension::kSoftSpoken);
  auto [sending, receiving] = task.streams.NextBothWays(task.task_keys.leads);
  Prg(Random<Block>()).Fill(choices);
  SenderMatrix sender(keys.sender, extension, std::move(sending), sent_tiles);
  ReceiverMatrix receiver(keys.receiver, extension, std::move(receiving), choices);
  const auto step = [&](auto& matrix, const OtVisitor& visit) {
    if (matrix.tiles() > 0)
      visit({matrix.first(), matrix.Rows(), OtHash(matrix.stream(), OtHash::Form::kPlain), *keys.sender.delta});
    return matrix.NextPiece();
  };
  const auto next_out = [&] { return step(receiver, received); };
  const auto next_in = [&] { return step(sender, sent); };
  if (sent_tiles > 0 && !choices.empty()) return task.peer.Stream(next_out, next_in);
  // In one direction the matrix shares a flight with what follows it.
  for (Bytes piece = next_out(); !piece.empty(); piece = next_out()) task.peer.Send(piece);
  for (MutableBytes piece = next_in(); !piece.empty(); piece = next_in()) task.peer.Receive(piece);
}

void ExtendChecked(const OtTask& task, const EpochKeys& keys, std::size_t sent_tiles, std::span<Block> choices,
                   const OtVisitor& sent, const OtVisitor& received) {
  const CheckedOts ots = MakeCheckedOts(task, keys, sent_tiles, choices.size());
  std::ranges::copy(ots.choices, choices.begin());
  // The rows are visited in pieces, so that a visitor which reads its rows twice finds them in the cache.
  const auto visit_all = [&](const CheckedOts::Direction& direction, const OtVisitor& visit) {
    constexpr std::size_t kRows = kTilesPerPiece * kBlockBits;
    const std::span<const Block> rows = direction.rows;
    for (std::size_t at = 0; at < rows.size(); at += kRows)
      visit({at / kBlockBits, rows.subspan(at, std::min(kRows, rows.size() - at)), direction.hash, *ots.delta});
  };
  visit_all(ots.sent, sent);
  visit_all(ots.received, received);
}

Ferret::Task FerretTaskOf(const OtTask& task) {
  return {task.peer, task.streams, task.task_keys.leads, IsChecked(task) ? &task.task_keys.guard : nullptr,
          task.options.ferret};
}

void StartFerret(const OtTask& task, const Block& delta, const Block& matrix_key, std::span<Block> sent_rows,
                 std::span<Block> received_rows, std::span<const Block> choices) {
  PutChoicesInLowestBits(sent_rows, received_rows, choices);
  std::size_t at = 0;
  task.task_keys.generators->ferret().Start(
      FerretTaskOf(task), delta, matrix_key, [&](std::span<Block> sent, std::span<Block> received) {
        std::ranges::copy(sent_rows.subspan(at, sent.size()), sent.begin());
        std::ranges::copy(received_rows.subspan(at, sent.size()), received.begin());
        at += sent.size();
      });
}

void StartUncheckedFerret(const OtTask& task, const EpochKeys& keys) {
  SecretArray<Block> choices(Ferret::kFirstBaseTiles);
  SecretArray<Block> sent(choices.size() * kBlockBits);
  SecretArray<Block> received(sent.size());
  const auto ours = Random<Block>();
  Block theirs{};
  task.peer.Exchange(AsBytes(Single(ours)), AsMutableBytes(std::span(&theirs, 1)));
  ExtendUnchecked({task.peer, task.task_keys, task.streams, {.ot = OtSource::kSoftSpoken}}, keys, choices.size(),
                  choices, CopyRowsInto(sent), CopyRowsInto(received));
  StartFerret(task, *keys.sender.delta, ours ^ theirs, sent, received, choices);
}

void StartCheckedFerret(const OtTask& task, const EpochKeys& keys) {
  CheckedOts base = MakeCheckedOts({task.peer, task.task_keys, task.streams, {.ot = OtSource::kSoftSpoken}}, keys,
                                   Ferret::kFirstBaseTiles, Ferret::kFirstBaseTiles);
  Block matrix_key{};
  Commitments(task.peer, task.task_keys, task.streams.Next(kGeneratorsLabels)).TossCoins().Fill({&matrix_key, 1});
  StartFerret(task, *base.delta, matrix_key, base.sent.rows, base.received.rows, base.choices);
}

}  // namespace

void MakeOts(const OtTask& task, std::size_t sent_tiles, std::span<Block> choices, const OtVisitor& sent,
             const OtVisitor& received) {
  MakeOts(task, task.task_keys.keys.semi_honest(), sent_tiles, choices, sent, received);
}

void MakeOts(const OtTask& task, const EpochKeys& keys, std::size_t sent_tiles, std::span<Block> choices,
             const OtVisitor& sent, const OtVisitor& received) {
  if (task.options.ot != OtSource::kFerret)
    return (IsChecked(task) ? ExtendChecked : ExtendUnchecked)(task, keys, sent_tiles, choices, sent, received);
  Ferret& ferret = task.task_keys.generators->ferret();
  if (!ferret.has_started()) (IsChecked(task) ? StartCheckedFerret : StartUncheckedFerret)(task, keys);
  auto [sending, receiving] = task.streams.NextBothWays(task.task_keys.leads);
  const OtHash::Form form = IsChecked(task) ? OtHash::Form::kTweaked : OtHash::Form::kPlain;
  const std::array hashes = {OtHash(sending.Consume(), form), OtHash(receiving.Consume(), form)};
  SecretArray<Block> ours(sent_tiles > 0 ? kTilesPerPiece * kBlockBits : 0);
  SecretArray<Block> theirs(choices.empty() ? 0 : kTilesPerPiece * kBlockBits);
  for (std::size_t first = 0, end = std::max(sent_tiles, choices.size()); first < end; first += kTilesPerPiece) {
    for (SecretArray<Block>* rows : {&ours, &theirs}) rows->Truncate((end - first) * kBlockBits);
    ferret.Take(FerretTaskOf(task), ours, theirs);
    if (sent_tiles > 0) sent({first, ours, hashes[0], ferret.delta()});
    if (choices.empty()) continue;
    OtKernels().lowest_bits(theirs.data(), &choices[first], theirs.size() / kBlockBits);
    received({first, theirs, hashes[1], ferret.delta()});
  }
}

CheckedOts MakeCheckedOts(const OtTask& task, const EpochKeys& keys, std::size_t sent_tiles,
                          std::size_t received_tiles) {
  if (!IsChecked(task)) throw InternalError("checked OTs were asked of unchecked keys");
  if (task.options.ot != OtSource::kFerret) {
    return ExtendWithChecks(task.peer, keys, ExtensionOf(task.options.ot, Extension::kSoftSpokenWithTreeCheck),
                            task.streams.NextBothWays(task.task_keys.leads), sent_tiles, received_tiles,
                            task.task_keys.guard);
  }
  Ferret& ferret = task.task_keys.generators->ferret();
  if (!ferret.has_started()) StartCheckedFerret(task, keys);
  auto [sending, receiving] = task.streams.NextBothWays(task.task_keys.leads);
  const std::size_t count = std::max(sent_tiles, received_tiles) * kBlockBits;
  CheckedOts ots{Secret(ferret.delta()),
                 {SecretArray<Block>(sent_tiles * kBlockBits), OtHash(sending.Consume())},
                 {SecretArray<Block>(received_tiles * kBlockBits), OtHash(receiving.Consume())},
                 SecretArray<Block>(received_tiles)};
  for (std::size_t first = 0; first < count; first += kTilesPerPiece * kBlockBits) {
    const std::size_t now = std::min(kTilesPerPiece * kBlockBits, count - first);
    ferret.Take(FerretTaskOf(task), PartOfRows(ots.sent.rows, first, now), PartOfRows(ots.received.rows, first, now));
    if (received_tiles > 0)
      OtKernels().lowest_bits(&ots.received.rows[first], &ots.choices[first / kBlockBits], now / kBlockBits);
  }
  return ots;
}

OtVisitor CopyRowsInto(std::span<Block> all) {
  return [all](const OtRows& piece) { std::ranges::copy(piece.rows, &all[piece.first * kBlockBits]); };
}

OtVisitor HashSentInto(SenderOts& ots) {
  return [&ots](const OtRows& piece) {
    piece.hash.Messages(piece.first, {}, piece.rows, &ots.zero[piece.first * kBlockBits]);
    piece.hash.Messages(piece.first, piece.delta, piece.rows, &ots.one[piece.first * kBlockBits]);
  };
}

OtVisitor HashReceivedInto(SecretArray<Block>& messages) {
  return [&messages](const OtRows& piece) {
    piece.hash.Messages(piece.first, {}, piece.rows, &messages[piece.first * kBlockBits]);
  };
}

SenderOts MakeSenderOts(const OtTask& task, std::size_t count) {
  SenderOts ots = SenderOts::WithRoomFor(count);
  MakeOts(task, DivideRoundingUp(count, kBlockBits), {}, HashSentInto(ots), nullptr);
  return ots;
}

ReceiverOts MakeReceiverOts(const OtTask& task, std::size_t count) {
  SecretArray<Block> choices(DivideRoundingUp(count, kBlockBits));
  SecretArray<Block> messages = InWholeTiles(count);
  MakeOts(task, 0, choices, nullptr, HashReceivedInto(messages));
  return {Choices(std::move(choices), count), std::move(messages)};
}

SenderOts MakeCheckedSenderOts(const OtTask& task, const EpochKeys& keys, std::size_t count) {
  const std::size_t tiles = DivideRoundingUp(count, kBlockBits);
  SenderOts ots = SenderOts::WithRoomFor(count);
  MakeCheckedOts(task, keys, tiles, 0)
      .Sent(0, {ots.zero.data(), tiles * kBlockBits}, {ots.one.data(), tiles * kBlockBits});
  return ots;
}

ReceiverOts MakeCheckedReceiverOts(const OtTask& task, const EpochKeys& keys, std::size_t count) {
  CheckedOts ots = MakeCheckedOts(task, keys, 0, DivideRoundingUp(count, kBlockBits));
  ots.Received(0, ots.received.rows);
  ots.received.rows.Truncate(count);
  return {Choices(std::move(ots.choices), count), std::move(ots.received.rows)};
}

std::uint64_t OtTraffic(GeneratorOptions options, std::uint64_t sent_tiles, std::uint64_t received_tiles) {
  if (options.checks == OtChecks::kOn) return CheckedOtTraffic(options.ot, sent_tiles, received_tiles);
  if (options.ot == OtSource::kFerret) return 0;
  return MatrixPieces::Traffic(ExtensionOf(options.ot, Extension::kSoftSpoken), received_tiles);
}

std::uint64_t CheckedOtTraffic(OtSource source, std::uint64_t sent_tiles, std::uint64_t received_tiles) {
  if (source == OtSource::kFerret) return 0;
  return CheckedExtensionTraffic(ExtensionOf(source, Extension::kSoftSpokenWithTreeCheck), sent_tiles, received_tiles);
}

std::uint64_t FerretTraffic(OtChecks checks, FerretSize size, std::uint64_t tiles) {
  constexpr std::uint64_t kBase = Ferret::kFirstBaseTiles;
  if (tiles == 0) return 0;
  const bool is_checked = checks == OtChecks::kOn;
  const std::uint64_t start = OtTraffic({.ot = OtSource::kSoftSpoken, .checks = checks}, kBase, kBase) +
                              (is_checked ? Commitments::kTossBytes : sizeof(Block));
  return start + Ferret::Traffic(size, tiles * kBlockBits, is_checked);
}

}  // namespace duet
