// From the outputs that a job has opened to the rows of a view.
#pragma once

#include "engine/relational/query.h"
#include "engine/relational/view_rows.h"
#include "engine/values/inputs.h"

namespace duet::relational {

// The signature is a computation's, whose ports tell which of the `outputs` are the view's parts. `inputs` are this
// side's. The outputs may hold any bits.
ViewRows OpenedView(const Query& query, std::size_t view, const Signature& signature, const Values& outputs,
                    const Values& inputs);

}  // namespace duet::relational
