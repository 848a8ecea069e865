#include "engine/runtime/plan_verifier.h"

#include <algorithm>

namespace duet {
namespace {

class OperatorVerifier {
 public:
  OperatorVerifier(const std::vector<Register>& registers, std::size_t index, const Operator& op)
      : registers_(registers), index_(index), op_(op) {}

  void Run(std::vector<bool>& is_written) const {
    for (const RegisterId id : RegistersWritten(op_)) is_written.at(id) = true;
    for (const RegisterId id : RegistersRead(op_))
      Require(is_written.at(id) || registers_[id].rows == 0, "reads a register that nothing has written");
    for (const auto& ids : {op_.reads(), op_.writes()}) {
      for (const RegisterId id : ids) CheckRegisterOutsideCircuits(registers_[id]);
    }
    ForEachStep(op_, [&](const Step& step) {
      for (const Load& load : step.clear.loads) CheckLoad(load, false);
      for (const Load& load : step.joint.loads) CheckLoad(load, true);
      for (const Sink& sink : step.joint.sinks) {
        const Register& to = registers_[sink.to];
        Require(!IsClear(to.representation) && sink.bits <= to.bits,
                "writes secret bits to a register that cannot hold them");
      }
    });
  }

 private:
  void Require(bool holds, std::string_view otherwise) const {
    if (!holds) throw InternalError("operator {} of the plan, {}, {}", index_, op_.description().name, otherwise);
  }

  void CheckRegisterOutsideCircuits(const Register& used) const {
    Require(!IsInMachine(used.representation), "takes secret bits outside a circuit");
    if (op_.sends_messages()) return;
    const Owner owner = op_.description().owner;
    Require(IsClear(used.representation) && (used.owner | owner) == owner,
            "works in the clear on what its owner does not know");
  }

  void CheckLoad(const Load& load, bool is_joint) const {
    for (const auto& [source, start, count, first, step] : load.leaf.pieces) {
      Require(is_joint || source.owner != Owner::kJoint, "reads a joint value in the clear");
      if (source.kind != Source::Kind::kRegister) {
        Require(source.owner != Owner::kJoint, "takes an input for secret bits");
        continue;
      }
      const Register& from = registers_[source.index];
      Require(source.owner == Owner::kJoint ? IsInMachine(from.representation) : IsClear(from.representation),
              "reads a register in another representation");
      Require(from.representation != Representation::kStreamedWords || step == 1,
              "reads a streamed register out of order");
      // The steps of a tree, and those that read single values, take as many rows as their batch has.
      Require(count >= kMaxRows || count == 0 || std::max(first, first + step * (count - 1)) < from.rows,
              "reads rows that a register lacks");
    }
  }

  const std::vector<Register>& registers_;
  const std::size_t index_;
  const Operator& op_;
};

}  // namespace

void VerifyOperators(const std::vector<Register>& registers, const std::vector<std::shared_ptr<Operator>>& operators) {
  std::vector<bool> is_written(registers.size());
  for (std::size_t index = 0; index < operators.size(); ++index)
    OperatorVerifier(registers, index, *operators[index]).Run(is_written);
}

}  // namespace duet
