// What a job runs: a program in Duet's language, a query in SQL, or a Bristol circuit.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/frontend/duet/evaluator.h"
#include "engine/frontend/duet/syntax.h"
#include "engine/ir/computation.h"
#include "engine/marks/own_tables.h"
#include "engine/relational/view_rows.h"

namespace duet {

enum class Language : std::uint8_t { kDuet, kSql };

// A program's text, with the text of each circuit that it imports under the name that it uses.
struct ProgramSource {
  std::string file;
  std::string text;
  std::map<std::string, std::string> imports;
  std::optional<Language> language;  // With none, it is SQL if the file's name ends in .sql.

  bool is_sql() const;
  // The form that is stored. It starts with a zero byte, which no Bristol file does.
  std::string Encode() const;
  // 64 hex digits that change with every byte.
  std::string digest() const;
  // Returns nothing if what was stored is a Bristol file.
  static std::optional<ProgramSource> Decode(std::string_view stored);
};

namespace relational {
class CompiledQuery;
}  // namespace relational

class FrontEnd;
struct RowFlow;

class Program {
 public:
  // These check all that can be checked without lengths and public inputs, and throw BadInput with the place.
  explicit Program(Circuit circuit);
  Program(SourceText source, const ImportReader& read_import);
  explicit Program(const ProgramSource& source);

  // 64 hex digits that name it whatever its comments, spacing and line ends.
  const std::string& digest() const;
  // A Bristol circuit's signature has the usual roles. A query's is the same at every level of security.
  const Signature& signature() const;
  // Its operations on a row or two, for telling at submission whether a protocol can run it. `is_verified` is as in
  // Shape. If a query cannot run so, this, Prepare and Unroll throw BadInput with the line and the cause.
  const Computation& sketch(bool is_verified = false) const;
  // Null unless it is a Bristol circuit.
  const Circuit* circuit() const;
  // Null unless it is a query.
  const relational::CompiledQuery* query() const;
  std::uint64_t memory() const;

  // Finishes a collector that has hashed its texts, and returns a job's inputs. Of a query, it checks each PRIMARY KEY
  // and UNIQUE, and derives what the plan needs from texts. Its time shows the data, so it must end before the peer
  // hears of the job. Throws BadInput, which names rows and never holds a value.
  Values Prepare(InputCollector&& collected, bool is_verified, const TableSearch& search = {}) const;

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
  bool CheckOwnTables(const Signature& signature, const Shape& shape, const Values& inputs, std::optional<Party> party,
                      const TableSearch& search = {}) const;

  // Runs the program in the clear on both parties' inputs, with the signature's shares opened. An output that is marked
  // throws its error, which names the line.
  Values Evaluate(const Signature& signature, const Values& inputs) const;
  // The same for a query, whose inputs were prepared with that `is_verified`.
  Views EvaluateViews(const Values& inputs, bool is_verified = false) const;

  // The rows of each view that the party learns, or with no party, of all. `computation` is what Unroll gave, or a
  // plan's; `outputs` are its opened ones, with or without their marks; and `inputs` are the party's prepared ones. Any
  // bits will do. Its time shows the rows, so the peer must not be able to see when it ends.
  Views ViewsOf(const Computation& computation, const Values& outputs, const Values& inputs,
                std::optional<Party> party) const;

 private:
  std::shared_ptr<const FrontEnd> front_end_;
};
using SharedProgram = std::shared_ptr<const Program>;

}  // namespace duet
