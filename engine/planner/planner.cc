#include "engine/planner/planner.h"

#include <algorithm>
#include <utility>

#include "engine/arithmetic/translation.h"
#include "engine/ir/verifier.h"
#include "engine/operators/arithmetic.h"
#include "engine/operators/open.h"
#include "engine/planner/arithmetise.h"
#include "engine/planner/binding.h"
#include "engine/planner/joint_work.h"
#include "engine/planner/local_work.h"
#include "engine/planner/simplify.h"
#include "engine/planner/tables.h"

namespace duet {
namespace {

// Shallow circuits are several times the size, so past this only the small ones are made.
constexpr std::uint64_t kMostGatesMadeShallow = 1 << 22;

std::shared_ptr<const Computation> Simplified(const Computation& expanded) {
  auto computation = std::make_shared<const Computation>(Simplify(expanded));
  Verify(*computation);
  return computation;
}

std::shared_ptr<const Computation> ForTrustedPeer(const Computation& computation) {
  const bool has_tables = std::ranges::any_of(computation.graph.nodes(), IsOnTables, &GraphNode::op);
  return has_tables ? Simplified(ExpandTables(computation, OwnRows::kTrusted)) : Simplified(computation);
}

}  // namespace

Planner::Planner(Computation source, CircuitCache& cache) : source_(std::move(source)), cache_(cache) {
  Verify(source_);
}

const Plan& Planner::PlanFor(PlanTarget target) {
  if (const auto found = plans_.find(target); found != plans_.end()) return found->second;
  return plans_.emplace(target, Make(target)).first->second;
}

Plan Planner::Make(PlanTarget target) {
  switch (target.kind) {
    case PlanTarget::Kind::kBits:
      if (!on_bits_) on_bits_ = ForTrustedPeer(source_);
      return MakeOfCircuits(on_bits_, target);
    case PlanTarget::Kind::kBound:
      return MakeOfCircuits(Simplified(WithSecretsJoint(ExpandTables(source_, OwnRows::kVerified))), target);
    case PlanTarget::Kind::kFields:
      return AssemblePlan(std::make_shared<const Computation>(source_), {},
                          {std::make_shared<ArithmeticOperator>(TranslateToTape(source_))});
    case PlanTarget::Kind::kRings:
      break;
  }
  const PlanTarget bits{PlanTarget::Kind::kBits, target.family};
  try {
    const std::optional<Computation> additive = Arithmetise(source_);
    if (additive) return MakeOfCircuits(ForTrustedPeer(*additive), target);
  } catch (const BadInput&) {
    return PlanFor(bits);  // The conversions took it past a limit that bits alone may stay within.
  }
  return PlanFor(bits);
}

Plan Planner::MakeOfCircuits(const std::shared_ptr<const Computation>& computation, PlanTarget target) {
  PlanBuilder builder(*computation);
  std::vector<SharedOperator> operators = JointOperators(builder, *computation);
  if (target.kind == PlanTarget::Kind::kBound) {
    BindInputs(builder, *computation, operators);
  } else {
    operators.push_back(std::make_shared<OpenOperator>(computation));
  }
  operators = WithLocalWork(builder, operators);
  const Family family = builder.estimated_gates() > kMostGatesMadeShallow ? Family::kSize : target.family;
  for (const SharedOperator& op : operators) {
    for (CircuitUse& use : op->circuits()) use.Compile(family, cache_, builder.registers());
  }
  return AssemblePlan(computation, std::move(builder.registers()), operators);
}

}  // namespace duet
