#include "engine/relational/table_checks.h"

#include "engine/relational/scalar_checks.h"

namespace duet::relational {
namespace {

constexpr Mark kBrokenTable = Mark::kRepeatedKey;

// A spelling has code points from its highest bits down, and only zeros after the first zero.
NodeId IsMisspelled(Builder& builder, NodeId spelling) {
  constexpr std::uint32_t kBitsBelowPlane = 16;
  constexpr std::uint32_t kLastPlane = 16;
  constexpr std::uint32_t kBitsOfSurrogate = 11;
  constexpr std::uint32_t kFirstSurrogate = 0xd800;
  NodeId is_wrong = builder.Bool(false);
  NodeId has_later = builder.Bool(false);
  for (std::uint32_t first = 0; first < builder[spelling].type.width; first += kBitsPerCharacter) {
    const auto above = [&](std::uint32_t bits) {
      return builder.Field(spelling, first + bits, Unsigned(kBitsPerCharacter - bits));
    };
    const NodeId is_zero = builder.Compare(Op::kEqual, above(0), builder.Integer(0));
    for (const NodeId fault :
         {builder.And(is_zero, has_later),
          builder.Compare(Op::kLess, builder.Integer(kLastPlane), above(kBitsBelowPlane)),
          builder.Compare(Op::kEqual, above(kBitsOfSurrogate), builder.Integer(kFirstSurrogate >> kBitsOfSurrogate))})
      is_wrong = builder.Or(is_wrong, fault);
    has_later = builder.Not(is_zero);
  }
  return is_wrong;
}

NodeId IsOutsideItsType(Builder& builder, const TableColumn& column, NodeId value) {
  if (column.derivation)
    return column.derivation->form.kind == Form::Kind::kSpelling ? IsMisspelled(builder, value) : builder.Bool(false);
  const SqlType& type = column.type;
  if (type.kind != SqlType::Kind::kNumeric && type.kind != SqlType::Kind::kDate && !type.is_timestamp())
    return builder.Bool(false);
  Checks checks(builder, true);
  checks.Fitted(value, type);
  return checks.marks()[Mark::kOverflow].value_or(builder.Bool(false));
}

}  // namespace

void VerifyKey(Lowerer& lowerer, Frame frame, const Expressions& key, std::uint32_t line) {
  Builder& builder = lowerer.builder();
  if (frame.rows == 1) return;
  for (const Expression& column : key) frame.conditions.push_back(builder.Present(lowerer.Evaluate(frame, column)));
  NodeId bits = lowerer.BitsOf(frame, key);
  frame = lowerer.Sorted(lowerer.Packed(std::move(frame), {}), bits);
  const NodeId repeats = lowerer.Masked(frame.conditions, builder.Not(lowerer.RunStarts(bits)));
  lowerer.FailIf(builder.Reduce(Op::kAny, repeats), kBrokenTable, line);
}

void VerifyTable(Lowerer& lowerer, const Scan& scan, bool is_indexed, Frame& frame) {
  Builder& builder = lowerer.builder();
  const Table& table = lowerer.query().tables.at(scan.table);
  const std::vector<Expressions> keys = KeysRead(table, scan);
  if (!is_indexed || keys.size() > 1) {
    for (const Expressions& key : keys) VerifyKey(lowerer, frame, key, table.line);
  }
  NodeId is_outside = builder.Bool(false);
  for (const auto& [column, place] : scan.reads)
    is_outside = builder.Or(is_outside, IsOutsideItsType(builder, table.columns[place], frame.known.at(column).node));
  if (!builder[is_outside].is_array) return;
  if (is_indexed) {
    frame.marks.Add(builder.graph(), kBrokenTable, is_outside);
  } else {
    lowerer.FailIf(builder.Reduce(Op::kAny, is_outside), kBrokenTable, table.line);
  }
}

MarkFlags WithBrokenTablesFirst(Builder& builder, const MarkFlags& marks) {
  const std::optional<NodeId> is_broken = marks[kBrokenTable];
  if (!is_broken) return marks;
  MarkFlags first = builder.MarksWhere(builder.Not(*is_broken), marks);
  first.Add(builder.graph(), kBrokenTable, is_broken);
  return first;
}

}  // namespace duet::relational
