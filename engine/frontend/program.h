// What a job runs: a program in Duet's language, or a Bristol circuit.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/frontend/duet/evaluator.h"
#include "engine/frontend/duet/syntax.h"
#include "engine/ir/computation.h"
#include "engine/marks/own_tables.h"

namespace duet {

// A program's text, with the text of each circuit that it imports under the name that it uses.
struct ProgramSource {
  std::string file;
  std::string text;
  std::map<std::string, std::string> imports;

  // The form that is stored. It starts with a zero byte, which no Bristol file does.
  std::string Encode() const;
  // 64 hex digits that change with every byte.
  std::string digest() const;
  // Returns nothing if what was stored is a Bristol file.
  static std::optional<ProgramSource> Decode(std::string_view stored);
};

struct RowFlow;

class Program {
 public:
  // These check all that can be checked without lengths and public inputs, and throw BadInput with the place.
  explicit Program(Circuit circuit);
  Program(SourceText source, const ImportReader& read_import);
  explicit Program(const ProgramSource& source);

  // 64 hex digits that name it whatever its comments, spacing and line ends.
  const std::string& digest() const { return digest_; }
  // A Bristol circuit's signature has the usual roles.
  const Signature& signature() const { return sketch_.signature; }
  // Its operations on one row, for telling at submission whether a protocol can run it.
  const Computation& sketch() const { return sketch_; }
  // Null for a program in Duet's language.
  const Circuit* circuit() const { return bristol_ ? &bristol_->circuit : nullptr; }
  std::uint64_t memory() const;

  // `signature` is this program's, with any roles. Of `inputs`, only the public ones are read. The result has
  // its checks spelled out, and so may have further outputs for marks (values/marks.h).
  Computation Unroll(const Signature& signature, const Shape& shape, const Values& inputs,
                     Requirements requirements = Requirements::kChecked) const;

  // Which inputs' rows the outputs follow, and where rows are related. See duet/row_flow.h.
  RowFlow TraceRows() const;

  // Throws BadInput if a lookup table that the party has alone repeats a key with different values. With no party, it
  // checks both sides' tables. A length that the shape lacks is guessed, since no such table depends on it. Returns
  // false if the program does not unroll with that guess, and the check must then be made again once the peer's lengths
  // are known.
  bool CheckOwnTables(const Signature& signature, Shape shape, const Values& inputs, std::optional<Party> party,
                      const TableSearch& search = {}) const;

  // Runs the program in the clear on both parties' inputs, with the signature's shares opened. An output that is marked
  // throws its error, which names the line.
  Values Evaluate(const Signature& signature, const Values& inputs) const;

 private:
  // As the front end makes it.
  Computation Source(const Signature& signature, const Shape& shape, const Values& inputs,
                     Requirements requirements) const;
  void RefuseRepeatedKeys(const Computation& source, const Values& inputs, std::optional<Party> party,
                          const TableSearch& search) const;
  // "FILE:LINE". Only a program in Duet's language has lines.
  std::string Where(std::uint32_t line) const;

  std::shared_ptr<const NamedCircuit> bristol_;
  std::optional<Syntax> syntax_;
  std::string digest_;
  Computation sketch_;
};
using SharedProgram = std::shared_ptr<const Program>;

}  // namespace duet
