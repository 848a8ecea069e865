#include "engine/frontend/sql/grammar.h"

#include <array>

namespace duet::sql {
namespace {

using Entry = std::pair<std::string_view, std::string_view>;

// The fields that the binder reads, or that cannot change an answer.
constexpr auto kKnownFields = std::to_array<Entry>({
    {"", ""},
    {"ColumnRef", "fields"},
    {"String", "sval"},
    {"A_Const", "ival fval boolval sval isnull"},
    {"Integer", "ival"},
    {"Float", "fval"},
    {"Boolean", "boolval"},
    {"A_Expr", "kind name lexpr rexpr"},
    {"A_Star", ""},
    {"AccessPriv", "priv_name"},
    {"Alias", "aliasname colnames"},
    {"BoolExpr", "boolop args"},
    {"BooleanTest", "arg booltesttype"},
    {"CaseExpr", "arg args defresult"},
    {"CaseWhen", "expr result"},
    {"CoalesceExpr", "args"},
    {"ColumnDef", "colname type_name is_local constraints"},
    {"CommentStmt", "objtype object comment"},
    {"CommonTableExpr", "ctename aliascolnames ctematerialized ctequery"},
    {"Constraint", "contype conname raw_expr generated_when keys initially_valid"},
    {"CreateRoleStmt", "stmt_type role"},
    {"CreateSchemaStmt", "schemaname authrole if_not_exists"},
    {"CreateStmt", "relation table_elts oncommit if_not_exists"},
    {"FuncCall", "funcname args agg_order agg_filter over agg_within_group agg_star agg_distinct funcformat"},
    {"GrantStmt", "is_grant targtype objtype objects privileges grantees behavior"},
    {"JoinExpr", "jointype is_natural larg rarg using_clause join_using_alias quals alias"},
    {"List", "items"},
    {"MinMaxExpr", "op args"},
    {"NullTest", "arg nulltesttype"},
    {"RangeSubselect", "subquery alias"},
    {"RangeVar", "schemaname relname inh relpersistence alias"},
    {"ResTarget", "name val"},
    {"RoleSpec", "roletype rolename"},
    {"RowExpr", "args row_format"},
    {"SelectStmt",
     "distinct_clause target_list from_clause where_clause group_clause group_distinct having_clause window_clause "
     "values_lists sort_clause limit_offset limit_count limit_option with_clause op all larg rarg"},
    {"SortBy", "node sortby_dir sortby_nulls"},
    {"SubLink", "sub_link_type testexpr oper_name subselect"},
    {"TypeCast", "arg type_name"},
    {"TypeName", "names typmods typemod"},
    {"VariableSetStmt", "kind name args"},
    {"ViewStmt", "view aliases query replace with_check_option"},
    {"WindowDef", "name refname partition_clause order_clause frame_options start_offset end_offset"},
    {"WithClause", "ctes"},
});

constexpr std::string_view kNoArrays = "arrays are not supported; write a list as IN (a, b, c), or use a table";
constexpr std::string_view kNoRollup =
    "ROLLUP, CUBE and GROUPING SETS are not supported; write each grouping as a query, with UNION ALL between them";
constexpr std::string_view kNoChanges = "a file cannot change rows; each party gives its tables' rows with --table";
constexpr std::string_view kNoCollations = "remove COLLATE; text is always in the order of its code points";
constexpr std::string_view kPlainTable = "a table has only columns and constraints; remove the rest";

// By a type, or by a type and a field.
constexpr auto kRefusals = std::to_array<Entry>({
    {"A_ArrayExpr", kNoArrays},
    {"A_Const.bsval", "bit strings are not supported; write an integer or a text"},
    {"A_Indirection", "subscripts and fields of rows are not supported; use a column for each part"},
    {"AccessPriv.cols", "a grant of some columns is not supported; grant a view that has just those"},
    {"AlterTableStmt", "ALTER is not supported; write columns and constraints in CREATE TABLE"},
    {"CollateClause", kNoCollations},
    {"ColumnDef.coll_clause", kNoCollations},
    {"Constraint.pktable", "a foreign key would not be checked; remove it"},
    {"Constraint.deferrable", "remove DEFERRABLE; constraints are checked before a job starts"},
    {"Constraint.nulls_not_distinct", "NULLS NOT DISTINCT is not supported; write UNIQUE alone, or add NOT NULL"},
    {"Constraint.exclusions", "EXCLUDE would not be checked; remove it, or write UNIQUE"},
    {"CopyStmt", kNoChanges},
    {"CreateFunctionStmt", "CREATE FUNCTION is not supported; write the expression where it is used"},
    {"CreateRoleStmt.options", "a role's options mean nothing here; write only CREATE ROLE and its name"},
    {"CreateSchemaStmt.schema_elts", "end CREATE SCHEMA with a semicolon, and name its tables like schema.table"},
    {"CreateStmt.inh_relations", kPlainTable},
    {"CreateStmt.options", kPlainTable},
    {"CreateStmt.partspec", kPlainTable},
    {"CreateTableAsStmt", "CREATE TABLE AS and materialized views are not supported; write CREATE VIEW"},
    {"DeleteStmt", kNoChanges},
    {"DropStmt", "remove DROP; a file starts with nothing defined"},
    {"FuncCall.func_variadic", kNoArrays},
    {"GrantStmt.grant_option", "remove WITH GRANT OPTION; only this file says who learns a view"},
    {"GroupingFunc", kNoRollup},
    {"GroupingSet", kNoRollup},
    {"IndexStmt", "remove CREATE INDEX; to declare a key, write UNIQUE or PRIMARY KEY in CREATE TABLE"},
    {"InsertStmt", kNoChanges},
    {"MergeStmt", kNoChanges},
    {"NamedArgExpr", "named arguments are not supported; write them in order, and an interval like interval '7 days'"},
    {"ParamRef",
     "parameters are not supported; put the value in a table in the schema public, and select it from there"},
    {"RangeFunction", "a function in FROM is not supported; write VALUES, or use a table in the schema public"},
    {"RangeSubselect.lateral",
     "LATERAL is not supported; write a join, with row_number() if it picks rows, or a subquery for each column"},
    {"RangeTableSample", "TABLESAMPLE is not supported; sample the rows before you give them"},
    {"RangeVar.catalogname", "a table is named like schema.table, with no database"},
    {"SQLValueFunction",
     "the clock and the session cannot be read, since the parties' differ; write a literal such as date '2026-03-01', "
     "or use a table in the schema public. A column of that name needs double quotes"},
    {"SelectStmt.into_clause", "SELECT INTO is not supported; write CREATE VIEW"},
    {"SelectStmt.locking_clause", "remove FOR UPDATE or FOR SHARE; nothing changes the tables"},
    {"SortBy.use_op", "ORDER BY with USING is not supported; write ASC or DESC"},
    {"TableLikeClause", "LIKE in CREATE TABLE is not supported; write the columns out"},
    {"TransactionStmt", "remove BEGIN, COMMIT and the like; a file has no transactions"},
    {"TruncateStmt", kNoChanges},
    {"TypeName.array_bounds", kNoArrays},
    {"UpdateStmt", kNoChanges},
    {"VariableSetStmt.is_local", "write SET without LOCAL; it applies to the whole file"},
    {"WithClause.recursive", "WITH RECURSIVE is not supported; write a fixed number of steps out as joins"},
});

void CheckFields(const Node& node) {
  const auto* known = ValueIn(kKnownFields, node.type);
  if (known == nullptr) {
    if (const auto* refusal = ValueIn(kRefusals, node.type)) Fail(node.place, "{}", *refusal);
    if (node.type.ends_with("Stmt")) {
      Fail(node.place,
           "this statement is not supported; a file has CREATE SCHEMA, CREATE TABLE, CREATE VIEW, GRANT and SET");
    }
    Fail(node.place, "this construct, which PostgreSQL calls {}, is not supported", node.type);
  }
  for (const Node::Field& field : node.fields) {
    if (IsAmong(field.name, *known)) continue;
    const Place place = field.nodes.empty() ? node.place : field.nodes[0].place;
    if (const auto* refusal = ValueIn(kRefusals, fmt::format("{}.{}", node.type, field.name)))
      Fail(place, "{}", *refusal);
    Fail(place, "this clause, which PostgreSQL calls the {} of a {}, is not supported; remove it", field.name,
         node.type);
  }
}

}  // namespace

void CheckGrammar(const Node& statement) {
  CheckFields(statement);
  // A constraint that has an expression is refused as a whole.
  if (statement.Is("Constraint")) return;
  for (const Node::Field& field : statement.fields) {
    for (const Node& part : field.nodes) CheckGrammar(part);
  }
}

}  // namespace duet::sql
