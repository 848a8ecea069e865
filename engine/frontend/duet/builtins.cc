#include "engine/frontend/duet/builtins.h"

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include "engine/ir/cells.h"

namespace duet::language {

struct Builtins::Definition {
  using OneResult = Value (Builtins::*)(const Expression& call, const Arguments& arguments, Op op);
  using SeveralResults = Arguments (Builtins::*)(const Expression& call, const Arguments& arguments, Op op);

  using OnDecimals = Value (Decimals::*)(const Expression& call, const Arguments& arguments);

  std::string_view usage;
  std::size_t least_arguments;
  std::size_t most_arguments;
  std::variant<OneResult, SeveralResults, OnDecimals> make;
  Op op = Op::kView;
  std::string_view name = usage.substr(0, usage.find('('));
};

std::span<const Builtins::Definition> Builtins::Definitions() {
  static const std::vector<Definition> kDefinitions = [] {
    std::vector<Definition> definitions = {
        {"select(condition, a, b)", 3, 3, &Builtins::Select, Op::kSelect},
        {"len(array)", 1, 1, &Builtins::Length},
        {"iota(length)", 1, 1, &Builtins::Iota},
        {"fill(length, value)", 2, 2, &Builtins::Fill},
        {"concat(a, b, ...)", 1, kMaxNodes, &Builtins::Concat},
        {"reverse(array)", 1, 1, &Builtins::Reverse},
        {"sum(array)", 1, 1, &Builtins::Total, Op::kSum},
        {"dot(a, b)", 2, 2, &Builtins::Total, Op::kSum},
        {"count(bools)", 1, 1, &Builtins::OfBools, Op::kSum},
        {"any(bools)", 1, 1, &Builtins::OfBools, Op::kAny},
        {"all(bools)", 1, 1, &Builtins::OfBools, Op::kAll},
        {"min(array) or min(a, b)", 1, 2, &Builtins::Extreme, Op::kMin},
        {"max(array) or max(a, b)", 1, 2, &Builtins::Extreme, Op::kMax},
        {"argmin(array)", 1, 1, &Builtins::Extreme, Op::kArgMin},
        {"argmax(array)", 1, 1, &Builtins::Extreme, Op::kArgMax},
        {"abs(x)", 1, 1, &Builtins::OfNumber, Op::kAbs},
        {"sqrt(x)", 1, 1, &Builtins::OfNumber, Op::kSqrt},
        {"popcount(x)", 1, 1, &Builtins::OfBits, Op::kPopcount},
        {"highest_bit(x)", 1, 1, &Builtins::OfBits, Op::kHighestBit},
        {"bit(x, k)", 2, 2, &Builtins::OfBits, Op::kField},
        {"sort(keys, columns...)", 1, kMaxPorts, &Builtins::Reorder, Op::kSort},
        {"shuffle(columns...)", 1, kMaxPorts, &Builtins::Reorder, Op::kShuffle},
        {"lookup(keys, table_keys, columns...)", 2, kMaxPorts, &Builtins::Lookup<Repeats::kRefused>, Op::kLookup},
        {"lookup_first(keys, table_keys, columns...)", 2, kMaxPorts, &Builtins::Lookup<Repeats::kFirstCounts>,
         Op::kLookup},
        {"wrap(x)", 1, 1, &Builtins::Wrap},
        {"present(x)", 1, 1, &Builtins::Present},
        {"only_if(condition, x)", 2, 2, &Builtins::OnlyIf, Op::kSelect},
        {"round(x, places)", 2, 2, &Decimals::Round},
        {"divide(a, b, places)", 3, 3, &Decimals::Divide},
        {"mean(array) or mean(array, places)", 1, 2, &Decimals::Mean},
        {"to_float(x)", 1, 1, &Decimals::ToFloat},
        {"to_units(x)", 1, 1, &Decimals::ToUnits},
        {"from_units(x, places)", 2, 2, &Decimals::FromUnits},
        {"to_date(timestamp)", 1, 1, &Decimals::ToDate},
        {"edit_distance(a, b)", 2, 2, &Builtins::EditDistance, Op::kWavefront},
        {"aes128(key, block)", 2, 2, &Builtins::Cipher, Op::kAes},
        {"present80(key, block)", 2, 2, &Builtins::Cipher, Op::kPresent},
    };
    for (const OpInfo& info : Operations()) {
      if (info.op_class == OpClass::kScan && !info.usage.empty())
        definitions.push_back(
            {.usage = info.usage, .least_arguments = 1, .most_arguments = 1, .make = &Builtins::Scan, .op = info.op});
    }
    return definitions;
  }();
  return kDefinitions;
}

const Builtins::Definition& Builtins::Named(std::string_view name) {
  return *std::ranges::find(Definitions(), name, &Definition::name);
}

std::vector<std::string_view> Builtins::Names() {
  std::vector<std::string_view> names;
  for (const Definition& definition : Definitions()) names.push_back(definition.name);
  return names;
}

bool Builtins::IsScan(std::string_view name) { return ClassOf(Named(name).op) == OpClass::kScan; }

bool Builtins::IsLookup(std::string_view name) { return Named(name).op == Op::kLookup; }

const Builtins::Definition& Builtins::Resolve(const Expression& call) const {
  const Definition& definition = Named(call.text);
  const std::size_t given = call.operands.size();
  if (given < definition.least_arguments || given > definition.most_arguments) {
    errors_.Fail(call.place, fmt::format("{} is given {} argument{}; write {}", call.text, given, given == 1 ? "" : "s",
                                         definition.usage));
  }
  return definition;
}

Arguments Builtins::Call(const Definition& definition, const Expression& call, const Arguments& arguments) {
  if (const auto* make = std::get_if<Definition::OnDecimals>(&definition.make))
    return {(decimals_.**make)(call, arguments)};
  if (const auto* make = std::get_if<Definition::OneResult>(&definition.make))
    return {(this->**make)(call, arguments, definition.op)};
  return (this->*std::get<Definition::SeveralResults>(definition.make))(call, arguments, definition.op);
}

Value Builtins::Select(const Expression& call, const Arguments& arguments, Op op) {
  const NodeId condition = types_.NeedBool(arguments[0], call.operands[0].place, "select's condition");
  const Arguments choices = {arguments[1], arguments[2]};
  const bool is_known = graph_[condition].op == Op::kConstant;
  Value chosen = is_known && choices[0].exact && choices[1].exact
                     ? choices[graph_[condition].number() != 0 ? 0 : 1]
                     : conversions_.Moved(choices, call, types_.CommonRows(arguments, call.place),
                                          [this, op, condition](const auto& nodes) {
                                            return graph_.Apply(op, {condition, nodes[0], nodes[1]});
                                          });
  // Another job's public values may make the other choice, which may have another owner.
  chosen.owner_varies = chosen.owner_varies || arguments[0].owner_varies || graph_[condition].owner == Owner::kPublic;
  return pass_.Varying(std::move(chosen));
}

Value Builtins::OnlyIf(const Expression& call, const Arguments& arguments, Op op) {
  const NodeId condition = types_.NeedBool(arguments[0], call.operands[0].place, "only_if's condition");
  types_.NeedType(arguments[1], call.operands[1].place, call.text);
  types_.CommonRows(arguments, call.place);
  const auto or_zero = [&](NodeId node) {
    return graph_.Apply(op, {condition, node, graph_.Constant(graph_[node].type, 0)});
  };
  Value kept = arguments[1];
  kept.present = graph_.Apply(Op::kAnd, {condition, conversions_.PresenceOf(kept)});
  kept.node = or_zero(kept.node);
  if (kept.spelling) kept.spelling = or_zero(*kept.spelling);
  kept.owner_varies = kept.owner_varies || arguments[0].owner_varies || graph_[condition].owner == Owner::kPublic;
  return pass_.Varying(std::move(kept));
}

Value Builtins::Length(const Expression& call, const Arguments& arguments, Op /*op*/) {
  return pass_.Varying({.exact = types_.NeedArray(arguments[0], call.operands[0].place, call.text)});
}

Value Builtins::Iota(const Expression& call, const Arguments& arguments, Op /*op*/) {
  return {.node = graph_.Iota(numbers_.Length(arguments[0], call.operands[0].place))};
}

Value Builtins::Fill(const Expression& call, const Arguments& arguments, Op /*op*/) {
  const std::uint64_t rows = numbers_.Length(arguments[0], call.operands[0].place);
  if (types_.RowsOf(arguments[1]))
    errors_.Fail(call.operands[1].place, "fill repeats a single value, and this is an array");
  return conversions_.Moved({arguments[1]}, call, rows,
                            [this, rows](const auto& nodes) { return graph_.Fill(rows, nodes[0]); });
}

Value Builtins::Concat(const Expression& call, const Arguments& arguments, Op /*op*/) {
  return arrays_.Join(call, arguments);
}

Value Builtins::Reverse(const Expression& call, const Arguments& arguments, Op /*op*/) {
  const std::uint64_t rows = types_.NeedArray(arguments[0], call.operands[0].place, call.text);
  return conversions_.Moved(arguments, call, rows, [this](const auto& nodes) { return graph_.Reverse(nodes[0]); });
}

Value Builtins::Total(const Expression& call, const Arguments& arguments, Op op) {
  if (!types_.CommonRows(arguments, call.place)) types_.NeedArray(arguments[0], call.operands[0].place, call.text);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    types_.NeedNumber(arguments[i], call.operands[i].place, call.text);
    scales_.NeedNoTimestamp(arguments[i], call.operands[i].place, call.text);
  }
  const auto make = [this, op, line = call.place.line](const std::vector<NodeId>& nodes) {
    return graph_.Reduce(op, nodes.size() == 1 ? nodes[0] : graph_.Apply(Op::kMultiply, nodes, line), line);
  };
  return Scaled(
      conversions_.Unified(arguments, call, std::nullopt, make),
      arguments.size() == 1 ? scales_.Of(arguments[0]) : scales_.OfProduct(arguments[0], arguments[1], call.place));
}

