#include <utility>

#include "daemon/api/program_messages.h"
#include "daemon/api/rpc.h"
#include "daemon/api/services.h"
#include "engine/base/text.h"

namespace duet {
namespace {

std::string DigestInName(const std::string& name) { return ParseResourceName(name, "programs/*").front(); }

class ProgramsService final : public v1::Programs::Service {
 public:
  explicit ProgramsService(Caller& caller) : caller_(caller), programs_(caller.node().programs()) {}

  grpc::Status CreateProgram(grpc::ServerContext* context, const v1::CreateProgramRequest* request,
                             v1::Program* response) override {
    return caller_.Answer(context, request, Role::kSubmit, [&](const ClientConfig& /*client*/) {
      if (request->has_sql()) return Write(programs_.Add(SourceOf(request->sql())), *response);
      Write(request->has_duet() ? programs_.Add(SourceOf(request->duet())) : programs_.AddBristol(request->bristol()),
            *response);
    });
  }

  grpc::Status UploadProgram(grpc::ServerContext* context, grpc::ServerReader<v1::UploadProgramRequest>* reader,
                             v1::Program* response) override {
    return caller_.Answer(context, nullptr, Role::kSubmit, [&](const ClientConfig& /*client*/) {
      Reservation upload(caller_.uploads());
      std::string bristol;
      std::optional<ProgramSource> source;
      std::uint64_t bytes = 0;
      for (v1::UploadProgramRequest piece; reader->Read(&piece);) {
        const std::uint64_t more = piece.bristol().size() + piece.duet().ByteSizeLong() + piece.sql().ByteSizeLong();
        bytes += more;
        if (bytes > kMaxCircuitBytes)
          throw BadInput("the source is larger than the limit of {}", FormatSize(kMaxCircuitBytes));
        GrowUpload(upload, more);
        bristol += piece.bristol();
        if (piece.has_duet()) AppendSource(piece.duet(), source ? *source : source.emplace());
        if (piece.has_sql()) AppendSource(piece.sql(), source ? *source : source.emplace());
      }
      if (context->IsCancelled()) throw ClientLeft();
      caller_.Authorize(Role::kSubmit);
      if (source && !bristol.empty())
        throw BadInput("an upload has pieces of bristol or of duet or sql, and not of both");
      Write(source ? programs_.Add(*source) : programs_.AddBristol(std::move(bristol)), *response);
    });
  }

  grpc::Status GetProgram(grpc::ServerContext* context, const v1::GetProgramRequest* request,
                          v1::Program* response) override {
    return caller_.Answer(context, request, Role::kReadOnly, [&](const ClientConfig& /*client*/) {
      const std::string digest = DigestInName(request->name());
      try {
        Write(programs_.Get(digest), *response);
      } catch (const BadInput& refusal) {
        WriteProgramRecord(programs_.Record(digest), *response);
        response->set_problem(refusal.what());
      }
    });
  }

  grpc::Status ListPrograms(grpc::ServerContext* context, const v1::ListProgramsRequest* request,
                            v1::ListProgramsResponse* response) override {
    return caller_.Answer(context, request, Role::kReadOnly, [&](const ClientConfig& /*client*/) {
      const std::size_t size = PageSize(request->page_size());
      std::vector<ProgramRecord> records = programs_.List(request->page_token(), size + 1);
      if (records.size() > size) {
        response->set_next_page_token(records.back().digest);
        records.pop_back();
      }
      for (const ProgramRecord& record : records) WriteProgramRecord(record, *response->add_programs());
    });
  }

  grpc::Status DeleteProgram(grpc::ServerContext* context, const v1::DeleteProgramRequest* request,
                             google::protobuf::Empty* /*response*/) override {
    return caller_.Answer(context, request, Role::kAdmin,
                          [&](const ClientConfig& /*client*/) { programs_.Delete(DigestInName(request->name())); });
  }

 private:
  void Write(const StoredProgram& stored, v1::Program& message) {
    WriteProgramRecord(programs_.Record(stored.program->digest()), message);
    WriteProgram(stored, message);
  }

  Caller& caller_;
  Programs& programs_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeProgramsService(Caller& caller) { return std::make_unique<ProgramsService>(caller); }

}  // namespace duet
