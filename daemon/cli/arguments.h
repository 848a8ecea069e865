// The program that a command names, with the roles and the lengths that its options give.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/cli/commands.h"
#include "engine/frontend/program.h"

namespace duet {

struct LoadedProgram {
  std::string bristol;                  // The text of a circuit,
  std::optional<ProgramSource> source;  // or that of a program.
  SharedProgram program;
  Signature signature;
};

LoadedProgram LoadProgram(const ProgramOptions& options);

// Lists like "n=1000,m=1M", as rows by the index of the length.
std::map<std::size_t, std::uint64_t> ParseLengths(const Signature& signature, const std::vector<std::string>& lists);

// For a command that runs nothing: the lengths of the inputs given, and of --length. A circuit's other inputs are
// arrays if there is a length.
Shape ShapeToPlan(const Signature& signature, const Values& given, const std::vector<std::string>& lengths);

}  // namespace duet
