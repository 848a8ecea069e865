// Finds the lookups whose results are only ever added up, and so never need to be put in the order of the keys' rows.
//
// Rows with one key get the same results. So a sum over the rows of g(results) times h(the row's own columns) is a sum
// over the distinct keys of g times the total of h, and the keys' owner finds those totals alone. Sums, products,
// selects and logic are multiplied out into such terms.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <vector>

#include "engine/ir/bounds.h"
#include "engine/ir/computation.h"

namespace duet {

// A node's value as an integer, or one less a bool's.
struct Factor {
  NodeId node;
  bool is_inverted = false;
  auto operator<=>(const Factor&) const = default;
};
// In order. With none, it is 1.
using Product = std::vector<Factor>;
// A sum of products, by their coefficients.
using Polynomial = std::map<Product, int>;

struct FactoredSum {
  struct Shared {
    Product by_key;   // Of arrays that follow from the lookup's results and single values.
    Product singles;  // Of single values that the keys' owner does not know.
    auto operator<=>(const Shared&) const = default;
  };

  Type ring;                           // The terms add up to the sum modulo two to this width.
  std::map<Shared, Polynomial> terms;  // Each polynomial is of what the keys' owner knows.
};

struct LookupUses {
  Owner querier;  // The owner of the keys.
  bool needs_rows = false;
  // If not: by the nodes that reduce its results. An `any` counts the true rows, and an `all` the false ones.
  std::map<NodeId, FactoredSum> sums;
};

struct FactoredLookups {
  std::map<NodeId, LookupUses> lookups;
  // By node: the lookup from whose results an array follows row by row.
  std::vector<std::optional<NodeId>> lookup_of;
};

// `lookups` has those to look at, each with its querier.
FactoredLookups FactorSums(const Computation& computation, const std::vector<Bounds>& bounds,
                           std::map<NodeId, LookupUses> lookups);

Bounds BoundsOfProduct(const Product& product, const std::vector<Bounds>& bounds);
Bounds BoundsOfPolynomial(const Polynomial& polynomial, const std::vector<Bounds>& bounds);

}  // namespace duet
