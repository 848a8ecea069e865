// The rewrites, each in a file of its own. Each keeps the root's answer, and none goes into a kScalar's relation.
#pragma once

#include "engine/relational/rewrites/rewriting.h"

namespace duet::relational::rewrites {

// Puts each definition of a Map into its readers, unless an outer join's padding would change its value.
Root WithMapsInlined(Rewriting& rewriting, Root root);
// Drops the columns and the steps that nothing reads.
Root WithoutUnread(Rewriting& rewriting, Root root);
// Decides what constants and NOT NULL decide, and takes what all arms of an OR demand out of it.
Root WithLogicFolded(Rewriting& rewriting, Root root);
// Moves each conjunct as far down as it can go, and takes the padding from outer joins whose padded rows are rejected.
Root WithFiltersPushed(Rewriting& rewriting, Root root);
// Makes one GroupJoin of those that match the same rows, and kScalars of one that matches all left rows alike. It may
// leave Maps.
Root WithFewerGroupJoins(Rewriting& rewriting, Root root);
// Moves a GroupJoin below the joins of both parties' tables, if one party can then do it alone.
Root WithGroupJoinsPushed(Rewriting& rewriting, Root root);
// Afterwards no relation reads a column from outside. It may leave Maps.
Root Decorrelated(Rewriting& rewriting, Root root);

inline constexpr std::size_t kMaxPivotedGroups = 8;
// Makes an Aggregate with few possible groups, over both parties' tables, a row of calls with a filter for each group.
Root WithFewGroupsPivoted(Rewriting& rewriting, Root root);

}  // namespace duet::relational::rewrites
