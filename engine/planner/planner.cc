#include "engine/planner/planner.h"

#include <algorithm>
#include <utility>

#include "engine/arithmetic/translation.h"
#include "engine/base/scope_exit.h"
#include "engine/ir/verifier.h"
#include "engine/operators/arithmetic.h"
#include "engine/operators/open.h"
#include "engine/operators/send_texts.h"
#include "engine/planner/arithmetise.h"
#include "engine/planner/binding.h"
#include "engine/planner/joint_work.h"
#include "engine/planner/local_work.h"
#include "engine/planner/simplify.h"
#include "engine/planner/tables.h"
#include "engine/planner/whole_intersection.h"

namespace duet {
namespace {

// Shallow circuits are several times the size, so past this only the small ones are made.
constexpr std::uint64_t kMostGatesMadeShallow = 1 << 22;
// As measured. Each plan has its own copies of the graph.
constexpr std::uint64_t kBytesOfNode = 512;
constexpr std::uint64_t kBytesOfTapeStep = 160;

std::shared_ptr<const Computation> Simplified(const Computation& expanded) {
  auto computation = std::make_shared<const Computation>(Simplify(expanded));
  Verify(*computation);
  return computation;
}

bool HasTables(const Computation& computation) {
  return std::ranges::any_of(computation.graph.nodes(), IsOnTables, &GraphNode::op);
}

std::shared_ptr<const Computation> ForTrustedPeer(const Computation& computation, PlanTarget::Tables tables) {
  const OwnRows own_rows = tables == PlanTarget::Tables::kByMessages ? OwnRows::kPermutedByOts : OwnRows::kTrusted;
  return HasTables(computation) ? Simplified(ExpandTables(computation, own_rows)) : Simplified(computation);
}

// Operations on tables that have the same keys repeat the work on those, which is found while it still has its owner.
std::shared_ptr<const Computation> ForCheatingPeer(const Computation& computation) {
  const Computation expanded = ExpandTables(computation, OwnRows::kVerified);
  return Simplified(WithSecretsJoint(HasTables(computation) ? Simplify(expanded) : expanded));
}

}  // namespace

Planner::Planner(Computation source, CircuitCache& cache, AnswerBounds bounds)
    : source_(std::move(source)),
      cache_(cache),
      bounds_(std::move(bounds)),
      has_tables_(HasTables(source_)),
      reserved_(cache.memory()) {
  Reserve(source_.graph.nodes().size() * kBytesOfNode);
  Verify(source_);
}

bool Planner::Admits(PlanTarget target) const {
  return target.kind != PlanTarget::Kind::kIntersection || AdmitsWholeIntersection(bounds_, source_);
}

const Plan& Planner::PlanFor(PlanTarget target) {
  if (!has_tables_) target.tables = PlanTarget::Tables::kByNetworks;
  if (const auto found = plans_.find(target); found != plans_.end()) return found->second;
  return plans_.emplace(target, Make(target)).first->second;
}

const Computation& Planner::SourceFor(PlanTarget::Tables tables) {
  if (tables == PlanTarget::Tables::kByNetworks) return source_;
  if (!matched_) matched_ = ExpandMatches(source_, bounds_);
  return matched_.value();
}

Plan Planner::Make(PlanTarget target) {
  if (SendsTexts(source_.signature) && target.kind != PlanTarget::Kind::kBits &&
      target.kind != PlanTarget::Kind::kRings)
    throw BadInput("this protocol cannot show a party's texts in a semi-honest job; choose another, or none");
  switch (target.kind) {
    case PlanTarget::Kind::kBits: {
      std::shared_ptr<const Computation>& on_bits = on_bits_[target.tables];
      if (!on_bits) on_bits = ForTrustedPeer(SourceFor(target.tables), target.tables);
      return MakeOfCircuits(on_bits, target);
    }
    case PlanTarget::Kind::kBound:
      return MakeOfCircuits(ForCheatingPeer(source_), target);
    case PlanTarget::Kind::kFields:
      return AssemblePlan(std::make_shared<const Computation>(source_), {},
                          {std::make_shared<ArithmeticOperator>(MakeTape())});
    case PlanTarget::Kind::kIntersection:
      return PlanWholeIntersection(source_);
    case PlanTarget::Kind::kRings:
      break;
  }
  const PlanTarget bits{PlanTarget::Kind::kBits, target.family, target.tables};
  try {
    const std::optional<Computation> additive = Arithmetise(SourceFor(target.tables));
    if (additive) return MakeOfCircuits(ForTrustedPeer(*additive, target.tables), target);
  } catch (const BadInput&) {
    return PlanFor(bits);  // The conversions took it past a limit that bits alone may stay within.
  }
  return PlanFor(bits);
}

void Planner::Reserve(std::uint64_t bytes) {
  reserved_.Require(bytes, "planning the job");
  peak_memory_ = std::max(peak_memory_, reserved_.bytes());
}

Tape Planner::MakeTape() {
  std::uint64_t reserved_steps = 0;
  return TranslateToTape(source_, [&](std::uint64_t steps) {
    if (steps > reserved_steps) Reserve((steps - std::exchange(reserved_steps, steps)) * kBytesOfTapeStep);
  });
}

void Planner::Compile(CircuitUse& use, Family family, std::vector<Register>& registers) {
  const std::uint64_t before = reserved_.bytes();
  const std::uint64_t to_compile = MemoryToCompile(use.fragment, family);
  peak_memory_ = std::max(peak_memory_, before + to_compile);
  {
    const ScopeExit give_back([&] { reserved_.ShrinkTo(before); });
    use.Compile(family, cache_, registers, [&] { Reserve(to_compile); });
  }
  if (held_circuits_.insert(use.circuit->digest).second) Reserve(use.circuit->bytes);
}

Plan Planner::MakeOfCircuits(const std::shared_ptr<const Computation>& computation, PlanTarget target) {
  Reserve(computation->graph.nodes().size() * kBytesOfNode);
  PlanBuilder builder(*computation);
  std::vector<SharedOperator> operators = JointOperators(builder, *computation);
  if (target.kind == PlanTarget::Kind::kBound) {
    BindInputs(builder, *computation, operators);
  } else {
    operators.push_back(std::make_shared<OpenOperator>(computation));
    if (SendsTexts(computation->signature)) operators.push_back(std::make_shared<SendTextsOperator>(computation));
  }
  operators = WithLocalWork(builder, operators);
  const Family family = builder.estimated_gates() > kMostGatesMadeShallow ? Family::kSize : target.family;
  const bool is_on_shares = target.tables == PlanTarget::Tables::kByMessages;
  for (const SharedOperator& op : operators) {
    for (CircuitUse& use : op->circuits())
      Compile(use, is_on_shares ? builder.PreferredFamily(use, family) : family, builder.registers());
  }
  return AssemblePlan(computation, std::move(builder.registers()), operators);
}

}  // namespace duet
