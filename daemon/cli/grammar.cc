#include "daemon/cli/grammar.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "daemon/cli/commands.h"
#include "daemon/cli/manual.h"
#include "daemon/config/config.h"
#include "engine/base/text.h"
#include "engine/crypto/random.h"
#include "engine/planner/choice.h"
#include "engine/values/text_hash.h"

namespace duet {
namespace {

// Lists two or more names, like "a, b or c".
std::string Alternatives(std::span<const std::string_view> names) {
  return fmt::format("{} or {}", fmt::join(names.first(names.size() - 1), ", "), names.back());
}

std::string DescribeGarblings() {
  std::string text = fmt::format("{} (default)", kDefaultGarbling);
  for (const std::string_view garbling : GarblingNames()) {
    if (garbling != kDefaultGarbling)
      text += fmt::format("; {} for {}", garbling, fmt::join(ProtocolsGarblingWith(garbling), " and "));
  }
  return text;
}

// Each command's callback runs it.
class CommandLine {
 public:
  CommandLine() {
    app_.fallthrough()->require_subcommand(1);
    app_.set_version_flag("--version", "duet " DUET_VERSION);
    app_.add_option("--config", globals_.config, "The daemon's configuration")
        ->type_name("FILE")
        ->envname("DUET_CONFIG")
        ->capture_default_str();
    app_.add_flag("--json", globals_.json, "Print JSON");
    AddServerOptions();
    AddSetupCommands();
    AddIdentityCommands();
    AddProgramCommands();
    AddShareCommands();
    AddOfferCommands();
    AddTableCommands();
    AddPoolCommands();
    AddAuditCommands();
  }

  void Run(int argc, char** argv) {
    const std::vector<std::string> words(argv, argv + argc);
    // The commands below serve the build and shells, and so are not in the help.
    if (argc == 2 && words[1] == "__manual") {
      fmt::print("{}", ManualPage(app_));
    } else if (argc >= 2 && words[1] == "__complete") {
      for (const std::string& word : Completions(app_, std::span(words).subspan(2))) fmt::print("{}\n", word);
    } else {
      // Secrets must not go to another daemon than the one that the command names.
      const auto given = [&](const std::string& option) {
        return std::ranges::any_of(
            words, [&](const std::string& word) { return word == option || word.starts_with(option + "="); });
      };
      if (given("--config") && !given("--server")) {
        for (const char* option : {"--server", "--tls-certificate", "--tls-key", "--tls-ca"})
          app_.get_option(option)->envname("");
      }
      Parse(argc, argv);
    }
  }

 private:
  void Parse(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      app_.exit(help);
    } catch (const CLI::ParseError& error) {
      // Only the first stray word is shown, and without a value, which may be secret.
      const std::vector<std::string> stray = app_.remaining(true);
      if (stray.empty()) throw BadInput("{}; see --help", error.what());
      throw BadInput("there is no command or option '{}' here; see --help",
                     stray.front().substr(0, stray.front().find('=')));
    }
  }

  static CLI::App* Command(CLI::App* parent, const std::string& name, const std::string& help,
                           std::function<void()> run) {
    return parent->add_subcommand(name, help)
        ->callback(std::move(run))
        ->footer("Every command also takes --config FILE and --json, and the options of `duet --help`.");
  }

  // A command with subcommands, which runs `otherwise` when it is given none.
  CLI::App* Group(const std::string& name, const std::string& help, const std::function<void()>& otherwise) {
    CLI::App* group = app_.add_subcommand(name, help)->require_subcommand(0, 1);
    return group->callback([group, otherwise] {
      if (group->get_subcommands().empty()) otherwise();
    });
  }

  // Adds an option that takes one value each time that it is given.
  static CLI::Option* Repeated(CLI::App* command, const std::string& name, std::vector<std::string>& values,
                               const std::string& type, const std::string& help) {
    return command->add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  }

