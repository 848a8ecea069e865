#include "engine/frontend/sql/context.h"

#include "engine/base/text.h"

namespace duet::sql {

Terms TermsOf(const Outputs& outputs) {
  Terms terms;
  for (const Output& output : outputs) terms.push_back(output.term);
  return terms;
}

void Rename(Outputs& outputs, const std::vector<std::string_view>& names, Place place) {
  if (names.size() > outputs.size())
    Fail(place, "there are {} for {}", Counted(names.size(), "name"), Counted(outputs.size(), "column"));
  for (std::size_t i = 0; i < names.size(); ++i) outputs[i].name = names[i];
}

void CheckColumnCount(std::size_t columns, Place place) {
  if (columns > kMaxColumns) Fail(place, "a table or a query has at most {} columns", Grouped(kMaxColumns));
}

std::string_view SchemaOf(const Node& name) { return name.Has("schemaname") ? name.Text("schemaname") : "public"; }

Context::Level::Level(Context& context, Place place) : context_(context) {
  context.place_ = place;
  context.Spend(1);
  if (context.depth_ == kMaxBoundDepth) {
    Fail(place, "with its views and WITH queries written out, this is nested more deeply than the limit of {}",
         kMaxBoundDepth);
  }
  ++context.depth_;
}

Declaration* Context::Find(const Node& name) {
  const auto found = declared_.find({SchemaOf(name), name.Text("relname")});
  return found == declared_.end() ? nullptr : &found->second;
}

void Context::RefuseUnknown(const Node& name, std::vector<std::string_view> others) const {
  const std::string_view wanted = name.Text("relname");
  OwnerOf(SchemaOf(name), name.place);
  for (const auto& [known, declaration] : declared_) others.push_back(known.second);
  const std::optional<std::string_view> nearest = NearestName(wanted, others);
  std::string meant;
  for (const auto& [known, declaration] : declared_) {
    if (known.second != nearest) continue;
    const std::string schema = known.first == "public" && !name.Has("schemaname") ? "" : QuotedName(known.first) + ".";
    meant += (meant.empty() ? "" : " or ") + Quoted(schema + QuotedName(known.second));
  }
  if (nearest && meant.empty()) meant = Quoted(QuotedName(*nearest));
  Fail(name.place, "no table or view called {} comes before this{}",
       Quoted(name.Has("schemaname") ? fmt::format("{}.{}", SchemaOf(name), wanted) : std::string(wanted)),
       meant.empty() ? "" : fmt::format("; did you mean {}?", meant));
}

void Context::Declare(const Node& name, const Declaration& declaration) {
  OwnerOf(SchemaOf(name), name.place);
  if (name.Text("relpersistence") != "p") Fail(name.place, "remove TEMPORARY or UNLOGGED; nothing here is stored");
  if (!declared_.try_emplace({SchemaOf(name), name.Text("relname")}, declaration).second)
    Fail(name.place, "there is already a table or a view called {}; rename one", Quoted(name.Text("relname")));
}

std::optional<Party> Context::OwnerOf(std::string_view schema, Place place) const {
  if (schema == "public") return std::nullopt;
  for (const Party party : {Party::k0, Party::k1}) {
    if (query_.parties.at(IndexOf(party)) == schema) return party;
  }
  const std::string suggestion = DidYouMeanName(schema, {query_.parties[0], query_.parties[1], "public"});
  Fail(place, "there is no party called {}{}", Quoted(schema),
       suggestion.empty() ? "; each of the two parties is declared first, with CREATE SCHEMA" : suggestion);
}

void Context::Spend(std::uint64_t parts) {
  parts_ += parts;
  if (parts_ > kMaxBoundParts) {
    Fail(place_, "with its views and WITH queries written out at each use, the file passes the limit of {} parts",
         Grouped(kMaxBoundParts));
  }
}

void Context::SpendOn(const Term& term) {
  Spend((term.value->size + term.value->text.size() + mpz_size(term.value->number.get_mpz_t())) / kNamesInAPart);
}

Expression Context::NewColumn(SqlType type, Place place) {
  Spend(1);
  return query_.NewColumn(type, place.line);
}

RelationPtr Context::Make(Step step, std::vector<RelationPtr> inputs, Place place) {
  place_ = place;
  RelationPtr relation = MakeRelation(std::move(step), std::move(inputs), place.line);
  Spend(1 + relation->columns.size() + relation->outer.size());
  return relation;
}

}  // namespace duet::sql
