// Chooses the form in which texts meet, from where they come.
#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/relational/query.h"

namespace duet::relational {

// Everything that a text may be.
struct TextSources {
  std::set<Term> terms;
  std::set<std::string> constants;
  bool needs_order = false;  // It comes through a window's min or max, which takes only a form that keeps the order.

  void Add(const TextSources& other);
  auto operator<=>(const TextSources&) const = default;
};

// The private columns that a verified job takes as hashes. Columns that are compared must have one form, so a column
// that meets one of no bounded length is among these, and so is any that meets it. So are those that meet a long one,
// unless the characters of any of them are needed.
class HashedColumns {
 public:
  void NoteMeeting(const std::set<Term>& columns, bool is_hashed);
  void NoteSpelled(const std::set<Term>& columns) { spelled_.insert(columns.begin(), columns.end()); }
  // Of the meetings so far.
  std::set<Term> All() const;

 private:
  std::set<Term> WithAllThatTheyMeet(std::set<Term> columns) const;

  std::map<Term, std::set<Term>> met_;
  std::set<Term> hashed_;
  std::set<Term> spelled_;
};

// The methods throw QueryError.
class TextForms {
 public:
  // `hashed` is for a verified job, from an earlier pass over the query.
  TextForms(Query& query, bool is_verified, std::set<Term> hashed)
      : query_(query), is_verified_(is_verified), hashed_(std::move(hashed)) {}

  // Whether the job may take what is derived from the table's texts on trust.
  bool Trusts(std::size_t table) const { return !is_verified_ || !query_.tables[table].owner; }
  const HashedColumns& meetings() const { return meetings_; }

  Form ForEquality(const TextSources& left, const TextSources& right, std::uint32_t line);
  Form ForGrouping(const TextSources& sources, std::uint32_t line);
  Form ForOrder(const TextSources& sources, std::uint32_t line);
  // Sets the column's form. It is a code also where the audience is the partner alone, who must then be given another.
  void ChooseShown(const TextSources& sources, Audience audience, ViewColumn& column, std::uint32_t line);

 private:
  std::set<Party> OwnersOf(const TextSources& sources) const;
  std::set<Term> PrivateTermsOf(const TextSources& sources) const;
  // Whether one party, or each, can number the texts and be trusted to.
  bool HaveCodes(const TextSources& sources) const { return OwnersOf(sources).size() <= (is_verified_ ? 0 : 1); }
  Form CodeOf(const TextSources& sources);
  // `purpose` is like "to be ordered".
  std::uint32_t CharactersFor(const TextSources& sources, std::string_view purpose, std::uint32_t line) const;
  Form SpellingOf(const TextSources& sources, std::string_view purpose, std::uint32_t line);
  Form HashOrSpellingOf(const TextSources& sources, std::uint32_t line);
  std::string NameOf(const Term& term) const;

  Query& query_;
  const bool is_verified_;
  const std::set<Term> hashed_;
  HashedColumns meetings_;
  std::map<std::pair<std::set<Term>, std::set<std::string>>, std::uint32_t> dictionaries_;
};

}  // namespace duet::relational
