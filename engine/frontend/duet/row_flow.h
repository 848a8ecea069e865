// Which inputs' rows a program's arrays follow, and where it relates one row to another.
//
// It is worked out from the program's text and not from a job's graph, so it holds for every branch, whatever lengths
// the peer brings. Where it cannot tell, it says that rows have moved.
#pragma once

#include <bitset>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/frontend/duet/syntax.h"

namespace duet {

// By the index of a length in the signature. It stands for the rows of the inputs of those lengths.
using LengthSet = std::bitset<kMaxPorts>;

struct RowFlow {
  struct Keys {
    std::optional<std::size_t> input;  // Whose values they are, row for row.
    LengthSet lengths;
  };
  struct Lookup {
    std::uint32_t line;
    Keys keys;
    Keys table;
  };
  // Any other place where rows depend on their position or on other rows.
  struct Relation {
    std::uint32_t line;
    std::string_view description;  // It follows "line 7".
    LengthSet lengths;
  };

  std::vector<LengthSet> outputs;  // The lengths whose rows each output follows, row for row.
  std::vector<Lookup> lookups;
  std::vector<Relation> relations;
};

// The program must have passed its check.
RowFlow TraceRows(const Syntax& syntax);

}  // namespace duet
