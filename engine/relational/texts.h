// Takes the texts out of a query. Each reader of a text gets the form that it needs, and whatever is computed from
// texts becomes a derived column of their table (text_inputs.h).
#pragma once

#include "engine/relational/query.h"

namespace duet::relational {

// The query is normalised. The result has no expression of type kText and no text function outside its derivations and
// dictionaries. With `is_verified`, nothing that a party derives alone is trusted, so each of its text columns enters
// the job as it is, and in one form. Throws QueryError.
Query WithoutTexts(Query query, bool is_verified);

}  // namespace duet::relational
