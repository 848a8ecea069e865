#include "engine/frontend/sql/binder.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/frontend/sql/grammar.h"
#include "engine/frontend/sql/parser.h"
#include "engine/frontend/sql/tables.h"
#include "engine/frontend/sql/views.h"
#include "engine/values/column.h"

namespace duet {
namespace sql {
namespace {

constexpr std::uint64_t kDefaultResultRows = 1'000;

// A party's name reaches command lines, logs and labels.
bool IsPartyName(std::string_view name) {
  return !name.empty() && !name.starts_with("pg_") && name.find_first_of("0123456789") != 0 &&
         Lowercase(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

class FileBinder {
 public:
  relational::Query Run(const std::vector<Node>& statements) && {
    try {
      return BindAll(statements);
    } catch (const PlacedError&) {
      throw;
    } catch (const BadInput& error) {
      // The algebra's own limits know no place.
      throw PlacedError(context_.place(), error.what());
    }
  }

 private:
  relational::Query BindAll(const std::vector<Node>& statements) {
    for (const Node& statement : statements) {
      CheckGrammar(statement);
      Bind(statement);
    }
    relational::Query& query = context_.query();
    const Place end = statements.empty() ? Place{.line = 1} : statements.back().place;
    if (query.parties[1].empty())
      Fail(end, "a file needs two parties; declare each with a line such as CREATE SCHEMA hospital;");
    views_.Finish(max_result_rows_.value_or(kDefaultResultRows), end);
    return std::move(query);
  }

  void Bind(const Node& statement) {
    if (statement.Is("CreateSchemaStmt")) return AddParty(statement);
    if (statement.Is("CreateStmt")) return DeclareTable(context_, statement);
    if (statement.Is("ViewStmt")) return views_.Create(statement);
    if (statement.Is("GrantStmt")) return views_.Grant(statement);
    if (statement.Is("VariableSetStmt")) return Set(statement);
    if (statement.Is("SelectStmt"))
      Fail(statement.place,
           "put CREATE VIEW name AS before this query, and say who learns it with GRANT SELECT ON name");
    // Neither of these can change an answer, and PostgreSQL needs the roles to run the file.
    if (!statement.Is("CreateRoleStmt") && !statement.Is("CommentStmt"))
      throw InternalError("a {} is known but not bound", statement.type);
  }

  void AddParty(const Node& statement) {
    const Node* role = statement.Find("authrole");
    const std::string_view name = statement.Has("schemaname") ? statement.Text("schemaname") : role->Text("rolename");
    if (role != nullptr && role->Text("rolename") != name)
      Fail(role->place, "a schema belongs to the party of its name; remove AUTHORIZATION");
    std::array<std::string, 2>& parties = context_.query().parties;
    if (!IsPartyName(name)) {
      Fail(statement.place,
           "a party's name has only ASCII letters, digits and underscores, and starts with neither a digit nor pg_");
    }
    if (name == "public" || std::ranges::count(parties, name) > 0) {
      if (statement.Has("if_not_exists")) return;
      Fail(statement.place, "there is already a schema called {}", Quoted(name));
    }
    if (!parties[1].empty()) {
      Fail(statement.place,
           "each schema is a party, and there are already two: {} and {}; a table that both give is in public",
           parties[0], parties[1]);
    }
    parties.at(parties[0].empty() ? 0 : 1) = name;
  }

  void Set(const Node& statement) {
    const std::string name = Lowercase(statement.Text("name"));
    const std::vector<std::string_view> known = {"duet.max_join_rows", "duet.max_result_rows"};
    if (std::ranges::count(known, name) == 0) {
      Fail(statement.place, "only {} and {} can be set{}", known[0], known[1], DidYouMeanName(name, known));
    }
    std::optional<std::uint64_t>& setting = name == known[0] ? context_.query().max_join_rows : max_result_rows_;
    if (setting) Fail(statement.place, "{} is set twice; it has one value for the whole file", name);
    const std::span<const Node> values = statement.List("args");
    if (values.size() == 1 && values[0].Has("ival")) setting = values[0]["ival"].Number("ival");
    if (values.size() == 1 && values[0].Has("sval")) setting = ParseUnsigned(values[0]["sval"].Text("sval"));
    if (!setting || *setting == 0 || *setting > kMaxRows) {
      Fail(values.empty() ? statement.place : values[0].place, "{} needs a whole number from 1 to {}, in plain digits",
           name, Grouped(kMaxRows));
    }
  }

  Context context_;
  ViewList views_{context_};
  std::optional<std::uint64_t> max_result_rows_;
};

}  // namespace
}  // namespace sql

BoundSql BindSql(const SourceText& source) {
  if (source.text.size() > kMaxProgramBytes)
    throw BadInput("{} is larger than the limit of {}", Printable(source.file, 200), FormatSize(kMaxProgramBytes));
  const SourceText decoded{source.file, DecodeText(source.text)};
  try {
    sql::ParsedFile parsed = sql::ParseFile(decoded);
    return {sql::FileBinder().Run(parsed.statements), std::move(parsed.digest)};
  } catch (const sql::PlacedError& error) {
    decoded.Fail(error.place(), error.what());
  }
}

}  // namespace duet
