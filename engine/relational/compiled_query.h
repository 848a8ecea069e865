// A query that is ready for jobs at every level of security. It never changes, so any thread may use it.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "engine/ir/computation.h"
#include "engine/relational/outline.h"
#include "engine/relational/query.h"
#include "engine/relational/view_rows.h"
#include "engine/values/marks.h"

namespace duet::relational {

// A view that failed, and where.
struct ViewFailure {
  MarkOnOutput marked;  // Among the outputs of the query's own signature.
  std::uint32_t line;
};

// Its methods throw QueryError or BadInput. Those that take a level throw what keeps the query from running at it.
class CompiledQuery {
 public:
  explicit CompiledQuery(Query bound);

  const Signature& signature() const { return signature_; }
  const Computation& sketch(bool is_verified) const { return At(is_verified).sketch; }
  std::uint64_t memory() const;

  // `reserve` is told of working memory beforehand, and may throw.
  Values Prepare(InputCollector&& collected, bool is_verified, const std::function<void(std::uint64_t)>& reserve) const;
  Computation Lower(const Shape& shape) const { return Lower(At(shape.is_verified).query, shape, nullptr); }
  QueryOutline Outline(const Shape& shape) const;
  // With no party, every view. The computation is one that Lower gave, or a plan's.
  Views ViewsOf(const Computation& computation, const Values& outputs, const Values& inputs,
                std::optional<Party> party) const;
  // For an output of that computation which is marked on both parties' `inputs`. It runs the query several times.
  ViewFailure FindFailure(const Computation& computation, MarkOnOutput marked, const Values& inputs) const;

 private:
  struct Level {
    Query query;
    Computation sketch;
  };

  const Level& At(bool is_verified) const;
  Computation Lower(const Query& query, const Shape& shape, const std::function<bool(std::uint32_t)>& raises) const;
  Level WithSketch(Query query, bool is_verified) const;

  Query normal_;  // It still has its texts.
  Signature signature_;
  std::array<std::optional<Level>, 2> levels_;  // By whether they are verified.
  std::optional<QueryError> why_not_verified_;
};

}  // namespace duet::relational
