#include "engine/relational/text_outputs.h"

#include <algorithm>

#include "engine/values/dictionary.h"
#include "engine/values/spelling.h"
#include "engine/values/text_hash.h"

namespace duet::relational {
namespace {

// For a code or a hash of no text, which a padding row has, or a partner's altered daemon brings about.
constexpr std::string_view kUnknownText = "\xef\xbf\xbd";

std::optional<std::string_view> TextInDictionary(const Dictionary& dictionary, const Values& inputs,
                                                 std::uint64_t code) {
  if (dictionary.input) return TextOfCode(inputs.at(*dictionary.input).value(), code);
  if (code < dictionary.constants.size()) return dictionary.constants[code];
  return std::nullopt;
}

TextRows TextsOfHashes(const Dictionary& dictionary, const Column& opened, const Values& inputs) {
  const auto hash_at = [&](std::size_t row) {
    return AsText(opened.bytes().subspan(row * opened.stride(), opened.stride()));
  };
  std::map<std::string_view, std::string_view> found;
  for (std::size_t row = 0; row < opened.rows(); ++row) found.emplace(hash_at(row), kUnknownText);
  for (std::uint64_t code = 0; const auto text = TextInDictionary(dictionary, inputs, code); ++code) {
    if (const auto wanted = found.find(AsText(HashNormalText(AsBytes(*text)))); wanted != found.end())
      wanted->second = *text;
  }
  TextRows texts;
  for (std::size_t row = 0; row < opened.rows(); ++row) texts.Add(found.at(hash_at(row)));
  return texts;
}

}  // namespace

void FinishTexts(const Query& query, Computation& computation) {
  for (OutputPort& port : computation.signature.outputs) {
    if (!port.part_of_view || port.part_of_view->kind != ViewPart::Kind::kValue || port.mark_of) continue;
    const ViewColumn& column = query.views.at(port.part_of_view->view).columns.at(port.part_of_view->column);
    if (column.form.kind != Form::Kind::kCode) continue;
    const Dictionary& dictionary = query.dictionaries.at(column.form.number);
    if (!dictionary.owner || port.audience == Only(*dictionary.owner)) continue;
    if (port.audience != Audience::kBoth || column.sent_characters == 0)
      throw InternalError("the codes of {} would be shown to the partner", port.name);
    port.audience = Only(*dictionary.owner);
    port.sent_texts = {.dictionary = dictionary.input.value(), .characters = column.sent_characters};
  }
}

TextRows ShownTexts(const Query& query, const ViewColumn& column, const Column& opened, const Values& inputs) {
  const Form form = column.form;
  if (form.kind == Form::Kind::kHash) return TextsOfHashes(query.dictionaries.at(form.number), opened, inputs);
  TextRows texts;
  for (std::size_t row = 0; row < opened.rows(); ++row) {
    const Bytes bytes = opened.bytes().subspan(row * opened.stride(), opened.stride());
    if (opened.type().is_spelling()) {
      texts.Add(ReadSpelling(bytes, opened.type()));
    } else if (form.kind == Form::Kind::kSpelling) {
      texts.Add(ReadOrderedSpelling(bytes, Spelling(form.number)));
    } else {
      texts.Add(
          TextInDictionary(query.dictionaries.at(form.number), inputs, CodeAt(opened, row)).value_or(kUnknownText));
    }
  }
  return texts;
}

}  // namespace duet::relational