  static void AddLimitOption(CLI::App* command, std::size_t& limit) {
    command->add_option("--limit", limit, "List at most this many; 0 for all")
        ->type_name("N")
        ->check(CLI::Range(0, 1 << 30).description(""))
        ->capture_default_str();
  }

  void AddServerOptions() {
    app_.add_option("--server", globals_.server, "Reach the daemon at its api.listen, and not through its socket")
        ->type_name("HOST:PORT")
        ->envname("DUET_SERVER");
    app_.add_option("--tls-certificate", globals_.certificate, "With --server: this client's certificate")
        ->type_name("FILE")
        ->envname("DUET_TLS_CERTIFICATE");
    app_.add_option("--tls-key", globals_.key, "With --server: this client's key")
        ->type_name("FILE")
        ->envname("DUET_TLS_KEY");
    app_.add_option("--tls-ca", globals_.authority, "With --server: the authority that signed the daemon's certificate")
        ->type_name("FILE")
        ->envname("DUET_TLS_CA");
  }

  void AddIdentityCommands() {
    const auto show = [this] { ShowIdentityCommand(globals_); };
    CLI::App* identity = Group("identity", "Show the line for a partner, or replace the identity key", show);
    Command(identity, "show", "Show the line that a partner runs to pair with this daemon", show);
    Command(identity, "new", "Make the next key, for partners to pin", [this] { NewIdentityCommand(globals_); });
    Command(identity, "switch", "Replace the key with the next one, once every partner pins it", [this] {
      SwitchIdentityCommand(globals_, force_);
    })->add_flag("--force", force_, "Even if a partner would be locked out, or the daemon is not running");
  }

  void AddSetupCommands() {
    CLI::App* init = Command(&app_, "init", "Write a configuration, an identity and a storage key",
                             [this] { InitCommand(globals_, init_); });
    init->add_option("DIR", init_.folder, "The folder to write them in")->required();
    init->add_option("--name", init_.name, "What this side calls itself")->required();
    init->add_option("--listen", init_.listen, "The link port, or 'none' to only dial")
        ->type_name("HOST:PORT")
        ->capture_default_str();
    init->add_option("--metrics", init_.metrics, "The Prometheus endpoint, or 'none'")
        ->type_name("HOST:PORT")
        ->capture_default_str();
    init->add_flag("--system", init_.system, "For the systemd unit: its folders and its user");

    const auto status = [this] { StatusCommand(globals_, wait_); };
    CLI::App* peers = Group("peers", "Add a partner, change its fingerprint or address, or show them all", status);
    Command(peers, "list", "The same as `duet status`", status);
    CLI::App* add =
        Command(peers, "add", "Add a partner to the configuration", [this] { AddPeerCommand(globals_, peer_); });
    CLI::App* pin = Command(peers, "pin", "Replace the fingerprints that a partner may have",
                            [this] { PinPeerCommand(globals_, peer_); });
    CLI::App* address =
        Command(peers, "address", "Change where a partner is dialled", [this] { PeerAddressCommand(globals_, peer_); });
    for (CLI::App* command : {add, pin, address})
      command->add_option("NAME", peer_.name, "What this side calls the partner")->required();
    address->add_option("ADDRESS", peer_.address, "HOST:PORT, or 'none' so that the partner dials")->required();
    for (CLI::App* command : {add, pin}) {
      Repeated(command, "--fingerprint", peer_.fingerprints, "sha256:HEX",
               "What the partner's `duet identity` prints; twice while it changes its key")
          ->required();
    }
    add->add_option("--address", peer_.address, "Where to dial the partner; without it, the partner dials")
        ->type_name("HOST:PORT");

    Command(&app_, "sandbox", "Write two paired configurations for this machine",
            [this] { SandboxCommand(globals_, init_.folder); })
        ->add_option("DIR", init_.folder, "The folder to write them in")
        ->required();
    Command(&app_, "backup", "Write a verified copy of the database, while the daemon goes on",
            [this] { BackupCommand(globals_, output_file_); })
        ->add_option("FILE", output_file_, "It is replaced only once the copy is whole")
        ->required();
    Command(&app_, "status", "Show the daemon, its kernels and each peer's link", status)
        ->add_option("--wait", wait_, "Wait this long for every link to be up, and fail if one is not")
        ->type_name("DURATION");
  }

