// Connects a program's inputs and outputs to its graph.
#pragma once

#include "engine/frontend/duet/pass.h"
#include "engine/frontend/duet/scale_rules.h"
#include "engine/frontend/duet/type_rules.h"
#include "engine/ir/computation.h"

namespace duet::language {

class Ports {
 public:
  Ports(Computation& computation, const ErrorReporter& errors, const Pass& pass)
      : computation_(computation),
        graph_(computation.graph),
        errors_(errors),
        pass_(pass),
        types_(graph_, errors),
        scales_(graph_, errors) {}

  // The value of an input, which is a constant if it is single, public and known to the pass.
  Value Input(std::uint32_t index);
  // Adds the output to the computation, and writes its type into the signature.
  void Output(std::uint32_t index, const Value& value, Place place);

 private:
  NodeId NodeOf(std::size_t place);

  Computation& computation_;
  Graph& graph_;
  const ErrorReporter& errors_;
  const Pass& pass_;
  const TypeRules types_;
  const ScaleRules scales_;
};

}  // namespace duet::language
