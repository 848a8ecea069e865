#include <algorithm>
#include <utility>

#include "engine/backends/spdz/player.h"

namespace duet {
namespace {

void CopyRows(const SecretElements& vector, const Slice& slice, MutableElements to) {
  if (vector.size() == 1) {
    std::ranges::fill(to, vector[0]);
  } else {
    std::ranges::copy(RowsOf(vector, slice.first, slice.count), to.begin());
  }
}

}  // namespace

std::array<std::uint64_t, 2> ElementsPerRow(const Plan& plan, const Instruction& exchanged, Party party) {
  if (exchanged.code == Opcode::kMultiply) return {2, 2};
  if (exchanged.code == Opcode::kOpen) return {1, 1};
  const bool gives = plan.signature().inputs[exchanged.detail].owner == party;
  return {gives ? 1U : 0U, gives ? 0U : 1U};
}

void Player::Round(std::span<const Slice> slices) {
  context_.observer.Progress(work_);
  std::size_t rows = 0;
  for (const Slice& slice : slices) rows += slice.count;
  for (SecretElements& buffer : buffers_) buffer.resize(std::max(buffer.size(), 2 * rows));

  std::vector<Parts> parts;
  parts.reserve(slices.size());
  std::size_t sent = 0;
  std::size_t received = 0;
  for (const Slice& slice : slices) {
    const auto [out, in] = ElementsPerRow(plan_, all_[slice.spot], context_.party);
    const auto part = [&](std::size_t index, std::size_t at, std::size_t per_row) {
      return std::span(buffers_.at(index)).subspan(at, per_row * slice.count);
    };
    Prepare(slice, parts.emplace_back(
                       Parts{part(0, sent, out), part(1, received, in), part(2, sent, out), part(3, sent, out)}));
    sent += out * slice.count;
    received += in * slice.count;
  }
  context_.peer.Exchange(AsBytes(std::span(buffers_[0]).first(sent)),
                         AsMutableBytes(std::span(buffers_[1]).first(received)));
  for (std::size_t i = 0; i < slices.size(); ++i) Complete(slices[i], parts[i]);
}

void Player::Prepare(const Slice& slice, const Parts& parts) {
  const Instruction& instruction = all_[slice.spot];
  const Field& field = FieldOf(instruction.field());
  if (instruction.code == Opcode::kOpen) {
    if (Includes(static_cast<Audience>(instruction.detail), Other(context_.party))) context_.observer.Releasing();
    return CopyRows(vectors_[instruction.terms[0].spot].values, slice, parts.out);
  }
  Shares& result = Make(slice.spot);
  const MutableElements values = RowsOf(result.values, slice.first, slice.count);
  const MutableElements macs = RowsOf(result.macs, slice.first, slice.count);
  if (instruction.code == Opcode::kInput) {
    const bool gives = !parts.out.empty();
    TakeMasks(instruction.field(), gives, values, macs);
    if (!gives) return;
    const Column& column = inputs_[instruction.detail].value();
    if (instruction.bit) {
      for (std::size_t i = 0; i < slice.count; ++i) parts.out[i] = {column.Bit(slice.first + i, *instruction.bit), 0};
    } else {
      ReadRows(column, slice.first, parts.out);
    }
    return field.Subtract(parts.out, values);
  }
  // Until the exchange, `in` is free to hold a and its MAC.
  const std::array triple = {parts.in, parts.spare};
  Take(TriplesOf(instruction.field()), {parts.in.first(slice.count), parts.in.last(slice.count),
                                        parts.spare.first(slice.count), parts.spare.last(slice.count), values, macs});
  for (std::size_t side = 0; side < 2; ++side) {
    const Shares& factor = vectors_[instruction.terms[side].spot];
    const MutableElements gap = parts.out.subspan(side * slice.count, slice.count);
    const MutableElements mac = parts.macs.subspan(side * slice.count, slice.count);
    CopyRows(factor.values, slice, gap);
    CopyRows(factor.macs, slice, mac);
    field.Subtract(gap, triple.at(side).first(slice.count));
    field.Subtract(mac, triple.at(side).last(slice.count));
  }
}

void Player::Complete(const Slice& slice, const Parts& parts) {
  const Instruction& instruction = all_[slice.spot];
  MacChecker& checker = CheckerOf(instruction.field());
  const Field& field = checker.field();
  const auto rows = [&](auto& vector) { return RowsOf(vector, slice.first, slice.count); };
  Shares& result = Make(slice.spot);
  checker.RequireCanonical(parts.in);
  if (instruction.code == Opcode::kInput)
    return AddPublic(instruction.field(), rows(result.values), rows(result.macs),
                     parts.in.empty() ? parts.out : parts.in);

  field.Add(parts.in, parts.out);
  const Shares& x = vectors_[instruction.terms[0].spot];
  if (instruction.code == Opcode::kOpen) {
    std::ranges::copy(parts.in, rows(result.values).begin());
    return checker.Note(parts.in, rows(x.macs));
  }
  checker.Note(parts.in, parts.macs);
  const Elements d = parts.in.first(slice.count);
  const Elements e = parts.in.last(slice.count);
  field.MultiplyAdd(rows(result.values), d, parts.spare.first(slice.count));
  field.MultiplyAdd(rows(result.macs), d, parts.spare.last(slice.count));
  field.MultiplyAdd(rows(result.values), e, rows(x.values));
  field.MultiplyAdd(rows(result.macs), e, rows(x.macs));
}

}  // namespace duet