  void AddInputOptions(CLI::App* command) {
    command->add_option("FILE", program_.file, "A .sql query, a .duet program, or a Bristol circuit")->required();
    Repeated(command, "--table", program_.tables, "NAME=FILE", "For a query: the CSV file of one of its tables");
    Repeated(command, "--input", program_.inputs, "NAME=VALUE",
             "A number, true, false, a date like 2026-03-01, text, or an array like [1,2,3]");
    Repeated(command, "--inputs", program_.input_files, "[PARTY=]FILE",
             "A CSV file with a column for each name, or a JSON object of names and values");
    Repeated(command, "--as-written", program_.as_written, "NAME",
             "Take this text input as it is, although it looks like a float, a missing value or has invisible "
             "characters");
    Repeated(command, "--null", program_.nulls, "[NAME=]WORD",
             "A word that stands for a missing value, like NA or -999; with no WORD, only a blank does");
    CsvOptions& csv = program_.csv;
    Repeated(command, "--column", csv.columns, "NAME=HEADER", "The CSV column of an input, if it has another name");
    command->add_option("--decimal-mark", csv.decimal_mark, "For CSV in which 1,250 could be either")
        ->check(CLI::IsMember({"point", "comma"}));
    command->add_option("--date-order", csv.date_order, "For CSV in which 03/04/2026 could be either")
        ->check(CLI::IsMember({"dmy", "mdy", "ymd"}));
    command
        ->add_option("--first-year", csv.first_year, "For CSV with years of two digits: the first that they stand for")
        ->type_name("YEAR")
        ->check(CLI::Range(1000, 9900).description(""));
    Repeated(command, "--header-line", csv.header_lines, "[FILE=]N",
             "For CSV in which another line could be the header");
    Repeated(command, "--skip-line", csv.skipped_lines, "[FILE=]LINES",
             "Lines of CSV that are no data, such as totals or units: like 7, 7-9, 7- or last");
    Repeated(command, "--data-line", csv.data_lines, "[FILE=]LINES",
             "Lines of CSV that are data, although they look like totals or have too few cells");
    Repeated(command, "--encoding", csv.encodings, "[FILE=]NAME",
             "For a file that is not UTF-8 and has no byte-order mark, like windows-1252");
  }

  void AddProgramOptions(CLI::App* command) {
    AddInputOptions(command);
    command->add_option("--owners", program_.owners, "For a circuit: the party that gives each input, like 0,1,1")
        ->type_name("PARTIES");
    command
        ->add_option("--reveal-to", program_.reveal_to,
                     "For a circuit: who learns the outputs: 0, 1, both, or each its own, like out0=0,out1=both")
        ->type_name("WHO");
    command->add_flag("--msb-first", program_.msb_first,
                      "For a circuit: this caller's values have their most significant bit on the first wire");
  }

  void AddOutputOption(CLI::App* command) {
    command
        ->add_option("--output", output_file_,
                     "Write the outputs to a .json file, or the arrays or a view to a .csv file; with {view} in the "
                     "name, each view has its own")
        ->type_name("FILE");
  }

  void AddKeepOption(CLI::App* command) {
    Repeated(command, "--keep", program_.csv.kept, "COLUMN",
             "Copy a column of our own CSV file into --output FILE.csv");
  }

