#include "engine/relational/text_forms.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/relational/terms.h"
#include "engine/relational/text_functions.h"

namespace duet::relational {

void TextSources::Add(const TextSources& other) {
  terms.insert(other.terms.begin(), other.terms.end());
  constants.insert(other.constants.begin(), other.constants.end());
  needs_order = needs_order || other.needs_order;
}

void HashedColumns::NoteMeeting(const std::set<Term>& columns, bool is_hashed) {
  for (const Term& column : columns) {
    met_[column].insert(*columns.begin());
    met_[*columns.begin()].insert(column);
    if (is_hashed) hashed_.insert(column);
  }
}

std::set<Term> HashedColumns::WithAllThatTheyMeet(std::set<Term> columns) const {
  for (std::vector waiting(columns.begin(), columns.end()); !waiting.empty();) {
    const auto met = met_.find(waiting.back());
    waiting.pop_back();
    if (met == met_.end()) continue;
    std::ranges::copy_if(met->second, std::back_inserter(waiting),
                         [&](const Term& other) { return columns.insert(other).second; });
  }
  return columns;
}

std::set<Term> HashedColumns::All() const {
  const std::set<Term> spelled = WithAllThatTheyMeet(spelled_);
  std::set<Term> hashed = hashed_;
  for (const auto& [column, met] : met_) {
    if (!spelled.contains(column) && Spelling(CharactersOf(column.value).value_or(0)).width > kText.width)
      hashed.insert(column);
  }
  return WithAllThatTheyMeet(std::move(hashed));
}

std::set<Party> TextForms::OwnersOf(const TextSources& sources) const {
  std::set<Party> owners;
  for (const Term& term : sources.terms) {
    if (const std::optional<Party> owner = query_.tables[term.table].owner) owners.insert(*owner);
  }
  return owners;
}

std::set<Term> TextForms::PrivateTermsOf(const TextSources& sources) const {
  std::set<Term> terms = sources.terms;
  std::erase_if(terms, [&](const Term& term) { return !query_.tables[term.table].owner; });
  return terms;
}

std::string TextForms::NameOf(const Term& term) const {
  const Table& table = query_.tables[term.table];
  const auto is_unbounded = [&](ColumnId place) {
    const SqlType& type = table.columns[place].type;
    return type.is_text() && !CharactersOf(ColumnOf(place, type));
  };
  const std::vector<ColumnId>& places = term.value->columns;
  const auto unbounded = std::ranges::find_if(places, is_unbounded);
  return fmt::format("{}{}.{}.{}", IsColumn(term.value) ? "" : "an expression on ",
                     Printable(table.owner ? query_.parties.at(IndexOf(*table.owner)) : "public"),
                     Printable(table.name),
                     Printable(table.columns[unbounded != places.end() ? *unbounded : places.front()].name));
}

Form TextForms::CodeOf(const TextSources& sources) {
  const auto [found, is_new] =
      dictionaries_.try_emplace({sources.terms, sources.constants}, query_.dictionaries.size());
  if (is_new) {
    const std::set<Party> owners = OwnersOf(sources);
    query_.dictionaries.push_back({.owner = owners.empty() ? std::nullopt : std::optional(*owners.begin()),
                                   .terms = {sources.terms.begin(), sources.terms.end()},
                                   .constants = {sources.constants.begin(), sources.constants.end()}});
  }
  return {Form::Kind::kCode, found->second};
}

std::uint32_t TextForms::CharactersFor(const TextSources& sources, std::string_view purpose, std::uint32_t line) const {
  std::uint32_t most = 1;
  for (const Term& term : sources.terms) {
    const std::optional<std::uint32_t> characters = CharactersOf(term.value);
    if (!characters) {
      throw QueryError(line, "{} needs a length of at most {} characters {}; declare the column as varchar(n){}",
                       NameOf(term), Grouped(kMaxCharacters), purpose,
                       Trusts(term.table) ? ", or cast the text to varchar(n), which cuts it" : "");
    }
    most = std::max(most, *characters);
  }
  for (const std::string& constant : sources.constants) {
    if (LengthOfText(constant) > kMaxCharacters)
      throw QueryError(line, "a literal can have at most {} characters {}", Grouped(kMaxCharacters), purpose);
    most = std::max<std::uint32_t>(most, LengthOfText(constant));
  }
  return most;
}

Form TextForms::SpellingOf(const TextSources& sources, std::string_view purpose, std::uint32_t line) {
  const Form form{Form::Kind::kSpelling, CharactersFor(sources, purpose, line)};
  for (const Term& term : sources.terms) {
    if (!hashed_.contains(term)) continue;
    throw QueryError(
        line,
        "{} would be needed as its characters, {}, and as a hash, to be compared with a text of no bounded "
        "length, and nothing checks that the two agree; declare the texts that it meets as varchar(n)",
        NameOf(term), purpose);
  }
  return form;
}

Form TextForms::HashOrSpellingOf(const TextSources& sources, std::uint32_t line) {
  const auto is_hashed = [&](const Term& term) { return hashed_.contains(term) || !CharactersOf(term.value); };
  const auto is_long = [](const std::string& constant) { return LengthOfText(constant) > kMaxCharacters; };
  const bool needs_hash =
      std::ranges::any_of(sources.terms, is_hashed) || std::ranges::any_of(sources.constants, is_long);
  meetings_.NoteMeeting(PrivateTermsOf(sources), needs_hash);
  return needs_hash ? Form{Form::Kind::kHash} : SpellingOf(sources, "to be compared", line);
}

// Texts that are compared with others of the same columns are mostly grouped or shown too, and a code is narrower than
// a hash. Otherwise a hash needs no sorting, and is the same in every comparison.
Form TextForms::ForEquality(const TextSources& left, const TextSources& right, std::uint32_t line) {
  TextSources both = left;
  both.Add(right);
  if (both.needs_order || is_verified_ || left.terms == right.terms) return ForGrouping(both, line);
  return {Form::Kind::kHash};
}

Form TextForms::ForGrouping(const TextSources& sources, std::uint32_t line) {
  if (HaveCodes(sources) || sources.needs_order) return ForOrder(sources, line);
  return is_verified_ ? HashOrSpellingOf(sources, line) : Form{Form::Kind::kHash};
}

Form TextForms::ForOrder(const TextSources& sources, std::uint32_t line) {
  if (HaveCodes(sources)) return CodeOf(sources);
  meetings_.NoteSpelled(sources.terms);
  return SpellingOf(sources, is_verified_ ? "to be ordered" : "to be ordered among the other party's texts", line);
}

void TextForms::ChooseShown(const TextSources& sources, Audience audience, ViewColumn& column, std::uint32_t line) {
  const std::set<Party> owners = OwnersOf(sources);
  const bool is_own = owners.empty() || (owners.size() == 1 && audience == Only(*owners.begin()));
  const std::string purpose =
      fmt::format("to be shown {}, in the column '{}'",
                  owners.size() > 1 ? "among the other party's texts" : "to the partner", Printable(column.name));
  if (HaveCodes(sources)) {
    column.form = CodeOf(sources);
    if (!is_own) column.sent_characters = CharactersFor(sources, purpose, line);
    if (is_own || audience == Audience::kBoth) query_.dictionaries[column.form.number].is_shown = true;
  } else if (!is_own || sources.needs_order) {
    meetings_.NoteSpelled(sources.terms);
    column.form = SpellingOf(sources, is_own ? "to be ordered" : purpose, line);
  } else {
    column.form = HashOrSpellingOf(sources, line);
    if (column.form.kind != Form::Kind::kHash) return;
    column.form.number = CodeOf(sources).number;
    query_.dictionaries[column.form.number].is_shown = true;
  }
}

}  // namespace duet::relational
