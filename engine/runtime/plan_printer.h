// A plan as a list of its operators, each with its rows, its registers and its cost.
#pragma once

#include <string>
#include <vector>

#include "engine/runtime/backend.h"

namespace duet {

struct ExplainedOperator {
  Operator::Description description;
  std::set<std::uint32_t> lines;
  std::string by;  // "joint", "public" or a party's name.
  // Such as "r2: 1,000 rows of 64 bits, in words". A reduction's levels are left out.
  std::vector<std::string> reads;
  std::vector<std::string> writes;
  Cost cost;  // What party 0's price would be less without it. It has no memory.
};

struct ExplainedPlan {
  std::vector<ExplainedOperator> operators;
  Cost rest;  // What the back end takes for any plan with these outputs.
};

ExplainedPlan Explain(const Plan& plan, const Backend& backend);

std::string Print(const ExplainedPlan& explained);
// What each operator runs: its circuits gate by gate, or its work in the clear node by node.
std::string PrintWork(const Plan& plan);

}  // namespace duet
