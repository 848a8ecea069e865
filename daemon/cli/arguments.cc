#include "daemon/cli/arguments.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/system/files.h"
#include "engine/base/text.h"
#include "engine/circuit/bristol.h"

namespace duet {
namespace {

std::vector<Party> ParseOwners(std::string_view text) {
  std::vector<Party> owners;
  if (text.empty()) return owners;
  for (const std::string_view owner : Split(text, ',')) owners.push_back(Signature().ParseParty(Trim(owner)));
  return owners;
}

Audience ParseAudience(std::string_view text) {
  if (text == "both") return Audience::kBoth;
  if (text != "0" && text != "1")
    throw BadInput("'{}' is not 0, 1 or both, or a list like out0=0,out1=both", Printable(text));
  return text == "0" ? Audience::kParty0 : Audience::kParty1;
}

// In the long form every output must be named, so that none is revealed to both by an oversight.
void SetAudiences(std::string_view text, std::vector<OutputPort>& outputs) {
  if (text.empty()) return;
  if (text.find('=') == std::string_view::npos) {
    const Audience audience = ParseAudience(text);
    for (OutputPort& port : outputs) port.audience = audience;
    return;
  }
  std::vector<bool> named(outputs.size());
  for (const std::string_view item : Split(text, ',')) {
    const std::string_view name = Trim(item.substr(0, item.find('=')));
    const auto port = std::ranges::find(outputs, name, &OutputPort::name);
    if (port == outputs.end()) throw BadInput("there is no output '{}'", Printable(name));
    if (named[port - outputs.begin()]) throw BadInput("{} is named twice", name);
    named[port - outputs.begin()] = true;
    port->audience = ParseAudience(Trim(item.substr(item.find('=') + 1)));
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!named[i]) throw BadInput("it does not say who learns {}", outputs[i].name);
  }
}

LoadedProgram LoadSource(const ProgramOptions& options, bool is_query) {
  if (!options.owners.empty() || !options.reveal_to.empty() || options.msb_first) {
    throw BadInput("--owners, --reveal-to and --msb-first are for circuits; a program says who gives and learns what");
  }
  // UTF-16 takes twice the room.
  ProgramSource source{Printable(Path(options.file).filename().string(), 200),
                       ReadTextFile(options.file, 2 * kMaxProgramBytes + 2)};
  if (is_query) {
    source.language = Language::kSql;
    const auto query = std::make_shared<const Program>(
        ProgramSource{.file = options.file, .text = source.text, .language = source.language});
    return {"", std::move(source), query, query->signature()};
  }
  source.language = Language::kDuet;
  const auto program =
      std::make_shared<const Program>(SourceText{options.file, source.text}, [&](const std::string& name) {
        const Path file = Path(options.file).parent_path() / name;
        if (std::filesystem::exists(file) && !std::filesystem::is_regular_file(file))
          throw BadInput("it is not a regular file");
        return source.imports[name] = ReadTextFile(file, kMaxCircuitBytes);
      });
  return {"", std::move(source), program, program->signature()};
}

void CheckSameLength(const Signature& signature, std::size_t index, std::uint64_t rows, std::uint64_t before) {
  if (rows == before) return;
  throw BadInput("{} is {}, and is also given as {}", signature.is_bristol() ? "n" : signature.lengths[index].name,
                 rows, before);
}

}  // namespace

LoadedProgram LoadProgram(const ProgramOptions& options) {
  const bool is_query = Lowercase(options.file).ends_with(".sql");
  if (is_query || Lowercase(options.file).ends_with(".duet")) return LoadSource(options, is_query);
  LoadedProgram loaded{.bristol = ReadTextFile(options.file, kMaxCircuitBytes)};
  loaded.program = Reading(options.file, [&] {
    try {
      return std::make_shared<const Program>(ReadBristol(loaded.bristol));
    } catch (const BadInput&) {
      if (Lowercase(loaded.bristol.substr(0, kMaxProgramBytes)).find("create schema") != std::string::npos)
        throw BadInput("this is no Bristol circuit; if it is a query, its name must end in .sql");
      if (loaded.bristol.find("parties ") == std::string::npos) throw;
      throw BadInput("this is no Bristol circuit; if it is a program, its name must end in .duet");
    }
  });
  const Widths& widths = loaded.program->circuit()->widths;
  loaded.signature = Reading("--owners", [&] { return BristolSignature(widths, ParseOwners(options.owners), {}); });
  Reading("--reveal-to", [&] { SetAudiences(options.reveal_to, loaded.signature.outputs); });
  return loaded;
}

std::map<std::size_t, std::uint64_t> ParseLengths(const Signature& signature, const std::vector<std::string>& lists) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < signature.lengths.size(); ++i) {
    if (!signature.lengths[i].fixed) open.push_back(i);
  }
  std::map<std::size_t, std::uint64_t> lengths;
  for (const std::string& list : lists) {
    for (const std::string_view item : Split(list, ',')) {
      const std::size_t equals = item.find('=');
      if (equals == std::string_view::npos && open.size() != 1) throw BadInput("it takes NAME=ROWS, like n=1000");
      const std::size_t index =
          equals == std::string_view::npos ? open[0] : signature.FindLength(Trim(item.substr(0, equals)));
      const std::uint64_t rows = ParseItemCount(Trim(item.substr(equals + 1)));
      CheckSameLength(signature, index, rows, lengths.try_emplace(index, rows).first->second);
    }
  }
  return lengths;
}

Shape ShapeToPlan(const Signature& signature, const Values& given, const std::vector<std::string>& lengths) {
  Shape shape = ShapeOf(signature, given);
  Reading("--length", [&] {
    for (const auto& [index, rows] : ParseLengths(signature, lengths)) {
      CheckSameLength(signature, index, rows, shape.lengths[index].value_or(rows));
      shape.lengths[index] = rows;
    }
  });
  for (std::size_t i = 0; i < given.size() && signature.is_bristol() && !lengths.empty(); ++i) {
    shape.is_array[i] = shape.is_array[i] || !given[i];
  }
  return shape;
}

}  // namespace duet
