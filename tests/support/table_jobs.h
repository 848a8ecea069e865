// Graphs on tables that are built by hand, with their inputs as numbers.
#pragma once

#include <gmpxx.h>

#include <string>
#include <vector>

#include "engine/ir/equal_nodes.h"
#include "engine/ir/interpreter.h"
#include "tests/support/by_messages.h"

namespace duet {

using Numbers = std::vector<mpz_class>;

inline constexpr std::array kEveryOwner = {Owner::kPublic, Owner::kParty0, Owner::kParty1, Owner::kJoint};

inline Numbers DrawnNumbers(Dice& dice, Type type, std::size_t rows, std::uint32_t bits) {
  Numbers numbers(rows);
  for (mpz_class& number : numbers) {
    for (std::uint32_t bit = 0; bit < bits; bit += 64) number = (number << 64) + dice();
    number = Wrapped(BitsOfValue(Roll(dice, 6) == 0 ? mpz_class(-1) : number, bits), type);
  }
  return numbers;
}

inline std::vector<Numbers> NumbersOfOutputs(const Values& outputs) {
  std::vector<Numbers> all;
  for (const auto& column : outputs) {
    Numbers& numbers = all.emplace_back();
    for (std::size_t row = 0; row < column.value().rows(); ++row) numbers.push_back(NumberAt(*column, row));
  }
  return all;
}

class TableJob {
 public:
  Graph& graph() { return computation_.graph; }
  const Values& inputs() const { return inputs_; }

  // A joint one is the XOR of an input of each party's.
  NodeId Given(Owner owner, Type type, const Numbers& numbers) {
    if (owner != Owner::kJoint) return Input(owner, type, numbers.size(), &numbers);
    const Type bits = Unsigned(type.width);
    const Numbers masks = DrawnNumbers(dice_, bits, numbers.size(), type.width);
    Numbers masked = numbers;
    for (std::size_t row = 0; row < masks.size(); ++row) masked[row] ^= masks[row];
    const NodeId first = Input(Owner::kParty0, bits, masks.size(), &masks);
    return graph().Field(graph().Apply(Op::kXor, {first, Input(Owner::kParty1, bits, masks.size(), &masked)}), 0, type);
  }

  // Without values, for a job that is only priced.
  NodeId Declared(Owner owner, Type type, std::uint64_t rows) {
    if (owner != Owner::kJoint) return Input(owner, type, rows, nullptr);
    const NodeId first = Input(Owner::kParty0, type, rows, nullptr);
    return graph().Apply(Op::kXor, {first, Input(Owner::kParty1, type, rows, nullptr)});
  }

  Computation With(const std::vector<NodeId>& outputs) const {
    Computation computation = computation_;
    for (const NodeId output : outputs) computation.AddOutput(output);
    return MergeEqualNodes(computation);
  }

 private:
  NodeId Input(Owner owner, Type type, std::uint64_t rows, const Numbers* numbers) {
    Signature& signature = computation_.signature;
    const auto index = static_cast<std::uint32_t>(signature.inputs.size());
    InputPort port{.name = fmt::format("x{}", index), .type = type, .rows = InputPort::Rows::kArray, .length = index};
    if (owner != Owner::kPublic) port.owner = owner == Owner::kParty0 ? Party::k0 : Party::k1;
    signature.inputs.push_back(port);
    signature.lengths.push_back({port.name});
    computation_.shape.is_array.push_back(true);
    computation_.shape.lengths.emplace_back(rows);
    Column& column = inputs_.emplace_back(Column(type, {}, true, numbers != nullptr ? rows : 0)).value();
    for (std::size_t row = 0; row < column.rows(); ++row) {
      mpz_export(&column.bytes()[row * column.stride()], nullptr, -1, 1, 0, 0,
                 BitsOfValue((*numbers)[row], type.width).get_mpz_t());
    }
    return graph().Input(index, type, owner, rows, type.width);
  }

  Computation computation_;
  Values inputs_;
  Dice dice_{7};
};

inline Plan PlanAs(PlanTarget target, const Computation& computation) {
  CircuitCache circuits;
  return Planner(computation, circuits).PlanFor(target);
}

// With empty pools and default settings, on circuits of the fewest gates.
inline Cost CostUnderGmw(const Computation& computation) {
  const Plan plan = PlanAs({.kind = PlanTarget::Kind::kBits, .tables = PlanTarget::Tables::kByMessages}, computation);
  Cost cost = BackendNamed("gmw").Price(plan, Party::k0);
  for (Demand& demand : cost.demands) demand.options.ot = OtSource::kAuto;
  return cost;
}

}  // namespace duet
