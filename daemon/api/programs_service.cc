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
      Write(request->has_duet() ? programs_.Add(SourceOf(request->duet())) : programs_.AddBristol(request->bristol()),
            *response);
    });
  }

  grpc::Status UploadProgram(grpc::ServerContext* context, grpc::ServerReader<v1::UploadProgramRequest>* reader,
                             v1::Program* response) override {
    return caller_.Answer(context, nullptr, Role::kSubmit, [&](const ClientConfig& /*client*/) {
      Reservation upload(caller_.uploads());
      std::string bristol;
      std::optional<ProgramSource> duet;
      std::uint64_t bytes = 0;
      for (v1::UploadProgramRequest piece; reader->Read(&piece);) {
        const std::uint64_t more = piece.bristol().size() + piece.duet().ByteSizeLong();
        bytes += more;
        if (bytes > kMaxCircuitBytes)
          throw BadInput("the source is larger than the limit of {}", FormatSize(kMaxCircuitBytes));
        GrowUpload(upload, more);
        bristol += piece.bristol();
        if (piece.has_duet()) AppendSource(piece.duet(), duet ? *duet : duet.emplace());
      }
      if (context->IsCancelled()) throw ClientLeft();
      caller_.Authorize(Role::kSubmit);
      if (duet && !bristol.empty()) throw BadInput("an upload has pieces of bristol or of duet, and not of both");
      Write(duet ? programs_.Add(*duet) : programs_.AddBristol(std::move(bristol)), *response);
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
