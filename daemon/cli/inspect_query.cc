#include "daemon/cli/inspect_query.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/base/text.h"

namespace duet {
namespace {

using relational::QueryOutline;
using relational::ViewOutline;

enum class ColumnUse : std::uint8_t { kRead, kKey, kUnused };

constexpr std::array kNamesOfUses = {"read", "key", "unused"};
constexpr std::array kWordsOfUses = {"is read", "is only checked for repeats", "is not used"};

std::size_t UseOf(const Signature& signature, const QueryOutline& outline, std::size_t table, std::size_t place) {
  const auto reads_it = [&](const ViewOutline& view) { return view.reads.contains({table, place}); };
  return static_cast<std::size_t>(std::ranges::any_of(outline.views, reads_it)   ? ColumnUse::kRead
                                  : signature.tables[table].columns[place].input ? ColumnUse::kKey
                                                                                 : ColumnUse::kUnused);
}

std::vector<std::string> ColumnsThatItReads(const Signature& signature, const ViewOutline& view, std::size_t table) {
  std::vector<std::string> names;
  for (auto read = view.reads.lower_bound({table, 0}); read != view.reads.end() && read->first == table; ++read)
    names.push_back(signature.tables[table].columns[read->second].name);
  return names;
}

// "bank gives", or "bank and broker give".
std::string WhoDoes(const Signature& signature, Audience who, std::string_view verb) {
  std::vector<std::string> names = signature.Members(who);
  for (std::string& name : names) name = QuotedName(name);
  return fmt::format("{} {}{}", fmt::join(names, " and "), verb, names.size() == 1 ? "s" : "");
}

Audience GiversOf(const TablePort& table) { return table.owner ? Only(*table.owner) : Audience::kBoth; }

std::string DescribeTable(const Signature& signature, const QueryOutline& outline, std::size_t index) {
  const TablePort& table = signature.tables[index];
  Table columns;
  for (std::size_t place = 0; const TablePort::Column& column : table.columns)
    columns.push_back(
        {"", QuotedName(column.name), column.type, kWordsOfUses.at(UseOf(signature, outline, index, place++))});
  return fmt::format("{} the table {}{}.\n{}", WhoDoes(signature, GiversOf(table), "give"), signature.NameOf(table),
                     table.owner ? "" : ", which must be the same on both sides", FormatTable(columns));
}

std::string DescribeRows(const Inspection& inspection, const ViewOutline& view, std::size_t index) {
  const std::optional<std::uint64_t> here =
      inspection.view_rows.empty() ? std::nullopt : std::optional(inspection.view_rows.at(index));
  std::string text = view.most_rows ? fmt::format("  It has at most {}", Counted(*view.most_rows, "row"))
                                    : "  Longer tables can give it more rows";
  if (here && (!view.most_rows || *here < *view.most_rows))
    text += fmt::format(". With the lengths below it has at most {}", Grouped(*here));
  return text + ".\n";
}

std::string DescribeFailures(const Inspection& inspection, const QueryOutline& outline, std::size_t index) {
  const ViewOutline& view = outline.views[index];
  std::string text;
  if (view.result_bound)
    text += fmt::format("  It fails if it would have more than {} (duet.max_result_rows).\n",
                        Counted(*view.result_bound, "row"));
  if (view.has_join_bound) {
    const std::optional<std::uint64_t> pairs = outline.planned.max_join_rows;
    text += fmt::format("  It fails if a join matches {} (duet.max_join_rows).\n",
                        pairs ? "more than " + Counted(*pairs, "pair") + " of rows"
                              : "more pairs than its two tables have rows together");
  }
  if (text.empty() && inspection.can_fail[index]) text = "  It can fail, as by an overflow or a division by zero.\n";
  return text;
}

std::string DescribeView(const Inspection& inspection, const QueryOutline& outline, std::size_t index) {
  const Signature& signature = inspection.signature;
  const ViewPort& port = signature.views[index];
  const ViewOutline& view = outline.views[index];
  Table columns;
  for (const ViewPort::Column& column : port.columns) columns.push_back({"", QuotedName(column.name), column.type});
  std::string text = fmt::format("{} the view {}.\n{}", WhoDoes(signature, port.audience, "learn"),
                                 QuotedName(port.name), FormatTable(columns));
  for (const std::size_t table : view.tables) {
    std::vector<std::string> names = ColumnsThatItReads(signature, view, table);
    for (std::string& name : names) name = QuotedName(name);
    if (names.empty()) names = {"only the number of rows"};
    text += fmt::format("  From {} it reads {}.\n", signature.NameOf(signature.tables[table]), fmt::join(names, ", "));
  }
  return text + DescribeRows(inspection, view, index) + DescribeFailures(inspection, outline, index);
}

Json TableJson(const Inspection& inspection, const QueryOutline& outline, std::size_t index) {
  const Signature& signature = inspection.signature;
  const TablePort& table = signature.tables[index];
  Json json = {{"name", signature.NameOf(table)},
               {"from", signature.Members(GiversOf(table))},
               {"length", signature.lengths[index].name},
               {"columns", Json::array()}};
  for (std::size_t place = 0; const TablePort::Column& column : table.columns) {
    json["columns"].push_back({{"name", column.name},
                               {"type", column.type},
                               {"use", kNamesOfUses.at(UseOf(signature, outline, index, place++))}});
  }
  return json;
}

Json ViewJson(const Inspection& inspection, const QueryOutline& outline, std::size_t index) {
  const Signature& signature = inspection.signature;
  const ViewPort& port = signature.views[index];
  const ViewOutline& view = outline.views[index];
  const auto or_null = [](std::optional<std::uint64_t> number) { return number ? Json(*number) : Json(); };
  Json json = {{"name", port.name}, {"to", signature.Members(port.audience)}, {"columns", Json::array()}};
  for (const ViewPort::Column& column : port.columns)
    json["columns"].push_back({{"name", column.name}, {"type", column.type}});
  json["reads"] = Json::object();
  for (const std::size_t table : view.tables)
    json["reads"][signature.NameOf(signature.tables[table])] = ColumnsThatItReads(signature, view, table);
  json["most_rows"] = or_null(view.most_rows);
  json["most_rows_at_lengths"] = inspection.view_rows.empty() ? Json() : Json(inspection.view_rows.at(index));
  json["bounds"] = Json::object();
  if (view.result_bound) json["bounds"]["duet.max_result_rows"] = *view.result_bound;
  if (view.has_join_bound) json["bounds"]["duet.max_join_rows"] = or_null(outline.planned.max_join_rows);
  json["can_fail"] = inspection.can_fail[index] || !json["bounds"].empty();
  return json;
}

}  // namespace

std::string DescribeQuery(const Inspection& inspection, const QueryOutline& outline) {
  const Signature& signature = inspection.signature;
  std::string text;
  for (std::size_t i = 0; i < signature.tables.size(); ++i) text += DescribeTable(signature, outline, i) + '\n';
  for (std::size_t i = 0; i < signature.views.size(); ++i) text += DescribeView(inspection, outline, i) + '\n';
  for (const Party party : {Party::k0, Party::k1}) {
    if (std::ranges::none_of(signature.views, [&](const ViewPort& view) { return Includes(view.audience, party); }))
      text += WhoDoes(signature, Only(party), "learn") + " no view.\n\n";
  }
  text +=
      "Both sides learn how many rows each table has.\n"
      "If a view fails, those who would have learned it are told the kind of cause, such as a bound or an overflow.\n"
      "Neither side learns anything else about the other's rows: not how many matched or passed a filter, and not "
      "which.\n"
      "The views themselves can still disclose much, as when a group is small or two jobs differ by one row.\n\n";
  if (!inspection.why_only_semi_honest.empty()) {
    text += fmt::format("With --security covert or malicious, this query is refused:\n{}\n\n",
                        inspection.why_only_semi_honest);
  }
  return text;
}

Json QueryJson(const Inspection& inspection, const QueryOutline& outline) {
  Json json = {{"tables", Json::array()}, {"views", Json::array()}};
  for (std::size_t i = 0; i < inspection.signature.tables.size(); ++i)
    json["tables"].push_back(TableJson(inspection, outline, i));
  for (std::size_t i = 0; i < outline.views.size(); ++i) json["views"].push_back(ViewJson(inspection, outline, i));
  if (!inspection.why_only_semi_honest.empty()) json["why_only_semi_honest"] = inspection.why_only_semi_honest;
  return json;
}

}  // namespace duet