  void AddMethodOptions(CLI::App* command) {
    command->add_option("--security", run_.method.security,
                        "The least that is acceptable: semi-honest (default), covert or malicious");
    command->add_option("--protocol", run_.method.protocol, "auto (default), " + Alternatives(ProtocolNames()));
    command->add_option("--garbling", run_.method.garbling, DescribeGarblings());
  }

  void AddJobOptions(CLI::App* command) {
    command->add_option("--peer", run_.peer, "The partner, by its name in the configuration")->required();
    command->add_option("--as", run_.party, "The party that this side plays: its name in the program, or 0 or 1")
        ->required();
    AddProgramOptions(command);
    command
        ->add_option("--max-rows", run_.max_rows, "Refuse if an array, the partner's included, has more rows than this")
        ->type_name("N");
    AddMethodOptions(command);
    command->add_option("--timeout", run_.timeout, "How long a job waits to start (10m)")->type_name("DURATION");
    command->add_option("--deadline", run_.deadline, "How long a whole job may take (no limit)")->type_name("DURATION");
  }

  void AddProgramCommands() {
    CLI::App* run = Command(&app_, "run", "Submit a job, wait, and print this party's outputs", [this] {
      if (app_.get_subcommand("run")->count("--job") == 0) {
        run_.job = ToHex(Random<std::array<std::uint8_t, 16>>());
        run_.needs_offer = true;
      }
      RunCommand(globals_, program_, run_, output_file_);
    });
    run->add_option("--job", run_.job, "The id, which the partner must use too. Leave it out to call their offer");
    run->add_flag("--needs-offer", run_.needs_offer,
                  "With --job: fail at once unless an offer of the partner's answers");
    AddJobOptions(run);
    run->add_option("--context", run_.context, "Any text that the partner must give alike")
        ->check([](const std::string& text) { return IsUtf8(text) ? "" : "it is not UTF-8"; });
    AddOutputOption(run);
    AddKeepOption(run);

    CLI::App* eval = Command(&app_, "eval", "Run in the clear on both parties' inputs; needs no daemon",
                             [this] { EvalCommand(globals_, program_, output_file_); });
    AddProgramOptions(eval);
    AddOutputOption(eval);
    AddKeepOption(eval);

    CLI::App* inspect = Command(&app_, "inspect", "Show who gives and learns what, and the cost; needs no daemon",
                                [this] { InspectCommand(globals_, program_, run_.method, inspect_); });
    AddMethodOptions(inspect);
    inspect->add_option("--ot", inspect_.ot,
                        "The source of OTs to price: auto (default), " + Alternatives(OtSourceNames()));
    inspect->add_flag("--plan", inspect_.plan,
                      "Show instead a query's relational plan, and the job's operators with their rows and costs");
    inspect->add_flag("--graph", inspect_.graph, "Show instead the operations that the program comes to");
    inspect->add_flag("--circuits", inspect_.circuits, "Show the plan, and then every gate of its operators");
    CLI::App* flatten = Command(&app_, "export", "Write a program, at given lengths, as a Bristol Fashion circuit",
                                [this] { ExportCommand(globals_, program_, least_, output_file_); });
    for (CLI::App* command : {inspect, flatten}) {
      AddProgramOptions(command);
      Repeated(command, "--length", program_.lengths, "NAME=ROWS",
               "The rows of a query's table, or of the arrays of that length, like n=1000 or n=1M; repeat it for each");
    }
    flatten->add_option("--least", least_, "Build for the fewest AND gates, or for the fewest layers of them")
        ->check(CLI::IsMember({"size", "depth"}))
        ->capture_default_str();
    flatten->add_option("--output", output_file_, "Write the circuit to a file instead")->type_name("FILE");
  }