Value Builtins::Scan(const Expression& call, const Arguments& arguments, Op op) {
  const std::uint64_t rows = types_.NeedArray(arguments[0], call.operands[0].place, call.text);
  types_.NeedNumber(arguments[0], call.operands[0].place, call.text);
  scales_.NeedNoTimestamp(arguments[0], call.operands[0].place, call.text);
  return conversions_.Alike(arguments, call, rows, [this, op, line = call.place.line](const auto& nodes) {
    return graph_.Scan(op, nodes[0], line);
  });
}

Value Builtins::OfBools(const Expression& call, const Arguments& arguments, Op op) {
  types_.NeedArray(arguments[0], call.operands[0].place, call.text);
  const NodeId bools = types_.NeedBool(arguments[0], call.operands[0].place, call.text);
  return Typed(graph_.Reduce(op, op == Op::kSum ? graph_.Cast(bools, Unsigned(32)) : bools), arguments);
}

Value Builtins::Extreme(const Expression& call, const Arguments& arguments, Op op) {
  for (std::size_t i = 0; i < arguments.size(); ++i) types_.NeedNumber(arguments[i], call.operands[i].place, call.text);
  if (arguments.size() == 2) {
    const auto& [a, b] = std::pair(arguments[0].exact, arguments[1].exact);
    if (a && b) return Exact((*a < *b) == (op == Op::kMin) ? *a : *b, arguments);
    return conversions_.Alike(
        arguments, call, types_.CommonRows(arguments, call.place),
        [this, op](const std::vector<NodeId>& nodes) { return Combine(graph_, op, 0, {nodes[0]}, {nodes[1]})[0]; });
  }
  if (types_.NeedArray(arguments[0], call.operands[0].place, call.text) == 0)
    errors_.Fail(call.place, fmt::format("{} needs a row, and this array is empty", call.text));
  if (op == Op::kArgMin || op == Op::kArgMax)
    return Typed(pass_.IndexOfExtreme(op, conversions_.Settled(arguments[0], call.place)), arguments);
  return conversions_.Alike(arguments, call, std::nullopt,
                            [this, op](const auto& nodes) { return graph_.Reduce(op, nodes[0]); });
}

