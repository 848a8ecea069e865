#include "engine/frontend/sql/library.h"

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>
#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

namespace duet::sql {
namespace {

// The library takes one of the process's 1,024 thread-local keys for each thread that ever calls it, and never gives it
// back. So one thread makes all the calls. Its stack is reserved, and only a deep statement touches much of it.
class LibraryThread {
 public:
  static void Run(const std::function<void()>& work) {
    // It is never destroyed, since another thread may be waiting for it when the process exits.
    static auto* const kThread = new LibraryThread;
    const std::scoped_lock turn(kThread->turn_);
    std::unique_lock lock(kThread->mutex_);
    kThread->work_ = &work;
    kThread->changed_.notify_all();
    kThread->changed_.wait(lock, [] { return kThread->work_ == nullptr; });
    if (kThread->failure_) std::rethrow_exception(std::exchange(kThread->failure_, nullptr));
  }

 private:
  static constexpr std::size_t kStackBytes = 128 * kMiB;

  LibraryThread() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    // Signals are for the threads that wait for them.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread{};
    const int error = pthread_create(
        &thread, &attributes, [](void* self) -> void* { static_cast<LibraryThread*>(self)->Serve(); }, this);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    pthread_attr_destroy(&attributes);
    if (error != 0) throw SystemError("cannot start the thread that parses SQL: {}", ErrnoText(error));
  }

  [[noreturn]] void Serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return work_ != nullptr; });
      try {
        (*work_)();
      } catch (...) {
        failure_ = std::current_exception();
      }
      work_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* work_ = nullptr;
  std::exception_ptr failure_;
};

struct FreeMessage {
  void operator()(ProtobufCMessage* message) const { protobuf_c_message_free_unpacked(message, nullptr); }
};
using Unpacked = std::unique_ptr<ProtobufCMessage, FreeMessage>;

Unpacked Unpack(const ProtobufCMessageDescriptor& descriptor, const PgQueryProtobuf& packed) {
  Unpacked message(
      protobuf_c_message_unpack(&descriptor, nullptr, packed.len, reinterpret_cast<const std::uint8_t*>(packed.data)));
  if (!message) throw std::bad_alloc();
  return message;
}

template <typename Member>
const Member& MemberAt(const ProtobufCMessage& message, unsigned offset) {
  return *reinterpret_cast<const Member*>(reinterpret_cast<const char*>(&message) + offset);
}

Node NodeOf(const ProtobufCMessage& message, std::size_t depth);

Node::Field ReadField(const ProtobufCMessage& message, const ProtobufCFieldDescriptor& about, std::size_t depth) {
  Node::Field field{.name = about.name};
  const bool is_list = about.label == PROTOBUF_C_LABEL_REPEATED;
  const std::size_t count = is_list ? MemberAt<std::size_t>(message, about.quantifier_offset) : 1;
  if (about.type == PROTOBUF_C_TYPE_MESSAGE) {
    const ProtobufCMessage* const* children = is_list ? MemberAt<const ProtobufCMessage* const*>(message, about.offset)
                                                      : &MemberAt<const ProtobufCMessage*>(message, about.offset);
    for (const ProtobufCMessage* child : std::span(children, count)) {
      if (child != nullptr) field.nodes.push_back(NodeOf(*child, depth + 1));
    }
  } else if (is_list) {
    field.number = static_cast<std::int64_t>(count);
  } else if (about.type == PROTOBUF_C_TYPE_STRING) {
    if (const char* text = MemberAt<const char*>(message, about.offset)) field.text = text;
  } else if (about.type == PROTOBUF_C_TYPE_INT64 || about.type == PROTOBUF_C_TYPE_UINT64 ||
             about.type == PROTOBUF_C_TYPE_DOUBLE) {
    std::memcpy(&field.number, &MemberAt<char>(message, about.offset), sizeof field.number);
  } else {
    field.number = MemberAt<std::int32_t>(message, about.offset);
  }
  if (about.type == PROTOBUF_C_TYPE_ENUM && field.number != 0) {
    const ProtobufCEnumValue* value = protobuf_c_enum_descriptor_get_value(
        static_cast<const ProtobufCEnumDescriptor*>(about.descriptor), static_cast<int>(field.number));
    if (value != nullptr) field.text = value->name;
  }
  return field;
}