  void AddOfferCommands() {
    CLI::App* serve =
        Command(&app_, "serve", "Make a standing offer: answer a partner's jobs of one program unattended",
                [this] { ServeCommand(globals_, program_, run_, serve_); });
    AddJobOptions(serve);
    Repeated(serve, "--free", serve_.free_inputs, "NAME", "A public input that the partner chooses for each job");
    Repeated(serve, "--max-length", serve_.max_lengths, "NAME=ROWS",
             "Refuse a job with a longer table or longer arrays, like n=1000");
    serve->add_option("--max-jobs", serve_.max_jobs, "Refuse jobs past this many, in all or like 10000/day")
        ->type_name("N[/PERIOD]");
    serve->add_flag("--unlimited", serve_.unlimited, "Make the offer although it lacks a quota or a bound on a length");

    const auto list_offers = [this] { ListOffersCommand(globals_, offers_); };
    CLI::App* offers = Group("offers", "List, show and delete standing offers", list_offers);
    CLI::App* list = Command(offers, "list", "List the offers, and how much of each quota is used", list_offers);
    CLI::App* show = Command(offers, "show", "Show an offer's terms", [this] { ShowOfferCommand(globals_, offers_); });
    CLI::App* erase = Command(offers, "delete", "End an offer, and delete its inputs and counts",
                              [this] { DeleteOfferCommand(globals_, offers_); });
    for (CLI::App* command : {show, erase})
      command->add_option("ID", offers_.offer, "As `duet offers` lists it")->required();
    for (CLI::App* command : {offers, list, show, erase})
      command->add_option("--peer", offers_.peer, "Only among the offers to this peer");
  }

  void AddAuditCommands() {
    const auto list_records = [this] { ListAuditCommand(globals_, audit_); };
    CLI::App* audit =
        Group("audit", "List, export and prune the record of jobs, offers, keys and refusals", list_records);
    CLI::App* list = Command(audit, "list", "List records, newest first", list_records);
    CLI::App* save = Command(audit, "export", "Write all matching records, oldest first",
                             [this] { ExportAuditCommand(globals_, audit_, output_file_); });
    for (CLI::App* command : {audit, list, save}) {
      command->add_option("--peer", audit_.peer, "Only the records about this peer");
      command->add_option("--client", audit_.client, "Only those of this client; the socket's is 'local'");
      command->add_option("--event", audit_.event, "Only job, offer, keys, refusal or audit");
      command->add_option("--job", audit_.job, "Only those of the job with this id");
      command->add_option("--since", audit_.since, "Like 24h, 2030-01-31 (UTC) or 2030-01-31T09:00:00+01:00")
          ->type_name("WHEN");
      command->add_option("--after", audit_.after, "Only those with a higher number")
          ->type_name("NUMBER")
          ->check(CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description(""));
    }
    for (CLI::App* command : {audit, list}) AddLimitOption(command, audit_.limit);
    save->add_option("--output", output_file_, "Write a .csv or .jsonl file instead")->type_name("FILE");
    CLI::App* prune = Command(audit, "prune", "Move the oldest records to a file, and delete them here",
                              [this] { PruneAuditCommand(globals_, audit_, output_file_); });
    prune->add_option("--older-than", audit_.older_than, "Like 90d or 2030-01-31 (UTC)")->type_name("WHEN")->required();
    prune->add_option("--output", output_file_, "A new .csv or .jsonl file")->type_name("FILE")->required();
    for (CLI::App* command : {save, prune}) {
      command->add_option("--format", audit_.format, "By default, the file's ending, or jsonl")
          ->check(CLI::IsMember({"csv", "jsonl"}));
    }
  }

  void AddShareCommands() {
    CLI::App* share = Command(&app_, "share", "Split an outsider's inputs into a file for each party; needs no daemon",
                              [this] { ShareCommand(globals_, program_, output_file_); });
    AddInputOptions(share);
    share->add_option("--output", output_file_, "Write NAME.PARTY.json for each party")->type_name("NAME")->required();
    CLI::App* combine = Command(&app_, "combine", "Join the two parties' shares of a job's outputs; needs no daemon",
                                [this] { CombineCommand(globals_, share_files_, output_file_); });
    combine->add_option("FILES", share_files_, "Each party's file from `duet run --output`")->expected(2)->required();
    AddOutputOption(combine);
  }

