// The inputs that stand for a query's texts. The query has been through WithoutTexts, and each declared column that a
// Scan or a derivation reads has its `input`. That of a text has its hashes, and a presence companion if it may be
// NULL.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "engine/relational/builder.h"
#include "engine/relational/query.h"
#include "engine/values/inputs.h"
#include "engine/values/text_rows.h"

namespace duet::relational {

// Appends a port for each derived column and each dictionary that is kept, after the declared inputs and their
// companions. Several queries may add to one signature: a job then has values only for its own query's ports.
void AddTextInputs(Query& query, Signature& signature);

// ReadColumn, for a column that has a derivation.
Value ReadDerivedColumn(Builder& builder, const Query& query, const Signature& signature, const Shape& shape,
                        std::size_t table, std::size_t place);

// The declared inputs whose texts DeriveInputs reads. Any other text is only hashed.
std::set<std::size_t> InputsReadAsTexts(const Query& query);

// Fills in the query's ports that the party gives, public ones included, or with no party all of them. `inputs` has the
// declared ones with their companions, and `texts` has those of InputsReadAsTexts. `reserve` is told of each growth in
// bytes beforehand, and may throw. Throws BadInput past a limit.
void DeriveInputs(const Query& query, const Signature& signature, std::optional<Party> party, const KeptTexts& texts,
                  Values& inputs, const std::function<void(std::uint64_t)>& reserve = {});

}  // namespace duet::relational
