// What each kind of program gives to Program, whose comments say what these mean.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/frontend/duet/evaluator.h"
#include "engine/frontend/duet/row_flow.h"
#include "engine/marks/own_tables.h"
#include "engine/relational/view_rows.h"

namespace duet {

namespace relational {
class CompiledQuery;
}  // namespace relational

// Only a query has views, and it has nothing else.
struct ClearResult {
  Values outputs;
  Views views;
};

class FrontEnd {
 public:
  virtual ~FrontEnd() = default;

  virtual const std::string& digest() const = 0;
  virtual const Signature& signature() const { return sketch(false).signature; }
  virtual const Computation& sketch(bool is_verified) const = 0;
  virtual const Circuit* circuit() const { return nullptr; }
  virtual const relational::CompiledQuery* query() const { return nullptr; }
  // Without its signature and its sketch.
  virtual std::uint64_t memory() const = 0;

  virtual Values Prepare(InputCollector&& collected, bool /*is_verified*/, const TableSearch& /*search*/) const {
    return std::move(collected).Finish();
  }
  virtual Computation Unroll(const Signature& signature, const Shape& shape, const Values& inputs,
                             Requirements requirements) const = 0;
  virtual RowFlow TraceRows() const = 0;
  virtual bool CheckOwnTables(const Signature& /*signature*/, const Shape& /*shape*/, const Values& /*inputs*/,
                              std::optional<Party> /*party*/, const TableSearch& /*search*/) const {
    return true;
  }
  virtual ClearResult Evaluate(const Signature& signature, const Shape& shape, const Values& inputs) const = 0;
  virtual Views ViewsOf(const Computation& /*computation*/, const Values& /*outputs*/, const Values& /*inputs*/,
                        std::optional<Party> /*party*/) const {
    return {};
  }
};

std::shared_ptr<const FrontEnd> BristolFrontEnd(Circuit circuit);
std::shared_ptr<const FrontEnd> DuetFrontEnd(SourceText source, const ImportReader& read_import);
std::shared_ptr<const FrontEnd> SqlFrontEnd(SourceText source);

// Returns the computation, unless its outputs are past the limit.
Computation WithinOutputLimit(Computation computation);
std::uint64_t CircuitMemory(const Circuit& circuit);

}  // namespace duet