Value Builtins::OfNumber(const Expression& call, const Arguments& arguments, Op op) {
  const Value& x = arguments[0];
  types_.NeedNumber(x, call.operands[0].place, call.text);
  if (op == Op::kAbs && x.exact) return Exact(abs(*x.exact), arguments);
  scales_.NeedNoTimestamp(x, call.operands[0].place, call.text);
  Value result = conversions_.Alike(
      arguments, call, types_.RowsOf(x),
      [this, op, line = call.place.line](const auto& nodes) { return graph_.Apply(op, nodes, line); });
  if (op == Op::kSqrt && result.untyped) result.untyped->natural = kF64;
  return result;
}

Value Builtins::OfBits(const Expression& call, const Arguments& arguments, Op op) {
  const Value& x = arguments[0];
  types_.NeedInteger(x, call.operands[0].place, call.text);
  if (op == Op::kHighestBit)
    return conversions_.Alike(arguments, call, types_.RowsOf(x),
                              [this, op](const auto& nodes) { return graph_.Apply(op, nodes); });
  // An exact integer that is not negative has the same bits in any type that holds it.
  const bool is_natural = x.exact && (*x.exact >= 0 || x.is_stand_in);
  const NodeId value =
      is_natural
          ? graph_.Constant(Unsigned(std::max<std::size_t>(mpz_sizeinbase(x.exact->get_mpz_t(), 2), 1)), *x.exact)
          : types_.NeedType(x, call.operands[0].place, call.text);
  if (op == Op::kPopcount) return Typed(graph_.Apply(op, {value}), arguments);

  types_.CommonRows(arguments, call.place);
  const Value& k = arguments[1];
  const Type type = graph_[value].type;
  if (!is_natural && k.exact && *k.exact >= type.width && !k.is_stand_in) {
    errors_.Fail(call.operands[1].place, fmt::format("{} has bits 0 to {}", type.name(), type.width - 1));
  }
  const NodeId shifted = graph_.Apply(
      Op::kShiftRight, {graph_.Cast(value, Unsigned(type.width)), operators_.ShiftAmount(k, call.operands[1].place)});
  return Typed(graph_.Field(shifted, 0, kBool), arguments);
}

