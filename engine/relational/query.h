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

struct TableColumn {
  std::string name;
  SqlType type;
  bool is_not_null = false;
  // The signature's input that has its rows. That input's companion tells which are present, if it is optional.
  std::optional<std::size_t> input;
};

struct Table {
  std::string name;            // Without its schema.
  std::optional<Party> owner;  // With none, it is in the schema public.
  std::vector<TableColumn> columns;
  // By PRIMARY KEY and UNIQUE: places of columns in which no two rows are equal, unless one of them is NULL.
  std::vector<std::vector<std::size_t>> keys;
  std::uint32_t line = 0;
};

struct ViewColumn {
  std::string name;
  SqlType type;  // As the file gives it. It stays a text's when `value` becomes what stands for the text.
  Expression value;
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
  ColumnId next_column = 0;

  Expression NewColumn(SqlType type, std::uint32_t line = 0) { return ColumnOf(next_column++, type, line); }
};

}  // namespace duet::relational