Node NodeOf(const ProtobufCMessage& message, std::size_t depth) {
  const ProtobufCMessageDescriptor& descriptor = *message.descriptor;
  if (&descriptor == &pg_query__node__descriptor) {
    const ProtobufCFieldDescriptor* chosen =
        protobuf_c_message_descriptor_get_field(&descriptor, reinterpret_cast<const PgQuery__Node&>(message).node_case);
    return chosen == nullptr ? Node() : NodeOf(*MemberAt<const ProtobufCMessage*>(message, chosen->offset), depth);
  }
  if (depth > kMaxTreeDepth) return {.type = "TooDeep"};
  // Its short name has lost its underscores.
  const std::string_view name = descriptor.name;
  Node node{.type = name.substr(name.rfind('.') + 1)};
  for (const ProtobufCFieldDescriptor& about : std::span(descriptor.fields, descriptor.n_fields)) {
    const bool is_alternative = (about.flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0;
    if (is_alternative && MemberAt<std::uint32_t>(message, about.quantifier_offset) != about.id) continue;
    Node::Field field = ReadField(message, about, depth);
    if (field.name == "location" && about.type == PROTOBUF_C_TYPE_INT32) {
      // No node but a statement starts at 0.
      if (field.number > 0) node.place = {1, static_cast<std::uint32_t>(field.number)};
    } else if (!field.nodes.empty() || !field.text.empty() || field.number != 0) {
      node.fields.push_back(std::move(field));
    }
  }
  return node;
}

Lexeme::Kind KindOf(const PgQuery__ScanToken& token) {
  if (token.keyword_kind != PG_QUERY__KEYWORD_KIND__NO_KEYWORD) return Lexeme::Kind::kKeyword;
  switch (token.token) {
    case PG_QUERY__TOKEN__IDENT:
    case PG_QUERY__TOKEN__UIDENT:
      return Lexeme::Kind::kName;
    case PG_QUERY__TOKEN__ICONST:
    case PG_QUERY__TOKEN__FCONST:
      return Lexeme::Kind::kNumber;
    case PG_QUERY__TOKEN__SCONST:
    case PG_QUERY__TOKEN__USCONST:
    case PG_QUERY__TOKEN__BCONST:
    case PG_QUERY__TOKEN__XCONST:
      return Lexeme::Kind::kString;
    case PG_QUERY__TOKEN__SQL_COMMENT:
    case PG_QUERY__TOKEN__C_COMMENT:
      return Lexeme::Kind::kComment;
    default:
      return Lexeme::Kind::kSymbol;
  }
}

SyntaxError ErrorOf(const PgQueryError& error) {
  return {error.message, static_cast<std::size_t>(std::max(error.cursorpos, 0))};
}

}  // namespace

Parsed<Lexeme> ScanWithLibrary(const std::string& text) {
  Parsed<Lexeme> parsed;
  LibraryThread::Run([&] {
    PgQueryScanResult result = pg_query_scan(text.c_str());
    const std::unique_ptr<PgQueryScanResult, decltype([](auto* each) { pg_query_free_scan_result(*each); })> owner(
        &result);
    if (result.error != nullptr) {
      parsed.error = ErrorOf(*result.error);
      return;
    }
    const Unpacked message = Unpack(pg_query__scan_result__descriptor, result.pbuf);
    const auto& scan = reinterpret_cast<const PgQuery__ScanResult&>(*message);
    for (const PgQuery__ScanToken* token : std::span(scan.tokens, scan.n_tokens))
      parsed.parts.push_back({KindOf(*token), static_cast<std::uint32_t>(token->start)});
  });
  return parsed;
}

Parsed<Node> ParseWithLibrary(const std::string& text) {
  Parsed<Node> parsed;
  LibraryThread::Run([&] {
    PgQueryProtobufParseResult result = pg_query_parse_protobuf(text.c_str());
    const std::unique_ptr<PgQueryProtobufParseResult,
                          decltype([](auto* each) { pg_query_free_protobuf_parse_result(*each); })>
        owner(&result);
    if (result.error != nullptr) {
      parsed.error = ErrorOf(*result.error);
      return;
    }
    const Unpacked message = Unpack(pg_query__parse_result__descriptor, result.parse_tree);
    const auto& tree = reinterpret_cast<const PgQuery__ParseResult&>(*message);
    for (const PgQuery__RawStmt* statement : std::span(tree.stmts, tree.n_stmts))
      parsed.parts.push_back(NodeOf(statement->base, 0));
  });
  return parsed;
}

}  // namespace duet::sql
