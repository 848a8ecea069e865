// What a covert or malicious job checks of a party's table, since an altered daemon could give any bits.
#pragma once

#include "engine/relational/lowerer.h"

namespace duet::relational {

// Fails the view if a value is outside its column's type, or a key that the plan relies on is repeated. A cheater could
// otherwise learn rows that the plan takes for whole groups, or give two texts that differ but are shown alike.
// `frame` is the whole table. Of one that `is_indexed`, a job reads only the rows that it finds, so those carry the
// mark themselves, and the index vouches for one key.
void VerifyTable(Lowerer& lowerer, const Scan& scan, bool is_indexed, Frame& frame);
// Fails the view if two of the rows that count have that key.
void VerifyKey(Lowerer& lowerer, Frame frame, const Expressions& key, std::uint32_t line);

// The same, but a table that is not as declared hides every other mark, which would tell of a run on that table.
MarkFlags WithBrokenTablesFirst(Builder& builder, const MarkFlags& marks);

}  // namespace duet::relational
