// The declared columns of the tables that a party gives, as a TermEvaluator reads them.
#pragma once

#include <functional>
#include <map>

#include "engine/relational/query.h"
#include "engine/relational/term_evaluator.h"
#include "engine/values/dictionary.h"
#include "engine/values/inputs.h"

namespace duet::relational {

// So many rows' cells stay in the cache.
inline constexpr std::size_t kRowsOfCells = 4096;

class TableCells {
 public:
  // All of these outlive it. `reserve` may be empty.
  TableCells(const Query& query, const Signature& signature, const KeptTexts& texts, const Values& inputs,
             const std::function<void(std::uint64_t)>& reserve)
      : query_(query), signature_(signature), texts_(texts), inputs_(inputs), reserve_(reserve) {}

  Cells Read(std::size_t table, std::size_t place, std::size_t first, std::size_t rows) const;
  // It is NULL where the table has no such key.
  Cells LookUp(const Expression& lookup, const std::vector<const Cells*>& keys);

 private:
  struct Index {
    DictionaryBuilder keys;
    SecretVector<std::uint32_t> rows;  // By the key's number.
  };

  // `row_of` gives the table's row for each of the cells, or nothing for a NULL.
  Cells Gather(const TableColumn& column, std::size_t rows, const auto& row_of) const;
  const Index& IndexOf(std::size_t lookup);

  const Query& query_;
  const Signature& signature_;
  const KeptTexts& texts_;
  const Values& inputs_;
  const std::function<void(std::uint64_t)>& reserve_;
  std::map<std::size_t, Index> indexes_;
};

}  // namespace duet::relational