  void AddTableCommands() {
    const auto list_jobs = [this] { ListJobsCommand(globals_, jobs_); };
    CLI::App* jobs = Group("jobs", "List, show, cancel and delete jobs", list_jobs);
    CLI::App* list = Command(jobs, "list", "List jobs, newest first", list_jobs);
    CLI::App* show =
        Command(jobs, "show", "Show a job and its outputs", [this] { ShowJobCommand(globals_, jobs_, output_file_); });
    CLI::App* cancel =
        Command(jobs, "cancel", "End a job on both sides", [this] { CancelJobCommand(globals_, jobs_); });
    CLI::App* erase =
        Command(jobs, "delete", "Delete an ended job and its outputs", [this] { DeleteJobCommand(globals_, jobs_); });
    for (CLI::App* command : {jobs, list}) AddLimitOption(command, jobs_.limit);
    for (CLI::App* command : {show, cancel, erase}) command->add_option("ID", jobs_.job, "The job's id")->required();
    for (CLI::App* command : {jobs, list, show, cancel, erase})
      command->add_option("--peer", jobs_.peer, "Only among the jobs with this peer");
    AddOutputOption(show);

    const auto list_programs = [this] { ListProgramsCommand(globals_); };
    CLI::App* programs = Group("programs", "List and delete the daemon's stored programs", list_programs);
    Command(programs, "list", "List the stored programs", list_programs);
    Command(programs, "delete", "Delete a stored program", [this] { DeleteProgramCommand(globals_, digest_); })
        ->add_option("DIGEST", digest_, "As `duet inspect` prints it")
        ->required();
  }

  void AddPoolCommands() {
    const auto list_pools = [this] { ListPoolsCommand(globals_, pools_); };
    CLI::App* pools = Group("pools", "Show and fill the pools of work done ahead of jobs", list_pools);
    for (CLI::App* command : {pools, Command(pools, "list", "Show each pool's level and marks", list_pools)}) {
      command->add_option("--peer", pools_.peer, "Only the pools with this peer");
      command->add_flag("--watch", pools_.watch, "Show the levels as bars, twice a second, until interrupted");
    }
    CLI::App* fill = Command(pools, "fill", "Wait until a pool holds COUNT, even above its high mark",
                             [this] { FillPoolCommand(globals_, pools_); });
    fill->add_option("KIND", pools_.kind, fmt::to_string(fmt::join(KindNames(), ", ")))->required();
    fill->add_option("COUNT", pools_.count, "Like 16000000 or 16M")->required();
    fill->add_option("--peer", pools_.peer, "The partner, by its name in the configuration; required");
    fill->add_option("--timeout", pools_.timeout, "Fail if the pool does not grow for this long (1m)")
        ->type_name("DURATION");

    Command(&app_, "rekey", "Delete the long-lived keys and the pools with a peer, and make new ones",
            [this] { RekeyCommand(globals_, pools_.peer); })
        ->add_option("--peer", pools_.peer, "The partner, by its name in the configuration")
        ->required();
  }

  CLI::App app_{"Duet: compute with a partner on data that neither shows the other.", "duet"};
  Globals globals_{kDefaultConfigFile};
  InitOptions init_;
  PeerOptions peer_;
  ProgramOptions program_;
  RunOptions run_;
  ServeOptions serve_;
  OffersOptions offers_;
  AuditOptions audit_;
  JobsOptions jobs_;
  PoolsOptions pools_;
  bool force_ = false;
  std::string wait_;
  std::string least_ = "size";
  InspectOptions inspect_;
  std::vector<std::string> share_files_;
  std::string digest_;
  std::string output_file_;
};

}  // namespace

void ParseAndRun(int argc, char** argv) { CommandLine().Run(argc, argv); }

}  // namespace duet
