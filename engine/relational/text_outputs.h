// How the texts of a view reach those who learn it. The query has been through AddTextInputs.
#pragma once

#include "engine/ir/computation.h"
#include "engine/relational/query.h"
#include "engine/values/text_rows.h"

namespace duet::relational {

// Follows LowerQuery. A code tells its text's rank, so each output of one party's codes becomes that party's alone, and
// the plan ends with that party sending the texts (OutputPort::sent_texts). The other party is then left with a value
// for that output though it is not in its audience.
void FinishTexts(const Query& query, Computation& computation);

// The text of every row of `opened`, which is what this side has for the kValue output of a column of type text.
// `inputs` are this side's. A row that is NULL or padding has any text. A char(n) has no spaces at its end.
TextRows ShownTexts(const Query& query, const ViewColumn& column, const Column& opened, const Values& inputs);

}  // namespace duet::relational
