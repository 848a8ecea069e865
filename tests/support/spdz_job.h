// A program with both parties' inputs, planned for spdz.
#pragma once

#include <gtest/gtest.h>

#include "engine/backends/spdz/spdz.h"
#include "tests/support/programs.h"
#include "tests/support/run_protocol.h"

namespace duet {

struct SpdzJob {
  SpdzJob(const std::string& body, Values given) : program(ProgramOf(body)), inputs(std::move(given)) {}
  SpdzJob(const std::string& body, const Texts& texts) : program(ProgramOf(body)), inputs(InputsOf(*program, texts)) {}

  std::uint64_t Uses(Kind kind) const {
    const std::vector<Demand> demands = Spdz().Price(plan, Party::k0).demands;
    const auto found = std::ranges::find(demands, kind, &Demand::kind);
    return found == demands.end() ? 0 : found->items;
  }

  // Each party gets what `clear` gives for its own outputs, and nothing for the others, at the price that was quoted.
  void ExpectAsInClear(std::size_t leader = 0) const {
    ProtocolRun run{.leader = leader};
    run.Run(Spdz(), plan, inputs);
    const Values expected = Evaluate(computation, inputs);
    for (const Party party : {Party::k0, Party::k1}) {
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const std::optional<Column>& output = run.sides.at(IndexOf(party)).outputs[i];
        EXPECT_EQ(output ? TextOf(*output) : "",
                  Includes(plan.signature().outputs[i].audience, party) ? TextOf(*expected[i]) : "");
      }
      EXPECT_EQ(Spdz().Price(plan, party).UnpooledTraffic()[0], run.taps.at(IndexOf(party)).sent.size());
    }
  }

  SharedProgram program;
  Values inputs;
  Computation computation = GraphOf(*program, inputs);
  Plan plan = PlanUnder("spdz", computation);
};

}  // namespace duet
