// The few values that an expression can have, where the query itself shows them.
#pragma once

#include <optional>

#include "engine/relational/rewrites/rewriting.h"

namespace duet::relational::rewrites {

// Constants of the expression's type, no two of them equal, among which is its value in each row of the relation. It
// gives none if it would take more than `most`.
std::optional<Expressions> PossibleValues(Rewriting& rewriting, const Expression& expression,
                                          const RelationPtr& relation, std::size_t most);

}  // namespace duet::relational::rewrites
