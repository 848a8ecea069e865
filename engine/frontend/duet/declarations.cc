#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/circuit/bristol.h"
#include "engine/frontend/duet/parser.h"

namespace duet {

// The digest covers the tokens, with a mark where each statement ends. Clients and the store keep digests, so the way
// it is computed never changes.
void Parser::ParseProgram() {
  SkipBreaks();
  ParseParties();
  for (EndStatement(); Peek().kind != Token::Kind::kEnd; EndStatement()) {
    if (Is("input")) {
      ParseInput();
    } else if (Is("output")) {
      ParseOutput();
    } else if (Is("fn")) {
      ParseFunction();
    } else if (Is("import")) {
      ParseImport();
    } else if (IsAllowance()) {
      ParseAllowance();
    } else {
      syntax_.statements.push_back(ParseStatement());
    }
  }
  if (syntax_.signature.outputs.empty())
    Fail(Peek().place,
         "the program has no output; add one, like: output total = a + b to " + syntax_.signature.parties[0]);
  syntax_.signature.AddCompanions();
  syntax_.digest = ToHex(digest_.Finish());
}

void Parser::EndStatement() {
  if (Is("=")) Fail(Peek().place, "'=' assigns; to compare, write '=='");
  if (Peek().kind != Token::Kind::kBreak && Peek().kind != Token::Kind::kEnd && !Is("}"))
    FailExpecting("the end of the statement");
  digest_.Add(";");
  SkipBreaks();
}

void Parser::ParseParties() {
  Expect("parties", "and two names first, like: parties bank, broker");
  auto& parties = syntax_.signature.parties;
  parties[0] = ExpectName("a party's name").text;
  Expect(",", "between the two parties");
  const Token& second = ExpectName("the second party's name");
  if (second.text == parties[0]) Fail(second.place, "the two parties need different names");
  parties[1] = second.text;
  if (Is(",")) Fail(Peek().place, "a program has exactly two parties");
}

// `allow` is not reserved. Where it is a name, an assignment starts with it, and no word comes next.
bool Parser::IsAllowance() const { return Is("allow") && Peek(1).kind == Token::Kind::kWord; }

void Parser::ParseAllowance() {
  Take();
  Expect("extra_keys", "after 'allow'");
  syntax_.allows_extra_keys = true;
}

Party Parser::ParsePartyName() {
  const auto& parties = syntax_.signature.parties;
  if (Accept(parties[0])) return Party::k0;
  if (!Accept(parties[1])) FailExpecting(fmt::format("a party, {} or {}", parties[0], parties[1]));
  return Party::k1;
}

void Parser::ParseInput() {
  Signature& signature = syntax_.signature;
  const Token& keyword = Take();
  if (signature.inputs.size() == kMaxPorts)
    Fail(keyword.place, fmt::format("there are more inputs than the limit of {}", kMaxPorts));
  const Token& owner = Peek();
  if (!Is(".", 1))
    Fail(owner.place, fmt::format("an input starts with who gives it: {}.NAME, {}.NAME, public.NAME or shares.NAME",
                                  signature.parties[0], signature.parties[1]));
  InputPort port{.rows = InputPort::Rows::kOne, .is_shared = Accept("shares")};
  if (!port.is_shared && !Accept("public")) port.owner = ParsePartyName();
  Take();
  port.name = ExpectKind(Token::Kind::kWord, "the input's name").text;
  Expect(":", "and a type after the input's name");
  port.is_optional = Accept("optional");
  port.type = ParseElementType();
  if (port.type.is_spelling()) port.characters = std::exchange(port.type, kText).width / kBitsPerCharacter;
  if (Accept("[")) {
    port.rows = InputPort::Rows::kArray;
    port.length = ParseLength();
    Expect("]", "after an input's length, which is one name or one number");
  }
  port.format = ParseFormatFor(port.type);
  if (Is("optional"))
    Fail(Peek().place, fmt::format("'optional' comes before the type, like: optional {}", port.type_name()));
  if (port.is_shared && port.is_optional)
    Fail(owner.place, "shares cannot be optional; share a bool beside the value instead");
  if (port.format == kCaseless) port.type = kCaselessText;
  if (port.is_shared && !port.type.is_integral())
    Fail(owner.place, "shares are of bool and integers, and not of " + port.type.name());
  syntax_.statements.push_back({.kind = Statement::Kind::kInput,
                                .place = owner.place,
                                .targets = {Declare(owner, signature.NameOf(port), Name::Kind::kConstant)},
                                .port = static_cast<std::uint32_t>(signature.inputs.size())});
  signature.inputs.push_back(std::move(port));
}

std::size_t Parser::ParseLength() {
  std::vector<Length>& lengths = syntax_.signature.lengths;
  const Token& token =
      Peek().kind == Token::Kind::kNumber ? Take() : ExpectName("a length: a number, or a name like n");
  const auto found = std::ranges::find(lengths, token.text, &Length::name);
  if (found != lengths.end()) return found - lengths.begin();
  Length& length = lengths.emplace_back(Length{std::string(token.text)});
  std::optional<VariableId>& variable = syntax_.length_variables.emplace_back();
  if (token.kind == Token::Kind::kWord) {
    variable = Declare(token, length.name, Name::Kind::kConstant);
  } else {
    if (NumberOf(token) > kMaxRows) Fail(token.place, fmt::format("an array has at most {} rows", kMaxRows));
    length.fixed = NumberOf(token).get_ui();
  }
  return lengths.size() - 1;
}

Format Parser::ParseFormatFor(std::optional<Type> type) {
  if (!Accept("format")) return {};
  const Place place = Peek().place;
  std::string text(
      ExpectKind(Token::Kind::kWord, "a format: hex, date, timestamp, caseless, or one like decimal(2)").text);
  if (Accept("(")) {
    text += fmt::format("({})", ExpectKind(Token::Kind::kNumber, "a number of decimal places").text);
    Expect(")", "after the number of places");
  }
  const std::optional<Format> format = ParseFormat(text);
  if (!format || format == kUuid || format == kInterval)
    Fail(place,
         fmt::format("the formats are hex, date, timestamp, timestamptz, caseless, and decimal(K) for K up to {}",
                     kMaxDecimalPlaces));
  if (const std::string why = type ? WhyFormatIsUnfit(*format, *type) : ""; !why.empty()) Fail(place, why);
  return *format;
}

Audience Parser::ParseAudience() {
  const auto& parties = syntax_.signature.parties;
  const std::string both = fmt::format("for both parties, write: to {}, {}", parties[0], parties[1]);
  if (!Is(parties[0]) && !Is(parties[1]))
    FailExpecting(fmt::format("{}, {} or shares ({})", parties[0], parties[1], both));
  const Audience first = Only(ParsePartyName());
  if (Is("and")) Fail(Peek().place, both);
  if (!Accept(",")) return first;
  const Place place = Peek().place;
  if (Includes(first, ParsePartyName())) Fail(place, "this party is named twice");
  return Audience::kBoth;
}

void Parser::ParseOutput() {
  std::vector<OutputPort>& outputs = syntax_.signature.outputs;
  Take();
  const Token& name = ExpectName("the output's name");
  if (outputs.size() == kMaxPorts)
    Fail(name.place, fmt::format("there are more outputs than the limit of {}", kMaxPorts));
  if (std::ranges::find(outputs, name.text, &OutputPort::name) != outputs.end()) {
    Fail(name.place,
         fmt::format("'{}' is already an output; to send it to both parties, name them both after 'to'", name.text));
  }
  Statement statement{.kind = Statement::Kind::kOutput,
                      .place = name.place,
                      .port = static_cast<std::uint32_t>(outputs.size()),
                      .text = std::string(name.text)};
  if (Is(":")) Fail(Peek().place, "an output takes the type of its value; to set that, write VALUE as TYPE");
  if (Is(".")) Fail(name.place, "an output has a plain name; write: output NAME = VALUE to PARTY");
  if (Accept("=")) {
    statement.value = ParseExpression();
    statement.targets = {Declare(name, statement.text, Name::Kind::kConstant)};
  } else {
    statement.value = Make(Expression::Kind::kName, name, {});
    statement.value->index = Resolve(name.place, statement.text).variable;
  }
  if (Is("=")) EndStatement();
  Expect("to", "and who learns the output");
  const bool is_shared = Accept("shares");
  const Audience audience = is_shared ? Audience::kBoth : ParseAudience();
  outputs.push_back(
      {.name = statement.text, .format = ParseFormatFor(std::nullopt), .audience = audience, .is_shared = is_shared});
  syntax_.statements.push_back(std::move(statement));
}

void Parser::Define(const Token& name, Callable callable) {
  if (!callables_.try_emplace(std::string(name.text), callable).second)
    Fail(name.place, fmt::format("there is already a function called '{}'", name.text));
}

void Parser::ParseFunction() {
  Take();
  const Token& name = ExpectName("the function's name");
  Function function{std::string(name.text)};
  function_ = name.text;
  scopes_.emplace_back();
  Expect("(", "and the parameters");
  while (!Accept(")")) {
    const Token& parameter = ExpectName("a parameter's name");
    function.parameters.push_back(Declare(parameter, std::string(parameter.text), Name::Kind::kConstant));
    if (Is(":")) Fail(Peek().place, "a parameter has no type; it takes that of each call's argument");
    if (!Is(")")) Expect(",", "or ')'");
  }
  SkipBreaks();
  Expect("{", "and the function's statements");
  function.body = ParseStatements();
  Expect("return", "and the function's results at its end");
  do {
    function.results.push_back(ParseExpression());
  } while (Accept(","));
  EndStatement();
  Expect("}", "after 'return', since a function returns only at its end");
  scopes_.pop_back();
  function_ = {};
  Define(name, {Expression::Kind::kFunction, static_cast<std::uint32_t>(syntax_.functions.size()),
                function.parameters.size()});
  syntax_.functions.push_back(std::move(function));
}

// The digest takes the circuit's in place of its file's name.
void Parser::ParseImport() {
  Take();
  const Token& name = ExpectName("a name for the circuit");
  Expect("from", "and the circuit's file");
  if (Peek().kind != Token::Kind::kString) FailExpecting("a file's name in double quotes");
  const Token& file = tokens_[next_++];
  if (syntax_.imports.size() == kMaxPorts)
    Fail(file.place, fmt::format("there are more imports than the limit of {}", kMaxPorts));
  Circuit circuit;
  try {
    circuit = ReadBristol(DecodeText(read_import_(std::string(file.text))));
  } catch (const BadInput& error) {
    Fail(file.place, fmt::format("this is no circuit to import: {}", error.what()));
  }
  const auto& [inputs, outputs] = circuit.widths;
  std::size_t gates = circuit.gates.size();
  for (const auto& earlier : syntax_.imports) gates += earlier->circuit.gates.size();
  if (gates > kMaxGates) Fail(file.place, fmt::format("the imports have more than the limit of {} gates", kMaxGates));
  if (outputs.empty() || std::ranges::min(outputs) == 0 || std::ranges::max(outputs) > kMaxIntegerBits ||
      (!inputs.empty() && std::ranges::max(inputs) > kMaxIntegerBits)) {
    Fail(file.place, fmt::format("an imported circuit needs an output, and values of 1 to {} bits", kMaxIntegerBits));
  }
  Define(name, {Expression::Kind::kImport, static_cast<std::uint32_t>(syntax_.imports.size()),
                inputs.size() - std::ranges::count(inputs, 0)});
  std::string digest = DigestOf(circuit);
  digest_.Add(digest);
  syntax_.imports.push_back(std::make_shared<const NamedCircuit>(NamedCircuit{std::move(digest), std::move(circuit)}));
}

std::vector<Statement> Parser::ParseStatements() {
  const Nested nested(*this);
  std::vector<Statement> statements;
  for (SkipBreaks(); !Is("}") && !Is("return") && Peek().kind != Token::Kind::kEnd; EndStatement())
    statements.push_back(ParseStatement());
  return statements;
}

std::vector<Statement> Parser::ParseBlock() {
  if (Is("=")) EndStatement();
  SkipBreaks();
  const Place start = Peek().place;
  Expect("{", "and a block");
  scopes_.emplace_back();
  std::vector<Statement> statements = ParseStatements();
  scopes_.pop_back();
  if (Is("return")) ParseStatement();
  if (!Accept("}")) Fail(start, "this block is never closed");
  return statements;
}

Statement Parser::ParseStatement() {
  const Token& first = Peek();
  if (Is("let") || Is("var")) return ParseBinding();
  if (Is("for")) return ParseFor();
  if (Is("if")) return ParseIf();
  if (Is("return"))
    Fail(first.place, "'return' comes only at the very end of a function; assign a var here, and return that");
  if (Is("parties")) Fail(first.place, "the parties are named once, first");
  if (Is("input") || Is("output") || Is("fn") || Is("import") || IsAllowance())
    Fail(first.place, fmt::format("'{}' belongs at the top level, outside every block", first.text));
  if (!Accept("require")) return ParseAssignment();
  Statement statement{.kind = Statement::Kind::kRequire, .place = first.place, .value = ParseExpression()};
  Expect(",", "and a message in double quotes");
  statement.text = ExpectKind(Token::Kind::kString, "a message in double quotes").text;
  return statement;
}

Statement Parser::ParseBinding() {
  const bool is_var = Take().text == "var";
  std::vector<Token> names = {ExpectName("a name")};
  while (!is_var && Accept(",")) names.push_back(ExpectName("a name"));
  Statement statement{.kind = is_var ? Statement::Kind::kVar : Statement::Kind::kLet,
                      .place = names[0].place,
                      .text = std::string(names[0].text)};
  if (Accept(":")) {
    statement.type = ParseElementType();
    if (Accept("[")) {
      statement.length = ParseExpression();
      Expect("]", "after the length");
    }
  }
  Expect("=", "and a value");
  statement.value = ParseExpression();
  for (const Token& name : names)
    statement.targets.push_back(
        Declare(name, std::string(name.text), is_var ? Name::Kind::kVariable : Name::Kind::kConstant));
  return statement;
}

Statement Parser::ParseAssignment() {
  if (Is(",", 1)) Fail(Peek().place, "an assignment has one name; bind several with let first, like: let p, q = f(x)");
  if (Peek().kind != Token::Kind::kWord || !(Is("=", 1) || Is("[", 1))) {
    FailExpecting("a statement: input, output, let, var, for, if, require, fn, import or an assignment");
  }
  const Token& name = ExpectName("a var");
  Statement statement{.kind = Statement::Kind::kAssign, .place = name.place, .text = std::string(name.text)};
  const Name& target = Resolve(name.place, statement.text);
  if (target.kind != Name::Kind::kVariable)
    Fail(name.place,
         fmt::format("'{}', from line {}, is a constant; only a var can be assigned", name.text, target.line));
  statement.targets = {target.variable};
  if (Accept("[")) statement.bounds = ParseBounds();
  Expect("=", "and a value");
  statement.value = ParseExpression();
  return statement;
}

Statement Parser::ParseFor() {
  Statement statement{.kind = Statement::Kind::kFor, .place = Take().place};
  const Token& counter = ExpectName("the counter's name");
  Expect("in", "and a range, like 0..n");
  statement.bounds.push_back(ParseExpression());
  Expect("..", "between the two bounds, like 0..len(a)");
  if (Is("=")) Fail(Peek().place, "a range leaves out its end; to include n, write 0..n + 1");
  statement.bounds.push_back(ParseExpression());
  scopes_.emplace_back();
  statement.targets = {Declare(counter, std::string(counter.text), Name::Kind::kConstant)};
  statement.body = ParseBlock();
  scopes_.pop_back();
  return statement;
}

Statement Parser::ParseIf() {
  const Nested nested(*this);
  Statement statement{
      .kind = Statement::Kind::kIf, .place = Take().place, .value = ParseExpression(), .body = ParseBlock()};
  std::size_t ahead = 0;
  while (Is("\n", ahead)) ++ahead;
  if (!Is("else", ahead)) return statement;
  SkipBreaks();
  Take();
  if (Is("if")) {
    statement.otherwise.push_back(ParseIf());
  } else {
    statement.otherwise = ParseBlock();
  }
  return statement;
}

}  // namespace duet
