#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "apps/gpuvp/commands.h"
#include "base/choices.h"
#include "gpu_bridge/remote/token.h"
#include "gpu_bridge/remote/worker_process.h"
#include "gpu_bridge/server/listener.h"

namespace gpuvp::apps {
namespace {

using namespace bridge;

struct ServeOptions {
  std::string listen = "127.0.0.1:7460";
  std::string backend = "auto";
  std::string token_file = default_token_file();
  std::uint32_t max_sessions = ClientLimits().sessions;
  std::optional<std::string> max_memory;
};

ServeOptions read_options(CommandLine& line) {
  ServeOptions options;
  line.option("--listen HOST:PORT", options.listen,
              "Where to listen (default: 127.0.0.1:7460); port 0 takes a free one");
  line.option("--backend BACKEND", options.backend, "What to lend: auto (the default), cpu or cuda");
  line.option("--token-file FILE", options.token_file,
              "What clients must show; made if there is none (default: ~/.config/gpuvp/token)");
  line.option("--max-sessions N", options.max_sessions, "Simulated processes of one run at once (default: 64)");
  line.option("--max-memory SIZE", options.max_memory, "Device memory of one run (default: all that there is)");
  line.examples({"gpuvp serve", "gpuvp serve --backend cpu --listen 127.0.0.1:7000 --max-memory 8GiB"});
  line.parse();
  if (options.max_sessions < 1 || options.max_sessions > most_sessions) {
    throw InputError(fmt::format("--max-sessions: it must be from 1 to {}", most_sessions));
  }
  return options;
}

/// A server goes on even if nobody is reading.
void tell(const std::string& text) { write_all(STDERR_FILENO, fmt::format("gpuvp: {}\n", text)); }

Offer offer_of(const std::string& backend) {
  if (backend == "cpu") return offer_cores();
  constexpr std::string_view choices[] = {"auto", "cpu", "cuda"};
  if (backend != "auto" && backend != "cuda") throw InputError(unknown_choice("back end", backend, choices));
  try {
    return offer_cards();
  } catch (const UnavailableError& error) {
    if (backend == "cuda")
      throw UnavailableError(fmt::format("there is no GPU to lend: {}. --backend cpu needs none", error.what()));
    Offer cores = offer_cores();
    cores.notices.push_back(fmt::format("there is no GPU to lend: {}", error.what()));
    return cores;
  }
}

std::string token_in(const std::filesystem::path& file) {
  using std::filesystem::perms;
  if (make_token_file(file)) tell(fmt::format("made a token in {}. Give each client a copy of it", file.string()));
  std::string token = read_token(file);
  if ((std::filesystem::status(file).permissions() & (perms::group_read | perms::others_read)) != perms::none) {
    tell(fmt::format("warning: other users can read the token. Run: chmod 600 {}", file.string()));
  }
  return token;
}

std::string describe(const Offer& offer) {
  return offer.cards.empty() ? "cpu" : fmt::format("cuda ({} x {})", offer.cards.size(), offer.card_name);
}

}  // namespace

int serve(CommandLine& line) {
  const ServeOptions options = read_options(line);
  std::signal(SIGPIPE, SIG_IGN);
  const ServerAddress address = parse_option("--listen", options.listen, parse_server_address);
  const Offer offer = parse_option("--backend", options.backend, offer_of);
  const ClientLimits limits{options.max_sessions, options.max_memory
                                                      ? parse_option("--max-memory", *options.max_memory, parse_bytes)
                                                      : offer.memory};
  if (::access(worker_program().c_str(), X_OK) != 0) {
    throw UnavailableError(worker_program().string() + " is missing. It is built with gpuvp, and must lie beside it");
  }
  for (const std::string& notice : offer.notices) tell("notice: " + notice);

  Lender lender({offer, token_in(options.token_file), limits}, tell);
  Listener listener(address, lender, tell);
  if (!listener.is_loopback()) {
    tell(fmt::format(
        "warning: {0} is not loopback, and the link is not encrypted: whoever is on the network can read the token, "
        "the "
        "programs and their data. Prefer the default address, and a tunnel: ssh -N -L {1}:127.0.0.1:{1} HOST",
        address.host, listener.address().port));
  }
  write_all(STDOUT_FILENO,
            fmt::format("Listening on {}, lending {}. A client may have {} sessions and {}\n",
                        listener.address().text(), describe(offer), limits.sessions, to_text(limits.memory)));
  listener.run();
  return exit_success;
}

}  // namespace gpuvp::apps
