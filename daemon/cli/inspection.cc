#include "daemon/cli/inspection.h"

#include "engine/ir/leak_bound.h"

namespace duet {
namespace {

constexpr std::uint64_t kAssumedRows = 1000;

// The real link may be one on which only bytes count, and a plan with extra answers then wins at smaller sizes.
std::vector<Choice> WithThoseOfASlowLink(const std::vector<Choice>& choices, const Method& method, Planner& planner) {
  std::vector<Choice> all = choices;
  for (const Choice& choice : choices) {
    const Backend& protocol = *choice.protocol;
    const bool is_of_method = (protocol.security() > Security::kSemiHonest) == IsVerified(method);
    if (!is_of_method || protocol.targets().back().tables != PlanTarget::Tables::kByMessages) continue;
    all.push_back(Choose(ResolveMethod("", protocol.name(), ""), planner,
                         AgreeOnNetwork({.round_trip_ms = 1, .bits_per_second = 1}, {})));
  }
  return all;
}

class Inspector {
 public:
  Inspector(const Program& program, const Values& given, OtSource ot, Inspection& inspection)
      : program_(program),
        given_(given),
        network_(AgreeOnNetwork({.generators = {.ot = ot}}, {})),
        inspection_(inspection),
        method_(inspection.method) {}

  void Run() {
    Planner& planner = PlannerFor(method_);
    NoteOutputs(planner.source());
    if (!inspection_.signature.is_query())
      inspection_.saving = SavingOfAllowance(method_, planner, circuits_, network_);
    // A daemon plans only what the method allows, so that comes first, and its memory is noted.
    const bool is_named = method_.protocol != kAuto;
    if (is_named) PriceAll();
    inspection_.memory_to_plan = planner.peak_memory();
    inspection_.chosen =
        Choose({method_.security, std::string(kAuto), method_.garbling}, planner, network_).protocol->name();
    if (!is_named) {
      inspection_.memory_to_plan = planner.peak_memory();
      PriceAll();
    }
    inspection_.extra_keys = ExtraKeysUnder(method_, WithThoseOfASlowLink(inspection_.choices, method_, planner));
    for (const ExtraKeys& keys : inspection_.extra_keys) {
      std::optional<std::uint64_t>& bits = inspection_.leak_bits.at(IndexOf(keys.querier));
      bits = std::max(bits.value_or(0), LeakBoundBits(planner.source(), keys.querier) + keys.answers - keys.declared);
    }
    if (inspection_.choices.empty()) throw BadInput("{}", inspection_.refusals.at(0).second);
  }

 private:
  // Only a query's computation depends on the level of security.
  Planner& PlannerFor(const Method& method) {
    Shape shape = inspection_.shape;
    shape.is_verified = inspection_.signature.is_query() && IsVerified(method);
    std::optional<Planner>& planner = planners_.at(shape.is_verified ? 1 : 0);
    return planner ? *planner : planner.emplace(program_.Unroll(inspection_.signature, shape, given_), circuits_);
  }

  void NoteOutputs(const Computation& computation) {
    inspection_.leak_bits = {LeakBoundBits(computation, Party::k0), LeakBoundBits(computation, Party::k1)};
    inspection_.can_fail.assign(inspection_.signature.outputs.size(), false);
    const std::vector<OutputPort>& ports = computation.signature.outputs;
    for (std::size_t i = 0; i < ports.size(); ++i) {
      if (const std::optional<std::size_t> marked = ports[i].mark_of) {
        const std::optional<ViewPart>& part = ports[*marked].part_of_view;
        inspection_.can_fail.at(part ? part->view : *marked) = true;
      } else if (const std::optional<ViewPart>& part = ports[i].part_of_view;
                 part && part->kind == ViewPart::Kind::kRows) {
        inspection_.view_rows.push_back(computation.graph[computation.outputs[i]].rows);
      }
    }
  }

  void PriceAll() {
    for (const Backend* protocol : Backends()) {
      if (protocol->garbling() == method_.garbling &&
          (method_.protocol == kAuto || protocol->name() == method_.protocol))
        Price(*protocol);
    }
  }

  void Price(const Backend& protocol) {
    const Method method{protocol.security(), std::string(protocol.name()), method_.garbling};
    try {
      if (IsVerified(method) && !inspection_.why_only_semi_honest.empty())
        throw BadInput("the query is for semi-honest jobs only");
      Planner& planner = PlannerFor(method);
      if (const std::string lack = protocol.WhyUnsupported(planner.source()); !lack.empty())
        throw BadInput("it does not have {}", lack);
      inspection_.choices.push_back(Choose(method, planner, network_));
    } catch (const BadInput& error) {
      if (inspection_.refusals.empty() || inspection_.refusals.back().first != protocol.name())
        inspection_.refusals.emplace_back(protocol.name(), error.what());
    }
  }

  const Program& program_;
  const Values& given_;
  const Network network_;
  Inspection& inspection_;
  const Method& method_;
  CircuitCache circuits_;
  std::array<std::optional<Planner>, 2> planners_;  // By whether they are verified.
};

}  // namespace

Inspection JobToInspect(const LoadedProgram& loaded, const Values& given, const std::vector<std::string>& lengths,
                        const Method& method) {
  const Signature& signature = loaded.signature;
  Inspection inspection{.digest = loaded.program->digest(),
                        .signature = signature,
                        .method = method,
                        .shape = ShapeToPlan(signature, given, lengths)};
  inspection.shape.is_verified = IsVerified(method);
  for (std::size_t i = 0; i < signature.lengths.size() && !signature.is_bristol(); ++i) {
    if (inspection.shape.lengths[i]) continue;
    inspection.shape.lengths[i] = kAssumedRows;
    inspection.assumed.push_back(signature.lengths[i].name);
  }
  return inspection;
}

void Inspect(const Program& program, const Values& given, OtSource ot, Inspection& inspection) {
  for (const Party party : {Party::k0, Party::k1})
    inspection.leak_bits.at(IndexOf(party)) = ConstantLeakBoundBits(program.sketch(), party);
  for (const OutputPort& port : inspection.signature.outputs) inspection.can_fail.push_back(port.may_be_marked);
  try {
    program.sketch(true);
  } catch (const BadInput& error) {
    inspection.why_only_semi_honest = error.what();
  }
  try {
    Inspector(program, given, ot, inspection).Run();
  } catch (const Undecided& error) {
    inspection.why_unpriced = error.what();
  } catch (const Error& error) {
    if (inspection.assumed.empty() && !inspection.saving) throw;
    inspection.why_unpriced = error.what();
  }
}

}  // namespace duet