Arguments Builtins::Reorder(const Expression& call, const Arguments& arguments, Op op) {
  return tables_.Reorder(call, arguments, op);
}

template <Repeats kRepeats>
Arguments Builtins::Lookup(const Expression& call, const Arguments& arguments, Op /*op*/) {
  return tables_.Lookup(call, arguments, kRepeats);
}

// The walker has made the argument's own arithmetic wrap. This is for an exact value that comes from a name.
Value Builtins::Wrap(const Expression& call, const Arguments& arguments, Op /*op*/) {
  Value x = arguments[0];
  if (x.untyped && !x.untyped->natural.is_text())
    return conversions_.Alike(arguments, call, types_.RowsOf(x),
                              [this](const auto& nodes) { return graph_.Wrap(nodes[0]); });
  if (x.is_typed()) x.node = graph_.Wrap(x.node);
  return x;
}

Value Builtins::Present(const Expression& /*call*/, const Arguments& arguments, Op /*op*/) {
  return Typed(conversions_.PresenceOf(arguments[0]), arguments);
}

Value Builtins::EditDistance(const Expression& call, const Arguments& arguments, Op /*op*/) {
  for (std::size_t i = 0; i < 2; ++i) types_.NeedArray(arguments[i], call.operands[i].place, call.text);
  const Type type = types_.SettledType(arguments, call.place, call.text);
  const bool has_missing_texts = type.is_text() && (arguments[0].present || arguments[1].present);
  const auto node_of = [&](std::size_t side) {
    const NodeId node = conversions_.Convert(arguments[side], type, scales_.Common(arguments), call.place, call.text);
    if (!has_missing_texts) return node;
    // A missing text equals nothing, so it gets a bit that the other side's texts never have.
    const NodeId apart =
        graph_.Apply(Op::kSelect, {conversions_.PresenceOf(arguments[side]), graph_.Constant(Unsigned(2), 0),
                                   graph_.Constant(Unsigned(2), 1 + side)});
    return graph_.Pack({node, apart});
  };
  const NodeId first = node_of(0);
  return Typed(graph_.EditDistance(first, node_of(1)), arguments);
}

Value Builtins::Cipher(const Expression& call, const Arguments& arguments, Op op) {
  types_.CommonRows(arguments, call.place);
  const NodeId key = conversions_.Convert(arguments[0], Unsigned(op == Op::kAes ? 128 : 80), call.operands[0].place);
  return Typed(graph_.Apply(op, {key, conversions_.Convert(arguments[1], Unsigned(op == Op::kAes ? 128 : 64),
                                                           call.operands[1].place)}),
               arguments);
}

}  // namespace duet::language
