// A SQL file once its names and types are known: the parties' tables, and the views that someone learns.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/errors.h"
#include "engine/relational/relation.h"
#include "engine/values/signature.h"

namespace duet::relational {

// A query cannot be run, because of what one of its lines says. The front end adds the file and shows the line.
class QueryError : public BadInput {
 public:
  template <typename... Args>
  QueryError(std::uint32_t line, fmt::format_string<Args...> format, Args&&... args)
      : BadInput(format, std::forward<Args>(args)...), line_(line) {}

  std::uint32_t line() const { return line_; }

 private:
  std::uint32_t line_;
};

// What stands for a text, or for something that is computed from one.
struct Form {
  enum class Kind : std::uint8_t {
    kResult,    // The value of an expression that is no text.
    kFailure,   // Whether computing the expression raises the mark in `number`.
    kPresence,  // True, or NULL where the text is.
    kHash,
    kCode,       // Its place in the dictionary that `number` names.
    kFirstCode,  // The same, but NULL if an earlier row has that text.
    kSpelling,   // `number` characters of kBitsPerCharacter bits, the first one highest, and zeros after the last.
  };

  Kind kind = Kind::kResult;
  std::uint32_t number = 0;

  auto operator<=>(const Form&) const = default;
};

// An expression on the columns of one table. The numbers of its columns are their places there.
struct Term {
  std::size_t table;
  Expression value;

  auto operator<=>(const Term&) const = default;
};

// The distinct texts of some terms and constants, in the order of their code points. One with terms starts with the
// empty text, so that code 0, which a padding row has, spells nothing.
struct Dictionary {
  std::optional<Party> owner;  // With none, its terms are on public tables.
  std::vector<Term> terms;
  std::vector<std::string> constants;  // In order.
  bool is_shown = false;
  std::optional<std::size_t> input;  // If it is shown and has terms: the signature's input that keeps its texts.
};

// How a column that the file does not declare is computed, before the job is announced.
struct Derivation {
  Expression value;  // As a Term's.
  Form form;

  auto operator<=>(const Derivation&) const = default;
};

// A declared key, by which a term on another table reads this one.
struct LookupKey {
  std::size_t table;
  std::vector<std::size_t> places;

  auto operator<=>(const LookupKey&) const = default;
};

struct TableColumn {
  std::string name;
  SqlType type;
  bool is_not_null = false;
  // The signature's input that has its rows. That input's companion tells which are present, if it is optional.
  std::optional<std::size_t> input;
  // Such columns follow the declared ones. A Scan that reads a declared text reads its hash.
  std::optional<Derivation> derivation;
};

struct Table {
  std::string name;            // Without its schema.
  std::optional<Party> owner;  // With none, it is in the schema public.
  std::vector<TableColumn> columns;
  // By PRIMARY KEY and UNIQUE: places of columns in which no two rows are equal, unless one of them is NULL. Those
  // with a derived column follow the others, and need no check.
  std::vector<std::vector<std::size_t>> keys;
  std::uint32_t line = 0;
};

struct ViewColumn {
  std::string name;
  SqlType type;  // As the file gives it. It stays a text's when `value` becomes what stands for the text.
  Expression value;
  Form form;  // Of a text: kCode, kSpelling, or kHash if its owner looks that up in dictionary `number`.
  std::uint32_t sent_characters = 0;  // If not 0, only the dictionary's owner learns the code, and sends this many.
};

struct View {
  std::string name;
  Audience audience;
  RelationPtr relation;
  std::vector<ViewColumn> columns;
  // If ORDER BY names only columns that are shown, the rows are opened in an order that tells nothing, and then sorted
  // by this.
  std::vector<ShownOrder> order;
  // Otherwise the last step that moves rows is a Limit, and they stay in its order.
  bool keeps_order = false;
  std::uint32_t line = 0;
};

struct Query {
  std::array<std::string, 2> parties;
  std::vector<Table> tables;  // Table i has the signature's length i.
  std::vector<View> views;    // Those that are granted. Each has the views that it uses written out in it.
  std::optional<std::uint64_t> max_join_rows;
  // Of columns that stand for a text, each of which tells every text from every other: a number that those of one text
  // have in common.
  std::map<ColumnId, ColumnId> text_of;
  std::vector<Dictionary> dictionaries;
  std::vector<LookupKey> lookups;
  ColumnId next_column = 0;

  Expression NewColumn(SqlType type, std::uint32_t line = 0) { return ColumnOf(next_column++, type, line); }
};

}  // namespace duet::relational
