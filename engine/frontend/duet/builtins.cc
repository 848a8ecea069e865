#include <algorithm>
#include <array>

#include "engine/frontend/duet/unroller.h"
#include "engine/ir/cells.h"

namespace duet {

struct Unroller::Builtin {
  std::string_view usage;
  std::size_t least;
  std::size_t most;
  Value (Unroller::*make)(const Expression& call, const Arguments& arguments, Op op);  // Null for one on tables.
  Op op = Op::kView;

  std::string_view name() const { return usage.substr(0, usage.find('(')); }
};

std::span<const Unroller::Builtin> Unroller::Builtins() {
  static constexpr auto kBuiltins = std::to_array<Builtin>({
      {"select(condition, a, b)", 3, 3, &Unroller::Select, Op::kSelect},
      {"len(array)", 1, 1, &Unroller::Arrange},
      {"iota(length)", 1, 1, &Unroller::Arrange},
      {"fill(length, value)", 2, 2, &Unroller::Arrange},
      {"concat(a, b, ...)", 1, kMaxNodes, &Unroller::Arrange},
      {"reverse(array)", 1, 1, &Unroller::Arrange},
      {"sum(array)", 1, 1, &Unroller::Total, Op::kSum},
      {"dot(a, b)", 2, 2, &Unroller::Total, Op::kSum},
      {"count(bools)", 1, 1, &Unroller::OfBools, Op::kSum},
      {"any(bools)", 1, 1, &Unroller::OfBools, Op::kAny},
      {"all(bools)", 1, 1, &Unroller::OfBools, Op::kAll},
      {"min(array) or min(a, b)", 1, 2, &Unroller::Extreme, Op::kMin},
      {"max(array) or max(a, b)", 1, 2, &Unroller::Extreme, Op::kMax},
      {"argmin(array)", 1, 1, &Unroller::Extreme, Op::kArgMin},
      {"argmax(array)", 1, 1, &Unroller::Extreme, Op::kArgMax},
      {"abs(x)", 1, 1, &Unroller::OfNumber, Op::kAbs},
      {"sqrt(x)", 1, 1, &Unroller::OfNumber, Op::kSqrt},
      {"popcount(x)", 1, 1, &Unroller::OfBits, Op::kPopcount},
      {"highest_bit(x)", 1, 1, &Unroller::OfBits, Op::kHighestBit},
      {"bit(x, k)", 2, 2, &Unroller::OfBits, Op::kField},
      {"sort(keys, columns...)", 1, kMaxPorts, nullptr, Op::kSort},
      {"shuffle(columns...)", 1, kMaxPorts, nullptr, Op::kShuffle},
      {"lookup(keys, table_keys, columns...)", 2, kMaxPorts, nullptr, Op::kLookup},
      {"edit_distance(a, b)", 2, 2, &Unroller::EditDistance, Op::kWavefront},
      {"aes128(key, block)", 2, 2, &Unroller::Cipher, Op::kAes},
      {"present80(key, block)", 2, 2, &Unroller::Cipher, Op::kPresent},
  });
  return kBuiltins;
}

std::vector<std::string_view> BuiltinNames() {
  std::vector<std::string_view> names;
  for (const auto& builtin : Unroller::Builtins()) names.push_back(builtin.name());
  return names;
}

Unroller::Arguments Unroller::CallBuiltin(const Expression& call) {
  const Builtin& builtin = *std::ranges::find(Builtins(), call.text, &Builtin::name);
  if (call.operands.size() < builtin.least || call.operands.size() > builtin.most) {
    Fail(call.place, fmt::format("{} is given {} argument{}; write {}", call.text, call.operands.size(),
                                 call.operands.size() == 1 ? "" : "s", builtin.usage));
  }
  const Arguments arguments = EvaluateAll(call.operands);
  if (builtin.make == nullptr) return OnTables(call, arguments, builtin.op);
  return {(this->*builtin.make)(call, arguments, builtin.op)};
}

Unroller::Value Unroller::Select(const Expression& call, const Arguments& arguments, Op op) {
  const NodeId condition = NeedBool(arguments[0], call.operands[0].place, "select's condition");
  const Arguments choices = {arguments[1], arguments[2]};
  const bool is_known = graph_[condition].op == Op::kConstant && graph_[condition].wrapped_at == 0;
  Value chosen =
      is_known && choices[0].exact && choices[1].exact
          ? choices[graph_[condition].number() != 0 ? 0 : 1]
          : Unified(choices, call, CommonRows(arguments, call.place), [this, op, condition](const auto& nodes) {
              return graph_.Apply(op, {condition, nodes[0], nodes[1]});
            });
  chosen.varies = true;
  // With other public values the other might be chosen, so a check cannot tell that this is secret.
  chosen.via_var = chosen.via_var || arguments[0].via_var || graph_[condition].owner == Owner::kPublic;
  return chosen;
}

Unroller::Value Unroller::Arrange(const Expression& call, const Arguments& arguments, Op /*op*/) {
  if (call.text == "concat") return Join(arguments, call);
  if (call.text == "len") return {.exact = ArrayRows(arguments[0], call.operands[0], "len"), .varies = true};
  if (call.text == "reverse") {
    return Unified(arguments, call, ArrayRows(arguments[0], call.operands[0], "reverse"),
                   [this](const auto& nodes) { return graph_.Reverse(nodes[0]); });
  }
  const std::uint64_t rows = LengthOf(arguments[0], call.operands[0].place);
  if (call.text == "iota") return {.node = graph_.Iota(rows), .varies = true};
  if (RowsOf(arguments[1])) Fail(call.operands[1].place, "fill repeats a single value, and this is an array");
  return Unified({arguments[1]}, call, rows, [this, rows](const auto& nodes) { return graph_.Fill(rows, nodes[0]); });
}

Unroller::Value Unroller::Total(const Expression& call, const Arguments& arguments, Op op) {
  if (!CommonRows(arguments, call.place)) ArrayRows(arguments[0], call.operands[0], call.text);
  for (std::size_t i = 0; i < arguments.size(); ++i) NeedNumber(arguments[i], call.operands[i].place, call.text);
  return Unified(arguments, call, std::nullopt, [this, op, line = call.place.line](const std::vector<NodeId>& nodes) {
    return graph_.Reduce(op, nodes.size() == 1 ? nodes[0] : graph_.Apply(Op::kMultiply, nodes, line), line);
  });
}

Unroller::Value Unroller::OfBools(const Expression& call, const Arguments& arguments, Op op) {
  ArrayRows(arguments[0], call.operands[0], call.text);
  const NodeId bools = NeedBool(arguments[0], call.operands[0].place, call.text);
  return Typed(graph_.Reduce(op, op == Op::kSum ? graph_.Cast(bools, Unsigned(32)) : bools), arguments);
}

Unroller::Value Unroller::Extreme(const Expression& call, const Arguments& arguments, Op op) {
  for (std::size_t i = 0; i < arguments.size(); ++i) NeedNumber(arguments[i], call.operands[i].place, call.text);
  if (arguments.size() == 2) {
    const auto& [a, b] = std::pair(arguments[0].exact, arguments[1].exact);
    if (a && b) return Exact((*a < *b) == (op == Op::kMin) ? *a : *b, arguments);
    return Unified(arguments, call, CommonRows(arguments, call.place), [this, op](const std::vector<NodeId>& nodes) {
      return Combine(graph_, op, 0, {nodes[0]}, {nodes[1]})[0];
    });
  }
  if (ArrayRows(arguments[0], call.operands[0], call.text) == 0)
    Fail(call.place, fmt::format("{} needs a row, and this array is empty", call.text));
  if (op == Op::kArgMin || op == Op::kArgMax) {
    const NodeId array = Settled(arguments[0], call.place);
    // A check's one row would give a public index.
    return Typed(checking() ? graph_.Cast(graph_.Reduce(Op::kMin, array), Unsigned(32)) : graph_.Reduce(op, array),
                 arguments);
  }
  return Unified(arguments, call, std::nullopt, [this, op](const auto& nodes) { return graph_.Reduce(op, nodes[0]); });
}

Unroller::Value Unroller::OfNumber(const Expression& call, const Arguments& arguments, Op op) {
  const Value& x = arguments[0];
  NeedNumber(x, call.operands[0].place, call.text);
  if (op == Op::kAbs && x.exact) return Exact(abs(*x.exact), arguments);
  Value result = Unified(arguments, call, RowsOf(x), [this, op, line = call.place.line](const auto& nodes) {
    return graph_.Apply(op, nodes, line);
  });
  if (op == Op::kSqrt && result.untyped) result.untyped->natural = kF64;
  return result;
}

Unroller::Value Unroller::OfBits(const Expression& call, const Arguments& arguments, Op op) {
  const Value& x = arguments[0];
  NeedInteger(x, call.operands[0].place, call.text);
  if (op == Op::kHighestBit)
    return Unified(arguments, call, RowsOf(x), [this, op](const auto& nodes) { return graph_.Apply(op, nodes); });
  // An exact integer that is not negative has the same bits in any type that holds it.
  const bool is_natural = x.exact && (*x.exact >= 0 || (checking() && x.varies));
  const NodeId value =
      is_natural
          ? graph_.Constant(Unsigned(std::max<std::size_t>(mpz_sizeinbase(x.exact->get_mpz_t(), 2), 1)), *x.exact)
          : NeedType(x, call.operands[0].place, call.text);
  if (op == Op::kPopcount) return Typed(graph_.Apply(op, {value}), arguments);

  CommonRows(arguments, call.place);
  const Value& k = arguments[1];
  const Type type = graph_[value].type;
  if (!is_natural && k.exact && *k.exact >= type.width && !(checking() && k.varies)) {
    Fail(call.operands[1].place, fmt::format("{} has bits 0 to {}", type.name(), type.width - 1));
  }
  const NodeId shifted =
      graph_.Apply(Op::kShiftRight, {graph_.Cast(value, Unsigned(type.width)), ShiftAmount(k, call.operands[1].place)});
  return Typed(graph_.Field(shifted, 0, kBool), arguments);
}

Unroller::Value Unroller::EditDistance(const Expression& call, const Arguments& arguments, Op /*op*/) {
  for (std::size_t i = 0; i < 2; ++i) ArrayRows(arguments[i], call.operands[i], call.text);
  const Type type = SettledType(arguments, call.place, call.text);
  const auto node_of = [&](const Value& value) { return Convert(value, type, call.place); };
  const NodeId first = node_of(arguments[0]);
  return Typed(graph_.EditDistance(first, node_of(arguments[1])), arguments);
}

Unroller::Value Unroller::Cipher(const Expression& call, const Arguments& arguments, Op op) {
  CommonRows(arguments, call.place);
  const NodeId key = Convert(arguments[0], Unsigned(op == Op::kAes ? 128 : 80), call.operands[0].place);
  return Typed(
      graph_.Apply(op, {key, Convert(arguments[1], Unsigned(op == Op::kAes ? 128 : 64), call.operands[1].place)}),
      arguments);
}

}  // namespace duet
