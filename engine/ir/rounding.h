// Arithmetic on integers that count units of 10^-places. A result is the nearest that its places can hold, and a tie
// goes away from zero. Each is exact arithmetic of that line, so it is marked if it does not fit the type.
#pragma once

#include <cstdint>

#include "engine/ir/bounds.h"
#include "engine/ir/graph.h"

namespace duet {

mpz_class PowerOfTen(std::uint32_t exponent);

// The value times 10^digits. `digits` may be negative.
NodeId Rescaled(Graph& graph, NodeId value, int digits, Type type, std::uint32_t line);
// The dividend times 10^digits, over the divisor. The two may have different types. A divisor of zero marks the result.
NodeId RoundedQuotient(Graph& graph, NodeId dividend, NodeId divisor, int digits, Type type, std::uint32_t line);
// A float times 10^places, which is worked out as an f64. A NaN does not fit.
NodeId RoundedFloat(Graph& graph, NodeId value, std::uint32_t places, Type type, std::uint32_t line);

// The last two have no line, and types that hold their results.
// A value that has those bounds, over a positive divisor, rounded down.
NodeId FloorQuotient(Graph& graph, NodeId value, const Bounds& bounds, const mpz_class& divisor);
// The value over 10^places, which is worked out as an f64.
NodeId FloatOfUnits(Graph& graph, NodeId value, std::uint32_t places);

}  // namespace duet
