#include "engine/frontend/sql/views.h"

#include <algorithm>

#include "engine/frontend/sql/from.h"

namespace duet::sql {
namespace {

// Nothing if a key is not shown.
std::optional<std::vector<ShownOrder>> OrderAsShown(const Selection& selection) {
  const Expressions shown = ValuesOf(TermsOf(selection.outputs));
  std::vector<ShownOrder> order;
  for (const SortKey& key : selection.order) {
    const std::size_t column = std::ranges::find(shown, key.value) - shown.begin();
    if (column == shown.size()) return std::nullopt;
    order.push_back({.column = column, .is_descending = key.is_descending, .nulls_first = key.nulls_first});
  }
  return order;
}

void CheckPrivileges(const Node& statement) {
  if (!statement.Has("is_grant"))
    Fail(statement.place, "REVOKE is not supported; remove it, and the GRANT that it undoes");
  if (statement.Text("targtype") != "ACL_TARGET_OBJECT" || statement.Text("objtype") != "OBJECT_TABLE")
    Fail(statement.place, "only a view can be granted, by its name, as in GRANT SELECT ON name TO party");
  for (const Node& privilege : statement.List("privileges")) {
    if (privilege.Text("priv_name") != "select") Fail(statement.place, "only SELECT can be granted");
  }
}

}  // namespace

void ViewList::Create(const Node& statement) {
  const Node& name = statement["view"];
  if (statement.Text("with_check_option") != "NO_CHECK_OPTION")
    Fail(name.place, "remove WITH CHECK OPTION; nothing changes the tables");
  NamedQuery named{
      .name = name.Text("relname"), .select = &statement["query"], .column_names = statement.Names("aliases")};
  Selection selection = BindNamedQuery(context_, named, name.place);
  if (selection.outputs.empty()) Fail(name.place, "a view needs a column");
  std::set<std::string_view> names;
  for (const Output& output : selection.outputs) {
    if (!names.insert(output.name).second)
      Fail(output.term.place, "this view has two columns called {}; rename one with AS", Quoted(output.name));
  }
  context_.Declare(name, named);
  views_.push_back({.name = &name, .select = named.select, .selection = std::move(selection)});
}

Audience ViewList::AudienceOf(const Node& role) const {
  if (role.Text("roletype") == "ROLESPEC_PUBLIC") return Audience::kBoth;
  if (!role.Has("rolename")) Fail(role.place, "a view is granted to a party by its name");
  return Only(context_.OwnerOf(role.Text("rolename"), role.place).value());
}

void ViewList::Grant(const Node& statement) {
  CheckPrivileges(statement);
  unsigned audience = 0;
  for (const Node& role : statement.List("grantees")) audience |= static_cast<unsigned>(AudienceOf(role));
  for (const Node& name : statement.List("objects")) {
    const Declaration* declared = context_.Find(name);
    if (declared == nullptr) context_.RefuseUnknown(name);
    const auto* view = std::get_if<NamedQuery>(declared);
    if (view == nullptr) Fail(name.place, "a table cannot be granted; grant a view that selects from it");
    std::ranges::find(views_, view->select, &Created::select)->audience |= audience;
  }
}

relational::View ViewList::Granted(const Created& created, std::uint64_t max_result_rows) {
  const Selection& selection = created.selection;
  const Place place = created.name->place;
  relational::View view{.name = std::string(created.name->Text("relname")),
                        .audience = static_cast<Audience>(created.audience),
                        .relation = selection.relation,
                        .line = place.line};
  for (const auto& [name, term] : selection.outputs)
    view.columns.push_back({.name = name, .type = term.type(), .value = term.value});
  if (selection.needs_bound) view.relation = context_.Make(relational::Bound{max_result_rows}, {view.relation}, place);
  if (const auto order = OrderAsShown(selection)) {
    view.order = *order;
    return view;
  }
  view.keeps_order = true;
  const auto* limit = view.relation->As<relational::Limit>();
  if (limit == nullptr || !AreSameOrders(limit->order, selection.order))
    view.relation = context_.Make(relational::Limit{.order = selection.order}, {view.relation}, place);
  return view;
}

void ViewList::Finish(std::uint64_t max_result_rows, Place end) {
  std::vector<relational::View>& granted = context_.query().views;
  for (const Created& created : views_) {
    if (created.audience == 0) continue;
    const Node& name = *created.name;
    if (granted.size() == kMaxPorts) Fail(name.place, "a file grants at most {} views", kMaxPorts);
    if (std::ranges::count(granted, name.Text("relname"), &relational::View::name) > 0)
      Fail(name.place, "two views that are granted are called {}; rename one", Quoted(name.Text("relname")));
    granted.push_back(Granted(created, max_result_rows));
  }
  if (!granted.empty()) return;
  if (views_.empty()) Fail(end, "the file has no view; write CREATE VIEW name AS SELECT ..., and grant it");
  const Node& last = *views_.back().name;
  Fail(last.place, "no one learns any view; add a line such as GRANT SELECT ON {} TO {};",
       Printable(QuotedName(last.Text("relname"))), QuotedName(context_.query().parties[0]));
}

}  // namespace duet::sql
